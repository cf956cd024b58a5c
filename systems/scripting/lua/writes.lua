-- Scripts' writes collect here, as flat lists of numbers, and cross to Python in bulk: see mirror.py.
-- Poses cross before any call into Python. The rest can wait out a query, which reads none of it.
local context = require "context"
local host = require "host"
local writes = {}
local pack, unpack = string.pack, table.unpack

local CHUNK = 168
local CHUNK_FORMAT = string.rep("d", CHUNK)

-- `followed` is how much of it the proxies have taken in.
local function queue() return { count = 0, batch = 0, followed = 0 } end
-- A row of `positions` is a slot and x, y, z. The others' rows are seven numbers, of which the first is the slot.
local positions, transforms, forces, velocities, fields = queue(), queue(), queue(), queue(), queue()
writes.positions, writes.transforms, writes.forces, writes.velocities, writes.fields = positions, transforms, forces, velocities, fields
writes.texts = {} -- by row of `fields`, from 0
writes.ROTATION, writes.SCALE = 0, 1 -- what a row of `transforms` sets
writes.MOST_QUEUED = 1 << 20

local function drain(list)
  local count = list.count
  if count == 0 then return "" end
  local pieces = {}
  for first = 1, count, CHUNK do
    local size = math.min(CHUNK, count - first + 1)
    pieces[#pieces + 1] = pack(size == CHUNK and CHUNK_FORMAT or string.rep("d", size), unpack(list, first, first + size - 1))
  end
  list.count, list.batch, list.followed = 0, list.batch + 1, 0
  return table.concat(pieces)
end

local function flush_poses()
  context.flush_poses, context.indexed, writes.resized = nil, false, false
  host.write_poses(drain(positions), drain(transforms))
end

local function flush()
  context.flush, writes.reweighed = nil, false
  if context.flush_poses then flush_poses() end
  if forces.count + velocities.count + fields.count == 0 then return end
  local texts = writes.texts
  if next(texts) then writes.texts = {} end
  host.write_values(drain(forces), drain(velocities), drain(fields), texts)
end

-- Call this before adding to `positions` or `transforms`, when that list is empty or full.
function writes.begin_poses(list)
  if list.count > 0 then flush_poses() end
  context.flush, context.flush_poses = flush, flush_poses
end

-- The offset of the one row that `holder` has in a list, so that repeated writes cross once. Then whether it is new.
function writes.row(list, holder)
  if holder.batch == list.batch then return holder.at, false end
  local at = list.count
  holder.batch, holder.at, list.count, context.flush = list.batch, at, at + 7, flush
  return at, true
end

return writes

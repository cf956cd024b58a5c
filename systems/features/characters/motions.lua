-- Reads and sets the velocities of many characters without a call into Python for each.
-- Where these give nothing, the caller asks Python.
local context = require "context"
local guards = require "guards"
local host = require "host"
local types = require "types"
local writes = require "writes"
local motions = {}
local setmetatable, unpack_bytes, Vector3, velocities = setmetatable, string.unpack, types.Vector3, writes.velocities

local GROUNDED, PLANAR = 1, 2
-- Scripts that call Python between their reads would each ask for all the rows again.
local MOST_COPIES = 3
local rows, listing, characters = nil, nil, {}
local step, copies, changes = nil, 0, nil

local function copy_rows()
  if step ~= context.step then step, copies = context.step, 0 end
  if copies == MOST_COPIES then return false end
  local entities
  rows, entities = guards.query(host.character_rows)
  copies, changes = rows and copies + 1 or MOST_COPIES, rows and context.changes
  if rows and entities ~= listing then
    listing, characters = entities, {}
    for index = 0, #entities // 8 - 1 do characters[unpack_bytes("i8", entities, 8 * index + 1)] = { row = 32 * index + 1 } end
  end
  return rows
end

-- Its record, while the copy holds. A write can be queued only then, since any call that ends that sends the queue.
local function find(object)
  return (changes == context.changes or copy_rows()) and characters[object.entity]
end

function motions.velocity(object)
  local character = find(object)
  if not character then return nil end
  local x, y, z, flags = unpack_bytes("dddd", rows, character.row)
  if character.batch == velocities.batch then
    local at = character.at
    x, y, z = velocities[at + 2], velocities[at + 3], velocities[at + 4]
  end
  return setmetatable({ x = x, y = y, z = flags >= PLANAR and 0.0 or z }, Vector3)
end

function motions.set_velocity(object, x, y, z)
  local character = find(object)
  if not character then return false end
  local at = writes.row(velocities, character)
  velocities[at + 1], velocities[at + 2], velocities[at + 3], velocities[at + 4] = object.slot, x + 0.0, y + 0.0, z + 0.0
  velocities[at + 5], velocities[at + 6], velocities[at + 7] = 0.0, 0.0, 0.0
  return true
end

function motions.is_grounded(object)
  local character = find(object)
  if character then return unpack_bytes("d", rows, character.row + 24) % 2 == GROUNDED end
  return nil
end

return motions

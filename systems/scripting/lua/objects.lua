-- The library's record of each object that scripts have met, with a mirror of its local pose.
-- Writes collect here and cross to Python in bulk: before any other call, and at the end of each phase.
local args = require "arguments"
local context = require "context"
local entry = require "entry"
local errors = require "errors"
local guards = require "guards"
local hooks = require "hooks"
local host = require "host"
local instances = require "instances"
local settings = require "settings"
local types = require "types"
local objects = {}
local pack, unpack_bytes, unpack, call = string.pack, string.unpack, table.unpack, guards.call
local type, setmetatable, Vector3 = type, setmetatable, types.Vector3

local CHUNK = 168 -- a whole number of rows of each queue
local CHUNK_FORMAT = string.rep("d", CHUNK)
local SMALL_VALUE = 1024
local MOST_QUEUED, MAX_SQUARED = 1 << 20, settings.max_coordinate ^ 2

local by_entity, by_id = {}, {}
objects.by_entity = by_entity

function entry.record(entity, slot, id)
  local object = by_entity[entity]
  if not object then
    -- `place` is x, y, z and the slot; x is false while unknown, the slot false once dead. Thousands of scripts are
    -- bound by cache misses, and a short list costs fewer than named fields.
    object = { entity = entity, slot = slot, id = id, alive = true, place = { false, 0, 0, slot } }
    by_entity[entity], by_id[id] = object, object
  end
  return object
end

function objects.get(entity)
  return entity and (by_entity[entity] or entry.record(entity, call(host.describe, entity)))
end

function objects.find(id)
  return by_id[id] or objects.get(call(host.find, id))
end

function objects.fail_destroyed(object, name)
  errors.fail('%s: the object "%s" was destroyed. Check isValid() first.', name, object.id)
end

-- Counts a large value that Python now holds in a field of an object. `release` takes it out again.
function objects.note_stored(object, field, bytes, release)
  local old = object.stored and object.stored[field]
  if old then old.program.stored, old.program.stores[old], object.stored[field] = old.program.stored - old.bytes, nil, nil end
  if bytes < SMALL_VALUE then return end
  local program = context.script.program
  local store = { program = program, bytes = bytes, object = object, field = field, release = release }
  object.stored, program.stores = object.stored or {}, program.stores or {}
  object.stored[field], program.stores[store], program.stored = store, true, (program.stored or 0) + bytes
  if program.stored > settings.max_kilobytes * 1024 then
    local stores = {}
    for each in next, program.stores do stores[#stores + 1] = each end
    table.sort(stores, function(a, b) return a.object.entity < b.object.entity or a.object == b.object and a.field < b.field end)
    for _, each in ipairs(stores) do
      objects.note_stored(each.object, each.field, 0)
      each.release(each.object.entity)
    end
    guards.halt(errors.OUT_OF_MEMORY)
  end
end

function entry.forget(entity)
  local object = by_entity[entity]
  if object then
    by_entity[entity], by_id[object.id] = nil, nil
    object.alive, object.place[1], object.place[4], object.qw, object.vars = false, false, false, false, nil
    hooks.emit("destroyed", object)
    for field in next, object.stored or {} do objects.note_stored(object, field, 0) end
    instances.retire(object)
  end
end

-- Each queue is a flat list of numbers, a row to a write. Positions are the hot one, so their count is a local.
local positions, position_count, rotations, forces = {}, 0, { count = 0 }, { count = 0 }

local function packed(queue, count)
  local pieces = {}
  for first = 1, count, CHUNK do
    local size = math.min(CHUNK, count - first + 1)
    pieces[#pieces + 1] = pack(size == CHUNK and CHUNK_FORMAT or string.rep("d", size), unpack(queue, first, first + size - 1))
  end
  return table.concat(pieces)
end

local function flush()
  local moves, turns, pushes = packed(positions, position_count), packed(rotations, rotations.count), packed(forces, forces.count)
  context.flush, position_count, rotations.count, forces.count = nil, 0, 0, 0
  host.flush(moves, turns, pushes)
end

local function remember(object, x, y, z, qx, qy, qz, qw)
  local place = object.place
  place[1], place[2], place[3], object.qx, object.qy, object.qz, object.qw = x, y, z, qx, qy, qz, qw
end

function entry.mirror(rows)
  for at = 1, #rows, 64 do
    local entity, x, y, z, qx, qy, qz, qw = unpack_bytes("dddddddd", rows, at)
    local known = x == x
    remember(by_entity[entity], known and x, y, z, qx, qy, qz, known and qw)
  end
end

local function fetch(object, name)
  if not object.alive then objects.fail_destroyed(object, name) end
  local keep, x, y, z, qx, qy, qz, qw = call(host.local_pose, object.entity)
  if keep then remember(object, x, y, z, qx, qy, qz, qw) end
  return x, y, z, qx, qy, qz, qw
end

function objects.get_position(object, name)
  local place = object.place
  if place[1] then return types.vector3(place[1], place[2], place[3]) end
  return types.vector3(fetch(object, name))
end

function objects.get_rotation(object, name)
  if object.qw then return types.quat(object.qx, object.qy, object.qz, object.qw) end
  return types.quat(select(4, fetch(object, name)))
end

-- The next two are most of what thousands of scripts do, so each object gets closures with nothing to spare.
function objects.bind_get_position(object)
  local place = object.place
  return function()
    local x = place[1]
    if x then return setmetatable({ x = x, y = place[2], z = place[3] }, Vector3) end
    return objects.get_position(object, "getPosition")
  end
end

function objects.bind_set_position(object, own)
  local place = object.place
  return function(x, y, z, last)
    if not (z and type(x) == "number" and type(y) == "number" and type(z) == "number") then
      if x == own then x, y, z = y, z, last end
      x, y, z = args.vector("setPosition", x, y, z)
    end
    x, y, z = x + 0.0, y + 0.0, z + 0.0
    local slot = place[4]
    if not (slot and x * x + y * y + z * z <= MAX_SQUARED and position_count < MOST_QUEUED) then
      if not slot then objects.fail_destroyed(object, "setPosition") end
      args.vector("setPosition", x, y, z)
      flush()
    end
    local at = position_count
    place[1], place[2], place[3] = x, y, z
    positions[at + 1], positions[at + 2], positions[at + 3], positions[at + 4] = slot, x, y, z
    position_count, context.flush = at + 4, flush
  end
end

local function enqueue(queue, a, b, c, d, e, f, g)
  if queue.count > MOST_QUEUED then flush() end
  local at = queue.count
  queue[at + 1], queue[at + 2], queue[at + 3], queue[at + 4] = a, b, c, d
  queue[at + 5], queue[at + 6], queue[at + 7] = e, f or 0, g or 0
  queue.count, context.flush = at + 7, flush
end

function objects.set_rotation(object, x, y, z, w)
  enqueue(rotations, object.slot, x, y, z, w)
  object.qx, object.qy, object.qz, object.qw = x, y, z, w
end

function objects.add_force(object, x, y, z, tx, ty, tz)
  enqueue(forces, object.slot, x, y, z, tx, ty, tz)
end

return objects

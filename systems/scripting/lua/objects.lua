-- The library's record of each object that scripts have met, with a mirror of its local pose.
-- Writes collect here and cross to Python in bulk: before any other call, and at the end of each phase.
local J, host = ...
local pack, unpack_bytes, unpack, call = string.pack, string.unpack, table.unpack, J.call

local CHUNK = 168 -- a whole number of rows of each queue
local CHUNK_FORMAT = string.rep("d", CHUNK)
local MOST_QUEUED = 2 ^ 20

local objects, by_id = {}, {}
J.objects = objects
J.records = setmetatable({}, { __mode = "k" }) -- from the value that scripts hold

function J.entry.meet(entity, slot, id)
  local object = objects[entity]
  if not object then
    object = { entity = entity, slot = slot, id = id, alive = true, x = false, y = 0, z = 0, qw = false }
    objects[entity], by_id[id] = object, object
  end
  return object
end

function J.object(entity)
  return entity and (objects[entity] or J.entry.meet(entity, call(host.describe, entity)))
end

function J.find(id)
  return by_id[id] or J.object(call(host.find, id))
end

function J.dead(object, name)
  J.fail('%s: the object "%s" was destroyed. Check isValid() first.', name, object.id)
end

function J.entry.forget(entity)
  local object = objects[entity]
  if object then
    objects[entity], by_id[object.id] = nil, nil
    object.alive, object.x, object.qw, object.vars = false, false, false, nil
    J.retire_scripts(object)
  end
end

-- Each queue is a flat list of numbers, a row to a write, with its length at [0].
local positions, rotations, forces = { [0] = 0 }, { [0] = 0 }, { [0] = 0 }
J.positions = positions

local function drained(queue)
  local count, pieces = queue[0], {}
  for first = 1, count, CHUNK do
    local size = math.min(CHUNK, count - first + 1)
    pieces[#pieces + 1] = pack(size == CHUNK and CHUNK_FORMAT or string.rep("d", size), unpack(queue, first, first + size - 1))
  end
  queue[0] = 0
  return table.concat(pieces)
end

function J.flush()
  J.unflushed = false
  host.flush(drained(positions), drained(rotations), drained(forces))
end

function J.entry.mirror(rows)
  for at = 1, #rows, 64 do
    local entity, x, y, z, qx, qy, qz, qw = unpack_bytes("dddddddd", rows, at)
    local object = objects[entity]
    if x ~= x then
      object.x, object.qw = false, false
    else
      object.x, object.y, object.z, object.qx, object.qy, object.qz, object.qw = x, y, z, qx, qy, qz, qw
    end
  end
end

local function fetch(object, name)
  if not object.alive then J.dead(object, name) end
  local keep, x, y, z, qx, qy, qz, qw = call(host.local_pose, object.entity)
  if keep then object.x, object.y, object.z, object.qx, object.qy, object.qz, object.qw = x, y, z, qx, qy, qz, qw end
  return x, y, z, qx, qy, qz, qw
end

function J.get_position(object, name)
  if object.x then return J.vector3(object.x, object.y, object.z) end
  return J.vector3(fetch(object, name))
end

function J.get_rotation(object, name)
  if object.qw then return J.quat(object.qx, object.qy, object.qz, object.qw) end
  return J.quat(select(4, fetch(object, name)))
end

function J.set_position(object, x, y, z)
  local count = positions[0]
  if count > MOST_QUEUED then
    J.flush()
    count = 0
  end
  object.x, object.y, object.z = x + 0.0, y + 0.0, z + 0.0
  positions[count + 1], positions[count + 2], positions[count + 3], positions[count + 4] = object.slot, x, y, z
  positions[0], J.unflushed = count + 4, true
end

local function enqueue(queue, a, b, c, d, e, f, g)
  if queue[0] > MOST_QUEUED then J.flush() end
  local count = queue[0]
  queue[count + 1], queue[count + 2], queue[count + 3], queue[count + 4] = a, b, c, d
  queue[count + 5], queue[count + 6], queue[count + 7] = e, f or 0, g or 0
  queue[0], J.unflushed = count + 7, true
end

function J.set_rotation(object, x, y, z, w)
  enqueue(rotations, object.slot, x, y, z, w)
  object.qx, object.qy, object.qz, object.qw = x, y, z, w
end

function J.add_force(object, x, y, z, tx, ty, tz)
  enqueue(forces, object.slot, x, y, z, tx, ty, tz)
end

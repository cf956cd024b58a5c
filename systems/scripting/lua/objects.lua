-- The library's record of each object that scripts have met, with a mirror of its local pose.
-- Writes collect here and cross to Python in bulk: before any other call, and at the end of each phase.
local J, host = ...
local pack, unpack_bytes, unpack, call = string.pack, string.unpack, table.unpack, J.call
local type, setmetatable, Vector3 = type, setmetatable, J.Vector3

local CHUNK = 168 -- a whole number of rows of each queue
local CHUNK_FORMAT = string.rep("d", CHUNK)
local MOST_QUEUED, MAX_SQUARED = 1 << 20, J.max_coordinate ^ 2

local objects, by_id = {}, {}
J.objects = objects
J.records = setmetatable({}, { __mode = "k" }) -- from the value that scripts hold

function J.entry.meet(entity, slot, id)
  local object = objects[entity]
  if not object then
    -- `place` is x, y, z and the slot; x is false while unknown, the slot false once dead. Thousands of scripts are
    -- bound by cache misses, and a short list costs fewer than named fields.
    object = { entity = entity, slot = slot, id = id, alive = true, place = { false, 0, 0, slot } }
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
    object.alive, object.place[1], object.place[4], object.qw, object.vars = false, false, false, false, nil
    J.note_death(object)
    for field in next, object.stored or {} do J.note_stored(object, field, 0) end
    J.retire_scripts(object)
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

function J.flush()
  local moves, turns, pushes = packed(positions, position_count), packed(rotations, rotations.count), packed(forces, forces.count)
  J.unflushed, position_count, rotations.count, forces.count = false, 0, 0, 0
  host.flush(moves, turns, pushes)
end

local function remember(object, x, y, z, qx, qy, qz, qw)
  local place = object.place
  place[1], place[2], place[3], object.qx, object.qy, object.qz, object.qw = x, y, z, qx, qy, qz, qw
end

function J.entry.mirror(rows)
  for at = 1, #rows, 64 do
    local entity, x, y, z, qx, qy, qz, qw = unpack_bytes("dddddddd", rows, at)
    local known = x == x
    remember(objects[entity], known and x, y, z, qx, qy, qz, known and qw)
  end
end

local function fetch(object, name)
  if not object.alive then J.dead(object, name) end
  local keep, x, y, z, qx, qy, qz, qw = call(host.local_pose, object.entity)
  if keep then remember(object, x, y, z, qx, qy, qz, qw) end
  return x, y, z, qx, qy, qz, qw
end

function J.get_position(object, name)
  local place = object.place
  if place[1] then return J.vector3(place[1], place[2], place[3]) end
  return J.vector3(fetch(object, name))
end

function J.get_rotation(object, name)
  if object.qw then return J.quat(object.qx, object.qy, object.qz, object.qw) end
  return J.quat(select(4, fetch(object, name)))
end

-- The next two are most of what thousands of scripts do, so each object gets closures with nothing to spare.
function J.bind_get_position(object)
  local place = object.place
  return function()
    local x = place[1]
    if x then return setmetatable({ x = x, y = place[2], z = place[3] }, Vector3) end
    return J.get_position(object, "getPosition")
  end
end

function J.bind_set_position(object, own)
  local place = object.place
  return function(x, y, z, last)
    if not (z and type(x) == "number" and type(y) == "number" and type(z) == "number") then
      if x == own then x, y, z = y, z, last end
      x, y, z = J.vector("setPosition", x, y, z)
    end
    x, y, z = x + 0.0, y + 0.0, z + 0.0
    local slot = place[4]
    if not (slot and x * x + y * y + z * z <= MAX_SQUARED and position_count < MOST_QUEUED) then
      if not slot then J.dead(object, "setPosition") end
      J.vector("setPosition", x, y, z)
      J.flush()
    end
    local at = position_count
    place[1], place[2], place[3] = x, y, z
    positions[at + 1], positions[at + 2], positions[at + 3], positions[at + 4] = slot, x, y, z
    position_count, J.unflushed = at + 4, true
  end
end

function J.set_position(object, x, y, z) J.face(object).setPosition(x, y, z) end

local function enqueue(queue, a, b, c, d, e, f, g)
  if queue.count > MOST_QUEUED then J.flush() end
  local at = queue.count
  queue[at + 1], queue[at + 2], queue[at + 3], queue[at + 4] = a, b, c, d
  queue[at + 5], queue[at + 6], queue[at + 7] = e, f or 0, g or 0
  queue.count, J.unflushed = at + 7, true
end

function J.set_rotation(object, x, y, z, w)
  enqueue(rotations, object.slot, x, y, z, w)
  object.qx, object.qy, object.qz, object.qw = x, y, z, w
end

function J.add_force(object, x, y, z, tx, ty, tz)
  enqueue(forces, object.slot, x, y, z, tx, ty, tz)
end

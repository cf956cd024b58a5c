-- Reads and writes the velocities of dynamic and kinematic bodies without calling Python, by the rules of motion.py.
-- For any other object these give nothing, and the caller asks Python.
local context = require "context"
local entry = require "entry"
local guards = require "guards"
local host = require "host"
local objects = require "objects"
local settings = require "settings"
local types = require "types"
local writes = require "writes"
local motion = {}
local setmetatable, unpack_bytes, abs, Vector3, by_entity = setmetatable, string.unpack, math.abs, types.Vector3, objects.by_entity
local forces, velocities, row, MAX_SPEED = writes.forces, writes.velocities, writes.row, settings.max_speed

-- A body is its linear and angular velocity, whether it is awake, and whether the velocity was measured from its moves.
function entry.mirror_velocities(rows)
  for at = 1, #rows, 72 do
    local entity, x, y, z, wx, wy, wz, awake, measured = unpack_bytes("ddddddddd", rows, at)
    local body = by_entity[entity].body
    if body and body.batch ~= velocities.batch then
      body[1], body[2], body[3], body[4], body[5], body[6], body[7], body[8] = x, y, z, wx, wy, wz, awake > 0, measured > 0
    end
  end
end

local function fetch(object)
  if object.body == nil then
    local rows, dynamic, locks, scaled = guards.call(host.follow_velocity, object.entity)
    object.body = rows and { 0, 0, 0, 0, 0, 0, false, false, dynamic = dynamic, locks = locks, scaled = scaled } or false
    if rows then entry.mirror_velocities(rows) end
  end
  return object.body
end

local function write(object, body, x, y, z, wx, wy, wz)
  if body.dynamic then
    -- A bit for each part of the velocity.
    local locks = body.locks
    if locks ~= 0 then
      if locks & 1 ~= 0 then x = 0.0 end
      if locks & 2 ~= 0 then y = 0.0 end
      if locks & 4 ~= 0 then z = 0.0 end
      if locks & 8 ~= 0 then wx = 0.0 end
      if locks & 16 ~= 0 then wy = 0.0 end
      if locks & 32 ~= 0 then wz = 0.0 end
    end
    body[7] = true
  end
  local at = row(velocities, body)
  body[1], body[2], body[3], body[4], body[5], body[6], body[8] = x, y, z, wx, wy, wz, false
  velocities[at + 1], velocities[at + 2], velocities[at + 3], velocities[at + 4] = object.slot, x, y, z
  velocities[at + 5], velocities[at + 6], velocities[at + 7] = wx, wy, wz
  return true
end

-- `first` is 1 for the linear velocity, and 4 for the angular.
function motion.velocity(object, first)
  local body = object.body or fetch(object)
  return body and setmetatable({ x = body[first], y = body[first + 1], z = body[first + 2] }, Vector3)
end

function motion.is_awake(object)
  local body = object.body or fetch(object)
  if body then return body[7] end
  return nil
end

function motion.set_linear(object, x, y, z)
  local body = object.body or fetch(object)
  if body and body[8] then body[4], body[5], body[6] = 0.0, 0.0, 0.0 end
  return body and write(object, body, x + 0.0, y + 0.0, z + 0.0, body[4], body[5], body[6])
end

function motion.set_angular(object, x, y, z)
  local body = object.body or fetch(object)
  if body and body[8] then body[1], body[2], body[3] = 0.0, 0.0, 0.0 end
  return body and write(object, body, body[1], body[2], body[3], x + 0.0, y + 0.0, z + 0.0)
end

-- The scale or the mass of any relative may bear on it.
function motion.mass(object)
  if writes.reweighed then context.flush() elseif writes.resized then context.flush_poses() end
  return objects.recall(object, host.get_mass)
end

function motion.add_impulse(object, x, y, z)
  local body = object.body or fetch(object)
  if not (body and body.dynamic) or body.scaled then return false end
  local inverse = 1 / motion.mass(object)
  x, y, z = body[1] + x * inverse, body[2] + y * inverse, body[3] + z * inverse
  if abs(x) > MAX_SPEED or abs(y) > MAX_SPEED or abs(z) > MAX_SPEED or body ~= object.body then return false end
  return write(object, body, x, y, z, body[4], body[5], body[6])
end

-- `first` is 2 for a force, and 5 for a torque.
function motion.add_force(object, first, x, y, z)
  local at, new = row(forces, object)
  if new then
    forces[at + 1], forces[at + 2], forces[at + 3], forces[at + 4] = object.slot, 0.0, 0.0, 0.0
    forces[at + 5], forces[at + 6], forces[at + 7] = 0.0, 0.0, 0.0
  end
  at = at + first
  forces[at], forces[at + 1], forces[at + 2] = forces[at] + x, forces[at + 1] + y, forces[at + 2] + z
end

return motion

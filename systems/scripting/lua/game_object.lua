-- gameObject. Each method here takes the object's record first; scripts get it bound, on first use.
local args = require "arguments"
local contacts = require "contacts"
local context = require "context"
local data = require "data"
local errors = require "errors"
local guards = require "guards"
local host = require "host"
local identity = require "identity"
local messages = require "messages"
local objects = require "objects"
local runaways = require "runaways"
local settings = require "settings"
local types = require "types"
local game_object = {}
local call, fail, vector, vector3, text = guards.call, errors.fail, args.vector, types.vector3, args.text
local type, setmetatable, kind_of, Vector3, records = type, setmetatable, debug.getmetatable, types.Vector3, types.records

local MAX_FORCE, MAX_SPEED = settings.max_magnitude, settings.max_speed
local M = {}
game_object.methods = M

local GameObject = { __metatable = "gameObject", __name = "gameObject" }
local RayHit = errors.field_advisor("hit")

local function proxy(object)
  if not object then return nil end
  if not object.proxy then
    object.proxy = setmetatable({}, GameObject)
    records[object.proxy], identity.rank[object.proxy] = object, string.format("object %016d", object.entity)
  end
  return object.proxy
end
game_object.proxy = proxy

function game_object.set_position(object, x, y, z) game_object.proxy(object).setPosition(x, y, z) end

-- Python sends a list of entities as packed integers.
function game_object.each(entities, convert)
  local list = {}
  for at = 1, #entities, 8 do list[#list + 1] = convert(objects.get((string.unpack("j", entities, at)))) end
  return list
end

-- The record of a gameObject, or of an id.
function game_object.target(name, value)
  local object = records[value]
  if not object then
    if type(value) ~= "string" and not types.hash_text[value] then
      fail("%s needs an object or its id, but got %s.", name, args.show(value))
    end
    object = game_object.find_id(text(name, value)) or call(host.require, text(name, value))
  end
  if not object.alive then objects.fail_destroyed(object, name) end
  return object
end

-- Defold writes an id as "/id".
function game_object.find_id(id)
  return objects.find(id) or string.sub(id, 1, 1) == "/" and objects.find(string.sub(id, 2)) or nil
end

local binders = { getPosition = objects.bind_get_position, setPosition = objects.bind_set_position }
M.getPosition, M.setPosition = true, true

local WORK_WHEN_DEAD = { isValid = true, getId = true, destroy = true }

local function bind(object, own, name, method)
  local needs_life = not WORK_WHEN_DEAD[name]
  return function(...)
    if needs_life and not object.alive then objects.fail_destroyed(object, name) end
    if ... == own then return method(object, select(2, ...)) end
    return method(object, ...)
  end
end

function GameObject.__index(own, name)
  local method = M[name]
  if not method then return nil end
  local object = records[own]
  local bound = binders[name] and binders[name](object, own) or bind(object, own, name, method)
  rawset(own, name, bound)
  return bound
end

function GameObject.__tostring(own) return "gameObject(" .. records[own].id .. ")" end

function GameObject.__newindex(_, name)
  fail("a gameObject has no field %s to assign. Use a setter, or setVar for your own values.", args.show(name))
end

-- Identity

function M.getId(object) return object.id end
function M.isValid(object) return object.alive end
function M.getName(object) return (call(host.get_name, object.entity)) end
function M.hasTag(object, tag) return (call(host.has_tag, object.entity, text("hasTag", tag))) end
function M.getObject(_, id) return proxy(game_object.find_id(text("getObject", id))) end
function M.getObjectByName(_, name) return proxy(objects.get(call(host.named, text("getObjectByName", name)))) end
function M.getObjectsByTag(_, tag) return game_object.each(call(host.tagged, text("getObjectsByTag", tag)), proxy) end
function M.getParent(object) return proxy(objects.get(call(host.get_parent, object.entity))) end
function M.getChildren(object) return game_object.each(call(host.get_children, object.entity), proxy) end

function M.setParent(object, ...)
  if select("#", ...) == 0 then fail("setParent needs another object, or nil for none.") end
  local parent, keep_world = ...
  call(host.set_parent, object.entity, parent ~= nil and game_object.target("setParent", parent).entity or nil,
    args.flag("setParent's second argument", keep_world, true))
end

-- Life

function game_object.spawn(name, prefab, position, rotation, properties, scale)
  position = position ~= nil and { vector(name .. "'s position", position) } or nil
  local bytes = 0
  if properties ~= nil then properties, bytes = data.export_sized(name, args.table(name .. "'s properties", properties)) end
  local object = runaways.spawn(prefab, position, data.export(name, rotation), properties, data.export(name, scale))
  if object.scripts then objects.note_stored(object, "spawn", bytes, host.destroy) end
  return object
end

function M.spawn(_, prefab, ...) return proxy(game_object.spawn("spawn", text("spawn", prefab), ...)) end

function M.destroy(object, extra)
  if extra ~= nil then fail("destroy takes no argument. To destroy another object, call its own destroy().") end
  if object.alive then call(host.destroy, object.entity) end
end

function M.setEnabled(object, enabled) M.set(object, "identity", "enabled", args.flag("setEnabled", enabled)) end
function M.isEnabled(object) return M.get(object, "identity", "enabled") end

-- Pose

function M.getRotation(object) return objects.get_rotation(object, "getRotation") end
function M.setRotation(object, x, y, z, w)
  if kind_of(x) == Vector3 or (z and not w) then fail("setRotation needs a quaternion. For degrees, use setEuler.") end
  objects.set_rotation(object, args.rotation("setRotation", x, y, z, w))
end

function M.getEuler(object) return vector3(call(host.get_euler, object.entity)) end
function M.getScale(object) return M.get(object, "transform", "scale") end

function M.setEuler(object, x, y, z)
  x, y, z = vector("setEuler", x, y, z)
  x, y, z = math.rad(x) / 2, math.rad(y) / 2, math.rad(z) / 2
  local sx, sy, sz, cx, cy, cz = math.sin(x), math.sin(y), math.sin(z), math.cos(x), math.cos(y), math.cos(z)
  objects.set_rotation(object, sx * cy * cz - cx * sy * sz, cx * sy * cz + sx * cy * sz, cx * cy * sz - sx * sy * cz,
    cx * cy * cz + sx * sy * sz)
end

function M.setScale(object, x, y, z)
  if type(x) == "number" and y == nil then y, z = x, x end
  M.set(object, "transform", "scale", { vector("setScale", x, y, z) })
end

function M.getWorldPosition(object) return vector3(call(host.world_pose, object.entity)) end
function M.getWorldRotation(object) return types.quat(select(4, call(host.world_pose, object.entity))) end
function M.getForward(object) return M.getWorldRotation(object) * vector3(0, 0, -1) end
function M.getRight(object) return M.getWorldRotation(object) * vector3(1, 0, 0) end
function M.getUp(object) return M.getWorldRotation(object) * vector3(0, 1, 0) end

function M.lookAt(object, x, y, z)
  local up = type(x) == "table" and y or { 0, 1, 0 }
  if records[x] then x = M.getWorldPosition(game_object.target("lookAt", x)) end
  x, y, z = vector("lookAt", x, y, z)
  call(host.look_at, object.entity, x, y, z, vector("lookAt's up", up))
end

function M.getBounds(object)
  local x, y, z, ux, uy, uz = call(host.get_bounds, object.entity)
  return { lower = vector3(x, y, z), upper = vector3(ux, uy, uz) }
end

-- Data

function M.get(object, component, field)
  return (call(host.get_field, object.entity, text("get's component", component), text("get's field", field)))
end

function M.set(object, component, field, value)
  component, field = text("set's component", component), text("set's field", field)
  local copy, bytes = data.export_sized("set", value)
  call(host.set_field, object.entity, component, field, copy)
  local blank = type(copy) == "string" and "" or {}
  objects.note_stored(object, component .. "." .. field, bytes, function(entity) host.set_field(entity, component, field, blank) end)
end

function M.addComponent(object, component, fields)
  component = text("addComponent", component)
  local copy, bytes = data.export_sized("addComponent", fields or {})
  call(host.add_component, object.entity, component, copy)
  objects.note_stored(object, component, bytes, function(entity) host.remove_component(entity, component) end)
end

function M.removeComponent(object, component)
  call(host.remove_component, object.entity, text("removeComponent", component))
  objects.note_stored(object, text("removeComponent", component), 0)
end

function M.getVar(object, name) return object.vars and object.vars[text("getVar", name)] end

function M.setVar(object, name, value)
  object.vars = object.vars or {}
  object.vars[text("setVar", name)] = value
end

function M.send(object, name, value) messages.post(object, text("send", name), data.copy("send", value), context.script.object.id) end

-- Body

function M.addForce(object, x, y, z)
  x, y, z = vector("addForce", x, y, z, MAX_FORCE)
  objects.add_force(object, x, y, z, 0, 0, 0)
end

function M.addTorque(object, x, y, z) objects.add_force(object, 0, 0, 0, vector("addTorque", x, y, z, MAX_FORCE)) end
function M.addImpulse(object, x, y, z) call(host.push, object.entity, true, vector("addImpulse", x, y, z, MAX_FORCE)) end

local function push_at(name, instant)
  return function(object, push, point)
    local x, y, z = vector(name, push, nil, nil, MAX_FORCE)
    call(host.push, object.entity, instant, x, y, z, vector(name .. "'s point", point))
  end
end
M.addForceAtPoint, M.addImpulseAtPoint = push_at("addForceAtPoint", false), push_at("addImpulseAtPoint", true)

function M.getLinearVelocity(object) return vector3(call(host.get_velocity, object.entity)) end
function M.getAngularVelocity(object) return vector3(select(4, call(host.get_velocity, object.entity))) end

function M.setLinearVelocity(object, x, y, z)
  call(host.set_velocity, object.entity, true, vector("setLinearVelocity", x, y, z, MAX_SPEED))
end

function M.setAngularVelocity(object, x, y, z)
  call(host.set_velocity, object.entity, false, vector("setAngularVelocity", x, y, z, MAX_SPEED))
end

function M.resetPhysicsState(object, x, y, z, qx, qy, qz, qw)
  if type(x) == "table" then qx, qy, qz, qw = y, z, qx, qy end
  x, y, z = vector("resetPhysicsState", x, y, z)
  if qx ~= nil then qx, qy, qz, qw = args.rotation("resetPhysicsState", qx, qy, qz, qw) end
  call(host.reset, object.entity, x, y, z, qx, qx and qy, qx and qz, qx and qw)
end

function M.getMass(object) return (call(host.get_mass, object.entity)) end
function M.isAwake(object) return (call(host.is_awake, object.entity)) end
function M.registerForCollisions(object) contacts.register(object, true) end
function M.deregisterForCollisions(object) contacts.register(object, false) end

-- Character and vehicle

function M.getCharacterVelocity(object) return vector3(call(host.get_character_velocity, object.entity)) end
function M.isGrounded(object) return (call(host.is_grounded, object.entity)) end
function M.isSwimming(object) return (call(host.is_swimming, object.entity)) end

function M.setCharacterVelocity(object, x, y, z)
  call(host.set_character_velocity, object.entity, vector("setCharacterVelocity", x, y, z, MAX_SPEED))
end

function M.getGroundNormal(object)
  local x, y, z = call(host.get_ground_normal, object.entity)
  return x and vector3(x, y, z)
end

function M.setVehicleInput(object, forward, right, brake, handbrake)
  local function amount(value) return value == true and 1 or args.number("setVehicleInput", value or 0) end
  call(host.set_vehicle_input, object.entity, amount(forward), amount(right), amount(brake), amount(handbrake))
end

function M.getVehicleInput(object)
  local forward, right, brake, handbrake = call(host.get_vehicle_input, object.entity)
  return { forward = forward, right = right, brake = brake, handbrake = handbrake }
end

-- Queries

local function ignored_entities(ignore)
  local entities = {}
  if ignore == nil then return entities end
  for _, entry in ipairs(args.one_or_list("raycast's ignore", ignore)) do
    -- One that is gone cannot be hit, so there is no harm in naming it.
    local object = records[entry] or game_object.find_id(text("raycast's ignore", entry))
    if object and object.alive then entities[#entities + 1] = string.pack("j", object.entity) end
  end
  return entities
end

function M.raycast(object, direction, distance, options)
  runaways.count_cast()
  local x, y, z = vector("raycast's direction", direction)
  local size = math.sqrt((x + 0.0) * x + (y + 0.0) * y + (z + 0.0) * z)
  if size < 1e-12 then fail("raycast needs a direction that is not zero.") end
  args.number("raycast's maxDistance", distance, 1e-9)
  options = args.options("raycast", options, "ignore ignoreSensors ignoreSelf")
  local ignored = ignored_entities(options.ignore)
  if args.flag("raycast's ignoreSelf", options.ignoreSelf, true) then ignored[#ignored + 1] = string.pack("j", object.entity) end
  local entity, fraction, px, py, pz = call(host.raycast, object.entity, x * distance / size, y * distance / size,
    z * distance / size, not args.flag("raycast's ignoreSensors", options.ignoreSensors, false), table.concat(ignored))
  if not entity then return {} end
  local hit = { shape = objects.get(entity).id, point = vector3(px, py, pz), distance = fraction * distance, fraction = fraction }
  return { setmetatable(hit, RayHit) }
end

local function id_of(object) return object.id end

function M.sphereQuery(object, radius)
  return game_object.each(call(host.sphere_query, object.entity, args.number("sphereQuery", radius, 0)), id_of)
end

function M.boxQuery(object, x, y, z)
  x, y, z = vector("boxQuery", x, y, z)
  args.number("boxQuery's half extents", math.min(x, y, z), 0)
  return game_object.each(call(host.box_query, object.entity, x, y, z), id_of)
end

return game_object

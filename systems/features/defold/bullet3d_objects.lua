-- bullet3d: handles, and its collision_object, rigid_body and shape modules.
local args = require "arguments"
local urls = require "defold.urls"
local entry = require "entry"
local errors = require "errors"
local game_object = require "game_object"
local G = require "globals"
local guards = require "guards"
local host = require "host"
local identity = require "identity"
local settings = require "settings"
local types = require "types"
local handles = {}
local M, call, fail, vector, vector3 = game_object.methods, guards.call, errors.fail, args.vector, types.vector3

local owner = setmetatable({}, { __mode = "k" }) -- the record behind each collision-object handle
local shapes = setmetatable({}, { __mode = "k" })
handles.owner = owner

local function handle_type(name)
  local meta = { __metatable = name, __name = name .. " handle" }
  function meta.__tostring(handle) return "Bullet3D." .. name .. "(" .. identity.rank[handle] .. ")" end
  function meta.__concat(a, b) return tostring(a) .. tostring(b) end
  function meta.__newindex() fail("a handle has no fields to assign.") end
  return function(rank)
    local handle = setmetatable({}, meta)
    identity.rank[handle] = rank
    return handle
  end
end
local new_object_handle, new_shape_handle = handle_type("bullet3d_collision_object"), handle_type("bullet3d_shape")
handles.world = handle_type("bullet3d_world")("main")

-- One handle for as long as the object keeps its collider. After that it is dead for good.
function handles.of(object)
  if not object.handle then
    object.handle, object.shape_handles = new_object_handle(object.id), {}
    owner[object.handle] = object
  end
  return object.handle
end

-- Called when an object loses its collider. One that a "disable" message switched off keeps its handle.
function entry.invalidate_handle(object)
  if not object.muted then object.handle, object.shape_handles = nil, nil end
end

local function live(handle)
  local object = owner[handle]
  if not (object and object.alive and object.handle == handle) then return nil end
  call(host.count_solids) -- brings colliders up to date, which may end the handle
  return object.handle == handle and object or nil
end

function handles.collision_object(name, handle)
  local object = live(handle)
  if object then return object end
  if owner[handle] then fail('%s: the handle of "%s" is dead. Check is_valid first.', name, owner[handle].id) end
  fail("%s needs a collision-object handle, but got %s. Get one from bullet3d.get_collision_object.", name, args.show(handle))
end

-- The role, motion, category bits, mask bits and number of shapes; nothing for an object with no collider.
local function summary(object)
  if object.muted then return table.unpack(object.muted) end
  return call(host.solid_summary, object.entity)
end
local function has_body(object) return summary(object) ~= "trigger" end

function handles.set_body_field(name, object, field, value)
  if select(2, summary(object)) ~= "dynamic" and (field == "mass" or M.get(object, "body", "motion") == nil) then
    fail('%s: "%s" is not a dynamic body. Give it a body first.', name, object.id)
  end
  M.set(object, "body", field, value)
end

local bullet3d = { collision_object = {}, rigid_body = {}, shape = {} }
G.bullet3d = bullet3d

function bullet3d.get_world() return handles.world end
function bullet3d.get_version() return { version = "3.25", major = 3, minor = 25, number = 325, engine = call(host.engine_name) } end

function bullet3d.get_collision_object(url)
  local object = urls.resolve("bullet3d.get_collision_object", url)
  return summary(object) and handles.of(object) or nil
end

function bullet3d.get_rigid_body(url)
  local object = urls.resolve("bullet3d.get_rigid_body", url)
  return summary(object) and has_body(object) and handles.of(object) or nil
end

local function shape_handle(object, index)
  local known = object.shape_handles
  if not known[index] then
    known[index] = new_shape_handle(object.id .. ", " .. index)
    shapes[known[index]] = { handle = object.handle, index = index }
  end
  return known[index]
end

local function shape_count(object) return (select(5, summary(object))) end
local function motion_is(wanted) return function(object) return select(2, summary(object)) == wanted end end

local functions = {
  get_id = M.getId,
  get_position = M.getWorldPosition,
  get_rotation = M.getWorldRotation,
  get_world_transform = function(object) return M.getWorldPosition(object), M.getWorldRotation(object) end,
  set_position = function(object, position) call(host.set_world_pose, object.entity, vector("set_position", position)) end,
  set_rotation = function(object, rotation)
    call(host.set_world_pose, object.entity, nil, nil, nil, args.rotation("set_rotation", rotation))
  end,
  set_world_transform = function(object, position, rotation)
    local x, y, z = vector("set_world_transform", position)
    call(host.set_world_pose, object.entity, x, y, z, args.rotation("set_world_transform", rotation))
  end,
  activate = function(object) call(host.set_awake, object.entity, true) end,
  is_active = M.isAwake,
  is_awake = M.isAwake,
  set_awake = function(object, awake) call(host.set_awake, object.entity, args.flag("set_awake", awake)) end,
  get_collision_filter_group = function(object) return (select(3, summary(object))) end,
  get_collision_filter_mask = function(object) return (select(4, summary(object))) end,
  has_contact_response = has_body,
  is_rigid_body = has_body,
  is_ghost_object = function(object) return not has_body(object) end,
  is_static = motion_is("static"),
  is_kinematic = motion_is("kinematic"),
  is_static_or_kinematic = function(object) return select(2, summary(object)) ~= "dynamic" end,
  get_shape_count = shape_count,
  get_shape = function(object, index) return shape_handle(object, args.whole("get_shape's index", index, 1, shape_count(object))) end,
  get_shapes = function(object)
    local list = {}
    for index = 1, shape_count(object) do list[index] = shape_handle(object, index) end
    return list
  end,
}
for field, default in next, { friction = 0.2, restitution = 0.0 } do
  functions["get_" .. field] = function(object) return M.get(object, "collider", field) or default end
  functions["set_" .. field] = function(object, value) M.set(object, "collider", field, value) end
end

local function centre_of_mass(object) return vector3(call(host.mass_properties, object.entity)) end
local function mass_of(object) return motion_is("dynamic")(object) and M.getMass(object) or 0 end

local function velocity_at_offset(object, offset)
  return M.getLinearVelocity(object) + G.vmath.cross(M.getAngularVelocity(object), offset)
end

local bodies = {
  get_world = bullet3d.get_world,
  compute_aabb = M.getBounds,
  get_center_of_mass_position = centre_of_mass,
  get_mass = mass_of,
  get_inverse_mass = function(object) return mass_of(object) > 0 and 1 / mass_of(object) or 0 end,
  get_local_inertia = function(object) return vector3(select(4, call(host.mass_properties, object.entity))) end,
  set_mass = function(object, mass) handles.set_body_field("set_mass", object, "mass", args.number("set_mass", mass, 0, settings.max_magnitude)) end,
  get_linear_velocity = M.getLinearVelocity,
  set_linear_velocity = M.setLinearVelocity,
  get_angular_velocity = M.getAngularVelocity,
  set_angular_velocity = M.setAngularVelocity,
  get_gravity = function(object) return vector3(call(host.get_body_gravity, object.entity)) end,
  set_gravity = function(object, gravity)
    call(host.set_body_gravity, object.entity, vector("set_gravity", gravity, nil, nil, settings.max_speed))
  end,
  apply_central_force = M.addForce,
  apply_force = M.addForceAtPoint,
  apply_torque = M.addTorque,
  apply_central_impulse = M.addImpulse,
  apply_linear_impulse = M.addImpulseAtPoint,
  apply_impulse = function(object, impulse, offset)
    M.addImpulseAtPoint(object, impulse, centre_of_mass(object) + vector3(vector("apply_impulse's offset", offset)))
  end,
  apply_torque_impulse = function(object, impulse)
    call(host.add_angular_impulse, object.entity, vector("apply_torque_impulse", impulse, nil, nil, settings.max_magnitude))
  end,
  get_total_force = function(object) return vector3(call(host.get_forces, object.entity)) end,
  get_total_torque = function(object) return vector3(select(4, call(host.get_forces, object.entity))) end,
  clear_forces = function(object) call(host.clear_forces, object.entity) end,
  get_linear_velocity_from_world_point = function(object, point)
    return velocity_at_offset(object, vector3(vector("the point", point)) - centre_of_mass(object))
  end,
  get_linear_velocity_from_local_point = function(object, point)
    local in_world = M.getWorldPosition(object) + M.getWorldRotation(object) * vector3(vector("the point", point))
    return velocity_at_offset(object, in_world - centre_of_mass(object))
  end,
}
for _, field in ipairs({ "linear_damping", "angular_damping" }) do
  bodies["get_" .. field] = function(object) return M.get(object, "body", field) or 0 end
  bodies["set_" .. field] = function(object, value) handles.set_body_field("set_" .. field, object, field, value) end
end
function bodies.get_damping(object) return bodies.get_linear_damping(object), bodies.get_angular_damping(object) end
function bodies.set_damping(object, linear, angular)
  args.number("set_damping's second value", angular, 0, 1000)
  bodies.set_linear_damping(object, linear)
  bodies.set_angular_damping(object, angular)
end

for name, fn in next, functions do
  bullet3d.collision_object[name] = function(handle, ...) return fn(handles.collision_object(name, handle), ...) end
end
for name, fn in next, bodies do
  bullet3d.rigid_body[name] = function(handle, ...)
    local object = handles.collision_object(name, handle)
    if not has_body(object) then fail('%s: "%s" is a trigger, which has no rigid body.', name, object.id) end
    return fn(object, ...)
  end
end
function bullet3d.collision_object.is_valid(handle) return live(handle) ~= nil end
function bullet3d.rigid_body.is_valid(handle) return live(handle) ~= nil and has_body(owner[handle]) end

local shape = bullet3d.shape
shape.SHAPE_TYPE_SPHERE, shape.SHAPE_TYPE_BOX, shape.SHAPE_TYPE_CAPSULE, shape.SHAPE_TYPE_HULL, shape.SHAPE_TYPE_MESH = 0, 1, 2, 3, 4

local function live_shape(handle)
  local held = shapes[handle]
  local object = held and not held.dead and live(held.handle)
  if object and held.index > shape_count(object) then
    held.dead, object.shape_handles[held.index] = true, nil
    return nil
  end
  return object or nil, held and held.index
end
function shape.is_valid(handle) return live_shape(handle) ~= nil end

-- The type, and the sizes as packed numbers. Each field is read once, as it may come through __index.
function handles.read_geometry(name, fields)
  local kind, sizes = args.table(name .. "'s shape", fields).type, {}
  local function size(field, value) return args.number(name .. ": shape." .. field, value, 1e-9) end
  if kind == 0 then
    sizes = { size("diameter", fields.diameter) }
  elseif kind == 1 then
    sizes = { vector(name .. ": shape.dimensions", fields.dimensions) }
    size("dimensions", math.min(table.unpack(sizes)))
  elseif kind == 2 then
    sizes = { size("diameter", fields.diameter), size("height", fields.height) }
  elseif kind == 3 then
    for index, vertex in ipairs(args.list(name .. ": shape.vertices", fields.vertices, 4)) do
      sizes[3 * index - 2], sizes[3 * index - 1], sizes[3 * index] = vector(name .. ": shape.vertices", vertex)
    end
  else
    fail("%s: shape.type needs bullet3d.shape.SHAPE_TYPE_SPHERE, _BOX, _CAPSULE or _HULL, but got %s.", name, args.show(kind))
  end
  for index, value in ipairs(sizes) do sizes[index] = string.pack("d", value) end
  return kind, table.concat(sizes)
end

for name, fn in next, {
  get_collision_object = function(object) return object.handle end,
  get_index = function(_, index) return index end,
  get_type = function(object, index) return call(host.get_shape, object.entity, index).type end,
  get_shape = function(object, index) return (call(host.get_shape, object.entity, index)) end,
  set_shape = function(object, index, fields) call(host.set_shape, object.entity, index, handles.read_geometry("set_shape", fields)) end,
  get_local_transform = function(object, index)
    local x, y, z, qx, qy, qz, qw = call(host.get_shape_offset, object.entity, index)
    return vector3(x, y, z), types.quat(qx, qy, qz, qw)
  end,
  set_local_transform = function(object, index, position, rotation)
    local x, y, z = vector("set_local_transform", position)
    call(host.set_shape_offset, object.entity, index, x, y, z, args.rotation("set_local_transform", rotation))
  end,
} do
  shape[name] = function(handle, ...)
    local object, index = live_shape(handle)
    if not object then fail("%s needs a live shape handle, but got %s.", name, shapes[handle] and "a dead one" or args.show(handle)) end
    return fn(object, index, ...)
  end
end

return handles

-- bullet3d: handles, and its collision_object, rigid_body and shape modules.
local args = require "arguments"
local data = require "data"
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

-- An object has one handle for as long as it keeps its collider. A new collider gets a new handle.
function handles.of(object)
  if not object.handle then
    object.handle, object.shape_handles = new_object_handle(object.id), {}
    owner[object.handle] = object
  end
  return object.handle
end

-- Called when an object loses its collider. One that a "disable" message switched off keeps its handle.
function entry.invalidate_handle(object)
  if not object.disabled_collider then object.handle, object.shape_handles = nil, nil end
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
  if object.disabled_collider then return table.unpack(object.disabled_collider) end
  return call(host.solid_summary, object.entity)
end
handles.summary = summary
local function has_body(object) return summary(object) ~= "trigger" end

function handles.set_body_field(name, object, field, value)
  if select(2, summary(object)) ~= "dynamic" and (field == "mass" or M.get(object, "body", "motion") == nil) then
    fail('%s: "%s" is not a dynamic body. Give it a body first.', name, object.id)
  end
  if field ~= "mass" then return call(host.set_damping, object.entity, field, args.number(name, value, 0, 1000)) end
  M.set(object, "body", field, value)
  if object.has_inertia then object.held_axes, object.coasting_axes = call(host.set_inertia, object.entity) end
  object.has_inertia = nil
end

-- Python need only hear when a velocity starts or stops along an axis whose factor is 0.
local function velocity_setter(set, angular)
  local shift = angular and 3 or 0
  return function(object, ...)
    local held = (object.held_axes or 0) >> shift & 7
    if held ~= 0 then
      local x, y, z = (angular and args.spin or vector)("the velocity", ...)
      if ((x ~= 0 and 1 or 0) | (y ~= 0 and 2 or 0) | (z ~= 0 and 4 or 0)) & held ~= object.coasting_axes >> shift & 7 then
        object.held_axes, object.coasting_axes = call(host.allow_velocity, object.entity, angular, x, y, z)
      end
    end
    set(object, ...)
  end
end
handles.set_linear_velocity, handles.set_angular_velocity = velocity_setter(M.setLinearVelocity, false), velocity_setter(M.setAngularVelocity, true)

local bullet3d = { collision_object = {}, rigid_body = {}, shape = {} }
G.bullet3d = bullet3d

---@class bullet3d
---@field get_world fun(): WorldHandle # The scene's one world.
function bullet3d.get_world() return handles.world end
---@field get_version fun(): table # `version`, `major`, `minor` and `number` of the API, and the `engine` in use.
function bullet3d.get_version() return { version = "3.25", major = 3, minor = 25, number = 325, engine = call(host.engine_name) } end

---@field get_collision_object fun(url: Url): ObjectHandle? # Nil for an object with no collider.
function bullet3d.get_collision_object(url)
  local object = urls.resolve("bullet3d.get_collision_object", url)
  return summary(object) and handles.of(object) or nil
end

---@field get_rigid_body fun(url: Url): ObjectHandle? # The same handle, but nil for a trigger.
function bullet3d.get_rigid_body(url)
  local object = urls.resolve("bullet3d.get_rigid_body", url)
  return summary(object) and has_body(object) and handles.of(object) or nil
end

---@field get_gameobject_id fun(object: ObjectHandle): Hash # The id of its object, as `go.get_id` gives it.
function bullet3d.get_gameobject_id(handle) return data.hash("/" .. handles.collision_object("get_gameobject_id", handle).id) end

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
  ---@class bullet3d.collision_object
  ---@field get_id fun(object: ObjectHandle): string # The id of its object, as text. Defold lacks this.
  get_id = M.getId,
  ---@field get_position fun(object: ObjectHandle): Vector3 # In world space.
  get_position = M.getWorldPosition,
  ---@field get_rotation fun(object: ObjectHandle): Quat # In world space.
  get_rotation = M.getWorldRotation,
  ---@field get_world_transform fun(object: ObjectHandle): Vector3, Quat # Position and rotation.
  get_world_transform = function(object) return M.getWorldPosition(object), M.getWorldRotation(object) end,
  ---@field set_position fun(object: ObjectHandle, position: Vector) # In world space.
  set_position = function(object, position) call(host.set_world_pose, object.entity, vector("set_position", position)) end,
  ---@field set_rotation fun(object: ObjectHandle, rotation: Quat) # In world space.
  set_rotation = function(object, rotation)
    call(host.set_world_pose, object.entity, nil, nil, nil, args.rotation("set_rotation", rotation))
  end,
  ---@field set_world_transform fun(object: ObjectHandle, position: Vector, rotation: Quat) # Position and rotation.
  set_world_transform = function(object, position, rotation)
    local x, y, z = vector("set_world_transform", position)
    call(host.set_world_pose, object.entity, x, y, z, args.rotation("set_world_transform", rotation))
  end,
  ---@field get_collision_filter_group fun(object: ObjectHandle): integer # The bit of its `layer`.
  get_collision_filter_group = function(object) return (select(3, summary(object))) end,
  ---@field get_collision_filter_mask fun(object: ObjectHandle): integer # The bits of its `collides_with`.
  get_collision_filter_mask = function(object) return (select(4, summary(object))) end,
  ---@field has_contact_response fun(object: ObjectHandle): boolean # False for a trigger.
  has_contact_response = has_body,
  ---@field is_rigid_body fun(object: ObjectHandle): boolean # False for a trigger.
  is_rigid_body = has_body,
  ---@field is_ghost_object fun(object: ObjectHandle): boolean # True for a trigger.
  is_ghost_object = function(object) return not has_body(object) end,
  ---@field is_static fun(object: ObjectHandle): boolean # By its `motion`.
  is_static = motion_is("static"),
  ---@field is_kinematic fun(object: ObjectHandle): boolean # By its `motion`.
  is_kinematic = motion_is("kinematic"),
  ---@field is_static_or_kinematic fun(object: ObjectHandle): boolean # Whether it is not dynamic.
  is_static_or_kinematic = function(object) return select(2, summary(object)) ~= "dynamic" end,
  ---@field get_shape_count fun(object: ObjectHandle): integer # More than 1 for a compound.
  get_shape_count = shape_count,
  ---@field get_shape fun(object: ObjectHandle, index: integer): ShapeHandle # Indices count from 1.
  get_shape = function(object, index) return shape_handle(object, args.whole("get_shape's index", index, 1, shape_count(object))) end,
  ---@field get_shapes fun(object: ObjectHandle): ShapeHandle[] # In order.
  get_shapes = function(object)
    local list = {}
    for index = 1, shape_count(object) do list[index] = shape_handle(object, index) end
    return list
  end,
}
---@field get_friction fun(object: ObjectHandle): number # The collider's `friction`.
---@field set_friction fun(object: ObjectHandle, friction: number) # The collider's `friction`.
---@field get_restitution fun(object: ObjectHandle): number # The collider's `restitution`.
---@field set_restitution fun(object: ObjectHandle, restitution: number) # The collider's `restitution`.
for field, default in next, { friction = 0.2, restitution = 0.0 } do
  functions["get_" .. field] = function(object) return M.get(object, "collider", field) or default end
  functions["set_" .. field] = function(object, value) M.set(object, "collider", field, value) end
end

local function centre_of_mass(object) return vector3(call(host.mass_properties, object.entity)) end
local function mass_of(object)
  if not motion_is("dynamic")(object) then return 0 end
  return M.getMass(object) > 0 and M.getMass(object) or select(7, call(host.mass_properties, object.entity))
end

handles.mass_of = mass_of

local function velocity_at_offset(object, offset)
  return M.getLinearVelocity(object) + G.vmath.cross(M.getAngularVelocity(object), offset)
end

local bodies = {
  ---@class bullet3d.rigid_body
  ---@field get_world fun(body: ObjectHandle): WorldHandle # The scene's one world.
  get_world = bullet3d.get_world,
  ---@field compute_aabb fun(body: ObjectHandle): Bounds # `lower` and `upper`, in world space.
  compute_aabb = M.getBounds,
  ---@field get_center_of_mass_position fun(body: ObjectHandle): Vector3 # In world space.
  get_center_of_mass_position = centre_of_mass,
  ---@field get_mass fun(body: ObjectHandle): number # 0 unless it is dynamic.
  get_mass = mass_of,
  ---@field get_inverse_mass fun(body: ObjectHandle): number # 0 unless it is dynamic.
  get_inverse_mass = function(object) return mass_of(object) > 0 and 1 / mass_of(object) or 0 end,
  ---@field get_local_inertia fun(body: ObjectHandle): Vector3 # About its three axes.
  get_local_inertia = function(object)
    local x, y, z = select(4, call(host.mass_properties, object.entity))
    return vector3(x, y, z)
  end,
  ---@field set_mass fun(body: ObjectHandle, mass: number) # Of a dynamic body.
  set_mass = function(object, mass) handles.set_body_field("set_mass", object, "mass", args.number("set_mass", mass, 0, settings.max_magnitude)) end,
  ---@field get_linear_velocity fun(body: ObjectHandle): Vector3 # In world space.
  get_linear_velocity = M.getLinearVelocity,
  ---@field set_linear_velocity fun(body: ObjectHandle, velocity: Vector) # In world space.
  set_linear_velocity = handles.set_linear_velocity,
  ---@field get_angular_velocity fun(body: ObjectHandle): Vector3 # Radians a second.
  get_angular_velocity = M.getAngularVelocity,
  ---@field set_angular_velocity fun(body: ObjectHandle, velocity: Vector) # Radians a second.
  set_angular_velocity = handles.set_angular_velocity,
  ---@field get_gravity fun(body: ObjectHandle): Vector3 # The gravity that this body feels.
  get_gravity = function(object) return vector3(call(host.get_body_gravity, object.entity)) end,
  ---@field set_gravity fun(body: ObjectHandle, gravity: Vector) # For this body alone, until the world's is set.
  set_gravity = function(object, gravity)
    call(host.set_body_gravity, object.entity, vector("set_gravity", gravity, nil, nil, settings.max_speed))
  end,
  ---@field apply_central_force fun(body: ObjectHandle, force: Vector) # For the next physics step.
  apply_central_force = M.addForce,
  ---@field apply_force fun(body: ObjectHandle, force: Vector, world_point: Vector) # The same, at a point.
  apply_force = M.addForceAtPoint,
  ---@field apply_force_at_relative_position fun(body: ObjectHandle, force: Vector, offset: Vector) # The same, at an offset from the centre of mass, in the world's axes.
  apply_force_at_relative_position = function(object, force, offset)
    M.addForceAtPoint(object, force, centre_of_mass(object) + vector3(vector("the offset", offset)))
  end,
  ---@field apply_torque fun(body: ObjectHandle, torque: Vector) # For the next physics step.
  apply_torque = M.addTorque,
  ---@field apply_central_impulse fun(body: ObjectHandle, impulse: Vector) # At once.
  apply_central_impulse = M.addImpulse,
  ---@field apply_linear_impulse fun(body: ObjectHandle, impulse: Vector, world_point: Vector) # The same, at a point.
  apply_linear_impulse = M.addImpulseAtPoint,
  ---@field apply_impulse fun(body: ObjectHandle, impulse: Vector, offset: Vector) # The same, at an offset from the centre of mass.
  apply_impulse = function(object, impulse, offset)
    M.addImpulseAtPoint(object, impulse, centre_of_mass(object) + vector3(vector("apply_impulse's offset", offset)))
  end,
  ---@field apply_torque_impulse fun(body: ObjectHandle, impulse: Vector) # Changes its spin at once.
  apply_torque_impulse = function(object, impulse)
    call(host.add_angular_impulse, object.entity, vector("apply_torque_impulse", impulse, nil, nil, settings.max_magnitude))
  end,
  ---@field get_total_force fun(body: ObjectHandle): Vector3 # What has been applied for the next step.
  get_total_force = function(object) return vector3(call(host.get_forces, object.entity)) end,
  ---@field get_total_torque fun(body: ObjectHandle): Vector3 # What has been applied for the next step.
  get_total_torque = function(object) return vector3(select(4, call(host.get_forces, object.entity))) end,
  ---@field clear_forces fun(body: ObjectHandle) # Drops both.
  clear_forces = function(object) call(host.clear_forces, object.entity) end,
  ---@field get_velocity_in_local_point fun(body: ObjectHandle, offset: Vector): Vector3 # At an offset from the centre of mass, in the world's axes.
  get_velocity_in_local_point = function(object, offset) return velocity_at_offset(object, vector3(vector("the offset", offset))) end,
  ---@field get_linear_velocity_from_world_point fun(body: ObjectHandle, point: Vector): Vector3 # Of the part of the body at a world point.
  get_linear_velocity_from_world_point = function(object, point)
    return velocity_at_offset(object, vector3(vector("the point", point)) - centre_of_mass(object))
  end,
  ---@field get_linear_velocity_from_local_point fun(body: ObjectHandle, point: Vector): Vector3 # The same for a point in its own frame.
  get_linear_velocity_from_local_point = function(object, point)
    local in_world = M.getWorldPosition(object) + M.getWorldRotation(object) * vector3(vector("the point", point))
    return velocity_at_offset(object, in_world - centre_of_mass(object))
  end,
}
---@field get_linear_damping fun(body: ObjectHandle): number # The share of its speed that it loses in a second.
---@field set_linear_damping fun(body: ObjectHandle, damping: number) # From 0 to 1.
---@field get_angular_damping fun(body: ObjectHandle): number # The same for its spin.
---@field set_angular_damping fun(body: ObjectHandle, damping: number) # From 0 to 1.
for _, field in ipairs({ "linear_damping", "angular_damping" }) do
  bodies["get_" .. field] = function(object) return (call(host.get_damping, object.entity, field)) end
  bodies["set_" .. field] = function(object, value) handles.set_body_field("set_" .. field, object, field, value) end
end
---@field get_damping fun(body: ObjectHandle): number, number # Linear, then angular.
function bodies.get_damping(object) return bodies.get_linear_damping(object), bodies.get_angular_damping(object) end
---@field set_damping fun(body: ObjectHandle, linear: number, angular: number) # Both at once.
function bodies.set_damping(object, linear, angular)
  args.number("set_damping's second value", angular, 0, 1000)
  bodies.set_linear_damping(object, linear)
  bodies.set_angular_damping(object, angular)
end

-- Each function takes an object, where a script gives a handle.
function handles.export(of_objects, of_bodies)
  for name, fn in next, of_objects do
    bullet3d.collision_object[name] = function(handle, ...) return fn(handles.collision_object(name, handle), ...) end
  end
  for name, fn in next, of_bodies do
    bullet3d.rigid_body[name] = function(handle, ...)
      local object = handles.collision_object(name, handle)
      if not has_body(object) then fail('%s: "%s" is a trigger, which has no rigid body.', name, object.id) end
      return fn(object, ...)
    end
  end
end
handles.export(functions, bodies)
---@class bullet3d.collision_object
---@field is_valid fun(object: any): boolean # False for anything but a live handle.
function bullet3d.collision_object.is_valid(handle) return live(handle) ~= nil end
---@class bullet3d.rigid_body
---@field is_valid fun(body: any): boolean # False for a trigger too.
function bullet3d.rigid_body.is_valid(handle) return live(handle) ~= nil and has_body(owner[handle]) end

local shape = bullet3d.shape
---@class bullet3d.shape
---@field SHAPE_TYPE_SPHERE integer # 0
---@field SHAPE_TYPE_BOX integer # 1
---@field SHAPE_TYPE_CAPSULE integer # 2
---@field SHAPE_TYPE_HULL integer # 3. A cylinder shows as one.
---@field SHAPE_TYPE_MESH integer # 4. It cannot be a query's shape.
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
---@field is_valid fun(shape: any): boolean # False for anything but a live shape handle.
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
  ---@field get_collision_object fun(shape: ShapeHandle): ObjectHandle # Its owner.
  get_collision_object = function(object) return object.handle end,
  ---@field get_index fun(shape: ShapeHandle): integer # From 1.
  get_index = function(_, index) return index end,
  ---@field get_type fun(shape: ShapeHandle): integer # One of the constants.
  get_type = function(object, index) return call(host.get_shape, object.entity, index).type end,
  ---@field get_shape fun(shape: ShapeHandle): QueryShape # A table that queries accept.
  get_shape = function(object, index) return (call(host.get_shape, object.entity, index)) end,
  ---@field set_shape fun(shape: ShapeHandle, sizes: QueryShape) # Resizes it, for this object only. The type must stay.
  set_shape = function(object, index, fields) call(host.set_shape, object.entity, index, handles.read_geometry("set_shape", fields)) end,
  ---@field get_local_transform fun(shape: ShapeHandle): Vector3, Quat # Within its object.
  get_local_transform = function(object, index)
    local x, y, z, qx, qy, qz, qw = call(host.get_shape_offset, object.entity, index)
    return vector3(x, y, z), types.quat(qx, qy, qz, qw)
  end,
  ---@field set_local_transform fun(shape: ShapeHandle, position: Vector, rotation: Quat) # Of a compound's child.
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

-- bullet3d: activation, flags, factors and inertia.
local args = require "arguments"
local handles = require "defold.bullet3d_objects"
local errors = require "errors"
local game_object = require "game_object"
local G = require "globals"
local guards = require "guards"
local host = require "host"
local settings = require "settings"
local types = require "types"
local M, call, vector, vector3, MOST = game_object.methods, guards.call, args.vector, types.vector3, settings.max_magnitude
local LARGEST, MOST_FACTOR = 3.5e38, 1000 -- Bullet's own "no limit" is the largest single-precision number

local function state_of(name, state) return args.whole(name .. "'s state", state, 1, 5) end
local function bits(name, flags) return args.whole(name, flags, 0, 0x7FFFFFFF) end
local function has_bits(name, flags, wanted) return flags & bits(name, wanted) == wanted end

local function collision_flags(object)
  local role, motion = handles.summary(object)
  return role == "trigger" and 5 or motion == "static" and 1 or motion == "kinematic" and 2 or 0
end

-- Only a dynamic body has a sleep that Lua can read by itself.
local function is_active(object)
  if M.isAwake(object) or not object.has_activation then return M.isAwake(object) end
  local state = call(host.get_activation_state, object.entity)
  return state ~= 2 and state ~= 5
end

local function change_activation(object, change, argument)
  call(change, object.entity, argument)
  object.has_activation = true
end

local functions = {
  ---@class bullet3d.collision_object
  ---@field activate fun(object: ObjectHandle, force?: boolean) # Wakes it and restarts its timer. One that is not dynamic needs `force`.
  activate = function(object, force) change_activation(object, host.activate, force and true or false) end,
  ---@field is_active fun(object: ObjectHandle): boolean # False in `ISLAND_SLEEPING` and `DISABLE_SIMULATION`.
  is_active = is_active,
  ---@field is_awake fun(object: ObjectHandle): boolean # The same.
  is_awake = is_active,
  ---@field set_awake fun(object: ObjectHandle, awake: boolean) # True is `activate`. False asks for `ISLAND_SLEEPING`.
  set_awake = function(object, awake)
    if args.flag("set_awake", awake) then return change_activation(object, host.activate, false) end
    change_activation(object, host.set_activation_state, 2)
  end,
  ---@field get_activation_state fun(object: ObjectHandle): integer # One of the five states.
  get_activation_state = function(object) return (call(host.get_activation_state, object.entity)) end,
  ---@field set_activation_state fun(object: ObjectHandle, state: integer) # Does not replace `DISABLE_DEACTIVATION` or `DISABLE_SIMULATION`.
  set_activation_state = function(object, state) change_activation(object, host.set_activation_state, state_of("set_activation_state", state)) end,
  ---@field force_activation_state fun(object: ObjectHandle, state: integer) # Replaces any state.
  force_activation_state = function(object, state) change_activation(object, host.force_activation_state, state_of("force_activation_state", state)) end,
  ---@field get_deactivation_time fun(object: ObjectHandle): number # Seconds awake and under both sleeping thresholds.
  get_deactivation_time = function(object) return (call(host.get_deactivation_time, object.entity)) end,
  ---@field set_deactivation_time fun(object: ObjectHandle, seconds: number) # Sets that timer.
  set_deactivation_time = function(object, seconds) call(host.set_deactivation_time, object.entity, args.number("set_deactivation_time", seconds)) end,
  ---@field get_collision_flags fun(object: ObjectHandle): integer # Dynamic is 0, static 1, kinematic 2, and a trigger 1 + 4.
  get_collision_flags = collision_flags,
  ---@field has_collision_flag fun(object: ObjectHandle, flag: integer): boolean # Whether every bit of `flag` is set.
  has_collision_flag = function(object, flag) return has_bits("has_collision_flag", collision_flags(object), flag) end,
  ---@field get_internal_type fun(object: ObjectHandle): integer # `CO_GHOST_OBJECT` for a trigger, and otherwise `CO_RIGID_BODY`.
  get_internal_type = function(object) return handles.summary(object) == "trigger" and 3 or 2 end,
}
---@field get_contact_processing_threshold fun(object: ObjectHandle): number # 1e18 until it is set.
---@field set_contact_processing_threshold fun(object: ObjectHandle, distance: number) # Only kept: Jostle fits its margins to each body.
---@field get_ccd_swept_sphere_radius fun(object: ObjectHandle): number # 0 until it is set.
---@field set_ccd_swept_sphere_radius fun(object: ObjectHandle, radius: number) # Only kept: every fast body is swept.
---@field get_ccd_motion_threshold fun(object: ObjectHandle): number # 0 until it is set.
---@field set_ccd_motion_threshold fun(object: ObjectHandle, distance: number) # Only kept, likewise.
for name, default in next, { contact_processing_threshold = 1e18, ccd_swept_sphere_radius = 0.0, ccd_motion_threshold = 0.0 } do
  functions["get_" .. name] = function(object) return call(host.get_unused, object.entity, name) or default end
  functions["set_" .. name] = function(object, value)
    call(host.set_unused, object.entity, name, args.number("set_" .. name, value, default > 0 and -LARGEST or 0, LARGEST))
  end
end

---@field ACTIVE_TAG integer # 1
---@field ISLAND_SLEEPING integer # 2
---@field WANTS_DEACTIVATION integer # 3
---@field DISABLE_DEACTIVATION integer # 4
---@field DISABLE_SIMULATION integer # 5
---@field CF_DYNAMIC_OBJECT integer # 0
---@field CF_STATIC_OBJECT integer # 1
---@field CF_KINEMATIC_OBJECT integer # 2
---@field CF_NO_CONTACT_RESPONSE integer # 4
---@field CF_CUSTOM_MATERIAL_CALLBACK integer # 8
---@field CF_CHARACTER_OBJECT integer # 16
---@field CF_DISABLE_VISUALIZE_OBJECT integer # 32
---@field CF_DISABLE_SPU_COLLISION_PROCESSING integer # 64
---@field CO_COLLISION_OBJECT integer # 1
---@field CO_RIGID_BODY integer # 2
---@field CO_GHOST_OBJECT integer # 3
---@field CO_SOFT_BODY integer # 4
---@field CO_HF_FLUID integer # 5
for name, value in next, {
  ACTIVE_TAG = 1, ISLAND_SLEEPING = 2, WANTS_DEACTIVATION = 3, DISABLE_DEACTIVATION = 4, DISABLE_SIMULATION = 5,
  CF_DYNAMIC_OBJECT = 0, CF_STATIC_OBJECT = 1, CF_KINEMATIC_OBJECT = 2, CF_NO_CONTACT_RESPONSE = 4, CF_CUSTOM_MATERIAL_CALLBACK = 8,
  CF_CHARACTER_OBJECT = 16, CF_DISABLE_VISUALIZE_OBJECT = 32, CF_DISABLE_SPU_COLLISION_PROCESSING = 64,
  CO_COLLISION_OBJECT = 1, CO_RIGID_BODY = 2, CO_GHOST_OBJECT = 3, CO_SOFT_BODY = 4, CO_HF_FLUID = 5,
} do
  G.bullet3d.collision_object[name] = value
end

local function set_factor(name, angular)
  return function(object, factor)
    object.held_axes, object.coasting_axes = call(host.set_factor, object.entity, angular, vector(name, factor, nil, nil, MOST_FACTOR, 1.0))
  end
end

local bodies = {
  ---@class bullet3d.rigid_body
  ---@field get_linear_factor fun(body: ObjectHandle): Vector3 # 1 for each axis until it is set.
  get_linear_factor = function(object) return vector3(call(host.get_factor, object.entity, false)) end,
  ---@field set_linear_factor fun(body: ObjectHandle, factor: Vector) # Scales its response along the world's axes.
  set_linear_factor = set_factor("set_linear_factor", false),
  ---@field get_angular_factor fun(body: ObjectHandle): Vector3 # 1 for each axis until it is set.
  get_angular_factor = function(object) return vector3(call(host.get_factor, object.entity, true)) end,
  ---@field set_angular_factor fun(body: ObjectHandle, factor: Vector) # The same about them: (0, 1, 0) keeps it upright.
  set_angular_factor = set_factor("set_angular_factor", true),
  ---@field set_mass_properties fun(body: ObjectHandle, mass: number, inertia: Vector) # About its own axes, until the next `set_mass`. Nothing turns it about one that has 0.
  set_mass_properties = function(object, mass, inertia)
    local x, y, z = vector("set_mass_properties' inertia", inertia, nil, nil, MOST)
    if math.min(x, y, z) < 0 then errors.fail("set_mass_properties needs an inertia with no negative part.") end
    handles.set_body_field("set_mass_properties", object, "mass", args.number("set_mass_properties' mass", mass, 0, MOST))
    object.held_axes, object.coasting_axes = call(host.set_inertia, object.entity, x, y, z)
    object.has_inertia = true
  end,
  ---@field get_linear_sleeping_threshold fun(body: ObjectHandle): number # 0.8 / `physics.scale` until it is set.
  get_linear_sleeping_threshold = function(object) return (call(host.get_sleeping_thresholds, object.entity)) end,
  ---@field get_angular_sleeping_threshold fun(body: ObjectHandle): number # 1 radian a second until it is set.
  get_angular_sleeping_threshold = function(object) return (select(2, call(host.get_sleeping_thresholds, object.entity))) end,
  ---@field set_sleeping_thresholds fun(body: ObjectHandle, linear: number, angular: number) # The speeds under which its timer runs.
  set_sleeping_thresholds = function(object, linear, angular)
    call(host.set_sleeping_thresholds, object.entity, args.number("set_sleeping_thresholds", linear, 0), args.number("set_sleeping_thresholds", angular, 0))
  end,
  ---@field get_flags fun(body: ObjectHandle): integer # Its `BT_` bits.
  get_flags = function(object) return (call(host.get_flags, object.entity)) end,
  ---@field set_flags fun(body: ObjectHandle, flags: integer) # Replaces them all.
  set_flags = function(object, flags) call(host.set_flags, object.entity, bits("set_flags", flags)) end,
  ---@field has_flag fun(body: ObjectHandle, flag: integer): boolean # Whether every bit of `flag` is set.
  has_flag = function(object, flag) return has_bits("has_flag", call(host.get_flags, object.entity), flag) end,
}

---@field BT_DISABLE_WORLD_GRAVITY integer # 1. It keeps its gravity when a script sets the world's.
---@field BT_ENABLE_GYROSCOPIC_FORCE_EXPLICIT integer # 2. This and the next two are only kept: a free body always keeps its angular momentum.
---@field BT_ENABLE_GYROSCOPIC_FORCE_IMPLICIT_WORLD integer # 4
---@field BT_ENABLE_GYROSCOPIC_FORCE_IMPLICIT_BODY integer # 8. On by default.
for index, name in ipairs({ "DISABLE_WORLD_GRAVITY", "ENABLE_GYROSCOPIC_FORCE_EXPLICIT", "ENABLE_GYROSCOPIC_FORCE_IMPLICIT_WORLD",
  "ENABLE_GYROSCOPIC_FORCE_IMPLICIT_BODY" }) do
  G.bullet3d.rigid_body["BT_" .. name] = 1 << index - 1
end

handles.export(functions, bodies)

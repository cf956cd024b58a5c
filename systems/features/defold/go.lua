-- Defold's go, factory and physics.
local args = require "arguments"
local context = require "context"
local data = require "data"
local handles = require "defold.bullet3d_objects"
local casts = require "defold.bullet3d_world"
local urls = require "defold.urls"
local entry = require "entry"
local errors = require "errors"
local functions = require "functions"
local game_object = require "game_object"
local G = require "globals"
local guards = require "guards"
local hooks = require "hooks"
local host = require "host"
local objects = require "objects"
local poses = require "poses"
local ordering = require "ordering"
local settings = require "settings"
local timers = require "timers"
local types = require "types"
local M, call, fail, resolve, text = game_object.methods, guards.call, errors.fail, urls.resolve, args.text

local go = {}
G.go = go

local function id_hash(object) return data.hash("/" .. object.id) end

---@class go
---@field get_position fun(id?: Url): Vector3 # Relative to the parent. With no id, of this object.
function go.get_position(id) return poses.position(resolve("go.get_position", id), "go.get_position") end
---@field get_rotation fun(id?: Url): Quat # Relative to the parent.
function go.get_rotation(id) return poses.rotation(resolve("go.get_rotation", id), "go.get_rotation") end
---@field get_scale fun(id?: Url): Vector3 # Relative to the parent.
function go.get_scale(id) return M.getScale((resolve("go.get_scale", id))) end
---@field get_scale_uniform fun(id?: Url): number # The smallest of the three.
function go.get_scale_uniform(id)
  local scale = go.get_scale(id)
  return math.min(scale.x, scale.y, scale.z)
end
---@field get_world_position fun(id?: Url): Vector3 # Never a frame late.
function go.get_world_position(id) return M.getWorldPosition((resolve("go.get_world_position", id))) end
---@field get_world_rotation fun(id?: Url): Quat # Never a frame late.
function go.get_world_rotation(id) return M.getWorldRotation((resolve("go.get_world_rotation", id))) end
---@field set_position fun(position: Vector, id?: Url) # Relative to the parent.
function go.set_position(value, id) game_object.set_position(resolve("go.set_position", id), args.vector("go.set_position", value)) end
---@field set_rotation fun(rotation: Quat, id?: Url) # Relative to the parent.
function go.set_rotation(value, id) poses.set_rotation(resolve("go.set_rotation", id), args.rotation("go.set_rotation", value)) end
---@field set_scale fun(scale: number|Vector, id?: Url) # Resizes the collider too.
function go.set_scale(value, id) M.setScale(resolve("go.set_scale", id), value) end
---@field get_id fun(path?: string): Hash # The hash of `/id`.
function go.get_id(path) return data.hash("/" .. urls.parse("go.get_id", path)) end
---@field exists fun(id: Url): boolean # Whether the scene has it now.
function go.exists(id) return objects.find((urls.parse("go.exists", id))) ~= nil end

---@field get_parent fun(id?: Url): Hash? # Nil at the top of the hierarchy.
function go.get_parent(id)
  local parent = objects.get(call(host.get_parent, resolve("go.get_parent", id).entity))
  return parent and id_hash(parent)
end

---@field set_parent fun(id?: Url, parent?: Url, keep_world_transform?: boolean) # No parent detaches it.
function go.set_parent(id, parent, keep_world)
  call(host.set_parent, resolve("go.set_parent", id).entity, parent ~= nil and resolve("go.set_parent", parent).entity or nil,
    args.flag("go.set_parent's third argument", keep_world, false))
end

-- Children always go too, so Defold's `recursive` flag changes nothing.
---@field delete fun(id?: Url|Url[]) # At the end of the step. Children always go too.
function go.delete(id)
  local found = {}
  for _, each in ipairs(args.one_or_list("go.delete", (id == nil or type(id) == "boolean") and "." or id)) do
    found[#found + 1] = objects.find((urls.parse("go.delete", each)))
  end
  for _, object in ipairs(found) do M.destroy(object) end
end

---@field delete_all fun(ids: Url[]) # The same, for a list.
go.delete_all = go.delete

-- A scene gives plain lists and strings, which take the type of the property's default.
local function coerce(default, value, name)
  local kind = debug.getmetatable(default)
  if kind == types.Vector3 then return types.vector3(args.vector(name, value)) end
  if kind == types.Quat then return types.quat(args.rotation(name, value)) end
  if kind == urls.Url then return G.msg.url(value) end
  if types.hash_text[default] then return data.hash(text(name, value)) end
  if kind == types.Vector4 and type(value) == "table" then
    return G.vmath.vector4(value.x or value[1], value.y or value[2], value.z or value[3], value.w or value[4])
  end
  if type(value) ~= type(default) then fail("%s needs a %s, but got %s.", name, type(default), args.show(value)) end
  return type(value) == "number" and args.number(name, value, -settings.max_magnitude, settings.max_magnitude) or value
end

---@field property fun(name: string, default: any) # Sets `self[name]` from the script's `properties`, or to the default.
function go.property(name, default)
  local script = context.script
  name = text("go.property", name)
  if default == nil then fail("go.property needs a default value.") end
  script.declared = script.declared or {}
  if script.declared[name] == nil then
    local given = script.env.properties[name]
    if given == nil then script.self[name] = default else script.self[name] = coerce(default, given, 'the property "' .. name .. '"') end
  end
  script.declared[name] = default
end

-- A change to the script's `properties` reaches what go.property put in `self`.
hooks.on("property_changed", function(script, name, value)
  local default = (script.declared or {})[name]
  if default == nil then return end
  guards.invoke(script, "go.property", function() script.self[name] = coerce(default, value, 'the property "' .. name .. '"') end)
end)

local BUILT_IN = {
  position = { function(object) return poses.position(object, "go.get") end,
    function(object, value) game_object.set_position(object, args.vector("go.set", value)) end },
  rotation = { M.getRotation, M.setRotation },
  euler = { M.getEuler, M.setEuler },
  scale = { M.getScale, M.setScale },
  linear_velocity = { M.getLinearVelocity, handles.set_linear_velocity },
  angular_velocity = { M.getAngularVelocity, handles.set_angular_velocity },
  mass = { function(object) return M.getMass(object) > 0 and M.getMass(object) or handles.mass_of(object) end,
    function(object, value) handles.set_body_field("go.set", object, "mass", args.number("go.set", value, 0, settings.max_magnitude)) end },
}
for _, field in ipairs({ "linear_damping", "angular_damping" }) do
  BUILT_IN[field] = { function(object) return (call(host.get_damping, object.entity, field)) end,
    function(object, value) handles.set_body_field("go.set", object, field, value) end }
end
BUILT_IN.damping = BUILT_IN.linear_damping

-- The getter and setter of a property, or of one part of it such as "position.x", and whether it is a script's.
local function accessors(name, object, property)
  local base, part = string.match(property, "^(.*)%.([xyzw])$")
  base = base or property
  local pair, scripted = BUILT_IN[base], false
  for _, script in ipairs(not pair and object.scripts or {}) do
    local default = (script.declared or {})[base]
    if default ~= nil and not pair then
      scripted, pair = true, { function() return data.copy(name, script.self[base]) end,
        function(_, value) script.self[base] = coerce(default, value, name) end }
    end
  end
  if not pair then
    fail('%s: "%s" has no property "%s". Declare it with go.property, or use one of: %s.', name, object.id, property,
      table.concat(ordering.keys(BUILT_IN), ", "))
  end
  if not part then return pair[1], pair[2], scripted end
  local function whole()
    local value = pair[1](object)
    if type(value) ~= "table" or value[part] == nil then fail('%s: "%s" has no part %s.', name, base, part) end
    return value
  end
  return function() return whole()[part] end, function(_, value)
    local changed = whole()
    changed[part] = args.number(name, value)
    pair[2](object, changed)
  end, scripted
end

---@field get fun(url: Url, property: string): any # `position`, `rotation`, `euler`, `scale`, `linear_velocity`, `angular_velocity`, `mass`, `linear_damping`, `angular_damping` or a script's property; add `.x` for one part.
function go.get(url, property)
  local object = resolve("go.get", url)
  return accessors("go.get", object, text("go.get", property))(object)
end

---@field set fun(url: Url, property: string, value: any) # The same properties.
function go.set(url, property, value)
  local object = resolve("go.set", url)
  select(2, accessors("go.set", object, text("go.set", property)))(object, value)
end

for _, playback in ipairs({ "none", "once_forward", "once_backward", "once_pingpong", "loop_forward", "loop_backward",
  "loop_pingpong" }) do
  go["PLAYBACK_" .. string.upper(playback)] = playback
end
for easing in string.gmatch(call(host.easings), "%S+") do go["EASING_" .. string.upper(string.gsub(easing, "_", ""))] = easing end

local FIELD_OF = { linear_velocity = "body.velocity", angular_velocity = "body.angular_velocity", mass = "body.mass",
  linear_damping = "body.linear_damping", damping = "body.linear_damping", angular_damping = "body.angular_damping" }

local function tweened_path(property)
  return (string.gsub(property, "^[^.]*", FIELD_OF))
end

-- A script's own property lives in Lua, so a tween of one writes it through this.
function entry.animate(object, property, value)
  if not object.scripts then return end
  guards.invoke(object.scripts[1], "go.animate", function() go.set(game_object.proxy(object), property, value) end)
end

---@field animate fun(url: Url, property: string, playback: string, to: any, easing: string, duration: number, delay?: number, done?: function) # The same properties, with the `go.PLAYBACK_` and `go.EASING_` constants.
function go.animate(url, property, playback, to, easing, duration, delay, done)
  local object = resolve("go.animate", url)
  property = text("go.animate's property", property)
  local get, _, scripted = accessors("go.animate", object, property)
  local curve = type(easing) == "table" and data.export("go.animate", easing) or text("go.animate's easing", easing)
  local from = scripted and data.export("go.animate", get(object)) or nil
  playback, to = text("go.animate's playback", playback), data.export("go.animate", to)
  duration, delay = args.number("go.animate's duration", duration, 0), args.number("go.animate's delay", delay or 0, 0)
  if playback == "none" then return end
  local ticket = done ~= nil and timers.ticket("go.animate", args.callback("go.animate", done), function()
    return urls.of(object), data.hash(property)
  end) or nil
  timers.call_with_ticket(ticket, host.animate, object.entity, tweened_path(property), to,
    { seconds = duration, easing = curve, delay = delay, playback = playback }, from)
end

---@field cancel_animations fun(url: Url, property?: string) # One, or all of the object's.
function go.cancel_animations(url, property)
  functions.get("tween.cancel")(game_object.proxy(resolve("go.cancel_animations", url)),
    property ~= nil and tweened_path(text("go.cancel_animations", property)) or nil)
end

G.factory = {}

-- As in Defold, the new object starts at the caller's pose unless it is given one.
---@class factory
---@field create fun(url: Url, position?: Vector, rotation?: Quat, properties?: table, scale?: number|Vector): Hash # `"#name"` spawns the prefab of that name, by default at the caller's pose. Gives its id.
function G.factory.create(url, position, rotation, properties, scale)
  local _, fragment = urls.parse("factory.create", url)
  local own = context.script.object
  if position == nil then position = M.getWorldPosition(own) end
  if rotation == nil then rotation = M.getWorldRotation(own) end
  return id_hash(game_object.spawn("factory.create", fragment or text("factory.create", url), position, rotation, properties, scale))
end

G.physics = {}

---@class physics
---@field get_gravity fun(): Vector3 # The scene's gravity.
function G.physics.get_gravity() return types.vector3(call(host.get_gravity)) end
---@field set_gravity fun(gravity: Vector) # The same as `bullet3d.world.set_gravity`.
function G.physics.set_gravity(gravity) call(host.set_gravity, args.vector("set_gravity", gravity, nil, nil, settings.max_speed)) end
---@field wakeup fun(url: Url) # Wakes a body.
function G.physics.wakeup(url) call(host.activate, resolve("physics.wakeup", url).entity, false) end

---@field update_mass fun(url: Url, mass: number) # Of a dynamic body.
function G.physics.update_mass(url, mass) go.set(url, "mass", mass) end
---@field get_group fun(url: Url): Hash # The collider's `layer`.
function G.physics.get_group(url) return data.hash(call(host.layer_of, resolve("physics.get_group", url).entity)) end

---@field set_group fun(url: Url, group: Hash|string) # The collider's `layer`.
function G.physics.set_group(url, group)
  M.set(resolve("physics.set_group", url), "collider", "layer", text("physics.set_group", group))
end

---@field raycast fun(from: Vector, to: Vector, groups: (Hash|string)[], options?: {all?: boolean}): table? # Skips triggers; nil on a miss. A hit has `id`, `group`, `position`, `normal` and `fraction`. With `options`, a list.
function G.physics.raycast(from, to, groups, options)
  local x, y, z = args.vector("physics.raycast's from", from)
  local tx, ty, tz = args.vector("physics.raycast's to", to)
  local all = args.flag("physics.raycast's all", args.options("physics.raycast", options, "all").all, false)
  local mask = 0
  for _, group in ipairs(args.list("physics.raycast's groups", groups)) do
    mask = mask | call(host.layer_bit, text("physics.raycast's groups", group))
  end
  if x == tx and y == ty and z == tz then return nil end
  local hits = casts.read_hits(guards.query(host.cast_ray, x, y, z, tx - x, ty - y, tz - z, all and 0 or 1, 0xFFFF, mask, false, false))
  for index, hit in ipairs(hits) do
    local object = handles.owner[hit.object]
    hits[index] = { id = id_hash(object), group = data.hash(call(host.layer_of, object.entity)),
      position = hit.point, normal = hit.normal, fraction = hit.fraction }
  end
  -- Defold gives a list when there are options, and the hit itself when there are none.
  if #hits == 0 then return nil end
  return options and hits or hits[1]
end

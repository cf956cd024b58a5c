-- gameObject. Each method takes the object's record first; scripts get it bound, on first use.
-- Most are declared in Python. Here are those that need none, and the checks of unusual arguments.
local args = require "arguments"
local contacts = require "contacts"
local data = require "data"
local entry = require "entry"
local errors = require "errors"
local functions = require "functions"
local guards = require "guards"
local host = require "host"
local identity = require "identity"
local objects = require "objects"
local poses = require "poses"
local runaways = require "runaways"
local types = require "types"
local game_object = {}
local call, fail, vector, vector3, text = guards.call, errors.fail, args.vector, types.vector3, args.text
local type, setmetatable, kind_of, Vector3, records = type, setmetatable, debug.getmetatable, types.Vector3, types.records

local M = setmetatable({}, { __index = function(methods, name)
  if not functions.methods[name] then return nil end
  methods[name] = functions.get("gameObject." .. name)
  return methods[name]
end })
game_object.methods = M

local GameObject = { __metatable = "gameObject", __name = "gameObject" }
local RayHit, CastHit = errors.field_advisor("hit"), errors.field_advisor("cast")

local function proxy(object)
  if not object then return nil end
  if not object.proxy then
    object.proxy = setmetatable({}, GameObject)
    records[object.proxy], identity.rank[object.proxy] = object, string.format("object %016d", object.entity)
  end
  return object.proxy
end
game_object.proxy = proxy

function game_object.proxy_of(entity) return proxy(objects.get(entity)) end

function game_object.set_position(object, x, y, z) game_object.proxy(object).setPosition(x, y, z) end

-- Python sends a list of entities as packed integers.
function game_object.each(entities, convert)
  local list = {}
  for at = 1, #entities, 8 do list[#list + 1] = convert(objects.get((string.unpack("j", entities, at)))) end
  return list
end

function game_object.ids(entities)
  local list, unpack, known = {}, string.unpack, objects.by_entity
  for index = 1, #entities // 8 do
    local entity = unpack("j", entities, 8 * index - 7)
    list[index] = (known[entity] or objects.get(entity)).id
  end
  return list
end

function game_object.points(numbers)
  local list, unpack = {}, string.unpack
  for index = 1, #numbers // 24 do
    local x, y, z = unpack("ddd", numbers, 24 * index - 23)
    list[index] = vector3(x, y, z)
  end
  return list
end

local tagged = {}

function entry.drop_tag_lists() tagged = {} end

-- Only lists with something in them are kept, so that a script cannot fill the memory by asking.
function game_object.tagged(binding, tag)
  local list = tagged[tag] or game_object.each(guards.query(binding, tag), proxy)
  tagged[tag] = list[1] and list
  return table.move(list, 1, #list, 1, {})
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

-- These two have no wrapper around their fast path.
local binders = { getPosition = poses.bind_get_position, setPosition = poses.bind_set_position }
M.getPosition, M.setPosition = true, true

local WORK_WHEN_DEAD = { isValid = true, getId = true, destroy = true }

local function bind(object, own, name, method)
  local needs_life, about = not WORK_WHEN_DEAD[name], debug.getinfo(method, "u")
  -- Passing on `...` costs as much as a getter does.
  if about.nparams <= 5 and not about.isvararg then
    return function(a, b, c, d, e)
      if not object.alive and needs_life then objects.fail_destroyed(object, name) end
      if a == own then return method(object, b, c, d, e) end
      return method(object, a, b, c, d)
    end
  end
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

---@class GameObject
---@section Identity
---@field getObject fun(id: string): GameObject? # Any object, by id.
function M.getObject(_, id) return proxy(game_object.find_id(text("getObject", id))) end

function M.setParent(object, ...)
  if select("#", ...) == 0 then fail("setParent needs another object, or nil for none.") end
  functions.get("gameObject.setParent")(object, ...)
end

function game_object.spawn(name, prefab, position, rotation, properties, scale)
  position = position ~= nil and { vector(name .. "'s position", position) } or nil
  local bytes = 0
  if properties ~= nil then properties, bytes = data.export_sized(name, args.table(name .. "'s properties", properties)) end
  local object = runaways.spawn(prefab, position, data.export(name, rotation), properties, data.export(name, scale))
  if object.scripts then objects.note_stored(object, "spawn", bytes, host.destroy) end
  return object
end

---@section Life
---@field spawn fun(prefab: string, position?: Vector, rotation?: Rotation, properties?: table, scale?: number|Vector): GameObject # In world space. Its `init` has run when this returns.
function M.spawn(_, prefab, ...) return proxy(game_object.spawn("spawn", text("spawn", prefab), ...)) end

function M.destroy(object, extra)
  if extra ~= nil then fail("destroy takes no argument. To destroy another object, call its own destroy().") end
  if object.alive then call(host.destroy, object.entity) end
end

---@section Data
---@field getVar fun(name: string): any # What `setVar` stored on this object.
function M.getVar(object, name) return object.vars and object.vars[text("getVar", name)] end

---@field setVar fun(name: string, value: any) # Stores any Lua value on this object, for any script to read.
function M.setVar(object, name, value)
  object.vars = object.vars or {}
  object.vars[text("setVar", name)] = value
end

---@section Body
---@field registerForCollisions fun() # Turns on the collision and trigger callbacks. Call it from `init`.
function M.registerForCollisions(object) contacts.register(object, true) end
---@field deregisterForCollisions fun() # Turns them off.
function M.deregisterForCollisions(object) contacts.register(object, false) end

for name in next, M do functions.methods[name] = true end

function game_object.quaternion(name, x, y, z, w)
  if kind_of(x) == Vector3 or (z and not w) then fail("%s needs a quaternion. For degrees, use setEuler.", name) end
  return args.rotation(name, x, y, z, w)
end

function game_object.scale(name, x, y, z)
  if type(x) == "number" and y == nil then y, z = x, x end
  return vector(name, x, y, z, nil, 1.0)
end

function game_object.point(name, x, y, z)
  if type(x) == "string" then
    fail("%s needs a place or an object, but got %s. For an id, use gameObject.getObject(id).", name, args.show(x))
  end
  if records[x] then x, y, z = poses.world(game_object.target(name, x)) end
  return vector(name, x, y, z)
end

function game_object.half_extents(name, x, y, z)
  x, y, z = vector(name, x, y, z, nil, 0.5)
  args.number(name .. "'s half extents", math.min(x, y, z), 0)
  return x, y, z
end

-- Objects or ids, packed for Python. One that is gone is left out: it cannot be hit, so naming it does no harm.
-- Destroyed objects are left out. An id that never was is an error, or with `lenient` a warning.
function game_object.entities(name, list, lenient)
  local entities = {}
  for _, each in ipairs(args.one_or_list(name, list)) do
    local object = records[each] or game_object.find_id(text(name, each))
    local unknown = not object and call(host.explain_unknown, text(name, each))
    if unknown and lenient then errors.warn(name .. ": " .. unknown) elseif unknown then fail("%s: %s", name, unknown) end
    if object and object.alive then entities[#entities + 1] = string.pack("j", object.entity) end
  end
  return table.concat(entities)
end

-- Each name follows a zero byte.
function game_object.names(name, list)
  local names = { "" }
  for index, entry in ipairs(args.one_or_list(name, list)) do names[index + 1] = text(name, entry) end
  return table.concat(names, "\0")
end

function game_object.cast_hit(entity, distance, x, y, z, nx, ny, nz)
  if not entity then return nil end
  local point, normal = setmetatable({ x = x, y = y, z = z }, Vector3), setmetatable({ x = nx, y = ny, z = nz }, Vector3)
  return setmetatable({ object = proxy(objects.get(entity)), point = point, normal = normal, distance = distance }, CastHit)
end

function game_object.hits(entity, fraction, distance, x, y, z)
  if not entity then return {} end
  local hit = { shape = objects.get(entity).id, point = vector3(x, y, z), distance = distance, fraction = fraction }
  return { setmetatable(hit, RayHit) }
end

return game_object

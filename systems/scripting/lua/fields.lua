-- `get` and `set` of flags, numbers, vectors and colours, and `set` of short text, without calling Python.
-- Anything else gives nil, a wrong value too, and the caller asks Python, which explains it.
local guards = require "guards"
local host = require "host"
local objects = require "objects"
local types = require "types"
local writes = require "writes"
local fields = {}
local type, next, kind_of, Vector3, queue = type, next, debug.getmetatable, types.Vector3, writes.fields

local MOST_KNOWN = 1000
local TEXT, FLAG, NUMBER = -1, 0, 1
local LONGEST_TEXT = 500
local known, count = {}, 0

local function describe(component, name)
  if count >= MOST_KNOWN then known, count = {}, 0 end
  local number, width, low, high, writable, weighs = guards.call(host.describe_field, component, name)
  local field = { number = number, width = width, low = low, high = high, writable = writable, weighs = weighs }
  known[component], count = known[component] or {}, count + 1
  known[component][name] = field
  return field
end

-- The object's copy of the field. It is empty for "auto", and `absent` without the component.
local function fetch(object, field)
  local present, x, y, z = guards.call(host.read_field, object.entity, field.number)
  local copy = { x, y, z, absent = not present }
  objects.cache(object)[field] = copy
  return copy
end

function fields.get(object, component, name)
  local field = known[component] and known[component][name] or describe(component, name)
  if not field.number or field.width == TEXT then return nil end
  local copy = object.cache and object.cache[field] or fetch(object, field)
  if field.width <= NUMBER or copy[1] == nil then return copy[1] end
  return types.vector3(copy[1], copy[2], copy[3])
end

local function parts(value)
  local kind, size = kind_of(value), 0
  if kind == Vector3 then return value.x, value.y, value.z end
  if kind or type(value) ~= "table" then return nil end
  for _ in next, value do
    size = size + 1
    if size > 3 then return nil end
  end
  return value[1], value[2], value[3]
end

function fields.set(object, component, name, value)
  local field = known[component] and known[component][name] or describe(component, name)
  if not field.writable then return nil end
  local width, low, high = field.width, field.low, field.high
  local x, y, z = value, 0, 0
  if width == FLAG then
    if type(value) ~= "boolean" then return nil end
    x = value and 1 or 0
  elseif width == TEXT then
    if type(value) ~= "string" or #value > LONGEST_TEXT or object.stored then return nil end
    x = 0
  else
    if width > NUMBER then
      x, y, z = parts(value)
      if not (type(y) == "number" and type(z) == "number" and y >= low and y <= high and z >= low and z <= high) then return nil end
    end
    if not (type(x) == "number" and x >= low and x <= high) then return nil end
    value = x + 0.0
  end
  local copy = object.cache and object.cache[field] or fetch(object, field)
  if copy.absent then return nil end
  local at = writes.row(queue, copy)
  if field.weighs then writes.reweighed = true end
  if width == TEXT then writes.texts[at // 7] = value end
  copy[1], copy[2], copy[3] = value, y + 0.0, z + 0.0
  queue[at + 1], queue[at + 2], queue[at + 3], queue[at + 4] = object.slot, field.number, x, y
  queue[at + 5], queue[at + 6], queue[at + 7] = z, 0, 0
  return true
end

return fields

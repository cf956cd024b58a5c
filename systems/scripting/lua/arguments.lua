-- Every binding reads its arguments through these, so nothing unchecked reaches Python.
local errors = require "errors"
local G = require "globals"
local guards = require "guards"
local host = require "host"
local identity = require "identity"
local settings = require "settings"
local traversal = require "traversal"
local types = require "types"
local args = {}
local fail, type, kind_of, format = errors.fail, type, debug.getmetatable, string.format

local MAX_COORDINATE, PLANAR = settings.max_coordinate, settings.planar
local MOST_TEXT, MOST_LISTED = 10000, 200000

function args.show(value)
  local kind = type(value)
  if kind == "string" then return format("%q", string.sub(value, 1, 40)) end
  if kind == "number" then return value ~= value and "NaN" or tostring(value) end
  if kind ~= "table" then return (kind == "nil" or kind == "boolean") and tostring(value) or "a " .. kind end
  for name, library in next, G do
    if rawequal(library, value) then return format("the table %s itself (call it with a dot, not a colon)", name) end
  end
  local meta = kind_of(value)
  return meta and type(rawget(meta, "__name")) == "string" and "a " .. rawget(meta, "__name") or "a table"
end
local show = args.show

function args.number(name, value, low, high)
  low, high = low or -MAX_COORDINATE, high or MAX_COORDINATE
  if type(value) ~= "number" or not (value >= low and value <= high) then
    fail("%s needs a number from %g to %g, but got %s.", name, low, high, show(value))
  end
  return value
end

function args.whole(name, value, low, high)
  local whole = type(value) == "number" and math.tointeger(value)
  if not whole or whole < low or whole > high then
    fail("%s needs a whole number from %d to %d, but got %s.", name, low, high, show(value))
  end
  return whole
end

function args.flag(name, value, default)
  if value == nil then value = default end
  if type(value) ~= "boolean" then fail("%s needs true or false, but got %s.", name, show(value)) end
  return value
end

function args.text(name, value)
  value = types.hash_text[value] or value
  if type(value) ~= "string" then fail("%s needs a string, but got %s.", name, show(value)) end
  if #value > MOST_TEXT then fail("%s needs a string of at most %d bytes.", name, MOST_TEXT) end
  return value
end

function args.callback(name, value)
  if type(value) ~= "function" then fail("%s needs a function, but got %s.", name, show(value)) end
  return value
end

function args.table(name, value)
  if type(value) ~= "table" then fail("%s needs a table, but got %s.", name, show(value)) end
  return value
end

-- A plain copy of a list, whose metamethods could otherwise make it endless.
function args.list(name, value, least)
  local list = {}
  for index = 1, args.whole(name .. ": the length", #args.table(name, value), least or 0, MOST_LISTED) do
    list[index] = value[index] or false
  end
  return list
end

-- One thing, or a list of them.
function args.one_or_list(name, value)
  return (type(value) ~= "table" or identity.rank[value] or types.exporters[kind_of(value)]) and { value } or args.list(name, value)
end

local function is_unknown(key, known)
  return type(key) ~= "string" or not string.find(" " .. known .. " ", " " .. key .. " ", 1, true)
end

local function fail_unnamed(name, given, known)
  fail("%s needs a table of options, but got %s. Name each, as in { %s = ... }. They are: %s.", name, given,
    string.match(known, "%S+"), (string.gsub(known, " ", ", ")))
end

-- A table of options, or nil. A misspelt key is an error, because it would otherwise do nothing.
local NO_OPTIONS = {}
function args.options(name, value, known)
  if value == nil then return NO_OPTIONS end
  if type(value) ~= "table" or types.records[value] then fail_unnamed(name, show(value), known) end
  for any in next, value do
    if is_unknown(any, known) then
      if kind_of(value) == types.Vector3 then fail_unnamed(name, "a vector", known) end
      if rawget(value, 1) ~= nil then fail_unnamed(name, "a list", known) end
      -- Of several, the same one must be reported in every process.
      for key in traversal.next, value do
        if is_unknown(key, known) then fail("%s: %s is not an option. %s", name, show(key), guards.call(host.suggest, show(key), known)) end
      end
    end
  end
  return value
end

-- Three numbers, a vector3, {x=, y=, z=} or {1, 2, 3}. In 2D, z may be left out, and is then `usual_z` or 0.
function args.vector(name, x, y, z, limit, usual_z)
  local given = x
  if type(given) == "table" then
    x = given.x
    if x == nil then x, y, z = given[1], given[2], given[3] else y, z = given.y, given.z end
  end
  limit = limit or MAX_COORDINATE
  if PLANAR and z == nil and y ~= nil and usual_z ~= false then z = usual_z or 0.0 end
  if type(x) == "number" and type(y) == "number" and type(z) == "number" then
    if x >= -limit and x <= limit and y >= -limit and y <= limit and z >= -limit and z <= limit then return x, y, z end
    fail("%s needs finite numbers within %g, but got (%s, %s, %s).", name, limit, show(x), show(y), show(z))
  end
  if types.records[given] then fail("%s needs a vector, but got a gameObject. Use its getWorldPosition().", name) end
  if x == nil and y == nil then fail("%s needs a vector, but got %s.", name, show(given)) end
  if type(given) == "number" and y == nil then
    fail("%s needs a vector, but got %s. Write one as in { 1, 2%s }.", name, show(given), PLANAR and "" or ", 3")
  end
  fail("%s needs a vector or three numbers, but got (%s, %s, %s).", name, show(x), show(y), show(z))
end

-- Amounts about each axis. In 2D, one number is the amount about Z.
function args.spin(name, x, y, z, limit)
  if PLANAR and type(x) == "number" and y == nil and z == nil then x, y, z = 0.0, 0.0, x end
  return args.vector(name, x, y, z, limit, false)
end

-- Four numbers, or a table of them, or in 2D the degrees about Z. Returns a unit quaternion.
function args.rotation(name, x, y, z, w)
  if PLANAR and type(x) == "number" and y == nil then
    local half = math.rad(args.number(name, x)) / 2
    return 0.0, 0.0, math.sin(half), math.cos(half)
  end
  local given = x
  if type(given) == "table" then
    x = given.x
    if x == nil then x, y, z, w = given[1], given[2], given[3], given[4] else y, z, w = given.y, given.z, given.w end
  end
  if type(x) ~= "number" or type(y) ~= "number" or type(z) ~= "number" or type(w) ~= "number" then
    fail("%s needs a quaternion, such as vmath.quat_rotation_y(angle), but got %s.", name, show(given))
  end
  x, y, z, w = x + 0.0, y + 0.0, z + 0.0, w + 0.0
  local size = math.sqrt(x * x + y * y + z * z + w * w)
  if not (size > 1e-12 and size < math.huge) then
    fail("%s needs a finite quaternion that is not zero, but got (%s, %s, %s, %s).", name, show(x), show(y), show(z), show(w))
  end
  return x / size, y / size, z / size, w / size
end

-- A number is text here too.
function args.words(name, value) return args.text(name, type(value) == "number" and tostring(value) or value) end

-- Two numbers or three. With two, z is nil.
function args.place(name, place)
  if args.table(name, place).z ~= nil or place[3] ~= nil then return args.vector(name, place) end
  local x, y = args.vector(name, { place.x or place[1], place.y or place[2], 0 })
  return x, y, nil
end

return args

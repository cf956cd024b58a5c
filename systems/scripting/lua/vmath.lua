-- Vectors and quaternions: tables with x, y, z and perhaps w, told apart by their metatables.
local args = require "arguments"
local errors = require "errors"
local G = require "globals"
local quaternions = require "quaternions"
local settings = require "settings"
local types = require "types"
local fail, type, setmetatable, kind_of = errors.fail, type, setmetatable, debug.getmetatable
local sqrt, sin, cos, format = math.sqrt, math.sin, math.cos, string.format
local Vector3, Vector4, Quat, vector3, quat, four = types.Vector3, types.Vector4, types.Quat, types.vector3, types.quat, types.four

local function name_of(value)
  local kind = kind_of(value)
  return (kind == Vector3 or kind == Vector4 or kind == Quat) and kind.name or type(value)
end

-- The metatable and the parts of any vector or quaternion. w is 0 for a vector3.
local function parts(value, name)
  local kind = kind_of(value)
  if kind ~= Vector3 and kind ~= Vector4 and kind ~= Quat then
    if type(value) ~= "table" then fail("%s needs a vector, but got %s.", name, args.show(value)) end
    local x, y, z = args.vector(name, value)
    return Vector3, x, y, z, 0
  end
  return kind, value.x, value.y, value.z, value.w or 0
end

local function make(kind, x, y, z, w)
  return kind == Vector3 and vector3(x, y, z) or four(kind, x, y, z, w)
end

local function number(value, name)
  if type(value) ~= "number" then fail("%s needs a number, but got %s.", name, args.show(value)) end
  return value
end

local function scaled(value, factor)
  local kind, x, y, z, w = parts(value, "*")
  return make(kind, x * factor, y * factor, z * factor, w * factor)
end

local function combined(a, b, sign, name)
  local kind, x, y, z, w = parts(a, name)
  local other, bx, by, bz, bw = parts(b, name)
  if kind ~= other then fail("%s needs two of a kind, but got a %s and a %s.", name, kind.name, other.name) end
  return make(kind, x + sign * bx, y + sign * by, z + sign * bz, w + sign * bw)
end

local function rotate(q, v)
  local _, x, y, z, w = parts(q, "vmath.rotate")
  local _, vx, vy, vz = parts(v, "vmath.rotate")
  return vector3(quaternions.rotate(x, y, z, w, vx, vy, vz))
end

for _, kind in ipairs({ Vector3, Vector4, Quat }) do
  kind.__metatable, kind.__name = kind.name, kind.name
  function kind.__add(a, b) return combined(a, b, 1, "+") end
  function kind.__sub(a, b) return combined(a, b, -1, "-") end
  function kind.__unm(a) return scaled(a, -1) end
  function kind.__div(a, b)
    local _, x, y, z, w = parts(a, "/")
    return make(kind, x / number(b, "/"), y / b, z / b, w / b)
  end
  function kind.__mul(a, b)
    if type(a) == "number" then return scaled(b, a) end
    if type(b) == "number" then return scaled(a, b) end
    if kind_of(a) == Quat and kind_of(b) == Vector3 then return rotate(a, b) end
    if kind_of(a) ~= Quat or kind_of(b) ~= Quat then
      fail("cannot multiply a %s by a %s. Use vmath.dot, vmath.cross or vmath.mul_per_elem.", name_of(a), name_of(b))
    end
    return quat(quaternions.multiply(a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w))
  end
  function kind.__eq(a, b) return kind_of(a) == kind_of(b) and a.x == b.x and a.y == b.y and a.z == b.z and a.w == b.w end
  function kind.__tostring(v)
    return format("vmath.%s(%.14g, %.14g, %.14g%s)", kind.name, v.x, v.y, v.z, v.w and format(", %.14g", v.w) or "")
  end
  function kind.__concat(a, b) return tostring(a) .. tostring(b) end
  function kind.__newindex(_, key)
    fail("a %s has no field %s. Use x, y%s.", kind.name, args.show(key), kind == Vector3 and " or z" or ", z or w")
  end
end

-- Arithmetic on two vector3s is what scripts do most, so it skips the general path.
local add, subtract, multiply = Vector3.__add, Vector3.__sub, Vector3.__mul
function Vector3.__add(a, b)
  if kind_of(a) ~= kind_of(b) then return add(a, b) end
  return setmetatable({ x = a.x + b.x, y = a.y + b.y, z = a.z + b.z }, Vector3)
end
function Vector3.__sub(a, b)
  if kind_of(a) ~= kind_of(b) then return subtract(a, b) end
  return setmetatable({ x = a.x - b.x, y = a.y - b.y, z = a.z - b.z }, Vector3)
end
function Vector3.__mul(a, b)
  if type(b) ~= "number" then return multiply(a, b) end
  return setmetatable({ x = a.x * b, y = a.y * b, z = a.z * b }, Vector3)
end

---@class vmath
---@field vector4 fun(x?: number|Vector4, y?: number, z?: number, w?: number): Vector4 # As `vector3`, with four numbers.
---@field quat fun(x?: number|Quat, y?: number, z?: number, w?: number): Quat # With nothing, no rotation.
---@field rotate fun(q: Quat, v: Vector): Vector3 # The same as `q * v`.
---@field length fun(v: Vector): number # Its length.
---@field normalize fun(v: Vector): Vector3 # Of length 1. A zero vector stays zero.
---@field cross fun(a: Vector, b: Vector): Vector3 # The cross product.
local vmath = { rotate = rotate }
G.vmath = vmath

---@field vector3 fun(x?: number|Vector, y?: number, z?: number): Vector3 # From three numbers, one for all three, another vector, or nothing for zero.
function vmath.vector3(x, y, z)
  if type(x) == "number" and type(y) == "number" and type(z) == "number" then
    return setmetatable({ x = x, y = y, z = z }, Vector3)
  elseif settings.planar and type(x) == "number" and type(y) == "number" and z == nil then
    return setmetatable({ x = x, y = y, z = 0 }, Vector3)
  elseif y ~= nil or z ~= nil then
    fail("vmath.vector3 needs three numbers, but got %s, %s, %s.", args.show(x), args.show(y), args.show(z))
  elseif x == nil or type(x) == "number" then
    return vector3(x or 0, x or 0, x or 0)
  end
  return vector3(select(2, parts(x, "vmath.vector3")))
end

local function constructor(kind, default_w)
  local name = "vmath." .. kind.name
  return function(x, y, z, w)
    if x == nil then return four(kind, 0, 0, 0, default_w) end
    if type(x) == "table" then return four(kind, select(2, parts(x, name))) end
    if y == nil and kind == Vector4 then y, z, w = x, x, x end
    return four(kind, number(x, name), number(y, name), number(z, name), number(w, name))
  end
end
vmath.vector4, vmath.quat = constructor(Vector4, 0), constructor(Quat, 1)

---@field dot fun(a: Vector, b: Vector): number # The dot product.
function vmath.dot(a, b)
  local _, x, y, z, w = parts(a, "vmath.dot")
  local _, bx, by, bz, bw = parts(b, "vmath.dot")
  return x * bx + y * by + z * bz + w * bw
end
local dot = vmath.dot

---@field length_sqr fun(v: Vector): number # The square of its length.
function vmath.length_sqr(v) return dot(v, v) end

local function length(v)
  if kind_of(v) == Vector3 then return sqrt(v.x * v.x + v.y * v.y + v.z * v.z) end
  local _, x, y, z, w = parts(v, "vmath.length")
  return sqrt(x * x + y * y + z * z + w * w)
end

-- A zero vector stays zero, so "no input" needs no special case.
local function normalize(v)
  if kind_of(v) ~= Vector3 then
    local size = length(v)
    return scaled(v, size > 0 and 1 / size or 0)
  end
  local x, y, z = v.x, v.y, v.z
  local size = sqrt(x * x + y * y + z * z)
  local factor = size > 0 and 1 / size or 0
  return setmetatable({ x = x * factor, y = y * factor, z = z * factor }, Vector3)
end

local function cross(a, b)
  local _, x, y, z = parts(a, "vmath.cross")
  local _, bx, by, bz = parts(b, "vmath.cross")
  return vector3(y * bz - z * by, z * bx - x * bz, x * by - y * bx)
end
vmath.length, vmath.normalize, vmath.cross = length, normalize, cross

---@field project fun(a: Vector, b: Vector): number # How far `a` reaches along `b`, in lengths of `b`.
function vmath.project(a, b)
  if dot(b, b) == 0 then fail("vmath.project needs a second vector that is not zero.") end
  return dot(a, b) / dot(b, b)
end

---@field mul_per_elem fun(a: Vector, b: Vector): Vector3 # Multiplies part by part.
function vmath.mul_per_elem(a, b)
  local kind, x, y, z, w = parts(a, "vmath.mul_per_elem")
  local _, bx, by, bz, bw = parts(b, "vmath.mul_per_elem")
  return make(kind, x * bx, y * by, z * bz, w * bw)
end

---@field conj fun(q: Quat): Quat # The opposite turn.
function vmath.conj(q)
  local _, x, y, z, w = parts(q, "vmath.conj")
  return quat(-x, -y, -z, w)
end

local function axis_angle(axis, angle)
  local unit, half = normalize(axis), number(angle, "vmath.quat_axis_angle") / 2
  return quat(unit.x * sin(half), unit.y * sin(half), unit.z * sin(half), cos(half))
end
---@field quat_axis_angle fun(axis: Vector, radians: number): Quat # A turn about any axis.
vmath.quat_axis_angle = axis_angle
---@field quat_rotation_x fun(radians: number): Quat # A turn about X.
function vmath.quat_rotation_x(angle) return axis_angle(vector3(1, 0, 0), angle) end
---@field quat_rotation_y fun(radians: number): Quat # A turn about Y.
function vmath.quat_rotation_y(angle) return axis_angle(vector3(0, 1, 0), angle) end
---@field quat_rotation_z fun(radians: number): Quat # A turn about Z.
function vmath.quat_rotation_z(angle) return axis_angle(vector3(0, 0, 1), angle) end

local function any_perpendicular(v)
  return cross(v, math.abs(v.x) < 0.9 and vector3(1, 0, 0) or vector3(0, 1, 0))
end

---@field quat_from_to fun(from: Vector, to: Vector): Quat # The shortest turn between two directions.
function vmath.quat_from_to(from, to)
  from, to = normalize(from), normalize(to)
  if dot(from, to) < -1 + 1e-12 then return axis_angle(any_perpendicular(from), math.pi) end
  local axis = cross(from, to)
  return normalize(quat(axis.x, axis.y, axis.z, 1 + dot(from, to)))
end

local function lerp(t, a, b)
  number(t, "vmath.lerp(t, a, b)")
  if type(a) == "number" then return a + (number(b, "vmath.lerp") - a) * t end
  return combined(scaled(a, 1 - t), b, t, "vmath.lerp")
end
---@field lerp fun(t: number, a: any, b: any): any # Between two numbers, vectors or quaternions, in a straight line.
vmath.lerp = lerp

---@field slerp fun(t: number, a: any, b: any): any # Between two quaternions or vectors, along an arc.
function vmath.slerp(t, a, b)
  number(t, "vmath.slerp(t, a, b)")
  if kind_of(a) == Quat and dot(a, b) < 0 then b = scaled(b, -1) end
  local angle = math.acos(math.max(-1, math.min(1, dot(normalize(a), normalize(b)))))
  if angle > 3 and sin(angle) < 1e-6 and kind_of(a) == Vector3 then
    return rotate(axis_angle(any_perpendicular(normalize(a)), t * math.pi), a)
  end
  if sin(angle) < 1e-6 then return lerp(t, a, b) end
  return combined(scaled(a, sin((1 - t) * angle) / sin(angle)), b, sin(t * angle) / sin(angle), "vmath.slerp")
end

---@field clamp fun(value: any, low: any, high: any): any # A number, or each part of a vector.
function vmath.clamp(value, low, high)
  local function clamp(part, axis)
    local least = type(low) == "table" and low[axis] or low
    local most = type(high) == "table" and high[axis] or high
    return math.max(number(least, "vmath.clamp"), math.min(number(most, "vmath.clamp"), part))
  end
  if type(value) == "number" then return clamp(value) end
  local kind, x, y, z, w = parts(value, "vmath.clamp")
  return make(kind, clamp(x, "x"), clamp(y, "y"), clamp(z, "z"), kind ~= Vector3 and clamp(w, "w"))
end

-- How to recognise the library's own values. vmath.lua gives the vectors their operators.
local setmetatable = setmetatable
local Vector3, Vector4, Quat = { name = "vector3" }, { name = "vector4" }, { name = "quat" }

return {
  Vector3 = Vector3, Vector4 = Vector4, Quat = Quat,
  vector3 = function(x, y, z) return setmetatable({ x = x, y = y, z = z }, Vector3) end,
  quat = function(x, y, z, w) return setmetatable({ x = x, y = y, z = z, w = w }, Quat) end,
  four = function(kind, x, y, z, w) return setmetatable({ x = x, y = y, z = z, w = w }, kind) end,
  hash_text = setmetatable({}, { __mode = "k" }),
  records = setmetatable({}, { __mode = "k" }), -- the record behind each gameObject
  exporters = {}, -- by metatable, for a feature's kinds of value: a function that gives the form that Python gets
}

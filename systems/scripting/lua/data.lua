-- Hashes, and copies of plain data: between scripts, and to and from Python.
local args = require "arguments"
local entry = require "entry"
local errors = require "errors"
local G = require "globals"
local host = require "host"
local guards = require "guards"
local identity = require "identity"
local ordering = require "ordering"
local types = require "types"
local data = {}
local fail, type, next, rawget, kind_of = errors.fail, type, next, rawget, debug.getmetatable

local MAX_DEPTH, MOST_VALUES, MOST_BYTES = 64, 200000, 2 ^ 24

local hashes, hash_text = setmetatable({}, { __mode = "v" }), types.hash_text

local Hash = { __metatable = "hash", __name = "hash" }
function Hash.__tostring(hash) return "hash: [" .. hash_text[hash] .. "]" end
function Hash.__concat(a, b)
  local function spelt(value) return hash_text[value] and "[" .. hash_text[value] .. "]" or tostring(value) end
  return spelt(a) .. spelt(b)
end

-- One value for each text, so hashes compare with == and serve as keys.
function data.hash(text)
  text = args.text("hash", text)
  local hash = hashes[text]
  if not hash then
    hash = setmetatable({}, Hash)
    hashes[text], hash_text[hash], identity.rank[hash] = hash, text, "hash " .. text
  end
  return hash
end
G.hash = data.hash

-- A list or record of numbers, flags and strings has nothing that can fail, so its keys need no sorting.
local function copy_flat(value, job)
  local twin, count, bytes = {}, 0, 0
  for key, part in next, value do
    local kind = type(part)
    count = count + 1
    if count > MOST_VALUES then return nil end
    if kind == "string" then bytes = bytes + #part elseif kind ~= "number" and kind ~= "boolean" then return nil end
    if key ~= count or twin[count - 1] == nil and count > 1 then
      if type(key) ~= "string" then return nil end
      bytes = bytes + #key
    end
    twin[key] = part
  end
  if job.values + 2 * count > MOST_VALUES or job.bytes + bytes > MOST_BYTES then return nil end
  job.values, job.bytes = job.values + 2 * count, job.bytes + bytes
  return twin
end

local function copy(value, job, depth)
  local kind = type(value)
  job.values = job.values + 1
  if kind == "string" then job.bytes = job.bytes + #value end
  if job.values > MOST_VALUES or job.bytes > MOST_BYTES then
    fail("%s: the data is too large; the limit is %d values and 16 MB.", job.name, MOST_VALUES)
  end
  if kind == "function" or kind == "thread" then
    if job.dropped then return job.dropped(kind) end
    fail("%s: a %s cannot be copied. Use numbers, strings, booleans, vectors and tables.", job.name, kind)
  elseif kind ~= "table" then
    return value
  end
  local meta = kind_of(value)
  if meta == types.Vector3 or meta == types.Vector4 or meta == types.Quat then
    local x, y, z, w = value.x, value.y, value.z, value.w
    if type(x) ~= "number" or type(y) ~= "number" or type(z) ~= "number" or (meta ~= types.Vector3 and type(w) ~= "number") then
      fail("%s: a %s holds something that is not a number.", job.name, meta.name)
    end
    if job.export then return { [true] = meta.name, x, y, z, meta ~= types.Vector3 and w or nil } end
    return types.four(meta, x, y, z, w)
  elseif types.exporters[meta] and job.export then
    return types.exporters[meta](job.name, value)
  elseif identity.rank[value] then
    if not job.export then return value end
    if hash_text[value] then return { [true] = "hash", hash_text[value] } end
    return types.records[value] and types.records[value].id or job.dropped and job.dropped("handle")
      or fail("%s: %s cannot be kept. Keep the object's id.", job.name, args.show(value))
  elseif depth >= MAX_DEPTH then
    fail("%s: the data holds itself, or is nested more than %d levels deep.", job.name, MAX_DEPTH)
  end
  local twin = copy_flat(value, job)
  if twin then return types.exporters[meta] and setmetatable(twin, meta) or twin end
  twin = {}
  -- In order, so that copied keys keep theirs, and the same fault is always the one reported.
  local keys, count = ordering.keys(value)
  for place = 1, count do
    local key, entry = keys[place], rawget(value, keys[place])
    if key == nil then goto collected end
    if job.export and type(key) ~= "string" and type(key) ~= "number" then
      fail("%s: a table's keys must be strings or numbers, but one is %s.", job.name, args.show(key))
    end
    twin[identity.note_key(copy(key, job, depth + 1))] = copy(entry, job, depth + 1)
    ::collected::
  end
  return types.exporters[meta] and setmetatable(twin, meta) or twin
end

local flat_job = {}

function data.copy(name, value)
  if value == nil or not identity.has_address[type(value)] then return value end
  flat_job.values, flat_job.bytes = 1, 0
  return type(value) == "table" and not (kind_of(value) or identity.rank[value]) and copy_flat(value, flat_job)
    or copy(value, { name = name, values = 0, bytes = 0 }, 0)
end

-- A copy that is safe for Python to walk. A table with the key `true` stands for a vector or a hash.
function data.export(name, value, dropped)
  return copy(value, { name = name, values = 0, bytes = 0, export = true, dropped = dropped }, 0)
end

-- The same, and roughly the bytes that Python will need to keep it.
function data.export_sized(name, value)
  local job = { name = name, values = 0, bytes = 0, export = true }
  local twin = copy(value, job, 0)
  return twin, job.bytes + 32 * job.values
end

-- Python reads any colour but a plain vector, as it reads a scene's.
function data.color(name, value)
  if type(value) == "table" and value.r == nil then
    local r, g, b = args.vector(name, value, nil, nil, nil, false)
    if math.min(r, g, b) >= 0 and math.max(r, g, b) <= 1 then return r, g, b end
  end
  return guards.call(host.read_color, data.export(name, value))
end

function entry.from_tagged(kind, x, y, z, w)
  if kind == "hash" then return data.hash(x) end
  return types.four(kind == "vector3" and types.Vector3 or kind == "quat" and types.Quat or types.Vector4, x, y, z, w)
end

return data

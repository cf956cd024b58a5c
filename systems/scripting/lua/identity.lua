-- Serial numbers for tables, functions and coroutines. They stand in for addresses, which differ in each process.
local identity = {}
local type, rawget, format, tostring, metatable_of = type, rawget, string.format, tostring, debug.getmetatable

local HAS_ADDRESS = { table = true, ["function"] = true, thread = true, userdata = true }
identity.has_address = HAS_ADDRESS

-- For each of the library's opaque values (objects, handles and hashes), a string that orders it.
identity.rank = setmetatable({}, { __mode = "k" })

-- The text by which each key sorts, if it is not a number or a string.
local labels, labelled = setmetatable({ [false] = "false", [true] = "true" }, { __mode = "k" }), 0
identity.labels = labels

-- Numbers and short strings that `note_key` has met. Looking one up here is cheaper than asking for its type.
local MOST_PLAIN, LONGEST_PLAIN, MISSES_A_RENEWAL = 8192, 40, 1000000
local plain_keys, misses = {}, 0
identity.plain_keys, identity.rank[plain_keys] = plain_keys, "plain keys"

-- metering.py passes the key of each assignment through this, so such keys sort by their first use.
function identity.note_key(key)
  if HAS_ADDRESS[type(key)] and not labels[key] then
    labelled = labelled + 1
    labels[key] = format("%s\1%012x", identity.rank[key] or "~", labelled)
  end
  return key
end

-- The same, for a key that `plain_keys` lacks.
function identity.note_new_key(key)
  local kind = type(key)
  if HAS_ADDRESS[kind] then return labels[key] and key or identity.note_key(key) end
  misses = misses + 1
  if misses <= MOST_PLAIN then
    if kind == "number" and key == key or kind == "string" and #key <= LONGEST_PLAIN then plain_keys[key] = true end
  elseif misses > MISSES_A_RENEWAL then
    for old in next, plain_keys do plain_keys[old] = nil end
    misses = 0
  end
  return key
end

-- Counted apart from the labels, so that adding a print changes no order.
local serials, numbered = setmetatable({}, { __mode = "k" }), 0

-- What "%p" gives.
function identity.pointer(value)
  if not (HAS_ADDRESS[type(value)] or type(value) == "string") then return "(null)" end
  if not serials[value] then
    numbered = numbered + 1
    serials[value] = numbered
  end
  return format("0x%08x", serials[value])
end

-- Replaced for the library too, which spells scripts' values in `..` and in messages.
function _G.tostring(...)
  local value = ...
  if not HAS_ADDRESS[type(value)] then return tostring(...) end
  local meta = metatable_of(value)
  if meta and rawget(meta, "__tostring") ~= nil then return tostring(value) end
  local name = meta and rawget(meta, "__name")
  return (type(name) == "string" and name or type(value)) .. ": " .. identity.pointer(value)
end

return identity

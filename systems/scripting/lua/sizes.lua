-- Estimates the memory that is reachable from a value, finds the table that holds most of it, and empties that.
local errors = require "errors"
local identity = require "identity"
local sizes = {}
local type, next, getinfo, metatable_of = type, next, debug.getinfo, debug.getmetatable

local DEEPEST = 8 -- below this, values are measured from a stack, so a linked list cannot overflow Lua's
local SHORT_STRING, SMALL_BYTES, MOST_NAMES = 40, 16384, 200

-- What a function or a coroutine holds. The library's own variables lead everywhere, so they are left out.
local function variables(value)
  local held = {}
  if type(value) == "function" then
    local info = getinfo(value, "Su")
    for index = 1, info.nups do
      local _, inner = debug.getupvalue(value, index)
      if errors.in_script(info) or type(inner) == "thread" then held[#held + 1] = inner end
    end
    return held
  end
  for level = 0, 200 do
    local info = getinfo(value, level, "Sf")
    if not info then break end
    held[#held + 1] = info.func
    for index = 1, errors.in_script(info) and 255 or 0 do
      local name, inner = debug.getlocal(value, level, index)
      if not name then break end
      held[#held + 1] = inner
    end
  end
  return held
end

-- Returns a function that gives a value's bytes, and the deepest table that holds over half of them.
-- Values in `seen` count as nothing, and each measured value is added to it.
function sizes.measurer(seen)
  local rank, deferred = identity.rank, {}
  local function measure(value, depth)
    local kind = type(value)
    if kind == "string" then
      if #value <= SHORT_STRING then return 24 + #value end
      -- By address, since equal long strings may or may not share their memory.
      local address = string.format("%p", value)
      if seen[address] then return 0 end
      seen[address] = true
      return #value
    elseif seen[value] or (kind ~= "table" and kind ~= "function" and kind ~= "thread") then
      return 0
    elseif depth > DEEPEST then
      deferred[#deferred + 1] = value
      return 0
    end
    seen[value] = true
    local bytes, most, largest = kind == "thread" and 1000 or 56, 0, nil
    if rank[value] then return bytes + 2 * #tostring(rank[value]) end
    for key, entry in next, kind == "table" and value or variables(value) do
      bytes = bytes + (type(key) == "number" and 16 or 32 + (type(key) == "string" and #key or measure(key, depth + 1)))
      if type(entry) ~= "number" then
        local size, inner = measure(entry, depth + 1)
        bytes = bytes + size
        if size > most then most, largest = size, inner end
      end
    end
    local meta = kind == "table" and metatable_of(value)
    if meta and not seen[meta] and rawget(meta, "__metatable") == nil then
      local size, inner = measure(meta, depth + 1)
      bytes = bytes + size
      if size > most then most, largest = size, inner end
    end
    while depth == DEEPEST and deferred[1] and not deferred.draining do
      deferred.draining = true
      bytes = bytes + measure(table.remove(deferred), depth)
      deferred.draining = nil
    end
    return bytes, most > bytes / 2 and largest or kind == "table" and value or nil
  end
  return function(value) return measure(value, 0) end
end

-- Empties a table in place, since others may hold it too. Small fields with plain names, such as a score, stay.
function sizes.empty(t, fixed)
  local named, kept, hashed = {}, 0, -rawlen(t)
  for key, entry in next, t do
    if kept <= MOST_NAMES and type(key) == "string" and #key <= SHORT_STRING and string.find(key, "^[%a_]+%d?$") then
      named[key], kept = entry, kept + 1
    end
    t[key], hashed = nil, hashed + 1
  end
  -- Lua shrinks a table only when a new key finds no free slot. These two keys have one hash, so each round uses a slot up.
  for round = 1, math.max(hashed, 0) + MOST_NAMES do
    local key = round + 0.25
    local twin = key * (1 + 2 ^ -50)
    rawset(rawset(t, key, true), twin, true)
    t[key], t[twin] = nil, nil
  end
  for key, entry in next, kept <= MOST_NAMES and named or {} do
    if sizes.measurer(setmetatable({}, { __index = fixed }))(entry) < SMALL_BYTES then
      rawset(t, key, entry)
    elseif type(entry) == "string" then
      rawset(t, key, "")
    end
  end
end

return sizes

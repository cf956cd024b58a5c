-- An order for keys, and a sort, that are the same in every process.
-- Lua's own depend on a random hash seed, on addresses and on the clock.
local errors = require "errors"
local identity = require "identity"
local ordering = {}
local next, type, rawget, native_sort, labels = next, type, rawget, table.sort, identity.labels

local WEAK_VALUES = { __mode = "v" }
local SMALL = 12 -- up to this many keys, remembering an order saves nothing
ordering.SMALL = SMALL

-- Text that is equal for equal contents. A plain table has no identity that outlives the process.
local function fingerprint(value, depth)
  local kind = type(value)
  if kind == "function" then
    local info = debug.getinfo(value, "S")
    return info.source .. info.linedefined
  elseif kind ~= "table" then
    return identity.has_address[kind] and kind or kind == "number" and string.format("%a", value) or tostring(value)
  elseif identity.rank[value] or depth == 0 then
    return identity.rank[value] or kind
  end
  local entries = {}
  for key, entry in next, value do
    entries[#entries + 1] = fingerprint(key, depth - 1) .. "=" .. fingerprint(entry, depth - 1)
  end
  native_sort(entries)
  return "{" .. table.concat(entries, ",") .. "}"
end
ordering.fingerprint = fingerprint

-- Keys that no assignment noted, such as the result of `a + b`, can be told apart only by what they hold.
local function label_by_contents(t, keys)
  local prints = {}
  for _, key in ipairs(keys) do prints[key] = fingerprint(key, 2) .. fingerprint(rawget(t, key), 1) end
  native_sort(keys, function(a, b) return prints[a] < prints[b] end)
  local tied = false
  for place, key in ipairs(keys) do
    tied = tied or prints[key] == prints[keys[place - 1]]
    identity.note_key(key)
  end
  if tied then
    errors.warn("this table has keys that are alike, so their order may differ in a replay. " ..
      "Put each key in a variable of its own before you assign to it: local key = a + b; t[key] = value.")
  end
end

local function sort_by_label(t, keys)
  local unnoted, by_label = {}, {}
  for place = 1, #keys do
    if not labels[keys[place]] then unnoted[#unnoted + 1] = keys[place] end
  end
  if unnoted[1] then label_by_contents(t, unnoted) end
  for place = 1, #keys do
    local key = keys[place]
    keys[place], by_label[labels[key]] = labels[key], key
  end
  native_sort(keys)
  for place = 1, #keys do keys[place] = by_label[keys[place]] end
end

local remembered = setmetatable({}, { __mode = "k" })

local function is_current(t, order)
  local keys, count, size = order.keys, order.count, 0
  for _ in next, t do size = size + 1 end
  if size ~= count then return false end
  local plain = not debug.getmetatable(t)
  for place = 1, count do
    if not (plain and t[keys[place]]) and rawget(t, keys[place]) == nil then return false end
  end
  return true
end

-- A list that must not be changed, and its length: numbers in rising order, then strings, then the rest by label.
-- It keeps no key alive, so it has holes once keys have been collected.
function ordering.keys(t)
  local order = remembered[t]
  if order and is_current(t, order) then return order.keys, order.count end
  local keys, count, sorted, strings, others = {}, 0, true, nil, nil
  for key in next, t do
    local kind = key == count + 1 and "number" or type(key)
    if kind == "number" then
      if count > 0 and key < keys[count] then sorted = false end
      count = count + 1
      keys[count] = key
    elseif kind == "string" then
      strings = strings or {}
      strings[#strings + 1] = key
    else
      others = others or {}
      others[#others + 1] = key
    end
  end
  if not sorted then native_sort(keys) end
  if strings then
    native_sort(strings)
    if count == 0 then keys = strings else table.move(strings, 1, #strings, count + 1, keys) end
  end
  if others then
    sort_by_label(t, others)
    table.move(others, 1, #others, #keys + 1, keys)
  end
  count = #keys
  if others then setmetatable(keys, WEAK_VALUES) end
  remembered[t] = count > SMALL and (strings or others or not sorted) and { keys = keys, count = count } or nil
  return keys, count
end

-- Removes the unwanted entries of a list, in place.
function ordering.filter(list, wanted)
  local kept = 0
  for index = 1, #list do
    local value = list[index]
    list[index] = nil
    if wanted(value) then kept, list[kept + 1] = kept + 1, value end
  end
end

local function less(a, b) return a < b end

-- A merge sort, so equal entries keep their order.
function ordering.sort(t, before)
  if type(t) ~= "table" then errors.fail("bad argument #1 to 'sort' (table expected, got %s)", type(t)) end
  before = before or less
  local count, from, to, width = #t, {}, {}, 1
  for index = 1, count do from[index] = t[index] end
  while width < count do
    for start = 1, count, 2 * width do
      local left, right = start, start + width
      local left_end, right_end = math.min(right - 1, count), math.min(right + width - 1, count)
      for index = start, right_end do
        if left > left_end or (right <= right_end and before(from[right], from[left])) then
          to[index], right = from[right], right + 1
        else
          to[index], left = from[left], left + 1
        end
      end
    end
    from, to, width = to, from, 2 * width
  end
  for index = 1, count do t[index] = from[index] end
end

return ordering

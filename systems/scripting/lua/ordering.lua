-- pairs, next and sort in an order that is the same in every process.
-- Lua's own depend on a random hash seed, on addresses and on the clock.
local J = ...
local next, type, rawget, native_sort, metatable_of = next, type, rawget, table.sort, debug.getmetatable

-- Objects, handles and hashes each have a string that orders them.
J.rank = setmetatable({}, { __mode = "k" })

local ordered_keys

-- Text that is equal for equal contents. A plain table has no identity that outlives the process.
local function fingerprint(value, depth)
  local kind = type(value)
  if kind == "function" then
    local info = debug.getinfo(value, "S")
    return info.source .. info.linedefined
  elseif kind ~= "table" then
    return kind == "thread" and kind or kind == "number" and string.format("%a", value) or tostring(value)
  elseif J.rank[value] or depth == 0 then
    return J.rank[value] or kind
  end
  local entries = {}
  for key, entry in next, value do
    entries[#entries + 1] = fingerprint(key, depth - 1) .. "=" .. fingerprint(entry, depth - 1)
  end
  native_sort(entries)
  return "{" .. table.concat(entries, ",") .. "}"
end
J.fingerprint = fingerprint

-- Numbers in rising order, then strings, then the rest.
function ordered_keys(t)
  local keys, count, sorted, strings, others = {}, 0, true, nil, nil
  for key in next, t do
    local kind = type(key)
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
    local prints = {}
    for _, key in ipairs(others) do
      prints[key] = J.rank[key] or fingerprint(key, 2) .. fingerprint(rawget(t, key), 1)
    end
    native_sort(others, function(a, b) return prints[a] < prints[b] end)
    table.move(others, 1, #others, #keys + 1, keys)
  end
  return keys
end
J.ordered_keys = ordered_keys

local function need_table(t, name)
  if type(t) ~= "table" then J.fail("bad argument #1 to '%s' (table expected, got %s)", name, type(t)) end
end

function J.pairs(t)
  need_table(t, "pairs")
  local meta = metatable_of(t)
  if meta and rawget(meta, "__pairs") then return meta.__pairs(t) end
  local keys, index = ordered_keys(t), 0
  return function()
    while true do
      index = index + 1
      local key = keys[index]
      if key == nil then return nil end
      local value = rawget(t, key)
      if value ~= nil then return key, value end
    end
  end, t, nil
end

local walks = setmetatable({}, { __mode = "k" })

-- `next(t)` is mostly a test for emptiness, which should not cost a sort.
local function first_key(t)
  local number, text
  for key in next, t do
    local kind = type(key)
    if kind == "string" then
      if not text or key < text then text = key end
    elseif kind == "number" and (not number or key < number) then
      number = key
    end
  end
  return number or text or ordered_keys(t)[1]
end

-- The key that a walk has reached may have been cleared, and must still have its place.
local function start_walk(t, key)
  local copy = { [key] = true }
  for each, value in next, t do copy[each] = value end
  local walk = { keys = ordered_keys(copy), places = {} }
  for place, each in ipairs(walk.keys) do walk.places[each] = place end
  return walk
end

function J.next(t, key)
  need_table(t, "next")
  if next(t) == nil then return nil end
  if key == nil then
    key = first_key(t)
    -- Other keys are ordered partly by their values, so their order is taken before any is cleared.
    walks[t] = type(key) ~= "string" and type(key) ~= "number" and start_walk(t, key) or nil
    return key, rawget(t, key)
  end
  if key ~= key then J.fail("invalid key to 'next'") end
  local walk = walks[t]
  if not (walk and walk.places[key]) then
    walk = start_walk(t, key)
    walks[t] = walk
  end
  local keys = walk.keys
  for place = walk.places[key] + 1, #keys do
    local value = rawget(t, keys[place])
    if value ~= nil then return keys[place], value end
  end
  return nil
end

local function less(a, b) return a < b end

-- A merge sort, so equal entries keep their order.
function J.sort(t, before)
  need_table(t, "sort")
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

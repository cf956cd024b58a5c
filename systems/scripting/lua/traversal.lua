-- pairs and next, in the order of ordering.lua.
-- To find a large table's first key without looking at them all, `next` must learn of each new key. So it watches the
-- table through a proxy metatable, which scripts never see.
local errors = require "errors"
local identity = require "identity"
local ordering = require "ordering"
local traversal = {}
local next, type, rawget, rawset = next, type, rawget, rawset
local metatable_of, set_metatable, getmetatable = debug.getmetatable, debug.setmetatable, getmetatable
local ordered_keys, labels, note_key, has_address, SMALL = ordering.keys, identity.labels, identity.note_key, identity.has_address, ordering.SMALL

local WEAK_KEYS = { __mode = "k" }
local GROUPS = { number = 1, string = 2 }

local function before(a, b)
  local group, other = GROUPS[type(a)] or 3, GROUPS[type(b)] or 3
  if group ~= other then return group < other end
  if group == 3 then return labels[a] < labels[b] end
  return a < b
end

local function push(heap, key)
  local at = #heap + 1
  while at > 1 and before(key, heap[at // 2]) do heap[at], at = heap[at // 2], at // 2 end
  heap[at] = key
end

local function pop(heap)
  local size, at = #heap - 1, 1
  local key = heap[size + 1]
  while 2 * at <= size do
    local child = 2 * at
    if child < size and before(heap[child + 1], heap[child]) then child = child + 1 end
    if not before(heap[child], key) then break end
    heap[at], at = heap[child], child
  end
  heap[at] = key
  heap[size + 1] = nil
end

-- A watch has a table's `keys` in order, the `first` place that may still be in use, and a heap of keys `added` since.
local watches, own_metatables = setmetatable({}, WEAK_KEYS), setmetatable({}, WEAK_KEYS)

local function unwatch(t)
  if watches[t] then set_metatable(t, own_metatables[t]) end
  watches[t], own_metatables[t] = nil, nil
end

-- A proxy metatable copies the metamethods of the table's own metatable, so it is dropped each step in case they change.
function traversal.refresh_watches()
  for t in next, own_metatables do unwatch(t) end
end

-- A heap may hold keys that have been removed, and keep them from the collector.
function traversal.drop_watches()
  for t in next, watches do unwatch(t) end
end

local function is_weak(meta) return meta and rawget(meta, "__mode") ~= nil end

-- Replaced for the library too, so that no key enters a watched table unnoticed.
function _G.rawset(t, key, ...)
  local watch = watches[t]
  local is_new = watch and rawget(t, key) == nil
  rawset(t, note_key(key), ...)
  if is_new and ... ~= nil then
    if #watch.added > watch.count or (has_address[type(key)] and is_weak(own_metatables[t])) then
      unwatch(t)
    else
      push(watch.added, type(key) == "number" and math.tointeger(key) or key)
    end
  end
  return t
end

local PROXY_META = { __newindex = _G.rawset }

local function start_watch(t)
  unwatch(t)
  local keys, count = ordered_keys(t)
  local own, proxy_meta = metatable_of(t), PROXY_META
  if own then
    proxy_meta = { __newindex = _G.rawset }
    for name, method in next, own do proxy_meta[name] = method end
  end
  watches[t], own_metatables[t] = { keys = keys, count = count, first = 1, added = {} }, own
  set_metatable(t, proxy_meta)
  return watches[t]
end

function traversal.getmetatable(...)
  if watches[...] then unwatch((...)) end
  return getmetatable(...)
end

local metatables_set = 0

function traversal.setmetatable(t, ...)
  metatables_set = metatables_set + 1
  if watches[t] then unwatch(t) end
  return setmetatable(t, ...)
end

local function first_key(t, watch)
  local keys, first, added = watch.keys, watch.first, watch.added
  while first <= watch.count and rawget(t, keys[first]) == nil do first = first + 1 end
  watch.first = first
  while added[1] ~= nil and rawget(t, added[1]) == nil do pop(added) end
  if added[1] ~= nil and (keys[first] == nil or before(added[1], keys[first])) then return added[1] end
  return keys[first]
end

local function key_after(t, watch, key)
  if watch.added[1] ~= nil then watch = start_watch(t) end
  local keys, places = watch.keys, watch.places
  if not places then
    places = setmetatable({}, WEAK_KEYS)
    for place = 1, watch.count do
      if keys[place] ~= nil then places[keys[place]] = place end
    end
    watch.places = places
  end
  -- A key that was cleared before the watch began has no place.
  local known = places[key]
  for place = (known or 0) + 1, watch.count do
    local each = keys[place]
    if rawget(t, each) ~= nil and (known or before(key, each)) then return each end
  end
end

local function warn_if_weak(meta)
  if is_weak(meta) then
    errors.warn("a weak table loses entries whenever the collector runs, so walking it may differ in a replay. " ..
      "Use a plain table, and remove its entries yourself.")
  end
end

local function least_after(t, key)
  local count, least = 0, nil
  for each in next, t do
    count = count + 1
    if count > SMALL then
      local watch = start_watch(t)
      if key == nil then return first_key(t, watch) end
      return key_after(t, watch, key)
    end
    if not (GROUPS[type(each)] or labels[each]) then ordered_keys(t) end
    if (key == nil or before(key, each)) and (least == nil or before(each, least)) then least = each end
  end
  return least
end

local function ordered_next(t, key)
  if type(t) ~= "table" then errors.fail("bad argument #1 to 'next' (table expected, got %s)", type(t)) end
  local watch = watches[t]
  if key == nil then
    if watch then key = first_key(t, watch) else key = least_after(t) end
  else
    if not (GROUPS[type(key)] or labels[key]) then ordered_keys(t) end
    if key ~= key or not (GROUPS[type(key)] or labels[key]) then errors.fail("invalid key to 'next'") end
    local meta = metatable_of(t)
    if meta ~= PROXY_META then warn_if_weak(meta) end
    if watch then key = key_after(t, watch, key) else key = least_after(t, key) end
  end
  if key == nil then return nil end
  return key, rawget(t, key)
end
traversal.next = ordered_next

-- Large tables whose last loop ended at its first key. The next loop puts off its sort until it wants a second.
local peeked = setmetatable({}, WEAK_KEYS)

function traversal.pairs(t)
  local meta = metatable_of(t)
  if meta then
    local custom = rawget(meta, "__pairs")
    if custom ~= nil then
      local iterator, state, start = custom(t)
      return iterator, state, start
    end
    warn_if_weak(meta)
  end
  if type(t) ~= "table" then errors.fail("bad argument #1 to 'pairs' (table expected, got %s)", type(t)) end
  local index, last, keys, count = 0, nil, nil, nil
  if not peeked[t] then
    keys, count = ordered_keys(t)
    if count > SMALL then peeked[t] = true end
  end
  -- Indexing is far quicker than rawget, and the same for as long as the table cannot have gained a metatable.
  local plain = not meta and metatables_set
  return function(state, key)
    -- Lua's pairs gives `next` itself, so this may be called with any table and key.
    if state and (key ~= last or state ~= t) then return ordered_next(state, key) end
    if not keys then
      if last == nil then
        last, key = ordered_next(t)
        return last, key
      end
      keys, count = ordered_keys(t)
      while index < count and not before(last, keys[index + 1]) do index = index + 1 end
      peeked[t] = nil
    elseif index == 1 then
      peeked[t] = nil
    end
    for place = index + 1, count do
      key = keys[place]
      local value
      if plain == metatables_set then value = t[key] else value = rawget(t, key) end
      if value ~= nil then
        index, last = place, key
        return key, value
      end
    end
    return nil
  end, t, nil
end

return traversal

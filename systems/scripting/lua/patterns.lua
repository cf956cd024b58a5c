-- String matching that cannot hang. No guard can interrupt Lua's own matcher, so a pattern that might
-- backtrack for long runs on the slower one here, which the guards can stop.
local errors = require "errors"
local patterns = {}
local native, byte, sub, concat = string, string.byte, string.sub, table.concat
local type, tonumber, unpack = type, tonumber, table.unpack

local NATIVE_STEPS = 5e7
local compiled, compiled_count = {}, 0

local function class_end(pattern, at)
  local first = sub(pattern, at, at)
  if first == "%" then
    if at == #pattern then errors.fail("malformed pattern (ends with '%')") end
    return at + 1
  elseif first ~= "[" then
    return at
  end
  at = at + (sub(pattern, at + 1, at + 1) == "^" and 2 or 1)
  repeat
    if at > #pattern then errors.fail("malformed pattern (missing ']')") end
    at = at + (sub(pattern, at, at) == "%" and 2 or 1)
  until sub(pattern, at, at) == "]"
  return at
end

-- The set of bytes that a class matches, each asked of the native matcher when first met.
local function byte_set(class)
  if #class == 1 and class ~= "." then return { [byte(class)] = true } end
  return setmetatable({}, { __index = function(set, code)
    local member = code >= 0 and native.find(native.char(code), class) ~= nil
    set[code] = member
    return member
  end })
end

local function compile(pattern)
  local items, at = { branches = 0, doublings = 0 }, 1
  while at <= #pattern do
    local one, two = sub(pattern, at, at), sub(pattern, at, at + 1)
    local item, last = { kind = one }, at
    if two == "()" then
      item.kind, last = "position", at + 1
    elseif two == "%b" then
      if at + 3 > #pattern then errors.fail("malformed pattern (missing arguments to '%b')") end
      item.kind, item.open, item.close, last = "balance", byte(pattern, at + 2), byte(pattern, at + 3), at + 3
      items.branches = items.branches + 1
    elseif two == "%f" then
      last = class_end(pattern, at + 2)
      item.kind, item.set = "frontier", byte_set(sub(pattern, at + 2, last))
    elseif one == "%" and tonumber(sub(two, 2)) then
      item.kind, item.index, last = "again", tonumber(sub(two, 2)), at + 1
      items.branches = items.branches + 1
    elseif not (one == "(" or one == ")" or (one == "$" and at == #pattern)) then
      last = class_end(pattern, at)
      item.kind, item.set = "class", byte_set(sub(pattern, at, last))
      local times = sub(pattern, last + 1, last + 1)
      if times == "?" then
        item.times, last, items.doublings = times, last + 1, items.doublings + 1
      elseif times == "*" or times == "+" or times == "-" then
        item.times, last, items.branches = times, last + 1, items.branches + 1
      end
    end
    items[#items + 1], at = item, last + 1
  end
  return items
end

-- Where a match of items[index..] that starts at `at` ends, or nil.
local function run(items, index, text, at, captures)
  local item = items[index]
  if not item then return at end
  local kind = item.kind
  if kind == "class" then
    local set, times = item.set, item.times
    if times == "-" then
      while true do
        local stop = run(items, index + 1, text, at, captures)
        if stop or not set[byte(text, at) or -1] then return stop end
        at = at + 1
      end
    end
    local least, most = (times == nil or times == "+") and 1 or 0, (times == nil or times == "?") and 1 or #text
    local count = 0
    while count < most and set[byte(text, at + count) or -1] do count = count + 1 end
    for taken = count, least, -1 do
      local stop = run(items, index + 1, text, at + taken, captures)
      if stop then return stop end
    end
    return nil
  elseif kind == "(" or kind == "position" then
    captures[#captures + 1] = { from = at, position = kind == "position" }
    local stop = run(items, index + 1, text, at, captures)
    if not stop then captures[#captures] = nil end
    return stop
  elseif kind == ")" then
    local open = #captures
    while open > 0 and (captures[open].to or captures[open].position) do open = open - 1 end
    if open == 0 then errors.fail("invalid pattern capture") end
    captures[open].to = at - 1
    local stop = run(items, index + 1, text, at, captures)
    if not stop then captures[open].to = nil end
    return stop
  elseif kind == "$" then
    return at == #text + 1 and at or nil
  elseif kind == "frontier" then
    if item.set[at > 1 and byte(text, at - 1) or 0] or not item.set[byte(text, at) or 0] then return nil end
  elseif kind == "again" then
    local capture = captures[item.index]
    if not (capture and capture.to) then errors.fail("invalid capture index %%%d in pattern", item.index) end
    local size = capture.to - capture.from + 1
    if sub(text, at, at + size - 1) ~= sub(text, capture.from, capture.to) then return nil end
    at = at + size
  else
    if byte(text, at) ~= item.open then return nil end
    local depth = 1
    repeat
      at = at + 1
      local code = byte(text, at)
      if not code then return nil end
      depth = depth + (code == item.close and -1 or code == item.open and 1 or 0)
    until depth == 0
    at = at + 1
  end
  return run(items, index + 1, text, at, captures)
end

-- The pattern's items if it is too risky for the native matcher, and whether it is anchored.
local function risky(text, pattern, can_anchor)
  if type(text) ~= "string" and type(text) ~= "number" or type(pattern) ~= "string" then return nil end
  local anchored = can_anchor and byte(pattern) == 94
  local body = anchored and sub(pattern, 2) or pattern
  local items = compiled[body]
  if not items then
    if compiled_count > 200 then compiled, compiled_count = {}, 0 end
    items = compile(body)
    compiled[body], compiled_count = items, compiled_count + 1
  end
  local size = type(text) == "string" and #text + 1 or 32
  local steps = size ^ (items.branches + (anchored and 0 or 1)) * 2 ^ items.doublings * (#pattern + 1)
  return steps > NATIVE_STEPS and items or nil, anchored
end

-- The start, the end and the captured values of the first match from `from` that does not end at `not_at`.
local function search(items, anchored, text, from, not_at)
  local captures = {}
  for start = from, anchored and math.min(from, #text + 1) or #text + 1 do
    local stop = run(items, 1, text, start, captures)
    if stop and stop ~= not_at then
      for index, capture in ipairs(captures) do
        if not (capture.position or capture.to) then errors.fail("unfinished capture") end
        captures[index] = capture.position and capture.from or sub(text, capture.from, capture.to)
      end
      return start, stop, captures
    end
    if stop then captures = {} end
  end
end

local function start_at(text, init)
  init = math.tointeger(init or 1) or errors.fail("the place to start from must be a whole number")
  return init < 0 and math.max(#text + init + 1, 1) or math.max(init, 1)
end

local function values(text, start, stop, captures)
  if #captures == 0 then return sub(text, start, stop - 1) end
  return unpack(captures)
end

function patterns.find(text, pattern, init, plain)
  if plain and type(text) == "string" and type(pattern) == "string" and #text * #pattern > NATIVE_STEPS * 20 then
    pattern, plain = native.gsub(pattern, "%p", "%%%0"), false
  end
  local items, anchored
  if not plain then items, anchored = risky(text, pattern, true) end
  if not items then return native.find(text, pattern, init, plain) end
  text = text .. ""
  local start, stop, captures = search(items, anchored, text, start_at(text, init))
  if not start then return nil end
  return start, stop - 1, unpack(captures)
end

function patterns.match(text, pattern, init)
  local items, anchored = risky(text, pattern, true)
  if not items then return native.match(text, pattern, init) end
  text = text .. ""
  local start, stop, captures = search(items, anchored, text, start_at(text, init))
  if not start then return nil end
  return values(text, start, stop, captures)
end

function patterns.gmatch(text, pattern, init)
  local items = risky(text, pattern, false)
  if not items then return native.gmatch(text, pattern, init) end
  text = text .. ""
  local from, last = start_at(text, init), nil
  return function()
    local start, stop, captures = search(items, false, text, from, last)
    if not start then return nil end
    from, last = stop, stop
    return values(text, start, stop, captures)
  end
end

local function replacement_for(with, whole, ...)
  if type(with) == "table" then return with[(...)] end
  if type(with) == "function" then return (with(...)) end
  local captures = { ... }
  return (native.gsub(with, "%%(.?)", function(mark)
    return mark == "%" and mark or mark == "0" and whole or captures[tonumber(mark)]
      or errors.fail("invalid use of '%' in replacement string")
  end))
end

function patterns.gsub(text, pattern, with, most)
  local items, anchored = risky(text, pattern, true)
  if not items then return native.gsub(text, pattern, with, most) end
  text = text .. ""
  local pieces, from, last, count = {}, 1, nil, 0
  while count < (most or math.huge) do
    local start, stop, captures = search(items, anchored, text, from, last)
    if not start then break end
    local whole = sub(text, start, stop - 1)
    pieces[#pieces + 1] = sub(text, from, start - 1)
    pieces[#pieces + 1] = replacement_for(with, whole, values(text, start, stop, captures)) or whole
    from, last, count = stop, stop, count + 1
    if anchored then break end
  end
  return concat(pieces) .. sub(text, from), count
end

return patterns

-- The standard library as scripts see it: a list of what is allowed, with limits on the calls that could hang or leak.
local context = require "context"
local errors = require "errors"
local G = require "globals"
local guards = require "guards"
local host = require "host"
local identity = require "identity"
local ordering = require "ordering"
local settings = require "settings"
local traversal = require "traversal"
local sandbox = {}
local patterns = require "patterns"
local fail, type, select, tostring = errors.fail, type, select, tostring

local MOST_ENTRIES = 2 ^ 24
local MOST_PRINTED, MOST_PIECES = 10000, 100000

local function copy_of(library, changes)
  local copy = {}
  for name, value in next, library do copy[name] = value end
  for name, value in next, changes do copy[name] = value end
  return copy
end

for name, value in next, {
  _VERSION = _VERSION, assert = assert, error = error, getmetatable = traversal.getmetatable, ipairs = ipairs,
  rawequal = rawequal, rawget = rawget, rawlen = rawlen, rawset = rawset, select = select, tonumber = tonumber,
  tostring = tostring, type = type, unpack = table.unpack, pairs = traversal.pairs, next = traversal.next,
  utf8 = copy_of(utf8, {}),
} do G[name] = value end

-- Every function that catches errors passes its results through this, which raises a pending stop again.
local function propagate_stop(ok, ...)
  if not ok and type((...)) == "userdata" then context.stop, context.interrupted = "interrupted", true end
  if not ok and ... == "not enough memory" then context.stop = context.stop or errors.OUT_OF_MEMORY end
  if context.stop then guards.halt(context.stop) end
  return ok, ...
end

-- Removes the library's file and line from an error that a script catches.
local function without_place(problem)
  return type(problem) == "string" and string.match(problem, "^~?jostle/[%w_.]+:%d+: (.*)") or problem
end

local function caught(ok, ...)
  if ok then return propagate_stop(ok, ...) end
  return propagate_stop(ok, without_place((...)))
end

function G.pcall(...) return caught(pcall(...)) end

function G.xpcall(fn, on_error, ...)
  if type(on_error) ~= "function" then fail("bad argument #2 to 'xpcall' (function expected)") end
  return propagate_stop(xpcall(fn, function(problem)
    if context.stop or type(problem) == "userdata" then return problem end
    return on_error(without_place(problem))
  end, ...))
end

function G.setmetatable(t, meta)
  if type(meta) == "table" and rawget(meta, "__gc") ~= nil then
    fail("__gc is not available, because it would run outside any callback. Use onDestroy.")
  end
  return traversal.setmetatable(t, meta)
end

local function read_all(reader)
  local pieces = {}
  for piece in function() return (reader()) end do
    if piece == "" then break end
    if #pieces >= MOST_PIECES then fail("load: the reader gave more than %d pieces. End it with nil.", MOST_PIECES) end
    pieces[#pieces + 1] = piece
  end
  return table.concat(pieces)
end

function G.load(code, name, _, ...)
  local env = context.script.env
  if select("#", ...) > 0 then env = ... end
  if type(code) == "function" then
    local ok, text = G.pcall(read_all, code)
    if not ok then return nil, text end
    code = text
  end
  if type(code) ~= "string" then fail("bad argument #1 to 'load' (string or function expected, got %s)", type(code)) end
  return guards.load(code, "@" .. (type(name) == "string" and string.match(name, "^[=@]?(.*)") or "load"), env)
end
G.loadstring = G.load

function G.collectgarbage(option)
  if option == "count" then return collectgarbage("count") end
  if option == nil or option == "collect" then
    traversal.drop_watches()
    collectgarbage()
  end
  return 0
end

function G.print(...)
  local words = table.pack(...)
  for index = 1, words.n do words[index] = string.sub(tostring(words[index]), 1, MOST_PRINTED) end
  guards.call(host.print, string.sub(table.concat(words, "\t"), 1, MOST_PRINTED))
end

local function pretty(value, indent, open, budget)
  local meta = debug.getmetatable(value)
  if type(value) ~= "table" or (meta and rawget(meta, "__tostring")) then
    return type(value) == "string" and indent ~= "" and string.format("%q", value) or tostring(value)
  end
  if open[value] or budget.left <= 0 then return "{...}" end
  open[value] = true
  local lines = { "{" }
  for key, entry in traversal.pairs(value) do
    budget.left = budget.left - 1
    if budget.left < 0 then break end
    lines[#lines + 1] = indent .. "  " .. tostring(key) .. " = " .. pretty(entry, indent .. "  ", open, budget) .. ","
  end
  open[value] = nil
  return #lines == 1 and "{}" or table.concat(lines, "\n") .. "\n" .. indent .. "}"
end

function G.pprint(...)
  for index = 1, select("#", ...) do G.print(pretty((select(index, ...)), "", {}, { left = 1000 })) end
end

G.string = copy_of(string, patterns)
G.string.dump = nil
function G.string.rep(text, count, separator)
  if not tonumber(count) then fail("bad argument #2 to 'rep' (number expected, got %s)", type(count)) end
  count = tonumber(count)
  local size = #tostring(text) + #tostring(separator or "")
  if size == 0 then return "" end
  if size * (count + 0.0) > settings.max_kilobytes * 512 then
    fail("string.rep: the result would take more than half of the scripts' memory. Make it shorter.")
  end
  return string.rep(text, math.floor(count), separator)
end

-- Lua 5.1 cuts the fraction off where a whole number is needed, and scripts written for it rely on that.
local function whole(value)
  return math.type(value) == "float" and math.tointeger(value >= 0 and value // 1 or -(-value // 1)) or value
end

function G.string.sub(text, first, last) return string.sub(text, whole(first), whole(last)) end

function G.string.format(template, ...)
  local values, index, pointers = table.pack(...), 0, false
  for letter in string.gmatch(type(template) == "string" and template or "", "%%[-+ #%d.]*(.?)") do
    if letter ~= "%" then index = index + 1 end
    if index > values.n then break end
    local value = values[index]
    if letter == "s" then
      if identity.has_address[type(value)] then values[index] = tostring(value) end
    elseif letter == "p" then
      values[index], pointers = identity.pointer(value), true
    elseif string.find("dioxXc", letter, 1, true) then
      values[index] = whole(value)
    end
  end
  if pointers then
    template = string.gsub(template, "(%%[-+ #%d.]*)(.?)", function(start, letter) return letter == "p" and start .. "s" end)
  end
  return string.format(template, table.unpack(values, 1, values.n))
end

local string_meta = getmetatable("")
string_meta.__index, string_meta.__metatable = G.string, false

local function bounded(name, count)
  if type(count) == "number" and count > MOST_ENTRIES then
    fail("table.%s: cannot shift more than %d entries at once.", name, MOST_ENTRIES)
  end
end

-- The length is read once: a __len could otherwise give one answer here and a huge one to the native code.
local function length_of(t, name)
  if type(t) ~= "table" then fail("bad argument #1 to '%s' (table expected, got %s)", name, type(t)) end
  local count = #t
  bounded(name, count)
  return count
end

G.table = copy_of(table, { sort = ordering.sort, getn = function(t) return #t end,
  maxn = function(t)
    local most = 0
    for key in next, t do most = type(key) == "number" and key > most and key or most end
    return most
  end,
})
function G.table.insert(t, ...)
  if select("#", ...) ~= 2 then return table.insert(t, ...) end
  local count, place, value = length_of(t, "insert"), ...
  if not math.tointeger(place) or place < 1 or place > count + 1 then
    fail("bad argument #2 to 'insert' (position out of bounds)")
  end
  table.move(t, place, count, place + 1)
  t[place] = value
end
function G.table.remove(t, place)
  local count = length_of(t, "remove")
  place = place or count
  if place ~= count and (not math.tointeger(place) or place < 1 or place > count + 1) then
    fail("bad argument #2 to 'remove' (position out of bounds)")
  end
  local value = t[place]
  table.move(t, place + 1, count, place)
  t[math.max(place, count)] = nil
  return value
end
function G.table.move(t, first, last, ...)
  bounded("move", tonumber(first) and tonumber(last) and tonumber(last) + 0.0 - tonumber(first))
  return table.move(t, first, last, ...)
end

G.math = copy_of(math, {
  mod = math.fmod,
  log10 = function(x) return math.log(x, 10) end,
  random = function(low, high)
    if high then return math.random(whole(low), whole(high)) elseif low then return math.random(whole(low)) end
    return math.random()
  end,
  pow = function(x, y) return x ^ y end,
  atan2 = function(y, x) return math.atan(y, x) end,
  -- With no argument Lua would seed from the clock, and the run could not be replayed.
  randomseed = function(seed) math.randomseed(seed and math.floor(seed) or math.random(0)) end,
})
math.randomseed(settings.seed)

G.debug = { traceback = errors.traceback, getinfo = errors.getinfo }

-- Hooks no longer fire in a stopped coroutine, so its to-be-closed variables must never run.
local stopped = setmetatable({}, { __mode = "k" })

local function resumed(thread, ...)
  if context.stop then stopped[thread] = true end
  if context.stop and not ... then context.rethrown = { problem = context.stop, place = errors.locate(context.stop, thread) } end
  return propagate_stop(...)
end

local function unwrapped(thread, ok, ...)
  if ok then return ... end
  -- An error that this function passed on from a deeper coroutine has its place already.
  local thrower = debug.getinfo(thread, 1, "f")
  if not (context.rethrown and thrower and thrower.func == unwrapped) then
    context.rethrown = { problem = ..., place = errors.locate(..., thread) }
  end
  error(..., 0)
end

-- Resumes a coroutine, and raises its error as if it had happened here.
function sandbox.resume(thread, ...)
  return unwrapped(thread, resumed(thread, coroutine.resume(thread, ...)))
end

G.coroutine = copy_of(coroutine, {
  resume = function(thread, ...) return resumed(thread, coroutine.resume(thread, ...)) end,
  close = function(thread) return stopped[thread] or propagate_stop(coroutine.close(thread)) end,
  wrap = function(fn)
    local thread = coroutine.create(fn)
    return function(...) return sandbox.resume(thread, ...) end
  end,
})

local function signed(number) return ((number + 0x80000000) & 0xFFFFFFFF) - 0x80000000 end
local function bits(number) return math.floor(number) & 0xFFFFFFFF end
local function folding(combine)
  return function(first, ...)
    local result = bits(first)
    for index = 1, select("#", ...) do result = combine(result, bits((select(index, ...)))) end
    return signed(result)
  end
end

G.bit = {
  tobit = function(x) return signed(bits(x)) end,
  bnot = function(x) return signed(~bits(x)) end,
  band = folding(function(a, b) return a & b end),
  bor = folding(function(a, b) return a | b end),
  bxor = folding(function(a, b) return a ~ b end),
  lshift = function(x, n) return signed(bits(x) << (n & 31)) end,
  rshift = function(x, n) return signed(bits(x) >> (n & 31)) end,
  arshift = function(x, n) return signed(bits(x)) // (1 << (n & 31)) end,
  rol = function(x, n) return signed(bits(x) << (n & 31) | bits(x) >> (32 - (n & 31))) end,
  ror = function(x, n) return signed(bits(x) >> (n & 31) | bits(x) << (32 - (n & 31))) end,
  bswap = function(x) return (string.unpack(">i4", string.pack("<I4", bits(x)))) end,
  tohex = function(x, digits)
    digits = digits or 8
    return string.sub(string.format(digits < 0 and "%08X" or "%08x", bits(x)), -math.min(math.abs(digits), 8))
  end,
}

return sandbox

-- Runs script code so that no error, endless loop or memory hog gets past it.
local context = require "context"
local entry = require "entry"
local errors = require "errors"
local host = require "host"
local identity = require "identity"
local instances = require "instances"
local settings = require "settings"
local guards = {}
local getinfo, gethook, sethook, clock = debug.getinfo, debug.gethook, debug.sethook, os.clock
local xpcall, error, type, collectgarbage = xpcall, error, type, collectgarbage
local sub, handler = string.sub, errors.handler

local UNITS_A_CHECK = 300
local MOST_CODE = 64 << 20
local MAX_DEPTH = 32
-- The time limit for a file that has overrun before. With the full limit, a thousand copies would hang the game.
local SECONDS_AFTER_OVERRUN = 0.02
local MOST_STOPS = 20
local SMALL_HEAP = settings.max_kilobytes / 8 -- memory.lua blames no script for less

local timed_serial, started, checks, paused = -1, 0, 0, nil

local hook

-- Ends the running callback and switches its script off.
function guards.halt(reason)
  context.stop = context.stop or reason
  sethook(hook, "", 1)
  error(context.stop, 0)
end

-- Adds what was allocated since the last charge to a script's account, and returns it.
function guards.charge(script)
  local now = collectgarbage("count")
  local added = now - context.counted
  context.counted = now
  if script and added > 0 then
    local program = script.program
    script.allocated, program.allocated, program.last = script.allocated + added, program.allocated + added, script
  end
  return added
end

-- Charges an outermost callback, and decides whether the next one needs it.
function guards.meter(script)
  guards.charge(script)
  context.metering = context.counted > SMALL_HEAP
end

guards.evict = nil -- set by memory.lua, which must know every module that holds scripts' values

-- Returns a reason to stop, if the running script has filled the memory. The search does not count as its time.
local function free_memory()
  if collectgarbage("count") <= context.ceiling then return end
  local spent = timed_serial == context.serial and clock() - started or 0
  timed_serial, started = context.serial, math.huge -- the search runs metered code, which checks the time
  collectgarbage()
  if collectgarbage("count") > context.ceiling then
    host.collect() -- Python's garbage may hold values that were passed to it
    collectgarbage()
  end
  local reason = collectgarbage("count") > context.ceiling and guards.evict() or nil
  started = clock() - spent
  return reason
end

-- Making an object does not count as the script's time. The number of spawns is limited instead.
function guards.pause_clock() paused = clock() end

function guards.resume_clock(allowance)
  local now = clock()
  started, paused = math.min(started + now - (paused or now) + (allowance or 0), now), nil
end

local function check_time()
  if timed_serial ~= context.serial then
    timed_serial, started = context.serial, clock()
  elseif clock() - started > (context.script.program.overran and SECONDS_AFTER_OVERRUN or settings.max_seconds) then
    context.stop = string.format("ran for more than %g seconds. Look for an endless loop, or spread the work over steps.",
      settings.max_seconds)
    context.script.program.overran = true
  end
  checks = checks + 1
  -- Python only notices Ctrl-C while it is running.
  if checks % 64 == 0 and not pcall(host.check_signals) then context.stop, context.interrupted = "interrupted", true end
end

local function must_intervene()
  if context.script and not context.stop then check_time() end
  return context.script and (context.stop or collectgarbage("count") > context.ceiling)
end

-- A count hook that runs at every instruction. It is set only while a stop is pending or memory is over the limit.
function hook()
  if not must_intervene() then return sethook() end
  -- An error in the library could corrupt its state, so the stop waits for a script's frame, or one marked with ~.
  local frame = getinfo(2, "S")
  if errors.in_script(frame) or sub(frame.source, 2, 2) == "~" then
    context.stop = context.stop or free_memory()
    if context.stop then error(context.stop, 0) end
  end
end

-- Metered code calls this. Returns how many units it may run before it calls again.
function guards.check_in()
  context.metering = true -- a table can grow without a collection
  -- Setting a hook walks the whole call stack, so it is done only for a change.
  local set, mask = gethook()
  if must_intervene() then
    if not set then sethook(hook, "", 1) end
  elseif mask then
    sethook() -- a coroutine made while the hook was on inherits its cost, but not the function that ends it
  end
  return UNITS_A_CHECK
end

-- Lua's `load`, for code that must be stoppable. metering.py makes it check in as it runs.
function guards.load(code, name, env)
  if #code > MOST_CODE then return nil, "the code is longer than 64 MB. Split it into modules" end
  -- The bare text first: metering needs valid Lua, and a stray `end` must not pair up with what it adds.
  local chunk, problem = load(code, name, "t", env)
  if not chunk then return nil, problem end
  code = host.metered(code)
  if not code then
    return nil, string.format("the code has more than %d functions and loops. Split it into modules", settings.max_places)
  end
  chunk, problem = load(code, name, "t", env)
  if not chunk then return nil, problem end
  return chunk(guards.check_in, identity.note_key, identity.plain_keys, identity.note_new_key)
end

-- A few instructions can allocate gigabytes, so each cycle of the collector also asks for a check.
local gc_sentinel = {}
function gc_sentinel.__gc()
  context.metering = true
  if context.script then sethook(hook, "", 1) end
  setmetatable({}, gc_sentinel)
end

-- One slow call into Python, such as the first use of a mesh, does not count as the script's time.
function entry.exempt_time(seconds)
  if timed_serial == context.serial then started = started + seconds end
  sethook(hook, "", 1)
end

-- Reports an error or a stop. A stop also switches the script off.
function guards.report(script, callback, place, fn)
  if context.interrupted then return end
  if context.stop == errors.REPORTED then
    context.stop = nil
    return
  end
  if type(place) ~= "table" then
    -- Lua skips the handler when it runs out of memory.
    place = { message = errors.describe(place) }
    if place.message == "not enough memory" then context.stop = context.stop or errors.OUT_OF_MEMORY end
  end
  if not place.file then
    local info = type(fn) == "function" and getinfo(fn, "S")
    local own = info and errors.in_script(info)
    place.file, place.line = own and sub(info.source, 2) or script.program.file, own and info.linedefined or 0
  end
  if not place.raised and string.find(place.message, "stack overflow$") then
    context.stop = context.stop or "had a stack overflow. Look for a function that calls itself without end."
  end
  local stopped = context.stop
  local message = stopped and stopped .. " The script is switched off." or place.message
  if stopped then
    instances.switch_off(script, stopped == errors.OUT_OF_MEMORY)
    script.program.stops = (script.program.stops or 0) + 1
    if script.program.stops >= MOST_STOPS then
      message = message .. " So is every other copy of it."
      instances.switch_off_copies(script.program)
    end
    if context.depth <= 1 then
      -- In this order, or the hook would find the same overrun again.
      timed_serial = -1
      context.stop = nil
    end
  end
  host.report_error(script.object.id, place.file, place.line, callback, message)
end

-- Calls into a script. An error ends that call alone, and makes the result nil.
function guards.invoke(script, callback, fn, ...)
  if script.off or context.stop then return end
  local outer, depth = context.script, context.depth
  if depth == 0 then context.serial = context.serial + 1 end
  local end_sample = context.audit and depth == 0 and context.audit.sample_callback(script, callback)
  if outer or context.metering then guards.charge(outer) end
  context.script, context.depth = script, depth + 1
  local began = context.timings and depth == 0 and clock()
  local ok, result
  if depth < MAX_DEPTH then
    ok, result = xpcall(fn, handler, ...)
  else
    context.stop = string.format("spawned objects whose init spawned more, %d levels deep. End the chain.", MAX_DEPTH)
  end
  if not ok or context.stop then guards.report(script, callback, result, fn) end
  context.script, context.depth = outer, depth
  if outer then guards.charge(script) elseif context.metering then guards.meter(script) end
  if end_sample then end_sample() end
  if depth == 0 and not context.interrupted then context.stop = nil end
  if began then context.timings[script.program.file] = (context.timings[script.program.file] or 0) + clock() - began end
  if ok and not script.off then return result or false end
end

local takes_self = setmetatable({}, { __mode = "k", __index = function(known, fn)
  known[fn] = debug.getlocal(fn, 1) == "self"
  return known[fn]
end })
guards.takes_self = takes_self

-- Calls a script's callback by name, if it has one.
function guards.notify(script, name, ...)
  local fn = script.env and rawget(script.env, name)
  if type(fn) ~= "function" then return end
  if script.program.always_self or takes_self[fn] then return guards.invoke(script, name, fn, script.self, ...) end
  return guards.invoke(script, name, fn, ...)
end

local function finish(problem, ...)
  if not (problem or context.stop) then return ... end
  if context.stop or ... then guards.halt(problem) end
  error(problem, 0)
end

local function finish_change(...)
  context.indexed, context.changes = false, context.changes + 1
  return finish(...)
end

local function caller(flush, finish)
  return function(binding, ...)
    if context[flush] then context[flush]() end
    local reason = collectgarbage("count") > context.ceiling and context.script and free_memory()
    if reason then guards.halt(reason) end
    return finish(binding(...))
  end
end

-- Calls a Python binding. Its first result is an error message or nil.
guards.call = caller("flush", finish_change)
-- The same for one that changes nothing, and reads no velocity, force or colour: those writes stay queued.
guards.query = caller("flush_poses", finish)
-- The same for one that reads no pose either.
function guards.ask(binding, ...) return finish(binding(...)) end

function guards.arm()
  -- Most garbage is vectors that die young, among thousands of scripts that never do.
  collectgarbage("generational")
  setmetatable({}, gc_sentinel)
end

return guards

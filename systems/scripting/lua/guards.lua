-- Runs script code so that no error, endless loop or memory hog gets past it.
-- The library shares one private table, J. Scripts see only J.globals.
local J, host = ...
local getinfo, gethook, sethook, clock = debug.getinfo, debug.gethook, debug.sethook, os.clock
local xpcall, error, type, collectgarbage = xpcall, error, type, collectgarbage
local sub, byte = string.sub, string.byte

local UNITS_A_CHECK = 300
local MOST_CODE = 64 << 20
local MAX_DEPTH = 32
-- A file that has overrun once gets little patience, or a thousand copies of it would hang the game.
local REPEAT_OFFENDER_SECONDS = 0.02
local MOST_STOPS = 20
local USER_CHUNK, INTERRUPTIBLE_CHUNK = byte("@"), byte("~")

J.script = nil -- the instance whose code is running
J.serial = 0 -- counts outermost callbacks, so that short ones never read the clock
J.depth = 0
J.stop = nil -- why the running callback must end; while set, nothing can catch the error
J.REPORTED = "the script was stopped" -- a reason to stop that needs no further report
J.ceiling = J.max_kilobytes -- higher during an audit; see memory.lua
J.counted = 0 -- the kilobytes in use when a script was last charged
local timed_serial, started, checks, paused = -1, 0, 0, nil

function J.fail(message, ...)
  error(select("#", ...) > 0 and string.format(message, ...) or message, 0)
end

local hook

-- Ends the running callback and switches its script off.
function J.halt(reason)
  J.stop = J.stop or reason
  sethook(hook, "", 1)
  error(J.stop, 0)
end

-- Adds what was allocated since the last charge to a script's account, and returns it.
function J.charge(script, now)
  now = now or collectgarbage("count")
  local added = now - J.counted
  J.counted = now
  if script and added > 0 then
    local program = script.program
    script.allocated, program.allocated, program.last = script.allocated + added, program.allocated + added, script
  end
  return added
end

-- Returns a reason to stop, if the running script has filled the memory. The search is not on its clock.
local function relieve_memory()
  if collectgarbage("count") <= J.ceiling then return end
  local began = clock()
  collectgarbage()
  if collectgarbage("count") > J.ceiling then
    host.collect() -- Python's garbage may hold values that were passed to it
    collectgarbage()
  end
  local reason = collectgarbage("count") > J.ceiling and J.evict() or nil
  started = started + clock() - began
  return reason
end

-- Jostle's own work of making an object is not on the script's clock. The number of spawns is limited instead.
function J.pause_clock() paused = clock() end

function J.resume_clock(allowance)
  local now = clock()
  started, paused = math.min(started + now - (paused or now) + (allowance or 0), now), nil
end

-- Switches off every copy of a file, and those yet to start, until the file is reloaded.
function J.ban(program)
  program.banned = true
  for _, copy in ipairs(J.scripts) do
    if copy.program == program and not copy.off then J.switch_off(copy) end
  end
end

local function check_time()
  if timed_serial ~= J.serial then
    timed_serial, started = J.serial, clock()
  elseif clock() - started > (J.script.program.overran and REPEAT_OFFENDER_SECONDS or J.max_seconds) then
    J.stop = string.format("ran for more than %g seconds. Look for an endless loop, or spread the work over steps.",
      J.max_seconds)
    J.script.program.overran = true
  end
  checks = checks + 1
  -- Python only notices Ctrl-C while it is running.
  if checks % 64 == 0 and not pcall(host.breathe) then J.stop, J.interrupted = "interrupted", true end
end

local function in_trouble()
  if J.script and not J.stop then check_time() end
  return J.script and (J.stop or collectgarbage("count") > J.ceiling)
end

-- Runs at every instruction, but only from a sign of trouble until that is dealt with.
function hook()
  if not in_trouble() then return sethook() end
  -- The library is never stopped halfway: this comes again, until the instruction is a script's.
  local source = getinfo(2, "S").source
  if byte(source) == USER_CHUNK or byte(source, 2) == INTERRUPTIBLE_CHUNK then
    J.stop = J.stop or relieve_memory()
    if J.stop then error(J.stop, 0) end
  end
end

local function check_in()
  -- Setting a hook walks the whole call stack, so it is done only for a change.
  local set, mask = gethook()
  if in_trouble() then
    if not set then sethook(hook, "", 1) end
  elseif mask then
    sethook() -- a coroutine made while the hook was on inherits its cost, but not the function that ends it
  end
  return UNITS_A_CHECK
end

-- Lua's `load`, for code that must be stoppable. metering.py makes it check in as it runs.
function J.load(code, name, env)
  if #code > MOST_CODE then return nil, "the code is longer than 64 MB. Split it into modules" end
  -- The bare text first: metering needs valid Lua, and a stray `end` must not pair up with what it adds.
  local chunk, problem = load(code, name, "t", env)
  if not chunk then return nil, problem end
  code = host.metered(code, byte(name) == USER_CHUNK)
  if not code then
    return nil, string.format("the code has more than %d functions and loops. Split it into modules", J.max_places)
  end
  chunk, problem = load(code, name, "t", env)
  if not chunk then return nil, problem end
  return chunk(check_in, J.note_key)
end

-- A few instructions can allocate gigabytes, so each cycle of the collector also asks for a check.
local tripwire = {}
function tripwire.__gc()
  if J.script then sethook(hook, "", 1) end
  setmetatable({}, tripwire)
end

-- One slow call into Python, such as the first use of a mesh, is not the script's fault.
function J.entry.excuse(seconds)
  if timed_serial == J.serial then started = started + seconds end
  sethook(hook, "", 1)
end

function J.check_memory()
  local reason = J.script and relieve_memory()
  if reason then J.halt(reason) end
end

local function describe(value)
  if type(value) == "table" then value = rawget(value, "message") or "error() was given a table" end
  return type(value) == "string" and sub(value, 1, 2000) or type(value) == "number" and tostring(value)
    or "error() was given a " .. type(value) .. " value"
end

-- Finds the script's line. The library's own frames never count.
function J.locate(problem, thread)
  if type(problem) == "userdata" then J.stop, J.interrupted = "interrupted", true end
  local place = { message = (string.gsub(describe(problem), "^~?jostle/[%w_]+:%d+: ", "")) }
  for level = 0, 60 do
    local frame = getinfo(thread or coroutine.running(), level, "Slf")
    if not frame then break end
    -- An error that code raised is an ordinary one, whatever its words.
    if not place.file and (frame.func == error or frame.func == assert) then place.raised = true end
    if byte(frame.source) == USER_CHUNK then
      local prefix = frame.short_src .. ":"
      local line, rest
      if sub(place.message, 1, #prefix) == prefix then
        line, rest = string.match(place.message, "^(%d+): (.*)", #prefix + 1)
      end
      if line or not place.file then place.file, place.line = sub(frame.source, 2), tonumber(line) or frame.currentline end
      if line then
        place.message = rest
        break
      end
    end
  end
  return place
end

local function handler(problem)
  local inner = J.rethrown
  J.rethrown = nil
  return inner and inner.problem == problem and inner.place or J.locate(problem)
end
J.handler = handler

function J.report(script, callback, place, fn)
  if J.interrupted then return end
  if J.stop == J.REPORTED then
    J.stop = nil
    return
  end
  if type(place) ~= "table" then
    -- Lua skips the handler when it runs out of memory.
    place = { message = describe(place) }
    if place.message == "not enough memory" then J.stop = J.stop or J.out_of_memory end
  end
  if not place.file then
    local info = type(fn) == "function" and getinfo(fn, "S")
    local own = info and byte(info.source) == USER_CHUNK
    place.file, place.line = own and sub(info.source, 2) or script.program.file, own and info.linedefined or 0
  end
  if not place.raised and string.find(place.message, "stack overflow$") then
    J.stop = J.stop or "had a stack overflow. Look for a function that calls itself without end."
  end
  local stopped = J.stop
  local message = stopped and stopped .. " The script is switched off." or place.message
  if stopped then
    J.switch_off(script, stopped == J.out_of_memory)
    script.program.stops = (script.program.stops or 0) + 1
    if script.program.stops >= MOST_STOPS then
      message = message .. " So is every other copy of it."
      for _, copy in ipairs(J.scripts) do
        if copy.program == script.program and not copy.off then J.switch_off(copy) end
      end
    end
    if J.depth <= 1 then
      -- In this order, or the hook would find the same overrun again.
      timed_serial = -1
      J.stop = nil
    end
  end
  host.report_error(script.object.id, place.file, place.line, callback, message)
end

-- Calls into a script. An error ends that call alone, and makes the result nil.
function J.invoke(script, callback, fn, ...)
  if script.off or J.stop then return end
  local outer, depth = J.script, J.depth
  if depth == 0 then J.serial = J.serial + 1 end
  local audited = J.audit and depth == 0 and J.audit_callback(script, callback)
  J.charge(outer)
  J.script, J.depth = script, depth + 1
  local began = J.timings and depth == 0 and clock()
  local ok, result
  if depth < MAX_DEPTH then
    ok, result = xpcall(fn, handler, ...)
  else
    J.stop = string.format("spawned objects whose init spawned more, %d levels deep. End the chain.", MAX_DEPTH)
  end
  if not ok or J.stop then J.report(script, callback, result, fn) end
  J.script, J.depth = outer, depth
  J.charge(script)
  if audited then audited() end
  if depth == 0 and not J.interrupted then J.stop = nil end
  if began then J.timings[script.program.file] = (J.timings[script.program.file] or 0) + clock() - began end
  if ok and not script.off then return result or false end
end

local function finish(problem, ...)
  if not (problem or J.stop) then return ... end
  if J.stop or ... then J.halt(problem) end
  error(problem, 0)
end

-- Calls a Python binding. Its first result is an error message or nil.
function J.call(binding, ...)
  if J.unflushed then J.flush() end
  if collectgarbage("count") > J.ceiling then J.check_memory() end
  return finish(binding(...))
end

function J.arm()
  -- Most garbage is vectors that die young, among thousands of scripts that never do.
  collectgarbage("generational")
  setmetatable({}, tripwire)
end

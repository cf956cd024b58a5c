-- Timers, waiting coroutines, and callbacks that Python holds a ticket for.
local args = require "arguments"
local context = require "context"
local entry = require "entry"
local errors = require "errors"
local G = require "globals"
local guards = require "guards"
local ordering = require "ordering"
local sandbox = require "sandbox"
local timers = {}
local fail, call = errors.fail, guards.call

local MOST_TIMERS = 200000
local EARLY = 1e-9 -- so that sixty steps of 1/60 make a second
local pending, by_handle, last_handle = {}, {}, 0

local function start(seconds, repeating, fire)
  if #pending >= MOST_TIMERS then
    guards.halt(string.format("has more than %d timers. Cancel those that it no longer needs.", MOST_TIMERS))
  end
  last_handle = last_handle + 1
  local timer = { script = context.script, handle = last_handle, period = seconds, left = seconds, elapsed = 0,
    repeating = repeating, fire = fire }
  pending[#pending + 1], by_handle[last_handle] = timer, timer
  return last_handle
end

local function is_live(timer) return by_handle[timer.handle] end

function timers.run(dt)
  for index = 1, #pending do
    local timer = pending[index]
    local script = timer.script
    if script.off then
      by_handle[timer.handle] = nil
    elseif script.active and by_handle[timer.handle] then
      timer.left, timer.elapsed = timer.left - dt, timer.elapsed + dt
      if timer.left <= EARLY then
        local elapsed = timer.elapsed
        timer.left, timer.elapsed = math.max(timer.left + timer.period, 0), 0
        if not timer.repeating then by_handle[timer.handle] = nil end
        guards.invoke(script, "timer", timer.fire, script.self, timer.handle, elapsed)
      end
    end
  end
  ordering.filter(pending, is_live)
end

---@class timer
---@field INVALID_TIMER_HANDLE integer # A handle that no timer has.
local timer = { INVALID_TIMER_HANDLE = -1 }
G.timer = timer

---@field delay fun(seconds: number, repeating: boolean, callback: fun(self: table, handle: integer, elapsed: number)): integer # Gives a handle. The callback gets `self`, the handle and the seconds that passed.
function timer.delay(seconds, repeating, fn)
  if fn == nil and type(repeating) == "function" then repeating, fn = false, repeating end
  return start(args.number("timer.delay", seconds, 0), args.flag("timer.delay's second argument", repeating),
    args.callback("timer.delay", fn))
end

---@field cancel fun(handle: integer): boolean # Whether it was still running.
function timer.cancel(handle)
  if handle ~= nil and type(handle) ~= "number" then fail("timer.cancel needs a timer's handle, but got %s.", args.show(handle)) end
  if not (handle and by_handle[handle]) then return false end
  by_handle[handle] = nil
  return true
end

local WAITING = setmetatable({}, { __metatable = false })
local run_by_timer = setmetatable({}, { __mode = "k" })

-- Nothing else holds a coroutine of timer.run, so a bare yield in one means "until the next step".
local function resume(thread, ...)
  if sandbox.resume(thread, ...) ~= WAITING and run_by_timer[thread] and coroutine.status(thread) == "suspended" then
    start(0, false, function() resume(thread) end)
  end
end

---@field wait fun(seconds: number) # Suspends the coroutine for that much game time; 0 waits one step, as a bare `coroutine.yield()` in `run` does.
function timer.wait(seconds)
  args.number("timer.wait", seconds, 0)
  if not coroutine.isyieldable() then
    fail("timer.wait works only inside a coroutine. Start one with timer.run(function() ... end).")
  end
  local thread, waiting = coroutine.running(), true
  start(seconds, false, function()
    if waiting and coroutine.status(thread) == "suspended" then resume(thread) end
  end)
  coroutine.yield(WAITING)
  waiting = false
end

---@field run fun(callback: function, ...: any) # Runs a function now, as a coroutine that may call `wait`.
function timer.run(fn, ...)
  local thread = coroutine.create(args.callback("timer.run", fn))
  run_by_timer[thread] = true
  resume(thread, ...)
end

local tickets, last_ticket = {}, 0

-- Keeps a script's callback under a number, the ticket, until Python runs or drops it.
function timers.ticket(name, fn, convert)
  last_ticket = last_ticket + 1
  tickets[last_ticket] = { script = context.script, name = name, fn = fn, convert = convert }
  return last_ticket
end

function entry.run_callback(ticket, result)
  local held = tickets[ticket]
  tickets[ticket] = nil
  if held.convert then
    guards.invoke(held.script, held.name, held.fn, held.script.self, held.convert(result))
  else
    guards.invoke(held.script, held.name, held.fn, held.script.self)
  end
end

function entry.drop(ticket) tickets[ticket] = nil end

function entry.is_wanted(ticket) return not tickets[ticket].script.off end

function timers.each_callback(visit)
  for _, held in ipairs(pending) do visit(held.script, held.fire) end
  for _, ticket in ipairs(ordering.keys(tickets)) do visit(tickets[ticket].script, tickets[ticket].fn) end
end

-- Lets go of the callbacks of scripts whose memory was freed.
function timers.drop_freed()
  for _, held in next, pending do held.fire = held.script.env and held.fire end
  for _, held in next, tickets do held.fn = held.script.env and held.fn end
end

-- Calls a binding with a ticket as its first argument. If the binding refuses, the ticket is dropped.
function timers.call_with_ticket(ticket, binding, ...)
  local taken = false
  local _ <close> = setmetatable({}, { __close = function() if ticket and not taken then tickets[ticket] = nil end end })
  local result = call(binding, ticket, ...)
  taken = true
  return result
end

return timers

-- Timers, waiting coroutines, tweens, and callbacks that Python holds a ticket for.
local J, host = ...
local fail, call = J.fail, J.call

local MOST_TIMERS = 200000
local EARLY = 1e-9 -- so that sixty steps of 1/60 make a second
local timers, by_handle, last_handle = {}, {}, 0

local function start(seconds, repeating, fire)
  if #timers >= MOST_TIMERS then
    J.halt(string.format("has more than %d timers. Cancel those that it no longer needs.", MOST_TIMERS))
  end
  last_handle = last_handle + 1
  local timer = { script = J.script, handle = last_handle, period = seconds, left = seconds, elapsed = 0,
    repeating = repeating, fire = fire }
  timers[#timers + 1], by_handle[last_handle] = timer, timer
  return last_handle
end

function J.run_timers(dt)
  local count = #timers
  for index = 1, count do
    local timer = timers[index]
    local script = timer.script
    if script.off then
      by_handle[timer.handle] = nil
    elseif script.active and by_handle[timer.handle] then
      timer.left, timer.elapsed = timer.left - dt, timer.elapsed + dt
      if timer.left <= EARLY then
        local elapsed = timer.elapsed
        timer.left, timer.elapsed = math.max(timer.left + timer.period, 0), 0
        if not timer.repeating then by_handle[timer.handle] = nil end
        J.invoke(script, "timer", timer.fire, script.self, timer.handle, elapsed)
      end
    end
  end
  local kept = 0
  for index = 1, #timers do
    local timer = timers[index]
    timers[index] = nil
    if by_handle[timer.handle] then
      kept = kept + 1
      timers[kept] = timer
    end
  end
end

local timer = { INVALID_TIMER_HANDLE = -1 }
J.globals.timer = timer

function timer.delay(seconds, repeating, fn)
  if fn == nil and type(repeating) == "function" then repeating, fn = false, repeating end
  return start(J.number("timer.delay", seconds, 0), J.flag("timer.delay's second argument", repeating),
    J.callback("timer.delay", fn))
end

function timer.cancel(handle)
  if handle ~= nil and type(handle) ~= "number" then fail("timer.cancel needs a timer's handle, but got %s.", J.show(handle)) end
  if not (handle and by_handle[handle]) then return false end
  by_handle[handle] = nil
  return true
end

local WAITING = setmetatable({}, { __metatable = false })
local run_by_timer = setmetatable({}, { __mode = "k" })

-- Nothing else holds a coroutine of timer.run, so a bare yield in one means "until the next step".
local function resume(thread, ...)
  if J.continue(thread, ...) ~= WAITING and run_by_timer[thread] and coroutine.status(thread) == "suspended" then
    start(0, false, function() resume(thread) end)
  end
end

function timer.wait(seconds)
  J.number("timer.wait", seconds, 0)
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

function timer.run(fn, ...)
  local thread = coroutine.create(J.callback("timer.run", fn))
  run_by_timer[thread] = true
  resume(thread, ...)
end

local tickets, last_ticket = {}, 0

-- Keeps a script's callback until Python redeems or drops the ticket.
function J.ticket(name, fn, convert)
  last_ticket = last_ticket + 1
  tickets[last_ticket] = { script = J.script, name = name, fn = fn, convert = convert }
  return last_ticket
end

function J.entry.redeem(ticket, data)
  local held = tickets[ticket]
  tickets[ticket] = nil
  if held.convert then
    J.invoke(held.script, held.name, held.fn, held.script.self, held.convert(data))
  else
    J.invoke(held.script, held.name, held.fn, held.script.self)
  end
end

function J.entry.drop(ticket) tickets[ticket] = nil end

function J.entry.is_wanted(ticket) return not tickets[ticket].script.off end

function J.each_callback(visit)
  for _, held in ipairs(timers) do visit(held.script, held.fire) end
  for _, ticket in ipairs(J.ordered_keys(tickets)) do visit(tickets[ticket].script, tickets[ticket].fn) end
end

-- Lets go of the callbacks of scripts whose memory was freed.
function J.drop_callbacks()
  for _, held in next, timers do held.fire = held.script.env and held.fire end
  for _, held in next, tickets do held.fn = held.script.env and held.fn end
end

-- Calls a binding with a ticket as its last argument. If the binding refuses, the ticket is dropped.
function J.call_with_ticket(ticket, binding, ...)
  local taken = false
  local _ <close> = setmetatable({}, { __close = function() if ticket and not taken then tickets[ticket] = nil end end })
  local result = call(binding, ticket, ...)
  taken = true
  return result
end

local tween = {}
J.globals.tween = tween

function tween.to(target, property, value, seconds, options)
  local object = J.target("tween.to", target)
  options = J.options("tween.to", options, "easing delay loop onComplete")
  local loop, done = options.loop, options.onComplete
  local playback = (loop == nil or loop == false) and "once_forward" or loop == true and "loop_forward"
    or loop == "pingpong" and "loop_pingpong" or fail('tween.to: loop needs true, false or "pingpong", but got %s.', J.show(loop))
  property, value = J.text("tween.to's property", property), J.export("tween.to", value)
  local easing, delay = J.text("tween.to's easing", options.easing or "linear"), J.number("tween.to's delay", options.delay or 0, 0)
  J.number("tween.to's seconds", seconds, 0)
  J.call_with_ticket(done ~= nil and J.ticket("tween", J.callback("tween.to's onComplete", done)) or nil, host.tween,
    object.entity, property, value, seconds, easing, delay, playback)
end

function tween.cancel(target, property)
  call(host.cancel_tweens, J.target("tween.cancel", target).entity, property ~= nil and J.text("tween.cancel", property) or nil)
end

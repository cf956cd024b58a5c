-- Script instances: one file on one object, with its own globals. Also the loop that calls them.
local context = require "context"
local entry = require "entry"
local errors = require "errors"
local features = require "features"
local functions = require "functions"
local game_object = require "game_object"
local G = require "globals"
local guards = require "guards"
local hooks = require "hooks"
local instances = require "instances"
local memory = require "memory"
local messages = require "messages"
local ordering = require "ordering"
local reload = require "reload"
local runaways = require "runaways"
local timers = require "timers"
local traversal = require "traversal"
local scripts = {}
local invoke, takes_self, all = guards.invoke, guards.takes_self, instances.all
local type, xpcall = type, xpcall

local START_SECONDS = 1e-4 -- what starting a script may take before it counts against the one that spawned it

-- The scripts that define each callback that runs for all of them, in the order that they started.
local listeners_of = { fixed_update = {}, update = {}, lateUpdate = {}, late_update = {} }
local started = 0
local script_of = setmetatable({}, { __mode = "k" })

-- Starts such a list for a feature's callback.
function scripts.list_for(name)
  listeners_of[name] = {}
  return listeners_of[name]
end

local function note_callback(script, name)
  features.load_for(name)
  local listeners = listeners_of[name]
  if listeners and not script[listeners] then
    instances.stale = instances.stale or (#listeners > 0 and listeners[#listeners].number > script.number)
    script[listeners], listeners[#listeners + 1] = true, script
  end
  hooks.emit("callback_defined", script, name)
end

local Environment = { __index = G, __metatable = false }
function Environment.__newindex(env, name, value)
  rawset(env, name, value)
  if type(value) == "function" then note_callback(script_of[env], name) end
end

function entry.attach(object, program, properties, active)
  started = started + 1
  local script = { object = object, program = program, self = {}, number = started, active = active, allocated = 0 }
  local env = { gameObject = game_object.proxy(object), properties = properties or {} }
  env._G, script.env, script_of[env], script.running = env, setmetatable(env, Environment), script, active
  object.scripts = object.scripts or {}
  table.insert(object.scripts, script)
  all[#all + 1] = script
  runaways.note_start(script)
  return script
end

-- Every script of a batch is loaded before the first one's init.
function entry.start(batch)
  guards.resume_clock(#batch * START_SECONDS)
  for _, script in ipairs(batch) do
    local program = script.program
    if program.chunk and invoke(script, "load", program.chunk, script.env) ~= nil and not program.initial then
      reload.first_loaded(script)
    end
  end
  for _, script in ipairs(batch) do
    guards.notify(script, "init")
    if script.env then hooks.emit("started", script) end
  end
end

function entry.set_active(object, active)
  for _, script in ipairs(object.scripts or {}) do
    script.active, script.running = active, active and not script.off
  end
end

function entry.set_properties(object, index, changed)
  local script = object.scripts[index]
  for name, value in next, changed do
    if script.env and type(script.env.properties) == "table" then rawset(script.env.properties, name, value) end
    hooks.emit("property_changed", script, name, value)
  end
end

function entry.defines(object, name)
  for _, script in ipairs(object.scripts or {}) do
    if script.env and rawget(script.env, name) then return true end
  end
  return false
end

function entry.callback(object, name, ...)
  for _, script in ipairs(object.scripts or {}) do guards.notify(script, name, ...) end
end

function entry.finalize(object, destroyed)
  for _, script in ipairs(object.scripts or {}) do
    if destroyed then guards.notify(script, "onDestroy") end
    guards.notify(script, "final")
  end
end

function entry.detach(object)
  entry.finalize(object, false)
  instances.retire(object)
end

local function compact()
  instances.stale = false
  local function present(script) return not script.retired end
  ordering.filter(all, present)
  for _, listeners in next, listeners_of do
    ordering.filter(listeners, present)
    for index = 2, #listeners do
      if listeners[index].number < listeners[index - 1].number then
        ordering.sort(listeners, function(a, b) return a.number < b.number end)
        break
      end
    end
  end
end

-- guards.notify and guards.invoke, unrolled: this loop runs thousands of times a step.
-- A script that joins during the loop has its first turn in the next step.
local function run_all(name, dt)
  local listeners, handler = listeners_of[name], errors.handler
  if context.timings or context.audit then
    for index = 1, #listeners do
      if listeners[index].running then guards.notify(listeners[index], name, dt) end
    end
    return
  end
  local context, serial = context, context.serial
  context.depth = 1
  guards.meter()
  for index = 1, #listeners do
    local script = listeners[index]
    local fn = script.running and script.env[name]
    if fn then
      context.script, context.serial = script, serial + index
      local ok, place
      if fn == script.last_called then
        ok, place = xpcall(fn, handler, dt)
      elseif script.program.always_self or (type(fn) == "function" and takes_self[fn]) then
        ok, place = xpcall(fn, handler, script.self, dt)
      else
        script.last_called = fn
        ok, place = xpcall(fn, handler, dt)
      end
      if not ok or context.stop then
        guards.report(script, name, place, fn)
        if context.interrupted then break end
      end
      if context.metering then guards.meter(script) end
    end
  end
  context.script, context.depth = nil, 0
  if not context.interrupted then context.stop = nil end
end

-- Copying a large level takes a while, so it is not left to the first query.
function entry.prepare_queries()
  require "queries"
  require("proxies").refresh()
end

function entry.set_clock(step, time) context.step, context.time = step, time end

function entry.begin_step(step, time, dt)
  entry.set_clock(step, time)
  runaways.check_growth()
  memory.check_audit()
  if instances.stale then compact() end
  traversal.refresh_watches()
  local due = messages.take()
  hooks.emit("input")
  if dt > 0 then timers.run(dt) end
  messages.deliver(due)
end

function entry.update(dt)
  if dt > 0 then run_all("fixed_update", dt) end
  run_all("update", dt)
end

function entry.late_update(dt)
  run_all("lateUpdate", dt)
  run_all("late_update", dt)
end

-- Every entry from Python goes through here.
local function leave(...)
  if context.flush then context.flush() end
  context.indexed, context.changes = false, context.changes + 1
  if context.interrupted and context.depth == 0 then
    context.interrupted, context.stop = false, nil
    return true
  end
  return false, ...
end

function entry.enter(name, ...)
  context.indexed, context.changes = false, context.changes + 1
  return leave(entry[name](...))
end

-- For an entry that runs no script. It leaves the queued writes as they are.
function entry.call(name, ...) entry[name](...) end

function entry.recover() context.script, context.depth, context.stop, context.interrupted = nil, 0, nil, false end

-- Every name that scripts can use, for suggestions: the globals with their modules' members, then gameObject's.
function entry.names()
  local names = { "gameObject", "properties" }
  local function collect(prefix, module, depth)
    for name, value in next, module do
      if type(name) == "string" then
        names[#names + 1] = prefix .. name
        if type(value) == "table" and depth > 0 then collect(prefix .. name .. ".", value, depth - 1) end
      end
    end
  end
  features.load_all()
  collect("", G, 2)
  return table.concat(names, " "), table.concat(ordering.keys(functions.methods), " ")
end

function entry.take_timings(wanted)
  local timings = context.timings
  context.timings = wanted and {} or nil
  return timings
end

return scripts

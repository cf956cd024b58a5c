-- Script instances: one file on one object, with its own globals. Also the loop that calls them.
local J, host = ...
local entry, invoke, G = J.entry, J.invoke, J.globals
local rawget, type, xpcall, collectgarbage = rawget, type, xpcall, collectgarbage

local scripts = {}
J.scripts, J.modules, J.time = scripts, {}, 0
J.programs = setmetatable({}, { __mode = "k" })

local START_SECONDS = 1e-4 -- what starting a script may take before it counts against the one that spawned it

-- The scripts that define each callback that runs for all of them, in the order that they started.
local rosters = { fixed_update = {}, update = {}, lateUpdate = {}, late_update = {}, on_input = {} }
local untidy, started, compiled = false, 0, 0
local script_of = setmetatable({}, { __mode = "k" })

local function enrol(script, name)
  local roster = rosters[name]
  if roster and not script[roster] then
    untidy = untidy or (#roster > 0 and roster[#roster].number > script.number)
    script[roster], roster[#roster + 1] = true, script
  elseif name == "on_message" then
    J.listen_for_messages(script)
  end
end

local Environment = { __index = G, __metatable = false }
function Environment.__newindex(env, name, value)
  rawset(env, name, value)
  if type(value) == "function" then enrol(script_of[env], name) end
end

local takes_self = setmetatable({}, { __mode = "k", __index = function(known, fn)
  known[fn] = debug.getlocal(fn, 1) == "self"
  return known[fn]
end })

-- Calls a script's callback by name, if it has one.
function J.notify(script, name, ...)
  local fn = script.env and rawget(script.env, name)
  if type(fn) ~= "function" then return end
  if script.program.always_self or takes_self[fn] then return invoke(script, name, fn, script.self, ...) end
  return invoke(script, name, fn, ...)
end

-- A file is compiled once. The prefix gives each run of it other globals, and keeps the line numbers.
local function compile(source, file)
  local code = string.gsub(source, "^#[^\n]*", "")
  return J.load("local select = select; local _ENV = ...; return (function(...) " .. code .. "\nend)(select(2, ...))",
    "@" .. file, { select = select })
end

function entry.compile(source, file)
  -- The bare text first, so that a stray `end` cannot pair up with the prefix.
  local chunk, problem = load((string.gsub(source, "^#[^\n]*", "")), "=", "t", {})
  if chunk then chunk, problem = compile(source, file) end
  compiled = compiled + 1
  local program = { chunk = chunk, number = compiled, file = file, always_self = string.sub(file, -7) == ".script", allocated = 0 }
  J.programs[program] = true
  return program, problem
end

local function running(script) return not script.off and script.active end

function entry.attach(object, program, properties, active)
  started = started + 1
  local script = { object = object, program = program, self = {}, number = started, active = active, allocated = 0 }
  local env = { gameObject = J.face(object), properties = properties or {} }
  env._G, script.env, script_of[env], script.running = env, setmetatable(env, Environment), script, active
  object.scripts = object.scripts or {}
  table.insert(object.scripts, script)
  scripts[#scripts + 1] = script
  J.note_birth(script)
  return script
end

-- Every script of a batch is loaded before the first one's init.
function entry.start(batch)
  J.resume_clock(#batch * START_SECONDS)
  for _, script in ipairs(batch) do
    local program = script.program
    if program.chunk and invoke(script, "load", program.chunk, script.env) ~= nil and not program.initial then
      J.first_loaded(script)
    end
  end
  for _, script in ipairs(batch) do
    J.notify(script, "init")
    J.expect_setup(script)
  end
end

function entry.set_active(object, active)
  for _, script in ipairs(object.scripts or {}) do
    script.active = active
    script.running = running(script)
  end
end

function entry.set_properties(object, index, changed)
  local script = object.scripts[index]
  for name, value in next, changed do
    if script.env and type(script.env.properties) == "table" then rawset(script.env.properties, name, value) end
    J.refresh_property(script, name, value)
  end
end

function J.switch_off(script, free)
  script.off, script.running, untidy = true, false, true
  J.stop_listening(script)
  if free then
    -- The script's own closures may still hold its globals, so they are emptied too.
    for name in next, script.env or {} do script.env[name] = nil end
    script.env, script.self, script.last_called = nil, {}, nil
  end
end

function J.retire_scripts(object)
  for _, script in ipairs(object.scripts or {}) do
    script.retired = true
    J.switch_off(script)
  end
  object.scripts = nil
end

function entry.farewell(object, destroyed)
  for _, script in ipairs(object.scripts or {}) do
    if destroyed then J.notify(script, "onDestroy") end
    J.notify(script, "final")
  end
end

function entry.detach(object)
  entry.farewell(object, false)
  J.retire_scripts(object)
end

local function keep_only(list, wanted)
  local kept = 0
  for index = 1, #list do
    local script = list[index]
    list[index] = nil
    if wanted(script) then
      kept = kept + 1
      list[kept] = script
    end
  end
end

local function tidy()
  untidy = false
  local function present(script) return not script.retired end
  keep_only(scripts, present)
  for _, roster in next, rosters do
    keep_only(roster, present)
    for index = 2, #roster do
      if roster[index].number < roster[index - 1].number then
        J.sort(roster, function(a, b) return a.number < b.number end)
        break
      end
    end
  end
end

-- J.notify and J.invoke, unrolled: this loop runs thousands of times a step.
-- A script that joins during the loop has its first turn in the next step.
local function run_all(name, dt)
  local roster, handler = rosters[name], J.handler
  if J.timings or J.audit then
    for index = 1, #roster do
      if roster[index].running then J.notify(roster[index], name, dt) end
    end
    return
  end
  local J, serial = J, J.serial
  J.depth = 1
  J.charge()
  for index = 1, #roster do
    local script = roster[index]
    local fn = script.running and script.env[name]
    if fn then
      if fn ~= script.last_called then
        script.last_called = fn
        script.self_first = script.program.always_self or (type(fn) == "function" and takes_self[fn])
      end
      J.script, J.serial = script, serial + index
      local ok, place
      if script.self_first then
        ok, place = xpcall(fn, handler, script.self, dt)
      else
        ok, place = xpcall(fn, handler, dt)
      end
      if not ok or J.stop then
        J.report(script, name, place, fn)
        if J.interrupted then break end
      end
      local now = collectgarbage("count")
      if now ~= J.counted then J.charge(script, now) end
    end
  end
  J.script, J.depth = nil, 0
  if not J.interrupted then J.stop = nil end
end

function entry.set_clock(step, time) J.step, J.time = step, time end

function entry.begin_step(step, time, dt)
  entry.set_clock(step, time)
  J.check_growth()
  J.check_audit()
  if untidy then tidy() end
  J.refresh_watches()
  local due = J.take_messages()
  J.dispatch_input(rosters.on_input)
  if dt > 0 then J.run_timers(dt) end
  J.deliver_messages(due)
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
  if J.unflushed then J.flush() end
  if J.interrupted and J.depth == 0 then
    J.interrupted, J.stop = false, nil
    return true
  end
  return false, ...
end

function J.enter(name, ...) return leave(entry[name](...)) end

function entry.recover() J.script, J.depth, J.stop, J.interrupted = nil, 0, nil, false end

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
  collect("", G, 2)
  return table.concat(names, " "), table.concat(J.ordered_keys(J.methods), " ")
end

function entry.take_timings(wanted)
  local timings = J.timings
  J.timings = wanted and {} or nil
  return timings
end

-- Modules have globals of their own, and see the gameObject of whichever script calls them.
local Module = { __metatable = false }
function Module.__index(_, name)
  if name == "gameObject" or name == "properties" then return J.script.env[name] end
  if G[name] == nil and type(name) == "string" and J.script.env and rawget(J.script.env, name) ~= nil then
    J.warn(host.explain_global(name, J.script.program.file))
  end
  return G[name]
end

-- The file of the running script, or else of a module, that has a global of this name.
function entry.owner_of_global(name)
  if J.script and J.script.env and rawget(J.script.env, name) ~= nil then return J.script.program.file end
  for path in J.pairs(J.modules) do
    if rawget(J.module_globals(path), name) ~= nil then return path end
  end
  return nil
end

local loading = {}

function J.run_module(path, source, name, env)
  local program, problem = entry.compile(source, path)
  if problem then J.fail("%s%s", path, problem) end
  local value = program.chunk(env, name)
  J.module_loaded(path, env, value)
  return value == nil or value
end

function G.require(name)
  local path = J.call(host.module_path, J.text("require", name), J.script.program.file)
  if J.modules[path] == nil then
    for index, open in ipairs(loading) do
      if open == path then
        J.fail("require: modules need each other: %s -> %s. Move what they share into a third.",
          table.concat(loading, " -> ", index), path)
      end
    end
    local depth = #loading + 1
    loading[depth] = path
    local _ <close> = setmetatable({}, { __close = function() loading[depth] = nil end })
    local env = setmetatable({}, Module)
    env._G = env
    J.modules[path] = J.run_module(path, J.call(host.read_source, path), name, env)
  end
  return J.modules[path]
end

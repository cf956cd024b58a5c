-- Swaps the code of a running script or module, and keeps its state.
-- A top-level variable keeps its running value, unless the edit changed the value that it starts with.
-- A table of functions, such as a class, is refilled in place by the same rule, so whatever holds it gets the new code.
local entry = require "entry"
local errors = require "errors"
local guards = require "guards"
local identity = require "identity"
local instances = require "instances"
local ordering = require "ordering"
local reload = {}

local DEEPEST, MOST_HOPS = 3, 40
-- Modules load within a script's time limit, so their bulk data is not remembered, and starts afresh.
local MOST_MODULE_ENTRIES = 5000

local RETURNED = "the module" -- no variable can have this name

local function is_plain(value) return type(value) == "table" and not identity.rank[value] end

local function is_from(value, file) return type(value) == "function" and debug.getinfo(value, "S").source == "@" .. file end

-- A file's globals and top-level locals, by name, each with the way to reach it.
local function variables(env, file, returned)
  local found, seen = {}, {}
  local function visit(value, depth, hops)
    if seen[value] or hops > MOST_HOPS then return end
    if is_plain(value) and depth <= DEEPEST then
      seen[value] = true
      for _, inner in next, value do
        if type(inner) == "function" or type(inner) == "table" then visit(inner, depth + 1, hops) end
      end
    elseif is_from(value, file) then
      seen[value] = true
      for index = 1, debug.getinfo(value, "u").nups do
        local name, held = debug.getupvalue(value, index)
        local known = found["local " .. name]
        if name ~= "_ENV" and not known then
          found["local " .. name] = { value = held, owner = value, index = index, users = { [value] = index } }
          visit(held, 1, hops + 1)
        elseif known and debug.upvalueid(value, index) == debug.upvalueid(known.owner, known.index) then
          known.users[value] = index
        end
      end
    end
  end
  found[RETURNED] = returned ~= nil and { value = returned } or nil
  visit(returned, 1, 0)
  for _, name in ipairs(ordering.keys(env)) do
    if type(name) == "string" and name ~= "_G" then
      found[name] = { value = rawget(env, name) }
      visit(found[name].value, 1, 0)
    end
  end
  return found
end

local function holds_code(value, file, depth)
  if is_plain(value) and depth < DEEPEST then
    for _, inner in next, value do
      if holds_code(inner, file, depth + 1) then return true end
    end
  end
  return is_from(value, file)
end

local function entries_left(value, left, depth)
  if is_plain(value) and depth < DEEPEST then
    for _, inner in next, value do
      left = entries_left(inner, left - 1, depth + 1)
      if left < 0 then break end
    end
  end
  return left
end

local function code_of(fn, file) return is_from(fn, file) and "code" .. string.dump(fn) end

local function is_code(snapshot) return type(snapshot) == "string" and string.sub(snapshot, 1, 4) == "code" end

-- A table from game.readData carries its file's checksum, which tells of a change however deep that is.
local checksums = setmetatable({}, { __mode = "k" })

function reload.from_file(value, checksum)
  if type(value) == "table" then checksums[value] = checksum end
  return value
end

-- A snapshot of a value just after its file ran: text for data or a function, a table of snapshots for a table of
-- functions, or false if unknown.
local function snapshot_of(value, file, most, depth, refill)
  if type(value) == "function" then return code_of(value, file) end
  if not (refill or holds_code(value, file, 0)) then
    if checksums[value] then return "data" .. checksums[value] end
    return (not most or entries_left(value, most, 0) >= 0) and "data" .. ordering.fingerprint(value, DEEPEST)
  end
  if depth >= DEEPEST then return false end
  local snapshots = {}
  for key, inner in next, value do
    snapshots[key] = not rawequal(inner, value) and snapshot_of(inner, file, most, depth + 1)
  end
  return snapshots
end

local function snapshots_of(found, file, most)
  local snapshots = {}
  for name, variable in next, found do snapshots[name] = snapshot_of(variable.value, file, most, 0) end
  return snapshots
end

-- Whether a table is the one that a variable started with, by its functions. Nil if it had none.
local function is_original(value, snapshot, file)
  local result
  for key, inner_snapshot in next, snapshot do
    local inner, same = rawget(value, key), nil
    if is_code(inner_snapshot) then
      same = code_of(inner, file) == inner_snapshot
    elseif type(inner_snapshot) == "table" and is_plain(inner) then
      same = is_original(inner, inner_snapshot, file)
    end
    if same then return true elseif same == false then result = false end
  end
  return result
end

-- Maps each old function's code to the new function in the same place.
local function pair_functions(new, old_snapshot, replacements)
  if is_code(old_snapshot) then
    replacements[old_snapshot] = type(new) == "function" and new or nil
  elseif type(old_snapshot) == "table" and is_plain(new) then
    for key, inner_snapshot in next, old_snapshot do pair_functions(rawget(new, key), inner_snapshot, replacements) end
  end
end

-- Returns the value to keep. Table writes are only added to `plan`, because is_original needs the old functions.
local function merge(old, new, old_snapshot, new_snapshot, plan)
  if is_code(old_snapshot) then
    local code = code_of(old, plan.file)
    return type(new) == "function" and code ~= old_snapshot and plan.replacements[code] or new
  elseif type(old_snapshot) == "string" and old_snapshot == new_snapshot then
    return old
  elseif not (is_plain(old) and is_plain(new)) or rawequal(old, new) then
    return new
  elseif type(old_snapshot) ~= "table" or type(new_snapshot) ~= "table" then
    return plan.kept[new] or new
  elseif is_original(old, old_snapshot, plan.file) == false then
    return old -- the variable has been given another table, such as the next state of a state machine
  elseif not plan.kept[new] then
    plan.kept[new] = old
    for key in next, old_snapshot do
      if new_snapshot[key] == nil then plan[#plan + 1] = { old, key } end
    end
    for key, value in next, new do
      local merged = merge(rawget(old, key), value, old_snapshot[key], new_snapshot[key], plan)
      plan[#plan + 1] = { old, key, merged }
    end
  end
  return plan.kept[new]
end

local function carry_over(env, file, before, after, old_snapshots, new_snapshots)
  local plan, values = { file = file, replacements = {}, kept = {} }, {}
  local names = ordering.keys(after)
  for _, name in ipairs(names) do pair_functions(after[name].value, old_snapshots[name], plan.replacements) end
  for _, name in ipairs(names) do
    values[name] = before[name] and merge(before[name].value, after[name].value, old_snapshots[name], new_snapshots[name], plan)
  end
  for _, refill in ipairs(plan) do rawset(refill[1], refill[2], refill[3]) end
  for _, name in ipairs(names) do
    local was, variable = before[name], after[name]
    if was and variable.owner then
      -- Timers and coroutines still hold old closures, so the new ones take over the old variable itself.
      debug.setupvalue(was.owner, was.index, values[name])
      for user, index in next, variable.users do debug.upvaluejoin(user, index, was.owner, was.index) end
    elseif was and name ~= RETURNED then
      rawset(env, name, values[name])
    end
  end
  return values[RETURNED]
end

function reload.first_loaded(script)
  local program = script.program
  program.initial = snapshots_of(variables(script.env, program.file), program.file)
end

local function restore(env, before)
  for name, variable in next, before do
    if not variable.owner and name ~= RETURNED then rawset(env, name, variable.value) end
  end
end

local function reload_script(script, program)
  local env, before, old = script.env, variables(script.env, program.file), script.program
  for name, variable in next, before do
    if not variable.owner and type(variable.value) == "function" then env[name] = nil end
  end
  script.program, script.off = program, false
  script.running = script.active
  if guards.invoke(script, "load", program.chunk, env) == nil then
    restore(env, before)
    script.program = old
    return
  end
  if not program.initial then reload.first_loaded(script) end
  carry_over(env, program.file, before, variables(env, program.file), old.initial or {}, program.initial)
  guards.notify(script, old.initial and "on_reload" or "init")
end

function entry.reload(program)
  for _, script in ipairs(instances.all) do
    if script.program.file == program.file and script.env and not script.retired then reload_script(script, program) end
  end
end

local loaded = {}

function reload.module_loaded(path, env, value)
  local snapshots = snapshots_of(variables(env, path, value), path, MOST_MODULE_ENTRIES)
  if is_plain(value) then
    local small = entries_left(value, MOST_MODULE_ENTRIES, DEEPEST - 1) >= 0
    snapshots[RETURNED] = small and snapshot_of(value, path, MOST_MODULE_ENTRIES, 0, true) or {}
  end
  loaded[path] = { env = env, snapshots = snapshots }
end

function reload.module_globals(path) return loaded[path].env end

-- `run` runs the new code in the given globals. Returns the module's value from now on.
function reload.module(path, old, run)
  local was, script, value = loaded[path], instances.all[1], old
  if old == nil or not script then return old end
  local before = variables(was.env, path, old)
  local done = guards.invoke(script, "require", function()
    local new = run(was.env)
    if is_plain(old) and not is_plain(new) then
      errors.fail("%s no longer returns its table, so its old code runs on. End it with return.", path)
    end
    value = carry_over(was.env, path, before, variables(was.env, path, new), was.snapshots, loaded[path].snapshots)
  end)
  if done == nil then
    loaded[path] = was
    restore(was.env, before)
  end
  return value
end

return reload

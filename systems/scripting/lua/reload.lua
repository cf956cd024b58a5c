-- Swaps the code of a running script or module, and keeps its state.
-- A top-level variable keeps its running value, unless the edit changed the value that it starts with.
-- A table of functions, such as a class, is refilled in place by the same rule, so whatever holds it gets the new code.
local J = ...
local entry = J.entry

local DEEPEST, MOST_HOPS = 3, 40
-- Modules load within a script's time limit, so their bulk data is not remembered, and starts afresh.
local MOST_MODULE_ENTRIES = 5000

local function is_plain(value) return type(value) == "table" and not J.rank[value] end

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
  visit(returned, 1, 0)
  for _, name in ipairs(J.ordered_keys(env)) do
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

-- How a value starts: text for data, a table of starts for a table of functions, and false for what is never kept.
local function start_of(value, file, most, depth, refill)
  if type(value) == "function" then return false end
  if not (refill or holds_code(value, file, 0)) then
    return (not most or entries_left(value, most, 0) >= 0) and J.fingerprint(value, DEEPEST)
  end
  if depth >= DEEPEST then return false end
  local starts = {}
  for key, inner in next, value do
    starts[key] = not rawequal(inner, value) and start_of(inner, file, most, depth + 1)
  end
  return starts
end

local function starts_of(found, file, most)
  local starts = {}
  for name, variable in next, found do starts[name] = start_of(variable.value, file, most, 0) end
  return starts
end

-- The value to go on with. `refilled` leads from each new table to the old one that stands for it.
local function merge(old, new, old_start, new_start, refilled)
  if is_plain(new) and refilled[new] then return refilled[new] end
  if type(old_start) == "string" and old_start == new_start then return old end
  if type(old_start) ~= "table" or type(new_start) ~= "table" or not is_plain(old) or rawequal(old, new) then return new end
  refilled[new] = old
  for key in next, old_start do
    if new_start[key] == nil then rawset(old, key, nil) end
  end
  for key, value in next, new do
    rawset(old, key, merge(rawget(old, key), value, old_start[key], new_start[key], refilled))
  end
  return old
end

local function carry_over(env, before, after, old_starts, new_starts, refilled)
  for name, variable in next, after do
    local was = before[name]
    if was then
      local value = merge(was.value, variable.value, old_starts[name], new_starts[name], refilled)
      if variable.owner then
        -- Timers and coroutines still hold old closures, so the new ones take over the old variable itself.
        debug.setupvalue(was.owner, was.index, value)
        for user, index in next, variable.users do debug.upvaluejoin(user, index, was.owner, was.index) end
      else
        rawset(env, name, value)
      end
    end
  end
end

function J.first_loaded(script)
  local program = script.program
  program.initial = starts_of(variables(script.env, program.file), program.file)
end

local function put_back(env, before)
  for name, variable in next, before do
    if not variable.owner then rawset(env, name, variable.value) end
  end
end

local function reload(script, program)
  local env, before, old = script.env, variables(script.env, program.file), script.program
  for name, variable in next, before do
    if not variable.owner and type(variable.value) == "function" then env[name] = nil end
  end
  script.program, script.off = program, false
  script.running = script.active
  if J.invoke(script, "load", program.chunk, env) == nil then
    put_back(env, before)
    script.program = old
    return
  end
  if not program.initial then J.first_loaded(script) end
  carry_over(env, before, variables(env, program.file), old.initial or {}, program.initial, {})
  J.notify(script, old.initial and "on_reload" or "init")
end

function entry.reload(program)
  for _, script in ipairs(J.scripts) do
    if script.program.file == program.file and script.env and not script.retired then reload(script, program) end
  end
end

local loaded = {}

function J.module_loaded(path, env, value)
  local refill = is_plain(value) and entries_left(value, MOST_MODULE_ENTRIES, DEEPEST - 1) >= 0
  loaded[path] = { env = env, starts = starts_of(variables(env, path, value), path, MOST_MODULE_ENTRIES),
    start = refill and start_of(value, path, MOST_MODULE_ENTRIES, 0, true) or {} }
end

function J.drop_module(path) J.modules[path], loaded[path] = nil, nil end

function entry.reload_module(path, source)
  local old, was, script = J.modules[path], loaded[path], J.scripts[1]
  if old == nil or not script then return end
  local before, refilled = variables(was.env, path, old), {}
  local done = J.invoke(script, "require", function()
    local new = J.run_module(path, source, path, was.env)
    local after = variables(was.env, path, new)
    J.modules[path] = is_plain(new) and merge(old, new, was.start, loaded[path].start, refilled) or new
    carry_over(was.env, before, after, was.starts, loaded[path].starts, refilled)
  end)
  if done == nil then put_back(was.env, before) end
end

-- Swaps a running script's code and keeps its state.
-- A top-level variable keeps its running value, unless the edit changed the value that it starts with.
local J = ...
local entry = J.entry

-- A script's globals and top-level locals, by name, each with the way to reach it.
local function variables(script)
  local found, source, seen = {}, "@" .. script.program.file, {}
  local function visit(value, depth)
    if seen[value] or depth > 8 then return end
    if type(value) == "table" and not J.rank[value] and depth < 3 then
      seen[value] = true
      for _, inner in next, value do
        if type(inner) == "function" then visit(inner, depth + 1) end
      end
    elseif type(value) == "function" and debug.getinfo(value, "S").source == source then
      seen[value] = true
      for index = 1, debug.getinfo(value, "u").nups do
        local name, held = debug.getupvalue(value, index)
        local known = found["local " .. name]
        if name ~= "_ENV" and not known then
          found["local " .. name] = { value = held, owner = value, index = index, users = { [value] = index } }
          visit(held, depth + 1)
        elseif known and debug.upvalueid(value, index) == debug.upvalueid(known.owner, known.index) then
          known.users[value] = index
        end
      end
    end
  end
  for _, name in ipairs(J.ordered_keys(script.env)) do
    if type(name) == "string" and name ~= "_G" then
      found[name] = { value = rawget(script.env, name) }
      visit(found[name].value, 1)
    end
  end
  return found
end

local function holds_code(value)
  if type(value) == "table" and not J.rank[value] then
    for _, inner in next, value do
      if type(inner) == "function" then return true end
    end
  end
  return type(value) == "function"
end

function J.first_loaded(script)
  local initial = {}
  for name, variable in next, variables(script) do
    if not holds_code(variable.value) then initial[name] = J.fingerprint(variable.value, 3) end
  end
  script.program.initial = initial
end

local function reload(script, program)
  local env, before, old = script.env, variables(script), script.program
  for name, variable in next, before do
    if not variable.owner and type(variable.value) == "function" then env[name] = nil end
  end
  script.program, script.off = program, false
  script.running = script.active
  if J.invoke(script, "load", program.chunk, env) == nil then
    for name, variable in next, before do
      if not variable.owner then rawset(env, name, variable.value) end
    end
    script.program = old
    return
  end
  if not program.initial then J.first_loaded(script) end
  for name, variable in next, variables(script) do
    local was, start = before[name], (old.initial or {})[name]
    local keep = was and start and start == program.initial[name]
    if was and variable.owner then
      -- Timers and coroutines still hold old closures, so the new ones take over the old variable itself.
      if not keep then debug.setupvalue(was.owner, was.index, variable.value) end
      for user, index in next, variable.users do debug.upvaluejoin(user, index, was.owner, was.index) end
    elseif keep then
      env[name] = was.value
    end
  end
  J.notify(script, old.initial and "on_reload" or "init")
end

function entry.reload(program)
  for _, script in ipairs(J.scripts) do
    if script.program.file == program.file and script.env and not script.retired then reload(script, program) end
  end
end

-- A module's table is refilled in place, because scripts hold on to it.
function entry.reload_module(path, source)
  local old, script = J.modules[path], J.scripts[1]
  if old == nil or not script then return end
  J.invoke(script, "require", function()
    local new = J.run_module(path, source, path)
    if type(old) ~= "table" or type(new) ~= "table" then
      J.modules[path] = new
      return
    end
    for key, value in next, new do rawset(old, key, value) end
    -- The new functions refer to the new table, so it becomes a view of the old one.
    for key in next, new do new[key] = nil end
    debug.setmetatable(new, { __index = old, __newindex = old })
  end)
end

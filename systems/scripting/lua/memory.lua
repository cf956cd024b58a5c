-- When memory runs out, finds the script that filled it: the one that happens to be running may be innocent.
-- What only one script can reach is its own. Data in a shared place is blamed on the file that allocated and kept
-- the most, which an audit finds by sampling a few callbacks between full collections.
local context = require "context"
local errors = require "errors"
local G = require "globals"
local guards = require "guards"
local host = require "host"
local instances = require "instances"
local messages = require "messages"
local modules = require "modules"
local objects = require "objects"
local ordering = require "ordering"
local reload = require "reload"
local settings = require "settings"
local sizes = require "sizes"
local timers = require "timers"
local memory = {}

local LIMIT = settings.max_kilobytes
local MOST_SUSPECTS, AUDIT_STEPS, AUDITS_A_FILE = 3, 2, 3
local UNAUDITED_SHARE = 0.5

local function kilobytes()
  collectgarbage()
  return collectgarbage("count")
end

-- The tables at which measuring stops, since each leads to a whole script or to the library.
local function boundaries()
  local seen = { [G] = true, [context.game_state] = true }
  for _, library in next, G do
    if type(library) == "table" then seen[library] = true end
  end
  for _, script in ipairs(instances.all) do seen[script.self], seen[script.env or G] = true, true end
  return seen
end

-- The places that several scripts can write to, in groups of one kind.
local function shared_places()
  local vars, properties, loaded, libraries = {}, {}, {}, {}
  for _, entity in ipairs(ordering.keys(objects.by_entity)) do vars[#vars + 1] = objects.by_entity[entity].vars end
  for _, script in ipairs(instances.all) do properties[#properties + 1] = script.env and rawget(script.env, "properties") end
  for _, path in ipairs(ordering.keys(modules.loaded)) do
    loaded[#loaded + 1] = reload.module_globals(path)
    loaded[#loaded + 1] = modules.loaded[path]
  end
  for _, name in ipairs(ordering.keys(G)) do
    if type(G[name]) == "table" then libraries[#libraries + 1] = G[name] end
  end
  return { { context.game_state }, vars, loaded, properties, libraries }
end

-- Gives the kilobytes and the largest tables of the largest shared group, then the kilobytes of each script.
local function measure_all()
  local seen = boundaries()
  local size_of = sizes.measurer(seen)
  local function kilobytes_of(root)
    seen[root] = nil
    local bytes, largest = size_of(root)
    return bytes / 1024, largest
  end
  local shared, to_empty, held = 0, {}, {}
  for _, group in ipairs(shared_places()) do
    local total, most, amounts, tables = 0, 0, {}, {}
    for index, root in ipairs(group) do
      amounts[index], tables[index] = kilobytes_of(root)
      total, most = total + amounts[index], math.max(most, amounts[index])
    end
    if total > shared then
      shared, to_empty = total, {}
      for index, amount in ipairs(amounts) do to_empty[#to_empty + 1] = amount > most / 4 and tables[index] or nil end
    end
  end
  for _, script in ipairs(instances.all) do held[script] = kilobytes_of(script.self) + kilobytes_of(script.env or {}) end
  local function add(script, value) held[script] = held[script] and held[script] + size_of(value) / 1024 end
  timers.each_callback(add)
  messages.each(add)
  return shared, to_empty, held
end

-- Stops the one copy that has most of a file's amount, or else all of them.
local function stop(program, total, amount_of)
  local culprits, worst = instances.copies_of(program), nil
  for _, script in ipairs(culprits) do
    if not worst or amount_of(script) > amount_of(worst) then worst = script end
  end
  local alone = worst and amount_of(worst) > total / 2
  worst = worst or program.last
  local message = errors.OUT_OF_MEMORY .. " The script is switched off." .. (alone and "" or " So is every other copy of it.")
  if not (alone and worst.off) then
    local place = worst == context.script and errors.locate("") or {}
    host.report_error(worst.object.id, place.file or program.file, place.line or 0, "memory", message)
  end
  if not alone then instances.switch_off_copies(program, true) end
  for _, script in ipairs(alone and { worst } or culprits) do instances.switch_off(script, true) end
  timers.drop_freed()
  messages.drop_freed()
  program.allocated = 0
end

local function close_audit()
  local audit, culprit, most = context.audit, nil, -1
  for _, program in ipairs(audit.suspects) do
    local sample = audit[program]
    local share = sample.allocated > 0 and sample.kept / sample.allocated or UNAUDITED_SHARE
    if program.allocated * share > most then culprit, most = program, program.allocated * share end
  end
  context.audit, context.ceiling = nil, LIMIT
  if culprit then stop(culprit, culprit.allocated, function(script) return script.allocated end) end
  local fixed = boundaries()
  for _, t in ipairs(audit.to_empty) do sizes.empty(t, fixed) end
end

-- Before a callback. If it is to be measured, returns what to call after it.
local function sample_callback(script, callback)
  local sample = context.audit[script.program]
  if not sample or sample[callback] or sample.left == 0 then return end
  sample[callback], sample.left = true, sample.left - 1
  local before = kilobytes()
  return function()
    local allocated = collectgarbage("count") - before
    local kept = math.max(kilobytes() - before, 0)
    sample.allocated, sample.kept = sample.allocated + math.max(allocated, kept), sample.kept + kept
  end
end

-- Allocation alone would blame a script that only makes garbage, so the suspects run on briefly, between collections.
local function open_audit(to_empty, size)
  local programs = {}
  for program in next, instances.programs do programs[#programs + 1] = program end
  table.sort(programs, function(a, b) return a.allocated > b.allocated or a.allocated == b.allocated and a.number < b.number end)
  local audit = { to_empty = to_empty, suspects = {}, ends = context.step + AUDIT_STEPS, sample_callback = sample_callback }
  for index, program in ipairs(programs) do
    if program.last and index <= MOST_SUSPECTS and (index == 1 or program.allocated > size / 4) then
      table.insert(audit.suspects, program)
      audit[program] = { allocated = 0, kept = 0, left = AUDITS_A_FILE }
    end
  end
  context.audit, context.ceiling = audit, LIMIT * 1.5
  if #audit.suspects < 2 then close_audit() end
end

function memory.check_audit()
  if context.audit and context.step >= context.audit.ends then close_audit() end
end

-- Stops whoever filled the memory, and frees it. Returns a reason to end the running callback, if that was theirs.
function guards.evict()
  local running = context.script
  local recent = guards.charge(running)
  if context.audit then
    -- Memory filled again during the audit. What this callback added has survived a collection, so it counts as kept.
    local sample = context.audit[running.program]
    if sample and recent > LIMIT / 8 then sample.allocated, sample.kept = recent, recent end
    close_audit()
  else
    local shared, to_empty, held = measure_all()
    -- The running callback's local variables are not measured, but they show in what it has allocated.
    held[running] = math.max(held[running] or 0, recent - shared)
    local totals, largest_program = {}, running.program
    for _, script in ipairs(instances.all) do totals[script.program] = (totals[script.program] or 0) + (held[script] or 0) end
    for _, script in ipairs(instances.all) do
      if totals[script.program] > (totals[largest_program] or 0) then largest_program = script.program end
    end
    if (totals[largest_program] or 0) > math.max(shared, LIMIT / 8) then
      stop(largest_program, totals[largest_program], function(script) return held[script] or 0 end)
    else
      open_audit(shared > LIMIT / 8 and to_empty or {}, math.max(shared, LIMIT / 8))
    end
  end
  return running.off and errors.REPORTED or nil
end

return memory

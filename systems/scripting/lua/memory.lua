-- When memory runs out, finds the script that filled it: the one that happens to be running may be innocent.
-- What only one script can reach is its own. A hoard in a shared place is charged to whoever allocated and kept the most.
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

-- The tables at which weighing stops, since each leads to a whole script or to the library.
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

-- Gives the kilobytes and the bulky tables of the heaviest shared group, then the kilobytes of each script.
local function survey()
  local seen = boundaries()
  local scales = sizes.measurer(seen)
  local function weigh(root)
    seen[root] = nil
    local bytes, bulk = scales(root)
    return bytes / 1024, bulk
  end
  local shared, hoard, held = 0, {}, {}
  for _, group in ipairs(shared_places()) do
    local total, most, weights, bulks = 0, 0, {}, {}
    for index, root in ipairs(group) do
      weights[index], bulks[index] = weigh(root)
      total, most = total + weights[index], math.max(most, weights[index])
    end
    if total > shared then
      shared, hoard = total, {}
      for index, weight in ipairs(weights) do hoard[#hoard + 1] = weight > most / 4 and bulks[index] or nil end
    end
  end
  for _, script in ipairs(instances.all) do held[script] = weigh(script.self) + weigh(script.env or {}) end
  local function add(script, value) held[script] = held[script] and held[script] + scales(value) / 1024 end
  timers.each_callback(add)
  messages.each(add)
  return shared, hoard, held
end

-- Stops the one copy that has most of a file's amount, or else all of them.
local function stop(program, total, amount_of)
  local culprits, worst = {}, nil
  for _, script in ipairs(instances.all) do
    if script.program == program then
      culprits[#culprits + 1] = script
      if not worst or amount_of(script) > amount_of(worst) then worst = script end
    end
  end
  local alone = worst and amount_of(worst) > total / 2
  worst = worst or program.last
  local message = errors.OUT_OF_MEMORY .. " The script is switched off." .. (alone and "" or " So is every other copy of it.")
  if not (alone and worst.off) then
    local place = worst == context.script and errors.locate("") or {}
    host.report_error(worst.object.id, place.file or program.file, place.line or 0, "memory", message)
  end
  if not alone then instances.ban(program) end
  for _, script in ipairs(alone and { worst } or culprits) do instances.switch_off(script, true) end
  timers.drop_freed()
  messages.drop_freed()
  program.allocated = 0
end

local function allocated_by(script) return script.allocated end

local function close_audit()
  local audit, culprit, most = context.audit, nil, -1
  for _, program in ipairs(audit.suspects) do
    local sample = audit[program]
    local share = sample.allocated > 0 and sample.kept / sample.allocated or UNAUDITED_SHARE
    if program.allocated * share > most then culprit, most = program, program.allocated * share end
  end
  context.audit, context.ceiling = nil, LIMIT
  if culprit then stop(culprit, culprit.allocated, allocated_by) end
  local fixed = boundaries()
  for _, bulk in ipairs(audit.hoard) do sizes.empty(bulk, fixed) end
end

-- Before a callback. If it is to be measured, returns what to call after it.
local function measure(script, callback)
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
local function open_audit(hoard, size)
  local programs = {}
  for program in next, instances.programs do programs[#programs + 1] = program end
  table.sort(programs, function(a, b) return a.allocated > b.allocated or a.allocated == b.allocated and a.number < b.number end)
  local audit = { hoard = hoard, suspects = {}, ends = context.step + AUDIT_STEPS, measure = measure }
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
  local shared, hoard, held = 0, nil, nil
  if context.audit then
    -- Too fast to wait for: what this callback has added has already outlived a collection.
    local sample = context.audit[running.program]
    if sample and recent > LIMIT / 8 then sample.allocated, sample.kept = recent, recent end
    close_audit()
  else
    shared, hoard, held = survey()
    -- The running callback's local variables are not weighed, but they show in what it has allocated.
    held[running] = math.max(held[running] or 0, recent - shared)
    local totals, heaviest = {}, running.program
    for _, script in ipairs(instances.all) do totals[script.program] = (totals[script.program] or 0) + (held[script] or 0) end
    for _, script in ipairs(instances.all) do
      if totals[script.program] > (totals[heaviest] or 0) then heaviest = script.program end
    end
    if (totals[heaviest] or 0) > math.max(shared, LIMIT / 8) then
      stop(heaviest, totals[heaviest], function(script) return held[script] or 0 end)
    else
      open_audit(shared > LIMIT / 8 and hoard or {}, math.max(shared, LIMIT / 8))
    end
  end
  return running.off and errors.REPORTED or nil
end

return memory

-- When memory runs out, finds the script that filled it: the one that happens to be running may be innocent.
-- What only one script can reach is its own. A hoard in a shared place is charged to whoever allocated and kept the most.
local J, host = ...

local LIMIT = J.max_kilobytes
local MOST_SUSPECTS, AUDIT_STEPS, AUDITS_A_FILE = 3, 2, 3
local UNAUDITED_SHARE = 0.5
local SMALL = 1024

J.out_of_memory = string.format("held too much memory; all scripts share %d MB. Look for a table or string that only grows.",
  LIMIT // 1024)

local function kilobytes()
  collectgarbage()
  return collectgarbage("count")
end

-- The tables at which weighing stops, since each leads to a whole script or to the library.
local function boundaries()
  local seen = { [J.globals] = true, [J.state] = true, [J] = true }
  for _, library in next, J.globals do
    if type(library) == "table" then seen[library] = true end
  end
  for _, script in ipairs(J.scripts) do seen[script.self], seen[script.env or J] = true, true end
  return seen
end

-- The places that several scripts can write to, in groups of one kind.
local function shared_places()
  local vars, properties, modules, libraries = {}, {}, {}, {}
  for _, entity in ipairs(J.ordered_keys(J.objects)) do vars[#vars + 1] = J.objects[entity].vars end
  for _, script in ipairs(J.scripts) do properties[#properties + 1] = script.env and rawget(script.env, "properties") end
  for _, path in ipairs(J.ordered_keys(J.modules)) do
    modules[#modules + 1] = J.module_globals(path)
    modules[#modules + 1] = J.modules[path]
  end
  for _, name in ipairs(J.ordered_keys(J.globals)) do
    if type(J.globals[name]) == "table" then libraries[#libraries + 1] = J.globals[name] end
  end
  return { { J.state }, vars, modules, properties, libraries }
end

-- Gives the kilobytes and the bulky tables of the heaviest shared group, then the kilobytes of each script.
local function survey()
  local seen = boundaries()
  local scales = J.scales(seen)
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
  for _, script in ipairs(J.scripts) do held[script] = weigh(script.self) + weigh(script.env or {}) end
  local function add(script, value) held[script] = held[script] and held[script] + scales(value) / 1024 end
  J.each_callback(add)
  J.each_message(add)
  return shared, hoard, held
end

-- Stops the one copy that has most of a file's amount, or else all of them.
local function stop(program, total, amount_of)
  local culprits, worst = {}, nil
  for _, script in ipairs(J.scripts) do
    if script.program == program then
      culprits[#culprits + 1] = script
      if not worst or amount_of(script) > amount_of(worst) then worst = script end
    end
  end
  local alone = worst and amount_of(worst) > total / 2
  worst = worst or program.last
  local message = J.out_of_memory .. " The script is switched off." .. (alone and "" or " So is every other copy of it.")
  if not (alone and worst.off) then
    local place = worst == J.script and J.locate("") or {}
    host.report_error(worst.object.id, place.file or program.file, place.line or 0, "memory", message)
  end
  if not alone then J.ban(program) end
  for _, script in ipairs(alone and { worst } or culprits) do J.switch_off(script, true) end
  J.drop_callbacks()
  J.drop_messages()
  program.allocated = 0
end

local function allocated_by(script) return script.allocated end

local function close_audit()
  local audit, culprit, most = J.audit, nil, -1
  for _, program in ipairs(audit.suspects) do
    local sample = audit[program]
    local share = sample.allocated > 0 and sample.kept / sample.allocated or UNAUDITED_SHARE
    if program.allocated * share > most then culprit, most = program, program.allocated * share end
  end
  J.audit, J.ceiling = nil, LIMIT
  if culprit then stop(culprit, culprit.allocated, allocated_by) end
  local fixed = boundaries()
  for _, bulk in ipairs(audit.hoard) do J.empty(bulk, fixed) end
end

-- Allocation alone would blame a script that only makes garbage, so the suspects run on briefly, between collections.
local function open_audit(hoard, size)
  local programs = {}
  for program in next, J.programs do programs[#programs + 1] = program end
  table.sort(programs, function(a, b) return a.allocated > b.allocated or a.allocated == b.allocated and a.number < b.number end)
  local audit = { hoard = hoard, suspects = {}, ends = J.step + AUDIT_STEPS }
  for index, program in ipairs(programs) do
    if program.last and index <= MOST_SUSPECTS and (index == 1 or program.allocated > size / 4) then
      table.insert(audit.suspects, program)
      audit[program] = { allocated = 0, kept = 0, left = AUDITS_A_FILE }
    end
  end
  J.audit, J.ceiling = audit, LIMIT * 1.5
  if #audit.suspects < 2 then close_audit() end
end

-- Before a callback. If it is to be measured, returns what to call after it.
function J.audit_callback(script, callback)
  local sample = J.audit[script.program]
  if not sample or sample[callback] or sample.left == 0 then return end
  sample[callback], sample.left = true, sample.left - 1
  local before = kilobytes()
  return function()
    local allocated = collectgarbage("count") - before
    local kept = math.max(kilobytes() - before, 0)
    sample.allocated, sample.kept = sample.allocated + math.max(allocated, kept), sample.kept + kept
  end
end

function J.check_audit()
  if J.audit and J.step >= J.audit.ends then close_audit() end
end

-- Stops whoever filled the memory, and frees it. Returns a reason to end the running callback, if that was theirs.
function J.evict()
  local running = J.script
  local recent = J.charge(running)
  local shared, hoard, held = 0, nil, nil
  if J.audit then
    -- Too fast to wait for: what this callback has added has already outlived a collection.
    local sample = J.audit[running.program]
    if sample and recent > LIMIT / 8 then sample.allocated, sample.kept = recent, recent end
    close_audit()
  else
    shared, hoard, held = survey()
    -- The running callback's local variables are not weighed, but they show in what it has allocated.
    held[running] = math.max(held[running] or 0, recent - shared)
    local totals, heaviest = {}, running.program
    for _, script in ipairs(J.scripts) do totals[script.program] = (totals[script.program] or 0) + (held[script] or 0) end
    for _, script in ipairs(J.scripts) do
      if totals[script.program] > (totals[heaviest] or 0) then heaviest = script.program end
    end
    if (totals[heaviest] or 0) > math.max(shared, LIMIT / 8) then
      stop(heaviest, totals[heaviest], function(script) return held[script] or 0 end)
    else
      open_audit(shared > LIMIT / 8 and hoard or {}, math.max(shared, LIMIT / 8))
    end
  end
  return running.off and J.REPORTED or nil
end

-- Counts a large value that Python now holds in a field of an object. `release` takes it out again.
function J.note_stored(object, field, bytes, release)
  local old = object.stored and object.stored[field]
  if old then old.program.stored, old.program.stores[old], object.stored[field] = old.program.stored - old.bytes, nil, nil end
  if bytes < SMALL then return end
  local program = J.script.program
  local store = { program = program, bytes = bytes, object = object, field = field, release = release }
  object.stored, program.stores = object.stored or {}, program.stores or {}
  object.stored[field], program.stores[store], program.stored = store, true, (program.stored or 0) + bytes
  if program.stored > LIMIT * 1024 then
    local stores = {}
    for each in next, program.stores do stores[#stores + 1] = each end
    table.sort(stores, function(a, b) return a.object.entity < b.object.entity or a.object == b.object and a.field < b.field end)
    for _, each in ipairs(stores) do
      J.note_stored(each.object, each.field, 0)
      each.release(each.object.entity)
    end
    J.halt(J.out_of_memory)
  end
end

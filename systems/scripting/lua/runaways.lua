-- Stops a script whose spawning or casting grows without end, and removes what it spawned.
-- Every rule counts work, never seconds, so a replay stops at the same step.
local context = require "context"
local entry = require "entry"
local errors = require "errors"
local guards = require "guards"
local hooks = require "hooks"
local host = require "host"
local instances = require "instances"
local objects = require "objects"
local ordering = require "ordering"
local settings = require "settings"
local runaways = {}

local MOST_COPIES = 1000
local DOUBLINGS, FEW_OBJECTS = 6, 4000
local MOST_CROWDED, CROWDED_STEPS, FORGET_STEPS = 100, 3, 30
local FEW_CASTS, MANY_CASTS, CASTS_A_COPY, RISES = 1000, 4000, 20, 3

local groups = {} -- a group is the living objects that one file spawned from one prefab
local grown, over_limit = {}, nil

local function remove(object)
  if object.alive then host.discard(object.entity) end
  context.indexed = false
end

-- `only` is the one group to remove. A file whose copies spawn more copies loses all of its descendants.
local function stop(script, reason, only)
  local program = script.program
  local place = script == context.script and errors.locate("") or {}
  instances.switch_off_copies(program, true)
  for _, group in ipairs(groups) do
    if group == only or (program.replicates and group.script.program == program) then
      for _, entity in ipairs(ordering.keys(group.objects)) do remove(group.objects[entity]) end
    end
  end
  for _, other in ipairs(program.replicates and instances.all or {}) do
    if other.ancestry and other.ancestry[program] then
      instances.switch_off(other)
      remove(other.object)
    end
  end
  host.report_error(script.object.id, program.file, place.file == program.file and place.line or only and only.line or 0,
    "runaway", reason .. " The script is switched off. So is every other copy of it"
    .. ((only or program.replicates) and ", and those objects are removed." or "."))
end

-- A script's ancestry maps each file that led to it to a family: the copies that descend from that file's first instance.
function runaways.note_start(script)
  local parent, program = context.script, script.program
  if program.banned then script.off, script.running = true, false end
  if not parent then return end
  if not (parent.ancestry and parent.ancestry[parent.program]) and not parent.root_ancestry then
    parent.root_ancestry = { [parent.program] = { copies = 0 } }
    for ancestor, family in next, parent.ancestry or {} do parent.root_ancestry[ancestor] = family end
  end
  script.ancestry = parent.root_ancestry or parent.ancestry
  local family = script.ancestry[program]
  -- That first instance's own children do not count, and nor does a chain in which each makes one more.
  if family and not (parent.root_ancestry and parent.program == program) then
    if parent.family or parent.has_spawned then
      script.family, family.copies, program.replicates = family, family.copies + 1, true
      if family.copies > MOST_COPIES and not program.banned then over_limit = script end
    end
    parent.has_spawned = true
  end
end

hooks.on("destroyed", function(object)
  local group = object.group
  if group then group.count, group.objects[object.entity] = group.count - object.size, nil end
  for _, script in ipairs(object.scripts or {}) do
    if script.family then script.family.copies = script.family.copies - 1 end
  end
end)

local function group_of(script, prefab)
  local program = script.program
  program.groups = program.groups or {}
  local group = program.groups[prefab]
  if not group then
    group = { prefab = prefab, count = 0, objects = {}, rates = {}, line = errors.locate("").line }
    program.groups[prefab], groups[#groups + 1] = group, group
  end
  group.script = script
  return group
end

-- Near the limit of objects, stops the file with the largest group, which need not be the one that is spawning now.
local function check_room()
  local largest = groups[1]
  for _, group in ipairs(groups) do
    if group.count > largest.count then largest = group end
  end
  if largest.count > settings.max_objects // 2 and not largest.script.program.banned then
    stop(largest.script, string.format('filled the game with "%s"; it holds at most %d objects. Destroy those that it no longer needs.',
      largest.prefab, settings.max_objects), largest)
  end
end

local function check_replication()
  local script = over_limit
  over_limit = nil
  if script and not script.program.banned then
    stop(context.script.program == script.program and context.script or script, string.format(
      "has copies that spawn more copies: over %d from one object. Limit how often each may spawn.", MOST_COPIES))
  end
  if context.script.program.banned then guards.halt(errors.REPORTED) end
end

function runaways.spawn(prefab, ...)
  check_replication()
  local script = context.script
  local program = script.program
  guards.pause_clock()
  local entity, size, total = guards.call(host.spawn, prefab, ...)
  local object, group = objects.get(entity), group_of(script, prefab)
  guards.resume_clock()
  object.group, object.size, group.count, group.objects[entity] = group, size, group.count + size, object
  if not group.grew then group.grew, grown[#grown + 1] = true, group end
  if program.spawned_at ~= context.step then program.spawned_at, program.spawned = context.step, 0 end
  program.spawned = program.spawned + size
  if program.banned then
    remove(object)
  elseif program.spawned > settings.max_spawns then
    stop(script, string.format("spawned more than %d objects in one step. Look for an endless loop, or spread them over steps.",
      settings.max_spawns), group)
  elseif total > settings.max_objects * 0.99 then
    check_room()
  end
  check_replication()
  return object
end

-- Detects exponential growth: the last few doublings each took about as long. Linear growth takes twice as long each time.
local function keeps_doubling(group)
  local rates, mark = group.rates, group.mark
  if mark and group.count >= 2 * mark then
    rates[#rates + 1] = math.log(group.count / mark) / math.max(context.step - group.marked_at, 1)
  elseif mark and group.count >= mark / 4 then
    return false
  else
    group.rates = {}
  end
  group.mark, group.marked_at = group.count > 0 and group.count or nil, context.step
  if group.count < FEW_OBJECTS or #group.rates < DOUBLINGS then return false end
  local first = #rates - DOUBLINGS + 1
  return math.max(table.unpack(rates, first)) <= 2.2 * math.min(table.unpack(rates, first))
end

function runaways.check_growth()
  for index = 1, #grown do
    local group = grown[index]
    grown[index], group.grew = nil, false
    if keeps_doubling(group) and not group.script.program.banned then
      stop(group.script, string.format('keeps doubling the number of "%s", now %d. Limit how many it spawns.',
        group.prefab, group.count), group)
    end
  end
end

-- Physics disabled these bodies for overlapping too many others. A script that causes this in several steps is stopped.
function entry.crowded(entities)
  for _, entity in ipairs(entities) do
    local group = objects.by_entity[entity] and objects.by_entity[entity].group
    if group and not group.script.program.banned then
      local crowd = group.crowd
      if not crowd or context.step - crowd.step > FORGET_STEPS then crowd = { steps = 0, count = 0, step = -1 } end
      if crowd.step ~= context.step then crowd.step, crowd.steps = context.step, crowd.steps + 1 end
      group.crowd, crowd.count = crowd, crowd.count + 1
      if crowd.count > MOST_CROWDED and (crowd.steps >= CROWDED_STEPS or group.script.program.replicates) then
        stop(group.script, string.format('keeps spawning "%s" where there is no room. Spread them out, or spawn fewer.',
          group.prefab), group)
      end
    end
  end
end

-- Stops a file whose casts per step keep rising; a steady load is allowed. A rise is a step with a tenth more casts than the last rise had.
function runaways.count_cast()
  local script, step = context.script, context.step
  local program = script.program
  local tally = program.casts
  if not tally then
    tally = { rises = 0, threshold = FEW_CASTS }
    program.casts = tally
  end
  if tally.step ~= step then
    if tally.step and tally.count >= tally.threshold then tally.rises, tally.threshold = tally.rises + 1, tally.count * 1.1 end
    tally.step, tally.count, tally.copies = step, 0, 0
  end
  if script.cast_at ~= step then script.cast_at, tally.copies = step, tally.copies + 1 end
  tally.count = tally.count + 1
  if tally.count > MANY_CASTS and tally.rises >= RISES - 1 and tally.count >= tally.threshold
    and tally.count > CASTS_A_COPY * tally.copies and not program.banned then
    stop(script, string.format("makes ever more casts, now %d in one step. Look for casts that each lead to more.", tally.count))
  end
  if program.banned then guards.halt(errors.REPORTED) end
end

return runaways

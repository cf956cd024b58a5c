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

local broods = {} -- a brood is the living objects that one file spawned from one prefab
local grown, overbred = {}, nil

local function remove(object)
  if object.alive then host.destroy(object.entity) end
end

-- `only` is the one brood to remove. A file that breeds loses all of its descendants.
local function stop(script, reason, only)
  local program = script.program
  local place = script == context.script and errors.locate("") or {}
  instances.ban(program)
  for _, brood in ipairs(broods) do
    if brood == only or (program.breeds and brood.script.program == program) then
      for _, entity in ipairs(ordering.keys(brood.objects)) do remove(brood.objects[entity]) end
    end
  end
  for _, other in ipairs(program.breeds and instances.all or {}) do
    if other.ancestry and other.ancestry[program] then
      instances.switch_off(other)
      remove(other.object)
    end
  end
  host.report_error(script.object.id, program.file, place.file == program.file and place.line or only and only.line or 0,
    "runaway", reason .. " The script is switched off. So is every other copy of it"
    .. ((only or program.breeds) and ", and those objects are removed." or "."))
end

local function end_if_banned()
  if context.script.program.banned then guards.halt(errors.REPORTED) end
end

-- A script's ancestry maps each file that led to it to a family: the copies that descend from that file's first instance.
function runaways.note_start(script)
  local parent, program = context.script, script.program
  if program.banned then script.off, script.running = true, false end
  if not parent then return end
  if not (parent.ancestry and parent.ancestry[parent.program]) and not parent.founded then
    parent.founded = { [parent.program] = { copies = 0 } }
    for ancestor, family in next, parent.ancestry or {} do parent.founded[ancestor] = family end
  end
  script.ancestry = parent.founded or parent.ancestry
  local family = script.ancestry[program]
  -- The founder's own children do not count, and nor does a chain in which each makes one more.
  if family and not (parent.founded and parent.program == program) then
    if parent.family or parent.has_bred then
      script.family, family.copies, program.breeds = family, family.copies + 1, true
      if family.copies > MOST_COPIES and not program.banned then overbred = script end
    end
    parent.has_bred = true
  end
end

hooks.on("destroyed", function(object)
  local brood = object.brood
  if brood then brood.count, brood.objects[object.entity] = brood.count - object.size, nil end
  for _, script in ipairs(object.scripts or {}) do
    if script.family then script.family.copies = script.family.copies - 1 end
  end
end)

local function brood_of(script, prefab)
  local program = script.program
  program.broods = program.broods or {}
  local brood = program.broods[prefab]
  if not brood then
    brood = { prefab = prefab, count = 0, objects = {}, rates = {}, line = errors.locate("").line }
    program.broods[prefab], broods[#broods + 1] = brood, brood
  end
  brood.script = script
  return brood
end

-- Whoever fills the game is stopped, which need not be whoever asks for the last place.
local function check_room()
  local largest = broods[1]
  for _, brood in ipairs(broods) do
    if brood.count > largest.count then largest = brood end
  end
  if largest.count > settings.max_objects // 2 and not largest.script.program.banned then
    stop(largest.script, string.format('filled the game with "%s"; it holds at most %d objects. Destroy those that it no longer needs.',
      largest.prefab, settings.max_objects), largest)
  end
end

local function check_breeding()
  local script = overbred
  overbred = nil
  if script and not script.program.banned then
    stop(context.script.program == script.program and context.script or script, string.format(
      "has copies that spawn more copies: over %d from one object. Limit how often each may spawn.", MOST_COPIES))
  end
  end_if_banned()
end

function runaways.spawn(prefab, ...)
  check_breeding()
  local script = context.script
  local program = script.program
  guards.pause_clock()
  local entity, size, total = guards.call(host.spawn, prefab, ...)
  local object, brood = objects.get(entity), brood_of(script, prefab)
  guards.resume_clock()
  object.brood, object.size, brood.count, brood.objects[entity] = brood, size, brood.count + size, object
  if not brood.grew then brood.grew, grown[#grown + 1] = true, brood end
  if program.spawned_at ~= context.step then program.spawned_at, program.spawned = context.step, 0 end
  program.spawned = program.spawned + size
  if program.banned then
    remove(object)
  elseif program.spawned > settings.max_spawns then
    stop(script, string.format("spawned more than %d objects in one step. Look for an endless loop, or spread them over steps.",
      settings.max_spawns), brood)
  elseif total > settings.max_objects * 0.99 then
    check_room()
  end
  check_breeding()
  return object
end

-- Building at any steady pace takes longer over each doubling. Only growth that feeds on itself keeps its rate.
local function keeps_doubling(brood)
  local rates, mark = brood.rates, brood.mark
  if mark and brood.count >= 2 * mark then
    rates[#rates + 1] = math.log(brood.count / mark) / math.max(context.step - brood.marked_at, 1)
  elseif mark and brood.count >= mark / 4 then
    return false
  else
    brood.rates = {}
  end
  brood.mark, brood.marked_at = brood.count > 0 and brood.count or nil, context.step
  if brood.count < FEW_OBJECTS or #brood.rates < DOUBLINGS then return false end
  local first = #rates - DOUBLINGS + 1
  return math.max(table.unpack(rates, first)) <= 2.2 * math.min(table.unpack(rates, first))
end

function runaways.check_growth()
  for index = 1, #grown do
    local brood = grown[index]
    grown[index], brood.grew = nil, false
    if keeps_doubling(brood) and not brood.script.program.banned then
      stop(brood.script, string.format('keeps doubling the number of "%s", now %d. Limit how many it spawns.',
        brood.prefab, brood.count), brood)
    end
  end
end

-- One overfull burst only earns a warning. A script that goes on adding to the crowd is stopped.
function entry.crowded(entities)
  for _, entity in ipairs(entities) do
    local brood = objects.by_entity[entity] and objects.by_entity[entity].brood
    if brood and not brood.script.program.banned then
      local crowd = brood.crowd
      if not crowd or context.step - crowd.step > FORGET_STEPS then crowd = { steps = 0, count = 0, step = -1 } end
      if crowd.step ~= context.step then crowd.step, crowd.steps = context.step, crowd.steps + 1 end
      brood.crowd, crowd.count = crowd, crowd.count + 1
      if crowd.count > MOST_CROWDED and (crowd.steps >= CROWDED_STEPS or brood.script.program.breeds) then
        stop(brood.script, string.format('keeps spawning "%s" where there is no room. Spread them out, or spawn fewer.',
          brood.prefab), brood)
      end
    end
  end
end

-- A heavy load that holds steady is left alone. A rise is a step with a tenth more casts than the last rise had.
function runaways.count_cast()
  local script, step = context.script, context.step
  local program = script.program
  local tally = program.casts
  if not tally then
    tally = { rises = 0, bar = FEW_CASTS }
    program.casts = tally
  end
  if tally.step ~= step then
    if tally.step and tally.count >= tally.bar then tally.rises, tally.bar = tally.rises + 1, tally.count * 1.1 end
    tally.step, tally.count, tally.copies = step, 0, 0
  end
  if script.cast_at ~= step then script.cast_at, tally.copies = step, tally.copies + 1 end
  tally.count = tally.count + 1
  if tally.count > MANY_CASTS and tally.rises >= RISES - 1 and tally.count >= tally.bar
    and tally.count > CASTS_A_COPY * tally.copies and not program.banned then
    stop(script, string.format("makes ever more casts, now %d in one step. Look for casts that each lead to more.", tally.count))
  end
  if program.banned then guards.halt(errors.REPORTED) end
end

return runaways

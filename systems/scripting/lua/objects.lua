-- The library's record of each object that scripts have met, and its cache of Python's answers.
local context = require "context"
local entry = require "entry"
local errors = require "errors"
local guards = require "guards"
local hooks = require "hooks"
local host = require "host"
local instances = require "instances"
local settings = require "settings"
local objects = {}
local call = guards.call

local SMALL_VALUE = 1024

local by_entity, by_id, by_slot = {}, {}, {}
objects.by_entity, objects.by_slot = by_entity, by_slot

function entry.record(entity, slot, id)
  local object = by_entity[entity]
  if not object then
    -- `place` is x, y, z, the slot, and whether it has a `frame` or is `free` (see poses.lua). x is false while unknown,
    -- the slot false once dead. Thousands of scripts are bound by cache misses, and a short list costs fewer than fields.
    object = { entity = entity, slot = slot, id = id, alive = true, place = { false, 0, 0, slot, false } }
    by_entity[entity], by_id[id], by_slot[slot] = object, object, object
  end
  return object
end

function objects.get(entity)
  return entity and (by_entity[entity] or entry.record(entity, guards.query(host.describe, entity)))
end

function objects.find(id)
  return by_id[id] or objects.get(guards.query(host.find, id))
end

function objects.fail_destroyed(object, name)
  errors.fail('%s: the object "%s" was destroyed. Check isValid() first.', name, object.id)
end

-- Counts a large value that Python now holds in a field of an object. `release` takes it out again.
function objects.note_stored(object, field, bytes, release)
  local old = object.stored and object.stored[field]
  if old then old.program.stored, old.program.stores[old], object.stored[field] = old.program.stored - old.bytes, nil, nil end
  if bytes < SMALL_VALUE then return end
  local program = context.script.program
  local store = { program = program, bytes = bytes, object = object, field = field, release = release }
  object.stored, program.stores = object.stored or {}, program.stores or {}
  object.stored[field], program.stores[store], program.stored = store, true, (program.stored or 0) + bytes
  if program.stored > settings.max_kilobytes * 1024 then
    local stores = {}
    for each in next, program.stores do stores[#stores + 1] = each end
    table.sort(stores, function(a, b) return a.object.entity < b.object.entity or a.object == b.object and a.field < b.field end)
    for _, each in ipairs(stores) do
      objects.note_stored(each.object, each.field, 0)
      each.release(each.object.entity)
    end
    guards.halt(errors.OUT_OF_MEMORY)
  end
end

-- Holds what follows from the object's components, until Python says that they have changed.
function objects.cache(object)
  if not object.cache then
    host.hold(object.entity)
    object.cache = {}
  end
  return object.cache
end

-- Calls a binding that takes the object and gives up to three values, unless the cache has them.
function objects.recall(object, binding)
  local known = object.cache and object.cache[binding]
  if not known then
    known = { call(binding, object.entity) }
    objects.cache(object)[binding] = known
  end
  return known[1], known[2], known[3]
end

-- Drops its world pose, and those that were worked out from that.
local function drop_frame(object)
  local below = object.frame and object.frame.below
  object.frame, object.place[5] = nil, object.free ~= nil
  if below then
    for child in next, below do drop_frame(child) end
  end
end
objects.drop_frame = drop_frame

local function drop_copies(object, whole)
  object.cache = nil
  if whole then object.place[1], object.qw, object.free, object.body, object.parent = false, nil, nil, nil, nil end
  drop_frame(object)
end

function entry.drop_copies(rows)
  for at = 1, #rows, 16 do
    local entity, whole = string.unpack("jj", rows, at)
    drop_copies(by_entity[entity], whole > 0)
  end
end

function entry.drop_masses(entities)
  for at = 1, #entities, 8 do
    local object = by_entity[string.unpack("j", entities, at)]
    if object and object.cache then object.cache[host.get_mass] = nil end
  end
end

function entry.forget(entity)
  local object = by_entity[entity]
  if object then
    by_entity[entity], by_id[object.id] = nil, nil
    if by_slot[object.slot] == object then by_slot[object.slot] = nil end
    object.alive, object.place[4], object.vars = false, false, nil
    drop_copies(object, true)
    hooks.emit("destroyed", object)
    for field in next, object.stored or {} do objects.note_stored(object, field, 0) end
    instances.retire(object)
  end
end

return objects

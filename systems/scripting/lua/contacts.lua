-- Collision and trigger callbacks.
local context = require "context"
local entry = require "entry"
local errors = require "errors"
local guards = require "guards"
local hooks = require "hooks"
local host = require "host"
local objects = require "objects"
local types = require "types"
local contacts = {}
local notify, vector3, quat, rawget, unpack_bytes = guards.notify, types.vector3, types.quat, rawget, string.unpack

local HANDLERS = { "onCollisionEnter", "onCollisionExit", "onTriggerEnter", "onTriggerExit" }
local EVENT_BYTES, POSE_BYTES = 27 * 8, 7 * 8

local Contact, Impact = errors.field_advisor("other"), errors.field_advisor("impact")

function contacts.set_listening(holder, object, field, wanted)
  if (holder[field] or false) ~= wanted then
    holder[field] = wanted
    if object.alive then host.listen(object.entity, wanted, field) end
  end
end

local UNREGISTERED = "has contact handlers, but never registers, so they are not called. "
  .. "Call gameObject.registerForCollisions() in init()."

-- Tells Python whether a script has made a call that its handlers depend on. `need` is the warning if it never does.
function contacts.note_setup(need, script, done)
  host.note_setup(need, script.program.number, script.program.file, script.object.id, done)
end

-- A script registers itself. Called on another object, it registers all of that object's scripts.
function contacts.register(object, wanted)
  local caller = context.script
  for _, script in ipairs(caller.object == object and { caller } or object.scripts or { object }) do
    contacts.set_listening(script, object, "registered", wanted)
    if not wanted then
      script.heard = nil
    elseif script.program and not script.program.registers then
      script.program.registers = true
      contacts.note_setup(UNREGISTERED, script, true)
    end
  end
end

hooks.on("switched_off", function(script)
  -- One that was only switched off stays registered, because a reload can switch it on again.
  if script.object.alive and script.retired then contacts.set_listening(script, script.object, "registered", false) end
end)

hooks.on("started", function(script)
  local program = script.program
  if program.registers or program.expected then return end
  for _, name in ipairs(HANDLERS) do
    if rawget(script.env, name) then
      program.expected = true
      return contacts.note_setup(UNREGISTERED, script, false)
    end
  end
end)

local function call_handler(script, entering, trigger, other, rows, pose_at, contact_at, sign, part)
  local env = script.env
  local name, fell_back = entering and "onCollisionEnter" or "onCollisionExit", trigger
  if trigger and (rawget(env, "onTriggerEnter") or rawget(env, "onTriggerExit")) then
    name, fell_back = entering and "onTriggerEnter" or "onTriggerExit", false
  end
  if not rawget(env, name) then return end
  local x, y, z, qx, qy, qz, qw = unpack_bytes("ddddddd", rows, pose_at)
  if not entering then
    return notify(script, name, setmetatable({ id = other.id, position = vector3(x, y, z), rotation = quat(qx, qy, qz, qw),
      isTrigger = fell_back or nil, part = part }, Contact))
  end
  local px, py, pz, nx, ny, nz, depth, speed = unpack_bytes("dddddddd", rows, contact_at)
  notify(script, name, setmetatable({
    id = other.id, position = vector3(x, y, z), rotation = quat(qx, qy, qz, qw), isTrigger = trigger,
    normal = vector3(sign * nx + 0.0, sign * ny + 0.0, sign * nz + 0.0), contactPoint = vector3(px, py, pz), contactDepth = depth,
    part = part,
  }, Contact), setmetatable({ speed = speed }, Impact))
end

-- False for an event that this script has had. Physics repeats an enter when the object gains another listener.
function contacts.is_new(script, field, key, entering)
  local heard = script[field] or {}
  script[field] = heard
  if (heard[key] or false) == entering then return false end
  heard[key] = entering or nil
  return true
end

local function deliver(own, other, entering, trigger, rows, pose_at, contact_at, sign)
  local key = trigger and -other.entity or other.entity
  for _, script in ipairs(own.scripts) do
    if script.registered and script.env and contacts.is_new(script, "heard", key, entering) then
      call_handler(script, entering, trigger, other, rows, pose_at, contact_at, sign)
    end
    if trigger then hooks.emit("trigger", script, other, entering) end
  end
end

-- For the object that a collider collides for. It has each of its triggers apart.
local function relay(own, entity, other, entering, trigger, rows, pose_at, contact_at)
  local key, part = trigger and entity .. ":" .. other.entity or other.entity, objects.by_entity[entity]
  for _, script in ipairs(own.scripts) do
    if script.registered and script.env and contacts.is_new(script, "heard", key, entering) then
      call_handler(script, entering, trigger, other, rows, pose_at, contact_at, 1, (entering or trigger) and part and part.id or nil)
    end
  end
end

-- A row is: enter, trigger, two entities, the first one's collider or -1, two poses, then point, normal, depth and speed.
function entry.contacts(rows)
  for at = 1, #rows, EVENT_BYTES do
    local entering, trigger, first, second, part, poses = unpack_bytes("ddddd", rows, at)
    local a, b, contact = objects.by_entity[first], objects.by_entity[second], poses + 2 * POSE_BYTES
    entering, trigger = entering == 1, trigger == 1
    if part < 0 then
      if a.scripts then deliver(a, b, entering, trigger, rows, poses + POSE_BYTES, contact, 1) end
      if b.scripts then deliver(b, a, entering, trigger, rows, poses, contact, -1) end
    elseif a.scripts then
      relay(a, part, b, entering, trigger, rows, poses + POSE_BYTES, contact)
    end
  end
end

return contacts

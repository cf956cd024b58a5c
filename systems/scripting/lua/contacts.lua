-- Collision and trigger callbacks, and Defold's physics messages.
local J, host = ...
local notify, vector3, quat, rawget, unpack_bytes = J.notify, J.vector3, J.quat, rawget, string.unpack

local HANDLERS = { "onCollisionEnter", "onCollisionExit", "onTriggerEnter", "onTriggerExit" }
local EVENT_BYTES, POSE_BYTES = 26 * 8, 7 * 8

local Contact, Impact = J.field_advisor("other"), J.field_advisor("impact")

local function set_listening(holder, object, field, wanted)
  if (holder[field] or false) ~= wanted then
    holder[field] = wanted
    if object.alive then host.listen(object.entity, wanted, field == "messaged") end
  end
end

-- Tells Python whether a script has made a call that its handlers depend on.
function J.note_setup(need, script, done)
  host.note_setup(need, script.program.number, script.program.file, script.object.id, done)
end

-- A script registers itself. Called on another object, it registers all of that object's scripts.
function J.register(object, wanted)
  local caller = J.script
  for _, script in ipairs(caller.object == object and { caller } or object.scripts or { object }) do
    set_listening(script, object, "registered", wanted)
    if not wanted then
      script.heard = nil
    elseif script.program and not script.program.registers then
      script.program.registers = true
      J.note_setup("registration", script, true)
    end
  end
end

function J.listen_for_messages(script) set_listening(script, script.object, "messaged", true) end

function J.stop_listening(script)
  set_listening(script, script.object, "messaged", false)
  -- One that was only switched off stays registered, because a reload can switch it on again.
  if script.object.alive and script.retired then set_listening(script, script.object, "registered", false) end
end

function J.expect_setup(script)
  local program = script.program
  if not script.env then return end
  if rawget(script.env, "on_input") and not script.object.focused then
    J.note_setup("focus", script, false)
  end
  if program.registers or program.expected then return end
  for _, name in ipairs(HANDLERS) do
    if rawget(script.env, name) then
      program.expected = true
      return J.note_setup("registration", script, false)
    end
  end
end

local function tell(script, entering, trigger, other, rows, pose_at, contact_at, sign)
  local env = script.env
  local name, fell_back = entering and "onCollisionEnter" or "onCollisionExit", trigger
  if trigger and (rawget(env, "onTriggerEnter") or rawget(env, "onTriggerExit")) then
    name, fell_back = entering and "onTriggerEnter" or "onTriggerExit", false
  end
  if not rawget(env, name) then return end
  local x, y, z, qx, qy, qz, qw = unpack_bytes("ddddddd", rows, pose_at)
  if not entering then
    return notify(script, name, setmetatable({ id = other.id, position = vector3(x, y, z), rotation = quat(qx, qy, qz, qw),
      isTrigger = fell_back or nil }, Contact))
  end
  local px, py, pz, nx, ny, nz, depth, speed = unpack_bytes("dddddddd", rows, contact_at)
  notify(script, name, setmetatable({
    id = other.id, position = vector3(x, y, z), rotation = quat(qx, qy, qz, qw), isTrigger = trigger,
    normal = vector3(sign * nx + 0.0, sign * ny + 0.0, sign * nz + 0.0), contactPoint = vector3(px, py, pz), contactDepth = depth,
  }, Contact), setmetatable({ speed = speed }, Impact))
end

local function groups(message, own, other)
  local own_layer, other_layer = J.call(host.layers_of, own.entity, other.entity)
  message.other_id = J.hash("/" .. other.id)
  message.own_group, message.other_group = J.hash(own_layer), J.hash(other_layer)
  message.group = message.other_group
  return message
end

-- Whether this is news to a script: an enter comes again when its object gains another listener.
local function is_news(script, field, key, entering)
  local heard = script[field]
  if not heard then
    heard = {}
    script[field] = heard
  end
  if (heard[key] or false) == entering then return false end
  heard[key] = entering or nil
  return true
end

local function deliver(own, other, entering, trigger, rows, pose_at, contact_at, sign)
  local key = trigger and -other.entity or other.entity
  for _, script in ipairs(own.scripts) do
    if script.registered and script.env and is_news(script, "heard", key, entering) then
      tell(script, entering, trigger, other, rows, pose_at, contact_at, sign)
    end
    if trigger and script.messaged and is_news(script, "heard_messages", key, entering) then
      notify(script, "on_message", J.hash("trigger_response"), groups({ enter = entering }, own, other), J.url_of(own))
    end
  end
end

-- A row is: enter, trigger, two entities, two poses, then point, normal, depth and speed.
function J.entry.contacts(rows)
  for at = 1, #rows, EVENT_BYTES do
    local entering, trigger, first, second, poses = unpack_bytes("dddd", rows, at)
    local a, b, contact = J.objects[first], J.objects[second], poses + 2 * POSE_BYTES
    entering, trigger = entering == 1, trigger == 1
    if a.scripts then deliver(a, b, entering, trigger, rows, poses + POSE_BYTES, contact, 1) end
    if b.scripts then deliver(b, a, entering, trigger, rows, poses, contact, -1) end
  end
end

-- Each point is: position, normal, depth, relative velocity.
function J.entry.touching(own, other, points, x, y, z, own_mass, other_mass, impulse)
  for _, script in ipairs(own.scripts or {}) do
    if script.messaged then
      local sender = J.url_of(own)
      for at = 1, #points, 80 do
        local px, py, pz, nx, ny, nz, depth, vx, vy, vz = unpack_bytes("dddddddddd", points, at)
        notify(script, "on_message", J.hash("contact_point_response"), groups({
          position = vector3(px, py, pz), normal = vector3(nx, ny, nz), distance = depth,
          relative_velocity = vector3(vx, vy, vz), other_position = vector3(x, y, z), mass = own_mass, other_mass = other_mass,
          applied_impulse = impulse,
        }, own, other), sender)
      end
      notify(script, "on_message", J.hash("collision_response"), groups({ other_position = vector3(x, y, z) }, own, other), sender)
    end
  end
end

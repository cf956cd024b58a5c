-- Defold's msg, on_message with its physics messages, and on_input.
local args = require "arguments"
local contacts = require "contacts"
local context = require "context"
local data = require "data"
local urls = require "defold.urls"
local entry = require "entry"
local errors = require "errors"
local game_object = require "game_object"
local G = require "globals"
local guards = require "guards"
local hooks = require "hooks"
local host = require "host"
local messages = require "messages"
local scripts = require "scripts"
local types = require "types"
local UNFOCUSED = 'has on_input, but never asks for input, so it is not called. Call msg.post(".", "acquire_input_focus").'
local fail, hash, text, notify, M = errors.fail, data.hash, args.text, guards.notify, game_object.methods
local vector3, unpack_bytes = types.vector3, string.unpack

local function switch(enabled)
  return function(object, fragment)
    if not fragment then return M.setEnabled(object, enabled) end
    -- The collider's summary is kept, so that its handle still answers.
    object.disabled_collider = not enabled and (object.disabled_collider or { guards.call(host.solid_summary, object.entity) }) or nil
    M.set(object, "collider", "visual_only", not enabled)
  end
end

local BUILT_IN = {
  enable = switch(true),
  disable = switch(false),
  acquire_input_focus = function(object)
    object.focused = true
    for _, script in ipairs(object.scripts or {}) do contacts.note_setup(UNFOCUSED, script, true) end
  end,
  release_input_focus = function(object) object.focused = false end,
  set_parent = function(object, _, message)
    G.go.set_parent(game_object.proxy(object), message.parent_id, message.keep_world_transform ~= 0)
  end,
  apply_force = function(object, _, message)
    if message.position == nil then return M.addForce(object, message.force) end
    M.addForceAtPoint(object, message.force, message.position)
  end,
}

local msg = {}
G.msg = msg

---@class msg
---@field url fun(socket?: Url, path?: Url, fragment?: string|Hash): MessageUrl # From one URL, from its three parts, or this object's.
function msg.url(first, path, fragment)
  if path == nil and fragment == nil then return urls.new(urls.parse("msg.url", first)) end
  return urls.new(urls.parse("msg.url", path), fragment ~= nil and text("msg.url", fragment) or nil)
end

---@field post fun(receiver: Url, message_id: string|Hash, message?: table) # The object's scripts get a copy in `on_message`, in the next step.
function msg.post(receiver, name, message)
  if receiver == nil then fail('msg.post needs a receiver, such as "." or "/id".') end
  name = text("msg.post's message id", name)
  message = message == nil and {} or data.copy("msg.post", args.table("msg.post's message", message))
  -- Defold's own sockets, such as "@render:", have nothing to receive them here.
  if type(receiver) == "string" and string.sub(receiver, 1, 1) == "@" then return end
  local object, fragment = urls.resolve("msg.post", receiver)
  if BUILT_IN[name] then return BUILT_IN[name](object, fragment, message) end
  messages.post(object, name, message, context.script.object.id)
end

hooks.on("callback_defined", function(script, name)
  if name == "on_message" then contacts.set_listening(script, script.object, "messaged", true) end
end)

hooks.on("switched_off", function(script) contacts.set_listening(script, script.object, "messaged", false) end)

hooks.on("message", function(script, name, value, sender)
  if not script.messaged then return end
  notify(script, "on_message", hash(name), value == nil and {} or value, urls.new(sender or script.object.id))
end)

local function groups(message, own, other)
  message.other_id = hash("/" .. other.id)
  message.own_group = hash(guards.call(host.layer_of, own.entity))
  message.other_group = hash(guards.call(host.layer_of, other.entity))
  message.group = message.other_group
  return message
end

hooks.on("trigger", function(script, other, entering)
  if script.messaged and contacts.is_new(script, "heard_messages", other.entity, entering) then
    notify(script, "on_message", hash("trigger_response"), groups({ enter = entering }, script.object, other), urls.of(script.object))
  end
end)

-- Each point is: position, normal, depth, relative velocity.
function entry.touching(own, other, points, x, y, z, own_mass, other_mass, impulse)
  for _, script in ipairs(own.scripts or {}) do
    if script.messaged then
      local sender = urls.of(own)
      for at = 1, #points, 80 do
        local px, py, pz, nx, ny, nz, depth, vx, vy, vz = unpack_bytes("dddddddddd", points, at)
        notify(script, "on_message", hash("contact_point_response"), groups({
          position = vector3(px, py, pz), normal = vector3(nx, ny, nz), distance = depth,
          relative_velocity = vector3(vx, vy, vz), other_position = vector3(x, y, z), mass = own_mass, other_mass = other_mass,
          applied_impulse = impulse,
        }, own, other), sender)
      end
      notify(script, "on_message", hash("collision_response"), groups({ other_position = vector3(x, y, z) }, own, other), sender)
    end
  end
end

hooks.on("started", function(script)
  if rawget(script.env, "on_input") and not script.object.focused then contacts.note_setup(UNFOCUSED, script, false) end
end)

local listeners = scripts.list_for("on_input")

-- The newest script with focus hears first, and returning true hides the action from the rest.
hooks.on("input", function()
  if #listeners == 0 then return end
  for _, action in ipairs(guards.call(host.actions)) do
    local name = action.name
    action.name = nil
    for index = #listeners, 1, -1 do
      local script = listeners[index]
      if script.running and script.object.focused
        and notify(script, "on_input", name and hash(name), data.copy("on_input", action)) == true then
        break
      end
    end
  end
end)

-- Messages between scripts, and Defold's URLs.
local J, host = ...
local fail, hash, text, M = J.fail, J.hash, J.text, J.methods

local MOST_WAITING = 100000
local waiting = {}

local Url = { __metatable = "url", __name = "url" }
J.Url = Url
function Url.__eq(a, b) return a.path == b.path and a.fragment == b.fragment end
function Url.__concat(a, b) return tostring(a) .. tostring(b) end
function Url.__tostring(url)
  return "url: [main:" .. text("url", url.path) .. (url.fragment and "#" .. text("url", url.fragment) or "") .. "]"
end

local function url(id, fragment)
  return setmetatable({ socket = hash("main"), path = hash("/" .. id), fragment = fragment and hash(fragment) }, Url)
end
function J.url_of(object) return url(object.id) end

-- An id is looked for among the object's siblings in its prefab, and then in the scene.
local function nearest_id(path)
  if string.sub(path, 1, 1) == "/" then return string.sub(path, 2) end
  local scope = J.script.object.id
  while scope do
    if J.find(scope .. "/" .. path) then return scope .. "/" .. path end
    scope = string.match(scope, "^(.*)/")
  end
  return path
end

-- The id and the component name in any form of URL. Spawned ids hold a "#" and digits, which is not a component.
function J.parse_url(name, value)
  if value == nil then return J.script.object.id end
  if J.records[value] then return J.records[value].id end
  if debug.getmetatable(value) == Url then
    return nearest_id(text(name, value.path)), value.fragment and text(name, value.fragment)
  end
  local path = string.gsub(text(name, value), "^main:", "")
  local before, fragment = string.match(path, "^(.*)#([^#/]*)$")
  if before and not J.find_id(path) and not string.find(fragment, "^%d+$") then path = before else fragment = nil end
  return (path == "" or path == ".") and J.script.object.id or nearest_id(path), fragment ~= "" and fragment or nil
end

function J.resolve(name, value)
  if value == nil then return J.script.object end
  local id, fragment = J.parse_url(name, value)
  return J.find(id) or J.call(host.require, id), fragment
end

function J.post(object, name, data, sender)
  if #waiting >= MOST_WAITING then
    J.halt(string.format("sent more than %d messages in one step. Look for messages that answer each other.", MOST_WAITING))
  end
  waiting[#waiting + 1] = { object, name, data, sender, J.script }
end

function J.each_message(visit)
  for _, message in ipairs(waiting) do
    if message[5] then visit(message[5], { message[2], message[3] }) end
  end
end

-- Drops what was sent by scripts whose memory was freed.
function J.drop_messages()
  local kept = {}
  for _, message in ipairs(waiting) do kept[#kept + 1] = (not message[5] or message[5].env) and message or nil end
  waiting = kept
end

function J.entry.post(object, name, data, sender) waiting[#waiting + 1] = { object, name, data, sender } end

local function hand_over(object, name, data, sender)
  local scripts = object.scripts or {}
  for index, script in ipairs(scripts) do
    local own = index < #scripts and J.copy("send", data) or data
    J.notify(script, "onMessage", name, own, sender)
    if script.messaged then J.notify(script, "on_message", hash(name), own == nil and {} or own, url(sender or object.id)) end
  end
end
J.entry.tell = hand_over

function J.take_messages()
  local due = waiting
  waiting = {}
  return due
end

function J.deliver_messages(due)
  for _, message in ipairs(due) do hand_over(message[1], message[2], message[3], message[4]) end
end

local function switch(enabled)
  return function(object, fragment)
    if not fragment then return M.setEnabled(object, enabled) end
    -- What the collider was is kept for its handle to answer with.
    object.muted = not enabled and (object.muted or { J.call(host.solid_summary, object.entity) }) or nil
    M.set(object, "collider", "visual_only", not enabled)
  end
end

local BUILT_IN = {
  enable = switch(true),
  disable = switch(false),
  acquire_input_focus = function(object)
    object.focused = true
    for _, script in ipairs(object.scripts or {}) do J.note_setup("focus", script, true) end
  end,
  release_input_focus = function(object) object.focused = false end,
  set_parent = function(object, _, message)
    J.globals.go.set_parent(J.face(object), message.parent_id, message.keep_world_transform ~= 0)
  end,
  apply_force = function(object, _, message)
    if message.position == nil then return M.addForce(object, message.force) end
    M.addForceAtPoint(object, message.force, message.position)
  end,
}

local msg = {}
J.globals.msg = msg

function msg.url(first, path, fragment)
  if path == nil and fragment == nil then return url(J.parse_url("msg.url", first)) end
  return url(J.parse_url("msg.url", path), fragment ~= nil and text("msg.url", fragment) or nil)
end

function msg.post(receiver, name, message)
  if receiver == nil then fail('msg.post needs a receiver, such as "." or "/id".') end
  name = text("msg.post's message id", name)
  message = message == nil and {} or J.copy("msg.post", J.table("msg.post's message", message))
  -- Defold's own sockets, such as "@render:", have nothing to receive them here.
  if type(receiver) == "string" and string.sub(receiver, 1, 1) == "@" then return end
  local object, fragment = J.resolve("msg.post", receiver)
  if BUILT_IN[name] then return BUILT_IN[name](object, fragment, message) end
  J.post(object, name, message, J.script.object.id)
end

-- Messages between scripts, delivered at the start of the next step.
local context = require "context"
local data = require "data"
local entry = require "entry"
local guards = require "guards"
local hooks = require "hooks"
local messages = {}

local MOST_WAITING = 100000
local waiting = {}

-- A message is its receiver, name, value and sender's id, and the script that sent it.
function messages.post(object, name, value, sender)
  if #waiting >= MOST_WAITING then
    guards.halt(string.format("sent more than %d messages in one step. Look for messages that answer each other.", MOST_WAITING))
  end
  waiting[#waiting + 1] = { object, name, value, sender, context.script }
end

function messages.each(visit)
  for _, message in ipairs(waiting) do
    if message[5] then visit(message[5], { message[2], message[3] }) end
  end
end

-- Drops what was sent by scripts whose memory was freed.
function messages.drop_freed()
  local kept = {}
  for _, message in ipairs(waiting) do kept[#kept + 1] = (not message[5] or message[5].env) and message or nil end
  waiting = kept
end

function entry.post(object, name, value, sender) waiting[#waiting + 1] = { object, name, value, sender } end

local function deliver(object, name, value, sender)
  local receivers = object.scripts
  for index = 1, receivers and #receivers or 0 do
    local script, own = receivers[index], index < #receivers and data.copy("send", value) or value
    guards.notify(script, "onMessage", name, own, sender)
    hooks.emit("message", script, name, own, sender)
  end
end
entry.tell = deliver

function messages.take()
  local due = waiting
  waiting = {}
  return due
end

function messages.deliver(due)
  for index = 1, #due do
    local message = due[index]
    deliver(message[1], message[2], message[3], message[4])
  end
end

return messages

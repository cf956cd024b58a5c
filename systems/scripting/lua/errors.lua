-- Errors, warnings and the call stack as scripts see them: with a script's line, and none of the library's frames.
local context = require "context"
local host = require "host"
local settings = require "settings"
local errors = {}
local getinfo, sub, type = debug.getinfo, string.sub, type

local DEEPEST = 1000
errors.REPORTED = "the script was stopped" -- a reason to stop that needs no further report
errors.OUT_OF_MEMORY = string.format("held too much memory; all scripts share %d MB. Look for a table or string that only grows.",
  settings.max_kilobytes // 1024)

function errors.fail(message, ...)
  error(select("#", ...) > 0 and string.format(message, ...) or message, 0)
end

-- Takes a result of debug.getinfo. Only scripts' chunks have names that start with @.
local function in_script(frame) return sub(frame.source, 1, 1) == "@" end
errors.in_script = in_script

local function script_frame(thread, wanted)
  for level = 0, DEEPEST do
    local frame = getinfo(thread, level, "Sl")
    if not frame then return nil end
    if in_script(frame) then wanted = wanted - 1 end
    if wanted == 0 then return frame end
  end
end

local warned = {}

-- Says each message once for each line.
function errors.warn(message)
  local frame = script_frame(coroutine.running(), 1)
  local place = frame and string.sub(frame.source, 2) .. ":" .. frame.currentline or context.script and context.script.program.file
  message = place and place .. ": " .. message
  if message and not warned[message] then
    warned[message] = true
    host.warn(message)
  end
end

-- A metatable for a kind of plain result, which warns when a script reads a field by a name that it does not have.
function errors.field_advisor(kind)
  local asked = {}
  return { __index = function(_, name)
    if type(name) ~= "string" or #name > 40 or asked[name] then return nil end
    asked[name] = true
    local advice = host.explain_field(kind, name)
    if advice then errors.warn(advice) end
  end }
end

function errors.getinfo(...)
  local thread, subject = ...
  if type(thread) ~= "thread" then thread, subject = coroutine.running(), ... end
  local frame
  if type(subject) == "function" then
    frame = getinfo(subject, "Sl")
  elseif not math.tointeger(subject) or math.tointeger(subject) < 0 then
    errors.fail("bad argument #1 to 'getinfo' (function or level expected)")
  elseif math.tointeger(subject) > 0 then
    frame = script_frame(thread, math.tointeger(subject))
    if not frame then return nil end
  end
  return frame and in_script(frame) and frame or getinfo(getinfo, "Sl")
end

function errors.traceback(message)
  local lines = { type(message) == "string" and message .. "\nstack traceback:" or "stack traceback:" }
  for level = 2, 40 do
    local frame = getinfo(level, "Sln")
    if frame and in_script(frame) then
      lines[#lines + 1] = string.format("\t%s:%d: in %s", frame.short_src, frame.currentline, frame.name or "a function")
    end
  end
  return table.concat(lines, "\n")
end

function errors.describe(value)
  if type(value) == "table" then value = rawget(value, "message") or "error() was given a table" end
  return type(value) == "string" and sub(value, 1, 2000) or type(value) == "number" and tostring(value)
    or "error() was given a " .. type(value) .. " value"
end

-- Finds the script's line. The library's own frames never count.
function errors.locate(problem, thread)
  if type(problem) == "userdata" then context.stop, context.interrupted = "interrupted", true end
  local place = { message = (string.gsub(errors.describe(problem), "^~?jostle/[%w_.]+:%d+: ", "")) }
  for level = 0, 60 do
    local frame = getinfo(thread or coroutine.running(), level, "Slf")
    if not frame then break end
    -- An error that code raised is an ordinary one, whatever its words.
    if not place.file and (frame.func == error or frame.func == assert) then place.raised = true end
    if in_script(frame) then
      local prefix = frame.short_src .. ":"
      local line, rest
      if sub(place.message, 1, #prefix) == prefix then
        line, rest = string.match(place.message, "^(%d+): (.*)", #prefix + 1)
      end
      if line or not place.file then place.file, place.line = sub(frame.source, 2), tonumber(line) or frame.currentline end
      if line then
        place.message = rest
        break
      end
    end
  end
  return place
end

-- The message handler for every call into a script.
function errors.handler(problem)
  local inner = context.rethrown
  context.rethrown = nil
  return inner and inner.problem == problem and inner.place or errors.locate(problem)
end

return errors

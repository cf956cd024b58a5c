-- The call stack as scripts see it, with none of the library's frames, and warnings that name a script's line.
local J, host = ...
local getinfo, type = debug.getinfo, type

local DEEPEST = 1000

local function is_scripts(frame) return string.sub(frame.source, 1, 1) == "@" end

local function script_frame(thread, wanted)
  for level = 0, DEEPEST do
    local frame = getinfo(thread, level, "Sl")
    if not frame then return nil end
    if is_scripts(frame) then wanted = wanted - 1 end
    if wanted == 0 then return frame end
  end
end

local warned = {}

-- Says each message once for each line.
function J.warn(message)
  local frame = script_frame(coroutine.running(), 1)
  local place = frame and string.sub(frame.source, 2) .. ":" .. frame.currentline or J.script and J.script.program.file
  message = place and place .. ": " .. message
  if message and not warned[message] then
    warned[message] = true
    host.warn(message)
  end
end

-- A metatable for a kind of plain result, which warns when a script reads a field by a name that it does not have.
function J.field_advisor(kind)
  local asked = {}
  return { __index = function(_, name)
    if type(name) ~= "string" or #name > 40 or asked[name] then return nil end
    asked[name] = true
    local advice = host.explain_field(kind, name)
    if advice then J.warn(advice) end
  end }
end

function J.getinfo(...)
  local thread, subject = ...
  if type(thread) ~= "thread" then thread, subject = coroutine.running(), ... end
  local frame
  if type(subject) == "function" then
    frame = getinfo(subject, "Sl")
  elseif not math.tointeger(subject) or math.tointeger(subject) < 0 then
    J.fail("bad argument #1 to 'getinfo' (function or level expected)")
  elseif math.tointeger(subject) > 0 then
    frame = script_frame(thread, math.tointeger(subject))
    if not frame then return nil end
  end
  return frame and is_scripts(frame) and frame or getinfo(getinfo, "Sl")
end

function J.traceback(message)
  local lines = { type(message) == "string" and message .. "\nstack traceback:" or "stack traceback:" }
  for level = 2, 40 do
    local frame = getinfo(level, "Sln")
    if frame and is_scripts(frame) then
      lines[#lines + 1] = string.format("\t%s:%d: in %s", frame.short_src, frame.currentline, frame.name or "a function")
    end
  end
  return table.concat(lines, "\n")
end

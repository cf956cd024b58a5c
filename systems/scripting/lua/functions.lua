-- Gives scripts the functions that Python declares. Each wrapper is generated on first use: see wrappers.py.
local G = require "globals"
local guards = require "guards"
local host = require "host"
local settings = require "settings"
local functions = { methods = {} }
local generated = {}

-- Takes a full name, such as "gameObject.getMass".
function functions.get(name)
  if not generated[name] then
    local source, binding = guards.call(host.generate, name)
    generated[name] = assert(load(source, "=jostle/functions"))(binding)
  end
  return generated[name]
end

-- Scripts can list a table's functions and keep them, so each has one lasting value from the start.
local function lazy(name)
  local wrapper
  return function(...)
    wrapper = wrapper or functions.get(name)
    return wrapper(...)
  end
end

for holder, name in string.gmatch(settings.functions, "(%S+)%.(%S+)") do
  if holder == "gameObject" then
    functions.methods[name] = true
  elseif holder ~= "host" then
    G[holder] = rawget(G, holder) or {}
    G[holder][name] = lazy(holder .. "." .. name)
  end
end

setmetatable(host, { __index = function(_, name)
  host[name] = host.bind(name)
  return rawget(host, name)
end })

return functions

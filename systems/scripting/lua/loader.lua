-- The library's own `require`. It lives in the state's real globals, which no script can reach.
local fetch, host, settings = ...
local LOADING = {}
-- `globals` is what scripts see, and `entry` holds the functions that Python calls.
local loaded = { host = host, settings = settings, globals = {}, entry = {} }

function require(name)
  if loaded[name] == LOADING then error("the Lua module " .. name .. " needs itself, or failed to load", 0) end
  if loaded[name] == nil then
    loaded[name] = LOADING
    local code, metered = fetch(name)
    local chunk = assert(load(code, "=" .. name))
    if metered then chunk = chunk(require("guards").check_in) end
    loaded[name] = chunk() or true
  end
  return loaded[name]
end

return require "main"

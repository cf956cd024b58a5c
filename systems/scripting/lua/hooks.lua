-- Lets a module above react to what happens in one below, which does not name it.
local hooks = {}
local listeners = {}

function hooks.on(event, listener)
  listeners[event] = listeners[event] or {}
  table.insert(listeners[event], listener)
end

function hooks.emit(event, ...)
  local list = listeners[event]
  for index = 1, list and #list or 0 do list[index](...) end
end

return hooks

-- game.state, and its passage from one scene to the next.
local args = require "arguments"
local context = require "context"
local data = require "data"
local entry = require "entry"
local G = require "globals"
local host = require "host"
local ordering = require "ordering"
require "functions"

---@class game
---@field state table # Shared by all scripts. Its plain data outlives a restart or a change of scene.
setmetatable(G.game, {
  __metatable = false,
  __index = function(_, name) return name == "state" and context.game_state or nil end,
  __newindex = function(own, name, value)
    if name == "state" then context.game_state = args.table("game.state", value) else rawset(own, name, value) end
  end,
})

function entry.set_state(state) context.game_state = state end

-- An entry that cannot be copied is left out, with a warning, and the others are kept.
function entry.get_state(warn)
  local state = {}
  for _, key in ipairs(ordering.keys(context.game_state)) do
    local function lost(what)
      if warn then host.warn(string.format("game.state[%s] did not outlive the scene whole: %s", args.show(key), what)) end
    end
    local ok, copy = pcall(data.export, "game.state", { [key] = rawget(context.game_state, key) }, function(kind)
      lost("it holds a " .. kind .. ". Keep only plain data there.")
    end)
    if ok then state[key] = copy[key] else lost(tostring(copy)) end
  end
  return state
end

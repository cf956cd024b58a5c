-- Loads a feature's Lua when a script first reads one of its globals, or defines one of its callbacks.
local context = require "context"
local G = require "globals"
local guards = require "guards"
local host = require "host"
local ordering = require "ordering"
local settings = require "settings"
local features = {}
local pending = settings.feature_of_name

function features.load_for(name)
  local feature = pending[name]
  if feature then
    -- No script counts as running meanwhile: a stop would leave the feature half loaded for all the others.
    local script = context.script
    local _ <close> = setmetatable({}, { __close = function() context.script = script end })
    context.script = nil
    guards.call(host.install_feature, feature)
    require(feature)
    pending[name] = nil
  end
end

function features.load_all()
  for _, name in ipairs(ordering.keys(pending)) do features.load_for(name) end
end

setmetatable(G, { __index = function(_, name)
  if not pending[name] then return nil end
  features.load_for(name)
  return rawget(G, name)
end })

return features

-- Input holds still within a step, so a thousand scripts that ask the same question ask Python once.
local context = require "context"
local guards = require "guards"
local step_cache = {}
local step, answers = nil, nil

function step_cache.get(binding, ...)
  if step ~= context.step then step, answers = context.step, {} end
  answers[binding] = answers[binding] or {}
  local known, key = answers[binding], select("#", ...) == 1 and ... or table.concat({ ... }, "\0")
  if known[key] == nil then known[key] = guards.call(binding, ...) end
  return known[key]
end

return step_cache

-- Input holds still within a step, so a thousand scripts that ask the same question ask Python once.
local context = require "context"
local guards = require "guards"
local step_cache = {}
local step, answers = nil, nil

local function begin(binding)
  if step ~= context.step then step, answers = context.step, {} end
  answers[binding] = {}
  return answers[binding]
end

function step_cache.get(binding, name)
  local known = step == context.step and answers[binding] or begin(binding)
  if known[name] == nil then known[name] = guards.call(binding, name) end
  return known[name]
end

return step_cache

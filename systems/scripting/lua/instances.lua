-- The list of script instances, and how they are switched off. An instance is one program on one object.
local hooks = require "hooks"
local instances = {}

instances.all = {}
instances.programs = setmetatable({}, { __mode = "k" })
instances.stale = false -- whether the lists of instances hold retired ones, or are out of order

function instances.switch_off(script, free)
  script.off, script.running, instances.stale = true, false, true
  hooks.emit("switched_off", script)
  if free then
    -- The script's own closures may still hold its globals, so they are emptied too.
    for name in next, script.env or {} do script.env[name] = nil end
    script.env, script.self, script.last_called = nil, {}, nil
  end
end

function instances.retire(object)
  for _, script in ipairs(object.scripts or {}) do
    script.retired = true
    instances.switch_off(script)
  end
  object.scripts = nil
end

-- Switches off every copy of a file, and those yet to start, until the file is reloaded.
function instances.ban(program)
  program.banned = true
  for _, copy in ipairs(instances.all) do
    if copy.program == program and not copy.off then instances.switch_off(copy) end
  end
end

return instances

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

function instances.copies_of(program)
  local copies = {}
  for _, script in ipairs(instances.all) do copies[#copies + 1] = script.program == program and script or nil end
  return copies
end

-- With `ban`, copies that start later are switched off too, until the file is reloaded.
function instances.switch_off_copies(program, ban)
  program.banned = program.banned or ban
  for _, copy in ipairs(instances.copies_of(program)) do
    if not copy.off then instances.switch_off(copy) end
  end
end

return instances

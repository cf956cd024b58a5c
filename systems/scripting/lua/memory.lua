-- When memory runs out, finds who holds the most: the script that happens to be running may be innocent.
local J, host = ...

local MOST_VISITS = 200000

J.out_of_memory = string.format("held too much memory; all scripts share %d MB. Look for a table or string that only grows.",
  J.max_kilobytes // 1024)

-- Roughly the bytes that a value leads to. The count stops early, at a weight that only a hog reaches.
local function weigh(root, seen)
  local stack, bytes, visits = { root }, 0, 0
  local function visit(value)
    local kind = type(value)
    visits = visits + 1
    if kind == "string" then
      bytes = bytes + #value
    elseif (kind == "table" or kind == "function" or kind == "thread") and not seen[value] and not J.rank[value] then
      seen[value], stack[#stack + 1] = true, value
    end
  end
  while #stack > 0 do
    local value = table.remove(stack)
    if type(value) == "table" then
      for key, entry in next, value do
        visit(key)
        visit(entry)
        if visits > MOST_VISITS then return math.max(bytes, J.max_kilobytes * 256) end
      end
    elseif type(value) == "thread" then
      bytes = bytes + 1000
    elseif string.sub(debug.getinfo(value, "S").source, 1, 1) == "@" then
      for index = 1, debug.getinfo(value, "u").nups do visit((select(2, debug.getupvalue(value, index)))) end
    end
  end
  return bytes + visits * 16
end

-- Frees the biggest holder. Returns a reason to stop if that is the running script.
function J.evict()
  local seen = { [J.globals] = true, [J.state] = true }
  for _, library in next, J.globals do seen[library] = true end
  local heaviest, most = J.script, J.max_kilobytes * 64
  for _, script in ipairs(J.scripts) do
    local weight = script.off and 0 or weigh({ script.env, script.self, script.object.vars }, seen)
    if weight > most then heaviest, most = script, weight end
  end
  for key, value in next, J.state do
    if weigh({ value }, seen) > most then
      J.state[key], heaviest = nil, J.script
    end
  end
  for path, module in next, J.modules do
    if weigh({ module, J.module_globals(path) }, seen) > most then
      J.drop_module(path)
      heaviest = J.script
    end
  end
  if heaviest == J.script then return J.out_of_memory end
  J.switch_off(heaviest, true)
  host.report_error(heaviest.object.id, heaviest.program.file, 0, "memory", J.out_of_memory .. " The script is switched off.")
end

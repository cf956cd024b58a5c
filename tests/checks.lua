-- Put before each checked script, on one line.
local V, W, world = vmath.vector3, bullet3d.world, bullet3d.get_world();
local function fail(text, ...) error(string.format(text, ...), 3) end
local function same(got, wanted) if got ~= wanted then fail("got %s, not %s", got, wanted) end end
local function near(got, wanted, tolerance)
  local gap = type(got) == "number" and math.abs(got - wanted) or vmath.length(got - wanted)
  if not (gap <= (tolerance or 2e-3)) then fail("got %s, not %s", got, wanted) end
end
local function raises(words, fn, ...)
  local ok, problem = pcall(fn, ...)
  if ok or not string.find(problem, words, 1, true) then fail("wanted an error with %q, got %s", words, problem) end
end
local function get(id) return gameObject.getObject(id) end
local function handle(id) return bullet3d.get_collision_object("/" .. id) end
local function ids(list)
  local names = {}
  for index, entry in ipairs(list) do
    names[index] = type(entry) == "string" and entry or bullet3d.collision_object.get_id(entry.object or entry)
  end
  return table.concat(names, " ")
end
local function wait(steps) timer.wait(steps / 60) end

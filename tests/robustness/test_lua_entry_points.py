"""Every Lua function, called with hostile arguments from every kind of callback.

Set JOSTLE_FUZZ to a number of rounds to run for longer.
"""

import json
import os

import pytest

from support import ball, block, cube, floor, lua, trigger

ROUNDS = int(os.environ.get("JOSTLE_FUZZ", 1))
FUZZER = """
local V, nan, inf = vmath.vector3, 0 / 0, 1 / 0
local pool, entries, dead, dead_handle = {}, {}
local LEFT_OUT = { restart = true, quit = true, setPaused = true, wait = true, randomseed = true }

local function collect(prefix, module)
  for name, value in pairs(module) do
    if type(value) == "function" and not LEFT_OUT[name] then entries[#entries + 1] = { prefix .. name, value } end
    if type(value) == "table" and name ~= "state" then collect(prefix .. name .. ".", value) end
  end
end

local function snapshot()
  local parts = {}
  for _, id in ipairs({ "cube", "ball", "zone", "pair", "left" }) do
    local object = gameObject.getObject(id)
    if object then
      parts[#parts + 1] = tostring(object.getWorldPosition()) .. object.getWorldRotation() .. object.getScale()
        .. object.getLinearVelocity() .. object.getAngularVelocity() .. object.getMass() .. #object.getChildren()
    end
  end
  return table.concat(parts) .. physics.get_gravity() .. bullet3d.world.get_collision_object_count(bullet3d.get_world())
end

local function sound(value, depth)
  if type(value) ~= "table" or depth > 3 then return type(value) ~= "userdata" end
  for _, inner in pairs(value) do
    if not sound(inner, depth + 1) then return false end
  end
  return true
end

local function fuzz()
  for _ = 1, properties.calls do
    local entry, arguments, count = entries[math.random(#entries)], {}, math.random(0, 5)
    for index = 1, count do arguments[index] = pool[math.random(#pool + 3)] end
    -- A right first argument lets the wrong ones get further in.
    if math.random() < 0.8 then
      if entry[1]:find("world%.") then arguments[1] = bullet3d.get_world()
      elseif entry[1]:find("shape%.") then arguments[1] = pool.shape
      elseif entry[1]:find("^bullet3d%..*%.") then arguments[1] = pool.handle
      elseif entry[1]:find("^tween") or entry[1]:find("^go%.[gsa]...?$") then arguments[1] = "cube" end
    end
    local before = snapshot()
    local results = table.pack(pcall(entry[2], table.unpack(arguments, 1, count)))
    game.state.calls = game.state.calls + 1
    if not sound(results, 0) then print("FAULT", entry[1], "gave a Python object") end
    if not results[1] then
      game.state.refused = game.state.refused + 1
      local message = tostring(results[2])
      if message:find("jostle/", 1, true) or message:find("a bug", 1, true) then print("FAULT", entry[1], message) end
      if message:find("0x" .. ("%x"):rep(9)) then print("FAULT", entry[1], "showed an address:", message) end
      if snapshot() ~= before then print("FAULT", entry[1], "failed, but changed the game:", message) end
    end
  end
end

function init()
  game.state.calls, game.state.refused = 0, 0
  gameObject.registerForCollisions()
  dead = gameObject.spawn("crate", V(0, 50, 0))
  dead_handle = bullet3d.get_collision_object(dead.getId())
  dead.destroy()
  local loop = {}
  loop.again = loop
  pool = {
    nan, inf, -inf, 1e300, 1e9, -1, 0, 1, 0.5, 2, 1e-300, math.maxinteger, math.mininteger, true, false, "", "\\0\\xff", "cube",
    "/ball", "crate", "#crate", "body", "shape", "collider", "transform", "material", "water", "joint", "script", "mass", "size",
    "position", "position.x", "scale", "type", "parent", "trigger", "a.b.c", "space", "once_forward", "linear", string.rep("x", 20000),
    {}, { 1 }, { 1, 2, 3 }, { nan, 0, 0 }, { x = 1, y = "2" }, { {} }, { [true] = 1 }, { [1.5] = 1 }, loop, V(), V(1, 2, 0), V(1e9), V(nan),
    V(1e-200), vmath.quat(), vmath.quat(0, 0, 0, 0), vmath.vector4(1), hash("cube"), msg.url(), print, coroutine.create(print),
    { type = 0, diameter = 1e9 }, { type = 1, dimensions = V(1e-9) }, { type = 3, vertices = { V(), V(), V(), V() } },
    { type = 2, diameter = 1, height = 1, target_rotation = vmath.quat_rotation_z(3) }, { lower = V(-1e9), upper = V(1e9) },
    { ignore = dead_handle }, { force = V(nan) }, { type = "sphere", radius = 1e6 }, dead, dead_handle, gameObject.getObject("ball"),
    bullet3d.get_world(), bullet3d.get_collision_object("zone"),
  }
  pool.handle = bullet3d.get_collision_object("cube")
  pool.shape = bullet3d.collision_object.get_shape(bullet3d.get_collision_object("pair"), 1)
  for _, name in ipairs({ "bullet3d", "go", "vmath", "msg", "physics", "factory", "timer", "tween", "input", "game", "audio", "draw" }) do
    collect(name .. ".", _G[name])
  end
  entries[#entries + 1], entries[#entries + 2] = { "hash", hash }, { "require", require }
  for name in properties.methods:gmatch("%S+") do
    for _, target in ipairs({ dead, gameObject.getObject("cube"), gameObject.getObject("left") }) do
      entries[#entries + 1] = { "gameObject." .. name, target[name] }
    end
  end
  fuzz()
  timer.delay(0.1, false, fuzz)
  timer.run(function() timer.wait(0.05) fuzz() end)
  tween.to(gameObject, "scale", 1, 0.2, { onComplete = fuzz })
  bullet3d.world.cast_ray_async(bullet3d.get_world(), V(), V(1), fuzz)
  gameObject.send("go")
end

local function once(name)
  _G[name] = function() _G[name] = nil fuzz() end
end
for _, name in ipairs({ "update", "lateUpdate", "fixed_update", "onMessage", "on_message", "onDestroy", "onCollisionEnter",
  "onCollisionExit", "onTriggerEnter", "onTriggerExit" }) do once(name) end
"""


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_a_bad_call_is_explained_and_changes_nothing(play, seed):
    names = play({"script": lua("")}).simulation.scripts._host.lua.enter(b"names")[1].decode()
    game = play(
        floor(),
        cube(position=(3, 0.5, 0)),
        ball(position=(6, 0.5, 0)),
        trigger(position=(0, 0.5, 0)),
        {"id": "pair", "position": [-5, 1, 0], "body": {}, "collider": {"compound": True}, "children": [block("left")]},
        ball("fuzzer", script=lua(FUZZER, calls=250, methods=names)),
        prefabs={"crate": cube()},
        seed=seed,
        errors=True,
    )
    game.step(20)
    for fuzzer in game.objects():
        if fuzzer.id == "fuzzer":
            fuzzer.destroy()
    game.step(5)
    report = game.report()
    assert [line for line in report["log"] if line.startswith("FAULT")] == []
    assert [
        error for error in report["script_errors"] if "jostle/" in error["message"] or "a bug" in error["message"]
    ] == []
    assert game.state["calls"] > game.state["refused"] > game.state["calls"] / 3
    json.dumps(report, allow_nan=False)

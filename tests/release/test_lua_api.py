"""The Lua of the release: its names, each function in use, and its callbacks."""

import re

import jostle
from jostle.components import Script
from support import NO_GRAVITY, ball, block, floor, trigger

LIBRARIES = "string table math utf8 coroutine os debug"
MODULES = "gameObject input game timer tween audio draw vmath bullet3d go msg physics factory bit"
GLOBALS = """assert collectgarbage error getmetatable ipairs load next pairs pcall print rawequal rawget rawlen rawset select
setmetatable tonumber tostring type xpcall unpack loadstring require hash pprint properties _G _VERSION"""


def ended(game, steps):
    game.step(steps)
    assert not (errors := game.report()["script_errors"]), errors[0]["message"]
    return game.state


def annotated(command, folder):
    """The members of each module, from the annotations that a new game gets for its editor."""
    assert command("new", folder)[0] == 0
    text = (folder / ".jostle/jostle.lua").read_text("utf-8")
    classes = re.findall(r"^---@class \S+\n((?:--.*\n)+)([\w.]+) = \{\}", text, re.MULTILINE)
    return {f"{module}.{name}" for body, module in classes for name in re.findall(r"@field (\w+)", body)}


def test_lua_names(as_released, command, tmp_path, freezing, frozen):
    names = {*GLOBALS.split(), *annotated(command, tmp_path / "new")} if freezing else frozen("lua_names")
    lines = [
        f'game.state["{name}"] = describe({name})'
        for name in sorted(names)
        if name.split(".")[0] not in LIBRARIES.split()
    ]
    source = f"""local function describe(value) return type(value) == "number" and value or type(value) end
        for name, library in pairs({{ {", ".join(f"{name} = {name}" for name in LIBRARIES.split())} }}) do
          for key, value in pairs(library) do game.state[name .. "." .. key] = type(value) end
        end {" ".join(lines)}"""
    with jostle.Game({"objects": [{"script": {"source": source}}]}) as game:
        as_released(ended(game, 0))


def test_lua_calls(folder, as_released, frozen):
    with jostle.Game.load(folder / "yard.json") as game:
        game.input.feed_tables([{"step": 1, "press": "jump", "mouse": [80, 45], "look": [1, 2], "scroll": 3}])
        game.object("ball").add(Script(file="calls.lua", properties={"speed": 8}))
        seen = ended(game, 100)
        assert game.finished and game.object_named("puck")
    as_released({key: value for key, value in seen.items() if " " in key})
    functions = {name for name, kind in frozen("lua_names").items() if kind == "function" and "." in name}
    assert {name for name in functions if name.split(".")[0] in MODULES.split() and f"{name} 1" not in seen} == set()


def test_easings_and_playbacks(as_released, frozen):
    constants = [name for name in frozen("lua_names") if re.match(r"go\.[A-Z]", name)]
    starts = {
        name: f'go.animate(".", "position.x", {playback}, 1, {easing}, 1 / 6)'
        for name in constants
        for playback, easing in [("go.PLAYBACK_ONCE_FORWARD", name) if "EASING" in name else (name, "go.EASING_LINEAR")]
    }
    for side in ("in", "out", "in_out", "out_in"):
        for curve in ("quad", "cubic", "quart", "quint", "sine", "expo", "circ", "elastic", "back", "bounce"):
            starts[f"{side}_{curve}"] = f'tween.to(gameObject, "position.x", 1, 1 / 6, {{ easing = "{side}_{curve}" }})'
    seen = {name: [] for name in starts}
    with jostle.Game(
        {
            "objects": [
                {"id": name, "script": {"source": f"function init() {code} end"}} for name, code in starts.items()
            ]
        }
    ) as game:
        for _ in range(4):
            ended(game, 3)
            for name, values in seen.items():
                values.append(game.object(name).position.x)
    as_released(seen)


CALLBACKS = """
local function note(name, value) game.state[name] = game.state[name] or value end
local function kinds(record)
  local found = {}
  for key, value in pairs(record) do found[key] = (type(value) == "number" or type(value) == "table") and type(value) or value end
  return found
end
function init(self) gameObject.registerForCollisions() gameObject.send("hello", { n = 1 }) msg.post(".", "acquire_input_focus") end
function onMessage(name, data, sender) note("onMessage", { name, data, sender }) end
function onCollisionEnter(other, impact) note("onCollisionEnter", { kinds(other), math.floor(impact.speed + 0.5) }) end
function on_message(self, id, message, sender) note(tostring(id), { kinds(message), message.other_id, message.own_group }) end
function on_input(self, id, action) note("on_input " .. tostring(id), action) end
"""
CONTACTS = ("onCollisionExit", "onTriggerEnter", "onTriggerExit")
PHASES = ("fixed_update", "update", "lateUpdate", "late_update")


def test_callbacks(folder, as_released):
    source = CALLBACKS + "".join(f'function {name}(other) note("{name}", kinds(other)) end\n' for name in CONTACTS)
    phases = [
        {"source": f'function {name}(self, dt) if game.getStep() == 1 then print("{name}", dt) end end'}
        for name in PHASES
    ]
    endings = [{"source": f'function {name}(self) print("{name}") end'} for name in ("onDestroy", "final")]
    snap = {"source": "function onMessage(name, data) game.state[name] = data.force > 0 end"}
    objects = [
        floor(),
        trigger(position=(0, 2.5, 0), size=(1, 0.5, 1)),
        ball(
            position=(0, 4, 0),
            body={"velocity": [0, -6, 0]},
            collider={"restitution": 1},
            script=[{"source": source}, *phases, *endings],
        ),
        ball("bob", (9, 9, 0), body={"velocity": [9, 0, 0]}, joint={"a": "bob", "break_force": 1}, script=snap),
    ]
    with jostle.Game({"physics": NO_GRAVITY, "objects": objects}, engine="rapier") as game:
        game.input.feed_tables([{"step": 2, "press": "space"}, {"step": 3, "mouse": [5, 6]}])
        game.step(45)
        game.object("ball").destroy()
        as_released(ended(game, 1) | {"log": game.report()["log"]})


def test_posted_commands():
    source = """function init()
      msg.post("/off", "disable") msg.post("/on", "enable") msg.post("/ghost#collisionobject", "disable")
      msg.post("/ball", "apply_force", { force = vmath.vector3(60, 0, 0), position = vmath.vector3(0, 0.5, 0) })
      msg.post("/on", "set_parent", { parent_id = hash("/ghost"), keep_world_transform = 0 })
      msg.post(".", "acquire_input_focus") msg.post(".", "release_input_focus")
    end
    function on_input() error("It has no focus.") end"""
    objects = [
        {"id": "off"},
        {"id": "on", "enabled": False},
        block("ghost", (5, 0, 0)),
        ball(body={"mass": 1}, script={"source": source}),
    ]
    with jostle.Game({"physics": NO_GRAVITY, "objects": objects}) as game:
        game.input.feed_tables([{"step": 1, "press": "space"}])
        ended(game, 1)
        assert [thing.enabled for thing in game.objects()] == [False, True, True, True]
        assert game.object("on").world_position == (5, 0, 0) and not game.queries.overlap_point((5, 0, 0))
        assert round(game.object("ball").velocity.x, 3) == 1

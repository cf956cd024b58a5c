import time

import pytest

import jostle
from jostle.runtime.reload import reloader as reload
from jostle.runtime.reload.reloader import Reloader
from support import near

SCENE = """
[physics]
gravity = [0, 0, 0]

[prefabs]
shot = "shot.toml"

[[objects]]
id = "ball"
shape = { type = "sphere", radius = 0.5 }
body = { velocity = [1, 0, 0], lock_2d = true }
script = { file = "ball.lua", properties = { speed = 1, size = 1 } }

[[objects]]
id = "wall"
position = [0, 10, 0]
shape = { type = "cube" }
"""
SHOT = 'shape = { type = "sphere" }\nscript = { source = "", properties = { power = 1, range = 1 } }\n'
COUNTER = """
local count, stride = 0, 1
total = 0
function init() print("init") end
function update()
  count, total = count + stride, total + 1
  game.state.seen = { "old", count, total }
end
"""


class Live:
    def __init__(self, folder, engine, files):
        self.folder = folder
        for name, text in {"main.toml": SCENE, "shot.toml": SHOT, "ball.lua": COUNTER, **files}.items():
            (folder / name).write_text(text)
        self.game = jostle.Game.load(folder, engine=engine)
        self.reloader = Reloader(self.game)

    def save(self, name, old, new):
        """Returns once the watcher has seen it."""
        path = self.folder / name
        text = path.read_text() if path.exists() else ""
        assert old in text
        path.parent.mkdir(exist_ok=True)
        path.write_text(text.replace(old, new, 1) if old else text + new)
        deadline = time.monotonic() + 20
        while name not in self.reloader.poll():
            assert time.monotonic() < deadline, f"{name} was never reloaded"
            time.sleep(0.01)

    def seen(self):
        self.game.step()
        return self.game.state["seen"]


@pytest.fixture
def live(tmp_path, monkeypatch):
    monkeypatch.setattr(reload, "GRACE", 0.05)
    started = []

    def start(engine=None, **files):
        started.append(Live(tmp_path, engine, {name.replace("_", "."): text for name, text in files.items()}))
        return started[-1]

    yield start
    for each in started:
        each.reloader.close()
        each.game.close()


def test_a_saved_script_swaps_its_code_and_keeps_its_variables(live):
    run = live()
    run.game.step(9)
    run.save("ball.lua", '"old"', '"new"')
    assert run.seen() == ["new", 10, 10]
    run.save("ball.lua", "0, 1", "0, 5")
    assert run.seen() == ["new", 15, 11]
    assert (list(run.game.journal.log), run.game.rewindable) == (["init"], False)


def test_a_broken_script_shows_its_line_and_the_old_code_runs_on(live):
    run = live()
    run.save("ball.lua", "total = 0", "total = = 0")
    assert run.reloader.problem.startswith("ball.lua:3:")
    assert run.seen() == ["old", 1, 1] and run.game.rewindable
    run.save("ball.lua", "= = 0", "= 0")
    assert run.reloader.problem is None


def test_a_script_that_fails_while_loading_leaves_the_old_one_whole(live):
    run = live()
    run.game.step(4)
    run.save("ball.lua", "", "error('late')")
    assert [error.message for error in run.game.journal.errors.values()] == ["late"]
    assert run.seen() == ["old", 5, 5]
    run.save("ball.lua", "error('late')", " ")
    assert run.seen() == ["old", 6, 6] and not run.game.journal.errors


def test_a_script_that_began_broken_starts_when_it_is_mended(live):
    run = live(ball_lua=COUNTER + "end")
    run.game.step(3)
    run.save("ball.lua", "end\nend", "end")
    assert run.seen() == ["old", 1, 1] and list(run.game.journal.log) == ["init"]


def test_a_timer_and_the_new_code_share_their_variables(live):
    source = """
    local ticks = 0
    function init() timer.delay(0, true, function() ticks = ticks + 1 end) end
    function update() game.state.seen = { "old", ticks } end"""
    run = live(ball_lua=source)
    run.game.step(3)
    run.save("ball.lua", '"old"', '"new"')
    assert run.seen() == ["new", 4]


def test_a_saved_module_reaches_the_scripts_that_hold_it(live):
    run = live(
        ball_lua="local lib = require('lib')\nfunction update() game.state.seen = lib.word() end",
        lib_lua="local M = {}\nfunction M.word() return 'old' end\nreturn M",
    )
    assert run.seen() == "old"
    run.save("lib.lua", "old", "new")
    assert run.seen() == "new"


def test_a_saved_module_keeps_its_variables_unless_their_starts_changed(live):
    run = live(
        ball_lua="local lib, config = require('lib'), require('config')\n"
        "function update() config.used = config.used + 1 game.state.seen = { lib.tick(config.speed, config.used) } end",
        config_lua="return { speed = 1, used = 0 }",
        lib_lua="""local M, calls = { score = 0 }, 0
        function M.tick(...)
            calls, M.score, total = calls + 1, M.score + 10, total + 100
            return "old", calls, M.score, total, ...
        end
        total = 0
        return M""",
    )
    assert run.seen() == ["old", 1, 10, 100, 1, 1]
    run.save("lib.lua", "old", "new")
    run.save("config.lua", "speed = 1", "speed = 7")
    assert run.seen() == ["new", 2, 20, 200, 7, 2]
    run.save("lib.lua", "score = 0 }, 0", "score = 500 }, 50")
    assert run.seen() == ["new", 51, 510, 300, 7, 3]


@pytest.mark.parametrize("home", ["ball.lua", "lib.lua"])
def test_instances_of_a_saved_class_get_its_new_methods(live, home):
    classes = """local kinds = { Dog = { made = 0 } }
    local Dog = kinds.Dog
    Dog.__index = Dog
    function Dog.new() Dog.made = Dog.made + 1 return setmetatable({}, Dog) end
    function Dog:say() return "old" end
    function Dog:gone() end
    """
    user = """local rex
    function init() rex = kinds.Dog.new() end
    function update()
        game.state.seen = { rex:say(), rex.made, rex.gone ~= nil, getmetatable(kinds.Dog.new()) == getmetatable(rex) }
    end"""
    first = classes if home == "ball.lua" else "local kinds = require('lib')\n"
    run = live(ball_lua=first + user, lib_lua=classes + "return kinds")
    assert run.seen() == ["old", 1, True, True]
    run.save(home, 'old" end\n    function Dog:gone() end', 'new" end')
    assert run.seen() == ["new", 2, False, True]


def test_a_state_machine_stays_in_its_state_and_gets_the_new_code(live):
    run = live(
        ball_lua="""local states = { idle = { run = function() return "idle" end }, walk = { run = function() return "walk" end } }
        local function rest() return "rest" end
        local function hunt() return "hunt" end
        local state, mood = states.idle, rest
        function init() state, mood = states.walk, hunt end
        function update() game.state.seen = { states.idle.run(), states.walk.run(), state.run(), mood(), rest() } end"""
    )
    assert run.seen() == ["idle", "walk", "walk", "hunt", "rest"]
    for old, new in (("", "2"), ("2", "3")):
        run.save("ball.lua", f'"walk{old}"', f'"walk{new}"')
        run.save("ball.lua", f'"hunt{old}"', f'"hunt{new}"')
        assert run.seen() == ["idle", f"walk{new}", f"walk{new}", f"hunt{new}", "rest"]


def test_a_module_saved_without_its_return_is_named_and_reloads_once_mended(live):
    run = live(
        ball_lua="local lib = require('lib')\nfunction update() game.state.seen = lib.word() end",
        lib_lua="local M = {}\nfunction M.word() return 'old' end\nreturn M",
    )
    run.save("lib.lua", "return M", "-- unfinished")
    assert run.seen() == "old"
    assert ["no longer returns" in error.message for error in run.game.journal.errors.values()] == [True]
    run.save("lib.lua", "'old' end\n-- unfinished", "'new' end\nreturn M")
    assert run.seen() == "new"


def test_on_reload_may_restart_the_game(live):
    run = live()
    run.game.step(30)
    run.save("ball.lua", "", "function on_reload() game.restart() print(gameObject.getName()) end")
    run.game.step()
    assert list(run.game.journal.log) == ["init", "ball", "init"] and not run.game.journal.errors
    assert run.game.object("ball").position == near((0, 0, 0))


def test_a_saved_scene_changes_what_differs_and_nothing_else(live, engine):
    run = live(engine)
    game, simulation = run.game, run.game.simulation
    game.step(60)
    game.object("ball").set("collider", "friction", 0.9)
    run.save("main.toml", "radius = 0.5", "radius = 1")
    run.save("main.toml", "[0, 10, 0]", "[0, 20, 0]")
    run.save("main.toml", "[0, 0, 0]", "[0, -6, 0]")
    ball = game.object("ball")
    assert (ball.mass, ball.get("collider", "friction")) == (near(4188.79, 0.01), 0.9)
    assert (ball.position, game.object("wall").position) == (near((1, 0, 0)), (0, 20, 0))
    game.step(60)
    assert ball.velocity == near((1, -6, 0), 0.01)
    assert game.simulation is simulation and game.state["seen"] == ["old", 120, 120] and not game.rewindable
    game.restart()
    assert (game.object("ball").position, game.object("wall").position) == ((0, 0, 0), (0, 20, 0))


def test_objects_come_go_and_come_back(live, engine):
    run = live(engine)
    extra = '[[objects]]\nid = "new"\nparent = "wall"\nscript = { source = "function final() print(1) end" }\n'
    for _ in range(2):
        run.save("main.toml", "", extra)
        assert run.game.object("new").world_position == (0, 10, 0)
        run.save("main.toml", extra, "\n")
        assert [each.id for each in run.game.objects()] == ["ball", "wall"]
    assert list(run.game.journal.log) == ["init", "1", "1"] and run.reloader.problem is None


def test_what_the_game_destroyed_stays_destroyed(live):
    run = live()
    run.game.object("wall").destroy()
    run.game.step()
    run.save("main.toml", "[0, 10, 0]", '[0, 20, 0]\nchildren = [{ id = "sign" }]')
    assert [each.id for each in run.game.objects()] == ["ball"] and run.reloader.problem is None


def test_a_changed_property_reaches_the_running_script(live):
    run = live(ball_lua="properties.size = 7\nfunction update() game.state.seen = properties end")
    run.save("main.toml", "speed = 1", "speed = 2")
    assert run.seen() == {"speed": 2, "size": 7}


def test_a_changed_property_reaches_self(live):
    run = live(ball_lua="go.property('speed', 0)\nfunction update(self) game.state.seen = self.speed end")
    run.save("main.toml", "speed = 1", "speed = 2")
    assert run.seen() == 2


def test_a_saved_prefab_changes_spawned_instances_and_later_ones(live):
    run = live()
    early = run.game.spawn_prefab("shot", (5, 5, 0), properties={"power": 9})
    run.save("shot.toml", '"sphere" }', '"sphere", radius = 2 }\nposition = [1, 1, 0]')
    run.save("shot.toml", "range = 1", "range = 3")
    assert (early.get("shape", "radius"), early.position) == (2, (5, 5, 0))
    assert dict(early.get("script", "properties")) == {"power": 9, "range": 3}
    assert run.game.spawn_prefab("shot").get("shape", "radius") == 2


@pytest.mark.parametrize(("name", "value"), [("scale", 0.5), ("rate", 30), ("bounce_threshold", 3), ("threads", 2)])
def test_a_setting_that_cannot_change_live_restarts(live, name, value):
    run = live()
    run.game.step(60)
    with pytest.raises(jostle.JostleError, match=f"^physics.{name}: cannot change"):
        setattr(run.game.physics, name, value)
    run.save("main.toml", "[physics]", f"[physics]\n{name} = {value}")
    assert (getattr(run.game.physics, name), run.game.object("ball").position) == (value, (0, 0, 0))


def test_a_saved_group_table_applies(live, engine):
    grouped = SCENE.replace("shape =", "collider = { group_id = 1 }\nshape =").replace("[0, 10, 0]", "[2, 0, 0]")
    run = live(engine, main_toml=grouped)
    run.save("main.toml", "", "[[collision_groups]]\ngroup_id = 1\ndisabled_pairs = [[0, 0]]")
    run.game.step(240)
    assert run.game.object("ball").position == near((4, 0, 0), 0.01)


@pytest.mark.parametrize(("new", "words"), [("radius = -1", "radius: got -1"), ("radius = ", "line 10")])
def test_a_broken_scene_leaves_the_game_running(live, new, words):
    run = live()
    run.save("main.toml", "radius = 0.5", new)
    assert words in run.reloader.problem
    assert run.seen() == ["old", 1, 1] and run.game.rewindable
    run.save("main.toml", new, "radius = 0.5 ")
    assert run.reloader.problem is None and run.game.rewindable


def test_a_scene_waits_for_the_script_that_it_names(live):
    run = live()
    run.save("main.toml", "", 'script = "later/wall.lua"')
    assert "later/wall.lua" in run.reloader.problem
    run.save("later/wall.lua", "", "print('here')")
    assert run.reloader.problem is None and run.game.journal.log[-1] == "here"


def test_a_saved_mesh_changes_the_collider(live):
    tetrahedron = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
    run = live(main_toml=SCENE.replace('"cube"', '"mesh", file = "rock.obj"'), rock_obj=tetrahedron)
    run.save("rock.obj", "v 1 0 0", "v 3.5 0 0")
    assert run.game.report()["objects"]["wall"]["bounds"]["upper"][0] == near(3.5)

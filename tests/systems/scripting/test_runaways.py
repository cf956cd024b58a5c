"""Spawning, casting and memory that grow without end stop only their script. Large games are left alone."""

import pytest

import jostle
from jostle.components import limits
from support import floor, lua

WITNESS = """
local mine = {}
for index = 1, 20000 do mine[index] = index end
function init() game.state.list = {} gameObject.setVar("score", 7) gameObject.setVar("list", {}) end
function update()
  for _ = 1, properties.garbage do local _ = ("w"):rep(1000):rep(1000) end
  game.state.witness = { game.getStep(), #mine, gameObject.getVar("score") }
  collectgarbage()
  game.state.megabytes = collectgarbage("count") / 1024
end
"""
BALL = {"shape": {"type": "sphere"}, "body": {}}
PREFABS = {
    "hog": {"script": "hog.lua"},
    "egg": {"script": lua("function update() gameObject.spawn('hog') end")},
    "heavy": {**BALL, "script": "hog.lua"},
    "ball": BALL,
    "empty": {},
    "idle": {"script": lua("function update() end")},
}
RAY = "bullet3d.get_world(), vmath.vector3(0, 9, 0), vmath.vector3(0, -1, 0)"


@pytest.fixture
def run(tmp_path):
    def start(source, steps, copies=1, garbage=0, others=()):
        (tmp_path / "hog.lua").write_text(source)
        (tmp_path / "witness.lua").write_text(WITNESS)
        (tmp_path / "shared.lua").write_text("local list = {} return { add = function(x) list[#list + 1] = x end }")
        witness = {"id": "witness", "script": {"file": "witness.lua", "properties": {"garbage": garbage}}}
        hogs = [{"id": f"hog{n}", "script": "hog.lua"} for n in range(copies)]
        with jostle.Game({"objects": [witness, *hogs, *others], "prefabs": PREFABS}, folder=tmp_path) as game:
            game.step(steps)
            assert game.state["witness"] == [steps, 20000, 7]
            return game.report(), game.state

    return start


def stopped(report):
    return [(error["file"], "switched off" in error["message"]) for error in report["script_errors"]]


@pytest.mark.parametrize(
    ("source", "steps", "copies"),
    [
        ("function update() gameObject.spawn('hog') end", 16, 1),
        ("function update() gameObject.spawn('hog') end", 12, 40),
        ("function update() if game.getStep() % 5 == 0 then gameObject.spawn('hog') end end", 70, 1),
        ("function update() for _ = 1, 100 do gameObject.spawn('hog') end end", 4, 1),
        ("function update() if math.random() < 0.1 then gameObject.spawn('hog') end end", 120, 1),
        ("function init() timer.delay(0.05, true, function() gameObject.spawn('hog') end) end", 50, 1),
        ("function update() gameObject.spawn('hog') gameObject.spawn('hog') gameObject.destroy() end", 16, 1),
        ("n = 1 function update() for _ = 1, n do gameObject.spawn('empty') end n = n * 2 end", 16, 1),
        ("local function f() gameObject.spawn('empty') timer.delay(0.05, f) timer.delay(0.05, f) end f()", 45, 1),
    ],
)
def test_runaway_spawning_is_named_once_and_its_objects_are_removed(run, source, steps, copies):
    report, _ = run(source, steps, copies)
    assert stopped(report) == [("hog.lua", True)]
    assert report["script_errors"][0]["line"] == 1
    assert len(report["objects"]) <= 1 + copies


def test_two_scripts_that_spawn_each_other_are_stopped(run):
    report, _ = run("function update() gameObject.spawn('egg') end", 20)
    assert len(stopped(report)) == 1
    assert len(report["objects"]) < 50


def test_bodies_that_spawn_another_at_each_hit_are_stopped(run):
    source = """function init() gameObject.registerForCollisions() end
        function onCollisionEnter() gameObject.spawn("heavy", gameObject.getPosition()) end"""
    report, _ = run(source, 30, 0, others=[floor(), {**PREFABS["heavy"], "position": [0, 0.5, 0]}])
    assert (stopped(report), len(report["objects"])) == ([("hog.lua", True)], 3)


def test_a_script_that_keeps_filling_one_spot_with_bodies_is_stopped(run):
    report, _ = run("function update() for _ = 1, 200 do gameObject.spawn('ball', { 0.5, 5.5, 0.5 }) end end", 5)
    assert (stopped(report), len(report["objects"])) == ([("hog.lua", True)], 2)


def test_an_endless_loop_of_spawns_is_stopped_by_count(run, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SPAWNS_A_STEP", 500)
    report, _ = run("function update() while true do pcall(gameObject.spawn, 'empty') end end", 3)
    assert (stopped(report), len(report["objects"])) == ([("hog.lua", True)], 2)
    assert "500 objects in one step" in report["script_errors"][0]["message"]


def test_the_script_that_fills_the_game_is_stopped_and_not_one_that_spawns_beside_it(run, monkeypatch):
    monkeypatch.setattr(limits, "MAX_OBJECTS", 1000)
    gun = {"script": lua("function update() gameObject.spawn('idle') end")}
    report, _ = run("function update() for _ = 1, 50 do gameObject.spawn('empty') end end", 30, others=[gun])
    assert (stopped(report), len(report["objects"])) == ([("hog.lua", True)], 3 + 30)


@pytest.mark.parametrize(
    ("source", "steps", "copies", "objects"),
    [
        ("function init() for _ = 1, 6000 do gameObject.spawn('empty') end end", 3, 1, 6001),
        ("function update() for _ = 1, 60 do gameObject.spawn('empty') end end", 100, 1, 6001),
        ("function update() for _ = 1, 2 * game.getStep() - 1 do gameObject.spawn('empty') end end", 70, 1, 4901),
        (
            "function init() for _ = 1, gameObject.getId() == 'hog0' and 1500 or 0 do gameObject.spawn('hog') end end",
            3,
            1,
            1501,
        ),
        ("function update() gameObject.spawn('hog') update = nil end", 30, 50, 31 * 50),
        ("function update() gameObject.spawn('hog') gameObject.destroy() end", 100, 20, 20),
        (
            """function update()
                local splits = properties.splits or 0
                if splits == 4 then return end
                for _ = 1, 3 do gameObject.spawn('hog', nil, nil, { splits = splits + 1 }) end
                gameObject.destroy()
            end""",
            *(8, 60, 60 * 3**4),
        ),
    ],
    ids=["at once", "steadily", "ring by ring", "own copies", "chains", "churn", "asteroids"],
)
def test_building_churning_and_splitting_are_left_alone(run, source, steps, copies, objects):
    report, _ = run(source, steps, copies)
    assert (report["script_errors"], len(report["objects"])) == ([], objects + 1)


@pytest.mark.parametrize(
    ("source", "steps"),
    [
        (f"local function f() for _ = 1, 2 do bullet3d.world.cast_ray_async({RAY}, nil, f) end end f()", 20),
        (f"local function f() for _ = 1, 10 do bullet3d.world.cast_ray_async({RAY}, nil, f) end end f()", 8),
        (
            f"local function f() bullet3d.world.cast_ray_closest({RAY}) timer.delay(0.1, f) timer.delay(0.1, f) end f()",
            90,
        ),
        (
            f"""local function f() bullet3d.world.cast_ray_async({RAY}, nil, f) end
            function update() for _ = 1, 500 do f() end end""",
            12,
        ),
    ],
)
def test_runaway_casting_is_named_once(run, source, steps):
    report, _ = run(source, steps)
    assert stopped(report) == [("hog.lua", True)]
    assert "ever more casts" in report["script_errors"][0]["message"]


def test_a_steady_load_of_casts_is_left_alone(run):
    source = f"""local function f() game.state.n = (game.state.n or 0) + 1 bullet3d.world.cast_ray_async({RAY}, nil, f) end
        function update() for _ = 1, game.getStep() == 1 and 4200 or 0 do bullet3d.world.cast_ray_async({RAY}, nil, f) end end"""
    report, state = run(source, 5)
    assert (report["script_errors"], state["n"]) == ([], 5 * 4200)


LEAKS = {
    "state": "game.state[game.getStep()] = big()",
    "state by name": "game.state['k' .. game.getStep()] = big()",
    "another's list in state": "table.insert(game.state.list, big())",
    "string in state": "game.state.text = (game.state.text or '') .. big()",
    "linked list in state": "for _ = 1, 9000 do game.state.head = { next = game.state.head } end",
    "numbers in state": "local t = game.state.list for i = 1, 6e4 do t[#t + 1] = i end",
    "hash in state": "local t = game.state.list for i = 1, 2e4 do t[game.getStep() .. ':' .. i] = i end",
    "another's variables": "witness.setVar('k' .. game.getStep(), big())",
    "another's list": "table.insert(witness.getVar('list'), big())",
    "variables of many": "gameObject.spawn('empty').setVar('log', big())",
    "upvalue": "kept[#kept + 1] = big()",
    "closures": "local last, more = chain, big() chain = function() return last, more end",
    "metatable": "chain = setmetatable({}, { __index = chain, big() })",
    "module": "require('shared').add(big())",
    "library": "math[game.getStep()] = big()",
    "timers": "local more = big() timer.delay(1e6, false, function() return more end)",
    "coroutines": "timer.run(function() local more = big() timer.wait(1e6) end)",
    "tweens": "local more = big() tween.to(gameObject.spawn('empty'), 'position.x', 1, 1e6, { onComplete = function() return more end })",
    "messages": "for _ = 1, 40 do witness.send('more', big()) end",
    "own properties": "properties[game.getStep()] = big()",
    "properties of spawned": "gameObject.spawn('idle', nil, nil, { more = big() })",
    "fields": "gameObject.spawn('empty').addComponent('script', { source = '', properties = { more = big() } })",
    "fields that Lua does not mirror": "gameObject.spawn('empty').set('identity', 'tags', tags)",
    "endless": "while true do table.insert(game.state.list, big()) end",
}


@pytest.mark.parametrize("garbage", [0, 3])
@pytest.mark.parametrize("place", LEAKS)
def test_a_leak_stops_only_its_maker_and_is_freed(run, monkeypatch, place, garbage):
    """The witness runs first, and may allocate three times as much as the hog."""
    monkeypatch.setattr(limits, "MAX_LUA_BYTES", 16 * 2**20)
    source = f"""local kept, witness = {{}}, gameObject.getObject("witness")
        local function big() return ("x"):rep(1000):rep(1000) end
        local tags = {{}} for index = 1, 5000 do tags[index] = ("t"):rep(190) .. index end
        function update() {LEAKS[place]} end"""
    report, state = run(source, 30, garbage=garbage)
    assert stopped(report) == [("hog.lua", True)]
    assert "memory" in report["script_errors"][0]["message"]
    assert state["megabytes"] < 4


def test_what_a_refused_call_was_given_is_not_a_leak(run, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LUA_BYTES", 16 * 2**20)
    report, _ = run("function update() gameObject.addComponent('text', { no = ('x'):rep(1000):rep(1000) }) end", 30)
    assert stopped(report) == [("hog.lua", False)]


def test_a_leak_shared_among_copies_stops_them_all(run, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LUA_BYTES", 16 * 2**20)
    report, state = run("kept = {} function update() kept[#kept + 1] = ('x'):rep(1e4) end", 30, copies=100)
    assert (stopped(report), state["megabytes"] < 4) == ([("hog.lua", True)], True)

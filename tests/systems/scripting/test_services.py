"""Timers, tweens, input, game, saves, modules, sound and drawing."""

import wave
from itertools import pairwise

import pytest

import jostle
from jostle.systems.features.tweens.easing import CURVES
from support import checked, cube, lua, near


def test_timers(in_lua):
    in_lua("""
        local fired = {}
        timer.delay(1, false, function(self, own, elapsed) fired[#fired + 1] = "once" .. game.getStep() near(elapsed, 1) end)
        local every = timer.delay(0.25, true, function() fired[#fired + 1] = game.getStep() end)
        wait(50)
        same(timer.cancel(every), true) same(timer.cancel(every), false)
        wait(60)
        same(table.concat(fired, " "), "15 30 45 once60") near(game.getTime(), 110 / 60)
    """)


def test_timers_and_tweens_wait_while_disabled_and_end_with_their_object(in_lua):
    script = lua("""function init()
        timer.delay(0.5, true, function() print(game.getStep()) end)
        tween.to(gameObject, "position.x", 60, 1, { onComplete = function() print("done") end })
    end""")
    game = in_lua(
        """
        wait(10) get("it").setEnabled(false) wait(100) get("it").setEnabled(true) wait(31)
        near(get("it").getPosition().x, 40)
        get("it").destroy() wait(100)
        """,
        {"id": "it", "script": script},
    )
    assert list(game.journal.log) == ["130"]


def test_a_bare_yield_waits_a_step_and_a_tween_may_shrink_to_nothing(in_lua):
    in_lua("""
        tween.to(gameObject, "scale", 0, 1 / 60)
        coroutine.yield() coroutine.yield()
        same(game.getStep(), 2) near(gameObject.getScale(), V())
    """)


def test_pick_finds_what_is_under_the_pointer(play):
    script = lua(
        "function update() local hit = input.pick() print(hit and hit.object.getId() .. ' ' .. math.floor(hit.point.z * 10 + 0.5)) end"
    )
    game = play(
        {"position": [0, 0, 9], "camera": {}, "script": script}, cube(position=(0, 0, 0), body={"gravity_factor": 0})
    )
    game.input.feed_tables([{"step": 1, "mouse": [640, 360]}, {"step": 2, "mouse": [10, 10]}])
    game.step(2)
    assert list(game.journal.log) == ["cube 5", "nil"]


def test_tweens(in_lua):
    in_lua("""
        wait(1)
        local it, done = get("it"), nil
        tween.to(it, "position", V(4, 0, 0), 1, { easing = "inQuad", onComplete = function() done = game.getStep() end })
        tween.to(it, "material.color", "#ff0000", 1) tween.to("it", "rotation", { 0, 0, 90 }, 1)
        tween.to(it, "scale", 3, 1, { loop = "pingpong" }) tween.to(it, "material.opacity", 0, 0.5, { delay = 0.5, easing = "out_back" })
        wait(30)
        near(it.getPosition(), V(1, 0, 0)) near(it.get("material", "color"), V(0.5, 0, 0.5)) near(it.getEuler().z, 45)
        near(it.getScale(), V(3)) same(it.get("material", "opacity"), 1)
        wait(30)
        same(done, 60) same(it.getPosition(), V(4, 0, 0)) near(it.getScale(), V(1)) same(it.get("material", "opacity"), 0)
        wait(15) tween.cancel(it, "scale") wait(5)
        near(it.getScale(), V(2))
        raises("cannot be tweened", tween.to, it, "material.visible", 1, 1) raises("cannot be tweened", tween.to, it, "place", 1, 1)
        raises("Did you mean", tween.to, it, "position", V(), 1, { easing = "out_bonce" })
        raises("position", tween.to, it, "position", V(0 / 0), 1)
    """, {"id": "it", "material": {"color": [0, 0, 1]}})  # fmt: skip


@pytest.mark.parametrize("name", CURVES)
def test_every_easing_runs_from_0_to_1_without_a_jump(name):
    values = [CURVES[name](step / 2000) for step in range(2001)]
    assert (values[0], values[-1]) == (near(0, 1e-9), near(1, 1e-9))
    assert max(abs(after - before) for before, after in pairwise(values)) < 0.04


def test_input(play):
    script = lua("""function update()
        print(input.isDown("jump"), input.wasPressed("jump"), input.wasReleased("space"), input.getAxis("left", "go"))
        game.state.mouse, game.state.delta = input.getMousePosition(), input.getMouseDelta()
    end""")
    game = play({"script": script}, actions={"jump": ["space", "pad_a"], "go": ["d", "pad_left_stick_right"]})
    game.input.feed_tables([
        {"step": 1, "press": "space"}, {"step": 3, "release": "Space"}, {"step": 3, "press": "left"},
        {"step": 4, "press": "pad_left_stick_right", "strength": 0.25}, {"step": 4, "press": "jump"},
        {"step": 4, "release": "jump"}, {"step": 3, "mouse": [10, 20]}, {"step": 4, "mouse": [15, 10]},
    ])  # fmt: skip
    game.step(4)
    assert [line.split() for line in game.journal.log] == [
        ["true", "true", "false", "0.0"],
        ["true", "false", "false", "0.0"],
        ["false", "false", "true", "-1.0"],
        ["false", "true", "true", "-0.75"],
    ]
    assert game.state == {"mouse": (15, 10, 0), "delta": (5, -10, 0)}


def test_an_unknown_key_is_an_error(in_lua):
    in_lua("""raises('Did you mean "jump"', input.isDown, "jmup")""", actions={"jump": ["space"]})


def test_pause_stops_physics_and_timers_but_not_update(play):
    script = lua("""function init() timer.delay(0.1, false, function() print("timer") end) game.setPaused(true) end
        function update(dt) game.state.dt = dt if game.getStep() == 20 then game.setPaused(false) end end""")
    game = play(cube(position=(0, 5, 0), script=script))
    game.step(20)
    assert (game.object("cube").position.y, game.state["dt"], game.time, list(game.journal.log)) == (5, 0, 0, [])
    game.step(6)
    assert (game.object("cube").position.y < 5, list(game.journal.log)) == (True, ["timer"])


def test_scene_changes_keep_the_shared_state_and_quit_ends_the_run(play, tmp_path):
    (tmp_path / "levels").mkdir()
    (tmp_path / "levels" / "two.toml").write_text('[[objects]]\nid = "second"\nscript = "two.lua"')
    (tmp_path / "levels" / "two.lua").write_text("""function update()
        game.state.visits = game.state.visits + 1
        print(game.state.at.y, game.getTime() * 60)
        if game.state.visits < 3 then game.restart() else game.quit() end
    end""")
    (tmp_path / "broken.toml").write_text("objects = 3")
    script = checked("""function update()
        raises("objects", game.loadScene, "broken.toml")
        game.state.visits, game.state.at, game.state.code = 1, V(1, 2, 3), print
        game.loadScene("levels/two.toml")
    end""")
    game = play(cube(script=script))
    old = game.object("cube")
    game.step(50)
    report = game.report()
    assert (report["steps"], list(report["objects"]), report["log"]) == (3, ["second"], ["2\t1.0", "2\t1.0"])
    assert not old.is_valid
    assert ["code" in warning for warning in report["warnings"]] == [True]


def saver(folder, source):
    folder.mkdir(exist_ok=True)
    with jostle.Game({"objects": [{"script": checked(source)}]}, folder=folder) as game:
        assert not game.journal.errors
        return game.report()


def test_saves_outlive_the_run_keep_their_types_and_belong_to_one_game(tmp_path):
    saver(tmp_path / "one", """
        game.save("../best", { 1, 2.0, "caf\\xe9", at = V(1, 2, 3), [10] = { ["$vector3"] = false }, far = 1 / 0 })
        game.save("gone", 1) game.save("gone", nil) raises("function", game.save, "../best", print)
    """)  # fmt: skip
    saver(tmp_path / "one", """
        local best = game.load("../best")
        same(math.type(best[1]) .. math.type(best[2]), "integerfloat") same(best[3], "caf\\xe9") same(best.at, V(1, 2, 3))
        same(best[10]["$vector3"], false) same(best.far, 1 / 0) same(game.load("gone"), nil)
    """)  # fmt: skip
    saver(tmp_path / "two", 'same(game.load("../best"), nil)')


def test_require(in_lua, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "who.lua").write_text(
        'print("loaded") return { id = function() return gameObject.getId() end }'
    )
    (tmp_path / "a.lua").write_text('return require("b")')
    (tmp_path / "b.lua").write_text('return require("a")')
    (tmp_path / "typo.lua").write_text("\nreturn {")
    game = in_lua(
        """
        same(require("lib.who"), require("lib/who")) same(require("lib.who").id(), "probe")
        for _ = 1, 2 do raises("a.lua -> b.lua -> a.lua", require, "a") end
        raises("typo.lua:2", require, "typo") raises("does not exist", require, "absent")
        """,
        {"id": "other", "script": checked('same(require("lib.who").id(), "other")')},
    )
    assert list(game.journal.log) == ["loaded"]


def test_sounds_and_marks_reach_the_output(in_lua, tmp_path):
    with wave.open(str(tmp_path / "ding.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(160))
    game = in_lua("""
        assert(audio.isPlaying(audio.play("ding.wav", { volume = 0.5 })))
        assert(not audio.isPlaying(audio.play("dong.wav"))) raises(".wav", audio.play, "ding.mid")
        draw.line(V(), V(1), "#ff0000") draw.sphere(V(), 2) draw.text("<b>", { 5, 6 }) draw.text(7, V(1, 2, 3))
    """)
    assert any('Did you mean "ding.wav"' in warning for warning in game.journal.warnings)
    line, sphere, on_screen, in_world = game.output.marks
    assert (line.color, sphere.radius, on_screen[:2], in_world[:2]) == ((1, 0, 0), 2, ("<b>", (5, 6)), ("7", (1, 2, 3)))
    game.step()
    assert game.output.marks == []


def test_tables_are_walked_and_sorted_in_a_fixed_order(in_lua):
    in_lua("""
        local mixed, keys = { "x", "y", zebra = 1, apple = 1, [-2] = 1, [2.5] = 1 }, {}
        for key in pairs(mixed) do keys[#keys + 1], mixed.zebra = key, nil end
        for key in next, mixed do keys[#keys + 1], mixed[key] = key, nil end
        same(table.concat(keys, " "), "-2 1 2 2.5 apple -2 1 2 2.5 apple") same(next(mixed), nil)
        local rows = {}
        for index = 1, 300 do rows[index] = { group = index % 3, index = index } end
        table.sort(rows, function(a, b) return a.group < b.group end)
        for index = 2, 100 do same(rows[index].index - rows[index - 1].index, 3) end
        local list = { 1, 2, 3 }
        table.insert(list, 2, 9) same(table.remove(list, 1), 1) same(table.remove(list), 3) same(table.remove({}), nil)
        same(table.concat(list), "92")
    """)

"""The `jostle` command."""

import json
import signal
import subprocess
import sys

import pytest

from support import call_jostle, jostle_command, near, run_jostle

SCENE = """[[objects]]
id = "floor"
position = [0, -0.5, 0]
shape = { type = "cube", size = [20, 1, 20] }

[[objects]]
id = "ball"
name = "Ball"
position = [0, 2, 0]
shape = { type = "sphere" }
body = { lock_2d = true }
script = "ball.lua"
"""
PLAYER = """local pushes = { left = -1, right = 2, up = 3, [{ n = 1 }] = 4, [{ n = 2 }] = 5, [gameObject] = 6 }
function init() gameObject.registerForCollisions() game.save("runs", (game.load("runs") or 0) + 1) end
function update()
  for _, push in pairs(pushes) do gameObject.addForce(push * 50 * math.random(), 0, 0) end
  if input.wasPressed("space") then gameObject.addImpulse(properties.kick or 900 * game.load("runs"), 2000, 0) end
end"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "main.toml").write_text(SCENE)
    (tmp_path / "ball.lua").write_text('gameObject.registerForCollisions() print("hello", 1)')
    return tmp_path


def test_json_prints_one_report_and_nothing_else(folder, engine):
    done = run_jostle("run", folder, "--headless", "--json", "--steps", 120, "--engine", engine)
    report = json.loads(done.stdout)
    assert (done.returncode, done.stderr) == (0, "")
    assert list(report) == [
        "engine",
        "engine_reason",
        "steps",
        "time",
        "state_hash",
        "objects",
        "contacts",
        "log",
        "warnings",
        "script_errors",
    ]
    assert (report["engine"], report["steps"], report["time"], report["log"]) == (engine, 120, 2.0, ["hello\t1"])
    ball = report["objects"]["ball"]
    assert (ball["name"], ball["position"], ball["mass"]) == ("Ball", near([0, 0.5, 0], 0.01), near(523.6, 0.1))
    assert ball["bounds"]["upper"] == near([0.5, 1, 0.5], 0.01)
    assert list(report["objects"]["floor"]) == ["name", "position", "rotation", "bounds"]
    # A fall of 1.5 m takes 33.2 steps.
    assert report["contacts"] == [{"step": near(34, 1), "type": "enter", "a": "floor", "b": "ball", "trigger": False}]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_it_says_so_and_prints_a_summary():
    done = run_jostle("demo")
    assert (done.returncode, "no display" in done.stderr, "Playground: 600 steps" in done.stdout) == (0, True, True)


def test_exit_statuses(folder):
    (folder / "ball.lua").write_text('function update() error("\\27[2Joops") end')
    failed = run_jostle("run", folder, "--headless")
    assert (failed.returncode, failed.stderr.count('ball.lua:1: in update of "ball"'), "\x1b" in failed.stderr) == (
        1,
        1,
        False,
    )
    (folder / "presses.json").write_text('[{"step": 1, "press": "spce"}]')
    for arguments, words in [
        (("run", folder / "absent.toml"), "does not exist"),
        (("run", folder, "--steps", "-1"), "--steps"),
        (("run", folder, "--engine", "havok"), "rapier"),
        (("run", folder, "--debug", "colider"), "colliders"),
        (("run", folder, "--input", folder / "presses.json"), 'entry 1: press: got "spce"'),
        (("run", folder, "--replay", folder / "presses.json"), "not a recording"),
        (("run", folder, "--record", folder / "main.toml"), "would overwrite"),
        (("run", folder / "ball.lua"), "not a scene"),
        (("demo", "playgrund"), 'Did you mean "playground"'),
    ]:
        done = call_jostle(*arguments, "--headless")
        assert (done.returncode, words in done.stderr, "Traceback" in done.stderr) == (2, True, False), done.stderr


def test_check_lists_every_problem_and_runs_nothing(folder):
    fine = call_jostle("check", folder)
    assert (fine.returncode, "hello" in fine.stdout) == (0, False)
    (folder / "main.toml").write_text(SCENE.replace("size", "sise") + '[[objects]]\nscript = { source = "x = = 1" }')
    (folder / "ball.lua").write_text('-- require("unused")\nlocal util = require("util")')
    (folder / "util.lua").write_text("\n\nreturn {{}")
    done = call_jostle("check", folder)
    assert done.returncode == 2
    assert all(
        words in done.stderr for words in ("shape.sise", "script.source, line 1", "util.lua, line 3", "3 problems")
    )


def test_check_warns_of_a_scene_that_a_script_loads_and_that_is_missing(folder):
    (folder / "ball.lua").write_text('-- game.loadScene("old.toml")\nfunction win() game.loadScene("two.toml") end')
    done = call_jostle("check", folder)
    (warning,) = (line for line in done.stdout.splitlines() if line.startswith("warning"))
    assert done.returncode == 0 and "ball.lua, line 2" in warning and '"two.toml"' in warning
    (folder / "two.toml").touch()
    assert "warning" not in call_jostle("check", folder).stdout


def test_a_seed_decides_the_run_in_any_process(folder, engine):
    (folder / "ball.lua").write_text(PLAYER)

    def state_hash(seed, run=call_jostle):
        done = run("run", folder, "--headless", "--json", "--steps", 60, "--engine", engine, "--seed", seed)
        return json.loads(done.stdout)["state_hash"]

    assert state_hash(1, run_jostle) == state_hash(1) != state_hash(2)


def test_a_replay_repeats_the_run_and_names_the_first_step_that_differs(folder, engine):
    (folder / "ball.lua").write_text(PLAYER)
    (folder / "keys.json").write_text('[{"step": 37, "press": "space"}]')
    common = ("run", folder, "--headless", "--json")
    options = ("--steps", 90, "--seed", 5, "--engine", engine, "--input", folder / "keys.json")
    recorded = call_jostle(*common, *options, "--record", folder / "run.json")
    replayed = run_jostle(*common, "--replay", folder / "run.json")
    assert (replayed.returncode, json.loads(replayed.stdout)) == (0, json.loads(recorded.stdout))
    (folder / "ball.lua").write_text(PLAYER.replace("2000", "2001"))
    changed = call_jostle(*common, "--replay", folder / "run.json")
    assert (changed.returncode, "diverged at step 37" in changed.stderr) == (1, True)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize(
    "work", ["", "while true do pcall(string.rep, 'x', 9) end", "while true do pcall(gameObject.getMass) end"]
)
def test_ctrl_c_always_works(folder, work):
    (folder / "ball.lua").write_text(f'function update() if game.getStep() == 1 then print("ready") end {work} end')
    command = jostle_command("run", folder, "--headless", "--steps", 10**9)
    # A shell that runs the tests in the background makes its children ignore the signal.
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )  # fmt: skip
    try:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=60)[1], process.returncode) == ("", 130)
    finally:
        process.kill()


def test_bench_splits_a_step_among_the_systems(engine):
    done = call_jostle("bench", "balls", "--engine", engine, "--steps", 2)
    heading, *rows = done.stdout.split("\n\n")[1].splitlines()
    times = {row.rsplit(maxsplit=1)[0].strip(): float(row.split()[-1]) for row in rows}
    assert (done.returncode, heading.endswith(f"on {engine}, 2 steps")) == (0, True)
    assert 0 < times["engine"] <= times["total"]


def test_bench_suggests_the_name_that_was_meant():
    done = call_jostle("bench", "cube")
    assert (done.returncode, '"cubes"' in done.stderr) == (2, True)

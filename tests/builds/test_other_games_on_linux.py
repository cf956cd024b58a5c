"""Real builds of a game written in Python, and of demos. They need the network."""

import json
import subprocess
import sys

import pytest

from friends import send
from support import ENGINES, call_jostle

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it runs builds for Linux")
SCRIPT = """
import sys
import jostle
from parts.level import SCENE

with jostle.Game(SCENE) as game:
    print("my own words", *sys.argv[1:])
    game.add_system(lambda game, dt: 1 / (200 - game.steps))
    game.run(debug=["colliders"])
"""
LEVEL = '''
import tomlkit

SCENE = tomlkit.parse("""
id = "test.python"
name = "Snake"
[[objects]]
id = "rock"
shape = { type = "hull", vertices = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]] }
body = {}
script = { source = "function update() if game.getStep() == 150 then gameObject.addComponent('soft' .. '_body') end end" }
""").unwrap()
'''


def run(launcher, home, *arguments):
    return subprocess.run([launcher, *map(str, arguments)], env={"HOME": str(home)}, capture_output=True, text=True)


def test_a_python_game_brings_its_libraries_and_reports_what_goes_wrong(tmp_path):
    (tmp_path / "game/parts").mkdir(parents=True)
    (tmp_path / "game/snake.py").write_text(SCRIPT)
    (tmp_path / "game/parts/level.py").write_text(LEVEL)
    build, size = send(tmp_path / "game/snake.py", "linux", tmp_path)
    assert size <= 60e6 and (build / "licenses/tomlkit").is_dir()

    done = run(build / "Snake", tmp_path, "--headless", "--steps", 160, "--json", "--level", 2)
    report = json.loads(done.stdout)
    assert (done.returncode, done.stderr, report["steps"]) == (1, "my own words --level 2\n", 160)
    # For a hull, `auto` passes over Bullet, and its reason tells whether the build has it.
    has_bullet = "bullet" in ENGINES and sys.version_info < (3, 12)
    assert (report["engine"], "bullet engine is not the best" in report["engine_reason"]) == ("rapier", has_bullet)
    assert ["without support for soft_body" in error["message"] for error in report["script_errors"]] == [True]

    done = run(build / "Snake", tmp_path, "--headless")
    log = max(tmp_path.rglob("*.log"), key=lambda path: path.stat().st_mtime_ns)
    assert done.returncode == 3 and "Snake has stopped. ZeroDivisionError" in done.stderr and str(log) in done.stderr
    assert "snake.py" in log.read_text() and "Traceback" not in done.stderr


@pytest.mark.parametrize("demo", ["caverns", "skirmish"])
def test_a_demo_runs_as_it_does_at_home(demo, tmp_path):
    build, size = send(demo, "linux", tmp_path)
    (launcher,) = (path for path in build.iterdir() if path.is_file())
    flags = ("--headless", "--steps", 120, "--json")
    done = run(launcher, tmp_path, *flags, "--screenshot", tmp_path / "shot.png")
    assert (done.returncode, done.stderr) == (0, "") and size <= 60e6
    theirs = json.loads(done.stdout)
    mine = json.loads(call_jostle("demo", demo, *flags, "--engine", theirs["engine"]).stdout)
    assert theirs["objects"] == mine["objects"] and theirs["warnings"] == []

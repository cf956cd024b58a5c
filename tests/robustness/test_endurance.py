"""Memory stays flat, and a kill loses no save.

Run this file as a program for the full length: 100,000 steps and 200 restarts on each engine.
"""

import gc
import json
import mmap
import subprocess
import sys
import time
from pathlib import Path

import pytest

import jostle

CRATE = {
    "tags": ["crate"],
    "shape": {"type": "cube"},
    "body": {"lock_2d": True},
    "children": [{"id": "lamp", "shape": {"type": "sphere"}, "collider": {"trigger": True}}],
    "script": {
        "source": """function init()
            gameObject.registerForCollisions() gameObject.setScale(0.5 + math.random()) gameObject.getPosition()
            bullet3d.get_collision_object() timer.delay(5, true, print) tween.to(gameObject, "material.opacity", 0, 5)
            timer.delay(0.1, false, function() gameObject.destroy() end)
        end
        function onCollisionEnter(other) gameObject.send("hit", other) end"""
    },
}
SPAWNER = 'function update() gameObject.spawn("crate", { game.getStep() % 20 * 3, 0.5, 0 }) print(game.getStep()) end'
SCENE = {
    "prefabs": {"crate": CRATE},
    "objects": [
        {"position": [0, -0.5, 0], "shape": {"type": "cube", "size": [200, 1, 9]}},
        {"script": {"source": SPAWNER}},
    ],
}


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE / 2**20


def megabytes():
    gc.collect()
    return resident_megabytes()


def growth(engine, steps, restarts):
    """Megabytes gained over the steps and over the restarts, each after a warm-up."""
    with jostle.Game(SCENE, engine=engine) as game:
        game.step(min(steps // 2, 10_000))
        before = megabytes()
        game.step(steps)
        gains = [megabytes() - before]
        for count in (10, restarts):
            before = megabytes()
            for _ in range(count):
                game.restart()
                game.step(3)
        assert not game.journal.errors
        return [*gains, megabytes() - before]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_spawning_and_restarting_keep_memory_flat(engine):
    done = subprocess.run([sys.executable, __file__, engine, "1500", "30"], capture_output=True, text=True, check=True)
    assert max(json.loads(done.stdout.split(maxsplit=1)[1])) < 8


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_restarts_do_not_pile_up_what_scripts_held(play):
    game = play({"script": {"source": "level = ('x'):rep(1000):rep(40000)"}})
    before = megabytes()
    for _ in range(12):
        game.restart()
    assert resident_megabytes() - before < 3 * 40


def test_a_kill_during_a_save_leaves_a_whole_file(tmp_path):
    (tmp_path / "main.toml").write_text("""[[objects]]
script.source = '''function update()
    game.save("all", { step = game.getStep(), filler = string.rep("x", 4e6 + game.getStep()) }) print("saved")
end'''""")
    for delay in (0.0, 0.007, 0.013, 0.021):
        command = [sys.executable, "-m", "jostle", "run", tmp_path, "--headless", "--steps", "100000"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            assert process.stdout.readline() == b"saved\n"
            time.sleep(delay)
            process.kill()
        with jostle.Game(folder=tmp_path) as game:
            saved = game.saves.load("all")
            assert (len(saved["filler"]), game.journal.warnings) == (4_000_000 + saved["step"], {})


if __name__ == "__main__":
    # Each restart runs the collector, which need not walk the libraries.
    gc.freeze()
    for name in sys.argv[1:2] or ("bullet", "rapier", "pymunk"):
        print(name, growth(name, *map(int, sys.argv[2:] or (100_000, 200))))

"""Nothing is imported or compiled in the middle of play."""

import json
import subprocess
import sys

from support import floor, lua

PLAY = """import sys, jostle
def loaded():
    kernels = [k for name, module in list(sys.modules.items()) if ".kernels." in name for k in vars(module).values()]
    return {*sys.modules, *(f"{k.__name__}{len(k.signatures)}" for k in kernels if hasattr(k, "signatures"))}
with jostle.Game.load(sys.argv[1]) as game:
    game.step()
    before, engine = loaded(), game.engine
    game.step(40)
    assert not game.journal.errors, game.journal.errors
    print(engine, game.engine, len(game.objects()), *sorted(loaded() - before))
"""
PYRAMID = [[-0.5, 0, -0.5], [0.5, 0, -0.5], [0, 0, 0.5], [0, 1, 0]]


def play(folder, prefabs, places, *objects):
    spawns = " ".join(f"gameObject.spawn('{name}', {{{x}, {y}, {z}}})" for name, x, y, z in places)
    spawner = {"script": lua(f"function update() if game.getStep() == 5 then {spawns} end end")}
    scene = {"prefabs": prefabs, "objects": [floor(), spawner, *objects]}
    (folder / "scene.json").write_text(json.dumps(scene))
    done = subprocess.run([sys.executable, "-c", PLAY, folder / "scene.json"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_prefabs_of_every_kind_bring_nothing_new(tmp_path):
    (tmp_path / "ramp.obj").write_text("v -2 0 -2\nv 2 0 -2\nv 0 0.2 2\nf 1 3 2\n")
    (tmp_path / "pulse.lua").write_text("return function(object) tween.to(object, 'scale', 2, 1) end")
    script = lua("""local pulse = require "pulse"
    function init() pulse(gameObject) game.save("seen", true) bullet3d.get_world() gameObject.sphereQuery(1) end""")
    prefabs = {
        "jelly": {"shape": {"type": "sphere"}, "soft_body": {}},
        "flag": {"cloth": {}},
        "rock": {"shape": {"type": "hull", "vertices": PYRAMID}, "body": {}},
        "ramp": {"shape": {"type": "mesh", "file": "ramp.obj"}},
        "pond": {"water": {"size": [4, 2, 4]}},
        "walker": {"character": {}},
        "pickup": {"shape": {"type": "sphere"}, "collider": {"trigger": True}, "script": script},
    }
    places = [("jelly", 0, 0.8, 0), ("jelly", 0, 1.9, 0), ("rock", 0, 2.5, 0), ("ramp", 0, 0, 0), ("pond", 0, 0, 0)]
    places += [("flag", 8, 1, 0), ("walker", -5, 1, 0), ("pickup", -5, 1, 0)]
    assert play(tmp_path, prefabs, places)[2:] == ["10"]


def test_the_engine_that_takes_over_is_already_imported(tmp_path):
    coin = {"shape": {"type": "sphere"}, "body": {"lock_2d": True}}
    before, after, *rest = play(tmp_path, {"coin": coin}, [("coin", 0, 3, 0.3)], {"position": [0, 1, 0], **coin})
    assert before == "pymunk" != after
    assert rest == ["4"]


def test_a_scene_that_starts_empty_has_what_numpy_would_import_later():
    code = "import sys, jostle; jostle.Game(); print('numpy.ma' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "True"


def test_a_script_that_saves_has_sqlite_from_the_start_and_other_scenes_never_import_it(tmp_path):
    saver = {"script": lua("function update() if game.getStep() == 5 then game.save('best', 1) end end")}
    assert play(tmp_path, {}, [], saver)[2:] == ["3"]
    code = "import sys, jostle; jostle.Game.load(sys.argv[1]).step(); print('sqlite3' in sys.modules)"
    (tmp_path / "scene.json").write_text(json.dumps({"objects": [floor()]}))
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path / "scene.json"], text=True).strip() == "False"

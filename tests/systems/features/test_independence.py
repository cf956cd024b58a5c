"""A feature is one folder: the runtime does without it, and does not import it until a scene uses it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import jostle
from jostle.runtime.cli.commands import demo_files
from support import ball, block, floor, lua

PACKAGE = Path(jostle.components.__file__).resolve().parents[1]
REMOVABLE = {
    "characters": ("character", "character"),
    "conveyors": ("conveyor", "conveyor"),
    "joints": ("joint", "joint"),
    "particles": ("particles", "particles"),
    "soft_bodies": ("soft_body", "soft_body|cloth"),
    "vehicles": ("vehicle", "vehicle"),
    "water": ("water", "water"),
}
"""Each folder's component file, and its keys in a scene."""
PLAY = """import sys, jostle
assert jostle.__file__.startswith(sys.argv[1])
for file in sys.argv[2:]:
    with jostle.Game.load(f"{sys.argv[1]}/jostle/assets/scenes/{file}") as game:
        game.step(3)
        assert not game.report()["script_errors"], file
"""
IMPORTED = """import json, sys, jostle
with jostle.Game(json.loads(sys.argv[1])) as game:
    game.step(3)
    assert not game.report()["script_errors"]
print(*{name.split(".")[3] for name in sys.modules if name.startswith("jostle.systems.features.")})
"""


def python(*arguments, **environment):
    command = [sys.executable, "-c", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("feature", REMOVABLE)
def test_without_its_folder_its_component_and_its_line_the_other_demos_play(feature, tmp_path):
    component, keys = REMOVABLE[feature]
    copy = tmp_path / "jostle"
    for folder in ("assets", "components", "runtime", "scripts", "systems"):
        shutil.copytree(PACKAGE / folder, copy / folder)
    shutil.copy(jostle.__file__, copy)
    shutil.rmtree(copy / "systems" / "features" / feature)
    (copy / "components" / f"{component}.py").unlink()
    listing = copy / "systems" / "features" / "__init__.py"
    text, removed = re.subn(rf'.*_feature\("{feature}".*\n', "", listing.read_text())
    listing.write_text(text)
    # In a copy, soft bodies would compile their kernels again.
    used = re.compile(rf"\b({keys}|soft_body|cloth)\b\s*[=.\]]")
    files = {file.name: [file, *file.parent.glob(f"{file.stem}/*.toml")] for file in demo_files().values()}
    others = [name for name in files if not any(used.search(file.read_text("utf-8")) for file in files[name])]
    assert removed == 1 and len(others) >= 10
    python(PLAY, tmp_path, *others, PYTHONPATH=str(tmp_path))


def test_a_scene_imports_only_the_features_that_it_uses():
    script = lua("function update() gameObject.addForce(1, 0, 0) gameObject.sphereQuery(1) end")
    scene = {"objects": [floor(), ball(script=script), block("belt", (9, 0, 0), conveyor={})]}
    imported = set(python(IMPORTED, json.dumps(scene)).split())
    assert imported & {*REMOVABLE, "defold", "triggers", "tweens"} == {"conveyors"}

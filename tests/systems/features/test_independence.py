"""A feature is one folder: the runtime does without it, and does not import it until a scene uses it."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import jostle
from jostle.runtime.cli.commands import demo_files
from jostle.systems.features import FEATURES
from support import ball, block, floor, lua

PACKAGE = Path(jostle.components.__file__).resolve().parents[1]
SERVICES = {"audio", "cameras", "input", "saves"}
"""The runtime itself uses these."""
REMOVABLE = {
    "animation": (None, "playAnimation|stopAnimation"),
    "characters": ("character", "character"),
    "conveyors": ("conveyor", "conveyor"),
    "defold": (None, "go|msg|factory|bullet3d|physics(?=[.]\\w+[(])"),
    "joints": ("joint", "joint"),
    "models": ("model", "model|attachment"),
    "navigation": ("navigation", "agent|navigation"),
    "particles": ("particles", "particles"),
    "soft_bodies": ("soft_body", "soft_body|cloth"),
    "sprites": ("sprite", "sprite"),
    "tilemaps": ("tilemap", "tilemap"),
    "triggers": (None, "trigger"),
    "tweens": (None, "tween"),
    "vehicles": ("vehicle", "vehicle"),
    "water": ("water", "water"),
    "widgets": ("widget", "widget|image|button|slider|text_input"),
}
"""Each folder's component file, and the words by which a scene or a script uses it."""
TOGETHER = [
    ("characters", "navigation", "animation", "sprites", "models", "particles", "tilemaps", "widgets"),
    ("conveyors", "joints", "soft_bodies", "triggers", "vehicles"),
    ("defold", "tweens", "water"),
]
"""Several go at a time, because each copy must play the demos."""
PLAY = """import sys, jostle, jostle.runtime.mcp.objects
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


def text_of(scene):
    """With that of its levels, its scripts, and the files that it includes."""
    text = scene.read_text("utf-8")
    included = [scene.parent / name for name in tomllib.loads(text).get("include", ())]
    text += "".join((scene.parent / name).read_text("utf-8") for name in set(re.findall(r'"(\.[^"]+\.lua)"', text)))
    return text + "".join(map(text_of, (*included, *scene.parent.glob(f"{scene.stem}/*.toml"))))


def python(*arguments, **environment):
    command = [sys.executable, "-c", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_feature_but_the_services_is_removed_in_turn():
    assert {feature.name for feature in FEATURES} - SERVICES == set(REMOVABLE) == set().union(*TOGETHER)


@pytest.mark.parametrize("features", TOGETHER, ids="+".join)
def test_without_its_folder_its_component_and_its_line_the_other_demos_play(features, tmp_path):
    copy = tmp_path / "jostle"
    for folder in ("assets", "components", "runtime", "scripts", "systems"):
        shutil.copytree(PACKAGE / folder, copy / folder)
    shutil.copy(jostle.__file__, copy)
    listing = copy / "systems" / "features" / "__init__.py"
    for feature in features:
        shutil.rmtree(copy / "systems" / "features" / feature)
        if component := REMOVABLE[feature][0]:
            (copy / "components" / f"{component}.py").unlink()
        text, removed = re.subn(rf'(?s)    _feature\(\s*"{feature}".*?\),\n(?=    _f|\))', "", listing.read_text())
        listing.write_text(text)
        assert removed == 1
    # In a copy, soft bodies would compile their kernels again.
    keys = "|".join(REMOVABLE[feature][1] for feature in (*features, "soft_bodies"))
    others = [file.name for file in demo_files().values() if not re.search(rf"\b({keys})\b\s*[=.(\]]", text_of(file))]
    assert len(others) >= 8
    python(PLAY, tmp_path, *others, PYTHONPATH=str(tmp_path))


def test_a_scene_imports_only_the_features_that_it_uses():
    script = lua("function update() gameObject.addForce(1, 0, 0) gameObject.sphereQuery(1) end")
    scene = {"objects": [floor(), ball(script=script), block("belt", (9, 0, 0), conveyor={})]}
    imported = set(python(IMPORTED, json.dumps(scene)).split())
    assert imported & set(REMOVABLE) == {"conveyors"}

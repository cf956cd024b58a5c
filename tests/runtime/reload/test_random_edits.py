"""Random edits, saved by SceneFile and taken in by a running game, end where a fresh start of the file does."""

import random

import pytest

import jostle
from jostle.components import JostleError
from jostle.components.blueprint import Blueprint
from jostle.runtime.reload.reloader import Reloader
from jostle.runtime.scenes.editing import SceneFile
from jostle.runtime.scenes.tables import object_table

SCENE = """
[prefabs.leg]
shape = { type = "cylinder", radius = 0.1 }
children = [{ name = "foot", position = [0, -1, 0] }]

[prefabs.stool]
shape = { type = "cube" }
body = { mass = 4 }
children = [{ prefab = "leg" }, { prefab = "leg", position = [1, 0, 0] }]

[[objects]]
prefab = "stool"  # first

[[objects]]
prefab = "stool"
position = [5, 0, 0]

[[objects]]
name = "post"
[objects.shape]
type = "capsule"
[[objects.children]]
name = "post"
material.color = "#102030"
"""
CHANGES = [
    {"position": [1, 2, 3]},
    {"rotation": [0, 30, 0], "scale": 2},
    {"name": "post", "tags": ["a"]},
    {"enabled": False},
    {"shape": {"type": "sphere", "radius": 2}},
    {"shape": None, "material": None},
    {"body": {"motion": "kinematic"}},
    {"body": {"mass": None}, "collider": {"friction": 1, "layer": "new"}},
    {"character": {"radius": 1, "height": 2}},
    {"character": {"radius": 0.1, "height": 0.2}},
    {"script": {"source": "", "properties": {"n": 1}}},
    {"script": {"properties": {"n": None, "m": 2}}},
]


def live_tables(game):
    def table(node):
        identity, transform, *parts = map(
            node.components.get, dict.fromkeys(("identity", "transform", *node.components))
        )
        whole = object_table(Blueprint(identity, transform, parts), game.simulation.scene.catalog)
        pose = [round(part, 6) for part in (*node.pose[:3], *node.scale)]
        return {**whole, "position": pose, "rotation": [round(part * node.pose[6], 6) for part in node.pose[3:]]}

    game.simulation.world.settle()
    return {id: table(node) for id, node in game.simulation.world.nodes.items()}


@pytest.mark.parametrize("seed", range(3))
def test_a_reloaded_game_equals_a_fresh_one(tmp_path, seed):
    rng = random.Random(seed)
    (tmp_path / "main.toml").write_text(SCENE)
    with jostle.Game.load(tmp_path, engine="rapier") as game:
        reloader, made = Reloader(game), 0
        for _ in range(20):
            file = SceneFile(game.simulation.scene)
            ids = {entry.identity.id for entry in file.scene.objects}
            id, other = rng.choices(sorted(ids) or ["none"], k=2)
            action = rng.choice(["update"] * 5 + ["parent", "add", "delete"])
            try:
                if action == "add":
                    made_id = file.add({"prefab": "leg", "parent": other})
                    ids |= {made_id, f"{made_id}/foot"}
                elif action == "delete":
                    ids -= set(file.delete(id))
                else:
                    file.update(id, rng.choice(CHANGES) if action == "update" else {"parent": other})
            except JostleError:
                continue
            made += 1
            assert {entry.identity.id for entry in file.scene.objects} == ids, file.text
            file.save()
            reloader.reload("main.toml")
            with jostle.Game.load(tmp_path, engine="rapier") as fresh:
                assert (reloader.problem, live_tables(game)) == (None, live_tables(fresh)), (action, id, file.text)
        reloader.close()
    assert made > 10

"""The navigation rows of compare.py: the worst step while static colliders change, or an agent crosses new ground."""

import math
import random
import sys
import time
from pathlib import Path
from unittest.mock import patch

import jostle
from jostle.systems.features.navigation.mesh import NavMesh

sys.path.append(str(Path(__file__).parents[1]))
import maps
from levels import box_level, scattered_boxes
from support import block
from walkers import hero, mesh


def among_boxes():
    crowd = [hero((-47, 0, 3 * n - 12), f"a{n}", agent={"destination": [47, 0, 12 - 3 * n]}) for n in range(8)]
    objects = [*box_level(scattered_boxes(1)), block("wall", (0, 1, 0), (6, 2, 0.3)), *crowd]
    return {"objects": objects, "prefabs": {"door": {"shape": {"type": "cube", "size": [0.3, 2, 3]}}}}


def door(folder):
    doors = []

    def change(game, step):
        turn = step // 60 % 5
        if step % 60:
            return
        if turn == 0:
            doors.append(game.spawn_prefab("door", (step / 30 - 30, 1, 0)))
        elif turn == 3:
            doors[-1].position = (-20, 1, 5)
        elif turn == 4:
            doors[-1].destroy()
        else:
            doors[-1].enabled = turn == 2

    return among_boxes(), change


def moving(folder):
    def change(game, step):
        game.object("wall").position = (20 * math.sin(step / 100), 1, 20 * math.cos(step / 70))

    return among_boxes(), change


def tiles(folder):
    rng = random.Random(1)
    rows = ["".join("#" if x % 2 and y % 2 and rng.random() < 0.7 else "." for x in range(64)) for y in range(64)]
    maps.write_map(folder, maps.tile_layer("walls", " ".join(rows)))
    disc = {"radius": 0.35, "height": 0.7}
    crowd = [
        {
            "id": f"a{n}",
            "position": [0.5, 8 * n + 1.5],
            "character": disc,
            "agent": {"destination": [62.5, 61.5 - 8 * n]},
        }
        for n in range(8)
    ]

    def change(game, step):
        if step % 20 == 0:
            game.object("level").set_tile("walls", rng.randrange(1, 64, 2), rng.randrange(1, 64, 2), step // 20 % 2)

    return {
        "objects": [maps.level(solid=["walls"]), *crowd],
        "physics": {"dimensions": 2, "gravity": [0, 0, 0]},
    }, change


def terrain(folder):
    def height(x, z):
        return 4 * math.sin(x / 6) * math.cos(z / 7) + 2 * math.sin((x + z) / 5)

    def change(game, step):
        if step == 10:
            game.object("a0").set("agent", "destination", (140, height(140, 140), 140))

    rocks = [
        block(f"rock{n}", (x, height(x, z), z), (3, 4, 2)) for n, (x, z, *_) in enumerate(scattered_boxes(2, 500, 135))
    ]
    return {
        "objects": [
            mesh(folder, height, 150, 1.5),
            *rocks,
            hero((-140, height(-140, -140) + 0.5, -140), "a0", agent={}),
        ]
    }, change


def hill(folder):
    """A mesh of 51,000 triangles is spawned."""
    scene, shape = among_boxes(), mesh(folder, lambda x, z: 1 + math.sin(x) * math.cos(z) / 3, 20, 0.25)["shape"]
    scene["prefabs"]["hill"] = {"shape": shape}
    return scene, lambda game, step: step == 30 and game.spawn_prefab("hill", (0, 0, 0))


def step_times(which, folder):
    """Seconds of CPU time: for each step, and for its baking. The first step, which builds the engine's world, is left out."""
    scene, change = globals()[which](folder)
    steps, baking, bake = [], [], NavMesh.bake

    def timed(mesh, key):
        stages = bake(mesh, key)
        while True:
            started = time.process_time()
            cost = next(stages, None)
            baking[-1] += time.process_time() - started
            if cost is None:
                return
            yield cost

    with jostle.Game(scene, engine="rapier", folder=folder) as game, patch.object(NavMesh, "bake", timed):
        start = game.object("a0").position
        for step in range(600):
            baking.append(0.0)
            started = time.process_time()
            change(game, step)
            game.step()
            steps.append(time.process_time() - started)
        assert math.dist(start, game.object("a0").position) > 5 and max(baking) > 0
    return steps[1:], baking


def worst_seconds(what, which, folder):
    steps, baking = step_times(which, folder)
    return max(baking if what == "baking" else steps)

"""A character does the same at any size, and whether it is stepped alone or in bulk."""

import math
import random

import pytest

from jostle.systems.features.characters import patch_walking, system
from support import G, ball, block, cube, floor, near, trigger
from walkers import FEET, hero, mesh, ramp, stairs, steer

COURSES = {
    "stairs": [floor(), *stairs(0.3, 0.4, 4), block("wall", (4.5, 3, 0), (1, 6, 4)), trigger(position=(2, 2, 0))],
    "a slope": [floor(), ramp(35)],
    "a crate": [floor(), cube("crate", (1.5, 0.5, 0), body={"mass": 200})],
    "a boulder": [floor(), ball("boulder", (5, 0.5, 0), body={"mass": 1000, "velocity": [-4, 0, 0]})],
    "a lift": [cube("lift", (0, -0.5, 0), (20, 1, 4), body={"motion": "kinematic", "velocity": [1, 1, 0]})],
    "water": [{"id": "pool", "position": [0, -3, 0], "water": {"size": [60, 6, 60]}}],
}


def resized(table, size):
    table = {**table, "position": [size * part for part in table["position"]]}
    if "velocity" in table.get("body", ()):
        table["body"] = {**table["body"], "velocity": [size * part for part in table["body"]["velocity"]]}
    if "character" in table:
        return {**table, "character": {"radius": 0.3 * size, "height": 1.8 * size, "step_height": 0.4 * size}}
    return {**table, "scale": size}


@pytest.mark.parametrize("course", COURSES)
def test_a_scaled_scene_gives_the_scaled_walk(play, course):
    walks = []
    for size in (1, 0.02, 50):
        game = play(
            *(resized(table, size) for table in (*COURSES[course], hero())), physics={"gravity": [0, -G * size, 0]}
        )
        steer(game, (2 * size, 0), 100)
        heard = [(event["type"], event["a"], event["b"]) for event in game.report()["contacts"]]
        walks.append(([part / size for part in game.object("hero").position], [e for e in heard if "hero" in e]))
    for place, heard in walks[1:]:
        assert (place, heard) == (near(walks[0][0], 0.03), walks[0][1])


@pytest.mark.parametrize("bulk_from", [1, 100], ids=["in bulk", "one by one"])
def test_walking_on_patches_agrees_with_full_steps(play, tmp_path, monkeypatch, bulk_from):
    def run():
        rng = random.Random(3)
        terrace = mesh(tmp_path, lambda x, z: min(max(x, -1), 1) / 4, 3, 1, position=[-12, 0.26, 0])
        level = [
            floor(),
            ramp(20),
            terrace,
            block("wall", (-5, 1, 0), (1, 2, 4)),
            block("roof", (6, 3.7, 0), (4, 1, 9)),
        ]
        level += [block(f"tile{x}", (x, 0.1, 0), (1, 0.2, 3)) for x in range(-22, -17)]
        crowd = [hero((x, max(0.6, 0.4 * x), 0), f"hero{x}") for x in range(-22, 5, 3)]
        game, path = play(*level, *crowd), []
        walkers = [game.object(table["id"]) for table in crowd]
        for step in range(150):
            for walker in walkers if step % 30 == 0 else ():
                heading = rng.uniform(0, math.tau)
                walker.character_velocity = (3 * math.cos(heading), walker.character_velocity.y, math.sin(heading))
                walker.rotation = (0, math.degrees(heading), 0)
            if step == 100:
                game.object("tile-20").destroy()
                game.object("wall").position = (-7, 1, 0)
            game.step()
            path += [(*walker.position, walker.is_grounded) for walker in walkers]
        return path, game.report()["contacts"]

    step, full_steps = system.Controller.step, []
    monkeypatch.setattr(system.Controller, "step", lambda *given: full_steps.append(step(*given)))
    monkeypatch.setattr(patch_walking, "FEW", bulk_from)
    path, contacts = run()
    assert len(full_steps) < 0.7 * len(path)
    monkeypatch.setattr(system, "find_patch", lambda *_: None)
    full_path, full_contacts = run()
    assert max(map(math.dist, path, full_path)) < 1e-3
    assert contacts == full_contacts


@pytest.mark.parametrize("change", ["destroy", "lower", "unlayer", "belt", "wall", "water"])
def test_a_steady_walker_notices_a_change_at_once(play, change):
    pool = {"id": "pool", "position": [0, -9, 0], "water": {"size": [60, 6, 60]}}
    wall = block("wall", (1.35, 1, 0), (0.1, 2, 4), enabled=False)
    game = play(floor(conveyor={}), wall, pool, hero())
    me, ground = game.object("hero"), game.object("floor")
    steer(game, (2, 0), 29)
    {
        "destroy": ground.destroy,
        "lower": lambda: setattr(ground, "position", (0, -5, 0)),
        "unlayer": lambda: ground.set("collider", "collides_with", []),
        "belt": lambda: ground.set("conveyor", "velocity", (-2, 0, 0)),
        "wall": lambda: setattr(game.object("wall"), "enabled", True),
        "water": lambda: setattr(game.object("pool"), "position", (0, 0, 0)),
    }[change]()
    game.step(3)
    if change in ("belt", "wall"):
        assert me.position == near((1 if change == "wall" else 29 / 30, FEET, 0))
    else:
        assert not me.is_grounded

"""A long seeded walk through clutter."""

import math
import random

from jostle.systems.geometry.pairs import overlaps
from support import block, floor, needs_3d
from walkers import hero, mesh

HALF = 9


def clutter(rng, index):
    def size():
        return rng.uniform(0.15, 1.1)

    shape = rng.choice([
        {"type": "cube", "size": [3 * size(), size(), 2 * size()]},
        {"type": "cube", "size": [0.05, 3, 3 * size()]},
        {"type": "sphere", "radius": size()},
        {"type": "cylinder", "radius": size(), "half_height": size()},
        {"type": "capsule", "radius": size() / 2, "half_height": size()},
        {"type": "hull", "vertices": [[rng.uniform(-1, 1) for _ in range(3)] for _ in range(8)]},
    ])  # fmt: skip
    tilt = rng.choice([0, 30, 180])
    return {
        "id": f"thing{index}",
        "shape": shape,
        "position": [rng.uniform(-HALF, HALF), rng.choice([0, 0.2, 0.5, 2]), rng.uniform(-HALF, HALF)],
        "rotation": [rng.uniform(-tilt, tilt), rng.uniform(0, 360), rng.uniform(-tilt, tilt)],
    }


def level(rng, folder):
    walls = [block(f"x{side}", (side * HALF, 5, 0), (0.05, 12, 20)) for side in (1, -1)]
    walls += [block(f"z{side}", (0, 5, side * HALF), (20, 12, 0.05)) for side in (1, -1)]
    hills = mesh(folder, lambda x, z: 0.8 * math.sin(x) * math.sin(z) - 0.1, 4, 0.8, position=[4, 0, 4])
    crates = [block(f"crate{n}", (n - 3, 4, n - 3), (0.6, 0.6, 0.6), body={"mass": 4**n}) for n in range(5)]
    roof = block("roof", (0, 7, 0), (20, 0.05, 20))
    return [floor(), roof, *walls, hills, *crates, *(clutter(rng, index) for index in range(60))]


def wander(game, rng, steps):
    """Gives the floor cells that it visited."""
    me, physics, visited = game.object("hero"), game.simulation.physics, set()
    for step in range(steps):
        if step % 25 == 0:
            heading, speed = rng.uniform(0, math.tau), rng.choice([0.5, 3, 6, 6, 25])
        rise = rng.uniform(3, 9) if me.is_grounded and rng.random() < 0.01 else me.character_velocity.y
        me.character_velocity = (speed * math.cos(heading), rise, speed * math.sin(heading))
        game.step()
        x, y, z = me.position
        assert max(abs(x), abs(z)) < HALF - 0.3 and 0.899 < y < 6.1, step
        assert me.character_velocity.y > -15, step
        capsule = physics.solids.get(me.node).placed()[0]
        for solid in physics.broadphase.within(*me.bounds):
            if solid.motion == "static":
                assert not any(overlaps(capsule, part, -1e-4) for part in solid.placed()), (step, solid.node.id)
        visited.add((x // 3, z // 3))
    return visited


@needs_3d
def test_it_is_never_inside_geometry_or_outside_the_level(play, tmp_path):
    rng = random.Random(6)
    game = play(*level(rng, tmp_path), hero((0, 4, 3)), all_contacts=False)
    assert len(wander(game, rng, 10_000)) > 27


@needs_3d
def test_no_setting_in_range_breaks_it(play):
    rng = random.Random(1)
    extremes = {"mass": [1e-6, 1e15], "max_slope": [0, 89], "step_height": [0, 1e4], "lock_2d": [True]}
    for _ in range(25):
        settings = {key: rng.choice(values) for key, values in extremes.items() if rng.random() < 0.4}
        settings["radius"], settings["height"] = rng.choice([(0.01, 0.02), (0.01, 1e4), (5e3, 1e4), (0.3, 1.8)])
        water = {"id": "water", "water": {"buoyancy": rng.choice([0, 1, 1000]), "linear_drag": rng.choice([0, 1000])}}
        things = [clutter(rng, index) for index in range(5)] + [block("crate", (0.5, 0.5, 0), body={}), water]
        game = play(floor(), *things, hero(character=settings, scale=rng.choice([1e-3, 1, 1, 100])))
        me = game.object("hero")
        for _ in range(8):
            me.character_velocity = [rng.choice([0, 1e-12, 3, -3, 1e6, -1e6]) for _ in range(3)]
            game.step(2)
        assert all(map(math.isfinite, (*me.position, *me.character_velocity, *game.object("crate").position)))

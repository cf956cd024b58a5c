"""Extreme values, long runs, silence and repeatability."""

import gc
import random
import subprocess
import sys
import weakref

import numpy as np
import pytest

import jostle
from jostle.components import Body, Sphere, Transform
from jostle.components.limits import MAX_COORDINATE
from support import ENGINES_3D, ball, cube, events, floor, near

SIZES = [1e-4, 0.01, 1, 1e3, 1e6]


def extreme_object(rng, number):
    def vector(most):
        return [rng.choice([0, 1, -1, most, -most]) for _ in range(3)]

    size, wide = rng.choice(SIZES), rng.choice(SIZES[1:])
    shape = rng.choice(
        [
            {"type": "cube", "size": [rng.choice(SIZES) for _ in range(3)]},
            {"type": "sphere", "radius": size},
            {"type": rng.choice(["capsule", "cylinder"]), "radius": size, "half_height": rng.choice(SIZES)},
            {"type": "hull", "vertices": [[0, 0, 0], [wide, 0, 0], [0, wide, 0], [0, 0, wide / 50]]},
        ]
    )
    body = {
        "motion": rng.choice(["dynamic", "dynamic", "dynamic", "kinematic", "static"]),
        "mass": rng.choice([None, 1e-6, 1, 1e15]),
        "gravity_factor": rng.choice([1, 1, -1000, 1000]),
        "linear_damping": rng.choice([0, 1000]),
        "center_of_mass": rng.choice([[0, 0, 0], [0, 0, 0], vector(1e9)]),
        "velocity": vector(rng.choice([1, 1e6])),
        "angular_velocity": vector(rng.choice([1, 1e6])),
        "lock_rotation": rng.random() < 0.2,
        **({"lock_2d": True} if rng.random() < 0.3 else {}),
    }
    return {
        "id": f"object{number}",
        "position": [*vector(rng.choice([1, 1, 1e9]))[:2], 0],
        "scale": rng.choice([1, 1, 1e-3, 1e3]),
        "shape": shape,
        "body": body,
        "collider": {"friction": rng.choice([0, 1, 100]), "restitution": rng.choice([0, 1])},
        **({"conveyor": {"velocity": vector(1e6)}} if body["motion"] != "dynamic" else {}),
    }


def run_extremes(play, seed):
    rng = random.Random(seed)
    physics = {
        "gravity": [0, rng.choice([-9.81, -1e6]), 0],
        "rate": rng.choice([1, 60, 2000]),
        "scale": rng.choice([0.01, 1]),
        "bounce_threshold": rng.choice([0, 1]),
    }
    game = play(floor(), *(extreme_object(rng, number) for number in range(6)), physics=physics)
    for _ in range(20):
        target = game.object(f"object{rng.randrange(6)}")
        target.add_force([rng.choice([0, 1e15, -1e15]) for _ in range(3)])
        target.add_torque([rng.choice([0, 1e15, -1e15]) for _ in range(3)])
        game.step()
        assert np.abs(game.poses()[1]).max() <= MAX_COORDINATE
        assert np.isfinite([*target.velocity, *target.angular_velocity]).all()


@pytest.mark.parametrize("engine", ENGINES_3D)
@pytest.mark.parametrize("seed", range(12))
def test_extreme_values_stay_finite_and_silent(play, seed, capfd):
    run_extremes(play, seed)
    assert capfd.readouterr() == ("", "")


def test_a_game_survives_thousands_of_spawns(play):
    game = play(floor(), cube(), cube("top", (0, 1.5, 0)), ball("rolling", (5, 0.5, 0), body={"velocity": [1, 0, 0]}))
    for step in range(40):
        spawned = [
            game.spawn(
                Transform(position=(n, 50 + step, 0)), Sphere(radius=0.1 + (step * 50 + n) * 1e-5), Body(lock_2d=True)
            )
            for n in range(50)
        ]
        game.step()
        for each in spawned:
            each.destroy()
    game.step(20)
    assert game.object("top").position == near((0, 1.5, 0), 0.01)
    assert game.object("rolling").velocity[0] == near(5 / 7, 0.03)
    assert events(game) == ["enter"] * 3


def test_a_closed_game_lets_go_of_its_engine(engine):
    game = jostle.Game({"objects": [floor(), ball(body={"lock_2d": True}, collider={"restitution": 1})]}, engine=engine)
    game.step(2)
    held = weakref.ref(game.simulation.physics.dynamics.engine)
    game.close()
    game.close()
    del game
    gc.collect()
    assert held() is None


PILE = """
import jostle, random, sys
rng, engine = random.Random(1), sys.argv[1]
objects = [{"position": [x, -0.5, 0], "shape": {"type": "cube", "size": [8, 1, 8]}} for x in (-4, 4)]
for n in range(40):
    objects.append({
        "position": [rng.uniform(-2, 2), 1 + n * 0.5, 0], "rotation": [0, 0, rng.uniform(0, 90)], "scale": 0.5,
        "shape": {"type": rng.choice(["cube", "sphere", "capsule"])}, "body": {"lock_2d": engine == "pymunk" or n < 9},
        "collider": {"restitution": rng.choice([0, 0.6]), "group_id": n % 3, "sub_group_id": n % 2},
    })
scene = {"objects": objects, "collision_groups": [{"group_id": 1, "disabled_pairs": [[0, 1]]}]}
with jostle.Game(scene, engine=engine, all_contacts=True) as game:
    game.step(120)
    print(game.state_hash(), hash(tuple(c["step"] for c in game.report()["contacts"])))
"""


def test_a_run_is_the_same_in_every_process_and_prints_nothing_of_its_own(engine):
    runs = [subprocess.run([sys.executable, "-c", PILE, engine], capture_output=True, text=True) for _ in range(2)]
    assert [run.stderr for run in runs] == ["", ""]
    assert runs[0].stdout == runs[1].stdout
    assert len(runs[0].stdout.split()) == 2


@pytest.mark.parametrize("speed", [30, 1e4, 1e6])
def test_a_collision_at_the_edge_of_the_world_leaves_nothing_beyond_it(play, speed):
    bouncy = {"radius": 1e4, "collider": {"restitution": 1}}
    struck = ball("struck", (MAX_COORDINATE, 0, 0), **bouncy)
    striker = ball("striker", (MAX_COORDINATE - 1.9e4, 0, 0), body={"velocity": [speed, 0, 0]}, **bouncy)
    game = play(struck, striker)
    for _ in range(10):
        game.step()
        assert np.abs(game.poses()[1]).max() <= MAX_COORDINATE

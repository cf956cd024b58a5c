"""3D shapes on a plane. Every engine must agree on these, with bodies that are locked."""

import math

import numpy as np
import pytest

from support import DT, NO_GRAVITY, G, ball, block, cube, events, floor, near

LOCKED = {"lock_2d": True}
WEDGE = [[-1, 0, -0.3], [1, 0, -0.3], [0, 0, 0.6], [0, 1, 0]]
RESTING = {
    "a cube on an edge": ({"type": "cube"}, [45, 0, 0], 0.5**0.5),
    "a cube turned about Y": ({"type": "cube", "size": [2, 1, 1]}, [0, 30, 0], 0.5),
    "a slab upside down": ({"type": "cube", "size": [2, 0.4, 1]}, [180, 0, 0], 0.2),
    "a slab on its side": ({"type": "cube", "size": [2, 0.4, 1]}, [90, 0, 0], 0.5),
    "a wheel": ({"type": "cylinder", "radius": 0.7, "half_height": 0.2}, [90, 0, 0], 0.7),
    "a log": ({"type": "cylinder", "radius": 0.3, "half_height": 1}, [0, 0, 90], 0.3),
    "a leaning log": ({"type": "cylinder", "radius": 0.3, "half_height": 1}, [0, 40, 0], 1),
    "a capsule end on": ({"type": "capsule", "radius": 0.3}, [90, 0, 0], 0.3),
    "a capsule lying down": ({"type": "capsule", "radius": 0.3}, [50, 0, 90], 0.3),
    "a hull": ({"type": "hull", "vertices": WEDGE}, [0, 0, 0], 0),
}


@pytest.mark.parametrize(("shape", "rotation", "height"), RESTING.values(), ids=RESTING)
def test_a_shape_rests_on_its_outline_and_keeps_its_z_and_its_tilt(play, shape, rotation, height):
    thing = {"id": "it", "position": [0, height + 0.2, 3], "rotation": rotation, "shape": shape, "body": LOCKED}
    game = play(floor(), thing)
    thing = game.object("it")
    tilt = (thing.right[2], thing.up[2], thing.forward[2])
    game.step(90)
    assert thing.position[1:] == near((height, 3), 0.01)
    assert (thing.right[2], thing.up[2], thing.forward[2]) == near(tilt)


@pytest.mark.parametrize(
    ("shape", "rotation", "share"),
    [({"type": "sphere"}, [0, 0, 0], 5 / 7), ({"type": "cylinder"}, [90, 0, 0], 2 / 3)],
    ids=["ball", "cylinder"],
)
def test_rolling_follows_the_inertia_of_the_3d_shape(play, shape, rotation, share):
    body = {**LOCKED, "velocity": [3, 0, 0], "angular_damping": 0}
    game = play(floor(), {"id": "it", "position": [0, 0.5, 0], "rotation": rotation, "shape": shape, "body": body})
    game.step(90)
    assert game.object("it").velocity[0] == pytest.approx(3 * share, rel=0.02)


def test_bodies_apart_in_z_miss_until_one_is_moved(play):
    shelf = block("shelf", (0, -0.5, 5), (20, 1, 2))
    balls = [ball(id, (x, 0.5, z), body=LOCKED) for id, x, z in (("on", 0, 5), ("off", 3, 3.45), ("late", 6, 5))]
    game = play(shelf, *balls)
    game.step(120)
    game.object("late").position = (6, 0.5, 0)
    game.step(30)
    assert game.object("on").position == near((0, 0.5, 5), 0.01)
    assert game.object("off").velocity[1] == near(-2.5 * G, 0.05)
    assert game.object("late").velocity[1] == near(-0.5 * G, 0.2)
    assert events(game, "late", "shelf") == ["enter", "exit"]


def test_a_shelf_that_slides_away_in_z_drops_its_load(play):
    shelf = block("shelf", (0, -0.5, 0), (4, 1, 2), body={"motion": "kinematic"}, collider={"friction": 0})
    game = play(shelf, cube(body=LOCKED))
    game.step(60)
    game.object("shelf").position = (0, -0.5, 0.2)
    game.step(10)
    assert game.object("cube").position[1] == near(0.5, 0.01)
    game.object("shelf").reset_physics_state((0, -0.5, 5))
    game.step(30)
    assert game.object("cube").velocity[1] == near(-G / 2, 0.2)
    assert events(game, "cube", "shelf") == ["enter", "exit"]


def test_a_floor_that_leans_out_of_the_plane_is_met_where_the_body_is(play):
    game = play(block("slope", (0, 0, 0), (20, 1, 20), rotation=[10, 0, 0]), ball(position=(0, 2, 0), body=LOCKED))
    game.step(90)
    assert game.object("ball").position[1] == near(1 / math.cos(math.radians(10)), 0.015)


def test_a_mesh_is_a_hollow_valley_and_not_its_hull(play, tmp_path):
    corners = "".join(f"v {x} {abs(x) / 2} {z}\n" for x in (-4, 0, 4) for z in (-2, 2))
    (tmp_path / "valley.obj").write_text(corners + "f 1 2 4 3\nf 3 4 6 5\n")
    valley = {"shape": {"type": "mesh", "file": "valley.obj"}}
    game = play(valley, ball(position=(2, 2.5, 1), body={**LOCKED, "linear_damping": 1}))
    game.step(500)
    assert game.object("ball").position == near((0, 0.5 * math.hypot(1, 0.5), 1), 0.015)


def test_a_body_driven_into_a_wall_each_step_stays_out_of_it(play):
    game = play(block("wall", (2, 0, 0), (1, 4, 4)), cube(position=(0, 0, 0), body=LOCKED), physics=NO_GRAVITY)
    for _ in range(90):
        game.object("cube").velocity = (8, 0, 0)
        game.step()
    assert game.object("cube").position[0] == near(1, 0.02)


def test_a_velocity_that_is_set_counts_for_the_whole_step(play):
    game = play(ball(position=(0, 0, 0), body=LOCKED), physics=NO_GRAVITY)
    for speed in (3, -7, 12):
        game.object("ball").velocity = (speed, 0, 0)
        game.step()
    assert game.object("ball").position[0] == near(8 * DT, 1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_a_pinball_at_60_metres_a_second_stays_on_the_table(play, seed):
    random = np.random.default_rng(seed)
    bouncy = {"restitution": 1, "friction": 0}
    turns = np.linspace(0, math.tau, 9)[:-1]
    rim = [
        block(
            f"rim{i}",
            (math.cos(t), math.sin(t), 0),
            (0.02, 0.86, 0.2),
            rotation=[0, 0, math.degrees(t)],
            collider=bouncy,
        )
        for i, t in enumerate(turns)
    ]
    posts = [{"position": [x, 0.4, 0], "shape": {"type": "sphere", "radius": 0.06}} for x in (-0.4, 0, 0.4)]
    game = play(*rim, *posts, ball(position=(0, 0, 0), radius=0.0135, body=LOCKED))
    for step in range(300):
        if step % 20 == 0:
            heading = random.uniform(0, math.tau)
            game.object("ball").velocity = (60 * math.cos(heading), 60 * math.sin(heading), 0)
        game.step()
        assert math.hypot(*game.object("ball").position) < 1.09


def test_a_hail_of_fast_balls_does_not_pass_through_a_thin_dynamic_lid(play):
    lid = cube("lid", (0, 0, 0), (80, 0.1, 1), body={**LOCKED, "mass": 1e6})
    hail = [
        ball(f"b{i}", (i / 4 - 37.5, 2 + i % 7 / 5, 0), 0.1, body={**LOCKED, "velocity": [0, -90, 0]})
        for i in range(300)
    ]
    game = play(lid, *hail, physics=NO_GRAVITY, all_contacts=False)
    game.step(6)
    heights = game.poses()[1][:, 1]
    assert heights[1:].min() > heights[0]


def test_spin_is_damped_in_a_crowd_too(play):
    spinning = {**LOCKED, "angular_velocity": [0, 0, 10]}
    balls = [ball(f"b{i}", (2 * i, 0, 0), body=spinning) for i in range(320)]
    game = play(*balls, physics=NO_GRAVITY, all_contacts=False)
    game.step(40)
    assert [thing.angular_velocity[2] for thing in game.objects()] == near([10 * (1 - 0.05 * DT) ** 40] * 320, 0.01)

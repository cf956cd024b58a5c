"""A large scene's static solids join the engine as bodies come near, which a game cannot tell."""

import random

import pytest

from jostle.components import Body, Collider, Cube, Sphere, Transform
from jostle.systems.physics.scenery import MANY
from support import NO_GRAVITY, ball, block, cube, events, near


def posts():
    """Unit cubes ten metres apart in XY, with "p0" at the origin and 25 in a row."""
    return [block(f"p{n}", (n % 25 * 10, n // 25 * 10, 0)) for n in range(MANY + 25)]


def in_engine(game):
    return len(game.simulation.physics.dynamics.engine.bodies)


def throw(game, position, velocity, **keys):
    return game.spawn(Transform(position=position), Sphere(), Body(velocity=velocity, lock_2d=True, **keys))


def test_bodies_land_on_far_posts_and_the_others_stay_out_of_the_engine(play):
    game = play(*posts(), cube("dropped", (30, 24, 0)), cube("resting", (70, 11, 0)), cube("moved", (0, 1, 0)))
    game.step(2)
    game.object("moved").position = (200, 101, 0)
    game.step(90)
    assert [game.object(id).position.y for id in ("dropped", "resting", "moved")] == near([21, 11, 101], 0.02)
    assert events(game, "dropped", "p53")[0] == events(game, "moved", "p270")[0] == "enter"
    assert in_engine(game) == 3 + 4


def test_a_ball_at_any_speed_stops_at_the_first_post_in_its_way(play):
    game, rng = play(*posts(), physics=NO_GRAVITY, all_contacts=False), random.Random(4)
    game.step()
    shots = []
    for row in range(20):
        x, speed = rng.randrange(24) * 10 + rng.uniform(1.5, 8), 10 ** rng.uniform(1.3, 3.5)
        shots.append((throw(game, (x, row * 10, 0), (speed, 0, 0)), x // 10 * 10 + 9))
    game.step(30)
    for shot, wall in shots:
        assert wall - 9 < shot.position.x < wall + 0.05


def test_a_ball_that_is_struck_hard_cannot_pass_a_post(play):
    game = play(*posts(), ball("struck", (5, 0, 0)), physics=NO_GRAVITY)
    game.step(5)
    throw(game, (3.5, 0, 0), (900, 0, 0), mass=2000)
    game.step(10)
    assert game.object("struck").position.x < 9.5


def test_a_waiting_post_can_be_moved_changed_destroyed_and_jointed(play):
    pole = {"id": "pole", "position": [-50, 0, 0], "shape": {"type": "sphere"}}
    game = play(*posts(), pole, ball("bob", (-50, -5, 0), joint={"type": "point", "a": "pole", "b": "."}))
    game.step(2)
    game.object("p1").position = (-20, 0, 0)
    game.object("p2").destroy()
    game.object("p3").add(Collider(restitution=1))
    game.step()
    moved, gone, bouncy = (throw(game, (x, 4, 0), (0, -10, 0), gravity_factor=0) for x in (-20, 20, 30))
    game.step(40)
    assert (moved.position.y, gone.velocity.y, bouncy.velocity.y) == near((1, -10, 10), 0.1)
    assert game.object("bob").position == near((-50, -5, 0), 0.02)


@pytest.mark.parametrize("turn", [0, 90], ids=["plain", "turned"])
def test_a_box_that_is_put_beside_a_lone_one_merges_with_it(play, turn):
    game = play(*posts(), cube("it", (0, 1, 0)))
    game.step()
    game.spawn(Transform(position=(1, 0, 0), rotation=(0, 0, turn)), Cube())
    game.step()
    assert in_engine(game) == 2
    game.object("p0").destroy()
    game.step(30)
    assert game.object("it").position.y < 0.5


def test_many_tiles_merge_by_material_and_split_around_a_hole(play):
    tiles = [
        block(
            f"t{x}_{y}", (x, -y - 0.5, 0), collider={"friction": 0.5 if x < 30 else 0}, rotation=[0, 0, 90 * (x == 7)]
        )
        for x in range(60)
        for y in range(MANY // 50)
    ]
    game = play(*random.Random(1).sample(tiles, len(tiles)), ball("it", (40, 0.4, 0), 0.4))
    game.step(5)
    assert in_engine(game) == 2 + 1
    game.object("t40_0").destroy()
    game.step(50)
    assert game.object("it").position == near((40, -0.6, 0), 0.02)

"""Forces, impulses, velocities, respawning and mass."""

import math

import numpy as np
import pytest

from jostle.components import Body
from support import DT, NO_GRAVITY, G, ball, block, cube, floor, near, needs_3d, trigger

LIGHT = {"mass": 2, "angular_damping": 0}


def test_a_force_lasts_one_step_and_forces_add_up(play):
    game = play(cube(body=LIGHT), physics=NO_GRAVITY)
    game.object("cube").add_force((60, 0, 0))
    game.object("cube").add_force((60, 240, 0))
    assert game.object("cube").velocity == (0, 0, 0)
    game.step(10)
    assert game.object("cube").velocity == near((1, 2, 0))


def test_ten_newtons_on_a_kilogram_for_a_second(play):
    game = play(cube(body={"mass": 1}), physics=NO_GRAVITY)
    game.add_system(lambda game, dt: game.object("cube").add_force((10, 0, 0)))
    game.step(60)
    assert game.object("cube").velocity == near((10, 0, 0))


def test_an_impulse_is_seen_at_once(play):
    game = play(cube(body=LIGHT), physics=NO_GRAVITY)
    game.object("cube").add_impulse((6, 0, 0))
    assert game.object("cube").velocity == (3, 0, 0)
    game.step(60)
    assert game.object("cube").position == near((3, 0.5, 0))


def test_a_torque_lasts_one_step(play):
    game = play(cube(body=LIGHT), physics=NO_GRAVITY)
    game.object("cube").add_torque((0, 0, 20))
    game.step(10)
    assert game.object("cube").angular_velocity == near((0, 0, 20 * DT / (2 / 6)))


@pytest.mark.parametrize("kind", ["impulse", "force"])
def test_a_push_at_a_point_turns_about_the_centre_of_mass(play, kind):
    game = play(cube(position=(5, 0, 0), body={**LIGHT, "center_of_mass": [0, -0.25, 0]}), physics=NO_GRAVITY)
    getattr(game.object("cube"), f"add_{kind}")((1 if kind == "impulse" else 60, 0, 0), (5, 0.25, 0))
    game.step()
    assert game.object("cube").velocity == near((0.5, 0, 0))
    assert game.object("cube").angular_velocity == near((0, 0, -0.5 / (2 / 6)))


def test_setting_one_velocity_leaves_the_other(play):
    game = play(cube(body={**LIGHT, "velocity": [1, 0, 0], "angular_velocity": [0, 0, 1]}), physics=NO_GRAVITY)
    body = game.object("cube")
    body.velocity = (0, 2, 0)
    game.step()
    assert (*body.velocity, *body.angular_velocity) == near((0, 2, 0, 0, 0, 1))
    body.angular_velocity = (0, 0, -3)
    game.step()
    assert (*body.velocity, *body.angular_velocity) == near((0, 2, 0, 0, 0, -3))


def test_setting_the_position_keeps_the_momentum(play):
    game = play(ball(body={"velocity": [6, 0, 0]}), physics=NO_GRAVITY)
    game.step(5)
    game.object("ball").position = (0, 9, 0)
    game.step(10)
    assert game.object("ball").position == near((1, 9, 0))


def test_resetting_places_stops_and_can_turn(play):
    game = play(cube(body={"velocity": [6, 0, 0], "angular_velocity": [0, 0, 3]}), physics=NO_GRAVITY)
    game.step(5)
    body, turn = game.object("cube"), (0, 0, math.sin(0.3), math.cos(0.3))
    before = body.rotation
    body.add_force((1e6, 0, 0))
    body.reset_physics_state((1, 2, 0))
    game.step(5)
    assert (*body.position, *body.rotation, *body.velocity, *body.angular_velocity) == near(
        (1, 2, 0, *before, *[0] * 6)
    )
    body.reset_physics_state((3, 4, 0), turn)
    body.add_impulse((1000, 0, 0))
    game.step(60)
    assert (*body.position, *body.rotation) == near((4, 4, 0, *turn))


@pytest.mark.parametrize(
    "act",
    [
        lambda body: body.add_impulse((0, 3000, 0)),
        lambda body: body.add_force((0, 180_000, 0)),
        lambda body: body.add_torque((0, 0, 300_000)),
        lambda body: setattr(body, "velocity", (0, 3, 0)),
        lambda body: setattr(body, "position", (0, 3, 0)),
        lambda body: setattr(body, "scale", 0.5),
        lambda body: body.reset_physics_state((0, 3, 0)),
        lambda body: body.set("body", "gravity_factor", -1),
    ],
)
def test_whatever_moves_an_awake_body_moves_a_sleeping_one(play, act):
    game = play(floor(), cube())
    game.step(200)
    body = game.object("cube")
    assert not body.is_awake
    act(body)
    start = body.position.y
    game.step(10)
    assert abs(body.position.y - start) > 0.05


def test_pushing_a_static_body_a_kinematic_one_or_a_trigger_does_nothing_silently(play):
    game = play(
        block("wall"), cube("lift", (5, 0, 0), body={"motion": "kinematic"}), trigger("zone", (10, 0, 0), body={})
    )
    before = game.poses()[1]
    for id in ("wall", "lift", "zone"):
        game.object(id).add_impulse((1e4, 0, 0))
        game.object(id).add_force((1e6, 0, 0))
        game.object(id).add_torque((0, 0, 1e6))
    game.object("wall").velocity = (1, 0, 0)
    game.step(5)
    assert (game.poses()[1] == before).all()
    assert game.report()["warnings"] == []


def test_locks_hold_against_impulses(play):
    game = play(cube(body={"mass": 1, "lock_2d": True}), ball(position=(5, 0, 0), body={"lock_rotation": True}))
    game.object("cube").add_impulse((1, 0, 1), (0, 1, 0.5))
    game.object("ball").add_impulse((0, 1000, 0), (5.5, 0, 0))
    assert (*game.object("cube").velocity, *game.object("cube").angular_velocity) == near((1, 0, 0, 0, 0, -3))
    assert game.object("ball").angular_velocity == (0, 0, 0)


def test_the_largest_pushes_on_the_smallest_body_stay_finite(play):
    game = play(ball(radius=1e-4, body={"mass": 1e-6}))
    for _ in range(5):
        game.object("ball").add_force((1e15, 0, 0), (0, 1e9, 0))
        game.object("ball").add_impulse((0, 1e15, 0), (1e9, 0, 0))
        game.step()
    assert np.isfinite(
        [*game.poses()[1][0], *game.object("ball").velocity, *game.object("ball").angular_velocity]
    ).all()


def test_forces_do_not_pile_up_during_a_pause(play):
    game = play(cube(body={"mass": 1}), physics=NO_GRAVITY)
    game.add_system(lambda game, dt: game.object("cube").add_force((60, 0, 0)))
    game.simulation.world.paused = True
    game.step(30)
    game.simulation.world.paused = False
    game.step()
    assert game.object("cube").velocity == near((1, 0, 0))


@pytest.mark.parametrize(
    ("shape", "scale", "volume"),
    [
        ({"type": "cube"}, 1, 1),
        ({"type": "cube"}, 2, 8),
        ({"type": "cube", "size": [1, 2, 3]}, [2, 1, 0.5], 6),
        ({"type": "sphere", "radius": 1}, 1, 4.18879),
        ({"type": "sphere"}, [1, 2, 0.5], 4.18879),
        ({"type": "cylinder"}, [1, 3, 2], 3 * math.pi),
        ({"type": "capsule"}, [2, 3, 1], 3 * math.pi + 4.18879),
        ({"type": "hull", "vertices": [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]}, [1, 2, 3], 1),
    ],
)
def test_auto_mass_is_the_scaled_collider_at_the_density_of_water(play, shape, scale, volume):
    body = play({"id": "it", "shape": shape, "scale": scale, "body": {}}).object("it")
    assert body.mass == pytest.approx(1000 * volume, rel=1e-5)
    assert body[Body].mass is None


def test_resizing_reweighs_unless_the_mass_is_pinned(play):
    game = play(cube(), physics=NO_GRAVITY)
    body, speeds = game.object("cube"), []
    for change in (
        ("shape", "size", [2, 1, 1]),
        ("body", "mass", 10),
        ("transform", "scale", 2),
        ("body", "mass", None),
    ):
        body.set(*change)
        body.velocity = (0, 0, 0)
        body.add_force((6000, 0, 0))
        game.step()
        speeds.append(body.velocity.x)
    assert speeds == pytest.approx([100 / 2000, 10, 10, 100 / 16000], rel=1e-4)


def test_only_a_dynamic_body_has_mass(play):
    game = play(cube(body={"mass": 5, "motion": "kinematic"}), block("wall", (5, 0, 0)), trigger(body={"mass": 5}))
    assert [game.object(id).mass for id in ("cube", "wall", "zone")] == [0, 0, 0]


@pytest.mark.parametrize("factor", [1, 0, -0.5])
def test_gravity_factor(play, factor):
    game = play(ball(body={"gravity_factor": factor}))
    game.step(60)
    assert game.object("ball").velocity.y == near(-G * factor)


@pytest.mark.parametrize(("drop", "stands"), [(0, False), (-0.45, True)])
def test_a_centre_of_mass_that_is_lower_and_scales_with_the_object_keeps_it_from_tipping(play, drop, stands):
    post = cube(position=(0, 1.06, 0), rotation=[0, 0, 25], scale=[0.6, 2, 0.6], body={"center_of_mass": [0, drop, 0]})
    game = play(floor(collider={"friction": 1}), post)
    game.step(240)
    assert (game.object("cube").up.y > 0.99) == stands


@needs_3d
def test_inertia_follows_the_shape_as_it_is_turned(play):
    game = play(cube(size=(1, 2, 3), rotation=[0, 0, 90], body={"mass": 12, "angular_damping": 0}), physics=NO_GRAVITY)
    game.object("cube").add_torque((60, 0, 0))
    game.step()
    assert game.object("cube").angular_velocity == near((1 / (1 + 9), 0, 0))

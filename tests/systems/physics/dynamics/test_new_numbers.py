"""Friction, restitution, mass, damping and the gravity factor change on a body that stays in the engine."""

import math

import pytest

from jostle.components import Body, Collider
from support import NO_GRAVITY, ball, block, cube, events, floor, near

G = 9.81


@pytest.mark.parametrize("changed", ["it", "floor", "belt"])
def test_a_sliding_box_brakes_by_the_new_friction(play, changed):
    ground = floor(collider={"friction": 0.1}, **({"body": {"motion": "kinematic"}} if changed == "belt" else {}))
    game = play(ground, cube("it", (0, 0.25, 0), (2, 0.5, 2), collider={"friction": 0.1}, body={"velocity": [8, 0, 0]}))
    game.step(10)
    game.object("it" if changed == "it" else "floor")[Collider].friction = 0.9
    speed = game.object("it").velocity.x
    game.step(30)
    assert speed - game.object("it").velocity.x == near(math.sqrt(0.9 * 0.1) * G / 2, 0.1)
    assert events(game, "it") == ["enter"]


@pytest.mark.parametrize("changed", ["it", "slope"])
@pytest.mark.parametrize("steps", [20, 200], ids=["awake", "asleep"])
def test_a_box_at_rest_slides_off_when_the_friction_goes(play, changed, steps):
    rough, angle = {"rotation": [0, 0, -20], "collider": {"friction": 1}}, math.radians(20)
    slope = block("slope", size=(40, 1, 4), body={"motion": "kinematic"}, **rough)
    game = play(slope, cube("it", (0.75 * math.sin(angle), 0.75 * math.cos(angle), 0), (2, 0.5, 2), **rough))
    game.step(steps)
    assert game.object("it").velocity == near((0, 0, 0), 0.01)
    game.object(changed)[Collider].friction = 0
    game.step(30)
    assert math.hypot(*game.object("it").velocity) == near(G * math.sin(angle) / 2, 0.07)


def test_a_ball_bounces_by_the_new_restitution(play):
    game = play(floor(), ball("it", (0, 2, 0), collider={}, body={"velocity": [0, -6, 0]}), physics=NO_GRAVITY)
    game.step(2)
    game.object("it")[Collider].restitution = 0.5
    game.step(30)
    assert game.object("it").velocity == near((0, 3, 0), 0.05)


def test_a_new_mass_counts_in_pushes_and_collisions(play):
    body = {"mass": 1, "angular_damping": 0}
    game = play(ball("it", (0, 0, 0), body=body), ball("other", (3, 0, 0), body=body), physics=NO_GRAVITY)
    game.step(2)
    it = game.object("it")
    it[Body].mass = 3
    it.add_force((3 * 60 * 4, 0, 0))
    game.step()
    assert it.velocity == near((4, 0, 0), 0.01)
    game.step(60)
    assert it.velocity.x < 3.01
    assert 3 * it.velocity.x + game.object("other").velocity.x == near(3 * 4, 0.03)
    it.add_torque((0, 0, 60 * 0.4 * 3 * 0.25))
    game.step()
    assert it.angular_velocity.z == near(1, 0.02)


def test_a_falling_body_takes_each_new_gravity_factor_and_damping(play):
    game = play(ball("it", body={"mass": 2}))
    game.step(6)
    it, speed = game.object("it"), -G / 10
    for factor, mass in ((-2, 2), (0, 5), (1, 0.5)):
        it[Body].gravity_factor, it[Body].mass = factor, mass
        game.step(6)
        speed -= factor * G / 10
        assert it.velocity.y == near(speed, 0.01)
    it[Body].gravity_factor, it[Body].linear_damping, it.velocity = 0, 3, (5, 0, 0)
    game.step(20)
    assert it.velocity.x == near(5 * (1 - 3 / 60) ** 20, 0.02)


def test_a_sleeper_rises_when_its_gravity_factor_turns(play):
    game = play(floor(), cube("it"))
    game.step(200)
    game.object("it")[Body].gravity_factor = -1
    game.step(30)
    assert game.object("it").velocity.y == near(G / 2, 0.05)

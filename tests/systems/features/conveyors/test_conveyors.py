"""Belts carry by friction, and stay where they are."""

import math

import pytest

from jostle.components import JostleError
from support import G, block, cube, events, near, needs_3d


def belt(velocity=(1, 0, 0), position=(0, -0.5, 0), **keys):
    return block("belt", position, (40, 1, 40), conveyor={"velocity": list(velocity)}, **keys)


@pytest.mark.parametrize("motion", ["static", "kinematic"])
@pytest.mark.parametrize("lock", [{}, {"lock_2d": True}], ids=["free", "locked"])
def test_a_belt_that_starts_takes_a_sleeper_up_to_its_speed(play, motion, lock):
    game = play(belt((0, 0, 0), body={"motion": motion}), cube(body=lock))
    game.step(200)
    parcel = game.object("cube")
    assert parcel.position == near((0, 0.5, 0), 0.01)
    assert not parcel.is_awake
    game.object("belt").set("conveyor", "velocity", (1, 0, 0))
    game.step(20)
    assert parcel.velocity[0] == pytest.approx(0.2 * G / 3, rel=0.06)
    game.step(220)
    assert parcel.velocity == near((1, 0, 0), 0.01)
    assert game.object("belt").position == (0, -0.5, 0)
    assert game.object("belt").velocity == (0, 0, 0)
    assert events(game, "cube") == ["enter"]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("mass", [0.1, 5000])
def test_mass_and_order_make_no_difference(play, order, mass):
    game = play(*[belt((-2, 0, 0)), cube(body={"mass": mass})][::order])
    game.step(30)
    assert game.object("cube").velocity[0] == pytest.approx(-0.1 * G, rel=0.05)


@pytest.mark.parametrize(("own", "belts"), [(0, 1), (1, 0), (0.01, 0.04)])
def test_a_slippery_side_slips(play, own, belts):
    game = play(belt(collider={"friction": belts}), cube(collider={"friction": own}))
    game.step(60)
    assert game.object("cube").velocity[0] == near(math.sqrt(own * belts) * G, 0.01)


def test_turning_a_belt_turns_its_direction(play):
    game = play(belt(), cube())
    game.step(60)
    game.object("belt").rotation = (0, 0, 1, 0)
    game.step(90)
    assert game.object("cube").velocity == near((-1, 0, 0), 0.02)


@needs_3d
def test_a_belt_turned_a_quarter_carries_along_z(play):
    game = play(belt(rotation=[0, 90, 0]), cube())
    game.step(60)
    assert game.object("cube").velocity == near((0, 0, -1), 0.02)


def test_a_sloped_belt_carries_along_the_slope(play):
    along, rough = (math.cos(math.radians(15)), math.sin(math.radians(15)), 0), {"friction": 0.8}
    keys = {"rotation": [0, 0, 15], "collider": rough}
    game = play(belt(position=(0, 0, 0), **keys), cube(position=(-along[1], along[0], 0), **keys))
    game.step(90)
    assert game.object("cube").velocity == near(along, 0.02)


def test_only_the_velocity_along_the_surface_counts(play):
    game = play(belt((1, 3, 0)), cube())
    game.step(60)
    assert game.object("cube").velocity == near((1, 0, 0), 0.02)
    assert game.object("cube").position[1] == near(0.5, 0.01)


def test_a_moving_belt_adds_its_own_velocity(play):
    game = play(belt(body={"motion": "kinematic", "velocity": [0.5, 0, 0]}), cube())
    game.step(90)
    assert game.object("cube").velocity == near((1.5, 0, 0), 0.02)


def test_a_parcel_goes_on_when_a_gate_opens(play):
    game = play(belt(), cube(), block("gate", (2, 0.6, 0)))
    game.step(360)
    assert game.object("cube").position == near((1, 0.5, 0), 0.02)
    game.object("gate").destroy()
    game.step(60)
    assert game.object("cube").velocity == near((1, 0, 0), 0.02)


def test_a_dynamic_belt_pushes_itself_back(play, engine):
    objects = [
        block("ice", (0, -1.5, 0), (80, 1, 80), collider={"friction": 0}),
        belt(body={"mass": 30}),
        cube(body={"mass": 10}),
    ]
    if engine == "bullet":
        with pytest.raises(JostleError, match=r"(?i)rapier"):
            play(*objects).step()
        return
    game = play(*objects)
    game.step(60)
    assert (game.object("cube").velocity[0], game.object("belt").velocity[0]) == near((0.75, -0.25), 0.02)

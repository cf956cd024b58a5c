"""Bodies that water or springs hold up sleep, and wake when they should."""

import pytest

from jostle.components import Body, Vehicle, Water
from support import block, cube, floor, near, needs_3d

QUICK = {"rate": 30}


def pond(**settings):
    return {"id": "pond", "position": [0, -5, 0], "water": {"size": [40, 10, 40], "density": 1000, **settings}}


def raft(height=0.0, **body):
    """It floats half under."""
    return block("raft", (0, height, 0), (2, 0.5, 2), body={"mass": 1000, **body})


def fall_asleep(game, id, seconds=20):
    while game.object(id).is_awake:
        assert game.steps < seconds * game.physics.rate
        game.step(5)
    return game.object(id)


def test_a_floating_body_sleeps_at_its_waterline_and_stays_there(play):
    busy = cube(position=(90, 0.5, 0), body={"allow_sleep": False})
    game = play(pond(), raft(0.02), block("far", (90, -0.5, 0), (5, 1, 5)), busy, physics=QUICK)
    me = fall_asleep(game, "raft")
    assert not any(game.step() or me.is_awake for _ in range(120))
    assert me.position == near((0, 0, 0), 0.003)


def test_a_plank_that_bobs_quickly_sleeps_too(play):
    game = play(pond(), block("plank", (0, 0.01, 0), (2, 0.1, 1), body={"mass": 100}))
    assert fall_asleep(game, "plank", seconds=12).position == near((0, 0, 0), 0.003)


def test_a_raft_sleeps_with_its_cargo_and_rises_when_that_goes(play):
    cargo = block("cargo", (0, 0.4, 0), (0.5, 0.5, 0.5), body={"mass": 400})
    game = play(pond(), raft(-0.1), cargo, physics=QUICK)
    me = fall_asleep(game, "raft")
    assert me.position.y == near(-0.1, 0.005)
    game.object("cargo").destroy()
    assert max(game.step() or me.position.y for _ in range(30)) > 0


def test_a_sunken_body_sleeps_on_the_bottom(play):
    game = play(pond(), block("bed", (0, -3.5, 0), (9, 1, 9)), raft(-2.7, mass=5000), physics=QUICK)
    assert fall_asleep(game, "raft").position.y == near(-2.75, 0.01)


WATER_CHANGES = {
    "push": (lambda game: game.object("raft").add_force((9e4, 0, 0)), 0, 1),
    "current": (lambda game: setattr(game.object("pond")[Water], "current", (-6, 0, 0)), 0, -1),
    "tide": (lambda game: setattr(game.object("pond"), "position", (0, -4.8, 0)), 1, 1),
    "thinner": (lambda game: setattr(game.object("pond")[Water], "density", 600), 1, -1),
    "drained": (lambda game: game.object("pond").destroy(), 1, -1),
    "heavier": (lambda game: setattr(game.object("raft")[Body], "mass", 1600), 1, -1),
}


@pytest.mark.parametrize("change", WATER_CHANGES)
def test_what_would_move_a_floating_sleeper_wakes_it(play, change):
    game = play(pond(), raft(), physics=QUICK)
    me, (act, axis, sign) = fall_asleep(game, "raft"), WATER_CHANGES[change]
    act(game)
    game.step(12)
    assert me.position[axis] * sign > 0.05


def test_a_body_that_lands_on_a_floating_sleeper_ducks_it_and_both_float(play):
    game = play(pond(), raft(), cube(position=(0, 120, 0), body={"mass": 20}), physics=QUICK)
    me = fall_asleep(game, "raft", 4)
    assert -0.5 < min(game.step() or me.position.y for _ in range(150)) < -0.03


@pytest.mark.parametrize(("water", "body"), [({"current": [0.003, 0, 0]}, {}), ({}, {"allow_sleep": False})])
def test_a_current_or_a_setting_keeps_a_floating_body_awake(play, water, body):
    game = play(pond(**water), raft(**body), physics=QUICK)
    assert all(game.step() or game.object("raft").is_awake for _ in range(100))


def car():
    return block("car", (0, 0.66, 0), (1.8, 0.6, 4), vehicle={})


def lift_a_wheel(game):
    game.object("jack").position = (0.9, 0.05, 1.52)


CAR_CHANGES = {
    "input": lambda game: game.object("car").set_vehicle_input(1),
    "push": lambda game: game.object("car").add_force((0, 0, -2e5)),
    "ground gone": lambda game: game.object("floor").destroy(),
    "ground moves": lambda game: setattr(game.object("floor"), "velocity", (0, 0, 2)),
    "jack": lift_a_wheel,
    "bigger wheels": lambda game: setattr(game.object("car")[Vehicle], "wheel_radius", 0.5),
    "gravity": lambda game: setattr(game.physics, "gravity", (0, -9.81, 5)),
}


@needs_3d
@pytest.mark.parametrize("change", CAR_CHANGES)
def test_a_parked_vehicle_sleeps_until_something_would_move_it(play, change):
    game = play(floor(body={"motion": "kinematic"}), car(), block("jack", (9, 9, 9), (0.5, 0.1, 0.5)), physics=QUICK)
    me = fall_asleep(game, "car", 5)
    assert not any(game.step() or me.is_awake for _ in range(30))
    assert me.position == near((0, 0.66, 0), 0.003)
    CAR_CHANGES[change](game)
    game.step(10)
    assert me.position != near((0, 0.66, 0), 0.015)


@needs_3d
def test_a_vehicle_sleeps_on_a_hill_until_its_brake_is_let_off(play):
    game = play(floor(), car(), physics={**QUICK, "gravity": [0, -9.5, 2.5]})
    game.object("car").set_vehicle_input(0, 0, 1)
    me = fall_asleep(game, "car", 6)
    me.set_vehicle_input()
    game.step(30)
    assert me.velocity.z == pytest.approx(2.5 - 0.04 * 9.81, rel=0.1)

import math

import numpy as np
import pytest

from joinery import BAR_ABOUT_END, Z, bar, bob, degrees, joint, period, trace
from support import ENGINES_3D, NO_GRAVITY, G, ball, block, cube, events, near, needs_3d

LOCKS = pytest.mark.parametrize("body", [{}, {"lock_2d": True}], ids=["default", "locked"])


@LOCKS
def test_a_fixed_joint_holds_a_bar_level(play, body):
    game = play(bar(**body), joint("fixed", "bar"))
    game.step(120)
    assert game.object("bar").position == near((1, 0, 0), 0.01)
    assert degrees(game.object("bar")) == near(0, 0.5)


@LOCKS
def test_two_welded_bodies_move_as_one(play, body):
    a, b = (
        cube("a", (0, 0, 0), body={"mass": 1, **body}),
        cube("b", (2, 0, 0), body={"mass": 1, **body}, rotation=[0, 0, 30]),
    )
    game = play(a, b, joint("fixed", "a", "b", (1, 0, 0)), physics=NO_GRAVITY)
    game.object("a").add_impulse((0, 1, 0))
    game.step(90)
    a, b = game.object("a"), game.object("b")
    assert np.add(a.velocity, b.velocity) == near((0, 1, 0), 0.01)
    assert math.dist(a.position, b.position) == near(2, 0.01)
    assert degrees(a) < -20
    assert degrees(b) - degrees(a) == near(30, 0.5)


@LOCKS
@pytest.mark.parametrize("type", ["point", "hinge"])
def test_a_pendulum_keeps_its_period(play, type, body):
    start = (2 * math.sin(0.2), -2 * math.cos(0.2), 0)
    game = play(bob(start, **body), joint(type, "bob", axis=Z))
    xs = trace(game, 500, lambda: game.object("bob").position[0])
    assert period(xs) == pytest.approx(math.tau * math.sqrt(2 / G), rel=0.01)
    assert max(xs[-180:]) > 0.9 * start[0]
    assert math.hypot(*game.object("bob").position) == near(2, 0.01)


def test_a_hinged_bar_falls_as_a_compound_pendulum(play):
    game = play(bar(), joint("hinge", "bar", axis=Z))
    spins = trace(game, 60, lambda: game.object("bar").angular_velocity[2])
    assert min(spins) == pytest.approx(-math.sqrt(2 * 3 * G / BAR_ABOUT_END), rel=0.04)


@needs_3d
def test_a_door_turns_about_its_hinge_alone(play):
    game = play(cube("door", (0.5, 1, 0), (1, 2, 0.1), body={"mass": 20}), joint("hinge", "door", at=(0, 1, 0)))
    door = game.object("door")
    door.add_impulse((0, 0, -10), (1, 2, 0))
    game.step(60)
    assert door.up == near((0, 1, 0), 0.01)
    assert door.angular_velocity[1] == pytest.approx(10 / (20 / 3) * 0.95, rel=0.06)
    assert (math.hypot(door.position[0], door.position[2]), door.position[1]) == near((0.5, 1), 0.01)


def test_anchor_and_axis_are_in_the_joint_objects_frame(play):
    hinge = {**joint("hinge", "bar", at=(0, 0, -1), anchor=[0, 1, 0]), "rotation": [90, 0, 0]}
    game = play(bar(), hinge)
    lowest = min(trace(game, 60, lambda: game.object("bar").position[1]))
    assert lowest == near(-1, 0.02)


def test_a_chain_of_heavy_cubes_hangs_together(play):
    cubes = [cube(f"c{i}", (0, -1 - 1.2 * i, 0)) for i in range(6)]
    pins = [joint("point", f"c{i}", f"c{i - 1}" if i else None, (0, -0.4 - 1.2 * i, 0), f"j{i}") for i in range(6)]
    game = play(*cubes, *pins)
    game.step(240)
    assert game.object("c5").position == near((0, -7, 0), 0.05)


def test_a_slider_runs_down_its_axis_without_turning(rig):
    game = rig(cube("cart", (0, 0, 0)), joint("slider", "cart", at=(0, 1, 0), axis=[1, -1, 0]))
    game.step(60)
    assert game.object("cart").velocity == near((G / 2, -G / 2, 0), 0.05)
    assert degrees(game.object("cart")) == near(0, 0.2)


def test_a_rod_pushes_as_well_as_pulls(rig):
    game = rig(bob((0.2, 2, 0)), joint("distance", "bob"))
    places = trace(game, 200, lambda: game.object("bob").position)
    assert [math.hypot(*place) for place in places] == near([math.hypot(0.2, 2)] * 200, 0.03)
    assert min(y for _, y, _ in places) < -1.95


def test_a_rod_joins_the_centres_unless_its_anchor_is_on_a_body(rig):
    a, b = ball("a", (0, 0, 0), body={"velocity": [0, 2, 0]}), ball("b", (3, 0, 0))
    beam, weight = block("beam", (0, 20, 0), (10, 1, 1)), bob((4, 17.5, 0), velocity=[0, -3, 0])
    rods = joint("distance", "a", "b", (1.5, 0, 0)), joint("distance", "bob", "beam", (4, 19.5, 0), "hook")
    game = rig(a, b, beam, weight, *rods, physics=NO_GRAVITY)
    game.step(90)
    assert math.dist(game.object("a").position, game.object("b").position) == near(3, 0.02)
    assert game.object("bob").position == near((4, 17.5, 0), 0.02)


def test_a_rope_is_slack_until_it_is_taut(rig):
    game = rig(bob((0, -1, 0)), joint("distance", "bob", limits=[-1, 2]))
    game.step(20)
    assert game.object("bob").velocity[1] == near(-G / 3, 0.01)
    game.step(100)
    assert game.object("bob").position == near((0, -3, 0), 0.02)


def test_a_distance_joint_keeps_its_shortest_length_and_lets_go_again(rig):
    game = rig(bob((0, 2, 0)), joint("distance", "bob", limits=[-0.5, 3]))
    game.step(40)
    assert game.object("bob").position[1] == near(1.5, 0.06)
    game.object("bob").velocity = (0, 4, 0)
    peak = max(trace(game, 40, lambda: game.object("bob").position[1]))
    assert peak == near(1.5 + 16 / (2 * G), 0.1)


@pytest.mark.parametrize(("limits", "angle"), [({"limits": [-20, 20]}, 20), ({"limits": [0, 60]}, 60), ({}, 45)])
def test_a_cone_stops_the_swing(rig, limits, angle):
    game = rig(bar(), joint("cone", "bar", axis=[1, 0, 0], **limits))
    angles = trace(game, 120, lambda: degrees(game.object("bar")))
    assert min(angles) > -angle - 3
    assert angles[-1] == near(-angle, 1)


@pytest.mark.parametrize("engine", ENGINES_3D, ids=lambda name: name.replace("bullet", "refused-then-rapier"))
def test_a_cone_is_round_and_twists_freely(rig):
    sideways = {"gravity": [0, -5, 5]}
    game = rig(bar(), joint("cone", "bar", axis=[1, 0, 0], limits=[0, 30]), physics=sideways, locked=False)
    game.step(120)
    arm = game.object("bar")
    assert math.degrees(math.acos(arm.right[0])) == near(30, 1)
    arm.angular_velocity = np.multiply(arm.right, 3)
    game.step(60)
    assert math.hypot(*arm.angular_velocity) == near(3, 0.2)


@pytest.mark.parametrize("other", [cube, block])
@pytest.mark.parametrize("collide", [False, True])
def test_joined_bodies_collide_only_when_asked(play, collide, other):
    wall = other(
        "wall", (0, -1.2, 0), (0.4, 1, 1), **({"body": {"mass": 1e4, "gravity_factor": 0}} if other is cube else {})
    )
    game = play(bar(), wall, joint("hinge", "bar", "wall", axis=Z, collide_connected=collide))
    angles = trace(game, 70, lambda: degrees(game.object("bar")))
    assert bool(events(game, "bar", "wall")) == collide
    assert (min(angles) > -90) == collide


@LOCKS
def test_a_kinematic_body_takes_its_load_along(play, body):
    crane = cube("crane", (0, 2, 0), body={"motion": "kinematic"})
    game = play(crane, cube("load", (0, 0, 0), body={"mass": 5, **body}), joint("fixed", "load", "crane", (0, 1, 0)))
    game.step(240)
    game.object("crane").velocity = (1, 0.5, 0)
    game.step(120)
    assert game.object("load").position == near((2, 1, 0), 0.04)


def test_a_joint_holds_a_body_whose_centre_of_mass_is_shifted(play):
    game = play(bar(center_of_mass=[-1, 0, 0]), joint("hinge", "bar", axis=Z))
    game.step(60)
    assert game.object("bar").position == near((1, 0, 0), 0.01)

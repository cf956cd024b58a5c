"""Limits, motors, springs and breaking."""

import math

import pytest

import jostle
from joinery import BAR_ABOUT_END, Z, bar, bob, degrees, joint, period, trace
from support import NO_GRAVITY, G, ball, block, cube, lua, near

BOTH_WAYS = pytest.mark.parametrize("sign", [1, -1])


@BOTH_WAYS
def test_hinge_limits_are_right_handed_from_the_authored_pose(rig, sign):
    tilted = {**bar(position=(math.cos(0.5), math.sin(0.5), 0)), "rotation": [0, 0, math.degrees(0.5)]}
    game = rig(tilted, joint("hinge", "bar", axis=[0, 0, sign], limits=[-20, 50]))
    game.step(120)
    assert degrees(game.object("bar")) == near(math.degrees(0.5) - (20 if sign > 0 else 50), 1)


def test_hinge_limits_may_pass_half_a_turn(rig):
    game = rig(bar(), joint("hinge", "bar", axis=Z, limits=[0, 270], motor={"velocity": 3}), physics=NO_GRAVITY)
    game.step(150)
    assert degrees(game.object("bar")) == near(-90, 1)


def test_a_fast_bar_stops_at_its_limit(rig):
    flung = bar(velocity=[0, 15, 0], angular_velocity=[0, 0, 15])
    game = rig(flung, joint("hinge", "bar", axis=Z, limits=[-10, 40]), physics=NO_GRAVITY)
    angles = trace(game, 30, lambda: degrees(game.object("bar")))
    assert 39 < max(angles) < 44


def test_slider_limits_are_metres(rig):
    game = rig(cube("cart", (0, 5, 0)), joint("slider", "cart", limits=[-1.5, 0.5]))
    heights = trace(game, 90, lambda: game.object("cart").position[1])
    assert (min(heights), heights[-1]) == near((3.5, 3.5), 0.03)


@BOTH_WAYS
def test_a_motor_turns_a_relative_to_b(rig, sign):
    a, b = cube("a", (0, 0, 0), body={"mass": 1}), cube("b", (0, 0, 0), body={"mass": 3})
    game = rig(a, b, joint("hinge", "a", "b", axis=[0, 0, sign], motor={"velocity": 4}), physics=NO_GRAVITY)
    game.step(10)
    assert [game.object(id).angular_velocity[2] for id in "ab"] == near([3 * sign, -sign], 0.02)


def test_a_motors_torque_is_limited(rig):
    game = rig(bar(), joint("hinge", "bar", axis=Z, motor={"velocity": 10, "max_force": 4}), physics=NO_GRAVITY)
    game.step(60)
    assert game.object("bar").angular_velocity[2] == pytest.approx(4 / BAR_ABOUT_END, rel=0.02)


def test_a_motor_at_rest_is_a_brake(rig):
    game = rig(bar(), joint("hinge", "bar", axis=Z, motor={"velocity": 0, "max_force": 100}))
    game.step(120)
    assert degrees(game.object("bar")) == near(0, 1)


def test_a_very_slow_motor_does_not_fall_asleep(rig):
    game = rig(cube("dial", (0, 0, 0)), joint("hinge", "dial", axis=Z, motor={"velocity": 0.002}))
    game.step(600)
    assert math.radians(degrees(game.object("dial"))) == pytest.approx(0.02, rel=0.03)


@pytest.mark.parametrize(("force", "speed"), [(None, 2), (10 * G + 10, 1), (10 * G - 10, -1)])
def test_a_slider_motor_lifts_what_its_force_allows(rig, force, speed):
    motor = {"velocity": 2, **({"max_force": force} if force else {})}
    game = rig(cube("lift", (0, 0, 0), body={"mass": 10}), joint("slider", "lift", motor=motor))
    game.step(60)
    assert game.object("lift").velocity == near((0, speed, 0), 0.03)


def test_a_winch_hauls_in_to_its_limit(rig):
    game = rig(bob((0, -4, 0)), joint("distance", "bob", motor={"velocity": -1}, limits=[-2, 0]))
    game.step(60)
    assert game.object("bob").position[1] == near(-3, 0.03)
    game.step(120)
    assert game.object("bob").position[1] == near(-2, 0.03)


@pytest.mark.parametrize("type", ["slider", "distance"])
def test_a_spring_swings_at_its_period_about_its_sag(rig, type):
    game = rig(bob((0, -2, 0), mass=2), joint(type, "bob", spring={"stiffness": 50}))
    heights = trace(game, 300, lambda: game.object("bob").position[1] + 2 + 2 * G / 50)
    assert period(heights) == pytest.approx(math.tau * math.sqrt(2 / 50), rel=0.02)
    assert max(heights[-80:]) > 0.7 * 2 * G / 50


@pytest.mark.parametrize(("type", "height"), [("slider", -1.5), ("distance", -2.5)])
def test_a_damped_spring_settles_at_its_rest(rig, type, height):
    spring = {"stiffness": 200, "damping": 40, "rest": 0.5}
    game = rig(bob((0, -2, 0), mass=2), joint(type, "bob", spring=spring))
    game.step(120)
    assert game.object("bob").position[1] == near(height - 2 * G / 200, 0.01)


@BOTH_WAYS
def test_a_hinge_spring_is_per_radian_and_rests_in_degrees(rig, sign):
    spring = {"stiffness": 100, "damping": 40, "rest": 30}
    game = rig(bar(), joint("hinge", "bar", axis=[0, 0, sign], spring=spring), physics=NO_GRAVITY)
    game.add_system(lambda game, _: game.object("bar").add_torque((0, 0, 10)))
    game.step(180)
    assert degrees(game.object("bar")) == near(30 * sign + math.degrees(0.1), 0.5)


def test_a_motor_stalls_against_a_spring(rig):
    fields = {"spring": {"stiffness": 100, "damping": 20}, "motor": {"velocity": 1, "max_force": 50}}
    game = rig(bob((0, 0, 0)), joint("slider", "bob", axis=[1, 0, 0], **fields))
    game.step(180)
    assert game.object("bob").position[0] == near(0.5, 0.02)


@pytest.mark.parametrize("type", ["hinge", "slider", "distance"])
def test_the_stiffest_spring_is_stable(rig, type):
    spring = {"stiffness": 1e15, "damping": 1e15}
    game = rig(
        bar(),
        joint(
            type,
            "bar",
            at=(0, 0, 0) if type == "hinge" else (1, 2, 0),
            axis=Z if type == "hinge" else [0, 1, 0],
            spring=spring,
        ),
    )
    game.step(120)
    assert game.object("bar").position == near((1, 0, 0), 0.02)


FLIPPER = """
function update()
  gameObject.set("joint", "motor.velocity", game.getStep() % 60 >= 30 and 25 or -25)
end"""


def test_a_flipper_driven_every_step_keeps_its_frames_and_hits_the_ball(rig):
    flipper = cube("bar", (0.5, 0, 0), (1, 0.1, 0.3), body={"mass": 5})
    hinge = joint("hinge", "bar", axis=Z, limits=[0, 50], motor={"max_force": 5000}, script=lua(FLIPPER))
    game = rig(flipper, ball("ball", (0.8, 0.15, 0), 0.1, body={"mass": 0.1}), hinge)
    angles = trace(game, 45, lambda: degrees(game.object("bar")))
    assert game.object("ball").velocity[1] > 12
    angles += trace(game, 555, lambda: degrees(game.object("bar")))
    assert -2 < min(angles) < max(angles) < 52
    assert angles[27::60] == near([0] * 10, 0.5)
    assert angles[57::60] == near([50] * 10, 0.5)


LISTENER = lua('function onMessage(name, data) print(name, data.force, gameObject.get("joint", "type")) end')


@pytest.mark.parametrize("type", ["fixed", "point", "hinge", "distance", "slider"])
@pytest.mark.parametrize(("strength", "breaks"), [(1.1, False), (0.9, True)])
def test_a_joint_breaks_under_more_than_its_force(rig, type, strength, breaks):
    axis = [1, 0, 0] if type == "slider" else Z
    held = joint(type, "weight", axis=axis, break_force=strength * 10 * G, script=LISTENER)
    game = rig(cube("weight", (0, -2, 0), body={"mass": 10}), held)
    game.step(60)
    assert (game.object("weight").position[1] < -6) == breaks
    assert len(game.journal.log) == breaks
    if breaks:
        name, force, type_left = game.journal.log[0].split()
        assert (name, float(force), type_left) == ("joint_broken", pytest.approx(10 * G, rel=0.1), "nil")


def test_only_the_overloaded_link_of_a_chain_breaks(rig):
    bobs = [bob((0, -1 - i, 0), f"b{i}", 10) for i in range(3)]
    links = [
        joint("point", f"b{i}", f"b{i - 1}" if i else None, (0, -0.5 - i, 0), f"j{i}", break_force=25 * G)
        for i in range(3)
    ]
    game = rig(*bobs, *links)
    game.step(60)
    assert [game.object(f"j{i}").get("joint", "type") for i in range(3)] == [None, "point", "point"]


@pytest.mark.parametrize(("speed", "breaks"), [(0.5, False), (10, True)])
def test_a_blow_breaks_a_joint(rig, speed, breaks):
    """A ball of 10 kg that is stopped within a step pushes with 600 N for each metre a second."""
    shot = ball("shot", (-1.1, 0, 0), body={"mass": 10, "velocity": [speed, 0, 0]})
    game = rig(
        cube("gate", (0, 0, 0), body={"mass": 5}), shot, joint("fixed", "gate", break_force=1500), physics=NO_GRAVITY
    )
    game.step(40)
    assert (game.object("joint").get("joint", "type") is None) == breaks


@pytest.mark.parametrize("type", ["fixed", "point", "hinge", "slider", "distance"])
def test_a_joint_that_breaks_takes_no_more_momentum_than_its_strength_can(rig, type):
    """1,500 N for a step or two is 25 to 50 of the shot's 1,000 kg m/s."""
    shot = ball("shot", (-1.1, 0, 0), body={"mass": 100, "velocity": [10, 0, 0]})
    at, axis = (5 * (type == "distance"), 0, 0), [0, 1, 0] if type == "slider" else Z
    held = joint(type, "gate", at=at, axis=axis, break_force=1500)
    game = rig(cube("gate", (0, 0, 0), body={"mass": 5}), shot, held, physics=NO_GRAVITY)
    game.step(8)
    assert game.object("joint").get("joint", "type") is None
    assert 930 < 100 * game.object("shot").velocity.x + 5 * game.object("gate").velocity.x < 980


def test_a_rope_that_snaps_hardly_slows_its_load(rig):
    weight = ball("weight", (0, -1, 0), 0.1, body={"mass": 10, "velocity": [0, -5, 0]})
    game = rig(weight, joint("distance", "weight", limits=[-1, 0.5], break_force=500), physics=NO_GRAVITY)
    game.step(5)
    assert game.object("weight").velocity.y == near(-5)
    game.step(10)
    assert game.object("weight").velocity.y == near(-5 + 1.5 * 500 / 60 / 10, 0.9)


@pytest.mark.parametrize(("strength", "breaks"), [(1.6, False), (0.8, True)])
def test_the_links_of_a_heavily_loaded_chain_break_at_their_force(strength, breaks):
    links = [
        cube(f"link{n}", (0, -0.15 - 0.3 * n, 0), (0.07, 0.3, 0.07), body={"mass": 300 ** (n == 3)}) for n in range(4)
    ]
    pins = [joint("point", f"link{n}", n and f"link{n - 1}", (0, -0.3 * n, 0), f"pin{n}") for n in range(4)]
    pins[1]["joint"]["break_force"] = strength * 302 * G
    with jostle.Game({"objects": [*links, *pins]}) as game:
        game.step(30)
        assert (game.object("pin1").get("joint", "type") is None) == breaks
        assert (game.object("link3").position.y < -1.07) == breaks


@pytest.mark.parametrize("locked", [False, True])
@pytest.mark.parametrize("type", ["point", "hinge", "distance"])
def test_a_free_pendulum_keeps_its_swing(type, locked):
    with jostle.Game({"objects": [bob((1, 0, 0), lock_2d=locked), joint(type, "bob", axis=Z)]}) as game:
        game.step(180)
        assert max(trace(game, 50, lambda: game.object("bob").position.y)) == near(0, 0.02)


def test_a_body_hangs_from_two_rods(rig):
    rods = [joint("distance", "bar", at=(x, 2, 0), id=f"rod{x}") for x in (0, 2)]
    game = rig(bar(), *rods)
    game.step(20)
    assert game.object("bar").position == near((1, 0, 0), 0.005)


def test_the_floor_does_not_count_against_a_slack_rope(rig):
    ground = block("ground", (0, -0.5, 0), (40, 1, 4), collider={"friction": 1})
    crate = cube("crate", (0, 1.5, 0), body={"velocity": [3, 0, 0]})
    game = rig(ground, crate, joint("distance", "crate", at=(0, 5, 0), limits=[-3, 10], break_force=50))
    game.step(120)
    assert game.object("joint").get("joint", "type") == "distance"


@pytest.mark.parametrize("masses", [(1, 3), (3, 1)])
def test_a_slider_drives_two_free_bodies_apart_to_its_limit(rig, masses):
    a, b = (cube(id, (x, 0, 0), body={"mass": mass}) for id, x, mass in zip("ab", (1, -1), masses, strict=True))
    ram = joint("slider", "a", "b", (0, 2, 0), axis=[1, 0, 0], motor={"velocity": 2}, limits=[-1, 4])
    game = rig(a, b, ram, physics=NO_GRAVITY)
    game.step(180)
    assert game.object("a").position == near((1 + masses[1], 0, 0), 0.03)
    assert game.object("b").position == near((-1 - masses[0], 0, 0), 0.03)


def test_a_spring_that_holds_a_slider_against_its_limit_leaves_its_load_still(rig):
    spring = {"stiffness": 30, "damping": 0, "rest": 4.5}
    plunger = joint("slider", "bob", axis=[0, 1, 0], limits=[-1, 0], spring=spring)
    game = rig(cube("bob", (0, 0, 0), body={"mass": 0.4}), plunger, ball(position=(0, 1, 0), body={"mass": 0.1}))
    game.step(180)
    assert max(trace(game, 240, lambda: abs(game.object("ball").velocity.y))) < 0.1

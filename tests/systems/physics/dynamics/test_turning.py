"""Tumbling, driven wheels and turntables, against what mechanics predicts."""

import math
import random

import numpy as np
import pytest

import jostle
from jostle.systems.base import vectors
from support import ENGINES, ENGINES_3D, NO_GRAVITY, G, block, floor, near, needs_3d

ROUGH = {"friction": 1}
needs_motors = pytest.mark.skipif("rapier" not in ENGINES, reason="only Rapier has motors in 3D")


def momentum_and_energy(body, size):
    inertia = (np.dot(size, size) - np.square(size)) / 12
    rotation = body.node.pose[3:]
    spin = np.array(vectors.unrotate(rotation, body.angular_velocity))
    return np.array(vectors.rotate(rotation, inertia * spin)), inertia * spin @ spin


@needs_3d
def test_a_tumbling_body_keeps_its_angular_momentum_and_its_energy(play):
    rng = random.Random(1)
    sizes = [[rng.uniform(0.1, 2) for _ in range(3)] for _ in range(8)]
    spins = [[rng.uniform(-rate, rate) for _ in range(3)] for rate in (0.5, 2, 5, 10, 20, 40, 80, 150)]
    game = play(
        *(
            block(f"b{n}", (10 * n, 0, 0), size, body={"angular_velocity": spin, "angular_damping": 0})
            for n, (size, spin) in enumerate(zip(sizes, spins, strict=True))
        )
    )
    before = [momentum_and_energy(game.object(f"b{n}"), size) for n, size in enumerate(sizes)]
    game.step(120)
    for n, (size, (momentum, energy)) in enumerate(zip(sizes, before, strict=True)):
        now, energy_now = momentum_and_energy(game.object(f"b{n}"), size)
        assert np.linalg.norm(now - momentum) < 0.002 * np.linalg.norm(momentum)
        assert energy_now == pytest.approx(energy, rel=0.02)


@needs_3d
def test_a_body_spun_about_its_middle_axis_flips_over(play):
    spin = {"angular_velocity": [8, 0.1, 0], "angular_damping": 0}
    game = play(block("book", (0, 0, 0), (1, 0.3, 2), body=spin), physics=NO_GRAVITY)
    assert min(game.step(5) or game.object("book").right.x for _ in range(30)) < -0.95


def disc(rate, **keys):
    shape = {"type": "cylinder", "radius": 5, "half_height": 0.25}
    body = {"motion": "kinematic", "angular_velocity": [0, rate, 0]}
    return {"id": "disc", "position": [0, -0.25, 0], "shape": shape, "collider": ROUGH, "body": body, **keys}


def rider(id, rate, radius, height=0.25, **body):
    moving = {"velocity": [0, 0, -rate * radius], "angular_velocity": [0, rate, 0], **body}
    return block(id, (radius, height, 0), (0.8, 0.5, 0.8), collider=ROUGH, body=moving)


def radius_of(body):
    return math.hypot(body.position.x, body.position.z)


@needs_3d
@pytest.mark.parametrize(("rate", "radius", "scripted"), [(1.2, 3, False), (-2, 1, False), (1.2, 2, True)])
def test_riders_keep_their_place_on_a_turntable(play, rate, radius, scripted):
    turn = (
        f"local a = 0 function update(dt) a = a + {math.degrees(rate)} * dt "
        "gameObject.setRotation(vmath.quat_rotation_y(math.rad(a))) end"
    )
    table = disc(rate, body={"motion": "kinematic"}, script={"source": turn}) if scripted else disc(rate)
    riders = rider("low", rate, radius), rider("high", rate, radius, 0.75)
    upright = rider("upright", rate, -radius, lock_rotation=True) | {"shape": {"type": "sphere", "radius": 0.25}}
    game = play(table, *riders, upright)
    game.step(300)
    assert [radius_of(game.object(id)) for id in ("low", "high", "upright")] == near([radius] * 3, 0.03)


@needs_3d
def test_a_rider_keeps_its_place_on_the_arm_of_a_carousel(play):
    arm = block("arm", (3, -0.25, 0), (1.5, 0.5, 1.5), collider=ROUGH)
    game = play({"id": "hub", "body": disc(1)["body"], "children": [arm]}, rider("crate", 1, 3))
    game.step(120)
    assert radius_of(game.object("crate")) == near(3, 0.005)


@needs_3d
def test_a_rider_keeps_its_place_on_a_very_slow_turntable(play):
    game = play(disc(0.05), rider("crate", 0.05, 3))
    game.step(480)
    assert radius_of(game.object("crate")) == near(3, 0.002)


@needs_motors
@pytest.mark.parametrize("engine", ["auto", *ENGINES_3D])
def test_a_small_rider_keeps_its_place_or_is_named(play, engine):
    small = rider("box", 1, 3, 0.05) | {"shape": {"type": "cube", "size": [0.1] * 3}, "collider": {"friction": 0.25}}
    game = play(disc(1), small)
    game.step(120)
    if engine == "bullet":
        (warning,) = game.journal.warnings
        assert warning.startswith('"box" on "disc"') and '"rapier"' in warning
    else:
        assert radius_of(game.object("box")) == near(3, 0.01) and not game.journal.warnings


@needs_3d
def test_a_turntable_throws_off_what_friction_cannot_hold(play):
    rate = 1.2 * math.sqrt(G / 3)
    game = play(disc(rate), rider("crate", rate, 3))
    game.step(120)
    assert radius_of(game.object("crate")) > 5


@needs_motors
def test_a_rider_keeps_its_place_on_a_turntable_that_a_motor_drives():
    motor = {"type": "hinge", "a": "disc", "axis": [0, 1, 0], "motor": {"velocity": 1.5}}
    table = disc(1.5, body={"angular_velocity": [0, 1.5, 0]})
    with jostle.Game({"objects": [table, rider("crate", 1.5, 2), {"id": "motor", "joint": motor}]}) as game:
        game.step(300)
        assert radius_of(game.object("crate")) == near(2, 0.03)


@needs_motors
@pytest.mark.parametrize(("kind", "speed"), [("cylinder", 4), ("cylinder", 12), ("cylinder", 40), ("sphere", 40)])
def test_driven_wheels_roll_straight_and_level(kind, speed):
    shape = {"type": kind, "radius": 0.4} | ({"half_height": 0.1} if kind == "cylinder" else {})
    moving, rate = {"velocity": [speed * 0.8, 0, 0]}, -speed / 0.4
    objects = [floor(400, collider=ROUGH), block("car", (-90, 0.6, 0), (3, 0.4, 1.2), body=moving)]
    for x, z in ((x, z) for x in (-91, -89) for z in (-1.1, 1.1)):
        body = {**moving, "angular_velocity": [0, 0, rate * 0.8]}
        wheel = {"id": f"w{x}{z}", "shape": shape, "rotation": [90, 0, 0], "collider": ROUGH, "body": body}
        motor = {"velocity": rate, "max_force": 2000}
        hinge = {"type": "hinge", "a": wheel["id"], "b": "car", "axis": [0, 0, 1], "motor": motor}
        objects += [{**wheel, "position": [x, 0.4, z]}, {"position": [x, 0.4, z], "joint": hinge}]
    with jostle.Game({"objects": objects}) as game:
        car = game.object("car")
        heights = [game.step() or car.position.y for _ in range(150)]
        assert (min(heights), max(heights)) == near((0.6, 0.6), 0.01)
        assert car.velocity.x == pytest.approx(speed, rel=0.01)
        assert abs(car.position.z) < 0.01 * (car.position.x + 90)
        assert game.object(wheel["id"]).angular_velocity.z == pytest.approx(rate, rel=0.01)


@pytest.mark.parametrize(("speed", "warns"), [(8, False), (24, True)])
def test_a_wheel_with_corners_is_named_if_it_visibly_hops(speed, warns):
    """A corner throws it up at speed * sin(pi / 48), which is a hop of 1.4 cm at 8 m/s and 13 cm at 24."""
    turns = [math.tau * n / 48 for n in range(48)]
    shape = {
        "type": "hull",
        "vertices": [[0.4 * math.cos(a), 0.4 * math.sin(a), z] for a in turns for z in (-0.1, 0.1)],
    }
    moving = {"velocity": [speed, 0, 0], "lock_2d": True}
    objects = [floor(400, collider=ROUGH), block("car", (0, 0.6, 0), (3, 0.4, 0.2), body=moving)]
    for x in (-1, 1):
        body = {**moving, "angular_velocity": [0, 0, -speed / 0.4]}
        hinge = {"type": "hinge", "a": f"wheel{x}", "b": "car", "axis": [0, 0, 1], "motor": {"velocity": -speed / 0.4}}
        objects.append({"id": f"wheel{x}", "position": [x, 0.4, 0], "shape": shape, "collider": ROUGH, "body": body})
        objects.append({"position": [x, 0.4, 0], "joint": hinge})
    with jostle.Game({"objects": objects}) as game:
        hop = max(game.step() or game.object("car").position.y for _ in range(60)) - 0.6
        warnings = game.report()["warnings"]
        assert ['"wheel-1" has 48 corners' in text and "cylinder" in text for text in warnings] == [True] * warns
        assert (hop > 0.03) == warns


@needs_motors
def test_a_toy_car_and_a_coin_roll_level():
    def disc(id, position, radius, half_height, **body):
        shape = {"type": "cylinder", "radius": radius, "half_height": half_height}
        return {"id": id, "position": position, "rotation": [90, 0, 0], "shape": shape, "collider": ROUGH, "body": body}

    rolling = {"velocity": [0.6, 0, 0], "angular_velocity": [0, 0, -50]}
    objects = [floor(collider=ROUGH), disc("coin", [0, 0.012, 1], 0.012, 0.00075, **rolling)]
    objects.append(block("car", (0, 0.015, 0), (0.07, 0.012, 0.02), body={"mass": 0.03}))
    for place in ([x, 0.008, z] for x in (-0.025, 0.025) for z in (-0.016, 0.016)):
        id, motor = f"wheel{len(objects)}", {"velocity": -125, "max_force": 0.0003}
        hinge = {"type": "hinge", "a": id, "b": "car", "axis": [0, 0, 1], "motor": motor}
        objects += [disc(id, place, 0.008, 0.002, mass=0.002), {"position": place, "joint": hinge}]
    with jostle.Game({"objects": objects}) as game:
        for _ in range(45):
            game.step()
            assert [game.object(id).position.y for id in ("car", "coin")] == near([0.015, 0.012], 0.0005)
        assert game.object("car").velocity.x == pytest.approx(1, rel=0.02)


def test_a_ball_that_rolls_fast_stays_on_top_of_a_dynamic_plank(play):
    rolling = {"velocity": [10, 0, 0], "angular_velocity": [0, 0, -100], "angular_damping": 0}
    ball = {"id": "ball", "position": [-9, 0.3, 0], "shape": {"type": "sphere", "radius": 0.1}, "body": rolling}
    game = play(floor(), block("plank", (0, 0.1, 0), (20, 0.2, 1), body={"mass": 50}), ball)
    heights = [game.step() or game.object("ball").position.y for _ in range(60)]
    assert (min(heights), max(heights)) == near((0.3, 0.3), 0.006)


@needs_3d
def test_a_leaning_wheel_that_rolls_fast_stays_up_and_curves_towards_its_lean(play):
    axis = vectors.rotate(vectors.quat_from_turn((math.radians(8), 0, 0)), (0, 0, 1))
    rolling = {"velocity": [10, 0, 0], "angular_velocity": vectors.scaled(axis, -20), "angular_damping": 0}
    shape = {"type": "cylinder", "radius": 0.5, "half_height": 0.02}
    wheel = {"id": "wheel", "position": [-10, 0.5, 0], "rotation": [98, 0, 0], "shape": shape, "body": rolling}
    game = play(floor(100, collider=ROUGH), {**wheel, "collider": ROUGH})
    game.step(120)
    # A disc that leans by an angle turns at 2 g tan(angle) / 3 v, less what its width takes off the lean.
    turned = 2 * 2 * G * (math.tan(math.radians(8)) - 0.02 / 0.5) / 30
    velocity = game.object("wheel").velocity
    assert math.atan2(velocity.z, velocity.x) == pytest.approx(turned, rel=0.3)
    assert game.object("wheel").position.y > 0.48


@needs_motors
def test_fast_kinematic_rollers_carry_a_plank_level():
    roller = {"type": "cylinder", "radius": 0.2, "half_height": 1}
    spin = {"motion": "kinematic", "angular_velocity": [0, 0, -60]}
    rollers = [{"position": [x, -0.2, 0], "rotation": [90, 0, 0], "shape": roller, "body": spin} for x in (-2, 2)]
    with jostle.Game(
        {"objects": [*rollers, block("plank", (0, 0.05, 0), (6, 0.1, 1), body={})]}, engine="rapier"
    ) as game:
        heights = [game.step() or game.object("plank").position.y for _ in range(30)]
        assert (min(heights), max(heights)) == near((0.05, 0.05), 0.005)
        assert game.object("plank").velocity.x == pytest.approx(0.2 * G / 2, rel=0.05)

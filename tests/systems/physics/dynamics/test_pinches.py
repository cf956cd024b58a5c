"""Motors, scripts, characters and kinematic bodies that pin a body against a wall."""

import math

import pytest

import jostle
from joinery import Z, joint, trace
from support import G, block, cube, floor, near

X = [1, 0, 0]


def pen(boxes=1, size=1.0, **body):
    """Boxes of 1 kg before a wall. A ram that is one unit long and starts at the origin is stopped at X = 0.5."""
    scenery = [block("floor", (0, -size / 2, 0), (40 * size, size, 40 * size))]
    scenery.append(block("wall", ((1.1 + boxes / 2) * size, size, 0), (0.2 * size, 2 * size, 4 * size)))
    places = [((0.9 + 0.52 * n) * size, 0.25 * size, 0) for n in range(boxes)]
    return scenery + [cube(f"box{n}", at, (size / 2,) * 3, body={"mass": 1, **body}) for n, at in enumerate(places)]


def ram(size=1.0, **body):
    return cube("ram", (0, 0.51 * size, 0), (size,) * 3, body=body)


def run(*objects, **physics):
    return jostle.Game({"objects": list(objects), "physics": physics})


@pytest.mark.parametrize("locked", [False, True])
@pytest.mark.parametrize(
    ("mass", "boxes", "speed", "size"), [(1, 0, 2, 1), (1, 1, 2, 1), (1000, 1, 2, 1), (5, 2, 6, 1), (1, 1, 2, 50)]
)
def test_a_motor_with_no_limit_stops_at_what_it_pins_and_backs_away(locked, mass, boxes, speed, size):
    motor = joint("slider", "ram", axis=X, motor={"velocity": speed * size})
    objects = *pen(boxes, size, lock_2d=locked), ram(size, mass=mass, lock_2d=locked), motor
    with run(*objects, gravity=[0, -G * size, 0]) as game:
        game.step(50)
        assert game.object("ram").position.x / size == near(0.5, 0.04)
        game.object("joint").set("joint", "motor.velocity", -size)
        game.step(10)
        assert game.object("ram").velocity.x / size == near(-1, 0.01)
        assert not boxes or game.object("box0").position.x / size == near(1.25, 0.1)
        assert not game.report()["warnings"]


@pytest.mark.parametrize("locked", [False, True])
def test_a_flap_that_a_motor_shuts_stops_on_a_box(locked):
    flap = cube("flap", (0, 1.55, 0), (0.1, 2, 1), body={"mass": 5, "lock_2d": locked})
    box = cube("box", (1.5, 0.25, 0), (0.5, 0.5, 0.5), body={"mass": 1, "lock_2d": locked})
    with run(floor(), flap, box, joint("hinge", "flap", at=(0, 0.55, 0), axis=Z, motor={"velocity": -3})) as game:
        game.step(70)
        assert game.object("flap").position == near((1, 0.55, 0), 0.02)
        assert game.object("box").position == near((1.5, 0.25, 0), 0.03)


@pytest.mark.parametrize("locked", [False, True])
def test_a_stalled_motor_still_breaks_a_joint_that_is_in_its_way(locked):
    body = {"mass": 1, "lock_2d": locked}
    gate = cube("gate", (1.1, 0.51, 0), body=body), joint("fixed", "gate", id="bolt", break_force=3000)
    with run(ram(**body), *gate, joint("slider", "ram", axis=X, motor={"velocity": 1})) as game:
        gaps = trace(game, 50, lambda: game.object("gate").position.x - game.object("ram").position.x)
        assert game.object("bolt").get("joint", "type") is None
        assert min(gaps) > 0.9


def test_a_lift_does_not_stall_under_a_crate_that_lands_on_it():
    lift = cube("lift", (0, 0, 0), (2, 0.3, 2), body={"mass": 50})
    crate = cube("crate", (0, 1, 0), body={"mass": 500, "velocity": [0, -4, 0]})
    with run(lift, crate, joint("slider", "lift", motor={"velocity": 1})) as game:
        game.step(30)
        assert game.object("lift").position.y == near(0.5, 0.03)


@pytest.mark.parametrize(("mass", "speed"), [(4, 6), (10, 2), (10, 10)])
def test_a_body_whose_velocity_is_set_stops_at_a_lighter_one(play, mass, speed):
    game = play(*pen(), ram(mass=mass, lock_rotation=True))
    for _ in range(45):
        game.object("ram").velocity = (speed, 0, 0)
        game.step()
    stopped = game.object("ram").position.x == near(0.5, 0.05)
    assert stopped != any('"ram" on "box0"' in warning for warning in game.report()["warnings"])
    assert stopped or game.engine != "rapier"


def test_a_character_stops_at_a_box_that_it_has_pushed_to_a_wall(play):
    shape = {"type": "capsule", "radius": 0.5, "half_height": 0.4}
    game = play(*pen(), {"id": "hero", "position": [0, 0.9, 0], "shape": shape, "character": {}})
    game.object("hero").character_velocity = (8, 0, 0)
    game.step(40)
    assert game.object("box0").position.x == near(1.25, 0.03)


@pytest.mark.parametrize(("boxes", "speed", "size"), [(1, 1, 1), (3, 8, 1), (1, 2, 50)])
def test_a_kinematic_body_that_crushes_another_is_named_once(play, boxes, speed, size):
    driven = ram(size, motion="kinematic", velocity=[speed * size, 0, 0])
    game = play(*pen(boxes, size), driven, physics={"gravity": [0, -G * size, 0]})
    game.step(math.floor(60 * 0.5 / speed))
    assert not game.report()["warnings"]
    game.step(math.ceil(60 * 0.5 / speed) + 2)
    (warning,) = game.report()["warnings"]
    assert all(name in warning for name in ('"ram"', '"box0"', '"wall"', "motor"))


def test_a_kinematic_body_that_strikes_or_carries_gets_no_warning(play):
    boxes = [cube(f"box{n}", (1 + 0.5 * n, 0.25, 0), (0.5, 0.5, 0.5)) for n in range(4)]
    game = play(floor(), *boxes, cube("rider", (0, 1.51, 0)), ram(motion="kinematic", velocity=[9, 0, 0]))
    game.step(30)
    assert not game.report()["warnings"]

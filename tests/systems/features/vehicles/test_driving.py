"""Vehicles, untuned and tuned, against what their forces and their grip predict."""

import math
import random

import pytest

from jostle.components import JostleError
from jostle.systems.base import vectors
from jostle.systems.features.vehicles.system import Vehicles
from support import DT, G, block, cube, floor, near, needs_3d
from walkers import hero, mesh

pytestmark = needs_3d
SALOON = (1.8, 0.6, 4)
SIZES = [(1, 1, 1), SALOON, (2.5, 3, 9), (0.2, 0.1, 0.4), (1.5, 2.5, 2)]
PULL = 0.7 * G


def car(size=SALOON, position=None, vehicle=None, **keys):
    """Its wheels just touch the floor."""
    height = size[1] / 2 + min(size[0], size[2]) / 5
    return block("car", position or (0, height, 0), size, vehicle=vehicle or {}, **keys)


def road(friction=0.2, **keys):
    return floor(2000, collider={"friction": friction}, **keys)


def drive(game, seconds, *input):
    """Gives the most that it tilted, in degrees."""
    me, upright = game.object("car"), 1
    me.set_vehicle_input(*input)
    for _ in range(round(seconds * game.physics.rate)):
        game.step()
        upright = min(upright, me.up.y)
    return math.degrees(math.acos(upright))


def speed(game):
    return vectors.dot(game.object("car").velocity, game.object("car").forward)


def side_slip(game):
    me = game.object("car")
    return abs(math.degrees(math.atan2(vectors.dot(me.velocity, me.right), speed(game))))


@pytest.mark.parametrize(("size", "drop"), list(zip(SIZES, (0, 2, 0, 2, 2), strict=True)))
def test_it_settles_on_its_wheels(play, size, drop):
    game = play(road(), car(size, (0, size[1] / 2 + drop, 0)))
    drive(game, 4)
    me = game.object("car")
    assert me.position == near((0, size[1] / 2 + size[0] / 5, 0), 0.01)
    assert (me.velocity, me.up, me.mass) == (near((0, 0, 0)), near((0, 1, 0)), 1500)


@pytest.mark.parametrize("size", SIZES)
def test_untuned_it_pulls_away_straight_and_brakes_straight(play, size):
    game = play(road(), car(size))
    me = game.object("car")
    assert drive(game, 2, 1) < 4
    assert me.velocity == near((0, 0, -2 * PULL), 0.1)
    start, began = me.position.z, speed(game)
    assert drive(game, 2, 0, 0, 1) < 4
    assert start - me.position.z == pytest.approx(began**2 / (2 * G), rel=0.04)
    assert (me.position.x, me.velocity) == (near(0, 0.05), near((0, 0, 0), 0.02))


@pytest.mark.parametrize(("size", "friction"), [(SIZES[0], 0.2), (SALOON, 0.2), *((size, 1) for size in SIZES)])
def test_untuned_it_neither_rolls_nor_spins_flat_out_at_full_lock(play, size, friction):
    game = play(road(friction), car(size))
    drive(game, 3, 1)
    for forward, right, brake in ((1, 1, 0), (1, -1, 0), (0, 1, 0), (0, -1, 0.4)):
        assert drive(game, 1.2, forward, right, brake) < 8
        assert side_slip(game) < 15
        assert game.object("car").angular_velocity.y * right < -0.15


def test_a_slow_turn_has_the_radius_of_its_steering(play):
    game = play(road(), car(vehicle={"max_speed": 2, "max_steer": 30}))
    drive(game, 4, 1, 1)
    assert speed(game) / -game.object("car").angular_velocity.y == pytest.approx(3.04 / math.tan(math.pi / 6), rel=0.03)


@pytest.mark.parametrize(("forward", "top"), [(1, 10), (-1, -4)])
def test_it_reaches_its_top_speed_and_coasts_to_rest(play, forward, top):
    game = play(road(), car(vehicle={"max_speed": 10}))
    drive(game, 4, forward)
    assert speed(game) == near(top, 0.05)
    drive(game, 2)
    assert abs(speed(game)) == near(abs(top) - 2 * 0.04 * G, 0.05)


@pytest.mark.parametrize("rate", [30, 120])
@pytest.mark.parametrize(
    "settings", [{"engine_force": 3000}, {"engine_force": 1000, "chassis_mass": 500, "drive": "rear"}]
)
def test_engine_force_over_chassis_mass_is_its_acceleration(play, settings, rate):
    game = play(road(), car(vehicle=settings, body={"mass": 1}), physics={"rate": rate})
    drive(game, 2, 1)
    assert speed(game) == near(4, 0.03)


@pytest.mark.parametrize("friction", [0, 0.005, 0.05])
def test_grip_follows_the_surface(play, friction):
    game = play(road(friction), car())
    drive(game, 2, 1)
    assert speed(game) == near(2 * G * math.sqrt(5 * friction), 0.1)


def test_it_drives_over_a_mesh_with_the_friction_of_its_surface(play, tmp_path):
    terrain = mesh(tmp_path, lambda x, z: 0, 20, 1, collider={"friction": 0.05})
    game = play(terrain, car())
    assert drive(game, 2, 1) < 2
    assert game.object("car").velocity == near((0, 0, -G), 0.1)


@pytest.mark.parametrize(
    ("size", "heading", "input"),
    [(SALOON, 0, (0, 0, 1)), (SIZES[0], 90, (0, 0, 1)), (SALOON, 140, (0, 1, 1)), (SIZES[2], 180, (0, 0, 0, 1))],
)
def test_it_holds_still_on_a_slope(play, size, heading, input):
    hill = {"id": "hill", "rotation": [20, 0, 0], "children": [floor(), car(size, rotation=[0, heading, 0])]}
    game = play(hill)
    drive(game, 3, *input)
    parked = game.object("car").world_position
    drive(game, 3, *input)
    assert game.object("car").world_position == near(tuple(parked))
    assert math.hypot(parked.x, game.object("car").position.z) < 0.2


def test_it_holds_still_on_a_slope_with_a_cargo(play):
    cargo = cube("cargo", (0, 1.21, 0), (1.5, 0.5, 2), body={"mass": 600}, collider={"friction": 3})
    game = play({"id": "hill", "rotation": [15, 0, 0], "children": [floor(), car(), cargo]})
    drive(game, 4, 0, 0, 1)
    parked = tuple(game.object("car").position)
    drive(game, 4, 0, 0, 1)
    assert game.object("car").position == near(parked, 0.01)


def test_it_rolls_down_a_slope_and_can_climb_it(play):
    game = play({"id": "hill", "rotation": [25, 0, 0], "children": [floor(), car()]})
    downhill = G * math.sin(math.radians(25))
    drive(game, 1)
    assert speed(game) == near(0.04 * G - downhill, 0.1)
    drive(game, 3, 1)
    assert speed(game) == near(0.04 * G - downhill + 3 * (PULL - downhill), 0.2)


def test_the_handbrake_swings_the_tail_out(play):
    slips = []
    for handbrake in (0, 1):
        game = play(road(), car())
        drive(game, 2.5, 1)
        drive(game, 0.8, 0, 1, 0, handbrake)
        slips.append(side_slip(game))
        assert drive(game, 3, 0, 0, 1) < 8
    assert slips[0] < 6 and slips[1] > 25


def test_the_suspension_bounces_at_its_frequency_and_sags_under_a_load(play):
    game = play(
        road(), car(vehicle={"suspension_frequency": 1, "suspension_damping": 0}, body={"velocity": [0, -0.5, 0]})
    )
    drive(game, 0.25)
    assert game.object("car").position.y == near(0.66 - 0.5 / math.tau, 0.01)
    drive(game, 0.5)
    assert game.object("car").position.y == near(0.66 + 0.5 / math.tau, 0.015)
    game = play(road(), car(vehicle={"suspension_frequency": 1}), cube("load", (0, 1.46, 0), body={"mass": 750}))
    drive(game, 6)
    assert game.object("car").position.y == near(0.66 - 0.5 * G / math.tau**2, 0.005)


def test_it_sits_level_with_its_weight_off_centre(play):
    game = play(road(), car(body={"center_of_mass": [0.2, 0, -0.5]}))
    assert drive(game, 2) < 0.1


def test_a_compound_drives_and_scale_resizes_the_wheels(play):
    parts = [block("hull", size=SALOON), block("cabin", (0, 0.6, 0.4), (1.6, 0.6, 2))]
    game = play(road(), car(position=(0, 1.32, 0), scale=2, collider={"compound": True}, children=parts))
    assert drive(game, 2, 1) < 3
    assert (speed(game), game.object("car").position.y) == (near(2 * PULL, 0.1), near(1.32, 0.03))


def test_wheels_of_its_own_make_a_tricycle(play):
    wheels = [{"position": [0, -0.3, -1.5], "radius": 0.5}, *({"position": [x, -0.5, 1]} for x in (-1, 1))]
    game = play(road(), car(vehicle={"wheels": wheels, "wheel_radius": 0.3}, position=(0, 0.8, 0)))
    assert drive(game, 2) < 0.1
    assert game.object("car").position.y == near(0.8)
    assert drive(game, 3, 0.5, -1) < 8
    assert game.object("car").angular_velocity.y > 0.3


def test_the_drawn_wheels_touch_the_road_and_steer_and_roll(play):
    game = play(road(), car(vehicle={"max_speed": 1}))
    drive(game, 3, 1)
    before = game.simulation.app[Vehicles].wheels()
    game.step()
    for (_, old, _, _), (node, pose, radius, _) in zip(before, game.simulation.app[Vehicles].wheels(), strict=True):
        assert vectors.to_world(node.pose, pose[:3])[1] == near(radius)
        assert vectors.turn_between(old[3:], pose[3:]) == near((-DT / radius, 0, 0))
    drive(game, 1, 0, 1, 1)
    axles = [vectors.rotate(pose[3:], (1, 0, 0))[2] for _, pose, _, _ in game.simulation.app[Vehicles].wheels()]
    assert 0.4 < axles[0] < axles[1] and axles[2:] == near([0, 0])


@pytest.mark.parametrize(
    "carrier", [{"conveyor": {"velocity": [1, 0, -2]}}, {"body": {"motion": "kinematic", "velocity": [1, 0, -2]}}]
)
def test_parked_it_is_carried_by_its_ground(play, carrier):
    game = play(road(**carrier), car())
    drive(game, 2, 0, 0, 1)
    assert game.object("car").velocity == near((1, 0, -2), 0.01)


@pytest.mark.parametrize("mass", [300, 3000])
def test_it_pushes_back_on_a_loose_deck(play, mass):
    deck = cube("deck", (0, 0.1, 0), (6, 0.2, 60), body={"mass": mass})
    game = play(road(0), deck, car(position=(0, 0.86, 0)))
    drive(game, 1.5, 0.3)
    assert speed(game) == near(0.3 * PULL * 1.5, 0.25)
    assert mass * game.object("deck").velocity.z == pytest.approx(1500 * speed(game), rel=0.02)


def test_it_lands_a_jump(play):
    game = play(road(), block("ramp", (0, 0.5, -25), (6, 0.2, 8), rotation=[12, 0, 0]), car())
    assert drive(game, 6, 1) < 35
    assert game.object("car").up == near((0, 1, 0), 0.03)
    assert speed(game) > 25


def test_it_knocks_a_character_ahead_and_is_not_stopped_dead(play):
    game = play(road(), car(), hero((0, 0, -20)))
    drive(game, 2.5, 1)
    assert speed(game) > 8
    assert game.object("hero").position.z < game.object("car").position.z - 2


def test_input_is_kept_held_in_range_and_cleared_by_a_reset(play):
    game = play(road(), car())
    me = game.object("car")
    drive(game, 1, 7, -3, -1, 0.25)
    assert me.vehicle_input == (1, -1, 0, 0.25)
    me.reset_physics_state((5, 0.66, 5), (0, 0, 0, 1))
    assert me.vehicle_input == (0, 0, 0, 0)
    game.step(60)
    assert me.position == near((5, 0.66, 5))
    me.reset_physics_state((5, 0.66, 5))
    drive(game, 1, 1)
    assert speed(game) == near(PULL, 0.1)


def test_mistakes_are_explained(play):
    game = play(road(), car(children=[block("cabin", (0, 1, 0))]))
    game.step()
    assert "compound = true" in game.report()["warnings"][0]
    with pytest.raises(JostleError, match='"floor" is not a vehicle'):
        game.object("floor").set_vehicle_input(1)


@pytest.mark.parametrize("seed", range(3))
def test_no_setting_in_range_breaks_it(play, seed):
    rng = random.Random(seed)
    extremes = {
        "chassis_mass": [1e-6, 1e15], "wheel_radius": [1e-3, 1e4], "engine_force": [0, 1e15], "max_speed": [0.01, 1e4],
        "brake_force": [0, 1e15], "max_steer": [0, 80], "steer_time": [0, 100], "tire_friction": [0, 1000],
        "suspension_travel": [1e-3, 1e4], "suspension_frequency": [0.1, 100], "suspension_damping": [0, 10],
        "lean": [0, 1], "wheels": [[{"position": [0, 0, 0]}], [{"position": [1e3, -1, 0]}] * 2],
    }  # fmt: skip
    for _ in range(5):
        game = play(road(), car(vehicle={k: rng.choice(v) for k, v in extremes.items() if rng.random() < 0.4}))
        for _ in range(6):
            game.object("car").set_vehicle_input(*(rng.choice([-1, 0, 1]) for _ in range(4)))
            game.step(10)
        assert all(map(math.isfinite, (*game.object("car").position, *game.object("car").velocity)))


def crawl(game, steps):
    """Gives the chassis's poses."""
    me, poses = game.object("car"), []
    for _ in range(steps):
        me.set_vehicle_input(0.8 if me.velocity.z > -1.5 else 0)
        game.step()
        poses.append(me.node.pose)
    return poses


@pytest.mark.parametrize("gap", [0.2, 0.4])
def test_a_wheel_dips_into_a_gap_only_as_far_as_a_circle_does(play, gap):
    slabs = block("a", (0, -0.5, 3), (6, 1, 10)), block("b", (0, -0.5, -7 - gap), (6, 1, 10))
    game = play(*slabs, car())
    poses = crawl(game, 180)
    sag = 0.36 - math.sqrt(0.36**2 - gap**2 / 4)
    assert poses[-1][2] < -4
    # One axle dips at a time, which lowers the middle by half as much.
    assert 0.1 * sag < 0.66 - min(pose[1] for pose in poses) < 0.75 * sag


def test_a_wheel_meets_a_step_with_its_front_and_rolls_up_it(play):
    game = play(road(), block("step", (0, 0.075, -7.5), (6, 0.15, 10)), car())
    poses = crawl(game, 220)
    # The front axle is 1.52 ahead, and its wheels reach the edge from 0.29 away.
    assert 0.15 < next(pose[2] for pose in poses if pose[1] > 0.665) - 1.52 + 2.5 < 0.29
    assert poses[-1][1] == near(0.81, 0.01)


@pytest.mark.parametrize(("overlap", "rides"), [(-0.03, False), (0.05, True)])
def test_a_wheel_rides_on_a_kerb_beside_it_only_within_its_width(play, overlap, rides):
    kerb = block("kerb", (0.9 + 0.126 - overlap + 0.5, 0.06, 0), (1, 0.12, 20))
    game = play(road(), kerb, car())
    drive(game, 1, 0, 0, 1)
    assert game.object("car").position.y == near(0.72 if rides else 0.66, 0.01)

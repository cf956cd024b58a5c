import math
import random

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from jostle.components import Body, Water
from jostle.systems.features.water.system import Waters
from support import DT, ENGINES_3D, NO_GRAVITY, G, ball, block, cube, floor, near, needs_3d

WEDGE = [[x, y, z] for x, y in ((-0.7, -0.3), (0.9, -0.3), (0.2, 0.6)) for z in (-0.4, 0.4)]
SHAPES = {
    "cube": {"type": "cube", "size": [1.2, 0.6, 0.9]},
    "sphere": {"type": "sphere", "radius": 0.6},
    "cylinder": {"type": "cylinder", "radius": 0.4, "half_height": 0.7},
    "capsule": {"type": "capsule", "radius": 0.35, "half_height": 0.5},
    "hull": {"type": "hull", "vertices": WEDGE},
}

QUICK = {"rate": 20}
"""Fewer steps, for what takes long to settle."""


def sea(size=(200, 40, 200), **settings):
    """Its surface is at y = 0."""
    return {"id": "sea", "position": [0, -size[1] / 2, 0], "water": {"size": list(size), **settings}}


def submerged(game, id="cube"):
    return game.simulation.app[Waters].submerged(game.object(id).node)


def points_in(name):
    """An even grid through a shape, which measures it without any of the code under test."""
    side = np.linspace(-0.99, 0.99, 100)
    points = np.stack(np.meshgrid(side, side, side), axis=-1).reshape(-1, 3)
    x, y, z = points.T
    if name == "cube":
        return points * (0.6, 0.3, 0.45)
    inside = {
        "sphere": lambda: x * x + y * y + z * z < 0.36,
        "cylinder": lambda: (x * x + z * z < 0.16) & (abs(y) < 0.7),
        "capsule": lambda: x * x + z * z + np.maximum(abs(y) - 0.5, 0) ** 2 < 0.35**2,
        "hull": lambda: (abs(z) < 0.4) & (y > -0.3) & (y < x + 0.401) & (y + 0.3 < (0.9 - x) * 9 / 7),
    }
    return points[inside[name]()]


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("engine", ENGINES_3D[-1:])
def test_lift_is_the_displaced_weight_at_its_centre_at_the_surface_the_sides_and_the_bottom(play, name):
    points, dice = points_in(name), random.Random(1)
    pool = {"id": "pool", "rotation": [0, 25, 0], "water": {"size": [3, 1.4, 3], "linear_drag": 0, "angular_drag": 0}}
    game = play(pool, {"id": "body", "shape": SHAPES[name], "body": {"angular_damping": 0}})
    body, state = game.object("body"), game.simulation.world.state
    for trial in range(30):
        turn = Rotation.random(random_state=trial) if trial > 2 else Rotation.from_euler("z", 90 * trial, degrees=True)
        width = 0.3 if trial < 12 else 1.9
        place = (dice.uniform(-width, width), dice.uniform(0.5 if trial < 12 else -1, 1.1), dice.uniform(-width, width))
        body.reset_physics_state(place, turn.as_quat().tolist())
        body.angular_velocity = (0, 0.001, 0)
        world = turn.apply(points) + place
        wet = (np.abs(Rotation.from_euler("y", -25, degrees=True).apply(world)) < (1.5, 0.7, 1.5)).all(axis=1)
        lift = np.array((0, 1.1 * G * wet.mean(), 0))
        torque = np.cross(world[wet].mean(axis=0) - world.mean(axis=0), lift) if wet.any() else np.zeros(3)
        game.simulation.app[Waters].process(1e-4)
        assert submerged(game, "body") == near(wet.mean(), 0.012)
        assert state.force[body.node.slot, :3] / body.mass == near(lift, 0.13)
        assert state.force[body.node.slot, 3:] / body.mass == near(torque, 0.04)


def test_a_cube_in_default_water_rests_91_percent_submerged(play):
    game = play({"id": "sea", "position": [0, -1, 0], "water": {}}, cube(), floor(position=[0, -2.5, 0]))
    game.step(1800)
    assert 0.5 - game.object("cube").position.y == near(1 / 1.1)
    assert game.object("cube").velocity.y == near(0)
    assert game.object("cube").up == near((0, 1, 0), 0.01)


def test_every_shape_floats_with_one_over_buoyancy_under_whatever_its_mass(play):
    bodies = [
        {"id": name, "position": [4 * index, 0.3, 0], "shape": shape, "body": {"mass": 10.0**index}}
        for index, (name, shape) in enumerate(SHAPES.items())
    ]
    game = play(sea(buoyancy=2.5), *bodies, physics=QUICK)
    game.step(200)
    assert [submerged(game, name) for name in SHAPES] == near([0.4] * 5, 0.01)
    # A cap of height h holds h²(3 - h)/4 of a ball of radius 1.
    assert game.object("sphere").position.y == near(0.6 * (1 - 0.8659), 0.01)


def test_with_a_density_cork_floats_and_lead_sinks(play):
    cork, lead = (
        cube("cork", (0, 0.1, 0), (2, 0.5, 2), body={"mass": 480}),
        cube("lead", (4, 0, 0), body={"mass": 11340}),
    )
    game = play(sea(density=1000), cork, lead, floor(position=[0, -5.5, 0]), physics=QUICK)
    game.step(100)
    assert game.object("cork").position.y == near(0.25 - 0.5 * 0.24, 0.005)
    assert game.object("lead").position.y == near(-4.5, 0.02)


@pytest.mark.parametrize(("shape", "area", "volume"), [(cube, 1, 1), (ball, math.pi / 4, math.pi / 6)])
def test_below_buoyancy_one_a_body_sinks_at_the_speed_where_drag_takes_its_weight(play, shape, area, volume):
    game = play(sea((50, 400, 50), buoyancy=0.5, linear_drag=2), shape("it", (0, -2, 0)), physics=QUICK)
    game.step(80)
    assert game.object("it").velocity.y == pytest.approx(
        -math.sqrt(0.5 * volume * G / (0.5 * 0.5 * 2 * area)), rel=0.01
    )


def test_linear_drag_goes_with_the_square_of_the_speed(play):
    game = play(sea(buoyancy=1), cube(position=(0, -5, 0), body={"velocity": [5, 0, 0]}))
    game.step(60)
    assert game.object("cube").velocity == near((5 / (1 + 0.15 * 5), 0, 0), 0.03)


def test_drag_never_reverses_a_body(play):
    game = play(
        sea(buoyancy=1000, linear_drag=1000, angular_drag=1000),
        cube(position=(0, -20, 0), body={"velocity": [100, 0, 0], "angular_velocity": [0, 0, 20]}),
        physics=NO_GRAVITY,
    )
    for _ in range(20):
        game.step()
        assert -1e-5 <= game.object("cube").velocity.x < 1
        assert -1e-5 <= game.object("cube").angular_velocity.z < 1


def test_angular_drag_slows_spin(play):
    game = play(sea(buoyancy=1), cube(position=(0, -5, 0), body={"angular_velocity": [0, 0, 4], "angular_damping": 0}))
    game.step(120)
    # A unit cube's moment is a sixth of its mass.
    assert game.object("cube").angular_velocity.z == pytest.approx(4 * math.exp(-0.05 * 6 * 2), rel=0.01)


def test_a_neutral_cube_at_rest_is_carried_along_by_a_current_in_world_space(play):
    game = play({**sea(buoyancy=1, current=[2, 0, 0]), "rotation": [0, 90, 0]}, cube(position=(0, -5, 0)))
    game.step(120)
    assert game.object("cube").velocity == near((2 - 2 / (1 + 0.15 * 2 * 2), 0, 0), 0.02)
    assert game.object("sea").position == near((0, -20, 0))


def test_bobbing_dies_at_the_submerged_fraction_a_second(play):
    game = play(sea(buoyancy=2, linear_drag=0), cube(position=(0, 0.1, 0), size=(16, 4, 16)))
    period = math.tau / math.sqrt(G / 2)
    game.step(round(period / DT))
    # Speed that is lost at some rate shrinks the swing at half of that rate.
    assert -2 * math.log(game.object("cube").position.y / 0.1) / period == near(0.5, 0.08)


@pytest.mark.parametrize("lean", [0, 3])
def test_a_plank_dropped_in_on_end_rights_itself(play, lean):
    game = play(sea(), cube("plank", (0, 2, 0), (0.15, 2, 0.6), rotation=[0, 0, lean]), physics={"rate": 30})
    game.step(400)
    assert abs(game.object("plank").right.y) > 0.999
    assert game.object("plank").position.y == near(0.075 - 0.15 / 1.1, 0.01)


def test_a_low_centre_of_mass_keeps_a_buoy_upright(play):
    buoy = cube("buoy", (0, 0, 0), (0.4, 2, 0.4), rotation=[0, 0, 70], body={"center_of_mass": [0, -0.8, 0]})
    game = play(sea(buoyancy=1.5), buoy, physics=QUICK)
    game.step(200)
    assert game.object("buoy").up == near((0, 1, 0), 0.01)


def test_a_compound_floats_on_its_children(play):
    floats = [block(f"float{x}", (x, 0, 0), (1, 1, 4)) for x in (-2, 2)]
    deck = block("deck", (0, 0.6, 0), (5, 0.2, 4))
    game = play(
        sea(buoyancy=3),
        cube("raft", (0, 0.05, 0), rotation=[0, 0, 10], collider={"compound": True}, children=[*floats, deck]),
        physics=QUICK,
    )
    game.step(260)
    # A third of 12 m³ is half of the floats.
    assert game.object("raft").position.y == near(0, 0.005)
    assert game.object("raft").up == near((0, 1, 0))


def test_outside_the_box_there_is_no_effect_and_water_blocks_nothing(play):
    pool = {"id": "pool", "water": {"size": [2, 2, 2], "current": [5, 0, 0]}, "shape": {"type": "cube"}}
    game = play(pool, cube("beside", (1.51, 2, 0)), cube("below", (0, -1.51, 0)), ball("far", (-30, 2, 0)))
    game.step(60)
    assert game.object("beside").velocity == game.object("below").velocity == game.object("far").velocity
    assert game.simulation.physics.queries.cast_ray((0, 5, 0), (0, -6, 0)) == []
    assert game.report()["contacts"] == []


def test_a_body_that_only_the_bounds_of_a_turned_pool_reach_stays_dry(play):
    game = play({"id": "pool", "rotation": [0, 45, 0], "water": {}}, cube(position=(6, 0, 6)))
    game.step()
    assert game.object("cube").velocity.y == near(-G * DT, 1e-5)


@pytest.mark.parametrize("rotation", [[90, 0, 0], [-90, 0, 0], [0, 0, 90], [0, 0, -90], [180, 0, 0]])
def test_the_surface_of_a_scaled_box_on_its_side_is_the_face_on_top(play, rotation):
    pool = {"id": "pool", "rotation": rotation, "scale": 2, "water": {"size": [4, 5, 6], "buoyancy": 2}}
    top = 5 if rotation[0] == 180 else 6 if rotation[0] else 4
    game = play(pool, cube(position=(0, top + 0.2, 0)))
    game.step()
    assert submerged(game) == near(0.3)


@pytest.mark.parametrize("width", [10, 14])
def test_waters_that_meet_or_overlap_act_as_one(play, width):
    halves = [{**sea((width, 4, 10), buoyancy=2), "id": f"sea{x}", "position": [x, -2, 0]} for x in (-5, 5)]
    game = play(*halves, cube(position=(0.3, 0.1, 0), size=(2, 0.5, 2)))
    game.step()
    assert submerged(game) == near(0.3)
    assert game.object("cube").velocity == near((0, -0.4 * G * DT, 0))
    assert game.object("cube").angular_velocity == near((0, 0, 0), 1e-5)


def test_only_dynamic_bodies_are_pushed_and_gravity_factor_scales_lift_too(play):
    others = block("rock", (-3, -3, 0)), cube("lift", (3, -3, 0), body={"motion": "kinematic"})
    game = play(sea(buoyancy=2), *others, ball(position=(0, 0, 0), body={"gravity_factor": 3}))
    game.step(60)
    assert [game.object(id).position.y for id in ("rock", "lift", "ball")] == near([-3, -3, 0], 0.01)


@pytest.mark.parametrize("change", ["rise", "enable", "add", "grow"])
def test_water_that_reaches_a_sleeping_body_lifts_it(play, change):
    pool = {"id": "pool", "position": [0, 0 if change in ("enable", "add") else -4, 0], "enabled": change != "enable"}
    game = play(floor(), cube(), pool if change == "add" else {**pool, "water": {"size": [10, 6, 10]}})
    game.step(240)
    assert not game.object("cube").is_awake
    pool = game.object("pool")
    pool.enabled = True
    if change == "grow":
        pool.set("water", "size", [10, 14, 10])
    elif change == "add":
        pool.add(Water(size=(10, 6, 10)))
    else:
        pool.position = (0, 0, 0)
    game.step(60)
    assert game.object("cube").position.y == near(0.5 + 0.5 * 0.1 * G, 0.04)


def test_a_body_long_at_rest_feels_each_change_to_its_water(play):
    game = play(sea(), cube(position=(0, 0.5 - 1 / 1.1, 0)))
    game.step(150)
    game.object("sea").set("water", "current", [1, 0, 0])
    game.step(60)
    assert game.object("cube").velocity.x == pytest.approx(1 - 1 / (1 + 0.15), rel=0.03)
    game.object("sea").destroy()
    game.step(31)
    assert game.object("cube").velocity.y == near(-G / 2, 0.02)


def test_a_scripts_force_and_a_resize_count_in_water(play):
    game = play(sea(buoyancy=1, linear_drag=2), cube(position=(-50, -9, 0)))
    game.object("cube").scale = 2
    game.add_system(lambda game, dt: game.object("cube").add_force((36000, 0, 0)))
    game.step(170)
    assert game.object("cube").velocity == near((math.sqrt(36000 / (0.5 * 1000 * 2 * 4)), 0, 0), 0.01)


@pytest.mark.parametrize("engine", ENGINES_3D[-1:])
def test_the_tables_do_not_grow_as_bodies_change(play):
    game = play(sea(), *(cube(f"cube{x}", (2 * x, -1, 0)) for x in range(40)))
    for step in range(40):
        for x in range(40):
            game.object(f"cube{x}")[Body].mass = 10 + step
        game.step()
    assert len(game.simulation.app[Waters]._tables.bodies) < 700
    assert submerged(game, "cube0") > 0.8


@pytest.mark.parametrize(
    ("fluid", "drag"),
    [({"buoyancy": 1000}, 0), ({"density": 1000}, 0.3), ({"density": 1e6}, 0), ({"density": 1e6}, 1000)],
)
def test_light_bodies_in_heavy_water_settle_on_the_surface(play, fluid, drag):
    bodies = [
        {
            "id": name,
            "position": [40 * index - 80, 1.5, 0],
            "rotation": [0, 0, 20],
            "shape": shape,
            "body": {"mass": 0.5},
        }
        for index, (name, shape) in enumerate(SHAPES.items())
    ]
    game = play(sea(linear_drag=drag, angular_drag=drag, **fluid), *bodies)
    for _ in range(10):
        game.step(15)
        assert max(game.object(name).position.y for name in SHAPES) < 1.6
    for name in SHAPES:
        assert -0.3 < game.object(name).bounds[0][1] < 0.05
        assert abs(game.object(name).velocity.y) < 0.5


@needs_3d
def test_no_setting_in_range_gives_a_number_that_is_not_finite(play):
    dice = random.Random(5)
    for _ in range(8):
        water = {key: dice.choice([0, 1, 1000]) for key in ("buoyancy", "linear_drag", "angular_drag")}
        water |= dice.choice([{}, {"density": 1e6}]) | dice.choice([{}, {"current": [1e6, -1e6, 0]}])
        bodies = [
            {
                "id": name,
                "position": [index * 500, dice.choice([0, -50]), 0],
                "rotation": [dice.uniform(0, 90) for _ in range(3)],
                "scale": dice.choice([1e-3, 1, 100]),
                "shape": shape,
                "body": {"mass": dice.choice([1e-6, 1, 1e15]), "gravity_factor": dice.choice([1, 0, -1000, 1000])},
            }
            for index, (name, shape) in enumerate(SHAPES.items())
        ]
        game = play(sea((1e6, 1e6, 1e6), **water), *bodies, physics={"rate": dice.choice([1, 60, 2000])})
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            game.step(12)
        assert np.isfinite(game.poses()[1]).all()
        assert all(np.isfinite(game.object(name).velocity).all() for name in SHAPES)

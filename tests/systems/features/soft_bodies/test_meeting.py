"""Soft bodies among colliders, bodies, characters, triggers, queries and water."""

import math

import numpy as np
import pytest

from jellies import RADIUS, jelly, sheet, vertices, write_model
from support import NO_GRAVITY, G, ball, block, cube, events, floor, lua, near, trigger

BOX_CORNERS = [(x, y, z) for x in (-2, 2) for y in (-1, 0) for z in (-2, 2)]


def speed(body):
    return math.hypot(*body.velocity)


@pytest.mark.parametrize(
    "ground",
    [
        {"shape": {"type": "cylinder", "radius": 2}, "position": [0, -0.5, 0]},
        {"shape": {"type": "sphere", "radius": 50}, "position": [0, -50, 0]},
        {"shape": {"type": "capsule", "radius": 50, "half_height": 5}, "position": [0, -50, 0], "rotation": [90, 0, 0]},
        {"shape": {"type": "hull", "vertices": BOX_CORNERS}},
        {"shape": {"type": "mesh", "file": "model.obj"}},
        {
            "collider": {"compound": True},
            "children": [block(id, (x, -0.5, 0), (1, 1, 3)) for id, x in (("a", -0.5), ("b", 0.5))],
        },
        {"shape": {"type": "cube", "size": [0.1, 2, 0.1]}, "position": [0.125, -1, 0.125]},
    ],
    ids=["cylinder", "sphere", "capsule", "hull", "mesh", "compound", "post between vertices"],
)
def test_every_collider_stops_it(play, tmp_path, ground):
    write_model(tmp_path, [(-5, 0, -5), (5, 0, -5), (5, 0, 5), (-5, 0, 5)], [(0, 2, 1), (0, 3, 2)])
    game = play({"id": "ground", **ground}, jelly("cube", (0.11, 0.6, 0.12), body={"angular_damping": 60}))
    game.step(45)
    assert game.object("jelly").position.y == near(0.5, 0.06)
    assert events(game, "ground", "jelly")[0] == "enter"


@pytest.mark.parametrize(
    "wall", [block("wall", (5, 0, 0), (0.05, 9, 9)), {"id": "wall", "shape": {"type": "mesh", "file": "model.obj"}}]
)
def test_it_does_not_tunnel(play, tmp_path, wall):
    write_model(tmp_path, [(5, -20, -20), (5, -20, 20), (5, 20, 0)], [(0, 1, 2)])
    game = play(wall, jelly(position=(0, 0, 0), size=0.3, body={"velocity": [200, 0, 0]}), physics=NO_GRAVITY)
    for _ in range(10):
        game.step()
        assert vertices(game)[:, 0].max() < 5


def test_friction_is_the_root_of_the_product(play):
    game = play(floor(collider={"friction": 0.8}), jelly("cube", body={"velocity": [10, 0, 0]}))
    game.step(60)
    assert 10 - game.object("jelly").velocity.x == pytest.approx(0.4 * G, rel=0.05)


@pytest.mark.parametrize("ground", ["tiles", "mesh"])
def test_seams_catch_nothing(play, tmp_path, ground):
    points = [(x, 0, z) for x in range(-2, 13) for z in (-3, 3)]
    write_model(tmp_path, points, [(n, n + 1, n + 2) for n in range(len(points) - 2)])
    tiles = [block(f"tile{x}", (x, -0.5, 0), (1, 1, 6)) for x in range(-2, 13)]
    mesh = [{"id": "mesh", "shape": {"type": "mesh", "file": "model.obj"}}]
    game = play(
        *(tiles if ground == "tiles" else mesh), jelly("cube", collider={"friction": 0}, body={"velocity": [5, 0, 0]})
    )
    for _ in range(100):
        game.step()
        assert game.object("jelly").velocity.y < 0.1
    assert game.object("jelly").velocity.x == pytest.approx(5, rel=0.02)


def test_a_belt_wakes_and_carries_it_and_a_lift_raises_it(play):
    game = play(floor(), jelly("cube"))
    body = game.object("jelly")
    game.step(90)
    assert not body.is_awake
    game.object("floor").set("conveyor", "velocity", [1, 0, 0])
    game.step(15)
    assert body.velocity.x == pytest.approx(0.2 * G / 4, rel=0.05)
    game.step(45)
    assert body.velocity.x == near(1, 0.02)
    game.object("floor").set("body", "motion", "kinematic")
    game.object("floor").velocity = (0, 1, 0)
    game.step(60)
    assert body.position.y == near(1.5 + RADIUS, 0.01)


@pytest.mark.parametrize("drop", [0.05, 2])
def test_a_default_crate_comes_to_rest_on_a_jelly_cube(play, drop):
    game = play(floor(), jelly("cube"), cube("crate", (0, 1.54 + drop, 0)))
    crate = game.object("crate")
    game.step(300)
    assert 1.4 < crate.position.y < 1.53
    assert (speed(crate), speed(game.object("jelly"))) == near((0, 0), 0.01)
    assert events(game, "crate", "floor") == []
    game.object("jelly").destroy()
    game.step(60)
    assert crate.position.y == near(0.5, 0.02)


@pytest.mark.parametrize(("radius", "mass"), [(0.5, None), (0.3, 2), (0.04, 0.1), (0.04, 50)])
def test_a_sheet_catches_a_ball_even_one_smaller_than_its_weave(play, radius, mass):
    game = play(sheet(), ball(position=(0.07, 6, 0.04), radius=radius, body={"mass": mass}))
    game.step(240)
    assert 2.4 < game.object("ball").position.y - radius < 2.9
    assert events(game, "ball", "sheet")[-1] == "enter"


def test_a_sheet_hangs_over_a_rail_thinner_than_its_weave(play):
    game = play(
        block("rail", (0.05, 2.9, 0), (0.03, 0.03, 4), collider={"friction": 2}), sheet(cloth={"pinned": "none"})
    )
    game.step(180)
    assert game.object("sheet").position.y == near(2.45, 0.1)


@pytest.mark.parametrize(
    "other",
    [ball("other", (3, 0, 0), body={"mass": 5}), cube("other", (3, 0, 0)), jelly("cube", (3, 0, 0), id="other")],
    ids=["light", "heavy", "soft"],
)
@pytest.mark.parametrize("mover", ["jelly", "other"])
def test_a_collision_keeps_momentum_and_makes_no_energy(play, other, mover):
    game = play(jelly(position=(0, 0, 0)), other, physics=NO_GRAVITY)
    bodies = [game.object("jelly"), game.object("other")]
    game.object(mover).velocity = (6 if mover == "jelly" else -6, 0, 0)
    momentum = sum(body.mass * body.velocity.x for body in bodies)
    game.step(90)
    assert sum(body.mass * body.velocity.x for body in bodies) == pytest.approx(momentum, rel=0.01)
    assert sum(body.mass * speed(body) ** 2 for body in bodies) < abs(momentum) * 6
    assert bodies[0].velocity.x < bodies[1].velocity.x
    assert events(game, "jelly", "other") == ["enter", "exit"]


@pytest.mark.parametrize("mass", [1, 1000])
def test_it_sleeps_on_a_plank_without_pressing_it_into_the_floor(play, mass):
    game = play(floor(), cube("plank", (0, 0.1, 0), (2, 0.2, 2), body={"mass": mass}), jelly("cube", (0, 1.5, 0)))
    game.step(300)
    assert game.object("plank").position == near((0, 0.1, 0), 0.02)
    assert game.object("jelly").position.y == near(0.7 + RADIUS, 0.01)
    assert not game.object("jelly").is_awake


@pytest.mark.parametrize("offset", [0, 0.5])
@pytest.mark.parametrize("kind", ["cube", "sphere"])
def test_bodies_that_start_inside_each_other_part(play, kind, offset):
    game = play(floor(), jelly(kind), jelly(kind, (offset, 0.52, 0), id="twin"))
    game.step(90)
    assert 0.9 < math.dist(game.object("jelly").position, game.object("twin").position) < 4


def test_a_character_pushes_it_stands_on_it_and_is_shoved_by_it(play):
    def hero(position):
        return {"id": "hero", "position": position, "character": {}}

    pushing = play(floor(), jelly(), hero([-1.5, 0.9, 0]))
    pushing.object("hero").character_velocity = (2, 0, 0)
    standing = play(floor(), jelly("cube", (0, 1.02, 0), 2), hero([0, 3.2, 0]))
    struck = play(floor(), jelly(body={"velocity": [6, 0, 0]}), hero([2, 0.9, 0]))
    for game in (pushing, standing, struck):
        game.step(90)
        assert events(game, "hero", "jelly")[0] == "enter"
    assert pushing.object("jelly").position.x > 0.5
    assert (standing.object("hero").is_grounded, standing.object("hero").position.y) == (True, near(2.9, 0.05))
    assert struck.object("hero").position.x > 2.1
    assert struck.object("jelly").position.x < 1.7


def test_callbacks_describe_the_contact_and_sleep_does_not_end_it(play):
    script = """
    function init() gameObject.registerForCollisions() end
    function onCollisionEnter(other, impact) print(other.id, other.normal.y, other.contactPoint.y, impact.speed) end
    function onCollisionExit(other) print("left " .. other.id) end
    """
    game = play(floor(), jelly("cube", (0, 0.57, 0), script=lua(script)), all_contacts=False)
    game.step(150)
    (line,) = game.journal.log
    assert line.split()[0] == "floor"
    assert [float(word) for word in line.split()[1:]] == near([1, RADIUS, math.sqrt(2 * G * 0.05)], 0.17)
    assert not game.object("jelly").is_awake
    game.object("floor").position = (0, -9, 0)
    game.step(30)
    assert game.journal.log[-1] == "left floor"
    assert game.object("jelly").position.y == near(0.52 - 1.23, 0.06)


@pytest.mark.parametrize("disturbance", ["destroy", "gravity", "ball", "jelly", "water"])
def test_whatever_would_move_it_wakes_it(play, disturbance):
    pool = {"id": "water", "enabled": False, "water": {"size": [9, 9, 9], "buoyancy": 2}}
    still = {"body": {"gravity_factor": 0}}
    game = play(
        floor(),
        jelly("cube"),
        ball(position=(-3, 0.6, 0), **still),
        jelly(position=(3, 0.6, 0), id="other", **still),
        pool,
    )
    game.step(90)
    assert not game.object("jelly").is_awake
    {
        "destroy": game.object("floor").destroy,
        "gravity": lambda: setattr(game.physics, "gravity", (0, G, 0)),
        "ball": lambda: game.object("ball").add_impulse((3000, 0, 0)),
        "jelly": lambda: game.object("other").add_impulse((-1000, 0, 0)),
        "water": lambda: setattr(game.object("water"), "enabled", True),
    }[disturbance]()
    game.step(50)
    assert math.dist(game.object("jelly").position, (0, 0.52, 0)) > 0.3


def test_a_slow_drift_and_allow_sleep_keep_it_awake(play):
    game = play(
        jelly(body={"velocity": [0.005, 0, 0]}),
        jelly(id="alert", position=(5, 0, 0), body={"allow_sleep": False}),
        physics=NO_GRAVITY,
    )
    game.step(120)
    assert (game.object("jelly").position.x, game.object("alert").is_awake) == (near(0.01, 1e-4), True)


@pytest.mark.parametrize("velocity", [5, 150])
def test_a_trigger_sees_it_enter_and_leave_once(play, velocity):
    zone = trigger(position=(3.7, 0, 0), size=(0.2, 3, 3))
    game = play(zone, jelly(position=(0, 0, 0), body={"velocity": [velocity, 0, 0]}), physics=NO_GRAVITY)
    game.step(70)
    assert events(game, "zone", "jelly") == ["enter", "exit"]


def test_queries_see_the_deformed_surface_where_it_now_is(play):
    game = play(sheet(), jelly(position=(9, 0, 0)))
    game.step(90)
    hit = game.queries.cast_ray_closest((0, 5, 0), (0, -5, 0))
    assert (hit.object.id, hit.point.y) == ("sheet", near(vertices(game, "sheet")[60, 1]))
    assert hit.point.y < 2.9
    game.object("jelly").position = (20, 0, 0)
    assert game.queries.cast_ray_closest((20, 5, 0), (0, -5, 0)).point.y == near(0.5)
    assert np.ravel(game.object("jelly").bounds) == near((19.5, -0.5, -0.5, 20.5, 0.5, 0.5), 0.01)


def test_groups_and_layers_let_it_through(play):
    game = play(
        floor(collider={"group_id": 1, "sub_group_id": 1}),
        jelly(id="grouped", collider={"group_id": 1}),
        jelly(id="layered", position=(0.2, 0.52, 0), collider={"collides_with": []}),
        jelly(position=(3, 0.52, 0)),
        collision_groups=[{"group_id": 1, "disabled_pairs": [[0, 1]]}],
    )
    game.step(60)
    assert game.object("grouped").position == near((0, 0.52 - G / 2, 0), 0.02)
    assert game.object("layered").position == near((0.2, 0.52 - G / 2, 0), 0.02)
    assert game.object("jelly").position.y > 0.4


@pytest.mark.parametrize(("water", "under"), [({}, 1 / 1.1), ({"buoyancy": 2}, 0.5), ({"density": 1000}, 125 / 1600)])
def test_it_floats_with_the_right_share_under_water(play, water, under):
    raft = {**jelly(position=(0, 0, 0)), "shape": {"type": "cube", "size": [2, 0.4, 2]}}
    game = play({"id": "pond", "position": [0, -5, 0], "water": {"size": [99, 10, 99], **water}}, raft)
    game.step(600)
    assert game.object("jelly").position == near((0, 0.4 * (0.5 - under), 0), 0.02)


def test_a_current_carries_a_sheet_and_a_dense_body_sinks(play):
    river = {
        "id": "river",
        "position": [0, -5, 0],
        "water": {"size": [99, 10, 99], "current": [1, 0, 0], "density": 200},
    }
    game = play(
        river,
        sheet((0, -1, 0), cloth={"pinned": "none"}, rotation=[0, 0, 90], body={"gravity_factor": 0}),
        jelly(position=(0, 0, 9)),
    )
    game.step(120)
    drag = 0.5 * 200 * 0.3 * 4 / 121
    assert game.object("sheet").velocity.x == near(1 - 1 / (1 + drag * 2), 0.03)
    assert game.object("jelly").position.y < -2

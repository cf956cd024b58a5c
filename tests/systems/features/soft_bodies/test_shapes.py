"""The switch, the five shapes, and the settings."""

import math
import random
import subprocess
import sys

import numpy as np
import pytest

from jellies import KINDS, RADIUS, distortion, jelly, sheet, soft_state, vertices, write_egg, write_model
from jostle.components import Cloth, JostleError, SoftBody
from jostle.systems.features.soft_bodies.system import SoftBodies
from support import NO_GRAVITY, cube, floor, near


def height(game):
    return np.ptp(vertices(game)[:, 1])


@pytest.mark.parametrize("size", [0.2, 1, 5])
@pytest.mark.parametrize("kind", [*KINDS, "mesh"])
def test_dropped_five_metres_it_keeps_its_form_and_comes_to_rest(play, tmp_path, kind, size):
    write_egg(tmp_path, size)
    game = play(floor(), jelly(kind, (0, 5 + size / 2, 0), size, rotation=[20, 30, 50]))
    rest, body = vertices(game), game.object("jelly")
    calm = 0
    while calm < 3 and game.steps < 900:
        game.step(15)
        calm = calm + 1 if math.hypot(*body.velocity) < 0.02 else 0
    assert calm == 3
    assert distortion(rest, vertices(game)) < 0.07 * size
    assert 0 < vertices(game)[:, 1].min() < RADIUS + 1e-3


@pytest.mark.parametrize(
    ("kind", "soft", "mass"),
    [
        ("sphere", {}, 162),
        ("sphere", {"vertical_segments": 6, "radial_segments": 8}, 34),
        ("cylinder", {}, 162),
        ("capsule", {}, 162),
        ("cube", {}, 125),
        ("cube", {"resolution": 4}, 64),
    ],
)
def test_it_weighs_a_kilogram_a_vertex_whatever_the_mass_field_says(play, kind, soft, mass):
    game = play(jelly(kind, soft=soft, body={"mass": 3}))
    assert game.object("jelly").mass == len(vertices(game)) == mass


@pytest.mark.parametrize("kind", KINDS)
def test_it_has_the_size_of_its_shape_and_follows_a_resize(play, kind):
    game = play(jelly(kind, (0, 0, 0), 2), physics=NO_GRAVITY)
    game.step(30)
    assert height(game) == near(2)
    game.object("jelly").scale = 1.5
    game.step(30)
    assert height(game) == near(3)


def test_the_switch_forces_it_dynamic_and_off_leaves_the_same_rigid_shape(play):
    game = play(
        floor(), cube("box", (0, 3, 0), body={"motion": "static"}, collider={"trigger": True, "compound": True})
    )
    box = game.object("box")
    box.add(SoftBody())
    assert [box.get("collider", "trigger"), box.get("collider", "compound")] == [False, False]
    assert (box.get("body", "motion"), box.mass) == ("dynamic", 125)
    game.step(20)
    falling = box.velocity
    box.set("soft_body", "enabled", False)
    assert (box.mass, box.velocity, game.simulation.app[SoftBodies].enabled()) == (near(1000), near(falling), [])
    game.step(120)
    assert box.position.y == near(0.5, 0.01)
    box.set("soft_body", "enabled", True)
    game.step(120)
    assert box.position.y == near(0.5 + RADIUS, 0.005)


def test_it_is_no_part_of_a_compound_and_cannot_be_visual_only(play):
    game = play(
        cube("whole", collider={"compound": True}, body={"motion": "static"}, children=[jelly(position=(3, 0, 0))])
    )
    game.step(30)
    assert (game.object("whole").position.y, game.object("jelly").world_position.y) == (0.5, near(0.5 - 1.23, 0.03))
    with pytest.raises(JostleError, match="visual_only"):
        game.object("jelly").set("collider", "visual_only", True)


@pytest.mark.parametrize("kind", ["sphere", "cylinder", "capsule", "mesh"])
def test_with_too_little_pressure_a_shell_folds_flat_and_pumping_it_up_restores_it(play, tmp_path, kind):
    write_egg(tmp_path)
    game = play(floor(), jelly(kind, soft={"pressure": 5}))
    rest = vertices(game)
    game.step(150)
    assert height(game) < 0.15
    game.object("jelly").set("soft_body", "pressure", "auto")
    game.step(200)
    assert distortion(rest, vertices(game)) < 0.07


def test_more_pressure_inflates_a_stretchy_shell(play):
    game = play(jelly(soft={"pressure": 20_000, "edge_compliance": 1e-3}), physics=NO_GRAVITY)
    game.step(120)
    assert 1.02 < height(game) < 1.6
    assert math.hypot(*game.object("jelly").angular_velocity) < 0.05


@pytest.mark.parametrize("field", ["volume_compliance", "edge_compliance"])
def test_a_smaller_compliance_is_stiffer(play, field):
    heights = []
    for compliance in (1e-5, 1e-4, 1e-3):
        lid = cube("lid", (0, 1.15, 0), (1.5, 0.2, 1.5), body={"mass": 400, "lock_rotation": True})
        game = play(floor(), jelly("cube", soft={field: compliance}), lid)
        game.step(90)
        heights.append(height(game))
    assert heights[0] > heights[1] + 0.003 > heights[2] + 0.02


def test_the_vertex_radius_is_a_margin_that_shoves_an_exact_stack_apart(play):
    wide = {"vertex_radius": 0.1}
    game = play(floor(), jelly("cube", (0, 0.5, 0), soft=wide), jelly("cube", (0, 1.5, 0), id="top", soft=wide))
    game.step(150)
    assert (game.object("jelly").position.y, game.object("top").position.y) == near((0.6, 1.8), 0.02)


def test_more_iterations_stretch_less_and_leave_other_bodies_alone(play):
    def hung(x, id, iterations):
        return sheet((x, 3, 0), id, {"solver_iterations": iterations})

    game, alone = play(hung(0, "few", 1), hung(9, "many", 10)), play(hung(0, "few", 1))
    game.step(120)
    alone.step(120)
    assert game.object("few").position.y < game.object("many").position.y - 0.05
    assert (vertices(game, "few") == vertices(alone, "few")).all()


@pytest.mark.parametrize("budget", [4, 40, 200, 5000])
def test_a_mesh_is_welded_and_decimated_to_the_budget(play, tmp_path, budget):
    write_egg(tmp_path)
    game = play(jelly("mesh", soft={"vertex_budget": budget}))
    assert min(budget, 642) * 0.7 <= game.object("jelly").mass <= min(budget, 642)
    assert soft_state(game).mesh.uvs is None
    if budget > 4:
        assert np.ptp(vertices(game), axis=0) == near((1, 0.7, 0.8), 0.08)


def test_a_mesh_that_is_not_watertight_ignores_pressure_and_falls_like_cloth(play, tmp_path):
    write_egg(tmp_path, open_top=True)
    games = [play(floor(), jelly("mesh", soft=soft)) for soft in ({}, {"pressure": 1e6})]
    assert games[0].queries.overlap_point((0, 0.52, 0)) == []
    for game in games:
        game.step(180)
    assert (vertices(games[0]) == vertices(games[1])).all()
    assert height(games[0]) < 0.45


def test_a_mesh_wound_any_old_way_still_has_an_inside(play, tmp_path):
    corners = [(0.5, 0, 0), (-0.5, 0, 0), (0, 0.5, 0), (0, -0.5, 0), (0, 0, 0.5), (0, 0, -0.5)]
    write_model(tmp_path, corners, [(x, y, z) for x in (0, 1) for y in (2, 3) for z in (4, 5)])
    game = play(jelly("mesh", (0, 0, 0)))
    assert [found.id for found in game.queries.overlap_point((0.1, 0.1, 0.1))] == ["jelly"]


def test_a_model_off_its_origin_stays_in_place_through_the_switch(play, tmp_path):
    write_egg(tmp_path, centre=(0, 2, 0))
    game = play(jelly("mesh", (1, 0, 0)), physics=NO_GRAVITY)
    body = game.object("jelly")
    game.step(2)
    assert body.position == near((1, 2, 0), 0.03)
    body.set("soft_body", "enabled", False)
    assert body.position == near((1, 0, 0))


@pytest.mark.parametrize("seed", [*range(24), 205, 577, 710])
def test_no_setting_in_range_explodes(play, seed):
    pick = random.Random(seed).choice
    size = pick([1e-3, 0.2, 1, 5, 100])
    solver = {
        "solver_iterations": pick([1, 2, 5, 20]),
        "edge_compliance": pick([0, 1e-9, 1e-4, 1, 1000]),
        "vertex_radius": pick([0, None, size / 2]),
    }
    own = {
        "pressure": pick([0, None, 1e5, 1e15]),
        "volume_compliance": pick([0, 1e-4, 1000]),
        "vertical_segments": pick([3, 4, 10]),
        "radial_segments": pick([3, 20]),
        "resolution": pick([2, 4]),
    }
    keys = {"rotation": [10, 20, 30], "collider": {"friction": pick([0, 0.2, 100]), "restitution": pick([0, 1])}}
    place, kind = (0, 1.5 * size + 1, 0), pick([*KINDS, "cloth"])
    cloth = {**solver, "size": [size, size], "pinned": pick(["none", "corners"])}
    body = (
        sheet(place, "jelly", cloth, **keys) if kind == "cloth" else jelly(kind, place, size, soft=solver | own, **keys)
    )
    game = play(floor(1e4), body)
    for _ in range(15):
        game.step(10)
        points = vertices(game)
        assert np.ptp(points, axis=0).max() < 4 * size + 0.05
        # It cannot rise much above where it fell from.
        assert 0 <= points[:, 1].min() < 2 * place[1]


@pytest.mark.parametrize("kind", ["cube", "sphere"])
def test_extreme_pushes_and_gravity_give_no_nan(play, kind):
    game = play(floor(), jelly(kind), sheet(), cube("crate", (0, 1.6, 0)), physics={"gravity": [0, -1e6, 0], "rate": 1})
    for _ in range(3):
        for id in ("jelly", "sheet"):
            game.object(id).add_impulse((1e15, 0, -1e15), (1e9, 0, 0))
            game.object(id).add_torque((1e15, 1e15, 0))
        game.step()
    assert all(np.isfinite(values).all() for values in (game.poses()[1], vertices(game), vertices(game, "sheet")))


def test_more_than_the_limit_of_vertices_is_refused(play):
    with pytest.raises(JostleError, match=r"resolution.*100,000"):
        play(jelly("cube", soft={"resolution": 47}))
    with pytest.raises(JostleError, match=r'100,000 soft vertices, and "j617"'):
        play(*(jelly(position=(2 * n, 0, 0), id=f"j{n}") for n in range(700)))
    game = play(sheet(cloth={"segments": [30, 30]}), jelly())
    with pytest.raises(JostleError, match="100,000"):
        game.spawn(Cloth(segments=(315, 315)))
    with pytest.raises(JostleError, match="100,000"):
        game.object("sheet").set("cloth", "segments", [315, 315])
    assert (game.object("sheet").mass, len(game.poses()[0])) == (961, 2)


def test_numba_loads_only_when_a_soft_body_is_stepped():
    program = """
import sys, jostle
from jostle.components import Body, SoftBody, Sphere
game = jostle.Game()
ball = game.spawn(Sphere(), Body())
game.step(2)
ball.add(SoftBody())
ball.add_impulse((1, 0, 0), (0, 1, 0))
print("numba" in sys.modules)
game.step()
print("numba" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.split() == [
        "False",
        "True",
    ]

"""Each debug view, checked in a rendered frame."""

import math

import pytest

from jostle.components import Agent, Character, JostleError, Transform
from jostle.systems.features import DEBUG_VIEWS
from jostle.systems.features.characters import drawing as characters
from jostle.systems.features.conveyors import drawing as conveyors
from jostle.systems.features.joints import drawing as joints
from jostle.systems.features.navigation import drawing as navigation
from jostle.systems.features.soft_bodies import drawing as soft_bodies
from jostle.systems.features.triggers import drawing as triggers
from jostle.systems.features.water import drawing as water
from jostle.systems.geometry.convex import Ball
from jostle.systems.geometry.placed import Placed
from jostle.systems.rendering import debug_context, debug_views
from jostle.systems.rendering.extensions import read_views
from jostle.systems.rendering.stats import SERIES
from screens import coloured
from support import ball, block, cube, floor, lua, near, trigger

OWNERS = (debug_context, debug_views, characters, conveyors, joints, navigation, soft_bodies, triggers, water)
COLORS = {name: color for owner in OWNERS for name, color in owner.COLORS.items()}

UNSEEN = {"visible": False}
GROUND = floor(8, material=UNSEEN)
LINE = 0.13


def drawn(shot, frame, name, rows=160):
    mask = coloured(frame, COLORS[name], 55)
    mask[rows:] = False
    return shot.extent(mask)


def test_views_are_named_in_any_case_and_a_typo_gets_the_nearest():
    assert len(DEBUG_VIEWS) == 15
    assert read_views("Colliders, names", DEBUG_VIEWS) == {"colliders", "names"}
    with pytest.raises(JostleError, match=r'"contcts" is not a debug view\. Did you mean "contacts"'):
        read_views(["contcts"], DEBUG_VIEWS)


def test_colliders_are_coloured_by_kind_and_by_sleep(studio):
    shot = studio(
        GROUND,
        cube("box", (-2, 0.5, 0), material=UNSEEN),
        block("lift", (2, 2, 0), body={"motion": "kinematic"}, material=UNSEEN),
        trigger(position=(-4, 2.5, 0)),
        block("decoration", (4, 3, 0), collider={"visual_only": True}, material=UNSEEN),
        views=["colliders"],
        gravity=9.81,
        background="#808080",
    )
    above_legend, frame = 115, shot.step(1)
    assert drawn(shot, frame, "awake", above_legend) == near([-2.5, 0, -1.5, 1], LINE)
    assert drawn(shot, frame, "static", above_legend) == near([-4, -1, 4, 0], LINE)
    assert drawn(shot, frame, "kinematic", above_legend) == near([1.5, 1.5, 2.5, 2.5], LINE)
    assert drawn(shot, frame, "trigger", above_legend) == near([-5, 1.5, -3, 3.5], LINE)
    frame = shot.step(240)
    assert drawn(shot, frame, "asleep", above_legend) == near([-2.5, 0, -1.5, 1], LINE)
    assert not coloured(frame, COLORS["awake"]).any()


@pytest.mark.parametrize(
    ("shape", "half"),
    [
        ({"type": "sphere", "radius": 1}, (1, 1)),
        ({"type": "capsule", "radius": 1}, (1, 1.5)),
        ({"type": "cylinder", "radius": 2}, (2, 0.5)),
        ({"type": "hull", "vertices": [[-2, -1, 0], [2, -1, 0], [0, 1, 0], [0, 0, 1]]}, (2, 1)),
    ],
)
def test_colliders_outlines_each_shape(studio, shape, half):
    shot = studio({"shape": shape, "body": {}, "material": UNSEEN}, views=["colliders"])
    assert drawn(shot, shot.frame(), "awake", 115) == near([-half[0], -half[1], *half], LINE)


def test_bounds_box_a_turned_body(studio):
    shot = studio(cube(position=(1, 0, 0), size=(2, 2, 2), rotation=[0, 0, 45], material=UNSEEN), views=["bounds"])
    reach = math.sqrt(2)
    assert drawn(shot, shot.frame(), "bounds") == near([1 - reach, -reach, 1 + reach, reach], LINE)


def test_contacts_show_points_and_normals_of_bodies_that_no_script_watches(studio, engine):
    box = cube(position=(1, 0.5, 0), size=(2, 1, 1), body={"lock_2d": True}, material=UNSEEN)
    shot = studio(GROUND, box, views=["contacts"], gravity=9.81, engine=engine)
    frame = shot.step(20)
    assert drawn(shot, frame, "contact") == near([0, 0, 2, 0], 0.2)
    assert drawn(shot, frame, "normal")[3] == near(1.3, LINE)
    shot.game.object("cube").set("transform", "position", (1, 2, 0))
    assert not shot.frame().any()


def test_triggers_light_up_while_occupied(studio):
    mover = ball(position=(-3, 1, 0), body={"velocity": [6, 0, 0]}, material=UNSEEN)
    shot = studio(GROUND, trigger(position=(0, 0.9, 0)), mover, views=["triggers"])
    before, during, after = shot.frame(), shot.step(30), shot.step(30)
    assert drawn(shot, during, "occupied") == near([-1, -0.1, 1, 1.9], LINE)
    for frame in (before, after):
        assert drawn(shot, frame, "trigger") == near([-1, -0.1, 1, 1.9], LINE)
        assert not coloured(frame, COLORS["occupied"]).any()


def test_queries_show_with_their_hits_and_then_fade(studio):
    script = """
        function update()
            if game.getStep() > 1 then return end
            gameObject.raycast({1, 0, 0}, 5)
            gameObject.sphereQuery(1)
        end
    """
    wall = block("wall", (1.5, 0, 0), material=UNSEEN)
    shot = studio(wall, {"position": [-2, 0, 0], "script": lua(script)}, views=["queries"])
    frame = shot.step(1)
    assert drawn(shot, frame, "hit") == near([-2, -0.2, 3, 0.2], LINE)
    assert coloured(frame, COLORS["hit"])[77].nonzero()[0].mean() == near(140, 1.5)
    assert drawn(shot, frame, "miss") == near([-3, -1, -1, 1], LINE)
    assert 0 < shot.step(20).max() < frame.max()
    assert not shot.step(40).any()


def test_queries_show_both_ends_of_a_sweep(studio):
    shot = studio(views=["queries"])
    shot.game.simulation.physics.queries.cast_shape(Placed(Ball(1.0), (-2, 0, 0, 0, 0, 0, 1)), (5, 1, 0))
    assert drawn(shot, shot.frame(), "miss") == near([-3, -1, 4, 2], LINE)


def test_velocities_point_to_where_a_body_will_be_in_a_quarter_second(studio):
    body = {"velocity": [12, 0, 0], "angular_velocity": [0, -10, 0]}
    shot = studio(ball(position=(0, 0, 0), body=body, material=UNSEEN), views=["velocities"])
    frame = shot.frame()
    assert drawn(shot, frame, "velocity")[::2] == near([0, 3], LINE)
    assert drawn(shot, frame, "spin")[1] == near(-1.5, LINE)


def test_mass_marks_the_balance_point(studio):
    box = cube(position=(1, 0, 0), size=(4, 4, 4), body={"center_of_mass": [1, -1, 0]})
    shot = studio(box, views=["mass"])
    assert drawn(shot, shot.frame(), "mass") == near([1.8, -1.2, 2.2, -0.8], LINE)


def test_joints_show_their_anchor_and_axis(studio):
    door = cube("door", (2, 1, 0), material=UNSEEN)
    shot = studio(door, {"position": [-1, 1, 0], "joint": {"type": "hinge", "a": "door"}}, views=["joints"])
    frame = shot.step(1)
    assert drawn(shot, frame, "joint")[:2] == near([-1.2, 0.8], LINE)
    assert drawn(shot, frame, "axis")[3] == near(2.8, LINE)


def test_water_shows_its_box_and_its_current(studio):
    shot = studio({"water": {"size": [5, 2, 2], "current": [3, 0, 0]}, "material": UNSEEN}, views=["water"])
    frame = shot.frame()
    assert drawn(shot, frame, "water") == near([-2.5, -1, 2.5, 1], LINE)
    assert drawn(shot, frame, "current")[::2] == near([-1.5, 4.5], LINE)


def test_conveyors_show_their_velocity_in_world_space(studio):
    belt = block("belt", size=(1, 0.2, 1), rotation=[0, 90, 0], conveyor={"velocity": [0, 0, 6]}, material=UNSEEN)
    shot = studio(belt, views=["conveyors"])
    arrow = coloured(shot.frame(), COLORS["belt"])
    assert shot.extent(arrow)[::2] == near([-3, 3], LINE)
    assert arrow[:, 165:].sum() > 1.3 * arrow[:, :75].sum()


def test_characters_show_the_normal_of_their_ground(studio):
    ramp = block("ramp", (0, -2, 0), (8, 0.2, 4), rotation=[0, 0, 30], material=UNSEEN)
    shot = studio(ramp, {"id": "hero", "character": {}, "material": UNSEEN}, views=["characters"], gravity=9.81)
    assert not coloured(shot.step(1), COLORS["ground"]).any()
    frame = shot.step(60)
    x, y, _ = shot.game.object("hero").position
    assert drawn(shot, frame, "character")[3] == near(y + 0.9, LINE)
    left, _, _, top = drawn(shot, frame, "ground")
    assert [left, top] == near([x - 1.17 * 0.5, y - 0.9 + 1.17 * math.cos(math.radians(30))], 0.2)


def test_navigation_shows_the_walkable_ground_in_a_scene_without_agents_and_then_a_path(studio):
    shot = studio(block("deck", (0, -2, 0), (6, 1, 4), material=UNSEEN), views=["navigation"], gravity=9.81)
    left, _, right, _ = drawn(shot, shot.step(1), "edge")
    assert [left, right] == near([-2.85, 2.85], 0.2)
    shot.game.spawn(Transform(position=(-2, -0.6, 0)), Character(), Agent(destination=(2, -1.5, 0), speed=0))
    # This scene had no agent at load, so its ground is baked over the next few steps.
    left, _, right, _ = drawn(shot, shot.step(15), "path")
    # A dot marks the end.
    assert [left, right] == near([-2, 2.3], 0.2)


def test_soft_shows_edges_and_pins(studio):
    sheet = {"cloth": {"size": [4, 4], "segments": [4, 4], "pinned": "edge"}, "material": UNSEEN}
    shot = studio(sheet, views=["soft"], above=True)
    frame = shot.step(1)
    assert shot.extent((frame[..., 0] > 100) & (frame[..., 2] > 60))[:3] == near([-2, -2, 2], LINE)
    assert drawn(shot, frame, "pin") == near([-2.25, 1.75, 2.25, 2.25], LINE)


def test_names_label_each_object_where_it_is(studio):
    shot = studio(block("a", (2, 1, 0), name="HHHH", material=UNSEEN), block("b", enabled=False), views=["names"])
    left, bottom, right, top = shot.extent(shot.frame().max(axis=2) > 150)
    assert [(left + right) / 2, (bottom + top) / 2] == near([2, 1], LINE)
    assert right - left > 1.5


def test_stats_graph_each_system_and_each_script(studio, tmp_path):
    (tmp_path / "busy.lua").write_text("function update() local sum = 0 for i = 1, 2000 do sum = sum + i end end")
    frames = []
    for objects in ([cube()], [cube(script="busy.lua")]):
        shot = studio(*objects, views=["stats"], background="#ffffff")
        shot.game.input.screen = (400, 400)
        frames.append(shot.step(40))
    without, scripted = ((frame.max(axis=2) < 100).any(axis=1).sum() for frame in frames)
    assert scripted > without + 40
    bars = coloured(frames[0], SERIES[0], 5).any(axis=0)
    assert bars[-26 - 80 : -26].mean() > 0.9 and not bars[-26 - 150 : -26 - 82].any()

"""Life, hierarchy, kinematic motion, and games as plain esper sees them."""

import gc
import math

import esper
import numpy as np
import pytest

from jostle.components import Body, Cube, Sphere, Transform
from jostle.systems.world.node import Node
from support import NO_GRAVITY, G, ball, block, cube, events, floor, near, trigger

KINEMATIC = {"motion": "kinematic"}
GRIP = {"friction": 1}


def test_destroy_waits_for_the_end_of_the_step_takes_the_children_and_is_safe_twice(play):
    game = play(floor(), {"id": "group", "children": [cube()]})
    game.step(5)
    group, child = game.object("group"), game.object("cube")
    group.destroy()
    group.destroy()
    assert child.is_valid
    game.step()
    child.destroy()
    assert not group.is_valid
    assert not child.is_valid
    assert events(game, "cube") == ["enter", "exit"]


def test_a_disabled_body_is_out_of_physics_takes_setters_and_comes_back_with_its_velocity(play):
    game = play(ball(body={"mass": 2, "velocity": [3, 0, 0]}), physics=NO_GRAVITY)
    game.step(20)
    body = game.object("ball")
    body.enabled = False
    game.step(20)
    assert body.position == near((1, 0.5, 0))
    assert game.simulation.physics.queries.overlap_point((1, 0.5, 0)) == []
    body.position = (0, 5, 0)
    body.add_impulse((0, 6, 0))
    assert (*body.velocity, body.mass) == near((3, 3, 0, 2))
    game.step(20)
    body.enabled = True
    game.step(20)
    assert body.position == near((1, 6, 0))


def test_disabling_a_parent_disables_its_children(play):
    game = play({"id": "level", "children": [floor()]}, cube())
    game.step(200)
    game.object("level").enabled = False
    game.step(30)
    assert 0.5 - game.object("cube").position.y == pytest.approx(1.23, rel=0.05)
    assert events(game, "cube", "floor") == ["enter", "exit"]


def test_a_solid_child_takes_the_motion_of_its_nearest_ancestor_that_has_one(play):
    inner = {"id": "inner", "children": [block("leaf")]}
    game = play({"id": "outer", "body": KINEMATIC, "children": [inner]})
    leaf, heights = game.object("leaf"), []
    for id, motion in (("outer", "static"), ("outer", "dynamic"), ("outer", "kinematic"), ("inner", "dynamic")):
        game.object(id).set("body", "motion", motion)
        heights.append(leaf.mass)
    assert heights == [0, 1000, 0, 1000]


def test_a_dynamic_child_stays_in_world_space_and_other_children_follow_at_once(play):
    children = [ball(position=(0, 5, 0)), block("post", (2, 0, 0)), trigger(position=(4, 0, 0))]
    game = play({"id": "group", "children": children}, physics=NO_GRAVITY)
    game.object("group").position = (10, 0, 0)
    game.object("group").rotation = (0, 0, 90)
    for _ in range(2):
        places = [value for id in ("ball", "post", "zone") for value in game.object(id).world_position]
        assert places == near([0, 5, 0, 10, 2, 0, 10, 4, 0])
        assert game.object("ball").position == near((5, 10, 0))
        game.step()


def test_a_kinematic_body_moves_by_its_velocity_through_gravity_and_walls(play):
    lift = cube(body={**KINEMATIC, "velocity": [2, 0, 0], "angular_velocity": [0, 0, math.pi / 2]})
    game = play(lift, block("wall", (1.5, 0, 0)))
    game.step(60)
    body = game.object("cube")
    assert (*body.position, *body.up, *body.velocity) == near((2, 0.5, 0, -1, 0, 0, 2, 0, 0))
    body.velocity = (0, 0, 0)
    game.step(60)
    assert (*body.position, *body.up) == near((2, 0.5, 0, 0, -1, 0))


def test_a_kinematic_child_adds_its_velocity_to_the_ride(play):
    child = cube(position=(1, 0, 0), body={**KINEMATIC, "velocity": [0, 1, 0]})
    game = play(
        {
            "id": "top",
            "scale": 2,
            "rotation": [0, 0, 90],
            "body": {**KINEMATIC, "velocity": [3, 0, 0]},
            "children": [child],
        }
    )
    game.step(60)
    assert game.object("cube").world_position == near((3, 3, 0))
    assert game.object("cube").position == near((1.5, 0, 0))


@pytest.mark.parametrize("by", ["velocity", "position", "parent"])
def test_a_kinematic_body_carries_what_rests_on_it(play, by):
    deck = block("deck", (0, -0.5, 0), (10, 1, 10), collider=GRIP)
    game = play(
        {"id": "top", "body": KINEMATIC, "children": [deck]} if by == "parent" else {**deck, "body": KINEMATIC},
        cube(collider=GRIP),
    )
    game.step(200)
    moved = game.object("top" if by == "parent" else "deck")
    if by == "velocity":
        moved.velocity = (1, 0, 0)
    else:
        game.add_system(lambda game, dt: setattr(moved, "position", (moved.position.x + dt, moved.position.y, 0)))
    game.step(120)
    assert game.object("deck").velocity == near((1, 0, 0))
    assert game.object("cube").velocity == near((1, 0, 0), 0.02)
    assert game.object("cube").position.x == near(2 - 1 / (2 * G), 0.04)


def test_resetting_a_kinematic_body_teleports_it_and_stops_it(play):
    game = play(cube(body={**KINEMATIC, "velocity": [1, 0, 0]}), ball(position=(5, 0.5, 0)), physics=NO_GRAVITY)
    game.step(5)
    game.object("cube").reset_physics_state((10, 0.5, 0))
    game.step(5)
    assert (*game.object("cube").position, *game.object("ball").velocity) == near((10, 0.5, 0, 0, 0, 0))
    assert events(game) == []


def test_changing_the_motion_keeps_the_velocity_until_the_body_is_static(play):
    game = play(cube(body={"velocity": [6, 0, 0]}), physics=NO_GRAVITY)
    body, places = game.object("cube"), []
    for motion in ("kinematic", "dynamic", "static", "kinematic", "dynamic"):
        body.set("body", "motion", motion)
        game.step(10)
        places.append(body.position.x)
    assert places == near([1, 2, 2, 2, 2])


def test_a_new_body_component_brings_its_velocity(play):
    game = play(cube(body={**KINEMATIC, "velocity": [6, 0, 0]}))
    game.step(10)
    game.object("cube").add(Body(motion="kinematic", velocity=(0, 6, 0)))
    assert game.object("cube").velocity == (0, 6, 0)
    game.step(10)
    assert game.object("cube").position == near((1, 1.5, 0))


def test_a_visual_only_object_with_a_kinematic_body_glides(play):
    game = play(cube(collider={"visual_only": True}, body={**KINEMATIC, "velocity": [6, 0, 0]}))
    game.step(10)
    assert game.object("cube").position == near((1, 0.5, 0))


def test_a_resized_body_rests_at_its_new_size(play):
    game = play(floor(), ball())
    game.step(200)
    game.object("ball").scale = (0.2, 0.5, 0.1)
    game.step(60)
    assert game.object("ball").position.y == near(0.25, 0.01)


class Rain(esper.Processor):
    """Written as for any esper program."""

    def __init__(self):
        self.calls, self.seen = 0, []

    def process(self, dt):
        self.calls += 1
        if self.calls == 1:
            self.drop = esper.create_entity(Transform(position=(0, 9, 0)), Sphere(), Body(lock_2d=True))
        for _, (transform, body) in esper.get_components(Transform, Body):
            if self.calls == 31:
                self.seen.append(body.velocity[1])
                body.gravity_factor, body.velocity = 0, (6, 0, 0)
                esper.add_component(self.drop, Cube(size=(2, 1, 1)))
            elif self.calls == 41:
                self.seen.append(transform.position[0])
                esper.delete_entity(self.drop)


@pytest.mark.parametrize("through", ["game", "esper"])
def test_a_plain_esper_processor_creates_changes_and_deletes_a_body(play, through):
    game, rain = play(), Rain()
    game.add_system(rain) if through == "game" else esper.add_processor(rain)
    game.step(35)
    assert game.object(rain.drop).mass == 2000
    game.step(10)
    assert rain.seen == near([-G / 2, 1])
    assert game.report()["objects"] == {}
    assert game.simulation.physics.solids.of == {}


def test_games_in_one_process_do_not_affect_each_other(play):
    scene = floor(), cube(position=(0, 2, 0), rotation=[0, 0, 30]), trigger(), {"id": "pond", "water": {}}
    alone, first, second = play(*scene), play(*scene), play(floor(), ball(position=(0, 5, 0)))
    alone.step(90)
    for _ in range(90):
        first.step()
        second.spawn(Transform(position=(0, 9, 0)), Sphere()).destroy()
        second.step()
    assert first.report() == alone.report()
    assert second.object("ball").position.y == near(0.5, 0.02)


def test_nothing_holds_on_to_destroyed_objects(play):
    parts = [
        block("left", (-1, 0, 0)),
        block("right", (1, 0, 0)),
        trigger("sense", body={**KINEMATIC, "velocity": [1, 0, 0]}),
    ]
    raft = {"children": [cube("raft", collider={"compound": True}, children=parts)]}
    game = play(floor(), trigger(size=(9, 9, 9)), {"id": "pond", "water": {}}, prefabs={"raft": raft})
    for _ in range(12):
        top = game.spawn_prefab("raft")
        game.step(2)
        top.children[0].add_force((1, 0, 0))
        top.children[0].destroy()
        top.destroy()
        game.step()
    del top
    game.step(2)
    gc.collect()
    world = game.simulation.world
    assert [one for one in gc.get_objects() if type(one) is Node and one.world is world and not one.alive] == []


@pytest.mark.parametrize(
    ("component", "field", "value"), [("body", "lock_2d", True), ("conveyor", "velocity", [1, 0, 0])]
)
def test_a_component_added_to_a_solid_outlives_the_next_addition(play, component, field, value):
    thing = play(block("thing")).object("thing")
    thing.set(component, field, value)
    thing.set("material", "glow", 1)
    assert np.array_equal(thing.get(component, field), value)
    assert component in [held.key for held in esper.components_for_entity(thing.entity)]

"""Joints that are made, changed, suspended and lost while the game runs."""

import math

import pytest

import jostle
from joinery import Z, bar, bob, degrees, joint, trace
from jostle.components import Joint, Motor
from support import NO_GRAVITY, G, block, cube, events, floor, lua, near, needs_3d


def hanging(play, **keys):
    game = play(
        block("hook", (0, 2, 0)),
        cube("load", (0, 0, 0), body={"mass": 2}),
        joint("point", "load", "hook", (0, 1, 0), **keys),
    )
    game.step(200)
    assert game.object("load").position == near((0, 0, 0), 0.01)
    return game


@pytest.mark.parametrize("gone", ["hook", "joint"])
def test_a_sleeper_falls_when_its_joint_or_the_other_body_goes(play, gone):
    game = hanging(play)
    game.object(gone).destroy()
    game.step(31)
    assert game.object("load").position[1] == pytest.approx(-G / 8, rel=0.08)
    assert gone == "joint" or game.object("joint").component(Joint) is None


def test_a_new_object_in_a_dead_bodys_place_is_not_held(play):
    prefab = {"shape": {"type": "cube"}, "body": {}}
    game = play(cube("load", (0, 0, 0)), joint("fixed", "load"), prefabs={"crate": prefab})
    game.step(5)
    game.object("load").destroy()
    game.step()
    crate = game.spawn_prefab("crate", (0, 0, 0))
    game.step(30)
    assert crate.velocity[1] == near(-G / 2, 0.01)


@pytest.mark.parametrize("which", ["hook", "joint"])
def test_disabling_suspends_a_joint_and_enabling_restores_its_frames(play, which):
    game = hanging(play)
    game.object(which).enabled = False
    game.step(10)
    assert game.object("load").velocity[1] == near(-G / 6, 0.02)
    game.object(which).enabled = True
    game.step(40)
    assert game.object("load").position == near((0, 0, 0), 0.03)


def test_a_joint_outlives_changes_to_its_bodies(play):
    game = play(bar(), joint("hinge", "bar", axis=Z))
    arm = game.object("bar")
    changes = [
        ("body", "mass", 9),
        ("collider", "friction", 1),
        ("body", "motion", "kinematic"),
        ("body", "motion", "dynamic"),
    ]
    for change in changes:
        game.step(7)
        arm.set(*change)
        arm.velocity = arm.angular_velocity = (0, 0, 0)
    game.step(30)
    assert arm.position == near(arm.right, 0.02)
    assert degrees(arm) < -45


def test_a_resized_body_keeps_the_joint_at_the_same_spot(play):
    game = hanging(play)
    game.object("load").scale = 0.5
    game.step(15)
    game.object("load").velocity = (0, 0, 0)
    game.step(60)
    assert game.object("load").position == near((0, 0.5, 0), 0.02)


def test_moving_the_static_end_moves_the_joint(play):
    game = hanging(play)
    game.object("hook").position = (0, 1.5, 0)
    game.step(60)
    assert game.object("load").position == near((0, -0.5, 0), 0.02)


def test_a_joint_follows_an_empty_object(play):
    game = play(
        {"id": "hand", "position": [0, 1, 0]}, cube("load", (0, 0, 0), body={"mass": 1}), joint("fixed", "load", "hand")
    )
    for step in range(1, 61):
        game.object("hand").position = (step / 60, 1, 0)
        game.step()
    game.step(30)
    assert game.object("load").position == near((1, 0, 0), 0.02)


def test_limits_count_from_the_authored_pose_whatever_init_does(rig):
    raised = {
        **bar(),
        "script": lua("function init() gameObject.setPosition(0, 1, 0) gameObject.setEuler(0, 0, 90) end"),
    }
    game = rig(raised, joint("hinge", "bar", axis=Z, limits=[45, 100]))
    game.object("bar").angular_velocity = (0, 0, -3)
    game.step(150)
    assert degrees(game.object("bar")) == near(45, 1)


def test_new_limits_keep_the_authored_frames(rig):
    game = rig(bar(), joint("hinge", "bar", axis=Z, limits=[-20, 0]))
    game.step(200)
    game.object("joint").set("joint", "limits", [-50, 0])
    game.step(120)
    assert degrees(game.object("bar")) == near(-50, 1)


def test_a_motor_wakes_its_body_and_can_be_taken_away(rig):
    game = rig(cube("wheel", (0, 0, 0), body={"angular_damping": 0}), joint("hinge", "wheel", axis=Z, motor={}))
    game.step(240)
    wheel, hinge = game.object("wheel"), game.object("joint")[Joint]
    assert not wheel.is_awake
    hinge.motor.velocity = 2
    game.step(5)
    assert wheel.angular_velocity[2] == near(2, 0.01)
    hinge.motor = None
    wheel.angular_velocity = (0, 0, -1)
    game.step(5)
    assert wheel.angular_velocity[2] == near(-1, 0.01)
    hinge.motor = Motor(velocity=1)
    game.step(5)
    assert wheel.angular_velocity[2] == near(1, 0.01)


def test_a_joint_made_in_a_collision_callback_sticks(play):
    sticky = """
    function init() gameObject.registerForCollisions() end
    function onCollisionEnter(other) gameObject.set("joint", "a", gameObject.getId()) end"""
    game = play(
        block("roof", (0, 2, 0), (5, 1, 5)),
        cube(position=(0, 0.8, 0), body={"velocity": [0, 3, 0]}, script=lua(sticky)),
    )
    game.step(90)
    assert game.object("cube").position == near((0, 1, 0), 0.06)


def test_bodies_collide_again_once_their_joint_is_gone(play):
    game = play(floor(), cube(position=(0, 1, 0)), joint("fixed", "cube", "floor"))
    game.step(10)
    game.object("joint").remove(Joint)
    game.step(90)
    assert game.object("cube").position[1] == near(0.5, 0.01)
    assert events(game, "cube", "floor") == ["enter"]


def test_each_instance_of_a_prefab_has_its_own_joint_and_keeps_its_collider(play):
    swing = {
        "shape": {"type": "cube"},
        "children": [bob((2, 0, 0)), joint("hinge", "bob", ".", axis=Z)],
        "collider": {"visual_only": True},
    }
    dangler = {"shape": {"type": "cube"}, "body": {}, "children": [joint("point", ".", at=(0, 1, 0))]}
    game = play(prefabs={"swing": swing, "dangler": dangler})
    swings = [game.spawn_prefab("swing", (x, 0, 0)) for x in (0, 10)]
    dangler = game.spawn_prefab("dangler", (20, 0, 0))
    game.step(40)
    for top in swings:
        weight = top.children[0].world_position
        assert math.dist(weight, top.position) == near(2, 0.03)
        assert weight[1] < -1
    assert (dangler.mass, *dangler.position) == near((1000, 20, 0, 0), 0.01)


def test_a_part_of_a_compound_stands_for_the_whole(play):
    parts = [block("left", (-1, 0, 0)), block("right", (1, 0, 0))]
    whole = {"id": "whole", "body": {}, "collider": {"compound": True}, "children": parts}
    game = play(whole, joint("hinge", "left", at=(-1, 0, 0), axis=Z))
    assert min(trace(game, 60, lambda: game.object("whole").position[1])) == near(-1, 0.02)


def test_joints_move_to_another_engine_with_their_frames():
    scene = [bar(lock_2d=True), joint("hinge", "bar", axis=Z, limits=[-60, 0])]
    with jostle.Game({"objects": scene}) as game:
        game.step(15)
        assert game.engine == "pymunk"
        game.object("bar").set("body", "lock_2d", False)
        game.step(120)
        assert game.engine == "rapier"
        assert degrees(game.object("bar")) == near(-60, 1)
        assert game.object("bar").position == near((0.5, -(0.75**0.5), 0), 0.02)


@pytest.mark.parametrize(
    ("type", "fields", "message"),
    [
        ("fixed", {"motor": {}}, "motor: does nothing on a fixed joint"),
        ("point", {"limits": [0, 1]}, "limits: does nothing on a point joint"),
        ("cone", {"spring": {}}, "spring: does nothing on a cone joint"),
        ("cone", {"limits": [10, 20]}, "same to every side"),
        ("hinge", {"limits": [-200, 200]}, "more than a whole turn"),
        ("hinge", {"b": "bar"}, "and so is a"),
        ("hinge", {"b": "baz"}, 'no object has the id "baz"'),
    ],
)
def test_senseless_settings_are_refused(type, fields, message):
    with pytest.raises(jostle.JostleError, match=message):
        jostle.Game({"objects": [bar(), joint(type, "bar", **fields)]})


def test_a_refused_change_changes_nothing(play):
    game = hanging(play)
    for field, value in (("motor.velocity", 1), ("b", "nobody"), ("a", "hook")):
        with pytest.raises(jostle.JostleError):
            game.object("joint").set("joint", field, value)
    with pytest.raises(jostle.JostleError, match='no object has the id "nobody"'):
        game.spawn(Joint(a="nobody"))
    game.step(30)
    assert game.object("load").position == near((0, 0, 0), 0.01)


def test_a_joint_that_can_do_nothing_is_explained():
    scene = [
        block("post"),
        joint("point", "post"),
        bar(position=(5, 0, 0), lock_2d=True),
        joint("hinge", "bar", id="flat"),
    ]
    with jostle.Game({"objects": scene, "physics": NO_GRAVITY}) as game:
        game.step()
        first, second = game.report()["warnings"]
        assert '"joint" holds nothing' in first
        assert '"flat" cannot move' in second
        assert "[0, 0, 1]" in second


@needs_3d
def test_joints_on_locked_and_on_free_bodies_come_and_go_in_one_scene(play):
    locks = [True, False, True, False]
    loads = [cube(f"load{i}", (3 * i, 0, 0), body={"mass": 1, "lock_2d": lock}) for i, lock in enumerate(locks)]
    game = play(*loads, *(joint("point", f"load{i}", at=(3 * i, 1, 0), id=f"pin{i}") for i in range(4)))
    for gone in range(4):
        game.object(f"pin{gone}").destroy()
        game.step(20)
        assert [game.object(f"load{i}").position[1] < -0.1 for i in range(4)] == [i <= gone for i in range(4)]


def test_a_kinematic_body_stops_and_starts_after_its_joint_has_gone(play):
    crane = cube("crane", (0, 2, 0), body={"motion": "kinematic", "velocity": [1, 0, 0]})
    game = play(crane, cube("load", (0, 0, 0)), joint("point", "load", "crane", (0, 1, 0)))
    game.step(30)
    game.object("joint").destroy()
    for speed in (0, 1):
        game.object("crane").velocity = (speed, 0, 0)
        game.step(30)
    assert game.object("crane").position == near((1, 2, 0))
    assert game.object("load").velocity[1] < -9

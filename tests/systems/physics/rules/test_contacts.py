"""Enters and exits, of solids and of triggers."""

import random

import numpy as np
import pytest

from jostle.components import CollisionGroup
from jostle.systems.geometry.pairs import overlaps
from jostle.systems.physics.broadphase import overlapping_pairs
from support import ENGINES_3D, NO_GRAVITY, ball, block, cube, events, floor, near, needs_3d, trigger

SENSOR = {"trigger": True}
PRIMITIVES = ["cube", "sphere", "cylinder", "capsule"]


@pytest.mark.parametrize(
    "change",
    [
        ("cube", "shape", "size", [2, 1, 1]),
        ("cube", "body", "mass", 5),
        ("cube", "collider", "friction", 1),
        ("cube", "shape", "type", "cylinder"),
        ("floor", "shape", "size", [50, 1, 50]),
        ("floor", "body", "motion", "kinematic"),
        ("zone", "transform", "scale", 1.1),
    ],
)
def test_sleep_and_changes_that_leave_a_pair_touching_cause_no_event(play, change):
    game = play(floor(), cube(), trigger(position=(0, 1.5, 0)))
    game.step(200)
    assert not game.object("cube").is_awake
    game.object(change[0]).set(*change[1:])
    game.step(60)
    assert events(game, "cube", "floor") == events(game, "cube", "zone") == ["enter"]
    game.object("cube").reset_physics_state((0, 9, 0))
    game.step(2)
    assert events(game, "cube", "floor") == events(game, "cube", "zone") == ["enter", "exit"]


@pytest.mark.parametrize("other", ["floor", "zone"])
@pytest.mark.parametrize("how", ["destroy", "disable", "filter", "visual", "move"])
def test_every_enter_gets_one_exit(play, other, how):
    game = play(floor(), cube(), trigger(position=(0, 1.5, 0)))
    game.step(200)
    match how:
        case "destroy":
            game.object(other).destroy()
        case "disable":
            game.object(other).enabled = False
        case "filter":
            game.object(other).set("collider", "collides_with", ["nothing"])
        case "visual":
            game.object(other).set("collider", "visual_only", True)
        case "move":
            game.object(other).position = (0, -50, 0)
    game.step(2)
    assert events(game, "cube", other) == ["enter", "exit"]
    game.object("cube").destroy()
    game.step(2)
    assert events(game, "cube", other) == ["enter", "exit"]
    assert not game.simulation.physics.contacts.pairs


def test_switching_off_and_on_within_a_step_causes_no_event(play):
    game = play(floor(), cube(), trigger(position=(0, 1.5, 0)))
    game.step(10)
    game.object("cube").enabled = False
    assert game.simulation.physics.queries.overlap_point((0, 0.25, 0)) == []
    game.object("cube").enabled = True
    game.step(10)
    assert events(game, "cube") == ["enter", "enter"]


def test_a_compound_has_one_contact_however_many_of_its_parts_touch(play):
    feet = [block(f"foot{x}", (x, 0, 0)) for x in (-2, 0, 2)]
    game = play(floor(), cube("table", collider={"compound": True}, children=feet))
    game.step(20)
    game.object("foot0").destroy()
    game.step(20)
    assert events(game) == ["enter"]


@pytest.mark.parametrize("shape", PRIMITIVES)
def test_a_trigger_of_any_primitive_blocks_nothing_and_sees_a_body_pass(play, shape):
    zone = {"id": "zone", "shape": {"type": shape}, "collider": SENSOR}
    game = play(zone, ball(position=(-2.05, 0, 0), body={"velocity": [6, 0, 0]}), physics=NO_GRAVITY)
    game.step(60)
    assert [(c["step"], c["type"], c["trigger"]) for c in game.report()["contacts"]] == [
        (11, "enter", True),
        (31, "exit", True),
    ]
    assert game.object("ball").velocity == near((6, 0, 0))


def test_a_trigger_sees_static_and_kinematic_bodies_and_does_not_fall(play):
    game = play(trigger(body={}), block("wall", (1, 0, 0)), cube("lift", (-1, 0, 0), body={"motion": "kinematic"}))
    game.step(30)
    assert game.object("zone").position == (0, 0, 0)
    assert events(game, "wall") == events(game, "lift") == ["enter"]


@needs_3d
def test_a_trigger_sees_a_character(play):
    game = play(floor(), trigger(position=(3, 1.5, 0)), {"id": "hero", "position": [0, 0.9, 0], "character": {}})
    game.object("hero").character_velocity = (6, 0, 0)
    game.step(60)
    assert events(game, "hero", "zone") == ["enter", "exit"]


def test_enter_disable_move_out_enable_move_in(play):
    game = play(trigger(), cube(), physics=NO_GRAVITY)
    body = game.object("cube")
    for name, value in (("enabled", True), ("enabled", False), ("position", (9, 0, 0)), ("enabled", True)):
        setattr(body, name, value)
        game.step(2)
    body.position = (0, 0, 0)
    game.step(2)
    assert events(game) == ["enter", "exit", "enter"]


@pytest.mark.parametrize("motion", ["dynamic", "kinematic"])
@pytest.mark.parametrize("start", [-2, -9])
def test_a_fast_body_that_crosses_a_trigger_within_a_step_enters_and_exits(play, motion, start):
    shot = ball(position=(start, 0, 0), radius=0.1, body={"velocity": [300, 0, 0], "motion": motion})
    game = play(trigger(size=(0.1, 2, 2)), shot, physics=NO_GRAVITY)
    game.step(5)
    assert events(game) == ["enter", "exit"]


def test_a_trigger_that_a_fast_body_carries_meets_a_thin_wall_once(play):
    probe = trigger(position=(0, 5, 0), size=(0.2, 0.2, 0.2))
    carrier = ball(position=(-12, 0, 0), body={"velocity": [300, 0, 0]}, children=[probe])
    game = play(block("wall", (0, 5, 0), (0.1, 2, 2)), carrier, physics=NO_GRAVITY)
    game.step(8)
    assert events(game) == ["enter", "exit"]


def test_a_trigger_that_a_script_flies_sweeps_its_path(play):
    game = play(block("wall", size=(0.1, 2, 2)), trigger(position=(-12, 0, 0), size=(0.2, 0.2, 0.2)))
    game.add_system(lambda game, dt: setattr(game.object("zone"), "position", (game.steps * 5 - 12, 0, 0)))
    game.step(8)
    assert events(game) == ["enter", "exit"]


@pytest.mark.parametrize(("id", "reset"), [("ball", False), ("ball", True), ("zone", False), ("zone", True)])
def test_what_is_put_somewhere_else_touches_nothing_on_the_way(play, id, reset):
    game = play(
        trigger(position=(-5, 0, 0)), ball(position=(5, 0, 0), body={"velocity": [0, 0.1, 0]}), physics=NO_GRAVITY
    )
    game.step(3)
    place = (-20 if id == "ball" else 20, 0, 0)
    game.object(id).reset_physics_state(place) if reset else setattr(game.object(id), "position", place)
    game.step(3)
    assert events(game) == []


def test_a_solid_that_becomes_a_trigger_swaps_its_contact(play):
    game = play(floor(), cube())
    game.step(10)
    game.object("floor").set("collider", "trigger", True)
    game.step(60)
    assert [(c["type"], c["trigger"]) for c in game.report()["contacts"]] == [
        *(("enter", False), ("exit", False)),
        *(("enter", True), ("exit", True)),
    ]


def test_triggers_obey_layers_and_groups(play):
    groups = [{"group_id": 1, "disabled_pairs": [[0, 1]]}]
    game = play(
        trigger(size=(20, 2, 2), collider={**SENSOR, "collides_with": ["player"], "group_id": 1}),
        block("player", (-6, 0, 0), collider={"layer": "player"}),
        block("crate", (-2, 0, 0)),
        block("excused", (2, 0, 0), collider={"layer": "player", "group_id": 1, "sub_group_id": 1}),
        block("mate", (6, 0, 0), collider={"group_id": 1, "sub_group_id": 2}),
        collision_groups=groups,
    )
    game.step(2)
    assert [contact["b"] for contact in game.report()["contacts"]] == ["player", "mate"]


def test_a_new_group_table_applies_to_what_is_already_inside(play):
    game = play(trigger(collider={**SENSOR, "group_id": 1}), block("crate", collider={"group_id": 1}))
    for pairs in ((), ((0, 0),), ()):
        game.simulation.physics.set_groups([CollisionGroup(group_id=1, disabled_pairs=pairs)])
        game.step(2)
    assert events(game) == ["enter", "exit", "enter"]


def test_a_pick_up_that_spins_over_a_mesh_meets_it_only_when_it_dips_in(play, tmp_path):
    (tmp_path / "hill.obj").write_text("v -9 -9 -9\nv 9 9 -9\nv 9 9 9\nv -9 -9 9\nf 4 3 2 1")
    coin = trigger(
        position=(0, 3, 0), size=(0.2, 0.2, 0.2), body={"velocity": [0, -3, 0], "angular_velocity": [0, 3, 0]}
    )
    game = play({"id": "hill", "shape": {"type": "mesh", "file": "hill.obj"}}, coin)
    game.step(90)
    # Its corners reach about 0.22 above and below the slope: a little over four steps each way.
    assert [(c["step"], c["type"]) for c in game.report()["contacts"]] == [(56, "enter"), (65, "exit")]


@pytest.mark.parametrize("engine", ENGINES_3D[-1:])
@pytest.mark.parametrize("seed", range(3))
def test_the_pairs_inside_triggers_are_always_those_that_exact_geometry_finds(play, seed):
    dice = random.Random(seed)

    def anywhere(reach):
        return [dice.uniform(-reach, reach) for _ in range(3)]

    def thing(id):
        hull = {"type": "hull", "vertices": [anywhere(1) for _ in range(8)]}
        shape = dice.choice([hull, *({"type": name} for name in PRIMITIVES)])
        return {
            "id": id,
            "position": anywhere(2),
            "rotation": anywhere(180),
            "shape": shape,
            "scale": dice.uniform(0.4, 2),
        }

    things = [{**thing(f"t{i}"), "collider": {"trigger": i % 2 == 0}} for i in range(12)]
    things.append({**thing("whole"), "collider": {"compound": True}, "children": [block("a", (1, 0, 0)), block("b")]})
    game = play(*things, prefabs={"spare": {"shape": {"type": "cube"}}})
    physics, live = game.simulation.physics, [game.object(one["id"]) for one in things]
    for _ in range(80):
        for one in dice.sample(live, 4):
            one.position = np.add(one.position, anywhere(dice.choice([0.05, 0.5]))).tolist()
            one.rotation = anywhere(180)
        one = dice.choice(live)
        one.enabled, one.scale = dice.random() < 0.8, dice.uniform(0.4, 2)
        if dice.random() < 0.1 and one.id[0] != "t":
            one.destroy()
            live[live.index(one)] = game.spawn_prefab("spare", anywhere(2))
        game.step()
        found = {frozenset((pair.a, pair.b)) for pair in physics.contacts.pairs.values()}
        solids = list(physics.solids.of.values())
        for index, a in enumerate(solids):
            for b in (b for b in solids[:index] if "trigger" in (a.role, b.role)):
                listed = frozenset((a.node, b.node)) in found
                assert listed == any(overlaps(p, q, 0.002 * listed) for p in a.placed() for q in b.placed())


def test_meetings_of_many_boxes_are_those_of_comparing_every_pair():
    dice = np.random.default_rng(0)
    boxes = []
    for count in (300, 900):
        middles, halves = dice.uniform(-30, 30, (3, count)), dice.exponential(2, (3, count))
        boxes.append(np.concatenate([middles - halves, -middles - halves]))
    met = ((boxes[0][:3, :, None] <= -boxes[1][3:, None]) & (boxes[1][:3, None] <= -boxes[0][3:, :, None])).all(axis=0)
    assert sorted(zip(*overlapping_pairs(*boxes), strict=True)) == list(zip(*met.nonzero(), strict=True))


def test_a_trigger_on_a_fast_body_sees_what_it_crosses_in_its_first_step_and_nothing_in_a_teleport(play):
    shot = ball("shot", (0, 0, 0), body={"velocity": [100, 0, 0]}, children=[trigger("tip", (0, 2, 0), (0.2,) * 3)])
    game = play(shot, block("near", (0.9, 2, 0), (0.1,) * 3), block("far", (9, 2, 0), (0.1,) * 3), physics=NO_GRAVITY)
    game.step()
    game.object("shot").reset_physics_state((20, 0, 0))
    game.object("shot").velocity = (100, 0, 0)
    game.step(2)
    assert events(game, "tip", "near") == ["enter", "exit"]
    assert events(game, "tip", "far") == []

"""Which objects collide: visual-only ones, parents and children, and compounds."""

import random

import pytest

from jostle.components import Body, Collider, Cube, Transform
from support import ENGINES_3D, NO_GRAVITY, G, ball, block, cube, events, floor, near, needs_3d, trigger

LOOKS = {"visual_only": True}
WHOLE = {"compound": True}


def chair(position=(0, 3, 0), **keys):
    legs = [block(f"leg{x}", (x, -0.6, 0), (0.2, 0.8, 0.5)) for x in (-0.4, 0.4)]
    seat = block("seat", (0, -0.1, 0), (1, 0.2, 0.5))
    return cube("chair", position, (0.1, 0.1, 0.1), children=[seat, *legs], **keys)


def dumbbell(**keys):
    ends = [block("small", (-2, 0, 0)), block("big", (2, 0, 0), (1, 3, 1))]
    return cube("bell", (0, 0, 0), **{"collider": WHOLE, "children": ends, **keys})


def hits(game, x):
    found = game.simulation.physics.queries.cast_ray((x, 20, 0), (0, -40, 0))
    return [hit.solid.node.id for hit in found]


def test_a_visual_only_object_is_passed_by_bodies_rays_and_triggers(play):
    game = play(
        block("ghost", collider=LOOKS), ball(position=(0, 2, 0)), trigger(position=(0.9, 0, 0), size=(0.5, 1, 1))
    )
    assert hits(game, 0) == ["ball"]
    game.step(60)
    assert game.object("ball").velocity.y == near(-G)
    assert events(game, "ghost") == []


def test_a_visual_only_object_moves_with_its_parent_and_by_itself(play):
    game = play(
        ball(body={"velocity": [3, 0, 0]}, children=[block("hat", (0, 1, 0), collider=LOOKS)]), physics=NO_GRAVITY
    )
    game.step(20)
    assert game.object("hat").world_position == near((1, 1.5, 0))
    game.object("hat").position = (0, 2, 0)
    game.step(20)
    assert game.object("hat").world_position == near((2, 2.5, 0))


def test_visual_only_can_be_switched_while_the_game_runs(play):
    game = play(floor(), cube())
    game.step(200)
    game.object("floor").set("collider", "visual_only", True)
    game.step(30)
    assert game.object("cube").position.y == pytest.approx(0.5 - 1.23, abs=0.06)


def test_a_parent_of_colliders_has_none_and_they_fall_apart(play):
    game = play(floor(), chair())
    assert game.object("chair").mass == 0
    assert hits(game, 0) == ["seat", "floor"]
    game.object("leg0.4").add_impulse((400, 0, 0))
    game.step(120)
    assert game.object("chair").position == (0, 3, 0)
    assert game.object("leg0.4").world_position.x - game.object("seat").world_position.x > 2
    assert game.object("seat").world_position.y < 1


@pytest.mark.parametrize(
    "child",
    [
        block("child", collider=LOOKS),
        {"id": "child", "light": {}},
        {"id": "child", "camera": {}},
        {"id": "child", "text": {"value": "hello"}},
        {"id": "child"},
        {"id": "child", "children": [block("grandchild", collider=LOOKS)]},
        {"id": "child", "water": {"buoyancy": 0}, "shape": {"type": "cube"}},
        block("child", enabled=False),
        trigger("child"),
    ],
)
def test_decoration_leaves_its_parents_body_alone_and_rides_along(play, child):
    game = play(floor(), ball(position=(0, 2, 0), children=[child]))
    game.object("ball").add_impulse((500, 0, 0))
    game.step(90)
    assert game.object("ball").position.y == near(0.5, 0.01)
    assert game.object("child").world_position == near(game.object("ball").position, 1e-9)
    assert game.object("ball").position.x > 0.5
    assert game.report()["warnings"] == []


def test_a_joint_is_decoration(play):
    pin = {"id": "pin", "joint": {"type": "point", "a": "ball"}}
    assert play(ball(children=[pin])).object("ball").mass == near(523.6, 0.1)


def test_an_empty_counts_by_what_is_under_it(play):
    game = play(cube(children=[{"id": "empty", "children": [block("part", (3, 0, 0))]}]))
    assert (game.object("cube").mass, game.object("part").mass) == (0, 1000)
    game.object("part").set("collider", "visual_only", True)
    assert (game.object("cube").mass, game.object("part").mass) == (1000, 0)


@pytest.mark.parametrize("push", ["add_force", "add_impulse", "add_torque"])
def test_pushing_an_object_whose_children_collide_warns_once_and_names_it(play, push):
    game = play(chair())
    for _ in range(3):
        getattr(game.object("chair"), push)((0, 0, 100))
    (warning,) = game.report()["warnings"]
    assert '"chair"' in warning
    assert "compound" in warning


def test_pushing_a_part_of_a_compound_names_the_whole(play):
    game = play(dumbbell())
    game.object("big").add_impulse((1, 0, 0))
    assert '"bell"' in game.report()["warnings"][0]


def test_a_compound_is_one_body_that_reports_its_parents_id(play):
    game = play(floor(), chair(collider=WHOLE, position=[0, 1.2, 0]))
    game.step(120)
    assert game.object("chair").position == near((0, 1, 0), 0.02)
    assert game.object("leg0.4").position == near((0.4, -0.6, 0), 1e-9)
    assert game.object("leg0.4").world_position == near((0.4, 0.4, 0), 0.02)
    assert (game.object("chair").mass, game.object("seat").mass) == near((260, 0))
    assert {(contact["a"], contact["b"]) for contact in game.report()["contacts"]} == {("floor", "chair")}


def test_the_parents_own_shape_is_no_part_of_a_compound_and_casts_name_the_child(play):
    game = play(dumbbell())
    assert hits(game, 0) == []
    found = game.simulation.physics.queries.cast_ray((-5, 0, 0), (10, 0, 0))
    assert [(hit.solid.node.id, hit.solid.parts[hit.part].shape_number) for hit in found] == [("bell", 1), ("bell", 2)]


def test_a_compound_has_the_mass_balance_point_and_inertia_of_its_children(play):
    game = play(dumbbell(body={"angular_damping": 0}), physics=NO_GRAVITY)
    bell = game.object("bell")
    bell.add_impulse((0, 4000, 0), (1, 0, 0))
    assert (*bell.velocity, *bell.angular_velocity) == near((0, 1, 0, 0, 0, 0))
    inertia = 1000 * (2 / 12 + 3**2) + 3000 * (10 / 12 + 1**2)
    bell.add_torque((0, 0, 60 * inertia))
    game.step(60)
    assert bell.angular_velocity == near((0, 0, 1))
    assert [(a + 3 * b) / 4 for a, b in zip(*(c.world_position for c in bell.children), strict=True)] == near(
        (1, 1, 0), 0.01
    )


def test_scaling_the_parent_scales_the_whole_compound(play):
    game = play(dumbbell(scale=2), physics=NO_GRAVITY)
    bell = game.object("bell")
    assert (bell.mass, *bell.bounds[0], *bell.bounds[1]) == near((32000, -5, -3, -1, 5, 3, 1))
    game.step()
    bell.scale = (3, 1, 1)
    assert (bell.mass, *bell.bounds[0], *bell.bounds[1]) == near((12000, -7.5, -1.5, -0.5, 7.5, 1.5, 0.5))


@pytest.mark.parametrize("children", [[], [block("a", (3, 0, 0), collider=LOOKS)], [trigger("a", (3, 0, 0))]])
def test_a_compound_with_no_eligible_child_falls_back_to_its_own_shape(play, children):
    game = play(cube(collider=WHOLE, children=children))
    assert game.object("cube").mass == 1000
    assert hits(game, 0) == ["cube"]


def test_only_direct_primitive_children_join(play):
    corners = [[x, y, z] for x in (0, 1) for y in (0, 1) for z in (-1, 1)]
    hull = {"id": "hull", "position": [5, 0, 0], "shape": {"type": "hull", "vertices": corners}}
    deep = {"id": "empty", "children": [block("deep", (-5, 0, 0))]}
    game = play(cube(collider=WHOLE, children=[hull, deep, block("part", size=(3, 1, 1))]))
    assert [game.object(id).mass for id in ("cube", "part", "hull", "deep")] == near([3000, 0, 2000, 1000])


def test_a_compound_trigger_is_one_volume(play):
    rings = [block("high", (0, -2, 0)), block("low", (0, -6, 0))]
    game = play(trigger(collider={"trigger": True, **WHOLE}, children=rings), ball(position=(0, 0, 0), radius=0.2))
    game.step(90)
    assert events(game, "zone", "ball") == ["enter", "exit", "enter", "exit"]


@pytest.mark.parametrize(("own", "friction"), [({}, 0.8), ({"friction": 0.05}, 0.05), ({"layer": "default"}, 0.8)])
def test_a_child_has_its_own_friction_where_it_sets_one(play, own, friction):
    parts = [block("runner", size=(4, 0.2, 1), collider=own), block("load", (0, 0.2, 0), (1, 0.2, 1))]
    sled = cube("sled", (0, 0.1, 0), collider={**WHOLE, "friction": 0.8}, body={"velocity": [10, 0, 0]}, children=parts)
    game = play(floor(), sled)
    game.step(60)
    assert 10 - game.object("sled").velocity.x == pytest.approx(G * (0.2 * friction) ** 0.5, rel=0.05)


def test_a_child_that_is_given_the_default_friction_at_run_time_keeps_it(play):
    runner = block("runner", size=(4, 0.2, 1), collider={"restitution": 0})
    game = play(floor(), cube("sled", (0, 0.1, 0), collider={**WHOLE, "friction": 0.8}, children=[runner]))
    game.step(5)
    game.object("runner").set("collider", "friction", 0.2)
    game.object("sled").velocity = (10, 0, 0)
    game.step(60)
    assert 10 - game.object("sled").velocity.x == pytest.approx(G * 0.2, rel=0.05)


def test_hundreds_of_children_make_one_body_and_a_run_of_edits_builds_it_once(play):
    parts = [block(f"b{i}", (i % 20 * 0.5 - 4.75, 7.25 - i // 20 * 0.5, 0), (0.5, 0.5, 2)) for i in range(300)]
    game = play(floor(), cube("wall", (0, 0.1, 0), collider=WHOLE, children=parts))
    game.step(60)
    assert game.object("wall").position == near((0, 0, 0), 0.02)
    assert game.object("wall").mass == near(150_000, 1)
    builds = []
    game.simulation.physics.solids.listeners.append(lambda old, new: builds.append(new))
    for part in game.object("wall").children:
        part.position = (part.position.x, part.position.y + 0.1, 0)
        part.set("shape", "size", [0.5, 0.5, 4])
    game.step(60)
    assert len(builds) == 1
    assert game.object("wall").position == near((0, -0.1, 0), 0.02)
    assert game.object("wall").mass == near(300_000, 1)


@pytest.mark.parametrize(
    ("change", "mass", "reach"),
    [
        (lambda game, big: setattr(big, "position", (4, 0, 0)), 4000, 4.5),
        (lambda game, big: setattr(big, "rotation", (0, 0, 90)), 4000, 3.5),
        (lambda game, big: setattr(big, "scale", 2), 25000, 3),
        (lambda game, big: big.set("shape", "type", "sphere"), 1523.599, 2.5),
        (lambda game, big: setattr(big, "enabled", False), 1000, -1.5),
        (lambda game, big: big.set("collider", "visual_only", True), 1000, -1.5),
        (lambda game, big: big.destroy(), 1000, -1.5),
        (lambda game, big: setattr(big, "parent", None), 1000, -1.5),
        (lambda game, big: game.spawn(Transform(position=(6, 0, 0), parent="bell"), Cube()), 5000, 6.5),
        (lambda game, big: setattr(game.spawn(Transform(position=(6, 0, 0)), Cube()), "parent", big.parent), 5000, 6.5),
    ],
)
def test_changing_a_child_updates_the_body_and_keeps_its_motion(play, change, mass, reach):
    game = play(dumbbell(body={"velocity": [0, 1, 0]}), physics=NO_GRAVITY)
    game.step(2)
    change(game, game.object("big"))
    game.step(58)
    bell = game.object("bell")
    assert (bell.mass, bell.bounds[1][0], *bell.position) == near((mass, reach, 0, 1, 0))
    bell.add_force((60 * mass, 0, 0))
    game.step()
    assert bell.velocity == near((1, 1, 0))


def test_a_compound_that_is_switched_off_in_flight_falls_apart_with_its_speed(play):
    game = play(dumbbell(body={"velocity": [3, 0, 0]}), physics=NO_GRAVITY)
    game.step(20)
    game.object("bell").set("collider", "compound", False)
    assert [game.object(id).mass for id in ("bell", "small", "big")] == [0, 1000, 3000]
    game.step(20)
    assert game.object("big").world_position == near((4, 0, 0))
    game.object("bell").set("collider", "compound", True)
    game.step()
    assert game.object("big").world_position == near((4, 0, 0), 0.06)
    assert game.object("bell").mass == 4000


@pytest.mark.parametrize("engine", ENGINES_3D[-1:])
@pytest.mark.parametrize("seed", range(4))
def test_any_run_of_edits_gives_the_solids_that_a_fresh_look_would(play, seed):
    dice, game = random.Random(seed), play(physics=NO_GRAVITY)
    solids, live = game.simulation.physics.solids, []
    for turn in range(300):
        live = [one for one in live if one.is_valid] or [game.spawn(Cube())]
        one, other = dice.choice(live), dice.choice(live)
        match dice.randrange(9):
            case 0 | 1:
                place = Transform(position=(dice.uniform(-9, 9), 3, 0), parent=dice.choice([one.id, one.id, None]))
                live.append(
                    game.spawn(
                        place,
                        *dice.choice([[Cube()], [Cube(), Collider(compound=True)], [Collider(compound=True)], []]),
                    )
                )
            case 2 | 3:
                one.set(
                    "collider", dice.choice(["compound", "compound", "visual_only", "trigger"]), dice.random() < 0.5
                )
            case 4:
                one.add(Body(motion=dice.choice(["dynamic", "kinematic", "static"])))
            case 5:
                one.remove(Body)
            case 6:
                one.enabled = dice.random() < 0.7
            case 7 if other.node not in one.node.family():
                one.parent = other
            case 8 if not one.children:
                one.destroy()
        if turn % 3 == 0:
            game.step(turn % 2)
            solids.refresh()
            for node in game.simulation.world.nodes.values():
                kept, fresh = solids.of.get(node), solids._build(node) if node.active else None
                assert kept is fresh or (kept and fresh and kept.same_as(fresh)), (turn, node)


def test_a_compound_trigger_needs_no_shape_of_its_own(play):
    zone = {"id": "zone", "collider": {"trigger": True, **WHOLE}, "children": [block("ring", (0, -2, 0))]}
    game = play(zone, ball(position=(0, 0, 0), radius=0.2))
    game.step(60)
    assert game.object("ball").velocity.y == near(-G, 0.01)
    assert events(game, "zone", "ball") == ["enter", "exit"]


def test_a_conveyor_on_a_part_of_a_compound_is_explained(play):
    game = play({"id": "mill", "collider": WHOLE, "children": [block("belt", conveyor={"velocity": [1, 0, 0]})]})
    game.step()
    (warning,) = game.report()["warnings"]
    assert 'conveyor on "belt" does nothing' in warning


@needs_3d
@pytest.mark.parametrize("compound", [False, True])
def test_a_pole_that_loses_its_collider_to_its_flag_is_told_how_to_keep_it(play, compound):
    flag = {"id": "flag", "position": [3, 0, 0], "cloth": {}}
    game = play(block("pole", collider={"compound": compound}, children=[flag]))
    assert hits(game, 0) == ["pole"] * compound
    remedies = ['compound = true on "pole"' in warning for warning in game.report()["warnings"]]
    assert remedies == ([] if compound else [True])

"""Layers and collision groups."""

import pytest

from support import ball, block, cube, events, floor, near

GROUPS = [
    {"group_id": 1, "disabled_pairs": [[0, 1], [3, 3]]},
    {"group_id": 2, "sub_group_count": 256, "disabled_pairs": [[255, 0]]},
]
GHOST = {"layer": "ghost", "collides_with": ["nothing"]}


def member(group, sub_group=None, **more):
    return {"group_id": group, **({} if sub_group is None else {"sub_group_id": sub_group}), **more}


CASES = {
    "no group": ({}, {}, True),
    "a disabled pair": (member(1, 0), member(1, 1), False),
    "the pair reversed": (member(1, 1), member(1, 0), False),
    "subgroup 0 by default": (member(1), member(1, 1), False),
    "an unlisted pair": (member(1, 0), member(1, 2), True),
    "one subgroup": (member(1, 1), member(1, 1), True),
    "one subgroup, listed": (member(1, 3), member(1, 3), False),
    "the last subgroup": (member(2, 0), member(2, 255), False),
    "a group with no table": (member(7, 0), member(7, 1), True),
    "different groups": (member(1, 0), member(2, 1), True),
    "a group and none": (member(1, 0), {"sub_group_id": 1}, True),
    "a group overrides layers": (member(1, 0, **GHOST), member(1, 2, **GHOST), True),
    "different groups use layers": (member(1, 0, **GHOST), member(2, 2), False),
    "a group and none use layers": (member(1, 0, **GHOST), {}, False),
    "layers agree": ({"layer": "a", "collides_with": ["b"]}, {"layer": "b", "collides_with": ["a"]}, True),
    "only the upper refuses": ({"layer": "a"}, {"collides_with": ["default"]}, False),
    "only the lower refuses": ({"collides_with": ["default"]}, {"layer": "a"}, False),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("motion", ["static", "kinematic", "dynamic"])
def test_which_pairs_collide(play, case, motion):
    lower, upper, collides = CASES[case]
    shelf = block("shelf", (0, -0.5, 0), collider=lower, body={"motion": motion, "gravity_factor": 0, "mass": 1e7})
    game = play(shelf, ball(position=(0, 1, 0), collider=upper), collision_groups=GROUPS)
    game.step(50)
    assert (game.object("ball").position[1] > 0.4) == collides
    assert events(game) == ["enter"] * collides


def test_the_sixteenth_layer_works(play):
    layers = [f"layer{n}" for n in range(16)]
    ground = floor(collider={"layer": "layer15", "collides_with": ["layer15"]})
    balls = [ball(name, (n * 2, 0.5, 0), collider={"layer": name}) for n, name in enumerate(layers)]
    game = play(ground, *balls, physics={"layers": layers})
    game.step(30)
    assert [name for name in layers if game.object(name).position[1] > 0.4] == ["layer15"]


def test_overlapping_limbs_lie_still_and_still_meet_the_floor(play):
    limbs = [cube(f"limb{n}", (n * 0.5, 0.5, 0), collider=member(1, n)) for n in (0, 1)]
    game = play(floor(), *limbs, collision_groups=GROUPS)
    game.step(60)
    assert game.object("limb1").position == near((0.5, 0.5, 0), 0.01)


def test_a_change_of_subgroup_takes_effect_both_ways(play):
    shelves = [block(f"shelf{n}", (0, -0.5 - 4 * n, 0), collider=member(1, 0)) for n in (0, 1)]
    game = play(*shelves, ball(collider=member(1, 2)), collision_groups=GROUPS)
    game.step(200)
    game.object("ball").set("collider", "sub_group_id", 1)
    game.step(43)
    game.object("ball").set("collider", "sub_group_id", 2)
    game.step(60)
    assert game.object("ball").position[1] == near(-3.5, 0.02)


def test_a_new_body_does_not_inherit_the_exceptions_of_a_destroyed_one(play):
    old = ball(collider=member(1, 1))
    game = play(
        floor(collider=member(1, 0)),
        old,
        collision_groups=GROUPS,
        prefabs={"plain": {"shape": {"type": "sphere"}, "body": {}}},
    )
    game.step(5)
    game.object("ball").destroy()
    game.step()
    new = game.spawn_prefab("plain", (0, 1, 0))
    game.step(60)
    assert new.position[1] == near(0.5, 0.01)

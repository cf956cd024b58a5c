"""Nothing depends on what goes on far away."""

import math
import random

import pytest

from joinery import joint
from support import ball, block, cube, floor, near, needs_3d

ELASTIC = {"collider": {"friction": 0, "restitution": 1}}


def far_crowd():
    """More awake, fast, spinning and bouncing bodies than anything near could outrank."""
    crowd = [block("far wall", (1003, 320, 0), (0.1, 700, 4)), block("far floor", (1500, -0.5, 0), (50, 1, 4))]
    crowd.append(cube("far lander", (1500, 1, 0), body={"velocity": [6, -8, 0]}))
    for n in range(310):
        body = {
            "velocity": [150 * (n < 70), 0, 0],
            "angular_velocity": [0, 0, 90],
            "gravity_factor": (n < 70 and 1) or 0,
        }
        crowd.append(ball(f"far{n}", (1000, 2 * n, 0), 0.1, body=body, **ELASTIC))
    return crowd


def far_small_things():
    marbles = [ball(f"far{n}", (500 + n, 0.05, 0), 0.008, **ELASTIC) for n in range(10)]
    dice = [cube(f"far die{n}", (500.5 + n, 0.03, 0), (0.016,) * 3, body={"velocity": [0.2, 0, 0]}) for n in range(10)]
    return [block("far floor", (505, -0.5, 0), (50, 1, 4)), *marbles, *dice]


def far_heavy_things():
    crowd = [block("far floor", (510, -0.5, 0), (50, 1, 4))]
    for n in range(8):
        crowd.append(cube(f"far light{n}", (500 + 2 * n, 0.5, 0), body={"mass": 1}))
        crowd.append(cube(f"far heavy{n}", (500 + 2 * n, 1.52, 0), body={"mass": 1000}))
    return crowd


def far_jointed_things():
    crowd = []
    for n in range(18):
        id, place = f"far{n}", (500.3 + 0.6 * (n % 6), 9 * (n // 6), 0)
        crowd.append(cube(id, place, (0.6, 0.1, 0.1), body={"mass": 300 if n % 6 == 5 else 1}))
        crowd.append(joint("point", id, n % 6 and f"far{n - 1}", (place[0] - 0.3, place[1], 0), f"far pin{n}"))
    return crowd


@pytest.mark.parametrize(
    ("seed", "far"),
    [(1, far_crowd), (2, far_crowd), (3, far_small_things), (4, far_heavy_things), (5, far_jointed_things)],
)
def test_a_far_crowd_changes_nothing_near(play, seed, far):
    dice = random.Random(seed)

    def moving(x, y=0.0, spin=0.0):
        return {"velocity": [x * dice.uniform(0.8, 1.2), y, 0], "angular_velocity": [0, 0, spin]}

    things = [
        *(ball(f"row{n}", (n - 0.1 * (not n), 30, 0), body=moving(4 * (not n)), **ELASTIC) for n in range(4)),
        *(ball(f"shot{side}", (20 + 4 * side, 9, 0), 0.1, body=moving(-80 * side)) for side in (-1, 1)),
        ball("spinner", (-10, 0.05, 0), 0.05, body=moving(1, spin=-60)),
        ball("bouncer", (-20, 0.8, 0), body=moving(1, -3), collider={"restitution": 0.7}),
        cube("lander", (-30, 0.8, 0), body=moving(1, -5)),
        cube("dead", (40, 9, 0), body=moving(2)),
    ]
    scenery = floor(), block("wall", (41.1, 9, 0), (1, 9, 4))
    alone, crowded = (play(*crowd, *scenery, *things, all_contacts=False) for crowd in ([], far()))
    for game in (alone, crowded):
        game.step(12)
    for table in things:
        one, other = alone.object(table["id"]), crowded.object(table["id"])
        for name in ("position", "velocity", "angular_velocity"):
            assert getattr(other, name) == near(tuple(getattr(one, name)), 2e-3), (table["id"], name)


def restless(x, size, count):
    return [cube(f"far{x}-{n}", (x, size[1] * (n + 0.5), 0), size, body={"allow_sleep": False}) for n in range(count)]


FAR = {
    "crates": [
        cube(f"far{n}", (70 + 1.3 * (n % 4), 1 + 1.5 * (n // 4), 0), rotation=[0, 0, 13 * n]) for n in range(12)
    ],
    "blocks": [*restless(70, (0.2,) * 3, 2), *restless(72, (0.11,) * 3, 7), *restless(74, (0.06,) * 3, 3)],
    "dice": restless(70, (0.016,) * 3, 3),
    "chips": restless(70, (0.04, 0.003, 0.04), 3),
    "marbles": [ball(f"far{n}", (70 + n, 0.3, 0), 0.008, **ELASTIC) for n in range(3)],
    "houses": restless(80, (12,) * 3, 2),
}


def pile(name, x, side, count, dice):
    places = ((x + dice.uniform(-0.05, 0.05) * side, side * (0.51 + 1.02 * n), 0) for n in range(count))
    return [cube(f"{name}{n}", place, (side,) * 3) for n, place in enumerate(places)]


def farthest_apart(play, things, far):
    """In each body's own thickness."""
    alone, crowded = (play(*crowd, floor(), *things, all_contacts=False) for crowd in ([], FAR[far]))
    for game in (alone, crowded):
        game.step(60)
    assert alone.journal.warnings == crowded.journal.warnings
    shapes = {table["id"]: table["shape"] for table in things if "body" in table}
    return max(
        math.dist(alone.object(id).position, crowded.object(id).position)
        / min(shape.get("size") or [2 * shape["radius"]])
        for id, shape in shapes.items()
    )


@pytest.mark.parametrize(("seed", "far"), list(enumerate(FAR)))
def test_far_bodies_of_any_size_change_no_tower_fall_swing_or_blow(play, engine, seed, far):
    dice = random.Random(seed)
    things = [
        *(*pile("crate", -10, 1, 10, dice), *pile("toy", -15, 0.12, 5, dice), *pile("die", -20, 0.016, 5, dice)),
        cube("falling", (-30, 30, 0), body={"velocity": [dice.uniform(-2, 2), 0, 0]}),
        ball("marble", (-40, 0.3, 0), 0.008, body={"velocity": [0.3, 0, 0]}, collider={"restitution": 0.8}),
        *(block("wall", (5.5, 1, 0), (1, 4, 8)), cube("pinned", (4.2, 0.5, 0), body={"mass": 1})),
        cube("ram", (1, 0.5, 0), body={"mass": 10, "velocity": [dice.uniform(4, 6), 0, 0]}),
    ]
    for n in range(5):
        things.append(cube(f"link{n}", (20.3 + 0.6 * n, 9, 0), (0.6, 0.2, 0.2)))
        things.append(joint("point", f"link{n}", n and f"link{n - 1}", (20 + 0.6 * n, 9, 0), f"pin{n}"))
    # The other two solve a pile's contacts in an order that comes from their tree of all bodies.
    assert farthest_apart(play, things, far) <= (0 if engine == "rapier" else 0.005)


@needs_3d
@pytest.mark.parametrize(("seed", "far"), list(enumerate(FAR)))
def test_far_bodies_do_not_change_how_a_heap_tumbles(play, seed, far):
    """A heap magnifies the least difference."""
    dice = random.Random(seed)
    turns = ([dice.uniform(0, 90) for _ in range(3)] for _ in range(5))
    heap = [cube(f"c{n}", (dice.uniform(-0.4, 0.4), 1 + 1.8 * n, 0), rotation=turn) for n, turn in enumerate(turns)]
    assert farthest_apart(play, heap, far) < 1e-6


@needs_3d
def test_a_far_locked_body_changes_nothing_near_or_the_engine_says_so(play, engine):
    near_by = floor(), cube(position=(0, 1, 0), rotation=[0, 0, 20], body={"velocity": [2, 0, 0]})
    alone, joined = play(*near_by), play(*near_by, cube("far", (50, 0.5, 0), body={"lock_2d": True}))
    for game in (alone, joined):
        game.step(30)
    assert not alone.journal.warnings
    if engine == "bullet":
        (warning,) = joined.journal.warnings
        assert warning.startswith('"far" ') and '"cube"' in warning and '"rapier"' in warning
    else:
        assert joined.object("cube").position == near(tuple(alone.object("cube").position))
        assert not joined.journal.warnings


def test_the_first_die_of_a_game_wakes_no_far_tower(play):
    die = {"shape": {"type": "cube", "size": [0.016] * 3}, "body": {}}
    game = play(floor(), *pile("crate", 0, 1, 3, random.Random(0)), prefabs={"die": die}, all_contacts=False)
    game.step(150)
    top = game.object("crate2").position
    dropped = game.spawn_prefab("die", (9, 0.1, 0))
    game.step(20)
    assert dropped.position.y == near(0.008, 3e-4)
    assert not game.object("crate2").is_awake and game.object("crate2").position == top

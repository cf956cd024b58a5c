"""Heavy bodies that hang from light ones, rest on them, or pin them to a wall."""

import math
from itertools import pairwise, product

import pytest

import jostle
from joinery import Z, joint, trace
from support import ENGINES, G, ball, block, cube, floor

TONNE = 1000


def hanging(type, load=TONNE, size=1.0, **body):
    """Six links of 1 kg, level from the origin, and a ball. How far they stretch as it swings down."""
    pitch, objects = 0.3 * size, []
    settings = {"hinge": {"axis": Z}, "distance": {"limits": [-pitch, 0]}}.get(type, {})
    for n in range(7):
        keys = {"body": {"mass": load if n == 6 else 1, **body}}
        if type == "distance" or n == 6:
            objects.append(ball(f"link{n}", ((n + 1) * pitch, 0, 0), pitch * (0.9 if n == 6 else 0.2), **keys))
        else:
            objects.append(cube(f"link{n}", ((n + 0.5) * pitch, 0, 0), (pitch, pitch / 4, pitch / 4), **keys))
        objects.append(joint(type, f"link{n}", n and f"link{n - 1}", (n * pitch, 0, 0), f"pin{n}", **settings))

    def holds(game):
        return max(trace(game, 70, lambda: math.hypot(*game.object("link6").position))) < 7 * pitch * 1.02

    return objects, holds


def bridge(load=TONNE, **body):
    """Seven planks of 1 kg, hinged along an arc. The crate can sink no lower than the point of a taut V."""
    pins = [(n * 0.5, -0.4 * (1 - (n / 3.5 - 1) ** 2), 0) for n in range(8)]
    objects = [cube("crate", (1.75, -0.05, 0), (0.4, 0.4, 0.4), body={"mass": load, **body})]
    for n, (start, end) in enumerate(pairwise(pins)):
        middle, slope = (start[0] + 0.25, (start[1] + end[1]) / 2, 0), math.atan2(end[1] - start[1], 0.5)
        keys = {"body": {"mass": 1, **body}, "rotation": [0, 0, math.degrees(slope)]}
        objects.append(cube(f"plank{n}", middle, (math.dist(start, end), 0.1, 1.5), **keys))
        objects.append(joint("hinge", f"plank{n}", n and f"plank{n - 1}", start, f"pin{n}", axis=Z))
    objects.append(joint("hinge", "plank6", None, pins[7], "pin7", axis=Z))
    lowest = -math.sqrt((sum(map(math.dist, pins, pins[1:])) / 2) ** 2 - 1.75**2)

    def holds(game):
        return min(trace(game, 70, lambda: game.object("crate").position[1])) > lowest + 0.2

    return objects, holds


def pinned(drive, load=TONNE, boxes=1, **body):
    """A ram, and boxes of 1 kg between it and a wall. It should stop at X = 0.5."""
    objects = [floor(), block("wall", (1.1 + boxes / 2, 1, 0), (0.2, 2, 4))]
    objects.append(cube("ram", (0, 0.51, 0), body={"mass": load, "lock_rotation": True, **body}))
    for n in range(boxes):
        objects.append(cube(f"box{n}", (0.9 + n * 0.55, 0.25, 0), (0.5, 0.5, 0.5), body={"mass": 1, **body}))
    if drive == "motor":
        objects.append(joint("slider", "ram", axis=[1, 0, 0], motor={"velocity": 2, "max_force": 20 * load}))

    def holds(game):
        ram = game.object("ram")
        for _ in range(70):
            if drive == "velocity":
                ram.velocity = (2, 0, 0)
            elif drive == "force":
                ram.add_force((10 * load, 0, 0))
            game.step()
        return abs(ram.position[0] - 0.5) < 0.03 and abs(game.object("box0").position[0] - 1.25) < 0.03

    return objects, holds


def stacked(load=TONNE, **body):
    objects = [floor(), cube("box", (0, 0.25, 0), (1, 0.5, 1), body={"mass": 1, **body})]
    objects.append(cube("crate", (0, 1.05, 0), body={"mass": load, **body}))
    return objects, lambda game: min(trace(game, 50, lambda: game.object("crate").position[1])) > 0.97


def graded(**body):
    """Each box is five times as heavy as the one under it."""
    boxes = [cube(f"box{n}", (0, 0.25 + 0.505 * n, 0), (0.7, 0.5, 0.7), body={"mass": 5**n, **body}) for n in range(5)]
    return [floor(), *boxes], lambda game: min(trace(game, 50, lambda: game.object("box4").position[1])) > 2.15


def piled_on_a_bridge(**body):
    objects, holds = bridge(5, **body)
    pile = [cube(f"on{n}", (1.75, 0.4 * n - 0.05, 0), (0.4,) * 3, body={"mass": 5 * 10**n, **body}) for n in (1, 2)]
    return objects + pile, lambda game: holds(game) and abs(game.object("on2").velocity.y) < 3


CASES = {
    "a chain": lambda **keys: hanging("point", **keys),
    "a small hinged chain": lambda **keys: hanging("hinge", size=0.2, load=300, **keys),
    "a rope": lambda **keys: hanging("distance", **keys),
    "a bridge": bridge,
    "a bridge with a lighter crate": lambda **keys: bridge(125, **keys),
    "a ram at a set speed": lambda **keys: pinned("velocity", **keys),
    "a ram and a row of boxes": lambda **keys: pinned("velocity", 200, boxes=3, **keys),
    "a pushed ram": lambda **keys: pinned("force", **keys),
    "a ram with a motor": lambda **keys: pinned("motor", **keys),
    "a stack": stacked,
    "a graded stack": graded,
    "a graded stack on a bridge": piled_on_a_bridge,
}


@pytest.mark.parametrize("locked", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_auto_holds_the_load(case, locked):
    objects, holds = CASES[case](lock_2d=locked)
    with jostle.Game({"objects": objects}) as game:
        assert holds(game)
        assert not game.report()["warnings"]


@pytest.mark.parametrize("case", ["a chain", "a bridge", "a ram at a set speed", "a pushed ram", "a stack"])
def test_a_named_engine_holds_the_load_or_names_the_body_and_the_remedy(play, case):
    objects, holds = CASES[case]()
    game = play(*objects)
    held, warnings = holds(game), game.report()["warnings"]
    assert len(warnings) == (not held)
    for warning in warnings:
        assert any(name in warning for name in ('"link', '"plank', '"box')) and 'Use engine = "auto"' in warning


@pytest.mark.parametrize("locked", [False, True])
def test_two_weights_whirl_on_a_light_chain_that_hangs_from_nothing(locked):
    objects = [joint("point", f"link{n}", f"link{n - 1}", (0.15 * (n - 4), 0, 0), f"pin{n}") for n in range(1, 8)]
    for n, x in enumerate(0.15 * (n - 3.5) for n in range(8)):
        body = {"mass": 20 if n in (0, 7) else 0.1, "velocity": [0, 20 * x, 0], "angular_velocity": [0, 0, 20]}
        objects.append(cube(f"link{n}", (x, 0, 0), (0.15, 0.04, 0.04), body={**body, "lock_2d": locked}))
    with jostle.Game({"objects": objects}) as game:
        ends = game.object("link0"), game.object("link7")
        assert max(trace(game, 30, lambda: math.dist(*(end.position for end in ends)))) < 1.05 * 1.02


def test_a_load_changes_no_mass_and_nothing_far_away():
    def run(*others):
        tower = [
            cube(f"cube{n}", (-30 + 0.2 * n, 1 + 1.1 * n, 0), rotation=[5, 9, 0], body={"mass": 5}) for n in range(3)
        ]
        with jostle.Game({"objects": [*tower, *others]}, engine="rapier") as game:
            game.step(45)
            return [part for cube in tower for part in game.object(cube["id"]).position], game.report()["objects"]

    (alone, _), (beside, objects) = run(floor()), run(*stacked()[0])
    assert beside == pytest.approx(alone, abs=1e-4)
    assert (objects["box"]["mass"], objects["crate"]["mass"]) == (1, TONNE)


@pytest.mark.parametrize("engine", [name for name in ENGINES if name != "rapier"])
def test_crushing_is_seen_however_many_loads_there_are_elsewhere(play):
    far = [
        cube(f"far{n}-{top}", (9 + n, 0.25 + 0.52 * top, 0), (0.5,) * 3, body={"mass": 1 + 13 * top})
        for n in range(60)
        for top in (0, 1)
    ]
    game = play(*far, *stacked(500)[0], all_contacts=False)
    game.step(30)
    (warning,) = game.journal.warnings
    assert warning.startswith('"crate" on "box"')


@pytest.mark.parametrize("locked", [False, True])
def test_auto_holds_a_load_that_a_force_adds_to(locked):
    with jostle.Game({"objects": stacked(140, lock_2d=locked)[0]}) as game:
        for _ in range(40):
            game.object("crate").add_force((0, -14_000, 0))
            game.step()
        assert game.object("crate").position.y > 0.97


def test_a_load_beyond_any_engine_gets_a_warning():
    with jostle.Game({"objects": hanging("point", load=1e6)[0]}) as game:
        game.step()
        (warning,) = game.report()["warnings"]
        assert '"link' in warning and "Make the chain's links heavier" in warning


needs_rapier = pytest.mark.skipif("rapier" not in ENGINES, reason="only Rapier holds such loads")


@needs_rapier
@pytest.mark.parametrize(("planks", "load"), [(12, 20), (16, 20), (20, 70)])
def test_a_taut_bridge_does_not_throw_its_load(planks, load):
    objects = [cube("crate", (planks / 2, 0.8, 0), body={"mass": load})]
    for n in range(planks):
        objects.append(cube(f"plank{n}", (n + 0.5, 0, 0), (1, 0.2, 1.5), body={"mass": 1}))
        objects.append(joint("hinge", f"plank{n}", n and f"plank{n - 1}", (n, 0, 0), f"pin{n}", axis=Z))
    objects.append(joint("hinge", f"plank{planks - 1}", None, (planks, 0, 0), "end", axis=Z))
    with jostle.Game({"objects": objects}) as game:
        assert max(trace(game, 100, lambda: game.object("crate").position.y)) < 0.85


@needs_rapier
@pytest.mark.parametrize(("type", "load"), [("hinge", 1500), ("point", 3000)])
def test_a_wrecking_ball_gains_no_speed_from_the_wall_that_it_breaks(type, load):
    link, settings = {"type": "capsule", "radius": 0.05, "half_height": 0.2}, {"axis": Z} if type == "hinge" else {}
    objects = [floor(), ball("link12", (-6.5, 7, 0), body={"mass": load})]
    objects += [
        cube(f"link{n}", (-0.25 - n / 2, 7, 0), shape=link, rotation=[0, 0, 90], body={"mass": 3}) for n in range(12)
    ]
    objects += [joint(type, f"link{n}", n and f"link{n - 1}", (-n / 2, 7, 0), f"pin{n}", **settings) for n in range(13)]
    for y, z in product(range(5), (-0.8, 0, 0.8)):
        brick = {"body": {"mass": 50}, "collider": {"friction": 0.6}}
        objects.append(cube(f"brick{y}{z}", (1, 0.2 + 0.4 * y, z), (0.4, 0.4, 0.8), **brick))
    with jostle.Game({"objects": objects}) as game:
        fastest = max(trace(game, 125, lambda: math.hypot(*game.object("link12").velocity)))
        assert fastest == pytest.approx(math.sqrt(2 * G * 6.5), rel=0.03) and not game.journal.warnings


@pytest.mark.parametrize("mass", [100, 200, 300, 600, 3000])
@pytest.mark.parametrize("drop", [0, 0.3])
def test_a_weight_on_a_light_crate_is_held_or_named(play, mass, drop):
    game = play(floor(), cube("light", body={"mass": 1}), cube("heavy", (0.1, 1.5 + drop, 0), body={"mass": mass}))
    game.step(200)
    named = any(text.startswith('"heavy" on "light"') for text in game.journal.warnings)
    assert named == (game.engine != "rapier" and mass > 150)
    assert named or game.object("heavy").position.y == pytest.approx(1.5, abs=0.02)


@pytest.mark.parametrize("mass", [100, 1000])
def test_a_weight_on_a_pile_of_light_crates_is_held_or_named(play, mass):
    pile = (cube(f"light{n}", (0, 0.5 + n, 0), body={"mass": 1}) for n in range(3))
    game = play(floor(), *pile, cube("heavy", (0, 3.5, 0), body={"mass": mass}))
    game.step(200)
    named = any(text.startswith('"heavy" on "light2"') for text in game.journal.warnings)
    assert named == (game.engine != "rapier" and mass > 150)
    assert named or game.object("heavy").position.y == pytest.approx(3.5, abs=0.04)

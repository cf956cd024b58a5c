"""Dice, coins and pixels behave as crates do, with no setting."""

import math
import random
from itertools import pairwise

import pytest

import jostle
from joinery import joint
from support import ENGINES, G, ball, block, cube, events, floor, near, needs_3d

PIXELS = {"scale": 0.01, "gravity": [0, -981, 0]}
DIE = {"type": "cube", "size": [0.016] * 3}
CHIP = {"type": "cylinder", "radius": 0.0195, "half_height": 0.00165}
COIN = {"type": "cylinder", "radius": 0.012, "half_height": 0.0009}


def stack(shape, height, count=10):
    return [cube(f"c{n}", (0, height * (n + 0.5), 0), shape=shape) for n in range(count)]


def peaks(game, steps):
    heights = []
    for _ in range(steps):
        game.step()
        heights.append(game.object("ball").position.y)
    return [b for a, b, c in zip(heights, heights[1:], heights[2:], strict=False) if a < b >= c]


@pytest.mark.parametrize(
    ("shape", "height"), [(DIE, 0.016), (CHIP, 0.0033), (COIN, 0.0018)], ids=["dice", "chips", "coins"]
)
def test_small_things_stack_beside_a_crate(play, engine, shape, height):
    game = play(floor(), cube("crate", (3, 0.6, 0)), *stack(shape, height), all_contacts=False)
    game.step()
    if engine == "bullet" and shape is COIN:
        (warning,) = game.report()["warnings"]
        assert '"c0"' in warning and "rapier" in warning and "gets wrong" in warning
        return
    game.step(100)
    assert game.object("c9").position == near((0, 9.5 * height, 0), 0.3 * height)
    assert game.object("crate").position == near((3, 0.5, 0), 0.005)
    for _ in range(8):
        game.step(30 * game.object("c9").is_awake)
    assert not game.object("c9").is_awake
    assert not game.report()["warnings"]


@pytest.mark.skipif("rapier" not in ENGINES, reason="needs Rapier")
def test_on_auto_a_far_die_changes_nothing_in_the_fall_of_a_crate():
    heights = []
    for dice in ([], stack(DIE, 0.016, 1)):
        with jostle.Game(
            {"objects": [floor(), cube(position=(9, 9, 0)), *dice]}, engine="auto" if dice else "rapier"
        ) as game:
            game.step(60)
            heights.append(game.object("cube").position.y)
    assert heights[0] == heights[1]


@pytest.mark.parametrize(
    ("shape", "height", "drop"),
    [(DIE, 0.016, 0.001), ({**COIN, "half_height": 0.00075}, 0.0015, 0.02)],
    ids=["dice", "coins"],
)
def test_a_loose_stack_of_small_things_stands_when_it_is_dropped(shape, height, drop):
    dice = random.Random(0)
    places = [(dice.uniform(-0.001, 0.001), drop + 1.2 * height * (n + 0.5), 0) for n in range(10)]
    with jostle.Game({"objects": [floor(), *(cube(f"c{n}", at, shape=shape) for n, at in enumerate(places))]}) as game:
        game.step(40)
        assert game.object("c9").position.y == near(9.5 * height, 0.3 * height)
        assert not game.report()["warnings"]


@pytest.mark.parametrize("support", ["dynamic", "kinematic"])
@pytest.mark.parametrize("engine", [name for name in ENGINES if name != "bullet"])
def test_a_card_lies_on_top_of_a_tray(play, support):
    tray = block("tray", (0, 0.1, 0), (1, 0.2, 1), body={"motion": support})
    game = play(floor(), tray, cube("card", (0.1, 0.205, 0), (0.088, 0.0003, 0.063)))
    game.step(25)
    assert game.object("card").position.y - game.object("tray").position.y == near(0.10015, 0.00005)


@pytest.mark.skipif("rapier" not in ENGINES, reason="needs Rapier")
def test_a_die_that_arrives_far_away_changes_no_joint_belt_or_push():
    """Rapier then works in other units, so everything that has a length must be converted."""
    sprung = {"axis": [0, 0, 1], "spring": {"stiffness": 40, "damping": 2}}
    objects = [
        *(block("belt", (0, -0.5, 0), (9, 1, 9), conveyor={"velocity": [2, 0, 0]}), cube("parcel")),
        *(cube("flap", (21, 0, 0), body={"mass": 2}), joint("hinge", "flap", at=(20, 0, 0), id="hinge", **sprung)),
        cube("lift", (30, 0, 0), body={"mass": 2}),
        joint("slider", "lift", at=(30, 0, 0), limits=[0, 0.4], motor={"velocity": 2, "max_force": 25}),
        cube("pushed", (40, 0, 0), body={"mass": 2}),
    ]
    poses = []
    for arrives in (False, True):
        with jostle.Game({"objects": objects, "prefabs": {"die": {"shape": DIE, "body": {}}}}) as game:
            game.step(5)
            if arrives:
                game.spawn_prefab("die", (90, 0, 0))
            for _ in range(30):
                game.object("pushed").add_force((5, 20, 0))
                game.object("pushed").add_torque((0, 1, 0))
                game.step()
            poses.append([part for id in ("parcel", "flap", "lift", "pushed") for part in game.object(id).node.pose])
    assert poses[1] == near(poses[0])


@pytest.mark.parametrize("side", [0.1, 0.12])
def test_a_tower_of_toy_blocks_stands(play, side):
    game = play(floor(), *stack({"type": "cube", "size": [side] * 3}, side), all_contacts=False)
    game.step(480)
    assert game.object("c9").position == near((0, 9.5 * side, 0), 0.3 * side)


def test_a_tower_of_pixel_boxes_stands(play):
    boxes = [cube(f"c{n}", (0, 16 + 32 * n, 0), (32,) * 3, body={"mass": 1, "lock_2d": True}) for n in range(12)]
    game = play(block("floor", (0, -20, 0), (2000, 40, 40)), *boxes, physics=PIXELS, all_contacts=False)
    game.step(420)
    assert game.object("c11").position == near((0, 368, 0), 3)


@pytest.mark.parametrize("drop", [0.03, 0.04, 0.11, 0.3])
@pytest.mark.parametrize("restitution", [0.6, 0.95])
def test_a_pinball_bounces_and_never_higher_than_it_fell(play, drop, restitution):
    game = play(floor(), ball(position=(0, drop + 0.0135, 0), radius=0.0135, collider={"restitution": restitution}))
    heights = [drop, *(peak - 0.0135 for peak in peaks(game, 120) if peak > 0.0135)]
    assert heights[1] == pytest.approx(drop * restitution**2, rel=0.1)
    assert all(later < earlier for earlier, later in pairwise(heights[:4]))
    assert max(heights[1:]) < drop


@pytest.mark.parametrize(("radius", "drop", "rate"), [(0.0135, 0.1, 60), (0.5, 3, 20)])
def test_a_perfect_ball_that_takes_more_substeps_gains_no_height(play, radius, drop, rate):
    perfect = ball(position=(0, drop + radius, 0), radius=radius, collider={"restitution": 1})
    heights = peaks(play(floor(), perfect, physics={"rate": rate}), round(6.5 * rate * math.sqrt(2 * drop / G)))
    assert [height - radius for height in heights] == pytest.approx([drop] * 3, rel=0.02)


def test_a_threshold_that_the_scene_sets_holds_at_any_size(play):
    pinball = ball(position=(0, 0.0435, 0), radius=0.0135, collider={"restitution": 0.9})
    assert max(peaks(play(floor(), pinball, physics={"bounce_threshold": 1}), 30), default=0) < 0.015


@pytest.mark.parametrize("friction", [0, 0.01], ids=["alike", "unlike"])
@pytest.mark.parametrize("x", [0, 0.4, -1.5, 3])
def test_a_pixel_ball_bounces_true_on_a_seam(play, x, friction):
    tiles = [
        block(f"t{n}", (32 * n + 16, -16, 0), (32,) * 3, collider={"friction": friction * (n % 2)})
        for n in range(-3, 3)
    ]
    game = play(
        *tiles, ball(position=(x, 106, 0), radius=6, collider={"restitution": 0.8, "friction": 0}), physics=PIXELS
    )
    assert peaks(game, 60)[0] == near(6 + 64, 4)
    assert game.object("ball").position.x == near(x, 0.5)


def test_a_marble_bounces_true_on_a_seam_or_is_named(play, engine):
    tiles = [block(f"t{n}", (n - 0.5, -0.5, 0), collider={"friction": 0.1 * n}) for n in (0, 1)]
    game = play(*tiles, ball(position=(0.002, 0.3, 0), radius=0.005, collider={"restitution": 0.9, "friction": 0}))
    game.step(30)
    assert [text.startswith('"ball" on "t') for text in game.journal.warnings] == [True] * (engine == "bullet")
    assert engine == "bullet" or game.object("ball").velocity.x == near(0)


def test_a_die_rides_a_lift_and_touches_it_once(play):
    lift = block("lift", (0, -0.05, 0), (1, 0.1, 1), body={"motion": "kinematic", "velocity": [0.05, 0.1, 0]})
    game = play(lift, cube("die", (0, 0.008, 0), shape=DIE, body={"velocity": [0.05, 0.1, 0]}))
    game.step(60)
    assert game.object("die").position == near((0.05, 0.108, 0), 0.001)
    assert events(game) == ["enter"]


def scattered(seed, size):
    """Far enough apart to meet only the floor, since collisions between them would magnify rounding."""
    rng = random.Random(seed)

    def scaled(*numbers):
        return [number * size for number in numbers]

    objects = [block("floor", scaled(0, -0.5, 0), scaled(99, 1, 99))]
    for n in range(3):
        thrown = {"velocity": scaled(rng.uniform(-2, 2), 0, 0)}
        bouncy = {"restitution": rng.uniform(0.3, 0.7)}
        place, radius = scaled(-10 - 10 * n, rng.uniform(1, 3), 0), rng.uniform(0.25, 0.5) * size
        objects.append(ball(f"ball{n}", place, radius, body=thrown, collider=bouncy))
        slid = {"velocity": scaled(rng.uniform(-3, 3), 0, 0)}
        objects.append(cube(f"slid{n}", scaled(10 + 10 * n, 0.3, 0), scaled(1, 0.6, 1), body=slid))
        objects.append(cube(f"piled{n}", scaled(rng.uniform(-0.1, 0.1), 0.55 + 1.05 * n, 0), scaled(1, 1, 1)))
    return objects


@pytest.mark.parametrize("size", [0.02, 50])
@pytest.mark.parametrize("seed", range(2))
def test_a_scene_scaled_with_its_gravity_gives_the_scaled_motion(play, seed, size):
    plain, scaled = (play(*scattered(seed, k), physics={"gravity": [0, -G * k, 0]}) for k in (1, size))
    ids = [table["id"] for table in scattered(seed, 1)]
    for _ in range(10):
        plain.step(15)
        scaled.step(15)
        for id in ids:
            assert [part / size for part in scaled.object(id).position] == near(plain.object(id).position, 0.05), id
    assert not scaled.object("slid0").is_awake


def test_dominoes_stand_until_pushed_and_then_all_fall(play):
    row = [cube(f"d{n}", (0.03 * n, 0.024, 0), (0.0075, 0.048, 0.024)) for n in range(12)]
    game = play(floor(), *row)
    game.step(90)
    assert all(game.object(f"d{n}").position == near((0.03 * n, 0.024, 0), 0.0003) for n in range(12))
    game.object("d0").velocity, game.object("d0").angular_velocity = (0.24, 0.04, 0), (0, 0, -10)
    game.step(120)
    fallen = 0.024 * math.cos(math.radians(60)) + 0.00375 * math.sin(math.radians(60))
    assert all(0.003 < game.object(f"d{n}").position.y < fallen for n in range(12))
    assert game.object("d11").position.y == near(0.00375, 0.0005)


@needs_3d
def test_a_jenga_tower_stands_without_some_of_its_blocks(play):
    blocks = []
    for level in range(18):
        for n in (-1, 0, 1):
            x, z, size = (0.0255 * n, 0, (0.025, 0.015, 0.075)) if level % 2 else (0, 0.0255 * n, (0.075, 0.015, 0.025))
            blocks.append(cube(f"b{level},{n}", (x, 0.015 * (level + 0.5), z), size))
    game = play(floor(), *blocks, all_contacts=False)
    game.step(30)
    for id in ("b2,0", "b5,0", "b9,-1", "b9,1"):
        game.object(id).destroy()
    game.step(90)
    assert game.object("b17,0").position == near((0, 0.2625, 0), 0.003)


def house_of_cards(thickness):
    """Two storeys: two pairs of leaning cards, one laid across them, and a pair on that."""
    lean, length, rough = math.radians(20), 0.088, {"friction": 0.8}
    half_width = (length * math.sin(lean) + thickness * math.cos(lean)) / 2
    height = length * math.cos(lean) + thickness * math.sin(lean)
    cards = [cube("deck", (0, height + thickness / 2, 0), (length, thickness, 0.063), collider=rough)]
    for name, x, y in (("left", -0.033, 0), ("right", 0.033, 0), ("top", 0, height + thickness)):
        for side in (-1, 1):
            place, turn = (x + side * half_width, y + height / 2, 0), [0, 0, 20 * side]
            cards.append(cube(f"{name}{side}", place, (thickness, length, 0.063), rotation=turn, collider=rough))
    return [floor(collider=rough), *cards]


@pytest.mark.parametrize("thickness", [0.0003, 0.002])
def test_a_house_of_cards_stands(play, engine, thickness):
    cards = house_of_cards(thickness)
    game = play(*cards, all_contacts=False)
    game.step()
    if engine == "bullet" and thickness < 0.002:
        (warning,) = game.report()["warnings"]
        assert '"deck"' in warning
        return
    game.step(120)
    for card in cards:
        assert game.object(card["id"]).position == near(card["position"], 0.002)


@pytest.mark.parametrize(("radius", "speed"), [(20, 3), (50, 10), (200, 120)])
def test_a_large_slow_ball_bounces_wherever_in_a_step_it_arrives(play, radius, speed):
    falling = {"body": {"velocity": [0, -speed, 0], "gravity_factor": 0}, "collider": {"restitution": 1}}
    balls = [
        ball(f"b{n}", (3 * radius * n, radius + speed * (5 + n / 10) / 60, 0), radius, **falling) for n in range(10)
    ]
    game = play(block("floor", (0, -50, 0), (60 * radius, 100, 3 * radius)), *balls)
    game.step(10)
    assert [game.object(table["id"]).velocity.y for table in balls] == pytest.approx([speed] * 10, rel=0.02)


def flat(id, position, type, **keys):
    shape = {name: keys.pop(name) for name in ("size", "radius") if name in keys}
    return {"id": id, "position": position, "shape": {"type": type, **shape}, **keys}


def test_pixel_sized_circles_land_and_bounce_true_and_miss_what_is_off_their_plane(play, engine):
    bouncy = {"body": {"velocity": [400, 0], "gravity_factor": 0}, "collider": {"friction": 0, "restitution": 1}}
    game = play(
        flat("floor", [0, -20], "rectangle", size=[1000, 40]),
        flat("behind", [0, 50, -3], "rectangle", size=[100, 10]),
        flat("wall", [150, 300], "rectangle", size=[20, 100]),
        flat("dropped", [0, 108], "circle", radius=8, body={}),
        flat("crate", [30, 108], "rectangle", size=[16, 16], body={}),
        flat("shot", [0, 300], "circle", radius=8, **bouncy),
        physics={"dimensions": 2, "gravity": [0, -900]},
    )
    game.step(45)
    if engine == "bullet":
        assert any('"dropped" needs 2D shapes that are several units wide' in text for text in game.journal.warnings)
        return
    assert game.object("dropped").position == near((0, 8, 0), 0.2) and game.object("crate").position.y == near(8, 0.2)
    assert game.object("shot").velocity == near((-400, 0, 0), 2) and not game.journal.warnings


@pytest.mark.parametrize(("side", "count"), [(0.06, 1), (0.06, 6), (0.016, 3)])
def test_a_locked_pile_of_small_things_sleeps_in_its_plane(play, side, count):
    pile = [{**table, "body": {"lock_2d": True}} for table in stack({"type": "cube", "size": [side] * 3}, side, count)]
    game = play(floor(), *pile, all_contacts=False)
    game.step(150)
    top = game.object(f"c{count - 1}")
    assert not top.is_awake and top.node.pose[2:5] == near((0, 0, 0), 1e-7)

"""Flush static boxes are one surface to an engine, and still themselves to a game."""

import math
import random

import pytest

from support import NO_GRAVITY, ball, block, cube, events, near

SLICK = {"friction": 0}


def row(count, **keys):
    return [block(f"t{x}", (x, -0.5, 0), (1, 1, 4), **keys) for x in range(count)]


def contacts(game):
    return [(c["type"], c["a"] if c["b"] == "it" else c["b"]) for c in game.report()["contacts"]]


@pytest.mark.parametrize("x", [0.5, 0.85])
@pytest.mark.parametrize("turn", [0, 90], ids=["plain", "turned"])
def test_a_bouncy_box_that_lands_on_two_tiles_bounces_true(play, x, turn):
    tiles = row(2)
    tiles[1]["rotation"] = [0, 0, turn]
    thrown = cube("it", (x, 1.6, 0), collider=SLICK | {"restitution": 0.8}, body={"velocity": [0, -8, 0]})
    game = play(*tiles, thrown, physics=NO_GRAVITY)
    game.step(20)
    assert game.object("it").velocity == near((0, 6.4, 0), 0.1)
    assert game.object("it").angular_velocity == near((0, 0, 0), 0.1)
    assert events(game, "t0") == events(game, "t1") == ["enter", "exit"]


@pytest.mark.parametrize("slider", [ball, cube])
@pytest.mark.parametrize("slope", [0, -20])
def test_each_tile_hears_of_what_slides_over_it(play, slider, slope):
    cos, sin = math.cos(math.radians(slope)), math.sin(math.radians(slope))
    tiles = [block(f"t{x}", (2 * x * cos, 2 * x * sin, 0), (2, 1, 4), rotation=[0, 0, slope]) for x in range(5)]
    sliding = {"velocity": [3 * cos, 3 * sin, 0]}
    game = play(*tiles, slider("it", (-sin, cos, 0), rotation=[0, 0, slope], collider=SLICK, body=sliding))
    while game.object("it").position.x < 5.8 * cos - sin:
        game.step()
    passed = [event for x in range(3) for event in (("enter", f"t{x + 1}"), ("exit", f"t{x}"))]
    assert [event for event in contacts(game) if event[0] == "enter"] == [("enter", "t0"), *passed[::2]]
    assert [event for event in contacts(game) if event[0] == "exit"] == passed[1::2]


def test_only_the_tile_that_listens_is_called(play):
    tiles = row(5)
    crumbling = """
    function init() gameObject.registerForCollisions() end
    function onCollisionEnter() gameObject.destroy() end
    """
    tiles[3]["script"] = {"source": crumbling}
    game = play(*tiles, ball("it", (0, 0.2, 0), 0.2, collider=SLICK, body={"velocity": [1, 0, 0]}), all_contacts=False)
    game.step(240)
    assert contacts(game)[:2] == [("enter", "t3"), ("exit", "t3")]
    assert game.object("it").position.y < -1


def test_tiles_keep_their_own_friction_and_layer(play):
    tiles = row(12, collider=SLICK)
    for x in range(4, 8):
        tiles[x]["collider"] = {"friction": 1}
    tiles[10]["collider"] = SLICK | {"layer": "ghost"}
    sliders = [cube(f"s{x}", (x, 0.1, 0), (0.4, 0.2, 0.4), body={"velocity": [1, 0, 0]}) for x in (0, 5)]
    game = play(*tiles, *sliders, ball("it", (10, 0.2, 0), 0.2, collider={"collides_with": ["default"]}))
    game.step(60)
    assert (game.object("s0").velocity.x, game.object("s5").velocity.x) == near((1, 0), 0.02)
    assert game.object("it").position.y < -1


def test_a_contact_outlasts_changes_to_other_tiles(play):
    game = play(*row(6), cube("it", (2, 0.25, 0), (0.5, 0.5, 0.5)))
    game.step(90)
    game.object("t0").destroy()
    game.step(5)
    game.object("t4").position = (4, 3, 0)
    game.step(5)
    assert contacts(game) == [("enter", "t2")]
    game.object("t2").position = (2, -3, 0)
    game.step(90)
    assert game.object("it").position == near((2, -2.25, 0), 0.02)
    assert contacts(game) == [("enter", "t2"), ("exit", "t2"), ("enter", "t2")]


def test_a_joint_holds_to_a_tile(play):
    hinge = {"id": "hinge", "position": [1, -1, 0], "joint": {"type": "point", "a": "it", "b": "t1"}}
    game = play(*row(3), ball("it", (1, -2, 0), 0.2), hinge)
    game.step(30)
    assert game.object("it").position == near((1, -2, 0), 0.01)


@pytest.mark.parametrize("seed", range(3))
def test_balls_rest_on_the_highest_tile_that_is_left(play, seed):
    rng = random.Random(seed)
    cells = {(x, y): block(f"t{x},{y}", (x, y, 0), (1, 1, 1)) for x in range(8) for y in range(4)}
    balls = [ball(f"b{x}", (x, 4, 0), 0.2, enabled=False) for x in range(8)]
    game, present = play(*cells.values(), *balls), set(cells)
    for _ in range(12):
        game.step()
        for cell in rng.sample(sorted(cell for cell in cells if cell[1]), 3):
            game.object(cells[cell]["id"]).enabled = cell not in present
            present ^= {cell}
    for x in range(8):
        game.object(f"b{x}").enabled = True
    game.step(70)
    for x in range(8):
        top = max(y for column, y in present if column == x)
        assert game.object(f"b{x}").position == near((x, top + 0.7, 0), 0.02)
        assert events(game, f"b{x}", f"t{x},{top}")[-1] == "enter"


def test_an_engine_rebuilds_only_a_few_boxes_when_a_tile_goes_or_comes(play):
    game = play(*(block(f"t{x},{y}", (x, y, 0)) for x in range(20) for y in range(20)))
    counts = []
    for enabled in (True, False, True):
        game.object("t7,9").enabled = enabled
        game.step()
        counts.append(len(game.simulation.physics.dynamics.engine.bodies))
    assert counts == [1, 4, 1]

"""Elastic contact keeps its energy."""

import math
import random

import pytest

from support import NO_GRAVITY, ball, block, cube, floor, near

ELASTIC = {"collider": {"friction": 0, "restitution": 1}}


def energy(game, tables):
    return sum(math.hypot(*game.object(table["id"]).velocity) ** 2 for table in tables)


def walls(half, **keys):
    across = [block(f"x{side}", (side * (half + 0.5), 0, 0), (1, 4 * half, 4), **keys) for side in (-1, 1)]
    return across + [block(f"y{side}", (0, side * (half + 0.5), 0), (4 * half, 1, 4), **keys) for side in (-1, 1)]


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("aside", [0, 0.06, 0.14])
def test_balls_that_touch_a_cushion_give_a_blow_back(play, count, aside):
    balls = [ball(f"b{n}", (0.9 - 0.2 * n, 0, 0), 0.1, **ELASTIC) for n in range(count)]
    balls.append(ball("cue", (-0.2 * count, aside, 0), 0.1, body={"velocity": [3, 0, 0]}, **ELASTIC))
    game = play(block("wall", (1.5, 0, 0), (1, 9, 4), **ELASTIC), *balls, physics=NO_GRAVITY)
    game.step(40)
    assert energy(game, balls) == pytest.approx(9, rel=0.02)
    assert aside or game.object("cue").velocity == near((-3, 0, 0), 0.02)


def test_a_box_full_of_elastic_balls_keeps_its_energy(play):
    dice = random.Random(1)
    places = [(0.22 * x, 0.22 * y, 0) for x in range(-2, 3) for y in range(-2, 3)]
    throws = [{"velocity": [dice.uniform(-3, 3), dice.uniform(-3, 3), 0]} for _ in places]
    balls = [ball(f"b{n}", place, 0.1, body=throws[n], **ELASTIC) for n, place in enumerate(places)]
    game = play(*walls(0.65), *balls, physics={**NO_GRAVITY, "bounce_threshold": 0.05}, all_contacts=False)
    start = energy(game, balls)
    game.step(60)
    assert energy(game, balls) == pytest.approx(start, rel=0.03)
    assert all(max(map(abs, game.object(table["id"]).position)) < 0.57 for table in balls)


@pytest.mark.parametrize("seed", [1, 2])
def test_a_box_full_of_tumbling_elastic_cubes_keeps_its_energy(play, engine, seed):
    dice, flat, side = random.Random(seed), engine == "pymunk", 0.5

    def tumbling(id, place):
        turns, throws = ([dice.uniform(-most, most) for _ in range(3)] for most in (90, 4))
        body = {"velocity": [*throws[:2], 0 if flat else throws[2]], "linear_damping": 0, "angular_damping": 0}
        return cube(id, place, (side,) * 3, rotation=[0, 0, turns[2]] if flat else turns, body=body, **ELASTIC)

    def with_spin():
        spins = sum(math.hypot(*game.object(table["id"]).angular_velocity) ** 2 for table in cubes)
        return energy(game, cubes) + spins * side**2 / 6

    cubes = [tumbling(f"c{x}{y}", (x, y, 0)) for x in (-1, 0, 1) for y in (-1, 0, 1)]
    lids = [] if flat else [block(f"z{z}", (0, 0, z), (3, 3, 1), **ELASTIC) for z in (-1.25, 1.25)]
    physics = {**NO_GRAVITY, "bounce_threshold": 0.01}
    game = play(*walls(1.5), *lids, *cubes, physics=physics, all_contacts=False)
    start = with_spin()
    game.step(240)
    assert with_spin() == pytest.approx(start, rel=0.05)


@pytest.mark.parametrize(("threshold", "back"), [({}, -0.4), ({"bounce_threshold": 1}, 0)])
def test_a_fast_ball_glances_off_a_wall_unless_the_scene_sets_a_threshold(play, threshold, back):
    grazing = ball(position=(0.45, 0, 0), body={"velocity": [0.4, 5, 0], "gravity_factor": 0}, **ELASTIC)
    game = play(block("wall", (1.5, 0, 0), (1, 40, 4), **ELASTIC), grazing, physics=threshold)
    game.step(20)
    assert game.object("ball").velocity == near((back, 5, 0), 0.03)


def test_each_of_many_cradles_passes_its_blow_on(play):
    rows = [
        [
            ball(f"b{row}-{n}", (n or -1, 20 * row, 0), body={"velocity": [3 * (not n), 0, 0]}, **ELASTIC)
            for n in range(4)
        ]
        for row in range(20)
    ]
    game = play(*(table for row in rows for table in row), physics=NO_GRAVITY, all_contacts=False)
    game.step(30)
    for row in rows:
        assert [game.object(table["id"]).velocity.x for table in row] == near([0, 0, 0, 3], 0.02)


def test_a_ball_bounces_off_a_light_crate_as_off_the_floor_under_it(play):
    dropped = ball(position=(0, 3.5, 0), body={"mass": 5}, collider={"restitution": 0.8})
    game, heights = play(floor(), cube(body={"mass": 1}), dropped), []
    game.step(45)
    for _ in range(45):
        game.step()
        heights.append(game.object("ball").position.y - 1.5)
    assert max(heights) == pytest.approx(2 * 0.64, rel=0.1)


def test_an_island_with_too_many_collisions_warns_and_names_its_place(play):
    # A ball between a wall and one 10^n times its mass collides about 10^(n/2) pi times.
    light = ball("light", (0.5, 70, 0), body={"mass": 1e-3}, **ELASTIC)
    heavy = ball("heavy", (-0.49, 70, 0), body={"mass": 1e6, "velocity": [9, 0, 0]}, **ELASTIC)
    game = play(block("wall", (1.499, 70, 0), (1, 9, 4)), light, heavy, physics=NO_GRAVITY)
    game.step(4)
    assert any("Too many collisions" in text and ", 70, 0)" in text for text in game.journal.warnings)


def test_a_fast_rod_stops_with_its_tip_at_the_wall(play):
    rod = cube("rod", (0, 0, 0), (2, 0.1, 0.1), body={"velocity": [100, 0, 0]})
    game = play(block("wall", (5, 0, 0), (0.1, 9, 9), body={"mass": 1e6}), rod, physics=NO_GRAVITY)
    game.step(3)
    assert game.object("rod").position.x == near(3.95, 0.03)

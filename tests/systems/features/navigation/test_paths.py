"""`findPath`, against geometry worked out by hand, an exact search, and a character that walks what it gives."""

import heapq
import json
import math
import os
import random

import numpy as np
import pytest

import jostle
import levels
import maps
from jostle.runtime.reload.reloader import Reloader
from jostle.systems.features.navigation.meshes import Meshes
from levels import box_level, length, random_flat_level, random_level, room, scattered_boxes, slope, turned, walk, wall
from support import ENGINES, ENGINES_3D, NO_GRAVITY, block, cube, floor, near, trigger
from walkers import hero, mesh, stairs

ROUNDS = int(os.environ.get("JOSTLE_FUZZ", "1"))
IN_TURN = sorted(ENGINES, key="pymunk".__eq__)


@pytest.fixture
def level(tmp_path):
    """A path does not depend on the engine, so one will do."""
    games = []

    def start(*objects, **scene):
        games.append(jostle.Game({"objects": list(objects), **scene}, engine=ENGINES_3D[-1], folder=tmp_path))
        return games[-1]

    yield start
    for game in games:
        game.close()


def shortest(boxes, start, end, bound, radius=0.3):
    """A* over a visibility graph. Each box grows into an octagon within its true outline, so this is a lower bound."""
    x, z, width, depth, yaw = np.array(boxes).T
    centres, axes = x + 1j * z, np.exp(-1j * np.radians(yaw))
    kept = abs(centres - start) + abs(centres - end) < bound + np.hypot(width, depth) + 1
    centres, axes = np.tile(centres[kept], 2), np.tile(axes[kept], 2)
    halves = np.concatenate([(width + 1j * depth)[kept] / 2 + grown for grown in (radius, 1j * radius)])
    corners = np.concatenate([centres + axes * each for each in (halves, -halves, halves.conj(), -halves.conj())])
    corners = corners[
        (abs(corners - start) + abs(corners - end) < bound) & (abs(corners.real) < 50) & (abs(corners.imag) < 50)
    ]
    points = np.concatenate([[start, end], corners])
    local, heap, done = (points[:, None] - centres) / axes, [(0.0, 0.0, 0)], set()
    while heap:
        _, gone, index = heapq.heappop(heap)
        if index == 1:
            return gone
        if index not in done:
            done.add(index)
            steps = abs(points - points[index])
            others = np.flatnonzero(gone + steps + abs(points - end) <= bound)
            enter, leave = 0, 1
            for part in (np.real, np.imag):
                origin, half = part(local[index]), part(halves) - 1e-6
                travel = part(local[others]) - origin + 1e-12
                ends = (-half - origin) / travel, (half - origin) / travel
                enter, leave = np.maximum(enter, np.minimum(*ends)), np.minimum(leave, np.maximum(*ends))
            for other in others[(enter > leave).all(axis=1)]:
                heapq.heappush(heap, (gone + steps[other] + abs(points[other] - end), gone + steps[other], other))
    return math.inf


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_paths_on_a_100_m_level_are_within_5_percent_of_the_shortest(level, seed):
    boxes, rng, ratios = scattered_boxes(seed), random.Random(seed), []
    game = level(*box_level(boxes))
    while len(ratios) < 20:
        ends = [(rng.uniform(-48, 48), 0, rng.uniform(-48, 48)) for _ in range(2)]
        path = game.find_path(*ends)
        if path and math.dist(path[0], ends[0]) + math.dist(path[-1], ends[1]) < 1e-6:
            ratios.append(length(path) / shortest(boxes, *(complex(x, z) for x, _, z in ends), length(path) * 1.01))
    assert min(ratios) > 0.995 and max(ratios) < 1.05


@pytest.mark.parametrize(
    ("seed", "engine"), [(seed, IN_TURN[seed % len(IN_TURN)]) for seed in sorted({*range(3 * ROUNDS), 105})]
)
def test_a_character_can_walk_every_path(play, engine, seed):
    """The engines take the seeds in turn. pymunk's levels are seen from above. 105 has a ball over a stair."""
    rng, walked, flat = random.Random(seed), 0, engine == "pymunk"
    if flat:
        disc = {"id": "hero", "character": {"height": 0.6}}
        game = play(*random_flat_level(rng), disc, physics={"dimensions": 2, **NO_GRAVITY}, all_contacts=False)
    else:
        game = play(*random_level(rng), hero(), all_contacts=False)
    for number in range(8):
        ends = [(rng.uniform(-11, 11), 0, rng.uniform(-11, 11)) for _ in range(2)]
        if flat:
            ends = [(x, y, 0) for x, _, y in ends]
        elif number < 3:
            ends[number % 2] = (0, 3, 0)
        if path := game.find_path(*ends):
            failed = walk(game, path, from_above=flat)
            assert failed is None, (number, path[failed - 1], path[failed], game.object("hero").position)
            walked += 1
    assert walked >= 4


def turned_at_random(rng, parts, way):
    yaw, x, z = rng.uniform(0, 360), rng.uniform(0, 9), rng.uniform(0, 9)
    places = [complex(point[0], point[2]) * np.exp(-1j * math.radians(yaw)) + complex(x, z) for point in way]
    way = [(place.real, point[1], place.imag) for place, point in zip(places, way, strict=True)]
    return [floor(60), turned(parts, yaw, x, z), hero((-20, 0, -20))], way


@pytest.mark.parametrize(
    ("kind", "narrowest"), [("straight", 0.65), ("stairwell", 0.65), ("spiral", 0.8), ("corridor", 0.63)]
)
@pytest.mark.parametrize("seed", range(3 * ROUNDS))
def test_where_a_character_fits_in_a_building_there_is_a_path_that_it_can_walk(level, kind, narrowest, seed):
    rng = random.Random(f"{kind}{seed}")
    rise, tread, width = rng.uniform(0.15, 0.2), rng.uniform(0.25, 0.3), narrowest + 0.5 * rng.random() ** 3
    objects, way = turned_at_random(rng, *getattr(levels, kind)(rng, rise, tread, width))
    path = (game := level(*objects)).find_path(way[0], way[-1])
    assert path and math.dist(path[-1], way[-1]) < 0.45
    assert walk(game, path[:: rng.choice([1, -1])]) is None


@pytest.mark.parametrize(("rise", "tread"), [(0.17, 0.1), (0.21, 0.18), (0.3, 0.16), (0.39, 0.18)])
def test_steep_stairs_are_found_at_any_heading(level, rise, tread):
    rng = random.Random(1)
    for _ in range(3 * ROUNDS):
        objects, way = turned_at_random(rng, *levels.straight(rng, rise, tread, 1.2))
        path = (game := level(*objects)).find_path(*way)
        assert path and path[-1] == near(way[-1])
    assert walk(game, path) is None


@pytest.mark.parametrize(("headroom", "fits"), [(1.85, False), (2.05, True)])
def test_on_stairs_a_character_stands_higher_than_the_tread_under_it(level, headroom, fits):
    """On a slope of 34 degrees, its round foot and its round head each take 6 cm more."""
    rng = random.Random(1)
    for _ in range(3 * ROUNDS):
        (parts, way), x = levels.straight(rng, 0.17, 0.25, 1), rng.uniform(0.5, 1)
        parts.append(levels.box((x - 1.5, 0.17 + x * 0.68 + headroom + 0.1, 0), (3, 0.2, 3)))
        objects, way = turned_at_random(rng, parts, way)
        path = (game := level(*objects)).find_path(*way)
        assert bool(path) == fits
    assert (walk(game, path or way) is None) == fits


def test_a_path_bends_round_a_thin_wall_at_a_radius(level):
    path = level(floor(30), wall("pane", 0, -5, 0, 5, thickness=0.001)).find_path((-3, 0, 0), (3, 0, 1))
    assert path[0] == near((-3, 0, 0)) and path[-1] == near((3, 0, 1))
    assert all(0.27 < math.dist(corner, (0, 0, 5)) < 0.6 for corner in path[1:-1])
    assert length(path) == pytest.approx(math.hypot(3, 5.3) + math.hypot(3, 4.3), rel=0.04)


@pytest.mark.parametrize(("gap", "fits"), [(0.58, False), (0.64, True)])
@pytest.mark.parametrize("thickness", [0.02, 2])
def test_a_door_is_taken_only_if_the_character_fits(level, gap, fits, thickness):
    rng = random.Random(1)
    door = [wall(f"wall{side}", side * gap / 2, 0, side * 5, 0, thickness=thickness) for side in (-1, 1)]
    game = level(turned([block("floor", (0, -0.5, 0), (8, 1, 8)), *door], 0), hero((2, 0, 3)))
    for yaw in (0, 45, *(rng.uniform(0, 360) for _ in range(ROUNDS))):
        group = game.object("group")
        group.rotation, group.position = (0, yaw, 0), (rng.random(), 0, rng.random())
        turn = np.exp(-1j * math.radians(yaw))
        ends = [(end.real, 0, end.imag) for end in ((1 + 1.7j) * turn, (0.6 - 1.7j) * turn)]
        path = game.find_path(*(np.add(end, group.position) for end in ends))
        assert bool(path) == fits, yaw
        assert not fits or walk(game, path) is None, yaw


def squares_baked(game):
    meshes = game.simulation.app[Meshes]
    return meshes.current(meshes.default_profile(0)).cache.baked


def test_the_same_place_on_two_floors_is_joined_by_the_ramp_and_one_may_pass_under(level):
    game = level(floor(30), block("deck", (0, 2.9, 0), (4, 0.2, 4)), slope("ramp", -8, 0, -2, 3), hero())
    path = game.find_path((0, 0.9, 0), (0, 3.9, 0))
    assert path[0] == near((0, 0, 0)) and path[-1] == near((0, 3, 0)) and min(point.x for point in path) < -7
    assert all(point.y == near(min((point.x + 8) / 2, 3), 0.08) for point in path if point.y > 0.4)
    assert len(game.find_path((0, 0, -5), (0, 0, 5))) == 2
    assert walk(game, path) is None


@pytest.mark.parametrize(
    ("obstacle", "settings", "passes"),
    [
        (stairs(0.38, 0.3, 5), {}, True),
        (stairs(0.42, 0.3, 5), {}, False),
        (stairs(0.6, 0.4, 3), {"step_height": 0.7}, True),
        ([slope("ramp", 2, 0, 4, 2.3, width=20), block("top", (8, 1.15, 0), (8, 2.3, 20))], {}, True),
        ([slope("ramp", 2, 0, 4, 2.5, width=20), block("top", (8, 1.25, 0), (8, 2.5, 20))], {}, False),
        ([slope("ramp", 2, 0, 4, 1.5, width=20), block("top", (8, 0.75, 0), (8, 1.5, 20))], {"max_slope": 30}, False),
        ([block("beam", (3, 2.35, 0), (0.05, 1, 20))], {}, True),
        ([block("beam", (3, 2.25, 0), (0.05, 1, 20))], {}, False),
        ([block("beam", (3, 1.7, 0), (1, 1, 20))], {"height": 1}, True),
        ([block(f"bar{n}", (3, 1, n * 0.55), (0.01, 2, 0.01)) for n in range(-16, 17)], {}, False),
        ([block(f"bar{n}", (3, 1, n * 0.55), (0.01, 2, 0.01)) for n in range(-16, 17)], {"radius": 0.2}, True),
        ([block("glass", (3, 1, 0), (1, 2, 20), collider={"layer": "glass"})], {}, False),
        ([block("glass", (3, 1, 0), (1, 2, 20), collider={"layer": "glass"})], {"layers": ["default"]}, True),
        ([block("look", (3, 1, 0), (1, 2, 20), collider={"visual_only": True}), trigger("zone", (3, 1, 0), (1, 2, 20))], {}, True),
        ([cube("crate", (3, 1, 0), (1, 2, 20)), cube("gate", (4, 1, 0), (1, 2, 20), body={"motion": "kinematic"})], {}, True),
        ([{"position": [3, 1, 0], "collider": {"compound": True}, "children": [block("part", size=(1, 2, 20))]}], {}, False),
    ],
)  # fmt: skip
def test_what_bars_the_way(level, obstacle, settings, passes):
    game = level(block("floor", (4, -0.5, 0), (8, 1, 3)), *obstacle, navigation=settings)
    ground = game.cast_ray((6, 9, 0), (6, -1, 0)).point
    assert bool(game.find_path((0.5, 0, 0), ground)) == passes


@pytest.mark.parametrize(("gap", "fits"), [(0.598, False), (0.68, True)])
def test_a_gap_between_round_shapes_is_no_wider_than_it_is(level, gap, fits):
    posts = [
        {"position": [0, 0, side * (1.2 + gap / 2)], "rotation": [0, 7.5, 0], "shape": {"type": "cylinder", "radius": 1.2, "half_height": 3}}
        for side in (-1, 1)
    ]  # fmt: skip
    assert bool(level(block("floor", (0, -0.5, 0), (8, 1, 3)), *posts).find_path((-3, 0, 0), (3, 0, 0))) == fits


def test_a_bridge_of_planks_with_gaps_is_crossed_and_a_chasm_is_not(level):
    banks = [block(f"bank{side}", (side * 4, -0.5, 0), (4, 1, 4)) for side in (-1, 1)]
    planks = [block(f"plank{n}", (n * 0.4, -0.05, 1), (0.32, 0.1, 0.7)) for n in range(-5, 6)]
    game = level(*banks, *planks, hero((4, 0, 0)))
    assert walk(game, game.find_path((-4, 0, -1), (4, 0, -1))) is None
    for plank in ("plank0", "plank1"):
        game.object(plank).enabled = False
    assert game.find_path((-4, 0, -1), (4, 0, -1)) is None and game.find_path((4, 0, 0), (4, 0, 9)) is None


def test_on_terrain_a_path_keeps_to_the_ground_and_goes_round_a_peak(level, tmp_path):
    def height(x, z):
        return 0.8 * math.sin(x / 3) * math.cos(z / 4) + 9 * math.exp(-(x * x + z * z) / 8)

    game = level(mesh(tmp_path, height, 20, 1), hero((15, 3, 0)))
    path = game.find_path((-12, 2, 0.3), (12, 2, 0))
    assert all(game.cast_ray((x, 20, z), (x, -5, z)).point.y == near(y, 0.06) for x, y, z in path)
    assert 24.5 < length(path) < 28 and walk(game, path) is None


def test_a_huge_plane_costs_little_and_a_search_past_the_limit_warns(level):
    game = level(floor(1e6), wall("wall", 0, -3, 0, 3), *room(50, 0, 2))
    assert length(game.find_path((-2000, 0, 0), (3000, 0, 1))) == pytest.approx(5000, rel=0.02)
    assert game.find_path((0, 0, 9), (50, 0, 0)) is None and game.find_path((50, 0, 0), (0, 0, 9)) is None
    assert squares_baked(game) < 400 and not game.journal.warnings
    assert game.find_path((-4e5, 0, 0), (4e5, 0, 0)) is None and "gave up" in str(game.journal.warnings)


@pytest.mark.parametrize("scale", [0.02, 50])
def test_a_level_at_another_scale_has_the_same_path(level, scale):
    objects = [floor(12), wall("wall", 0, -6, 0, 3), hero((3, 0, 3))]
    usual = level(*objects).find_path((-3, 0, 0), (3, 0, 0))
    game = level({"scale": [scale] * 3, "children": objects})
    path = game.find_path((-3 * scale, 0, 0), (3 * scale, 0, 0), character="hero")
    assert length(path) == pytest.approx(length(usual) * scale)


def test_a_change_bakes_only_its_part_again_and_gives_what_a_new_bake_does(level):
    boxes, ends = scattered_boxes(1, 30, 20), ((-18, 0, -18), (18, 0, 18))
    game = level(*box_level(boxes, 40), prefabs={"wall": {"shape": {"type": "cube", "size": [6, 2, 0.2]}}})
    before = game.find_path(*ends)
    baked, middle = squares_baked(game), np.mean(max(zip(before, before[1:]), key=length), axis=0)  # noqa: B905, RUF007
    added = game.spawn_prefab("wall", middle)
    after = game.find_path(*ends)
    assert after != before and 0 < squares_baked(game) - baked <= 4 + 4 * 6
    assert after == level(*box_level(boxes, 40), block("wall", middle, (6, 2, 0.2))).find_path(*ends)
    for undo, redo in (({"enabled": False}, {"enabled": True}), ({"position": (0, 9, 0)}, {"position": middle})):
        for change, expected in ((undo, before), (redo, after)):
            setattr(added, *next(iter(change.items())))
            assert length(game.find_path(*ends)) == near(length(expected), 0.2)
    added.destroy()
    game.step()
    assert game.find_path(*ends) == before


def test_a_tile_map_from_above_and_set_tile(level, tmp_path):
    maps.write_map(tmp_path, maps.tile_layer("walls", "####### #..#..# #..#..# #..#..# #.....# #######"))
    game = level(maps.level(solid=["walls"]), physics={"dimensions": 2, **NO_GRAVITY})
    path = game.find_path((1.5, 4.5), (5.5, 4.5))
    assert min(point.y for point in path) == near(1.6, 0.15) and {point.z for point in path} == {0}
    game.object("level").set_tile("walls", 3, 4, 1)
    assert game.find_path((1.5, 4.5), (5.5, 4.5)) is None
    game.object("level").set_tile("walls", 3, 1, 0)
    assert length(game.find_path((1.5, 4.5), (5.5, 4.5))) == near(4)


def test_from_the_side_a_one_way_ledge_is_a_floor_and_no_wall(level):
    ledges = [block(f"ledge{y}", (0, y, 0), (3, 0.2, 1), collider={"one_way": True}) for y in (1, 4)]
    game = level(block("floor", (0, -0.5, 0), (12, 1, 9)), *ledges, block("wall", (4, 1, 0)), physics={"dimensions": 2})
    assert game.find_path((-3, 0), (3, 0)) == [near((-3, 0, 0)), near((3, 0, 0))]
    assert game.find_path((-1, 5), (1, 5))[1] == near((1, 4.1, 0))
    assert game.find_path((-3, 0), (0, 5)) is None and game.find_path((-3, 0), (5.5, 0)) is None


def test_from_lua(in_lua):
    source = """
        local path = game.findPath({ -3, 1, 0 }, vmath.vector3(3, 0, 0))
        assert(#path > 2 and path[1].x == -3 and math.abs(path[#path].x - 3) < 1e-9 and vmath.length(path[1]) > 2)
        assert(game.findPath({ 0, 0, 9 }, { 0, 0, 90 }) == nil)
        local ok, message = pcall(game.findPath, { 0, 0, 0 }, { 1, 0, 0 }, { character = "wall" })
        assert(not ok and message:find("not a character"), message)
    """
    in_lua(source, floor(20), wall("wall", 0, -3, 0, 3))


def test_mistakes_are_named(level):
    lost = hero(agent={"target": "floor"})
    game = level(floor(9), lost, {"id": "ghost", "agent": {}}, navigation={"layers": ["defualt"]})
    game.object("hero").set("agent", "target", "flor")
    game.step()
    warnings = str(game.journal.warnings)
    assert all(words in warnings for words in ("has no character", '"defualt" is not a layer', '"flor"')), warnings


def test_a_saved_navigation_table_and_resolution_take_effect(tmp_path):
    def save(radius, side):
        walls = [{"position": [3, y], "shape": {"type": "rectangle", "size": [1, 9]}} for y in (-5, 5)]
        settings = {"navigation": {"radius": radius}, "window": {"resolution": [side, side]}}
        scene = {"physics": {"dimensions": 2, "gravity": [0, 0]}, "objects": walls, **settings}
        (tmp_path / "main.json").write_text(json.dumps(scene))

    save(0.3, 100)
    with jostle.Game.load(tmp_path / "main.json") as game:
        assert len(game.find_path((0, 0), (6, 0))) == 2
        save(0.9, 200)
        (reloader := Reloader(game)).reload("main.json")
        reloader.close()
        assert max(abs(point.y) for point in game.find_path((0, 0), (6, 0))) > 10
        assert tuple(game.input.screen) == (200, 200)


@pytest.mark.parametrize(("target", "words"), [("hero", "itself"), ("hat", "its own child")])
def test_an_agent_that_targets_itself_warns_and_stays(level, target, words):
    game = level(floor(9), hero(agent={"target": target}, children=[{"id": "hat", "position": [0, 0, -2]}]))
    game.step(10)
    assert f'"hero" has an agent that targets {words}. Set agent.target' in str(game.journal.warnings)
    assert game.object("hero").agent_status == "idle" and game.object("hero").position.z == 0

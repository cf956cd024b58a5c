"""`findPath`, against geometry worked out by hand, an exact search, and a character that walks what it gives."""

import heapq
import math
import os
import random

import numpy as np
import pytest

import jostle
from levels import box_level, length, random_level, scattered_boxes, turned, walk, wall
from support import ENGINES_3D, block, floor, near
from walkers import hero

ROUNDS = int(os.environ.get("JOSTLE_FUZZ", "1"))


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
    print(sorted(ratios)[-3:])
    assert min(ratios) > 0.995 and max(ratios) < 1.05


@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_a_character_can_walk_every_path(level, seed):
    rng = random.Random(seed)
    game, walked = level(*random_level(rng), hero()), 0
    for number in range(8):
        ends = [(rng.uniform(-11, 11), 0, rng.uniform(-11, 11)) for _ in range(2)]
        ends[number % 2] = (0, 3, 0) if number < 3 else ends[number % 2]
        if path := game.find_path(*ends):
            failed = walk(game, path)
            assert failed is None, (number, path[failed - 1], path[failed], game.object("hero").position)
            walked += 1
    assert walked >= 4


def test_a_path_bends_round_a_thin_wall_at_a_radius(level):
    path = level(floor(30), wall("pane", 0, -5, 0, 5, thickness=0.001)).find_path((-3, 0, 0), (3, 0, 1))
    assert path[0] == near((-3, 0, 0)) and path[-1] == near((3, 0, 1))
    assert all(0.27 < math.dist(corner, (0, 0, 5)) < 0.6 for corner in path[1:-1])
    assert length(path) == pytest.approx(math.hypot(3, 5.3) + math.hypot(3, 4.3), rel=0.04)


@pytest.mark.parametrize(("gap", "fits"), [(0.58, False), (0.64, True), (0.8, True)])
@pytest.mark.parametrize("thickness", [0.02, 2])
def test_a_door_is_taken_only_if_the_character_fits(level, gap, fits, thickness):
    rng = random.Random(1)
    door = [wall(f"wall{side}", side * gap / 2, 0, side * 5, 0, thickness=thickness) for side in (-1, 1)]
    game = level(turned([block("floor", (0, -0.5, 0), (8, 1, 8)), *door], 0), hero((2, 0, 3)))
    for yaw in (0, 90, 45, *(rng.uniform(0, 360) for _ in range(5 * ROUNDS))):
        group = game.object("group")
        group.rotation, group.position = (0, yaw, 0), (rng.random(), 0, rng.random())
        turn = np.exp(-1j * math.radians(yaw))
        ends = [(end.real, 0, end.imag) for end in ((1.5 + 2.5j) * turn, (1 - 2.5j) * turn)]
        path = game.find_path(*(np.add(end, group.position) for end in ends))
        assert bool(path) == fits, yaw
        assert not fits or walk(game, path) is None, yaw

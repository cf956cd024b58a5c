"""Nothing snags between tiles, or between the chunks that start at every 32nd column and row."""

import math
from itertools import pairwise

import pytest

from maps import level, object_layer, points, tile_layer, write_map
from support import DT, ENGINES, G, near

FLOOR = f"{'.' * 40} {'.' * 40} {'#r#i' * 10} {'#.##.#..##' * 4}"
WALL = " ".join(f"..#{'#..'[row % 3]}{'i#.'[row % 3]}" for row in range(40))
SLOPE = " ".join("." * (39 - row) + "/" + "#" * (row + 1) for row in range(40))
LEAN = math.sqrt(0.125)
RIDES = {
    # The map, gravity, and the body's position, rotation and velocity.
    "floor": (FLOOR, (0, -G), (28.3, 2.5), 0, (8, 0)),
    "ceiling": (" ".join(reversed(FLOOR.split())), (0, G), (28.3, 1.5), 0, (8, 0)),
    "wall": (WALL, (G, 0), (1.5, 11.3), 0, (0, -8)),
    "down": (SLOPE, (0, -G), (35 - LEAN, 35 + LEAN), 45, (-3, -3)),
    "up": (SLOPE, (0, -G), (5 - LEAN, 5 + LEAN), 45, (8, 8)),
}


@pytest.mark.parametrize("shape", ["rectangle", "circle"])
@pytest.mark.parametrize("ride", RIDES)
def test_a_body_slides_as_on_one_plane(play, tmp_path, ride, shape):
    art, gravity, position, rotation, velocity = RIDES[ride]
    write_map(tmp_path, tile_layer("Ground", art))
    body = {"velocity": velocity, "linear_damping": 0}
    rider = {"id": "rider", "position": position, "rotation": rotation, "shape": {"type": shape}, "body": body}
    game = play(
        level(solid=["Ground"]), rider | {"collider": {"friction": 0}}, physics={"dimensions": 2, "gravity": gravity}
    )
    speeds = []
    for _ in range(50):
        game.step()
        speeds.append(game.object("rider").velocity[:2])
    pull = -G / 2 * DT * bool(rotation)
    assert max(math.dist((b[0] - a[0], b[1] - a[1]), (pull, pull)) for a, b in pairwise(speeds[5:])) < 0.3 * G * DT
    assert speeds[-1] == near([part + 50 * pull for part in velocity], 0.1)


@pytest.mark.parametrize("height", [0.4, 1.2])
def test_a_wedge_that_lands_in_a_corner_stays_there(play, tmp_path, height):
    write_map(tmp_path, tile_layer("Ground", "#...... #...... #...... #######"))
    shape = {"type": "polygon", "vertices": [[-1, 0], [0, 0.3], [0, -0.3]]}
    wedge = {"id": "wedge", "position": [1.86 + height, 1.71 + height], "rotation": 45, "shape": shape}
    keys = {"body": {"lock_rotation": True}, "collider": {"friction": 0}}
    game = play(level(solid=["Ground"]), wedge | keys, physics={"dimensions": 2, "gravity": (-G, -G)})
    game.step(60)
    assert game.object("wedge").position[:2] == near([1 + math.sqrt(0.5)] * 2, 0.01)


HILL = f"{'.' * 40} {'.' * 30}/##\\{'.' * 6} {'.' * 29}/####\\{'.' * 5} {'#' * 40}"


@pytest.mark.parametrize("layer", ["Tiles", "Line"])
def test_a_character_keeps_its_speed_and_its_footing_over_a_hill(play, tmp_path, layer):
    line = points(*((32 * x, -32 * y) for x, y in ((0, 1), (29, 1), (31, 3), (33, 3), (35, 1), (40, 1))))
    write_map(tmp_path, tile_layer("Tiles", HILL), object_layer("Line", {"id": 1, "x": 0, "y": 128, "polyline": line}))
    hero = {"id": "hero", "position": [27, 1.92], "character": {}}
    game = play(level(solid=[layer]), hero, physics={"dimensions": 2})
    game.step(5)
    hero = game.object("hero")
    hero.character_velocity = (5, 0, 0)
    for _ in range(120):
        game.step()
        assert hero.is_grounded
    assert hero.position[:2] == near((37, 1.9), 0.03)


@pytest.mark.parametrize("engine", [name for name in ENGINES if name != "bullet"])
def test_a_ledge_lets_things_up_through_it_and_holds_them(play, tmp_path):
    """Bullet declares that it has no one-way colliders for bodies."""
    write_map(tmp_path, tile_layer("Ledges", f"{'#' * 40} {'.' * 40} {'.' * 40}"))
    ball = {"id": "ball", "position": [31, 1], "shape": {"type": "circle"}, "body": {"velocity": [1, 8]}}
    game = play(
        level(one_way=["Ledges"]),
        ball,
        {"id": "hero", "position": [20, 0.9], "character": {}},
        physics={"dimensions": 2},
    )
    game.object("hero").character_velocity = (0, 9, 0)
    game.step(110)
    assert [game.object(id).position.y for id in ("ball", "hero")] == near([3.5, 3.9], 0.01)
    assert game.object("hero").drop_through()
    game.step(50)
    assert game.object("hero").position.y < 2


def test_a_map_that_is_moved_takes_its_colliders_along(play, tmp_path):
    write_map(tmp_path, tile_layer("Ground", "#" * 40))
    game = play(
        level(solid=["Ground"]),
        {"id": "box", "position": [33, 1.5], "shape": {"type": "rectangle"}, "body": {}},
        physics={"dimensions": 2},
    )
    game.step(5)
    game.object("level").position = (0, -1, 0)
    game.step(50)
    assert game.object("box").position.y == near(0.5, 0.01)
    game.object("level").set_tile("Ground", 33, 0, 0)
    game.object("level").set_tile("Ground", 32, 0, 0)
    game.step(40)
    assert game.object("box").position.y < -0.5

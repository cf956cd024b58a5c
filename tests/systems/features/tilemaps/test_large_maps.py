"""The far parts of a map cost a step nothing, which a game cannot tell."""

import numpy as np

from jostle.components import Body, Sphere, Transform
from maps import level, tile_layer, write_map
from support import near


def write_rooms(folder, chunks):
    """A floor at y = 2 and a wall at x = 100, under so many rows of 20 chunks that hold one tile each."""
    cells = np.zeros((32 * chunks, 640), int)
    cells[-2:], cells[-12:, 100], cells[5::32, 5::32] = 1, 1, 1
    write_map(folder, tile_layer("Ground", cells.tolist()))


def ball(id, position, velocity=(0, 0)):
    shape, body = {"type": "circle", "radius": 0.5}, {"velocity": velocity, "linear_damping": 0}
    return {"id": id, "position": position, "shape": shape, "body": body, "collider": {"friction": 0}}


def test_bodies_move_on_a_large_map_as_on_a_small_one(play, tmp_path):
    gate = {"id": "gate", "position": (300, 20), "shape": {"type": "rectangle"}}
    balls = ball("slider", (28, 2.5), (10, 0)), ball("shot", (40, 6), (900, 0)), ball("gated", (200, 2.5), (5, 0))
    runs = []
    for chunks in (1, 14):
        write_rooms(tmp_path, chunks)
        game = play(level(solid=["Ground"]), gate, *balls, ball("moved", (5, 2.5)), physics={"dimensions": 2})
        game.step(20)
        game.object("gate").position, game.object("moved").position = (204, 2.5, 0), (500, 3, 0)
        game.step(15)
        late = game.spawn(Transform(position=(400, 3, 0)), Sphere(), Body(velocity=(0, -30, 0), lock_2d=True))
        game.step(25)
        runs.append(
            [part for each in (*map(game.object, ("slider", "gated", "moved")), late) for part in each.position[:2]]
        )
        assert runs[-1] == near([38, 2.5, 203, 2.5, 500, 2.5, 400, 2.5], 0.05)
        assert game.object("shot").position.x < 99.55
    assert runs[1] == near(runs[0], 1e-3)
    engine = game.simulation.physics.dynamics.engine
    assert len(engine.bodies) < 20 or engine.name != "bullet"

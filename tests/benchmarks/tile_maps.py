"""Tile maps beside plain objects, in CPU time: python tests/benchmarks/tile_maps.py [ENGINE]"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import jostle

sys.path.insert(0, str(Path(__file__).parents[1]))
from maps import tile_layer, write_map

ENGINE = sys.argv[1] if sys.argv[1:] else "pymunk"
HEAD = "physics = { dimensions = 2 }\nwindow = { size = [64, 36] }\n"
PLAYERS = """[[objects]]
id = "hero"
position = [3, 3]
character = {}
[[objects]]
camera = { mode = "follow_2d", target = "hero", orthographic_size = 9 }
""" + "".join(
    f'[[objects]]\nposition = [{5 + x}, 3]\nshape = {{ type = "circle", radius = 0.3 }}\nbody = {{ allow_sleep = false }}\n'
    for x in range(10)
)
MAP = '[[objects]]\nid = "level"\ntilemap = { file = "level.tmj", solid = ["Ground"] }\n'


def caves(columns, rows):
    """Floors ten rows apart, with gaps, hills and ledges. The bottom left corner is the same at any size."""
    cells = np.zeros((rows, columns), int)
    for floor in range(rows - 2, 0, -10):
        dice = np.random.default_rng(rows - floor)
        cells[floor : floor + 2] = 1
        for column in range(20, columns - 8, 8):
            kind, width = dice.integers(4), dice.integers(2, 6)
            if kind == 0:
                cells[floor : floor + 2, column : column + 2] = 0
            elif kind == 1:
                cells[floor - 1, column : column + width + 2] = [2, *[6] * width, 2 | 1 << 31]
            else:
                cells[floor - kind - 2, column : column + width] = 6
    return cells.tolist()


def folder(scene, size=None):
    root = Path(tempfile.mkdtemp(dir=HOME.name))
    (root / "main.toml").write_text(HEAD + scene)
    if size:
        write_map(root, tile_layer("Ground", caves(*size)), tile_layer("Behind", [[3] * size[0]] * size[1]))
    return root


def milliseconds(work):
    started = time.process_time()
    work()
    return (time.process_time() - started) * 1000


def load_and_restart(root):
    """Each includes the first step, which fills the engine."""
    games = []
    load = milliseconds(lambda: games.append(jostle.Game.load(root, engine=ENGINE)) or games[0].step())
    with games[0] as game:
        return load, milliseconds(lambda: game.restart() or game.step())


def started(root):
    games = []
    load = milliseconds(lambda: games.append(jostle.Game.load(root, engine=ENGINE)) or games[0].step())
    games[0].object("hero").character_velocity = (0.2, 0, 0)
    games[0].step(60)
    return games[0], load


def step_and_change(game, number):
    level = game.object("level")
    row = level.get_map_size()[1] - 5
    step = milliseconds(lambda: game.step(30)) / 30
    return step, milliseconds(lambda: level.set_tile("Ground", 28, row, 1 - number % 2) or game.step())


with (HOME := tempfile.TemporaryDirectory()):
    plain = "".join(
        f'[[objects]]\nposition = [{n % 30 * 2}, {n // 30 * 2}]\nshape = {{ type = "rectangle" }}\n' for n in range(300)
    )
    rounds = [[load_and_restart(folder(*case)) for case in ((plain,), (MAP, (200, 50)))] for _ in range(6)]
    for name, (load, restart) in zip(("300 plain objects", "200 x 50 map"), np.median(rounds[1:], axis=0), strict=True):
        print(f"{name}: load {load:.1f} ms, restart {restart:.1f} ms")
    sizes = ((64, 32), (1000, 1000))
    games, loads = zip(*(started(folder(MAP + PLAYERS, size)) for size in sizes), strict=True)
    rounds = np.median([[step_and_change(game, number) for game in games] for number in range(15)], axis=0)
    for (columns, rows), load, (step, change) in zip(sizes, loads, rounds, strict=True):
        print(f"{columns} x {rows}: load {load:.0f} ms, step {step:.2f} ms, setTile and a step {change:.2f} ms")

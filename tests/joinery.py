"""Short ways to write and measure joints."""

import itertools
import math

from support import ball, cube

Z = [0, 0, 1]
UNDAMPED = {"angular_damping": 0}


def joint(type, a, b=None, at=(0, 0, 0), id="joint", script=None, **fields):
    table = {"id": id, "position": list(at), "joint": {"type": type, "a": a, **({"b": b} if b else {}), **fields}}
    return {**table, "script": script} if script else table


def bob(position, id="bob", mass=1, **body):
    return ball(id, position, 0.1, body={"mass": mass, **UNDAMPED, **body})


def bar(id="bar", position=(1, 0, 0), **body):
    """Two metres long, of 3 kg."""
    return cube(id, position, (2, 0.2, 0.2), body={"mass": 3, **UNDAMPED, **body})


BAR_ABOUT_END = 3 * (4 + 0.04) / 12 + 3


def degrees(thing):
    """Its turn about Z."""
    x, y, _ = thing.right
    return math.degrees(math.atan2(y, x))


def trace(game, steps, read):
    values = []
    for _ in range(steps):
        game.step()
        values.append(read())
    return values


def period(values, rate=60):
    """Of a swing about zero."""
    rises = [i + a / (a - b) for i, (a, b) in enumerate(itertools.pairwise(values)) if a < 0 <= b]
    return (rises[-1] - rises[0]) / (len(rises) - 1) / rate

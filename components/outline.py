"""Checks the outline of a polygon."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from jostle.components.limits import MIN_SIZE

Point = tuple[float, float]


def turn(a: Sequence[float], b: Sequence[float], c: Sequence[float]) -> float:
    """Twice the triangle's area. It is positive for an anticlockwise one."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def area(loop: Sequence[Point]) -> float:
    """Positive for an anticlockwise loop."""
    return sum(turn(loop[0], loop[index - 1], loop[index]) for index in range(2, len(loop))) / 2


@lru_cache(maxsize=256)
def outline_problem(points: tuple[Point, ...]) -> str | None:
    """Why the points are not a simple polygon. A point may repeat the one before it, and the last the first."""
    numbers = [number for number in range(len(points)) if points[number] != points[number - 1]]
    loop = np.array([points[number] for number in numbers]).reshape(-1, 2)
    if len(loop) > 3:
        (x, y), (dx, dy) = loop.T, (np.roll(loop, -1, axis=0) - loop).T
        # The side of each edge, a row, that each corner is on. Edges meet if each has the other's ends on both sides.
        sides = np.sign(dx[:, None] * (y - y[:, None]) - dy[:, None] * (x - x[:, None])).astype(np.int8)
        meets = sides * np.roll(sides, -1, axis=1) <= 0
        for start, end in ((x, np.roll(x, -1)), (y, np.roll(y, -1))):
            meets &= np.minimum(start, end)[:, None] <= np.maximum(start, end)
        meets = np.triu(meets & meets.T, 2)
        meets[0, -1] = False
        if meets.any():
            first, second = (numbers[index] + 1 for index in np.argwhere(meets)[0])
            return (
                f"cross or touch themselves: the edge from point {first} meets the edge from point {second}. "
                "List the points in order around the outline."
            )
    if len(loop) < 3 or abs(area(points)) < MIN_SIZE * np.ptp(loop, axis=0).max():
        return "lie on one line, so they enclose nothing. Add a point off that line."
    return None

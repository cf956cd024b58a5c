"""Splits simple polygons into convex parts."""

import math
from collections.abc import Sequence

import numpy as np

from jostle.components.outline import Point, area, turn

Loop = tuple[Point, ...]
_STRAIGHT = 1e-9
"""The sine of a turn that counts as none."""


def corners_of(points: Sequence[Sequence[float]]) -> Loop:
    """Anticlockwise, without the points that repeat or lie along an edge."""
    given = [(float(point[0]), float(point[1])) for point in points]
    loop = [point for index, point in enumerate(given) if point != given[index - 1]]
    loop = loop if area(loop) >= 0 else loop[::-1]
    after = loop[1:] + loop[:1]
    return tuple(b for index, b in enumerate(loop) if abs(_sine(loop[index - 1], b, after[index])) > _STRAIGHT)


def convex_parts(points: Sequence[Sequence[float]]) -> list[Loop]:
    """Anticlockwise convex polygons that tile one for which `outline_problem` finds nothing, wound either way.

    Hertel and Mehlhorn's way: triangulate, then drop each diagonal that leaves both of its corners convex.
    """
    loop = corners_of(points)
    if len(loop) < 3:
        return []
    if all(turn(loop[index - 2], loop[index - 1], loop[index]) > 0 for index in range(len(loop))):
        return [loop]
    from mapbox_earcut import triangulate_float64

    # Each directed edge of a part leads to the corner that follows it, and to the one before it.
    ahead: dict[tuple[int, int], int] = {}
    behind: dict[tuple[int, int], int] = {}
    for a, b, c in triangulate_float64(np.array(loop), np.array([len(loop)], np.uint32)).reshape(-1, 3).tolist():
        for first, second, third in ((a, b, c), (b, c, a), (c, a, b)):
            ahead[first, second] = behind[first, second] = third
    diagonals = [(a, b) for a, b in ahead if a < b and (b, a) in ahead]
    for a, b in sorted(diagonals, key=lambda edge: -math.dist(loop[edge[0]], loop[edge[1]])):
        joins = (behind[a, b], a, ahead[b, a]), (behind[b, a], b, ahead[a, b])
        if all(_sine(loop[i], loop[j], loop[k]) >= -_STRAIGHT for i, j, k in joins):
            del ahead[a, b], ahead[b, a]
            for before, corner, after in joins:
                ahead[before, corner], behind[corner, after] = after, before
    parts = []
    while ahead:
        edge, part = next(iter(ahead)), []
        while edge in ahead:
            part.append(loop[edge[0]])
            edge = edge[1], ahead.pop(edge)
        parts.append(corners_of(part))
    return [part for part in parts if len(part) > 2]


def _sine(a: Point, b: Point, c: Point) -> float:
    return turn(a, b, c) / (math.dist(a, b) * math.dist(b, c))

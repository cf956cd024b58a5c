"""What a 3D form is in the plane."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from pymunk.autogeometry import to_convex_hull

from jostle.components.spatial import Pose, Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array
from jostle.systems.geometry.convex import Ball, Box, Capsule, Cylinder, Polytope
from jostle.systems.geometry.placed import Form
from jostle.systems.geometry.triangles import TriangleMesh

Point = tuple[float, float]
_RIM_POINTS = 32
_LEANING = 2.0
"""Scenery whose shadow is this many times larger than its slice, such as a tilted floor, is met at the slice."""


class Outline(NamedTuple):
    """A point, a segment or an anticlockwise polygon, swollen by `radius`."""

    points: tuple[Point, ...]
    radius: float
    middle: Point
    inner: float
    """The radius of a circle about `middle` that fits inside."""


@lru_cache(maxsize=512)
def outlines_of(form: Form, pose: Pose, plane: float | None) -> tuple[Outline, ...]:
    """A convex form's shadow along Z, or a mesh's slice at `plane`, which is None for bodies that physics moves."""
    if isinstance(form, TriangleMesh):
        corners = (arrays.rotate(np.array(pose[3:]), form.vertices) + pose[:3])[form.triangles]
        pieces = _slice(corners, pose[2] if plane is None else plane).tolist()
        least = 1e-9 * form.reach
        return tuple(_outline([tuple(a), tuple(b)], 0.0) for a, b in pieces if math.dist(a, b) > least)
    axis = vectors.rotate(pose[3:], (0.0, 1.0, 0.0))
    end_on = math.hypot(axis[0], axis[1]) < 1e-4
    if isinstance(form, Ball) or (isinstance(form, Capsule) and end_on):
        return (_outline([pose[:2]], form.radius),)
    if isinstance(form, Cylinder) and end_on:
        return (_outline([pose[:2]], form.rim),)
    if isinstance(form, Capsule):
        half = form.half_height
        if plane is not None and abs(axis[2]) * half > _LEANING * form.radius:
            half = form.radius / abs(axis[2])
        return (_outline([vectors.add_scaled(pose, axis, side)[:2] for side in (-half, half)], form.radius),)
    points = _corners(form, pose, axis)
    loop = _hull(points)
    if plane is not None and not (_is_upright(form, pose) or _is_prism(points)):
        solid = Polytope(np.array(points))
        cut = _hull(_slice(solid.vertices[solid.triangles], plane).reshape(-1, 2).tolist())
        if len(cut) > 2 and _area(loop) > _LEANING * _area(cut):
            loop = cut
    return (_outline(loop, 0.0),)


def inward_normals(loop: Sequence[Point]) -> list[Point]:
    """Of the edge that leaves each corner."""
    edges = [(bx - ax, by - ay) for (ax, ay), (bx, by) in zip(loop, (*loop[1:], loop[0]), strict=True)]
    return [(-y / math.hypot(x, y), x / math.hypot(x, y)) for x, y in edges]


def _outline(points: Sequence[Point], radius: float) -> Outline:
    x, y = (sum(column) / len(points) for column in zip(*points, strict=True))
    inner = radius
    if len(points) > 2:
        sides = zip(points, inward_normals(points), strict=True)
        inner = min((x - px) * nx + (y - py) * ny for (px, py), (nx, ny) in sides)
    return Outline(tuple(points), radius, (x, y), inner)


def _is_upright(form: Form, pose: Pose) -> bool:
    return not isinstance(form, Polytope) and max(map(abs, vectors.matrix_of(pose[3:])[6:])) > 1 - 1e-8


def _is_prism(points: list[Vec]) -> bool:
    """Along Z, so that every slice is its shadow."""
    return len({z for _, _, z in points}) == 2 and 2 * len({point[:2] for point in points}) == len(points)


def _corners(form: Form, pose: Pose, axis: Vec) -> list[Vec]:
    if isinstance(form, Cylinder):
        across = vectors.unit((axis[1], -axis[0], 0.0))
        deep = vectors.cross(axis, across)
        turns = [math.tau * index / _RIM_POINTS for index in range(_RIM_POINTS)]
        rim = [vectors.add_scaled(vectors.scaled(across, math.cos(turn)), deep, math.sin(turn)) for turn in turns]
        ends = [vectors.add_scaled(pose, axis, side * form.half_height) for side in (-1, 1)]
        return [vectors.add_scaled(end, spoke, form.rim) for end in ends for spoke in rim]
    if isinstance(form, Box):
        return [vectors.to_world(pose, vectors.times(signs, form.half)) for signs in product((-1, 1), repeat=3)]
    assert isinstance(form, Polytope)
    return [vectors.to_world(pose, vertex) for vertex in form.vertices.tolist()]


def _slice(corners: Array, plane: float) -> Array:
    """The (N, 2, 2) segments in which triangles cross a plane."""
    above = corners[:, :, 2] > plane
    triangle, edge = (above != np.roll(above, -1, axis=1)).nonzero()
    start, end = corners[triangle, edge], corners[triangle, (edge + 1) % 3]
    # Working from the lower end gives both triangles of an edge exactly the same point.
    falls = above[triangle, edge][:, None]
    low, high = np.where(falls, end, start), np.where(falls, start, end)
    points: Array = low[:, :2] + (high - low)[:, :2] * ((plane - low[:, 2:]) / (high - low)[:, 2:])
    return points.reshape(-1, 2, 2)


def _hull(points: Iterable[Sequence[float]]) -> list[Point]:
    """pymunk's own hull keeps corners that differ by a rounding error, and their edges have arbitrary normals."""
    loop = [(x, y) for x, y in to_convex_hull([(point[0], point[1]) for point in points] or [(0.0, 0.0)], 0.0)[:-1]]
    least = 1e-7 * _area(loop)
    index = 0
    while index < len(loop) > 3:
        if _area([loop[index - 2], loop[index - 1], loop[index]]) <= least:
            del loop[index - 1]
            index = max(index - 2, 0)
        else:
            index += 1
    return loop


def _area(loop: Sequence[Point]) -> float:
    (x, y), rest = loop[0] if loop else (0.0, 0.0), loop[1:]
    return sum((ax - x) * (by - y) - (ay - y) * (bx - x) for (ax, ay), (bx, by) in pairwise(rest)) / 2

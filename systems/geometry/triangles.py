"""Triangle meshes, with a tree of boxes that numpy descends one whole level at a time."""

from functools import cached_property

import numpy as np

from jostle.components.spatial import Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.geometry.convex import INSIDE, RayHit, Triangle

_FAN = 32
_BRANCHES = np.arange(_FAN)


class TriangleMesh:
    """A surface. Only a `filled` one, which must be closed and wound outwards, has an inside."""

    radius = 0.0
    inner = 0.0

    def __init__(self, vertices: Array, triangles: Slots, *, filled: bool = False) -> None:
        self.vertices, self.triangles, self.filled = vertices, triangles, filled
        lower, upper = vertices.min(axis=0).tolist(), vertices.max(axis=0).tolist()
        self.centre = vectors.mean((lower, upper))
        self.half = vectors.sub(upper, self.centre)
        self.reach = vectors.length(self.centre) + vectors.length(self.half)

    @cached_property
    def corners(self) -> Array:
        """(N, 3, 3)."""
        return self.vertices[self.triangles]

    @cached_property
    def _tree(self) -> tuple[Slots, list[Array]]:
        """The triangles in spatial order, and levels of boxes from coarse to fine, each as lower and upper."""
        boxes = np.concatenate([self.corners.min(axis=1), self.corners.max(axis=1)], axis=1)
        order = _morton_order(boxes[:, :3] + boxes[:, 3:]) if len(boxes) > 512 else np.arange(len(boxes))
        levels = [boxes[order]]
        while len(levels[0]) > 512:
            starts = np.arange(0, len(levels[0]), _FAN)
            parts = np.minimum.reduceat(levels[0][:, :3], starts), np.maximum.reduceat(levels[0][:, 3:], starts)
            levels.insert(0, np.concatenate(parts, axis=1))
        return order, levels

    def along(self, lower: Vec, upper: Vec, travel: Vec | None = None) -> Slots:
        """The triangles whose bounds a box meets, at rest or while it travels."""
        order, levels = self._tree
        found = boxes_met(levels[0], lower, upper, travel).nonzero()[0]
        for level in levels[1:]:
            found = (found[:, None] * _FAN + _BRANCHES).ravel()
            found = found[found < len(level)]
            found = found[boxes_met(level[found], lower, upper, travel)]
        return order[found]

    def pieces(self, indices: Slots) -> list[Triangle]:
        return [Triangle(tuple(a), tuple(b), tuple(c)) for a, b, c in self.corners[indices].tolist()]

    def support(self, x: float, y: float, z: float) -> Vec:
        x, y, z = self.vertices[self.vertices.dot((x, y, z)).argmax()].tolist()
        return (x, y, z)

    def contains(self, point: Vec) -> bool:
        """By winding number, which has no unlucky directions."""
        if not self.filled or any(abs(p - c) > h for p, c, h in zip(point, self.centre, self.half, strict=True)):
            return False
        spokes = self.corners - point
        spokes /= np.maximum(np.linalg.norm(spokes, axis=2, keepdims=True), 1e-30)
        a, b, c = spokes[:, 0], spokes[:, 1], spokes[:, 2]
        cosines = 1 + arrays.dot(a, b) + arrays.dot(b, c) + arrays.dot(c, a)
        return bool(abs(np.arctan2(arrays.dot(a, arrays.cross(b, c)), cosines).sum()) > np.pi)

    def ray(self, origin: Vec, travel: Vec) -> RayHit | None:
        if self.contains(origin):
            return INSIDE
        hits = (piece.ray(origin, travel) for piece in self.pieces(self.along(origin, origin, travel)))
        return min(filter(None, hits), default=None)


def boxes_met(boxes: Array, lower: Vec, upper: Vec, travel: Vec | None = None) -> Mask:
    """Which of some (N, 6) boxes a box meets."""
    near, far = boxes[:, :3] - upper, boxes[:, 3:] - lower
    if travel is None:
        met: Mask = np.maximum(near, -far).max(axis=1) <= 1e-9
        return met
    return entry_fractions(near, far, travel) <= 1


def entry_fractions(near: Array, far: Array, travel: Vec) -> Array:
    """Where a segment from zero enters each box; infinity for a miss."""
    rates = [1 / part if abs(part) > 1e-100 else 1e100 for part in travel]
    first, second = (near - 1e-7) * rates, (far + 1e-7) * rates
    enter = np.minimum(first, second).max(axis=1, initial=0.0)
    return np.where(enter <= np.maximum(first, second).min(axis=1, initial=1.0), enter, np.inf)


def _morton_order(points: Array) -> Slots:
    shifted = points - points.min(axis=0)
    cells = (shifted * (1023 / max(float(shifted.max()), 1e-30))).astype(np.int64)
    for shift, mask in ((16, 0x030000FF), (8, 0x0300F00F), (4, 0x030C30C3), (2, 0x09249249)):
        cells = (cells | cells << shift) & mask
    order: Slots = (cells[:, 0] | cells[:, 1] << 1 | cells[:, 2] << 2).argsort(kind="stable")
    return order

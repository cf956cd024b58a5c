"""A convex piece of the world, as one character's capsule sees it."""

import math
from typing import NamedTuple

from jostle.components.spatial import UP, ZERO, Vec
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import Box, Capsule, Convex
from jostle.systems.geometry.placed import Placed
from jostle.systems.geometry.segments import Nearest, nearest_to_segment
from jostle.systems.geometry.separation import separation
from jostle.systems.physics.solid import Solid

SKIN = 1 / 300
"""The gap that a capsule keeps, as a share of its radius."""
_DYNAMIC_SKIN = 1 / 30
"""Wider for what forces move: to an engine the capsule is infinitely heavy, so it must not be the one to touch."""
_NO_SIDE = (*UP, math.inf)

Point = tuple[float, float]
Edge = tuple[Point, Point]
"""Seen from above."""


class Hit(NamedTuple):
    solid: Solid
    point: Vec
    normal: Vec
    """Towards the capsule."""
    distance: float


class Obstacle:
    """Remembers the plane from its last measurement.

    Distance from a convex piece is never less than distance from that plane, so most tests end with a dot product.
    """

    __slots__ = (
        *("_along", "_at", "_upright", "_on_core", "capsule", "clear_above", "distance", "edges"),
        *("normal", "offset", "piece", "side", "skin", "solid", "top", "up"),
    )

    def __init__(self, solid: Solid, piece: Placed[Convex], capsule: Placed[Convex], half_axis: Vec) -> None:
        self.solid, self.piece, self.capsule = solid, piece, capsule
        self.skin = capsule.form.radius * (_DYNAMIC_SKIN if solid.motion == "dynamic" else SKIN)
        self._along = piece.direction_in((2 * half_axis[0], 2 * half_axis[1], 2 * half_axis[2]))
        (x, y, z), form = self._along, piece.form
        self._upright = form.half if type(form) in (Box, Capsule) and x == z == 0 < y else None
        """Half the size of the piece's core, if that is a box or a line, and stands as the capsule does."""
        self._at: Vec | None = None
        self._on_core = ZERO
        self.distance, self.normal, self.offset = 0.0, UP, math.inf
        self.clear_above = math.inf
        """A second, level plane: the height of the capsule's centre above which it cannot touch."""
        self.side = _NO_SIDE
        """A third, for patches alone, so that a measurement for a contact report cannot change how one ends."""
        self.up, self.top = ZERO, 0.0
        """The last direction in which its height was asked for, and that height."""
        self.edges: list[Edge] | None = None
        """Of its face at that height, once they are known."""

    def shift_to(self, piece: Placed[Convex]) -> None:
        """For a piece that has moved without turning. Its plane goes with it."""
        (x, y, z), (x0, y0, z0), (nx, ny, nz) = piece.position, self.piece.position, self.normal
        self.offset += nx * (x - x0) + ny * (y - y0) + nz * (z - z0)
        self.piece, self._at, self.up, self.side = piece, None, ZERO, _NO_SIDE

    def holds(self) -> bool:
        """Whether it is solid to the capsule, as last measured."""
        return True

    def measure(self, position: Vec) -> float:
        """The gap with the capsule's centre at `position`. Also sets `normal`."""
        if position is self._at:
            return self.distance
        piece, along = self.piece, self._along
        (a, b, c, d, e, f, g, h, i), (px, py, pz) = piece.matrix, piece.position
        x, y, z = position[0] - px, position[1] - py, position[2] - pz
        x, y, z = start = (
            a * x + d * y + g * z - along[0] / 2,
            b * x + e * y + h * z - along[1] / 2,
            c * x + f * y + i * z - along[2] / 2,
        )
        if self._upright:
            # Where several points are as near: the lowest on a box, and the capsule's middle on another.
            (hx, hy, hz), low, high = self._upright, y, y + along[1]
            y = -hy if hx else (low + high) / 2
            y = hy if y > hy else -hy if y < -hy else y
            y = high if y > high else low if y < low else y
            points: Nearest | None = (
                (x, y, z),
                (
                    hx if x > hx else -hx if x < -hx else x,
                    hy if y > hy else -hy if y < -hy else y,
                    hz if z > hz else -hz if z < -hz else z,
                ),
            )
        else:
            points = nearest_to_segment(piece.form, start, along)
        if points and (apart := math.dist(*points)) > 1e-7:
            (x, y, z), self._on_core = points
            px, py, pz = self._on_core
            x, y, z = (x - px) / apart, (y - py) / apart, (z - pz) / apart
            self.normal = (a * x + b * y + c * z, d * x + e * y + f * z, g * x + h * y + i * z)
            self.distance = apart - piece.form.radius - self.capsule.form.radius
        elif gap := separation(self.capsule.moved_to(position), piece):
            self.distance, self.normal = gap.distance, gap.normal
            self._on_core = piece.point_in(vectors.add_scaled(gap.on_b, gap.normal, -piece.form.radius))
        x, y, z = self.normal
        self._at, self.offset = position, x * position[0] + y * position[1] + z * position[2] - self.distance
        return self.distance

    def within(self, position: Vec, gap: float) -> bool:
        x, y, z = self.normal
        return (
            x * position[0] + y * position[1] + z * position[2] - self.offset < gap
            and self.measure(position) < gap
            and self.holds()
        )

    def hit(self) -> Hit:
        """As last measured."""
        point = self.piece.point_out(self._on_core)
        if radius := self.piece.form.radius:
            point = vectors.add_scaled(point, self.normal, radius)
        return tuple.__new__(Hit, (self.solid, point, self.normal, self.distance))

    def time_of_impact(self, position: Vec, travel: Vec, limit: float) -> float | None:
        """The fraction of a move at which the gap closes to the skin.

        A move that keeps half of the skin passes, which is why the seams of a flat floor catch nothing.
        """
        skin, fraction, at = self.skin, 0.0, position
        (x, y, z), (dx, dy, dz) = position, travel
        for _ in range(24):
            gap = self.measure(at)
            nx, ny, nz = self.normal
            closing = -(nx * dx + ny * dy + nz * dz)
            if closing <= skin * 1e-6 or closing * (limit - fraction) <= gap - skin / 2:
                return None
            if gap <= skin * 1.25:
                break
            fraction += (gap - skin) / closing
            if fraction > limit:
                return None
            at = (x + dx * fraction, y + dy * fraction, z + dz * fraction)
        return fraction

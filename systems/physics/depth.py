"""How colliders lie along Z, which decides whether a plane can stand in for space."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from jostle.components.spatial import ORIGIN, UP, Pose, Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.geometry.convex import Box, Cylinder, Polytope
from jostle.systems.geometry.placed import Form
from jostle.systems.geometry.triangles import TriangleMesh
from jostle.systems.physics.filters import Filters
from jostle.systems.physics.solid import Part, Solid
from jostle.systems.world.node import Node

Z_TOLERANCE = 1e-4
"""Colliders that overlap in Z by less than this are flush, and miss each other."""
_SQUARE = 1e-4
_DIGITS = 6


class Depth(NamedTuple):
    near: float
    far: float
    centre: float
    prism: bool
    """Whether every slice along Z is the same."""

    def meets(self, other: "Depth") -> bool:
        overlap = min(self.far, other.far) - max(self.near, other.near)
        return overlap > Z_TOLERANCE or self.near < other.centre < self.far or other.near < self.centre < other.far


def depth_of(part: Part, pose: Pose) -> Depth:
    """Of one part of a solid at a pose."""
    if part.offset is not ORIGIN:
        pose = vectors.compose(pose, part.offset)
    x, y, z = vectors.matrix_of(pose[3:])[6:]
    near, far, centre, prism = _along(part.form, (round(x, 9), round(y, 9), round(z, 9)))
    return Depth(near + pose[2], far + pose[2], centre + pose[2], prism)


def sheet_breadth(solid: Solid, part: Part) -> float:
    """Half the width of a 2D shape that is over twice as wide as it is deep, as in a game in pixels. Else zero."""
    form, planar = part.form, solid.node.world.physics.dimensions == 2 and (solid.lock_2d or not solid.dynamic)
    if not planar or not isinstance(form, Box | Cylinder | Polytope):
        return 0.0
    breadth, axis = (form.rim, UP) if isinstance(form, Cylinder) else (min(form.half[:2]), (0.0, 0.0, 1.0))
    broad = breadth > 2 * form.inner and abs(vectors.rotate(part.offset[3:], axis)[2]) > 1 - _SQUARE
    return breadth if broad and (depth := depth_of(part, ORIGIN)).prism and breadth > depth.far - depth.near else 0.0


@lru_cache(maxsize=1024)
def _along(form: Form, axis: Vec) -> Depth:
    near = vectors.dot(form.support(*vectors.negated(axis)), axis) - form.radius
    far = vectors.dot(form.support(*axis), axis) + form.radius
    if isinstance(form, Box):
        prism = sorted(map(abs, axis))[1] < _SQUARE
    elif isinstance(form, Cylinder):
        prism = max(abs(axis[0]), abs(axis[2])) < _SQUARE
    else:
        prism = isinstance(form, Polytope | TriangleMesh) and _is_extruded(form, axis, near, far)
    return Depth(near, far, 0.0 if near < 0 < far else (near + far) / 2, prism)


def _is_extruded(form: Polytope | TriangleMesh, axis: Vec, near: float, far: float) -> bool:
    """Every face is a cap or runs along the axis, and the sides cover the same length from end to end."""
    corners = form.vertices[form.triangles]
    normals = arrays.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas, heights = np.linalg.norm(normals, axis=1) / 2, np.sort(corners @ axis, axis=1)
    epsilon = _SQUARE * (far - near)
    sides = (heights[:, 2] > near + epsilon) & (heights[:, 0] < far - epsilon)
    if not sides.any() or (np.abs(normals[sides] @ axis) > 2 * _SQUARE * areas[sides]).any():
        return False
    low, middle, high = heights[sides].T
    widest = 2 * areas[sides] / np.maximum(high - low, 1e-30)
    lengths = []
    for level in near + (far - near) * np.array((0.013, 0.26, 0.51, 0.74, 0.987)):
        rising, falling = (level - low) / np.maximum(middle - low, 1e-30), (high - level) / (high - middle + 1e-30)
        lengths.append(widest @ np.clip(np.minimum(rising, falling), 0, 1))
    return bool(np.ptp(lengths) <= 1e-3 * max(lengths))


class _Profile(NamedTuple):
    """Solids with equal profiles clash with the same others."""

    near: float
    far: float
    centre: float
    prism: bool
    dynamic: bool
    filtering: tuple[int, int, int | None, int]


class Depths:
    """Finds two colliders that overlap in Z in a way that their outlines do not tell."""

    def __init__(self, filters: Filters) -> None:
        self._filters = filters
        self._profiles_of: dict[Node, tuple[_Profile, ...]] = {}
        self._holders: dict[_Profile, dict[Node, Solid]] = {}
        self._table = np.zeros((16, 5))
        self._rows: dict[_Profile, int] = {}
        self._listed: list[_Profile] = []

    def forget(self, node: Node) -> None:
        for profile in self._profiles_of.pop(node, ()):
            del self._holders[profile][node]
            if not self._holders[profile]:
                del self._holders[profile]
                row, last = self._rows.pop(profile), self._listed.pop()
                if last != profile:
                    self._listed[row], self._rows[last], self._table[row] = last, row, last[:5]

    def note(self, solids: Iterable[Solid]) -> tuple[Solid, Solid] | None:
        """Takes in new and moved solids, and then returns two that clash, if those brought any about."""
        unchecked = []
        for solid in solids:
            profiles = _profiles(solid)
            if profiles != self._profiles_of.get(solid.node):
                self.forget(solid.node)
                self._profiles_of[solid.node] = profiles
                for profile in profiles:
                    if profile not in self._holders:
                        self._list(profile)
                    self._holders[profile][solid.node] = solid
                    # A second holder may clash with another part of the first, which did not count so far.
                    if len(self._holders[profile]) <= 2:
                        unchecked.append((solid, profile))
        for solid, profile in unchecked:
            for other in self._clashing(profile):
                if other.node is not solid.node and self._filters.collide(solid, other):
                    return solid, other
        return None

    def _list(self, profile: _Profile) -> None:
        row = self._rows[profile] = len(self._listed)
        if row == len(self._table):
            self._table = np.concatenate([self._table, self._table])
        self._table[row], self._holders[profile] = profile[:5], {}
        self._listed.append(profile)

    def _clashing(self, own: _Profile) -> Iterator[Solid]:
        near, far, centre, prism, dynamic = self._table[: len(self._listed)].T
        clashes = (np.minimum(far, own.far) - np.maximum(near, own.near) > Z_TOLERANCE) & (
            abs(centre - own.centre) > Z_TOLERANCE
        )
        clashes &= ~((prism > 0) & (near < own.centre) & (own.centre < far))
        if own.prism:
            clashes &= ~((own.near < centre) & (centre < own.far))
        if not own.dynamic:
            clashes &= dynamic > 0
        for row in clashes.nonzero()[0].tolist():
            yield from islice(self._holders[self._listed[row]].values(), 2)


def _profiles(solid: Solid) -> tuple[_Profile, ...]:
    pose, filtering = solid.node.pose, (solid.category, solid.mask, solid.group, solid.sub_group)
    found = {}
    for part in solid.parts:
        *lengths, prism = depth_of(part, pose)
        near, far, centre = (round(length, _DIGITS) for length in lengths)
        found[_Profile(near, far, centre, bool(prism), solid.dynamic, filtering)] = True
    return tuple(found)

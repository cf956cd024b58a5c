"""Turns colliders into triangles on the grid, sorted into what the height field and the walls need."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from jostle.systems.base import arrays
from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.features.navigation.colliders import Piece
from jostle.systems.features.navigation.profile import RADIUS, Profile
from jostle.systems.geometry.convex import Box, Cylinder, Polytope
from jostle.systems.geometry.placed import Form
from jostle.systems.geometry.triangles import TriangleMesh

DEPTH = 4 * RADIUS
"""How far a 2D shape reaches to either side of its plane, on the grid."""
_BOX_FACES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
_BOX = _BOX_FACES[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
_FEW = 256
_ROUNDNESS = 0.1
"""How far a facet may be from the curve that it stands for, in cells."""


class Surfaces(NamedTuple):
    faces: Array
    """(N, 3, 3): all that are not vertical."""
    sides: Array
    """For each face: 1 where a ray that goes up enters a solid, -1 where it leaves one, and 0 on a sheet."""
    ledges: Mask
    """For each face: whether it is solid only from above."""
    walls: Array
    """(N, 3, 3): the steep faces, and as triangles without area, the edges at which gentle ones end."""


class Shape:
    """The surfaces of one piece."""

    def __init__(self, piece: Piece, profile: Profile) -> None:
        placed = piece.placed()
        vertices, triangles = _triangles_of(piece.form, profile.cell)
        vertices = vertices @ np.reshape(placed.matrix, (3, 3)).T + placed.position
        sheet = isinstance(piece.form, TriangleMesh) and not piece.form.filled
        if profile.view == "3d":
            self.surfaces = _sorted(profile.rows_to_grid(vertices)[triangles], sheet, profile, type(piece.form) is Box)
        else:
            groups = vertices[triangles] if isinstance(piece.form, TriangleMesh) else vertices[None]

            depths = groups[:, :, 2] - profile.plane
            met = (np.abs(depths).min(axis=1) < profile.radius) | (depths.min(axis=1) * depths.max(axis=1) < 0)
            prisms = [np.zeros((0, 3, 3)), *(_prism(group, profile) for group in groups[met])]
            self.surfaces = _sorted(np.concatenate(prisms), False, profile, profile.view == "top")
        if piece.one_way and profile.view != "top":
            tops = self.surfaces.faces[self.surfaces.sides <= 0]
            self.surfaces = Surfaces(tops, np.zeros(len(tops)), np.ones(len(tops), bool), tops[:0])
        self._trees = [_tree(self.surfaces.faces), _tree(self.surfaces.walls)]

    def faces_within(self, x0: float, z0: float, x1: float, z1: float) -> int:
        """An estimate, from a sample of them."""
        x, _, z = self.surfaces.faces[_FEW::_FEW, 0].T
        return _FEW * int(np.count_nonzero((x >= x0) & (x <= x1) & (z >= z0) & (z <= z1)))

    def within(self, x0: float, z0: float, x1: float, z1: float) -> Surfaces:
        """At least those over a rectangle."""
        if not any(self._trees):
            return self.surfaces
        faces, walls = (
            np.sort(tree.along((x0, -1e300, z0), (x1, 1e300, z1))) if tree else slice(None) for tree in self._trees
        )
        return Surfaces(
            self.surfaces.faces[faces],
            self.surfaces.sides[faces],
            self.surfaces.ledges[faces],
            self.surfaces.walls[walls],
        )


def joined(parts: list[Surfaces]) -> Surfaces:
    return Surfaces(*map(np.concatenate, zip(*parts, strict=True)))


def level_ground(x0: float, z0: float, x1: float, z1: float) -> Surfaces:
    """The floor of the top view, where there is no collider to stand on."""
    face = [(x0 - 1, 0, z0 - 1), (3 * x1 - 2 * x0, 0, z0 - 1), (x0 - 1, 0, 3 * z1 - 2 * z0)]
    return Surfaces(np.array([face], float), np.zeros(1), np.zeros(1, bool), np.zeros((0, 3, 3)))


def normals_of(corners: Array) -> Array:
    normals = arrays.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return normals / np.maximum(arrays.lengths(normals), 1e-300)[:, None]


def _tree(corners: Array) -> TriangleMesh | None:
    if len(corners) <= _FEW:
        return None
    return TriangleMesh(corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3))


def _sorted(corners: Array, sheet: bool, profile: Profile, boxed: bool) -> Surfaces:
    up = normals_of(corners)[:, 1]
    steep, sloping = np.abs(up) < profile.min_ground_y, np.abs(up) > 1e-7
    walls = corners[steep]
    # An upright box has a wall along every edge already.
    if not (boxed and sloping.sum() == (~steep).sum() and steep.any()):
        gentle = np.where(up[:, None, None] > 0, corners, corners[:, ::-1])[~steep]
        walls = np.concatenate([walls, _outline(gentle, walls)])
    sides = np.zeros(sloping.sum()) if sheet else -np.sign(up[sloping])
    return Surfaces(corners[sloping], sides, np.zeros(len(sides), bool), walls)


def _outline(gentle: Array, steep: Array) -> Array:
    """The edges beyond which no face goes on. The gentle faces must all be wound the same way, seen from above."""
    points = np.concatenate([gentle, steep]).reshape(-1, 3)
    rounded = np.round(points * 256) + 0.0
    starts = np.unique(rounded.view("V24").ravel(), return_inverse=True)[1].reshape(-1, 3)
    ends, count, size = starts[:, [1, 2, 0]], len(gentle), len(points)
    forward, back = starts * size + ends, ends * size + starts
    lone = ~np.isin(forward[:count], np.concatenate([back, forward[count:]]))
    a, b = gentle[lone], gentle[:, [1, 2, 0]][lone]
    return np.stack([a, b, b], axis=1)


def _triangles_of(form: Form, cell: float) -> tuple[Array, Slots]:
    """Wound outwards."""
    if isinstance(form, Polytope | TriangleMesh):
        return form.vertices, form.triangles
    if isinstance(form, Box):
        return arrays.CORNERS * form.half, _BOX
    radius, half = form.rim if isinstance(form, Cylinder) else form.radius, form.half[1]
    sides = 4 * min(max(math.ceil(math.pi / 4 * math.sqrt(radius / cell / (2 * _ROUNDNESS))), 2), 32)
    # The facets lie outside the curve, or a gap between two round shapes would seem wider than it is.
    radius /= math.cos(math.pi / sides) ** (1 if isinstance(form, Cylinder) else 2)
    if isinstance(form, Cylinder):
        rings = [(0.0, -half), (radius, -half), (radius, half), (0.0, half)]
    else:
        angles = np.linspace(0, math.pi / 2, sides // 4 + 1).tolist()
        cap = [(radius * math.cos(angle), half + radius * math.sin(angle)) for angle in angles]
        rings = [*((reach, -y) for reach, y in reversed(cap)), *cap[0 if half else 1 :]]
    turns = np.arange(sides) * (math.tau / sides)
    reach, y = np.array(rings).T[:, :, None]
    vertices = np.stack(np.broadcast_arrays(reach * np.cos(turns), y, -reach * np.sin(turns)), axis=2)
    return vertices.reshape(-1, 3), _lathe(len(rings), sides)


@cache
def _lathe(rings: int, sides: int) -> Slots:
    """Joins rings of points, of which the first and the last are poles."""
    a = np.arange((rings - 1) * sides).reshape(-1, sides)
    b = np.roll(a, -1, axis=1)
    lower, upper = np.stack([a, b, b + sides], axis=2)[1:], np.stack([a, b + sides, a + sides], axis=2)[:-1]
    return np.concatenate([lower.reshape(-1, 3), upper.reshape(-1, 3)])


def _prism(points: Array, profile: Profile) -> Array:
    """The triangles of what some points cover in XY, made deep on the grid."""
    placed, across = profile.rows_to_grid(points), 1 if profile.view == "side" else 2
    flat = placed[:, [0, across]]
    if profile.view == "top":
        # The capsule lies along Y. Lengthening each obstacle by as much leaves a disc to find the way for.
        shift = (0, max(profile.height / 2 - profile.radius, 0) / profile.cell)
        flat = np.concatenate([flat - shift, flat + shift])
    loop = _convex_loop(sorted(set(map(tuple, flat.round(9).tolist()))))
    count = len(loop)
    vertices = np.empty((2, count, 3))
    vertices[:, :, [0, across]], vertices[:, :, 3 - across] = loop, ((-DEPTH,), (DEPTH,))
    triangles = [face for n in range(1, count - 1) for face in ((0, n + 1, n), (count, count + n, count + n + 1))]
    for a in range(count):
        b = (a + 1) % count
        triangles += [(a, b, count + b), (a, count + b, count + a)]
    corners: Array = vertices.reshape(-1, 3)[np.array(triangles)]
    return corners if profile.view == "side" else corners[:, ::-1]


def _convex_loop(points: list[tuple[float, ...]]) -> list[tuple[float, ...]]:
    """Andrew's monotone chain, over sorted points. The loop runs anticlockwise."""
    loop: list[tuple[float, ...]] = []
    for run in (points, points[::-1]):
        chain: list[tuple[float, ...]] = []
        for x, y in run:
            while len(chain) > 1:
                (ax, ay), (bx, by) = chain[-2:]
                if (bx - ax) * (y - ay) > (by - ay) * (x - ax):
                    break
                chain.pop()
            chain.append((x, y))
        loop += chain[:-1]
    return loop or points

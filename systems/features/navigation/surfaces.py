"""Turns colliders into triangles on the grid, sorted into what the height field and the walls need."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jostle.systems.base import arrays
from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.features.navigation.colliders import Piece
from jostle.systems.features.navigation.profile import RADIUS, Profile
from jostle.systems.features.navigation.work import Baking
from jostle.systems.geometry.convex import Box, Cylinder, Polytope
from jostle.systems.geometry.placed import Form
from jostle.systems.geometry.triangles import TriangleMesh

DEPTH = 4 * RADIUS
"""How far a 2D shape reaches to either side of its plane, on the grid."""
_BOX_FACES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
_BOX = _BOX_FACES[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
_FEW, _SAMPLE = 256, 61
_BLOCK, _FLAT_BLOCK = 2048, 12
"""Triangles of a mesh that are placed in one stage. In 2D each becomes a prism."""
_Keys = NDArray[np.uint64]
_NO_FACES = np.zeros((0, 3, 3))
_MIX = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)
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
    """The surfaces of one piece. A large mesh is sorted only where a square asks, so no stage grows with its size."""

    def __init__(self, piece: Piece, profile: Profile) -> None:
        self._piece, self._profile, self._placed = piece, profile, piece.placed()
        self._vertices, self._triangles = _triangles_of(piece.form, profile.cell)
        self._in_blocks = profile.view == "3d" or isinstance(piece.form, TriangleMesh)
        """In 2D, a convex form is one prism."""
        self._blocks: list[_Block] = []
        self._bounds: Array = np.zeros((0, 4))
        """A row for each block."""
        self._whole: Surfaces | None = None

    def prepare(self) -> Baking[None]:
        """It costs the same whether or not another mesh has had it prepared."""
        count, flat = len(self._triangles), self._profile.view != "3d"
        size = count if not self._in_blocks else _FLAT_BLOCK if flat else _BLOCK
        for number, start in enumerate(range(0, count, size)):
            if number == len(self._blocks):
                self._blocks.append(_Block.of(self._on_grid(self._triangles[start : start + size])))
            yield 100 + (6 if flat else 0.25) * len(self._blocks[number].corners) + 100 * flat
        self._bounds = np.array([block.bounds.min(axis=1, initial=np.inf) for block in self._blocks])
        if sum(len(block.corners) for block in self._blocks) <= _FEW:
            self._whole = yield from self._sorted([block.corners for block in self._blocks])

    def faces_within(self, x0: float, z0: float, x1: float, z1: float) -> int:
        """An estimate, from a sample of them."""
        limits = np.array([[x1], [z1], [-x0], [-z0]])
        blocks = () if self._whole else self._blocks_in(limits)
        return _SAMPLE * sum(int((block.bounds[:, ::_SAMPLE] <= limits).all(axis=0).sum()) for block in blocks)

    def within(self, x0: float, z0: float, x1: float, z1: float) -> Baking[Surfaces]:
        """At least those over a rectangle. Where a mesh is cut off, its outline is false, but that lies outside."""
        if self._whole:
            yield 5
            return self._whole
        limits, found = np.array([[x1 + 1], [z1 + 1], [1 - x0], [1 - z0]]), []
        for block in self._blocks_in(limits):
            found.append(block.corners[(block.bounds <= limits).all(axis=0)])
            yield 30
        return (yield from self._sorted(found))

    def _blocks_in(self, limits: Array) -> list["_Block"]:
        return [self._blocks[index] for index in np.flatnonzero((self._bounds <= limits.T).all(axis=1)).tolist()]

    def _on_grid(self, triangles: Slots) -> Array:
        profile, placed = self._profile, self._placed
        turn = np.reshape(placed.matrix, (3, 3)).T
        points = self._vertices.take(triangles.ravel(), axis=0) if self._in_blocks else self._vertices
        points = points @ turn + placed.position
        if profile.view == "3d":
            return profile.rows_to_grid(points).reshape(-1, 3, 3)
        groups = points.reshape(-1, 3, 3) if self._in_blocks else points[None]
        depths = groups[:, :, 2] - profile.plane
        met = (np.abs(depths).min(axis=1) < profile.radius) | (depths.min(axis=1) * depths.max(axis=1) < 0)
        return np.concatenate([_NO_FACES, *(_prism(group, profile) for group in groups[met])])

    def _sorted(self, parts: list[Array]) -> Baking[Surfaces]:
        form, view = self._piece.form, self._profile.view
        sheet = view == "3d" and isinstance(form, TriangleMesh) and not form.filled
        boxed = view == "top" or (view == "3d" and type(form) is Box)
        surfaces = yield from _sorted(np.concatenate([_NO_FACES, *parts]), sheet, self._profile, boxed)
        if self._piece.one_way and view != "top":
            tops = surfaces.faces[surfaces.sides <= 0]
            return Surfaces(tops, np.zeros(len(tops)), np.ones(len(tops), bool), tops[:0])
        return surfaces


class _Block(NamedTuple):
    corners: Array
    bounds: Array
    """A column for each triangle: its least X and Z, then its most, negated."""

    @classmethod
    def of(cls, corners: Array) -> "_Block":
        a, b, c = corners[:, :, ::2].transpose(1, 2, 0)
        return cls(corners, np.concatenate([np.minimum(np.minimum(a, b), c), -np.maximum(np.maximum(a, b), c)]))


def joined(parts: list[Surfaces]) -> Surfaces:
    return Surfaces(*map(np.concatenate, zip(*parts, strict=True)))


def level_ground(x0: float, z0: float, x1: float, z1: float) -> Surfaces:
    """The floor of the top view, where there is no collider to stand on."""
    face = [(x0 - 1, 0, z0 - 1), (3 * x1 - 2 * x0, 0, z0 - 1), (x0 - 1, 0, 3 * z1 - 2 * z0)]
    return Surfaces(np.array([face], float), np.zeros(1), np.zeros(1, bool), np.zeros((0, 3, 3)))


def normals_of(corners: Array) -> Array:
    normals = arrays.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return normals / np.maximum(arrays.lengths(normals), 1e-300)[:, None]


def _sorted(corners: Array, sheet: bool, profile: Profile, boxed: bool) -> Baking[Surfaces]:
    parts, outlines = [], []
    for start in range(0, len(corners) or 1, _BLOCK):
        block = corners[start : start + _BLOCK]
        up = normals_of(block)[:, 1]
        steep, sloping = np.abs(up) < profile.min_ground_y, np.abs(up) > 1e-7
        sides = np.zeros(sloping.sum()) if sheet else -np.sign(up[sloping])
        parts.append(Surfaces(block[sloping], sides, np.zeros(len(sides), bool), block[steep]))
        # An upright box has a wall along every edge already.
        if not (boxed and sloping.sum() == (~steep).sum() and steep.any() and len(corners) <= _BLOCK):
            outlines.append(_outline(np.where(up[:, None, None] > 0, block, block[:, ::-1])[~steep], block[steep]))
        yield 250 + 0.6 * len(block)
    surfaces = joined(parts)
    if not outlines:
        return surfaces
    edges, keys = np.concatenate([each[0] for each in outlines]), np.concatenate([each[1] for each in outlines])
    for _, _, continued in outlines if outlines[1:] else ():
        lone = _missing(keys, continued)
        edges, keys = edges[lone], keys[lone]
        yield 30 + 0.1 * len(lone)
    return surfaces._replace(walls=np.concatenate([surfaces.walls, edges]))


def _outline(gentle: Array, steep: Array) -> tuple[Array, _Keys, _Keys]:
    """The edges beyond which no face goes on, and their keys; then the keys of all that these faces would continue.

    The gentle faces must all be wound the same way, seen from above.
    """
    # A corner is known by a 64-bit hash of its place, which sorts several times as fast as the place does.
    starts = np.round(np.concatenate([gentle, steep]) * 256).astype(np.int64).view(np.uint64) @ _MIX
    starts ^= starts >> 29
    ends, count = starts[:, [1, 2, 0]], len(gentle)
    forward, back = starts * _MIX[0] + ends, ends * _MIX[0] + starts
    continued = np.sort(np.concatenate([back, forward[count:]]), axis=None)
    lone = _missing(forward[:count], continued)
    a, b = gentle[lone], gentle[:, [1, 2, 0]][lone]
    return np.stack([a, b, b], axis=1), forward[:count][lone], continued


def _missing(keys: _Keys, among: _Keys) -> Mask:
    missing: Mask = among.take(among.searchsorted(keys), mode="clip") != keys
    return missing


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

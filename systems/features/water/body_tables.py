"""What water needs to know of each dynamic body, as tables. A body is added when it first comes near water."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jostle.systems.base import vectors
from jostle.systems.base.arrays import CORNERS, Array, Slots
from jostle.systems.geometry.convex import Ball, Box, Capsule, Convex, Cylinder, Polytope
from jostle.systems.physics.broadphase import local_box
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.solids import Solids

Rows = NDArray[np.void]
FACETED, BOX, AXIAL, BALL = range(4)
_UNKNOWN, _NOT_DYNAMIC = -1, -2
_TRIANGLES_A_ROW = 16
"""This many triangles count as one row, in deciding when to drop stale rows."""

_BODY = np.dtype(
    [
        *(("mass", float), ("volume", float), ("gravity_factor", float), ("centre", float, 3), ("half", float, 3)),
        # About the principal axes: the moments, and the squared distance of the farthest point from each.
        *(("axes", float, (3, 3)), ("inertia", float, 3), ("leverage", float, 3)),
        # Along the world's axes: 1 where the body may move or turn, 0 where it is locked.
        *(("moves", float, 3), ("turns", float, 3)),
        *(("start", np.intp), ("count", np.intp)),
    ]
)
_PART = np.dtype(
    [
        # From the body's centre of mass to the part's centroid, and from the part's axes to the body's.
        *(("arm", float, 3), ("turn", float, (3, 3)), ("volume", float)),
        *(("middle", float, 3), ("half", float, 3), ("radius", float)),
        # Its outline's area is made of flat faces, a ball, and a tube along Y.
        *(("faces", float, 3), ("disc", float), ("tube", float)),
        # Its rows among the meshes, which are stretched to its size.
        *(("kind", np.intp), ("start", np.intp), ("count", np.intp), ("stretch", float, 3), ("mesh_volume", float)),
    ]
)


class BodyTables:
    def __init__(self, solids: Solids) -> None:
        self._solids = solids
        self._row_of: Slots = solids.world.state.column(self, "_row_of", dtype=np.intp, fill=_UNKNOWN, reset=False)
        self._clear()
        solids.listeners.append(self._solid_changed)

    def rows_for(self, slots: Slots) -> Slots:
        """Each solid's row in `bodies`; negative where it is no dynamic rigid body."""
        if self._stale > 256 + (len(self.parts) + len(self.meshes) // _TRIANGLES_A_ROW) // 2:
            self._clear()
        new = slots[self._row_of[slots] == _UNKNOWN]
        if len(new):
            self._row_of[new] = _NOT_DYNAMIC
            solids = map(self._solids.by_slot.__getitem__, np.unique(new).tolist())
            self._add([solid for solid in solids if solid.dynamic])
        return self._row_of[slots]

    def _clear(self) -> None:
        self.bodies: Rows = np.zeros(0, _BODY)
        self.parts: Rows = np.zeros(0, _PART)
        self.meshes: Array = np.zeros((0, 3, 3))
        """The triangles of shapes, about their centroids."""
        self._mesh_rows: dict[object, tuple[int, int, float]] = {}
        self.offset_parts = False
        """Whether any part is turned in its body, or is off its centre of mass."""
        self._stale = 0
        self._row_of[:] = _UNKNOWN

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        if solid := new or old:
            if (row := self._row_of[solid.slot]) >= 0:
                start, count = self.bodies["start"][row], self.bodies["count"][row]
                self._stale += int(count + self.parts["count"][start : start + count].sum() // _TRIANGLES_A_ROW)
            self._row_of[solid.slot] = _UNKNOWN

    def _add(self, solids: list[Solid]) -> None:
        bodies, meshes = [], [self.meshes]
        parts: list[tuple[Any, ...]] = []
        for row, solid in enumerate(solids, len(self.bodies)):
            self._row_of[solid.slot] = row
            start, volume = len(self.parts) + len(parts), 0.0
            for form, offset, *_ in solid.parts:
                if isinstance(form, Convex):
                    volume += form.volume
                    arm = vectors.sub(vectors.to_world(offset, form.centroid), solid.mass.centre)
                    self.offset_parts |= any(arm) or any(offset[3:6])
                    box = (vectors.sub(form.centre, form.centroid), form.half, form.radius)
                    surface = (*_areas(form), *self._mesh(form, meshes))
                    parts.append((arm, _matrix(offset[3:]), form.volume, *box, *surface))
            bodies.append((*_describe(solid, volume), start, len(self.parts) + len(parts) - start))
        if bodies:
            self.bodies = np.concatenate([self.bodies, np.array(bodies, _BODY)])
            self.parts = np.concatenate([self.parts, np.array(parts, _PART)])
            self.meshes = np.concatenate(meshes) if len(meshes) > 1 else self.meshes

    def _mesh(self, form: Convex, meshes: list[Array]) -> tuple[Any, ...]:
        key: Any = form
        kind, stretch = FACETED, (1.0, 1.0, 1.0)
        if isinstance(form, Box):
            key, kind, stretch = "box", BOX, form.half
        elif isinstance(form, Cylinder):
            key, kind, stretch = "cylinder", AXIAL, form.half
        elif isinstance(form, Capsule):
            key, kind, stretch = form.half_height / form.radius, AXIAL, vectors.scaled(stretch, form.radius)
        elif isinstance(form, Ball):
            key, kind, stretch = 0.0, BALL, vectors.scaled(stretch, form.radius)
        if key not in self._mesh_rows:
            mesh = form.vertices[form.triangles] - form.centroid if isinstance(form, Polytope) else _unit_mesh(key)
            self._mesh_rows[key] = (sum(map(len, meshes)), len(mesh), float(np.linalg.det(mesh).sum()) / 6)
            meshes.append(mesh)
        start, count, volume = self._mesh_rows[key]
        return kind, start, count, stretch, volume * math.prod(stretch)


def expand_runs(starts: Slots, counts: Slots) -> tuple[Slots, Slots]:
    """Lists runs of rows: which run each belongs to, and the row."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(counts) + counts)[owners]


def _matrix(rotation: vectors.Floats) -> Array:
    return np.array(vectors.matrix_of(rotation)).reshape(3, 3)


def _describe(solid: Solid, volume: float) -> tuple[Any, ...]:
    box, mass = local_box(solid), solid.mass
    half, axes = np.add(box[3:6], box[6]), _matrix(mass.axes)
    squares = ((half + np.abs(vectors.sub(box, mass.centre))) @ np.abs(axes)) ** 2
    moves, turns = solid.freedom
    leverage = squares.sum() - squares
    return mass.mass, volume, solid.gravity_factor, mass.centre, half, axes, mass.inertia, leverage, moves, turns


def _areas(form: Convex) -> tuple[vectors.Floats, float, float]:
    x, y, z = form.half
    if isinstance(form, Polytope):
        a, b, c = form.vertices[form.triangles].transpose(1, 0, 2)
        return (np.abs(np.cross(b - a, c - a)).sum(axis=0) / 4).tolist(), 0.0, 0.0
    if isinstance(form, Cylinder):
        return (0.0, math.pi * x * z, 0.0), 0.0, 4 * x * y
    return (4 * y * z, 4 * x * z, 4 * x * y), math.pi * form.radius**2, 4 * y * form.radius


@lru_cache(maxsize=256)
def _unit_mesh(key: str | float) -> Array:
    """A box or a cylinder of half size 1, or a capsule of radius 1 whose middle has this half height."""
    if isinstance(key, str):
        if key == "cylinder":
            return _lathe([(0, -1), (1, -1), (1, 1), (0, 1)], 20)
        faces = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
        box: Array = CORNERS[np.concatenate([faces[:, :3], faces[:, (0, 2, 3)]])]
        return box
    # The corners lie slightly outside the sphere, so that the facets between them lie on the true surface on average.
    grown = 1 + (math.pi / 8) ** 2 / 12
    cap = [(grown * math.cos(step * math.pi / 8), key + grown * math.sin(step * math.pi / 8)) for step in range(4)]
    cap.append((0, key + grown))
    return _lathe([(radius, -y) for radius, y in reversed(cap)] + cap, 12)


def _lathe(profile: list[tuple[float, float]], sides: int) -> Array:
    """The triangles of a line of radii and heights, turned about Y. Each ring has its circle's area."""
    radii, heights = np.array(profile, float).T[:, :, None]
    step = math.tau / sides
    angles, radii = np.arange(sides) * step, radii * math.sqrt(step / math.sin(step))
    rings = np.stack([radii * np.cos(angles), heights + 0 * angles, radii * np.sin(angles)], axis=2)
    nexts = np.roll(rings, -1, axis=1)
    halves = (rings[:-1], rings[1:], nexts[1:]), (rings[:-1], nexts[1:], nexts[:-1])
    mesh = np.concatenate([np.stack(half, axis=2).reshape(-1, 3, 3) for half in halves])
    with_area: Array = mesh[np.cross(mesh[:, 1] - mesh[:, 0], mesh[:, 2] - mesh[:, 0]).any(axis=1)]
    return with_area

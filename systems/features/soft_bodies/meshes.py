"""The vertices, edges, faces and cells that each shape is simulated as."""

import itertools
import math
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from jostle.components import Cloth, Hull, Mesh, Shape, SoftBody
from jostle.components.spatial import ONE, Vec
from jostle.systems.assets.models import load_model
from jostle.systems.base import arrays
from jostle.systems.base.arrays import NO_SLOTS, Array, Slots
from jostle.systems.base.files import GameFolder
from jostle.systems.features.soft_bodies.shells import edges_of, simplified, spatial_order, volume_of
from jostle.systems.geometry.convex import Box, Convex, Cylinder
from jostle.systems.geometry.forms import convex_form, hull_form

_NO_TETS: Slots = np.zeros((0, 4), np.intp)
_NO_EDGES: Slots = np.zeros((0, 2), np.intp)
_FIVE_TETS = ((0, 3, 5, 6), (1, 0, 3, 5), (2, 0, 3, 6), (4, 0, 5, 6), (7, 3, 5, 6))
"""A cell's corners are numbered by the bits of x, y and z."""


@dataclass(eq=False)
class RestMesh:
    """Shared between bodies of one shape and size."""

    rest: Array
    """Given in the object's frame, and then moved to lie about their mean, which is `centre`."""
    triangles: Slots
    closed: bool
    links: Slots = field(default_factory=_NO_EDGES.copy)
    """The edges through its inside."""
    folds: Slots = field(default_factory=_NO_EDGES.copy)
    """The edges that only keep a sheet from creasing sharply."""
    tets: Slots = field(default_factory=_NO_TETS.copy)
    pinned: Slots = field(default_factory=NO_SLOTS.copy)
    uvs: Array | None = None

    def __post_init__(self) -> None:
        centre = self.rest.mean(axis=0)
        self.centre: Vec = tuple(np.where(np.abs(centre) > 1e-9 * np.abs(self.rest).max(), centre, 0).tolist())
        self.rest, self.tets, triangles = self.rest - centre, _scattered(self.tets), self.triangles
        if self.closed and volume_of(self.rest, triangles) < 0:
            triangles = triangles[:, ::-1]
        skin = edges_of(triangles)
        self.skin_edges = len(skin)
        self.edges = np.concatenate([_scattered(edges) for edges in (skin, self.links, self.folds)])
        self.triangles = np.ascontiguousarray(triangles[spatial_order(self.rest, triangles)])


def mesh_of(shape: Shape, soft: SoftBody, scale: Vec, folder: GameFolder) -> RestMesh:
    if isinstance(shape, Mesh):
        return _shell(load_model(folder, shape.file), soft.vertex_budget, scale)
    if isinstance(shape, Hull):
        return _shell(hull_form(shape.vertices, ONE), soft.vertex_budget, scale)
    form = convex_form(shape, scale)
    if isinstance(form, Box):
        return _lattice(form.half, soft.resolution)
    return _revolved(form, ring_count(shape, soft), soft.radial_segments)


def ring_count(shape: Shape, soft: SoftBody) -> int:
    return max(soft.vertical_segments - 2, 1 if shape.type == "sphere" else 2)


def cloth_mesh(cloth: Cloth, scale: Vec) -> RestMesh:
    return _sheet((cloth.size[0] * scale[0], cloth.size[1] * scale[2]), cloth.segments, cloth.pinned)


def _scattered(rows: Slots) -> Slots:
    """Shuffles constraints. Gauss-Seidel in mesh order biases a body one way, and stalls the CPU on each result."""
    index = np.arange(len(rows))
    return rows[np.lexsort((index * 0.6180339887498949 % 1, index // 1024))]


def _quads(grid: Slots) -> Slots:
    """Two triangles for each square of a grid, with diagonals that alternate."""
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    even = (np.indices(a.shape).sum(axis=0) % 2 == 0)[..., None]
    return np.where(even, np.stack([a, b, c, a, c, d], -1), np.stack([a, b, d, b, c, d], -1)).reshape(-1, 3)


@lru_cache(maxsize=32)
def _lattice(half: Vec, resolution: int) -> RestMesh:
    steps = np.indices((resolution,) * 3).reshape(3, -1).T
    points = (steps * (2 / (resolution - 1)) - 1) * half
    cells, strides = steps[(steps < resolution - 1).all(axis=1)], np.array((resolution**2, resolution, 1))
    bits = (np.array(_FIVE_TETS)[..., None] >> np.arange(3)) & 1
    # Neighbouring cells mirror each other, so that their diagonals meet.
    tets = ((cells[:, None, None] + (bits ^ (cells & 1)[:, None, None])) @ strides).reshape(-1, 4)
    faces = np.concatenate([tets[:, corners] for corners in itertools.combinations(range(4), 3)])
    places = steps[faces]
    triangles = faces[((places == 0).all(axis=1) | (places == resolution - 1).all(axis=1)).any(axis=1)]
    a, b, c = (steps[triangles[:, corner]] - (resolution - 1) / 2 for corner in range(3))
    inward = arrays.dot(a, arrays.cross(b, c)) < 0
    triangles[inward] = triangles[inward, ::-1]
    every, keys = edges_of(faces), np.array((len(points), 1))
    links = every[~np.isin(every @ keys, edges_of(triangles) @ keys)]
    return RestMesh(points, triangles, closed=True, links=links, tets=tets)


def _profile(form: Convex, rings: int) -> Array:
    """The radius and height of each ring, from the top."""
    half_height = form.half[1]
    if isinstance(form, Cylinder):
        on_cap = min(round(rings * form.rim / (2 * form.rim + 2 * half_height)) - 1, (rings - 2) // 2)
        radii = np.linspace(0, form.rim, max(on_cap, 0) + 2)[1:-1].tolist()
        side = [(form.rim, y) for y in np.linspace(half_height, -half_height, rings - 2 * len(radii))]
        return np.array([(r, half_height) for r in radii] + side + [(r, -half_height) for r in reversed(radii)])
    radius = form.radius
    if half_height < 0.02 * radius:
        angles = np.linspace(0, math.pi, rings + 2)[1:-1]
        return np.stack([radius * np.sin(angles), (radius + half_height) * np.cos(angles)], axis=1)
    arc = math.pi / 2 * radius
    on_cap = min(max(math.ceil((rings + 1) * arc / (2 * arc + 2 * half_height)), 2), rings // 2)
    angles = np.linspace(0, math.pi / 2, on_cap + 1)[1:]
    cap = np.stack([radius * np.sin(angles), half_height + radius * np.cos(angles)], axis=1)
    heights = np.linspace(half_height, -half_height, rings - 2 * on_cap + 2)[1:-1]
    return np.concatenate([cap, np.stack([np.full_like(heights, radius), heights], axis=1), cap[::-1] * (1, -1)])


@lru_cache(maxsize=32)
def _revolved(form: Convex, rings: int, around: int) -> RestMesh:
    radii, heights = _profile(form, rings).T[..., None]
    angles, top = np.arange(around) * (math.tau / around), form.half[1] + form.radius
    middle = np.stack(np.broadcast_arrays(radii * np.sin(angles), heights, radii * np.cos(angles)), axis=-1)
    points = np.concatenate([[(0, top, 0)], middle.reshape(-1, 3), [(0, -top, 0)]])
    grid = 1 + np.arange(rings)[:, None] * around + np.arange(around + 1) % around
    above = np.stack([np.zeros(around, np.intp), grid[0, :-1], grid[0, 1:]], axis=1)
    below = np.stack([np.full(around, len(points) - 1), grid[-1, 1:], grid[-1, :-1]], axis=1)
    return RestMesh(points, np.concatenate([above, _quads(grid), below]), closed=True)


@lru_cache(maxsize=32)
def _shell(source: object, budget: int, scale: Vec) -> RestMesh:
    points, triangles, closed = simplified(source, budget)
    return RestMesh(points * scale, triangles, closed=closed)


@lru_cache(maxsize=32)
def _sheet(size: tuple[float, float], segments: tuple[int, int], pins: str | tuple[int, ...]) -> RestMesh:
    grid = np.arange((segments[0] + 1) * (segments[1] + 1)).reshape(segments[1] + 1, -1)
    down, across = np.indices(grid.shape).reshape(2, -1) / np.array(segments)[::-1, None]
    points = np.stack([(across - 0.5) * size[0], np.zeros(grid.size), (down - 0.5) * size[1]], axis=1)
    named = {"corners": grid[[0, 0, -1, -1], [0, -1, 0, -1]], "edge": grid[0], "none": NO_SLOTS}
    pinned = named[pins] if isinstance(pins, str) else np.unique(np.array(pins, np.intp))
    folds = np.concatenate([np.stack([line[:-2], line[2:]], axis=-1).reshape(-1, 2) for line in (grid, grid.T)])
    uvs = np.stack([across, 1 - down], axis=1)
    return RestMesh(points, _quads(grid), closed=False, folds=folds, pinned=pinned, uvs=uvs)

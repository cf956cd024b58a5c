"""Triangles to draw, as plain arrays."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from jostle.components.spatial import ONE, Vec
from jostle.systems.assets.models import Patch
from jostle.systems.base import arrays
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.geometry.forms import hull_form
from jostle.systems.geometry.polygons import Loop, convex_parts, corners_of

Floats32 = NDArray[np.float32]
VERTEX_LAYOUT = (4, 3, 2, 4)
"""Position and the end of a capsule that it is on (-1, 0 or 1); normal; texture coordinates; colour."""
_SIDES = (10, 20, 48)
"""Around a round shape, for each level of detail."""
_CREASE = math.cos(math.radians(22))


@dataclass(eq=False)
class MeshData:
    vertices: Floats32
    triangles: NDArray[np.uint32]
    """Rows of two are lines, and rows of one are points."""
    two_sided: bool = False
    version: int = 0
    """Counts changes to the vertices."""

    @property
    def radius(self) -> float:
        return float(np.linalg.norm(self.vertices[:, :3], axis=1).max())


def build(
    points: Array,
    normals: Array,
    uvs: Array | None,
    triangles: Slots,
    *,
    ends: Array | float = 0.0,
    colors: Array | float = 1.0,
    two_sided: bool = False,
) -> MeshData:
    vertices = np.empty((len(points), sum(VERTEX_LAYOUT)), np.float32)
    vertices[:, :3], vertices[:, 3], vertices[:, 4:7], vertices[:, 9:] = points, ends, normals, colors
    vertices[:, 7:9] = _projected(points, normals) if uvs is None else uvs
    return MeshData(vertices, np.ascontiguousarray(triangles, np.uint32), two_sided)


@cache
def cube() -> MeshData:
    """From -1 to 1. Each side shows the whole texture, upright."""
    x, y, z = np.eye(3)
    sides = ((x, y), (-x, y), (z, y), (-z, y), (y, -z), (-y, z))
    square = np.array(((0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)))
    points = [normal + (2 * square - 1) @ np.array((np.cross(up, normal), up)) for normal, up in sides]
    normals = np.repeat([normal for normal, _ in sides], 4, axis=0)
    triangles = (np.arange(0, 24, 4)[:, None] + (0, 1, 2, 0, 2, 3)).reshape(-1, 3)
    return build(np.concatenate(points), normals, np.tile(square, (6, 1)), triangles)


@cache
def lods(make: Callable[[int], MeshData]) -> tuple[MeshData, ...]:
    """Of `ball`, `capsule` or `cylinder`."""
    return tuple(map(make, _SIDES))


def ball(sides: int) -> MeshData:
    """Of radius 1."""
    angles = np.linspace(-np.pi / 2, np.pi / 2, sides // 2 + 1)
    rings = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return _lathe(rings, rings, angles / np.pi + 0.5, np.zeros(len(rings)), sides)


def capsule(sides: int) -> MeshData:
    """A ball whose halves the shader moves apart by the half height."""
    quarter = np.linspace(0, np.pi / 2, sides // 4 + 2)
    angles, ends = np.concatenate([quarter - np.pi / 2, quarter]), np.repeat((-1.0, 1.0), len(quarter))
    rings = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return _lathe(rings, rings, (rings[:, 1] + ends + 2) / 4, ends, sides)


def cylinder(sides: int) -> MeshData:
    rings = np.array(((0, -1), (1, -1), (1, -1), (1, 1), (1, 1), (0, 1)), float)
    normals = np.array(((0, -1), (0, -1), (1, 0), (1, 0), (0, 1), (0, 1)), float)
    mesh = _lathe(rings, normals, (rings[:, 1] + 1) / 2, np.zeros(6), sides)
    lids = mesh.vertices[:, 5] != 0
    mesh.vertices[lids, 7:9] = mesh.vertices[lids][:, [0, 2]] * (0.5, -0.5) + 0.5
    return mesh


def disc(sides: int) -> MeshData:
    """A cylinder along Z."""
    mesh = cylinder(sides)
    for first in (0, 4):
        mesh.vertices[:, [first + 1, first + 2]] = mesh.vertices[:, [first + 2, first + 1]] * (-1, 1)
    return mesh


@lru_cache(maxsize=1024)
def prism(outline: Loop) -> MeshData:
    """A polygon, one unit deep."""
    fans = [(part[0], part[at - 1], part[at]) for part in convex_parts(outline) for at in range(2, len(part))]
    faces = [[(*point, z) for point in fan[::order]] for fan in fans for z, order in ((0.5, 1), (-0.5, -1))]
    loop = corners_of(outline)
    for a, b in zip(loop, loop[1:] + loop[:1], strict=True):
        faces += [[(*a, 0.5), (*a, -0.5), (*b, -0.5)], [(*a, 0.5), (*b, -0.5), (*b, 0.5)]]
    corners, triangles = np.reshape(faces, (-1, 3)), np.arange(3 * len(faces)).reshape(-1, 3)
    return build(corners, np.repeat(_unit(_face_normals(corners, triangles)), 3, axis=0), None, triangles)


@lru_cache(maxsize=1024)
def hull(points: tuple[Vec, ...]) -> MeshData:
    form = hull_form(points, ONE)
    corners = form.vertices[form.triangles].reshape(-1, 3)
    return build(corners, np.repeat(form.normals, 3, axis=0), None, np.arange(len(corners)).reshape(-1, 3))


def from_patch(patch: Patch, posed: bool) -> tuple[MeshData, Slots | slice]:
    """The mesh, and which of the patch's vertices it has. A posed one is as its joints find it."""
    source = patch.binding if posed and patch.binding else patch
    points, normals, indices = source.vertices, source.normals, patch.indices
    order: Slots | slice = slice(None)
    if normals is None or not has_normals(patch, posed):
        if indices.shape[1] < 3 or (patch.flat and (posed or patch.uvs is not None)):
            # The shader does without them.
            normals = np.broadcast_to((0.0, 1.0, 0.0), points.shape)
        else:
            order, normals = indices.ravel(), _creased_normals(points, indices)
            indices = np.arange(indices.size).reshape(-1, 3)
    uvs = None if patch.uvs is None else patch.uvs[order]
    colors = 1.0 if patch.vertex_colors is None else patch.vertex_colors[order]
    return build(points[order], normals, uvs, indices, colors=colors, two_sided=True), order


def has_normals(patch: Patch, posed: bool) -> bool:
    normals = (patch.binding if posed and patch.binding else patch).normals
    return normals is not None and bool(normals.any(axis=1).all())


def smooth_normals(points: Array, triangles: Slots) -> Array:
    """Each triangle counts by its area."""
    faces, corners = np.repeat(_face_normals(points, triangles), 3, axis=0), triangles.ravel()
    return _unit(np.stack([np.bincount(corners, faces[:, axis], len(points)) for axis in range(3)], axis=1))


def _creased_normals(points: Array, triangles: Slots) -> Array:
    """For each corner of each triangle: smooth where the surface curves gently, flat at sharp edges."""
    welded, numbers = np.unique(points + 0.0, axis=0, return_inverse=True)
    triangles = numbers.ravel()[triangles]
    flat = np.repeat(_unit(_face_normals(welded, triangles)), 3, axis=0)
    smooth = smooth_normals(welded, triangles)[triangles.ravel()]
    sharp = np.bincount(triangles.ravel(), arrays.dot(flat, smooth) < _CREASE, len(welded)) > 0
    return np.where(sharp[triangles.ravel(), None], flat, smooth)


def _face_normals(points: Array, triangles: Slots) -> Array:
    first = points[triangles[:, 0]]
    return arrays.cross(points[triangles[:, 1]] - first, points[triangles[:, 2]] - first)


def _unit(directions: Array) -> Array:
    lengths = np.sqrt(arrays.dot(directions, directions))[:, None]
    return np.where(lengths > 1e-30, directions / np.maximum(lengths, 1e-30), (0.0, 1.0, 0.0))


def _projected(points: Array, normals: Array) -> Array:
    """Texture coordinates for a shape that has none: the image is cast onto it from six sides."""
    spread = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
    planes = np.array(((2, 1), (0, 2), (0, 1)))[np.abs(normals).argmax(axis=1)]
    return np.take_along_axis(spread, planes, axis=1)


def _lathe(rings: Array, normals: Array, heights: Array, ends: Array, sides: int) -> MeshData:
    """Turns a profile of (radius, y) points, from the bottom up, about Y."""
    turns = np.linspace(0, 1, sides + 1)
    around = np.stack([-np.sin(2 * np.pi * turns), np.ones(sides + 1), -np.cos(2 * np.pi * turns)], axis=1)
    points, directions = ((profile[:, None, [0, 1, 0]] * around).reshape(-1, 3) for profile in (rings, normals))
    uvs = np.stack([np.tile(turns, len(rings)), np.repeat(heights, sides + 1)], axis=1)
    firsts = (np.arange(len(rings) - 1)[:, None] * (sides + 1) + np.arange(sides)).reshape(-1, 1)
    triangles = (firsts + np.array((0, 1, sides + 2, 0, sides + 2, sides + 1))).reshape(-1, 3)
    corner_ends = np.repeat(ends, sides + 1)
    stretched = points + corner_ends[:, None] * (0.0, 1.0, 0.0)
    triangles = triangles[np.abs(_face_normals(stretched, triangles)).max(axis=1) > 1e-12]
    return build(points, directions, uvs, triangles, ends=corner_ends)

"""The edges of the forms that collide, as (N, 2, 3) arrays."""

import itertools
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from jostle.components.spatial import ZERO, Pose
from jostle.systems.base import arrays
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.geometry.convex import Box, Capsule, Cylinder, Polytope
from jostle.systems.geometry.placed import Form
from jostle.systems.geometry.triangles import TriangleMesh
from jostle.systems.rendering.draw_list import circle, wire_sphere

_CORNERS = list(itertools.product((-1.0, 1.0), repeat=3))
BOX = np.array([(a, b) for a, b in itertools.combinations(_CORNERS, 2) if np.count_nonzero(np.subtract(a, b)) == 1])
_SIDE_LINES = np.array([((x, -1.0, z), (x, 1.0, z)) for x, z in ((1, 0), (-1, 0), (0, 1), (0, -1))])
_MOST_TRIANGLES = 20_000


def boxes(lower: Array, upper: Array) -> Array:
    """Along the world's axes, from rows of corners."""
    edges: Array = (lower + upper)[:, None, None] / 2 + (upper - lower)[:, None, None] / 2 * BOX
    return edges


def placed(forms: Iterable[tuple[Form, Pose]]) -> Array:
    by_form: dict[Form, list[Pose]] = {}
    for form, pose in forms:
        by_form.setdefault(form, []).append(pose)
    parts = [np.zeros((0, 3))]
    for form, listed in by_form.items():
        poses = np.array(listed)
        points = edges_of(form).reshape(-1, 3) @ arrays.matrices(poses[:, 3:]).transpose(0, 2, 1)
        parts.append((points + poses[:, None, :3]).reshape(-1, 3))
    return np.concatenate(parts).reshape(-1, 2, 3)


@lru_cache(maxsize=256)
def edges_of(form: Form) -> Array:
    if isinstance(form, TriangleMesh):
        sides = _sides(form.triangles[:: len(form.triangles) // _MOST_TRIANGLES + 1])
        return form.vertices[np.unique(sides, axis=0)]
    if isinstance(form, Polytope):
        sides, normals = _sides(form.triangles), np.repeat(form.normals, 3, axis=0)
        order = np.lexsort(sides.T)
        # Each side comes twice. One between two triangles of the same face is no edge.
        bent = arrays.dot(normals[order[::2]], normals[order[1::2]]) < 1 - 1e-6
        return form.vertices[sides[order[::2][bent]]]
    if isinstance(form, Box):
        return np.asarray(BOX * form.half)
    if isinstance(form, Cylinder | Capsule):
        radius, up = form.rim if isinstance(form, Cylinder) else form.radius, np.array((0.0, form.half_height, 0.0))
        parts = [_SIDE_LINES * (radius, form.half_height, radius), circle(1) * radius + up, circle(1) * radius - up]
        if isinstance(form, Capsule):
            domes = np.concatenate([circle(0, 0.0, 0.5), circle(2, 0.0, 0.5)]) * radius + up
            parts += [domes, -domes]
        return np.concatenate(parts)
    return wire_sphere(ZERO, form.radius)


def _sides(triangles: Slots) -> Slots:
    return np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)

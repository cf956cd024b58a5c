"""The open edges of a mesh, and the sharp ones between its surfaces.

Rapier's smoothing drops every contact with an edge that has one triangle, so bodies would pass through it. Each such
edge gets a sliver in a collider that is not smoothed, and a hook keeps only the contacts that are truly on the edge.
"""

import numpy as np

from jostle.components.spatial import NO_ROTATION, Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array
from jostle.systems.geometry.convex import Ball
from jostle.systems.geometry.pairs import pieces_near
from jostle.systems.geometry.placed import Form, Placed
from jostle.systems.geometry.separation import touching
from jostle.systems.geometry.triangles import TriangleMesh

_WIDTH = 1e-3
"""Of a sliver, as a share of its triangle."""
_FLAT = 1 - 1e-6
_LEAN = 0.02


def is_exposed(parts: list[Placed[Form]], point: Vec, normal: Vec, tolerance: float) -> bool:
    """Whether no triangle at a point rises along a contact's outward normal."""
    probe, level = Placed(Ball(tolerance), (*point, *NO_ROTATION)), vectors.dot(point, normal)
    for piece in (piece for part in parts for piece in pieces_near(part, probe, 0.0)):
        top = piece.support(*normal)
        rises = vectors.dot(top, normal) - level > tolerance + _LEAN * vectors.length(vectors.sub(top, point))
        if rises and touching(piece, probe, 0.0):
            return False
    return True


def edge_slivers(meshes: list[TriangleMesh]) -> list[Array]:
    """For each surface of one model, the corners of its slivers, three rows to a triangle."""
    points, merged = np.unique(np.concatenate([mesh.vertices for mesh in meshes]), axis=0, return_inverse=True)
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    triangles = [merged.ravel()[mesh.triangles + start] for mesh, start in zip(meshes, starts, strict=False)]
    found = []
    for corners in triangles:
        # A row for each edge: its two ends, then the corner that faces it.
        edges = np.concatenate([np.roll(corners, turn, axis=1) for turn in range(3)])
        keys = edges[:, :2].min(axis=1) * len(points) + edges[:, :2].max(axis=1)
        keys, first, counts = np.unique(keys, return_index=True, return_counts=True)
        found.append((keys[counts == 1], points[edges[first[counts == 1]]]))
    keys, slivers = (np.concatenate(column) for column in zip(*found, strict=True))
    normals = arrays.cross(slivers[:, 1] - slivers[:, 0], slivers[:, 2] - slivers[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    normals /= np.maximum(areas, 1e-30)[:, None]
    order, sharp = keys.argsort(kind="stable"), areas > 0
    one, other = order[:-1], order[1:]
    flat = (keys[one] == keys[other]) & (np.abs(arrays.dot(normals[one], normals[other])) > _FLAT)
    sharp[one[flat]] = sharp[other[flat]] = False
    slivers[:, 2] = slivers[:, :2].mean(axis=1) * (1 - _WIDTH) + slivers[:, 2] * _WIDTH
    owners = np.repeat(np.arange(len(meshes)), [len(keys) for keys, _ in found])
    return [slivers[sharp & (owners == number)].reshape(-1, 3) for number in range(len(meshes))]

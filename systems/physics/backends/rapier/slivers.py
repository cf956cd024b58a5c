"""Colliders for the edges of a mesh that have one triangle: a rim, or a sharp edge between surfaces.

Rapier's smoothing drops every contact with such an edge. Each gets a sliver in a collider that is not smoothed, and a
hook keeps only the contacts that are possible.
"""

import numpy as np

from jostle.systems.base import arrays
from jostle.systems.base.arrays import Array
from jostle.systems.geometry.triangles import TriangleMesh
from jostle.systems.physics.corrections.inner_edges import PARALLEL

_WIDTH = 1e-3
"""Of a sliver, as a share of its triangle."""


def edge_slivers(meshes: list[TriangleMesh]) -> list[Array]:
    """For each surface of one model, the corners of its slivers, three rows to a triangle."""
    points, merged = np.unique(np.concatenate([mesh.vertices for mesh in meshes]), axis=0, return_inverse=True)
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    corners = np.concatenate([mesh.triangles + start for mesh, start in zip(meshes, starts, strict=False)])
    # A row for each edge: its two ends, then the corner that faces it.
    edges = merged.ravel()[corners][:, [0, 1, 2, 1, 2, 0, 2, 0, 1]].reshape(-1, 3)
    owners = np.repeat(np.arange(len(meshes)), [mesh.triangles.size for mesh in meshes])
    keys = edges[:, :2].min(axis=1) * len(points) + edges[:, :2].max(axis=1)
    _, first, counts = np.unique(keys * len(meshes) + owners, return_index=True, return_counts=True)
    keys, owners, slivers = keys[first[counts == 1]], owners[first[counts == 1]], points[edges[first[counts == 1]]]
    areas = arrays.lengths(normals := arrays.cross(slivers[:, 1] - slivers[:, 0], slivers[:, 2] - slivers[:, 0]))
    flat = (keys[:-1] == keys[1:]) & (np.abs(arrays.dot(normals[:-1], normals[1:])) > PARALLEL * areas[:-1] * areas[1:])
    sharp = (areas > 0) & ~np.append(flat, False) & ~np.append(False, flat)
    slivers[:, 2] = slivers[:, :2].mean(axis=1) * (1 - _WIDTH) + slivers[:, 2] * _WIDTH
    return [slivers[sharp & (owners == number)].reshape(-1, 3) for number in range(len(meshes))]

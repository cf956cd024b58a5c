"""Turns a model into a shell of few vertices, and tells whether it is watertight."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from jostle.systems.assets.models import Model, Patch
from jostle.systems.base import arrays
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.features.soft_bodies.records import LEAF
from jostle.systems.geometry.convex import Polytope

_WELD = 1e-5
"""Vertices within this share of the model's size are one."""


def edges_of(triangles: Slots) -> Slots:
    """Each edge once, with its lower vertex first."""
    count = int(triangles.max()) + 1
    return np.stack(np.divmod(np.unique(_edge_keys(triangles, count)), count), axis=1)


def volume_of(points: Array, triangles: Slots) -> float:
    a, b, c = (points[triangles[:, corner]] for corner in range(3))
    return float(arrays.dot(a, arrays.cross(b, c)).sum()) / 6


def spatial_order(points: Array, triangles: Slots) -> Slots:
    """An order in which neighbours in the list are neighbours in space, as a tree of boxes needs."""
    centres, order = points[triangles].mean(axis=1), np.arange(len(triangles))
    width = tree_size(len(triangles)) // 2 * LEAF
    while width > LEAF:
        starts, groups = np.arange(0, len(order), width), np.arange(len(order)) // width
        placed = centres[order]
        lower = np.minimum.reduceat(placed, starts)
        extents = np.maximum.reduceat(placed, starts) - lower
        axes = extents.argmax(axis=1)[groups]
        along = (placed[np.arange(len(order)), axes] - lower[groups, axes]) / (2 * extents[groups, axes] + 1e-30)
        order, width = order[(groups + along).argsort(kind="stable")], width // 2
    return order


def tree_size(triangles: int) -> int:
    """How many boxes a tree of so many triangles takes."""
    return 2 << ((triangles - 1) // LEAF).bit_length()


@lru_cache(maxsize=16)
def simplified(source: Model | Polytope, budget: int) -> tuple[Array, Slots, bool]:
    """At most `budget` vertices, their triangles, and whether the model is watertight."""
    patches: Sequence[Patch | Polytope] = source.patches if isinstance(source, Model) else [source]
    starts = np.cumsum([0, *(len(patch.vertices) for patch in patches)])
    triangles = np.concatenate([patch.triangles + start for patch, start in zip(patches, starts, strict=False)])
    whole = np.concatenate([patch.vertices for patch in patches])
    origin, size = whole.min(axis=0), float(np.ptp(whole, axis=0).max())
    # The simplifier's thresholds suit a model of about this size.
    whole = (whole - origin) / size
    points, triangles = _merged(whole, triangles, _WELD)
    if not len(triangles):
        points, triangles = _outline(whole, budget)
    closed = bool((np.unique(_edge_keys(triangles, len(points)), return_counts=True)[1] % 2 == 0).all())
    if len(points) > budget:
        points, triangles = _decimated(points, triangles, budget)
    if closed:
        triangles = _wound_alike(points, triangles)
    return points * size + origin, triangles, closed and abs(volume_of(points, triangles)) > 1e-9


def _edge_keys(triangles: Slots, count: int) -> Slots:
    starts, ends = triangles.ravel(), triangles[:, [1, 2, 0]].ravel()
    keys: Slots = np.minimum(starts, ends) * count + np.maximum(starts, ends)
    return keys


def _merged(points: Array, triangles: Slots, cell: float) -> tuple[Array, Slots]:
    """Makes one vertex of all those in each cell of a grid, and drops what that leaves degenerate or unused."""
    cells = np.floor(points / cell + 0.37).astype(np.intp) + 2**18
    _, merged, counts = np.unique(cells @ (2**40, 2**20, 1), return_inverse=True, return_counts=True)
    means = np.stack([np.bincount(merged, points[:, axis]) / counts for axis in range(3)], axis=1)
    triangles = merged[triangles]
    triangles = triangles[(triangles != triangles[:, [1, 2, 0]]).all(axis=1)]
    # A sheet that is modelled with a front and a back is one sheet.
    a, b, c = np.sort(triangles, axis=1).T
    order = np.lexsort((c, a * len(means) + b))
    fresh = np.diff(np.stack([a, b, c], axis=1)[order], axis=0, prepend=-1).any(axis=1)
    used, renumbered = np.unique(triangles[np.sort(order[fresh])], return_inverse=True)
    return means[used], renumbered.reshape(-1, 3)


def _decimated(points: Array, triangles: Slots, budget: int) -> tuple[Array, Slots]:
    import fast_simplification

    whole = points
    for _ in range(8):
        target = max(int(len(triangles) * budget / len(points)) - 4, 4)
        if len(points) <= budget or target >= len(triangles):
            break
        fewer, faces = fast_simplification.simplify(points, triangles, target_count=target)
        if not (len(faces) and np.abs(fewer).max() < 2):
            break
        points, triangles = _merged(fewer, faces, _WELD)
        if not len(triangles):
            return _outline(whole, budget)
    # What has too many holes or separate bits to collapse edge by edge is merged on ever coarser grids.
    cell, fine = 0.25 / budget**0.5, (points, triangles)
    while len(points) > budget:
        points, triangles = _merged(*fine, cell)
        cell *= 1.15
    return (points, triangles) if len(triangles) else _outline(whole, budget)


def _outline(points: Array, budget: int) -> tuple[Array, Slots]:
    """The hull of a few far-flung points, for a model of which nothing else is left."""
    chosen, distances = [], np.linalg.norm(points - points.mean(axis=0), axis=1)
    for _ in range(min(budget, 32)):
        chosen.append(points[distances.argmax()])
        away = np.linalg.norm(points - chosen[-1], axis=1)
        distances = np.minimum(distances, away) if len(chosen) > 1 else away
    hull = Polytope(np.array(chosen))
    if len(hull.vertices) > budget:
        return np.array(chosen[:3]), np.array([[0, 1, 2]])
    return hull.vertices, hull.triangles


def _wound_alike(points: Array, triangles: Slots) -> Slots:
    directed = triangles.ravel() * len(points) + triangles[:, [1, 2, 0]].ravel()
    if len(np.unique(directed)) == len(directed):
        return triangles
    # The graph has each triangle twice, as it is and flipped, and joins neighbours that are then wound alike.
    count, sides = len(triangles), directed.reshape(-1, 3)
    edges = np.minimum(directed, triangles[:, [1, 2, 0]].ravel() * len(points) + triangles.ravel())
    order = np.argsort(edges, kind="stable")
    _, first, uses = np.unique(edges[order], return_index=True, return_counts=True)
    a, b = order[first[uses == 2]] // 3, order[first[uses == 2] + 1] // 3
    clash = (sides[a, :, None] == sides[b, None]).any(axis=(1, 2))
    ends = np.concatenate([a, a + count]), np.concatenate([b + count * clash, b + count * ~clash])
    labels = arrays.components(2 * count, *ends)
    return np.where((labels[:count] > labels[count:])[:, None], triangles[:, ::-1], triangles)

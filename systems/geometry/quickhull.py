"""The convex hull of points, by Quickhull. SciPy has one, but would double the size of an exported game.

Which side of a face a point is on, and each normal, are worked out in whole numbers. So rounding cannot tangle the
surface, and even a sliver's normal is true.
"""

import heapq
import math
from itertools import count

import numpy as np

from jostle.components.limits import MAX_HULL_VERTICES
from jostle.systems.base.arrays import Array, Slots

_ON_FACE = 1e-11
"""A point this close to a face, as a share of the largest coordinate, is not outside it."""
_FEW = 20_000
"""Up to this many, each new vertex is sought among all points and not only its face's, which makes it a true corner."""
_Corners = tuple[int, int, int]


def quickhull(points: Array) -> tuple[Slots, Array]:
    """The triangles, anticlockwise from outside, and their unit normals. The points must not lie in one plane.

    The farthest point is always added next, so a hull that stops at the limit on vertices is nearly the whole one.
    """
    points = points / np.abs(points).max()
    # Among points that are equally far out, this bias picks a corner over the middle of an edge or a face.
    biased = np.vstack([points.T, (points * points).sum(axis=1) * (_ON_FACE / 6)])
    whole: dict[int, list[int]] = {}
    planes: dict[_Corners, tuple[int, int, int, int]] = {}
    normals: dict[_Corners, tuple[float, float, float, float]] = {}
    across: dict[tuple[int, int], _Corners] = {}
    """The face that has each directed edge."""
    outside: dict[_Corners, Slots] = {}
    waiting: list[tuple[float, int, _Corners]] = []
    order, everything = count(), np.arange(len(points))

    def add_vertex(index: int) -> list[int]:
        whole[index] = [round(value * 2**53) for value in points[index].tolist()]
        return whole[index]

    def add_faces(faces: list[_Corners], candidates: Slots) -> None:
        for face in faces:
            a, b, c = face
            (ax, ay, az), (bx, by, bz), (cx, cy, cz) = whole[a], whole[b], whole[c]
            bx, by, bz, cx, cy, cz = bx - ax, by - ay, bz - az, cx - ax, cy - ay, cz - az
            x, y, z = by * cz - bz * cy, bz * cx - bx * cz, bx * cy - by * cx
            offset, length = x * ax + y * ay + z * az, math.hypot(x, y, z)
            planes[face] = x, y, z, offset
            normals[face] = x / length, y / length, z / length, offset / length / 2**53
            across[a, b] = across[b, c] = across[c, a] = face
        table = np.array([normals[face] for face in faces])
        heights = points[candidates] @ table[:, :3].T - table[:, 3]
        height, home = heights.max(axis=1), heights.argmax(axis=1)
        home[height <= _ON_FACE] = -1
        for number in np.unique(home[home >= 0]).tolist():
            own = home == number
            outside[faces[number]] = candidates[own]
            heapq.heappush(waiting, (-float(height[own].max()), next(order), faces[number]))

    a, b, c, d = _tetrahedron(points, biased)
    for index in (a, b, c, d):
        add_vertex(index)
    add_faces([(a, b, c), (b, a, d), (c, b, d), (a, c, d)], everything)
    while waiting and len(whole) < MAX_HULL_VERTICES:
        face = heapq.heappop(waiting)[2]
        if face not in planes:
            continue
        among = everything if len(points) <= _FEW else outside[face]
        rows = biased if among is everything else biased[:, among]
        apex = int(among[np.dot((*normals[face][:3], 1.0), rows).argmax()])
        px, py, pz = add_vertex(apex)
        seen, fan = [face], []
        del planes[face]
        for a, b, c in seen:
            for first, second in ((a, b), (b, c), (c, a)):
                if plane := planes.get(neighbour := across[second, first]):
                    if plane[0] * px + plane[1] * py + plane[2] * pz > plane[3]:
                        seen.append(neighbour)
                        del planes[neighbour]
                    else:
                        fan.append((first, second, apex))
        add_faces(fan, np.concatenate([outside.pop(gone) for gone in seen if gone in outside]))
    return np.array(list(planes), np.intp), np.array([normals[face][:3] for face in planes])


def _tetrahedron(points: Array, biased: Array) -> tuple[int, int, int, int]:
    """Four corners of the hull that are far apart. The last is behind the face of the other three."""
    chosen = [int(biased[3].argmax())]
    spokes = points - points[chosen[0]]
    rest = spokes.copy()
    for _ in range(3):
        lengths = np.linalg.norm(rest, axis=1)
        chosen.append(int((lengths + biased[3]).argmax()))
        along = rest[chosen[-1]] / lengths[chosen[-1]]
        rest -= np.outer(rest @ along, along)
    a, b, c, d = chosen
    return (a, b, c, d) if np.linalg.det(spokes[[b, c, d]]) < 0 else (a, c, b, d)

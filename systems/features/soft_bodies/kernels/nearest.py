"""Distances from a point to triangles and to the pieces of solids, and trees of boxes to find the near ones."""

import math
from typing import Any

from jostle.components.spatial import Vec
from jostle.systems.features.soft_bodies.kernels.fields import highest, lowest, row
from jostle.systems.features.soft_bodies.kernels.jit import TINY, inner, kernel
from jostle.systems.features.soft_bodies.kernels.vec import add_scaled, cross, dot, length, scaled, sub
from jostle.systems.features.soft_bodies.records import BOX, CYLINDER, HULL, LEAF

FAR = 1e30


@kernel
def fit_tree(points: Any, triangles: Any, boxes: Any) -> None:
    """Box 1 is the root, and box k holds 2k and 2k + 1. The second half hold the triangles, in order."""
    leaves = len(boxes) // 2
    for node in range(len(boxes) - 1, 0, -1):
        lower, upper = (FAR, FAR, FAR), (-FAR, -FAR, -FAR)
        if node >= leaves:
            for triangle in range((node - leaves) * LEAF, min((node - leaves + 1) * LEAF, len(triangles))):
                for corner in range(3):
                    point = row(points, triangles[triangle, corner])
                    lower, upper = lowest(lower, point), highest(upper, point)
        else:
            for child in range(2 * node, 2 * node + 2):
                lower = lowest(lower, row(boxes, child))
                upper = highest(upper, (boxes[child, 3], boxes[child, 4], boxes[child, 5]))
        boxes[node, 0], boxes[node, 1], boxes[node, 2] = lower
        boxes[node, 3], boxes[node, 4], boxes[node, 5] = upper


@inner
def gather(owner: Any, boxes: Any, point: Vec, reach: float, found: Any) -> int:
    """Lists the triangles of a soft body or a piece that may be within reach of a point."""
    leaves, node, count = (owner.end_box - owner.first_box) // 2, 1, 0
    while True:
        box = owner.first_box + node
        away = highest(sub(row(boxes, box), point), sub(point, (boxes[box, 3], boxes[box, 4], boxes[box, 5])))
        away = highest(away, (0.0, 0.0, 0.0))
        if dot(away, away) <= reach * reach:
            if node < leaves:
                node *= 2
                continue
            first = owner.first_triangle + (node - leaves) * LEAF
            for triangle in range(first, min(first + LEAF, owner.end_triangle)):
                if count == len(found):
                    return count
                found[count] = triangle
                count += 1
        while node & 1:
            node >>= 1
        if node == 0:
            return count
        node += 1


@inner
def _shares_of_nearest(first: Vec, second: Vec, point: Vec) -> tuple[float, float]:
    """How much of each side leads to the nearest point of the triangle that two sides span from the origin."""
    aa, ab, bb = dot(first, first) + TINY, dot(first, second), dot(second, second) + TINY
    pa, pb = dot(point, first), dot(point, second)
    area = aa * bb - ab * ab
    u, v = bb * pa - ab * pb, aa * pb - ab * pa
    if u >= 0 and v >= 0 and u + v <= area and area > 1e-12 * aa * bb:
        return u / area, v / area
    along_first, along_second = min(max(pa / aa, 0.0), 1.0), min(max(pb / bb, 0.0), 1.0)
    across = min(max((pb - pa + aa - ab) / (abs(aa - 2 * ab + bb) + TINY), 0.0), 1.0)
    best, shares = FAR, (0.0, 0.0)
    for u, v in ((along_first, 0.0), (0.0, along_second), (1 - across, across)):
        squared = u * (u * aa - 2 * pa) + v * (v * bb - 2 * pb) + 2 * u * v * ab
        if squared < best:
            best, shares = squared, (u, v)
    return shares


@inner
def nearest_triangle(
    points: Any, triangles: Any, found: Any, count: int, point: Vec
) -> tuple[int, float, Vec, Vec, float]:
    """Of some triangles: the nearest, its distance, the way out from it, the weights of its corners, and a cosine.

    The cosine is between the way out and the face's normal, so it is 1 in front of the face and -1 behind it.
    """
    best, result = FAR, (-1, FAR, (0.0, 1.0, 0.0), (1.0, 0.0, 0.0), 1.0)
    for index in range(count):
        triangle = found[index]
        origin = row(points, triangles[triangle, 0])
        first = sub(row(points, triangles[triangle, 1]), origin)
        second = sub(row(points, triangles[triangle, 2]), origin)
        away = sub(point, origin)
        u, v = _shares_of_nearest(first, second, away)
        away = add_scaled(add_scaled(away, first, -u), second, -v)
        distance = length(away)
        if distance < best:
            face = cross(first, second)
            face = scaled(face, 1 / (length(face) + TINY))
            away = scaled(away, 1 / distance) if distance > 1e-9 else face
            facing = dot(away, face)
            # At an edge, the face that looks most squarely at the point is the one that tells its side.
            score = distance * (1 + 1e-6 * (1 - abs(facing)))
            if score < best:
                best, result = score, (triangle, distance, away, (1 - u - v, u, v), facing)
    return result


@inner
def convex_distance(piece: Any, planes: Any, point: Vec) -> tuple[float, Vec]:
    """The distance, negative inside, and the way out, in the piece's frame."""
    x, y, z = point
    hx, hy, hz = piece.half[0], piece.half[1], piece.half[2]
    if piece.kind == HULL:
        height, normal = -FAR, (0.0, 1.0, 0.0)
        for plane in range(piece.first_plane, piece.end_plane):
            above = dot(row(planes, plane), point) - planes[plane, 3]
            if above > height:
                height, normal = above, row(planes, plane)
        return height, normal
    over = abs(y) - hy
    vertical = (0.0, math.copysign(1.0, y), 0.0)
    away = scaled(vertical, max(over, 0.0))
    if piece.kind == BOX:
        beyond_x, beyond_z = abs(x) - hx, abs(z) - hz
        away = (math.copysign(max(beyond_x, 0.0), x), away[1], math.copysign(max(beyond_z, 0.0), z))
        beyond = max(beyond_x, beyond_z)
        level = (math.copysign(1.0, x), 0.0, 0.0) if beyond_x > beyond_z else (0.0, 0.0, math.copysign(1.0, z))
    else:
        spoke = math.sqrt(x * x + z * z)
        level = (x / spoke, 0.0, z / spoke) if spoke > TINY else (1.0, 0.0, 0.0)
        beyond = spoke - hx if piece.kind == CYLINDER else spoke
        away = add_scaled(away, level, max(beyond, 0.0))
    distance = length(away)
    if distance > TINY:
        return distance - piece.radius, scaled(away, 1 / distance)
    return max(over, beyond) - piece.radius, vertical if over > beyond else level

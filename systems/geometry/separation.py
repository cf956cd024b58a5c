"""The signed distance between two convex shapes: GJK while their cores are apart, EPA once they overlap."""

import math
from typing import NamedTuple

from jostle.components.spatial import UP, ZERO, Vec
from jostle.systems.base.vectors import add_scaled, cross, dot, length, negated, perpendicular, scaled, sub, unit
from jostle.systems.geometry.convex import Ball, Capsule, Convex
from jostle.systems.geometry.placed import Placed
from jostle.systems.geometry.segments import nearest_to_segment

_TOUCHING = 1e-8
_Corner = tuple[Vec, Vec]
"""A point of the shape `a - b`, and the point of `a` that it came from."""
_Weighted = list[tuple[float, _Corner]]


class Gap(NamedTuple):
    distance: float
    """Negative when the shapes overlap."""
    on_a: Vec
    on_b: Vec
    normal: Vec
    """From b towards a."""

    def flipped(self) -> "Gap":
        return Gap(self.distance, self.on_b, self.on_a, negated(self.normal))


def separation(a: Placed[Convex], b: Placed[Convex], within: float = math.inf) -> Gap | None:
    """None when the shapes are more than `within` apart."""
    radius_a, radius_b = a.form.radius, b.form.radius
    cores = _nearest(a, b, within + radius_a + radius_b)
    if cores is None:
        return None
    on_a, on_b = cores
    distance = math.dist(on_a, on_b)
    if distance > _TOUCHING:
        normal = scaled(sub(on_a, on_b), 1 / distance)
    else:
        distance, on_a, normal = _deepest(a, b)
        on_b = add_scaled(on_a, normal, -distance)
    distance -= radius_a + radius_b
    if distance > within:
        return None
    return Gap(distance, add_scaled(on_a, normal, -radius_a), add_scaled(on_b, normal, radius_b), normal)


def touching(a: Placed[Convex], b: Placed[Convex], within: float = 0.0) -> bool:
    """Cheaper than `separation`, because it never measures an overlap."""
    reach = within + a.form.radius + b.form.radius + _TOUCHING
    cores = _nearest(a, b, reach)
    return cores is not None and math.dist(*cores) <= reach


def _nearest(a: Placed[Convex], b: Placed[Convex], within: float) -> tuple[Vec, Vec] | None:
    if type(a.form) is Ball and (point := b.form.nearest(b.point_in(a.position))):
        return a.position, b.point_out(point)
    if type(b.form) is Ball and (point := a.form.nearest(a.point_in(b.position))):
        return a.point_out(point), b.position
    if type(a.form) is Capsule and (points := _from_capsule(a, b)):
        return points
    if type(b.form) is Capsule and (points := _from_capsule(b, a)):
        return points[1], points[0]
    near, on_a = first = _corner(a, b, unit(sub(b.position, a.position), UP))
    simplex: _Weighted = [(1.0, first)]
    squared = dot(near, near)
    for _ in range(64):
        if squared < _TOUCHING**2:
            return on_a, on_a
        corner = _corner(a, b, (-near[0], -near[1], -near[2]))
        distance = math.sqrt(squared)
        at_least = dot(near, corner[0]) / distance
        if at_least > within:
            return None
        if distance - at_least < 1e-9 + 1e-7 * distance:
            break
        trial = _reduce([corner, *[kept for _, kept in simplex]])
        if trial is None:
            return on_a, on_a
        trial_near, trial_on_a = _blend(trial)
        if dot(trial_near, trial_near) >= squared:
            break
        simplex, near, on_a, squared = trial, trial_near, trial_on_a, dot(trial_near, trial_near)
    return on_a, sub(on_a, near)


def _from_capsule(capsule: Placed[Convex], other: Placed[Convex]) -> tuple[Vec, Vec] | None:
    half = capsule.direction_out(capsule.form.half)
    start, along = other.point_in(sub(capsule.position, half)), other.direction_in(scaled(half, 2))
    points = nearest_to_segment(other.form, start, along)
    return points and (other.point_out(points[0]), other.point_out(points[1]))


def _corner(a: Placed[Convex], b: Placed[Convex], direction: Vec) -> _Corner:
    x, y, z = direction
    on_a, on_b = a.support(x, y, z), b.support(-x, -y, -z)
    return (on_a[0] - on_b[0], on_a[1] - on_b[1], on_a[2] - on_b[2]), on_a


def _blend(simplex: _Weighted) -> _Corner:
    x = y = z = ax = ay = az = 0.0
    for weight, (point, on_a) in simplex:
        x, y, z = x + weight * point[0], y + weight * point[1], z + weight * point[2]
        ax, ay, az = ax + weight * on_a[0], ay + weight * on_a[1], az + weight * on_a[2]
    return (x, y, z), (ax, ay, az)


def _squared(simplex: _Weighted) -> float:
    point = _blend(simplex)[0]
    return dot(point, point)


def _reduce(corners: list[_Corner]) -> _Weighted | None:
    """The part of a simplex that is nearest to zero, or None if zero is inside. The newest corner is first."""
    if len(corners) == 2:
        return _on_segment(*corners)
    if len(corners) == 3:
        return _on_triangle(*corners)
    a, b, c, d = corners
    facing = []
    for p, q, opposite in ((b, c, d), (c, d, b), (d, b, c)):
        normal = cross(sub(p[0], a[0]), sub(q[0], a[0]))
        height = dot(normal, sub(opposite[0], a[0]))
        if height * dot(normal, a[0]) > 0 or abs(height) <= 1e-12 * length(normal):
            facing.append(_on_triangle(a, p, q))
    return min(facing, key=_squared) if facing else None


def _on_segment(a: _Corner, b: _Corner) -> _Weighted:
    edge = sub(b[0], a[0])
    along, whole = -dot(a[0], edge), dot(edge, edge)
    if along <= 0:
        return [(1.0, a)]
    return [(1.0, b)] if along >= whole else [(1 - along / whole, a), (along / whole, b)]


def _on_triangle(a: _Corner, b: _Corner, c: _Corner) -> _Weighted:
    ab, ac = sub(b[0], a[0]), sub(c[0], a[0])
    normal = cross(ab, ac)
    area = dot(normal, normal)
    edges = [(a, b), (a, c), (b, c)]
    if area > 1e-20 * dot(ab, ab) * dot(ac, ac):
        of_b, of_c = dot(normal, cross(ac, a[0])) / area, dot(normal, cross(a[0], ab)) / area
        weights = (of_c, of_b, 1 - of_b - of_c)
        edges = [edge for edge, weight in zip(edges, weights, strict=True) if weight < 0]
        if not edges:
            return [(weights[2], a), (of_b, b), (of_c, c)]
    return _on_segment(*edges[0]) if len(edges) == 1 else min((_on_segment(*edge) for edge in edges), key=_squared)


def _deepest(a: Placed[Convex], b: Placed[Convex]) -> tuple[float, Vec, Vec]:
    """The signed distance of overlapping cores, the point on `a`, and the direction that frees it soonest."""
    corners = [_corner(a, b, (0.53, 0.61, 0.59))]
    axes: list[Vec] = [(0.0, 1.0, 0.0), (1.0, 0.0, 0.0), (0.0, 0.0, 1.0)]
    while len(corners) < 4:
        found = [(axis, _corner(a, b, scaled(axis, sign))) for axis in axes for sign in (1, -1)]
        axis, corner = max(found, key=lambda pair: abs(dot(pair[0], sub(pair[1][0], corners[0][0]))))
        if abs(dot(axis, sub(corner[0], corners[0][0]))) < _TOUCHING:
            # Both cores lie in one plane or line, so they part at once across it.
            cores = _nearest(a, b, math.inf)
            return 0.0, cores[0] if cores else a.position, axes[0]
        corners.append(corner)
        edge = sub(corners[1][0], corners[0][0])
        if len(corners) == 2:
            axes = [perpendicular(edge), unit(cross(edge, perpendicular(edge)))]
        else:
            axes = [unit(cross(edge, sub(corners[2][0], corners[0][0])))]
    inside = _blend([(0.25, corner) for corner in corners])[0]

    def face(i: int, j: int, k: int) -> tuple[float, Vec, tuple[int, int, int]]:
        point = corners[i][0]
        normal = unit(cross(sub(corners[j][0], point), sub(corners[k][0], point)))
        if normal == ZERO:
            return math.inf, normal, (i, j, k)
        if dot(normal, sub(point, inside)) < 0:
            normal = negated(normal)
        return dot(normal, point), normal, (i, j, k)

    faces = [face(0, 1, 2), face(0, 1, 3), face(0, 2, 3), face(1, 2, 3)]
    for _ in range(96):
        depth, normal, _indices = min(faces)
        corner = _corner(a, b, normal)
        if dot(normal, corner[0]) - depth < 1e-7 + 1e-6 * abs(depth):
            break
        corners.append(corner)
        horizon: dict[tuple[int, int], bool] = {}
        kept = []
        for entry in faces:
            if dot(entry[1], corner[0]) - entry[0] > 1e-10:
                i, j, k = entry[2]
                for ends in ((i, j), (i, k), (j, k)):
                    horizon[ends] = ends not in horizon
            else:
                kept.append(entry)
        faces = kept + [face(i, j, len(corners) - 1) for (i, j), on_rim in horizon.items() if on_rim]
    depth, normal, _indices = min(faces)
    # Several faces can share the nearest plane; the point lies in one of them.
    level = [entry[2] for entry in faces if entry[0] <= depth + 1e-7 and dot(entry[1], normal) > 1 - 1e-6]
    nearest = min((_on_triangle(corners[i], corners[j], corners[k]) for i, j, k in level), key=_squared)
    return -depth, _blend(nearest)[1], negated(normal)

"""Closed forms for the nearest points of a segment, which is a capsule's core, and another shape's core."""

from collections.abc import Callable
from typing import Any

from jostle.components.spatial import ZERO, Vec
from jostle.systems.geometry.convex import Ball, Box, Capsule, Convex, Cylinder, Triangle

Nearest = tuple[Vec, Vec]
"""On the segment, then on the shape. They are the same point where the two overlap."""


def nearest_to_segment(form: Convex, start: Vec, along: Vec) -> Nearest | None:
    """In the shape's own frame. None where there is no formula."""
    formula = _FORMULAS.get(type(form))
    return formula(form, start, along) if formula else None


def _to_box(box: Box, start: Vec, along: Vec) -> Nearest:
    """The squared distance has a piecewise linear slope, with kinks where the segment crosses a face's plane."""
    (x, y, z), (dx, dy, dz), (hx, hy, hz) = start, along, box.half

    def slope(t: float) -> float:
        px, py, pz = x + dx * t, y + dy * t, z + dz * t
        return (
            dx * (px - hx if px > hx else px + hx if px < -hx else 0.0)
            + dy * (py - hy if py > hy else py + hy if py < -hy else 0.0)
            + dz * (pz - hz if pz > hz else pz + hz if pz < -hz else 0.0)
        )

    if (falling := slope(0.0)) >= 0:
        return start, box.nearest(start)
    low, high, t = 0.0, 1.0, 1.0
    if (rising := slope(1.0)) >= 0:
        for place, rate, half in ((y, dy, hy), (x, dx, hx), (z, dz, hz)):
            for kink in ((-half - place) / rate, (half - place) / rate) if rate else ():
                if low < kink < high:
                    if (there := slope(kink)) < 0:
                        low, falling = kink, there
                    else:
                        high, rising = kink, there
        t = low + (high - low) * falling / (falling - rising)
    point = (x + dx * t, y + dy * t, z + dz * t)
    return point, box.nearest(point)


def _to_triangle(triangle: Triangle, start: Vec, along: Vec) -> Nearest:
    (x, y, z), (dx, dy, dz), (nx, ny, nz) = start, along, triangle.normal()
    a, b, c = triangle.corners
    height = nx * (x - a[0]) + ny * (y - a[1]) + nz * (z - a[2])
    rate = nx * dx + ny * dy + nz * dz
    t = min(1.0, max(0.0, -height / rate)) if rate else 0.0
    px, py, pz, height = x + dx * t, y + dy * t, z + dz * t, height + rate * t
    over_face = bool(nx or ny or nz)
    edges = []
    for corner, (fx, fy, fz) in ((a, b), (b, c), (c, a)):
        cx, cy, cz = corner
        ex, ey, ez = fx - cx, fy - cy, fz - cz
        ix, iy, iz = ny * ez - nz * ey, nz * ex - nx * ez, nx * ey - ny * ex
        inside, closing = ix * (x - cx) + iy * (y - cy) + iz * (z - cz), ix * dx + iy * dy + iz * dz
        if inside + closing * t < 0:
            over_face = False
        if inside <= 0 or inside + closing <= 0:
            edges.append((corner, (ex, ey, ez)))
    if over_face:
        return (px, py, pz), (px - nx * height, py - ny * height, pz - nz * height)
    return min([_between_segments(start, along, *edge) for edge in edges])[1]


def _to_ball(_: Ball, start: Vec, along: Vec) -> Nearest:
    return _between_segments(start, along, ZERO, ZERO)[1]


def _to_capsule(capsule: Capsule, start: Vec, along: Vec) -> Nearest:
    return _between_segments(start, along, (0.0, -capsule.half_height, 0.0), (0.0, 2 * capsule.half_height, 0.0))[1]


def _to_cylinder(cylinder: Cylinder, start: Vec, along: Vec) -> Nearest | None:
    """Only for a segment that is parallel to the axis."""
    if abs(along[0]) + abs(along[2]) > 1e-12 * abs(along[1]):
        return None
    low, high = sorted((start[1], start[1] + along[1]))
    point = (start[0], min(high, max(low, 0.0)), start[2])
    return point, cylinder.nearest(point)


def _between_segments(start: Vec, along: Vec, other: Vec, other_along: Vec) -> tuple[float, Nearest]:
    """The squared distance, and the points."""
    (x, y, z), (dx, dy, dz), (ox, oy, oz), (ex, ey, ez) = start, along, other, other_along
    rx, ry, rz = x - ox, y - oy, z - oz
    dd, ee, de = dx * dx + dy * dy + dz * dz, ex * ex + ey * ey + ez * ez, dx * ex + dy * ey + dz * ez
    dr, er = dx * rx + dy * ry + dz * rz, ex * rx + ey * ry + ez * rz
    skew = dd * ee - de * de
    s = (de * er - dr * ee) / skew if skew > 1e-14 * dd * ee else 0.5
    s = 0.0 if s < 0 else 1.0 if s > 1 else s
    t = (de * s + er) / ee if ee else 0.0
    t = 0.0 if t < 0 else 1.0 if t > 1 else t
    s = (de * t - dr) / dd if dd else 0.0
    s = 0.0 if s < 0 else 1.0 if s > 1 else s
    x, y, z, ox, oy, oz = x + dx * s, y + dy * s, z + dz * s, ox + ex * t, oy + ey * t, oz + ez * t
    rx, ry, rz = x - ox, y - oy, z - oz
    return rx * rx + ry * ry + rz * rz, ((x, y, z), (ox, oy, oz))


_FORMULAS: dict[type, Callable[[Any, Vec, Vec], Nearest | None]] = {
    Box: _to_box,
    Triangle: _to_triangle,
    Ball: _to_ball,
    Capsule: _to_capsule,
    Cylinder: _to_cylinder,
}

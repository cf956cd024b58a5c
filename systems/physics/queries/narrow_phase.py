"""Rays and balls against one part of a solid, by the quickest test that is exact enough."""

import math
from typing import Any, cast

from jostle.components.spatial import NO_ROTATION, ORIGIN, Vec
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import INSIDE, Ball, Box, Capsule, Convex, Cylinder, Polytope, RayHit
from jostle.systems.geometry.pairs import SWEEP_TOLERANCE, overlaps, sweep
from jostle.systems.geometry.placed import Placed
from jostle.systems.physics.queries.index import SpatialIndex

_PRIMITIVES = frozenset((Ball, Box, Capsule, Cylinder))
TOUCHING = 1e-8


def cast_at_ball(centre: vectors.Floats, reach: float, origin: Vec, travel: Vec) -> RayHit | None:
    """Where a ray comes within `reach` of a point."""
    x, y, z, (dx, dy, dz) = origin[0] - centre[0], origin[1] - centre[1], origin[2] - centre[2], travel
    if x * x + y * y + z * z <= reach * reach:
        return INSIDE
    closing, speed = -(x * dx + y * dy + z * dz), dx * dx + dy * dy + dz * dz
    if closing <= 0 or not speed:
        return None
    # Measured from the nearest approach, which keeps its precision when the origin is far away.
    middle = closing / speed
    x, y, z = x + dx * middle, y + dy * middle, z + dz * middle
    room = reach * reach - x * x - y * y - z * z
    if room < 0 or middle - (back := math.sqrt(room / speed)) > 1:
        return None
    if middle <= back:
        return INSIDE
    return middle - back, ((x - dx * back) / reach, (y - dy * back) / reach, (z - dz * back) / reach)


def cast_at(part: Placed[Any], origin: Vec, travel: Vec, radius: float, index: SpatialIndex) -> RayHit | None:
    """A ray, or with a radius a ball. The fraction is 0 if it starts in touch."""
    hit = cast_at_form(part.form, part.point_in(origin), part.direction_in(travel), radius, index)
    return hit and (hit[0], part.direction_out(hit[1]))


def cast_at_form(form: Any, start: Vec, way: Vec, radius: float, index: SpatialIndex) -> RayHit | None:
    hit: Any = False
    if type(form) in _PRIMITIVES:
        if not radius:
            hit = form.ray(start, way)
        elif radius > 10 * SWEEP_TOLERANCE:
            hit = _advance(form, start, way, radius)
    elif not radius:
        tree = None if type(form) is Polytope else index.mesh_tree(form)
        hit = tree.ray(start, way) if tree else False
        hit = form.ray(start, way) if hit is False else hit
    elif tree := index.mesh_tree(form):
        hit = INSIDE if _holds(form, start) else tree.sweep(start, way, radius)
    if hit is False:
        impact = sweep(Placed(Ball(radius), (*start, *NO_ROTATION)), way, Placed(form, ORIGIN))
        return impact and (impact.fraction, impact.normal)
    return cast("RayHit | None", hit)


def ball_touches(part: Placed[Any], centre: Vec, radius: float, index: SpatialIndex) -> bool:
    return ball_touches_form(part.form, part.point_in(centre), radius, index)


def ball_touches_form(form: Any, point: Vec, radius: float, index: SpatialIndex) -> bool:
    if type(form) in _PRIMITIVES:
        return bool(math.dist(form.nearest(point), point) <= radius + form.radius + TOUCHING)
    tree = index.mesh_tree(form)
    found = tree and (_holds(form, point) or tree.touches(point, radius))
    if found is None:
        return overlaps(Placed(Ball(radius), (*point, *NO_ROTATION)), Placed(form, ORIGIN))
    return bool(found)


def shape_touches(part: Placed[Any], shape: Placed[Any]) -> bool:
    """Most overlaps show at the part's nearest point to the shape's centre, which spares the search."""
    if type(part.form) in _PRIMITIVES and type(shape.form) in _PRIMITIVES:
        point = shape.point_in(part.point_out(part.form.nearest(part.point_in(shape.position))))
        if math.dist(shape.form.nearest(point), point) <= shape.form.radius + part.form.radius + TOUCHING:
            return True
    return overlaps(shape, part)


def _holds(form: Any, point: Vec) -> bool:
    return type(form) is Polytope and bool((form.normals.dot(point) <= form.offsets).all())


def _advance(form: Convex, origin: Vec, travel: Vec, radius: float) -> RayHit | None:
    """Conservative advancement of a ball, against a form with a formula for its nearest point."""
    (x, y, z), (dx, dy, dz), fraction, reach = origin, travel, 0.0, radius + form.radius
    nearest: Any = form.nearest
    for _ in range(64):
        centre = cx, cy, cz = x + dx * fraction, y + dy * fraction, z + dz * fraction
        px, py, pz = point = nearest(centre)
        distance = math.dist(centre, point)
        if distance - reach <= SWEEP_TOLERANCE:
            return (
                (fraction, ((cx - px) / distance, (cy - py) / distance, (cz - pz) / distance)) if fraction else INSIDE
            )
        closing = ((px - cx) * dx + (py - cy) * dy + (pz - cz) * dz) / distance
        if closing <= 0 or (fraction := fraction + (distance - reach) / closing) > 1:
            break
    return None

"""All of the points at which two convex shapes meet, found by clipping one's face against the other's."""

from itertools import pairwise

from jostle.components.spatial import Vec
from jostle.systems.base.vectors import add_scaled, cross, dot, length, mean, negated, sub, unit
from jostle.systems.geometry.convex import FLAT, Convex
from jostle.systems.geometry.placed import Placed
from jostle.systems.geometry.separation import Gap


def manifold(a: Placed[Convex], b: Placed[Convex], gap: Gap, within: float) -> list[Gap]:
    """The corners of the area where the shapes are at most `within` apart."""
    normal = gap.normal
    face_a, face_b = _face(a, negated(normal)), _face(b, normal)
    if len(face_a) < 2 or len(face_b) < 2:
        return [gap]
    if _squareness(face_a, normal) > _squareness(face_b, normal):
        return [point.flipped() for point in _clipped(face_b, face_a, gap.flipped(), within)]
    return _clipped(face_a, face_b, gap, within)


def middle(a: Placed[Convex], b: Placed[Convex], gap: Gap) -> Vec:
    """The point on `b` in the middle of the contact."""
    points = [point.on_b for point in manifold(a, b, gap, max(gap.distance, 0.0) + 1e-4)]
    fan = [(points[0], second, third) for second, third in pairwise(points[1:])]
    areas = [length(cross(sub(q, p), sub(r, p))) for p, q, r in fan]
    centre, total = (0.0, 0.0, 0.0), sum(areas)
    if total < 1e-12:
        return mean([min(points), max(points)])
    for triangle, area in zip(fan, areas, strict=True):
        centre = add_scaled(centre, mean(triangle), area / total)
    return centre


def _face(shape: Placed[Convex], direction: Vec) -> list[Vec]:
    loop = shape.form.face(shape.direction_in(direction))
    return [add_scaled(shape.point_out(point), direction, shape.form.radius) for point in loop]


def _plane(face: list[Vec]) -> Vec:
    return unit(cross(sub(face[1], face[0]), sub(face[2], face[0])))


def _squareness(face: list[Vec], normal: Vec) -> float:
    return abs(dot(_plane(face), normal)) if len(face) > 2 else -1.0


def _clipped(loop: list[Vec], reference: list[Vec], gap: Gap, within: float) -> list[Gap]:
    normal = gap.normal
    if len(reference) == 2:
        along = unit(sub(reference[1], reference[0]))
        if length(cross(along, unit(sub(loop[1], loop[0])))) > FLAT or abs(dot(along, normal)) > FLAT:
            return [gap]
        plane, sides = normal, [(reference[0], along), (reference[1], negated(along))]
    else:
        plane, centre = _plane(reference), mean(reference)
        if abs(dot(plane, normal)) < 0.5:
            return [gap]
        sides = []
        for start, end in zip(reference, [*reference[1:], reference[0]], strict=True):
            inward = unit(cross(normal, sub(end, start)))
            sides.append((start, inward if dot(inward, sub(centre, start)) > 0 else negated(inward)))
    for start, inward in sides:
        heights = [dot(inward, sub(point, start)) + 1e-9 for point in loop]
        kept = []
        for index, (point, height) in enumerate(zip(loop, heights, strict=True)):
            before, height_before = loop[index - 1], heights[index - 1]
            if (height < 0) != (height_before < 0):
                kept.append(add_scaled(before, sub(point, before), height_before / (height_before - height)))
            if height >= 0:
                kept.append(point)
        loop = kept
    points: list[Gap] = []
    for point in loop:
        distance = dot(plane, sub(point, reference[0])) / dot(plane, normal)
        if distance <= within and all(length(sub(point, other.on_a)) > 1e-6 for other in points):
            points.append(Gap(distance, point, add_scaled(point, normal, -distance), normal))
    if not points or min(points).distance > gap.distance + 1e-4:
        points.append(gap)
    return points

"""Moves that slide along what they meet: through the air, and over the ground."""

import math
from collections.abc import Iterable
from itertools import combinations

from jostle.components.spatial import UP, ZERO, Vec
from jostle.systems.base.vectors import add_scaled, cross, dot, length, scaled, unit
from jostle.systems.features.characters.obstacle import Hit
from jostle.systems.features.characters.obstacle_cache import Filter
from jostle.systems.features.characters.state import CharacterState

_MAX_SLIDES = 6
Slide = tuple[Vec, list[Hit]]
"""Where it ended, and what it met."""


def slide(mover: CharacterState, position: Vec, travel: Vec, blocks: Filter = None, *, in_air: bool = False) -> Slide:
    """Collide and slide, with no friction. Only `in_air` does it tell ground from walls."""
    nearby, hits, planes, wanted = mover.nearby, [], [], travel
    for _ in range(_MAX_SLIDES):
        if length(travel) < nearby.skin * 1e-4:
            break
        position, fraction, hit = nearby.sweep(position, travel, blocks)
        if hit is None:
            break
        hits.append(hit)
        planes.append(unit(mover.in_plane(hit.normal)))
        wanted = scaled(wanted, 1 - fraction)
        if in_air:
            wanted = _after_air_hit(wanted, planes[-1], hit.normal[1] >= mover.min_ground_y)
        travel = _clipped(wanted, planes)
    return position, hits


def _after_air_hit(wanted: Vec, normal: Vec, walkable: bool) -> Vec:
    """Ground ends a fall and does not deflect it. Pressing against a steep slope neither climbs it nor clings."""
    x, y, z = normal
    into = x * wanted[0] + z * wanted[2]
    if walkable:
        return (wanted[0], max(wanted[1], -into / y), wanted[2])
    # A jump may follow the slope as far as its own rise takes it.
    excess = min(0.0, into + y * max(wanted[1], 0.0)) / (x * x + z * z) if y > 0 and into < 0 else 0.0
    return (wanted[0] - x * excess, wanted[1], wanted[2] - z * excess)


def slide_on_ground(mover: CharacterState, position: Vec, travel: Vec, slope: Vec = UP) -> Slide:
    """A level move that keeps its pace up any slope that can be walked. Everything steeper is an upright wall."""
    nearby, hits, wanted = mover.nearby, [], travel
    walls: list[Vec] = []
    slope = mover.in_plane(slope)
    for _ in range(_MAX_SLIDES):
        if walls:
            travel = along_walls(wanted, walls, slope)
        dx, _, dz = travel
        if abs(dx) + abs(dz) < nearby.skin * 1e-4:
            break
        rise = -(slope[0] * dx + slope[2] * dz) / slope[1]
        position, fraction, hit = nearby.sweep(position, (dx, 0.0 if walls and rise < 0 else rise, dz))
        if hit is None:
            break
        hits.append(hit)
        travel = wanted = scaled(wanted, 1 - fraction)
        if hit.normal[1] >= mover.min_ground_y:
            slope = mover.in_plane(hit.normal)
        else:
            walls.append(mover.in_plane(hit.normal))
    return position, hits


def along_walls(travel: Vec, normals: Iterable[Vec], slope: Vec = UP) -> Vec:
    return _clipped(travel, [plane for wall in normals for plane in _as_upright(wall, slope)])


def _as_upright(wall: Vec, slope: Vec) -> list[Vec]:
    """An overhang also stops the part of a level move that the slope turns upwards."""
    x, y, z = wall
    planes = [unit((x, 0.0, z))] if math.hypot(x, z) > 1e-9 else []
    if y < -1e-9 and slope[1] < 1:
        planes.append(unit((x - y * slope[0] / slope[1], 0.0, z - y * slope[2] / slope[1])))
    return planes


def _clipped(travel: Vec, planes: list[Vec]) -> Vec:
    """The nearest move that enters none of the planes. It is zero in a corner, so nothing jitters there."""
    slack = -1e-9 * length(travel)
    if len(planes) == 1:
        return travel if (into := dot(planes[0], travel)) >= slack else add_scaled(travel, planes[0], -into)
    entered = [plane for plane in planes if dot(plane, travel) < slack]
    if not entered:
        return travel
    for plane in reversed(entered):
        along = add_scaled(travel, plane, -dot(plane, travel))
        if all(dot(other, along) >= slack for other in planes):
            return along
    best = ZERO
    for first, second in combinations(planes, 2):
        crease = unit(cross(first, second))
        along = scaled(crease, dot(crease, travel))
        if length(along) > length(best) and all(dot(other, along) >= slack for other in planes):
            best = along
    return best

"""A step on the ground: up slopes and stairs, and down them without leaving the ground."""

import math
from collections.abc import Iterator

from jostle.components.spatial import UP, Vec
from jostle.systems.base import vectors
from jostle.systems.features.characters.obstacle import Hit
from jostle.systems.features.characters.sliding import along_walls, slide, slide_on_ground
from jostle.systems.features.characters.state import CharacterState

NEAR = 3.0
"""Ground within this many skins holds a character up."""
_TREAD_PROBES = (0.03, 0.5, 1.0)
"""How far past a contact to look for a tread, in radii. The longer ones find it above a bevel or a round kerb."""
Climb = tuple[Vec, Hit, list[Hit]]
"""Where it ended, what it stands on, and what it met."""


def walk(mover: CharacterState, ground: Hit, travel: Vec) -> Hit | None:
    """Makes a level move from `ground`, and gives the ground at its end."""
    start = mover.position
    # An edge can be higher than the feet that rest against it; the next step is measured from that edge.
    highest = ground.point[1] + mover.step_height + NEAR * mover.nearby.skin
    position, hits = slide_on_ground(mover, start, travel, ground.normal)
    if hits and any(_is_step(mover, hit, highest) for hit in hits):
        for climbed in _climbs(mover, start, travel, highest, hits):
            if climbed and vectors.dot(vectors.sub(climbed[0], position), travel) > 1e-3 * vectors.dot(travel, travel):
                mover.position, footing, hits = climbed
                mover.collisions += hits
                return footing
    mover.collisions += hits
    steepest = math.sqrt(1 - min(1.0, mover.min_ground_y**2)) / mover.min_ground_y
    drop = max(mover.step_height, min(steepest, 4.0) * vectors.length(travel)) + max(0.0, position[1] - start[1])
    mover.position, found = _descend(mover, position, travel, drop, highest) or (position, None)
    return found


def _climbs(mover: CharacterState, start: Vec, travel: Vec, highest: float, hits: list[Hit]) -> Iterator[Climb | None]:
    """Straight up and over. Failing that, along whatever else it met: an edge beside the stairs would catch it."""
    nearby = mover.nearby
    lift = (0.0, highest - (start[1] - nearby.extent[1]), 0.0)
    yield _step_over(mover, nearby.sweep(start, lift)[0], travel, start[1], highest)
    walls = [hit for hit in hits if hit.normal[1] < mover.min_ground_y and not _is_step(mover, hit, highest)]
    if normals := [mover.in_plane(hit.normal) for hit in walls]:
        x, _, z = normals[0]
        way = vectors.add_scaled(along_walls(travel, normals), (x, 0.0, z), nearby.skin)
        climbed = _step_over(mover, slide(mover, start, lift)[0], way, start[1], highest)
        yield climbed and (climbed[0], climbed[1], walls + climbed[2])


def _step_over(mover: CharacterState, raised: Vec, travel: Vec, start_y: float, highest: float) -> Climb | None:
    position, hits = slide_on_ground(mover, raised, travel)
    landed = _descend(mover, position, travel, position[1] - start_y, highest)
    if landed is None or landed[1].point[1] > highest or not _can_stand_on(mover, landed[1]):
        return None
    return *landed, hits


def _descend(mover: CharacterState, position: Vec, travel: Vec, drop: float, highest: float) -> tuple[Vec, Hit] | None:
    nearby = mover.nearby
    hit = nearby.support(position, 1.5)
    if hit and hit.normal[1] >= mover.min_ground_y:
        return position, hit
    drop += NEAR * nearby.skin
    # The ground is nearly always just below, and a short sweep has few obstacles to measure.
    short = min(drop, nearby.radius / 20)
    position, fraction, hit = nearby.sweep(position, (0.0, -short, 0.0))
    if hit is None:
        drop -= short
        position, fraction, hit = nearby.sweep(position, (0.0, -drop, 0.0))
    if hit is None:
        return None
    hit = nearby.support(position, NEAR) or hit
    if hit.normal[1] >= mover.min_ground_y:
        return position, hit
    if (level := tread(mover, hit, highest)) and (
        vectors.dot(travel, hit.normal) < 0 or _over_ground(mover, position, hit)
    ):
        return position, hit._replace(normal=level)
    # A bank beside a downhill path is met before the path is.
    drop = min(drop * (1 - fraction), vectors.length(travel) + NEAR * nearby.skin)
    lower, hits = slide(mover, position, (0.0, -drop, 0.0), in_air=True)
    hit = nearby.support(lower, NEAR)
    if hit and hit.normal[1] >= mover.min_ground_y:
        return lower, hit
    return wedged(mover, position, lower, hits)


def wedged(mover: CharacterState, start: Vec, end: Vec, hits: list[Hit]) -> tuple[Vec, Hit] | None:
    """Steep faces that stop a fall between them are ground, or the character could never jump out."""
    holding = [hit for hit in hits if hit.normal[1] > 1e-3]
    if not holding or len(hits) < 2 or start[1] - end[1] > mover.nearby.skin:
        return None
    probe = mover.nearby.radius / 10
    if end[1] - slide(mover, end, (0.0, -probe, 0.0), in_air=True)[0][1] > probe / 20:
        return None
    return end, holding[0]._replace(normal=UP)


def _can_stand_on(mover: CharacterState, hit: Hit) -> bool:
    """Light bodies are kicked aside and not climbed, and nor are other characters."""
    solid = hit.solid
    return solid.role != "capsule" and (
        solid.motion != "dynamic" or solid.freedom.pinned or solid.mass.mass >= mover.mass
    )


def _is_step(mover: CharacterState, hit: Hit, highest: float) -> bool:
    steep = hit.normal[1] < mover.min_ground_y
    return steep and mover.step_height > 0 and _can_stand_on(mover, hit) and tread(mover, hit, highest) is not None


def tread(mover: CharacterState, hit: Hit, highest: float) -> Vec | None:
    """The normal of walkable ground just beyond a contact, level with it or up to `highest`."""
    nearby, (x, y, z) = mover.nearby, hit.point
    depth = highest - y + nearby.radius / 10
    if y > highest:
        return None
    nx, _, nz = vectors.unit(mover.in_plane((hit.normal[0], 0.0, hit.normal[2])))
    for radii in _TREAD_PROBES:
        normal = nearby.ray_down((x - nx * radii * nearby.radius, highest, z - nz * radii * nearby.radius), depth)
        if normal and normal[1] >= mover.min_ground_y:
            return normal
        if normal == (0.0, 0.0, 0.0):
            break
    return None


def _over_ground(mover: CharacterState, position: Vec, edge: Hit) -> bool:
    """Tells the edge of a stair from the edge of a cliff, by looking down from the feet and from beside the edge."""
    nearby = mover.nearby
    depth = mover.step_height + NEAR * nearby.skin
    beside = vectors.add_scaled(edge.point, edge.normal, NEAR * nearby.skin)
    hits = nearby.ray_down(position, nearby.extent[1] + depth), nearby.ray_down(beside, depth + NEAR * nearby.skin)
    return any(hit and hit[1] >= mover.min_ground_y for hit in hits)

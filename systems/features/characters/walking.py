"""A step on the ground: up slopes and stairs, and down them without leaving the ground."""

import math

from jostle.components.spatial import UP, Vec
from jostle.systems.base import vectors
from jostle.systems.features.characters.obstacle import Touch
from jostle.systems.features.characters.sliding import fly, stride
from jostle.systems.features.characters.walker import Walker

NEAR = 3.0
"""Ground within this many skins holds a character up."""
_TREAD_PROBES = (0.03, 0.5, 1.0)
"""How far past a contact to look for a tread, in radii. The longer ones find it above a bevel or a round kerb."""


def walk(walker: Walker, ground: Touch, travel: Vec) -> Touch | None:
    """Makes a level move from `ground`, and gives the ground at its end."""
    start = walker.position
    # An edge can be higher than the feet that rest against it; the next step is measured from that edge.
    highest = ground.point[1] + walker.step_height + NEAR * walker.surroundings.skin
    position, touches = stride(walker, start, travel, ground.normal)
    if any(_is_step(walker, touch, highest) for touch in touches):
        climbed = _climb(walker, start, travel, highest)
        gained = climbed and vectors.dot(vectors.sub(climbed[0], position), travel)
        if climbed and gained and gained > 1e-3 * vectors.dot(travel, travel):
            walker.position, footing, touches = climbed
            walker.bumps += touches
            return footing
    walker.bumps += touches
    steepest = math.sqrt(1 - min(1.0, walker.flat_enough**2)) / walker.flat_enough
    drop = max(walker.step_height, min(steepest, 4.0) * vectors.length(travel)) + max(0.0, position[1] - start[1])
    walker.position, found = _descend(walker, position, travel, drop, highest) or (position, None)
    return found


def _climb(walker: Walker, start: Vec, travel: Vec, highest: float) -> tuple[Vec, Touch, list[Touch]] | None:
    raised = walker.surroundings.sweep(start, (0.0, highest - (start[1] - walker.surroundings.extent[1]), 0.0))[0]
    position, touches = stride(walker, raised, travel)
    landed = _descend(walker, position, travel, position[1] - start[1], highest)
    if landed is None or landed[1].point[1] > highest or not _bears(walker, landed[1]):
        return None
    return *landed, touches


def _descend(walker: Walker, position: Vec, travel: Vec, drop: float, highest: float) -> tuple[Vec, Touch] | None:
    around = walker.surroundings
    touch = around.support(position, 1.5)
    if touch and touch.normal[1] >= walker.flat_enough:
        return position, touch
    drop += NEAR * around.skin
    # The ground is nearly always just below, and a short sweep has few obstacles to measure.
    short = min(drop, around.radius / 20)
    position, fraction, touch = around.sweep(position, (0.0, -short, 0.0))
    if touch is None:
        drop -= short
        position, fraction, touch = around.sweep(position, (0.0, -drop, 0.0))
    if touch is None:
        return None
    touch = around.support(position, NEAR) or touch
    if touch.normal[1] >= walker.flat_enough:
        return position, touch
    if (level := tread(walker, touch, highest)) and (
        vectors.dot(travel, touch.normal) < 0 or _over_ground(walker, position, touch)
    ):
        return position, touch._replace(normal=level)
    # A bank beside a downhill path is met before the path is.
    lower, touches = fly(
        walker, position, (0.0, -min(drop * (1 - fraction), vectors.length(travel) + around.skin), 0.0)
    )
    touch = around.support(lower, NEAR)
    if touch and touch.normal[1] >= walker.flat_enough:
        return lower, touch
    return wedged(walker, position, lower, touches)


def wedged(walker: Walker, start: Vec, end: Vec, touches: list[Touch]) -> tuple[Vec, Touch] | None:
    """Steep faces that stop a fall between them are ground, or the character could never jump out."""
    holding = [touch for touch in touches if touch.normal[1] > 1e-3]
    if not holding or len(touches) < 2 or start[1] - end[1] > walker.surroundings.skin:
        return None
    probe = walker.surroundings.radius / 10
    if end[1] - fly(walker, end, (0.0, -probe, 0.0))[0][1] > probe / 20:
        return None
    return end, holding[0]._replace(normal=UP)


def _bears(walker: Walker, touch: Touch) -> bool:
    """Light bodies are kicked aside and not climbed, and nor are other characters."""
    solid = touch.solid
    return solid.role != "capsule" and (solid.motion != "dynamic" or solid.mass.mass >= walker.mass)


def _is_step(walker: Walker, touch: Touch, highest: float) -> bool:
    steep = touch.normal[1] < walker.flat_enough
    return steep and walker.step_height > 0 and _bears(walker, touch) and tread(walker, touch, highest) is not None


def tread(walker: Walker, touch: Touch, highest: float) -> Vec | None:
    """The normal of walkable ground just beyond a contact, level with it or up to `highest`."""
    around, (x, y, z) = walker.surroundings, touch.point
    depth = highest - y + around.radius / 10
    if y > highest:
        return None
    nx, _, nz = vectors.unit(walker.in_plane((touch.normal[0], 0.0, touch.normal[2])))
    for radii in _TREAD_PROBES:
        hit = around.ray_down((x - nx * radii * around.radius, highest, z - nz * radii * around.radius), depth)
        if hit and hit[1] >= walker.flat_enough:
            return hit
        if hit == (0.0, 0.0, 0.0):
            break
    return None


def _over_ground(walker: Walker, position: Vec, edge: Touch) -> bool:
    """Tells the edge of a stair from the edge of a cliff, by looking down from the feet and from beside the edge."""
    around = walker.surroundings
    depth = walker.step_height + NEAR * around.skin
    beside = vectors.add_scaled(edge.point, edge.normal, NEAR * around.skin)
    hits = around.ray_down(position, around.extent[1] + depth), around.ray_down(beside, depth + NEAR * around.skin)
    return any(hit and hit[1] >= walker.flat_enough for hit in hits)

"""Gets a character out of what has moved into it, or of what it was put inside."""

import itertools
import math

from jostle.components.spatial import Vec
from jostle.systems import vectors
from jostle.systems.characters.obstacle import Obstacle
from jostle.systems.characters.sliding import slide
from jostle.systems.characters.walker import Walker
from jostle.systems.geometry.triangles import TriangleMesh
from jostle.systems.physics.solid import Solid

_MOST_PUSHES = 8
_FARTHEST_EXIT = 400
"""In radii."""
_WAYS_OUT = sorted(
    (
        vectors.unit(way)
        for way in itertools.product((0, 1, -1), repeat=3)
        if any(way) and (way[1] == 0 or not way[0] * way[2])
    ),
    key=lambda way: -way[1],
)


def recover(walker: Walker) -> None:
    """Each push slides along everything else, so that a crusher cannot force a character through a wall."""
    around, start = walker.surroundings, walker.position
    for _ in range(_MOST_PUSHES):
        deepest = _deepest(walker, walker.position)
        if deepest is None:
            walker.trapped = False
            return
        if deepest.distance <= -around.radius * 0.999 and isinstance(deepest.solid.parts[0].form, TriangleMesh):
            # Through a surface, the shortest way off one triangle leads into the next.
            break
        normal, depth = walker.in_plane(deepest.normal), deepest.skin - deepest.distance
        share = vectors.dot(normal, normal)
        if share < 0.01:
            break
        push = (
            (0.0, depth / normal[1], 0.0)
            if normal[1] >= max(walker.flat_enough, 0.5)
            else vectors.scaled(normal, depth / share)
        )
        before = walker.position
        walker.bumps.append(deepest.touch())
        walker.position = slide(walker, before, push, _is_fixed)[0]
        if math.dist(before, walker.position) < around.skin / 100:
            break
    buried = any(
        o.solid.motion == "static" and o.within(walker.position, -around.radius / 10) for o in around.obstacles
    )
    if buried and not walker.trapped:
        way_out = _nearest_free(walker, start)
        walker.position, walker.trapped = way_out or walker.position, way_out is None


def _is_fixed(solid: Solid) -> bool:
    return solid.role == "rigid" and solid.motion != "dynamic"


def _deepest(walker: Walker, position: Vec) -> Obstacle | None:
    """An engine moves light bodies out of the capsule, and soft ones give way of themselves."""
    deepest = None
    for obstacle in walker.surroundings.obstacles:
        solid, allowed = obstacle.solid, obstacle.skin / 4
        if solid.motion == "dynamic" and not (walker.ground and walker.ground.solid is solid and solid.dynamic):
            if solid.role == "soft" or solid.mass.mass < walker.mass:
                continue
            allowed = -2 * obstacle.skin
        if obstacle.within(position, allowed) and (deepest is None or obstacle.distance < deepest.distance):
            deepest = obstacle
    return deepest


def _nearest_free(walker: Walker, start: Vec) -> Vec | None:
    """Tries ever farther in each direction. Downwards counts as three times as far, as it is seldom the way out."""
    radius = walker.surroundings.radius
    ways = [way for way in _WAYS_OUT if not (walker.lock_2d and way[2])]
    distance = radius / 4
    while distance < _FARTHEST_EXIT * radius:
        for way in ways:
            place = vectors.add_scaled(start, way, distance / 3 if way[1] < 0 else distance)
            if _is_free(walker, place):
                return place
        distance += max(radius / 4, distance / 8)
    return None


def _is_free(walker: Walker, position: Vec) -> bool:
    around = walker.surroundings
    around.cover(position)
    return not any(_is_fixed(o.solid) and o.within(position, -o.skin) for o in around.obstacles)

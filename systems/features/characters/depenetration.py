"""Gets a character out of what has moved into it, or of what it was put inside."""

import itertools
import math

from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.features.characters.obstacle import Obstacle
from jostle.systems.features.characters.sliding import slide
from jostle.systems.features.characters.state import CharacterState
from jostle.systems.geometry.convex import Triangle
from jostle.systems.geometry.triangles import TriangleMesh
from jostle.systems.physics.solid import Solid

_MAX_PUSHES = 8
_MAX_ESCAPE = 400
"""In radii."""
_NEIGHBOURS = [way for way in itertools.product((0, 1, -1), repeat=3) if any(way) and not all(way)]
_ESCAPE_DIRECTIONS = sorted(map(vectors.unit, _NEIGHBOURS), key=lambda way: -way[1])


def depenetrate(mover: CharacterState) -> None:
    """Each push slides along everything else, so that a crusher cannot force a character through a wall."""
    nearby, start = mover.nearby, mover.position
    for _ in range(_MAX_PUSHES):
        deepest = _deepest(mover, mover.position)
        if deepest is None:
            mover.trapped = False
            return
        if deepest.distance <= -nearby.radius * 0.999 and isinstance(deepest.solid.parts[0].form, TriangleMesh):
            # Through a surface, the shortest way off one triangle leads into the next.
            break
        normal, depth = mover.in_plane(deepest.normal), deepest.skin - deepest.distance
        share = vectors.dot(normal, normal)
        if share < 0.01:
            if _is_fixed(deepest.solid):
                break
            # Squarely in front of another character, it steps aside.
            normal, share = (1.0, 0.0, 0.0), 1.0
        walkable = normal[1] >= max(mover.min_ground_y, 0.5)
        push = (0.0, depth / normal[1], 0.0) if walkable else vectors.scaled(normal, depth / share)
        before = mover.position
        mover.collisions.append(deepest.hit())
        mover.position = slide(mover, before, push, _is_fixed)[0]
        if math.dist(before, mover.position) < nearby.skin / 100:
            break
    # A kinematic body that is crushing it is no reason to jump elsewhere.
    buried = any(
        (obstacle.solid.motion == "static" or (mover.just_placed and _is_fixed(obstacle.solid)))
        and obstacle.distance < -nearby.radius / 10
        for obstacle in nearby.within(mover.position, 0.0)
    )
    if buried and not mover.trapped:
        way_out = _nearest_free(mover, start, through_walls=False) or _nearest_free(mover, start, through_walls=True)
        mover.position, mover.trapped = way_out or mover.position, way_out is None


def _is_fixed(solid: Solid) -> bool:
    return solid.role == "rigid" and solid.motion != "dynamic"


def _deepest(mover: CharacterState, position: Vec) -> Obstacle | None:
    """An engine moves light bodies out of the capsule, and soft ones give way of themselves."""
    deepest = None
    for obstacle in mover.nearby.within(position, 0.25):
        solid = obstacle.solid
        if solid.motion == "dynamic" and not (mover.ground and mover.ground.solid is solid and solid.dynamic):
            gives_way = solid.role == "soft" or solid.mass_along(obstacle.normal) < mover.mass
            if gives_way or obstacle.distance > -2 * obstacle.skin:
                continue
        if solid.one_way and not mover.ground:
            # On its way up through the top, it has not landed yet.
            rising = vectors.sub(mover.velocity, solid.velocity_at(position))
            if vectors.dot(rising, obstacle.normal) > 0:
                continue
        if deepest is None or obstacle.distance < deepest.distance:
            deepest = obstacle
    return deepest


def _nearest_free(mover: CharacterState, start: Vec, *, through_walls: bool) -> Vec | None:
    """Tries ever farther in each direction. Downwards counts as three times as far, as it is seldom the way out."""
    radius = mover.nearby.radius
    ways = [way for way in _ESCAPE_DIRECTIONS if not (mover.lock_2d and way[2])]
    distance = radius / 4
    while ways and distance < _MAX_ESCAPE * radius:
        for way in list(ways):
            travel = vectors.scaled(way, distance / 3 if way[1] < 0 else distance)
            place = _free_place(mover, vectors.add(start, travel))
            if place is None:
                continue
            if through_walls or not _crosses_wall(mover, start, vectors.sub(place, start)):
                return place
            ways.remove(way)
        distance += max(radius / 4, distance / 8)
    return None


def _crosses_wall(mover: CharacterState, start: Vec, travel: Vec) -> bool:
    """What its centre starts inside does not count, and nor does a mesh floor that it is up to the chest in."""
    nearby = mover.nearby
    nearby.cover(start, travel)
    for obstacle in nearby.obstacles:
        hit = obstacle.piece.ray(start, travel) if _is_fixed(obstacle.solid) and not obstacle.solid.one_way else None
        if hit and hit[0] > 0:
            overhead = hit[1][1] < -0.5 and hit[0] * travel[1] < nearby.extent[1] / 2
            if not (overhead and isinstance(obstacle.piece.form, Triangle)):
                return True
    return False


def _free_place(mover: CharacterState, position: Vec) -> Vec | None:
    """This place if the capsule fits, or just above it if only its legs are in the ground."""
    nearby = mover.nearby
    nearby.cover(position)
    inside = [obstacle for obstacle in nearby.within(position, -1.0) if _is_fixed(obstacle.solid)]
    if not inside:
        return position
    if any(obstacle.normal[1] < 0.5 for obstacle in inside):
        return None
    lift = max(-obstacle.distance / obstacle.normal[1] for obstacle in inside)
    if lift > nearby.extent[1]:
        return None
    nearby.cover(position := vectors.add(position, (0.0, lift, 0.0)))
    return None if any(_is_fixed(obstacle.solid) for obstacle in nearby.within(position, -1.0)) else position

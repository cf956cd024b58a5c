"""What characters and moving bodies do to each other, by mass."""

import math

from jostle.components.spatial import UP, ZERO, Vec
from jostle.systems.base import vectors
from jostle.systems.features.characters.obstacle import Obstacle, Touch
from jostle.systems.features.characters.sliding import slide
from jostle.systems.features.characters.walker import Walker
from jostle.systems.physics.motion import Motions
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.surfaces import mobility

_STRENGTH = 10.0
"""In a steady push, newtons for each kilogram of the character."""
_HAND_FRICTION = 0.3
_BRACED_BELOW = 0.5
"""A character holds its ground against a body that would move it more slowly than this, in metres a second."""
_MOST_LOAD = 10.0
"""A body bears at most this many times its own weight, because solvers fling one that is pressed much harder."""


def push_bodies(walker: Walker, before: Vec, motions: Motions, dt: float, metre: float) -> None:
    """An inelastic collision with each body that was walked into.

    The character brings the velocity that it had `before`, and what its strength adds in one step. So a run-up gives
    one good knock, and after that only force moves the body.
    """
    for touch in walker.bumps:
        solid = touch.solid
        if solid.motion != "dynamic" or solid in walker.pushed:
            continue
        into, point = _line_of_push(walker, touch)
        had = max(0.0, vectors.dot(before, into))
        speed = min(vectors.dot(walker.approach, into), had + _STRENGTH * metre * dt)
        velocity = walker.pushed[solid] = solid.velocity_at(point)
        closing = speed - vectors.dot(velocity, into)
        trampled = into[1] < 0 and solid.mass.mass * _MOST_LOAD < walker.mass
        if speed > 0 and closing > 0 and not trampled:
            impulse = closing / (1 / walker.mass + mobility(solid, point, into))
            motions.push(solid.node, vectors.scaled(into, impulse), ZERO, point, instant=True)
            if into[1] == 0 and solid.dynamic:
                _guide(walker, motions, solid, point, into, impulse)
            shared = speed - impulse / walker.mass
            walker.actual = vectors.add_scaled(walker.actual, into, shared - vectors.dot(walker.actual, into))


def _guide(walker: Walker, motions: Motions, solid: Solid, point: Vec, into: Vec, impulse: float) -> None:
    """Two hands, with some friction. Pushed at one slippery point, a crate would soon veer off."""
    side = (-into[2], 0.0, into[0])
    slip = vectors.dot(vectors.sub(walker.approach, solid.velocity_at(solid.centre_of_mass())), side)
    drag = max(-_HAND_FRICTION * impulse, min(_HAND_FRICTION * impulse, slip * solid.mass.mass))
    motions.push(solid.node, vectors.scaled(side, drag), ZERO, point, instant=True)
    if ease := solid.spin_from(UP)[1]:
        most = walker.surroundings.radius * impulse
        turn = max(-most, min(most, -float(solid.node.world.state.velocity[solid.slot, 4]) / ease))
        motions.push(solid.node, ZERO, (0.0, turn, 0.0), instant=True)


def weigh_on(walker: Walker, ground: Touch, motions: Motions, gravity: float, dt: float) -> None:
    """Presses with its weight, less what the ground's own fall takes away, so that the two fall together."""
    solid, point = ground.solid, ground.point
    rise, ease = solid.velocity_at(point)[1], mobility(solid, point, UP)
    bearer, rise_before = walker.bearing or (None, 0.0)
    acceleration = (rise - rise_before) / dt if bearer is solid and solid not in walker.pushed else 0.0
    # Only this much of a correction is stable, however light the body is.
    load = walker.load + (walker.mass * (acceleration - gravity) - walker.load) / (1 + walker.mass * ease)
    walker.load = max(0.0, min(load, _MOST_LOAD * abs(gravity) / ease))
    walker.bearing = solid, rise
    motions.push(solid.node, (0.0, -walker.load, 0.0), ZERO, point, instant=False)


def give_way(walker: Walker, dt: float, metre: float) -> None:
    """Moves ahead of whatever would run into the character in this step."""
    carrier = walker.ground and walker.ground.solid
    shove, most = ZERO, 0.0
    for obstacle in walker.surroundings.obstacles:
        solid = obstacle.solid
        if solid.motion == "static" or solid.role != "rigid" or solid is carrier:
            continue
        found = _knock(walker, obstacle, dt, metre) if solid.dynamic else _swipe(walker, obstacle)
        if found and vectors.length(found) > most:
            shove, most = found, vectors.length(found)
    if most:
        walker.position = slide(walker, walker.position, walker.in_plane(shove), _is_still)[0]


def carried_by(solid: Solid, point: Vec) -> Vec:
    """How far a point on a kinematic body has gone in this step. Exact on a turning one, so riders do not creep."""
    state = solid.node.world.state
    before, now = state.previous[solid.slot].tolist(), state.pose[solid.slot].tolist()
    if before[3:] == now[3:]:
        return vectors.sub(now, before)
    return vectors.sub(vectors.to_world(now, vectors.to_local(before, point)), point)


def _is_still(solid: Solid) -> bool:
    return solid.role == "capsule" or not solid.node.world.state.velocity[solid.slot].any()


def _knock(walker: Walker, obstacle: Obstacle, dt: float, metre: float) -> Vec | None:
    """The character takes the speed of the pair's centre of mass, and the engine then gives the body its share."""
    solid = obstacle.solid
    if not solid.node.world.state.awake[solid.slot]:
        return None
    gap = obstacle.measure(walker.position)
    touch = obstacle.touch()
    closing = vectors.dot(solid.velocity_at(touch.point), touch.normal)
    if closing * dt <= gap or closing <= 0:
        return None
    share = 1 / (1 + walker.mass * mobility(solid, touch.point, touch.normal))
    if closing * share < _BRACED_BELOW * metre or (walker.ground and touch.normal[1] < -0.5):
        return None
    walker.bumps.append(touch)
    # Fully clear of where the body will be, or an engine would stop it as a wall does.
    return vectors.scaled(touch.normal, closing * share * dt)


def _swipe(walker: Walker, obstacle: Obstacle) -> Vec | None:
    """A kinematic body has already moved, and a fast one may have passed the character's middle."""
    carry = carried_by(obstacle.solid, walker.position)
    if vectors.length(carry) < walker.surroundings.radius / 2:
        return None
    fraction = obstacle.first_touch(vectors.add(walker.position, carry), vectors.negated(carry), 1.0)
    if fraction is None:
        return None
    walker.bumps.append(obstacle.touch())
    return vectors.scaled(obstacle.normal, (1 - fraction) * vectors.dot(carry, obstacle.normal))


def _line_of_push(walker: Walker, touch: Touch) -> tuple[Vec, Vec]:
    """From the side a push is level, and as near to the body's balance as the capsule reaches, so crates slide."""
    x, y, z = touch.normal
    if abs(y) >= max(walker.flat_enough, 0.5):
        return (-x, -y, -z), touch.point
    reach, middle = walker.surroundings.extent[1], walker.position[1]
    height = min(middle + reach, max(middle - reach, touch.solid.centre_of_mass()[1]))
    level = math.hypot(x, z)
    return (-x / level, 0.0, -z / level), (touch.point[0], height, touch.point[2])

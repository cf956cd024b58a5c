"""Impulses between characters and moving bodies."""

import math

from jostle.components.spatial import UP, ZERO, Vec
from jostle.systems.base import vectors
from jostle.systems.features.characters.obstacle import Hit, Obstacle
from jostle.systems.features.characters.sliding import slide
from jostle.systems.features.characters.state import CharacterState
from jostle.systems.physics.motion import Motions
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.surfaces import mobility

_STRENGTH = 10.0
"""In a steady push, newtons for each kilogram of the character."""
_HAND_FRICTION = 0.3
_BRACED_BELOW = 0.5
"""A character holds its ground against a body that would move it more slowly than this, in metres a second."""
_MAX_LOAD = 10.0
"""A body bears at most this many times its own weight, because solvers fling one that is pressed much harder."""


def push_bodies(mover: CharacterState, before: Vec, motions: Motions, dt: float, metre: float) -> None:
    """An inelastic collision with each body that was walked into.

    The character brings the velocity that it had `before`, and what its strength adds in one step. So a run-up gives
    one good knock, and after that only force moves the body.
    """
    for hit in mover.collisions:
        solid = hit.solid
        if solid.motion != "dynamic" or solid in mover.pushed:
            continue
        into, point = _line_of_push(mover, hit)
        had = max(0.0, vectors.dot(before, into))
        speed = min(vectors.dot(mover.approach, into), had + _STRENGTH * metre * dt)
        velocity = mover.pushed[solid] = solid.velocity_at(point)
        closing = speed - vectors.dot(velocity, into)
        trampled = into[1] < 0 and solid.mass.mass * _MAX_LOAD < mover.mass
        if speed > 0 and closing > 0 and not trampled:
            impulse = closing / (1 / mover.mass + mobility(solid, point, into))
            motions.push(solid.node, vectors.scaled(into, impulse), ZERO, point, instant=True)
            if into[1] == 0 and solid.dynamic:
                _steady(mover, motions, solid, point, into, impulse)
            shared = speed - impulse / mover.mass
            mover.actual = vectors.add_scaled(mover.actual, into, shared - vectors.dot(mover.actual, into))


def _steady(mover: CharacterState, motions: Motions, solid: Solid, point: Vec, into: Vec, impulse: float) -> None:
    """Sideways friction and a torque against yaw. Pushed at one frictionless point, a crate would veer off."""
    side = (-into[2], 0.0, into[0])
    slip = vectors.dot(vectors.sub(mover.approach, solid.velocity_at(solid.centre_of_mass())), side)
    drag = max(-_HAND_FRICTION * impulse, min(_HAND_FRICTION * impulse, slip * solid.mass.mass))
    motions.push(solid.node, vectors.scaled(side, drag), ZERO, point, instant=True)
    if inverse_mass := solid.spin_from(UP)[1]:
        most = mover.nearby.radius * impulse
        turn = max(-most, min(most, -float(solid.node.world.state.velocity[solid.slot, 4]) / inverse_mass))
        motions.push(solid.node, ZERO, (0.0, turn, 0.0), instant=True)


def apply_weight(mover: CharacterState, ground: Hit, motions: Motions, gravity: float, dt: float) -> None:
    """Presses with its weight, less what the ground's own fall takes away, so that the two fall together."""
    solid, point = ground.solid, ground.point
    rise, inverse_mass = solid.velocity_at(point)[1], mobility(solid, point, UP)
    if not inverse_mass:
        return
    bearer, rise_before = mover.bearing or (None, 0.0)
    acceleration = (rise - rise_before) / dt if bearer is solid and solid not in mover.pushed else 0.0
    # Only this much of a correction is stable, however light the body is.
    load = mover.load + (mover.mass * (acceleration - gravity) - mover.load) / (1 + mover.mass * inverse_mass)
    mover.load = max(0.0, min(load, _MAX_LOAD * abs(gravity) / inverse_mass))
    mover.bearing = solid, rise
    motions.push(solid.node, (0.0, -mover.load, 0.0), ZERO, point, instant=False)


def yield_to_bodies(mover: CharacterState, dt: float, metre: float) -> None:
    """Moves ahead of whatever would run into the character in this step."""
    carrier = mover.ground and mover.ground.solid
    shove, most = ZERO, 0.0
    for obstacle in mover.nearby.obstacles:
        solid = obstacle.solid
        if solid.motion == "static" or solid.role != "rigid" or solid is carrier:
            continue
        found = _dynamic_shove(mover, obstacle, dt, metre) if solid.dynamic else _kinematic_shove(mover, obstacle)
        if found and vectors.length(found) > most:
            shove, most = found, vectors.length(found)
    if most:
        mover.position = slide(mover, mover.position, mover.in_plane(shove), _is_still)[0]


def carried_by(solid: Solid, point: Vec) -> Vec:
    """How far a point on a kinematic body has gone in this step. Exact on a turning one, so riders do not creep."""
    state = solid.node.world.state
    before, now = state.previous[solid.slot].tolist(), state.pose[solid.slot].tolist()
    if before[3:] == now[3:]:
        return vectors.sub(now, before)
    return vectors.sub(vectors.to_world(now, vectors.to_local(before, point)), point)


def mean_velocity(solid: Solid, point: Vec, dt: float) -> Vec:
    """Of a point on a dynamic body, over the coming step. Along the tangent, a rider would spiral outwards."""
    velocity = solid.node.world.state.velocity[solid.slot].tolist()
    arm = vectors.sub(point, solid.centre_of_mass())
    turned = vectors.rotate(vectors.quat_from_turn(vectors.scaled(velocity[3:], dt)), arm)
    return vectors.add_scaled(velocity, vectors.sub(turned, arm), 1 / dt)


def _is_still(solid: Solid) -> bool:
    return solid.role == "capsule" or not solid.node.world.state.velocity[solid.slot].any()


def _dynamic_shove(mover: CharacterState, obstacle: Obstacle, dt: float, metre: float) -> Vec | None:
    """The character takes the speed of the pair's centre of mass, and the engine then gives the body its share."""
    solid = obstacle.solid
    if not solid.node.world.state.awake[solid.slot]:
        return None
    gap = obstacle.measure(mover.position)
    hit = obstacle.hit()
    closing = vectors.dot(solid.velocity_at(hit.point), hit.normal)
    if closing * dt <= gap or closing <= 0 or not obstacle.holds():
        return None
    share = 1 / (1 + mover.mass * mobility(solid, hit.point, hit.normal))
    if closing * share < _BRACED_BELOW * metre or (mover.ground and hit.normal[1] < -0.5):
        return None
    mover.collisions.append(hit)
    # Fully clear of where the body will be, or an engine would stop it as a wall does.
    return vectors.scaled(hit.normal, closing * share * dt)


def _kinematic_shove(mover: CharacterState, obstacle: Obstacle) -> Vec | None:
    """A kinematic body has already moved, and a fast one may have passed the character's middle."""
    carry = carried_by(obstacle.solid, mover.position)
    if vectors.length(carry) < mover.nearby.radius / 2:
        return None
    fraction = obstacle.time_of_impact(vectors.add(mover.position, carry), vectors.negated(carry), 1.0)
    if fraction is None:
        return None
    mover.collisions.append(obstacle.hit())
    return vectors.scaled(obstacle.normal, (1 - fraction) * vectors.dot(carry, obstacle.normal))


def _line_of_push(mover: CharacterState, hit: Hit) -> tuple[Vec, Vec]:
    """From the side a push is level, and as near to the body's balance as the capsule reaches, so crates slide."""
    x, y, z = hit.normal
    if abs(y) >= max(mover.min_ground_y, 0.5):
        return (-x, -y, -z), hit.point
    reach, middle = mover.nearby.extent[1], mover.position[1]
    height = min(middle + reach, max(middle - reach, hit.solid.centre_of_mass()[1]))
    level = math.hypot(x, z)
    return (-x / level, 0.0, -z / level), (hit.point[0], height, hit.point[2])

"""Keeps fast-spinning balls and rollers out of what they touch.

Through a step, Rapier turns each contact point with its body. On a spinning ball the point swings away from the floor,
which then lets the ball sink by up to its diameter: enough to pass through a thin wall.
"""

import math
from typing import NamedTuple

from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import Ball, Capsule, Cylinder
from jostle.systems.physics.engine3d import Engine3D
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.tolerances import RAPIER_OVERLAP

FAST_SPIN = 0.4
"""Radians a step. Below this a ball sinks by less than a twentieth of its radius."""
_STALLED = 0.9


def is_round(solid: Solid) -> bool:
    return (
        len(solid.parts) == 1
        and isinstance(solid.parts[0].form, Ball | Cylinder | Capsule)
        and not any(solid.mass.centre)
    )


def rolls(solid: Solid, pose: vectors.Floats, spin: vectors.Floats) -> bool:
    """Whether the spin leaves a round shape where it was, so that only travel can close a gap."""
    part = solid.parts[0]
    axis = vectors.rotate(vectors.multiply(pose[3:], part.offset[3:]), (0.0, 1.0, 0.0))
    return isinstance(part.form, Ball) or abs(vectors.dot(axis, spin)) > 0.99 * vectors.length(spin)


class Support(NamedTuple):
    """A contact with something that is not dynamic, as the step began."""

    other: Solid
    normal: Vec
    gap: float
    friction: float


def depenetrate(engine: Engine3D, body: Solid, supports: list[Support], dt: float) -> bool:
    """Does what the contacts should have done to the body. True if it also had to be moved on, unswept."""
    state, slop, lifted = engine.state, min(RAPIER_OVERLAP * engine.length_unit, _radius(body) / 50), False
    start, place = state.previous[body.slot].tolist(), state.pose[body.slot, :3]
    # Sinking, it runs into the edge of the next tile or triangle, where Rapier's sweep stops it.
    travel = state.velocity[body.slot, :3] * dt
    stalled = bool(supports) and math.dist(start[:3], place) < _STALLED * vectors.length(travel.tolist())
    if stalled:
        place[:] = travel + start[:3]
    for other, normal, gap, friction in supports:
        before, after = state.previous[other.slot].tolist(), state.pose[other.slot].tolist()
        carried = start if other.motion == "static" else vectors.to_world(after, vectors.to_local(before, start))
        depth = -gap - vectors.dot(normal, vectors.sub(place.tolist(), carried)) - slop
        if depth > 0:
            place += vectors.scaled(normal, depth)
            _stop_sinking(body, other, normal, friction)
            lifted = True
    if lifted or stalled:
        engine.restore(body)
    return stalled


def _stop_sinking(body: Solid, other: Solid, normal: Vec, friction: float) -> None:
    """Applies the missing normal impulse, and the friction that comes with it. Impulses are per unit of mass."""
    velocity, lever = body.node.world.state.velocity[body.slot], vectors.scaled(normal, -_radius(body))
    point = vectors.add(body.centre_of_mass(), lever)
    relative = vectors.sub(body.velocity_at(point), other.surface_velocity_at(point))
    sinking = -vectors.dot(normal, relative)
    if sinking <= 0:
        return
    slip = vectors.times(vectors.add_scaled(relative, normal, sinking), (1.0, 1.0, not body.lock_2d))
    against = vectors.unit(vectors.negated(slip))
    arm = vectors.cross(lever, against)
    turn = vectors.scaled(body.spin_from(arm), body.mass.mass)
    grip = min(friction * sinking, vectors.length(slip) / (1 + vectors.dot(arm, turn)))
    velocity[:3] += vectors.add_scaled(vectors.scaled(normal, sinking), against, grip)
    velocity[3:] += vectors.scaled(turn, grip)


def _radius(body: Solid) -> float:
    form = body.parts[0].form
    return form.rim if isinstance(form, Cylinder) else form.inner

"""Bullet multiplies restitutions and the rule is the larger, so it runs with none and bounces are added here."""

import math

from jostle.components.spatial import ZERO, Vec
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array
from jostle.systems.physics.corrections.contact_resolve import (
    CONTACT_ERP,
    DISTANCE,
    FORCE,
    NORMAL,
    ON_B,
    A,
    B,
    Point,
    SolvedStep,
)
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.tolerances import DEEP_OVERLAP


class _Side:
    """One of two colliding bodies, and how it answers an impulse along `normal`, which points towards it."""

    def __init__(self, solid: Solid, start: vectors.Floats, point: Vec, normal: Vec) -> None:
        self.solid, self.normal = solid, normal
        self.lever = vectors.cross(vectors.sub(point, vectors.to_world(start, solid.mass.centre)), normal)
        self.linear = self.angular = ZERO
        if solid.dynamic:
            self.linear = solid.shift_from(normal)
            self.angular = solid.spin_from(self.lever)

    def separating_speed(self, velocities: Array) -> float:
        velocity = velocities[self.solid.slot].tolist()
        return vectors.dot(velocity, self.normal) + vectors.dot(velocity[3:], self.lever)


def add_bounces(step: SolvedStep, jolted: set[int]) -> None:
    """`jolted` holds the ids of bodies whose velocity changed sharply."""
    pressed: dict[tuple[int, int], list[Point]] = {}
    for point in step.points:
        if point[FORCE] > 0 and (point[A] in jolted or point[B] in jolted) and (point[B], point[A]) not in pressed:
            pressed.setdefault((point[A], point[B]), []).append(point)
    bounced: dict[Solid, None] = {}
    for (first, second), group in pressed.items():
        a, b = step.by_id[first], step.by_id[second]
        restitution = max(a.parts[first].restitution, b.parts[second].restitution)
        # Bullet undoes an overlap by giving speed, which is taken back here. Piles of free bodies need it to stand.
        piled = all(side.solid.dynamic and not side.solid.lock_2d for side in (a, b))
        thrown = not piled and min(p[DISTANCE] for p in group) < -DEEP_OVERLAP * step.engine.length_unit
        for face in _by_direction(group) if restitution or thrown else ():
            if _bounce(step, a.solid, b.solid, face, restitution, thrown=thrown):
                bounced.update((solid, None) for solid in (a.solid, b.solid) if solid.dynamic)
    for solid in bounced:
        step.engine.restore(solid)


def _by_direction(points: list[Point]) -> list[list[Point]]:
    """A mesh or a compound can be a floor and a wall at once."""
    faces: list[list[Point]] = []
    for point in points:
        face = next((face for face in faces if vectors.dot(face[0][NORMAL], point[NORMAL]) > 0.95), None)
        if face is None:
            faces.append([point])
        else:
            face.append(point)
    return faces


def _bounce(step: SolvedStep, a: Solid, b: Solid, points: list[Point], restitution: float, *, thrown: bool) -> bool:
    engine, state, dt = step.engine, step.engine.state, step.dt
    total = sum(point[FORCE] for point in points)
    centre = normal = ZERO
    for point in points:
        centre = vectors.add_scaled(centre, point[ON_B], point[FORCE] / total)
        normal = vectors.add_scaled(normal, point[NORMAL], point[FORCE] / total)
    normal = vectors.unit(normal)
    sides = [
        _Side(solid, state.previous[solid.slot].tolist(), centre, towards)
        for solid, towards in ((a, normal), (b, vectors.negated(normal)))
    ]
    approaches = [-side.separating_speed(step.before) for side in sides]
    closing = sum(approaches)
    shift = sum(vectors.dot(side.linear, side.normal) for side in sides)
    restitution *= closing > engine.bounce_threshold(a, b)
    if not ((restitution or (thrown and closing > DEEP_OVERLAP * engine.length_unit / dt)) and shift > 0):
        return False
    # The bodies part from the surface, with the energy that they reached it with: Bullet's positions run half a
    # step ahead of its velocities, and gravity went on acting while they overlapped.
    depth = -min(point[DISTANCE] for point in points)
    gravity = engine.settings.gravity
    pull = -sum(vectors.dot(gravity, s.normal) * s.solid.gravity_factor for s in sides if s.solid.dynamic)
    arrival = math.sqrt(max(0.0, (closing + pull * dt / 2) ** 2 - 2 * pull * depth))
    parting = restitution * arrival + pull * dt / 2 if restitution else 0.0
    lacking = parting - sum(side.separating_speed(state.velocity) for side in sides)
    impulse = lacking / (shift + sum(vectors.dot(side.angular, side.lever) for side in sides))
    if not math.isfinite(impulse) or (impulse < 0 and lacking < -1.1 * depth * CONTACT_ERP / dt):
        # Something else is driving them apart.
        return False
    # Whichever ran into the overlap backs out of it, since the other may be resting against something.
    shares = [max(approach, 1e-9) * side.solid.dynamic for approach, side in zip(approaches, sides, strict=True)]
    for side, share in zip(sides, shares, strict=True):
        if share:
            slot, back = side.solid.slot, max(depth, 0) * (1 - CONTACT_ERP) * share / sum(shares)
            state.velocity[slot] += [impulse * part for part in (*side.linear, *side.angular)]
            state.pose[slot, :3] += vectors.scaled(side.linear, back * side.solid.mass.mass)
    return True

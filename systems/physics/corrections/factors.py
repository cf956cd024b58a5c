"""Linear and angular factors, which no engine's binding offers.

The engine steps such a body as a free one. The change of its velocity is then scaled, axis by axis, and the contacts
around it are solved again, so that what it no longer gives way to is stopped.
"""

import math
from operator import mul

import numpy as np

from jostle.components.limits import MAX_COORDINATE, MAX_SPEED
from jostle.components.spatial import ZERO, Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.physics.backend import Engine, SolvedContact
from jostle.systems.physics.engine3d import damping_factor
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.tolerances import SLEEP_SPEED

_MOST_BODIES, _PASSES = 32, 20
_FAINT = SLEEP_SPEED / 100
_Velocities = dict[Solid, list[float]]


class _Row:
    """The speed at which a contact's two sides part along one direction."""

    def __init__(self, contact: SolvedContact, direction: Vec) -> None:
        self.sides: list[tuple[Solid, tuple[float, ...], list[float]]] = []
        for solid, along in ((contact.a, direction), (contact.b, vectors.negated(direction))):
            start = solid.node.world.state.previous[solid.slot].tolist()
            lever = vectors.cross(vectors.sub(contact.point, vectors.to_world(start, solid.mass.centre)), along)
            response = [*solid.shift_from(along), *solid.spin_from(lever)] if solid.dynamic else [0.0] * 6
            if solid.factors:
                response = [part * min(max(f, 0.0), 1.0) for part, f in zip(response, solid.factors, strict=True)]
            self.sides.append((solid, (*along, *lever), response))
        inverse_mass = sum(sum(map(mul, jacobian, response)) for _, jacobian, response in self.sides)
        self.mass = 1 / inverse_mass if inverse_mass * contact.a.mass.mass > 1e-6 else 0.0
        self.impulse = 0.0

    def parting(self, velocities: _Velocities) -> float:
        return sum([sum(map(mul, jacobian, velocities[solid])) for solid, jacobian, _ in self.sides])

    def solve(self, velocities: _Velocities, wanted: float, least: float, most: float) -> float:
        """Returns by how much the speed changed."""
        change = min(max(self.impulse + (wanted - self.parting(velocities)) * self.mass, least), most) - self.impulse
        if not change:
            return 0.0
        self.impulse += change
        for solid, _, response in self.sides:
            velocities[solid] = [old + change * new for old, new in zip(velocities[solid], response, strict=True)]
        return abs(change) / self.mass


def apply_factors(engine: Engine, solids: list[Solid], resting: Mask, before: Array, dt: float) -> Slots:
    """Amends the step of these bodies, and of what they touch. Returns the slots that it changed.

    The weight of a `resting` body is balanced by its support.
    """
    state = engine.state
    scaled, shifts = {}, {}
    for solid in solids:
        scaled[solid], shifts[solid] = _scale(engine, solid, before[solid.slot], dt * (not resting[solid.slot]), dt)
    altered = [solid for solid in solids if _matters(engine, solid, scaled[solid])]
    velocities = {solid: velocity.tolist() for solid, velocity in scaled.items()}
    _solve(engine, _contacts_around(engine, altered), velocities, before, dt)
    changed = []
    for solid, velocity in velocities.items():
        slot, change = solid.slot, velocity - state.velocity[solid.slot]
        noticeable = _matters(engine, solid, np.array(velocity))
        if solid in scaled:
            shift = shifts[solid] + (velocity - scaled[solid]) * dt
        elif noticeable:
            shift = _travel(engine, solid) + change * dt
        else:
            continue
        start = state.previous[slot].tolist()
        turn = vectors.multiply(vectors.quat_from_turn(shift[3:].tolist()), start[3:])
        centre = vectors.add(vectors.to_world(start, solid.mass.centre), shift[:3].tolist())
        pose = (*vectors.sub(centre, vectors.rotate(turn, solid.mass.centre)), *np.divide(turn, math.hypot(*turn)))
        state.pose[slot] = np.clip(pose, -MAX_COORDINATE, MAX_COORDINATE)
        state.velocity[slot] = np.clip(velocity, -MAX_SPEED, MAX_SPEED)
        changed.append(slot)
        if noticeable or solid in altered:
            state.awake[slot] = True
            engine.restore(solid)
    return np.array(changed, np.intp)


def _matters(engine: Engine, solid: Solid, velocity: Array) -> bool:
    """A faint change, or one to a body at rest, is not passed on to the engine, since that would keep it awake."""
    solved, unit = engine.state.velocity[solid.slot], min(engine.units[solid.slot, 1], 1.0)
    return bool(
        np.abs(velocity - solved).max() > _FAINT * unit and np.abs([velocity, solved]).max() > SLEEP_SPEED * unit
    )


def _travel(engine: Engine, solid: Solid) -> Array:
    """How far its balance point moved in the step, and how it turned."""
    start, end = (poses[solid.slot : solid.slot + 1] for poses in (engine.state.previous, engine.state.pose))
    first, last = (vectors.to_world(pose[0].tolist(), solid.mass.centre) for pose in (start, end))
    return np.concatenate([vectors.sub(last, first), arrays.turns_between(start[:, 3:], end[:, 3:])[0]])


def _scale(engine: Engine, solid: Solid, before: Array, pushed_for: float, dt: float) -> tuple[Array, Array]:
    """Its velocity and its travel. Contacts count for at most the whole, since more would add energy."""
    state, factors = engine.state, np.array(solid.factors)
    shares = factors.clip(0, 1)
    coasting = before * np.repeat([damping_factor(d, dt) for d in (solid.linear_damping, solid.angular_damping)], 3)
    torque = state.force[solid.slot, 3:] * pushed_for
    pushed = (*engine.free_velocity(solid, ZERO, pushed_for), *solid.spin_from(tuple(torque.tolist())))
    velocity = shares * state.velocity[solid.slot] + (1 - shares) * coasting + (factors - shares) * pushed
    travel = shares * _travel(engine, solid) + (velocity - shares * state.velocity[solid.slot]) * dt
    return velocity, travel


def _contacts_around(engine: Engine, solids: list[Solid]) -> list[SolvedContact]:
    """Those of these bodies, and of the nearest bodies that lean on them."""
    queue, found = list(solids), []
    done: set[Solid] = set()
    for solid in queue:
        if solid not in done and len(done) < len(solids) + _MOST_BODIES:
            done.add(solid)
            contacts = [contact for contact in engine.solved_contacts(solid) if contact.b not in done]
            found += contacts
            queue += [contact.b for contact in contacts if contact.b.dynamic]
    return found


def _solve(engine: Engine, contacts: list[SolvedContact], velocities: _Velocities, before: Array, dt: float) -> None:
    sides = [side for contact in contacts for side in contact[:2]]
    solved = {side: engine.state.velocity[side.slot].tolist() for side in sides}
    began = {side: before[side.slot].tolist() for side in solved}
    velocities.update({side: velocity for side, velocity in solved.items() if side not in velocities})
    points = []
    for contact in contacts:
        row, normal = _Row(contact, contact.normal), contact.normal
        bounced = contact.restitution and row.parting(began) < 0 < row.parting(solved)
        wanted = row.parting(solved) if bounced else min(row.parting(solved), -max(contact.gap, 0.0) / dt)
        across = vectors.cross(normal, (0.0, 0.0, 1.0) if abs(normal[2]) < 0.7 else (1.0, 0.0, 0.0))
        across = vectors.scaled(across, 1 / (vectors.length(across) or 1))
        tangents = [_Row(contact, direction) for direction in (across, vectors.cross(normal, across))]
        points.append((row, wanted, tangents, math.sqrt(contact.a.parts[0].friction * contact.b.parts[0].friction)))
    for _ in range(_PASSES):
        most = 0.0
        for row, wanted, tangents, friction in points:
            most = max(most, row.solve(velocities, wanted, 0.0, math.inf))
            for tangent in tangents if row.impulse else ():
                most = max(most, tangent.solve(velocities, 0.0, -friction * row.impulse, friction * row.impulse))
        if most < _FAINT:
            break

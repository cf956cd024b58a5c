"""A small contact solver, which takes a substep again where an engine could not be told how to take it.

No binding has linear or angular factors, pybullet cannot drop a contact, and Rapier's few passes leave a hard hit half
solved. A small island starts afresh from free flight. Elsewhere the engine's result is kept, and contacts add to it.
"""

import math
from collections.abc import Callable, Container
from operator import mul

import numpy as np

from jostle.components.spatial import ZERO, Vec
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array
from jostle.systems.base.memo import memo
from jostle.systems.physics.backend import Engine, SolvedContact
from jostle.systems.physics.engine3d import damping_factor
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.tolerances import FLUSH, SLEEP_SPEED

_SMALL, _MOST_BODIES, _PASSES = 4, 32, 40
_FAINT = SLEEP_SPEED / 100
NONE_KEPT, ALL_KEPT = [0.0] * 6, [1.0] * 6
Velocities = dict[Solid, list[float]]
_Point = tuple["Row", float, list[tuple["Row", float]], float]
"""The normal and its least parting speed, each tangent and the speed at which belts carry it, and the friction."""


class Substep:
    """Its results are in the state. It began with the poses `start` and the velocities `before`."""

    def __init__(self, engine: Engine, start: Array, before: Array, dt: float) -> None:
        self.engine, self.start, self.before, self.dt = engine, start, before, dt
        self.contacts = memo(engine.solved_contacts)
        self.centre: Callable[[Solid], Vec] = memo(lambda s: vectors.to_world(start[s.slot].tolist(), s.mass.centre))

    def place(self, solid: Solid, travel: vectors.Floats, turn: vectors.Floats) -> None:
        """Ends a body's substep so far from where it began, having turned about its balance point."""
        rotation = vectors.multiply(vectors.quat_from_turn(turn), self.start[solid.slot, 3:].tolist())
        position = vectors.sub(vectors.add(self.centre(solid), travel), vectors.rotate(rotation, solid.mass.centre))
        self.engine.state.pose[solid.slot] = (*position, *vectors.normalised(rotation))

    def restore(self, solids: list[Solid]) -> list[int]:
        """Hands corrected bodies back to the engine, and returns their slots."""
        for solid in (once := dict.fromkeys(solids)):
            self.engine.state.awake[solid.slot] = True
            self.engine.restore(solid)
        return [solid.slot for solid in once]


class Row:
    """One direction at a contact point: how each side's velocity parts the two, and what an impulse does to it."""

    def __init__(self, step: Substep, contact: SolvedContact, direction: Vec) -> None:
        self.gap, self.impulse, inverse_mass = contact.gap, 0.0, 0.0
        self.least_parting = -max(contact.gap, 0.0) / step.dt
        self.sides: list[tuple[Solid, tuple[float, ...], tuple[float, ...]]] = []
        for solid, along in ((contact.a, direction), (contact.b, vectors.negated(direction))):
            if solid.motion != "static":
                lever = vectors.cross(vectors.sub(contact.point, step.centre(solid)), along)
                response = solid.shift_from(along) + solid.spin_from(lever) if solid.dynamic else ()
                response = tuple(map(mul, response, _shares_of(solid))) if solid.factors else response
                self.sides.append((solid, along + lever, response))
                inverse_mass += sum(map(mul, along + lever, response))
        self.mass = 1 / inverse_mass if inverse_mass * contact.a.mass.mass > 1e-6 else 0.0
        """Zero where locks let nothing move."""

    def parting(self, velocities: Velocities) -> float:
        return sum([sum(map(mul, jacobian, velocities[solid])) for solid, jacobian, _ in self.sides])

    def push(self, velocities: Velocities, impulse: float) -> float:
        """Returns by how much the parting speed changed."""
        self.impulse += impulse
        for solid, _, response in self.sides:
            if response and impulse:
                velocities[solid] = [old + impulse * new for old, new in zip(velocities[solid], response, strict=True)]
        return abs(impulse) / self.mass

    def solve(self, velocities: Velocities, wanted: float, least: float = 0.0) -> float:
        """Makes the two part at least so fast. It can take back what it gave, down to `least`."""
        return self.push(velocities, max((wanted - self.parting(velocities)) * self.mass, least - self.impulse))


def press(wanted: dict[Row, float], velocities: Velocities, *, pulls: bool = False) -> None:
    """Gives each row its parting speed, or more unless it `pulls`. One at a time, the first point would take it all."""
    if len(wanted) < 2 or not _press_together(wanted, velocities, pulls):
        for row, speed in wanted.items():
            row.solve(velocities, speed, -math.inf if pulls else 0.0)


def _press_together(wanted: dict[Row, float], velocities: Velocities, pulls: bool) -> bool:
    """False if the choice of the rows that push goes round in circles."""
    lacking = np.array([speed - row.parting(velocities) for row, speed in wanted.items()])
    sides = [(index, *side) for index, row in enumerate(wanted) for side in row.sides if side[2]]
    columns = {solid: column for column, solid in enumerate({side[1]: None for side in sides})}
    jacobians, responses = np.zeros((2, len(wanted), 6 * len(columns)))
    for index, solid, jacobian, response in sides:
        at = index, slice(6 * columns[solid], 6 * columns[solid] + 6)
        jacobians[at], responses[at] = jacobian, response
    coupling, active = jacobians @ responses.T, np.isfinite(lacking)
    # The points of a flat contact are redundant, and a little softness shares the impulse among them.
    coupling.flat[:: len(wanted) + 1] *= 1 + 1e-5
    for _ in range(_PASSES):
        impulses = np.zeros(len(wanted))
        impulses[active] = np.linalg.solve(coupling[active][:, active], lacking[active])
        if pulls or (active == (active := np.where(active, impulses > 0, coupling @ impulses < lacking))).all():
            for row, impulse in zip(wanted, impulses.tolist(), strict=True):
                row.push(velocities, impulse)
            return True
    return False


def _shares_of(solid: Solid) -> list[float]:
    """How much of a contact's push a body takes along and about each axis. More than the whole would add energy."""
    return [min(max(factor, 0.0), 1.0) for factor in solid.factors] or ALL_KEPT


def apply_factors(step: Substep, solids: list[Solid]) -> list[Solid]:
    """The engine took each for a free body. Only where that matters are its contacts solved again."""
    blends = {solid: _blend(step, solid, _shares_of(solid)) for solid in solids}
    altered = [solid for solid in solids if _matters(step, solid, blends[solid])]
    for solid in blends.keys() - altered:
        _write(step, solid, _shares_of(solid), blends[solid], NONE_KEPT)
    return retake(step, altered, _shares_of)


def retake(step: Substep, solids: list[Solid], kept: Callable[[Solid], list[float]] | None) -> list[Solid]:
    """Writes to the state, and returns the bodies that the engine must hear of.

    `kept` gives the share of the engine's result that each of `solids` keeps, axis by axis, if its island cannot start
    afresh. Without it, such an island is left as it is.
    """
    engine, waiting, changed = step.engine, dict.fromkeys(solids), []
    while waiting:
        bodies, contacts = _island(step, next(iter(waiting)), waiting, _MOST_BODIES if kept is _shares_of else _SMALL)
        own = [body for body in bodies if waiting.pop(body, False) is None]
        shares = dict.fromkeys(bodies, NONE_KEPT)
        small = len(bodies) <= _SMALL and not any(body in engine.jointed for body in bodies)
        velocities, shifts, settled = _solve(step, shares, contacts) if small else ({}, {}, False)
        if not settled and kept:
            shares = {body: kept(body) if body in own else ALL_KEPT for body in bodies}
            velocities, shifts, _ = _solve(step, shares, contacts)
        for body in bodies if settled or kept else ():
            if matters := _matters(step, body, velocities[body]) or (body in own and bool(body.factors)):
                changed.append(body)
            if matters or body in own:
                _write(step, body, shares[body], velocities[body], shifts[body])
    return changed


def _island(step: Substep, first: Solid, own: Container[Solid], most: int) -> tuple[list[Solid], list[SolvedContact]]:
    """The bodies that lean on one, nearest first, and their contacts. Past `most` it spreads only through `own`."""
    bodies, done, contacts = [first], set[Solid](), []
    for body in bodies:
        if len(done) < most or body in own:
            done.add(body)
            contacts += (found := [contact for contact in step.contacts(body) if contact.b not in done])
            bodies += {contact.b: None for contact in found if contact.b.dynamic and contact.b not in bodies}
    return bodies, contacts


def _blend(step: Substep, solid: Solid, kept: list[float]) -> list[float]:
    """A body's velocity with some share of the engine's result, and free flight for the rest."""
    engine, dt, slot = step.engine, step.dt * (not step.engine.is_borne(solid)), solid.slot
    left = [damping_factor(damping, step.dt) for damping in (solid.linear_damping, solid.angular_damping)]
    pushed = (*engine.free_velocity(solid, ZERO, dt), *solid.spin_from(tuple(engine.state.force[slot, 3:] * dt)))
    shares, factors = np.array(kept), np.array(solid.factors or 1.0)
    coasting = step.before[slot] * np.repeat(left, 3)
    velocity = shares * engine.state.velocity[slot] + (1 - shares) * coasting + (factors - shares) * pushed
    return list(velocity.tolist())


def _solve(
    step: Substep, shares: dict[Solid, list[float]], contacts: list[SolvedContact]
) -> tuple[Velocities, Velocities, bool]:
    """The velocities, the moves that undo overlaps without adding speed, and whether the first have converged."""
    engine, points = step.engine, []
    velocities = {contact.b: engine.state.velocity[contact.b.slot].tolist() for contact in contacts}
    velocities |= {body: _blend(step, body, kept) for body, kept in shares.items()}
    for contact in contacts:
        a, b, _, normal, _, _, friction, given = contact
        if (row := Row(step, contact, normal)).mass:
            row.impulse = given * any(shares[a])
            belts = vectors.sub(*(vectors.rotate(side.node.pose[3:], side.surface_velocity) for side in (b, a)))
            across = vectors.unit(vectors.cross(normal, (0.0, 0.0, 1.0) if abs(normal[2]) < 0.7 else (1.0, 0.0, 0.0)))
            directions = (across, vectors.cross(normal, across)) if friction else ()
            tangents = [(Row(step, contact, along), vectors.dot(belts, along)) for along in directions]
            points.append((row, row.least_parting, [each for each in tangents if each[0].mass], friction))
    length, speed, _ = engine.units[next(iter(shares)).slot].tolist()
    lacking = ((wanted - row.parting(velocities)) / 2000 for row, wanted, *_ in points)
    settled = _relax(points, velocities, max([_FAINT * speed, *lacking]))
    shifts = dict.fromkeys(velocities, NONE_KEPT)
    for row, *_ in points:
        row.impulse = 0.0
    _relax([(row, -row.gap - FLUSH * length, [], 0.0) for row, *_ in points], shifts, _FAINT * length)
    return velocities, shifts, settled


def _relax(points: list[_Point], velocities: Velocities, tolerance: float) -> bool:
    """Projected Gauss-Seidel, with each point's friction kept within its circle. False if far from converged."""
    press({row: wanted for row, wanted, *_ in points[: 4 * _MOST_BODIES]}, velocities)
    for _ in range(_PASSES):
        most = 0.0
        for row, wanted, tangents, friction in points:
            most = max(most, row.solve(velocities, wanted))
            if not (tangents and (row.impulse or tangents[0][0].impulse)):
                continue
            mass = min([tangent.mass for tangent, _ in tangents])
            drags = [tangent.impulse + (carried - tangent.parting(velocities)) * mass for tangent, carried in tangents]
            grip = min(1.0, friction * row.impulse / (math.hypot(*drags) or 1.0))
            for (tangent, _), drag in zip(tangents, drags, strict=True):
                most = max(most, tangent.push(velocities, drag * grip - tangent.impulse))
        if most < tolerance:
            break
    return most < 30 * tolerance


def _matters(step: Substep, solid: Solid, velocity: list[float]) -> bool:
    """A faint change, or one to a body at rest, is not passed on to the engine, since that would keep it awake."""
    solved, unit = step.engine.state.velocity[solid.slot].tolist(), min(step.engine.units.item(solid.slot, 1), 1.0)
    return math.dist(velocity, solved) > _FAINT * unit and max(map(abs, velocity + solved)) > SLEEP_SPEED * unit


def _write(step: Substep, solid: Solid, kept: list[float], velocity: list[float], shift: list[float]) -> None:
    """With its share of the engine's velocity, a body keeps that of the engine's travel, which a joint may curve."""
    state, shares, end = step.engine.state, np.array(kept), solid.node.pose
    turn = vectors.turn_between(step.start[solid.slot, 3:].tolist(), end[3:])
    curve = (*vectors.sub(solid.centre_of_mass(), step.centre(solid)), *turn) - state.velocity[solid.slot] * step.dt
    travel = (np.multiply(velocity, step.dt) + shares * curve + (1 - shares) * shift).tolist()
    step.place(solid, travel[:3], travel[3:])
    state.velocity[solid.slot] = velocity

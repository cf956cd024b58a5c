"""Bounces. Every engine runs without restitution, and what an impact should have given back is added here.

An engine solves touching bodies all at once, so they leave as one lump. Here an impact travels through its island one
collision at a time, hardest first. That gives the speed at which each contact parts, and the engine's result is then
changed along the normals alone to match, which keeps what friction, joints and forces did.
"""

import heapq
import math
from dataclasses import dataclass, field
from itertools import count
from operator import mul

import numpy as np

from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array
from jostle.systems.physics.backend import Engine, SolvedContact
from jostle.systems.physics.solid import Solid

_MOST_COLLISIONS, _MOST_CONTACTS = 20_000, 1_000
"""In one island, in one step."""
_DEEP = 0.01
"""In inner radii. An engine that undoes a deeper overlap by giving speed visibly throws the body."""
_Velocities = dict[Solid, list[float]]


class _Row:
    """A contact point: for each side, how its velocity parts the two, and what a unit of impulse does to it."""

    def __init__(self, contact: SolvedContact, start: Array) -> None:
        self.gap, self.inverse_mass, self.struck = contact.gap, 0.0, False
        self.sides: list[tuple[Solid, tuple[float, ...], tuple[float, ...]]] = []
        for solid, normal in ((contact.a, contact.normal), (contact.b, vectors.negated(contact.normal))):
            if solid.motion != "static":
                centre = vectors.to_world(start[solid.slot].tolist(), solid.mass.centre)
                lever = vectors.cross(vectors.sub(contact.point, centre), normal)
                response = (*solid.shift_from(normal), *solid.spin_from(lever)) if solid.dynamic else ()
                self.sides.append((solid, (*normal, *lever), response))
                self.inverse_mass += sum(map(mul, (*normal, *lever), response))

    def parting(self, velocities: _Velocities) -> float:
        return sum([sum(map(mul, jacobian, velocities[solid])) for solid, jacobian, _ in self.sides])

    def push(self, velocities: _Velocities, impulse: float) -> None:
        for solid, _, response in self.sides:
            if response:
                velocities[solid] = [old + impulse * new for old, new in zip(velocities[solid], response, strict=True)]


@dataclass(slots=True, eq=False)
class _Manifold:
    """Points that share a normal, and so are struck together. They may lie on several tiles."""

    contact: SolvedContact
    bodies: list[Solid]
    rows: list[_Row]
    threshold: float
    struck: bool = False
    pull: float = 0.0
    """The acceleration with which gravity closes it."""


@dataclass(slots=True, eq=False)
class _Island:
    manifolds: list[_Manifold] = field(default_factory=list)
    collisions: int = 0

    @property
    def too_large(self) -> bool:
        return self.collisions > _MOST_COLLISIONS or len(self.manifolds) > _MOST_CONTACTS


class Bounces:
    """Those of one step, which began with the poses `start` and the velocities `before`."""

    def __init__(self, engine: Engine, start: Array, before: Array, dt: float) -> None:
        self._engine, self._start, self._before, self._dt = engine, start, before, dt
        self._manifolds: dict[Solid, list[_Manifold]] = {}
        self._islands: dict[Solid, _Island] = {}
        self._elastic: _Velocities = {}
        """As the collisions so far have left them."""
        self._solved: _Velocities = {}
        self._shifts: _Velocities = {}

    def apply(self, jolted: list[Solid]) -> list[Solid]:
        """Writes to the state, and returns the bodies that it changed."""
        self._collide([manifold for solid in jolted for manifold in self._manifolds_of(solid)])
        for island in dict.fromkeys(self._islands.values()):
            if island.too_large:
                solid = island.manifolds[0].contact.a
                place = ", ".join(f"{round(part)}" for part in solid.node.pose[:3])
                solid.node.world.journal.warn(
                    f"Too many collisions at once among the touching bodies near ({place}), so they did not bounce. "
                    "Leave gaps between them, lower their restitution, or make their masses more alike."
                )
            else:
                self._match(island)
        state, dt = self._engine.state, self._dt
        for solid, shift in self._shifts.items():
            start, velocity = self._start[solid.slot].tolist(), self._solved[solid]
            state.velocity[solid.slot] = velocity
            # Going straight on would stretch a joint, and the engine's mending of that adds energy.
            if solid not in self._engine.jointed:
                turn = vectors.multiply(vectors.quat_from_turn(vectors.scaled(velocity[3:], dt)), start[3:])
                centre = vectors.add_scaled(
                    vectors.add(vectors.to_world(start, solid.mass.centre), shift), velocity, dt
                )
                state.pose[solid.slot] = (*vectors.sub(centre, vectors.rotate(turn, solid.mass.centre)), *turn)
        return list(self._shifts)

    def _manifolds_of(self, solid: Solid) -> list[_Manifold]:
        if solid in self._manifolds:
            return self._manifolds[solid]
        found: list[_Manifold] = []
        for contact in self._engine.solved_contacts(solid):
            other = contact.b
            if other in self._manifolds:
                found += [shared for shared in self._manifolds[other] if solid in shared.bodies and shared not in found]
                continue
            for side in (solid, other):
                if side not in self._elastic:
                    self._elastic[side] = self._before[side.slot].tolist()
                    self._solved[side] = self._engine.state.velocity[side.slot].tolist()
            row, bodies = _Row(contact, self._start), [solid, other] if other.dynamic else [solid]
            if row.inverse_mass * solid.mass.mass < 1e-6:
                continue
            for manifold in found:
                if manifold.bodies == bodies and vectors.dot(manifold.contact.normal, contact.normal) > 0.99:
                    manifold.rows.append(row)
                    manifold.contact = min(manifold.contact, contact, key=lambda each: each.gap)
                    break
            else:
                found.append(_Manifold(contact, bodies, [row], self._engine.bounce_threshold(solid, other)))
        self._manifolds[solid] = found
        return found

    def _closing(self, manifold: _Manifold) -> float:
        """Zero unless it is to bounce, or to be kept from a rebound that the engine made."""
        contact, threshold = manifold.contact, manifold.threshold
        speeds = [speed for row in manifold.rows if (speed := -row.parting(self._elastic)) * self._dt > row.gap]
        closing = max(speeds, default=0.0)
        if any(body in self._islands for body in manifold.bodies):
            # The more elastic the bodies, the fainter the blow that they still pass on.
            threshold *= min(1.0, 0.02 + 2 * (1 - contact.restitution))
        if contact.restitution and closing > max(threshold, 1e-3 * contact.a.inner):
            return closing
        # Piles of free bodies need the engine's rebound to stand.
        recovery, dt = self._engine.overlap_recovery, self._dt
        piled = len(manifold.bodies) == 2 and not (recovery and any(body.lock_2d for body in manifold.bodies))
        if piled or manifold.struck or closing * dt < _DEEP * contact.a.inner:
            return 0.0
        if recovery:
            rebound = min(row.parting(self._solved) for row in manifold.rows)
            return closing * (-contact.gap > _DEEP * contact.a.inner and rebound < -1.1 * contact.gap * recovery / dt)
        # Friction that is solved too coarsely throws a body that lands hard and sliding.
        thrown = any(0.01 < row.parting(self._solved) / closing < 0.5 for row in manifold.rows)
        hard = closing > self._engine.rebound_speed * self._engine.units[contact.a.slot, 1]
        # One that another body drove into the ground has not landed, and passes the blow back.
        return closing * bool(
            hard and thrown and contact.a not in self._engine.jointed and contact.a not in self._islands
        )

    def _collide(self, manifolds: list[_Manifold]) -> None:
        order = count()
        queue = sorted((-speed, next(order), each) for each in manifolds if (speed := self._closing(each)))
        while queue:
            queued, _, manifold = heapq.heappop(queue)
            if self._closing(manifold) != -queued:
                continue
            bounces = -queued > manifold.threshold or any(body in self._islands for body in manifold.bodies)
            if self._join(manifold).too_large:
                continue
            self._strike(manifold, -queued, manifold.contact.restitution * bounces)
            for each in dict.fromkeys(each for body in manifold.bodies for each in self._manifolds_of(body)):
                if speed := self._closing(each):
                    heapq.heappush(queue, (-speed, next(order), each))

    def _join(self, manifold: _Manifold) -> _Island:
        islands = [self._islands.setdefault(body, _Island()) for body in manifold.bodies]
        island, *others = sorted(dict.fromkeys(islands), key=lambda island: -len(island.manifolds))
        joining = [each for other in others for each in other.manifolds] + [manifold] * (not manifold.struck)
        island.manifolds += joining
        island.collisions += 1 + sum(other.collisions for other in others)
        self._islands.update((body, island) for each in joining for body in each.bodies)
        return island

    def _strike(self, manifold: _Manifold, closing: float, restitution: float) -> None:
        """Stops the points, and then gives a share of that impulse again."""
        if not manifold.struck:
            # They part with the energy that they met with: gravity went on acting while they overlapped.
            manifold.struck, contact = True, manifold.contact
            pull = manifold.pull = self._pull(contact.b, contact.normal) - self._pull(contact.a, contact.normal)
            arrival = (closing + pull * self._dt * self._engine.velocity_lag) ** 2 + 2 * pull * min(contact.gap, 0.0)
            restitution *= math.sqrt(max(arrival, 0.0)) / closing
        rows = [row for row in manifold.rows if row.gap < closing * self._dt]
        impulses = [0.0] * len(rows)
        for _ in range(1 if len(rows) == 1 else 12):
            for index, row in enumerate(rows):
                change = max(-row.parting(self._elastic) / row.inverse_mass, -impulses[index])
                impulses[index] += change
                row.push(self._elastic, change)
        for row, impulse in zip(rows, impulses, strict=True):
            row.push(self._elastic, restitution * impulse)
            row.struck |= impulse > 0

    def _pull(self, solid: Solid, normal: vectors.Floats) -> float:
        """Gravity along a normal. A body that neither rose nor fell is taken to be held up."""
        gravity = vectors.scaled(self._engine.settings.gravity, solid.gravity_factor * solid.dynamic)
        falling = abs(vectors.dot(self._before[solid.slot].tolist(), gravity))
        return vectors.dot(gravity, normal) if falling > vectors.dot(gravity, gravity) * self._dt / 4 else 0.0

    def _match(self, island: _Island) -> None:
        """Gives the engine's result the parting speeds. What else the bodies touch holds them where it must."""
        dt, lag, solved = self._dt, self._engine.velocity_lag, self._solved
        wanted = {}
        for manifold in island.manifolds:
            # A little overlap is left, so that a body which stays is still in contact in the next step.
            depth = max(-manifold.contact.gap - _DEEP / 10 * manifold.contact.a.inner, 0.0)
            self._back_out(manifold, depth + manifold.pull * (0.5 - lag) * dt * dt)
            for row in (row for row in manifold.rows if row.struck):
                wanted[row] = max(row.parting(self._elastic) - manifold.pull * (1 - lag) * dt, 0.0)
                # A limit or a motor may have drawn a jointed body away, and it must not drag a free one along.
                if len({body in self._engine.jointed for body in manifold.bodies}) == 2:
                    wanted[row] = max(wanted[row], row.parting(solved))
        least: dict[_Row, float] = {}
        slack = 1e-3 * max(wanted.values(), default=0.0) + 1e-9
        for _ in range(4 if wanted else 0):
            bodies = list({solid: None for row in wanted for solid, _, response in row.sides if response})
            for row in (row for body in bodies for each in self._manifolds_of(body) for row in each.rows):
                if row not in wanted and row not in least:
                    least[row] = -max(row.gap, 0.0) / dt
            for row, impulse in zip(wanted, _impulses(wanted, bodies, solved), strict=True):
                row.push(solved, impulse)
            for body in bodies:
                self._shifts.setdefault(body, [0.0] * 3)
            pressed = {row: speed for row, speed in least.items() if row.parting(solved) < speed - slack}
            if not pressed or len(wanted) > _MOST_CONTACTS:
                break
            wanted |= pressed

    def _back_out(self, manifold: _Manifold, distance: float) -> None:
        """Whichever ran into the overlap leaves it, since the other may be resting against something."""
        normals = manifold.contact.normal, vectors.negated(manifold.contact.normal)
        sides = list(zip(manifold.bodies, normals, strict=False))
        shares = [max(-vectors.dot(self._before[body.slot].tolist(), normal), 1e-9) for body, normal in sides]
        for (body, normal), share in zip(sides, shares, strict=True):
            shift = self._shifts.get(body, [0.0] * 3)
            # Two tiles, or two walls of a corner, must not both move it the same way.
            needed = distance * share / sum(shares) - max(vectors.dot(shift, normal), 0.0)
            self._shifts[body] = list(
                vectors.add_scaled(shift, body.shift_from(normal), max(needed, 0) * body.mass.mass)
            )


def _impulses(wanted: dict[_Row, float], bodies: list[Solid], velocities: _Velocities) -> list[float]:
    """Those that give each row its parting speed."""
    lacking = [speed - row.parting(velocities) for row, speed in wanted.items()]
    if len(wanted) == 1:
        return [lacking[0] / next(iter(wanted)).inverse_mass]
    columns = {body: index for index, body in enumerate(bodies)}
    jacobians, responses = np.zeros((2, len(wanted), len(bodies), 6))
    for index, row in enumerate(wanted):
        for solid, jacobian, response in row.sides:
            if response:
                jacobians[index, columns[solid]], responses[index, columns[solid]] = jacobian, response
    coupling = jacobians.reshape(len(wanted), -1) @ responses.reshape(len(wanted), -1).T
    # The points of a flat contact are redundant, and a little softness shares the impulse among them.
    coupling[np.diag_indices(len(wanted))] *= 1 + 1e-5
    impulses: list[float] = np.linalg.solve(coupling, lacking).tolist()
    return impulses

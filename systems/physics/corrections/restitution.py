"""Bounces. Every engine runs without restitution, and what an impact should have given back is added here.

An engine solves touching bodies all at once, so they leave as one lump. Here an impact travels through its island one
collision at a time, hardest first. That gives the speed at which each contact parts, and the engine's result is then
changed along the normals alone to match, which keeps what friction, joints and forces did.
"""

import heapq
import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import count

from jostle.components.spatial import ZERO, Vec
from jostle.systems.base import vectors
from jostle.systems.physics.backend import SolvedContact, faintest_blow
from jostle.systems.physics.corrections.solver import Row, Substep, Velocities, press
from jostle.systems.physics.solid import Solid

_MOST_COLLISIONS, _MOST_CONTACTS = 20_000, 1_000
"""In one island, in one step."""
_DEEP = 0.01
"""In inner radii. An engine that undoes a deeper overlap by giving speed visibly throws the body."""


@dataclass(slots=True, eq=False)
class _Manifold:
    """Points with one normal, which are struck together. They may lie on several tiles. `contact` is the deepest."""

    contact: SolvedContact
    bodies: list[Solid]
    rows: list[Row]
    threshold: float
    lag: float
    struck: bool = False
    pull: float = 0.0
    """The acceleration with which gravity closes it."""


class Bounces:
    def __init__(self, step: Substep) -> None:
        self._step, self._engine, self._before, self._dt = step, step.engine, step.before, step.dt
        self._manifolds: dict[Solid, list[_Manifold]] = {}
        self._islands: dict[Solid, Counter[_Manifold]] = {}
        """How often each manifold of a body's island has been struck."""
        self._elastic: Velocities = {}
        """As the collisions so far have left them."""
        self._solved: Velocities = {}
        self._shifts: dict[Solid, Vec] = defaultdict(lambda: ZERO)

    def apply(self, jolted: list[Solid]) -> list[Solid]:
        """Writes to the state, and returns the bodies that it changed."""
        self._collide([manifold for solid in jolted for manifold in self._manifolds_of(solid)])
        for island in {id(island): island for island in self._islands.values()}.values():
            if _too_large(island):
                solid = next(iter(island)).contact.a
                place = ", ".join(f"{round(part)}" for part in solid.node.pose[:3])
                solid.node.world.journal.warn(
                    f"Too many collisions at once among the touching bodies near ({place}), so they did not bounce. "
                    "Leave gaps between them, lower their restitution, or make their masses more alike."
                )
            else:
                self._match(island)
        for solid, shift in self._shifts.items():
            self._engine.state.velocity[solid.slot] = velocity = self._solved[solid]
            # Going straight on would stretch a joint, and the engine's mending of that adds energy.
            if solid not in self._engine.jointed:
                travel = vectors.add_scaled(shift, velocity, self._dt)
                self._step.place(solid, travel, vectors.scaled(velocity[3:], self._dt))
        return list(self._shifts)

    def _manifolds_of(self, solid: Solid) -> list[_Manifold]:
        if solid in self._manifolds:
            return self._manifolds[solid]
        found: list[_Manifold] = []
        for contact in sorted(self._step.contacts(solid), key=lambda contact: contact.gap):
            if (other := contact.b) in self._manifolds:
                found += [shared for shared in self._manifolds[other] if solid in shared.bodies and shared not in found]
                continue
            for side in (side for side in (solid, other) if side not in self._elastic):
                self._elastic[side] = self._before[side.slot].tolist()
                self._solved[side] = self._engine.state.velocity[side.slot].tolist()
            row, bodies = Row(self._step, contact, contact.normal), [solid, other] if other.dynamic else [solid]
            alike = [m for m in found if m.bodies == bodies and vectors.dot(m.contact.normal, contact.normal) > 0.99]
            if row.mass and alike:
                alike[0].rows.append(row)
            elif row.mass:
                speed = math.dist(self._elastic[solid][:3], self._elastic[other][:3])
                threshold, lag = self._engine.bounce_threshold(contact, speed), self._engine.velocity_lag(bodies)
                found.append(_Manifold(contact, bodies, [row], threshold, lag))
        self._manifolds[solid] = found
        return found

    def _closing(self, manifold: _Manifold) -> float:
        """Zero unless it is to bounce, or to be kept from a rebound that the engine made."""
        contact, threshold = manifold.contact, manifold.threshold
        speeds = [speed for row in manifold.rows if self._arrives(row, speed := -row.parting(self._elastic))]
        closing = max(speeds, default=0.0)
        if any(body in self._islands for body in manifold.bodies):
            threshold *= faintest_blow(contact.restitution)
        if contact.restitution and closing > max(threshold, 1e-3 * contact.a.inner):
            return closing
        # Piles of free bodies need the engine's rebound to stand.
        piled = len(manifold.bodies) == 2 and not any(body.lock_2d for body in manifold.bodies)
        if piled or manifold.struck or min(closing * self._dt, -contact.gap) < _DEEP * contact.a.inner:
            return 0.0
        recovery, rebound = -contact.gap * self._engine.overlap_recovery, manifold.rows[0].parting(self._solved)
        return closing if recovery and -0.01 * closing < rebound < 1.1 * recovery / self._dt else 0.0

    def _arrives(self, row: Row, speed: float) -> bool:
        """In this step, or so soon after it that the engine has braked a real blow."""
        brisk = speed > self._engine.units.item(row.sides[0][0].slot, 1)
        return row.gap < speed * self._dt * (self._engine.foresight if brisk else 1)

    def _collide(self, manifolds: list[_Manifold]) -> None:
        order = count()
        queue = sorted((-speed, next(order), each) for each in manifolds if (speed := self._closing(each)))
        while queue:
            queued, _, manifold = heapq.heappop(queue)
            if self._closing(manifold) != -queued:
                continue
            bounces = -queued > manifold.threshold or any(body in self._islands for body in manifold.bodies)
            if _too_large(self._join(manifold)):
                continue
            self._strike(manifold, -queued, manifold.contact.restitution * bounces)
            for each in dict.fromkeys(each for body in manifold.bodies for each in self._manifolds_of(body)):
                if speed := self._closing(each):
                    heapq.heappush(queue, (-speed, next(order), each))

    def _join(self, manifold: _Manifold) -> Counter[_Manifold]:
        islands = sorted((self._islands.setdefault(body, Counter()) for body in manifold.bodies), key=len)
        if (island := islands[-1]) is not islands[0]:
            island.update(islands[0])
            self._islands.update((body, island) for each in (manifold, *islands[0]) for body in each.bodies)
        island[manifold] += 1
        return island

    def _strike(self, manifold: _Manifold, closing: float, restitution: float) -> None:
        """Stops the points, and then gives a share of that impulse again."""
        if not manifold.struck:
            # They part with the energy that they met with: gravity went on acting while they overlapped.
            manifold.struck, contact = True, manifold.contact
            pull = manifold.pull = self._pull(contact.b, contact.normal) - self._pull(contact.a, contact.normal)
            arrival = (closing + pull * self._dt * manifold.lag) ** 2 + 2 * pull * min(contact.gap, 0.0)
            restitution *= math.sqrt(max(arrival, 0.0)) / closing
        rows = [row for row in manifold.rows if self._arrives(row, closing)]
        for row in rows:
            row.impulse = 0.0
        press(dict.fromkeys(rows, 0.0), self._elastic)
        for row in rows:
            row.push(self._elastic, restitution * row.impulse)

    def _pull(self, solid: Solid, normal: vectors.Floats) -> float:
        """Gravity along a normal. A body that neither rose nor fell is taken to be held up."""
        gravity = vectors.scaled(self._engine.settings.gravity, solid.gravity_factor * solid.dynamic)
        falling = abs(vectors.dot(self._before[solid.slot].tolist(), gravity))
        return vectors.dot(gravity, normal) if falling > vectors.dot(gravity, gravity) * self._dt / 4 else 0.0

    def _match(self, island: Counter[_Manifold]) -> None:
        """Gives the engine's result the parting speeds. What else the bodies touch holds them where it must."""
        dt, solved, wanted = self._dt, self._solved, {}
        for manifold in island:
            # A little overlap is left, so that a body which stays is still in contact in the next step.
            depth = max(-manifold.contact.gap - _DEEP / 10 * manifold.contact.a.inner, 0.0)
            self._back_out(manifold, depth + manifold.pull * (0.5 - manifold.lag) * dt * dt)
            # Without friction, what the engine gave at the other points is all error.
            whole = not (manifold.contact.friction or any(body in self._engine.jointed for body in manifold.bodies))
            for row in (row for row in manifold.rows if row.impulse or whole):
                parting = row.parting(self._elastic) - manifold.pull * (1 - manifold.lag) * dt
                wanted[row] = max(parting, row.least_parting if whole else 0.0)
                # A limit or a motor may have drawn a jointed body away, and it must not drag a free one along.
                if len({body in self._engine.jointed for body in manifold.bodies}) == 2:
                    wanted[row] = max(wanted[row], row.parting(solved))
        slack = 1e-3 * max(wanted.values(), default=0.0) + 1e-9
        for _ in range(4 if wanted else 0):
            bodies = list({solid: None for row in wanted for solid, _, response in row.sides if response})
            rows = [row for body in bodies for each in self._manifolds_of(body) for row in each.rows]
            press(wanted, solved, pulls=True)
            self._shifts.update((body, self._shifts[body]) for body in bodies)
            pressed = [row for row in rows if row not in wanted and row.parting(solved) < row.least_parting - slack]
            if not pressed or len(wanted) > _MOST_CONTACTS:
                break
            wanted |= {row: row.least_parting for row in pressed}

    def _back_out(self, manifold: _Manifold, distance: float) -> None:
        """Whichever ran into the overlap leaves it, since the other may be resting against something."""
        sides = list(zip(manifold.bodies, (normal := manifold.contact.normal, vectors.negated(normal)), strict=False))
        shares = [max(-vectors.dot(self._before[body.slot].tolist(), normal), 1e-9) for body, normal in sides]
        for (body, normal), share in zip(sides, shares, strict=True):
            # Two tiles, or two walls of a corner, must not both move it the same way.
            shift, free = self._shifts[body], vectors.times(normal, body.freedom.moves)
            needed = distance * share / sum(shares) - max(vectors.dot(shift, normal), 0.0)
            self._shifts[body] = vectors.add_scaled(shift, free, max(needed, 0.0))


def _too_large(island: Counter[_Manifold]) -> bool:
    return len(island) > _MOST_CONTACTS or island.total() > _MOST_COLLISIONS

"""Finds bodies that a motor or a kinematic body presses against something that cannot give way.

No contact can hold a force that has no limit. So such a motor stalls. A kinematic body cannot, and gets a warning.
"""

import math
from typing import NamedTuple

import numpy as np

from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Slots
from jostle.systems.physics.backend import JointDef, SolvedContact
from jostle.systems.physics.broadphase import Broadphase, overlapping_pairs
from jostle.systems.physics.chains import Chain
from jostle.systems.physics.joint_sync import JointSync
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.solids import Solids
from jostle.systems.physics.spaces import Spaces

_BEARABLE = 30.0
"""In lengths a second squared: the force for each kilogram that a contact holds unaided."""
_SUNK, _CRUSHED = 0.06, 0.35
"""In inner radii, the overlaps at which a motor stalls, and at which a pinned body is on its way through."""
_GROWTH, _MOST_GROWTH = 1.5, 1000
"""A stalled motor pushes harder each step while its contacts hold, since a joint in its way may yet give."""
_LONGEST_ROW, _LONGEST_WAIT = 16, 4
_ALIGNED = 0.7


class Stall(NamedTuple):
    least: float
    """The force or torque that it starts from, which is ample to hold all that it presses on."""
    links: list[Solid]
    """Those that press."""


class Row(NamedTuple):
    """Bodies that are pressed one against the next, up to something that cannot move freely."""

    bodies: list[Solid]
    end: SolvedContact
    depth: float
    """The sum of the overlaps."""


class Pinches:
    def __init__(self, solids: Solids, broadphase: Broadphase, joints: JointSync, chains: dict[Solid, Chain]) -> None:
        self._solids, self._broadphase, self._joints, self._chains = solids, broadphase, joints, chains
        self._world, self._state = solids.world, solids.world.state
        self._stalls: dict[JointDef, Stall] = {}
        self._travel = 0.0
        """How far a kinematic body may have gone since the last look."""
        self._looks = self._waited = self._wait = 0
        self.warned = False

    def loads(self) -> dict[Solid, float]:
        """For each link that a stalled motor presses on something, a mass that would weigh as much."""
        return {
            link: min(spec.stall, spec.motor.max_force) / (_arm(spec) * self._bearable(link) / 3)
            for spec, stall in self._stalls.items()
            for link in stall.links
            if spec.motor and self._solids.by_slot.get(link.slot) is link
        }

    def stall_motors(self, spaces: Spaces) -> None:
        before, self._stalls = self._stalls, {}
        for spec, easy in self._joints.motors.items():
            stall = before.get(spec)
            if not stall and spec.motor and (spec.motor.max_force < easy or self._joints.effort(spec) < easy):
                continue
            if any(self._state.awake[end.slot] for end in spec.dynamic_ends):
                force, stall = self._next_stall(spaces, spec, stall)
                self._joints.stall(spec, force)
            if stall:
                self._stalls[spec] = stall

    def _next_stall(self, spaces: Spaces, spec: JointDef, stall: Stall | None) -> tuple[float, Stall | None]:
        assert spec.motor is not None
        end = min(spec.dynamic_ends, key=lambda end: end.mass.mass)
        unaided = self._bearable(end) * _arm(spec)
        easy = self._joints.motors[spec] = unaided * end.mass.mass / 2
        if self._joints.effort(spec) < (min(spec.stall, spec.motor.max_force) / 2 if stall else easy):
            return math.inf, None
        chain, sunk, pressed, links, walled = self._chains[end], 0.0, set(), [], False
        # What hangs from nothing can press only on itself, as a gripper does.
        for link in chain.links if chain.anchors else spec.dynamic_ends:
            contacts = {each.b: each for each in sorted(spaces.solved_contacts(link), key=lambda each: -each.gap)}
            links += [link] * bool(contacts)
            for other, contact in contacts.items():
                inner = min(link.inner, other.inner) if other.dynamic else link.inner
                row = (stall or -contact.gap > inner * _SUNK / 8) and _row(spaces, contact)
                if row and (chain.anchors or self._chains.get(row.end.b) is chain):
                    sunk, walled = max(sunk, row.depth / inner), walled or not row.end.b.dynamic
                    pressed.update(row.bodies)
        if stall:
            force = spec.stall / 2 if sunk > _SUNK else spec.stall * (1 if walled or sunk > _SUNK / 2 else _GROWTH)
            return min(max(force, stall.least), stall.least * _MOST_GROWTH), stall._replace(links=links)
        if sunk > _SUNK:
            least = unaided * (chain.mass + math.fsum(body.mass.mass for body in pressed))
            return least, Stall(least, links)
        return math.inf, None

    def _bearable(self, solid: Solid) -> float:
        units = solid.units(self._world.physics.gravity)
        return _BEARABLE * units.speed / units.time

    def warn_of_crushing(self, spaces: Spaces, rams: Slots, bodies: Slots, thinnest: float, dt: float) -> None:
        """Reading contacts is slow, so this waits until a ram has gone some way, and its neighbours take turns."""
        state, by_slot, self._waited = self._state, self._solids.by_slot, self._waited + 1
        if self._waited < self._wait:
            return
        velocity, reach = state.velocity[rams], arrays.lengths(np.abs(self._broadphase.local[rams, 3:6]))
        speeds = arrays.lengths(velocity[:, :3]) + arrays.lengths(velocity[:, 3:]) * reach
        stride = float(speeds.max()) * dt
        self._travel += stride * self._waited
        self._waited, self._wait = 0, min(int(thinnest / 2 / stride), _LONGEST_WAIT) if stride else _LONGEST_WAIT
        if not stride or self._travel + stride * max(self._wait, 1) < 0.6 * thinnest:
            return
        self._travel, self._looks, rams = 0.0, self._looks + 1, rams[speeds > 0]
        self._broadphase.refresh()
        boxes = self._broadphase.boxes
        rows, columns = overlapping_pairs(boxes[:, rams], boxes[:, bodies])
        rams, bodies = rams[rows], bodies[columns]
        # What keeps up with a ram is not pinned. Of the rest, each ram tries the slowest and one other.
        lags = arrays.lengths(state.velocity[rams, :3] - state.velocity[bodies, :3])
        order = np.argsort(-lags, kind="stable")
        order = order[lags[order] >= arrays.lengths(state.velocity[rams[order], :3]) / (2 * _LONGEST_ROW)]
        for index in order[np.union1d(*(taking_turns(rams[order], turn) for turn in (0, self._looks)))].tolist():
            ram, body = by_slot[rams[index]], by_slot[bodies[index]]
            touches = (each for each in spaces.solved_contacts(body) if each.b is ram)
            if (push := min(touches, key=lambda each: each.gap, default=None)) is None:
                continue
            row = _row(spaces, push._replace(a=ram, b=body, normal=vectors.negated(push.normal)))
            if row is None or row.depth < _CRUSHED * body.inner:
                continue
            wall = row.end.b
            if vectors.dot(vectors.sub(ram.velocity_at(push.point), wall.velocity_at(row.end.point)), push.normal) > 0:
                self.warned = True
                self._world.journal.warn(
                    f'The kinematic "{ram.node.id}" crushes "{body.node.id}" against "{wall.node.id}". Nothing stops a '
                    "kinematic body, so one will pass through another. Make it dynamic and move it with a joint's "
                    "motor, or stop it or remove what it pins from a script."
                )
                return


def taking_turns(owners: Slots, turn: int) -> Slots:
    """For each owner, the index of one of its entries. No owner's turns depend on how many others there are."""
    order = owners.argsort(kind="stable")
    _, firsts, counts = np.unique(owners[order], return_index=True, return_counts=True)
    return order.take(np.asarray(firsts + turn % counts, np.intp))


def _arm(spec: JointDef) -> float:
    """What turns a force into a motor's measure."""
    if spec.type != "hinge":
        return 1.0
    ends = ((end, frame) for end, frame in ((spec.a, spec.frame_a), (spec.b, spec.frame_b)) if end and end.dynamic)
    return min(max(math.dist(frame[:3], end.mass.centre), end.inner) for end, frame in ends)


def _row(spaces: Spaces, push: SolvedContact) -> Row | None:
    """Follows the push of `a` on `b`. None if the row can move away."""
    bodies: list[Solid] = []
    depth, way = -push.gap, push.normal
    while (body := push.b).dynamic and body not in spaces.of(body).engine.jointed and not body.freedom.pinned:
        behind = [each for each in spaces.solved_contacts(body) if vectors.dot(each.normal, way) > _ALIGNED]
        if not behind or len(bodies) == _LONGEST_ROW:
            return None
        push = min(behind, key=lambda each: each.gap)
        depth -= push.gap
        bodies.append(body)
    return Row(bodies, push, depth)

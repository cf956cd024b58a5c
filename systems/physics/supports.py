"""Forces that hold a body up, such as water's lift and a vehicle's springs, and that still let it sleep.

Any push wakes a body. So once a body has been still under its support for a while, the engine is given that force
to keep, as it keeps gravity, and the feature leaves the body alone. The engine then puts it to sleep with its island.

A body that is put to sleep on request is held up in the same way, by a force that cancels its weight.
"""

import numpy as np

from jostle.components.spatial import ZERO
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.physics.motion import Motions
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.solids import Solids
from jostle.systems.physics.spaces import Spaces
from jostle.systems.physics.tolerances import SUPPORT_DRIFT, SUPPORT_SPEED
from jostle.systems.world.node import Node

_STILL_SECONDS = 1.0
"""Longer than the pause at the top of a bob, and as long as any engine takes to put a body to sleep."""


class Supports:
    def __init__(self, solids: Solids, motions: Motions) -> None:
        self._solids, self._motions, self._world, self._state = solids, motions, solids.world, solids.world.state
        self.resting: Mask = self._state.column(self, "resting", dtype=bool)
        """The bodies whose support the engine keeps. Features skip them."""
        self._put_to_sleep: Mask = self._state.column(self, "_put_to_sleep", dtype=bool, state=True)
        """These count as asleep, although the engine takes a while to agree."""
        self._unsent: dict[int, Solid] = {}
        self._force: Array = self._state.column(self, "_force", 6)
        self._still_for: Array = self._state.column(self, "_still_for")
        self._velocity: Array = self._state.column(self, "_velocity", 6)
        """A step ago."""
        self._pose: Array = self._state.column(self, "_pose", 7)
        self._size: Array = self._state.column(self, "_size")
        self.kept: dict[int, Solid] = {}
        """The resting bodies, by slot."""
        self._released: list[Solid] = []
        self._borne: list[Slots] = []
        self.work = self.kept, self._released, self._borne
        """While these are empty, `send` has nothing to do."""
        self._gravity = self._world.physics.gravity
        """In which the resting bodies came to rest."""
        solids.listeners.append(self._solid_changed)

    def bear(self, slots: Slots, forces: Array) -> None:
        """Adds (N, 6) forces for the next step, which will stay the same for as long as the bodies stay still."""
        self._state.force[slots] += forces
        self._force[slots] += forces
        self._motions.forced.update(dict.fromkeys(map(self._world.node_at, slots.tolist())))
        self._borne.append(slots)

    def put_to_sleep(self, solid: Solid) -> None:
        """Stops a dynamic body where it is, even in the air, until it is woken, pushed or struck."""
        state, slot = self._state, solid.slot
        if self._gravity != self._world.physics.gravity:
            self.refresh()
        state.force[slot] = 0
        self._motions.forced.pop(solid.node, None)
        if not state.awake[slot]:
            return
        self._motions.set_velocity(solid.node, ZERO, ZERO)
        lift = vectors.scaled(self._gravity, -solid.gravity_factor * solid.mass.mass)
        self._force[slot] = (*vectors.times(lift, solid.freedom.moves), *ZERO)
        self._pose[slot], self._size[slot] = state.pose[slot], solid.units(self._gravity).length
        self.kept[slot] = self._unsent[slot] = solid
        self.resting[slot], self._put_to_sleep[slot], state.awake[slot] = True, True, False

    def after_step(self) -> None:
        if len(sleepers := self._put_to_sleep.nonzero()[0]):
            self._state.awake[sleepers] = False
            self.release(np.intersect1d(self._disturbed(), sleepers))
            self._state.velocity[self._put_to_sleep] = 0

    def keep_awake(self, slots: Slots) -> None:
        self._still_for[slots] = 0

    def release(self, slots: Slots) -> None:
        """For when a support has changed. The resting among them wake, and are borne anew."""
        for slot in dict.fromkeys(slots[self.resting[slots]].tolist()):
            # Waking one brings the solids up to date, which may let others go.
            if solid := self.kept.get(slot):
                self._let_go(slot)
                self._motions.wake(solid.node)

    def refresh(self) -> None:
        """Releases what has been pushed or moved."""
        self.release(self._disturbed())
        self._gravity = self._world.physics.gravity

    def send(self, spaces: Spaces, held: dict[Node, Solid], rebuilt: list[Node], dt: float) -> None:
        state = self._state
        if self.kept:
            # Being built or placed for this step wakes nothing that was put to sleep.
            renewed = {node.slot for node in rebuilt if node.alive and self._put_to_sleep[node.slot]}
            self._unsent.update((slot, self.kept[slot]) for slot in sorted(renewed))
            state.awake[list(self._unsent)] = False
            rebuilt = [node for node in rebuilt if node.slot not in renewed]
            # Their features have had their turn, so the old support serves for this step.
            late = np.union1d(self._disturbed(), [node.slot for node in rebuilt if node.alive]).astype(np.intp)
            late = late[self.resting[late]]
            state.force[late] += self._force[late] * ~self._put_to_sleep[late, None]
            self._motions.forced.update(dict.fromkeys(map(self._world.node_at, late.tolist())))
            self.release(late)
        for solid in self._released:
            if held.get(solid.node) is solid:
                spaces.hold(solid, None)
        self._released.clear()
        for slot, solid in self._unsent.items():
            spaces.hold(solid, self._force[slot].tolist())
        self._unsent.clear()
        if not self._borne:
            return
        slots = np.unique(np.concatenate(self._borne))
        self._borne.clear()
        if not self.kept:
            self._gravity = self._world.physics.gravity
        for slot in slots[self._size[slots] == 0].tolist():
            if (body := self._solids.by_slot.get(slot)) and body.allow_sleep:
                self._size[slot] = body.units(self._gravity).length
        velocity = state.velocity[slots]
        still = (state.force[slots] == self._force[slots]).all(axis=1) & self._slower(slots, velocity, SUPPORT_SPEED)
        self._still_for[slots] = (self._still_for[slots] + dt) * still
        for slot in self._balanced(slots[still], velocity[still], dt).tolist() if still.any() else ():
            if (body := self._solids.by_slot.get(slot)) and spaces.hold(body, self._force[slot].tolist()):
                self.kept[slot], self.resting[slot], self._pose[slot] = body, True, state.pose[slot]
                state.force[slot] = 0
                self._motions.forced.pop(body.node, None)
        self._force[slots[~self.resting[slots]]] = 0

    def _balanced(self, slots: Slots, velocity: Array, dt: float) -> Slots:
        """A force that is kept restores nothing, so what it leaves over must not move a body before it sleeps."""
        gain = np.abs(velocity - self._velocity[slots]) * (_STILL_SECONDS / dt)
        self._velocity[slots] = velocity
        calm = self._slower(slots, np.abs(velocity) + gain, SUPPORT_SPEED)
        return slots[calm & (self._still_for[slots] >= _STILL_SECONDS)]

    def _slower(self, slots: Slots, velocity: Array, speed: float) -> Mask:
        return (arrays.lengths(velocity[:, :3]) < speed * self._size[slots]) & (arrays.lengths(velocity[:, 3:]) < speed)

    def _disturbed(self) -> Slots:
        state, slots = self._state, self.resting.nonzero()[0]
        if self._gravity != self._world.physics.gravity:
            return slots
        start, now = self._pose[slots], state.pose[slots]
        moved = arrays.lengths(now[:, :3] - start[:, :3]) > SUPPORT_DRIFT * self._size[slots]
        moved |= 1 - np.abs(arrays.dot(now[:, 3:], start[:, 3:])) > SUPPORT_DRIFT**2 / 8
        moved |= self._put_to_sleep[slots] & state.awake[slots]
        moved |= ~self._slower(slots, state.velocity[slots], 2 * SUPPORT_SPEED)
        disturbed: Slots = slots[moved | state.force[slots].any(axis=1)]
        return disturbed

    def _let_go(self, slot: int) -> None:
        self._released.append(self.kept.pop(slot))
        self._unsent.pop(slot, None)
        self.resting[slot] = self._put_to_sleep[slot] = self._force[slot] = self._still_for[slot] = 0

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        if old is not None and self._size[old.slot]:
            self._size[old.slot] = 0
        if old is not None and self.kept.get(old.slot) is old:
            self._let_go(old.slot)

"""Forces that hold a body up, such as water's lift and a vehicle's springs, and that still let it sleep.

Any push wakes a body. So once a body has been still under its support for a while, the engine is given that force
to keep, as it keeps gravity, and the feature leaves the body alone. The engine then puts it to sleep with its island.
"""

import numpy as np

from jostle.systems.base import arrays
from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.physics.backend import Engine
from jostle.systems.physics.motion import Motions
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.solids import Solids
from jostle.systems.physics.tolerances import SUPPORT_DRIFT, SUPPORT_SPEED
from jostle.systems.world.node import Node

_STILL_SECONDS = 1.0
"""Longer than the pause at the top of a bob."""


class Supports:
    def __init__(self, solids: Solids, motions: Motions) -> None:
        self._solids, self._motions, self._world, self._state = solids, motions, solids.world, solids.world.state
        self.resting: Mask = self._state.column(self, "resting", dtype=bool)
        """The bodies whose support the engine keeps. Features skip them."""
        self._force: Array = self._state.column(self, "_force", 6)
        self._still_for: Array = self._state.column(self, "_still_for")
        self._pose: Array = self._state.column(self, "_pose", 7)
        self._size: Array = self._state.column(self, "_size")
        self._held: dict[int, Solid] = {}
        self._released: list[Solid] = []
        self._borne: list[Slots] = []
        self._gravity = self._world.physics.gravity
        solids.listeners.append(self._solid_changed)

    def bear(self, slots: Slots, forces: Array) -> None:
        """Adds (N, 6) forces for the next step, which will stay the same for as long as the bodies stay still."""
        self._state.force[slots] += forces
        self._force[slots] += forces
        self._motions.forced.update(dict.fromkeys(map(self._world.node_at, slots.tolist())))
        self._borne.append(slots)

    def keep_awake(self, slots: Slots) -> None:
        self._still_for[slots] = 0

    def release(self, slots: Slots) -> None:
        """For when a support has changed. The resting among them wake, and are borne anew."""
        for slot in dict.fromkeys(slots[self.resting[slots]].tolist()):
            self._motions.wake(self._held[slot].node)
            self._let_go(slot)

    def refresh(self) -> None:
        """Releases what has been pushed or moved."""
        if self._held:
            self.release(self._disturbed())
        self._gravity = self._world.physics.gravity

    def send(self, engine: Engine, held: dict[Node, Solid], rebuilt: list[Node], dt: float) -> None:
        state = self._state
        if self._held:
            # Their features have had their turn, so the old support serves for this step.
            late = np.union1d(self._disturbed(), [node.slot for node in rebuilt if node.alive]).astype(np.intp)
            late = late[self.resting[late]]
            state.force[late] += self._force[late]
            self._motions.forced.update(dict.fromkeys(map(self._world.node_at, late.tolist())))
            self.release(late)
        for solid in self._released:
            if held.get(solid.node) is solid:
                engine.hold(solid, None)
        self._released.clear()
        if not self._borne:
            return
        slots, self._borne = np.unique(np.concatenate(self._borne)), []
        for slot in slots[self._size[slots] == 0].tolist():
            if (body := self._solids.by_slot.get(slot)) and body.allow_sleep:
                self._size[slot] = body.units(self._gravity).length
        still = (state.force[slots] == self._force[slots]).all(axis=1) & self._slower(slots, SUPPORT_SPEED)
        self._still_for[slots] = (self._still_for[slots] + dt) * still
        for slot in slots[self._still_for[slots] >= _STILL_SECONDS].tolist():
            if (body := self._solids.by_slot.get(slot)) and engine.hold(body, self._force[slot].tolist()):
                self._held[slot], self.resting[slot], self._pose[slot] = body, True, state.pose[slot]
                state.force[slot] = 0
                self._motions.forced.pop(body.node, None)
        self._force[slots[~self.resting[slots]]] = 0

    def _slower(self, slots: Slots, speed: float) -> Mask:
        velocity = self._state.velocity[slots]
        return (arrays.lengths(velocity[:, :3]) < speed * self._size[slots]) & (arrays.lengths(velocity[:, 3:]) < speed)

    def _disturbed(self) -> Slots:
        state, slots = self._state, self.resting.nonzero()[0]
        if self._gravity != self._world.physics.gravity:
            return slots
        start, now = self._pose[slots], state.pose[slots]
        moved = arrays.lengths(now[:, :3] - start[:, :3]) > SUPPORT_DRIFT * self._size[slots]
        moved |= 1 - np.abs(arrays.dot(now[:, 3:], start[:, 3:])) > SUPPORT_DRIFT**2 / 8
        disturbed: Slots = slots[moved | state.force[slots].any(axis=1) | ~self._slower(slots, 2 * SUPPORT_SPEED)]
        return disturbed

    def _let_go(self, slot: int) -> None:
        self._released.append(self._held.pop(slot))
        self.resting[slot] = self._force[slot] = self._still_for[slot] = 0

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        if old is not None and self._size[old.slot]:
            self._size[old.slot] = 0
        if old is not None and self._held.get(old.slot) is old:
            self._let_go(old.slot)

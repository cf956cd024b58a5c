"""The solids near each character, found for all of them at once."""

from collections.abc import Callable, Iterator

import numpy as np

from jostle.systems.base import arrays
from jostle.systems.base.arrays import NO_SLOTS, Array, Mask, Slots
from jostle.systems.features.characters.state import CharacterState
from jostle.systems.geometry.placed import Bounds
from jostle.systems.physics.broadphase import overlapping_pairs
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.system import Physics

_CLEAR = 0.08
"""Of its radius: the room round a character in which it notices another. A contact must have ended beyond it."""
_SHIFT = 32
"""A pair's code is the character's slot shifted by this much, plus the other's slot."""


class Neighbours:
    def __init__(self, physics: Physics) -> None:
        self._physics, self._state = physics, physics.world.state
        self._rows: Array = self._state.column(self, "_rows", 9, reset=False)
        """A character's size, its ground's velocity, and the room that it needs to look for steps."""
        self._kinds: Slots = self._state.column(self, "_kinds", dtype=np.intp, reset=False)
        """1 for a static solid, 2 for one that can move, and 0 for a trigger."""
        self._replaced: Mask = self._state.column(self, "_replaced", dtype=bool, reset=False)
        self._owners = self._near = self._slots = self._codes = NO_SLOTS
        self.boxes: Array = np.zeros((6, 0))
        """Around all that each character can meet in this step, as the broadphase keeps them."""
        for solid in physics.solids.of.values():
            self._solid_changed(None, solid)
        physics.solids.listeners.append(self._solid_changed)

    def describe(self, movers: list[CharacterState]) -> None:
        """Call this for those whose size or ground may have changed."""
        if movers:
            self._rows[[mover.solid.slot for mover in movers]] = [_row(mover) for mover in movers]

    def find(self, slots: Slots, centres: Array, velocities: Array, dt: float) -> None:
        state, broadphase = self._state, self._physics.broadphase
        broadphase.refresh()
        rows, count = self._rows.take(slots, axis=0), state.count
        reaches = rows[:, :3] + np.abs(velocities + rows[:, 3:6]) * dt
        # Each box grows by its solid's travel, both ways: a kinematic body has made its move, and the others have not.
        travel = np.abs(state.velocity[:count, :3].T) * dt
        boxes = broadphase.boxes[:, :count] - np.concatenate([travel, travel])
        boxes[:, slots] = swept = np.concatenate([centres - reaches, -centres - reaches], axis=1).T
        self.boxes = swept - np.concatenate([rows[:, 6:], rows[:, 6:]], axis=1).T
        owners, near = overlapping_pairs(self.boxes, boxes)
        kept = (near != slots[owners]) & (self._kinds[near] > 0)
        owners, near = owners[kept], near[kept]
        # Two characters that cannot touch in this step are nothing to each other, so a loose crowd is stepped in bulk.
        indices = np.full(count, -1)
        indices[slots] = np.arange(len(slots))
        if len(pairs := (indices[near] >= 0).nonzero()[0]):
            a, b, radii = owners[pairs], indices[near[pairs]], rows[:, 6]
            spans = np.hypot(rows[:, 0] - radii, rows[:, 2] - radii) + radii * (1 + _CLEAR)
            spans += arrays.lengths(velocities + rows[:, 3:6]) * dt
            apart = pairs[np.hypot(*(centres[a] - centres[b])[:, ::2].T) > spans[a] + spans[b]]
            owners, near = np.delete(owners, apart), np.delete(near, apart)
        self._slots, self._owners, self._near = slots, owners, near

    def compare(self, among: Mask, seen: int, blocks: Callable[[int, Solid], bool]) -> tuple[Mask, Mask]:
        """Which of some characters have only static neighbours, and whose static ones are as they were at `seen`."""
        owners, near, by_slot = self._owners, self._near, self._physics.solids.by_slot
        static = self._kinds[near] == 1
        before, self._codes = self._codes, self._slots[owners[static]] << _SHIFT | near[static]
        changed = np.zeros(self._state.count, bool)
        if not np.array_equal(before, self._codes):
            changed[np.setxor1d(before, self._codes, assume_unique=True) >> _SHIFT] = True
        found, unchanged = among.copy(), ~changed[self._slots]
        unchanged[owners[static & (self._replaced[near] | (self._state.moved_at[near] > seen))]] = False
        self._replaced[:] = False
        moving = found[owners] & ~static
        for owner, slot in zip(owners[moving].tolist(), near[moving].tolist(), strict=True):
            if found[owner] and blocks(owner, by_slot[slot]):
                found[owner] = False
        return found, unchanged

    def of(self, chosen: Mask) -> Iterator[tuple[int, list[Solid], Bounds]]:
        """For each chosen character in turn: its index, the solids that can be in a box, and that box."""
        by_slot, wanted = self._physics.solids.by_slot, chosen[self._owners]
        found: dict[int, list[Solid]] = {index: [] for index in chosen.nonzero()[0].tolist()}
        for owner, slot in zip(self._owners[wanted].tolist(), self._near[wanted].tolist(), strict=True):
            found[owner].append(by_slot[slot])
        boxes = self.boxes.T[chosen].tolist()
        for (index, solids), (x0, y0, z0, x1, y1, z1) in zip(found.items(), boxes, strict=True):
            yield index, solids, ((x0, y0, z0), (-x1, -y1, -z1))

    def _solid_changed(self, _: Solid | None, new: Solid | None) -> None:
        if new is not None:
            self._replaced[new.slot] = True
            self._kinds[new.slot] = 0 if new.role == "trigger" else 1 if new.motion == "static" else 2


def _row(mover: CharacterState) -> tuple[float, ...]:
    nearby = mover.nearby
    return (*nearby.extent, *mover.ground_velocity, nearby.radius, mover.step_height + nearby.radius / 2, nearby.radius)

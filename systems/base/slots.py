"""Poses, velocities and forces live once, here, one row for each object."""

import numpy as np

from jostle.components.spatial import ORIGIN
from jostle.systems.base.arrays import Array, Mask, Slots


class State:
    """An object's row is its `slot`. Growing replaces the arrays, so do not keep one across a spawn.

    Changes are stamped with `clock`. A reader remembers the clock that it last saw and asks `since`, so readers
    need no list of their own and writers need not know them.
    """

    def __init__(self) -> None:
        self.count = 0
        """Slots below this have been used."""
        self.clock = 0
        self._free: list[int] = []
        self.used: Mask = np.zeros(0, bool)
        self.pose: Array = np.zeros((0, 7))
        """In world space."""
        self.previous: Array = np.zeros((0, 7))
        """The pose when physics last finished, or where the object was last teleported to."""
        self.local: Array = np.zeros((0, 7))
        """Relative to the parent. Holds only for children that follow it."""
        self.scale: Array = np.zeros((0, 3))
        """In world space."""
        self.velocity: Array = np.zeros((0, 6))
        """Of the centre of mass: linear, then angular."""
        self.force: Array = np.zeros((0, 6))
        """Force, then torque about the centre of mass, for the next step only."""
        self.awake: Mask = np.zeros(0, bool)
        self.parent: Slots = np.zeros(0, np.intp)
        """The parent's slot, or -1."""
        self.has_children: Mask = np.zeros(0, bool)
        self.free_moving: Mask = np.zeros(0, bool)
        """Simulated in world space, so it does not follow its parent."""
        self.moved_at: Slots = np.zeros(0, np.intp)
        """When the pose or the velocity last changed, for any reason."""
        self.placed_at: Slots = np.zeros(0, np.intp)
        """When something other than the simulation last changed the pose."""
        self.jumped_at: Slots = np.zeros(0, np.intp)
        """When it was last teleported, so that nothing sweeps or interpolates along the way."""

    def allocate(self) -> int:
        if self._free:
            slot = self._free.pop()
        else:
            slot = self.count
            self.count += 1
            if slot == len(self.pose):
                self._grow()
        self.used[slot] = True
        self.pose[slot] = self.local[slot] = ORIGIN
        self.parent[slot] = -1
        return slot

    def release(self, slot: int) -> None:
        self.velocity[slot] = self.force[slot] = 0
        self.used[slot] = self.awake[slot] = self.has_children[slot] = self.free_moving[slot] = False
        self.moved_at[slot] = self.placed_at[slot] = self.jumped_at[slot] = 0
        self.parent[slot] = -1
        self._free.append(slot)

    def touch(self, slots: int | Slots) -> int:
        self.clock += 1
        self.moved_at[slots] = self.clock
        return self.clock

    def since(self, stamps: Slots, seen: int) -> Slots:
        return (stamps[: self.count] > seen).nonzero()[0]

    def _grow(self) -> None:
        for name, array in vars(self).items():
            if isinstance(array, np.ndarray):
                extra = np.zeros((max(64, len(array) // 2), *array.shape[1:]), array.dtype)
                setattr(self, name, np.concatenate([array, extra]))

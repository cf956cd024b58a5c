"""The slot table: arrays with a row for each object, to which any layer or feature adds columns."""

import weakref
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from jostle.components.spatial import ORIGIN
from jostle.systems.base.arrays import Array, Mask, Slots


class _Column(NamedTuple):
    owner: weakref.ref[Any]
    name: str
    fill: Any
    state: bool
    reset: bool
    transposed: bool


class SlotTable:
    """Growing replaces the arrays, so do not keep one across a spawn."""

    def __init__(self) -> None:
        self.count = 0
        """Slots below this have been used."""
        self._capacity = 64
        self._free: list[int] = []
        self._columns: list[_Column] = []
        self._resets: list[tuple[NDArray[Any], Any]] | None = None

    def column(
        self,
        owner: object,
        name: str,
        *shape: int,
        dtype: DTypeLike = float,
        fill: Any = 0,
        state: bool = False,
        reset: bool = True,
        transposed: bool = False,
    ) -> NDArray[Any]:
        """Adds a column, which the table keeps in the attribute `name` of `owner` for as long as the owner lives.

        `state` puts it in the state hash; otherwise it is a cache. A released slot goes back to `fill`, unless
        `reset` is off because the owner reads the row afterwards. `transposed` makes the slot the last axis.
        """
        array = np.full((*shape, self._capacity) if transposed else (self._capacity, *shape), fill, dtype)
        setattr(owner, name, array)
        self._columns.append(_Column(weakref.ref(owner), name, fill, state, reset, transposed))
        self._resets = None
        return array

    def state_columns(self) -> Iterator[tuple[str, NDArray[Any], Any]]:
        """The name, rows and fill value of each."""
        return ((column.name, rows, column.fill) for column, rows in self._live() if column.state)

    def allocate_many(self, count: int) -> list[int]:
        """What as many calls to `allocate` would give."""
        slots = self._free[: -count - 1 : -1]
        del self._free[len(self._free) - len(slots) :]
        if len(slots) < count:
            if (last := self.count + count - len(slots)) > self._capacity:
                self._grow(last)
            slots += range(self.count, last)
            self.count = last
        return slots

    def allocate(self) -> int:
        return self.allocate_many(1)[0]

    def release(self, slot: int) -> None:
        if self._resets is None:
            self._resets = [(rows, column.fill) for column, rows in self._live() if column.reset]
        for rows, fill in self._resets:
            rows[slot] = fill
        self._free.append(slot)

    def _live(self) -> Iterator[tuple[_Column, NDArray[Any]]]:
        for column in self._columns:
            if (owner := column.owner()) is not None:
                array = getattr(owner, column.name)
                yield column, np.moveaxis(array, -1, 0) if column.transposed else array

    def _grow(self, needed: int) -> None:
        self._capacity = max(needed + 64, self._capacity * 3 // 2)
        for column, rows in self._live():
            grown = np.full((self._capacity, *rows.shape[1:]), column.fill, rows.dtype)
            grown[: len(rows)] = rows
            if (owner := column.owner()) is not None:
                setattr(owner, column.name, np.moveaxis(grown, 0, -1).copy() if column.transposed else grown)
        self._resets = None


class State(SlotTable):
    """A world's table. Poses, velocities and forces live once, here, and an object's row is its `slot`.

    Changes are stamped with `clock`. A reader remembers the clock that it last saw and asks `since`, so readers
    need no list of their own and writers need not know them.
    """

    def __init__(self) -> None:
        super().__init__()
        self.clock = 0
        self.used: Mask = self.column(self, "used", dtype=bool)
        self.pose: Array = self.column(self, "pose", 7, state=True, reset=False)
        """In world space."""
        self.previous: Array = self.column(self, "previous", 7, reset=False)
        """The pose when physics last finished, or where the object was last teleported to."""
        self.local: Array = self.column(self, "local", 7, fill=np.array(ORIGIN))
        """Relative to the parent. Holds only for children that follow it."""
        self.scale: Array = self.column(self, "scale", 3, state=True, reset=False)
        """In world space."""
        self.velocity: Array = self.column(self, "velocity", 6, state=True)
        """Of the centre of mass: linear, then angular."""
        self.force: Array = self.column(self, "force", 6, state=True)
        """Force, then torque about the centre of mass, for the next step only."""
        self.awake: Mask = self.column(self, "awake", dtype=bool, state=True)
        self.parent: Slots = self.column(self, "parent", dtype=np.intp, fill=-1, state=True)
        """The parent's slot, or -1."""
        self.has_children: Mask = self.column(self, "has_children", dtype=bool)
        self.free_moving: Mask = self.column(self, "free_moving", dtype=bool)
        """Simulated in world space, so it does not follow its parent."""
        self.moved_at: Slots = self.column(self, "moved_at", dtype=np.intp)
        """When the pose or the velocity last changed, for any reason."""
        self.placed_at: Slots = self.column(self, "placed_at", dtype=np.intp)
        """When something other than the simulation last changed the pose."""
        self.jumped_at: Slots = self.column(self, "jumped_at", dtype=np.intp)
        """When it was last teleported, so that nothing sweeps or interpolates along the way."""

    def touch(self, slots: int | Slots) -> int:
        self.clock += 1
        self.moved_at[slots] = self.clock
        return self.clock

    def since(self, stamps: Slots, seen: int) -> Slots:
        return (stamps[: self.count] > seen).nonzero()[0]

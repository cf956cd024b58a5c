"""Copies of the poses or the velocities that cost only the rows of what can move, however much scenery there is."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jostle.systems.base.arrays import Array, Mask
from jostle.systems.base.slots import State

_SMALL_TABLE, _RUN = 256, 128
"""So few slots are copied whole. One more run of rows costs about as much as so many more rows."""
_CALM = 8
"""Copies after a change that are made whole, so a game that spawns in every step never pays to find the runs."""


class Movers:
    """The solids that collide and are not static."""

    def __init__(self, state: State) -> None:
        self.mask: Mask = state.column(self, "mask", dtype=bool, reset=False)
        self.age = 0
        """Set it to zero when the mask changes, and when a static solid comes or is moved."""
        self._runs: list[slice] = []

    def runs(self) -> list[slice] | None:
        """Of slots, which hold them all. It is the same list until something changes."""
        self.age += 1
        if self.age == _CALM:
            slots = self.mask.nonzero()[0]
            groups = np.split(slots, (np.diff(slots) > _RUN).nonzero()[0] + 1)
            self._runs = [slice(group[0], group[-1] + 1) for group in groups if len(group)]
        return self._runs if self.age >= _CALM else None


class _Copy(NamedTuple):
    rows: Array
    column: Array
    runs: list[slice]
    views: list[tuple[memoryview, memoryview]]
    """Of each run, in the copy and in the column."""


class Snapshots:
    """In a copy, only the rows of solids that collide are sure to be right. It lasts until the second one after it."""

    def __init__(self, movers: Movers) -> None:
        self._movers = movers
        self._older: _Copy | None = None
        self._newer: _Copy | None = None

    def copier(self) -> Callable[[Array], Array]:
        """`of`, or for a small table a plain copy, which spares the least of steps a call."""
        return np.ndarray.copy if len(self._movers.mask) <= _SMALL_TABLE else self.of

    def of(self, column: Array) -> Array:
        if len(column) <= _SMALL_TABLE or (runs := self._movers.runs()) is None:
            return column.copy()
        copy, self._older = self._older, self._newer
        if copy and copy.column is column and copy.runs is runs:
            for target, source in copy.views:
                target[:] = source
        else:
            rows = column.copy()
            copy = _Copy(rows, column, runs, [(rows[run].data.cast("B"), column[run].data.cast("B")) for run in runs])
        self._newer = copy
        return copy.rows

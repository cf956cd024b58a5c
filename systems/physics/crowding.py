"""Keeps an engine from being handed thousands of bodies in one spot, whose millions of pairs would hang it."""

import math
from collections import Counter
from collections.abc import Callable
from itertools import product

import esper

from jostle.systems.physics.solid import Solid
from jostle.systems.physics.solids import Solids
from jostle.systems.world.node import Node

MOST_IN_ONE_SPOT = 100
_MOST_AROUND = 150
"""In a cell and those next to it, counting what is left of earlier crowds. Bodies that only touch come to about 40."""
_FEW_ARRIVALS, _FEW_IN_A_CELL = 16, 2
Cell = tuple[int, ...]


def _cell(solid: Solid) -> Cell:
    """Bodies whose centres share a cell that is no wider than they are all overlap each other."""
    size = math.floor(math.log2(2 * solid.inner))
    return size, *(math.floor(part / 2.0**size) for part in solid.node.pose[:3])


def _around(cell: Cell, counts: Counter[Cell]) -> int:
    return sum(counts.get(near, 0) for near in product(cell[:1], *(range(at - 1, at + 2) for at in cell[1:])))


class Crowding(esper.Processor):
    def __init__(self, solids: Solids) -> None:
        self._solids = solids
        self.listeners: list[Callable[[list[Node]], None]] = []
        """Told which objects were disabled."""
        self._arrivals: list[Solid] = []
        self._crowd: list[Solid] = []
        """Earlier arrivals that still shared a cell when last seen."""
        solids.listeners.append(self._solid_changed)

    def process(self, dt: float) -> None:
        self._solids.refresh()
        arrivals, self._arrivals = self._arrivals, []
        if len(arrivals) <= _FEW_ARRIVALS:
            return
        cells = {solid: _cell(solid) for solid in self._crowd if self._solids.of.get(solid.node) is solid}
        present = Counter(cells.values())
        disabled: list[Node] = []
        arrived: Counter[Cell] = Counter()
        for solid in arrivals:
            node = solid.node
            if not node.active or not self._solids.filters.collide(solid, solid):
                continue
            cell = _cell(solid)
            near = _around(cell, present) if cells and (self._crowd or present[cell] >= _FEW_IN_A_CELL) else 0
            if arrived[cell] < MOST_IN_ONE_SPOT and near < _MOST_AROUND:
                cells[solid] = cell
                present[cell] += 1
                arrived[cell] += 1
                continue
            if not disabled:
                place = ", ".join(f"{part * 2.0 ** cell[0]:g}" for part in cell[1:])
                node.world.journal.warn(
                    f"More than {MOST_IN_ONE_SPOT} bodies were put in one spot, near ({place}), so the rest "
                    "were disabled. Spread them out, or spawn them over many steps."
                )
            node.identity.enabled = False
            disabled.append(node)
        self._crowd = [solid for solid, cell in cells.items() if present[cell] > _FEW_IN_A_CELL]
        for listener in self.listeners if disabled else ():
            listener(disabled)

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        if old is None and new is not None and new.dynamic:
            self._arrivals.append(new)

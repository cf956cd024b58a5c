"""Keeps an engine from being handed thousands of bodies in one spot, whose millions of pairs would hang it."""

import math
from collections import Counter

import esper

from jostle.systems.physics.solid import Solid
from jostle.systems.physics.solids import Solids

MOST_IN_ONE_SPOT = 100


class Crowding(esper.Processor):
    def __init__(self, solids: Solids) -> None:
        self._solids = solids
        self._arrivals: list[Solid] = []
        solids.listeners.append(self._solid_changed)

    def process(self, dt: float) -> None:
        self._solids.refresh()
        arrivals, self._arrivals = self._arrivals, []
        crowds: Counter[tuple[int, ...]] = Counter()
        for solid in arrivals if len(arrivals) > MOST_IN_ONE_SPOT else ():
            node = solid.node
            if not node.active or not self._solids.filters.collide(solid, solid):
                continue
            # Bodies whose centres share a cell that is no wider than they are all overlap each other.
            size = math.floor(math.log2(2 * solid.inner))
            spot = (size, *(math.floor(part / 2.0**size) for part in node.pose[:3]))
            crowds[spot] += 1
            if crowds[spot] > MOST_IN_ONE_SPOT:
                node.identity.enabled = False
                place = ", ".join(f"{part * 2.0**size:g}" for part in spot[1:])
                node.world.journal.warn(
                    f"More than {MOST_IN_ONE_SPOT} bodies were put in one spot, near ({place}), so the rest "
                    "were disabled. Spread them out, or spawn them over many steps."
                )

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        if old is None and new is not None and new.dynamic:
            self._arrivals.append(new)

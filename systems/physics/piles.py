"""Finds piles of small bodies, which need settings that an engine has only for its whole world."""

import numpy as np

from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Slots
from jostle.systems.physics.backend import Engine
from jostle.systems.physics.broadphase import Broadphase, overlapping_pairs
from jostle.systems.physics.solids import Solids

_LOOK_STEPS, _KEEP_STEPS = 4, 32
_THIN = 0.55
"""The unit of time of a body, 3 cm thick, that an ordinary one would visibly sink into, or press into the floor."""


class Piles:
    def __init__(self, solids: Solids, broadphase: Broadphase) -> None:
        self._solids, self._broadphase, self._state = solids, broadphase, solids.world.state
        self._time_unit, self._wait = 1.0, 0

    def look_again(self) -> None:
        """For when bodies have come or gone."""
        self._wait = min(self._wait, 0 if self._time_unit == 1 else _LOOK_STEPS)

    def time_unit(self, engine: Engine, movable: Slots, dt: float) -> float:
        """The least of any small body that is awake and next to another, or about to be; else 1."""
        self._wait -= 1
        if self._wait <= 0:
            self._time_unit = self._look(engine, movable, _LOOK_STEPS * dt)
            self._wait = _LOOK_STEPS if self._time_unit == 1 else _KEEP_STEPS
        return self._time_unit

    def _look(self, engine: Engine, movable: Slots, ahead: float) -> float:
        times, by_slot = engine.units[:, 2], self._solids.by_slot
        small = (times < 1).nonzero()[0]
        awake = small[self._state.awake[small]]
        others = movable if times[awake].min(initial=1) < _THIN else small
        if len(others) < 2 or not len(awake):
            return 1.0
        self._broadphase.refresh()
        boxes, fall = self._broadphase.boxes, vectors.length(engine.settings.gravity) * ahead
        travel = (arrays.lengths(self._state.velocity[awake, :3]) + fall / 2) * ahead
        rows, columns = overlapping_pairs(boxes[:, awake] - travel, boxes[:, others])
        first, second = awake[rows], others[columns]
        units = np.where((times[first] < _THIN) | (times[second] < 1), times[first], 1.0)
        for index in units.argsort(kind="stable").tolist():
            a, b = by_slot[first[index]], by_slot[second[index]]
            if a is not b and (engine.may_touch(a, b) or (units[index] < _THIN and a in engine.jointed)):
                return float(units[index])
        return 1.0

"""The sprites that are drawn, and the parts of their quads that stay the same while they only move."""

import numpy as np

from jostle.systems.base.arrays import Array, Slots
from jostle.systems.features.sprites.frame_table import FrameTable
from jostle.systems.rendering import quads

FRAME, START, ORDER, FACING = range(4)
"""Its row in the frame table; where its animation starts there, or -1; and 1 for a billboard, or 2 if upright."""
SIZE, PIVOT, FLIP, PARALLAX, REPEAT = (slice(first, first + 2) for first in range(4, 14, 2))
COLOR, FLASH, FILTER = slice(14, 18), 18, 19


class Batch:
    def __init__(self, slots: Slots, ages: Slots, values: Array, table: FrameTable, pixels_per_unit: float) -> None:
        """`values` has a column for each sprite, whose rows are named above."""
        self.slots, self.ages, self.values, self._table, self._pixel = slots, ages, values, table, 1 / pixels_per_unit
        self.animated = (values[START] >= 0).nonzero()[0]
        self.starts = values[START, self.animated]
        self.scrolls = bool((values[PARALLAX] != 1).any())
        self.repeating: list[int] = values[REPEAT].sum(axis=0).nonzero()[0].tolist()
        self.rows = rows = np.zeros((len(slots), sum(quads.QUAD_LAYOUT)), np.float32)
        rows[:, quads.COLOR], rows[:, quads.FLASH], rows[:, quads.FILTER] = values[COLOR].T, *values[FLASH:]
        self.frames: Slots = np.full(len(slots), -1)
        self.texel = np.empty((2, len(slots)), np.float32)
        """A pixel's width and height in the object's units, negative where it is flipped."""
        self.box = np.empty((4, len(slots)), np.float32)
        """What was not trimmed away: its left and bottom from the pivot, then its width and height, in pixels."""
        self.show(np.arange(len(slots)), values[FRAME].astype(np.intp))

    def show(self, indices: Slots, frames: Slots) -> None:
        differ = (self.frames[indices] != frames).nonzero()[0]
        if not len(differ):
            return
        which: Slots | slice = indices[differ] if len(differ) < len(self.slots) else slice(None)
        self.frames[which] = frames[differ]
        frame, values = self._table.columns(frames[differ]), self.values[: FLIP.stop, which]
        whole, pivot = frame[6:8], values[PIVOT]
        self.texel[:, which] = np.where(values[SIZE] > 0, values[SIZE] / whole, self._pixel) * values[FLIP]
        left, bottom = frame[4] - pivot[0] * whole[0], (1 - pivot[1]) * whole[1] - frame[5] - frame[3]
        self.box[:, which] = left, bottom, frame[2], frame[3]
        self.rows[which, quads.REGION], self.rows[which, quads.IMAGE] = frame[:4].T, frame[8]

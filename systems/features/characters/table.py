"""The numbers that many characters are stepped by in bulk: a row for each slot."""

from struct import Struct
from typing import Any

import numpy as np

from jostle.systems.base.slots import State

VELOCITY, FLAGS, ACTUAL, GROUND_VELOCITY = slice(0, 3), 3, slice(4, 7), slice(7, 10)
GROUNDED, PLANAR = 1, 2
"""The flags, which scripts read."""
EXTENT, MARGIN, SPAN = slice(10, 13), slice(13, 16), 16
"""Half of its size; the room that it needs to look for steps; from above, how far off it notices another."""
POSITION, CIRCLE, ROOM, PLANE = slice(17, 20), slice(20, 23), 22, slice(23, 29)
"""On a patch: where it is; the X, Z and radius of a circle that is known to be on that; `Patch.plane`, and 0 for
`lock_2d`. Off one, the radius is zero."""
_WIDTH = 29
_FORMATS = {count: Struct(f"{count}d") for count in range(1, _WIDTH + 1)}


class Table:
    rows: Any

    def __init__(self, state: State | None = None) -> None:
        """With no state it has one row, for a character that the world has yet to take in."""
        self.rows = np.zeros((1, _WIDTH)) if state is None else state.column(self, "rows", _WIDTH)

    def read(self, slot: int, first: int, count: int) -> Any:
        return _FORMATS[count].unpack_from(self.rows, (slot * _WIDTH + first) * 8)

    def write(self, slot: int, first: int, *numbers: float) -> None:
        _FORMATS[len(numbers)].pack_into(self.rows, (slot * _WIDTH + first) * 8, *numbers)

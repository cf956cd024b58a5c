"""What merging needs to know of many boxes at once: which share no corner, and which lie in rows."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from jostle.systems.base import arrays
from jostle.systems.base.arrays import Array, Mask
from jostle.systems.physics.part_bounds import local_boxes
from jostle.systems.physics.solid import Solid

GRID, OFF_GRID = 2**16, 0.123
"""Faces are compared on a grid this fine. It is shifted so that no round number lies between two of its cells."""
_MIXERS = np.array([0x1E3779B97F4A7C15, 0x42B2AE3D27D4EB4F, 0x165667B19E3779F9], np.int64)


def poses_and_halves(boxes: Sequence[Solid]) -> tuple[Array, Array]:
    return boxes[0].node.world.state.pose[[box.slot for box in boxes]], local_boxes(boxes)[:, 3:6]


class LoneBoxes:
    """Boxes that share no corner with another. None of them can merge, so none needs its faces listed."""

    def __init__(self, boxes: Sequence[Solid]) -> None:
        keys = _corner_keys(boxes).ravel()
        order = keys.argsort()
        keys, owners = keys[order], order // 8
        shared = (keys[1:] == keys[:-1]).nonzero()[0]
        self.alone: Mask = np.ones(len(boxes), bool)
        self.alone[owners[shared]] = self.alone[owners[shared + 1]] = False
        kept = self.alone[owners]
        self._keys, self._slots = keys[kept], np.array([box.slot for box in boxes])[owners[kept]]

    def beside(self, boxes: Sequence[Solid]) -> list[int]:
        """The slots of those that share a corner with one of these."""
        if not len(self._keys):
            return []
        keys = _corner_keys(boxes).ravel()
        places = np.minimum(self._keys.searchsorted(keys), len(self._keys) - 1)
        return sorted(set(self._slots[places[self._keys[places] == keys]].tolist()))


def rows_along_x(kinds: list[int], lower: Array, upper: Array) -> list[list[int]]:
    """The indices in each run of boxes of one kind that share whole faces. Every box is in one run."""
    low, high = _cells(lower), _cells(upper)
    across = np.column_stack([kinds, low[:, 1:], high[:, 1:]])
    order = np.lexsort((low[:, 0], *across.T))
    across, start, end = across[order], low[order, 0], high[order, 0]
    # A box that is thinner than the grid joins nothing.
    joined = (across[1:] == across[:-1]).all(axis=1) & (start[1:] == end[:-1]) & (start < end)[1:] & (start < end)[:-1]
    indices = order.tolist()
    return [indices[first:last] for first, last in pairwise([0, *((~joined).nonzero()[0] + 1).tolist(), len(indices)])]


def _cells(coordinates: Array) -> NDArray[np.int64]:
    return np.rint(coordinates * GRID + OFF_GRID).astype(np.int64)


def _corner_keys(boxes: Sequence[Solid]) -> NDArray[np.int64]:
    """Eight for each. Two corners that get the same key by chance only cost their boxes a closer look."""
    poses, halves = poses_and_halves(boxes)
    edges = (arrays.matrices(poses[:, 3:]) * halves[:, None]).transpose(1, 0, 2)
    keys = np.zeros((len(boxes), 8), np.int64)
    for axis, mixer in enumerate(_MIXERS):
        keys += _cells(poses[:, axis, None] + edges[axis] @ arrays.CORNERS.T) * mixer
    return keys

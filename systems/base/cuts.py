"""Tells a cut from motion. Scripts make both with `setPosition`, and only motion may be smoothed between steps."""

import math

import numpy as np

from jostle.systems.base import arrays
from jostle.systems.base.arrays import Array, Mask

_DISTANCE = 1.0
_TURN = math.radians(45)
"""A move is a cut if it departs from the last step's by more metres, or radians, than these."""


def are_cuts(earlier: Array, before: Array, after: Array, metre: float) -> Mask:
    """Takes rows of poses, from three steps in a row."""
    step, last = after[:, :3] - before[:, :3], before[:, :3] - earlier[:, :3]
    cut: Mask = np.minimum(arrays.lengths(step), arrays.lengths(step - last)) > _DISTANCE * metre
    if len(rows := (np.abs(arrays.dot(before[:, 3:], after[:, 3:])) < math.cos(_TURN / 2)).nonzero()[0]):
        turn, last = (arrays.turns_between(a[rows, 3:], b[rows, 3:]) for a, b in ((before, after), (earlier, before)))
        cut[rows] |= arrays.lengths(turn - last) > _TURN
    return cut

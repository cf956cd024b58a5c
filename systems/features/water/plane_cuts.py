"""Primitives that one plane cuts. Each function gives the fraction under the plane, and that part's centre.

`up` is the plane's normal and `level` its height, both in the shape's own frame, as the centre is.
"""

import numpy as np

from jostle.systems.base.arrays import CORNERS, Array

_SIGNS = -CORNERS.prod(axis=1)
_LEAST_SLOPE = 1e-3
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(5)


def cut_balls(radius: Array, up: Array, level: Array) -> tuple[Array, Array]:
    depth = level / radius + 1
    return depth * depth * (3 - depth) / 4, up * (-0.75 * radius * (2 - depth) ** 2 / (3 - depth))[:, None]


def cut_boxes(half: Array, up: Array, level: Array) -> tuple[Array, Array]:
    """Adds and takes away the pyramids that the plane cuts off at the corners. Not for the thinnest slivers."""
    slopes = up * half
    # An edge that is almost level is given a slight slope, and what that slope does to the centre is scaled back.
    rises = np.maximum(np.abs(slopes), _LEAST_SLOPE * np.abs(slopes).sum(axis=1, keepdims=True))
    depths = np.maximum(level[:, None] - rises @ CORNERS.T, 0)
    pyramids = depths * depths * depths * _SIGNS
    total = pyramids.sum(axis=1)
    centres = (pyramids @ CORNERS + (pyramids * depths).sum(axis=1, keepdims=True) / (4 * rises)) / total[:, None]
    return total / (48 * rises.prod(axis=1)), centres * half * slopes / rises


def cut_tubes(radius: Array, half_height: Array, cap: Array, up: Array, level: Array) -> tuple[Array, Array]:
    """Cylinders, whose `cap` is 0, and capsules, whose `cap` is their radius. Sums the discs along the axis."""
    r, h, cap, level = (values[:, None] for values in (radius, half_height, cap, level))
    along, across = np.maximum(np.abs(up[:, 1:2]), 1e-12), np.maximum(np.hypot(up[:, :1], up[:, 2:]), 1e-12)
    # The discs that the plane crosses lie between two heights. The sum is split there, so that each piece is smooth.
    sides = np.array((-1.0, 1.0))
    crossings = (level + sides * r * across) / along
    ends = np.clip(crossings, -h, h)
    gap = np.clip(level - ends * along, -cap, cap)
    crossings = np.where(ends == crossings, ends, ends + gap * along + sides * np.sqrt(cap * cap - gap * gap) * across)
    splits = np.sort(np.concatenate([-h - cap, -h, crossings, h, h + cap], axis=1), axis=1)
    spans = np.diff(splits, axis=1)[:, :, None] / 2
    y = (splits[:, :-1, None] + spans * (_NODES + 1)).reshape(len(r), -1)
    squares = np.maximum(r * r - np.maximum(np.abs(y) - h, 0) ** 2, 1e-300)
    radii, weights = np.sqrt(squares), (spans * _WEIGHTS).reshape(len(r), -1) * squares
    chords = np.clip((level - y * along) / across, -radii, radii) / radii
    widths = np.sqrt(1 - chords * chords)
    discs = weights * (np.arccos(-chords) + chords * widths)
    total = np.maximum(discs.sum(axis=1, keepdims=True), 1e-300)
    centres = up / across * (weights * radii * widths * widths * widths).sum(axis=1, keepdims=True) * (-2 / 3)
    centres[:, 1] = (discs * y).sum(axis=1) * np.copysign(1, up[:, 1])
    return total[:, 0] / (np.pi * weights.sum(axis=1)), centres / total

"""Flat, unlit pictures, such as sprites and tiles. Those of all plugins are sorted together."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jostle.components import material
from jostle.components.spatial import ZERO, Vec
from jostle.systems.base import arrays
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.base.viewpoint import View
from jostle.systems.rendering.meshes import Floats32
from jostle.systems.rendering.textures import TextureImage

LAST = math.inf
"""The order of a batch that is drawn after the translucent shapes too, but for its rows that water covers."""
QUAD_LAYOUT = (3, 3, 3, 4, 4, 4, 4)
CORNER, ACROSS, UP = slice(0, 3), slice(3, 6), slice(6, 9)
"""Where the picture's bottom left corner goes, and its two edges from there. Negate or swap them to flip or turn it."""
REGION = slice(9, 13)
"""Left, top, width and height, in the image's pixels. Nothing outside it shows, at any scale."""
COLOR = slice(13, 17)
TILING = slice(17, 21)
"""To repeat the region: the quad's width and height in pixels, then the period along each. Otherwise zeros."""
FLASH, FILTER, IMAGE = 21, 22, 23
"""From 0 to 1, towards white; an index into `FILTERS`; an index into the batch's `images`."""
ADDITIVE = 24
"""1 adds its light to what is behind it, and 0 covers that."""
FILTERS = material.FILTER.words
"""The first, "auto", means the window's."""
_UNIT_AXES: Array = np.eye(3)
_MOST_BOXES = 8


def quad_rows(count: int) -> Floats32:
    """White and opaque. Fill in the corner, the edges and the region."""
    rows = np.zeros((count, sum(QUAD_LAYOUT)), np.float32)
    rows[:, COLOR] = 1.0
    return rows


class Quads(NamedTuple):
    """A batch. Quads are drawn by order, then from far to near, then by age, then as they were given."""

    rows: Floats32
    images: Sequence[TextureImage]
    order: float | Array
    age: int | Slots
    """The object's `entity`. With an array here and in `order`, each row is sorted alone; else the batch as one."""
    origin: Vec = ZERO
    axes: Array = _UNIT_AXES
    """A row's point `p` is at `origin + axes @ p` in the world. Tiles given in whole numbers meet with no crack."""
    flat: bool = True
    """Whether every row is parallel to the batch's XY plane."""
    anchors: Array | None = None
    """For rows that are sorted alone: the points that give their depths, if not their corners."""
    in_front: bool = False
    """The camera holds it, so it is drawn over the world."""


def parallax_shift(view: View, factors: ArrayLike) -> Array:
    """How far to move things along X and Y, so that they scroll at these shares of the camera's speed."""
    shift: Array = (1 - np.asarray(factors, float)) * view.position[:2]
    return shift


def sorting_axis(normals: Array | None, view: View) -> Array:
    """Depth is measured along this. Parallel planes go by their normal, so they keep their order from any angle."""
    forward: Array = np.array(view.forward)
    if normals is None or not len(normals):
        return forward
    units = normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-300)
    first: Array = units[0] * (1.0 if units[0] @ forward > 0 else -1.0)
    parallel = bool((np.abs(units @ first) > 1 - 1e-6).all())
    return first if parallel else forward


def split_by_boxes(batches: Sequence[Quads], boxes: Array, view: View) -> tuple[list[Quads], list[Quads]]:
    """The rows whose middles are seen through a face of a box, and the rest. Each batch must be sorted as one.

    A box is its pose, relative to the eye, and its half size. Only those that look largest count.
    """
    looks = arrays.lengths(boxes[:, 7:]) / (arrays.lengths(boxes[:, :3]) + 1e-9)
    boxes, behind, before = boxes[np.argsort(-looks)[:_MOST_BOXES]], [], []
    forward, turns = np.array(view.forward, np.float32)[:, None], arrays.matrices(boxes[:, 3:7]).astype(np.float32)
    for batch in batches:
        rows, hidden = batch.rows, np.zeros(len(batch.rows), bool)
        middles = batch.axes @ (rows[:, CORNER] + (rows[:, ACROSS] + rows[:, UP]) / 2).T
        middles = (middles + np.subtract(batch.origin, view.position)[:, None]).astype(np.float32)
        sights = forward * (forward.T @ middles) if view.half_height else middles
        for box, turn in zip(boxes[:, :, None].astype(np.float32), turns, strict=True):
            # From each middle back to the eye, in shares of the way.
            starts, ways = turn.T @ (middles - box[:3]), turn.T @ -sights
            with np.errstate(all="ignore"):
                ends = (-box[7:] - starts) / ways, (box[7:] - starts) / ways
            enter, leave = np.minimum(*ends).max(axis=0), np.maximum(*ends).min(axis=0)
            hidden |= (enter < leave) & (leave > 0) & (np.where(enter > 0, enter, leave) < 1)
        behind.append(batch._replace(rows=rows.compress(hidden, axis=0)))
        before.append(batch._replace(rows=rows.compress(~hidden, axis=0)))
    return behind, before


def sort_quads(batches: Sequence[Quads], view: View) -> tuple[Slots, Slots]:
    """The rows of all batches in drawing order: the index of each among them all, and of its batch."""
    normals = np.array([batch.axes for batch in batches])
    axis = sorting_axis(np.cross(normals[..., 0], normals[..., 1]) if all(b.flat for b in batches) else None, view)
    keys, lengths = [], []
    for batch in batches:
        alone = isinstance(batch.age, np.ndarray)
        key = np.empty((3, len(batch.rows) if alone else 1))
        key[0], key[1], key[2] = batch.age, -axis @ np.subtract(batch.origin, view.position), batch.order
        if alone:
            key[1] -= (batch.rows[:, CORNER] if batch.anchors is None else batch.anchors) @ (axis @ batch.axes)
        keys.append(key)
        lengths.append(np.full(key.shape[1], 1 if alone else len(batch.rows)))
    table, length = np.hstack(keys), np.concatenate(lengths)
    # Rows are in single precision, and equal depths must tie with a batch's.
    table[1] = table[1].astype(np.float32)
    order = np.lexsort(table)
    starts, length = (np.cumsum(length) - length)[order], length[order]
    indices = np.repeat(starts - (np.cumsum(length) - length), length) + np.arange(length.sum())
    return indices, np.repeat(np.arange(len(batches)), [len(batch.rows) for batch in batches])[indices]

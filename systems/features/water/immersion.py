"""How much of many convex shapes lies inside boxes of water, and where its centre is."""

import numpy as np

from jostle.systems.base import arrays
from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.features.water.body_tables import AXIAL, BALL, BOX, FACETED, Rows, expand_runs
from jostle.systems.features.water.plane_cuts import cut_balls, cut_boxes, cut_tubes

_MAX_TRIANGLES = 200_000
"""In one batch, which bounds the memory that a step takes."""
_ROLLS = np.array([(0, 1, 2), (1, 2, 0), (2, 0, 1)])


def immerse(parts: Rows, meshes: Array, turns: Array, lower: Array, upper: Array) -> tuple[Array, Array]:
    """Each part's wet fraction, and the centre of that volume.

    `turns` take the parts' axes to their water's. The centre and the water's corners are relative to the centroid.
    """
    middle = arrays.transform(turns, parts["middle"])
    reach = arrays.transform(np.abs(turns), parts["half"]) + parts["radius"][:, None]
    least, most = middle - reach, middle + reach
    wet = ((least < upper) & (most > lower)).all(axis=1)
    below, above = least < lower, most > upper
    at_rim = below.any(axis=1) | above[:, 0] | above[:, 2]
    cut = wet & (at_rim | above[:, 1])
    fraction, shift = wet.astype(float), np.zeros((len(wet), 3))
    level, kinds, radius = upper[:, 1], np.where(cut & ~at_rim, parts["kind"], FACETED), parts["radius"]
    kinds[(kinds == BOX) & (np.abs(level) > 0.98 * reach[:, 1])] = FACETED
    for kind in set(kinds.tolist()) - {FACETED}:
        some = (kinds == kind).nonzero()[0]
        half, plane = parts["half"][some], (turns[some, 1], level[some])
        if kind == AXIAL:
            fraction[some], centres = cut_tubes(half[:, 0] + radius[some], half[:, 1], radius[some], *plane)
        else:
            fraction[some], centres = cut_boxes(half, *plane) if kind == BOX else cut_balls(radius[some], *plane)
        shift[some] = arrays.transform(turns[some], centres)
    rest = (cut & (kinds == FACETED)).nonzero()[0]
    if not len(rest):
        return fraction, shift
    batches = np.cumsum(parts["count"][rest]) // _MAX_TRIANGLES
    for some in np.split(rest, np.diff(batches).nonzero()[0] + 1):
        # A limit far from the part would cost precision and cut nothing.
        limits = np.maximum(lower[some], 2 * least[some]), np.minimum(upper[some], 2 * most[some])
        fraction[some], shift[some] = _clip_meshes(parts[some], meshes, turns[some], *limits, below[some], above[some])
    return fraction, shift


def _clip_meshes(
    parts: Rows, meshes: Array, turns: Array, lower: Array, upper: Array, below: Mask, above: Mask
) -> tuple[Array, Array]:
    """Sums the columns between each triangle and the surface. The cuts at the sides are upright, so they add none."""
    owners, rows = expand_runs(parts["start"], parts["count"])
    maps = _levelled(turns, parts["kind"]) * parts["stretch"][:, None, :]
    corners = meshes[rows] @ np.ascontiguousarray(maps.transpose(0, 2, 1))[owners]
    for axis in (0, 2):
        if above[:, axis].any():
            corners, owners = _clip(corners, owners, upper[owners, axis, None] - corners[:, :, axis])
        if below[:, axis].any():
            corners, owners = _clip(corners, owners, corners[:, :, axis] - lower[owners, axis, None])
    sums = _under(corners, owners, upper[:, 1])
    if below[:, 1].any():
        sums -= _under(corners, owners, lower[:, 1])
    fraction = np.clip(sums[:, 3] / parts["mesh_volume"], 0, 1)
    fraction[fraction < 1e-12] = 0
    return fraction, np.clip(sums[:, :3] / np.maximum(sums[:, 3:], 1e-300), lower, upper)


def _levelled(turns: Array, kinds: Slots) -> Array:
    """Rolls each round shape so that its facets lie evenly about the vertical, where they cannot turn it."""
    turns = turns.copy()
    turns[kinds == BALL] = np.eye(3)
    axial = kinds == AXIAL
    if axial.any():
        axis = turns[axial, :, 1]
        heading = np.arctan2(axis[:, 2], axis[:, 0])
        across = np.stack([np.sin(heading), np.zeros(len(axis)), -np.cos(heading)], axis=1)
        turns[axial] = np.stack([across, axis, arrays.cross(across, axis)], axis=2)
    return turns


def _clip(corners: Array, owners: Slots, depths: Array) -> tuple[Array, Slots]:
    """Keeps what is at a positive depth. A triangle that loses a corner stays whole, and gains that corner reversed."""
    inside = (depths > 0).view(np.int8)
    count = inside[:, 0] + inside[:, 1] + inside[:, 2]
    whole, split = (count > 1).nonzero()[0], ((count == 1) | (count == 2)).nonzero()[0]
    lost = count[split] == 2
    order = _ROLLS[(inside[split] != lost[:, None]).argmax(axis=1)]
    order[lost] = order[lost][:, (0, 2, 1)]
    order += 3 * split[:, None]
    tips, depths = corners.reshape(-1, 3).take(order, axis=0), depths.take(order)
    along = depths[:, :1] / (depths[:, :1] - depths[:, 1:])
    tips[:, 1:] = tips[:, :1] + along[:, :, None] * (tips[:, 1:] - tips[:, :1])
    return np.concatenate([corners.take(whole, axis=0), tips]), np.concatenate([owners[whole], owners[split]])


def _under(corners: Array, owners: Slots, level: Array) -> Array:
    """For each owner, the three moments and then the volume of what lies under a level."""
    corners, owners = _clip(corners, owners, level[owners, None] - corners[:, :, 1])
    x, y, z = np.ascontiguousarray(corners.transpose(2, 1, 0))
    height = level[owners]
    depth = height - y
    area = ((x[1] - x[0]) * (z[2] - z[0]) - (z[1] - z[0]) * (x[2] - x[0])) / 2
    total = depth.sum(axis=0)
    weights = (depth + total) * (area / 12)
    columns = [(weights * coordinate).sum(axis=0) for coordinate in (x, (y + height) / 2, z)]
    sums = [np.bincount(owners, column, len(level)) for column in (*columns, area * total / 3)]
    return np.stack(sums, axis=1, dtype=float)

"""Keeps a radius between the floors and the walls. Walls are measured exactly, so thin ones and tight doors hold."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.features.navigation.heightfield import Heightfield, spread
from jostle.systems.features.navigation.profile import RADIUS
from jostle.systems.features.navigation.surfaces import normals_of
from jostle.systems.features.navigation.work import Baking, batches

MARGIN = 6
"""How many cells away a wall can matter."""
_SPACING = 0.5
"""Between the points that stand for a wall."""
_ROOMY = RADIUS + 0.7
"""From a sample this far from every wall, the whole cell is clear."""
_TIGHTEST = 2 * RADIUS * 1.03
"""The narrowest gap that a character is sent through."""
_MOUTH = 4
"""Cells from a gap to the roomy floor beyond it."""
_AROUND = np.array([(x, z) for z in range(-3, 5) for x in range(-3, 5) if np.hypot(x - 0.5, z - 0.5) < 4.4]).T


def meet(walls: Array, x: float, z: float, half: float) -> Mask:
    """Which may reach into a square with this centre."""
    flat = walls[:, :, ::2] - (x, z)
    met: Mask = ((flat.min(axis=1) <= half) & (flat.max(axis=1) >= -half)).all(axis=1)
    # The box of a long diagonal wall holds much that the wall does not.
    across = (flat[:, [1, 2, 0]] - flat)[:, :, ::-1] * (1, -1)
    reach, along = half * np.abs(across).sum(axis=2), across @ flat.transpose(0, 2, 1)
    met &= ((along.min(axis=2) <= reach) & (along.max(axis=2) >= -reach)).all(axis=1)
    return met


def blocking_points(field: Heightfield, walls: Array) -> Baking[Array]:
    """Points along the walls that stop a character on the floor beside them.

    Each row has X and Z from the field's first sample, the height of that floor, and that of the wall's top.
    """
    spans = (walls[:, 1:, ::2] - walls[:, :1, ::2]).clip(-field.size, field.size) / _SPACING
    areas = np.abs(spans[:, 0, 0] * spans[:, 1, 1] - spans[:, 0, 1] * spans[:, 1, 0]) / 2
    costs, parts = 1.5 * (np.abs(spans).max(axis=(1, 2)) + 2) + 0.6 * areas, []
    for batch in batches(costs):
        parts.append(_blocking(field, walls[batch]))
        yield 450 + float(costs[batch].sum())
    found = np.concatenate(parts)
    found = found[(-found[:, 3]).argsort(kind="stable")]
    keys = np.round(found[:, :3] * (16, 16, 2 / field.profile.headroom)) @ (1.0, 2.0**12, 2.0**24)
    distinct: Array = found[np.unique(keys, return_index=True)[1]]
    yield 80 + 0.1 * len(found)
    return distinct


def _blocking(field: Heightfield, walls: Array) -> Array:
    x, z, low, high, top, uphill = _points_on(walls - (field.x, 0, field.z), field.size - 1)
    profile, size = field.profile, field.size
    corner = z.astype(np.intp) * size + x.astype(np.intp)
    points, floors = field.floors_in((corner[:, None] + (0, 1, size, size + 1)).ravel())
    points //= 4
    rows, places = np.divmod(field.columns[floors], size)
    slope_x, slope_z = field.slopes[floors].T
    ground = field.heights[floors] + slope_x * (x[points] - places) + slope_z * (z[points] - rows)
    # A step is climbed from where the capsule first touches it, which on a slope is lower.
    step = np.maximum(profile.step - 0.8 * RADIUS * np.hypot(slope_x, slope_z), RADIUS / 4)
    # A bank may be made of many low faces. It is a wall if no floor goes on up it.
    bank = (uphill[points] >= 0) & (field.neighbours[uphill[points], floors] < 0)
    blocks = ((top[points] > ground + step) | bank) & (high[points] > ground + 1e-3)
    blocks &= low[points] < field.standing[floors] + profile.headroom
    points, ground = points[blocks], ground[blocks]
    return np.stack([x[points], z[points], ground, np.maximum(top[points], ground + profile.step)], axis=1)


def clearance(field: Heightfield, points: Array) -> Baking[tuple[Mask, Mask]]:
    """The floors with room all round, and those in the middle of a gap that a character just fits through."""
    count, pairs, facing = len(field.columns), [], []
    first, first_x, first_z = nearest = np.full(count, np.inf), np.zeros(count), np.zeros(count)
    second, second_x, second_z = next_nearest = np.full(count, np.inf), np.zeros(count), np.zeros(count)
    costs = np.full(len(points), 2.0 + 2.5 * count / field.size**2)
    for batch in batches(costs):
        pairs.append(_floors_around(field, points[batch]))
        _keep_nearest(nearest, *pairs[-1])
        yield 100 + float(costs[batch].sum())
    roomy = first >= _ROOMY
    tight = ~roomy & (first > RADIUS - 0.8)
    for pair in pairs:
        kept = np.flatnonzero(tight[pair[0]])
        floors, distances, x, z = pair[0][kept], pair[1][kept], pair[2][kept], pair[3][kept]
        near_x, near_z = first_x[floors], first_z[floors]
        cosines = (x * near_x + z * near_z) / (distances * first[floors])
        other = cosines < 0.3
        _keep_nearest(next_nearest, floors[other], distances[other], x[other], z[other])
        facing.append(floors[(cosines < -0.7) & (np.hypot(x - near_x, z - near_z) < _TIGHTEST)])
        yield 70 + 0.05 * len(floors)
    # The line that is as far from one wall as from the other runs through the cell.
    narrow = np.isfinite(second)
    a, b = first[narrow], second[narrow]
    rate = np.abs(first_x[narrow] / a - second_x[narrow] / b) + np.abs(first_z[narrow] / a - second_z[narrow] / b)
    narrow[narrow] = (b - a <= 0.5 * rate + 0.15) & (a + b >= _TIGHTEST)
    narrow[np.concatenate(facing)] = False
    # That line also runs into every corner of a room. It is wanted only between walls that face each other.
    between = np.zeros(count + 1, bool)
    between[:-1] = narrow & (first_x * second_x + first_z * second_z < -0.25 * np.minimum(first * second, 1e9))
    for _ in range(_MOUTH):
        between[:-1] |= narrow & between[field.neighbours].any(axis=0)
    yield 100 + 0.05 * count
    return roomy, between[:-1]


def _floors_around(field: Heightfield, points: Array) -> tuple[Slots, Array, Array, Array]:
    """Each floor that a point may keep a character from, and the distance, X and Z from it to that point."""
    size = field.size
    places, rows = (points[:, axis, None].astype(np.intp) + _AROUND[axis] for axis in (0, 1))
    inside = (np.minimum(places, rows) >= 0) & (np.maximum(places, rows) < size)
    owners, floors = field.floors_in((rows * size + places)[inside])
    x, z = (points[:, 0, None] - places)[inside][owners], (points[:, 1, None] - rows)[inside][owners]
    owners, heights = inside.nonzero()[0][owners], field.heights[floors]
    matters = np.abs(heights - points[:, 2][owners]) < 0.6 * field.profile.headroom
    matters &= points[:, 3][owners] > heights + RADIUS / 4
    floors, x, z = floors[matters], x[matters], z[matters]
    return floors, np.hypot(x, z) + 1e-9, x, z


def _keep_nearest(nearest: tuple[Array, Array, Array], floors: Slots, distances: Array, x: Array, z: Array) -> None:
    least, least_x, least_z = nearest
    np.minimum.at(least, floors, distances)
    best = np.flatnonzero(distances == least[floors])
    least_x[floors[best]], least_z[floors[best]] = x[best], z[best]


def _points_on(walls: Array, extent: float) -> tuple[NDArray[Any], ...]:
    """Cuts triangles into upright strips, and those that lean into pieces, within a square from zero.

    Gives the X, Z, bottom and top of each piece, the top of its strip, and the way that it leans, or -1.
    """
    normals, flat = normals_of(walls), walls[:, :, ::2]
    level = np.hypot(normals[:, 0], normals[:, 2])
    along = np.where(level[:, None] > 1e-9, normals[:, 2::-2] * (1, -1), flat[:, 1] - flat[:, 0] + (1e-30, 0))
    along /= np.hypot(along[:, 0], along[:, 1])[:, None]
    across, lean = along[:, ::-1] * (-1, 1), -normals[:, 1] / np.maximum(level, 1e-9)
    rising = across * lean[:, None]
    uphill = np.where(np.abs(lean) > 0.02, np.hstack([rising, -rising]).argmax(axis=1), -1)
    u, y = (flat * along[:, None]).sum(axis=2), walls[:, :, 1]
    base = (flat[:, 0] * across).sum(axis=1) - lean * y[:, 0]
    # Strips are counted from the triangle's own end, so that tiles agree on them.
    start, end, reach = u.min(axis=1), u.max(axis=1), extent / 2 * np.abs(along).sum(axis=1)
    middle = extent / 2 * along.sum(axis=1)
    first = np.floor((np.maximum(middle - reach, start) - start) / _SPACING)
    counts = np.ceil((np.minimum(middle + reach, end) - start) / _SPACING) - first + 1
    owners, numbers = spread(np.maximum(counts, 0).astype(np.intp))
    at = np.minimum(start[owners] + (first[owners] + numbers) * _SPACING, end[owners])
    offsets, spans = at[:, None] - u[owners], (u[:, [1, 2, 0]] - u)[owners]
    spans[spans == 0] = 1e-30
    before, after = (offsets - 1e-4) / spans, (offsets + 1e-4) / spans
    crossed = (np.maximum(before, after) >= 0) & (np.minimum(before, after) <= 1)
    ends = y[owners] + (y[:, [1, 2, 0]] - y)[owners] * np.clip([before, after], 0, 1)
    bottom, top = np.where(crossed, ends.min(0), np.inf).min(1), np.where(crossed, ends.max(0), -np.inf).max(1)

    lean, base, reach, middle = lean[owners], base[owners], reach[owners], extent / 2 * across.sum(axis=1)[owners]
    leaning = np.abs(lean) * (top - bottom) > _SPACING
    limits = (np.array([middle - reach, middle + reach]) - base) / np.where(leaning, lean, 1)
    low = np.where(leaning, np.maximum(bottom, limits.min(axis=0)), bottom)
    height = np.maximum(np.where(leaning, np.minimum(top, limits.max(axis=0)), top) - low, 0)
    counts = (np.abs(lean) * height / _SPACING).astype(np.intp) + 1
    strips, numbers = spread(counts)
    height = (height / counts)[strips]
    low, owners = low[strips] + numbers * height, owners[strips]
    out = base[strips] + lean[strips] * (low + height / 2)
    x, z = (along[owners] * at[strips, None] + across[owners] * out[:, None]).T
    inside = (np.minimum(x, z) >= 0) & (np.maximum(x, z) < extent)
    return tuple(column[inside] for column in (x, z, low, low + height, top[strips], uphill[owners]))

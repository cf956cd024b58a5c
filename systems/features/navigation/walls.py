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
_SWAY = 0.15
"""How much higher than at any sample a character may stand on the edge of a step."""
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
    """Points along the walls that stop a character on the floor beside them. Steps raise where it stands.

    Each row has X and Z from the field's first sample, the height of that floor, the least height from which a
    character steps over the wall, and the most at which it passes under.
    """
    spans = (walls[:, 1:, ::2] - walls[:, :1, ::2]).clip(-field.size, field.size) / _SPACING
    areas = np.abs(spans[:, 0, 0] * spans[:, 1, 1] - spans[:, 0, 1] * spans[:, 1, 0]) / 2
    costs, parts = 1.5 * (np.abs(spans).max(axis=(1, 2)) + 2) + 0.6 * areas, []
    for batch in batches(costs):
        parts.append(_walls_and_steps(field, walls[batch]))
        yield 450 + float(costs[batch].sum())
    found, steps = map(np.concatenate, zip(*parts, strict=True))
    cost = 80 + 0.1 * (len(found) + len(steps))
    found, steps = _distinct(field, found), _distinct(field, steps)
    yield cost
    for batch in batches(costs := np.full(len(steps), _cost_of_a_point(field))) if len(steps) else ():
        _stand_on(field, steps[batch])
        yield 100 + float(costs[batch].sum())
    return found


def _stand_on(field: Heightfield, steps: Array) -> None:
    owners, floors, x, z = _floors_around(field, steps)
    tops, distances = steps[owners, 3], np.hypot(x, z)
    # The next step may be out of a sample's reach, and still lift a character at the side of its cell.
    low = tops - field.heights[floors] <= field.profile.step
    distances[low] = np.interp(distances[low], (0, 1.5, _ROOMY), (0, 1.5, RADIUS))
    near = np.flatnonzero(distances < RADIUS)
    np.maximum.at(field.standing, floors[near], tops[near] + _SWAY - _dip(distances[near]))


def _walls_and_steps(field: Heightfield, walls: Array) -> tuple[Array, Array]:
    """The rows of `blocking_points`, and like rows for the edges of steps, with their tops in the fourth place."""
    x, z, low, high, top, uphill, across = _points_on(walls - (field.x, 0, field.z), field.size - 1)
    profile, size = field.profile, field.size
    corner = z.astype(np.intp) * size + x.astype(np.intp)
    points, floors = field.floors_in((corner[:, None] + (0, 1, size, size + 1)).ravel())
    points //= 4
    x, z, high, top, under = x[points], z[points], high[points], top[points], low[points] - profile.headroom
    rows, places = np.divmod(field.columns[floors], size)
    slope_x, slope_z = field.slopes[floors].T
    ground = field.heights[floors] + slope_x * (x - places) + slope_z * (z - rows)
    # A step is climbed from where the capsule first touches it, which on a slope is lower.
    step = np.maximum(profile.step - 0.8 * RADIUS * np.hypot(slope_x, slope_z), RADIUS / 4)
    # A bank may be made of many low faces. It is a wall if no floor goes on up it.
    bank = (uphill[points] >= 0) & (field.neighbours[uphill[points], floors] < 0)
    over = np.where(bank, np.maximum(top, ground + profile.step) - RADIUS / 4 + 1e-6, top - step)
    met = (high > ground + 1e-3) & (under < field.standing[floors] + profile.step)
    steps = np.flatnonzero(met & (over <= ground) & (high > ground + _SWAY))
    if len(steps):
        # A short tread may lie between a sample and a riser. Whoever gets onto that tread gets over the riser.
        faces = 2 * points + ((x - places) * across[points, 0] + (z - rows) * across[points, 1] > 0)
        treads = np.full(2 * len(across), np.inf)
        np.minimum.at(treads, faces[steps], ground[steps])
        over = np.where(bank | (treads[faces] <= ground), over, np.minimum(over, treads[faces] - step))
    table = np.stack([x, z, ground, over, under], axis=1)
    table[steps, 3] = high[steps]
    return table[met & (over > ground)], table[steps]


def _distinct(field: Heightfield, points: Array) -> Array:
    """One row for each place, which stands for all that were there."""
    if not len(points):
        return points
    keys = np.round(points[:, :3] * (16, 16, 2 / field.profile.headroom)) @ (1.0, 2.0**12, 2.0**24)
    points, keys = points[order := keys.argsort(kind="stable")], keys[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=-np.inf))
    kept: Array = points[firsts]
    kept[:, 3], kept[:, 4] = np.maximum.reduceat(points[:, 3], firsts), np.minimum.reduceat(points[:, 4], firsts)
    return kept


def _dip(distances: Array) -> Array:
    """How far a capsule's round end falls short of its tip, at a distance from its axis."""
    dips: Array = RADIUS - np.sqrt(RADIUS**2 - distances.clip(0, RADIUS) ** 2)
    return dips


def _cost_of_a_point(field: Heightfield) -> float:
    return 2.0 + 2.5 * len(field.columns) / field.size**2


def clearance(field: Heightfield, points: Array, clear: Mask) -> Baking[tuple[Mask, Mask]]:
    """The floors with room all round, and those in the middle of a gap that a character just fits through."""
    count, pairs, facing = len(field.columns), [], []
    first, first_x, first_z = nearest = np.full(count, np.inf), np.zeros(count), np.zeros(count)
    second, second_x, second_z = next_nearest = np.full(count, np.inf), np.zeros(count), np.zeros(count)
    costs = np.full(len(points), _cost_of_a_point(field))
    for batch in batches(costs):
        pairs.append(_floors_barred(field, points[batch]))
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
    tight[np.concatenate(facing)] = False
    narrow &= tight
    # That line also runs into every corner of a room. It is wanted only between walls that face each other.
    between = np.zeros(count + 1, bool)
    between[:-1] = narrow & (first_x * second_x + first_z * second_z < -0.25 * np.minimum(first * second, 1e9))
    for _ in range(_MOUTH):
        between[:-1] |= narrow & between[field.neighbours].any(axis=0)
    # Beside that line, and between a wall and a ledge, any sample that is clear of the wall will do.
    free = np.flatnonzero((first >= RADIUS) & (first < _ROOMY + 2) & (tight | roomy))
    between[free] |= ~clear[free]
    for _ in range(2):
        between[free] |= between[field.neighbours[:, free]].any(axis=0)
    narrow = between[:-1] & tight
    if len(floors := np.flatnonzero(narrow | (roomy & (first < _ROOMY + 1) & (field.standing > field.heights)))):
        narrow |= tight & _joints(field, floors, narrow | roomy, first)
    yield 100 + 0.05 * count
    return roomy, narrow


def _joints(field: Heightfield, floors: Slots, kept: Mask, distances: Array) -> Mask:
    """Where one of some floors meets a kept one only at a corner, the clearer of the two beside them."""
    lefts, joints = field.neighbours[:, floors], np.zeros(len(kept), bool)
    rights, across = lefts[[1, 2, 3, 0]], field.neighbours[np.array([[1], [2], [3], [0]]), lefts]
    broken = (np.min([lefts, rights, across], axis=0) >= 0) & kept[across] & ~kept[lefts] & ~kept[rights]
    joints[np.where(distances[lefts] > distances[rights], lefts, rights)[broken]] = True
    return joints


def _floors_around(field: Heightfield, points: Array) -> tuple[Slots, Slots, Array, Array]:
    """Each point's index, once for each floor near it; that floor; and the X and Z from there to the point."""
    size = field.size
    places, rows = (points[:, axis, None].astype(np.intp) + _AROUND[axis] for axis in (0, 1))
    inside = (np.minimum(places, rows) >= 0) & (np.maximum(places, rows) < size)
    cells, floors = field.floors_in((rows * size + places)[inside])
    owners, heights = inside.nonzero()[0][cells], field.heights[floors]
    near = (np.abs(heights - points[:, 2][owners]) < 0.6 * field.profile.headroom) & (heights < points[:, 3][owners])
    x, z, cells = (points[:, 0, None] - places)[inside], (points[:, 1, None] - rows)[inside], cells[near]
    return owners[near], floors[near], x[cells], z[cells]


def _floors_barred(field: Heightfield, points: Array) -> tuple[Slots, Array, Array, Array]:
    """Each floor that a point may keep a character from, and the distance, X and Z from it to that point."""
    owners, floors, x, z = _floors_around(field, points)
    distances, under = np.hypot(x, z) + 1e-9, points[:, 4][owners] - field.standing[floors]
    # The round head passes an edge beside it that is lower than its top.
    if len(overhead := np.flatnonzero(under > -RADIUS)):
        passed = overhead[under[overhead] + _dip(distances[overhead] - 0.6) >= 0]
        return np.delete(floors, passed), np.delete(distances, passed), np.delete(x, passed), np.delete(z, passed)
    return floors, distances, x, z


def _keep_nearest(nearest: tuple[Array, Array, Array], floors: Slots, distances: Array, x: Array, z: Array) -> None:
    least, least_x, least_z = nearest
    np.minimum.at(least, floors, distances)
    best = np.flatnonzero(distances == least[floors])
    least_x[floors[best]], least_z[floors[best]] = x[best], z[best]


def _points_on(walls: Array, extent: float) -> tuple[NDArray[Any], ...]:
    """Cuts triangles into upright strips, and those that lean into pieces, within a square from zero.

    Gives the X, Z, bottom and top of each piece, the top of its strip, the way that it leans, or -1, and the way
    across it.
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
    return tuple(column[inside] for column in (x, z, low, low + height, top[strips], uphill[owners], across[owners]))

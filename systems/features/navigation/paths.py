"""Turns a route into points: clear of the walls, and on the ground all the way."""

import math
from itertools import pairwise

import numpy as np

from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array, Mask
from jostle.systems.features.navigation.mesh import NavMesh, Spot, when_baked
from jostle.systems.features.navigation.profile import RADIUS
from jostle.systems.features.navigation.search import Route
from jostle.systems.features.navigation.tiles import TILE, Polygon
from jostle.systems.features.navigation.work import Work

_CLEAR, _GRAZE = 1.05 * RADIUS, 0.9 * RADIUS
"""How far from a wall a corner is put, and how near to one a line may pass."""
_SHIFTS = np.outer(np.arange(0.2, 1.3, 0.2), np.exp(1j * np.arange(16) * math.tau / 16)).ravel()
_SHARE = 3
"""Corners between two pauses."""
_SAMPLE_EVERY, _MOST_SAMPLES = 2.0, 400


def clear_of_walls(mesh: NavMesh, route: Route) -> Work[list[Vec]]:
    """In a tight gap the mesh is wider than the room that there is. This leads the path down the middle."""
    points = [(spot.x, spot.y, spot.z) for spot in route.corners]
    tiles = dict.fromkeys(polygon.tile for polygon in route.polygons if polygon.narrow)
    if not tiles:
        return points
    reach = 0.6 * mesh.profile.headroom

    def pushed_out(point: Vec) -> Vec:
        tile = mesh.tile_at(point[0], point[2])
        return _pushed_out(point, tile.walls, reach) if tile in tiles else point

    done = [(yield from when_baked(pushed_out, points[0]))]
    for number, corner in enumerate(points[1:], 1):
        (x0, x1), (z0, z1) = (sorted((done[-1][axis], corner[axis])) for axis in (0, 2))
        met = [tile.walls for tile in tiles if x0 - TILE <= tile.x <= x1 and z0 - TILE <= tile.z <= z1]
        walls, waiting = np.concatenate(met) if met else None, [((yield from when_baked(pushed_out, corner)), 0)]
        while waiting:
            end, depth = waiting[-1]
            long = depth < 4 and math.dist(done[-1], end) > 1
            if long and walls is not None and (point := _grazing(done[-1], end, walls, reach)):
                waiting[-1:] = (end, depth + 1), ((yield from when_baked(pushed_out, point)), depth + 1)
            else:
                done.append(waiting.pop()[0])
        if number % _SHARE == 0:
            yield None
    return done


def _grazing(start: Vec, end: Vec, walls: Array, reach: float) -> Vec | None:
    """Where a line passes nearest to a wall, if that is too near."""
    dx, dy, dz = span = vectors.sub(end, start)
    x, z, length = walls[:, 0] - start[0], walls[:, 1] - start[2], math.hypot(dx, dz) + 1e-9
    along, gaps = (x * dx + z * dz) / length, np.abs(x * dz - z * dx) / length
    near = np.flatnonzero((gaps < _GRAZE) & (along > 0.5) & (along < length - 0.5))
    heights = start[1] + dy * along[near] / length
    near = near[_in_the_way(walls[near], heights, reach)]
    return vectors.add_scaled(start, span, float(along[near[gaps[near].argmin()]]) / length) if len(near) else None


def _pushed_out(point: Vec, walls: Array, reach: float) -> Vec:
    """The nearest place that is clear of the walls, or else the clearest. Not a far one, as there may be a ledge."""
    x, y, z = point
    offsets = walls[:, 0] - x + 1j * (walls[:, 1] - z)
    near = np.flatnonzero(np.abs(offsets) < _CLEAR + 1.2)
    offsets = offsets[near[_in_the_way(walls[near], y, reach)]]
    if not len(offsets) or np.abs(offsets).min() >= RADIUS:
        return point
    shift = complex(_SHIFTS[np.abs(_SHIFTS[:, None] - offsets).min(axis=1).clip(0, _CLEAR).argmax()])
    return x + shift.real, y, z + shift.imag


def _in_the_way(walls: Array, heights: Array | float, reach: float) -> Mask:
    return (np.abs(walls[:, 2] - heights) < reach) & (walls[:, 3] > heights) & (walls[:, 4] < heights)


def on_ground(mesh: NavMesh, route: Route) -> Route:
    """Adds a corner wherever the ground rises or falls away from the line between two."""
    corners = route.corners[:1]
    for start, end in pairwise(route.corners):
        count = min(int(math.hypot(end.x - start.x, end.z - start.z) / _SAMPLE_EVERY), _MOST_SAMPLES)
        passed: list[Polygon] = []
        mesh.walk(start, end.x, end.z, passed)
        spots = [start]
        if not all(polygon.level and abs(polygon.height(start.x, start.z) - end.y) < 0.1 for polygon in passed):
            for number in range(1, count):
                x, z = start.x + (end.x - start.x) * number / count, start.z + (end.z - start.z) * number / count
                polygon = mesh.walk(spots[-1], x, z)[0]
                spots.append(Spot(*polygon.nearest(x, z), polygon))
        spots.append(end)
        heights = np.array([spot.y for spot in spots])
        corners += [spots[index] for index in _bends(heights, 0, len(spots) - 1, max(mesh.profile.step / 2, 1.0))]
    return route._replace(corners=corners)


def _bends(heights: Array, first: int, last: int, tolerance: float) -> list[int]:
    """Douglas and Peucker's simplification. Gives the indices after the first."""
    errors = np.abs(heights[first : last + 1] - np.linspace(heights[first], heights[last], last - first + 1))
    if errors.max() <= tolerance:
        return [last]
    worst = first + int(errors.argmax())
    return _bends(heights, first, worst, tolerance) + _bends(heights, worst, last, tolerance)

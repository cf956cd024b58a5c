"""Bakes one square tile of the mesh: samples its floors, and merges their rows into trapezoids."""

import math

import numpy as np

from jostle.systems.base.arrays import Array, Mask
from jostle.systems.features.navigation import walls
from jostle.systems.features.navigation.heightfield import Heightfield
from jostle.systems.features.navigation.profile import Profile
from jostle.systems.features.navigation.surfaces import Surfaces
from jostle.systems.features.navigation.work import Baking

TILE = 64
"""Cells along the side of the smallest tile."""
EAST, NORTH, WEST, SOUTH = range(4)
_OPEN_SAMPLES = 32
_UNEVEN = 0.3
"""How far the ground may be from what the nearest sample says, in an open tile."""
_INWARDS, _OUTWARDS, _JOG = 1.0, 0.5, 2
"""How far a polygon's side may be from its rows' ends, and how far those may shift from one row to the next."""

Portal = tuple[float, float, float, float, "Polygon"]
"""The X and Z of its left end and of its right, as one leaves by it; then what lies beyond."""


class Tile:
    def __init__(self, x: int, z: int, size: int) -> None:
        self.x, self.z, self.size, self.pitch = x, z, size, 1.0
        self.polygons: list[Polygon] = []
        self.ground = np.zeros((0, 3), np.float32)
        """For each sample: its height over `base`, and its slopes along X and Z."""
        self.base = 0.0
        self.walls: Array = np.zeros((0, 5))
        """The points of `walls.blocking_points`, on the grid."""
        self.borders: list[list[tuple[float, float, Polygon]]] = [[], [], [], []]
        """On each side, the stretches that polygons touch."""


class Polygon:
    """A trapezoid. It runs from `left0` to `right0` at `z0`, and from `left1` to `right1` at `z1`."""

    __slots__ = (
        *("borders", "left0", "left1", "level", "narrow", "portals", "region"),
        *("right0", "right1", "rows", "tile", "z0", "z1"),
    )

    def __init__(self, tile: Tile, z: float, left: float, right: float) -> None:
        self.tile, self.z0, self.z1 = tile, z, z
        self.left0 = self.left1 = left
        self.right0 = self.right1 = right
        self.rows: list[tuple[int, int, int]] = []
        """For each row of samples: where it starts in the tile's `ground`, its first place, and its last."""
        self.portals: list[Portal] = []
        """Those within its tile."""
        self.borders: list[tuple[int, float, float]] = []
        self.region: list[Polygon] = []
        """All that can be reached from it within the tile. The first stands for them."""
        self.narrow, self.level = False, True

    def nearest(self, x: float, z: float) -> tuple[float, float]:
        """The point itself, if it is inside."""
        z0, z1 = self.z0, self.z1
        at = z0 if z < z0 else z1 if z > z1 else z
        share = (at - z0) / (z1 - z0)
        if x < self.left0 + (self.left1 - self.left0) * share:
            start, run = self.left0, self.left1 - self.left0
        elif x > self.right0 + (self.right1 - self.right0) * share:
            start, run = self.right0, self.right1 - self.right0
        else:
            return x, at
        share = ((x - start) * run + (z - z0) * (z1 - z0)) / (run * run + (z1 - z0) ** 2)
        share = 0.0 if share < 0 else 1.0 if share > 1 else share
        return start + run * share, z0 + (z1 - z0) * share

    def span(self, z: float) -> tuple[float, float]:
        share = (z - self.z0) / (self.z1 - self.z0)
        return self.left0 + (self.left1 - self.left0) * share, self.right0 + (self.right1 - self.right0) * share

    def height(self, x: float, z: float) -> float:
        tile = self.tile
        if self.level:
            return tile.base + tile.ground.item(self.rows[0][0], 0)
        pitch = tile.pitch
        row = min(max(int((z - self.z0) / pitch), 0), len(self.rows) - 1)
        start, first, last = self.rows[row]
        place = min(max(int((x - tile.x) / pitch), first), last)
        y, along_x, along_z = tile.ground[start + place - first].tolist()
        x, z = x - tile.x - (place + 0.5) * pitch, z - self.z0 - (row + 0.5) * pitch
        return float(tile.base + y + along_x * x + along_z * z)


def bake(surfaces: Surfaces, profile: Profile, x: int, z: int) -> Baking[Tile]:
    tile, margin = Tile(x, z, TILE), walls.MARGIN
    field = Heightfield(profile, x - margin + 0.5, z - margin + 0.5, TILE + 2 * margin, 1.0)
    yield from field.sample(surfaces)
    if not len(field.columns):
        return tile
    yield from field.link()
    points = (yield from walls.blocking_points(field, surfaces.walls)) if len(surfaces.walls) else tile.walls
    kept, narrow = field.clear(), np.zeros(len(field.columns), bool)
    if len(points):
        roomy, narrow = yield from walls.clearance(field, points, kept)
        kept &= roomy | narrow
        tile.walls = points + np.array((field.x, field.z, 0, 0, 0))
    rows, places = (index - margin for index in np.divmod(field.columns, field.size))
    kept &= (np.minimum(rows, places) >= 0) & (np.maximum(rows, places) < TILE)
    if kept.any():
        yield from _merge(tile, field, kept, narrow, margin)
    return tile


def bake_open(surfaces: Surfaces, profile: Profile, x: int, z: int, size: int) -> Baking[Tile | None]:
    """For a square without walls, whose floors each cover all of it. None if they do not, or are too uneven."""
    tile, count = Tile(x, z, size), _OPEN_SAMPLES
    pitch = tile.pitch = size / count
    field = Heightfield(profile, x + pitch / 2, z + pitch / 2, count, pitch)
    yield from field.sample(surfaces)
    if np.ptp(np.bincount(field.columns, minlength=count**2)):
        return None
    heights, slopes = field.heights.reshape(count, count, -1), field.slopes.reshape(count, count, -1, 2)
    errors = (
        np.diff(heights, axis=1) - slopes[:, 1:, :, 0] * pitch,
        np.diff(heights, axis=0) - slopes[1:, ..., 1] * pitch,
    )
    if max(np.abs(error).max(initial=0) for error in errors) > 2 * _UNEVEN:
        return None
    if heights.size:
        tile.base = float(heights.min())
        ground = np.concatenate([heights[..., None] - tile.base, slopes], axis=3)
        tile.ground = ground.transpose(2, 0, 1, 3).reshape(-1, 3).astype(np.float32)
    for layer in range(heights.shape[2]):
        polygon = Polygon(tile, z, x, x + size)
        polygon.z1, polygon.rows = z + size, [((layer * count + row) * count, 0, count - 1) for row in range(count)]
        polygon.level = bool(np.ptp(heights[:, :, layer]) < 1e-3)
        tile.polygons.append(polygon)
    _finish(tile)
    yield 200
    return tile


def _merge(tile: Tile, field: Heightfield, kept: Mask, narrow: Mask, margin: int) -> Baking[None]:
    """A run is a stretch of linked floors in one row. Runs that follow each other, and end in line, make a polygon."""
    kept = np.append(kept, False)
    west, north = field.neighbours[WEST], field.neighbours[NORTH]
    heads = np.where(kept[:-1] & kept[west], west, np.arange(len(west)))
    for _ in range(TILE.bit_length() - 1):
        heads = heads[heads]
    floors = np.flatnonzero(kept)
    floors = floors[heads[floors].argsort(kind="stable")]
    begins = heads[floors] == floors
    starts, runs = np.flatnonzero(begins), np.zeros(len(west), np.intp)
    runs[floors] = np.cumsum(begins) - 1
    rows, firsts = (index - margin for index in np.divmod(field.columns[floors[starts]], field.size))
    tile.base = float(field.heights[floors].min())
    tile.ground = np.column_stack([field.heights[floors] - tile.base, field.slopes[floors]]).astype(np.float32)
    yield 200 + 0.1 * len(west)

    linked = floors[kept[north[floors]]]
    pairs = runs[north[linked]] * len(starts) + runs[linked]
    fresh = np.diff(pairs, prepend=-1) != 0
    opens = np.flatnonzero(fresh | (np.diff(field.columns[linked], prepend=-1) != 1))
    uppers, lowers = np.divmod(pairs[opens], len(starts))
    lefts = field.columns[linked[opens]] % field.size - margin + tile.x
    rights = lefts + np.diff(opens, append=len(linked))
    only = (np.bincount(uppers)[uppers] == 1) & (np.bincount(lowers)[lowers] == 1)
    follows = dict(zip(uppers[only].tolist(), lowers[only].tolist(), strict=True))

    owners: list[Polygon] = []
    fits: dict[Polygon, list[float]] = {}
    lengths, tight = np.diff(starts, append=len(floors)), np.logical_or.reduceat(narrow[floors], starts)
    table = zip(starts.tolist(), rows.tolist(), firsts.tolist(), lengths.tolist(), tight.tolist(), strict=True)
    lows, highs = (pick.reduceat(tile.ground[:, 0], starts).tolist() for pick in (np.minimum, np.maximum))
    yield 200 + 0.04 * len(west)
    for run, (start, row, first, length, is_narrow) in enumerate(table):
        left, right = tile.x + first, tile.x + first + length
        polygon = owners[follows[run]] if run in follows else None
        if polygon is None or not _extend(polygon, fits[polygon], left, right):
            polygon = Polygon(tile, tile.z + row, left, right)
            fits[polygon] = [-math.inf, math.inf, -math.inf, math.inf]
            tile.polygons.append(polygon)
        polygon.z1 += 1
        polygon.narrow |= is_narrow
        polygon.level &= highs[run] - lows[run] < 1e-3 and (
            not polygon.rows or abs(lows[run] - lows[follows[run]]) < 1e-3
        )
        polygon.rows.append((start, first, first + length - 1))
        owners.append(polygon)
        if run % 64 == 63:
            yield 300
    for lower, upper, left, right in zip(*(each.tolist() for each in (lowers, uppers, lefts, rights)), strict=True):
        if (below := owners[lower]) is not (above := owners[upper]):
            below.portals.append((left, below.z1, right, below.z1, above))
            above.portals.append((right, below.z1, left, below.z1, below))
    _finish(tile)
    yield 150 + 5 * len(tile.polygons)


def _extend(polygon: Polygon, fit: list[float], left: int, right: int) -> bool:
    """Adds a row if straight sides still fit. `fit` holds the least and the most slope of the left and the right."""
    west, east, rows = polygon.tile.x, polygon.tile.x + TILE, len(polygon.rows)
    if (left == west) != (polygon.left1 == west) or (right == east) != (polygon.right1 == east):
        return False
    if abs(left - polygon.left1) > _JOG or abs(right - polygon.right1) > _JOG:
        return False
    a, b = left - polygon.left0, right - polygon.right0
    if not (fit[0] <= a / rows <= fit[1] and fit[2] <= b / rows <= fit[3]):
        return False
    fit[0], fit[1] = max(fit[0], (a - _OUTWARDS) / rows), min(fit[1], (a + _INWARDS) / rows)
    fit[2], fit[3] = max(fit[2], (b - _INWARDS) / rows), min(fit[3], (b + _OUTWARDS) / rows)
    polygon.left1, polygon.right1 = left, right
    return True


def _finish(tile: Tile) -> None:
    for polygon in tile.polygons:
        for side, touches, start, end in (
            (EAST, polygon.right0 == tile.x + tile.size, polygon.z0, polygon.z1),
            (NORTH, polygon.z1 == tile.z + tile.size, polygon.left1, polygon.right1),
            (WEST, polygon.left0 == tile.x, polygon.z0, polygon.z1),
            (SOUTH, polygon.z0 == tile.z, polygon.left0, polygon.right0),
        ):
            if touches:
                polygon.borders.append((side, start, end))
                tile.borders[side].append((start, end, polygon))
        if not polygon.region:
            region = polygon.region = [polygon]
            for member in region:
                for *_, other in member.portals:
                    if not other.region:
                        other.region = region
                        region.append(other)

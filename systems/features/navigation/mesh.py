"""The navigation mesh of one snapshot of the colliders. Tiles are baked when first asked for.

Tiles are the leaves of a quadtree, so open ground takes few. What a mesh answers follows from its snapshot alone, and
never from which tiles happen to be baked.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jostle.systems.base.arrays import Array
from jostle.systems.features.navigation import tiles, walls
from jostle.systems.features.navigation.colliders import Piece, Snapshot
from jostle.systems.features.navigation.profile import Profile
from jostle.systems.features.navigation.surfaces import DEPTH, Shape, joined, level_ground
from jostle.systems.features.navigation.tiles import EAST, NORTH, SOUTH, TILE, WEST, Polygon, Portal, Tile

TOP_LEVEL = 6
"""The largest tile is this many doublings of the smallest."""
_MOST_OPEN_PIECES, _MOST_OPEN_FACES = 8, 4096
_MOST_KEPT = 4096
_WARM_REACH = 8
"""Tiles."""
Key = tuple[int, int, int]
"""A square of the quadtree: its level, and its place along X and Z."""


class Spot(NamedTuple):
    """A place on the mesh."""

    x: float
    z: float
    polygon: Polygon

    @property
    def y(self) -> float:
        return self.polygon.height(self.x, self.z)


class Cache:
    """What the meshes of one profile share: each square is baked again only if its pieces differ."""

    def __init__(self) -> None:
        self.squares: dict[Key, tuple[tuple[Piece, ...], Tile | None]] = {}
        self.shapes: dict[Piece, Shape] = {}
        self.baked = 0
        """How many squares have been worked out so far."""


class NavMesh:
    def __init__(self, profile: Profile, snapshot: Snapshot, cache: Cache) -> None:
        self.profile, self.snapshot, self.cache = profile, snapshot, cache
        boxes = snapshot.boxes
        wanted = snapshot.layers & profile.layers != 0
        if profile.view != "3d":
            wanted &= (boxes[:, 2] < profile.plane + profile.radius) & (boxes[:, 5] > profile.plane - profile.radius)
        self._rows = np.flatnonzero(wanted)
        self._bounds = (self.footprints(boxes[wanted]) * (1, 1, -1, -1)).T.copy()
        self._squares: dict[Key, Tile | None] = {}
        self._leaves: dict[tuple[int, int], Tile] = {}
        self._portals: dict[Polygon, list[Portal]] = {}
        self._regions: dict[Polygon, list[Polygon]] = {}
        for table in (cache.squares, cache.shapes):
            if len(table) > _MOST_KEPT + 2 * len(boxes):
                table.clear()

    def footprints(self, boxes: Array) -> Array:
        """From boxes in the world to the rectangles of the grid that they can affect: least X and Z, then most."""
        profile = self.profile
        longer = {"3d": 0.0, "side": DEPTH, "top": profile.height / 2 / profile.cell}[profile.view]
        margin = (walls.MARGIN, walls.MARGIN + longer)
        lower, upper = profile.rows_to_grid(boxes[:, :3]), profile.rows_to_grid(boxes[:, 3:])
        return np.hstack([lower[:, ::2] - margin, upper[:, ::2] + margin])

    def tile_at(self, x: float, z: float) -> Tile:
        i, j = int(x // TILE), int(z // TILE)
        tile, level = self._leaves.get((i, j)), TOP_LEVEL
        while tile is None:
            key = (level, i >> level, j >> level)
            if key not in self._squares:
                self._squares[key] = self._bake(key)
            if tile := self._squares[key]:
                self._leaves[i, j] = tile
            level -= 1
        return tile

    def tiles_in(self, x0: float, z0: float, x1: float, z1: float) -> list[Tile]:
        columns, rows = (range(int(a // TILE), int(b // TILE) + 1) for a, b in ((x0, x1), (z0, z1)))
        return list({self.tile_at(i * TILE, j * TILE): None for j in rows for i in columns})

    def bake_around(self, x: float, z: float) -> None:
        """Bakes the tiles nearest to a place, among those that the colliders cover."""
        if len(self._rows):
            (x0, z0, x1, z1), reach = self._bounds.min(axis=1) * (1, 1, -1, -1), _WARM_REACH * TILE
            x, z = min(max(x, x0), x1), min(max(z, z0), z1)
            x, z = max(min(x - reach, x1 - 2 * reach), x0), max(min(z - reach, z1 - 2 * reach), z0)
            for tile in self.tiles_in(x, z, min(x + 2 * reach, x1), min(z + 2 * reach, z1)):
                for polygon in tile.polygons if tile.size == TILE else ():
                    self.portals(polygon)

    def portals(self, polygon: Polygon) -> list[Portal]:
        if not polygon.borders:
            return polygon.portals
        found = self._portals.get(polygon)
        if found is None:
            crossings = (portal for border in polygon.borders for portal in self._crossings(polygon, *border))
            found = self._portals[polygon] = [*polygon.portals, *crossings]
        return found

    def regions_beside(self, region: Polygon) -> list[Polygon]:
        """Each region is given as its first polygon."""
        if region not in self._regions:
            others = (portal[4] for member in region.region if member.borders for portal in self.portals(member))
            self._regions[region] = list({other.region[0]: None for other in others if other.tile is not region.tile})
        return self._regions[region]

    def locate(self, x: float, y: float, z: float, reach: float) -> Spot | None:
        """The ground that a point belongs to, at most `reach` to its side."""
        best = min(self.spots_near(x, y, z, 0.0), key=_first, default=None)
        if best is None or best[0] > 0:
            within = min(reach, best[0]) if best else reach
            best = min(self.spots_near(x, y, z, within), key=_first, default=None)
        return best and best[1]

    def spots_near(self, x: float, y: float, z: float, reach: float) -> Iterator[tuple[float, Spot]]:
        """The nearest spot of each polygon that comes within `reach`, after how badly it matches."""
        low, high = z - reach, z + reach
        for tile in self.tiles_in(x - reach, low, x + reach, high) if reach else (self.tile_at(x, z),):
            for polygon in tile.polygons:
                if polygon.z0 <= high and polygon.z1 >= low:
                    at_x, at_z = polygon.nearest(x, z)
                    if math.hypot(at_x - x, at_z - z) <= reach:
                        spot = Spot(at_x, at_z, polygon)
                        yield self.mismatch(spot, x, y, z), spot

    def mismatch(self, spot: Spot, x: float, y: float, z: float) -> float:
        """A point is often a character's centre, or in the air, so ground under it suits far better than over it."""
        below = y - spot.y
        upright = -2 * below if below < 0 else max(below - 0.6 * self.profile.headroom, 0.0) / 2
        return math.hypot(spot.x - x, spot.z - z) + (upright if upright > 0.1 else 0.0)

    def walk(self, start: Spot, x: float, z: float, passed: list[Polygon] | None = None) -> tuple[Polygon, bool]:
        """Follows a straight line. Gives the last polygon, and whether the line ends in it or at the mesh's edge."""
        from_x, from_z, polygon = start
        dx, dz = x - from_x, z - from_z
        slack = 1e-7 * (abs(dx) + abs(dz))
        while True:
            if passed is not None:
                passed.append(polygon)
            if polygon.z0 - 1e-6 <= z <= polygon.z1 + 1e-6:
                at_x, at_z = polygon.nearest(x, z)
                if abs(at_x - x) + abs(at_z - z) < 1e-5:
                    return polygon, True
            for left_x, left_z, right_x, right_z, beyond in self.portals(polygon):
                left = dx * (left_z - from_z) - dz * (left_x - from_x)
                if left >= -slack and left > dx * (right_z - from_z) - dz * (right_x - from_x) <= slack:
                    polygon = beyond
                    break
            else:
                return polygon, False

    def sees(self, start: Spot, end: Spot, passed: list[Polygon] | None = None) -> bool:
        """Whether a straight line leads there, and not to a floor over or under it."""
        polygon, arrived = self.walk(start, end.x, end.z, passed)
        return arrived and (
            polygon is end.polygon or abs(polygon.height(end.x, end.z) - end.y) < self.profile.headroom / 2
        )

    def _crossings(self, polygon: Polygon, side: int, start: float, end: float) -> Iterator[Portal]:
        """The portals into the tiles beyond one side."""
        own, upright = polygon.tile, side in (EAST, WEST)
        line = (own.x if upright else own.z) + (own.size if side in (EAST, NORTH) else 0)
        beyond, at = line - (side in (WEST, SOUTH)), start
        while at < end:
            tile = self.tile_at(beyond, at) if upright else self.tile_at(at, beyond)
            at = (tile.z if upright else tile.x) + tile.size
            for low, high, other in tile.borders[side - 2]:
                if low < end and high > start:
                    low, high = max(low, start), min(high, end)
                    middle = (line, (low + high) / 2) if upright else ((low + high) / 2, line)
                    if abs(polygon.height(*middle) - other.height(*middle)) < 0.55 * self.profile.headroom:
                        left, right = (high, low) if side in (EAST, SOUTH) else (low, high)
                        yield (line, left, line, right, other) if upright else (left, line, right, line, other)

    def _bake(self, key: Key) -> Tile | None:
        """None for a square that must be divided."""
        level, size = key[0], TILE << key[0]
        x, z = key[1] * size, key[2] * size
        rows = self._rows[(self._bounds <= np.array([[x + size], [z + size], [-x], [-z]])).all(axis=0)]
        if level and len(rows) > _MOST_OPEN_PIECES:
            return None
        # Sorted by place, so that the order in which they came makes no difference.
        pieces = tuple(self.snapshot.pieces[rows[np.lexsort(self.snapshot.boxes[rows].T)]])
        cache = self.cache
        if key not in cache.squares or cache.squares[key][0] != pieces:
            cache.squares[key] = pieces, self._bake_pieces(pieces, x, z, size)
            cache.baked += 1
        return cache.squares[key][1]

    def _bake_pieces(self, pieces: tuple[Piece, ...], x: int, z: int, size: int) -> Tile | None:
        profile, shapes, margin = self.profile, self.cache.shapes, walls.MARGIN
        square = (x - margin, z - margin, x + size + margin, z + size + margin)
        parts = [level_ground(*square)] if profile.view == "top" else []
        for piece in pieces:
            if piece not in shapes:
                shapes[piece] = Shape(piece, profile)
            parts.append(shapes[piece].within(*square))
        if not parts:
            return Tile(x, z, size)
        surfaces = joined(parts)
        if size > TILE and len(surfaces.faces) > _MOST_OPEN_FACES:
            return None
        met = walls.meet(surfaces.walls, x + size / 2, z + size / 2, size / 2 + margin)
        tile = None if met.any() or surfaces.ledges.any() else tiles.bake_open(surfaces, profile, x, z, size)
        if tile or size > TILE:
            return tile
        return tiles.bake(surfaces._replace(walls=surfaces.walls[met]), profile, x, z)


def _first(pair: tuple[float, Spot]) -> float:
    return pair[0]

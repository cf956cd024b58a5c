"""The navigation mesh of one snapshot of the colliders. Tiles are baked when first asked for.

Tiles are the leaves of a quadtree, so open ground takes few. What a mesh answers follows from its snapshot alone, and
never from which tiles happen to be baked.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from jostle.systems.base.arrays import Array
from jostle.systems.features.navigation import tiles, walls
from jostle.systems.features.navigation.colliders import Piece, Snapshot
from jostle.systems.features.navigation.profile import Profile
from jostle.systems.features.navigation.surfaces import DEPTH, Shape, joined, level_ground
from jostle.systems.features.navigation.tiles import EAST, NORTH, SOUTH, TILE, WEST, Polygon, Portal, Tile
from jostle.systems.features.navigation.work import Baking, T, Work, finish

TOP_LEVEL = 6
"""The largest tile is this many doublings of the smallest."""
_MOST_OPEN_PIECES, _MOST_OPEN_FACES = 8, 4096
_MOST_KEPT, _MOST_OLD_SHAPES = 4096, 64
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


class UnbakedError(Exception):
    """A tile is not there yet. Only the meshes of agents raise it."""


def when_baked(ask: Callable[..., T], *arguments: Any) -> Work[T]:
    """Asks a mesh again until it has the tiles for an answer."""
    while True:
        try:
            return ask(*arguments)
        except UnbakedError:
            pass
        yield True


class Baked(NamedTuple):
    pieces: tuple[Piece, ...]
    tile: Tile | None
    costs: list[float]


class Cache:
    """What the meshes of one profile share: each square is baked again only if its pieces differ."""

    def __init__(self) -> None:
        self.squares: dict[Key, Baked] = {}
        self.shapes: dict[Piece, Shape] = {}
        self.baked = 0
        """How many squares have been worked out so far."""

    def trim(self, snapshot: Snapshot) -> None:
        most = _MOST_KEPT + 2 * len(snapshot.pieces)
        if len(self.squares) > most:
            self.squares.clear()
        if len(self.shapes) > _MOST_OLD_SHAPES + 2 * len(snapshot.pieces):
            self.shapes = {piece: shape for piece in snapshot.pieces if (shape := self.shapes.get(piece))}


class NavMesh:
    def __init__(self, profile: Profile, snapshot: Snapshot, cache: Cache, shared: Cache | None = None) -> None:
        """What is in `cache` is free. What is only in `shared` is not worked out again, but counts as if it were."""
        self.profile, self.snapshot, self.cache, self._shared = profile, snapshot, cache, shared or cache
        boxes = snapshot.boxes
        wanted = snapshot.layers & profile.layers != 0
        if profile.view != "3d":
            wanted &= (boxes[:, 2] < profile.plane + profile.radius) & (boxes[:, 5] > profile.plane - profile.radius)
        self._rows = np.flatnonzero(wanted)
        self._bounds = (self.footprints(boxes[wanted]) * (1, 1, -1, -1)).T.copy()
        self.squares: dict[Key, Tile | None] = {}
        self._leaves: dict[tuple[int, int], Tile] = {}
        self._portals: dict[Polygon, list[Portal]] = {}
        self._regions: dict[Polygon, list[Polygon]] = {}
        cache.trim(snapshot)
        self._shared.trim(snapshot)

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
            if key not in self.squares:
                self.square(key)
            if tile := self.squares[key]:
                self._leaves[i, j] = tile
            level -= 1
        return tile

    def square(self, key: Key) -> None:
        """Adds one to `squares`."""
        finish(self.bake(key))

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

    def spots_near(self, x: float, y: float, z: float, reach: float) -> list[tuple[float, Spot]]:
        """The nearest spot of each polygon that comes within `reach`, after how badly it matches."""
        low, high, found = z - reach, z + reach, []
        for tile in self.tiles_in(x - reach, low, x + reach, high) if reach else (self.tile_at(x, z),):
            for polygon in tile.polygons:
                if polygon.z0 <= high and polygon.z1 >= low:
                    at_x, at_z = polygon.nearest(x, z)
                    if math.hypot(at_x - x, at_z - z) <= reach:
                        spot = Spot(at_x, at_z, polygon)
                        found.append((self.mismatch(spot, x, y, z), spot))
        return found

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

    def bake(self, key: Key) -> Baking[None]:
        """Adds a square to `squares`: its tile, or None if it must be divided."""
        level, size = key[0], TILE << key[0]
        x, z = key[1] * size, key[2] * size
        rows = self._rows[(self._bounds <= np.array([[x + size], [z + size], [-x], [-z]])).all(axis=0)]
        yield 30 + 0.005 * len(self._rows)
        if level and len(rows) > _MOST_OPEN_PIECES:
            self.squares[key] = None
            return
        # Sorted by place, so that the order in which they came makes no difference.
        pieces = tuple(self.snapshot.pieces[rows[np.lexsort(self.snapshot.boxes[rows].T)]])
        baked = self.cache.squares.get(key)
        if baked is None or baked.pieces != pieces:
            shapes = yield from self._shapes_of(pieces)
            baked = self._shared.squares.get(key)
            if baked is None or baked.pieces != pieces:
                baked = yield from _recorded(pieces, self._bake_shapes(shapes, x, z, size))
                self._shared.squares[key] = baked
                self._shared.baked += 1
            else:
                yield from baked.costs
            self.cache.squares[key] = baked
        self.squares[key] = baked.tile

    def _shapes_of(self, pieces: tuple[Piece, ...]) -> Baking[list[Shape]]:
        shapes = []
        for piece in pieces:
            if (shape := self.cache.shapes.get(piece)) is None:
                shape = self._shared.shapes.get(piece) or Shape(piece, self.profile)
                yield from shape.prepare()
                self.cache.shapes[piece] = self._shared.shapes[piece] = shape
            shapes.append(shape)
        return shapes

    def _bake_shapes(self, shapes: list[Shape], x: int, z: int, size: int) -> Baking[Tile | None]:
        profile, margin = self.profile, walls.MARGIN
        square = (x - margin, z - margin, x + size + margin, z + size + margin)
        if size > TILE and sum(shape.faces_within(*square) for shape in shapes) > 2 * _MOST_OPEN_FACES:
            return None
        parts = [level_ground(*square)] if profile.view == "top" else []
        for shape in shapes:
            parts.append((yield from shape.within(*square)))
        if not parts:
            return Tile(x, z, size)
        surfaces = joined(parts)
        if size > TILE and len(surfaces.faces) > _MOST_OPEN_FACES:
            return None
        met = walls.meet(surfaces.walls, x + size / 2, z + size / 2, size / 2 + margin)
        yield 150 + len(met)
        is_open = not (met.any() or surfaces.ledges.any())
        tile = (yield from tiles.bake_open(surfaces, profile, x, z, size)) if is_open else None
        if tile or size > TILE:
            return tile
        return (yield from tiles.bake(surfaces._replace(walls=surfaces.walls[met]), profile, x, z))


def _recorded(pieces: tuple[Piece, ...], baking: Baking[Tile | None]) -> Baking[Baked]:
    costs: list[float] = []
    try:
        while True:
            costs.append(next(baking))
            yield costs[-1]
    except StopIteration as stop:
        return Baked(pieces, stop.value, costs)


def _first(pair: tuple[float, Spot]) -> float:
    return pair[0]

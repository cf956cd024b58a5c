"""Joins the shapes of neighbouring tiles into as few as it can."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jostle.systems.assets.tiled.layer_data import CHUNK, Cell, Gids
from jostle.systems.assets.tiled.model import Point, TiledMap
from jostle.systems.features.tilemaps.grid import Grid
from jostle.systems.features.tilemaps.outlines import Outline, Surface, tile_outlines

Rectangle = tuple[float, float, float, float]
"""Left, top, right and bottom."""
Shapes = list[tuple[Outline, Surface]]


@dataclass(frozen=True)
class Footprint:
    """How a tile collides, from the top left of its cell. Tiles that differ only in looks have equal ones."""

    class_name: str
    surface: Surface
    rectangles: tuple[Rectangle, ...]
    polygons: tuple[Outline, ...]


class Run(NamedTuple):
    """Cells of one row and one chunk that have the same footprint."""

    row: int
    start: int
    end: int
    """The column after the last."""
    footprint: int
    """Its place in `Footprints.all`."""


class Footprints:
    def __init__(self, tiled: TiledMap, grid: Grid) -> None:
        self._map, self._grid, self._surface = tiled, grid, Surface().under(grid.layer.properties)
        self._runs: dict[Cell, tuple[Gids, list[Run]]] = {}
        self.all = [Footprint("", Surface(), (), ())]
        self._numbers = {self.all[0]: 0}
        self._by_gid = {0: 0}

    def number(self, gid: int) -> int:
        if gid not in self._by_gid:
            tile = self._map.tile(gid)
            assert tile is not None
            outlines = tile_outlines(tile, tile.fitted(*self._map.box_in_cell(tile, gid), gid))
            footprint = Footprint(
                tile.class_name,
                self._surface.under(tile.properties),
                tuple(filter(None, map(upright, outlines))),
                tuple(outline for outline in outlines if not upright(outline)),
            )
            if footprint not in self._numbers:
                self._numbers[footprint] = len(self.all)
                self.all.append(footprint)
            self._by_gid[gid] = self._numbers[footprint]
        return self._by_gid[gid]

    def class_of(self, run: Run) -> str:
        return self.all[run.footprint].class_name

    def runs(self, chunk: Cell) -> list[Run]:
        gids = self._grid.chunks[chunk]
        if chunk not in self._runs or self._runs[chunk][0] is not gids:
            self._runs[chunk] = gids, self._find_runs(gids, chunk)
        return self._runs[chunk][1]

    def runs_in(self, chunk: Cell, rows: range, class_name: str) -> list[Run]:
        return [run for run in self.runs(chunk) if run.row in rows and self.class_of(run) == class_name]

    def _find_runs(self, gids: Gids, chunk: Cell) -> list[Run]:
        kinds, places = np.unique(gids, return_inverse=True)
        padded = np.zeros((CHUNK, CHUNK + 2), np.intp)
        padded[:, 1:-1] = np.array([self.number(gid) for gid in kinds.tolist()])[places.reshape(gids.shape)]
        rows, edges = (padded[:, 1:] != padded[:, :-1]).nonzero()
        numbers = padded[rows, edges + 1]
        starts = numbers.nonzero()[0]
        left, top = chunk[0] * CHUNK, chunk[1] * CHUNK
        columns = rows[starts] + top, edges[starts] + left, edges[starts + 1] + left, numbers[starts]
        return list(map(Run, *(column.tolist() for column in columns)))

    def count(self, run: Run) -> int:
        """Of its shapes, before they are joined to those of other runs."""
        footprint, length = self.all[run.footprint], run.end - run.start
        wide = sum(right - left >= self._map.cell_size[0] for left, _, right, _ in footprint.rectangles)
        return wide + (len(footprint.rectangles) - wide + len(footprint.polygons)) * length

    def merged(self, runs: Iterable[Run]) -> Shapes:
        """In the layer's pixels."""
        width, height = self._map.cell_size
        rectangles: dict[Surface, list[Rectangle]] = {}
        shapes: Shapes = []
        for row, start, end, number in runs:
            footprint, y = self.all[number], row * height
            found = rectangles.setdefault(footprint.surface, [])
            for left, top, right, bottom in footprint.rectangles:
                spans = [(start, end - 1)] if right - left >= width else [(at, at) for at in range(start, end)]
                found += [(first * width + left, y + top, last * width + right, y + bottom) for first, last in spans]
            for outline in footprint.polygons:
                shapes += [(shifted(outline, (column * width, y)), footprint.surface) for column in range(start, end)]
        return shapes + _as_shapes(rectangles)


def rejoined(shapes: Iterable[tuple[Outline, Surface]]) -> Shapes:
    """Joins the rectangles among the shapes of several chunks."""
    rectangles: dict[Surface, list[Rectangle]] = {}
    others: Shapes = []
    for outline, surface in shapes:
        if box := upright(outline):
            rectangles.setdefault(surface, []).append(box)
        else:
            others.append((outline, surface))
    return others + _as_shapes(rectangles)


def _as_shapes(rectangles: dict[Surface, list[Rectangle]]) -> Shapes:
    return [
        (((left, top), (right, top), (right, bottom), (left, bottom)), surface)
        for surface, found in rectangles.items()
        for left, top, right, bottom in _joined(_joined(found))
    ]


def shifted(outline: Outline, by: Point) -> Outline:
    return tuple([(x + by[0], y + by[1]) for x, y in outline])


def upright(outline: Outline) -> Rectangle | None:
    """The rectangle that an outline is, if its sides lie along the axes."""
    xs, ys = {x for x, _ in outline}, {y for _, y in outline}
    return (min(xs), min(ys), max(xs), max(ys)) if (len(outline), len(xs), len(ys)) == (4, 2, 2) else None


def _joined(rectangles: Iterable[Rectangle]) -> Iterator[Rectangle]:
    """Joins those side by side. It swaps the axes of the result, so a second call joins those above each other."""
    rows: list[list[float]] = []
    for top, bottom, left, right in sorted((top, bottom, left, right) for left, top, right, bottom in rectangles):
        if rows and (last := rows[-1])[0] == top and last[1] == bottom and left <= last[3] + 1e-6:
            last[3] = max(last[3], right)
        else:
            rows.append([top, bottom, left, right])
    return ((top, left, bottom, right) for top, bottom, left, right in rows)

"""The quads of one layer, in Tiled's pixels. They are kept until the view, the tiles or a frame changes."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from jostle.systems.assets.tiled.layer_data import CHUNK, Gids
from jostle.systems.assets.tiled.model import Affine, Layer, Picture, Tile, TiledMap, TiledObject, rectangle
from jostle.systems.features.tilemaps.grid import Grid
from jostle.systems.features.tilemaps.pictures import Pictures, frame_of
from jostle.systems.rendering.meshes import Floats32
from jostle.systems.rendering.quads import ACROSS, COLOR, CORNER, TILING, UP, quad_rows

Window = tuple[float, float, float, float]
"""The left, top, right and bottom of what is in view."""
_BLOCK = 8
"""Cells are culled in blocks this wide, so that most frames reuse the last one's."""


class Stamp(NamedTuple):
    """A tile at a place."""

    tile: Tile
    place: Affine


class Stamps:
    """A quad for each of some stamps, which shows its tile's current frame."""

    def __init__(self, stamps: list[Stamp], pictures: Pictures) -> None:
        self._stamps, self._pictures = stamps, pictures
        self._animated = {index: stamp.tile.picture for index, stamp in enumerate(stamps) if stamp.tile.animation}
        self.rows = quad_rows(len(stamps))
        for index, (tile, place) in enumerate(stamps):
            self.rows[index] = pictures.quad(tile.picture, place)

    def animate(self, time: float) -> bool:
        """Whether any changed."""
        changed, frames = False, dict[Tile, Picture]()
        for index, shown in self._animated.items():
            tile, place = self._stamps[index]
            if (frame := frames.get(tile) or frames.setdefault(tile, frame_of(tile, time))) is not shown:
                self._animated[index], self.rows[index], changed = frame, self._pictures.quad(frame, place), True
        return changed


class TileQuads:
    def __init__(self, tiled: TiledMap, grid: Grid, pictures: Pictures) -> None:
        self._map, self._grid, self._pictures = tiled, grid, pictures
        self._overhang = _overhang(tiled)
        self._seen: tuple[object, ...] = ()
        self._arrays: list[Gids] = []
        """Those in view. Holding them keeps their ids from being reused."""

    def rows(self, window: Window, time: float) -> Floats32:
        (width, height), pad, chunks = self._map.cell_size, self._overhang, self._grid.chunks
        edges = (
            (window[0] - pad) / width,
            (window[1] - pad) / height,
            (window[2] + pad) / width,
            (window[3] + pad) / height,
        )
        left, top, right, bottom = (
            _BLOCK * (math.floor(edge / _BLOCK) + (side > 1)) for side, edge in enumerate(edges)
        )
        columns, rows = range(left // CHUNK, -(-right // CHUNK)), range(top // CHUNK, -(-bottom // CHUNK))
        if len(columns) * len(rows) < len(chunks):
            keys = [key for key in product(columns, rows) if key in chunks]
        else:
            keys = [key for key in chunks if key[0] in columns and key[1] in rows]
        if not keys:
            return quad_rows(0)
        xs, ys = zip(*keys, strict=True)
        box = (
            max(left, min(xs) * CHUNK),
            max(top, min(ys) * CHUNK),
            min(right, (max(xs) + 1) * CHUNK),
            min(bottom, (max(ys) + 1) * CHUNK),
        )
        seen = box, [id(chunks[key]) for key in keys]
        if moved := seen != self._seen:
            self._seen, self._arrays = seen, [chunks[key] for key in keys]
            self._gather(np.array(keys) * CHUNK, box)
        if self._stamps.animate(time) or moved:
            self._rows: Floats32 = self._stamps.rows.take(self._kinds, axis=0)
            self._rows[:, CORNER.start : CORNER.start + 2] += self._corners
        return self._rows

    def _gather(self, corners: np.ndarray, box: tuple[int, ...]) -> None:
        tiled, stack = self._map, np.array(self._arrays)
        chunk, row, column = stack.nonzero()
        gids, cells = stack[chunk, row, column], corners[chunk] + np.column_stack([column, row])
        inside = ((cells >= box[:2]) & (cells < box[2:])).all(axis=1)
        gids, cells = gids[inside], cells[inside]
        order = np.lexsort((cells * (-1 if tiled.leftwards else 1, -1 if tiled.upwards else 1)).T)
        kinds, self._kinds = np.unique(gids[order], return_inverse=True)
        self._corners = cells[order] * tiled.cell_size
        tiles = [(tile, gid) for gid in kinds.tolist() if (tile := tiled.tile(gid))]
        self._stamps = Stamps(
            [Stamp(tile, tile.fitted(*tiled.box_in_cell(tile, gid), gid)) for tile, gid in tiles], self._pictures
        )
        self._stamps.rows[:, COLOR] = self._grid.layer.tint


class ObjectQuads:
    """The tile and text objects that became no object of the game."""

    def __init__(self, entries: list[TiledObject], pictures: Pictures) -> None:
        tiles = [(entry, entry.tile) for entry in entries if entry.tile]
        texts = [(entry, entry.text) for entry in entries if entry.text]
        self.entries = [entry for entry, _ in (*tiles, *texts)]
        stamps = [Stamp(tile, entry.frame.after(tile.fitted(*entry.box, entry.gid))) for entry, tile in tiles]
        self._stamps = Stamps(stamps, pictures)
        self._texts = quad_rows(len(texts))
        for index, (entry, text) in enumerate(texts):
            self._texts[index] = pictures.text_quad(text, entry.size, entry.frame.after(rectangle(*entry.box)))
        self._opacities = np.array([entry.opacity for entry in self.entries])

    def rows(self, time: float) -> Floats32:
        self._stamps.animate(time)
        rows: Floats32 = np.concatenate([self._stamps.rows, self._texts])
        rows[:, COLOR.stop - 1] = self._opacities
        return rows


def image_rows(layer: Layer, picture: Picture, window: Window, pictures: Pictures) -> Floats32:
    """Along an axis on which it repeats, it covers the window with whole copies."""
    box = [0.0, 0.0, picture.width, picture.height]
    for axis, period in enumerate((picture.width, picture.height)):
        if layer.repeat[axis]:
            first, last = math.floor(window[axis] / period), math.ceil(window[axis + 2] / period)
            box[axis], box[axis + 2] = first * period, (last - first) * period
    row = pictures.quad(picture, rectangle(*box))
    row[COLOR], row[TILING] = layer.tint, (*box[2:], picture.width * layer.repeat[0], picture.height * layer.repeat[1])
    return row[None]


def in_window(rows: Floats32, window: Window) -> np.ndarray:
    across, up = rows[:, ACROSS][:, :2] / 2, rows[:, UP][:, :2] / 2
    middles, halves = rows[:, CORNER][:, :2] + across + up, np.abs(across) + np.abs(up)
    inside: np.ndarray = ((middles + halves >= window[:2]) & (middles - halves <= window[2:])).all(axis=1)
    return inside


def _overhang(tiled: TiledMap) -> float:
    """How far a tile may reach out of its cell."""
    reach = 0.0
    for _, tileset in tiled.tilesets:
        pictures = [tileset.sheet] if tileset.sheet else [tile.picture for tile in tileset.tiles.values()]
        largest = max((max(picture[4:]) for picture in pictures), default=0)
        reach = max(reach, largest - min(tiled.cell_size) + max(map(abs, tileset.offset)))
    return reach

"""Reads a map, with its tile sets, templates and project, and keeps it until one of those files changes."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from jostle.components import JostleError
from jostle.components.limits import MAX_MAP_LAYERS, MAX_OBJECTS, MAX_TILES
from jostle.systems.assets.tiled import values
from jostle.systems.assets.tiled.documents import Table, parse
from jostle.systems.assets.tiled.layer_data import CHUNK, decode, paste
from jostle.systems.assets.tiled.model import (
    TILE_BITS,
    Layer,
    Picture,
    Point,
    Text,
    Tile,
    TiledMap,
    TiledObject,
    Tileset,
)
from jostle.systems.assets.tiled.values import PropertyTypes, flag, number, pair, text, whole
from jostle.systems.base.files import GameFolder, beside
from jostle.systems.base.tables import merged

_KEPT = 16
_maps: dict[tuple[Path, str], TiledMap] = {}
_SHAPES = ("ellipse", "capsule", "point", "polygon", "polyline", "text")
_TOO_LARGE = f"a map holds at most {MAX_TILES:,} cells over all layers, in blocks of {CHUNK} by {CHUNK}. Split it."
_KINDS = {"map": "a map", "tileset": "a tile set", "template": "a template"}


def load_map(folder: GameFolder, path: str) -> TiledMap:
    """Its files are looked at again only after `folder.forget`, so a restart reads nothing."""
    known = folder.loaded.get(f"map:{path}")
    if not isinstance(known, TiledMap):
        known = _maps.pop((folder.root, path), None)
        if known is None or not _is_current(known, folder):
            known = _Reader(folder, path).read()
        folder.loaded[f"map:{path}"] = _maps[folder.root, path] = known
        folder.parts[path] = {*known.files, *known.images}
        if len(_maps) > _KEPT:
            del _maps[next(iter(_maps))]
    return known


def _is_current(tiled: TiledMap, folder: GameFolder) -> bool:
    """An image that was only repainted leaves the map as it is."""
    same = all(_stamp(folder.use(file)) == stamp for file, stamp in tiled.files.items())
    return same and all(_image_size(folder.use(file)) == size for file, size in tiled.images.items())


def _image_size(found: Path) -> tuple[int, int] | None:
    return _measure(found, _stamp(found)) if found.is_file() else None


@lru_cache(maxsize=4096)
def _measure(found: Path, stamp: object) -> tuple[int, int] | None:
    try:
        with Image.open(found, formats=("PNG", "JPEG")) as image:
            return image.size
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None


def _stamp(found: Path) -> tuple[int, int] | None:
    try:
        status = found.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


@contextmanager
def _within(place: str) -> Iterator[None]:
    """Names the place in an error. A file that Tiled did not write may have anything anywhere."""
    try:
        yield
    except JostleError as error:
        raise JostleError(f"{place}: {error}") from None
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)[:100]
        raise JostleError(f"{place}: this is not as Tiled writes it ({cause}). Save it again from Tiled.") from None


class _Reader:
    def __init__(self, folder: GameFolder, path: str) -> None:
        self._folder, self._path = folder, path
        self._files: dict[str, tuple[int, int] | None] = {}
        self._tilesets: dict[str, Tileset] = {}
        self._templates: dict[str, Table] = {}
        self._image_sizes: dict[str, tuple[int, int]] = {}
        self._cells = self._objects = 0
        self._spare_chunks = MAX_TILES // CHUNK**2

    def read(self) -> TiledMap:
        table = self._document(self._path, "map")
        self._types = self._project()
        with _within(f'"{self._path}"'):
            if (orientation := text(table, "orientation")) != "orthogonal":
                if not orientation:
                    raise JostleError("this is not a Tiled map, since it has no orientation. Name the map's file.")
                raise JostleError(
                    f"the map is {orientation[:40]}, and only orthogonal maps are supported. "
                    "In Tiled, make a map whose Orientation is Orthogonal."
                )
            tilesets = [
                (whole(entry, "firstgid", 1), self._tileset(entry, self._path)) for entry in table.get("tilesets", ())
            ]
            order = text(table, "renderorder")
            self._map = tiled = TiledMap(
                whole(table, "width"), whole(table, "height"),
                (number(table, "tilewidth", low=1), number(table, "tileheight", low=1)),
                infinite=flag(table, "infinite"),
                leftwards=order.startswith("left"),
                upwards=order.endswith("up"),
                parallax_origin=pair(table, "parallaxorigin"),
                background=values.color(table, "backgroundcolor"),
                properties=self._types.with_class(table, self._path, text(table, "class")),
                tilesets=sorted(tilesets, key=lambda entry: entry[0]),
                files=self._files,
                images=self._image_sizes,
            )  # fmt: skip
            self._add_layers(table, Layer())
        tiled.extent = (tiled.infinite and _painted(tiled)) or (0, 0, tiled.columns, tiled.rows)
        return tiled

    def _document(self, path: str, kind: str) -> Table:
        self._files[path] = _stamp(self._folder.use(path))
        table = parse(self._folder.read_text(path), path)
        if (found := str(table.get("type", kind))) != kind:
            what = _KINDS.get(found, "something else")
            raise JostleError(f'"{path}" is {what}, where {_KINDS.get(kind, kind)} from Tiled is needed. Name one.')
        return table

    def _project(self) -> PropertyTypes:
        """The nearest one in the map's folder or above it."""
        folder = self._path
        while folder:
            folder = posixpath.dirname(folder.strip("/"))
            for found in sorted(self._folder.locate(folder).glob("*.tiled-project"))[:1]:
                path = posixpath.join(folder, found.name)
                table = self._document(path, "project")
                with _within(f'"{path}"'):
                    return PropertyTypes(table, path)
        return PropertyTypes({}, "")

    def _picture(self, table: Table, file: str) -> Picture:
        """The whole image. Its size is the file's, because the one in the map is stale once the image is edited."""
        path = beside(file, text(table, "image"))
        if path not in self._image_sizes:
            if (size := _image_size(self._folder.find(path))) is None:
                raise JostleError(f'"{path}" is not a readable PNG or JPEG. Export it again.')
            self._image_sizes[path] = size
        clear = values.color(table, "transparentcolor") and f"#{text(table, 'transparentcolor')[-6:]}"
        return Picture(path, clear or None, 0, 0, *self._image_sizes[path])

    def _tileset(self, table: Table, file: str) -> Tileset:
        if not table.get("source"):
            with _within(f'tile set "{text(table, "name")}"'):
                return self._read_tileset(table, file)
        path = beside(file, text(table, "source"))
        if path not in self._tilesets:
            table = self._document(path, "tileset")
            with _within(f'tile set "{path}"'):
                self._tilesets[path] = self._read_tileset(table, path)
        return self._tilesets[path]

    def _read_tileset(self, table: Table, file: str) -> Tileset:
        sheet, columns, rows, margin, spacing = None, 0, 0, whole(table, "margin"), whole(table, "spacing")
        if table.get("image"):
            image = self._picture(table, file)
            width, height = whole(table, "tilewidth", low=1), whole(table, "tileheight", low=1)
            sheet = image._replace(x=margin, y=margin, width=width, height=height)
            columns = max((image.width - margin + spacing) // (width + spacing), 0)
            rows = max((image.height - margin + spacing) // (height + spacing), 0)
        align = text(table, "objectalignment").replace("unspecified", "") or "bottomleft"
        tileset = Tileset(
            text(table, "name"), sheet, columns, columns * rows, spacing,
            offset=pair(table.get("tileoffset", {})),
            alignment=_alignment(align),
            fits_grid=table.get("tilerendersize") == "grid",
            keeps_aspect=table.get("fillmode") == "preserve-aspect-fit",
        )  # fmt: skip
        listed = table.get("tiles", ())
        # Before Tiled 1.2, JSON held them by id.
        entries = [{**entry, "id": id} for id, entry in listed.items()] if isinstance(listed, dict) else listed
        for entry in (entry for entry in entries if entry.get("image")):
            image = self._picture(entry, file)
            width, height = whole(entry, "width", image.width, 1), whole(entry, "height", image.height, 1)
            picture = image._replace(x=whole(entry, "x"), y=whole(entry, "y"), width=width, height=height)
            tileset.tiles[whole(entry, "id")] = Tile(tileset, picture)
        for entry in entries:
            if tile := tileset.tile(whole(entry, "id")):
                with _within(f"tile {entry.get('id')}"):
                    self._describe(tile, entry, file)
        return tileset

    def _describe(self, tile: Tile, table: Table, file: str) -> None:
        tile.class_name = text(table, "type", "class")
        tile.properties = self._types.with_class(table, file, tile.class_name)
        # A tile's shape that is itself a tile has no meaning.
        shapes = table.get("objectgroup", {}).get("objects", ())
        tile.shapes = [self._object({**shape, "gid": 0, "template": ""}, file) for shape in shapes]
        for frame in table.get("animation", ()):
            if (shown := tile.tileset.tile(whole(frame, "tileid"))) is None:
                raise JostleError(f"its animation shows tile {frame['tileid']}, which is missing. Edit the animation.")
            tile.animation.append((shown.picture, max(number(frame, "duration", low=0), 1) / 1000))

    def _add_layers(self, parent: Table, group: Layer) -> None:
        for table in parent.get("layers", ()):
            if len(self._map.layers) == MAX_MAP_LAYERS:
                raise JostleError(f"a map holds at most {MAX_MAP_LAYERS} layers and groups. Merge some.")
            with _within(f'layer "{text(table, "name")}"'):
                layer = self._layer(table, group)
            self._map.layers.append(layer)
            self._add_layers(table, layer)

    def _layer(self, table: Table, group: Layer) -> Layer:
        red, green, blue, alpha = values.color(table, "tintcolor") or (1, 1, 1, 1)
        tint = red, green, blue, alpha * number(table, "opacity", 1, 0, 1)
        (x, y), (across, down) = pair(table, "offset"), pair(table, "parallax", 1)
        layer = Layer(
            (*group.path, text(table, "name")), text(table, "type"), text(table, "class"),
            visible=group.visible and flag(table, "visible", True),
            tint=tuple(outer * own for outer, own in zip(group.tint, tint, strict=True)),
            offset=(group.offset[0] + x, group.offset[1] + y),
            parallax=(group.parallax[0] * across, group.parallax[1] * down),
            properties=self._types.with_class(table, self._path, text(table, "class")),
            by_height=table.get("draworder") != "index",
            repeat=(flag(table, "repeatx"), flag(table, "repeaty")),
            blend_mode=text(table, "mode") or "normal",
        )  # fmt: skip
        if layer.kind == "tilelayer":
            self._fill(layer, table)
        elif layer.kind == "imagelayer" and table.get("image"):
            layer.picture = self._picture(table, self._path)
        for entry in table.get("objects", ()):
            with _within(f"object {text(entry, 'id')}"):
                layer.objects.append(self._object(entry, self._path))
        return layer

    def _fill(self, layer: Layer, table: Table) -> None:
        blocks = table.get("chunks", ()) if self._map.infinite or "chunks" in table else [table]
        for block in blocks:
            columns, rows = whole(block, "width", low=1), whole(block, "height", low=1)
            self._cells += columns * rows
            if self._cells > MAX_TILES:
                raise JostleError(_TOO_LARGE)
            gids = decode(block["data"], text(table, "encoding"), text(table, "compression"), columns, rows)
            for gid in np.unique(gids & TILE_BITS).tolist():
                if gid and self._map.tile(gid) is None:
                    row, column = np.argwhere(gids & TILE_BITS == gid)[0] + pair(block)[::-1]
                    raise JostleError(
                        f"the tile at column {column:.0f}, row {row:.0f} has the gid {gid}, which is in no tile set. "
                        "Tiled marks it in red: erase it, or restore its tile set."
                    )
            left, top = map(int, pair(block))
            self._spare_chunks -= paste(layer.chunks, gids, left, top, self._spare_chunks)
            if self._spare_chunks < 0:
                raise JostleError(_TOO_LARGE)

    def _template(self, path: str) -> Table:
        """Its object, with a gid that counts in this map's tile sets."""
        if path not in self._templates:
            document = self._document(path, "template")
            with _within(f'template "{path}"'):
                table = self._templates[path] = {**document["object"]}
                if gid := whole(table, "gid", high=2**32):
                    source, listed = document["tileset"], self._map.tilesets
                    tileset = self._tileset(source, path)
                    if all(known is not tileset for _, known in listed):
                        ends = (first + max(known.count, max(known.tiles, default=0) + 1) for first, known in listed)
                        listed.append((max(ends, default=1), tileset))
                    first = next(first for first, known in listed if known is tileset)
                    table["gid"] = gid - whole(source, "firstgid", 1) + first
        return self._templates[path]

    def _object(self, own: Table, file: str) -> TiledObject:
        self._objects += 1
        if self._objects > MAX_OBJECTS:
            raise JostleError(f"a map holds at most {MAX_OBJECTS:,} objects. Split it.")
        table, properties = own, self._types.own(own, file)
        if own.get("template"):
            path = beside(file, text(own, "template"))
            base = self._template(path)
            reshaped = any(shape in own for shape in _SHAPES)
            table = {key: value for key, value in base.items() if not (reshaped and key in _SHAPES)} | own
            properties = merged(self._types.own(base, path), properties)
        gid = whole(table, "gid", high=2**32)
        tile = self._map.tile(gid) if gid else None
        if gid and tile is None:
            raise JostleError(f"its gid, {gid & TILE_BITS}, is in no tile set. Delete it, or restore its tile set.")
        class_name = text(table, "type", "class") or (tile.class_name if tile else "")
        inherited = merged(self._types.defaults(class_name), tile.properties if tile else {})
        shape: Any = "tile" if tile else next(filter(table.get, _SHAPES), "rectangle")
        width, height = number(table, "width", low=0), number(table, "height", low=0)
        return TiledObject(
            whole(table, "id"), text(table, "name"), class_name, shape, pair(table),
            size=(width or tile.picture.width, height or tile.picture.height) if tile else (width, height),
            rotation=number(table, "rotation"),
            visible=flag(table, "visible", True),
            opacity=number(table, "opacity", 1, 0, 1),
            points=[pair(point) for point in table[shape]] if shape in ("polygon", "polyline") else [],
            tile=tile,
            gid=gid,
            text=_text(table["text"]) if shape == "text" else None,
            properties=merged(inherited, properties),
            index=self._objects,
        )  # fmt: skip


def _alignment(words: str) -> Point:
    return (1 + ("right" in words) - ("left" in words)) / 2, (1 + ("bottom" in words) - ("top" in words)) / 2


def _text(table: Table) -> Text:
    align = (text(table, "halign") or "left").replace("justify", "left") + (text(table, "valign") or "top")
    color = values.color(table, "color") or (0, 0, 0, 1)
    return Text(
        text(table, "text"), whole(table, "pixelsize", 16, 1, 1000), color, flag(table, "wrap"), _alignment(align)
    )


def _painted(tiled: TiledMap) -> tuple[int, int, int, int] | None:
    corners = []
    for layer in tiled.layers:
        for (x, y), gids in layer.chunks.items():
            cells = np.argwhere(gids)[:, ::-1] + (x * CHUNK, y * CHUNK)
            corners += [cells.min(axis=0), cells.max(axis=0) + 1]
    return (*np.min(corners, axis=0).tolist(), *np.max(corners, axis=0).tolist()) if corners else None

from typing import Annotated, Any

from jostle.components import JostleError
from jostle.components.limits import MAX_TILES
from jostle.components.spatial import Vec
from jostle.components.tilemap import GID
from jostle.systems.assets.tiled.layer_data import CHUNK
from jostle.systems.assets.tiled.model import FLIP_DIAGONAL, FLIP_X, FLIP_Y, TILE_BITS, Layer
from jostle.systems.features.tilemaps.grid import chunk_of
from jostle.systems.features.tilemaps.layers import layers_named, one_layer
from jostle.systems.features.tilemaps.level import Level
from jostle.systems.features.tilemaps.space import to_local, to_world
from jostle.systems.features.tilemaps.system import Tilemaps
from jostle.systems.scripting.functions import Library
from jostle.systems.scripting.marshalling import InLua
from jostle.systems.world.node import Node

tilemap = Library(section="Tile maps", query=True)
Table = Annotated[Any, InLua(annotation="table")]
MaybeTable = Annotated[Any, InLua(annotation="table?")]


def _tile_layer(level: Level, name: str) -> Layer:
    return one_layer(level.tiled, name, level.tilemap.file, "tilelayer")


def _any_layer(level: Level, name: str | None) -> Layer | None:
    return None if name is None else one_layer(level.tiled, name, level.tilemap.file)


@tilemap
def get_tile(maps: Tilemaps, node: Node, /, layer: str, column: int, row: int) -> int:
    """The gid, without its flips. Cells count from 0 at the top left. An empty one, or one off the map, gives 0."""
    level = maps.level_of(node)
    return level.grids[_tile_layer(level, layer)][column, row] & TILE_BITS


@tilemap.using(query=False, options="TileFlips")
def set_tile(
    maps: Tilemaps,
    node: Node,
    /,
    layer: str,
    column: int,
    row: int,
    gid: Annotated[int, GID],
    *,
    flip_x: Annotated[bool, "Mirrors it left to right."] = False,
    flip_y: Annotated[bool, "Mirrors it top to bottom."] = False,
    flip_diagonal: Annotated[bool, "Swaps its axes, before the other flips."] = False,
) -> None:
    """A gid of 0 empties the cell. A tile that `prefabs` lists spawns its prefab instead."""
    level = maps.level_of(node)
    tiled, found, file = level.tiled, _tile_layer(level, layer), level.tilemap.file
    if not (tiled.infinite or (0 <= column < tiled.columns and 0 <= row < tiled.rows)):
        raise JostleError(
            f'Column {column}, row {row} is off "{file}". '
            f"Its columns run from 0 to {tiled.columns - 1}, and its rows from 0 to {tiled.rows - 1}."
        )
    if gid and tiled.tile(gid) is None:
        ranges = ", ".join(f'"{tileset.name}" starts at {first}' for first, tileset in tiled.tilesets[:16])
        raise JostleError(
            f"\"{file}\" has no tile with the gid {gid}. Add a tile's id to its set's first gid: {ranges}."
        )
    grows = gid and chunk_of((column, row)) not in level.grids[found].chunks
    if grows and sum(len(grid.chunks) for grid in level.grids.values()) >= MAX_TILES // CHUNK**2:
        raise JostleError(f"A map holds at most {MAX_TILES:,} cells, in blocks of {CHUNK} by {CHUNK}. Paint less.")
    flips = flip_x * FLIP_X | flip_y * FLIP_Y | flip_diagonal * FLIP_DIAGONAL
    maps.set_tile(level, found, (column, row), gid and gid | flips)


@tilemap
def get_tile_info(maps: Tilemaps, node: Node, /, layer: str, column: int, row: int) -> MaybeTable:
    """A tile's `gid`, `class`, `properties`, `flipX`, `flipY` and `flipDiagonal`, or nil for an empty cell."""
    level = maps.level_of(node)
    gid = level.grids[_tile_layer(level, layer)][column, row]
    return (tile := level.tiled.tile(gid)) and {
        "gid": gid & TILE_BITS,
        "class": tile.class_name,
        "properties": level.resolved(tile.properties),
        "flipX": bool(gid & FLIP_X),
        "flipY": bool(gid & FLIP_Y),
        "flipDiagonal": bool(gid & FLIP_DIAGONAL),
    }


@tilemap
def world_to_tile(maps: Tilemaps, node: Node, /, point: Vec, layer: str | None = None) -> tuple[int, int]:
    """The column and row at a point. Name a layer to allow for its offset."""
    level = maps.level_of(node)
    return level.space.cell_at(to_local(level.node, point), _any_layer(level, layer))


@tilemap
def tile_to_world(maps: Tilemaps, node: Node, /, column: float, row: float, layer: str | None = None) -> Vec:
    """The middle of a cell."""
    level = maps.level_of(node)
    return to_world(level.node, level.space.corner(column + 0.5, row + 0.5, _any_layer(level, layer)))


@tilemap
def get_map_size(maps: Tilemaps, node: Node, /) -> tuple[int, int, int, int]:
    """How many columns and rows it has, then the first of each, which are 0 unless the map is infinite."""
    left, top, right, bottom = maps.level_of(node).tiled.extent
    return right - left, bottom - top, left, top


@tilemap
def get_map_properties(maps: Tilemaps, node: Node, /, layer: str | None = None) -> Table:
    """The custom properties of the map, or of one layer."""
    level = maps.level_of(node)
    return level.resolved((_any_layer(level, layer) or level.tiled).properties)


@tilemap
def get_map_objects(
    maps: Tilemaps, node: Node, /, layer: str | None = None
) -> Annotated[Any, InLua(annotation="table[]")]:
    """Tiled's objects, as the file has them: those of a layer or a group, or all."""
    level = maps.level_of(node)
    tops = [()] if layer is None else [each.path for each in layers_named(level.tiled, layer, level.tilemap.file)]
    return [
        level.describe(each, entry)
        | {"properties": level.resolved(entry.properties)}
        | ({"id": level.ids[entry.id]} if entry.id in level.ids else {})
        for each in level.tiled.layers
        if any(each.path[: len(top)] == top for top in tops)
        for entry in each.objects
    ]

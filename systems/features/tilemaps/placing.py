"""What an object that a map makes keeps of the Tiled object or tile that it came from."""

from jostle.components import MapObject
from jostle.systems.assets.tiled.layer_data import Cell
from jostle.systems.assets.tiled.model import Layer, Properties, Tile, TiledMap, TiledObject
from jostle.systems.features.tilemaps.level import Level, Origin


def tag_object(level: Level, layer: Layer, source: TiledObject, properties: Properties, *, collider: bool) -> MapObject:
    return MapObject(
        layer=layer.name,
        properties=level.resolved(properties),
        size=level.space.size(source.box[2:]),
        points=level.space.points(source, layer),
        gid=source.gid,
        collider=collider,
    )


def origin_of(level: Level, layer: Layer, source: TiledObject) -> Origin:
    width, height = source.box[2:]
    return Origin(
        level, layer, (-width / 2, -height / 2, width, height), rank_of(layer, source), source.opacity * source.visible
    )


def rank_of(layer: Layer, source: TiledObject) -> tuple[float, ...]:
    return source.position[1] if layer.by_height else 0.0, source.index


def tile_as_object(tiled: TiledMap, tile: Tile, gid: int, cell: Cell) -> TiledObject:
    left, top, width, height = tiled.box_in_cell(tile, gid)
    (u, v), (cell_width, cell_height) = tile.tileset.alignment, tiled.cell_size
    position = cell[0] * cell_width + left + u * width, cell[1] * cell_height + top + v * height
    return TiledObject(
        class_name=tile.class_name, shape="tile", position=position, size=(width, height), tile=tile, gid=gid,
        properties=tile.properties,
    )  # fmt: skip

"""Whether a tilemap component fits its file."""

from collections.abc import Iterator

from jostle.components import FieldError, JostleError, Tilemap
from jostle.components.schema.field_types import suggest
from jostle.components.tilemap import ROLES
from jostle.systems.assets.tiled.model import TiledMap
from jostle.systems.assets.tiled.reader import load_map
from jostle.systems.base.files import GameFolder
from jostle.systems.features.tilemaps.layers import layers_named, names_for


def check(tilemap: Tilemap, folder: GameFolder) -> TiledMap:
    """Refuses a file that cannot be read, and the names of layers that it lacks."""
    field = "file"
    try:
        tiled = load_map(folder, tilemap.file)
        for field in ROLES:
            for name in getattr(tilemap, field):
                if all(layer.kind == "imagelayer" for layer in layers_named(tiled, name, tilemap.file)):
                    raise JostleError(f'"{name}" is an image layer, which has no shapes. Draw them on an object layer.')
    except JostleError as error:
        raise FieldError(str(error), field) from None
    return tiled


def warnings_for(tilemap: Tilemap, tiled: TiledMap) -> Iterator[str]:
    """An unused key of `prefabs` is not refused, because several levels may share one table."""
    for layer in tiled.layers:
        if layer.blend_mode != "normal":
            yield (
                f'"{tilemap.file}": layer "{layer.name}" is drawn without its blend mode, {layer.blend_mode[:40]}. '
                "In Tiled, set it to Normal, and use opacity or a tint."
            )
    known = {name: None for layer in tiled.layers for name in names_for(layer)}
    known |= {entry.class_name: None for layer in tiled.layers for entry in layer.objects}
    known |= {tile.class_name: None for _, tileset in tiled.tilesets for tile in tileset.tiles.values()}
    for key in (key for key in tilemap.prefabs if key not in known):
        yield f'tilemap.prefabs: "{tilemap.file}" has no class or layer "{key}". {suggest(key, filter(None, known))}'

"""Finds a map's layers by the names that a scene or a script gives."""

from collections.abc import Iterator

from jostle.components import JostleError, Tilemap
from jostle.components.schema.field_types import suggest
from jostle.components.tilemap import ROLES
from jostle.systems.assets.tiled.model import Layer, TiledMap

_KINDS = {"tilelayer": "a tile layer", "objectgroup": "an object layer", "imagelayer": "an image layer"}


def names_for(layer: Layer) -> Iterator[str]:
    """Those that select it, nearest first: its own path and name, then each of its groups'."""
    for depth in range(len(layer.path), 0, -1):
        yield from ("/".join(layer.path[:depth]), layer.path[depth - 1])


def role_of(layer: Layer, tilemap: Tilemap) -> str | None:
    return next((role for name in names_for(layer) for role in ROLES if name in getattr(tilemap, role)), None)


def prefab_for(layer: Layer, class_name: str, tilemap: Tilemap) -> str | None:
    return (
        next(filter(None, map(tilemap.prefabs.get, (class_name, *names_for(layer)))), None) if tilemap.prefabs else None
    )


def layers_named(tiled: TiledMap, name: str, file: str) -> list[Layer]:
    """A whole path wins over the bare name of a layer in a group."""
    found = [layer for layer in tiled.layers if "/".join(layer.path) == name]
    if not (found := found or [layer for layer in tiled.layers if layer.name == name]):
        names = list(dict.fromkeys(layer.name for layer in tiled.layers))
        hint = suggest(name, names)
        listing = ", ".join(f'"{name}"' for name in names[:40]) or "none"
        raise JostleError(
            f'"{file}" has no layer "{name}". {hint + " " if hint.endswith("?") else ""}Its layers: {listing}.'
        )
    return found


def one_layer(tiled: TiledMap, name: str, file: str, kind: str | None = None) -> Layer:
    named = layers_named(tiled, name, file)
    found = [layer for layer in named if kind in (None, layer.kind)]
    if not found:
        raise JostleError(f'"{name}" is {_KINDS.get(named[0].kind, "a group")}. Name {_KINDS[str(kind)]}.')
    if len(found) > 1:
        paths = ", ".join(f'"{"/".join(layer.path)}"' for layer in found)
        raise JostleError(f'"{file}" has several layers called "{name}": {paths}. Give its path, or rename one.')
    return found[0]

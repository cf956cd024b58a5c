"""One object's map in play."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

from jostle.components import Tilemap
from jostle.systems.assets.tiled.layer_data import Cell
from jostle.systems.assets.tiled.model import Layer, ObjectReference, TiledMap, TiledObject
from jostle.systems.features.tilemaps.grid import Grid, gid_in
from jostle.systems.features.tilemaps.space import Space
from jostle.systems.world.node import Node


@dataclass(eq=False)
class Level:
    """A saved file, or a change to the component, makes a new one."""

    node: Node
    tilemap: Tilemap
    """A copy, as it was built from."""
    space: Space
    grids: dict[Layer, Grid] = field(default_factory=dict)
    edits: dict[tuple[Layer, Cell], int] = field(default_factory=dict)
    """The cells that differ from the file."""
    digest: int = 0
    """Of the edits, in any order, so that hashing does not cost more as they grow."""
    ids: dict[int, str] = field(default_factory=dict)
    """Of the object that each Tiled object became."""
    taken: set[TiledObject] = field(default_factory=set)
    """The Tiled objects that became objects of the game, and so are no longer the map's to draw."""
    objects: dict[int, tuple[Layer, TiledObject]] = field(default_factory=dict)
    """By Tiled's id."""

    def __post_init__(self) -> None:
        layers = self.tiled.layers
        self.grids = {layer: Grid(layer) for layer in layers if layer.kind == "tilelayer"}
        self.objects = {entry.id: (layer, entry) for layer in layers for entry in layer.objects}

    @property
    def tiled(self) -> TiledMap:
        return self.space.tiled

    def write(self, layer: Layer, cell: Cell, gid: int) -> None:
        self.grids[layer][cell] = gid
        if (old := self.edits.pop((layer, cell), None)) is not None:
            self.digest ^= _digest(layer, cell, old)
        if gid != gid_in(layer.chunks, cell):
            self.edits[layer, cell] = gid
            self.digest ^= _digest(layer, cell, gid)

    def resolved(self, value: Any) -> Any:
        """A copy of custom properties. A reference gives the id of what its object became, or else its place."""
        if isinstance(value, dict):
            return {name: found for name, entry in value.items() if (found := self.resolved(entry)) is not None}
        if isinstance(value, list):
            return list(map(self.resolved, value))
        if isinstance(value, ObjectReference):
            return self.ids.get(value) or (self.describe(*self.objects[value]) if value in self.objects else None)
        return value

    def describe(self, layer: Layer, entry: TiledObject) -> dict[str, Any]:
        space = self.space
        return {
            "name": entry.name,
            "class": entry.class_name,
            "layer": layer.name,
            "shape": entry.shape,
            "position": dict(zip("xyz", space.pose(entry, layer)[0], strict=True)),
            "rotation": -entry.rotation + 0.0,
            "size": dict(zip("xy", space.size(entry.box[2:]), strict=True)),
            "points": [dict(zip("xyz", point, strict=True)) for point in space.points(entry, layer)],
        }


@dataclass
class MapState:
    level: Level = field(compare=False)
    digest: int = 0


@dataclass(eq=False)
class Origin:
    """On each object that a map made."""

    level: Level
    layer: Layer
    box: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)
    """Where its tile is drawn: the left, top, width and height, in pixels from the object."""
    rank: tuple[float, ...] = ()
    """Its place in its layer's drawing order."""
    opacity: float = 1.0


def _digest(layer: Layer, cell: Cell, gid: int) -> int:
    return int.from_bytes(hashlib.blake2b(ascii((layer.path, cell, gid)).encode(), digest_size=8).digest())

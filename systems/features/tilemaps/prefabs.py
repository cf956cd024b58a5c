"""The prefabs that a map's objects and tiles become."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from jostle.components import JostleError, MapObject
from jostle.components.blueprint import Blueprint
from jostle.components.limits import MIN_SIZE
from jostle.components.script import scripts_in
from jostle.systems.assets.tiled.layer_data import CHUNK, Cell
from jostle.systems.assets.tiled.model import Layer, TiledObject
from jostle.systems.base import vectors
from jostle.systems.base.tables import merged
from jostle.systems.features.tilemaps.layers import prefab_for
from jostle.systems.features.tilemaps.level import Level, Origin
from jostle.systems.features.tilemaps.placing import origin_of, tag_object, tile_as_object
from jostle.systems.world.node import Node
from jostle.systems.world.spawning import Spawner
from jostle.systems.world.world import World

Key = tuple[tuple[str, ...], int | Cell]
"""A layer's path, and an object's id or a cell."""
_OWN_LOOKS = ("sprite", "model", "material")
_SIZED = ("shape", "water")


class _Wanted(NamedTuple):
    prefab: str
    layer: Layer
    source: TiledObject


class Prefabs:
    def __init__(self, world: World, spawner: Spawner) -> None:
        self._world, self._spawner = world, spawner
        self._made: dict[Key, tuple[object, Node]] = {}
        """Each with what the file said of it."""
        self._extra: list[Node] = []
        """Those that `setTile` made."""

    def build(self, level: Level) -> None:
        """After a reload, an object that the save did not change plays on, or stays destroyed."""
        old, self._made = self._made, {}
        kept: list[tuple[Node, _Wanted]] = []
        fresh: dict[Key, tuple[object, _Wanted]] = {}
        for key, wanted in self._wanted(level):
            while key in fresh or key in self._made:
                key = (*key[0], ""), key[1]  # Layers may share a name, and old maps give objects no ids.
            source = wanted.source
            facts = wanted.prefab, level.describe(wanted.layer, source), source.properties, source.gid
            if key in old and old[key][0] == facts:
                _, node = self._made[key] = old.pop(key)
                level.ids[source.id] = node.id
                kept += [(node, wanted)] if node.alive else []
            else:
                fresh[key] = facts, wanted
        for _, node in old.values():
            self._world.destroy(node)
        nodes = self._create(level, [wanted for _, wanted in fresh.values()])
        self._made.update((key, (facts, node)) for (key, (facts, _)), node in zip(fresh.items(), nodes, strict=True))
        for node, wanted in kept:
            self._relink(node, level, wanted)
        layers = {layer.path: layer for layer in level.grids}
        for node in self._extra:
            if (origin := node.get_state(Origin)) and origin.layer.path in layers:
                origin.level, origin.layer = level, layers[origin.layer.path]

    def _relink(self, node: Node, level: Level, wanted: _Wanted) -> None:
        """What its properties refer to may have moved, or have been made anew."""
        node.set_state(origin_of(level, wanted.layer, wanted.source))
        if tag := node.get(MapObject):
            new = level.resolved(wanted.source.properties)
            if changed := {name: value for name, value in new.items() if tag.properties.get(name) != value}:
                tag.properties = {**tag.properties, **changed}
                for script in scripts_in(node.components.get("script")):
                    script.properties = {**script.properties, **changed}

    def add_tile(self, level: Level, layer: Layer, cell: Cell, gid: int) -> bool:
        """False if the tile is none that becomes a prefab."""
        tile = level.tiled.tile(gid)
        if tile is None or not (name := prefab_for(layer, tile.class_name, level.tilemap)):
            return False
        made = self._create(level, [_Wanted(name, layer, tile_as_object(level.tiled, tile, gid, cell))])
        self._extra = [node for node in (*self._extra, *made) if node.alive]
        return True

    def clear(self) -> None:
        for node in (*(node for _, node in self._made.values()), *self._extra):
            self._world.destroy(node)
        self._made, self._extra = {}, []

    def _wanted(self, level: Level) -> Iterator[tuple[Key, _Wanted]]:
        """Takes the tiles that it gives out of their layers."""
        tiled, tilemap, count = level.tiled, level.tilemap, 0
        for layer in tiled.layers if tilemap.prefabs else ():
            for source in layer.objects:
                if name := prefab_for(layer, source.class_name, tilemap):
                    level.taken.add(source)
                    yield (layer.path, source.id), _Wanted(name, layer, source)
            for (x, y), gids in layer.chunks.items():
                for gid in np.unique(gids).tolist():
                    if (tile := tiled.tile(gid)) and (name := prefab_for(layer, tile.class_name, tilemap)):
                        chunks = level.grids[layer].chunks
                        chunks[x, y] = np.where(gids == gid, 0, chunks[x, y])
                        self._world.check_room(count := count + int((gids == gid).sum()))
                        for row, column in np.argwhere(gids == gid).tolist():
                            cell = x * CHUNK + column, y * CHUNK + row
                            yield (layer.path, cell), _Wanted(name, layer, tile_as_object(tiled, tile, gid, cell))

    def _create(self, level: Level, wanted: list[_Wanted]) -> list[Node]:
        if not wanted:
            return []
        self._spawner.check_parent(level.node.id)
        instances, count = [], 0
        for name, _, source in wanted:
            instances.append(entries := self._spawner.instance(name))
            self._world.check_room(count := count + len(entries))
            level.ids[source.id] = str(entries[0].identity.id)
        level.ids.pop(0, None)
        for entries, each in zip(instances, wanted, strict=True):
            try:
                _fit(entries[0], level, each.layer, each.source)
            except JostleError as error:
                raise JostleError(f'layer "{each.layer.name}", as the prefab "{each.prefab}": {error}') from None
        self._spawner.create([entry for entries in instances for entry in entries])
        nodes = [self._world.nodes[str(entries[0].identity.id)] for entries in instances]
        for node, each in zip(nodes, wanted, strict=True):
            node.set_state(origin_of(level, each.layer, each.source))
            self._world.notify(node, MapObject.key)
        return nodes


def _fit(top: Blueprint, level: Level, layer: Layer, source: TiledObject) -> None:
    """The prefab's own position and rotation count from the Tiled object's."""
    (position, rotation), transform = level.space.pose(source, layer), top.transform
    pose = vectors.compose((*position, *rotation), (*transform.position, *transform.rotation))
    transform.__dict__.update(parent=level.node.id, position=pose[:3], rotation=pose[3:])
    top.identity.name = source.name or top.identity.name
    top.identity.tags = tuple(dict.fromkeys(filter(None, (*top.identity.tags, *layer.path, source.class_name))))
    tag = tag_object(level, layer, source, source.properties, collider=False)
    held: dict[str, Any] = {getattr(component, "key", ""): component for component in top.components}
    if held.keys() & _OWN_LOOKS:
        tag.gid = 0
    for script in scripts_in(held.get("script")):
        script.properties = merged(script.properties, tag.properties)
    for component in filter(None, map(held.get, _SIZED)) if min(tag.size) >= MIN_SIZE else ():
        if "size" in component.fields and "size" not in vars(component):
            component.size = (*tag.size, 1.0)[: len(component.size)]
    top.components.append(tag)

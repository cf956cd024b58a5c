"""Keeps each map's level, colliders and prefabs in step with its component and its files."""

from collections.abc import Sequence
from typing import NamedTuple

import esper

from jostle.components import Body, Collider, FieldError, JostleError, Tilemap, WindowSettings
from jostle.components.blueprint import Blueprint
from jostle.components.schema.field_types import ObjectError, suggest
from jostle.components.spatial import Vec
from jostle.systems.assets.tiled.layer_data import Cell
from jostle.systems.assets.tiled.model import Layer, TiledMap
from jostle.systems.base import vectors
from jostle.systems.features.tilemaps.checks import check, warnings_for
from jostle.systems.features.tilemaps.colliders import Colliders, is_carried
from jostle.systems.features.tilemaps.grid import gid_in
from jostle.systems.features.tilemaps.level import Level, MapState, Origin
from jostle.systems.features.tilemaps.prefabs import Prefabs
from jostle.systems.features.tilemaps.space import Space, to_world
from jostle.systems.geometry.placed import Bounds
from jostle.systems.physics.solid import union
from jostle.systems.world.app import App
from jostle.systems.world.node import Node
from jostle.systems.world.spawning import Spawner


class _Built(NamedTuple):
    level: Level
    colliders: Colliders
    prefabs: Prefabs
    inputs: tuple[object, ...]
    """All that it was built from."""


class Tilemaps(esper.Processor):
    def __init__(self, app: App) -> None:
        self._app, self._spawner = app, app[Spawner]
        self._world = world = app.world
        self._built: dict[Node, _Built] = {}
        self._changed, self._destroyed = world.watch(Tilemap.key), world.watch("destroyed")
        self._reconfigured = world.watch("collider", "body", "identity")
        self._busy = False
        world.vetoes.append(self._check_new)
        world.checks.setdefault(Tilemap.key, []).append(self._check_change)
        world.after_batch.append(self._after_batch)

    def process(self, dt: float) -> None:
        self._changed.update((node, None) for node in self._reconfigured.drain() if node in self._built)
        for node, built in self._built.items():
            if built.level.space.pixels_per_unit != self._app[WindowSettings].pixels_per_unit:
                self._changed[node] = None
        self.refresh()
        for built in self._built.values():
            built.colliders.update()

    def refresh(self, *, strict: bool = False) -> None:
        """In play, a map that cannot be built is a warning, and the game goes on with the one that it had."""
        if self._busy:
            return
        self._busy = True
        try:
            while self._changed:
                for node in self._changed.drain():
                    is_new = node not in self._built
                    try:
                        self._build(node)
                    except JostleError as error:
                        if strict and is_new:
                            raise ObjectError(node.id, error) from None
                        self._world.journal.warn(f'"{node.id}" cannot take in its map. {error}')
        finally:
            self._busy = False

    def level_of(self, node: Node) -> Level:
        """A collider or a prefab that a map made stands for that map."""
        self.refresh()
        origin = node.get_state(Origin)
        if built := self._built.get(node) or (origin and self._built.get(origin.level.node)):
            return built.level
        raise JostleError(f'"{node.id}" is not a tile map. Give it a tilemap component: tilemap = {{ file = "..." }}.')

    def set_tile(self, level: Level, layer: Layer, cell: Cell, gid: int) -> None:
        _, colliders, prefabs, _ = self._built[level.node]
        if prefabs.add_tile(level, layer, cell, gid) or (old := level.grids[layer][cell]) == gid:
            return
        level.write(layer, cell, gid)
        level.node.held[MapState].digest = level.digest
        colliders.note_change(layer, cell, old, gid)

    def extent(self, node: Node) -> tuple[Vec, Vec] | None:
        """In the object's frame, and scaled."""
        if (state := node.get_state(MapState)) is None:
            return None
        (left, top, right, bottom), space = state.level.tiled.extent, state.level.space
        return vectors.times(space.corner(left, bottom), node.scale), vectors.times(
            space.corner(right, top), node.scale
        )

    def bounds(self, node: Node) -> Bounds | None:
        if (state := node.get_state(MapState)) is None:
            return None
        edges, space = state.level.tiled.extent, state.level.space
        corners = [to_world(node, space.corner(column, row)) for column in edges[::2] for row in edges[1::2]]
        return union([(corner, corner) for corner in corners])

    def _read(self, tilemap: Tilemap) -> TiledMap:
        for key, name in tilemap.prefabs.items():
            if name not in self._spawner.prefabs:
                raise FieldError(f'There is no prefab "{name}". {suggest(name, self._spawner.prefabs)}', "prefabs", key)
        return check(tilemap, self._world.folder)

    def _check_new(self, entries: Sequence[Blueprint]) -> None:
        for entry in entries:
            for component in entry.components:
                if isinstance(component, Tilemap):
                    try:
                        self._read(component)
                    except FieldError as error:
                        raise ObjectError(entry.identity.id, error.within(Tilemap.key)) from None

    def _check_change(self, tilemap: Tilemap, node: Node | None) -> None:
        if node is not None:
            self._read(tilemap)

    def _after_batch(self) -> None:
        """A map's children exist as soon as it does. Destroying the collider of some tiles erases them."""
        for node in (gone := self._destroyed.drain()):
            self._built.pop(node, None)
        for node in gone:
            for level, colliders, _, _ in list(self._built.values()):
                if tiles := colliders.nodes.pop(node, None):
                    for row, start, end, _ in tiles.runs():
                        for column in range(start, end):
                            self.set_tile(level, tiles.layer, (column, row), 0)
        if not gone and any(node not in self._built for node in self._changed):
            self.refresh(strict=True)

    def _build(self, node: Node) -> None:
        old, tilemap = self._built.get(node), node.get(Tilemap)
        if tilemap is None or node.doomed or not node.alive:
            if old and node.alive:
                old.colliders.clear()
                old.prefabs.clear()
                node.drop_state(MapState)
            self._built.pop(node, None)
            return
        space, collider = Space(self._read(tilemap), self._app[WindowSettings].pixels_per_unit), node.get(Collider)
        inputs = space, tilemap.to_table(), collider and collider.to_table(), is_carried(node), node.identity.tags
        if old and old.inputs == inputs:
            return
        _refuse_loop(node, tilemap)
        for warning in warnings_for(tilemap, space.tiled):
            self._world.journal.warn(f'"{node.id}": {warning}')
        if (body := node.get(Body)) and body.motion == "dynamic":
            self._world.journal.warn(f'"{node.id}" is a tile map, which no force moves. Make its body kinematic.')
        level = Level(node, tilemap.copy(), space)
        prefabs = old.prefabs if old else Prefabs(self._world, self._spawner)
        colliders = Colliders(self._world, self._spawner, level)
        self._built[node] = _Built(level, colliders, prefabs, inputs)
        node.set_state(MapState(level))
        if old:
            old.colliders.clear()
            if old.level.tilemap.file != tilemap.file:
                prefabs.clear()
        try:
            prefabs.build(level)
        finally:
            # The ground must stay, even if a saved file has an object that cannot be spawned.
            colliders.build()
        if old and old.level.tilemap.file == tilemap.file:
            self._keep_edits(old.level, level)
            colliders.update()

    def _keep_edits(self, old: Level, new: Level) -> None:
        """What play changed stays, unless the save changed the same cell."""
        layers = {layer.path: layer for layer in new.grids}
        for (layer, cell), gid in old.edits.items():
            same = (twin := layers.get(layer.path)) and gid_in(twin.chunks, cell) == gid_in(layer.chunks, cell)
            if twin and same and (not gid or new.tiled.tile(gid)):
                self.set_tile(new, twin, cell, gid)


def _refuse_loop(node: Node, tilemap: Tilemap) -> None:
    while (origin := node.get_state(Origin)) is not None:
        if origin.level.tilemap.file == tilemap.file:
            raise JostleError(f'"{tilemap.file}" spawns a prefab that holds the same map. Break the cycle.')
        node = origin.level.node

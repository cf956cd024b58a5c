"""The children that collide for a map.

A solid layer has one for each class of tile in each block, so a change rebuilds no more than that. A block is a chunk,
or some rows of a crowded one. Other tile layers have one for each region, and object layers one for each object.
"""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import accumulate, chain
from typing import NamedTuple

from jostle.components import Body, Collider, Identity, JostleError, MapObject, Transform
from jostle.components.blueprint import Blueprint
from jostle.components.limits import MAX_MAP_SHAPES
from jostle.systems.assets.tiled.layer_data import CHUNK, Cell
from jostle.systems.assets.tiled.model import Layer, TiledObject
from jostle.systems.features.tilemaps.grid import chunk_of
from jostle.systems.features.tilemaps.layers import prefab_for, role_of
from jostle.systems.features.tilemaps.level import Level, Origin
from jostle.systems.features.tilemaps.merging import Footprints, Run, Shapes, rejoined
from jostle.systems.features.tilemaps.outlines import Surface, outlines_of
from jostle.systems.features.tilemaps.placing import origin_of, tag_object
from jostle.systems.features.tilemaps.regions import Region, Regions
from jostle.systems.features.tilemaps.rules import Outlines
from jostle.systems.world.node import Node
from jostle.systems.world.spawning import Spawner
from jostle.systems.world.world import World

_BLOCK_SHAPES, _LEAST_ROWS = 64, 4
"""A chunk with more shapes in the file is cut into blocks of fewer rows."""


class _Block(NamedTuple):
    layer: Layer
    chunk: Cell
    rows: range
    class_name: str


class Tiles(NamedTuple):
    """Those that one collider stands for."""

    layer: Layer
    runs: Callable[[], list[Run]]


class _Plan(NamedTuple):
    entry: Blueprint
    origin: Origin
    outlines: Outlines
    tiles: Tiles | None = None


class Colliders:
    def __init__(self, world: World, spawner: Spawner, level: Level) -> None:
        self._world, self._spawner, self._level = world, spawner, level
        self._roles = {layer: role for layer in level.tiled.layers if (role := role_of(layer, level.tilemap))}
        self._footprints = {
            layer: Footprints(level.tiled, grid) for layer, grid in level.grids.items() if layer in self._roles
        }
        self._regions = {
            layer: Regions(footprints, across_rows=self._roles[layer] == "triggers")
            for layer, footprints in self._footprints.items()
            if self._roles[layer] != "solid"
        }
        self._blocks: dict[_Block, Node] = {}
        self._shape_counts: dict[tuple[Layer, Cell], int] = {}
        self._stale = {layer: dict.fromkeys(layer.chunks) for layer in self._regions}
        """The chunks that changed since the last `update`."""
        self.nodes: dict[Node, Tiles | None] = {}
        # Ids come first, because custom properties refer to them.
        self._objects = [
            (layer, entry, self._new_id(layer))
            for layer in self._roles
            for entry in layer.objects
            if not prefab_for(layer, entry.class_name, level.tilemap)
        ]
        level.ids.update((entry.id, id) for _, entry, id in self._objects)
        level.taken.update(entry for _, entry, _ in self._objects)

    def build(self) -> None:
        plans = [self._plan_object(*planned) for planned in self._objects]
        of_objects = (len(plan.outlines.shapes()[0]) for plan in plans)
        of_tiles = (
            self._shape_counts.setdefault((layer, chunk), sum(map(footprints.count, footprints.runs(chunk))))
            for layer, footprints in self._footprints.items()
            for chunk in layer.chunks
        )
        if any(count > MAX_MAP_SHAPES for count in accumulate(chain(of_objects, of_tiles))):
            raise JostleError(
                f'"{self._level.tilemap.file}" has more than {MAX_MAP_SHAPES:,} shapes that collide. '
                "List fewer layers, or split the map."
            )
        self._create(plans)
        self._refresh_blocks(
            self._block_at(layer, chunk, row, name)
            for layer, footprints in self._footprints.items()
            if layer not in self._regions
            for chunk in layer.chunks
            for row, name in dict.fromkeys(
                (run.row - run.row % _LEAST_ROWS, footprints.class_of(run)) for run in footprints.runs(chunk)
            )
        )
        self.update()

    def note_change(self, layer: Layer, cell: Cell, *gids: int) -> None:
        """The gids are the cell's, before and after."""
        chunk = chunk_of(cell)
        if layer in self._regions:
            self._stale.setdefault(layer, {})[chunk] = None
        elif (footprints := self._footprints.get(layer)) and len(
            numbers := [*dict.fromkeys(map(footprints.number, gids))]
        ) > 1:
            names = (footprints.all[number].class_name for number in numbers if number)
            self._refresh_blocks(self._block_at(layer, chunk, cell[1], name) for name in names)

    def update(self) -> None:
        stale, self._stale = self._stale, {}
        for layer, chunks in stale.items():
            new = []
            for region in self._regions[layer].update(chunks):
                if region.node is None or region.node.doomed:
                    new += [region] if region.by_chunk else []
                elif region.by_chunk:
                    self._world.notify(region.node, MapObject.key)
                else:
                    self._discard([region.node])
            for region, node in zip(new, self._create([self._plan_region(layer, each) for each in new]), strict=True):
                region.node = node

    def clear(self) -> None:
        self._discard(list(self.nodes))

    def _block_at(self, layer: Layer, chunk: Cell, row: int, class_name: str) -> _Block:
        height, count = CHUNK, self._shape_counts.get((layer, chunk), 0)
        while height > _LEAST_ROWS and count * height > _BLOCK_SHAPES * CHUNK:
            height //= 2
        return _Block(layer, chunk, range(top := row - row % height, top + height), class_name)

    def _refresh_blocks(self, keys: Iterable[_Block]) -> None:
        new = []
        for key in dict.fromkeys(keys):
            if key in self._blocks and not self._blocks[key].doomed:
                self._world.notify(self._blocks[key], MapObject.key)
            else:
                new.append(key)
        if new:
            self._blocks.update(zip(new, self._create([self._plan_block(*key) for key in new]), strict=True))

    def _discard(self, nodes: Iterable[Node]) -> None:
        """They would otherwise collide until the end of the step."""
        for node in nodes:
            del self.nodes[node]
            node.drop_state(Outlines)
            node.drop_state(Origin)
            self._world.notify(node, MapObject.key)
            self._world.destroy(node)

    def _new_id(self, layer: Layer) -> str:
        return self._world.unused_id(f"{self._level.node.id}/{layer.name}"[:900])

    def _plan_block(self, layer: Layer, chunk: Cell, rows: range, class_name: str) -> _Plan:
        tiles = Tiles(layer, partial(self._footprints[layer].runs_in, chunk, rows, class_name))
        merged, middle = self._footprints[layer].merged, ((chunk[0] + 0.5) * CHUNK, (rows.start + rows.stop) / 2)
        return self._plan_tiles(tiles, lambda: [merged(tiles.runs())], class_name, *middle)

    def _plan_region(self, layer: Layer, region: Region) -> _Plan:
        rows, starts, ends, _ = zip(*region.runs(), strict=True)
        column, row = (min(starts) + max(ends)) / 2, (min(rows) + max(rows) + 1) / 2
        by_chunk = partial(region.shapes, self._footprints[layer])
        # A body could snag where a ledge's chunks meet.
        shapes = by_chunk if self._roles[layer] == "triggers" else lambda: [rejoined(chain(*by_chunk()))]
        return self._plan_tiles(Tiles(layer, region.runs), shapes, region.class_name, column, row)

    def _plan_tiles(
        self, tiles: Tiles, shapes: Callable[[], list[Shapes]], class_name: str, column: float, row: float
    ) -> _Plan:
        level, layer = self._level, tiles.layer
        entry = self._blueprint(layer, self._new_id(layer), "", class_name)
        entry.transform.__dict__["position"] = level.space.corner(column, row, layer)
        entry.components.append(MapObject(layer=layer.name, properties=level.resolved(layer.properties), collider=True))
        width, height = level.tiled.cell_size
        outlines = Outlines(shapes, (column * width, row * height), level.space.pixels_per_unit)
        return _Plan(entry, Origin(level, layer), outlines, tiles)

    def _plan_object(self, layer: Layer, source: TiledObject, id: str) -> _Plan:
        entry, properties = (
            self._blueprint(layer, id, source.name, source.class_name),
            layer.properties | source.properties,
        )
        entry.transform.position, entry.transform.rotation = self._level.space.pose(source, layer)
        entry.components.append(tag_object(self._level, layer, source, properties, collider=True))
        surface = Surface().under(properties)
        shapes = [(outline, surface) for outline in outlines_of(source)]
        outlines = Outlines(lambda: [shapes], source.middle, self._level.space.pixels_per_unit)
        return _Plan(entry, origin_of(self._level, layer, source), outlines)

    def _blueprint(self, layer: Layer, id: str, name: str, class_name: str) -> Blueprint:
        node, role = self._level.node, self._roles[layer]
        collider = (node.get(Collider) or Collider()).copy()
        collider.__dict__.update(trigger=role == "triggers", one_way=role == "one_way")
        tags = tuple(dict.fromkeys(filter(None, (*layer.path, class_name, *node.identity.tags))))
        components = [collider, Body(motion="kinematic")] if is_carried(node) else [collider]
        return Blueprint(
            Identity(id=id, name=name or layer.name or None, tags=tags), Transform(parent=node.id), components
        )

    def _create(self, plans: list[_Plan]) -> list[Node]:
        if not plans:
            return []
        self._world.check_room(len(plans))
        nodes = self._spawner.create([plan.entry for plan in plans])
        for node, plan in zip(nodes, plans, strict=True):
            node.set_state(plan.origin)
            node.set_state(plan.outlines)
            self.nodes[node] = plan.tiles
        self._world.notify_all(nodes, MapObject.key)
        return nodes


def is_carried(node: Node | None) -> bool:
    """Whether a dynamic body moves the map. Its colliders would otherwise each become one, and fall apart."""
    while node is not None and not (body := node.get(Body)):
        node = node.parent
    return node is not None and body is not None and body.motion == "dynamic"

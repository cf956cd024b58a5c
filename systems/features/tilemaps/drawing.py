"""Draws maps: one batch of quads for each layer, of only what is in view."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from PIL import Image

from jostle.components import MapObject, Material, Tilemap, WindowSettings
from jostle.components.limits import MAX_COORDINATE
from jostle.components.spatial import ONE, Pose
from jostle.systems.assets.tiled.model import Layer
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.base.viewpoint import View
from jostle.systems.features.tilemaps.followers import Followers
from jostle.systems.features.tilemaps.layer_quads import ObjectQuads, TileQuads, Window, image_rows, in_window
from jostle.systems.features.tilemaps.level import Level, MapState, Origin
from jostle.systems.features.tilemaps.pictures import Pictures
from jostle.systems.features.tilemaps.placing import rank_of
from jostle.systems.rendering import quads
from jostle.systems.rendering.instances import DEFAULT_MATERIAL, Instance, is_visible
from jostle.systems.rendering.interpolation import Interpolator
from jostle.systems.rendering.meshes import Floats32
from jostle.systems.rendering.plugin import RenderPlugin
from jostle.systems.rendering.quads import Quads
from jostle.systems.rendering.textures import texture_of
from jostle.systems.world.app import App
from jostle.systems.world.node import Node
from jostle.systems.world.world import World

_WHITE = texture_of(Image.new("RGBA", (4, 4), "white"))
_HORIZON = 20_000.0
"""In pixels: how far a map is drawn along a ray that never meets it."""


class TilemapDrawing(RenderPlugin):
    keys = (MapObject.key,)

    def __init__(self, app: App, interpolator: Interpolator) -> None:
        super().__init__(app, interpolator)
        self._maps: dict[Level, _MapQuads] = {}
        self._saved = app.world.watch(Tilemap.key)
        self._restyled = app.world.watch(MapObject.key, Material.key)

    def instances(self, node: Node) -> list[Instance] | None:
        return [] if (tag := node.get(MapObject)) and tag.gid and node.get_state(Origin) else None

    def quads(self, view: View, size: tuple[int, int]) -> Iterator[Quads]:
        world, saved = self.app.world, set(self._saved.drain())
        levels = [state.level for _, state in world.each(MapState)]
        self._maps = {
            level: self._maps[level] if level in self._maps and level.node not in saved else _MapQuads(world, level)
            for level in levels
        }
        for origin in filter(None, (node.get_state(Origin) for node in self._restyled.drain())):
            if origin.level in self._maps:
                self._maps[origin.level].followers.pop(origin.layer, None)
        for level, drawn in self._maps.items():
            if is_visible(level.node):
                if level.tiled.background and view.half_height and self.app[WindowSettings].background is None:
                    yield _backdrop(level.tiled.background, view, size)
                yield from drawn.batches(self.interpolator, view, size)


class _MapQuads:
    def __init__(self, world: World, level: Level) -> None:
        self._world, self._level, self._pictures = world, level, Pictures(level.node)
        self._tiles = {layer: TileQuads(level.tiled, grid, self._pictures) for layer, grid in level.grids.items()}
        self._objects: dict[Layer, ObjectQuads] = {}
        self.followers: dict[Layer, tuple[Followers, Slots]] = {}
        """Each with the order in which to draw its layer's objects, and then these."""

    def batches(self, interpolator: Interpolator, view: View, size: tuple[int, int]) -> Iterator[Quads]:
        level, time = self._level, interpolator.time
        node, space, pose = level.node, level.space, interpolator.pose_of(level.node)
        material = node.get(Material) or DEFAULT_MATERIAL
        paint = (*(material.color if isinstance(material.color, tuple) else ONE), material.opacity)
        to_world = np.reshape(vectors.matrix_of(pose[3:]), (3, 3)) * node.scale
        axes, top_left = to_world * (1, -1, 1) / space.pixels_per_unit, to_world @ space.point((0, 0)) + pose[:3]
        eye, (left, top, right, bottom) = _seen(view, size, top_left, axes)
        orders: dict[tuple[str, ...], float] = {(): level.tilemap.order}
        for layer in level.tiled.layers:
            own = layer.properties.get("order")
            order = orders[layer.path] = (
                own if own is not None and type(own) in (int, float) else orders[layer.path[:-1]]
            )
            if not (layer.visible and layer.tint[3]) or layer.kind == "group":
                continue
            x, y = np.add(layer.offset, np.subtract(1, layer.parallax) * (eye - level.tiled.parallax_origin)).tolist()
            window = left - x, top - y, right - x, bottom - y
            parts = [self._tiles[layer].rows(window, time)] if layer in self._tiles else []
            if layer.picture:
                parts.append(image_rows(layer, layer.picture, window, self._pictures))
            parts.append(self._object_rows(layer, window, interpolator, pose))
            for rows in filter(len, parts):
                if material is not DEFAULT_MATERIAL:
                    rows = rows * 1
                    rows[:, quads.COLOR] *= paint
                    rows[:, quads.FLASH] = np.maximum(rows[:, quads.FLASH], material.flash)
                    rows[:, quads.FILTER] = quads.FILTERS.index(material.filter)
                origin = tuple((top_left + axes @ (x, y, 0)).tolist())
                yield Quads(rows, self._pictures.images, order, node.entity, origin, axes)

    def _object_rows(self, layer: Layer, window: Window, interpolator: Interpolator, pose: Pose) -> Floats32:
        level = self._level
        if layer not in self._objects:
            entries = [entry for entry in layer.objects if entry.visible and entry not in level.taken]
            self._objects[layer] = ObjectQuads(entries, self._pictures)
        if layer not in self.followers:
            nodes = [
                node
                for node, origin in self._world.each(Origin)
                if origin.layer is layer and (tag := node.get(MapObject)) and tag.gid
            ]
            followers = Followers(level, nodes, self._pictures)
            ranks = [*(rank_of(layer, entry) for entry in self._objects[layer].entries), *followers.ranks]
            self.followers[layer] = followers, np.array(sorted(range(len(ranks)), key=ranks.__getitem__), np.intp)
        followers, order = self.followers[layer]
        rows: Floats32 = self._objects[layer].rows(interpolator.time) if len(order) else quads.quad_rows(0)
        if not len(rows) + len(followers.ranks):
            return rows
        if followers.ranks:
            corner = np.array(level.space.point((0, 0), layer))
            rows = np.concatenate([rows, followers.rows(interpolator.poses, pose, corner, interpolator.time)])
        shown: Floats32 = rows[order[in_window(rows, window)[order]]]
        shown[:, quads.COLOR] *= layer.tint
        return shown


def _seen(view: View, size: tuple[int, int], origin: Array, axes: Array) -> tuple[Array, Window]:
    """Where the camera is over a map, and the part of the map's plane that it sees, in pixels."""
    into_map, points = np.linalg.inv(axes), []
    for pixel in product((0, size[0]), (0, size[1])):
        position, direction = view.ray(pixel, size)
        start, along = into_map @ (position - origin), into_map @ direction
        along /= np.linalg.norm(along)
        meets = abs(along[2]) > 1e-6 and (view.half_height or start[2] * along[2] <= 0)
        points += [start - along * start[2] / along[2]] if meets else [start, start + along * _HORIZON]
    seen = np.clip(np.array(points)[:, :2], -MAX_COORDINATE, MAX_COORDINATE)
    return (into_map @ (view.position - origin))[:2], (*seen.min(axis=0).tolist(), *seen.max(axis=0).tolist())


def _backdrop(color: tuple[float, ...], view: View, size: tuple[int, int]) -> Quads:
    """Fills an orthographic view, behind everything."""
    rows, half = quads.quad_rows(1), 2 * view.half_height_at(0) * max(size[0] / size[1], 1)
    rows[:, quads.CORNER], rows[:, quads.ACROSS], rows[:, quads.UP] = (
        (-half, -half, 0),
        (2 * half, 0, 0),
        (0, 2 * half, 0),
    )
    rows[:, quads.REGION], rows[:, quads.COLOR] = (0, 0, 4, 4), color
    origin = vectors.add_scaled(view.position, view.forward, 1000 * view.half_height_at(0))
    return Quads(rows, [_WHITE], -np.inf, 0, origin, np.reshape(vectors.matrix_of(view.rotation), (3, 3)))

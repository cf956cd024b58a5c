"""From Tiled's pixels, with Y down from the top left, to the map's own units, with Y up from the bottom left."""

import math
from typing import NamedTuple

from jostle.components.spatial import Quat, Vec, quat_from_euler
from jostle.systems.assets.tiled.layer_data import Cell
from jostle.systems.assets.tiled.model import Layer, Point, TiledMap, TiledObject
from jostle.systems.base import vectors
from jostle.systems.world.node import Node


class Space(NamedTuple):
    tiled: TiledMap
    pixels_per_unit: float

    def point(self, pixel: Point, layer: Layer | None = None) -> Vec:
        (dx, dy), height = layer.offset if layer else (0, 0), self.tiled.rows * self.tiled.cell_size[1]
        return (pixel[0] + dx) / self.pixels_per_unit, (height - pixel[1] - dy) / self.pixels_per_unit, 0.0

    def size(self, pixels: Point) -> Point:
        return pixels[0] / self.pixels_per_unit, pixels[1] / self.pixels_per_unit

    def corner(self, column: float, row: float, layer: Layer | None = None) -> Vec:
        """The top left one of a cell."""
        return self.point((column * self.tiled.cell_size[0], row * self.tiled.cell_size[1]), layer)

    def cell_at(self, point: Vec, layer: Layer | None = None) -> Cell:
        (left, top, _), (width, height) = self.corner(0, 0, layer), self.size(self.tiled.cell_size)
        return math.floor((point[0] - left) / width), math.floor((top - point[1]) / height)

    def pose(self, entry: TiledObject, layer: Layer) -> tuple[Vec, Quat]:
        """Of an object's middle."""
        return self.point(entry.frame.point(*entry.middle), layer), quat_from_euler((0, 0, -entry.rotation))

    def points(self, entry: TiledObject, layer: Layer) -> tuple[Vec, ...]:
        frame = entry.frame
        return tuple(self.point(frame.point(*point), layer) for point in entry.points)


def to_world(node: Node, point: Vec) -> Vec:
    return vectors.to_world(node.pose, vectors.times(point, node.scale))


def to_local(node: Node, point: Vec) -> Vec:
    pose = node.pose
    return vectors.over(vectors.unrotate(pose[3:], vectors.sub(point, pose)), node.scale)

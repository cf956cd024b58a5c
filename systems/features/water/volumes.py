"""The boxes of water in a world, for everything that floats in them."""

import math
from typing import NamedTuple

import esper

from jostle.components import Water
from jostle.components.spatial import UP, Pose, Vec
from jostle.systems.base import vectors
from jostle.systems.base.game_lock import takes_turns
from jostle.systems.world.node import Node
from jostle.systems.world.world import World


class WaterVolume(NamedTuple):
    node: Node
    water: Water
    pose: Pose
    half: Vec
    """With the object's scale applied."""

    @property
    def up(self) -> Vec:
        """The normal of the surface, which is the box's top face."""
        return vectors.rotate(self.pose[3:], UP)

    def depth_of(self, point: Vec) -> float | None:
        """How far a world point is under the surface: negative above it, None beside or below the box."""
        x, y, z = vectors.to_local(self.pose, point)
        return None if abs(x) > self.half[0] or abs(z) > self.half[2] or y < -self.half[1] else self.half[1] - y


@takes_turns
def active_volumes(world: World) -> list[WaterVolume]:
    """The enabled ones, oldest first. The cost follows their number, and not the world's size."""
    world.ecs.select()
    volumes = []
    for entity, water in sorted(esper.get_component(Water)):
        node = world.by_entity.get(entity)
        if node is not None and node.active:
            half = vectors.scaled(vectors.times(water.size, node.scale), 0.5)
            volumes.append(_upright(WaterVolume(node, water, node.pose, half)))
    return volumes


def _upright(volume: WaterVolume) -> WaterVolume:
    """The same box, with its axes renamed so that its top face is the one that looks most upwards."""
    rises = vectors.unrotate(volume.pose[3:], UP)
    if rises[1] >= max(abs(rises[0]), abs(rises[2])):
        return volume
    axis = max(range(3), key=lambda index: abs(rises[index]))
    quarter, (x, y, z) = math.copysign(math.pi / 2, rises[axis]), volume.half
    turn, half = (((0, 0, -quarter), (y, x, z)), ((math.pi, 0, 0), (x, y, z)), ((quarter, 0, 0), (x, z, y)))[axis]
    rotation = vectors.multiply(volume.pose[3:], vectors.quat_from_turn(turn))
    return volume._replace(pose=(*volume.pose[:3], *rotation), half=half)

"""The boxes of water in a world."""

import math

from jostle.components import Water
from jostle.components.spatial import UP, Vec
from jostle.systems.base import vectors
from jostle.systems.physics.fluids import FluidVolume
from jostle.systems.world.world import World


def half_size(water: Water, scale: Vec) -> Vec:
    return vectors.scaled(vectors.times(water.size, scale), 0.5)


def active_volumes(world: World) -> list[FluidVolume]:
    """The enabled ones, oldest first."""
    waters = ((node, water) for node, water in world.each(Water) if node.active)
    return [_upright(FluidVolume(node, water, node.pose, half_size(water, node.scale))) for node, water in waters]


def _upright(volume: FluidVolume) -> FluidVolume:
    """The same box, with its axes renamed so that its top face is the one that looks most upwards."""
    rises = vectors.unrotate(volume.pose[3:], UP)
    if rises[1] >= max(abs(rises[0]), abs(rises[2])):
        return volume
    axis = max(range(3), key=lambda index: abs(rises[index]))
    quarter, (x, y, z) = math.copysign(math.pi / 2, rises[axis]), volume.half
    turn, half = (((0, 0, -quarter), (y, x, z)), ((math.pi, 0, 0), (x, y, z)), ((quarter, 0, 0), (x, z, y)))[axis]
    rotation = vectors.multiply(volume.pose[3:], vectors.quat_from_turn(turn))
    return volume._replace(pose=(*volume.pose[:3], *rotation), half=half)

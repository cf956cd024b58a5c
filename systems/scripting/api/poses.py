"""An object's position, rotation and scale. Lua has its own way to most of these: see poses.lua."""

from typing import Annotated, NamedTuple

from jostle.components.schema.field_types import Kind, Spin
from jostle.components.spatial import Quat, Vec, euler_from_quat, quat_from_euler
from jostle.systems.base import vectors
from jostle.systems.physics.system import Physics
from jostle.systems.scripting.functions import Library
from jostle.systems.scripting.marshalling import InLua, Place
from jostle.systems.world import access
from jostle.systems.world.node import Node
from jostle.systems.world.world import World

pose = Library(section="Pose")
_BY_THE_FIELD = Kind()
"""The transform's own field checks the value."""
_ROTATION = InLua(check="game_object.quaternion($label, $value)")
_SCALE = InLua(check="game_object.scale($label, $value)", decode="[{0}, {1}, {2}]", stub="Sequence[float] | float")


class Bounds(NamedTuple):
    lower: Vec
    upper: Vec


@pose.property
def get_position(world: World, node: Node, /) -> Vec:
    """Relative to the parent."""
    return world.hierarchy.local_pose(node)[:3]


@pose.property
def set_position(node: Node, /, position: Annotated[Vec, _BY_THE_FIELD]) -> None:
    """Keeps its velocity. A kinematic body pushes what is in its way."""
    access.set_field(node, "transform", "position", position)


@pose.using(property=True, in_lua='return poses.rotation(self, "getRotation")')
def get_rotation(world: World, node: Node, /) -> Quat:
    """Relative to the parent."""
    return world.hierarchy.local_pose(node)[3:]


@pose.using(property=True, in_lua="poses.set_rotation(self, $rotation)")
def set_rotation(node: Node, /, rotation: Annotated[Quat, _BY_THE_FIELD, _ROTATION]) -> None:
    """A quaternion, relative to the parent."""
    access.set_field(node, "transform", "rotation", rotation)


@pose.using(property=True, in_lua="return poses.euler(self)")
def get_euler(world: World, node: Node, /) -> Vec:
    """Degrees about X, then Y, then Z."""
    return euler_from_quat(get_rotation(world, node))


@pose.using(property=True, in_lua="poses.set_euler(self, $degrees)")
def set_euler(node: Node, /, degrees: Annotated[Vec, Spin()]) -> None:
    """Degrees about X, then Y, then Z."""
    set_rotation(node, quat_from_euler(degrees))


@pose.using(property=True, in_lua="return types.vector3(objects.recall(self, host.get_scale))")
def get_scale(node: Node, /) -> Vec:
    """Relative to the parent."""
    return node.local_scale


@pose.using(property=True, in_lua="if poses.set_scale(self, $scale) then return end $call")
def set_scale(node: Node, /, scale: Annotated[Vec, _BY_THE_FIELD, _SCALE]) -> None:
    """One number scales evenly. Resizes the collider too."""
    access.set_field(node, "transform", "scale", scale)


@pose.using(property=True, in_lua='return types.vector3(poses.world(self, "getWorldPosition"))')
def get_world_position(node: Node, /) -> Vec:
    """In world space."""
    return node.pose[:3]


@pose.using(property=True, in_lua='return poses.world_rotation(self, "getWorldRotation")')
def get_world_rotation(node: Node, /) -> Quat:
    """In world space."""
    return node.pose[3:]


@pose.using(property=True, in_lua="return poses.axis(self, 0, 0, -1)")
def get_forward(node: Node, /) -> Vec:
    """Its -Z axis, in world space."""
    return vectors.rotate(node.pose[3:], (0, 0, -1))


@pose.using(property=True, in_lua="return poses.axis(self, 1, 0, 0)")
def get_right(node: Node, /) -> Vec:
    """Its +X axis, in world space."""
    return vectors.rotate(node.pose[3:], (1, 0, 0))


@pose.using(property=True, in_lua="return poses.axis(self, 0, 1, 0)")
def get_up(node: Node, /) -> Vec:
    """Its +Y axis, in world space."""
    return vectors.rotate(node.pose[3:], (0, 1, 0))


@pose.using(
    signature="target: Vector|GameObject, up?: Vector",
    in_lua="if poses.look_at(self, $point, $up) then return end $call",
)
def look_at(world: World, node: Node, /, point: Place, up: Vec = (0, 1, 0)) -> None:
    """Turns its forward axis to a world point or an object. In 2D, all but cameras, lights and models turn +X to it."""
    if world.physics.dimensions == 2 and not any(part.faces_forward for part in node.components.values()):
        x, y, _ = vectors.sub(point, node.pose)
        if abs(x) + abs(y) < 1e-12:
            return
        point, up = vectors.add(node.pose, (0.0, 0.0, -1.0)), vectors.unit((-y, x, 0.0))
    world.hierarchy.look_at(node, point, up)


@pose.using(property=True, query=True)
def get_bounds(physics: Physics, node: Node, /) -> Annotated[Bounds, InLua(annotation="Bounds")]:
    """The `lower` and `upper` corners of a box around it, along the world's axes."""
    return Bounds(*physics.bounds_of(node))

"""bullet3d.shape: the parts of a collider, in world units."""

import math
from typing import Any

from jostle.components import Cube, Hull, JostleError, Shape, Sphere, Vec3, shapes
from jostle.components.spatial import Quat, Vec
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import Ball, Box, Capsule, Cylinder, Polytope
from jostle.systems.physics.solid import Part, Solid
from jostle.systems.physics.system import Physics
from jostle.systems.scripting.functions import PRIVATE, Library
from jostle.systems.world.node import Node

private = Library(PRIVATE)
SPHERE, BOX, CAPSULE, HULL, MESH = range(5)
# With this many, a hull is within 2 mm of a cylinder of radius 1.
_CYLINDER_SIDES = 64


@private
def get_shape(physics: Physics, /, owner: Node, index: int) -> Any:
    return _described(_part(physics, owner, index)[1])


@private
def set_shape(physics: Physics, /, owner: Node, index: int, kind: int, packed_sizes: bytes) -> None:
    solid, part = _part(physics, owner, index)
    if kind != _described(part)["type"]:
        raise JostleError("set_shape cannot change a shape's type. Use gameObject.set for that.")
    node = _holder(solid, index)
    sizes, (x, y, z) = list(memoryview(packed_sizes).cast("d")), node.scale
    shape: Shape
    if character := node.components.get("character"):
        resized = character.to_table() | {"radius": sizes[0] / 2 / max(x, z), "height": sum(sizes) / y}
        physics.world.add_component(node, type(character).from_table(resized))
        return
    if kind == SPHERE:
        shape = Sphere(radius=sizes[0] / 2 / max(x, y, z))
    elif kind == BOX:
        shape = Cube(size=vectors.over(sizes, node.scale))
    elif kind == CAPSULE:
        shape = shapes.Capsule(radius=sizes[0] / 2 / max(x, z), half_height=sizes[1] / 2 / y)
    elif solid.members:
        raise JostleError("A compound's cylinder cannot become a hull. Set the child's radius and half_height.")
    else:
        shape = Hull(vertices=tuple(vectors.over(sizes[at : at + 3], node.scale) for at in range(0, len(sizes), 3)))
    physics.world.add_component(node, shape)


@private
def get_shape_offset(physics: Physics, /, owner: Node, index: int) -> tuple[Vec, Quat]:
    offset = _part(physics, owner, index)[1].offset
    return offset[:3], offset[3:]


@private
def set_shape_offset(physics: Physics, /, owner: Node, index: int, position: Vec, rotation: Quat) -> None:
    solid = _part(physics, owner, index)[0]
    if not solid.members:
        raise JostleError(f'"{solid.node.id}" is not a compound, so its shape has no offset. Move the object.')
    physics.world.hierarchy.set_local(_holder(solid, index), vectors.over(position, solid.node.scale), rotation)


def _part(physics: Physics, owner: Node, index: int) -> tuple[Solid, Part]:
    solid = physics.solid_of(owner)
    if solid is None:
        raise JostleError(f'"{owner.id}" has no collider now.')
    return solid, next(part for part in solid.parts if part.shape_number == index)


def _holder(solid: Solid, index: int) -> Node:
    return solid.members[index - 1] if solid.members else solid.node


def _described(part: Part) -> dict[str, Any]:
    form = part.form
    if isinstance(form, Ball):
        return {"type": SPHERE, "diameter": 2 * form.radius}
    if isinstance(form, Box):
        return {"type": BOX, "dimensions": Vec3(*vectors.scaled(form.half, 2))}
    if isinstance(form, Capsule):
        return {"type": CAPSULE, "diameter": 2 * form.radius, "height": 2 * form.half_height}
    if isinstance(form, Cylinder):
        angles = [math.tau * side / _CYLINDER_SIDES for side in range(_CYLINDER_SIDES)]
        ends = (-form.half_height, form.half_height)
        return {
            "type": HULL,
            "vertices": [Vec3(form.rim * math.cos(a), y, form.rim * math.sin(a)) for a in angles for y in ends],
        }
    if isinstance(form, Polytope):
        return {"type": HULL, "vertices": [Vec3(*vertex) for vertex in form.vertices.tolist()]}
    return {"type": MESH}

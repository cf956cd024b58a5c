from collections.abc import Mapping
from types import MappingProxyType
from typing import ClassVar, Literal

import numpy as np

from jostle.components.limits import MAX_SIZE, MIN_SIZE
from jostle.components.schema.field_types import (
    FRACTION,
    VECTOR,
    Choice,
    FieldError,
    FilePath,
    ListOf,
    MapOf,
    Maybe,
    Number,
    Vector,
)
from jostle.components.schema.fields import Component, Nested, Record, setting
from jostle.components.spatial import ONE, Vec

LENGTH = Number(MIN_SIZE, MAX_SIZE)
FRICTION = Number(0, 100)


class Shape(Component):
    """What an object looks like and collides as. With no body it is solid and static."""

    key = "shape"
    gives_shape = True
    type: ClassVar[str]


class Cube(Shape):
    """A box."""

    type = "cube"
    size: Vec = setting(Vector(LENGTH), "Full width, height and depth.", default=ONE)


class Sphere(Shape):
    """A ball. Under uneven scale it takes the largest factor."""

    type = "sphere"
    radius: float = setting(LENGTH, "Metres.", default=0.5)


class Cylinder(Shape):
    """A cylinder along Y. Its radius takes the larger of the X and Z scale."""

    type = "cylinder"
    radius: float = setting(LENGTH, "Metres.", default=0.5)
    half_height: float = setting(LENGTH, "Half of the height.", default=0.5)


class Capsule(Shape):
    """A capsule along Y. Its radius takes the larger of the X and Z scale."""

    type = "capsule"
    radius: float = setting(LENGTH, "Metres.", default=0.5)
    half_height: float = setting(Number(0, MAX_SIZE), "Half of the middle section, without the caps.", default=0.5)


class Hull(Shape):
    """The smallest convex solid around some points."""

    type = "hull"
    vertices: tuple[Vec, ...] = setting(ListOf(VECTOR, least=4), "At least four points, not all in one plane.")

    def validate(self) -> None:
        points = np.array(self.vertices)
        spread = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
        if spread[2] < max(MIN_SIZE, spread[0] * 1e-7):
            raise FieldError("lie in one plane, so they enclose nothing. Add a point off that plane.", "vertices")


class Surface(Record):
    """What one material of a mesh feels like, in place of the collider's own values."""

    friction: float | None = setting(Maybe(FRICTION), "Replaces the collider's friction.", default=None)
    restitution: float | None = setting(Maybe(FRACTION), "Replaces the collider's restitution.", default=None)


class Mesh(Shape):
    """A model from a file, drawn with its own colours and textures."""

    type = "mesh"
    file: str = setting(FilePath(".obj", ".gltf", ".glb", ".stl"), "The model.")
    collision: Literal["triangles", "hull", "none"] | None = setting(
        Maybe(Choice("triangles", "hull", "none"), "auto"), "Auto is hull when dynamic, else triangles.", default=None
    )
    surfaces: Mapping[str, Surface] = setting(
        MapOf(Nested(Surface)), "Friction and restitution by material name.", default=MappingProxyType({})
    )


SHAPES: dict[str, type[Shape]] = {shape.type: shape for shape in (Cube, Sphere, Cylinder, Capsule, Hull, Mesh)}
SHAPE_TYPE = Choice(*SHAPES, box="cube")
PRIMITIVES = (Cube, Sphere, Cylinder, Capsule)

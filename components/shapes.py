from collections.abc import Mapping
from types import MappingProxyType
from typing import ClassVar, Literal

import numpy as np

from jostle.components.limits import MAX_POLYGON_VERTICES, MAX_SIZE, MIN_SIZE
from jostle.components.outline import Point, outline_problem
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
    """A ball."""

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


class _FlatShape(Shape):
    """One unit deep along Z."""

    instead: ClassVar[str]
    """The like of it in 3D."""

    def fit_dimensions(self, dimensions: int) -> None:
        if dimensions != 2:
            raise FieldError(
                f'"{self.type}" is a 2D shape. Set physics.dimensions = 2, or use "{self.instead}".', "type"
            )


class Circle(_FlatShape):
    """A disc, in 2D. Its radius takes the larger of the X and Y scale."""

    type, instead = "circle", "sphere"
    radius: float = setting(LENGTH, "Metres.", default=0.5)


class Rectangle(_FlatShape):
    """A rectangle, in 2D."""

    type, instead = "rectangle", "cube"
    size: Point = setting(Vector(LENGTH, "xy"), "Full width and height.", default=(1.0, 1.0))


class Polygon(_FlatShape):
    """An outline, in 2D. It may be concave."""

    type, instead = "polygon", "hull"
    vertices: tuple[Point, ...] = setting(
        ListOf(Vector(axes="xy"), 3, MAX_POLYGON_VERTICES), "Its corners in order, either way round."
    )

    def validate(self) -> None:
        if problem := outline_problem(self.vertices):
            raise FieldError(problem, "vertices")


class Surface(Record):
    """What one material of a mesh feels like, in place of the collider's own values."""

    friction: float | None = setting(Maybe(FRICTION), "Replaces the collider's friction.", default=None)
    restitution: float | None = setting(Maybe(FRACTION), "Replaces the collider's restitution.", default=None)


class Mesh(Shape):
    """A model, drawn with its own colours and textures."""

    reads_own_files = warns_of_table_edits = True
    type = "mesh"
    file: str = setting(FilePath(".obj", ".gltf", ".glb", ".stl"), "The file to load.")
    collision: Literal["triangles", "hull", "none"] | None = setting(
        Maybe(Choice("triangles", "hull", "none"), "auto"), "Auto is hull when dynamic, else triangles.", default=None
    )
    surfaces: Mapping[str, Surface] = setting(
        MapOf(Nested(Surface)), "Friction and restitution by material name.", default=MappingProxyType({})
    )


PRIMITIVES = (Cube, Sphere, Cylinder, Capsule)
SHAPES_2D = (Circle, Rectangle, Polygon)
COMPOUND_PARTS = (*PRIMITIVES, *SHAPES_2D)
SHAPES: dict[str, type[Shape]] = {shape.type: shape for shape in (*PRIMITIVES, Hull, Mesh, *SHAPES_2D)}
SHAPE_TYPE = Choice(*SHAPES, box="cube")

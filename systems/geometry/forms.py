"""From a shape component and a scale to the form that collides, which is also the form that is drawn."""

import math
from functools import lru_cache

import numpy as np

from jostle.components import Circle, Cube, Hull, Polygon, Rectangle, Shape, Sphere, shapes
from jostle.components.limits import MAX_COORDINATE, MIN_SIZE
from jostle.components.spatial import ONE, ORIGIN, Pose, Vec
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import Ball, Box, Capsule, Convex, Cylinder, Polytope
from jostle.systems.geometry.placed import Placed
from jostle.systems.geometry.polygons import Loop, convex_parts

_Y_TO_Z: Pose = (0.0, 0.0, 0.0, math.sqrt(0.5), 0.0, 0.0, math.sqrt(0.5))


def convex_forms(shape: Shape, scale: Vec) -> tuple[tuple[Convex, Pose], ...]:
    """The pieces of any shape but a mesh, each with its pose in the object's frame."""
    if isinstance(shape, Circle):
        return ((_shared(Cylinder, _size(shape.radius * max(scale[:2])), _size(scale[2] / 2)), _Y_TO_Z),)
    if isinstance(shape, Polygon):
        return _polygon(shape.vertices, scale)
    return ((convex_form(shape, scale), ORIGIN),)


def placed_forms(shape: Shape, scale: Vec, pose: Pose) -> list[Placed[Convex]]:
    forms = convex_forms(shape, scale)
    return [Placed(form, pose if offset is ORIGIN else vectors.compose(pose, offset)) for form, offset in forms]


def prism_form(loop: Loop, scale: Vec = ONE) -> Polytope:
    """A convex polygon, one unit deep."""
    return hull_form(tuple((x, y, z) for x, y in loop for z in (-0.5, 0.5)), scale)


@lru_cache(maxsize=256)
def _polygon(vertices: Loop, scale: Vec) -> tuple[tuple[Convex, Pose], ...]:
    return tuple((prism_form(part, scale), ORIGIN) for part in convex_parts(vertices))


def convex_form(shape: Shape, scale: Vec) -> Convex:
    """For a shape that is one piece, in the object's own frame: not a mesh, a circle or a polygon."""
    x, y, z = scale
    if isinstance(shape, Rectangle):
        return _box((*shape.size, 1.0), scale)
    if isinstance(shape, Cube):
        return _box(shape.size, scale)
    if isinstance(shape, Sphere):
        return _shared(Ball, _size(shape.radius * max(scale)))
    if isinstance(shape, shapes.Cylinder | shapes.Capsule):
        kind = Cylinder if isinstance(shape, shapes.Cylinder) else Capsule
        return _shared(kind, _size(shape.radius * max(x, z)), _size(shape.half_height * y))
    if isinstance(shape, Hull):
        return hull_form(shape.vertices, scale)
    raise TypeError(f"{type(shape).__name__} has no convex form")


def capsule_form(radius: float, height: float) -> Convex:
    return _shared(Capsule, _size(radius), _size(height / 2 - radius))


@lru_cache(maxsize=256)
def hull_form(vertices: tuple[Vec, ...], scale: Vec) -> Polytope:
    return Polytope(np.array(vertices, float)) if scale == (1, 1, 1) else hull_form(vertices, (1, 1, 1)).scaled(scale)


@lru_cache(maxsize=256)
def _box(size: Vec, scale: Vec) -> Convex:
    return _shared(Box, (_size(size[0] * scale[0] / 2), _size(size[1] * scale[1] / 2), _size(size[2] * scale[2] / 2)))


@lru_cache(maxsize=4096)
def _shared(kind: type[Convex], *sizes: object) -> Convex:
    return kind(*sizes)


def _size(length: float) -> float:
    return min(max(length, MIN_SIZE / 2), MAX_COORDINATE)

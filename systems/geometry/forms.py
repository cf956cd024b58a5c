"""From a shape component and a scale to the form that collides, which is also the form that is drawn."""

from functools import lru_cache

import numpy as np

from jostle.components import Cube, Hull, Shape, Sphere, shapes
from jostle.components.limits import MAX_COORDINATE, MIN_SIZE
from jostle.components.spatial import Vec
from jostle.systems.geometry.convex import Ball, Box, Capsule, Convex, Cylinder, Polytope


def convex_form(shape: Shape, scale: Vec) -> Convex:
    """For every shape but a mesh."""
    x, y, z = scale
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
    return Polytope(np.clip(np.array(vertices) * scale, -MAX_COORDINATE, MAX_COORDINATE))


@lru_cache(maxsize=256)
def _box(size: Vec, scale: Vec) -> Convex:
    return _shared(Box, (_size(size[0] * scale[0] / 2), _size(size[1] * scale[1] / 2), _size(size[2] * scale[2] / 2)))


@lru_cache(maxsize=4096)
def _shared(kind: type[Convex], *sizes: object) -> Convex:
    return kind(*sizes)


def _size(length: float) -> float:
    return min(max(length, MIN_SIZE / 2), MAX_COORDINATE)

"""Quaternion arithmetic, compiled for the kernels."""

import math
from typing import Any

from jostle.components.spatial import Quat, Vec
from jostle.systems.base import vectors
from jostle.systems.features.soft_bodies.kernels.jit import TINY, inner
from jostle.systems.features.soft_bodies.kernels.vec import length, scaled

rotate, multiply, inverse = inner(vectors.rotate), inner(vectors.multiply), inner(vectors.inverse)


@inner
def read_quat(field: Any) -> Quat:
    return (field[0], field[1], field[2], field[3])


@inner
def turn_by(field: Any, turn: Vec) -> None:
    """Turns the quaternion in a field about a world vector, by its length in radians."""
    angle = length(turn) + TINY
    x, y, z = scaled(turn, math.sin(angle / 2) / angle)
    x, y, z, w = multiply((x, y, z, math.cos(angle / 2)), read_quat(field))
    size = math.sqrt(x * x + y * y + z * z + w * w)
    field[0], field[1], field[2], field[3] = x / size, y / size, z / size, w / size

"""Reads and writes the vectors of records, and takes their bounds."""

from typing import Any

from jostle.components.spatial import Vec
from jostle.systems.features.soft_bodies.kernels.jit import inner


@inner
def read(field: Any) -> Vec:
    return (field[0], field[1], field[2])


@inner
def write(field: Any, value: Vec) -> None:
    field[0], field[1], field[2] = value


@inner
def row(points: Any, index: int) -> Vec:
    return (points[index, 0], points[index, 1], points[index, 2])


@inner
def move(points: Any, index: int, direction: Vec, amount: float) -> None:
    points[index, 0] += direction[0] * amount
    points[index, 1] += direction[1] * amount
    points[index, 2] += direction[2] * amount


@inner
def lowest(a: Vec, b: Vec) -> Vec:
    return (min(a[0], b[0]), min(a[1], b[1]), min(a[2], b[2]))


@inner
def highest(a: Vec, b: Vec) -> Vec:
    return (max(a[0], b[0]), max(a[1], b[1]), max(a[2], b[2]))

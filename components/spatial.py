"""Vectors, quaternions and poses as plain values."""

import math
from collections.abc import Sequence
from typing import NamedTuple

Vec = tuple[float, float, float]
Quat = tuple[float, float, float, float]
Pose = tuple[float, float, float, float, float, float, float]
"""A position, then a quaternion as x, y, z, w."""

ZERO: Vec = (0.0, 0.0, 0.0)
ONE: Vec = (1.0, 1.0, 1.0)
UP: Vec = (0.0, 1.0, 0.0)
NO_ROTATION: Quat = (0.0, 0.0, 0.0, 1.0)
ORIGIN: Pose = (*ZERO, *NO_ROTATION)


class Vec3(NamedTuple):
    """A tuple whose parts have names, and whose operators are a vector's."""

    x: float
    y: float
    z: float

    def __add__(self, other: Sequence[float]) -> "Vec3":  # type: ignore[override]
        try:
            x, y, z = other
        except ValueError:
            x, y, z = _in_plane(other)
        return Vec3(self.x + x, self.y + y, self.z + z)

    def __radd__(self, other: Sequence[float]) -> "Vec3":
        return self + other

    def __sub__(self, other: Sequence[float]) -> "Vec3":
        try:
            x, y, z = other
        except ValueError:
            x, y, z = _in_plane(other)
        return Vec3(self.x - x, self.y - y, self.z - z)

    def __rsub__(self, other: Sequence[float]) -> "Vec3":
        return -self + other

    def __mul__(self, factor: float) -> "Vec3":  # type: ignore[override]
        return Vec3(self.x * factor, self.y * factor, self.z * factor)

    def __rmul__(self, factor: float) -> "Vec3":  # type: ignore[override]
        return self * factor

    def __truediv__(self, divisor: float) -> "Vec3":
        return Vec3(self.x / divisor, self.y / divisor, self.z / divisor)

    def __neg__(self) -> "Vec3":
        return self * -1


def _in_plane(vector: Sequence[float]) -> Vec:
    if len(vector) != 2:
        raise ValueError(f"A vector has two or three numbers, but this has {len(vector)}.") from None
    return (vector[0], vector[1], 0.0)


def quat_from_euler(degrees: Vec) -> Quat:
    """The rotation about X, then Y, then Z, each a fixed axis."""
    x, y, z = math.radians(degrees[0]) / 2, math.radians(degrees[1]) / 2, math.radians(degrees[2]) / 2
    sx, sy, sz, cx, cy, cz = math.sin(x), math.sin(y), math.sin(z), math.cos(x), math.cos(y), math.cos(z)
    return (
        sx * cy * cz - cx * sy * sz,
        cx * sy * cz + sx * cy * sz,
        cx * cy * sz - sx * sy * cz,
        cx * cy * cz + sx * sy * sz,
    )


def euler_from_quat(rotation: Quat) -> Vec:
    """Of the two triples that give a rotation, the one with less pitch and roll: a turn about Y reads as one."""
    x, y, z, w = rotation
    sine = 2 * (w * y - z * x)
    if abs(sine) > 1 - 1e-12:
        return (math.remainder(math.degrees(2 * math.atan2(x, w)), 360), math.copysign(90, sine), 0.0)
    about_x = math.degrees(math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y)))
    about_y = math.degrees(math.asin(sine))
    about_z = math.degrees(math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z)))
    if abs(about_x) + abs(about_z) > 180 + 1e-6:
        return (
            math.remainder(about_x + 180, 360),
            math.remainder(180 - about_y, 360),
            math.remainder(about_z + 180, 360),
        )
    return (about_x, about_y, about_z)

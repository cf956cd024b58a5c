"""Arithmetic on single vectors, quaternions and poses. For one value, tuples are far faster than numpy."""

import math
from collections.abc import Sequence

from jostle.components.spatial import NO_ROTATION, ZERO, Pose, Quat, Vec

Floats = Sequence[float]
Matrix = tuple[float, float, float, float, float, float, float, float, float]
"""Three rows of three."""


def add(a: Floats, b: Floats) -> Vec:
    return (a[0] + b[0], a[1] + b[1], a[2] + b[2])


def sub(a: Floats, b: Floats) -> Vec:
    return (a[0] - b[0], a[1] - b[1], a[2] - b[2])


def scaled(a: Floats, factor: float) -> Vec:
    return (a[0] * factor, a[1] * factor, a[2] * factor)


def add_scaled(a: Floats, b: Floats, factor: float) -> Vec:
    return (a[0] + b[0] * factor, a[1] + b[1] * factor, a[2] + b[2] * factor)


def times(a: Floats, b: Floats) -> Vec:
    return (a[0] * b[0], a[1] * b[1], a[2] * b[2])


def over(a: Floats, b: Floats) -> Vec:
    return (a[0] / b[0], a[1] / b[1], a[2] / b[2])


def negated(a: Floats) -> Vec:
    return (-a[0], -a[1], -a[2])


def dot(a: Floats, b: Floats) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Floats, b: Floats) -> Vec:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def length(a: Floats) -> float:
    return math.hypot(a[0], a[1], a[2])


def unit(a: Floats, fallback: Vec = ZERO) -> Vec:
    size = math.hypot(a[0], a[1], a[2])
    return (a[0] / size, a[1] / size, a[2] / size) if size > 1e-30 else fallback


def perpendicular(a: Floats) -> Vec:
    return unit((a[1], -a[0], 0.0) if abs(a[0]) > abs(a[2]) else (0.0, a[2], -a[1]), (1.0, 0.0, 0.0))


def mean(points: Sequence[Floats]) -> Vec:
    xs, ys, zs = zip(*points, strict=True)
    return (sum(xs) / len(xs), sum(ys) / len(ys), sum(zs) / len(zs))


def multiply(a: Floats, b: Floats) -> Quat:
    """The rotation b, then a."""
    ax, ay, az, aw = a
    bx, by, bz, bw = b
    return (
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    )


def inverse(q: Floats) -> Quat:
    return (-q[0], -q[1], -q[2], q[3])


def rotate(q: Floats, v: Floats) -> Vec:
    x, y, z, w = q
    vx, vy, vz = v
    tx, ty, tz = 2 * (y * vz - z * vy), 2 * (z * vx - x * vz), 2 * (x * vy - y * vx)
    return (vx + w * tx + y * tz - z * ty, vy + w * ty + z * tx - x * tz, vz + w * tz + x * ty - y * tx)


def unrotate(q: Floats, v: Floats) -> Vec:
    return rotate((q[0], q[1], q[2], -q[3]), v)


def matrix_of(q: Floats) -> Matrix:
    x, y, z, w = q
    return (
        1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w),
        2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w),
        2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y),
    )  # fmt: skip


def quat_from_axes(x: Floats, y: Floats, z: Floats) -> Quat:
    """The rotation that takes the world's axes to three perpendicular unit vectors."""
    candidates = (
        (1 + x[0] - y[1] - z[2], x[1] + y[0], z[0] + x[2], y[2] - z[1]),
        (x[1] + y[0], 1 - x[0] + y[1] - z[2], y[2] + z[1], z[0] - x[2]),
        (z[0] + x[2], y[2] + z[1], 1 - x[0] - y[1] + z[2], x[1] - y[0]),
        (y[2] - z[1], z[0] - x[2], x[1] - y[0], 1 + x[0] + y[1] + z[2]),
    )
    return normalised(candidates[max(range(4), key=lambda index: candidates[index][index])])


def normalised(q: Floats) -> Quat:
    size = math.hypot(*q)
    return (q[0] / size, q[1] / size, q[2] / size, q[3] / size)


def looking_along(forward: Floats, up: Floats = (0.0, 1.0, 0.0)) -> Quat:
    """The rotation that points -Z along `forward`."""
    back = unit(negated(forward), (0.0, 0.0, 1.0))
    right = unit(cross(up, back), perpendicular(back) if abs(back[1]) < 1 else (1.0, 0.0, 0.0))
    return quat_from_axes(right, cross(back, right), back)


def quat_from_turn(turn: Floats) -> Quat:
    """The rotation about a vector, by its length in radians."""
    angle = length(turn)
    if angle < 1e-15:
        return NO_ROTATION
    return (*scaled(turn, math.sin(angle / 2) / angle), math.cos(angle / 2))


def turn_between(start: Floats, end: Floats) -> Vec:
    """The shortest turn from one rotation to another, as an axis times radians, in world space."""
    x, y, z, w = multiply(end, inverse(start))
    sine = math.hypot(x, y, z)
    if sine < 1e-12:
        return ZERO
    return scaled((x, y, z), math.copysign(2 * math.atan2(sine, abs(w)), w) / sine)


def slerp(start: Floats, end: Floats, fraction: float) -> Quat:
    return multiply(quat_from_turn(scaled(turn_between(start, end), fraction)), start)


def to_world(pose: Floats, point: Floats) -> Vec:
    return add(pose, rotate(pose[3:], point))


def to_local(pose: Floats, point: Floats) -> Vec:
    return unrotate(pose[3:], sub(point, pose))


def compose(outer: Floats, inner: Floats) -> Pose:
    """`to_world` and `multiply`, written out: a hierarchy calls it for every link."""
    px, py, pz, x, y, z, w = outer
    vx, vy, vz, bx, by, bz, bw = inner
    tx, ty, tz = 2 * (y * vz - z * vy), 2 * (z * vx - x * vz), 2 * (x * vy - y * vx)
    return (
        px + (vx + w * tx + y * tz - z * ty),
        py + (vy + w * ty + z * tx - x * tz),
        pz + (vz + w * tz + x * ty - y * tx),
        w * bx + x * bw + y * bz - z * by, w * by - x * bz + y * bw + z * bx, w * bz + x * by - y * bx + z * bw,
        w * bw - x * bx - y * by - z * bz,
    )  # fmt: skip


def relative(outer: Floats, pose: Floats) -> Pose:
    """A world pose as seen from another."""
    return (*to_local(outer, pose), *multiply(inverse(outer[3:]), pose[3:]))

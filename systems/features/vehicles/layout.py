"""From a vehicle's settings and its collider to wheels and springs, with every auto value worked out."""

import math
from dataclasses import dataclass

import numpy as np

from jostle.components import Vehicle
from jostle.components.spatial import ORIGIN, Vec
from jostle.components.vehicle import Wheel
from jostle.systems.base import vectors
from jostle.systems.physics.solid import Solid, union


@dataclass(frozen=True, slots=True)
class WheelMount:
    """One wheel. Lengths are in the chassis's frame, with its scale applied."""

    position: Vec
    radius: float
    width: float
    steers: bool
    handbrake: bool
    drive_share: float
    load_share: float
    travel: float
    frequency: float
    """Of its spring, in radians a second."""


@dataclass(frozen=True, slots=True)
class Layout:
    mounts: tuple[WheelMount, ...]
    engine_force: float
    brake_force: float
    half_track: float
    half_base: float
    """With `half_track`: how far the centre of mass is from tipping over the outer wheels."""
    pivot: tuple[float, float]
    """X and Z of the middle of the wheels that do not steer, about which it turns."""
    wheelbase: float
    reach: float
    """From the chassis's origin to the farthest that a wheel is swept."""


def build_layout(vehicle: Vehicle, solid: Solid, gravity: float) -> Layout:
    """`gravity` is the strength that the auto values suit."""
    lower, upper = union([part.bounds() for part in solid.placed_at(ORIGIN)])
    width, _, length = vectors.sub(upper, lower)
    scale = solid.node.scale
    size = max(scale[1:])
    fitted = vehicle.wheel_radius * size if vehicle.wheel_radius else min(width, length) / 5
    if vehicle.wheels:
        wheels = [(vectors.times(wheel.position, scale), wheel) for wheel in vehicle.wheels]
    else:
        plain, middle = Wheel(position=(0, 0, 0)), (lower[2] + upper[2]) / 2
        wheels = [((x, lower[1], middle + z * length), plain) for z in (-0.38, 0.38) for x in (lower[0], upper[0])]
    xs, _, zs = zip(*(position for position, _ in wheels), strict=True)
    centre, weight = solid.mass.centre, vehicle.chassis_mass * gravity
    half_track = max(0.0, min(centre[0] - min(xs), max(xs) - centre[0]))
    half_base = max(0.0, min(centre[2] - min(zs), max(zs) - centre[2]))
    in_front = [z < (min(zs) + max(zs)) / 2 - 1e-6 * length for z in zs]
    driven = [
        _chosen(wheel.driven, vehicle.drive in ("all", "front" if front else "rear"))
        for (_, wheel), front in zip(wheels, in_front, strict=True)
    ]
    mounts = []
    for (position, wheel), front, drives, share in zip(wheels, in_front, driven, _shares(xs, zs, centre), strict=True):
        radius = wheel.radius * size if wheel.radius else fitted
        travel = vehicle.suspension_travel * scale[1] if vehicle.suspension_travel else 0.6 * radius
        # The weight takes up half of the travel, or less where springs so soft would let a tall chassis keel over.
        height, stance = centre[1] - position[1] + radius, max(min(half_track, half_base), radius)
        sag = min(travel / 2, stance**2 / (4 * max(height, radius)))
        frequency = (
            math.tau * vehicle.suspension_frequency if vehicle.suspension_frequency else math.sqrt(gravity / sag)
        )
        mounts.append(
            WheelMount(
                *(position, radius, wheel.width * scale[0] if wheel.width else 0.7 * radius),
                *(_chosen(wheel.steers, front), _chosen(wheel.handbrake, not front)),
                *(drives / max(1, sum(driven)), share, travel, frequency),
            )
        )
    fixed = [mount.position for mount in mounts if not mount.steers] or [mount.position for mount in mounts]
    pivot = vectors.mean(fixed)
    return Layout(
        tuple(mounts),
        0.7 * weight if vehicle.engine_force is None else vehicle.engine_force,
        1.5 * weight if vehicle.brake_force is None else vehicle.brake_force,
        *(half_track, half_base, (pivot[0], pivot[2])),
        max([abs(mount.position[2] - pivot[2]) for mount in mounts if mount.steers], default=0.0) or length,
        max(
            math.hypot(x, abs(y) + m.travel + m.radius / 2, z) + m.radius + m.width
            for m in mounts
            for x, y, z in [m.position]
        ),
    )


def _chosen(setting: bool | None, auto: bool) -> bool:
    return auto if setting is None else setting


def _shares(xs: tuple[float, ...], zs: tuple[float, ...], centre: Vec) -> list[float]:
    """Each wheel's share of the weight, so that the chassis sits level wherever its centre of mass is."""
    arms = np.array([xs, zs]).T
    middle = arms.mean(axis=0)
    even = 1 / len(xs)
    shares = np.maximum(even + (np.array(centre[::2]) - middle) @ np.linalg.pinv(arms - middle, rcond=1e-6), even / 10)
    return list(map(float, shares / shares.sum()))

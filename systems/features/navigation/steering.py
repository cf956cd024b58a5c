"""Turns where each agent wants to go into a velocity that keeps it clear of other characters, for all at once.

Places and velocities are complex numbers: X, and the other axis of the ground.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jostle.systems.base.arrays import Array, Mask, Slots

Plane = NDArray[np.complex128]
LOOK_AHEAD = 0.5
"""Seconds."""
_COMFORT = 0.3
"""The gap that agents leave between them, as a share of their two radii."""
_EASE = 0.12
"""Seconds in which a gap may close."""
_BIAS = 0.1
"""Two that meet head on both keep to the same hand."""


class Crowd(NamedTuple):
    """A row for each agent and a character near it."""

    own: Slots
    other: Slots
    towards: Plane
    """The direction of the other."""
    distance: Array
    reach: Array
    """The distance at which they touch."""
    velocity: Plane
    """The other's."""

    def close(self) -> Mask:
        near: Mask = self.distance < (1 + 2 * _COMFORT) * self.reach
        return near


def summed(owners: Slots, values: Plane, count: int) -> Plane:
    total: Plane = np.bincount(owners, values.real, count) + 1j * np.bincount(owners, values.imag, count)
    return total


def avoid(wanted: Plane, left: Array, crowd: Crowd, dt: float) -> Plane:
    """Swerves from those that it would meet within the distance `left`, then drops what would still run into any."""
    count, own, speeds = len(wanted), crowd.own, np.abs(wanted)
    room = (1 + _COMFORT) * crowd.reach
    relative = wanted[own] - crowd.velocity
    closing = np.abs(relative) + 1e-30
    seen = crowd.towards * crowd.distance * (relative / closing).conj()
    meets = (seen.real > 0) & (seen.real < closing * LOOK_AHEAD + room) & (np.abs(seen.imag) < room)
    # Only what is ahead, and not past the goal.
    ahead = (crowd.towards * wanted[own].conj()).real > 0
    meets &= ahead & (crowd.distance < left[own] + crowd.reach / 2)
    side = np.where(seen.imag + _BIAS * crowd.reach > 0, -1j, 1j)
    swerves = side * relative * ((room - np.abs(seen.imag)) / np.maximum(seen.real, crowd.reach) * meets)
    velocity = _limited(wanted + summed(own, swerves, count), speeds)

    following = np.maximum((crowd.velocity * crowd.towards.conj()).real, 0)
    allowed = np.maximum(crowd.distance - room, 0) / max(_EASE, 2 * dt) + following * (
        crowd.distance > crowd.reach * 1.1
    )
    tight = np.flatnonzero(allowed < speeds[own])
    own, towards, allowed = own[tight], crowd.towards[tight], allowed[tight]
    for _ in range(3 if len(tight) else 0):
        excess = np.maximum((velocity[own] * towards.conj()).real - allowed, 0)
        velocity -= summed(own, towards * excess, count) / np.maximum(np.bincount(own, excess > 0, count), 1)
    return _limited(velocity, speeds)


def _limited(velocity: Plane, speeds: Array) -> Plane:
    limited: Plane = velocity * np.minimum(speeds / (np.abs(velocity) + 1e-30), 1)
    return limited

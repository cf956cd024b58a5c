"""Turns where each agent wants to go into a velocity that keeps it clear of other characters, for all at once."""

from typing import NamedTuple

import numpy as np

from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.features.navigation.roster import Plane, Roster
from jostle.systems.physics.broadphase import overlapping_pairs

_LOOK_AHEAD = 0.5
"""Seconds."""
_COMFORT = 0.3
"""The gap that agents leave between them, as a share of their two radii."""
_EASE = 0.12
"""Seconds in which a gap may close."""
_PARTING = 0.2
"""The share of its speed with which it may back away from one that is too near."""
_BIAS = 0.1
"""Two that meet head on both keep to the same hand."""
_LEVEL = np.array([[1], [0], [1], [1], [0], [1]])


class Crowd(NamedTuple):
    """A row for each agent and a character near it."""

    own: Slots
    other: Slots
    towards: Plane
    """The direction of the other."""
    distance: Array
    reach: Array
    """The distance at which they touch."""
    place: Plane
    velocity: Plane
    """These two are the other's."""

    def close(self) -> Mask:
        near: Mask = self.distance < (1 + 2 * _COMFORT) * self.reach
        return near


def crowd_of(roster: Roster, places: Plane, heights: Array, velocities: Plane, speeds: Array, targets: Slots) -> Crowd:
    """The first three have a row for every character, and the others for each agent. None avoids its own target."""
    radii, lengths = roster.all_radii, roster.lengths
    centres = np.array([places.real, heights * roster.upright, places.imag])
    sizes = np.array([radii, 0.8 * roster.halves, radii + lengths])
    boxes = np.concatenate([centres - sizes, -centres - sizes])
    own, other = overlapping_pairs(
        boxes[:, : roster.count] - (speeds * _LOOK_AHEAD + 1.5 * roster.radii) * _LEVEL, boxes
    )
    met = (own != other) & (roster.all_slots[other] != targets[own])
    met &= (roster.layers[own] & roster.masks[other] != 0) & (roster.layers[other] & roster.masks[own] != 0)
    own, other = own[met], other[met]
    offsets = places[other] - places[own]
    if lengths.any():
        length = lengths[own] + lengths[other]
        offsets -= 1j * offsets.imag.clip(-length, length)
    distances = np.abs(offsets)
    towards = np.where(distances > 0, offsets / (distances + 1e-300), np.sign(other - own))
    return Crowd(own, other, towards, distances, radii[own] + radii[other], places[other], velocities[other])


def _summed(owners: Slots, values: Plane, count: int) -> Plane:
    total: Plane = np.bincount(owners, values.real, count) + 1j * np.bincount(owners, values.imag, count)
    return total


def avoid(wanted: Plane, left: Array, crowd: Crowd, dt: float) -> Plane:
    """Swerves from those that it would meet within the distance `left`, then drops what would still run into any."""
    count, own, speeds = len(wanted), crowd.own, np.abs(wanted)
    room = (1 + _COMFORT) * crowd.reach
    relative = wanted[own] - crowd.velocity
    closing = np.abs(relative) + 1e-30
    seen = crowd.towards * crowd.distance * (relative / closing).conj()
    meets = (seen.real > 0) & (seen.real < closing * _LOOK_AHEAD + room) & (np.abs(seen.imag) < room)
    # Only what is ahead, and not past the goal.
    ahead = (crowd.towards * wanted[own].conj()).real > 0
    meets &= ahead & (crowd.distance < left[own] + crowd.reach / 2)
    side = np.where(seen.imag + _BIAS * crowd.reach > 0, -1j, 1j)
    swerves = side * relative * ((room - np.abs(seen.imag)) / np.maximum(seen.real, crowd.reach) * meets)
    velocity = _limited(wanted + _summed(own, swerves, count), speeds)

    following = np.maximum((crowd.velocity * crowd.towards.conj()).real, 0)
    spare = crowd.distance - room
    allowed = np.maximum(spare / max(_EASE, 2 * dt), -_PARTING * speeds[own]) + following * (spare > -0.1 * crowd.reach)
    tight = np.flatnonzero(allowed < speeds[own])
    own, towards, allowed = own[tight], crowd.towards[tight], allowed[tight]
    for _ in range(3 if len(tight) else 0):
        excess = np.maximum((velocity[own] * towards.conj()).real - allowed, 0)
        velocity -= _summed(own, towards * excess, count) / np.maximum(np.bincount(own, excess > 0, count), 1)
    return _limited(velocity, speeds)


def _limited(velocity: Plane, speeds: Array) -> Plane:
    limited: Plane = velocity * np.minimum(speeds / (np.abs(velocity) + 1e-30), 1)
    return limited

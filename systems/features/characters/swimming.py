"""Buoyancy and drag on a character, with the same water settings as for rigid bodies."""

import math
from typing import NamedTuple

from jostle.systems.base import vectors
from jostle.systems.features.characters.state import CharacterState
from jostle.systems.physics.fluids import Fluid, FluidVolume

SWIMS_FROM = 0.5
"""The share of the capsule under water."""
_FILL = 0.17
"""The share of its capsule that a figure fills, which makes the default one a little lighter than real water."""
_SWIM_DAMPING = 2.0
"""A swimmer loses vertical speed, and takes up a current, at this rate a second."""


class Immersion(NamedTuple):
    share: float
    water: Fluid


def immersion(mover: CharacterState, volumes: list[FluidVolume]) -> Immersion | None:
    """In the water that covers most of it."""
    found = None
    reach, radius = mover.nearby.extent[1], mover.nearby.radius
    for volume in volumes:
        (x, y, z), (hx, hy, hz) = vectors.to_local(volume.pose, mover.position), volume.half
        if abs(x) <= hx and abs(z) <= hz and abs(y) < hy + reach:
            share = _share_below(hy - y, reach, radius) - _share_below(-hy - y, reach, radius)
            if share > (found.share if found else 0.0):
                found = Immersion(share, volume.water)
    return found


def buoyancy(mover: CharacterState, water: Fluid) -> float:
    """The water's density over the character's."""
    if water.density is None:
        return water.buoyancy
    return water.density * _FILL * mover.nearby.capsule.form.volume / mover.mass


def drag(mover: CharacterState, wet: Immersion, rise: float, dt: float) -> float:
    """Gives the slowed vertical speed, and lets the current take hold."""
    x, y, z = wet.water.current
    depth = 2 * mover.nearby.extent[1]
    rate = _SWIM_DAMPING + 0.5 * buoyancy(mover, wet.water) * wet.water.linear_drag * abs(rise - y) / depth
    lag = vectors.sub(mover.in_plane((x, 0.0, z)), mover.drift)
    mover.drift = vectors.add_scaled(mover.drift, lag, 1 - math.exp(-_SWIM_DAMPING * wet.share * dt))
    return y + (rise - y) / (1 + rate * wet.share * dt)


def _share_below(level: float, reach: float, radius: float) -> float:
    """Of an upright capsule's volume, for a level measured from its centre."""
    cap = min(radius, max(0.0, reach - abs(level)))
    tube = max(0.0, reach - radius - abs(level))
    whole = radius * radius * (2 * reach - 2 * radius / 3)
    beyond = (cap * cap * (radius - cap / 3) + radius * radius * tube) / whole
    return 1 - beyond if level > 0 else beyond

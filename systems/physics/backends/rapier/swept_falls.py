"""Rapier stops a fast body at the floor, but with the speed of a whole step's fall, so a bounce gains height."""

import math

from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.physics.engine3d import Engine3D
from jostle.systems.physics.solid import Solid

_SHORT = 0.02
"""A fall that lacks this share of its length was cut short."""


def slow_cut_falls(engine: Engine3D, slots: Slots, poses: Array, velocities: Array, dt: float) -> list[Solid]:
    """Takes out of `velocities` what was gained in the part of a fall that was not made, and says whose."""
    state, gravity = engine.state, vectors.length(engine.settings.gravity)
    down = vectors.unit(engine.settings.gravity)
    speeds = velocities[:, :3] @ down
    # Rapier sweeps only what travels far for its size.
    fast = (speeds * (4 * dt) > engine.table["inner"][slots]).nonzero()[0]
    if not len(fast):
        return []
    before = state.velocity[slots[fast], :3] @ down
    whole = (before + speeds[fast]) * (dt / 2)
    lacking = whole - (poses[fast, :3] - state.previous[slots[fast], :3]) @ down
    slowed = []
    for index in (lacking > _SHORT * whole).nonzero()[0].tolist():
        row = fast[index]
        solid, speed = engine.solid_at[slots[row]], speeds[row]
        pull = gravity * solid.gravity_factor
        if 0 < speed - before[index] < 1.05 * pull * dt and not any(solid.mass.centre):
            left = math.sqrt(max(speed * speed - 2 * (speed - before[index]) / dt * lacking[index], 0.0))
            velocities[row, :3] += vectors.scaled(down, left - speed)
            slowed.append(solid)
    return slowed

"""Lift and drag, as the forces that give each body the velocity that it should end the step with.

Solving for that velocity, and not for the force at the step's start, keeps any water stable under any body.
"""

from typing import NamedTuple

import numpy as np

from jostle.components.limits import MAX_SPEED
from jostle.systems.base import arrays
from jostle.systems.base.arrays import Array
from jostle.systems.features.water.body_tables import Rows

_STABLE = 0.25
"""A spring whose frequency times the step, squared, is below this needs no help to stay stable."""
_TIP = 0.05
"""The spin, in radians a second, with which a body that is balanced exactly on end starts to fall."""


class Submersion(NamedTuple):
    """What all waters together do to each body. Vectors are in world space."""

    fraction: Array
    displaced: Array
    """The mass of fluid."""
    moment: Array
    """That mass times its arm from the centre of mass."""
    stiffness: Array
    """At least the mass that sinking by one more unit would displace."""
    at_surface: Array
    """The submerged fraction of a body that crosses the surface, and otherwise 0."""
    normal: Array
    current: Array
    angular_drag: Array


def free_velocity(bodies: Rows, wet: Submersion, velocity: Array, force: Array, gravity: Array, dt: float) -> Array:
    """What each body would reach in the step, but for drag."""
    weight = (1 - wet.displaced / bodies["mass"]) * bodies["gravity_factor"]
    bobbing = arrays.dot(velocity - wet.current, wet.normal) * np.minimum(wet.at_surface * dt, 1)
    gain = (weight[:, None] * gravity + force / bodies["mass"][:, None]) * dt - bobbing[:, None] * wet.normal
    reached: Array = velocity + gain * bodies["moves"]
    return reached


def total_force(
    bodies: Rows, wet: Submersion, velocity: Array, free: Array, drag: Array, gravity: Array, dt: float
) -> Array:
    """`drag` is the force at a speed of 1. Gravity, which the engine adds, is left out."""
    mass, slip = bodies["mass"], free - wet.current
    slowing = (np.sqrt(1 + 4 * drag * dt / mass * arrays.lengths(slip)) - 1) / 2
    target = wet.current + slip / (1 + slowing)[:, None]
    pull = float(np.linalg.norm(gravity))
    if pull:
        excess = np.maximum(wet.stiffness * np.abs(bodies["gravity_factor"]) * pull * dt * dt / mass - _STABLE, 0)
        target -= np.outer(target @ gravity * excess / (1 + slowing + excess), gravity / pull**2)
    change = np.clip(target, -MAX_SPEED, MAX_SPEED) - velocity
    force: Array = (change / dt - np.outer(bodies["gravity_factor"], gravity)) * mass[:, None] * bodies["moves"]
    return force


def total_torque(
    bodies: Rows, wet: Submersion, turns: Array, spin: Array, torque: Array, gravity: Array, dt: float
) -> Array:
    """`turns` are the bodies' rotation matrices."""
    frames, inertia, normal = turns @ bodies["axes"], bodies["inertia"], wet.normal
    lift = np.outer(-bodies["gravity_factor"], gravity)
    rocking = spin - arrays.dot(spin, normal)[:, None] * normal
    free = spin - rocking * np.minimum(wet.at_surface * dt, 1)[:, None] + _tipping(bodies, wet, turns, spin)
    torque = (torque + arrays.cross(wet.moment, lift)) * bodies["turns"]
    spin, free, torque = (np.einsum("nji,nj->ni", frames, vector) for vector in (spin, free * bodies["turns"], torque))
    pendulum = arrays.lengths(wet.moment)[:, None]
    spring = (wet.stiffness[:, None] * bodies["leverage"] + pendulum) * arrays.lengths(lift)[:, None]
    drag = wet.angular_drag * bodies["mass"] * (bodies["half"].sum(axis=1) * (2 / 3)) ** 2
    slowing = drag[:, None] * dt / inertia + np.maximum(spring * dt * dt / inertia - _STABLE, 0)
    target = np.clip((free + torque * dt / inertia) / (1 + slowing), -MAX_SPEED, MAX_SPEED)
    total: Array = arrays.transform(frames, (target - spin) * inertia / dt) * bodies["turns"]
    return total


def _tipping(bodies: Rows, wet: Submersion, turns: Array, spin: Array) -> Array:
    """Nudges a top-heavy body that is balanced exactly, which in exact arithmetic would stay on end."""
    tipping = np.zeros_like(spin)
    top_heavy = arrays.dot(wet.moment, wet.normal) < 0
    balanced = (top_heavy & (wet.at_surface > 0) & (arrays.dot(spin, spin) < 1e-10)).nonzero()[0]
    if len(balanced):
        turns, normal, half = turns[balanced], wet.normal[balanced], bodies["half"][balanced]
        slopes = np.abs(np.einsum("nji,nj->ni", turns, normal))
        narrow = (slopes < 1e-5) & (1.5 * half < arrays.dot(slopes, half)[:, None])
        tipping[balanced] = _TIP * arrays.cross(normal, arrays.transform(turns, narrow.astype(float)))
    return tipping

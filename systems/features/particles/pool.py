"""Every particle of a scene. Its flight has a closed form, so it is written at birth and a step moves nothing."""

import math
from typing import Any, NamedTuple

import numpy as np

from jostle.components.limits import MAX_PARTICLES
from jostle.components.spatial import Pose, Vec
from jostle.systems.base import arrays
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.features.particles.styles import RANGES, Styles

ORIGIN, VELOCITY, GRAVITY = slice(0, 3), slice(3, 6), slice(6, 9)
BORN, LIFE, DRAG, ANGLE, SPIN, SCALE, SIZE_DRAW, OPACITY_DRAW = range(9, 17)
"""The draws are from 0 to 1, and place the particle between each key's least and greatest value."""
ROUNDING = 1e-7
"""Seconds that a sum of steps may fall short by."""
_LEAST_DRAG = 1e-6


class Births(NamedTuple):
    """A row for each particle."""

    styles: Slots
    entities: Slots
    slots: Slots
    times: Array
    poses: Array
    scales: Array


class Pool:
    def __init__(self, random: np.random.Generator, styles: Styles, planar: bool) -> None:
        self._random, self._styles, self._planar = random, styles, planar
        self.columns: Array = np.zeros((17, 0))
        """One for each particle."""
        self.dies: Array = np.zeros(0)
        self.style: Slots = np.zeros(0, np.intp)
        self.entity: Slots = np.zeros(0, np.intp)
        """Of the emitter."""
        self.follows: Slots = np.zeros(0, np.intp)
        """The slot of the object in whose axes the origin and the velocity are, or -1 for the world's."""

    def alive(self, time: float) -> Slots:
        return (self.dies > time + ROUNDING).nonzero()[0]

    def reserve(self, count: int, time: float) -> Slots:
        """Free places: as many as that, or as the limit leaves."""
        free = (self.dies <= time + ROUNDING).nonzero()[0][:count]
        held = len(self.dies)
        if len(free) == count or held == MAX_PARTICLES:
            return free
        more = min(max(count - len(free), held // 2, 256), MAX_PARTICLES - held)
        for name in ("columns", "dies", "style", "entity", "follows"):
            old = getattr(self, name)
            setattr(self, name, np.concatenate([old, np.full((*old.shape[:-1], more), -1, old.dtype)], axis=-1))
        return np.concatenate([free, np.arange(held, held + more)])[:count]

    def fill(self, places: Slots, births: Births, gravity: Vec) -> None:
        style = self._styles.rows[births.styles]
        draws = self._random.random((len(places), len(RANGES) + 7)).T
        drawn = style["low"].T + (style["high"] - style["low"]).T * draws[: len(RANGES)]
        life, speed, spread, drag, spin, gravity_factor = drawn
        around, angle, size, opacity = draws[len(RANGES) : -3]
        scale = births.scales.min(axis=1)
        born = np.empty((len(self.columns), len(places)))
        born[ORIGIN] = (self._origins(style, draws[-3:].T) * births.scales).T
        born[VELOCITY] = self._directions(style["axes"], spread, around).T * (speed * scale)
        born[GRAVITY] = style["gravity"].T + np.outer(gravity, gravity_factor)
        angle = angle * math.tau * (spin != 0)
        born[BORN:] = births.times, life, drag, angle, spin, scale, size, opacity
        local = style["local"]
        self.columns[:, places] = np.where(local, born, in_world(born, births.poses))
        self.dies[places], self.style[places] = births.times + life, births.styles
        self.entity[places], self.follows[places] = births.entities, np.where(local, births.slots, -1)

    def release(self, poses: dict[int, Pose]) -> None:
        """Leaves in the world the particles that follow these objects, which are given by entity."""
        places = (self.follows >= 0).nonzero()[0]
        if len(places := places[np.isin(self.entity[places], list(poses))]):
            entities = sorted(poses)
            held = np.array([poses[entity] for entity in entities])[np.searchsorted(entities, self.entity[places])]
            self.columns[:, places], self.follows[places] = in_world(self.columns[:, places], held), -1

    def _origins(self, style: Any, draws: Array) -> Array:
        in_box: Array = (draws - 0.5) * style["box"]
        if not style["radius"].any():
            return in_box
        height = 0 * draws[:, 0] if self._planar else 2 * draws[:, 0] - 1
        ring, turn = np.sqrt(1 - height**2), draws[:, 1] * math.tau
        reach = style["radius"] * draws[:, 2] ** (1 / 2 if self._planar else 1 / 3)
        in_ball: Array = (np.array([ring * np.cos(turn), ring * np.sin(turn), height]) * reach).T
        return in_box + in_ball

    def _directions(self, axes: Array, spread: Array, around: Array) -> Array:
        if self._planar:
            parts = [np.cos(spread), np.copysign(np.sin(spread), around - 0.5), 0 * spread]
        else:
            ring = np.sqrt(np.maximum(1 - spread**2, 0))
            parts = [spread, ring * np.cos(around * math.tau), ring * np.sin(around * math.tau)]
        directions: Array = np.einsum("in,nij->nj", np.array(parts), axes)
        return directions


def in_world(columns: Array, poses: Array) -> Array:
    """A copy of the particles, taken out of the axes of a pose for each."""
    moved, turns = columns.copy(), arrays.matrices(poses[:, 3:])
    moved[ORIGIN] = (poses[:, :3] + arrays.transform(turns, columns[ORIGIN].T)).T
    moved[VELOCITY] = arrays.transform(turns, columns[VELOCITY].T).T
    return moved


def flight(columns: Array, ages: Array) -> tuple[Array, Array]:
    """Positions and velocities, which solve dv/dt = gravity - drag * v. Each is a column."""
    drag = np.maximum(columns[DRAG], _LEAST_DRAG)
    lost = -np.expm1(-drag * ages)
    coasted = lost / drag
    velocity, gravity = columns[VELOCITY], columns[GRAVITY]
    positions = columns[ORIGIN] + velocity * coasted + gravity * ((ages - coasted) / drag)
    return positions, velocity * (1 - lost) + gravity * coasted

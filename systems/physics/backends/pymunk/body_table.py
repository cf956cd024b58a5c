"""The bodies as arrays, one row a slot, so that a step reads and writes them in bulk."""

import math
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np
import pymunk
import pymunk.batch

from jostle.systems.base.arrays import FEW, NO_SLOTS, Array, Mask, Slots, put_rows
from jostle.systems.base.slots import State
from jostle.systems.physics.backends.pymunk.body2d import Body2D

_FIELDS = pymunk.batch.BodyFields
_READ = _FIELDS.BODY_ID | _FIELDS.ANGLE | _FIELDS.POSITION | _FIELDS.VELOCITY | _FIELDS.ANGULAR_VELOCITY


class BodyTable:
    def __init__(self, space: pymunk.Space, state: State) -> None:
        self._space, self._buffer = space, pymunk.batch.Buffer()
        self._sentinel = space.static_body.id
        """pymunk lists the awake and kinematic bodies, then this one, then the other static ones and the sleepers."""
        self._slot_of: dict[int, int] = {}
        self._ids, self._awake = b"", NO_SLOTS
        self._thinnest: float | None = None
        column = partial(state.column, self, reset=False)
        self.dynamic: Mask = column("dynamic", dtype=bool)
        self.motion: Array = column("motion", 6)
        """Angle, position, velocity and spin of the pymunk body."""
        self.tilt: Array = column("tilt", 4)
        self.centre: Array = column("centre", 2)
        self.inner: Array = column("inner")
        self.drag: Array = column("drag", 2)
        """Linear and angular damping."""
        self.owed: Array = column("owed")
        """The share of its spin that damping has yet to take."""
        self.inertia: Array = column("inertia", 2)
        """Mass and moment; zero for a body that cannot turn."""

    def add(self, body2d: Body2D) -> None:
        solid, slot = body2d.solid, body2d.solid.slot
        self._slot_of[body2d.body.id], self._ids = slot, b""
        self.dynamic[slot] = solid.dynamic
        self.tilt[slot], self.centre[slot] = body2d.tilt, body2d.centre
        self.inner[slot] = body2d.inner
        self.owed[slot] = 0
        if solid.dynamic:
            self.drag[slot] = solid.linear_damping, solid.angular_damping
            self.inertia[slot] = body2d.body.mass, 0.0 if solid.lock_rotation else body2d.body.moment
            self._thinnest = None

    def remove(self, body2d: Body2D) -> None:
        self._slot_of.pop(body2d.body.id, None)
        self.dynamic[body2d.solid.slot] = False
        self._ids, self._thinnest = b"", None

    def thinnest(self) -> float:
        """The least inner radius of a dynamic body."""
        if self._thinnest is None:
            self._thinnest = float(self.inner[self.dynamic].min(initial=np.inf))
        return self._thinnest

    def read(self) -> Slots:
        """Brings `motion` up to date for the awake and the kinematic bodies, and returns their slots."""
        self._buffer.clear()
        pymunk.batch.get_space_bodies(self._space, _READ, self._buffer)
        ids = np.frombuffer(self._buffer.int_buf(), np.uintp)
        ids = ids[: (ids == self._sentinel).argmax()]
        if ids.tobytes() != self._ids or not len(ids):
            self._ids, self._awake = ids.tobytes(), np.fromiter(map(self._slot_of.get, ids.tolist()), np.intp, len(ids))
        put_rows(self.motion, self._awake, np.frombuffer(self._buffer.float_buf())[: 6 * len(ids)].reshape(-1, 6))
        return self._awake

    def write(self, slots: Slots, state: State, lead: float) -> None:
        """Gives the state each body's pose, `lead` seconds on, and its velocity."""
        if len(slots) < FEW:
            for slot in slots.tolist():
                row = self.motion[slot].tolist() + self.tilt[slot].tolist() + self.centre[slot].tolist()
                x, y, *rotation = _pose(row, lead, math)
                state.pose[slot] = (x, y, state.pose.item(slot, 2), *rotation)
                state.velocity[slot] = (row[3], row[4], 0.0, 0.0, 0.0, row[5])
            return
        columns = [column for rows in (self.motion, self.tilt, self.centre) for column in rows.take(slots, axis=0).T]
        pose, velocity = state.pose.take(slots, axis=0), np.zeros((len(slots), 6))
        pose[:, 0], pose[:, 1], pose[:, 3], pose[:, 4], pose[:, 5], pose[:, 6] = _pose(columns, lead, np)
        velocity[:, 0], velocity[:, 1], velocity[:, 5] = columns[3:6]
        put_rows(state.pose, slots, pose)
        put_rows(state.velocity, slots, velocity)


def _pose(row: list[Any], lead: float, maths: ModuleType) -> tuple[Any, ...]:
    """X, Y and the rotation, from motion, tilt and centre: as numbers with `math`, or as columns with numpy."""
    angle, x, y, vx, vy, spin, qx, qy, qz, qw, cx, cy = row
    half = (angle + spin * lead) / 2
    # Unlike numpy, math raises for the sine of infinity. This makes it NaN, which the engine then mends.
    half += half - half
    sin, cos = maths.sin(half), maths.cos(half)
    full_sin, full_cos = 2 * sin * cos, 1 - 2 * sin * sin
    return (
        *(x + vx * lead - (cx * full_cos - cy * full_sin), y + vy * lead - (cx * full_sin + cy * full_cos)),
        *(cos * qx - sin * qy, cos * qy + sin * qx, cos * qz + sin * qw, cos * qw - sin * qz),
    )

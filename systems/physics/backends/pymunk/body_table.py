"""Reads the bodies that are awake back from pymunk, in bulk, as poses and velocities in 3D."""

import math
from functools import partial
from struct import Struct
from types import ModuleType
from typing import Any

import numpy as np
import pymunk
import pymunk.batch

from jostle.components.limits import MAX_SPEED
from jostle.systems.base.arrays import FEW, NO_SLOTS, Array, Mask, Slots, put_rows, within
from jostle.systems.base.slots import State
from jostle.systems.physics.backends.pymunk.body2d import Body2D

_FIELDS = pymunk.batch.BodyFields
_READ = _FIELDS.BODY_ID | _FIELDS.ANGLE | _FIELDS.POSITION | _FIELDS.VELOCITY | _FIELDS.ANGULAR_VELOCITY
_PLAIN = (0.0, 0.0, 0.0, 1.0, 0.0, 0.0)
_SIX, _PLACE, _TURN = Struct("6d"), Struct("2d"), Struct("4d")


class BodyTable:
    def __init__(self, space: pymunk.Space, state: State) -> None:
        self._space, self._state, self._buffer = space, state, pymunk.batch.Buffer()
        self._sentinel = space.static_body.id
        """pymunk lists the awake and kinematic bodies, then this one, then the other static ones and the sleepers."""
        self._slot_of: dict[int, int] = {}
        column = partial(state.column, self, reset=False)
        self.dynamic: Mask = column("dynamic", dtype=bool)
        self._frames: Array = column("_frames", 6)
        """The tilt, then the centre of mass."""
        self._ids = b""
        """As last read. What follows is worked out anew only when they change."""
        self.moved = self.awake = self.driven = NO_SLOTS
        """In order of slot: all that moved, and the dynamic and the kinematic bodies among them."""
        self._rows = NO_SLOTS
        """Where the buffer has each of `awake`."""
        self._few: list[tuple[int, int, list[float]]] = []
        """The slot, row and frame of each, if they are few."""
        self._tilted: Array | None = None
        """Their frames as columns, unless all are plain."""

    def add(self, body2d: Body2D) -> None:
        solid, slot = body2d.solid, body2d.solid.slot
        self._slot_of[body2d.body.id], self._ids = slot, b""
        self.dynamic[slot] = solid.dynamic
        if solid.dynamic:
            self._frames[slot] = (*body2d.tilt, *body2d.centre)

    def remove(self, body2d: Body2D) -> None:
        self._slot_of.pop(body2d.body.id, None)
        self.dynamic[body2d.solid.slot] = False
        self._ids = b""

    def read(self) -> None:
        self._buffer.clear()
        pymunk.batch.get_space_bodies(self._space, _READ, self._buffer)
        if (ids := self._buffer.int_buf()[:]) == self._ids:
            return
        self._ids, listed = ids, np.frombuffer(ids, np.uintp)
        count = (listed == self._sentinel).argmax()
        slots = np.fromiter(map(self._slot_of.get, listed[:count].tolist()), np.intp, count)
        order = slots.argsort()
        self.moved = slots[order]
        dynamic = self.dynamic[self.moved]
        self.awake, self.driven, self._rows = self.moved[dynamic], self.moved[~dynamic], order[dynamic]
        frames = self._frames.take(self.awake, axis=0)
        self._tilted = frames.T.copy() if (frames != _PLAIN).any() else None
        few = len(frames) < FEW
        self._few = list(zip(self.awake.tolist(), self._rows.tolist(), frames.tolist(), strict=True)) if few else []

    def motions(self, slots: Slots) -> tuple[Mask, Array]:
        """Which of these are awake, and the angle, position, velocity and spin that pymunk now has for those."""
        self.read()
        places = self.awake.searchsorted(slots)
        found = places != self.awake.searchsorted(slots, "right")
        return found, np.frombuffer(self._buffer.float_buf()).reshape(-1, 6).take(self._rows[places[found]], axis=0)

    def write(self, lead: float) -> Slots:
        """Gives the state each awake body's velocity, within the limit, and its pose `lead` seconds on.

        Returns those that have a number above that limit, or one that is no number.
        """
        state, numbers = self._state, self._buffer.float_buf()
        poses: Any = state.pose
        for slot, row, frame in self._few:
            _, _, _, vx, vy, spin = motion = _SIX.unpack_from(numbers, 48 * row)
            if not math.hypot(*motion) <= MAX_SPEED:
                break
            x, y, *rotation = _pose(motion, frame, lead, math)
            _PLACE.pack_into(poses, 56 * slot, x, y)
            _TURN.pack_into(poses, 56 * slot + 24, *rotation)
            _SIX.pack_into(state.velocity, 48 * slot, vx, vy, 0.0, 0.0, 0.0, spin)  # type: ignore[arg-type]
        else:
            if len(self._few) == len(self.awake):
                return NO_SLOTS
        slots, wild = self.awake, NO_SLOTS
        rows = np.frombuffer(numbers).reshape(-1, 6).take(self._rows, axis=0)
        if not within(rows, MAX_SPEED):
            wild = slots[~(np.abs(rows) <= MAX_SPEED).all(axis=1)]
            rows[:, 3:] = np.nan_to_num(rows[:, 3:]).clip(-MAX_SPEED, MAX_SPEED)
        pose, velocity = poses.take(slots, axis=0), np.zeros((len(slots), 6))
        pose[:, 0], pose[:, 1], pose[:, 3], pose[:, 4], pose[:, 5], pose[:, 6] = _pose(rows.T, self._tilted, lead, np)
        velocity[:, 0], velocity[:, 1], velocity[:, 5] = rows.T[3:]
        put_rows(poses, slots, pose)
        put_rows(state.velocity, slots, velocity)
        return wild


def _pose(motion: Any, frame: Any, lead: float, maths: ModuleType) -> tuple[Any, ...]:
    """X, Y and the rotation: from numbers with `math`, or from columns with numpy."""
    angle, x, y, vx, vy, spin = motion
    half = (angle + spin * lead) * 0.5
    x, y, sin, cos = x + vx * lead, y + vy * lead, maths.sin(half), maths.cos(half)
    if frame is None:
        return x, y, 0.0, 0.0, sin, cos
    qx, qy, qz, qw, cx, cy = frame
    full_sin, full_cos = 2 * sin * cos, 1 - 2 * sin * sin
    x, y = x - (cx * full_cos - cy * full_sin), y - (cx * full_sin + cy * full_cos)
    return x, y, cos * qx - sin * qy, cos * qy + sin * qx, cos * qz + sin * qw, cos * qw - sin * qz

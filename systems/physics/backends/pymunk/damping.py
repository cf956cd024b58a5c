"""Each body's own damping, as forces, since pymunk damps only a whole space."""

import math
from functools import partial

import numpy as np
import pymunk

from jostle.systems.base.arrays import NO_SLOTS, Array, Slots
from jostle.systems.base.slots import State
from jostle.systems.physics.backends.pymunk.body2d import Body2D, set_force, set_torque

_SLIGHT, _BATCH = 0.001, 8
"""Setting a torque is slow, so a body that loses less than this share of its spin in a step loses it in batches."""


class Damping:
    def __init__(self, state: State, bodies: dict[int, Body2D], dt: float) -> None:
        self._state, self._bodies, self._dt = state, bodies, dt
        column = partial(state.column, self, reset=False)
        self._rows: Array = column("_rows", 4)
        """The shares of its velocity and of its spin that a body loses at a time, its mass and its moment."""
        self._periods: Slots = column("_periods", dtype=np.intp)
        self._waits: Slots = column("_waits", dtype=np.intp)
        """How many steps awake pass from one loss of spin to the next, and how many until the next."""
        self._awake = NO_SLOTS
        self._idle, self._skipped = 0.0, 0
        """For how many steps none of `_awake` needs a push, and how many of those `_waits` has yet to count."""

    def add(self, body2d: Body2D) -> None:
        solid, body = body2d.solid, body2d.body
        self._catch_up()
        linear, angular = min(solid.linear_damping * self._dt, 1), min(solid.angular_damping * self._dt, 1)
        period = _BATCH if angular < _SLIGHT else 1
        self._rows[solid.slot] = linear, angular * period, body.mass, 0.0 if solid.lock_rotation else body.moment
        self._periods[solid.slot], self._waits[solid.slot] = period, max(period // 2, 1)

    def apply(self, awake: Slots, substep: float, space: pymunk.Space) -> None:
        """For the next substep. Any push wakes a body, so those that are about to sleep are left alone."""
        if self._skipped < self._idle and awake is self._awake:
            self._skipped += 1
            return
        self._catch_up()
        state, bodies = self._state, self._bodies
        linear, angular, mass, moment = self._rows.take(awake, axis=0).T
        waits = self._waits.take(awake) - 1
        due = waits == 0
        self._waits[awake] = waits = waits + due * self._periods.take(awake)
        vx, vy, _, _, _, spin = state.velocity.take(awake, axis=0).T
        moving = vx * vx + vy * vy + spin * spin * moment / mass > space.idle_speed_threshold**2
        if drags := np.count_nonzero(linear):
            rows = (moving & (linear != 0)).nonzero()[0]
            slots, pull = awake[rows], linear[rows] * mass[rows] / -substep
            for slot, x, y in zip(slots.tolist(), (vx[rows] * pull).tolist(), (vy[rows] * pull).tolist(), strict=True):
                set_force(body := bodies[slot].body, body.force + (x, y))  # noqa: RUF005
        torques = angular * moment * spin / -substep
        rows = (moving & due & (torques != 0)).nonzero()[0]
        slots = awake[rows]
        for slot, torque in zip(slots.tolist(), (torques[rows] + state.force[slots, 5]).tolist(), strict=True):
            set_torque(bodies[slot].body, torque)
        waits = waits[angular * moment != 0]
        self._awake, self._idle = awake, 0 if drags else int(waits.min()) - 1 if len(waits) else math.inf

    def _catch_up(self) -> None:
        if self._skipped:
            slots = self._awake
            self._waits[slots] = (self._waits[slots] - self._skipped - 1) % self._periods[slots] + 1
        self._idle = self._skipped = 0

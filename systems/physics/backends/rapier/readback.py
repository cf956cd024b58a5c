"""Which of Rapier's dynamic bodies are awake, and where a step has left them.

Rapier has no bulk read. The cheapest way to a body's pose and velocity is its serialised form.
"""

import math
import struct
from itertools import compress
from operator import attrgetter

import numpy as np
import rapier3d as rp

from jostle.components.limits import MAX_COORDINATE, MAX_SPEED
from jostle.systems.base.arrays import FEW, NO_SLOTS, Mask, Slots
from jostle.systems.physics.backends.rapier.builders import isometry
from jostle.systems.physics.engine3d import Engine3D
from jostle.systems.physics.solid import Solid

_MOSTLY = 0.85
"""With this share of the bodies awake, reading all costs less than asking Rapier which they are."""
_index_of, _serialised = attrgetter("index"), rp.RigidBody.to_bytes
_POSE, _VELOCITY = struct.Struct("7d"), struct.Struct("6d")


def _offsets() -> tuple[int, int]:
    """Of the rotation and position, and of the two velocities. They are found from a body whose numbers are known."""
    properties = rp.MassProperties((0.1, 0.2, 0.3), 1.0, (1.0, 1.0, 1.0), rp.Rotation3())
    builder = rp.RigidBody.dynamic().position(isometry((11, 12, 13, 0.1, 0.2, 0.4, 0.79**0.5)))
    body = builder.additional_mass_properties(properties).linvel((21, 22, 23)).angvel((31, 32, 33)).build()
    pose = struct.pack("<7f", *body.rotation.to_tuple(), *body.translation.to_tuple())
    return body.to_bytes().index(pose), body.to_bytes().index(struct.pack("<6f", 21, 22, 23, 31, 32, 33))


_AT, _MOVING = _offsets()
_RECORD = struct.Struct(f"<{_AT}x7f{_MOVING - _AT - 28}x6f")
_COLUMNS = np.array([4, 5, 6, 0, 1, 2, 3]) + _AT // 4, np.arange(6) + _MOVING // 4


class Readback:
    def __init__(self, engine: Engine3D, world: rp.PhysicsWorld) -> None:
        self._engine, self._world, self._state = engine, world, engine.state
        self._bodies = self._state.column(self, "_bodies", dtype=object, fill=None, reset=False)
        self.active: Mask = self._state.column(self, "active", dtype=bool, reset=False)
        """Whether each was awake when it was last read, or has been woken since."""
        self._slots: Slots = NO_SLOTS
        """By the index of a body; -1 unless it is dynamic."""
        self._count = 0
        self._locks: dict[int, list[bool]] = {}
        """The axes about which a body may not turn, if there are any."""
        self._awake: Slots | None = NO_SLOTS
        self._awake_bodies: dict[int, rp.RigidBody] = {}
        """These two follow from `active`, and last until a body wakes or falls asleep."""
        self._listed: list[int] | None = None
        """The indices of Rapier's active bodies, when they last held no news."""

    def add(self, solid: Solid, handle: rp.RigidBodyHandle, body: rp.RigidBody) -> None:
        if handle.index >= len(self._slots):
            self._slots = np.concatenate([self._slots, np.full(handle.index + 64, -1)])
        self._slots[handle.index] = solid.slot if solid.dynamic else -1
        if solid.dynamic:
            self._bodies[solid.slot] = body
            self._count += 1
            if not all(turns := solid.freedom.turns):
                self._locks[solid.slot] = [not free for free in turns]

    def remove(self, solid: Solid) -> None:
        if solid.dynamic:
            self._bodies[solid.slot], self.active[solid.slot], self._awake = None, False, None
            self._count -= 1
            self._locks.pop(solid.slot, None)

    def wake(self, slot: int) -> None:
        if not self.active[slot]:
            self.active[slot], self._awake = True, None

    def awake(self) -> Slots:
        if self._awake is None:
            self._awake, self._listed = self.active.nonzero()[0], None
            self._awake_bodies = dict(zip(self._awake.tolist(), self._bodies[self._awake].tolist(), strict=True))
        return self._awake

    def read(self) -> Slots:
        """Writes the bodies that moved or fell asleep into the state, and returns their slots."""
        slots = self.awake()
        if len(slots) < self._count and len(roused := self._roused(slots)):
            slots = self._read(np.concatenate([slots, roused]), self._bodies[roused].tolist())
        elif 0 < len(slots) < FEW and self._engine.zoom == 1 and self._read_few():
            return slots
        elif len(slots):
            slots = self._read(slots, [])
        for handle in self._world.quarantine.bodies:
            if (slot := self._slots[handle.index]) >= 0:
                self._engine.restore(self._engine.solid_at[slot])
        return slots

    def _roused(self, awake: Slots) -> Slots:
        """The sleepers that the step may have woken."""
        if len(awake) >= max(_MOSTLY * self._count, FEW):
            asleep: Mask = self._engine.table["dynamic"] & ~self.active
            return asleep.nonzero()[0]
        if (listed := list(map(_index_of, self._world.active_bodies()))) == self._listed:
            return NO_SLOTS
        slots = self._slots.take(listed)
        roused: Slots = slots[(slots >= 0) & ~self.active[slots]]
        self._listed = None if len(roused) else listed
        return roused

    def _read_few(self) -> bool:
        """Spares them numpy's fixed costs. False if any sleeps, is quarantined, or needs the checks of `store`."""
        poses, velocities, locks = self._state.pose, self._state.velocity, self._locks
        for slot, body in self._awake_bodies.items():
            qx, qy, qz, qw, x, y, z, vx, vy, vz, wx, wy, wz = _RECORD.unpack_from(_serialised(body))
            speed = math.hypot(vx, vy, vz, wx, wy, wz)
            if not (speed <= MAX_SPEED and math.hypot(x, y, z, qx, qy, qz, qw) <= MAX_COORDINATE):
                return False
            if (not speed and (body.is_sleeping or not body.is_enabled)) or (
                slot in locks and (self._engine.askew[slot] or any(compress((wx, wy, wz), locks[slot])))
            ):
                return False
            _POSE.pack_into(poses, slot * 56, x, y, z, qx, qy, qz, qw)  # type: ignore[arg-type]
            _VELOCITY.pack_into(velocities, slot * 48, vx, vy, vz, wx, wy, wz)  # type: ignore[arg-type]
            self._state.awake[slot] = True
        return True

    def _read(self, slots: Slots, sleepers: list[rp.RigidBody]) -> Slots:
        """`slots` has the awake bodies, and then the sleepers."""
        bodies = [*self._awake_bodies.values(), *sleepers]
        records = np.fromiter(map(_serialised, bodies), f"S{_RECORD.size}", len(bodies))
        numbers = records.view("<f4").reshape(len(bodies), -1)
        poses, velocities = (numbers.take(columns, axis=1).astype(float) for columns in _COLUMNS)
        if (zoom := self._engine.zoom) != 1:
            poses[:, :3] /= zoom
            velocities[:, :3] /= zoom
        # A sleeper's velocity is exactly zero.
        awake = np.logical_or(velocities[:, 0], velocities[:, 1])
        if sleepers or np.count_nonzero(awake) < len(slots):
            doubtful = (~awake).nonzero()[0]
            awake[doubtful] = [not bodies[index].is_sleeping for index in doubtful.tolist()]
            was = self.active[slots]
            if np.count_nonzero(awake != was):
                self.active[slots], self._awake = awake, None
            if np.count_nonzero(changed := awake | was) < len(slots):
                slots, awake, poses, velocities = slots[changed], awake[changed], poses[changed], velocities[changed]
        self._state.awake[slots] = awake
        if len(slots):
            self._engine.store(slots, poses, velocities)
        return slots

"""Walks the characters that have a patch, from their rows of the table."""

import math
from struct import Struct
from typing import Any

import numpy as np

from jostle.systems.base import arrays
from jostle.systems.base.arrays import FEW, Mask, Slots
from jostle.systems.base.slots import State
from jostle.systems.features.characters.state import CharacterState
from jostle.systems.features.characters.table import ACTUAL, CIRCLE, PLANE, POSITION, ROOM, VELOCITY, Table

UPRIGHT = 1e-10
_POSITION, _POSE_BYTES = Struct("3d"), 56


class PatchWalking:
    def __init__(self, state: State, table: Table) -> None:
        self._state, self._table = state, table

    def holders(self, slots: Slots, since: int) -> Mask:
        """Who has a patch, and has been neither moved nor tilted since a time on the state's clock."""
        rows = self._table.rows.take(slots, axis=0)
        held: Mask = rows[:, ROOM] > 0
        if np.count_nonzero(self._state.placed_at.take(slots) > since):
            poses = self._state.pose.take(slots, axis=0)
            held &= (poses[:, :3] == rows[:, POSITION]).all(axis=1)
            held &= np.abs(poses[:, 3]) + np.abs(poses[:, 5]) < UPRIGHT
        return held

    def walk(self, movers: list[CharacterState], slots: Slots, dt: float) -> tuple[list[int], list[int]]:
        """Writes their positions. Returns the slots that moved, and the indices of those that need a full step."""
        moved, rest = self._walk_in_circles(slots, dt) if len(slots) >= FEW else ([], list(range(len(slots))))
        return moved, [index for index in rest if not self._walk_one(movers[index], moved, dt)]

    def _walk_in_circles(self, slots: Slots, dt: float) -> tuple[list[int], list[int]]:
        rows = self._table.rows.take(slots, axis=0)
        columns, starts = rows.T, rows[:, POSITION].copy()
        columns[POSITION] = x, _, z = _end(columns, dt)
        centre_x, centre_z, room = columns[CIRCLE]
        stays = np.hypot(x - centre_x, z - centre_z) < room
        rows[:, ACTUAL] = change = (rows[:, POSITION] - starts) / dt
        walked, rows = slots[stays], rows[stays]
        arrays.put_rows(self._table.rows, walked, rows)
        self._state.pose[walked, :3] = rows[:, POSITION]
        return slots[stays & change.any(axis=1)].tolist(), (~stays).nonzero()[0].tolist()

    def _walk_one(self, mover: CharacterState, moved: list[int], dt: float) -> bool:
        """False if it has no patch, or would leave it. If it only leaves its circle, it gets another."""
        if mover.patch is None:
            return False
        row = self._table.read(slot := mover.slot, 0, PLANE.stop)
        x0, y0, z0 = start = row[POSITION]
        x, y, z = end = _end(row, dt)
        centre_x, centre_z, room = row[CIRCLE]
        if math.hypot(x - centre_x, z - centre_z) >= room:
            centre_x, centre_z, room = x, z, mover.patch.room_after(start, end)
            if room <= 0:
                if start == mover.patch.plane[:3]:
                    mover.put_off_search()
                return False
        self._table.write(slot, POSITION.start, x, y, z, centre_x, centre_z, room)
        mover.actual = ((x - x0) / dt, (y - y0) / dt, (z - z0) / dt)
        if end != start:
            _POSITION.pack_into(self._state.pose, slot * _POSE_BYTES, x, y, z)  # type: ignore[arg-type]
            moved.append(slot)
        return True


def _end(row: Any, dt: float) -> tuple[Any, Any, Any]:
    """From a row of the table, or from its columns."""
    (x, _, z), (vx, _, vz), (x0, y0, z0, rise_x, rise_z, free) = row[POSITION], row[VELOCITY], row[PLANE]
    x, z = x + vx * dt, z + vz * dt * free
    return x, y0 + (x - x0) * rise_x + (z - z0) * rise_z, z

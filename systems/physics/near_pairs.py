"""The broad phase of characters, triggers and kinematic bodies: which solids are near them, kept from step to step.

Each solid has a box with room to spare. Pairs are sought only for those that outgrow theirs, so most steps cost one
comparison for all that moved.
"""

from collections.abc import Callable, Iterable

import numpy as np

from jostle.components.spatial import ZERO, Vec
from jostle.systems.base import arrays
from jostle.systems.base.arrays import NO_SLOTS, Array, Mask, Slots
from jostle.systems.physics.broadphase import Broadphase, overlapping_pairs
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.solids import Solids

SHIFT = 24
"""A pair's code is the seeker's slot shifted by this much, plus the other's. Of two seekers, the lower is first."""
OTHER = (1 << SHIFT) - 1
UNSEEN, SEEN, SEEKS = range(3)
_STEPS = 12
"""A box has room for this many more moves like the last."""
_LEAST_ROOM, _MOST_ROOM = 0.05, 3.0
"""In reaches of the solid, for one that has moved."""
_UPRIGHT = 1e-9
_UNCHANGED = NO_SLOTS, NO_SLOTS


class NearPairs:
    def __init__(
        self, solids: Solids, broadphase: Broadphase, part: Callable[[Solid], int], margin: Callable[[Solid], Vec]
    ) -> None:
        """A solid whose `part` is `SEEKS` seeks all that are not `UNSEEN`, to a `margin` beyond its own bounds."""
        self._solids, self._broadphase, self._state = solids, broadphase, solids.world.state
        self._part, self._margin = part, margin
        column = self._state.column
        self.boxes: Array = column(self, "boxes", 6, fill=np.inf, reset=False, transposed=True)
        """As `Broadphase.boxes`."""
        self.seen: Mask = column(self, "seen", dtype=bool, reset=False)
        self.seeks: Mask = column(self, "seeks", dtype=bool, reset=False)
        self._soft: Mask = column(self, "_soft", dtype=bool, reset=False)
        self._margins: Array = column(self, "_margins", 3, reset=False)
        self._anchors: Array = column(self, "_anchors", 7, reset=False)
        self._room: Array = column(self, "_room", 7, fill=np.inf, reset=False)
        """A pose, and how far each of its numbers may stray before the solid leaves its box."""
        self.codes = self.firsts = self.seconds = NO_SLOTS
        """The pairs whose boxes meet, in order."""
        self.changed: dict[int, None] = dict.fromkeys(solids.by_slot)
        """Put a slot here to have all its pairs end, and begin anew. That happens when its solid changes."""
        self._stale: list[Slots] = []
        self._changed = NO_SLOTS
        solids.listeners.append(self._solid_changed)

    def take_changes(self) -> None:
        """Brings `seen` and `seeks` up to date, which `update` does too. The solids must be so already."""
        if not self.changed:
            return
        slots, solids = np.array(list(self.changed)), list(map(self._solids.by_slot.get, self.changed))
        self.changed.clear()
        parts = np.array([self._part(solid) if solid else UNSEEN for solid in solids])
        self.seen[slots], self.seeks[slots] = parts != UNSEEN, parts == SEEKS
        self._soft[slots] = [solid is not None and solid.role == "soft" for solid in solids]
        self._margins[slots], self.boxes[:, slots], self._room[slots] = ZERO, np.inf, np.inf
        if len(seekers := slots[self.seeks[slots]]):
            self._margins[seekers] = [self._margin(self._solids.by_slot[slot]) for slot in seekers.tolist()]
        self._changed, slots = np.concatenate([self._changed, slots]), slots[self.seen[slots]]
        self._anchors[slots] = self._state.pose[slots]
        self._fit(slots, np.zeros((len(slots), 1)), 0.0)

    def update(self, moves: Iterable[tuple[Slots, Array]]) -> tuple[Slots, Slots]:
        """Returns the codes of the pairs that ended, and of those that began.

        `moves` must list all that has moved, with how far from its pose each must be sought, along each axis or any.
        """
        self.take_changes()
        for slots, travels in moves:
            drift, room = self._state.pose.take(slots, axis=0), self._room.take(slots, axis=0)
            drift -= self._anchors.take(slots, axis=0)
            np.abs(drift, out=drift)[:, :3] += travels
            if np.count_nonzero(drift > room):
                # Those that would soon follow come along, since one search for many costs little more than for one.
                due = (2 * drift > room).any(axis=1)
                self._fit(slots[due], travels[due], _LEAST_ROOM)
        return self._search() if self._stale else _UNCHANGED

    def _fit(self, slots: Slots, travels: Array, least: float) -> None:
        self._broadphase.refresh()
        poses, local = self._state.pose.take(slots, axis=0), self._broadphase.local.take(slots, axis=0)
        boxes, corners = self._broadphase.boxes.take(slots, axis=1), np.abs(local[:, :3]) + local[:, 3:6]
        reach, room = arrays.lengths(corners) + local[:, 6], np.zeros((len(slots), 7))
        spare = np.minimum(np.maximum(_STEPS * travels.max(axis=1), least * reach), _MOST_ROOM * reach)
        room[:, :3] = travels + spare[:, None]
        # What has turned will turn again, so its box is made to hold it at any angle, or at any heading if upright.
        if len(rows := (poses[:, 3:] != self._anchors.take(slots, axis=0)[:, 3:]).any(axis=1).nonzero()[0]):
            upright = np.abs(poses[rows, 3]) + np.abs(poses[rows, 5]) < _UPRIGHT
            across = np.where(upright, np.hypot(corners[rows, 0], corners[rows, 2]) + local[rows, 6], reach[rows])
            turning = np.concatenate([poses[rows, :3].T, -poses[rows, :3].T]) - across
            turning[1::3, upright] = boxes[1::3, rows[upright]]
            boxes[:, rows], room[rows, 3:] = turning, np.inf
            room[rows[upright], 3::2] = _UPRIGHT
        grown = (room[:, :3] + self._margins.take(slots, axis=0)).T + 10 * _UPRIGHT * reach
        # A soft body changes its form as it moves.
        room[self._soft[slots]] = -1
        self.boxes[:, slots], self._anchors[slots], self._room[slots] = boxes - np.vstack([grown, grown]), poses, room
        self._stale.append(slots)

    def _search(self) -> tuple[Slots, Slots]:
        stale, changed = np.zeros((2, len(self.seen)), bool)
        stale[np.concatenate([*self._stale, self._changed])] = changed[self._changed] = True
        self._stale, self._changed = [], NO_SLOTS
        boxes, seeks = self.boxes, self.seeks
        seekers, others = (stale & seeks).nonzero()[0], (stale & self.seen & ~seeks).nonzero()[0]
        rows, seconds = overlapping_pairs(boxes.take(seekers, axis=1), boxes[:, : self._state.count])
        firsts = seekers[rows]
        # A pair of stale seekers is found twice, and each finds itself.
        kept = ~(seeks[seconds] & stale[seconds]) | (firsts < seconds)
        firsts, seconds = firsts[kept], seconds[kept]
        found = [np.where(seeks[seconds] & (seconds < firsts), seconds << SHIFT | firsts, firsts << SHIFT | seconds)]
        if len(others) and len(seekers := (seeks & ~stale).nonzero()[0]):
            rows, columns = overlapping_pairs(boxes.take(seekers, axis=1), boxes.take(others, axis=1))
            found.append(seekers[rows] << SHIFT | others[columns])
        doubted = stale[self.firsts] | stale[self.seconds]
        old, new = self.codes[doubted], np.sort(np.concatenate(found))
        lasting = _among(old, new) & ~(changed[old >> SHIFT] | changed[old & OTHER])
        self.codes = np.sort(np.concatenate([self.codes[~doubted], new]), kind="stable")
        self.firsts, self.seconds = self.codes >> SHIFT, self.codes & OTHER
        return old[~lasting], new[~_among(new, old[lasting])]

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        if solid := new or old:
            self.changed[solid.slot] = None


def _among(codes: Slots, ordered: Slots) -> Mask:
    """As `np.isin`, at a tenth of its fixed cost."""
    found: Mask = ordered.searchsorted(codes) != ordered.searchsorted(codes, "right")
    return found

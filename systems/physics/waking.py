"""Wakes the sleepers beside what comes, goes or moves without being a dynamic body. No engine does all of that."""

from functools import cached_property

import numpy as np

from jostle.components.spatial import Pose
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.physics.broadphase import Broadphase, local_box, overlapping_pairs, placed_boxes
from jostle.systems.physics.motion import Motions
from jostle.systems.physics.near_pairs import SEEKS, SEEN, UNSEEN, NearPairs
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.solids import Solids
from jostle.systems.physics.tolerances import WAKE_MARGIN


class Waking:
    def __init__(self, solids: Solids, broadphase: Broadphase, motions: Motions) -> None:
        self._solids, self._broadphase, self._motions, self._state = solids, broadphase, motions, solids.world.state
        self._margin = WAKE_MARGIN / solids.world.physics.scale
        self.disturbed: list[tuple[Solid, Pose]] = []
        """Places that a solid has left or entered."""
        self._seen = 0

    def wake(self, sleepers: Slots, moving: Slots, starts: Array) -> None:
        """`moving` are the kinematic solids that go from `starts`, which is by slot, to their poses."""
        disturbed, self.disturbed = self.disturbed, []
        if not len(sleepers):
            return
        moving = self._near_sleepers(sleepers, moving, starts) if len(moving) else moving
        if not (disturbed or len(moving)):
            return
        broadphase = self._broadphase
        broadphase.refresh()
        local = np.array([local_box(solid) for solid, _ in disturbed]).reshape(-1, 7)
        poses = np.array([pose for _, pose in disturbed]).reshape(-1, 7)
        # A kinematic solid disturbs both ends of its move.
        local = np.concatenate([local, broadphase.local[moving], broadphase.local[moving]])
        places = placed_boxes(local, np.concatenate([poses, starts[moving], self._state.pose[moving]])) - self._margin
        # Most sleepers are nowhere near, and one box around all of the places tells so.
        sleepers = sleepers[(broadphase.boxes <= -places.min(axis=1)[[3, 4, 5, 0, 1, 2], None]).all(axis=0)[sleepers]]
        if len(sleepers):
            for slot in sorted(set(sleepers[overlapping_pairs(places, broadphase.boxes[:, sleepers])[1]].tolist())):
                self._motions.wake(self._solids.world.node_at(slot))

    @cached_property
    def _near(self) -> NearPairs:
        return NearPairs(self._solids, self._broadphase, _part_of, lambda _: (self._margin,) * 3)

    def _near_sleepers(self, sleepers: Slots, moving: Slots, starts: Array) -> Slots:
        """Only the boxes of these two kinds are kept up to date."""
        state, near = self._state, self._near
        moves = [(moving, np.abs(state.pose.take(moving, axis=0) - starts.take(moving, axis=0))[:, :3])]
        if len(settled := sleepers[state.moved_at.take(sleepers) > self._seen]):
            moves.append((settled, np.zeros((len(settled), 1))))
        self._seen = state.clock
        near.update(moves)
        if not len(near.codes):
            return near.codes
        close = np.zeros(len(near.seeks), bool)
        close[near.firsts[~(state.awake | near.seeks).take(near.seconds)]] = True
        return moving[close.take(moving)]


def _part_of(solid: Solid) -> int:
    return SEEN if solid.dynamic else SEEKS if solid.in_engine and solid.motion == "kinematic" else UNSEEN

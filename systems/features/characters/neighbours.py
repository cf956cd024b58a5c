"""The solids near each character."""

from operator import attrgetter

import numpy as np

from jostle.components.spatial import Vec
from jostle.systems.base import arrays
from jostle.systems.base.arrays import NO_SLOTS, Array, Mask, Slots
from jostle.systems.features.characters.state import CharacterState
from jostle.systems.features.characters.table import EXTENT, GROUND_VELOCITY, MARGIN, SPAN, VELOCITY, Table
from jostle.systems.physics.near_pairs import OTHER, SEEKS, SEEN, SHIFT, UNSEEN, NearPairs
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.system import Physics
from jostle.systems.world.node import Node

by_slot = attrgetter("slot")
_PARTS = {"capsule": SEEKS, "trigger": UNSEEN}


class Neighbours:
    """Keeps each one's `walls` as they come and go, and finds its `company` for a step."""

    def __init__(self, physics: Physics, table: Table) -> None:
        self._physics, self._state, self._table = physics, physics.world.state, table
        self.near = NearPairs(
            physics.solids, physics.broadphase, lambda solid: _PARTS.get(solid.role, SEEN), self._margin
        )
        self._walls: dict[int, tuple[CharacterState, Solid]] = {}
        """The near pairs with static solids, by their codes."""
        self._bodies = self._crowd = NO_SLOTS
        """The codes of those with other solids that can move, and of two characters."""
        self._spans: Array = self._state.column(self, "_spans", reset=False)
        self._static: Mask = self._state.column(self, "_static", dtype=bool, reset=False)
        self._static[[slot for slot, solid in physics.solids.by_slot.items() if solid.motion == "static"]] = True
        self._seen = 0
        physics.solids.listeners.append(self._solid_changed)

    def find(self, slots: Slots, dt: float) -> None:
        """For all the characters, once their rows say how they mean to move."""
        state, near, moves = self._state, self.near, [(slots, self._travels(self._table.rows.take(slots, axis=0), dt))]
        near.take_changes()
        if len(moved := ((state.moved_at > self._seen) & (near.seen ^ near.seeks)).nonzero()[0]):
            near.changed.update(dict.fromkeys(moved[self._static.take(moved)].tolist()))
            moves.append((moved, self._travels_of_bodies(moved, dt)))
        self._seen = state.clock
        ended, begun = near.update(moves)
        if len(ended) or len(begun):
            self._take_in(ended, begun)
        if len(self._bodies):
            self._find_bodies(self._bodies >> SHIFT, self._bodies & OTHER, dt)
        if len(self._crowd):
            self._find_crowd(slots, self._crowd >> SHIFT, self._crowd & OTHER, dt)

    def boxes(self, slots: Slots, dt: float) -> Array:
        """Around all that each character can meet in this step: rows of the lower corner, and the upper one."""
        rows, centres = self._table.rows.take(slots, axis=0), self._state.pose.take(slots, axis=0)[:, :3]
        reaches = rows[:, EXTENT] + rows[:, MARGIN] + self._travels(rows, dt)
        return np.concatenate([centres - reaches, centres + reaches], axis=1)

    def blocks(self, mover: CharacterState, solid: Solid) -> bool:
        if solid is mover.solid or solid.role == "trigger" or not self._physics.filters.collide(mover.solid, solid):
            return False
        # Its own children are no obstacles: they move with it, so it could never get clear of them.
        node: Node | None = solid.node
        while node is not None and node.parent is not None and not self._state.free_moving[node.slot]:
            node = node.parent
        return node is not mover.solid.node

    def _travels(self, rows: Array, dt: float) -> Array:
        travels: Array = np.abs(rows[:, VELOCITY] + rows[:, GROUND_VELOCITY]) * dt
        return travels

    def _travels_of_bodies(self, slots: Slots, dt: float) -> Array:
        """Both ways: a kinematic body has made its move, and the others have not."""
        travels: Array = np.abs(self._state.velocity.take(slots, axis=0)[:, :3]) * dt
        return travels

    def _find_bodies(self, own: Slots, others: Slots, dt: float) -> None:
        broadphase, boxes, travels = self._physics.broadphase, self.boxes(own, dt), self._travels_of_bodies(others, dt)
        broadphase.refresh()
        theirs = broadphase.boxes.take(others, axis=1).T
        meets = ((theirs[:, :3] - travels <= boxes[:, 3:]) & (travels - theirs[:, 3:] >= boxes[:, :3])).all(axis=1)
        self._introduce(own[meets], others[meets])

    def _find_crowd(self, slots: Slots, firsts: Slots, seconds: Slots, dt: float) -> None:
        """Two that cannot touch in this step are nothing to each other, so a loose crowd keeps its patches."""
        rows, pose, spans = self._table.rows.take(slots, axis=0), self._state.pose, self._spans
        spans[slots] = rows[:, SPAN] + arrays.lengths(self._travels(rows, dt))
        apart = pose.take(firsts, axis=0) - pose.take(seconds, axis=0)
        close = (np.hypot(apart[:, 0], apart[:, 2]) <= spans.take(firsts) + spans.take(seconds)).nonzero()[0]
        if len(close):
            pairs = np.array([firsts[close], seconds[close]])
            rows = self._table.rows.take(pairs.ravel(), axis=0)
            heights = (rows[:, EXTENT] + self._travels(rows, dt))[:, 1].reshape(2, -1).sum(axis=0)
            a, b = pairs[:, np.abs(apart[close, 1]) <= heights + rows[:, MARGIN][:, 1].reshape(2, -1).max(axis=0)]
            self._introduce(a, b)
            self._introduce(b, a)

    def _introduce(self, own: Slots, others: Slots) -> None:
        solids = self._physics.solids.by_slot
        for slot, other in zip(own.tolist(), others.tolist(), strict=True):
            if self.blocks(mover := solids[slot].node.state(CharacterState), solids[other]):
                mover.leave_patch()
                mover.company.append(solids[other])

    def _take_in(self, ended: Slots, begun: Slots) -> None:
        near, solids = self.near, self._physics.solids.by_slot
        for mover, other in filter(None, (self._walls.pop(code, None) for code in ended.tolist())):
            mover.leave_patch()
            mover.walls = [wall for wall in mover.walls if wall is not other]
        for code in begun[self._static[begun & OTHER]].tolist():
            if self.blocks(mover := solids[code >> SHIFT].node.state(CharacterState), other := solids[code & OTHER]):
                mover.leave_patch()
                self._walls[code], mover.walls = (mover, other), sorted([*mover.walls, other], key=by_slot)
        crowd = near.seeks[near.seconds]
        self._crowd, self._bodies = near.codes[crowd], near.codes[~(crowd | self._static[near.seconds])]

    def _margin(self, solid: Solid) -> Vec:
        return self._table.read(solid.slot, MARGIN.start, 3)  # type: ignore[no-any-return]

    def _solid_changed(self, _: Solid | None, new: Solid | None) -> None:
        if new is not None:
            self._static[new.slot] = new.motion == "static"

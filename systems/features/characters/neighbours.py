"""The solids near each character."""

import math
from bisect import insort
from operator import attrgetter

import numpy as np

from jostle.components.spatial import Vec
from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.features.characters.state import CharacterState
from jostle.systems.physics.near_pairs import OTHER, SHIFT, NearPairs
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.system import Physics
from jostle.systems.world.node import Node

by_slot = attrgetter("slot")


class Neighbours:
    """Keeps each one's `walls` as they come and go, and finds its `company` for a step."""

    def __init__(self, physics: Physics) -> None:
        self._physics, self._state = physics, physics.world.state
        self.near = NearPairs(physics.solids, physics.broadphase, "capsule", _margin, "trigger")
        self._walls: dict[int, tuple[CharacterState, Solid]] = {}
        self._bodies: dict[int, tuple[CharacterState, Solid]] = {}
        self._crowd: dict[int, tuple[CharacterState, CharacterState]] = {}
        """The near pairs by their codes: with static solids, with others that can move, and of two characters."""
        self._static: Mask = self._state.column(self, "_static", dtype=bool, reset=False)
        self._static[[slot for slot, solid in physics.solids.by_slot.items() if solid.motion == "static"]] = True
        self._seen = 0
        physics.solids.listeners.append(self._solid_changed)

    def find(self, slots: Slots, travels: Array, dt: float) -> None:
        """For all the characters, each of which has its `travel`."""
        state, near, moves = self._state, self.near, [(slots, travels)]
        near.take_changes()
        if len(moved := ((state.moved_at > self._seen) & (near.seen ^ near.seeks)).nonzero()[0]):
            near.changed.update(dict.fromkeys(moved[self._static.take(moved)].tolist()))
            moves.append((moved, self._travels(moved, dt)))
        self._seen = state.clock
        ended, begun = near.update(moves)
        for code in ended.tolist():
            self._end(code)
        for code in begun.tolist():
            self._begin(code)
        if self._bodies:
            self._find_bodies(dt)
        # Two characters that cannot touch in this step are nothing to each other, so a loose crowd keeps its patches.
        for a, b in self._crowd.values():
            (x, y, z), (x1, y1, z1) = a.position, b.position
            if math.hypot(x - x1, z - z1) <= a.span + b.span + math.hypot(*a.travel) + math.hypot(*b.travel):
                height = a.nearby.extent[1] + a.travel[1] + b.nearby.extent[1] + b.travel[1]
                for mover, other in ((a, b.solid), (b, a.solid)):
                    if abs(y - y1) <= height + mover.margin[1] and self.blocks(mover, other):
                        mover.company.append(other)

    def blocks(self, mover: CharacterState, solid: Solid) -> bool:
        if solid is mover.solid or solid.role == "trigger" or not self._physics.filters.collide(mover.solid, solid):
            return False
        # Its own children are no obstacles: they move with it, so it could never get clear of them.
        node: Node | None = solid.node
        while node is not None and node.parent is not None and not self._state.free_moving[node.slot]:
            node = node.parent
        return node is not mover.solid.node

    def _travels(self, slots: Slots, dt: float) -> Array:
        """Both ways: a kinematic body has made its move, and the others have not."""
        travels: Array = np.abs(self._state.velocity.take(slots, axis=0)[:, :3]) * dt
        return travels

    def _find_bodies(self, dt: float) -> None:
        broadphase, slots = self._physics.broadphase, np.fromiter(self._bodies, np.intp) & OTHER
        broadphase.refresh()
        boxes = broadphase.boxes.take(slots, axis=1).reshape(2, 3, -1) - self._travels(slots, dt).T
        for (mover, solid), box in zip(self._bodies.values(), boxes.reshape(6, -1).T.tolist(), strict=True):
            (x0, y0, z0, x1, y1, z1), ((a0, b0, c0), (a1, b1, c1)) = box, mover.box()
            meets = x0 <= a1 and z0 <= c1 and y0 <= b1 and a0 <= -x1 and c0 <= -z1 and b0 <= -y1
            if meets and self.blocks(mover, solid):
                mover.company.append(solid)

    def _begin(self, code: int) -> None:
        solids = self._physics.solids.by_slot
        mover, other = solids[code >> SHIFT].node.state(CharacterState), solids[code & OTHER]
        if other.role == "capsule":
            self._crowd[code] = mover, other.node.state(CharacterState)
        elif other.motion != "static":
            self._bodies[code] = mover, other
        elif self.blocks(mover, other):
            self._walls[code], mover.walls, mover.patch = (mover, other), mover.walls.copy(), None
            insort(mover.walls, other, key=by_slot)

    def _end(self, code: int) -> None:
        if code in self._walls:
            mover, other = self._walls.pop(code)
            mover.walls, mover.patch = [wall for wall in mover.walls if wall is not other], None
        elif self._bodies.pop(code, None) is None:
            self._crowd.pop(code, None)

    def _solid_changed(self, _: Solid | None, new: Solid | None) -> None:
        if new is not None:
            self._static[new.slot] = new.motion == "static"


def _margin(solid: Solid) -> Vec:
    return solid.node.state(CharacterState).margin

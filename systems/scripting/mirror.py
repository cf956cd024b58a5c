"""Keeps Lua's copies of local poses current, and takes in its writes in bulk."""

import numpy as np

from jostle.systems.base.arrays import Array
from jostle.systems.physics.system import Physics
from jostle.systems.world.node import Node


class Mirror:
    def __init__(self, physics: Physics) -> None:
        self._physics, self._state = physics, physics.world.state
        self._entities: Array = self._state.column(self, "_entities")
        """By slot: the entity whose pose Lua holds, or 0."""
        self.seen = self._state.clock

    def subscribe(self, node: Node) -> bool:
        """A child that moves freely has a local pose that must be worked out, so Lua does not keep it."""
        keep = node.parent is None or not self._state.free_moving[node.slot]
        self._entities[node.slot] = node.entity if keep else 0
        return keep

    def changes(self) -> bytes:
        """Rows of an entity and its local pose. NaN tells Lua to drop its copy."""
        state, seen = self._state, self.seen
        self.seen = state.clock
        slots = state.since(state.moved_at, seen)
        slots = slots[self._entities[slots] > 0]
        if not len(slots):
            return b""
        rows = np.empty((len(slots), 8))
        rows[:, 0], rows[:, 1:] = self._entities[slots], state.pose[slots]
        children = state.parent[slots] >= 0
        if children.any():
            rows[children, 1:] = state.local[slots[children]]
            free = children & state.free_moving[slots]
            rows[free, 1], self._entities[slots[free]] = np.nan, 0
        return rows.tobytes()

    def take_writes(self, positions: bytes, rotations: bytes, forces: bytes) -> None:
        world, state = self._physics.world, self._state
        for packed, width, columns in ((positions, 4, slice(0, 3)), (rotations, 7, slice(3, 7))):
            if not packed:
                continue
            rows = np.frombuffer(packed).reshape(-1, width)
            slots, current = rows[:, 0].astype(np.intp), self.seen == state.clock
            for slot in slots[self._entities[slots] == 0].tolist():
                self._entities[slot] = world.node_at(slot).entity
            world.hierarchy.set_many(slots, columns, rows[:, 1 : 1 + columns.stop - columns.start])
            # Lua already knows what it wrote. Only relatives can have changed otherwise.
            if current and not (state.has_children[slots] | (state.parent[slots] >= 0)).any():
                self.seen = state.clock
        if forces:
            rows = np.frombuffer(forces).reshape(-1, 7)
            self._physics.motions.push_many(rows[:, 0].astype(np.intp), rows[:, 1:])

"""What each soft body may meet in a step, and which sleepers that wakes."""

from typing import NamedTuple

import numpy as np

from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.features.soft_bodies.pool import Pool
from jostle.systems.physics.broadphase import overlapping_pairs
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.system import Physics


class Candidates(NamedTuple):
    """Soft bodies are given by their place in the pool."""

    soft: list[tuple[int, int]]
    """In both orders."""
    solid: list[tuple[int, Solid]]


def overlapping(firsts: Array, boxes: Array) -> list[tuple[int, int]]:
    """The pairs of columns that meet, both laid out as the broadphase's are."""
    rows, columns = overlapping_pairs(firsts, boxes)
    return sorted(zip(rows.tolist(), columns.tolist(), strict=True))


class Neighbours:
    def __init__(self, physics: Physics) -> None:
        self._physics, self._state = physics, physics.world.state
        self._before: Array = self._state.column(self, "_before", 6, fill=np.inf, reset=False, transposed=True)
        self._swept = self._before
        """Each solid's box, stretched to where it was a step ago."""
        self._dirty: Mask = np.zeros(0, bool)
        self._changed: set[int] = set()
        self._seen = 0

    def look(self, changed: set[int]) -> None:
        """`changed` are the slots of the solids that came, went or were rebuilt."""
        broadphase, state = self._physics.broadphase, self._state
        broadphase.refresh()
        self._swept = np.minimum(broadphase.boxes[:, : state.count], self._before[:, : state.count])
        self._before[:] = broadphase.boxes
        self._dirty = state.moved_at[: state.count] > self._seen
        if changed:
            self._dirty[list(changed)] = True
        self._seen, self._changed = state.clock, changed

    def disturbed(self, pool: Pool, chosen: Slots) -> list[int]:
        """Those of some bodies near which a solid has moved, come or gone."""
        slots, by_slot, collide = self._dirty.nonzero()[0], self._physics.solids.by_slot, self._physics.filters.collide
        if not (len(slots) and len(chosen)):
            return []
        found: dict[int, None] = {}
        for row, column in overlapping(pool.bodies["reach"][chosen].T, self._swept[:, slots]):
            index, slot = int(chosen[row]), int(slots[column])
            other, own = by_slot.get(slot), self._physics.solids.of[pool.members[index].node]
            if slot in self._changed or (other and other.in_engine and collide(own, other)):
                found[index] = None
        return list(found)

    def candidates(self, pool: Pool, chosen: Slots) -> Candidates:
        by_slot, collide, bodies = self._physics.solids.by_slot, self._physics.filters.collide, pool.bodies
        slots, enabled, reach = bodies["slot"].tolist(), bodies["enabled"].nonzero()[0], bodies["reach"][chosen].T
        indices, others = chosen.tolist(), enabled.tolist()
        soft = [
            (first, second)
            for row, column in (overlapping(reach, bodies["reach"][enabled].T) if len(others) > 1 else ())
            if (first := indices[row]) != (second := others[column])
            and collide(by_slot[slots[first]], by_slot[slots[second]])
        ]
        solid = [
            (indices[row], other)
            for row, slot in overlapping(reach, self._swept)
            if (other := by_slot.get(slot)) and other.in_engine and collide(by_slot[slots[indices[row]]], other)
        ]
        return Candidates(soft, solid)

    def supports(self, solids: list[Solid]) -> list[tuple[Solid, Solid]]:
        """What each of these solids may be leaning on."""
        if not solids:
            return []
        by_slot, spaces = self._physics.solids.by_slot, self._physics.dynamics.spaces
        boxes = self._swept[:, [solid.slot for solid in solids]] - [solid.inner / 4 for solid in solids]
        pairs = ((solids[index], by_slot.get(slot)) for index, slot in overlapping(boxes, self._swept))
        rigid = ((a, b) for a, b in pairs if b and b is not a and b.role == "rigid")
        return [(a, b) for a, b in rigid if spaces.of(a if a.dynamic else b).engine.may_touch(a, b)]


def islands(count: int, candidates: Candidates) -> Slots:
    """A label for each soft body, shared by those that can push each other, directly or through a rigid body."""
    labels, first_at = list(range(count)), dict[Solid, int]()

    def root(index: int) -> int:
        while labels[index] != index:
            labels[index] = labels[labels[index]]
            index = labels[index]
        return index

    shared = [(index, first_at.setdefault(solid, index)) for index, solid in candidates.solid if solid.dynamic]
    for first, second in candidates.soft + shared:
        labels[root(first)] = root(second)
    return np.array([root(index) for index in range(count)])

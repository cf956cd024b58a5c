"""Decides which of the engine's spaces steps each dynamic body.

Each body needs a tier, by its size. Bodies that may touch in the next step, and those that are jointed, form a group,
which takes the finest tier that a member needs. So a group depends on nothing outside it.
"""

from collections.abc import Callable, Iterator

import numpy as np

from jostle.components.spatial import Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.physics.broadphase import Broadphase, overlapping_pairs, swept
from jostle.systems.physics.capabilities import has_small_faces
from jostle.systems.physics.joint_sync import JointSync
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.solids import Solids
from jostle.systems.physics.tolerances import metre_under

_SKIN = 0.1
"""In metres, around each body: how far an unforeseen push may move it before the next look."""
_FAST = 3.0
"""In metres a second. A small body this fast rests on nothing, so it joins larger ones, and not they it."""
_REVIEW_STEPS = 60
"""How often the bodies that were brought into a finer space get the chance to leave."""


class Tiers:
    def __init__(self, solids: Solids, broadphase: Broadphase, joints: JointSync) -> None:
        self._solids, self._broadphase, self._joints = solids, broadphase, joints
        self._world, self._state = solids.world, solids.world.state
        self.of: dict[Solid, int] = {}
        """The tier that each body is in, unless that is 0."""
        self._tier: Slots = self._state.column(self, "_tier", dtype=np.int8, reset=False)
        """The same by slot."""
        self._needs: Slots = self._state.column(self, "_needs", dtype=np.int8, reset=False)
        self._is_body: Mask = self._state.column(self, "_is_body", dtype=bool, reset=False)
        self._boxes: Array = self._state.column(self, "_boxes", 6, fill=np.inf, reset=False, transposed=True)
        """Around all that each body may reach in this step and the next, as `Broadphase.boxes` are."""
        self._fitted_at, self._widened = -1, arrays.NO_SLOTS
        self._is_ram: Mask = self._state.column(self, "_is_ram", dtype=bool, reset=False)
        self._masses: Array = self._state.column(self, "_masses", fill=np.inf, reset=False)
        """Infinite for the rams, which are the kinematic solids."""
        self.small: dict[Solid, None] = {}
        """Those that need a tier above 0."""
        self._unsorted: dict[Solid, None] = {}
        self._tier_of: Callable[[Solid, Vec], int] | None = None
        self.work = self.of, self.small, self._unsorted
        """While these are empty, and gravity is unchanged, there is nothing to decide."""
        solids.listeners.append(self._solid_changed)

    def start(self, tier_of: Callable[[Solid, Vec], int]) -> None:
        """For a new engine, with its `Engine.tier_of`, and for a new gravity."""
        self._tier_of = tier_of
        self._unsorted.update((solid, None) for solid in self._solids.of.values() if solid.dynamic)

    def regroup(self, dt: float) -> list[Solid]:
        """Returns the bodies whose tier it changed."""
        doubtful = self._sort()
        if not (self.of or self.small):
            return []
        awake = (self._state.awake & self._is_body).nonzero()[0]
        metre = metre_under(vectors.length(self._world.physics.gravity))
        lacking = self._needs[awake] - self._tier[awake]
        guests = awake[lacking > 0]
        doubtful += guests[~self._are_fast(guests, metre)].tolist()
        doubtful += awake[lacking < 0].tolist() if not self._world.step % _REVIEW_STEPS else ()
        doubtful += [node.slot for node in self._joints.unsent_ends() if node.alive and self._is_body[node.slot]]
        if not (doubtful or (self.of and len(awake))):
            return []
        self._fit_boxes(awake, metre, dt)
        doubtful += self._meeting_coarser()
        changed = []
        for group in self._groups(doubtful):
            tier = self._tier_for(group, metre)
            for solid in map(self._solids.by_slot.__getitem__, group[self._tier[group] != tier].tolist()):
                changed.append(solid)
                self._put(solid, tier)
        return changed

    def _sort(self) -> list[int]:
        """Works out what the new bodies need. Gives the slots of those that may be in the wrong space."""
        assert self._tier_of is not None
        found = []
        for solid in self._unsorted:
            need = self._needs[solid.slot] = self._tier_of(solid, self._world.physics.gravity)
            self.small.pop(solid, None)
            if need:
                self.small[solid] = None
            if need != self.of.get(solid, 0):
                found.append(solid.slot)
        self._unsorted.clear()
        return found

    def _are_fast(self, slots: Slots, metre: float) -> Mask:
        return arrays.lengths(self._state.velocity[slots, :3]) > _FAST * metre

    def _fit_boxes(self, awake: Slots, metre: float, dt: float) -> None:
        self._broadphase.refresh()
        state = self._state
        stale = self._is_body & (state.moved_at > self._fitted_at)
        stale[awake], self._fitted_at = True, state.clock
        stale[self._widened], self._widened = self._is_body[self._widened], arrays.NO_SLOTS
        slots = stale.nonzero()[0]
        motion, local = state.velocity.take(slots, axis=0) * (2 * dt), self._broadphase.local.take(slots, axis=0)
        reach = arrays.lengths(np.abs(local[:, :3]) + local[:, 3:6])
        room = _SKIN * metre + np.minimum(arrays.lengths(motion[:, 3:]), 1) * reach
        self._boxes[:, slots] = swept(self._broadphase.boxes.take(slots, axis=1) - room, motion[:, :3].T)
        self._allow_for_blows(np.concatenate([awake, self._is_ram.nonzero()[0]]), _SKIN * metre, dt)

    def _allow_for_blows(self, movers: Slots, skin: float, dt: float) -> None:
        """What a fast solid is about to hit may go as far as an elastic blow would send it."""
        travels = self._state.velocity.take(movers, axis=0)[:, :3] * (2 * dt)
        if not (fast := (lengths := arrays.lengths(travels)) > 2 * skin).any():
            return
        rams, boxes = movers[fast], self._broadphase.boxes
        rows, struck = overlapping_pairs(swept(boxes[:, rams], travels[fast].T), self._boxes)
        throws = lengths[fast][rows] * (struck != rams[rows]) / (1 + self._masses[struck] / self._masses[rams[rows]])
        np.minimum.at(self._boxes.T, struck, (boxes[:, struck] - throws).T)
        self._widened = struck

    def _meeting_coarser(self) -> Iterator[int]:
        for tier in set(self.of.values()):
            own = (self._tier == tier).nonzero()[0]
            boxes = self._boxes.take(own, axis=1)
            # Most are nowhere near, and one box around the tier's own tells so.
            near = (self._boxes <= -boxes.min(axis=1)[[3, 4, 5, 0, 1, 2], None]).all(axis=0) & (self._tier < tier)
            if near.any():
                yield from own[overlapping_pairs(boxes, self._boxes[:, near])[0]].tolist()

    def _groups(self, members: list[int]) -> list[Slots]:
        """Those that these belong to."""
        if not members:
            return []
        reached, pairs = set(members), list[tuple[int, int]]()
        front = np.fromiter(reached, np.intp)
        while len(front):
            rows, near = overlapping_pairs(self._boxes.take(front, axis=1), self._boxes)
            pairs += (found := [*zip(front[rows].tolist(), near.tolist(), strict=True), *self._jointed(front)])
            front = np.fromiter({other for _, other in found} - reached, np.intp)
            reached.update(front.tolist())
        slots = np.array(sorted(reached))
        labels = arrays.components(len(slots), *slots.searchsorted(np.reshape(pairs, (-1, 2)).T))
        order = labels.argsort(kind="stable")
        return np.split(slots[order], np.diff(labels[order]).nonzero()[0] + 1)

    def _jointed(self, slots: Slots) -> Iterator[tuple[int, int]]:
        by_slot, joints = self._solids.by_slot, self._joints.on
        for slot in slots.tolist() if joints else ():
            for spec in joints.get(by_slot[slot], ()):
                yield from ((slot, end.slot) for end in spec.dynamic_ends if by_slot.get(end.slot) is end)

    def _tier_for(self, group: Slots, metre: float) -> int:
        needs = self._needs[group]
        if len(group) == 1 or not (needs | self._tier[group]).all():
            for index in ((needs > 0) & self._are_fast(group, metre)).nonzero()[0].tolist():
                needs[index] *= has_small_faces(self._solids.by_slot[group[index]])
        return int(needs.max())

    def _put(self, solid: Solid, tier: int) -> None:
        self._tier[solid.slot] = self.of[solid] = tier
        if not tier:
            del self.of[solid]

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        tier = 0
        if old is not None and old.motion != "static":
            self._is_ram[old.slot], self._masses[old.slot] = False, np.inf
        if new is not None and new.motion == "kinematic":
            self._is_ram[new.slot] = new.in_engine
        if old is not None and old.dynamic:
            tier, self._is_body[old.slot], self._tier[old.slot] = self.of.pop(old, 0), False, 0
            self._boxes[:, old.slot] = np.inf
            self.small.pop(old, None)
            self._unsorted.pop(old, None)
        if new is not None and new.dynamic:
            self._is_body[new.slot], self._masses[new.slot], self._unsorted[new] = True, new.mass.mass, None
            self._put(new, tier)

"""Trigger volumes. They are tested here, by geometry, so they see the same things on every engine."""

import math

import esper
import numpy as np

from jostle.components.spatial import UP, ZERO, Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import NO_SLOTS, Array, Mask, Slots
from jostle.systems.geometry.convex import Ball, Box, Convex
from jostle.systems.geometry.pairs import nearest_gap, overlaps, sweep
from jostle.systems.geometry.placed import Form, Placed
from jostle.systems.physics.backend import Contact
from jostle.systems.physics.broadphase import local_box
from jostle.systems.physics.contacts import Contacts, Key, key_of
from jostle.systems.physics.dynamics import Dynamics
from jostle.systems.physics.near_pairs import SEEKS, SEEN, SHIFT, NearPairs
from jostle.systems.physics.pair_culling import PairCulling
from jostle.systems.physics.part_bounds import PartBounds
from jostle.systems.physics.solid import Solid
from jostle.systems.world.app import Stateful
from jostle.systems.world.node import Node

_SOURCE = "trigger"
_EXIT_GAP = 0.002
"""A pair holds until the gap is this wide, so that a body resting at the boundary does not flicker."""
_SWEPT = 0.5
"""A pair is swept when it closes by more than this share of its two inner radii."""
_FEW_PAIRS = 8
"""So many exact tests cost less than ruling most of them out in bulk."""
_Clearance = tuple[Solid, Vec, float]
"""A trigger, a place, and how far from it the trigger can go, however it turns, and stay clear of a static solid."""


class Triggers(esper.Processor, Stateful):
    """Only the pairs with a side that moved or changed are looked at, and most of those in bulk."""

    def __init__(self, dynamics: Dynamics, contacts: Contacts) -> None:
        self._dynamics, self._contacts = dynamics, contacts
        self._solids, self._broadphase, self._state = dynamics.solids, dynamics.broadphase, dynamics.state
        self._near = NearPairs(self._solids, self._broadphase, _part_of, lambda _: (_EXIT_GAP,) * 3)
        self._count = sum(solid.role == "trigger" for solid in self._solids.of.values())
        self._culling = PairCulling(self._solids, self._broadphase)
        self._parts = PartBounds(self._solids)
        self._inside: dict[int, Key] = {}
        """By the code of the pair."""
        self._groups = self._solids.filters.groups
        self._clearances: dict[int, _Clearance] = {}
        self._newly_watched = dynamics.world.watch("watched")
        self._added: set[int] = set()
        """The slots that have gained a solid."""
        self._seen: int | None = None
        """The state's clock at the last look. None while there are no triggers, when nothing is kept track of."""
        self._positions: Array = self._state.column(self, "_positions", 3, reset=False)
        """Where each solid was at the last look."""
        self._distances: Array = self._state.column(self, "_distances", reset=False)
        self._driven = NO_SLOTS
        """How far each trigger had come by then since the look before, and those for which that is not zero."""
        self._solids.listeners.append(self._solid_changed)

    def process(self, dt: float) -> None:
        self._solids.refresh()
        state, near, seen = self._state, self._near, self._seen
        if self._newly_watched:
            near.changed.update((node.slot, None) for node in self._newly_watched.drain())
        if not (self._count or len(near.codes)):
            self._seen = None
            return
        if seen is None:
            self._added, seen = set(self._solids.by_slot), 0
        if self._groups is not self._solids.filters.groups:
            self._groups = self._solids.filters.groups
            near.changed.update(dict.fromkeys(near.seeks.nonzero()[0].tolist()))
        if seen == state.clock and not (near.changed or len(self._driven)):
            return
        dirty = state.moved_at > seen
        if near.changed:
            slots = np.array(list(near.changed))
            dirty[slots] = True
            self._culling.forget(slots)
            near.take_changes()
        dirty &= near.seen
        moved = dirty.nonzero()[0]
        travels = self._travels(moved, seen)
        self._seen = state.clock
        ended, _ = near.update([(moved, np.abs(travels))])
        # A changed solid's pair that still overlaps is taken up again before its end is announced.
        for code in ended.tolist():
            self._leave(code)
        if len(near.codes) and len(pairs := (dirty.take(near.firsts) | dirty.take(near.seconds)).nonzero()[0]):
            self._narrow_phase(near.firsts.take(pairs), near.seconds.take(pairs), dirty, moved, travels)

    def hashed_state(self) -> list[Key]:
        """The overlaps that a script listens to. Others are found only while a report or a Python callback asks."""
        heard = {node.entity for node in self._contacts.listeners if "script" in node.components}
        return sorted(key for key in self._inside.values() if key[0] in heard or key[1] in heard)

    def _travels(self, moved: Slots, seen: int) -> Array:
        """How each solid passed through space since the last look. A teleport is no part of that."""
        state = self._state
        if self._added or np.count_nonzero(state.jumped_at.take(moved) > seen):
            jumped = np.union1d(moved[state.jumped_at[moved] > seen], np.fromiter(self._added, np.intp))
            self._added.clear()
            self._positions[jumped] = state.pose[jumped, :3]
            slots, starts = self._dynamics.paths
            went_on = np.isin(slots, jumped, kind="table") & state.velocity[slots, :3].any(axis=1)
            went_on &= state.free_moving[slots] | (state.jumped_at[slots] > seen)
            self._positions[slots[went_on]] = starts[went_on, :3]
            self._start_with_carriers(jumped)
        ends = state.pose.take(moved, axis=0)[:, :3]
        travels: Array = ends - self._positions.take(moved, axis=0)
        arrays.put_rows(self._positions, moved, ends)
        rows = self._near.seeks.take(moved).nonzero()[0]
        if len(rows) or len(self._driven):
            slots, distances = moved[rows], arrays.lengths(travels[rows])
            # A trigger that a script moves much farther than in the last step counts as teleported, and is not swept.
            for row in rows[distances > 3 * self._distances[slots] + 0.1].tolist():
                if not self._is_driven(self._solids.by_slot[moved.item(row)].node):
                    travels[row] = 0
            self._distances[self._driven] = 0
            self._distances[slots], self._driven = distances, slots
        return travels

    def _start_with_carriers(self, jumped: Slots) -> None:
        """A trigger that was just put on a moving body has come as far as that body since."""
        (slots, starts), state = self._dynamics.paths, self._state
        for slot in jumped[self._near.seeks[jumped]].tolist():
            carrier = self._solids.by_slot[slot].node.parent
            while carrier is not None and not state.free_moving[carrier.slot]:
                carrier = carrier.parent
            if carrier is not None and (row := slots.searchsorted(carrier.slot)) < len(slots):
                travel = state.pose[carrier.slot, :3] - starts[row, :3]
                self._positions[slot] = state.pose[slot, :3] - travel * (slots[row] == carrier.slot)

    def _is_driven(self, node: Node | None) -> bool:
        """Whether it, or something that carries it, moves by a velocity."""
        while node is not None:
            if self._dynamics.motions.has_kinematic_velocity(node) or self._state.free_moving[node.slot]:
                return True
            node = node.parent
        return False

    def _narrow_phase(self, firsts: Slots, seconds: Slots, dirty: Mask, moved: Slots, travels: Array) -> None:
        clearances, self._clearances, by_slot = self._clearances, {}, self._solids.by_slot
        relative = _rows_of(travels, seconds, moved, dirty) - _rows_of(travels, firsts, moved, dirty)
        sure = np.zeros(len(firsts), bool)
        if len(firsts) > _FEW_PAIRS:
            rows, sure = self._undecided(firsts, seconds, relative)
            firsts, seconds, relative = firsts[rows], seconds[rows], relative[rows]
        columns = firsts.tolist(), seconds.tolist(), sure.tolist(), relative.tolist()
        for first, second, overlap, travel in zip(*columns, strict=True):
            trigger, other, code = by_slot[first], by_slot[second], first << SHIFT | second
            if not ((trigger.watched or other.watched) and self._solids.filters.collide(trigger, other)):
                continue
            if other.motion == "static" and not (overlap or dirty[second] or code in self._inside):
                clearance = self._clearances[code] = _clearance(self._parts, trigger, other, clearances.get(code))
                if clearance is clearances.get(code) and clearance[2] > 0:
                    continue
            self._test(code, trigger, other, overlap, tuple(travel))

    def _undecided(self, firsts: Slots, seconds: Slots, relative: Array) -> tuple[Slots, Mask]:
        """The rows of the pairs that may have begun or ended, and whether each surely overlaps."""
        rows = self._culling.wanted(firsts, seconds).nonzero()[0]
        if len(rows) <= _FEW_PAIRS:
            return rows, np.zeros(len(rows), bool)
        firsts, seconds, far = firsts[rows], seconds[rows], arrays.lengths(relative[rows])
        least, most = self._culling.distances(firsts, seconds)
        inside = np.fromiter(map(self._inside.__contains__, (firsts << SHIFT | seconds).tolist()), bool)
        far *= far > _SWEPT * (self._culling.thickness(firsts) + self._culling.thickness(seconds))
        near = np.where(inside, most > 0, least <= far + _EXIT_GAP)
        return rows[near], most[near] <= 0

    def _test(self, code: int, trigger: Solid, other: Solid, sure: bool, travel: Vec) -> None:
        contacts, key = self._contacts, key_of(trigger, other)
        begun = key in contacts.pairs
        if sure or _overlap(self._parts, trigger, other, _exit_gap(other) if begun else 0.0):
            if begun:
                contacts.hold(_SOURCE, key)
            else:
                contacts.begin(_SOURCE, _contact(self._parts, trigger, other))
            self._inside[code] = key
        elif code in self._inside:
            self._leave(code)
        elif not begun and (crossing := _crossing(self._parts, trigger, other, travel)):
            contacts.end(_SOURCE, contacts.begin(_SOURCE, crossing))

    def _leave(self, code: int) -> None:
        if key := self._inside.pop(code, None):
            self._contacts.end(_SOURCE, key)

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        self._count += (new is not None and new.role == "trigger") - (old is not None and old.role == "trigger")
        if old is None and new is not None and self._seen is not None:
            self._added.add(new.slot)


def _part_of(solid: Solid) -> int:
    return SEEKS if solid.role == "trigger" else SEEN


def _rows_of(travels: Array, slots: Slots, moved: Slots, dirty: Mask) -> Array:
    rows: Array = travels.take(moved.searchsorted(slots), axis=0, mode="clip") * dirty.take(slots)[:, None]
    return rows


def _exit_gap(solid: Solid) -> float:
    """Narrower for small things."""
    return min(_EXIT_GAP, max(part.form.reach for part in solid.parts) / 100)


def _parts_by(parts: PartBounds, solid: Solid, other: Solid, travel: Vec = ZERO) -> list[Placed[Form]]:
    """Those of a level that the other can have met. Any other solid has few, and gives them all."""
    if not solid.tiled:
        return solid.placed()
    box, position = local_box(other), other.node.pose[:3]
    reach = vectors.length(box[:3]) + vectors.length(box[3:6]) + box[6] + vectors.length(travel) + _EXIT_GAP
    return solid.placed() if other.role == "soft" else [part for _, part in parts.near(solid, position, reach)]


def _overlap(parts: PartBounds, trigger: Solid, other: Solid, within: float) -> bool:
    if len(trigger.parts) * len(other.parts) == 1:
        return overlaps(trigger.placed()[0], other.placed()[0], within)
    return any(overlaps(one, two, within) for one, two in _near_parts(parts, trigger, other))


def _near_parts(parts: PartBounds, trigger: Solid, other: Solid) -> list[tuple[Placed[Form], Placed[Form]]]:
    pairs = []
    others = _parts_by(parts, other, trigger)
    for one in _parts_by(parts, trigger, other):
        form = one.form
        for two in others:
            spans = zip(one.point_in(two.position), form.centre, form.half, strict=True)
            reach = form.radius + two.form.reach + _EXIT_GAP
            if all(abs(at - centre) <= half + reach for at, centre, half in spans):
                pairs.append((one, two))
    return pairs


def _clearance(parts: PartBounds, trigger: Solid, other: Solid, known: _Clearance | None) -> _Clearance:
    """Lets a trigger that moves a little skip its test against a static mesh. Negative if it is too near for that."""
    pose = trigger.node.pose
    if known and known[0] is trigger and math.dist(pose[:3], known[1]) < abs(known[2]):
        return known
    box = local_box(trigger)
    reach = vectors.length(box[:3]) + vectors.length(box[3:6]) + box[6]
    for room in (reach, reach / 8):
        if not any(
            overlaps(Placed(Ball(reach + room), pose), part) for _, part in parts.near(other, pose[:3], reach + room)
        ):
            return trigger, pose[:3], room
    return trigger, pose[:3], -reach


def _contact(parts: PartBounds, trigger: Solid, other: Solid) -> Contact:
    volume, part = trigger.placed()[0], other.placed()[0]
    if type(volume.form) is Box and len(trigger.parts) == len(other.parts) == 1 and isinstance(part.form, Convex):
        centre = volume.point_in(part.position)
        room, axis = min((half - abs(centre[axis]), axis) for axis, half in enumerate(volume.form.half))
        if room > part.form.reach:
            # Wholly inside, as a crowd is when a large trigger appears. The way out is through the nearest face.
            sign = math.copysign(1, centre[axis])
            normal = volume.direction_out((sign * (axis == 0), sign * (axis == 1), sign * (axis == 2)))
            behind = vectors.dot(normal, vectors.sub(part.position, part.support(*vectors.negated(normal))))
            return Contact(other, trigger, part.position, normal, room + behind + part.form.radius)
    gaps = (nearest_gap(two, one, _EXIT_GAP) for one, two in _near_parts(parts, trigger, other))
    if (gap := min(filter(None, gaps), default=None)) is None:
        # One lies wholly inside a soft body, whose surface it does not meet.
        return Contact(other, trigger, trigger.node.pose[:3], UP, 0.0)
    return Contact(other, trigger, gap.on_b, gap.normal, max(-gap.distance, 0.0))


def _crossing(parts: PartBounds, trigger: Solid, other: Solid, travel: Vec) -> Contact | None:
    """Where a fast solid went in, if it passed right through within the step."""
    if vectors.length(travel) <= _SWEPT * (other.inner + trigger.inner):
        return None
    if not isinstance(other.parts[0].form, Convex):
        trigger, other, travel = other, trigger, vectors.negated(travel)
    movers = [
        Placed(part.form, (*vectors.sub(part.position, travel), *part.pose[3:]))
        for part in _parts_by(parts, other, trigger, travel)
        if isinstance(part.form, Convex)
    ]
    targets = _parts_by(parts, trigger, other, travel)
    impact = min(filter(None, (sweep(m, travel, target) for m in movers for target in targets)), default=None)
    if impact is None or impact.fraction == 0:
        return None
    return Contact(other, trigger, impact.point, impact.normal, 0.0)

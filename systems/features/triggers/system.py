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
from jostle.systems.physics.broadphase import local_box, overlapping_pairs
from jostle.systems.physics.contacts import Contacts, Key, key_of
from jostle.systems.physics.dynamics import Dynamics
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
_SHIFT = 24
"""A pair's code is the trigger's slot shifted by this much, plus the other's slot."""
_OTHER = (1 << _SHIFT) - 1
_Clearance = tuple[Solid, Vec, float]
"""A trigger, a place, and how far from it the trigger can go, however it turns, and stay clear of a static solid."""


class Triggers(esper.Processor, Stateful):
    """Only the pairs with a side that moved or changed are looked at, and most of those in bulk."""

    def __init__(self, dynamics: Dynamics, contacts: Contacts) -> None:
        self._dynamics, self._contacts = dynamics, contacts
        self._solids, self._broadphase, self._state = dynamics.solids, dynamics.broadphase, dynamics.state
        self._is_trigger: Mask = self._state.column(self, "_is_trigger", dtype=bool)
        self._culling = PairCulling(self._solids, self._broadphase)
        self._parts = PartBounds(self._solids)
        self._inside: dict[int, Key] = {}
        self._codes: Slots | None = None
        """The keys of `_inside`."""
        self._groups = self._solids.filters.groups
        self._clearances: dict[int, _Clearance] = {}
        self._newly_watched = dynamics.world.watch("watched")
        self._changed: dict[int, bool] = {}
        """The slots whose solid changed, and whether it is new there."""
        self._seen: int | None = None
        """The state's clock at the last look. None while there are no triggers, when nothing is kept track of."""
        self._positions: Array = self._state.column(self, "_positions", 3, reset=False)
        self._distances: Array = self._state.column(self, "_distances", reset=False)
        """Where each solid was at the last look, and how far it had come since the one before."""
        self._solids.listeners.append(self._solid_changed)

    def process(self, dt: float) -> None:
        self._solids.refresh()
        recheck = [node.slot for node in self._newly_watched.drain()]
        if not (self._inside or self._is_trigger.any()):
            self._seen = None
            self._changed.clear()
            return
        self._broadphase.refresh()
        state = self._state
        if self._seen is None:
            self._changed = dict.fromkeys(self._solids.by_slot, True)
        if self._groups is not self._solids.filters.groups:
            self._groups = self._solids.filters.groups
            recheck += self._is_trigger.nonzero()[0].tolist()
        for slot in recheck:
            self._changed.setdefault(slot, False)
        dirty = state.moved_at[: state.count] > (self._seen or 0)
        added = self._take_changes(dirty)
        moved = dirty.nonzero()[0]
        moved = moved[self._broadphase.local[moved, 6] >= 0]
        travels = self._travels(moved, added)
        self._seen = state.clock
        if len(moved):
            self._narrow_phase(*self._candidates(moved, travels), dirty, moved, travels)

    def hashed_state(self) -> list[Key]:
        """The overlaps that a script listens to. Others are found only while a report or a Python callback asks."""
        heard = {node.entity for node in self._contacts.listeners if "script" in node.components}
        return sorted(key for key in self._inside.values() if key[0] in heard or key[1] in heard)

    def _take_changes(self, dirty: Mask) -> Slots:
        """Ends the pairs of changed solids, and returns the slots of the new ones.

        A pair that still overlaps is taken up again before its end is announced.
        """
        if not self._changed:
            return NO_SLOTS
        slots, added = np.array(list(self._changed)), np.array(list(self._changed.values()))
        self._changed.clear()
        self._culling.forget(slots)
        changed = np.zeros_like(dirty)
        changed[slots] = dirty[slots] = True
        self._leave(self._inside_of(changed))
        return slots.compress(added)

    def _travels(self, moved: Slots, added: Slots) -> Array:
        """How each solid passed through space since the last look. A teleport is no part of that."""
        state = self._state
        usual = self._distances[moved]
        self._distances[:] = 0
        ends = state.pose[moved, :3]
        jumped = np.union1d(moved[state.jumped_at[moved] > (self._seen or 0)], added)
        if len(jumped):
            self._positions[jumped] = state.pose[jumped, :3]
            slots, starts = self._dynamics.paths
            went_on = np.isin(slots, jumped, kind="table") & state.velocity[slots, :3].any(axis=1)
            went_on &= state.free_moving[slots] | (state.jumped_at[slots] > (self._seen or 0))
            self._positions[slots[went_on]] = starts[went_on, :3]
            self._start_with_carriers(jumped)
        travels = ends - self._positions[moved]
        self._positions[moved], self._distances[moved] = ends, arrays.lengths(travels)
        # A trigger that a script moves much farther than in the last step counts as teleported, and is not swept.
        for index in (self._distances[moved] > 3 * usual + 0.1).nonzero()[0].tolist():
            solid = self._solids.by_slot[int(moved[index])]
            if solid.role == "trigger" and not self._is_driven(solid.node):
                travels[index] = 0
        return travels

    def _start_with_carriers(self, jumped: Slots) -> None:
        """A trigger that was just put on a moving body has come as far as that body since."""
        (slots, starts), state = self._dynamics.paths, self._state
        for slot in jumped[self._is_trigger[jumped]].tolist():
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

    def _candidates(self, moved: Slots, travels: Array) -> tuple[Slots, Slots]:
        """The pairs of a trigger and a solid, one of which moved, whose boxes met during the step."""
        volumes, boxes = self._is_trigger.nonzero()[0], self._broadphase.boxes
        swept = boxes.take(moved, axis=1) + np.minimum(np.concatenate([-travels.T, travels.T]), 0) - _EXIT_GAP
        place = np.minimum(np.searchsorted(moved, volumes), len(moved) - 1)
        moving = moved[place] == volumes
        rows, columns = overlapping_pairs(boxes.take(volumes[~moving], axis=1), swept)
        firsts, seconds = volumes[~moving][rows], moved[columns]
        if moving.any():
            boxes = boxes[:, : self._state.count].copy()
            boxes[:, moved] = swept
            rows, columns = overlapping_pairs(swept.take(place[moving], axis=1), boxes)
            firsts, seconds = np.concatenate([firsts, volumes[moving][rows]]), np.concatenate([seconds, columns])
        if len(firsts) and len(volumes) > 1:
            # Two triggers make one pair, whichever of them moved.
            swap = self._is_trigger[seconds] & (seconds < firsts)
            codes = np.unique(np.where(swap, seconds << _SHIFT | firsts, firsts << _SHIFT | seconds))
            firsts, seconds = codes >> _SHIFT, codes & _OTHER
        kept = firsts != seconds
        if kept.any():
            kept &= self._culling.wanted(firsts, seconds)
        return firsts[kept], seconds[kept]

    def _narrow_phase(self, firsts: Slots, seconds: Slots, dirty: Mask, moved: Slots, travels: Array) -> None:
        clearances, self._clearances = self._clearances, {}
        codes, held = firsts << _SHIFT | seconds, self._inside_of(dirty)
        self._leave(held[~np.isin(held, codes)] if len(held) else held)
        if not len(codes):
            return
        least, most = self._culling.distances(firsts, seconds)
        inside, sure = np.isin(codes, held), most <= 0
        travel_of = [
            travels[np.minimum(np.searchsorted(moved, slots), len(moved) - 1)] * dirty[slots, None]
            for slots in (firsts, seconds)
        ]
        relative = travel_of[1] - travel_of[0]
        far = arrays.lengths(relative)
        far *= far > _SWEPT * (self._culling.thickness(firsts) + self._culling.thickness(seconds))
        near = np.where(inside, ~sure, least <= far + _EXIT_GAP)
        by_slot = self._solids.by_slot
        columns = (column[near].tolist() for column in (firsts, seconds, sure, dirty[seconds], relative))
        for first, second, overlap, other_moved, travel in zip(*columns, strict=True):
            trigger, other, code = by_slot[first], by_slot[second], first << _SHIFT | second
            if other.motion == "static" and not (overlap or other_moved or code in self._inside):
                clearance = self._clearances[code] = _clearance(self._parts, trigger, other, clearances.get(code))
                if clearance is clearances.get(code) and clearance[2] > 0:
                    continue
            if self._solids.filters.collide(trigger, other):
                self._test(code, trigger, other, overlap, tuple(travel))

    def _test(self, code: int, trigger: Solid, other: Solid, sure: bool, travel: Vec) -> None:
        contacts, key = self._contacts, key_of(trigger, other)
        begun = key in contacts.pairs
        if sure or _overlap(self._parts, trigger, other, _exit_gap(other) if begun else 0.0):
            if begun:
                contacts.hold(_SOURCE, key)
            else:
                contacts.begin(_SOURCE, _contact(self._parts, trigger, other))
            if code not in self._inside:
                self._inside[code], self._codes = key, None
        elif code in self._inside:
            self._leave(np.array([code]))
        elif not begun and (crossing := _crossing(self._parts, trigger, other, travel)):
            contacts.end(_SOURCE, contacts.begin(_SOURCE, crossing))

    def _inside_of(self, marked: Mask) -> Slots:
        if self._codes is None:
            self._codes = np.fromiter(self._inside, np.intp, len(self._inside))
        codes: Slots = self._codes[marked[self._codes >> _SHIFT] | marked[self._codes & _OTHER]]
        return codes

    def _leave(self, codes: Slots) -> None:
        for code in codes.tolist():
            self._contacts.end(_SOURCE, self._inside.pop(code))
            self._codes = None

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        if solid := new or old:
            self._is_trigger[solid.slot] = new is not None and new.role == "trigger"
            if self._seen is not None:
                self._changed[solid.slot] = old is None or self._changed.get(solid.slot, False)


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

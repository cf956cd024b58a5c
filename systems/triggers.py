"""Trigger volumes. They are tested here, by geometry, so they see the same things on every engine."""

import esper
import numpy as np

from jostle.components.spatial import ORIGIN, UP, Pose
from jostle.systems import vectors
from jostle.systems.arrays import Array, Slots
from jostle.systems.geometry.convex import Convex
from jostle.systems.geometry.pairs import nearest_gap, overlaps, sweep
from jostle.systems.geometry.placed import Placed
from jostle.systems.physics.contacts import Contacts, Key, key_of
from jostle.systems.physics.dynamics import Dynamics
from jostle.systems.physics.seam import Contact
from jostle.systems.physics.solid import Solid
from jostle.systems.world.node import Node

_SOURCE = "trigger"
_LINGER = 0.002
"""A pair holds until the gap is this wide, so that a body resting at the boundary does not flicker."""
_MOST_CELLS = 1_000_000


class Triggers(esper.Processor):
    def __init__(self, dynamics: Dynamics, contacts: Contacts) -> None:
        self._dynamics, self._contacts = dynamics, contacts
        self._solids, self._broadphase, self._state = dynamics.solids, dynamics.broadphase, dynamics.state
        self.volumes: dict[Node, Solid] = {}
        self._inside: dict[Key, tuple[Node, Node]] = {}
        self._changed = dynamics.world.watch("watched")
        self._seen = 0
        self._solids.listeners.append(self._solid_changed)

    def process(self, dt: float) -> None:
        state, changed = self._state, self._changed.drain()
        if not (self.volumes or self._inside):
            return
        self._broadphase.refresh()
        stirred = state.moved_at[: state.count] > self._seen
        stirred[[node.slot for node in changed if node.alive]] = True
        self._seen = state.clock
        starts = self._starts()
        pairs = {key_of(*pair): pair for pair in self._candidates(stirred.nonzero()[0], starts)}
        for key, (a, b) in list(self._inside.items()):
            if key not in pairs and not (a.active and b.active and not stirred[a.slot] and not stirred[b.slot]):
                self._leave(key)
        for key, (trigger, other) in pairs.items():
            if key in self._inside:
                if not _overlap(trigger, other, _LINGER):
                    self._leave(key)
            elif _overlap(trigger, other, 0.0):
                self._inside[self._contacts.begin(_SOURCE, _contact(trigger, other))] = (trigger.node, other.node)
            elif crossing := _crossing(trigger, other, *(_start_of(s, starts) for s in (trigger, other))):
                self._contacts.end(_SOURCE, self._contacts.begin(_SOURCE, crossing))

    def _leave(self, key: Key) -> None:
        del self._inside[key]
        self._contacts.end(_SOURCE, key)

    def _starts(self) -> Array:
        slots, poses = self._dynamics.paths
        starts = self._state.pose[: self._state.count].copy()
        starts[slots] = poses
        return starts

    def _candidates(self, stirred: Slots, starts: Array) -> list[tuple[Solid, Solid]]:
        """The pairs of a trigger and a solid, one of them stirred, whose boxes met during the step."""
        boxes = self._broadphase.boxes[:, : len(starts)] - _LINGER
        stirred = stirred[np.isfinite(boxes[0, stirred])]
        if not len(stirred) or not self.volumes:
            return []
        back = (starts[stirred, :3] - self._state.pose[stirred, :3]).T
        boxes[:, stirred] += np.minimum(np.concatenate([back, -back]), 0)
        volumes = np.array([solid.slot for solid in self.volumes.values()])
        moving = np.isin(volumes, stirred, kind="table")
        met = _meeting(boxes, volumes[~moving], stirred) + _meeting(boxes, volumes[moving], np.arange(len(starts)))
        by_slot, collide = self._solids.by_slot, self._solids.filters.collide
        pairs = ((by_slot[first], by_slot[second]) for first, second in met if first != second)
        return [(a, b) for a, b in pairs if (a.watched or b.watched) and collide(a, b)]

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        if old is not None:
            self.volumes.pop(old.node, None)
            self._changed[old.node] = None
        if new is not None:
            self._changed[new.node] = None
            if new.role == "trigger":
                self.volumes[new.node] = new


def _meeting(boxes: Array, firsts: Slots, seconds: Slots) -> list[tuple[int, int]]:
    met: list[tuple[int, int]] = []
    others = boxes[:, None, seconds] if len(firsts) else boxes
    stride = max(1, _MOST_CELLS // len(seconds))
    for start in range(0, len(firsts), stride):
        some = firsts[start : start + stride]
        limits = -boxes[:, some][[3, 4, 5, 0, 1, 2], :, None]
        rows, columns = np.logical_and.reduce(others <= limits).nonzero()
        met += zip(some[rows].tolist(), seconds[columns].tolist(), strict=True)
    return met


def _start_of(solid: Solid, starts: Array) -> Pose:
    return tuple(starts[solid.slot].tolist())


def _overlap(trigger: Solid, other: Solid, within: float) -> bool:
    volume, part = trigger.placed()[0], other.parts[0]
    if isinstance(volume.form, Convex) and isinstance(part.form, Convex) and part.offset is ORIGIN:
        pose = other.node.pose
        centre = volume.point_in(vectors.to_world(pose, part.form.centroid) if any(part.form.centroid) else pose[:3])
        nearest = volume.form.nearest(centre)
        if nearest and vectors.length(vectors.sub(centre, nearest)) <= volume.form.radius + part.form.inner:
            return True
    return any(overlaps(one, two, within) for one in trigger.placed() for two in other.placed())


def _contact(trigger: Solid, other: Solid) -> Contact:
    gaps = (nearest_gap(one, two, _LINGER) for one in other.placed() for two in trigger.placed())
    gap = min(filter(None, gaps), default=None)
    if gap is None:
        # One lies wholly inside a soft body, whose surface it does not meet.
        return Contact(other, trigger, trigger.node.pose[:3], UP, 0.0)
    return Contact(other, trigger, gap.on_b, gap.normal, max(-gap.distance, 0.0))


def _crossing(trigger: Solid, other: Solid, trigger_start: Pose, other_start: Pose) -> Contact | None:
    """Where a fast solid went in, if it passed right through within the step."""
    travel = vectors.sub(vectors.sub(other.node.pose, other_start), vectors.sub(trigger.node.pose, trigger_start))
    if vectors.length(travel) < 0.5 * (other.inner + trigger.inner):
        return None
    if not isinstance(other.parts[0].form, Convex):
        trigger, other, travel = other, trigger, vectors.negated(travel)
    movers = [
        Placed(part.form, (*vectors.sub(part.position, travel), *part.pose[3:]))
        for part in other.placed()
        if isinstance(part.form, Convex)
    ]
    impact = min(filter(None, (sweep(m, travel, target) for m in movers for target in trigger.placed())), default=None)
    if impact is None or impact.fraction == 0:
        return None
    return Contact(other, trigger, impact.point, impact.normal, 0.0)

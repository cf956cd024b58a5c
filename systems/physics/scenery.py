"""Keeps the static solids of a large scene out of the engine until a body comes near them.

An engine meets only what lies right beside a body as a step begins. So each dynamic body has an anchor, around which
nothing waits. A body that strays from its anchor lets in what lies along its way, before its path is swept for impacts.
"""

from collections.abc import Callable, Iterable

import numpy as np

from jostle.components.spatial import ZERO
from jostle.systems.base.arrays import FEW, NO_SLOTS, Array, Mask, Slots, lengths
from jostle.systems.geometry.convex import Convex
from jostle.systems.physics.backend import Engine
from jostle.systems.physics.broadphase import overlapping_pairs, placed_boxes
from jostle.systems.physics.part_bounds import local_boxes
from jostle.systems.physics.solid import Solid
from jostle.systems.world.node import Node

MANY = 500
"""Fewer than this join the engine at once, which spares each step the watch on the bodies."""
_SKIN = 1.0
"""In metres, how far a body may stray from its anchor along an axis."""
_MARGIN = 0.25
"""Of the skin, or of a larger body's reach. No engine predicts a contact across so wide a gap."""
_CLUMP = 32
_MANY_CHUNKS, _CHUNK_PARTS = 128, 256
"""Those of maps wait only where that spares the engine more than the watch costs. A larger one would stall a step."""


class Scenery:
    def __init__(self, engine: Engine, bodies: Iterable[Solid], sweep_for: Callable[[list[Solid]], None]) -> None:
        """Set `engine.correct` first. `bodies` are its dynamic ones, and `sweep_for` tells that pass of solids."""
        self._engine, self._state, self._bodies = engine, engine.state, bodies
        self._correct, self._sweep_for = engine.correct, sweep_for
        self._skin = _SKIN / engine.settings.scale
        self.waiting: dict[int, Solid] = {}
        """By slot."""
        self._waits: Mask = self._state.column(self, "_waits", dtype=bool, reset=False)
        self._anchors: Array = self._state.column(self, "_anchors", 3, reset=False)
        self._room: Array = self._state.column(self, "_room", reset=False)
        """How far around its anchor a dynamic body keeps clear. Zero for other solids."""
        self._unanchored: list[Solid] = []
        self._members = NO_SLOTS.reshape(0, _CLUMP)
        """The slots in each clump of neighbours."""
        self._boxes: Array = np.zeros((6, 0, _CLUMP))
        self._clumps: Array = np.zeros((6, 0))
        """Around the members that still wait. Both are as `Broadphase.boxes`."""

    def exchange(self, leaving: list[Solid], joining: list[Solid]) -> tuple[list[Solid], list[Solid]]:
        """What an engine must remove and add now, for these solids to leave and join."""
        if self.waiting:
            slots = [solid.slot for solid in leaving]
            self._waits[slots] = self._room[slots] = 0
            leaving = [solid for solid in leaving if self.waiting.pop(solid.slot, None) is None]
            self._unanchored += joining
        if len(joining) >= _MANY_CHUNKS and (plain := self._far(joining)):
            joining = [solid for solid in joining if solid.slot not in plain]
            self.waiting.update(plain)
            self._index()
            self._room[:] = 0
            self._unanchored = list(self._bodies)
            self._engine.correct = self._after_substep
        return leaving, joining

    def _far(self, joining: list[Solid]) -> dict[int, Solid]:
        """Those that are to wait, by slot."""
        plain = {s.slot: s for s in joining if _may_wait(s)} if len(joining) >= MANY else {}
        dear = self._engine.visits_statics or self._engine.tier
        chunks = {s.slot: s for s in joining if s.tiled and _is_chunk(s)} if dear else {}
        return plain | chunks if len(plain) >= MANY or len(chunks) >= _MANY_CHUNKS else {}

    def prepare(self, placed: Slots, jointed: Iterable[Node]) -> None:
        """Call this while any wait, before the engine is told of what was placed and of new joints."""
        if self._unanchored or (len(placed) and self._concern(placed)):
            bodies, self._unanchored = [solid for solid in self._unanchored if solid.dynamic], []
            slots, local = np.array([solid.slot for solid in bodies], np.intp), local_boxes(bodies)
            reach = lengths(local[:, :3]) + lengths(local[:, 3:6]) + local[:, 6]
            self._room[slots] = reach + self._skin + _MARGIN * np.maximum(reach, self._skin)
            slots = np.concatenate([slots, self._strays(placed)])
            self._add(self._take(np.concatenate([placed, self._met_by(slots, self._state.pose)])))
        if ends := [node.slot for node in jointed if node.alive]:
            self._add(self._take(np.array(ends)))

    def _concern(self, placed: Slots) -> bool:
        """False for a few characters or platforms, which are placed in every step."""
        return len(placed) >= FEW or any(slot in self.waiting or self._room[slot] for slot in placed.tolist())

    def _after_substep(self, moved: Slots, start: Array, before: Array, dt: float) -> Slots:
        met = self._take(self._met_by(strays, start)) if len(strays := self._strays(moved)) else []
        if met:
            self._sweep_for(met)
        changed = self._correct(moved, start, before, dt)
        if met:
            # Only now, since the correction reads the contacts that the engine has just solved.
            self._engine.add_all(met)
        if len(changed) and len(strays := self._strays(changed)):
            self._add(self._take(self._met_by(strays, self._state.pose)))
        if not self.waiting:
            self._engine.correct = self._correct
        return changed

    def _add(self, solids: list[Solid]) -> None:
        if solids:
            self._engine.add_all(solids)
            self._sweep_for(solids)

    def _take(self, slots: Slots) -> list[Solid]:
        slots = slots[self._waits[slots]]
        self._waits[slots] = False
        return [self.waiting.pop(slot) for slot in sorted(set(slots.tolist()))]

    def _strays(self, slots: Slots) -> Slots:
        far = np.abs(self._state.pose.take(slots, axis=0)[:, :3] - self._anchors.take(slots, axis=0)) > self._skin
        strays: Slots = slots[far.any(axis=1) & (self._room[slots] > 0)] if np.count_nonzero(far) else NO_SLOTS
        return strays

    def _met_by(self, bodies: Slots, start: Array) -> Slots:
        """What these come near between `start` and where they are. That becomes their anchor."""
        if not len(bodies):
            return NO_SLOTS
        self._anchors[bodies] = self._state.pose[bodies, :3]
        begin, end, room = start[bodies, :3].T, self._anchors[bodies].T, self._room[bodies]
        paths = np.concatenate([np.minimum(begin, end), -np.maximum(begin, end)]) - room
        body, clump = overlapping_pairs(paths, self._clumps)
        if not len(clump):
            return NO_SLOTS
        pair, member = self._waits[self._members[clump]].nonzero()
        body, boxes = body[pair], self._boxes[:, clump[pair], member]
        # A long diagonal path has a large box, so the path itself is tested.
        origin, travel = begin[:, body], (end - begin)[:, body]
        travel[np.abs(travel) < 1e-30] = 1e-30
        first, second = (boxes[:3] - room[body] - origin) / travel, (room[body] - boxes[3:] - origin) / travel
        met = np.minimum(first, second).max(axis=0, initial=0) <= np.maximum(first, second).min(axis=0, initial=1)
        if not met.any():
            return NO_SLOTS
        clump, member = clump[pair[met]], member[met]
        self._boxes[:, clump, member] = np.inf
        self._clumps[:, clump] = self._boxes[:, clump].min(axis=2)
        slots: Slots = self._members[clump, member]
        return slots

    def _index(self) -> None:
        """Cuts them into slabs across their longest side, and each slab into clumps along the next longest."""
        slots = np.fromiter(self.waiting, np.intp)
        self._waits[slots] = True
        boxes = placed_boxes(local_boxes(list(self.waiting.values())), self._state.pose[slots])
        middles = boxes[:3] - boxes[3:]
        _, second, first = middles[np.ptp(middles, axis=1).argsort(kind="stable")]
        clumps = -(-len(slots) // _CLUMP)
        slabs = first.argsort(kind="stable").argsort() // (_CLUMP * round(clumps**0.5))
        order = np.pad(np.lexsort((second, slabs)), (0, -len(slots) % _CLUMP), "edge").reshape(-1, _CLUMP)
        self._members, self._boxes = slots[order], boxes[:, order]
        self._clumps = self._boxes.min(axis=2)


def _is_chunk(solid: Solid) -> bool:
    plain = solid.motion == "static" and solid.surface_velocity == ZERO and not solid.one_way
    return plain and len(solid.parts) <= _CHUNK_PARTS


def _may_wait(solid: Solid) -> bool:
    """Only what is quick to add, so that no step stalls."""
    return (
        solid.motion == "static"
        and len(solid.parts) == 1
        and solid.surface_velocity == ZERO
        and not (solid.tiled or solid.one_way)
        and Convex in type(solid.parts[0].form).__mro__
    )

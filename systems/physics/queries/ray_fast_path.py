"""Answers a closest-hit ray from the engine's own tree, where it has one and the tree is up to date."""

from jostle.components.spatial import Vec
from jostle.systems.geometry.convex import Ball, Box
from jostle.systems.physics.backend import RayIndex
from jostle.systems.physics.dynamics import Dynamics
from jostle.systems.physics.queries.casts import ray_hits
from jostle.systems.physics.queries.results import EVERYTHING, Filter, Hit
from jostle.systems.physics.solid import Solid
from jostle.systems.world.node import Node

_MOST_LOOSE = 4
"""Past this many solids to test one by one, the broadphase is quicker."""
_REACH_SQUARED = 2000.0**2
"""Engines work in single precision, which is good to a fraction of a millimetre this far out."""
_AT_THE_START = 1e-5
_EXACT = (Box, Ball)


class RayFastPath:
    def __init__(self, dynamics: Dynamics) -> None:
        self._dynamics, self._solids, self._state = dynamics, dynamics.solids, dynamics.state
        self._outside: dict[Node, Solid] = {}
        """The solids that no engine holds."""
        self._index: RayIndex | None = None
        self._loose: list[tuple[float, Solid]] = []
        """What the tree lacks, or has at an old pose."""
        self._stale: set[Node] = set()
        self._as_of = self._stepped_at = -1
        self._solids.listeners.append(self._solid_changed)

    def nearest(self, origin: Vec, travel: Vec, filter: Filter) -> list[Hit] | None:
        """None means that it cannot tell."""
        self._solids.refresh()
        if self._as_of != self._state.clock or self._stepped_at != self._dynamics.stepped_at:
            self._update()
        (x, y, z), (dx, dy, dz) = origin, travel
        if self._index is None or filter.report_initial_overlaps:
            return None
        if x * x + y * y + z * z > _REACH_SQUARED or not 1e-4 < dx * dx + dy * dy + dz * dz < _REACH_SQUARED:
            return None
        found, hits = self._index.first_hit(origin, travel), []
        if found is not None:
            solid, fraction, normal = found
            if (
                fraction < _AT_THE_START
                or solid.node in self._stale
                or not (filter is EVERYTHING or filter.admits(solid))
            ):
                return None
            if len(solid.parts) == 1 and type(solid.parts[0].form) in _EXACT:
                hits = [Hit(fraction, solid, (x + dx * fraction, y + dy * fraction, z + dz * fraction), normal, 0)]
            elif not (hits := ray_hits([(0.0, solid)], origin, travel, filter, 1)):
                return None
        if self._loose:
            hits = sorted(hits + ray_hits(self._loose, origin, travel, filter, 1), key=lambda hit: hit.fraction)[:1]
        return hits

    def _update(self) -> None:
        dynamics, state = self._dynamics, self._state
        self._as_of, self._stepped_at, self._index = state.clock, dynamics.stepped_at, None
        if not dynamics.stepped_at or len(self._outside) + len(dynamics.pending) > _MOST_LOOSE:
            return
        index = dynamics.engine.ray_index()
        slots = state.since(state.placed_at, dynamics.stepped_at) if index else ()
        if index and len(slots) <= 16 * _MOST_LOOSE:
            moved = (solid.node for slot in slots if (solid := self._solids.by_slot.get(slot)))
            nodes = dict.fromkeys((*self._outside, *dynamics.pending, *moved))
            self._loose = [(0.0, self._solids.of[node]) for node in nodes if node in self._solids.of]
            self._stale, self._index = set(nodes), index if len(nodes) <= _MOST_LOOSE else None

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        self._as_of = -1
        if old is not None:
            self._outside.pop(old.node, None)
        if new is not None and not new.in_engine:
            self._outside[new.node] = new

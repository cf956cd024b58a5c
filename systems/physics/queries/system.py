"""Every query, once. Arguments arrive checked.

Queries read the components' poses through the broadphase, and never touch the engine's world. So they see the
latest moves, spawns and resizes, and cost no refresh.
"""

from collections import deque
from collections.abc import Iterable
from typing import Any

from jostle.components import JostleError
from jostle.components.spatial import NO_ROTATION, ZERO, Quat, Vec
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import Ball, Convex
from jostle.systems.geometry.pairs import contact_points, overlaps, sweep
from jostle.systems.geometry.placed import Placed
from jostle.systems.physics.dynamics import Dynamics
from jostle.systems.physics.queries.casts import collect_hits, ray_hits
from jostle.systems.physics.queries.ray_fast_path import RayFastPath
from jostle.systems.physics.queries.results import EVERYTHING, ContactPoint, Filter, Hit
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.tolerances import CONTACT_MARGIN
from jostle.systems.world.node import Node

_POINT = Ball(0.0)
_SLACK = 1e-6
Trace = tuple[str, Any, Vec, list[Vec]]
"""For the debug view: "ray" with its origin, "sweep" or "overlap" with its placed shape, or "box" with its
corners; then the travel and the points found."""


class Queries:
    def __init__(self, dynamics: Dynamics) -> None:
        self._broadphase, self._solids, self._world = dynamics.broadphase, dynamics.solids, dynamics.world
        self._fast_path = RayFastPath(dynamics)
        self.traces: deque[tuple[int, Trace]] | None = None
        """Give this a bounded deque to have each query noted, with its step."""

    def solids(self) -> list[Solid]:
        self._solids.refresh()
        return sorted(self._solids.of.values(), key=_age)

    def cast_ray(self, origin: Vec, travel: Vec, filter: Filter = EVERYTHING, limit: int = 0) -> list[Hit]:
        """Sorted by fraction. A limit of 0 means all."""
        hits = self._fast_path.nearest(origin, travel, filter) if limit == 1 else None
        if hits is None:
            hits = ray_hits(self._broadphase.along(origin, origin, travel), origin, travel, filter, limit)
        if self.traces is not None:
            self._trace("ray", origin, travel, (hit.point for hit in hits))
        return hits

    def cast_shape(
        self,
        shape: Placed[Convex],
        travel: Vec,
        filter: Filter = EVERYTHING,
        limit: int = 0,
        end_rotation: Quat | None = None,
    ) -> list[Hit]:
        envelope = Placed(Ball(shape.form.reach), shape.pose) if end_rotation else shape
        candidates = self._broadphase.along(*envelope.bounds(_SLACK), travel)
        hits = collect_hits(
            candidates, lambda part: sweep(shape, travel, part, end_rotation), shape.position, filter, limit
        )
        self._trace("sweep", shape, travel, (hit.point for hit in hits))
        return hits

    def overlap_aabb(self, lower: Vec, upper: Vec, filter: Filter = EVERYTHING, limit: int = 0) -> list[Solid]:
        found = sorted((solid for solid in self._broadphase.within(lower, upper) if filter.admits(solid)), key=_age)
        self._trace("box", (lower, upper), ZERO, (solid.node.pose[:3] for solid in found))
        return found[: limit or None]

    def overlap_point(self, point: Vec, filter: Filter = EVERYTHING, limit: int = 0) -> list[Solid]:
        return self.overlap_shape(Placed(_POINT, (*point, *NO_ROTATION)), filter, limit)

    def overlap_shape(self, shape: Placed[Convex], filter: Filter = EVERYTHING, limit: int = 0) -> list[Solid]:
        found = []
        for solid in sorted(self._broadphase.within(*shape.bounds(_SLACK)), key=_age):
            if filter.admits(solid) and any(overlaps(shape, part) for part in solid.placed()):
                found.append(solid)
                if len(found) == limit:
                    break
        self._trace("overlap", shape, ZERO, (solid.node.pose[:3] for solid in found))
        return found

    def contact_pair_test(self, a: Node, b: Node, limit: int = 0) -> list[ContactPoint]:
        if a is b:
            raise JostleError(f'contact_pair_test needs two different objects, but got "{a.id}" twice.')
        return self.contact_points(self._solid(a), self._solid(b), limit)

    def contact_points(self, a: Solid, b: Solid, limit: int = 0) -> list[ContactPoint]:
        """Deepest first."""
        if a.node.entity > b.node.entity:
            # Worked out in one order, so that the two orders mirror each other exactly.
            points = self.contact_points(b, a, limit)
            return [ContactPoint(a, b, p.on_b, p.on_a, vectors.negated(p.normal_on_b), p.distance) for p in points]
        margin = CONTACT_MARGIN / self._world.physics.scale
        gaps = sorted(gap for one in a.placed() for other in b.placed() for gap in contact_points(one, other, margin))
        return [ContactPoint(a, b, gap.on_a, gap.on_b, gap.normal, gap.distance) for gap in gaps[: limit or None]]

    def contact_test(self, node: Node, filter: Filter = EVERYTHING, limit: int = 0) -> list[ContactPoint]:
        solid = self._solid(node)
        self._broadphase.refresh()
        near = self._broadphase.within(*self._broadphase.box_of(solid.slot, CONTACT_MARGIN / self._world.physics.scale))
        others = sorted((other for other in near if other is not solid and filter.admits(other)), key=_age)
        return [point for other in others for point in self.contact_points(solid, other)][: limit or None]

    def _solid(self, node: Node) -> Solid:
        solid = self._solids.get(node)
        if solid is None:
            cause = "has no collider. Give it a solid shape" if node.active else "is disabled. Enable it"
            raise JostleError(f'"{node.id}" {cause} before you test its contacts.')
        return solid

    def _trace(self, kind: str, start: Any, travel: Vec, points: Iterable[Vec]) -> None:
        if self.traces is not None:
            self.traces.append((self._world.step, (kind, start, travel, list(points))))


def _age(solid: Solid) -> int:
    return solid.node.entity

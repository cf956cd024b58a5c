"""Every query, once. Arguments arrive checked.

A spatial index gives candidates and the exact geometry decides, in double precision. Both read the components' poses
and never an engine's world, so queries see the latest writes, agree on all engines and disturb none.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from operator import attrgetter
from typing import Any

from jostle.components import JostleError
from jostle.components.spatial import NO_ROTATION, ORIGIN, ZERO, Quat, Vec
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import INSIDE, Ball, Convex
from jostle.systems.geometry.pairs import SWEEP_TOLERANCE, contact_points, sweep
from jostle.systems.geometry.placed import Placed
from jostle.systems.physics.dynamics import Dynamics
from jostle.systems.physics.queries.casts import collect_hits
from jostle.systems.physics.queries.compounds import PartBounds
from jostle.systems.physics.queries.index import SpatialIndex, cube_around, make_index
from jostle.systems.physics.queries.narrow_phase import TOUCHING, ball_touches, cast_at, cast_at_ball, shape_touches
from jostle.systems.physics.queries.results import EVERYTHING, ContactPoint, Filter, Hit
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.tolerances import CONTACT_MARGIN, QUERY_STRIDE
from jostle.systems.world.node import Node

_SLACK = 1e-6
_MOST_STRIDES = 16
"""Past these, a cast scans the bounds of every solid, which costs the same at any length."""
_age = attrgetter("node.entity")
Trace = tuple[str, Any, Vec, list[Vec]]
"""For the debug view: "ray" with its origin, "sweep" or "overlap" with its placed shape, or "box" with its
corners; then the travel and the points found."""


class Queries:
    def __init__(self, dynamics: Dynamics) -> None:
        self._broadphase, self._solids, self._world = dynamics.broadphase, dynamics.solids, dynamics.world
        self._state, self._parts = self._world.state, PartBounds(self._solids)
        self._stride = QUERY_STRIDE / self._world.physics.scale
        self.traces: deque[tuple[int, Trace]] | None = None
        """Give this a bounded deque to have each query noted, with its step."""

    @cached_property
    def index(self) -> SpatialIndex:
        """Made by the first query, so a game without any pays nothing."""
        self._solids.refresh()
        return make_index(self._solids, self._broadphase)

    def solids(self) -> list[Solid]:
        self._solids.refresh()
        return sorted(self._solids.of.values(), key=_age)

    def closest(self, origin: Vec, travel: Vec, radius: float = 0.0, filter: Filter = EVERYTHING) -> Hit | None:
        """The first hit of a ray, or with a radius of a ball. Scripts ask this most, so it makes few calls."""
        if self.traces is not None or math.hypot(*travel) > self._stride:
            return next(iter(self.cast_ball(origin, travel, radius, filter, 1)), None)
        index = self.index
        index.refresh()
        first, fraction, normal, number = None, 2.0, ZERO, 0
        for solid in index.along(origin, travel, radius):
            if filter is not EVERYTHING and not filter.admits(solid):
                continue
            parts = solid.parts
            form = parts[0].form
            if len(parts) > 1:
                near = self._parts.near(solid, origin, radius, travel)
                hits = [(n, cast_at(part, origin, travel, radius, index)) for n, part in near]
            elif type(form) is Ball and parts[0].offset is ORIGIN:
                centre, reach = self._state.pose[solid.slot].tolist(), form.radius + radius
                touching = radius and math.dist(centre[:3], origin) <= reach + SWEEP_TOLERANCE
                hits = [(0, INSIDE if touching else cast_at_ball(centre, reach, origin, travel))]
            else:
                hits = [(0, cast_at(solid.placed()[0], origin, travel, radius, index))]
            for n, hit in hits:
                if hit is None or hit[0] > fraction or not (hit[0] or filter.report_initial_overlaps):
                    continue
                if hit[0] < fraction or _age(solid) < _age(first):
                    first, (fraction, normal), number = solid, hit, n
        if first is None:
            return None
        if fraction == 0:
            return Hit(0.0, first, origin, ZERO, None, not radius)
        return Hit(fraction, first, _point(origin, travel, radius, fraction, normal), normal, number)

    def cast_ray(self, origin: Vec, travel: Vec, filter: Filter = EVERYTHING, limit: int = 0) -> list[Hit]:
        """Sorted by fraction. A limit of 0 means all."""
        return self.cast_ball(origin, travel, 0.0, filter, limit)

    def cast_ball(self, origin: Vec, travel: Vec, radius: float, filter: Filter, limit: int) -> list[Hit]:
        if limit == 1 and self.traces is None and math.hypot(*travel) <= self._stride:
            return [hit] if (hit := self.closest(origin, travel, radius, filter)) else []
        index = self.index

        def test(part: Placed[Any]) -> tuple[float, Vec, Vec] | None:
            hit = cast_at(part, origin, travel, radius, index)
            return hit and (hit[0], _point(origin, travel, radius, *hit), hit[1])

        candidates = self._along(origin, travel, radius)
        hits = collect_hits(
            candidates,
            test,
            lambda solid: self._parts.near(solid, origin, radius, travel),
            origin,
            filter,
            limit,
            not radius,
        )
        if self.traces is not None:
            kind, start = ("sweep", Placed(Ball(radius), (*origin, *NO_ROTATION))) if radius else ("ray", origin)
            self._trace(kind, start, travel, (hit.point for hit in hits))
        return hits

    def cast_shape(
        self,
        shape: Placed[Convex],
        travel: Vec,
        filter: Filter = EVERYTHING,
        limit: int = 0,
        end_rotation: Quat | None = None,
    ) -> list[Hit]:
        origin, reach = shape.position, shape.form.reach + _SLACK
        if type(shape.form) is Ball and shape.form.radius:
            return self.cast_ball(origin, travel, shape.form.radius, filter, limit)
        # These sweeps are slow, so it pays to sort their candidates by where the bounds meet.
        lower, upper = cube_around(origin, reach) if end_rotation else shape.bounds(_SLACK)
        hits = collect_hits(
            self._broadphase.along(lower, upper, travel),
            lambda part: sweep(shape, travel, part, end_rotation),
            lambda solid: self._parts.near(solid, origin, reach, travel),
            origin, filter, limit,
        )  # fmt: skip
        self._trace("sweep", shape, travel, (hit.point for hit in hits))
        return hits

    def overlap_aabb(self, lower: Vec, upper: Vec, filter: Filter = EVERYTHING, limit: int = 0) -> list[Solid]:
        found = sorted((solid for solid in self._broadphase.within(lower, upper) if filter.admits(solid)), key=_age)
        self._trace("box", (lower, upper), ZERO, (solid.node.pose[:3] for solid in found))
        return found[: limit or None]

    def overlap_point(self, point: Vec, filter: Filter = EVERYTHING, limit: int = 0) -> list[Solid]:
        return self.overlap_ball(point, 0.0, filter)[: limit or None]

    def overlap_ball(self, centre: Vec, radius: float, filter: Filter = EVERYTHING) -> list[Solid]:
        """Oldest first."""
        index, found = self.index, []
        index.refresh()
        for solid in index.around(centre, radius):
            if filter is not EVERYTHING and not filter.admits(solid):
                continue
            parts = solid.parts
            form = parts[0].form
            if len(parts) > 1:
                met = any(
                    ball_touches(part, centre, radius, index) for _, part in self._parts.near(solid, centre, radius)
                )
            elif type(form) is Ball and parts[0].offset is ORIGIN:
                met = math.dist(self._state.pose[solid.slot].tolist()[:3], centre) <= radius + form.radius + TOUCHING
            else:
                met = ball_touches(solid.placed()[0], centre, radius, index)
            if met:
                found.append(solid)
        if len(found) > 1:
            found.sort(key=_age)
        if self.traces is not None:
            ball = Placed(Ball(radius), (*centre, *NO_ROTATION))
            self._trace("overlap", ball, ZERO, (solid.node.pose[:3] for solid in found))
        return found

    def overlap_shape(self, shape: Placed[Convex], filter: Filter = EVERYTHING, limit: int = 0) -> list[Solid]:
        if type(shape.form) is Ball:
            return self.overlap_ball(shape.position, shape.form.radius, filter)[: limit or None]
        found, reach = [], shape.form.reach
        self.index.refresh()
        for solid in sorted(self.index.within(*shape.bounds(_SLACK)), key=_age):
            parts = self._parts.near(solid, shape.position, reach) if filter.admits(solid) else ()
            if any(shape_touches(part, shape) for _, part in parts):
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

    def _along(self, origin: Vec, travel: Vec, radius: float) -> Iterator[tuple[float, Solid | None]]:
        """The candidates of a cast, a stride at a time. None opens each, so that a hit saves the rest of the way."""
        self.index.refresh()
        share = min(1.0, self._stride / (math.hypot(*travel) or 1.0))
        seen: set[Solid] = set()
        for count in range(math.ceil(1 / share)):
            start = count * share
            yield start, None
            if count == _MOST_STRIDES:
                rest = self._broadphase.along(*cube_around(origin, radius), travel)
                yield from (entry for entry in rest if entry[1] not in seen)
                return
            way = vectors.scaled(travel, min(share, 1 - start))
            for solid in self.index.along(vectors.add_scaled(origin, travel, start), way, radius):
                if solid not in seen:
                    seen.add(solid)
                    yield start, solid

    def _solid(self, node: Node) -> Solid:
        solid = self._solids.get(node)
        if solid is None:
            cause = "has no collider. Give it a solid shape" if node.active else "is disabled. Enable it"
            raise JostleError(f'"{node.id}" {cause} before you test its contacts.')
        return solid

    def _trace(self, kind: str, start: Any, travel: Vec, points: Iterable[Vec]) -> None:
        if self.traces is not None:
            self.traces.append((self._world.step, (kind, start, travel, list(points))))


def _point(origin: Vec, travel: Vec, radius: float, fraction: float, normal: Vec) -> Vec:
    (x, y, z), (dx, dy, dz), (nx, ny, nz) = origin, travel, normal
    return x + dx * fraction - nx * radius, y + dy * fraction - ny * radius, z + dz * fraction - nz * radius

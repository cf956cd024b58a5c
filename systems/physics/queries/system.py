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
from jostle.components.spatial import NO_ROTATION, ZERO, Quat, Vec
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import INSIDE, Ball, Convex, RayHit
from jostle.systems.geometry.pairs import SWEEP_TOLERANCE, contact_points, sweep
from jostle.systems.geometry.placed import Placed
from jostle.systems.physics.candidate import Candidate
from jostle.systems.physics.dynamics import Dynamics
from jostle.systems.physics.part_bounds import PartBounds, cube_around
from jostle.systems.physics.queries.casts import collect_hits
from jostle.systems.physics.queries.index import SpatialIndex, make_index
from jostle.systems.physics.queries.narrow_phase import TOUCHING, ball_touches, cast_at, cast_at_ball, shape_touches
from jostle.systems.physics.queries.results import EVERYTHING, ContactPoint, Filter, Hit
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.tolerances import CONTACT_MARGIN, QUERY_STRIDE
from jostle.systems.world.node import Node

_SLACK = 1e-6
_MOST_STRIDES = 16
"""Past these, a cast scans the bounds of every solid, which costs the same at any length."""
_age = attrgetter("node.entity")
_Cast = tuple[Vec, Vec, float, Filter, Node | None]
"""The arguments of `closest`."""
_Best = tuple[float, Solid | None, Vec, int]
"""The first hit so far: its fraction, solid, normal and part."""
_MISS: _Best = 2.0, None, ZERO, 0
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

    def closest(
        self, origin: Vec, travel: Vec, radius: float = 0.0, filter: Filter = EVERYTHING, caster: Node | None = None
    ) -> Hit | None:
        """The first hit of a ray, or with a radius of a ball, which passes through `caster`.

        Scripts ask this most, so it makes few calls.
        """
        length = math.hypot(*travel)
        if self.traces is not None or (radius and length > self._stride):
            filter = filter._replace(ignore={*filter.ignore, caster}) if caster else filter
            return next(iter(self.cast_ball(origin, travel, radius, filter, 1)), None)
        index, cast = self.index, (origin, travel, radius, filter, caster)
        index.refresh()
        if radius:
            best = self._first(index.along(origin, travel, radius), cast, _MISS)
        elif length <= self._stride:
            best = self._first_in_stride(origin, travel, 0.0, 1.0, cast, _MISS)
        else:
            best = self._first_in_strides(self._stride / length, cast)
        fraction, first, normal, number = best
        if first is None:
            return None
        if fraction == 0:
            return Hit(0.0, first, origin, ZERO, None, not radius)
        return Hit(fraction, first, _point(origin, travel, radius, fraction, normal), normal, number)

    def cast_ray(self, origin: Vec, travel: Vec, filter: Filter = EVERYTHING, limit: int = 0) -> list[Hit]:
        """Sorted by fraction. A limit of 0 means all."""
        return self.cast_ball(origin, travel, 0.0, filter, limit)

    def cast_ball(self, origin: Vec, travel: Vec, radius: float, filter: Filter, limit: int) -> list[Hit]:
        if limit == 1 and self.traces is None and (not radius or math.hypot(*travel) <= self._stride):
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
        index, found, (cx, cy, cz) = self.index, [], centre
        index.refresh()
        for candidate in index.around(centre, radius):
            solid, form = candidate.solid, candidate.form
            if not (solid.mask if filter is EVERYTHING else filter.admits(solid)):
                continue
            if type(form) is Ball:
                met = math.dist(candidate.position, centre) <= radius + form.radius + TOUCHING
            elif form and not candidate.turned:
                x, y, z = candidate.position
                point = cx - x, cy - y, cz - z
                met = math.dist(form.nearest(point), point) <= radius + form.radius + TOUCHING
            elif len(solid.parts) == 1:
                met = ball_touches(solid.placed()[0], centre, radius, index)
            else:
                met = self._touches_part(solid, centre, radius)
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
        for solid in sorted([near.solid for near in self.index.within(*shape.bounds(_SLACK))], key=_age):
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

    def _first_in_strides(self, share: float, cast: _Cast) -> _Best:
        (x, y, z), (dx, dy, dz), best, start = cast[0], cast[1], _MISS, 0.0
        for _ in range(_MOST_STRIDES):
            span = min(share, 1 - start)
            origin, way = (x + dx * start, y + dy * start, z + dz * start), (dx * span, dy * span, dz * span)
            best = self._first_in_stride(origin, way, start, span, cast, best)
            if (start := start + share) >= 1 or best[0] < start:
                return best
        for entry, solid in self._broadphase.along(*cube_around(cast[0], 0.0), cast[1]):
            if entry > best[0]:
                break
            best = self._first([Candidate(solid, solid.node.pose)], cast, best)
        return best

    def _first_in_stride(self, origin: Vec, way: Vec, start: float, span: float, cast: _Cast, best: _Best) -> _Best:
        """The nearest candidate mostly settles it, and only otherwise are the rest listed."""
        near, clear = self.index.nearest(origin, way, cast[4])
        if near and (best := self._first(near, cast, best))[0] >= start + clear * span:
            return self._first([other for other in self.index.along(origin, way, 0.0) if other not in near], cast, best)
        return best

    def _first(self, candidates: Iterable[Candidate], cast: _Cast, best: _Best) -> _Best:
        """The better of `best` and the first hit on these. Of equals, the oldest solid wins."""
        origin, travel, radius, filter, caster = cast
        for candidate in candidates:
            solid, form, part = candidate.solid, candidate.form, 0
            if solid.node is caster or (caster and solid.owner is caster):
                continue
            if not (solid.mask if filter is EVERYTHING else filter.admits(solid)):
                continue
            if type(form) is Ball:
                centre, reach = candidate.position, form.radius + radius
                touching = radius and math.dist(centre, origin) <= reach + SWEEP_TOLERANCE
                hit = INSIDE if touching else cast_at_ball(centre, reach, origin, travel)
            elif form and not (radius or candidate.turned):
                (x, y, z), (px, py, pz) = origin, candidate.position
                hit = form.ray((x - px, y - py, z - pz), travel)
            elif len(solid.parts) == 1:
                hit = cast_at(solid.placed()[0], origin, travel, radius, self.index)
            else:
                hit, part = self._first_part(solid, origin, travel, radius, filter)
            if hit is None or hit[0] > best[0] or not (hit[0] or filter.report_initial_overlaps):
                continue
            if hit[0] < best[0] or _age(solid) < _age(best[1]):
                best = hit[0], solid, hit[1], part
        return best

    def _first_part(
        self, solid: Solid, origin: Vec, travel: Vec, radius: float, filter: Filter
    ) -> tuple[RayHit | None, int]:
        first, number = None, 0
        for n, part in self._parts.near(solid, origin, radius, travel):
            hit = cast_at(part, origin, travel, radius, self.index)
            if hit and (hit[0] or filter.report_initial_overlaps) and (first is None or hit[0] < first[0]):
                first, number = hit, n
        return first, number

    def _touches_part(self, solid: Solid, centre: Vec, radius: float) -> bool:
        return any(
            ball_touches(part, centre, radius, self.index) for _, part in self._parts.near(solid, centre, radius)
        )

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
            for candidate in self.index.along(vectors.add_scaled(origin, travel, start), way, radius):
                if (solid := candidate.solid) not in seen:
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

"""Casts, overlaps and contact tests. Results cross as packed rows."""

import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from jostle.components.spatial import Quat
from jostle.systems.geometry.convex import Ball, Box, Capsule, Convex, Polytope
from jostle.systems.geometry.placed import Placed
from jostle.systems.physics.queries.results import EVERYTHING, ContactPoint, Filter, Hit
from jostle.systems.physics.solid import Solid
from jostle.systems.scripting.bindings.base import Bindings, packed
from jostle.systems.world.node import Node

SPHERE, BOX, CAPSULE, HULL, MESH = range(5)
_HIT, _CONTACT = struct.Struct("qdq6d"), struct.Struct("2q10d")


class QueryBindings(Bindings):
    def count_solids(self) -> int:
        self.physics.solids.refresh()
        return len(self.physics.solids.of)

    def list_solids(self, limit: int) -> bytes:
        return _solids(self.physics.queries.solids()[: limit or None])

    def cast_ray(
        self, x: float, y: float, z: float, dx: float, dy: float, dz: float, limit: int, *filter: Any
    ) -> bytes:
        return _hits(self.physics.queries.cast_ray((x, y, z), (dx, dy, dz), self._filter(filter), limit))

    def closest_ray(
        self, x: float, y: float, z: float, dx: float, dy: float, dz: float, *filter: Any
    ) -> tuple[Any, ...] | None:
        for hit in self.physics.queries.cast_ray(
            (x, y, z), (dx, dy, dz), self._filter(filter) if filter else EVERYTHING, 1
        ):
            return hit.solid.node.entity, hit.fraction, hit.shape_index or -hit.inside, *hit.normal
        return None

    def cast_shape(self, *arguments: Any) -> bytes:
        return _hits(self._sweep(*arguments)())

    def cast_ray_later(self, ticket: int, *arguments: Any) -> None:
        origin, travel, limit, filter = arguments[:3], arguments[3:6], arguments[6], self._filter(arguments[7:])
        self._queue(ticket, lambda: self.physics.queries.cast_ray(origin, travel, filter, limit))

    def cast_shape_later(self, ticket: int, *arguments: Any) -> None:
        self._queue(ticket, self._sweep(*arguments))

    def overlap_aabb(self, *arguments: Any) -> bytes:
        lower, upper, limit = arguments[:3], arguments[3:6], arguments[6]
        return _solids(self.physics.queries.overlap_aabb(lower, upper, self._filter(arguments[7:]), limit))

    def overlap_point(self, x: float, y: float, z: float, limit: int, *filter: Any) -> bytes:
        return _solids(self.physics.queries.overlap_point((x, y, z), self._filter(filter), limit))

    def overlap_shape(self, kind: int, sizes: bytes, poses: bytes, limit: int, *filter: Any) -> bytes:
        return _solids(self.physics.queries.overlap_shape(_shape(kind, sizes, poses)[0], self._filter(filter), limit))

    def contact_test(self, entity: int, limit: int, *filter: Any) -> bytes:
        return _contacts(self.physics.queries.contact_test(self.nodes[entity], self._filter(filter), limit))

    def contact_pair_test(self, a: int, b: int, limit: int) -> bytes:
        return _contacts(self.physics.queries.contact_pair_test(self.nodes[a], self.nodes[b], limit))

    def _sweep(self, kind: int, sizes: bytes, poses: bytes, *arguments: Any) -> Callable[[], list[Hit]]:
        (shape, end), travel, limit = _shape(kind, sizes, poses), arguments[:3], arguments[3]
        filter = self._filter(arguments[4:])
        return lambda: self.physics.queries.cast_shape(shape, travel, filter, limit, end)

    def _queue(self, ticket: int, cast: Callable[[], list[Hit]]) -> None:
        self.physics.deferred.queue(
            lambda: cast() if self.host.lua.enter(b"is_wanted", ticket) else [],
            lambda hits: self.host.run(b"run_callback", ticket, _hits(hits)),
        )

    def _filter(self, fields: tuple[Any, ...]) -> Filter:
        if not fields:
            return EVERYTHING
        category, mask, triggers, initial, *ignore = fields
        return Filter(category, mask, triggers, self._ignored(ignore[0] if ignore else None), initial)

    def _ignored(self, entities: bytes | None) -> frozenset[Node]:
        return frozenset(self.nodes[entity] for entity in memoryview(entities or b"").cast("q"))


def _shape(kind: int, sizes: bytes, poses: bytes) -> tuple[Placed[Convex], Quat | None]:
    numbers: Any = tuple(memoryview(sizes).cast("d"))
    pose: Any = tuple(memoryview(poses).cast("d"))
    form: Convex
    if kind == SPHERE:
        form = Ball(numbers[0] / 2)
    elif kind == BOX:
        form = Box((numbers[0] / 2, numbers[1] / 2, numbers[2] / 2))
    elif kind == CAPSULE:
        form = Capsule(numbers[0] / 2, numbers[1] / 2)
    else:
        form = Polytope(np.reshape(numbers, (-1, 3)))
    return Placed(form, pose[:7]), pose[7:] or None


def _solids(solids: list[Solid]) -> bytes:
    return packed(solid.node for solid in solids)


def _hits(hits: list[Hit]) -> bytes:
    rows = b""
    for hit in hits:
        rows += _HIT.pack(hit.solid.node.entity, hit.fraction, hit.shape_index or -hit.inside, *hit.point, *hit.normal)
    return rows


def _contacts(points: list[ContactPoint]) -> bytes:
    return b"".join(
        _CONTACT.pack(p.a.node.entity, p.b.node.entity, *p.on_a, *p.on_b, *p.normal_on_b, p.distance) for p in points
    )

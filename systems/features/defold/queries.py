"""Casts, overlaps and contact tests for bullet3d_world.lua. Results cross as packed rows."""

import struct
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np

from jostle.components.spatial import Quat, Vec
from jostle.systems.features.defold.shapes import BOX, CAPSULE, SPHERE
from jostle.systems.geometry.convex import Ball, Box, Capsule, Convex, Polytope
from jostle.systems.geometry.placed import Placed
from jostle.systems.physics.queries.results import EVERYTHING, ContactPoint, Filter, Hit
from jostle.systems.physics.system import Physics
from jostle.systems.scripting.functions import PRIVATE, Library
from jostle.systems.scripting.host import Host
from jostle.systems.scripting.marshalling import InLua
from jostle.systems.world.node import Node

private = Library(PRIVATE)
_HIT, _CONTACT = struct.Struct("qdq6d"), struct.Struct("2q10d")
QueryFilter = Annotated[Any, InLua(width=5, decode="_filter({0}, {1}, {2}, {3}, {4} and unpacked({4}))")]
QueryShape = Annotated[Any, InLua(width=3, decode="_shape({0}, {1}, {2})")]
"""A placed shape, and the rotation that a sweep ends with."""


@private
def list_solids(physics: Physics, /, limit: int) -> list[Node]:
    return [solid.node for solid in physics.queries.solids()[: limit or None]]


@private
def cast_ray(physics: Physics, /, origin: Vec, travel: Vec, limit: int, filter: QueryFilter) -> bytes:
    return _hits(physics.queries.cast_ray(origin, travel, filter, limit))


@private
def closest_ray(
    physics: Physics, /, origin: Vec, travel: Vec, filter: QueryFilter
) -> tuple[Node, float, int, Vec] | None:
    hit = physics.queries.closest(origin, travel, 0.0, filter)
    return (hit.solid.node, hit.fraction, hit.shape_index or -hit.inside, hit.normal) if hit else None


@private
def cast_shape(physics: Physics, /, shape: QueryShape, travel: Vec, limit: int, filter: QueryFilter) -> bytes:
    return _hits(physics.queries.cast_shape(shape[0], travel, filter, limit, shape[1]))


@private
def cast_ray_later(
    physics: Physics, host: Host, /, ticket: int, origin: Vec, travel: Vec, limit: int, filter: QueryFilter
) -> None:
    _queue(physics, host, ticket, lambda: physics.queries.cast_ray(origin, travel, filter, limit))


@private
def cast_shape_later(
    physics: Physics, host: Host, /, ticket: int, shape: QueryShape, travel: Vec, limit: int, filter: QueryFilter
) -> None:
    _queue(physics, host, ticket, lambda: physics.queries.cast_shape(shape[0], travel, filter, limit, shape[1]))


@private
def overlap_aabb(physics: Physics, /, lower: Vec, upper: Vec, limit: int, filter: QueryFilter) -> list[Node]:
    return [solid.node for solid in physics.queries.overlap_aabb(lower, upper, filter, limit)]


@private
def overlap_point(physics: Physics, /, point: Vec, limit: int, filter: QueryFilter) -> list[Node]:
    return [solid.node for solid in physics.queries.overlap_point(point, filter, limit)]


@private
def overlap_shape(physics: Physics, /, shape: QueryShape, limit: int, filter: QueryFilter) -> list[Node]:
    return [solid.node for solid in physics.queries.overlap_shape(shape[0], filter, limit)]


@private
def contact_test(physics: Physics, /, node: Node, limit: int, filter: QueryFilter) -> bytes:
    return _contacts(physics.queries.contact_test(node, filter, limit))


@private
def contact_pair_test(physics: Physics, /, a: Node, b: Node, limit: int) -> bytes:
    return _contacts(physics.queries.contact_pair_test(a, b, limit))


def _queue(physics: Physics, host: Host, ticket: int, cast: Callable[[], list[Hit]]) -> None:
    physics.deferred.queue(
        lambda: cast() if host.lua.enter(b"is_wanted", ticket) else [],
        lambda hits: host.run(b"run_callback", ticket, _hits(hits)),
    )


def _filter(category: int | None, mask: int, triggers: bool, initial: bool, ignore: list[Node] | None) -> Filter:
    return EVERYTHING if category is None else Filter(category, mask, triggers, frozenset(ignore or ()), initial)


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


def _hits(hits: list[Hit]) -> bytes:
    return b"".join(
        _HIT.pack(h.solid.node.entity, h.fraction, h.shape_index or -h.inside, *h.point, *h.normal) for h in hits
    )


def _contacts(points: list[ContactPoint]) -> bytes:
    return b"".join(
        _CONTACT.pack(p.a.node.entity, p.b.node.entity, *p.on_a, *p.on_b, *p.normal_on_b, p.distance) for p in points
    )

"""The queries, from Python."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jostle.components import FieldError, Mesh, Shape, Vec3
from jostle.components.limits import MAX_COORDINATE
from jostle.components.notation import PLANAR
from jostle.components.schema.field_types import (
    FLAG,
    NAME,
    NOT_NEGATIVE,
    ROTATION,
    VECTOR,
    Direction,
    Integer,
    ListOf,
    Maybe,
    is_list,
    read_within,
    show,
)
from jostle.components.spatial import NO_ROTATION, ONE, ZERO
from jostle.runtime.api.game_object import GameObject, Numbers, node_in
from jostle.runtime.scenes.simulation import Simulation
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.base.game_lock import members_take_turns
from jostle.systems.geometry.convex import Convex
from jostle.systems.geometry.forms import placed_forms
from jostle.systems.geometry.placed import Placed
from jostle.systems.physics.queries import results
from jostle.systems.physics.queries.system import Queries
from jostle.systems.physics.solid import ALL_LAYERS, Solid

_BITS, _LIMIT, _TRAVEL = Integer(0, ALL_LAYERS), Integer(0, 2**31 - 1), Direction()
Ignored = GameObject | str | Iterable[GameObject | str]


@dataclass(frozen=True, kw_only=True)
class Filter:
    """Which objects a query sees."""

    layers: Sequence[str] | None = None
    """Names, as a shorter way to give `mask_bits`."""
    category_bits: int = ALL_LAYERS
    mask_bits: int = ALL_LAYERS
    include_triggers: bool = True
    ignore: Ignored = ()
    report_initial_overlaps: bool = False


class Hit(NamedTuple):
    object: GameObject
    point: Vec3
    normal: Vec3
    fraction: float
    shape_index: int | None
    initial_overlap: bool
    inside: bool


class CastHit(NamedTuple):
    object: GameObject
    point: Vec3
    normal: Vec3
    distance: float


class ContactPoint(NamedTuple):
    object_a: GameObject
    object_b: GameObject
    position_a: Vec3
    position_b: Vec3
    normal_on_b: Vec3
    distance: float


class RayBatch(NamedTuple):
    """The closest hit of each ray. A miss has entity 0, fraction 1, the ray's end as its point, and no normal."""

    hit: Mask
    entities: Slots
    fractions: Array
    points: Array
    normals: Array


@members_take_turns()
class WorldQueries:
    """Casts give hits sorted by fraction. A `max_results` of 0 means all."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation

    @property
    def _queries(self) -> Queries:
        self._simulation.world.sync()
        return self._simulation.physics.queries

    def cast_ray(
        self, origin: Numbers, translation: Numbers, filter: Filter | None = None, max_results: int = 0
    ) -> list[Hit]:
        return self._hits(self._ray(origin, translation, filter, max_results)())

    def cast_ray_closest(self, origin: Numbers, translation: Numbers, filter: Filter | None = None) -> Hit | None:
        return next(iter(self.cast_ray(origin, translation, filter, 1)), None)

    def cast_ray_async(
        self,
        origin: Numbers,
        translation: Numbers,
        callback: Callable[[list[Hit]], Any],
        filter: Filter | None = None,
        max_results: int = 0,
    ) -> None:
        """Runs after the next physics step."""
        self._queue(self._ray(origin, translation, filter, max_results), callback)

    def cast_rays(self, origins: ArrayLike, translations: ArrayLike, filter: Filter | None = None) -> RayBatch:
        """Each is (N, 3), or one vector for all of the rays."""
        starts, travels = _rows(origins, "origins"), _rows(translations, "translations")
        if len({len(starts), len(travels)} - {1}) > 1:
            raise FieldError(
                f"has {len(travels)} rows, but origins has {len(starts)}. Give one, or as many.", "translations"
            )
        if not travels.any(axis=1).all():
            raise FieldError("has a row of zeros. Every ray needs a length.", "translations")
        starts, travels = np.broadcast_arrays(starts, travels)
        wanted, cast = self._filter(filter), self._queries.cast_ray
        rows = np.zeros((len(starts), 5))
        rows[:, 1] = 1
        for index, (origin, travel) in enumerate(zip(starts.tolist(), travels.tolist(), strict=True)):
            for hit in cast(tuple(origin), tuple(travel), wanted, 1):
                rows[index] = (hit.solid.node.entity, hit.fraction, *hit.normal)
        entities = rows[:, 0].astype(np.intp)
        return RayBatch(entities > 0, entities, rows[:, 1], starts + travels * rows[:, 1:2], rows[:, 2:])

    def cast_shape(
        self,
        shape: Shape,
        position: Numbers,
        translation: Numbers,
        filter: Filter | None = None,
        max_results: int = 0,
        *,
        rotation: Numbers = NO_ROTATION,
        target_rotation: Numbers | None = None,
    ) -> list[Hit]:
        return self._hits(self._sweep(shape, position, translation, filter, max_results, rotation, target_rotation)())

    def cast_shape_closest(
        self,
        shape: Shape,
        position: Numbers,
        translation: Numbers,
        filter: Filter | None = None,
        *,
        rotation: Numbers = NO_ROTATION,
        target_rotation: Numbers | None = None,
    ) -> Hit | None:
        hits = self._sweep(shape, position, translation, filter, 1, rotation, target_rotation)()
        return next(iter(self._hits(hits)), None)

    def cast_shape_async(
        self,
        shape: Shape,
        position: Numbers,
        translation: Numbers,
        callback: Callable[[list[Hit]], Any],
        filter: Filter | None = None,
        max_results: int = 0,
        *,
        rotation: Numbers = NO_ROTATION,
        target_rotation: Numbers | None = None,
    ) -> None:
        self._queue(self._sweep(shape, position, translation, filter, max_results, rotation, target_rotation), callback)

    def overlap_aabb(
        self, lower: Numbers, upper: Numbers, filter: Filter | None = None, max_results: int = 0
    ) -> list[GameObject]:
        """By bounding boxes, so it can include objects that only come near."""
        low, high = read_within(VECTOR, lower, "lower"), read_within(VECTOR, upper, "upper")
        if any(first > second for first, second in zip(low, high, strict=True)):
            raise FieldError("must not exceed upper on any axis.", "lower")
        return self._objects(self._queries.overlap_aabb(low, high, self._filter(filter), _limit(max_results)))

    def overlap_point(self, point: Numbers, filter: Filter | None = None, max_results: int = 0) -> list[GameObject]:
        place = read_within(VECTOR, point, "point")
        return self._objects(self._queries.overlap_point(place, self._filter(filter), _limit(max_results)))

    def overlap_shape(
        self,
        shape: Shape,
        position: Numbers = ZERO,
        filter: Filter | None = None,
        max_results: int = 0,
        *,
        rotation: Numbers = NO_ROTATION,
    ) -> list[GameObject]:
        placed = _placed(shape, position, rotation)
        return self._objects(self._queries.overlap_shape(placed, self._filter(filter), _limit(max_results)))

    def contact_test(
        self, target: GameObject | str, filter: Filter | None = None, max_results: int = 0
    ) -> list[ContactPoint]:
        node = node_in(self._simulation, target)
        return self._contacts(self._queries.contact_test(node, self._filter(filter), _limit(max_results)))

    def contact_pair_test(self, a: GameObject | str, b: GameObject | str, max_results: int = 0) -> list[ContactPoint]:
        first, second = node_in(self._simulation, a), node_in(self._simulation, b)
        return self._contacts(self._queries.contact_pair_test(first, second, _limit(max_results)))

    def collision_objects(self, max_results: int = 0) -> list[GameObject]:
        return self._objects(self._queries.solids()[: _limit(max_results) or None])

    def _between(self, start: Any, end: Any, radius: Any, layers: Any, ignore: Any) -> CastHit | None:
        origin = read_within(VECTOR, start, "start")
        travel, size = vectors.sub(read_within(VECTOR, end, "to"), origin), read_within(NOT_NEGATIVE, radius, "radius")
        wanted = Filter(layers=[layers] if isinstance(layers, str) else layers, ignore=ignore, include_triggers=False)
        hit = self._queries.closest(origin, travel, size, self._filter(wanted))
        if hit is None:
            return None
        found = GameObject(self._simulation, hit.solid.node)
        return CastHit(found, Vec3(*hit.point), Vec3(*hit.normal), hit.fraction * vectors.length(travel))

    def _ray(self, origin: Any, translation: Any, filter: Any, max_results: Any) -> Callable[[], list[results.Hit]]:
        start, travel = read_within(VECTOR, origin, "origin"), read_within(_TRAVEL, translation, "translation")
        wanted, limit = self._filter(filter), _limit(max_results)
        return lambda: self._queries.cast_ray(start, travel, wanted, limit)

    def _sweep(
        self, shape: Any, position: Any, translation: Any, filter: Any, max_results: Any, rotation: Any, target: Any
    ) -> Callable[[], list[results.Hit]]:
        placed, travel = _placed(shape, position, rotation), read_within(_TRAVEL, translation, "translation")
        wanted, limit = self._filter(filter), _limit(max_results)
        end = read_within(Maybe(ROTATION), target, "target_rotation")
        end = end and _placed(shape, position, end).pose[3:]
        return lambda: self._queries.cast_shape(placed, travel, wanted, limit, end)

    def _queue(self, cast: Callable[[], list[results.Hit]], callback: Callable[[list[Hit]], Any]) -> None:
        if not callable(callback):
            raise FieldError(f"got {show(callback)}, but needs a function.", "callback")
        self._simulation.physics.deferred.queue(cast, lambda hits: callback(self._hits(hits)))

    def _filter(self, filter: Filter | None) -> results.Filter:
        if filter is None:
            return results.EVERYTHING
        if not isinstance(filter, Filter):
            raise FieldError(f"got {show(filter)}, but needs a jostle.Filter.", "filter")
        filters = self._simulation.physics.filters
        layers = read_within(Maybe(ListOf(NAME)), filter.layers, "layers")
        ignore: Any = filter.ignore if is_list(filter.ignore) or isinstance(filter.ignore, set) else [filter.ignore]
        return results.Filter(
            read_within(_BITS, filter.category_bits, "category_bits"),
            read_within(_BITS, filter.mask_bits, "mask_bits") & filters.named(layers),
            read_within(FLAG, filter.include_triggers, "include_triggers"),
            frozenset(node_in(self._simulation, entry) for entry in ignore),
            read_within(FLAG, filter.report_initial_overlaps, "report_initial_overlaps"),
        )

    def _objects(self, solids: Iterable[Solid]) -> list[GameObject]:
        return [GameObject(self._simulation, solid.node) for solid in solids]

    def _hits(self, hits: list[results.Hit]) -> list[Hit]:
        return [
            Hit(found, Vec3(*hit.point), Vec3(*hit.normal), hit.fraction, hit.shape_index, hit.part is None, hit.inside)
            for hit, found in zip(hits, self._objects(hit.solid for hit in hits), strict=True)
        ]

    def _contacts(self, points: list[results.ContactPoint]) -> list[ContactPoint]:
        return [
            ContactPoint(a, b, Vec3(*point.on_a), Vec3(*point.on_b), Vec3(*point.normal_on_b), point.distance)
            for point in points
            for a, b in [self._objects((point.a, point.b))]
        ]


def _limit(max_results: Any) -> int:
    limit: int = read_within(_LIMIT, max_results, "max_results")
    return limit


def _placed(shape: Any, position: Any, rotation: Any) -> Placed[Convex]:
    if not isinstance(shape, Shape) or isinstance(shape, Mesh) or type(shape) is Shape:
        wanted = "a Sphere, Cube, Capsule, Cylinder or Hull" + ", or a 2D shape" * PLANAR.get()
        raise FieldError(f"got {show(shape)}, but needs {wanted}.", "shape")
    pose = (*read_within(VECTOR, position, "position"), *read_within(ROTATION, rotation, "rotation"))
    placed, *others = placed_forms(shape, ONE, pose)
    if others:
        raise FieldError("is concave, but a query takes a convex shape. Ask once for each convex part.", "shape")
    return placed


def _rows(value: ArrayLike, name: str) -> Array:
    try:
        rows: Array = np.atleast_2d(np.asarray(value, float))
    except (TypeError, ValueError, OverflowError):
        rows = np.zeros(0)
    if rows.shape[1:] == (2,) and PLANAR.get():
        rows = np.pad(rows, ((0, 0), (0, 1)))
    if rows.ndim != 2 or rows.shape[1] != 3 or not (np.abs(rows) <= MAX_COORDINATE).all():
        raise FieldError(f"needs an (N, 3) array of finite numbers within {MAX_COORDINATE:g}.", name)
    return rows

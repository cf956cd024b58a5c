"""From the candidates along a cast to its sorted hits."""

from collections.abc import Callable
from typing import Any

from jostle.components.spatial import ZERO, Vec
from jostle.systems.base import vectors
from jostle.systems.geometry.placed import Placed
from jostle.systems.physics.queries.results import Filter, Hit
from jostle.systems.physics.solid import Solid

_PartTest = Callable[[Placed[Any]], tuple[float, Vec, Vec] | None]


def ray_hits(candidates: list[tuple[float, Solid]], origin: Vec, travel: Vec, filter: Filter, limit: int) -> list[Hit]:
    def test(part: Placed[Any]) -> tuple[float, Vec, Vec] | None:
        hit = part.ray(origin, travel)
        return hit and (hit[0], vectors.add_scaled(origin, travel, hit[0]), hit[1])

    return collect_hits(candidates, test, origin, filter, limit, inside=True)


def _order(hit: Hit) -> tuple[float, int]:
    return hit.fraction, hit.solid.node.entity


def collect_hits(
    candidates: list[tuple[float, Solid]], test: _PartTest, start: Vec, filter: Filter, limit: int, inside: bool = False
) -> list[Hit]:
    """One hit for each shape that is met, and at most one overlap at the start for each object."""
    hits: list[Hit] = []
    for entry, solid in candidates:
        if limit and len(hits) >= limit:
            hits.sort(key=_order)
            if entry > hits[limit - 1].fraction:
                break
        if not filter.admits(solid):
            continue
        by_shape: dict[int | None, Hit] = {}
        for index, part in enumerate(solid.placed()):
            found = test(part)
            if found is None:
                continue
            number = solid.parts[index].shape_number
            if found[0] == 0:
                if filter.report_initial_overlaps:
                    by_shape[None] = Hit(0.0, solid, start, ZERO, None, inside)
            elif number not in by_shape or found[0] < by_shape[number].fraction:
                by_shape[number] = Hit(found[0], solid, found[1], found[2], index)
        hits += by_shape.values()
    hits.sort(key=_order)
    return hits[: limit or None]

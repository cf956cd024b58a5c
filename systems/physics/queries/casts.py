"""From the candidates along a cast to its sorted hits."""

from collections.abc import Callable, Iterable
from typing import Any

from jostle.components.spatial import ZERO, Vec
from jostle.systems.geometry.placed import Placed
from jostle.systems.physics.queries.results import Filter, Hit
from jostle.systems.physics.solid import Solid

PartTest = Callable[[Placed[Any]], tuple[float, Vec, Vec] | None]


def order(hit: Hit) -> tuple[float, int]:
    return hit.fraction, hit.solid.node.entity


def collect_hits(
    candidates: Iterable[tuple[float, Solid | None]],
    test: PartTest,
    parts_of: Callable[[Solid], Iterable[tuple[int, Placed[Any]]]],
    start: Vec,
    filter: Filter,
    limit: int,
    inside: bool = False,
) -> list[Hit]:
    """One hit for each shape that is met, and at most one overlap at the start for each object.

    The candidates come in order of a fraction before which they cannot be met.
    """
    hits: list[Hit] = []
    for entry, solid in candidates:
        if limit and len(hits) >= limit:
            hits.sort(key=order)
            if entry > hits[limit - 1].fraction:
                break
        if solid is None or not filter.admits(solid):
            continue
        by_shape: dict[int | None, Hit] = {}
        for index, part in parts_of(solid):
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
    hits.sort(key=order)
    return hits[: limit or None]

"""Groups the tiles of a trigger or one-way layer into regions, each of which becomes one collider."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from jostle.systems.assets.tiled.layer_data import CHUNK, Cell
from jostle.systems.features.tilemaps.grid import chunk_of
from jostle.systems.features.tilemaps.merging import Footprints, Run, Shapes
from jostle.systems.world.node import Node


@dataclass(eq=False)
class Region:
    class_name: str
    by_chunk: dict[Cell, dict[Run, None]] = field(default_factory=dict)
    merged: dict[Cell, Shapes] = field(default_factory=dict)
    """The shapes of the chunks that have not changed since they were last asked for."""
    size: int = 0
    """In runs."""
    node: Node | None = None
    """Its collider."""

    def runs(self) -> list[Run]:
        return [run for runs in self.by_chunk.values() for run in runs]

    def add(self, run: Run) -> None:
        self.by_chunk.setdefault(chunk := chunk_of((run.start, run.row)), {})[run] = None
        self.merged.pop(chunk, None)
        self.size += 1

    def remove(self, run: Run) -> None:
        del self.by_chunk[chunk := chunk_of((run.start, run.row))][run]
        self.merged.pop(chunk, None)
        self.size -= 1
        if not self.by_chunk[chunk]:
            del self.by_chunk[chunk]

    def shapes(self, footprints: Footprints) -> list[Shapes]:
        """Those of each chunk."""
        for chunk in self.by_chunk.keys() - self.merged.keys():
            self.merged[chunk] = footprints.merged(self.by_chunk[chunk])
        return [self.merged[chunk] for chunk in sorted(self.merged)]


class Regions:
    """Tiles of one class that share sides, so that a ladder is one trigger and a ledge one collider, however long.

    Where regions join or split, the larger stays what it was, and only the smaller is walked.
    """

    def __init__(self, footprints: Footprints, *, across_rows: bool) -> None:
        self.footprints, self._across_rows = footprints, across_rows
        self._runs: dict[Cell, dict[int, list[Run]]] = {}
        """By chunk, then by row."""
        self._region_of: dict[Run, Region] = {}

    def update(self, chunks: Iterable[Cell]) -> list[Region]:
        """Takes in changed chunks, and gives the regions that are new, changed or now empty."""
        added: list[Run] = []
        removed: list[Run] = []
        for chunk in chunks:
            old = dict.fromkeys(run for row in self._runs.get(chunk, {}).values() for run in row)
            rows = self._runs[chunk] = {}
            for run in self.footprints.runs(chunk):
                rows.setdefault(run.row, []).append(run)
                if old.pop(run, True):
                    added.append(run)
            removed += old
        changed = dict.fromkeys(self._region_of[run] for run in removed)
        # A run joins those that it replaces, so what is inside their region stays inside.
        replaced: dict[Run, list[Run]] = {}
        for run in removed:
            for new in self._alike(run, (new for new in self._row(run.start, run.row) if _overlap(new, run))):
                replaced.setdefault(new, []).append(run)
        for run in added:
            near = dict.fromkeys(filter(None, map(self._region_of.get, (*replaced.get(run, ()), *self._touching(run)))))
            region = max(near, key=attrgetter("size"), default=None) or Region(self.footprints.class_of(run))
            self._move([run, *(each for other in near if other is not region for each in other.runs())], region)
            changed |= near | {region: None}
        for run in removed:
            self._region_of.pop(run).remove(run)
        borders: dict[Region, dict[Run, None]] = {}
        for run in (*replaced, *(other for gone in removed for other in self._touching(gone))):
            borders.setdefault(self._region_of[run], {})[run] = None
        for region, border in borders.items():
            for runs in self._cut_off(list(border)):
                self._move(runs, part := Region(region.class_name))
                changed[region] = changed[part] = None
        return list(changed)

    def _move(self, runs: Iterable[Run], region: Region) -> None:
        for run in runs:
            if old := self._region_of.get(run):
                old.remove(run)
            self._region_of[run] = region
            region.add(run)

    def _cut_off(self, border: list[Run]) -> Iterator[list[Run]]:
        """Spreads from each run in turn until one search is left, and gives what each of the others found."""
        searches = deque(_Search([run], deque([run])) for run in border)
        search_of, left = dict(zip(border, searches, strict=True)), len(searches)
        while left > 1:
            if not (search := searches.popleft()).found:
                continue
            if not search.front:
                left -= 1
                yield search.found
                continue
            searches.append(search)
            for run in self._touching(search.front.popleft()):
                if (other := search_of.get(run)) is None:
                    search_of[run] = search
                    search.found.append(run)
                    search.front.append(run)
                elif other is not search:
                    other, search = sorted((other, search), key=lambda each: len(each.found))
                    search_of.update(dict.fromkeys(other.found, search))
                    search.found.extend(other.found)
                    search.front.extend(other.front)
                    other.found.clear()
                    left -= 1

    def _row(self, column: int, row: int) -> list[Run]:
        return self._runs.get((column // CHUNK, row // CHUNK), {}).get(row, [])

    def _touching(self, run: Run) -> Iterator[Run]:
        row, start, end, _ = run
        found = [other for other in self._row(start - 1, row) if other.end == start]
        found += [other for other in self._row(end, row) if other.start == end]
        for step in (-1, 1) if self._across_rows else ():
            found += [other for other in self._row(start, row + step) if _overlap(other, run)]
        return self._alike(run, found)

    def _alike(self, run: Run, others: Iterable[Run]) -> Iterator[Run]:
        class_of = self.footprints.class_of
        return (other for other in others if class_of(other) == class_of(run))


class _Search(NamedTuple):
    found: list[Run]
    """Empty once another search has taken it over."""
    front: deque[Run]


def _overlap(one: Run, other: Run) -> bool:
    return one.start < other.end and other.start < one.end

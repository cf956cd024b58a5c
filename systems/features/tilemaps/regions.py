"""Groups the tiles of a trigger or one-way layer into regions, each of which becomes one collider."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from jostle.systems.assets.tiled.layer_data import CHUNK, Cell
from jostle.systems.features.tilemaps.grid import chunk_of
from jostle.systems.features.tilemaps.merging import Footprints, Run, Shapes, rejoined
from jostle.systems.world.node import Node


@dataclass(eq=False)
class Region:
    class_name: str
    by_chunk: dict[Cell, dict[Run, None]] = field(default_factory=dict)
    merged: dict[Cell, Shapes] = field(default_factory=dict)
    """The shapes of the chunks that have not changed since they were last asked for."""
    node: Node | None = None
    """Its collider."""

    def runs(self) -> list[Run]:
        return [run for runs in self.by_chunk.values() for run in runs]

    def change(self, removed: Iterable[Run], added: Iterable[Run]) -> None:
        for run in removed:
            del self.by_chunk[chunk := chunk_of((run.start, run.row))][run]
            self.merged.pop(chunk, None)
            if not self.by_chunk[chunk]:
                del self.by_chunk[chunk]
        for run in added:
            self.by_chunk.setdefault(chunk := chunk_of((run.start, run.row)), {})[run] = None
            self.merged.pop(chunk, None)

    def shapes(self, footprints: Footprints) -> Shapes:
        for chunk in self.by_chunk.keys() - self.merged.keys():
            self.merged[chunk] = footprints.merged(self.by_chunk[chunk])
        return rejoined(shape for chunk in sorted(self.merged) for shape in self.merged[chunk])


class Regions:
    """Tiles of one class that share sides, so that a ladder is one trigger and a ledge one collider, however long."""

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
        former = {run: self._region_of.pop(run) for run in removed}
        near = (self._region_of.get(other) for run in added for other in self._touching(run)) if self._region_of else ()
        disturbed = list(dict.fromkeys(filter(None, (*former.values(), *near))))
        if len(disturbed) == 1 and self._holds_together(disturbed[0], removed, added):
            disturbed[0].change(removed, added)
            self._region_of.update(dict.fromkeys(added, disturbed[0]))
            return disturbed
        heirs: dict[Run, Region] = {}
        for run, region in former.items():
            heirs |= dict.fromkeys((new for new in self._row(run.start, run.row) if _overlap(new, run)), region)
        for region in disturbed:
            heirs |= {run: self._region_of.pop(run) for run in region.runs() if run not in former}
            region.by_chunk, region.merged = {}, {}
        changed = dict.fromkeys(disturbed)
        for run in (*heirs, *added):
            if run not in self._region_of:
                changed[self._flood(run, heirs)] = None
        return list(changed)

    def _holds_together(self, region: Region, removed: list[Run], added: list[Run]) -> bool:
        """Whether all that borders on a change is still connected. The search stops there, so it stays near."""
        wanted = dict.fromkeys((*added, *(other for run in removed for other in self._touching(run))))
        runs = list(wanted)[:1]
        if not runs or self.footprints.class_of(runs[0]) != region.class_name:
            return False
        seen = set(runs)
        for run in runs:
            wanted.pop(run, None)
            if not wanted:
                return True
            runs += (new := [other for other in self._touching(run) if other not in seen])
            seen.update(new)
        return False

    def _flood(self, first: Run, heirs: dict[Run, Region]) -> Region:
        """It takes the place of a region that it was a part of, so what is inside that stays inside."""
        runs, seen, name = [first], {first}, self.footprints.class_of(first)
        for run in runs:
            runs += (new := [other for other in self._touching(run) if other not in seen])
            seen.update(new)
        free = (old for old in map(heirs.get, runs) if old and not old.by_chunk and old.class_name == name)
        region = next(free, None) or Region(name)
        region.change((), runs)
        self._region_of.update(dict.fromkeys(runs, region))
        return region

    def _row(self, column: int, row: int) -> list[Run]:
        return self._runs.get((column // CHUNK, row // CHUNK), {}).get(row, [])

    def _touching(self, run: Run) -> Iterator[Run]:
        row, start, end, _ = run
        found = [other for other in self._row(start - 1, row) if other.end == start]
        found += [other for other in self._row(end, row) if other.start == end]
        for step in (-1, 1) if self._across_rows else ():
            found += [other for other in self._row(start, row + step) if _overlap(other, run)]
        class_of = self.footprints.class_of
        return (other for other in found if class_of(other) == class_of(run))


def _overlap(one: Run, other: Run) -> bool:
    return one.start < other.end and other.start < one.end

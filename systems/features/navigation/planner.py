"""Finds agents' routes a little each step, on meshes that take up changes a tile each step.

Work is counted and never timed, so a replay plans the same routes in the same steps.
"""

import math
from collections.abc import Callable, Hashable
from itertools import islice, product

from jostle.systems.features.navigation.mesh import NavMesh
from jostle.systems.features.navigation.meshes import Meshes
from jostle.systems.features.navigation.profile import Profile
from jostle.systems.features.navigation.search import Work
from jostle.systems.features.navigation.tiles import TILE

_SHARES, _URGENT_SHARES = 6, 32
"""Of searching, in one step; and while an agent has no route at all."""
_LOOK_EVERY = 6
"""Steps between looks at the colliders."""
_REST = 20
"""Steps between two changes of mesh, so that a static collider which keeps moving is not baked in every step."""
_MOST_WAITED_FOR = 60


class LaggingMesh:
    """The mesh that agents use. It stays as it was until the tiles that changed are baked."""

    def __init__(self, meshes: Meshes, profile: Profile) -> None:
        self._meshes, self.mesh = meshes, meshes.current(profile)
        self._next: NavMesh | None = None
        self._unbaked: list[tuple[int, int]] = []
        self._rests_until = 0
        self.changes: list[list[float]] = []
        """The rectangles of the grid in which it last changed."""

    def advance(self, step: int) -> bool:
        """Whether `mesh` is a new one."""
        if self._next is None and step % _LOOK_EVERY == 0 and step >= self._rests_until:
            self._look()
        if self._next is None:
            return False
        if self._unbaked:
            self._next.tile_at(*self._unbaked.pop())
            return False
        self.mesh, self._next, self._rests_until = self._next, None, step + _REST
        return True

    def _look(self) -> None:
        latest = self._meshes.current(self.mesh.profile)
        if latest.snapshot is self.mesh.snapshot or not len(boxes := latest.snapshot.changes_since(self.mesh.snapshot)):
            return
        self._next, self.changes = latest, latest.footprints(boxes).tolist()
        places = (
            place
            for x0, z0, x1, z1 in self.changes
            for place in product(_starts(x0, x1)[:_MOST_WAITED_FOR], _starts(z0, z1)[:_MOST_WAITED_FOR])
        )
        self._unbaked = list(dict.fromkeys(islice(places, 64 * _MOST_WAITED_FOR)))[:_MOST_WAITED_FOR]


def _starts(low: float, high: float) -> range:
    return range(math.floor(low / TILE) * TILE, math.ceil(high), TILE)


class Planner:
    """A queue of searches. One that is long takes turns with the others."""

    def __init__(self) -> None:
        self._urgent: dict[Hashable, Work[None]] = {}
        self._others: dict[Hashable, Work[None]] = {}

    def ask(self, key: Hashable, work: Callable[[], Work[None]], urgent: bool) -> None:
        if key not in self._urgent and (urgent or key not in self._others):
            self._others.pop(key, None)
            (self._urgent if urgent else self._others)[key] = work()

    def cancel(self, key: Hashable) -> None:
        self._urgent.pop(key, None)
        self._others.pop(key, None)

    def run(self) -> None:
        for queue, shares in ((self._urgent, _URGENT_SHARES), (self._others, _SHARES)):
            key = None
            for _ in range(shares):
                if not queue:
                    break
                key = next(iter(queue))
                if next(queue[key], True):
                    del queue[key]
            if key in queue:
                queue[key] = queue.pop(key)

"""The meshes that agents use, which are baked a little in each step.

Which tiles they have follows from the run alone. A tile that `findPath`, the debug view or an earlier run has baked
saves the CPU time, but is waited for just as long.
"""

import numpy as np

from jostle.systems.base.arrays import Array
from jostle.systems.features.navigation.colliders import Snapshot
from jostle.systems.features.navigation.mesh import TOP_LEVEL, Cache, Key, NavMesh, UnbakedError
from jostle.systems.features.navigation.profile import Profile
from jostle.systems.features.navigation.tiles import TILE
from jostle.systems.features.navigation.work import Baker

_LOOK_EVERY = 6
"""Steps between looks at the colliders."""
_REST = 20
"""Steps between two changes of mesh, so that a static collider which keeps moving is not baked in every step."""
_MOST_WAITED_FOR = 100
"""Squares. The rest of a larger change is baked when an agent needs it."""
_MOST_CHANGES = 64


class BudgetedMesh(NavMesh):
    """It raises `UnbakedError` for a square that the step's budget does not cover, which is baked in the next steps."""

    baker: Baker | None = None

    def square(self, key: Key) -> None:
        if self.baker is None:
            super().square(key)
        elif not self.baker.ask((self, key), self.bake(key)):
            raise UnbakedError

    def inherit(self, old: "BudgetedMesh", changes: Array) -> None:
        """Takes over the squares that some changes leave alone, and the portals between them."""
        stale = old.squares_in(changes)
        replaced = [key for key in stale if old.squares[key] or key not in self.squares or self.squares[key]]
        self.squares.update({key: tile for key, tile in old.squares.items() if key not in stale})
        self._portals = dict(old._portals)
        rectangles = [np.multiply((i, j, i + 1, j + 1), TILE << level) for level, i, j in replaced]
        for key in old.squares_in(_few(np.reshape(rectangles, (-1, 4)))):
            for polygon in tile.polygons if (tile := old.squares[key]) else ():
                self._portals.pop(polygon, None)

    def squares_in(self, rectangles: Array) -> set[Key]:
        """Among those that it has."""
        keys = list(self.squares)
        level, i, j = np.array(keys, np.int64).reshape(-1, 3).T[:, :, None]
        size, (x0, z0, x1, z1) = TILE * 2**level, rectangles.T
        met = (x0 <= (i + 1) * size) & (x1 >= i * size) & (z0 <= (j + 1) * size) & (z1 >= j * size)
        return {keys[index] for index in np.flatnonzero(met.any(axis=1)).tolist()}


class LaggingMesh:
    """`mesh` stays as it was until the tiles that changed are baked."""

    def __init__(self, profile: Profile, snapshot: Snapshot, shared: Cache, baker: Baker) -> None:
        self._baker, self._cache, self._shared = baker, Cache(), shared
        self.mesh = self._mesh_of(profile, snapshot)
        self._next: BudgetedMesh | None = None
        self._unbaked: list[tuple[Key, bool]] = []
        """A stack of squares, each with whether it is part of one that was a single tile."""
        self._stale: set[Key] = set()
        self._rests_until = 0
        self.changes: Array = np.zeros((0, 4))
        """The rectangles of the grid in which it last changed."""

    def bake_around(self, x: float, z: float) -> None:
        """At once, for loading."""
        self.mesh.baker = None
        self.mesh.bake_around(x, z)
        self.mesh.baker = self._baker

    def catch_up(self, snapshot: Snapshot) -> None:
        """For one that no agent has been using, and that may be far behind."""
        self._next = None
        self.look(snapshot)
        self._swap()

    def due(self, step: int) -> bool:
        return self._next is None and step % _LOOK_EVERY == 0 and step >= self._rests_until

    def look(self, snapshot: Snapshot) -> None:
        if snapshot is self.mesh.snapshot or not len(boxes := snapshot.changes_since(self.mesh.snapshot)):
            return
        self._next, changes = self._mesh_of(self.mesh.profile, snapshot), _few(self.mesh.footprints(boxes))
        self.changes, self._stale = changes, self.mesh.squares_in(changes)
        self._unbaked = [(key, False) for key in sorted(self._stale) if key[0] == TOP_LEVEL]

    def advance(self, step: int) -> bool:
        """Whether `mesh` is a new one."""
        if (mesh := self._next) is None:
            return False
        while self._unbaked and len(mesh.squares) < _MOST_WAITED_FOR:
            key, divided = self._unbaked[-1]
            if key not in mesh.squares and not self._baker.ask((mesh, key), mesh.bake(key)):
                return False
            self._unbaked.pop()
            if mesh.squares[key] is None:
                (level, i, j), divided = key, divided or self.mesh.squares.get(key) is not None
                parts = ((level - 1, 2 * i + n % 2, 2 * j + n // 2) for n in range(4))
                self._unbaked += [(part, divided) for part in parts if divided or part in self._stale]
        self._swap()
        self._rests_until = step + _REST
        return True

    def _swap(self) -> None:
        if mesh := self._next:
            mesh.inherit(self.mesh, self.changes)
            self.mesh, self._next = mesh, None

    def _mesh_of(self, profile: Profile, snapshot: Snapshot) -> BudgetedMesh:
        mesh = BudgetedMesh(profile, snapshot, self._cache, self._shared)
        mesh.baker = self._baker
        return mesh


def _few(rectangles: Array) -> Array:
    """Many are replaced by the one around them."""
    if len(rectangles) <= _MOST_CHANGES:
        return rectangles
    return np.hstack([rectangles[:, :2].min(axis=0), rectangles[:, 2:].max(axis=0)])[None]

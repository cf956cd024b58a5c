"""What queries ask of a spatial index, and the one that stands in where Rapier is not installed."""

import math
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import Literal, Protocol

from jostle.components.spatial import Vec
from jostle.systems.geometry.convex import RayHit
from jostle.systems.geometry.placed import Form
from jostle.systems.physics.broadphase import Broadphase
from jostle.systems.physics.candidate import Candidate
from jostle.systems.physics.part_bounds import cube_around
from jostle.systems.physics.solids import Solids
from jostle.systems.world.node import Node


class MeshIndex(Protocol):
    """Tests in a mesh's own frame. What it cannot tell, the exact geometry must: a cast gives False for that."""

    def ray(self, origin: Vec, travel: Vec) -> RayHit | Literal[False] | None: ...
    def sweep(self, origin: Vec, travel: Vec, radius: float) -> RayHit | Literal[False] | None: ...
    def touches(self, centre: Vec, radius: float) -> bool | None: ...


class SpatialIndex(Protocol):
    """Gives every solid that a query meets, and perhaps some more, in any order."""

    def refresh(self) -> None: ...
    def along(self, origin: Vec, travel: Vec, radius: float) -> Sequence[Candidate]: ...
    def around(self, centre: Vec, radius: float) -> Sequence[Candidate]: ...
    def within(self, lower: Vec, upper: Vec) -> Sequence[Candidate]: ...
    def mesh_tree(self, form: Form) -> MeshIndex | None: ...
    def nearest(self, origin: Vec, travel: Vec, caster: Node | None) -> tuple[Sequence[Candidate], float]:
        """What a ray may meet first, and a fraction before which it meets nothing else but its caster."""


class Scan:
    """Tests the bounds of every solid."""

    def __init__(self, broadphase: Broadphase) -> None:
        self._broadphase = broadphase

    def refresh(self) -> None:
        self._broadphase.refresh()

    def along(self, origin: Vec, travel: Vec, radius: float) -> Sequence[Candidate]:
        met = self._broadphase.along(*cube_around(origin, radius), travel)
        return [Candidate(solid, solid.node.pose) for _, solid in met]

    def nearest(self, origin: Vec, travel: Vec, caster: Node | None) -> tuple[Sequence[Candidate], float]:
        return self.along(origin, travel, 0.0), math.inf

    def around(self, centre: Vec, radius: float) -> Sequence[Candidate]:
        return self.within(*cube_around(centre, radius))

    def within(self, lower: Vec, upper: Vec) -> Sequence[Candidate]:
        return [Candidate(solid, solid.node.pose) for solid in self._broadphase.within(lower, upper)]

    def mesh_tree(self, form: Form) -> None:
        return None


def import_tree() -> ModuleType | None:
    try:
        return import_module("jostle.systems.physics.backends.rapier.query_tree")
    except ImportError:
        return None


def make_index(solids: Solids, broadphase: Broadphase) -> SpatialIndex:
    module = import_tree()
    index: SpatialIndex = module.QueryTree(solids) if module else Scan(broadphase)
    return index

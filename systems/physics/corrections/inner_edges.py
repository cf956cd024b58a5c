"""The edges between the convex parts of a level. They lie inside floors, walls and slopes, and would trip a body."""

import math
from collections.abc import Iterable

import numpy as np

from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array
from jostle.systems.geometry.convex import Box, Polytope
from jostle.systems.geometry.placed import Form, Placed
from jostle.systems.geometry.triangles import boxes_met
from jostle.systems.physics.solid import Solid

_PARALLEL = 1 - 1e-6
_LEAN = 0.002
"""The sine by which a neighbour may rise along a contact's normal, and still count as falling away."""


class Piece:
    """One box or hull, in the world."""

    def __init__(self, solid: Solid, placed: Placed[Form]) -> None:
        self.solid, self.placed, form = solid, placed, placed.form
        local = np.vstack([np.eye(3), -np.eye(3)]) if isinstance(form, Box) else form.normals  # type: ignore[union-attr]
        normals = map(placed.direction_out, dict.fromkeys(map(tuple, local.round(9).tolist())))
        self.planes = [(normal, vectors.dot(normal, placed.support(*normal))) for normal in normals]

    def holds(self, point: Vec, tolerance: float) -> bool:
        return all(vectors.dot(normal, point) - level <= tolerance for normal, level in self.planes)

    def rises(self, point: Vec, normal: Vec, tolerance: float) -> bool:
        reach = vectors.sub(self.placed.support(*normal), point)
        return vectors.dot(reach, normal) > tolerance / 10 + _LEAN * math.hypot(*reach)


class InnerEdges:
    """A part's neighbours are found when a body first touches it, so a large level costs little to load."""

    def __init__(self) -> None:
        self._beside: dict[Solid, dict[Solid, None]] = {}
        """With itself."""
        self._bounds: dict[Solid, Array] = {}
        self._around: dict[Solid, dict[int, tuple[Piece, list[Piece]]]] = {}

    def add(self, solid: Solid, near: Iterable[Solid]) -> None:
        self._beside[solid] = {solid: None}
        for other in filter(self._beside.__contains__, near):
            self._beside[solid][other] = self._beside[other][solid] = None
            self._around.pop(other, None)

    def remove(self, solid: Solid) -> None:
        for other in self._beside.pop(solid, ()):
            self._beside.get(other, {}).pop(solid, None)
            self._around.pop(other, None)
        self._bounds.pop(solid, None)

    def covers(self, solid: Solid, part: int, points: list[Vec], normal: Vec, tolerance: float) -> list[list[Solid]]:
        """For each point of a contact with a part, the solids that bury it. The normal points out of the part."""
        piece, neighbours = self._pieces_at(solid, part, tolerance)
        if not any(vectors.dot(normal, face) > _PARALLEL for face, _ in piece.planes):
            return [
                [
                    other.solid
                    for other in neighbours
                    if other.holds(at, tolerance) and other.rises(at, normal, tolerance)
                ]
                for at in points
            ]
        # A face counts as buried only if all of the contact is. A floor must still bear a body that stands by a wall.
        found = []
        for point in points:
            beyond = vectors.add_scaled(point, normal, 1.3 * tolerance)
            found.append([other.solid for other in neighbours if other.holds(beyond, tolerance)])
            if not found[-1]:
                return []
        return found

    def _pieces_at(self, solid: Solid, part: int, tolerance: float) -> tuple[Piece, list[Piece]]:
        known = self._around.setdefault(solid, {})
        if part not in known:
            placed = solid.placed()[part]
            known[part] = Piece(solid, placed), []
            for other in self._beside[solid]:
                if other not in self._bounds:
                    self._bounds[other] = np.array([each.bounds() for each in other.placed()]).reshape(-1, 6)
                met = boxes_met(self._bounds[other], *placed.bounds(tolerance), None).nonzero()[0].tolist()
                parts = (other.placed()[index] for index in met if other is not solid or index != part)
                known[part][1].extend(Piece(other, each) for each in parts if isinstance(each.form, Box | Polytope))
        return known[part]

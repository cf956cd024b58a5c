"""The bounds of solids' parts, and those of a large compound that a query comes near."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.geometry.placed import Placed
from jostle.systems.geometry.triangles import boxes_met
from jostle.systems.physics.broadphase import local_box
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.solids import Solids

_FEW = 6


def cube_around(centre: Vec, radius: float) -> tuple[Vec, Vec]:
    half = (radius + 1e-6,) * 3
    return vectors.sub(centre, half), vectors.add(centre, half)


def local_boxes(solids: Sequence[Solid]) -> Array:
    """A row of `local_box` for each. Solids that are alike share their parts, and so the work."""
    keys = [id(solid.parts) for solid in solids]
    samples = dict(zip(keys, solids, strict=True))
    row_of = dict(zip(samples, range(len(samples)), strict=True))
    rows: Slots = np.fromiter(map(row_of.__getitem__, keys), np.intp, len(keys))
    return np.array(list(map(local_box, samples.values())), float).reshape(-1, 7)[rows]


class PartBounds:
    def __init__(self, solids: Solids) -> None:
        self._boxes: dict[Solid | None, Array] = {}
        solids.listeners.append(self._solid_changed)

    def near(
        self, solid: Solid, centre: Vec, radius: float, travel: Vec | None = None
    ) -> Iterable[tuple[int, Placed[Any]]]:
        """The parts that a ball may meet, at rest or on its way, each with its index."""
        parts = solid.parts
        if len(parts) <= _FEW or solid.role == "soft":
            return enumerate(solid.placed())
        if solid not in self._boxes:
            self._boxes[solid] = np.array([Placed(part.form, part.offset).bounds() for part in parts]).reshape(-1, 6)
        frame = Placed(parts[0].form, solid.node.pose)
        box = cube_around(frame.point_in(centre), radius)
        met = boxes_met(self._boxes[solid], *box, travel and frame.direction_in(travel)).nonzero()[0].tolist()
        return [(n, Placed(parts[n].form, vectors.compose(frame.pose, parts[n].offset))) for n in met]

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        self._boxes.pop(old, None)

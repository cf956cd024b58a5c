"""A piece of a one-way collider, as one character's capsule sees it."""

import math

from jostle.components.spatial import UP, Vec
from jostle.systems.base import vectors
from jostle.systems.features.characters.obstacle import Obstacle
from jostle.systems.geometry.convex import Convex, Triangle
from jostle.systems.geometry.placed import Placed
from jostle.systems.geometry.triangles import TriangleMesh
from jostle.systems.physics.one_way import from_above, is_buried, slack
from jostle.systems.physics.solid import Solid


class Ledge(Obstacle):
    __slots__ = ("_slack", "_underside", "deepest", "facing", "siblings")

    def __init__(self, solid: Solid, piece: Placed[Convex], capsule: Placed[Convex], half_axis: Vec, me: Solid) -> None:
        super().__init__(solid, piece, capsule, half_axis)
        self.facing = vectors.rotate(solid.node.pose[3:], UP)
        self.deepest = self._slack = slack(me, solid)
        """How far in the capsule may be, and still be on top."""
        self.siblings: list[Placed[Convex]] = []
        """The nearby pieces of the same solid."""
        whole = solid.parts[0].form
        self._underside = (
            isinstance(whole, TriangleMesh)
            and whole.filled
            and isinstance(piece.form, Triangle)
            and vectors.dot(piece.direction_out(piece.form.normal()), self.facing) < 0
        )

    def holds(self) -> bool:
        if self.distance < -self.deepest or self._underside or not from_above(self.piece, self.normal, self.facing):
            return False
        if len(self.siblings) < 2:
            return True
        over = vectors.add_scaled(self.hit().point, self.normal, self._slack)
        return not is_buried(over, (other for other in self.siblings if other is not self.piece))

    def time_of_impact(self, position: Vec, travel: Vec, limit: float) -> float | None:
        fraction = super().time_of_impact(position, travel, limit)
        return fraction if fraction is not None and self.holds() else None

    def judge(self, position: Vec) -> None:
        """For one that has moved: settles this step by where the capsule was, relative to it, before that move."""
        self.deepest = self._slack
        if self.measure(position) < -self._slack:
            self.deepest = -math.inf
        elif self.holds():
            self.deepest = math.inf

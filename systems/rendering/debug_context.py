"""What a debug view draws with. Views only read, so a run is the same with or without them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from jostle.components.spatial import ORIGIN, Pose
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array
from jostle.systems.geometry.placed import Form
from jostle.systems.physics.solid import Role, Solid
from jostle.systems.physics.system import Physics
from jostle.systems.rendering import wireframes
from jostle.systems.rendering.draw_list import Color, DrawList
from jostle.systems.rendering.instances import rgb
from jostle.systems.rendering.interpolation import Interpolator

MOST_SHAPES, MOST_PAIRS, MOST_LABELS = 3000, 200, 60
COLORS = {"velocity": rgb("#00c853"), "spin": rgb("#d500f9")}
_ARROW_SECONDS = 0.25
"""A velocity's arrow reaches to where the body will be after this long."""


@dataclass
class DebugContext:
    draw: DrawList
    physics: Physics
    interpolator: Interpolator
    legend: list[tuple[str, Color]] = field(default_factory=list)

    @cached_property
    def solids(self) -> list[Solid]:
        """Those on screen, nearest first, so that a view can show the first few of a crowd."""
        self.physics.broadphase.refresh()
        by_slot, view = self.physics.solids.by_slot, self.draw.view
        slots = np.fromiter(by_slot, np.intp, len(by_slot))
        boxes = self.physics.broadphase.boxes[:, slots].T
        centres, radii = (boxes[:, :3] - boxes[:, 3:]) / 2, np.linalg.norm(boxes[:, :3] + boxes[:, 3:], axis=1) / 2
        x, y, z = ((centres - view.position) @ np.reshape(vectors.matrix_of(view.rotation), (3, 3))).T
        half = view.half_height or (radii - z) * view.half_height_at(1.0)
        seen = (np.abs(y) < half + radii) & (np.abs(x) < half * self.draw.screen[0] / self.draw.screen[1] + radii)
        nearest = slots[seen][np.argsort((-z - radii)[seen], kind="stable")]
        return [by_slot[slot] for slot in nearest.tolist()]

    def outline(self, solids: Iterable[Solid], color: Color, width: float = 2.0) -> None:
        forms: list[tuple[Form, Pose]] = []
        for solid in solids:
            pose = self.interpolator.pose_of(solid.node)
            for part in solid.parts:
                forms.append((part.form, pose if part.offset is ORIGIN else vectors.compose(pose, part.offset)))
        self.draw.lines(wireframes.placed(forms), color, width)

    def neighbours(self, solid: Solid, margin: float) -> Iterable[Solid]:
        broadphase, collide = self.physics.broadphase, self.physics.filters.collide
        near = broadphase.within(*broadphase.box_of(solid.slot, margin))
        return (other for other in near if other is not solid and collide(solid, other))

    def velocity_arrows(self, solids: list[Solid], velocity: Array) -> None:
        """`velocity` has a row of linear and angular velocity for each solid."""
        places, metre = (
            self.interpolator.poses[[solid.slot for solid in solids], :3],
            1 / self.physics.world.physics.scale,
        )
        for arrows, name in ((velocity[:, 3:] * 0.15 * metre, "spin"), (velocity[:, :3] * _ARROW_SECONDS, "velocity")):
            shown = np.abs(arrows).max(axis=1) > 0.005 * metre
            self.draw.arrows(places[shown], arrows[shown], COLORS[name], on_top=True)

    def outline_role(self, role: Role, name: str, color: Color) -> None:
        """A feature's share of the `colliders` view."""
        if solids := [solid for solid in self.solids[:MOST_SHAPES] if solid.role == role]:
            self.outline(solids, color)
            self.legend.append((name, color))


ViewFunctions = Mapping[str, Callable[[DebugContext], None]]

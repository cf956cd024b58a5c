"""Conservative overlap tests on many pairs at once, which leave only the undecided ones to exact geometry."""

import numpy as np

from jostle.components.spatial import ORIGIN, ZERO
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.geometry.convex import Ball, Box, Capsule, Convex, Cylinder
from jostle.systems.physics.broadphase import Broadphase
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.solids import Solids

_ROW = np.dtype(
    [
        *(("known", bool), ("watched", bool), ("category", np.int32), ("mask", np.int32), ("group", np.int64)),
        # A shape that lies inside the solid: a box, or a cylinder, swollen by a radius. Then a ball that does.
        *(("centre", float, 3), ("half", float, 3), ("cylinder", bool), ("radius", float), ("inner", float)),
    ],
    align=True,
)


class PairCulling:
    def __init__(self, solids: Solids, broadphase: Broadphase) -> None:
        self._solids, self._broadphase, self._state = solids, broadphase, solids.world.state
        self._rows = self._state.column(self, "_rows", dtype=_ROW, reset=False)

    def forget(self, slots: Slots) -> None:
        """Call this with the slots whose solid changed."""
        self._rows["known"][slots] = False

    def wanted(self, firsts: Slots, seconds: Slots) -> Mask:
        """Whether a side is watched, and layers let the two meet or leave it to their group's table."""
        self._learn(np.concatenate([firsts, seconds]))
        a, b = self._rows.take(firsts), self._rows.take(seconds)
        layers = (a["category"] & b["mask"] != 0) & (b["category"] & a["mask"] != 0)
        wanted: Mask = (a["watched"] | b["watched"]) & (layers | ((a["group"] >= 0) & (a["group"] == b["group"])))
        return wanted

    def surely_overlap(self, firsts: Slots, seconds: Slots) -> Mask:
        """For pairs that `wanted` has seen."""
        sure = self._holds_ball_of(firsts, seconds)
        rest = (~sure).nonzero()[0]
        if len(rest):
            sure[rest] = self._holds_ball_of(seconds[rest], firsts[rest])
        return sure

    def surely_apart(self, firsts: Slots, seconds: Slots, margins: Array) -> Mask:
        outers, inners = np.concatenate([firsts, seconds]), np.concatenate([seconds, firsts])
        box, ball = self._broadphase.local[outers], self._broadphase.local[inners]
        gaps = np.maximum(np.abs(self._seen_from(outers, inners, ball[:, :3]) - box[:, :3]) - box[:, 3:6], 0)
        clear = arrays.lengths(gaps) - box[:, 6] - ball[:, 6] - arrays.lengths(ball[:, 3:6])
        apart: Mask = clear.reshape(2, -1).max(axis=0) > margins
        return apart

    def _holds_ball_of(self, outers: Slots, inners: Slots) -> Mask:
        shape, ball = self._rows.take(outers), self._rows.take(inners)
        points = np.abs(self._seen_from(outers, inners, ball["centre"]) - shape["centre"])
        if shape["cylinder"].any():
            points[:, 0] = np.where(shape["cylinder"], np.hypot(points[:, 0], points[:, 2]), points[:, 0])
            points[shape["cylinder"], 2] = 0
        held: Mask = arrays.lengths(np.maximum(points - shape["half"], 0)) <= shape["radius"] + ball["inner"]
        return held

    def _seen_from(self, outers: Slots, inners: Slots, points: Array) -> Array:
        outer, inner = self._state.pose[outers], self._state.pose[inners]
        arms = inner[:, :3] - outer[:, :3] + (arrays.rotate(inner[:, 3:], points) if points.any() else 0)
        return arrays.rotate(arrays.inverse(outer[:, 3:]), arms) if outer[:, 3:6].any() else arms

    def _learn(self, slots: Slots) -> None:
        new = slots[~self._rows["known"][slots]]
        if len(new):
            new = np.unique(new)
            self._rows[new] = np.array([_row(self._solids.by_slot[slot]) for slot in new.tolist()], _ROW)


def _row(solid: Solid) -> tuple[object, ...]:
    head = (True, solid.watched, solid.category, solid.mask, -1 if solid.group is None else solid.group)
    form, offset = max(solid.parts, key=lambda part: part.form.inner)[:2]
    if not isinstance(form, Convex) or solid.role == "soft":
        return *head, ZERO, ZERO, False, -np.inf, -np.inf
    if offset is ORIGIN and isinstance(form, Ball | Box | Cylinder | Capsule):
        return *head, ZERO, form.half, isinstance(form, Cylinder), form.radius, form.inner
    return *head, vectors.to_world(offset, form.centroid), ZERO, False, form.inner, form.inner

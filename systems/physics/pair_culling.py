"""Conservative overlap tests on many pairs at once, which leave only the undecided ones to exact geometry."""

import numpy as np
from numpy.typing import NDArray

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
        # A shape that lies inside the solid: a box, or a cylinder, swollen by a radius.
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

    def distances(self, firsts: Slots, seconds: Slots) -> tuple[Array, Array]:
        """The least and the most that each gap can be, for pairs that `wanted` has seen."""
        count, own, other = len(firsts), np.concatenate([firsts, seconds]), np.concatenate([seconds, firsts])
        # Each pair is listed twice: the other solid is seen from the first, and then from the second.
        poses = self._state.pose.take(own, axis=0)
        frames = arrays.matrices(poses[:, 3:])
        back = frames.transpose(0, 2, 1)
        turns = back @ np.concatenate([frames[count:], frames[:count]])
        shifts = arrays.transform(back, self._state.pose.take(other, axis=0)[:, :3] - poses[:, :3])
        box, seen = self._broadphase.local.take(own, axis=0), self._broadphase.local.take(other, axis=0)
        apart = np.abs(arrays.transform(turns, seen[:, :3]) + shifts - box[:, :3])
        gaps = np.maximum(apart - box[:, 3:6] - arrays.transform(np.abs(turns), seen[:, 3:6]), 0)
        least = (arrays.lengths(gaps) - box[:, 6] - seen[:, 6]).reshape(2, -1).max(axis=0)
        # Going to and fro between the nearest points of two inner shapes closes in on their gap from above.
        a, b = self._rows.take(firsts), self._rows.take(seconds)
        point = _nearest(a, arrays.transform(turns[:count], b["centre"]) + shifts[:count])
        point = _nearest(b, arrays.transform(turns[count:], point) + shifts[count:])
        point = arrays.transform(turns[:count], point) + shifts[:count]
        return least, arrays.lengths(point - _nearest(a, point)) - a["radius"] - b["radius"]

    def thickness(self, slots: Slots) -> Array:
        """Each solid's `inner`."""
        inner: Array = self._rows["inner"][slots]
        return inner

    def _learn(self, slots: Slots) -> None:
        new = slots[~self._rows["known"][slots]]
        if len(new):
            new = np.unique(new)
            self._rows[new] = np.array([_row(self._solids.by_slot[slot]) for slot in new.tolist()], _ROW)


def _nearest(shapes: NDArray[np.void], points: Array) -> Array:
    """On the core of each shape, in its frame."""
    half, points = shapes["half"], points - shapes["centre"]
    if (cylinders := shapes["cylinder"]).any():
        rims = half[cylinders, 0]
        points[cylinders, ::2] *= (rims / np.maximum(rims, arrays.lengths(points[cylinders, ::2])))[:, None]
    nearest: Array = np.minimum(np.maximum(points, -half), half) + shapes["centre"]
    return nearest


def _row(solid: Solid) -> tuple[object, ...]:
    head = (True, solid.watched, solid.category, solid.mask, -1 if solid.group is None else solid.group)
    form, offset = max(solid.parts, key=lambda part: part.form.inner)[:2]
    if not isinstance(form, Convex) or solid.role == "soft":
        return *head, ZERO, ZERO, False, -np.inf, solid.inner
    if offset is ORIGIN and isinstance(form, Ball | Box | Cylinder | Capsule):
        return *head, ZERO, form.half, isinstance(form, Cylinder), form.radius, solid.inner
    return *head, vectors.to_world(offset, form.centroid), ZERO, False, form.inner, solid.inner

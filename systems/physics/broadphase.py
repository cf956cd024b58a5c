"""The bounds of every solid, in one array, brought up to date for only those that moved."""

from functools import lru_cache

import numpy as np

from jostle.components.spatial import ORIGIN, Pose, Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.base.vectors import Floats
from jostle.systems.geometry.placed import Bounds, Form, Placed
from jostle.systems.geometry.triangles import entry_fractions
from jostle.systems.physics.solid import Solid, union
from jostle.systems.physics.solids import Solids

_FEW = 6
"""Below this many, plain arithmetic beats the fixed cost of numpy's calls."""
_FEW_PAIRS = 20_000
_FLIPPED = [3, 4, 5, 0, 1, 2]


class Broadphase:
    def __init__(self, solids: Solids) -> None:
        self._solids, self._state = solids, solids.world.state
        self.boxes: Array = self._state.column(self, "boxes", 6, fill=np.inf, reset=False, transposed=True)
        """A column for each slot: the lower corner, then the upper one negated, so one comparison tests overlap."""
        self.local: Array = self._state.column(self, "local", 7, fill=-1, reset=False)
        """The centre and half size of the core's box, then the radius, which is negative where no solid is."""
        self._reshaped: dict[int, Solid | None] = {}
        self._seen = 0
        self.recomputed = 0
        """How many boxes have been worked out so far."""
        solids.listeners.append(self._solid_changed)

    def reshape(self, solid: Solid) -> None:
        """For a solid whose form changed in place."""
        self._reshaped[solid.slot] = solid

    def refresh(self) -> None:
        self._solids.refresh()
        state = self._state
        if self._seen == state.clock and not self._reshaped:
            return
        stale = state.moved_at[: state.count] > self._seen
        for slot, solid in self._reshaped.items():
            if solid is None:
                self.local[slot, 6], self.boxes[:, slot] = -1, np.inf
            else:
                self.local[slot], stale[slot] = local_box(solid), True
        self._reshaped.clear()
        self._seen = state.clock
        slots = stale.nonzero()[0]
        if len(slots) <= _FEW:
            for slot in slots.tolist():
                self._update_one(slot)
            return
        slots = slots[self.local[slots, 6] >= 0]
        self.recomputed += len(slots)
        self.boxes[:, slots] = self.boxes_at(slots, state.pose[slots])

    def boxes_at(self, slots: Slots, poses: Array) -> Array:
        """The columns that these solids would have at other poses."""
        return placed_boxes(self.local[slots], poses)

    def slots_in(self, lower: Vec, upper: Vec) -> Slots:
        self.refresh()
        limit = np.array((*upper, -lower[0], -lower[1], -lower[2]))
        slots: Slots = np.logical_and.reduce(self.boxes <= limit[:, None]).nonzero()[0]
        return slots

    def within(self, lower: Vec, upper: Vec) -> list[Solid]:
        """The solids whose boxes meet a box, in slot order."""
        by_slot = self._solids.by_slot
        return [by_slot[slot] for slot in self.slots_in(lower, upper).tolist()]

    def along(self, lower: Vec, upper: Vec, travel: Vec) -> list[tuple[float, Solid]]:
        """The solids whose boxes a travelling box meets, each with the fraction at which it does, nearest first."""
        slots = self.slots_in(*union([(lower, upper), (vectors.add(lower, travel), vectors.add(upper, travel))]))
        by_slot = self._solids.by_slot
        if len(slots) <= 2:
            return [(0.0, by_slot[slot]) for slot in slots.tolist()]
        boxes = self.boxes[:, slots].T
        entries = entry_fractions(boxes[:, :3] - upper, -boxes[:, 3:] - lower, travel)
        met = entries <= 1
        return [
            (entry, by_slot[slot])
            for entry, slot in sorted(zip(entries[met].tolist(), slots[met].tolist(), strict=True))
        ]

    def box_of(self, slot: int, margin: float = 0.0) -> tuple[Vec, Vec]:
        """As of the last refresh."""
        x0, y0, z0, x1, y1, z1 = (self.boxes[:, slot] - margin).tolist()
        return (x0, y0, z0), (-x1, -y1, -z1)

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        if solid := new or old:
            self._reshaped[solid.slot] = new

    def _update_one(self, slot: int) -> None:
        local = self.local[slot].tolist()
        if local[6] >= 0:
            self.recomputed += 1
            lower, (x, y, z) = _placed_box(local, self._state.pose[slot].tolist(), 0.0)
            self.boxes[:, slot] = (*lower, -x, -y, -z)


def placed_boxes(local: Array, poses: Array) -> Array:
    """From rows such as `Broadphase.local` holds, to columns such as `Broadphase.boxes` does."""
    turns = arrays.matrices(poses[:, 3:])
    centres = poses[:, :3] + arrays.transform(turns, local[:, :3])
    halves = arrays.transform(np.abs(turns), local[:, 3:6]) + local[:, 6:]
    return np.concatenate([centres - halves, -centres - halves], axis=1).T


def overlapping_pairs(firsts: Array, seconds: Array) -> tuple[Slots, Slots]:
    """The indices of each pair of boxes that meet, from two sets of columns such as `Broadphase.boxes` holds."""
    limits, count = -firsts[_FLIPPED], firsts.shape[1]
    if count * seconds.shape[1] <= _FEW_PAIRS or min(count, seconds.shape[1]) <= 8:
        met = np.logical_and.reduce(seconds[:, None] <= limits[:, :, None])
        # Faster than nonzero() on two axes.
        rows, columns = np.divmod(met.ravel().nonzero()[0], max(seconds.shape[1], 1))
        return rows, columns
    # Halving the first set across its longest side lets each half drop the boxes that are nowhere near it.
    middles = firsts[:3] - firsts[3:]
    order = middles[np.ptp(middles, axis=1).argmax()].argsort(kind="stable")
    found = []
    for half in (order[: count // 2], order[count // 2 :]):
        near = np.logical_and.reduce(seconds <= limits[:, half].max(axis=1, keepdims=True)).nonzero()[0]
        rows, columns = overlapping_pairs(firsts.take(half, axis=1), seconds.take(near, axis=1))
        found.append((half[rows], near[columns]))
    return np.concatenate([found[0][0], found[1][0]]), np.concatenate([found[0][1], found[1][1]])


def _placed_box(local: vectors.Floats, pose: vectors.Floats, margin: float) -> Bounds:
    cx, cy, cz, hx, hy, hz, radius = local
    a, b, c, d, e, f, g, h, i = vectors.matrix_of(pose[3:])
    x = pose[0] + a * cx + b * cy + c * cz
    y = pose[1] + d * cx + e * cy + f * cz
    z = pose[2] + g * cx + h * cy + i * cz
    rx = abs(a) * hx + abs(b) * hy + abs(c) * hz + radius + margin
    ry = abs(d) * hx + abs(e) * hy + abs(f) * hz + radius + margin
    rz = abs(g) * hx + abs(h) * hy + abs(i) * hz + radius + margin
    return (x - rx, y - ry, z - rz), (x + rx, y + ry, z + rz)


def local_box(solid: Solid) -> tuple[float, ...]:
    """In the object's frame: the centre and half size of a box, then a radius that swells it."""
    if len(solid.parts) == 1 and solid.parts[0].offset is ORIGIN:
        form = solid.parts[0].form
        return (*form.centre, *form.half, form.radius)
    return _box_around(tuple((part.form, part.offset) for part in solid.parts))


@lru_cache(maxsize=64)
def _box_around(parts: tuple[tuple[Form, Pose], ...]) -> tuple[float, ...]:
    if len(parts) > 4 * _FEW:
        local = np.array([(*form.centre, *form.half, form.radius) for form, _ in parts])
        least = placed_boxes(local, np.array([offset for _, offset in parts])).min(axis=1)
        lower, upper = least[:3].tolist(), (-least[3:]).tolist()
    else:
        lower, upper = union([Placed(form, offset).bounds() for form, offset in parts])
    centre = vectors.mean((lower, upper))
    return (*centre, *vectors.sub(upper, centre), 0.0)


def paths_near(points: Array, begin: Floats, end: Floats, box: Array) -> list[int]:
    """The balls, as rows of a centre and a radius, that may meet a `local_box` while their frame moves in its own."""
    poses = np.array([begin, end])
    at = points[:, :3] @ arrays.matrices(poses[:, 3:]).transpose(0, 2, 1) + (poses[:, None, :3] - box[:3])
    apart = np.maximum(at.min(axis=0), -at.max(axis=0)) - box[3:6]
    near: list[int] = (apart.max(axis=1) <= points[:, 3] + box[6]).nonzero()[0].tolist()
    return near


def swept(boxes: Array, travels: Array) -> Array:
    """The boxes around their paths. `travels` is (3, N)."""
    around: Array = boxes + np.minimum(np.concatenate([travels, -travels]), 0)
    return around

"""pymunk has no continuous collision, so a body that would jump through another is stopped just inside it."""

import math
from collections.abc import Mapping

import numpy as np
import pymunk

from jostle.systems.base.arrays import Array, Slots
from jostle.systems.physics.backend import Engine
from jostle.systems.physics.backends.pymunk.body2d import Body2D, Piece, turned
from jostle.systems.physics.backends.pymunk.body_table import BodyTable
from jostle.systems.physics.backends.pymunk.contact_events import ContactEvents
from jostle.systems.physics.backends.pymunk.outlines import Point

_FAST = 0.45
"""A pair is swept when it closes by this much of twice the thinner body's inner radius in a substep."""
_INSET = 4
"""How many slops deep a body is let in, so that the next substep finds the contact."""
_FEW_PAIRS = 40_000
_FEW_PIECES = 8


class ContinuousCollision:
    def __init__(
        self, engine: Engine, space: pymunk.Space, bodies: Mapping[int, Body2D], rows: BodyTable, events: ContactEvents
    ) -> None:
        self._engine, self._space, self._figures, self._rows, self._events = engine, space, bodies, rows, events

    def clamp_motion(self, awake: Slots, dt: float) -> None:
        """Shifts bodies so that the coming `dt` of free flight ends at the first thing in their way."""
        stops: dict[int, tuple[float, Point]] = {}
        for first, second in self._pairs(awake, dt):
            a, b = self._figures[first], self._figures[second]
            if not self._engine.may_touch(a.solid, b.solid):
                continue
            if not a.solid.dynamic or (b.solid.dynamic and b.reach < a.reach):
                a, b = b, a
            if hit := self._sweep(a, b, dt):
                fraction, (x, y) = hit
                if b.solid.dynamic and self._yield_order(b) > self._yield_order(a):
                    a, x, y = b, -x, -y
                if fraction < stops.get(a.solid.slot, (1.0,))[0]:
                    stops[a.solid.slot] = fraction, (x, y)
        for slot, (_, shift) in stops.items():
            self._figures[slot].body.position += shift
            self._rows.motion[slot, 1:3] += shift

    def _yield_order(self, body2d: Body2D) -> tuple[bool, float]:
        """The faster body gives way, unless a joint holds it."""
        return body2d.solid not in self._engine.jointed, body2d.body.velocity.length

    def _pairs(self, awake: Slots, dt: float) -> list[tuple[int, int]]:
        rows = self._rows
        motion, dynamic = rows.motion.take(awake, axis=0), rows.dynamic[awake]
        vx, vy, rim_speed = motion[:, 3], motion[:, 4], np.abs(motion[:, 5]) * rows.swing[awake]
        travel = (np.sqrt(vx * vx + vy * vy) + rim_speed) * dt
        thinnest = rows.thinnest()
        fast = awake[travel > _FAST * np.where(dynamic, rows.inner[awake], thinnest)]
        if not len(fast):
            return []
        # Bodies that fall together are fast for the floor, but not for each other.
        spread = (along.max(initial=0) - along.min(initial=0) for along in (vx, vy))
        closing = (math.hypot(*spread) + 2 * rim_speed.max()) * dt
        among_bodies = closing > 2 * _FAST * thinnest
        targets = (rows.used if among_bodies else rows.used & ~rows.dynamic).nonzero()[0]
        first, second = _overlapping(rows.swept_boxes(fast, dt), rows.swept_boxes(targets, dt))
        a, b = fast[first], targets[second]
        relative = rows.motion[a, 3:5] - rows.motion[b, 3:5]
        spins = np.abs(rows.motion[a, 5]) * rows.swing[a] + np.abs(rows.motion[b, 5]) * rows.swing[b]
        thinner = np.minimum(*(np.where(rows.dynamic[side], rows.inner[side], np.inf) for side in (a, b)))
        risky = (a != b) & ((np.hypot(relative[:, 0], relative[:, 1]) + spins) * dt > 2 * _FAST * thinner)
        a, b = a[risky], b[risky]
        return sorted(set(zip(np.minimum(a, b).tolist(), np.maximum(a, b).tolist(), strict=True)))

    def _sweep(self, mover: Body2D, target: Body2D, dt: float) -> tuple[float, Point] | None:
        """The fraction at which they meet, and the shift of the mover that keeps it there.

        The mover's path is taken as the target sees it, so a target that moves or turns is met where it will be.
        """
        angle, x, y, vx, vy, spin = self._rows.motion[mover.solid.slot].tolist()
        _, tx, ty, tvx, tvy, target_spin = self._rows.motion[target.solid.slot].tolist()
        inset = min(mover.inner / 4, _INSET * self._space.collision_slop)
        target_turn = target_spin * dt if target.swing else 0.0
        best: tuple[float, Point] | None = None
        for (px, py), (inward_x, inward_y), radius in mover.probes:
            local = (px + inward_x * inset, py + inward_y * inset)
            (sx, sy), (ex, ey) = turned(local, angle), turned(local, angle + spin * dt)
            ex, ey = turned((x + ex - tx + (vx - tvx) * dt, y + ey - ty + (vy - tvy) * dt), -target_turn)
            start, end = (x + sx, y + sy), (tx + ex, ty + ey)
            for piece in self._near(target, start, end, radius):
                fraction = _entry(piece.shape, start, end, max(radius - inset, 0.0), inset)
                if fraction < (best[0] if best else 1) and any(self._events.meet(p, piece) for p in mover.pieces):
                    back = fraction - 1
                    best = fraction, turned(((end[0] - start[0]) * back, (end[1] - start[1]) * back), target_turn)
        return best

    def _near(self, target: Body2D, start: Point, end: Point, radius: float) -> list[Piece]:
        if len(target.pieces) <= _FEW_PIECES:
            return target.pieces
        (left, right), (bottom, top) = sorted((start[0], end[0])), sorted((start[1], end[1]))
        box = pymunk.BB(left - radius, bottom - radius, right + radius, top + radius)
        pieces = map(self._events.piece, self._space.bb_query(box, pymunk.ShapeFilter()))
        return [piece for piece in pieces if piece.body2d is target]


def _entry(shape: pymunk.Shape, start: Point, end: Point, radius: float, inset: float) -> float:
    """A circle that starts inside may slide along or leave, but gets only a little deeper."""
    hit = shape.segment_query(start, end, radius)
    if hit is not None and hit.alpha == 0:
        clearance = shape.point_query(start).distance
        hit = shape.segment_query(start, end, max(clearance - inset, 0.0)) if clearance > 0 else None
    return 1.0 if hit is None else hit.alpha


def _overlapping(a: Array, b: Array) -> tuple[Slots, Slots]:
    """The indices of the pairs of (4, N) boxes that overlap. A box is left, bottom, right and top."""
    if a.shape[1] * b.shape[1] <= _FEW_PAIRS:
        across = (a[0, :, None] <= b[2]) & (b[0] <= a[2, :, None])
        first, second = (across & (a[1, :, None] <= b[3]) & (b[1] <= a[3, :, None])).nonzero()
        return first, second
    along = int(np.ptp(b[1]) > np.ptp(b[0]))
    ahead, behind = _starting_within(a, b, along), _starting_within(b, a, along)
    first, second = np.concatenate([ahead[0], behind[1]]), np.concatenate([ahead[1], behind[0]])
    return first, second


def _starting_within(a: Array, b: Array, axis: int) -> tuple[Slots, Slots]:
    order = b[axis].argsort()
    starts, low, high = b[axis, order], b[1 - axis, order], b[3 - axis, order]
    begin, end = starts.searchsorted(a[axis]), starts.searchsorted(a[axis + 2], "right")
    counts = end - begin
    first = np.repeat(np.arange(len(counts)), counts)
    second = np.arange(len(first)) + np.repeat(begin - counts.cumsum() + counts, counts)
    met = (np.repeat(a[1 - axis], counts) <= high[second]) & (low[second] <= np.repeat(a[3 - axis], counts))
    return first[met], order[second[met]]

"""Picks out, in bulk, the few bodies whose step needs a bounce or a time of impact, whichever engine took it."""

import math

import numpy as np

from jostle.components.limits import MAX_COORDINATE, MAX_SPEED
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import NO_SLOTS, Array, Mask, Slots
from jostle.systems.geometry.convex import Ball, Cylinder
from jostle.systems.physics.backend import Engine
from jostle.systems.physics.broadphase import local_box, overlapping_pairs
from jostle.systems.physics.corrections.restitution import Bounces
from jostle.systems.physics.corrections.time_of_impact import INSET, stop_at_impacts
from jostle.systems.physics.solid import Solid

_STRIDE, _BOUNCY_BALL_STRIDE = 0.8, 0.2
"""In inner radii, how far a pair may close in a step unswept. An overlap turns the normal between two balls."""
_FAINT = 1 / 32
"""Of the bounce threshold, the least jolt that is looked into. An engine may begin to brake a body a step early."""
_FEW = 64
_ROUNDS = 3
"""A body that is held back can be in the way of the one behind it."""


class Impacts:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._state = engine, engine.state
        self._solids: dict[int, Solid] = {}
        self._bouncy: dict[int, None] = {}
        """The slots off which something may bounce, by its restitution or by the engine's mistake."""
        self._used: Mask = self._state.column(self, "_used", dtype=bool, reset=False)
        self._dynamic: Mask = self._state.column(self, "_dynamic", dtype=bool, reset=False)
        self._local: Array = self._state.column(self, "_local", 7, reset=False)
        """As in `Broadphase.local`."""
        self._sizes: Array = self._state.column(self, "_sizes", 4, reset=False, transposed=True)
        """The inner radius, the reach, how far a turn of a radian moves the outline, and the stride."""
        self._static: Mask = self._state.column(self, "_static", dtype=bool, reset=False)
        self._extent: Array = self._state.column(self, "_extent", 6, reset=False, transposed=True)
        """Its box, from its origin. That of a solid which can move holds it at any angle."""
        self._seen = 0
        self._stopped: list[int] = []
        """Held back in the last step. A far lighter body that is in their way does not jolt them."""

    def add_all(self, solids: list[Solid]) -> None:
        slots, throws = np.array([solid.slot for solid in solids]), self._engine.overlap_recovery
        for solid in solids:
            self._solids[solid.slot] = solid
            thrown = throws and (solid.motion == "kinematic" or (solid.dynamic and solid.lock_2d))
            if thrown or any(part.restitution for part in solid.parts):
                self._bouncy[solid.slot] = None
        self._used[slots], self._dynamic[slots] = True, [solid.dynamic for solid in solids]
        self._static[slots] = [solid.motion == "static" for solid in solids]
        shapes = {id(solid.parts): solid for solid in solids}
        rows = {key: (*local_box(solid), *_sizes(solid)) for key, solid in shapes.items()}
        table = np.array([rows[id(solid.parts)] for solid in solids])
        self._local[slots], self._sizes[:, slots], self._extent[:, slots] = table[:, :7], table[:, 7:].T, -table[:, 8]
        if len(static := slots[self._static[slots]]):
            self._fit(static)

    def remove(self, solid: Solid) -> None:
        self._used[solid.slot] = self._dynamic[solid.slot] = self._static[solid.slot] = False
        del self._solids[solid.slot]
        self._bouncy.pop(solid.slot, None)

    def correct(self, moved: Slots, start: Array, before: Array, dt: float) -> Slots:
        """Amends a step from the poses `start` and the velocities `before`. Returns the slots that it changed.

        `moved` has the dynamic and the kinematic solids that moved.
        """
        if len(moved) < arrays.FEW and all(self._calm(slot, start, before, dt) for slot in moved.tolist()):
            return NO_SLOTS
        engine, state = self._engine, self._state
        changed = []
        if (self._bouncy or engine.rebound_speed < np.inf) and len(jolted := self._jolted(moved, start, before, dt)):
            changed = Bounces(engine, start, before, dt).apply([self._solids[slot] for slot in jolted.tolist()])
            moved = np.union1d(moved, np.array([solid.slot for solid in changed], np.intp)) if changed else moved
        suspects, self._stopped = self._fast(moved, start, dt), []
        held: set[Solid] = set()
        for _ in range(_ROUNDS if len(suspects) else 0):
            if not (stopped := stop_at_impacts(engine, self._crossing(suspects, moved, start, dt), start, held)):
                break
            changed += stopped
            held.update(stopped)
            suspects = np.array([solid.slot for solid in stopped])
            self._stopped += suspects.tolist() if self._bouncy else []
        for solid in (once := dict.fromkeys(changed)):
            for row, limit in ((state.pose[solid.slot], MAX_COORDINATE), (state.velocity[solid.slot], MAX_SPEED)):
                row.clip(-limit, limit, out=row)
            state.awake[solid.slot] = True
            engine.restore(solid)
        return np.array([solid.slot for solid in once], np.intp)

    def _calm(self, slot: int, start: Array, before: Array, dt: float) -> bool:
        """Surely neither jolted nor fast. For a few bodies this is quicker than asking numpy."""
        engine, old, new = self._engine, before[slot].tolist(), self._state.velocity[slot].tolist()
        _, _, swing, stride = self._sizes[:, slot].tolist()
        travel = max(
            math.dist(start[slot, :3].tolist(), self._state.pose[slot, :3].tolist()), math.hypot(*new[3:]) * swing * dt
        )
        if self._stopped or not self._dynamic[slot] or travel > stride:
            return False
        jolt = math.dist(old[:3], new[:3])
        if (hard := jolt > engine.units.item(slot, 1) * engine.rebound_speed) or not self._bouncy:
            return not hard
        jolt = min(jolt, math.dist(vectors.add_scaled(old, engine.settings.gravity, dt), new[:3]))
        return bool(jolt + math.dist(old[3:], new[3:]) * swing <= engine.bounce_threshold() * _FAINT)

    def _jolted(self, moved: Slots, start: Array, before: Array, dt: float) -> Slots:
        """The dynamic bodies whose velocity changed sharply, where a bounce could be due or was made by mistake."""
        slots, engine = moved[self._dynamic[moved]], self._engine
        old, new = before.take(slots, axis=0), self._state.velocity.take(slots, axis=0)
        change, threshold = new - old, engine.bounce_threshold()
        jolts = arrays.lengths(change[:, :3])
        chosen = np.isin(slots, self._stopped) if self._stopped else np.zeros(len(slots), bool)
        least = engine.units[slots, 1] * engine.rebound_speed
        if len(hard := (jolts > least).nonzero()[0]):
            hard = hard[-arrays.dot(old[hard, :3], change[hard, :3]) > least[hard] * jolts[hard]]
            hard = hard if engine.overlap_recovery else self._unburied(hard, slots, start, old)
            hard, walls = self._beside(hard, slots, self._static.nonzero()[0], start)
            chosen[hard[self._thrown(slots[hard], walls, old[hard, :3], new[hard, :3])]] = True
        if self._bouncy:
            jolts = np.minimum(jolts, arrays.lengths(change[:, :3] - np.array(engine.settings.gravity) * dt))
            near = (jolts + arrays.lengths(change[:, 3:]) * self._sizes[2, slots] > threshold * _FAINT).nonzero()[0]
            if len(near):
                own = np.array([slot in self._bouncy for slot in slots[near].tolist()])
                chosen[near[own]] = True
                chosen[self._beside(near[~own], slots, np.fromiter(self._bouncy, np.intp), start)[0]] = True
        jolted: Slots = np.sort(slots[chosen])
        return jolted

    def _beside(self, indices: Slots, slots: Slots, others: Slots, start: Array) -> tuple[Slots, Slots]:
        """The pairs of an index into `slots` and another slot whose boxes meet."""
        if not len(indices) or not len(others):
            return NO_SLOTS, NO_SLOTS
        first, second = overlapping_pairs(self._boxes(slots[indices], start), self._boxes(others, start))
        return indices[first], others[second]

    def _unburied(self, indices: Slots, slots: Slots, start: Array, velocities: Array) -> Slots:
        """Those with no body right behind them. The bottom of a pile is held down, and may land by the hundred."""
        landing, others = self._beside(indices, slots, slots, start)
        ahead, heading = start[slots[landing], :3] - start[others, :3], velocities[landing, :3]
        behind = arrays.dot(ahead, heading) > 0.7 * arrays.lengths(ahead) * arrays.lengths(heading)
        buried = np.zeros(len(slots), bool)
        buried[landing[behind]] = True
        return indices[~buried[indices]]

    def _thrown(self, bodies: Slots, walls: Slots, old: Array, new: Array) -> Mask:
        """Whether each body's centre was stopped on its way to a wall's box, or is within it, as in a mesh's valley."""
        pose, box = self._state.pose, self._local[walls]
        turns = arrays.matrices(pose[walls, 3:])
        centres = arrays.transform(turns.transpose(0, 2, 1), pose[bodies, :3] - pose[walls, :3]) - box[:, :3]
        away = arrays.transform(turns, centres - centres.clip(-box[:, 3:6], box[:, 3:6]))
        closing = -arrays.dot(old, away)
        least = self._engine.units[bodies, 1] * self._engine.rebound_speed * arrays.lengths(away)
        thrown: Mask = (closing >= least) & (arrays.dot(new, away) >= -1e-3 * closing)
        return thrown

    def _travel(self, slots: Slots, start: Array, dt: float) -> tuple[Array, Array]:
        """How each moved, and how far its turning moved its outline."""
        state, swing = self._state, self._sizes[2].take(slots)
        travel = (state.pose.take(slots, axis=0) - start.take(slots, axis=0))[:, :3]
        return travel, arrays.lengths(state.velocity.take(slots, axis=0)[:, 3:]) * swing * dt if swing.any() else swing

    def _fast(self, moved: Slots, start: Array, dt: float) -> Slots:
        travel, swing = self._travel(moved, start, dt)
        strides = self._sizes[3].take(moved)
        if not (dynamic := self._dynamic[moved]).all():
            strides[~dynamic] = self._sizes[3, self._dynamic].min(initial=np.inf)
        fast: Slots = moved[np.maximum(arrays.lengths(travel), swing) > strides]
        return fast

    def _boxes(self, slots: Slots, start: Array) -> Array:
        """Around each solid's path, as columns like those of `Broadphase.boxes`."""
        state = self._state
        if len(stale := (self._static & (state.moved_at > self._seen)).nonzero()[0]):
            self._fit(stale)
        self._seen = state.clock
        end, begin = state.pose.take(slots, axis=0).T[:3], start.take(slots, axis=0).T[:3]
        path: Array = np.concatenate([np.minimum(begin, end), -np.maximum(begin, end)])
        return path + self._extent.take(slots, axis=1)

    def _fit(self, static: Slots) -> None:
        local, turns = self._local[static], arrays.matrices(self._state.pose[static, 3:])
        centre, half = (
            arrays.transform(turns, local[:, :3]),
            arrays.transform(np.abs(turns), local[:, 3:6]) + local[:, 6:],
        )
        self._extent[:, static] = np.concatenate([centre - half, -centre - half], axis=1).T

    def _crossing(self, suspects: Slots, moved: Slots, start: Array, dt: float) -> list[tuple[Solid, Solid]]:
        """The pairs that closed fast, and that their bounds do not clear. The first of each is dynamic."""
        inner, reach, _, strides = self._sizes
        targets = self._used.nonzero()[0]
        if len(targets) > _FEW:
            # Bodies that fall together are fast for the floor, but not for each other.
            travel, swing = self._travel(moved, start, dt)
            resting = np.count_nonzero(self._dynamic) > np.count_nonzero(self._dynamic[moved])
            spread = vectors.length([np.ptp(np.append(along, 0) if resting else along) for along in travel.T])
            if spread + 2 * swing.max() <= strides[self._dynamic].min(initial=np.inf):
                targets = targets[~self._dynamic[targets]]
        boxes = self._boxes(np.concatenate([suspects, targets]), start)
        first, second = overlapping_pairs(boxes[:, : len(suspects)], boxes[:, len(suspects) :])
        a, b = suspects[first], targets[second]
        if (a == b).all():
            return []
        swap = ~self._dynamic[a] | (self._dynamic[b] & ((reach[b] < reach[a]) | ((reach[b] == reach[a]) & (b < a))))
        a, b = np.where(swap, b, a), np.where(swap, a, b)
        kept = (a != b) & self._dynamic[a]
        if not kept.any():
            return []
        a, b = a[kept], b[kept]
        (travel, swing), (their_travel, their_swing) = self._travel(a, start, dt), self._travel(b, start, dt)
        swing, balls = swing + their_swing, ~self._local[b, 3:6].any(axis=1)
        stride = np.minimum(strides[a], np.where(self._dynamic[b] | balls, strides[b], np.inf))
        kept = arrays.lengths(travel - their_travel) + swing > stride
        if not kept.any():
            return []
        a, b, path, swing = a[kept], b[kept], (travel - their_travel)[kept], swing[kept]
        # The path of a's box in b's frame, against b's box, and then the same for the balls around them.
        own, theirs, pose = self._local[a], self._local[b], self._state.pose
        into, turns = arrays.matrices(arrays.inverse(pose[b, 3:])), arrays.matrices(pose[a, 3:])
        arm, margin = pose[a, :3] - pose[b, :3], swing - INSET * inner[a]
        end = arrays.transform(into, arm + arrays.transform(turns, own[:, :3])) - theirs[:, :3]
        half = theirs[:, 3:6] + arrays.transform(np.abs(into @ turns), own[:, 3:6])
        half += (own[:, 6] + theirs[:, 6] + margin)[:, None]
        begin = end - arrays.transform(into, path)
        kept = ((np.minimum(begin, end) < half) & (np.maximum(begin, end) > -half)).all(axis=1)
        back = np.clip(arrays.dot(arm, path) / (arrays.dot(path, path) + 1e-30), 0, 1)
        kept &= arrays.lengths(arm - path * back[:, None]) < reach[a] + reach[b] + margin
        pairs = (
            (self._solids[i], self._solids[j])
            for i, j in sorted({*zip(a[kept].tolist(), b[kept].tolist(), strict=True)})
        )
        return [pair for pair in pairs if self._engine.may_touch(*pair)]


def _sizes(solid: Solid) -> tuple[float, float, float, float]:
    part, alone = solid.parts[0], len(solid.parts) == 1
    inner = max(part.form.inner for part in solid.parts)
    reach = max(part.form.reach + vectors.length(part.offset) for part in solid.parts)
    rolls = alone and isinstance(part.form, Ball | Cylinder) and reach == part.form.reach
    stride = _BOUNCY_BALL_STRIDE if rolls and isinstance(part.form, Ball) and part.restitution else _STRIDE
    return inner, reach, 0.0 if rolls else reach, stride * inner

"""Holds back a body that passed through another during a step, or sank deep into it.

The body is left just inside what it hit, still moving, so the next step's solver makes the collision.
"""

import heapq
import math
from functools import lru_cache
from itertools import product

import numpy as np

from jostle.components.spatial import NO_ROTATION, UP, ZERO, Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import NO_SLOTS, Array, Mask, Slots
from jostle.systems.base.slots import State
from jostle.systems.geometry.convex import Ball, Convex, Cylinder
from jostle.systems.geometry.pairs import sweep
from jostle.systems.geometry.placed import Form, Placed
from jostle.systems.physics.broadphase import local_box, overlapping_pairs, paths_near, placed_boxes
from jostle.systems.physics.corrections.solver import Substep
from jostle.systems.physics.solid import Part, Solid

STATIC, KINEMATIC, DYNAMIC = 1, 2, 3
_MOTIONS = {"static": STATIC, "kinematic": KINEMATIC, "dynamic": DYNAMIC}
_STRIDE, _SHORT_STRIDE = 0.8, 0.2
"""In inner radii, how far a pair may close in a step unswept. The short one is for bouncy balls, whose overlap turns
the normal, and for bodies in file, whose overlaps add up and throw the last."""
_INSET = 0.1
"""In inner radii, how deep a body may get unchecked."""
_PLOUGHING = 10
"""A body this many times as heavy as a smaller one keeps its way, and that one is put in front of it."""
_MOST_PARTS = 8
_ROUNDS, _CORNER_ROUNDS = 32, 4
"""A body that is held back can be in the way of the one behind it. Corners that turned far can undo each other."""
_SHRINKING = (0.98, 0.5, 0.1)
"""A ball that starts in touch with a floor sees no wall of the same mesh, so smaller ones are tried."""
_Stop = tuple[float, Vec, Solid]
"""The fraction of the substep, the shift back to there, and what was hit."""


class TimeOfImpact:
    """Keeps the size and the `local_box` of each solid that an engine holds, for searches in bulk."""

    def __init__(self, state: State) -> None:
        self._state = state
        self.solids: dict[int, Solid] = {}
        self.motion: Slots = state.column(self, "motion", dtype=np.int8, reset=False)
        self.local: Array = state.column(self, "local", 7, reset=False)
        self.sizes: Array = state.column(self, "sizes", 4, reset=False, transposed=True)
        """The inner radius, the reach, how far a turn of a radian moves the outline, and the stride."""
        self._axles: Array = state.column(self, "_axles", 3, reset=False)
        """A lone cylinder's own axis, since no spin about that moves its outline. Zero for the others."""
        self._extent: Array = state.column(self, "_extent", 6, reset=False, transposed=True)
        """Its box, from its origin. That of a solid which can move holds it at any angle."""
        self._fitted_at: Slots = state.column(self, "_fitted_at", dtype=np.intp, reset=False)
        self.least_stride, self.in_file = math.inf, set[int]()

    def add_all(self, solids: list[Solid]) -> None:
        slots, shapes = np.array([solid.slot for solid in solids]), {id(solid.parts): solid for solid in solids}
        self.solids.update(zip(slots.tolist(), solids, strict=True))
        rows = {key: (*local_box(solid), *_sizes(solid)) for key, solid in shapes.items()}
        table = np.array([rows[id(solid.parts)] for solid in solids])
        self.local[slots], self.sizes[:, slots], self._extent[:, slots] = table[:, :7], table[:, 7:11].T, -table[:, 8]
        self._axles[slots], self._fitted_at[slots] = table[:, 11:], -1
        self.motion[slots] = [_MOTIONS[solid.motion] for solid in solids]
        self.set_in_file(self.in_file)

    def set_in_file(self, slots: set[int]) -> None:
        for each, stride in ((list(self.in_file), _STRIDE), (list(slots), _SHORT_STRIDE)):
            self.sizes[3, each] = stride * self.sizes[0, each]
        self.least_stride, self.in_file = float(self.sizes[3].min(where=self.motion == DYNAMIC, initial=np.inf)), slots

    def remove(self, solid: Solid) -> None:
        self.motion[solid.slot] = 0
        del self.solids[solid.slot]
        self.in_file.discard(solid.slot)

    def _travels(self, step: Substep, slots: Slots) -> Array:
        return (self._state.pose.take(slots, axis=0) - step.start.take(slots, axis=0))[:, :3]

    def _swings(self, step: Substep, slots: Slots) -> Array:
        """How far each one's turn moved its outline."""
        spins, axles = self._state.velocity[slots, 3:], arrays.rotate(self._state.pose[slots, 3:], self._axles[slots])
        spins -= axles * arrays.dot(axles, spins)[:, None]
        return arrays.lengths(spins * (self.sizes[2, slots, None] * step.dt))

    def meeting(self, step: Substep, firsts: Slots, seconds: Slots) -> tuple[Slots, Slots]:
        """The indices of each pair of different solids whose paths' boxes meet."""
        if not len(firsts) or not len(seconds):
            return NO_SLOTS, NO_SLOTS
        state, slots = self._state, np.concatenate([firsts, seconds])
        if len(stale := ((self.motion == STATIC) & (state.moved_at > self._fitted_at)).nonzero()[0]):
            self._extent[:, stale] = placed_boxes(self.local[stale], state.pose[stale] * (0, 0, 0, 1, 1, 1, 1))
            self._fitted_at[stale] = state.clock
        end, begin = state.pose.take(slots, axis=0)[:, :3], step.start.take(slots, axis=0)[:, :3]
        boxes = self._extent.take(slots, axis=1)
        boxes += np.minimum(*(np.concatenate([at.T, -at.T]) for at in (begin, end)))
        a, b = overlapping_pairs(boxes[:, : len(firsts)], boxes[:, len(firsts) :])
        different = firsts[a] != seconds[b]
        return a[different], b[different]

    def entering(self, a: Slots, b: Slots, ends: Array, travels: Array, depths: Array) -> Mask:
        """Whether each of `a` may have got so deep into its `b`, on its way to `ends`, by their own boxes."""
        own, theirs, pose = self.local[a], self.local[b], self._state.pose
        into, turns = arrays.matrices(arrays.inverse(pose[b, 3:])), arrays.matrices(pose[a, 3:])
        end = arrays.transform(into, ends - pose[b, :3] + arrays.transform(turns, own[:, :3])) - theirs[:, :3]
        begin = end - arrays.transform(into, travels)
        half = theirs[:, 3:6] + arrays.transform(np.abs(into @ turns), own[:, 3:6])
        half += (own[:, 6] + theirs[:, 6] - depths)[:, None]
        return np.asarray(((np.minimum(begin, end) < half) & (np.maximum(begin, end) > -half)).all(axis=1))

    def stop(self, step: Substep, moved: Slots) -> list[Solid]:
        """Moves bodies back to the first impact of each, and returns them."""
        travels, strides, stopped = arrays.lengths(self._travels(step, moved)), self.sizes[3], dict[Solid, Solid]()
        if (swings := self.sizes[2].take(moved)).any():
            swings *= arrays.lengths(self._state.velocity.take(moved, axis=0)[:, 3:]) * step.dt
        if (travels := np.maximum(travels, swings)).max(initial=0) <= self.least_stride:
            return []
        fast = moved[own := (travels > strides.take(moved)) & (self.motion.take(moved) == DYNAMIC)]
        if len(rams := ((travels > self.least_stride) > own).nonzero()[0]):
            # What is slow beside its own size may still run over something thinner, which is then swept for it.
            thin = ((strides < travels[rams].max()) & (self.motion == DYNAMIC)).nonzero()[0]
            near, met = self.meeting(step, thin, moved[rams])
            fast = np.union1d(fast, thin[near[strides[thin[near]] < travels[rams[met]]]])
        for count in range(_ROUNDS):
            if not (len(fast) and (stops := self._first_stops(step, fast, stopped, count < _CORNER_ROUNDS))):
                break
            for solid, (_, shift, stopped[solid]) in stops.items():
                _move_back(step, solid, shift)
            fast = np.array([solid.slot for solid in stops])
        return list(stopped)

    def _crossing(self, step: Substep, fast: Slots) -> list[tuple[Solid, Solid]]:
        """The pairs that closed fast, and that their bounds do not clear. The first of each is dynamic."""
        (inner, reach, _, strides), dynamic = self.sizes, self.motion == DYNAMIC
        a, b = self.meeting(step, fast, every := self.motion.nonzero()[0])
        if not len(a):
            return []
        a, b = fast[a], every[b]
        swap = ~dynamic[a] | (dynamic[b] & ((reach[b] < reach[a]) | ((reach[b] == reach[a]) & (b < a))))
        a, b = np.where(swap, b, a), np.where(swap, a, b)
        travel, swing = self._travels(step, a) - self._travels(step, b), self._swings(step, a) + self._swings(step, b)
        stride = np.minimum(strides[a], np.where(dynamic[b] | ~self.local[b, 3:6].any(axis=1), strides[b], np.inf))
        if (kept := dynamic[a] & (arrays.lengths(travel) + swing > stride)).any():
            kept &= self.entering(a, b, step.engine.state.pose[a, :3], travel, _INSET * inner[a] - swing)
        slots = sorted({*zip(a[kept].tolist(), b[kept].tolist(), strict=True)})
        return [pair for i, j in slots if step.engine.may_touch(*(pair := (self.solids[i], self.solids[j])))]

    def _first_stops(self, step: Substep, fast: Slots, stopped: dict[Solid, Solid], whole: bool) -> dict[Solid, _Stop]:
        """`stopped` has the bodies that earlier rounds stopped, each with what it hit."""
        stops: dict[Solid, _Stop] = {}
        for body, other in self._crossing(step, fast):
            # A wall has the last word, or a ram would carry a body through it. Holding back links would tear a chain.
            jointed = [solid in step.engine.jointed for solid in (body, other)]
            ram, free = (body, other) if jointed[0] and other.dynamic else (other, body)
            unyielding = ram.motion == "kinematic" or ram in step.engine.jointed
            pinned = unyielding and stopped.get(free, free).motion == "static"
            if pinned or (other.dynamic and step.engine.partners.get(body) and step.engine.partners.get(other)):
                continue
            fraction, back = _first_touch(step, body, other, self.local[other.slot], whole)
            if self.sizes[1, other.slot] < self.sizes[1, body.slot]:
                # The smaller one can slip between the probes of the larger.
                theirs, their_back = _first_touch(step, other, body, self.local[body.slot], whole)
                fraction, back = min((fraction, back), (theirs, vectors.negated(their_back)))
            # Each goes back along its own path. One that is jointed or stopped stays, or it would never reach its hit.
            ploughs = other.mass.mass > _PLOUGHING * body.mass.mass and other.dynamic
            held = jointed if any(jointed) else [body in stopped, other in stopped or ploughs]
            if all(held) and not any(jointed):
                # The one behind gives way to the one ahead.
                behind = vectors.dot(step.before[body.slot] + step.before[other.slot], back) < 0
                held = [not behind, behind]
            travel = vectors.sub(other.node.pose, step.start[other.slot].tolist()) if other.dynamic else ZERO
            alike = held[0] == held[1] or not other.dynamic
            theirs_back = vectors.scaled(travel, fraction - 1) if alike else vectors.scaled(back, -held[0])
            for solid, shift, by in ((body, vectors.add(back, theirs_back), other), (other, theirs_back, body)):
                if fraction < stops.get(solid, (1.0,))[0] and vectors.length(shift) > 1e-6 * solid.inner:
                    stops[solid] = fraction, shift, by
        return stops


def _move_back(step: Substep, solid: Solid, shift: Vec) -> None:
    """It gives back the speed of the fall that it has not made, or each stop would add energy."""
    state, gravity = step.engine.state, vectors.scaled(step.engine.settings.gravity, solid.gravity_factor)
    shift, down = vectors.times(shift, solid.freedom.moves), vectors.unit(vectors.times(gravity, solid.freedom.moves))
    falling = vectors.dot(state.velocity[solid.slot].tolist(), down)
    speed = math.sqrt(max(falling * falling + 2 * min(vectors.dot(gravity, shift), 0.0), 0.0))
    state.pose[solid.slot, :3] += shift
    state.velocity[solid.slot, :3] += vectors.scaled(down, math.copysign(speed, falling) - falling)


def _first_touch(step: Substep, mover: Solid, target: Solid, box: Array, whole: bool) -> tuple[float, Vec]:
    """The fraction, which is 1 for a miss, and the shift that takes the mover back there, as the target sees it."""
    engine, start, pose, one_way = step.engine, step.start, step.engine.state.pose, mover.one_way or target.one_way
    begin, end, target_begin, target_end = (rows[s.slot].tolist() for s in (mover, target) for rows in (start, pose))
    if target.motion != "static":
        turns = any(type(part.form) is not Ball or any(part.offset[:3]) for part in target.parts)
        target_begin[3:] = target_begin[3:] if turns else target_end[3:]
        begin = vectors.compose(target_end, vectors.relative(target_begin, begin))
    parts, (probes, balls) = target.placed_at(tuple(target_end)), _probes(mover.parts, whole)
    if len(probes) > 2:
        path = vectors.relative(target_end, begin), vectors.relative(target_end, end)
        probes = [probes[number] for number in paths_near(balls, *path, box)]
    first: tuple[float, Vec] = 1.0, ZERO
    for centre, radius, hub in probes:
        origin = vectors.to_world(begin, centre)
        travel = vectors.sub(vectors.to_world(end, centre), origin)
        halfway, room = vectors.add_scaled(origin, travel, 0.5), vectors.length(travel) / 2 + radius
        for number, part in enumerate(parts):
            near = math.dist(halfway, part.position) <= room + part.form.reach
            if not near or (one_way and not engine.one_way.meet(mover, None, target, number)):
                continue
            # A corner that is through a thin wall already is on its way back, and must not drag the rest through.
            if (fraction := _entry(origin, travel, radius, part)) < first[0] and not (
                centre != hub and part.ray(inside := vectors.to_world(begin, hub), vectors.sub(origin, inside))
            ):
                first = fraction, vectors.scaled(travel, fraction - 1)
    return first


def _entry(origin: Vec, travel: Vec, radius: float, part: Placed[Form]) -> float:
    if not radius:
        ray = part.ray(origin, travel)
        return ray[0] if ray and ray[0] > 0 else 1.0
    for share in _SHRINKING:
        if (hit := sweep(Placed(Ball(radius * share), (*origin, *NO_ROTATION)), travel, part)) is None:
            break
        if hit.fraction > 0:
            # Only as far as the largest ball would have come, or each step would sink the body deeper.
            closing = max(-vectors.dot(travel, hit.normal), 1e-9)
            return max(0.0, hit.fraction - radius * (_SHRINKING[0] - share) / closing)
    return 1.0


@lru_cache(maxsize=256)
def _probes(parts: tuple[Part, ...], corners: bool) -> tuple[list[tuple[Vec, float, Vec]], Array]:
    """The centre, radius and hub of balls that stand in for the thickest parts: one at the hub, one in each corner."""
    probes = {}
    for part in heapq.nlargest(_MOST_PARTS, parts, key=lambda part: part.form.inner):
        if isinstance(form := part.form, Convex):
            # Between four corners, a disc's rim could sink in by more than its thickness.
            rim = form.face(UP) if isinstance(form, Cylinder) and form.rim > 2 * form.half_height else []
            hub = vectors.to_world(part.offset, form.centroid)
            for corner in (*rim, *(form.support(*signs) for signs in product((-1.0, 1.0), repeat=3))) * corners:
                inwards = ZERO if form.radius else vectors.unit(vectors.sub(form.centroid, corner))
                centre = vectors.add_scaled(corner, inwards, _INSET * form.inner)
                probes[vectors.to_world(part.offset, centre)] = form.radius, hub
            probes[hub] = form.inner, hub
    listed = [(centre, *rest) for centre, rest in probes.items()]
    return listed, np.array([(*centre, radius) for centre, radius, _ in listed])


def _sizes(solid: Solid) -> tuple[float, ...]:
    """Its column of `TimeOfImpact.sizes`, and its axle."""
    part, inner = solid.parts[0], solid.thickness / 2
    reach = max(part.form.reach + vectors.length(part.offset) for part in solid.parts)
    lone = type(part.form) if len(solid.parts) == 1 and reach == part.form.reach else None
    stride = _SHORT_STRIDE if lone is Ball and part.restitution else _STRIDE
    axle = vectors.rotate(part.offset[3:], UP) if lone is Cylinder else ZERO
    return inner, reach, 0.0 if lone is Ball else reach, stride * inner, *axle

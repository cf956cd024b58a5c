"""What the two 3D engines share: units, limits on what reaches native code, and checks on what comes back."""

import math
from abc import abstractmethod
from collections.abc import Iterable

import numpy as np

from jostle.components import PhysicsSettings
from jostle.components.limits import MAX_COORDINATE, MAX_SPEED
from jostle.components.spatial import Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.base.slots import State
from jostle.systems.physics.backend import Engine, union
from jostle.systems.physics.filters import Filters
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.tolerances import SLEEP_SPEED

_MASS_RANGE = (1e-9, 1e8)
"""Beyond this Bullet's impulses reach their cap, and Rapier's inertias leave single precision."""
_STRAY_SPIN, _STRAY_TILT = 1e-6, 1e-3
"""A locked body at rest tilts a little in the engine. That is only hidden, since bringing it back would wake it."""

BODY = np.dtype(
    [
        ("dynamic", bool),
        ("inner", float),
        ("reach", float),
        ("mass", float),
        ("inertia", float),
        ("mass_ratio", float),
        ("turns", float, 3),
        ("tumbles", bool),
        ("centre", float, 3),
        ("axes", float, 4),
        ("moments", float, 3),
        ("own", float, 3),
    ]
)


class Engine3D(Engine):
    """Native bodies use world units for length. Their masses are multiplied by `mass_unit`."""

    def __init__(self, state: State, settings: PhysicsSettings, filters: Filters, tier: int) -> None:
        super().__init__(state, settings, filters, tier)
        self.mass_unit = settings.scale**3
        self.table = state.column(self, "table", dtype=BODY, reset=False)
        """A row for each slot. `inner` is half the thickness of the thickest part; `inertia` the least moment;
        `turns` is 1 for each world axis that the body may turn about. It `tumbles` unless its `moments` are equal.
        `own` is the gravity factor and the two dampings."""
        self.tumblers = 0
        self.solid_at: dict[int, Solid] = {}
        self._locked = 0
        self.askew: Mask = state.column(self, "askew", dtype=bool, reset=False)
        """Whether the engine's own body may be tilted against its locks."""
        self._moving: dict[Solid, None] = {}
        """The kinematic solids that move in the next step."""
        self._untuned: dict[Solid, None] = {}
        self._tuned_for: tuple[object, ...] = (0.0,)

    def solids_at(self, slots: Slots) -> list[Solid]:
        return [self.solid_at[slot] for slot in slots.tolist()]

    def admit(self, solid: Solid) -> float:
        """Fills in the solid's row, and returns what its mass and inertia are to be multiplied by."""
        reach = max(part.form.reach + math.dist(part.offset[:3], solid.mass.centre) for part in solid.parts)
        mass, ratio = solid.mass.mass, 1.0
        if solid.dynamic:
            if not self.solid_at:
                self.mass_unit = self.settings.scale**3 if self.length_unit == 1 else self.length_unit**-3
                # A power of two changes no digit, so no body's motion depends on which came first.
                self.mass_unit = 2.0 ** round(math.log2(self.mass_unit))
            ratio = min(max(mass * self.mass_unit, _MASS_RANGE[0]), _MASS_RANGE[1]) / mass
        turns = _turns(solid)
        self._locked += not all(turns)
        _, centre, moments, axes = solid.mass
        self.tumblers += (tumbles := solid.dynamic and max(moments) > 1.001 * min(moments))
        turning = tumbles, centre, axes, moments, (solid.gravity_factor, solid.linear_damping, solid.angular_damping)
        self.table[solid.slot] = (solid.dynamic, solid.thickness / 2, reach, mass, min(moments), ratio, turns, *turning)
        self.solid_at[solid.slot] = solid
        return ratio

    def dismiss(self, solid: Solid) -> None:
        self._locked -= not all(_turns(solid))
        self.tumblers -= bool(self.table["tumbles"][solid.slot])
        self.table[solid.slot], self.askew[solid.slot] = 0, False
        del self.solid_at[solid.slot]
        self._moving.pop(solid, None)
        self._untuned.pop(solid, None)

    @abstractmethod
    def near(self, lower: Vec, upper: Vec) -> Iterable[Solid]:
        """The solids whose boxes meet a box, from the engine's own broadphase."""

    def _settings_changed(self, dt: float, *others: object) -> bool:
        """Whether the solver needs new settings. Each body's depend on `dt` and the unit of length."""
        if self._tuned_for[:2] != (dt, self.length_unit):
            self._untuned = {solid: None for solid in self.solid_at.values() if solid.dynamic}
        old, self._tuned_for = self._tuned_for, (dt, self.length_unit, *others)
        return old != self._tuned_for

    def store(self, slots: Slots, poses: Array, velocities: Array) -> None:
        """Writes the step's results. A body that has left its locks or the limits is brought back."""
        state, strayed = self.state, np.zeros(len(slots), bool)
        if not (arrays.within(poses, MAX_COORDINATE) and arrays.within(velocities, MAX_SPEED)):
            lost = ~(np.isfinite(poses).all(axis=1) & np.isfinite(velocities).all(axis=1))
            poses[lost], velocities[lost] = state.previous[slots[lost]], 0
            strayed = lost | (np.abs(poses).max(axis=1) > MAX_COORDINATE) | (np.abs(velocities).max(axis=1) > MAX_SPEED)
        if self._locked:
            turns = self.table["turns"][slots]
            tilting = np.abs(velocities[:, 3:] * (1 - turns)).max(axis=1) > _STRAY_SPIN
            tilting |= self.askew[slots]
            velocities[:, 3:] *= turns
            if tilting.any():
                start = state.previous[slots[tilting], 3:]
                turned = arrays.turns_between(start, poses[tilting, 3:])
                allowed = turned * turns[tilting]
                poses[tilting, 3:] = arrays.multiply(arrays.quats_from_turns(allowed), start)
                resting = arrays.lengths(velocities[tilting]) < SLEEP_SPEED * self.units[slots[tilting], 1]
                self.askew[slots[tilting]] = slight = resting & (arrays.lengths(turned - allowed) < _STRAY_TILT)
                strayed[tilting] |= ~slight
        arrays.put_rows(state.pose, slots, poses)
        arrays.put_rows(state.velocity, slots, velocities)
        for slot in slots[strayed].tolist():
            self.restore(self.solid_at[slot])

    def restore(self, solid: Solid) -> None:
        self.keep_within_limits(solid)
        if solid.freedom.by_axis:
            self._hold_locks(solid)
        super().restore(solid)

    def corrected(self, slots: Slots, moving: Iterable[Solid], before: Array, dt: float) -> Slots:
        """Ends a step that moved these dynamic and kinematic solids. Returns `slots`, and any others that it woke."""
        moved = np.concatenate([slots, np.array([solid.slot for solid in moving], np.intp)]) if moving else slots
        changed = self.correct(moved, self.state.previous, before, dt)
        return union(slots, changed.tolist()) if len(changed) else slots

    def _hold_locks(self, solid: Solid) -> None:
        state, (moves, turns) = self.state, solid.freedom
        start, end = (
            vectors.to_world(at[solid.slot].tolist(), solid.mass.centre) for at in (state.previous, state.pose)
        )
        state.pose[solid.slot, :3] -= np.subtract(end, start) * np.logical_not(moves)
        state.velocity[solid.slot] *= moves + turns


def _turns(solid: Solid) -> Vec:
    return solid.freedom.turns if solid.dynamic else (1.0, 1.0, 1.0)


def damping_factor(damping: float, dt: float) -> float:
    return max(0.0, 1 - damping * dt)

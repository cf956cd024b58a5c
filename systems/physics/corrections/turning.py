"""What the solvers lose by taking each turn as a straight step: a tumbling body's momentum, and a rider's circle."""

import numpy as np

from jostle.systems.base import arrays
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.physics.broadphase import overlapping_pairs
from jostle.systems.physics.engine3d import Engine3D

_LEAST_TURN, _LEAST_CARRY = 1e-3, 1e-5
"""Radians a step. What tumbles or is carried more slowly drifts by under a five-hundredth in a minute."""
_DRIFT = 2e-3
"""The share by which the engine's own spin may be off before it is set right."""
_SUBSTEP, _MOST_SUBSTEPS = 0.2, 16
_GRIP = 0.02
"""A rider's velocity is within this share of its carrier's, and it turns with it unless it is locked."""


class Turning:
    def __init__(self, engine: Engine3D) -> None:
        self._engine, self._state = engine, engine.state
        self.carriers: Slots = arrays.NO_SLOTS
        """The kinematic and the jointed bodies that turned steadily in the last step."""

    def correct(self, slots: Slots, kinematic: list[int], before: Array, dt: float) -> None:
        """`before` is `state.velocity` as the step began."""
        if self._engine.tumblers and len(tumblers := slots[self._engine.table["tumbles"][slots]]):
            self._keep_momentum(self._unjointed(tumblers), before, dt)
        if kinematic or self._engine.jointed or len(self.carriers):
            driven = np.array(kinematic + [solid.slot for solid in self._engine.jointed if solid.dynamic], np.intp)
            old, new = before.take(driven, axis=0)[:, 3:], self._state.velocity.take(driven, axis=0)[:, 3:]
            self.carriers = driven[arrays.lengths(new) > np.maximum(10 * arrays.lengths(new - old), _LEAST_CARRY / dt)]
            if len(self.carriers):
                self._carry_riders(self._unjointed(slots), dt)

    def _keep_momentum(self, slots: Slots, before: Array, dt: float) -> None:
        state, table = self._state, self._engine.table
        if not len(slots := slots[arrays.lengths(before.take(slots, axis=0)[:, 3:]) > _LEAST_TURN / dt]):
            return
        old, new, force, rows = before[slots], state.velocity[slots], state.force[slots], table[slots]
        factor, linear, angular = rows["own"].T
        gain = (np.outer(factor, self._engine.settings.gravity) + force[:, :3] / rows["mass"][:, None]) * dt
        # Nothing touched a body whose velocity changed by its forces alone. Engines damp before or after those.
        drag = np.minimum(linear * dt, 1)
        error = arrays.lengths(old[:, :3] * (1 - drag)[:, None] + gain - new[:, :3])
        free = error <= 1e-6 * arrays.lengths(old[:, :3]) + (drag + 1e-5) * arrays.lengths(gain)
        free &= ~force[:, 3:].any(axis=1) & rows["turns"].all(axis=1)
        if not free.any():
            return
        slots, rows, solved = slots[free], rows[free], new[free, 3:]
        spin = old[free, 3:] * np.maximum(1 - angular[free] * dt, 0)[:, None]
        frames, spin = _tumble(arrays.multiply(state.previous[slots, 3:], rows["axes"]), spin, rows["moments"], dt)
        rotations = arrays.multiply(frames, arrays.inverse(rows["axes"]))
        off = arrays.lengths(spin - solved) > _DRIFT * arrays.lengths(spin)
        off |= np.abs(arrays.dot(rotations, state.pose[slots, 3:])) < 1 - _DRIFT**2 / 8
        state.pose[slots, :3] = self._centres(slots, state.pose) - arrays.rotate(rotations, rows["centre"])
        state.pose[slots, 3:], state.velocity[slots, 3:] = rotations, spin
        for solid in self._engine.solids_at(slots[off]):
            self._engine.restore(solid)

    def _carry_riders(self, riders: Slots, dt: float) -> None:
        """Friction gives a rider the velocity of the place where it stood, so it leaves along the tangent."""
        state, reach, carriers = self._state, self._engine.table["reach"], self.carriers
        places, hubs = self._centres(riders, state.previous), self._centres(carriers, state.previous)
        a, b = overlapping_pairs(_boxes(places, reach[riders]), _boxes(hubs, 2 * reach[carriers]))
        riders, places, motion = riders[a], places[a], state.velocity[carriers[b]]
        around = arrays.cross(motion[:, 3:], places - hubs[b])
        slip, rate = state.velocity[riders] - motion, arrays.lengths(motion[:, 3:])
        gripping = arrays.lengths(slip[:, :3] - around) < (_GRIP + rate * dt) * arrays.lengths(around)
        gripping &= arrays.lengths(slip[:, 3:] * self._engine.table["turns"][riders]) < rate / 2
        # How far it moved outwards differs a little by engine from what the tangent gives.
        inwards = arrays.cross(motion[:, 3:], around) * (dt * dt / 2)
        beyond = self._centres(riders, state.pose) - places - (motion[:, :3] + around) * dt
        shares = np.clip(1 - arrays.dot(beyond, inwards) / (arrays.dot(inwards, inwards) + 1e-300), 0.5, 1.5)
        shifts = zip(self._engine.solids_at(riders[gripping]), (inwards * shares[:, None])[gripping], strict=True)
        for solid, shift in dict(shifts).items():
            state.pose[solid.slot, :3] += shift * solid.freedom.moves
            self._engine.restore(solid)

    def _unjointed(self, slots: Slots) -> Slots:
        """A joint acts on the turning of its bodies, and keeps them on their circles by itself."""
        jointed, solid_at = self._engine.jointed, self._engine.solid_at
        return slots[[solid_at[slot] not in jointed for slot in slots.tolist()]] if jointed and len(slots) else slots

    def _centres(self, slots: Slots, poses: Array) -> Array:
        return poses[slots, :3] + arrays.rotate(poses[slots, 3:], self._engine.table["centre"][slots])


def _boxes(centres: Array, radii: Array) -> Array:
    return np.concatenate([centres.T, -centres.T]) - radii


def _tumble(frames: Array, spin: Array, inertia: Array, dt: float) -> tuple[Array, Array]:
    """Free rotation of the principal axes. Returns where they end, and the spin.

    The energy splits into a turn about the momentum and turns about the two outer axes. Each is exact and keeps the
    momentum, so the energy cannot drift either.
    """
    rows, (least, middle, most) = np.arange(len(frames)), inertia.argsort(axis=1).T
    turns = arrays.matrices(frames)
    local = np.einsum("nji,nj->ni", turns, spin) * inertia
    momentum, mean = arrays.transform(turns, local), inertia[rows, middle, None]
    rates = 1 / inertia - 1 / mean
    counts = np.clip(np.ceil(arrays.lengths(local * rates) * dt / _SUBSTEP), 1, _MOST_SUBSTEPS)
    for index in range(int(counts.max())):
        step = dt / counts * (index < counts)
        for axis, share in ((least, 0.5), (most, 1.0), (least, 0.5)):
            angles = arrays.dot(turns[rows, :, axis], momentum) * rates[rows, axis] * step * share
            frames = arrays.multiply(frames, arrays.quats_from_turns(np.eye(3)[axis] * angles[:, None]))
            turns = arrays.matrices(frames)
    frames = arrays.multiply(arrays.quats_from_turns(momentum / mean * dt), frames)
    frames /= arrays.lengths(frames)[:, None]
    turns = arrays.matrices(frames)
    return frames, arrays.transform(turns, np.einsum("nji,nj->ni", turns, momentum) / inertia)

"""What the solvers lose by taking each turn as a straight step: a tumbling body's momentum, and a rider's circle."""

import numpy as np

from jostle.systems.base import arrays
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.physics.engine3d import Engine3D
from jostle.systems.physics.solid import Solid

_LEAST_TURN = 1e-3
"""Radians a step. What turns more slowly drifts by under a five-hundredth in a minute."""
_DRIFT = 2e-3
"""The share by which the engine's own spin may be off before it is set right."""
_SUBSTEP, _MOST_SUBSTEPS = 0.2, 16
_GRIP = 0.02
"""A rider's velocity is within this share of its carrier's."""
_PAIRS = 100_000
_ROW = np.dtype([("tumbles", bool), ("centre", float, 3), ("axes", float, 4), ("inertia", float, 3), ("own", float, 3)])
"""`own` is the gravity factor and the two dampings."""


class Turning:
    def __init__(self, engine: Engine3D) -> None:
        self._engine, self._state = engine, engine.state
        self._rows = engine.state.column(self, "_rows", dtype=_ROW, reset=False)
        self._tumblers = 0
        self.carriers: Slots = arrays.NO_SLOTS
        """The kinematic and the jointed bodies that turned steadily in the last step."""

    def add(self, solid: Solid) -> None:
        _, centre, inertia, axes = solid.mass
        tumbles = solid.dynamic and max(inertia) > 1.001 * min(inertia)
        if tumbles or any(centre):
            own = solid.gravity_factor, solid.linear_damping, solid.angular_damping
            self._rows[solid.slot] = (tumbles, centre, axes, inertia, own)
            self._tumblers += tumbles

    def remove(self, solid: Solid) -> None:
        self._tumblers -= bool(self._rows["tumbles"][solid.slot])
        self._rows[solid.slot] = 0

    def correct(self, slots: Slots, kinematic: list[int], before: Array, dt: float) -> None:
        """`before` is `state.velocity` as the step began."""
        jointed = [solid.slot for solid in self._engine.jointed if solid.dynamic]
        if self._tumblers:
            tumblers = slots[self._rows["tumbles"][slots]]
            self._keep_momentum(np.setdiff1d(tumblers, jointed) if jointed else tumblers, before, dt)
        if kinematic or jointed or len(self.carriers):
            self._carry_riders(slots, np.array(kinematic + jointed, np.intp), before, dt)

    def _keep_momentum(self, slots: Slots, before: Array, dt: float) -> None:
        state, table = self._state, self._engine.table
        turning = arrays.lengths(before[slots, 3:]) * dt > _LEAST_TURN
        if not len(slots := slots[turning]):
            return
        old, new, force, rows = before[slots], state.velocity[slots], state.force[slots], self._rows[slots]
        factor, linear, angular = rows["own"].T
        gain = (np.outer(factor, self._engine.settings.gravity) + force[:, :3] / table["mass"][slots, None]) * dt
        # Nothing touched a body whose velocity changed by its forces alone. Engines damp before or after those.
        drag = np.minimum(linear * dt, 1)
        error = arrays.lengths(old[:, :3] * (1 - drag)[:, None] + gain - new[:, :3])
        free = error <= 1e-6 * arrays.lengths(old[:, :3]) + (drag + 1e-5) * arrays.lengths(gain)
        free &= ~force[:, 3:].any(axis=1) & table["turns"][slots].all(axis=1)
        if not free.any():
            return
        slots, rows, solved = slots[free], rows[free], new[free, 3:]
        spin = old[free, 3:] * np.maximum(1 - angular[free] * dt, 0)[:, None]
        frames, spin = _tumble(arrays.multiply(state.previous[slots, 3:], rows["axes"]), spin, rows["inertia"], dt)
        rotations, poses = arrays.multiply(frames, arrays.inverse(rows["axes"])), state.pose[slots]
        off = arrays.lengths(spin - solved) > _DRIFT * arrays.lengths(spin)
        off |= np.abs(arrays.dot(rotations, poses[:, 3:])) < 1 - _DRIFT**2 / 8
        if rows["centre"].any():
            poses[:, :3] += arrays.rotate(poses[:, 3:], rows["centre"]) - arrays.rotate(rotations, rows["centre"])
        state.pose[slots, :3], state.pose[slots, 3:], state.velocity[slots, 3:] = poses[:, :3], rotations, spin
        for solid in self._engine.solids_at(slots[off]):
            self._engine.restore(solid)

    def _carry_riders(self, slots: Slots, carriers: Slots, before: Array, dt: float) -> None:
        """Friction gives a rider the velocity of the place where it stood, so it leaves along the tangent."""
        state, table = self._state, self._engine.table
        self.carriers = carriers = carriers[_steady(before[carriers, 3:], state.velocity[carriers, 3:], dt)]
        if not len(carriers):
            return
        upright = ~table["turns"][slots].all(axis=1)
        riders = slots[upright | _steady(before[slots, 3:], state.velocity[slots, 3:], dt)]
        hubs, motion = self._centres(carriers), state.velocity[carriers]
        for some in np.array_split(riders, 1 + len(riders) * len(carriers) // _PAIRS):
            arms = self._centres(some)[:, None] - hubs
            around = arrays.cross(np.broadcast_to(motion[:, 3:], arms.shape), arms)
            slip = arrays.lengths(state.velocity[some, None, :3] - motion[:, :3] - around)
            near = arrays.lengths(arms) < 2 * table["reach"][carriers] + table["reach"][some, None]
            gripping = near & (slip < (_GRIP + arrays.lengths(motion[:, 3:]) * dt) * arrays.lengths(around))
            # A joint keeps its bodies on their circles by itself.
            gripping[[solid in self._engine.jointed for solid in self._engine.solids_at(some)]] = False
            if len(rows := gripping.any(axis=1).nonzero()[0]):
                columns = gripping[rows].argmax(axis=1)
                self._draw_in(some[rows], motion[columns], around[rows, columns], dt)

    def _draw_in(self, riders: Slots, motion: Array, around: Array, dt: float) -> None:
        """Takes back each one's move outwards, which differs a little by engine from what the tangent gives."""
        state = self._state
        inwards = arrays.cross(motion[:, 3:], around) * (dt * dt / 2)
        ended = state.pose[riders, :3] + arrays.rotate(state.pose[riders, 3:], self._rows["centre"][riders])
        beyond = ended - self._centres(riders) - (motion[:, :3] + around) * dt
        shares = np.clip(1 - arrays.dot(beyond, inwards) / arrays.dot(inwards, inwards), 0.5, 1.5)
        for solid, shift in zip(self._engine.solids_at(riders), inwards * shares[:, None], strict=True):
            state.pose[solid.slot, :3] += shift * solid.freedom.moves
            self._engine.restore(solid)

    def _centres(self, slots: Slots) -> Array:
        poses = self._state.previous[slots]
        centres: Array = poses[:, :3] + arrays.rotate(poses[:, 3:], self._rows["centre"][slots])
        return centres


def _steady(before: Array, after: Array, dt: float) -> arrays.Mask:
    rate = arrays.lengths(after)
    return (rate * dt > _LEAST_TURN) & (arrays.lengths(after - before) < 0.1 * rate)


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
            half = arrays.dot(turns[rows, :, axis], momentum) * rates[rows, axis] * step * (share / 2)
            turn = np.zeros_like(frames)
            turn[rows, axis], turn[:, 3] = np.sin(half), np.cos(half)
            frames = arrays.multiply(frames, turn)
            turns = arrays.matrices(frames)
    frames = arrays.multiply(arrays.quats_from_turns(momentum / mean * dt), frames)
    frames /= arrays.lengths(frames)[:, None]
    turns = arrays.matrices(frames)
    return frames, arrays.transform(turns, np.einsum("nji,nj->ni", turns, momentum) / inertia)

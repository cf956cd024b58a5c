"""Velocities into pybullet and poses out of it, for many bodies at once, and who among them is awake."""

from collections.abc import Callable, Iterable
from itertools import chain, repeat

import numpy as np
from numpy.typing import NDArray

from jostle.components.limits import MAX_SPEED
from jostle.components.spatial import ORIGIN, Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.physics.backends.bullet.bodies import Body, PlanarBody
from jostle.systems.physics.backends.bullet.client import pb
from jostle.systems.physics.engine3d import Engine3D
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.tolerances import SLEEP_SPEED

_ROW = np.dtype(
    [
        ("id", int),
        ("planar", bool),
        ("framed", bool),
        ("frame", float, 7),
        ("inertia", float, 3),
        ("extra_gravity", float),
        ("manual_damping", float, 6),
        ("native_damping", float, 6),
        ("sleep_delay", float),
        ("slow_for", float),
    ]
)
"""`extra_gravity` is the gravity factor less one. The dampings are the shares of velocity that are left."""
_SLOW_BEFORE_SLEEP = 1.0


class BodySync:
    """pybullet does not say who sleeps, so a body counts as asleep once it has been slow for a while.

    It is then not read. Bullet stops simulating it a little later, if it can.
    """

    def __init__(self, engine: Engine3D, client: int) -> None:
        self._engine, self._state, self._client = engine, engine.state, client
        self.rows = engine.state.column(self, "rows", dtype=_ROW, reset=False)
        self.awake = engine.state.column(self, "awake", dtype=bool, reset=False)
        self._bodies: dict[int, Body] = {}
        self._held: dict[int, vectors.Floats] = {}
        """Forces that go on through sleep: Bullet may still be simulating a sleeper."""
        self._manual: dict[int, None] = {}
        """The slots that need extra gravity or damping applied before each step."""

    def add(self, body: Body) -> None:
        solid = body.solid
        extra_gravity = solid.gravity_factor - 1 if solid.dynamic else 0.0
        self._bodies[solid.slot] = body
        sleep_delay = _SLOW_BEFORE_SLEEP if solid.allow_sleep else np.inf
        self.rows[solid.slot] = (
            *(body.id, isinstance(body, PlanarBody), body.frame is not ORIGIN, body.frame, body.inertia),
            *(extra_gravity, 1.0, 1.0, sleep_delay, 0.0),
        )

    def remove(self, solid: Solid) -> None:
        del self._bodies[solid.slot]
        self.awake[solid.slot] = False
        self._manual.pop(solid.slot, None)
        self._held.pop(solid.slot, None)

    def hold(self, slot: int, force: vectors.Floats | None) -> None:
        self._held.pop(slot, None)
        if force:
            self._held[slot] = force

    def tune(self, body: Body, dt: float) -> None:
        row = self.rows[body.solid.slot]
        manual, natively = body.tune(dt, body.solid.units(self._engine.settings.gravity))
        row["manual_damping"], row["native_damping"] = np.repeat(manual, 3), np.repeat(natively, 3)
        if row["extra_gravity"] or min(manual) < 1:
            self._manual[body.solid.slot] = None

    def wake(self, solid: Solid) -> None:
        self._bodies[solid.slot].wake()
        self.awake[solid.slot], self.rows["slow_for"][solid.slot] = True, 0.0

    def push(self, forced: list[Solid], gravity: Vec, dt: float) -> None:
        """Forces go in as velocities: Bullet would turn a torque by the inertia of a body's pose before it was set."""
        if not (forced or self._manual or self._held):
            return
        state, table = self._state, self._engine.table
        slots = np.array(list(dict.fromkeys(self._held) | self._manual | {solid.slot: None for solid in forced}))
        rows, forces = self.rows[slots], state.force[slots]
        if self._held:
            forces[: len(self._held)] += list(self._held.values())
        for solid in forced:
            if self.rows["slow_for"][solid.slot]:
                self.wake(solid)
        rates = np.zeros((len(slots), 6))
        rates[:, :3] = forces[:, :3] / table["mass"][slots, None] + rows["extra_gravity"][:, None] * gravity
        if forces[:, 3:].any():
            rates[:, 3:] = self._spin_rates(slots, rows, forces[:, 3:]) * table["turns"][slots]
        velocities = state.velocity[slots] * rows["manual_damping"] + rates * dt / rows["native_damping"]
        changed = (velocities != state.velocity[slots]).any(axis=1)
        velocities = np.clip(velocities[changed], -MAX_SPEED, MAX_SPEED)
        for slot, velocity in zip(slots[changed].tolist(), velocities.tolist(), strict=True):
            self._bodies[slot].set_velocity(velocity)

    def read_back(self, dt: float, neighbours: Callable[[Solid], Iterable[Solid]]) -> Slots:
        """Also finds whom the step woke: among all the sleepers, or if they are many, next to whatever moves."""
        table, bodies = self._engine.table, self._bodies
        fresh = self.awake.nonzero()[0]
        asleep = table["dynamic"] > self.awake
        found = [fresh]
        self._read(fresh, dt)
        while len(fresh) and (count := np.count_nonzero(asleep)):
            if count < 8 * len(fresh):
                asked = asleep.nonzero()[0].tolist()
            else:
                nearby = chain.from_iterable(map(neighbours, self._engine.solids_at(fresh)))
                asked = list({other.slot: None for other in nearby if asleep[other.slot]})
            asleep[asked] = False
            fresh = np.array([slot for slot in asked if bodies[slot].moves()], np.intp)
            if len(fresh):
                self._read(fresh, dt)
                found.append(fresh)
        return np.concatenate(found) if len(found) > 1 else found[0]

    def _spin_rates(self, slots: Slots, rows: NDArray[np.void], torques: Array) -> Array:
        turns = arrays.multiply(self._state.pose[slots, 3:], rows["frame"][:, 3:])
        rates = arrays.rotate(turns, arrays.rotate(arrays.inverse(turns), torques) / rows["inertia"])
        if (planar := rows["planar"]).any():
            axes = arrays.rotate(arrays.inverse(turns[planar]), np.array((0.0, 0.0, 1.0)))
            rates[planar, 2] = torques[planar, 2] / arrays.dot(axes * axes, rows["inertia"][planar])
        return rates

    def _read(self, slots: Slots, dt: float) -> None:
        rows = self.rows
        if len(slots) < arrays.FEW or rows["planar"][slots].any():
            numbers = np.array([self._bodies[slot].read() for slot in slots.tolist()])
            poses, velocities = numbers[:, :7], numbers[:, 7:]
        else:
            ids = rows["id"][slots].tolist()
            poses = self._gather(pb.getBasePositionAndOrientation, ids, 7)
            velocities = self._gather(pb.getBaseVelocity, ids, 6)
        if np.count_nonzero(framed := rows["framed"][slots]):
            frames = rows["frame"][slots[framed]]
            poses[framed, 3:] = turns = arrays.multiply(poses[framed, 3:], arrays.inverse(frames[:, 3:]))
            poses[framed, :3] -= arrays.rotate(turns, frames[:, :3])
        units = self._engine.units
        if len(slots) < arrays.FEW and all(
            max(map(abs, velocity[:3])) / units.item(slot, 1) >= SLEEP_SPEED
            for slot, velocity in zip(slots.tolist(), velocities.tolist(), strict=True)
        ):
            rows["slow_for"][slots], self.awake[slots], self._state.awake[slots] = 0.0, True, True
        else:
            self._let_sleep(slots, velocities, dt)
        self._engine.store(slots, poses, velocities)

    def _let_sleep(self, slots: Slots, velocities: Array, dt: float) -> None:
        rows = self.rows
        speeds, (_, speed_units, time_units) = np.abs(velocities.T, order="C"), self._engine.units[slots].T
        slow = np.maximum(speeds[:3].max(axis=0) / speed_units, speeds[3:].max(axis=0) * time_units) < SLEEP_SPEED
        slow_for = rows["slow_for"][slots] = (rows["slow_for"][slots] + dt) * slow
        self.awake[slots] = self._state.awake[slots] = awake = slow_for < rows["sleep_delay"][slots]
        velocities[~awake] = 0

    def _gather(self, getter: Callable[[int, int], Iterable[Iterable[float]]], ids: list[int], width: int) -> Array:
        numbers = chain.from_iterable(chain.from_iterable(map(getter, ids, repeat(self._client))))
        return np.fromiter(numbers, float, len(ids) * width).reshape(-1, width)

"""What the two 3D engines share: units, limits on what reaches native code, and checks on what comes back."""

from abc import abstractmethod

import numpy as np

from jostle.components import PhysicsSettings
from jostle.components.limits import MAX_COORDINATE, MAX_SPEED
from jostle.components.spatial import Pose
from jostle.systems.arrays import Array, Slots
from jostle.systems.physics.filters import Filters
from jostle.systems.physics.seam import Engine
from jostle.systems.physics.solid import Solid
from jostle.systems.world.state import State

SLEEP_SPEED = 0.01
"""In length units a second, and in radians a second. Anything faster is visible, and so stays awake."""
_MASS_RANGE = (1e-9, 1e8)
"""Beyond this Bullet's impulses reach their cap, and Rapier's inertias leave single precision."""

BODY = np.dtype(
    [
        ("solid", object),
        ("dynamic", bool),
        ("core", float),
        ("reach", float),
        ("mass", float),
        ("inertia", float),
        ("mass_ratio", float),
    ]
)


class Engine3D(Engine):
    """Native bodies use world units for length. Their masses are multiplied by `mass_unit`."""

    def __init__(self, state: State, settings: PhysicsSettings, filters: Filters) -> None:
        super().__init__(state, settings, filters)
        self.mass_unit = settings.scale**3
        self.length_unit = 1 / settings.scale
        """What tolerances are fractions of: a metre, or the thinnest dynamic body down to one world unit."""
        self.table = np.zeros(0, BODY)
        """A row for each slot. `core` is half the thickness of the thickest part; `inertia` the least moment."""

    def may_touch(self, a: Solid, b: Solid) -> bool:
        return self.filters.collide(a, b) and (a, b) not in self.apart

    def start_pose(self, solid: Solid) -> Pose:
        pose: Pose = tuple(
            (self.state.previous if solid.motion == "kinematic" else self.state.pose)[solid.slot].tolist()
        )
        return pose

    def admit(self, solid: Solid) -> float:
        """Fills in the solid's row, and returns what its mass and inertia are to be multiplied by."""
        if len(self.table) <= solid.slot:
            self._grow(len(self.state.pose))
        core = max(part.form.inner for part in solid.parts)
        centre = np.array(solid.mass.centre)
        reach = max(part.form.reach + float(np.linalg.norm(part.offset[:3] - centre)) for part in solid.parts)
        mass, ratio = solid.mass.mass, 1.0
        if solid.dynamic:
            ratio = min(max(mass * self.mass_unit, _MASS_RANGE[0]), _MASS_RANGE[1]) / mass
            self.length_unit = min(self.length_unit, max(1.0, 2 * core))
        self.table[solid.slot] = (solid, solid.dynamic, core, reach, mass, min(solid.mass.inertia), ratio)
        return ratio

    def dismiss(self, solid: Solid) -> None:
        self.table[solid.slot] = (None, False, 0, 0, 0, 0, 0)

    def native_forces(self, slots: Slots, dt: float) -> Array:
        """`state.force`, cut to what adds no more than the greatest speed in a step."""
        forces, table = self.state.force[slots], self.table
        for columns, inertia in ((forces[:, :3], table["mass"]), (forces[:, 3:], table["inertia"])):
            most = inertia[slots] * (MAX_SPEED / dt)
            columns *= (table["mass_ratio"][slots] * most / np.maximum(np.abs(columns).max(axis=1), most))[:, None]
        return forces

    def store(self, slots: Slots, poses: Array, velocities: Array) -> None:
        """Writes the step's results. A body that has left the limits is brought back within them."""
        state = self.state
        if np.abs(poses).max(initial=0) <= MAX_COORDINATE and np.abs(velocities).max(initial=0) <= MAX_SPEED:
            state.pose[slots], state.velocity[slots] = poses, velocities
            return
        lost = ~(np.isfinite(poses).all(axis=1) & np.isfinite(velocities).all(axis=1))
        poses[lost], velocities[lost] = state.previous[slots[lost]], 0
        wild = lost | (np.abs(poses).max(axis=1) > MAX_COORDINATE) | (np.abs(velocities).max(axis=1) > MAX_SPEED)
        state.pose[slots] = np.clip(poses, -MAX_COORDINATE, MAX_COORDINATE)
        state.velocity[slots] = np.clip(velocities, -MAX_SPEED, MAX_SPEED)
        for solid in self.table["solid"][slots[wild]]:
            self.restore(solid)

    @abstractmethod
    def restore(self, solid: Solid) -> None:
        """Gives a dynamic body the state's pose and velocity, after they were corrected above the engine."""

    def _grow(self, size: int) -> None:
        self.table = np.concatenate([self.table, np.zeros(size - len(self.table), BODY)])


def damping_factor(damping: float, dt: float) -> float:
    return max(0.0, 1 - damping * dt)

"""One solid in pybullet. Each kind of body is placed, pushed and read in its own way."""

import math
from typing import ClassVar

from jostle.components.limits import MAX_SPEED
from jostle.components.spatial import ORIGIN, ZERO, Pose, Vec
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import Box
from jostle.systems.geometry.triangles import TriangleMesh
from jostle.systems.physics.backends.bullet.client import pb
from jostle.systems.physics.backends.bullet.shapes import Kind, Shapes, native_frame
from jostle.systems.physics.engine3d import damping_factor
from jostle.systems.physics.solid import ALL_LAYERS, Solid
from jostle.systems.physics.tolerances import SLEEP_SPEED, Units

_AT_REST = (ZERO, ZERO)
Factors = tuple[float, float]
"""Linear, then angular."""
_LEAST_NATIVE_FACTOR = 1e-9
"""Bullet takes damping as the share lost in a second, which cannot tell stronger dampings apart."""


class Body:
    """A plain rigid body: free, or static."""

    kind: ClassVar[Kind] = "rigid"

    def __init__(self, client: int, shapes: Shapes, solid: Solid, pose: Pose, mass_ratio: float) -> None:
        self.client, self.solid = client, solid
        self.frame, self.inertia = native_frame(solid)
        """Where Bullet's own frame is, in the object's."""
        mass = solid.mass.mass * mass_ratio * solid.dynamic
        memory = shapes.memory
        made = shapes.create(solid, self.kind, self.frame, self.native_pose(pose), mass * _excess_inertia(solid))
        self.memory = shapes.memory - memory
        self.ids = [id for id, _ in made]
        """A mesh has one for each surface."""
        self.id = self.ids[0]
        self.link = -1 if self.kind != "planar" else 1 if solid.lock_rotation else 2
        self.parts = dict(made)
        """By id, the part that gives each its friction and restitution."""
        self.pair_filtered: set[int] = set()
        """The bodies that it has a pair rule with. A rule outlives its bodies, so their ids are never freed."""
        self._still = SLEEP_SPEED, SLEEP_SPEED
        """The speed and the spin below which it may sleep."""
        self._sleeps = False
        """Natively. The others would take the step in which they wake with the wrong gravity, or not take it."""
        for id, part in made:
            # Bullet multiplies frictions. Bounces are added after the step.
            pb.changeDynamics(id, self.link, lateralFriction=math.sqrt(part.friction), physicsClientId=client)
            if (solid.category, solid.mask) != (1, ALL_LAYERS) or self.kind == "planar":
                pb.setCollisionFilterGroupMask(id, self.link, *_filter_bits(solid), client)
        if solid.dynamic:
            if margin := shapes.margin(solid):
                pb.changeDynamics(self.id, self.link, collisionMargin=margin, physicsClientId=client)
            self.reweigh(mass_ratio)

    def resurface(self) -> None:
        """Not for a mesh, whose bodies each have a part."""
        part = self.parts[self.id] = self.solid.parts[0]
        pb.changeDynamics(self.id, self.link, lateralFriction=math.sqrt(part.friction), physicsClientId=self.client)

    def reweigh(self, mass_ratio: float) -> None:
        solid, self.inertia = self.solid, native_frame(self.solid)[1]
        self._sleeps = solid.allow_sleep and solid.gravity_factor == 1 and self.kind == "rigid"
        # No inertia means no turning for a rigid body.
        turns = self.kind == "planar" or not solid.lock_rotation
        mass, inertia = solid.mass.mass * mass_ratio, vectors.scaled(self.inertia, mass_ratio * turns)
        pb.changeDynamics(self.id, self.link, mass, localInertiaDiagonal=inertia, physicsClientId=self.client)

    def native_pose(self, pose: Pose) -> Pose:
        return pose if self.frame is ORIGIN else vectors.compose(pose, self.frame)

    def tune(self, dt: float, units: Units) -> tuple[Factors, Factors]:
        """Returns the factors of damping that are left to the caller, then those that Bullet applies."""
        self._still = SLEEP_SPEED * units.speed, SLEEP_SPEED / units.time
        factors = damping_factor(self.solid.linear_damping, dt), damping_factor(self.solid.angular_damping, dt)
        manual = min(factors) ** (1 / dt) < _LEAST_NATIVE_FACTOR or self.kind == "planar"
        natively = (1.0, 1.0) if manual else factors
        linear, angular = (1 - factor ** (1 / dt) for factor in natively)
        pb.changeDynamics(
            *(self.id, -1),
            linearDamping=linear,
            angularDamping=angular,
            sleepThreshold=self._still[0] ** 2,
            physicsClientId=self.client,
        )
        return (factors if manual else (1.0, 1.0)), natively

    def place(self, pose: Pose) -> bool:
        """Stops it too. False if it must be built anew to get there."""
        pose = self.native_pose(pose)
        for id in self.ids:
            pb.resetBasePositionAndOrientation(id, pose[:3], pose[3:], self.client)
        return True

    def set_velocity(self, velocity: vectors.Floats) -> None:
        for id in self.ids:
            pb.resetBaseVelocity(id, velocity[:3], velocity[3:], self.client)

    def read(self) -> tuple[float, ...]:
        """The pose of its native frame, then its velocity."""
        position, rotation = pb.getBasePositionAndOrientation(self.id, self.client)
        linear, angular = pb.getBaseVelocity(self.id, self.client)
        return (*position, *rotation, *linear, *angular)

    def moves(self) -> bool:
        velocity = pb.getBaseVelocity(self.id, self.client)
        return velocity != _AT_REST and any(
            max(map(abs, v)) >= still for v, still in zip(velocity, self._still, strict=True)
        )

    def wake(self) -> None:
        pb.changeDynamics(self.id, -1, activationState=pb.ACTIVATION_STATE_WAKE_UP, physicsClientId=self.client)
        if not self._sleeps:
            never = pb.ACTIVATION_STATE_DISABLE_SLEEPING
            pb.changeDynamics(self.id, -1, activationState=never, physicsClientId=self.client)

    def forget_contacts(self) -> None:
        pb.setCollisionFilterGroupMask(self.id, self.link, *_filter_bits(self.solid), self.client)

    def free(self) -> None:
        for id in self.ids:
            if not self.pair_filtered:
                pb.removeBody(id, self.client)
                continue
            pb.setCollisionFilterGroupMask(id, self.link, 0, 0, self.client)
            pb.resetBasePositionAndOrientation(id, (1e10 + id * 1e7, 1e10, 1e10), ORIGIN[3:], self.client)
            pb.resetBaseVelocity(id, ZERO, ZERO, self.client)
            pb.changeDynamics(id, -1, 0.0, activationState=pb.ACTIVATION_STATE_SLEEP, physicsClientId=self.client)


class KinematicBody(Body):
    """A kinematic body or a belt: it is put back before each step, so its velocity need not take it anywhere.

    A mesh is one too, because Bullet smooths the edges between triangles only on multibodies.
    """

    kind = "driven"

    def __init__(self, client: int, shapes: Shapes, solid: Solid, pose: Pose, mass_ratio: float) -> None:
        super().__init__(client, shapes, solid, pose, mass_ratio)
        self._belt = _along_faces(solid)
        for id in self.ids:
            pb.changeDynamics(id, -1, maxJointVelocity=MAX_SPEED, physicsClientId=client)

    def drive(self, pose: Pose, velocity: vectors.Floats, dt: float) -> None:
        self.place(pose)
        linear = vectors.add(velocity, vectors.rotate(pose[3:], self._belt))
        if any(velocity[3:]):
            # Before it solves, Bullet adds cross(turn, linear) to a multibody's velocity. This undoes that.
            turn = vectors.scaled(velocity[3:], dt)
            undone = vectors.add_scaled(
                vectors.sub(linear, vectors.cross(turn, linear)), turn, vectors.dot(turn, linear)
            )
            linear = vectors.scaled(undone, 1 / (1 + vectors.dot(turn, turn)))
        self.set_velocity((*linear, *velocity[3:]))


class PlanarBody(Body):
    """A body locked to XY: it hangs from a fixed base by two sliders and a hinge."""

    kind = "planar"

    def __init__(self, client: int, shapes: Shapes, solid: Solid, pose: Pose, mass_ratio: float) -> None:
        super().__init__(client, shapes, solid, pose, mass_ratio)
        self._base = self.native_pose(pose)
        self._joints = list(range(self.link + 1))
        self._positions = [0.0] * 3
        idle = [0.0] * len(self._joints)
        pb.setJointMotorControlArray(self.id, self._joints, pb.VELOCITY_CONTROL, forces=idle, physicsClientId=client)
        pb.changeDynamics(self.id, -1, maxJointVelocity=MAX_SPEED, physicsClientId=client)
        for link in range(-1, self.link):
            pb.setCollisionFilterGroupMask(self.id, link, 0, 0, client)

    def place(self, pose: Pose) -> bool:
        pose = self.native_pose(pose)
        x, y, z, w = vectors.multiply(pose[3:], vectors.inverse(self._base[3:]))
        if max(abs(x), abs(y), abs(z) * self.solid.lock_rotation) > 1e-7:
            return False
        self._base = (*pose[:3], *self._base[3:])
        pb.resetBasePositionAndOrientation(self.id, pose[:3], self._base[3:], self.client)
        self._positions = [0.0, 0.0, 2 * math.atan2(z, w)]
        self.set_velocity([0.0] * 6)
        return True

    def set_velocity(self, velocity: vectors.Floats) -> None:
        for joint, speed in zip(self._joints, (velocity[0], velocity[1], velocity[5]), strict=False):
            pb.resetJointState(self.id, joint, self._positions[joint], speed, self.client)

    def read(self) -> tuple[float, ...]:
        states = pb.getJointStates(self.id, self._joints, self.client)
        (x, along_x, *_), (y, along_y, *_) = states[:2]
        angle, spin = states[2][:2] if len(states) == 3 else (0.0, 0.0)
        self._positions = [x, y, angle]
        base = self._base
        half = angle / 2 if math.isfinite(angle) else 0.0
        rotation = vectors.multiply((0.0, 0.0, math.sin(half), math.cos(half)), base[3:])
        return (base[0] + x, base[1] + y, base[2], *rotation, along_x, along_y, 0.0, 0.0, 0.0, spin)

    def moves(self) -> bool:
        return any(
            abs(state[1]) >= self._still[joint // 2]
            for joint, state in enumerate(pb.getJointStates(self.id, self._joints, self.client))
        )


def body_class(solid: Solid) -> type[Body]:
    if solid.dynamic:
        return PlanarBody if solid.lock_2d else Body
    mesh = isinstance(solid.parts[0].form, TriangleMesh)
    return KinematicBody if solid.motion == "kinematic" or any(solid.surface_velocity) or mesh else Body


def _excess_inertia(solid: Solid) -> float:
    """By how much its inertia passes any that its shape could have.

    Bullet takes a body's first step with the inertia of its shape at the mass that it was made with.
    """
    if not solid.dynamic or solid.lock_2d:
        return 1.0
    reach = max(part.form.reach + vectors.length(part.offset) for part in solid.parts)
    return max(1.0, max(solid.mass.inertia) / (solid.mass.mass * reach * reach))


def _filter_bits(solid: Solid) -> tuple[int, int]:
    """Each layer has a bit for dynamic bodies and one for the rest, which so never test each other.

    The first layer's are Bullet's defaults, so most bodies need no call, which would scan every pair.
    """
    category, mask = (int(f"{bits:b}", 4) for bits in (solid.category, solid.mask))
    category, mask = (category, mask * 3) if solid.dynamic else (category * 2, mask)
    return category - (category >> 31 << 32), mask - (mask >> 31 << 32)


def _along_faces(solid: Solid) -> Vec:
    """A belt's velocity, less the part through a slab's broad faces, which Bullet would take for a shove."""
    form = solid.parts[0].form
    if len(solid.parts) > 1 or not isinstance(form, Box) or form.half.count(form.inner) > 1:
        return solid.surface_velocity
    return vectors.times(solid.surface_velocity, [float(half != form.inner) for half in form.half])

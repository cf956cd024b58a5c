"""Steps each fast-spinning ball and wheel in the frame that spins with it.

Through a step, Rapier turns each contact point with its body. On a wheel the point swings off the floor, and the
wheel sinks. But a round shape is the same at every angle. So its spin is taken off for the step, and given to its
contacts as a surface velocity and to its motors as an offset. Afterwards it gets the spin back, and is turned by it.
"""

import math
from collections.abc import Callable, Collection
from struct import Struct
from typing import NamedTuple

import numpy as np
import rapier3d as rp

from jostle.components.spatial import UP, Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Slots
from jostle.systems.geometry.convex import Ball, Capsule, Cylinder
from jostle.systems.physics.backend import JointDef
from jostle.systems.physics.backends.rapier.builders import isometry
from jostle.systems.physics.engine3d import Engine3D, damping_factor
from jostle.systems.physics.solid import Solid

_FAST_SPIN, _FAST_ON_AXLE = 0.25, 0.02
"""Radians a step. Below the first, a lone ball sinks by under a hundredth of its radius. A load makes it worse."""
_ALIGNED, _LEANING = 1e-3, 0.02
_UPRIGHT = 0.9
"""A cylinder this upright is a top or a turntable, whose contacts turn in their own plane and need their twist."""
_SPIN = Struct("3d")
_MODIFY = rp.ActiveHooks.MODIFY_SOLVER_CONTACTS


class _Wheel(NamedTuple):
    members: tuple[Solid, ...]
    """Bodies that are welded together, and spin as one."""
    axis: Vec | None
    """In the first one's frame. None for a free ball, which may spin about any."""
    hinges: tuple[JointDef, ...]


class Wheels:
    def __init__(self, engine: Engine3D, world: rp.PhysicsWorld, body_of: Callable[[Solid], rp.RigidBody]) -> None:
        self._engine, self._world, self._body_of = engine, world, body_of
        self.spins: dict[Solid, tuple[Vec, Vec]] = {}
        """During a step, the spin that each body is without, and its centre."""
        self.joints: dict[Solid, list[JointDef]] = {}
        self.offset_motor: Callable[[JointDef, float], None] = lambda spec, offset: None
        """The joint backend fills in these two."""
        self.known: dict[Solid, _Wheel | None] = {}
        """Clear it when a joint comes or goes."""
        self._limit = engine.state.column(self, "_limit", fill=math.inf, reset=False)
        """The spin above which each round body is handled here."""
        self._offsets: dict[JointDef, float] = {}
        self._precessing: dict[Solid, tuple[Vec, Vec]] = {}
        """The turn that the spin gives the rest of a body's turning, and the mean of that rest, as foreseen."""
        self._hooked: dict[Solid, list[rp.ColliderHandle]] = {}
        self._count = 0

    def add(self, solid: Solid) -> None:
        """Also for when its joints have changed."""
        if solid.motion != "static" and all(isinstance(part.form, Ball | Cylinder | Capsule) for part in solid.parts):
            self._count += self._limit[solid.slot] == math.inf
            self._limit[solid.slot] = _FAST_ON_AXLE if solid in self.joints else _FAST_SPIN

    def remove(self, solid: Solid) -> None:
        self._count -= self._limit[solid.slot] < math.inf
        self._limit[solid.slot] = math.inf
        self.known.pop(solid, None)
        self._hooked.pop(solid, None)

    def take_spin(self, awake: Slots, kinematic: Collection[Solid], dt: float) -> None:
        if not self._count:
            return
        if kinematic:
            awake = np.concatenate([awake, [solid.slot for solid in kinematic]])
        velocity, fast = self._engine.state.velocity, []
        if len(awake) < arrays.FEW:
            for slot in awake.tolist():
                if math.hypot(*_SPIN.unpack_from(velocity, 48 * slot + 24)) * dt > self._limit.item(slot):  # type: ignore[arg-type]
                    fast.append(slot)
            if not fast:
                return
        else:
            fast = awake[arrays.lengths(velocity.take(awake, axis=0)[:, 3:]) * dt > self._limit[awake]].tolist()
        for solid in map(self._engine.solid_at.__getitem__, fast):
            if solid not in self.known:
                self.known[solid] = self._as_wheel(solid)
            if (wheel := self.known[solid]) and solid not in self.spins:
                self._take(wheel, dt)
        for spec, offset in self._offsets.items():
            self.offset_motor(spec, offset)

    def give_back(self, dt: float) -> None:
        state = self._engine.state
        for solid, (spin, _) in self.spins.items():
            start, end = state.previous[solid.slot].tolist(), state.pose[solid.slot].tolist()
            if not solid.dynamic:
                self._body_of(solid).position = isometry(end, self._engine.zoom)
                continue
            if solid in self._precessing:
                swing, mean = self._precessing.pop(solid)
                spin = vectors.rotate(end[3:], vectors.unrotate(start[3:], spin))
                # Contacts and joints kept it from turning as foreseen, so some of the gyroscopic impulse is still due.
                missed = vectors.add_scaled(vectors.negated(mean), vectors.turn_between(start[3:], end[3:]), 1 / dt)
                due = vectors.scaled(vectors.cross(swing, missed), 1 / (1 + vectors.dot(swing, swing) / 4))
                state.velocity[solid.slot, 3:] += due
            rotation = vectors.multiply(vectors.quat_from_turn(vectors.scaled(spin, dt)), end[3:])
            centre = solid.mass.centre
            place = vectors.sub(vectors.to_world(end, centre), vectors.rotate(rotation, centre))
            state.pose[solid.slot] = (*place, *rotation)
            state.pose[solid.slot, 3:] /= math.hypot(*rotation)
            state.velocity[solid.slot, 3:] += vectors.scaled(spin, damping_factor(solid.angular_damping, dt))
            self._engine.restore(solid)
        for spec in self._offsets:
            self.offset_motor(spec, 0.0)
        self.spins.clear()
        self._offsets.clear()

    def _take(self, wheel: _Wheel, dt: float) -> None:
        engine, first = self._engine, wheel.members[0]
        spin = tuple(engine.state.velocity[first.slot, 3:].tolist())
        if wheel.axis:
            axis = vectors.rotate(first.node.pose[3:], wheel.axis)
            locked = vectors.dot(vectors.times(axis, axis), engine.table["turns"][first.slot].tolist()) < 1 - _ALIGNED
            if locked or abs(vectors.dot(axis, vectors.unit(engine.settings.gravity))) > _UPRIGHT:
                return
            spin = vectors.scaled(axis, vectors.dot(axis, spin))
        if not first.dynamic:
            start, end = engine.start_pose(first), first.node.pose
            # Only a roller that keeps its axis, with nothing joined to it.
            if first not in engine.jointed and math.dist(spin, engine.state.velocity[first.slot, 3:]) * dt < _ALIGNED:
                self._body_of(first).set_next_kinematic_position(isometry((*end[:3], *start[3:]), engine.zoom))
                self.spins[first] = spin, start[:3]
            return
        for solid in wheel.members:
            rest = vectors.sub(engine.state.velocity[solid.slot, 3:].tolist(), spin)
            if wheel.axis:
                least, middle, most = sorted(solid.mass.inertia)
                swing = vectors.scaled(spin, (least + most - middle) / middle * dt)
                mean = _midway(rest, swing)
                rest = vectors.add(rest, vectors.cross(swing, mean))
                self._precessing[solid] = swing, mean
            self._body_of(solid).angvel = rp.Vec3(*rest)
            self.spins[solid] = spin, solid.centre_of_mass()
        for spec in wheel.hinges:
            if spec.motor:
                along = vectors.dot(spin, vectors.rotate(engine.joint_frames(spec)[0][3:], (1.0, 0.0, 0.0)))
                self._offsets[spec] = self._offsets.get(spec, 0.0) + (-along if spec.a in wheel.members else along)

    def switch_hooks(self, carriers: Slots) -> None:
        """Turntables get one too. It stops Rapier recycling contacts, whose old directions let a rider drift."""
        if not (self.spins or self._hooked or len(carriers)):
            return
        colliders, found = self._world.colliders, map(self._engine.solid_at.get, carriers.tolist())
        wanted = dict.fromkeys([*self.spins, *filter(None, found)])
        for solid in [solid for solid in self._hooked if solid not in wanted]:
            for handle in self._hooked.pop(solid):
                colliders[handle].active_hooks = rp.ActiveHooks(colliders[handle].active_hooks.bits & ~_MODIFY.bits)
        for solid in wanted:
            if solid not in self._hooked:
                handles = self._body_of(solid).colliders
                self._hooked[solid] = [handle for handle in handles if not colliders[handle].active_hooks & _MODIFY]
                for handle in self._hooked[solid]:
                    colliders[handle].active_hooks |= _MODIFY

    def _as_wheel(self, solid: Solid) -> _Wheel | None:
        """None unless every part, and every joint, is the same at all angles about one line."""
        members, hinges, points, axes = [solid], [], [], []
        for member in members:
            if self._limit[member.slot] == math.inf:
                return None
            points.append(member.centre_of_mass() if member.dynamic else member.node.pose[:3])
            for part in member.placed():
                points.append(part.position)
                axes += [] if isinstance(part.form, Ball) else [part.direction_out(UP)]
            for spec in self.joints.get(member, ()):
                if spec.type == "fixed" and len(spec.dynamic_ends) == 2:
                    members += [end for end in spec.ends if end not in members]
                    continue
                if spec.type not in ("hinge", "point", "distance") or (
                    spec.type == "hinge" and (spec.limits or spec.spring)
                ):
                    return None
                frame = self._engine.joint_frames(spec)[spec.b is member]
                points.append(frame[:3])
                if spec.type == "hinge":
                    hinges.append(spec)
                    axes.append(vectors.rotate(frame[3:], (1.0, 0.0, 0.0)))
        room = _ALIGNED * float(self._engine.table["reach"][solid.slot]) * 10
        arms = [arm for point in points if vectors.length(arm := vectors.sub(point, points[0])) > room]
        if not (axes or arms):
            return _Wheel(tuple(members), None, ())
        axis = vectors.unit((axes or arms)[0])
        for others, most in ((axes, 10 * _ALIGNED), (arms, room)):
            if any(vectors.length(vectors.cross(axis, other)) > most for other in others):
                return None
        return _Wheel(tuple(members), vectors.unrotate(solid.node.pose[3:], axis), tuple(hinges))


def level_tread(context: rp.ContactModificationContext, wheel: Solid, zoom: float, *, is_first: bool) -> None:
    """Gives a cylinder on a box's face its exact contacts. Rapier's can be degrees off, and launch a wheel."""
    form, count = wheel.parts[0].form, context.num_solver_contacts()
    if not (count and wheel.dynamic) or len(wheel.parts) > 1 or not isinstance(form, Cylinder):
        return
    ground = context.colliders[context.collider2 if is_first else context.collider1]
    if (cuboid := ground.shape.as_cuboid()) is None:
        return
    place, half = (vectors.scaled(each.to_tuple(), 1 / zoom) for each in (ground.translation, cuboid.half_extents))
    pose = (*place, *ground.rotation.to_tuple())
    (placed,) = wheel.placed()
    hub, axis = vectors.to_local(pose, placed.position), vectors.unrotate(pose[3:], placed.direction_out(UP))
    face = max(range(3), key=lambda index: abs(hub[index]) - half[index])
    if abs(axis[face]) > _UPRIGHT or abs(hub[face]) < half[face]:
        return
    up = vectors.scaled((face == 0, face == 1, face == 2), math.copysign(1.0, hub[face]))
    low = vectors.add_scaled(hub, vectors.unit(vectors.add_scaled(up, axis, -vectors.dot(up, axis))), -form.rim)
    ends = [vectors.add_scaled(low, axis, side * form.half_height) for side in (-1, 1)]
    if any(abs(end[index]) > half[index] for end in ends for index in (face - 1, face - 2)):
        return
    # Friction acts at the mean of the points, so a raised end must not be among them.
    if abs(axis[face]) > _LEANING:
        ends = [min(ends, key=lambda end: vectors.dot(end, up))]
    elif count == 1:
        ends = [low]
    for index in reversed(range(len(ends), count)):
        context.remove_solver_contact(index)
    normal = vectors.rotate(pose[3:], up)
    context.normal = rp.Vec3(*(vectors.negated(normal) if is_first else normal))
    for index, end in enumerate(ends):
        gap, point = (vectors.dot(end, up) - half[face]) * zoom, vectors.scaled(vectors.to_world(pose, end), zoom)
        one, other = (point, vectors.add_scaled(point, normal, -gap))[:: 1 if is_first else -1]
        context.set_solver_contact(index, point=one, point2=other, dist=gap)


def _midway(rest: Vec, swing: Vec) -> Vec:
    """The mean of a vector before and after it precesses, by the implicit midpoint rule, which is stable."""
    return vectors.scaled(
        vectors.add_scaled(rest, vectors.cross(swing, rest), 0.5), 1 / (1 + vectors.dot(swing, swing) / 4)
    )

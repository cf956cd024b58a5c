"""Every joint is one of Rapier's generic ones, with a second where two things act on one axis.

Its locks have no limit on their force, and take a little of a swing's speed in each substep. So stiff motors hold the
pivot of a joint that can break, and of a pendulum.
"""

import math
from dataclasses import dataclass

import rapier3d as rp

from jostle.components.limits import MAX_SPEED
from jostle.components.spatial import NO_ROTATION, ZERO, Pose, Vec
from jostle.systems.base import vectors
from jostle.systems.physics.backend import JointBackend, JointDef
from jostle.systems.physics.backends.rapier.builders import isometry
from jostle.systems.physics.backends.rapier.engine import RapierEngine
from jostle.systems.physics.backends.rapier.solver import SUBSTEPS
from jostle.systems.physics.solid import Solid

_AXES, _AXIS = rp.JointAxesMask, rp.JointAxis
_LOCKED = {
    "fixed": _AXES.LOCKED_FIXED_AXES,
    "point": _AXES.LIN_AXES,
    "hinge": _AXES.LOCKED_REVOLUTE_AXES,
    "slider": _AXES.LOCKED_PRISMATIC_AXES,
    "distance": _AXES.empty(),
    "cone": _AXES.LIN_AXES,
}
_LOCKED_IN_PLANE = {
    "fixed": _AXES.LIN_Y | _AXES.LIN_Z | _AXES.ANG_X,
    "point": _AXES.LIN_Y | _AXES.LIN_Z,
    "hinge": _AXES.LIN_Y | _AXES.LIN_Z,
    "slider": _AXES.LIN_Y | _AXES.ANG_Z,
    "distance": _AXES.empty(),
}
_LINEAR = ((_AXES.LIN_X, _AXIS.LIN_X), (_AXES.LIN_Y, _AXIS.LIN_Y), (_AXES.LIN_Z, _AXIS.LIN_Z))
_CLOSING_RATE = 3
"""A held pivot closes in a step over this. Any faster, and a long chain that whips can explode."""
_FAINT = 1e-12
_SPRUNG_LIMIT_RATE = 4
"""In swings a step, the stiffness of a joint that a spring may press against its limit."""
_RIGID = 1e7
"""A motor with this much damping for each kilogram gives nothing."""
_LARGEST = 1e30


@dataclass(slots=True)
class _Joint:
    handles: list[rp.ImpulseJointHandle]
    """The joint itself, which has the limits and the motor, comes first."""
    ratio: float
    """Native force over the game's."""
    unit: float
    """The same for its free coordinate, be that a length or an angle."""
    drive: float
    """The same for the force or the torque along that coordinate."""
    strut: rp.ImpulseJointHandle | None = None
    """Rapier limits only the longest distance. This stiff motor, switched on when needed, keeps the shortest."""
    strut_on: bool = False
    pendulum: bool = False
    force: float = math.inf
    """At the end of the last step."""


class RapierJoints(JointBackend):
    def __init__(self, engine: RapierEngine) -> None:
        self._engine, self._native, self._zoom = engine, engine.world.impulse_joints, engine.zoom
        self._joints: dict[JointDef, _Joint] = {}
        self._strutted: dict[JointDef, _Joint] = {}
        self._driven: dict[JointDef, None] = {}
        self._breakable: dict[JointDef, None] = {}
        self._on = engine.wheels.joints
        engine.wheels.offset_motor = self._offset_motor
        self._unjointed: dict[Solid, Vec] = {}
        """The velocity that a body would have after the step, if nothing held or touched it."""
        self._ground: rp.RigidBodyHandle | None = None
        self._dt = 1 / engine.settings.rate
        engine.world.integration_parameters.warmstart_joints = True

    def add(self, spec: JointDef) -> None:
        ends = spec.dynamic_ends
        ratio = float(min(self._engine.table["mass_ratio"][end.slot] for end in ends)) * self._zoom
        unit = 1.0 if spec.type == "hinge" else self._zoom
        joint = self._joints[spec] = _Joint([], ratio, unit, ratio * self._zoom / unit)
        pendulums = [other for end in ends for other in self._on.get(end, ()) if self._joints[other].pendulum]
        for end in ends:
            self._on.setdefault(end, []).append(spec)
            self._engine.wheels.add(end)
            self._engine.set_iterations(end)
        self._engine.wheels.known.clear()
        joint.pendulum = self._is_pendulum(spec)
        strength = min(spec.strength * joint.ratio, _LARGEST)
        locked, held = (_LOCKED_IN_PLANE if spec.planar else _LOCKED)[spec.type], _AXES.empty()
        if self._can_yield(spec) or joint.pendulum:
            held = locked & (_AXES.LIN_Y | _AXES.LIN_Z if spec.type == "hinge" else _AXES.LIN_AXES)
        main = self._describe(spec, _AXES(locked.bits & ~held.bits))
        described = [main, *self._limit(spec, main, strength)]
        if spec.spring:
            axis, spring = _free_axis(spec), self._describe(spec, _AXES.empty()) if spec.motor else main
            stiffness, damping, rest = spec.spring
            rates = (rate * joint.drive / unit for rate in (stiffness, damping))
            spring.set_motor(axis, (rest - _middle(spec)) * unit, 0.0, *rates)
            spring.set_motor_model(axis, rp.MotorModel.FORCE_BASED)
            described += [spring] if spec.motor else []
            if not (stiffness or damping):
                spring.set_motor_max_force(axis, 0.0)
        joint.handles = [self._insert(spec, each) for each in described]
        if spec.type == "distance" and spec.limits and 0 < spec.limits[0] < spec.limits[1]:
            joint.strut, joint.strut_on, self._strutted[spec] = joint.handles[1], True, joint
        if held.bits:
            joint.handles.append(self._add_pivot(spec, held, strength))
        if strength < _LARGEST or spec.motor:
            gauge = self._describe(spec, _AXES.empty())
            gauge.set_motor_velocity(_AXIS.ANG_X, _RIGID, 1.0)
            gauge.set_motor_model(_AXIS.ANG_X, rp.MotorModel.FORCE_BASED)
            gauge.set_motor_max_force(_AXIS.ANG_X, _FAINT)
            joint.handles.append(self._insert(spec, gauge))
        if strength < _LARGEST:
            self._breakable[spec] = None
        if spec.motor:
            self.drive(spec)
        for other in pendulums:
            self.remove(other)
            self.add(other)

    def _can_yield(self, spec: JointDef) -> bool:
        """Motors are unstable if their force could throw a body further than its own size in a substep."""
        rows = (self._engine.table[end.slot] for end in spec.dynamic_ends)
        return all(spec.strength * (self._dt / SUBSTEPS) ** 2 < row["mass"] * row["reach"] for row in rows)

    def _is_pendulum(self, spec: JointDef) -> bool:
        """One free body on one joint. A chain of light links needs the locks, which are solved together."""
        swings = spec.type == "distance" or (spec.type in ("point", "hinge") and not spec.limits)
        return swings and not (spec.motor or spec.spring) and [self._on[end] for end in spec.dynamic_ends] == [[spec]]

    def _limit(self, spec: JointDef, main: rp.GenericJoint, strength: float) -> list[rp.GenericJoint]:
        """Gives a joint its limits, and returns the other joints that they need. A strut comes first."""
        if not spec.limits:
            return []
        (low, high), middle, others = spec.limits, _middle(spec), []
        if spec.type == "cone":
            main.coupled_axes = _AXES.ANG_Y | _AXES.ANG_Z
            main.set_limits(_AXIS.ANG_Y, -high, high)
            return []
        low, high = low * self._joints[spec].unit, high * self._joints[spec].unit
        passive = spec.type == "distance" and not (spec.motor or spec.spring)
        if passive and low == high and (self._can_yield(spec) or self._is_pendulum(spec)):
            self._hold(main, _AXIS.LIN_X, high, strength)
            return []
        if spec.type == "distance" and low > 0:
            others.append(strut := self._describe(spec, _AXES.empty()))
            strut.set_motor(_AXIS.LIN_X, low, 0.0, _RIGID / self._dt, _RIGID)
        if passive and len(spec.dynamic_ends) == 1 and self._can_yield(spec):
            # A motor pushes as hard as it pulls. Beside a steady pull of that size, the two can only pull.
            # Such pairs would upset each other in series.
            self._hold(main, _AXIS.LIN_X, high, strength / 2)
            others.append(pull := self._describe(spec, _AXES.empty()))
            pull.set_motor_velocity(_AXIS.LIN_X, -MAX_SPEED * self._zoom, _RIGID)
            pull.set_motor_max_force(_AXIS.LIN_X, strength / 2)
            return others
        main.set_limits(_free_axis(spec), low - middle, high - middle)
        if spec.spring:
            # A limit holds only once it is passed. A rigid one would be back at its edge, and let the spring kick.
            main.softness = rp.SpringCoefficients(_SPRUNG_LIMIT_RATE / self._dt, 1.0)
        return others

    def _add_pivot(self, spec: JointDef, axes: rp.JointAxesMask, strength: float) -> rp.ImpulseJointHandle:
        """Motors are solved one at a time. Their axes are placed so that none disturbs another on the nimbler body."""
        ends = [(spec.a, spec.frame_a), (spec.b, spec.frame_b)]
        (first, own), (second, theirs) = sorted(ends, key=lambda end: -_mobility(*end))
        assert first is not None
        arm, flat = vectors.to_local(own, first.mass.centre), spec.planar or spec.type == "hinge"
        shift, turn = arm if spec.type in ("fixed", "slider") else (arm[0] * flat, 0.0, 0.0), NO_ROTATION
        if any(along := vectors.unit(vectors.sub(arm, shift))):
            across = (1.0, 0.0, 0.0) if flat else vectors.perpendicular(along)
            turn = vectors.quat_from_axes(across, along, vectors.cross(across, along))
        native = rp.GenericJoint(_AXES.empty())
        native.local_frame1 = isometry(vectors.compose(own, (*shift, *turn)), self._zoom)
        native.local_frame2 = isometry(vectors.compose(theirs, (*shift, *turn)), self._zoom)
        for mask, axis in _LINEAR:
            if (axes & mask).bits:
                self._hold(native, axis, 0.0, strength)
        return self._native.insert(self._body(first), self._body(second), native)

    def _hold(self, native: rp.GenericJoint, axis: rp.JointAxis, position: float, strength: float) -> None:
        native.set_motor(axis, position, 0.0, _RIGID * _CLOSING_RATE / self._dt, _RIGID)
        native.set_motor_max_force(axis, strength)

    def _insert(self, spec: JointDef, native: rp.GenericJoint) -> rp.ImpulseJointHandle:
        return self._native.insert(self._body(spec.b), self._body(spec.a), native)

    def remove(self, spec: JointDef) -> None:
        for handle in self._joints.pop(spec).handles:
            self._native.remove(handle)
        self._engine.wheels.known.clear()
        for members in (self._strutted, self._driven, self._breakable):
            members.pop(spec, None)
        for end in spec.dynamic_ends:
            self._on[end].remove(spec)
            if not self._on[end]:
                del self._on[end]
                self._engine.wheels.add(end)
                self._engine.set_iterations(end)

    def drive(self, spec: JointDef) -> None:
        assert spec.motor is not None
        joint, axis = self._joints[spec], _free_axis(spec)
        native = self._native[joint.handles[0]].data
        native.set_motor_velocity(axis, spec.motor.velocity * joint.unit, _RIGID)
        native.set_motor_max_force(axis, min(min(spec.motor.max_force, spec.stall) * joint.drive, _LARGEST))
        self._driven.pop(spec, None)
        if spec.motor.velocity:
            self._driven[spec] = None

    def prepare(self, dt: float) -> None:
        state, self._dt = self._engine.state, dt
        for spec in self._driven:
            self._steer(spec)
        for spec, joint in self._strutted.items():
            if joint.strut is not None and any(state.awake[end.slot] for end in spec.dynamic_ends):
                self._switch_strut(spec, joint, joint.strut)
        self._unjointed = {}
        for end in (end for spec in self._breakable for end in spec.dynamic_ends):
            self._unjointed[end] = self._engine.free_velocity(end, state.velocity[end.slot].tolist(), dt)

    def force(self, spec: JointDef) -> float:
        """Rapier reports only the last substep's impulse, so an impact is estimated from the change of momentum."""
        ends = spec.dynamic_ends
        if not any(self._engine.state.awake[end.slot] for end in ends):
            return 0.0
        # A jerk in the last substep is no measure of a step, unless the step began with it too.
        joint, substep, estimates = self._joints[spec], self._substep(spec), []
        earlier, joint.force = joint.force, self._last_force(spec, substep)
        for end in ends:
            total, uncertain = self._joint_force_on(end)
            specs = self._on[end]
            if len(specs) == 1 and not uncertain:
                return total
            unexplained = total - uncertain - sum(self._last_force(other, substep) for other in specs)
            estimates.append(max(unexplained, 0.0) / len(specs))
        return min(earlier, joint.force) + min(estimates)

    def _joint_force_on(self, solid: Solid) -> tuple[float, float]:
        """The newtons that all of its joints put on a body, and how much of that may really be friction."""
        engine, uncertain = self._engine, 0.0
        velocity = vectors.scaled(
            engine.state.velocity[solid.slot].tolist(), 1 / max(1 - solid.linear_damping * self._dt, 1e-3)
        )
        impulse = vectors.scaled(vectors.sub(velocity, self._unjointed[solid]), solid.mass.mass)
        ratio = float(engine.table["mass_ratio"][solid.slot]) * self._zoom
        reach = engine.world.integration_parameters.prediction_distance()
        for collider in engine.bodies[solid][1].colliders:
            for pair in engine.world.narrow_phase.contact_pairs_with(collider):
                push = tuple(pair.total_impulse())
                # A point that has parted may still show its last impulse.
                points = (point for manifold in pair.manifolds for point in manifold.points)
                uncertain += sum(point.impulse for point in points if point.dist > reach) / ratio
                first, second = engine.world.colliders[pair.collider1], engine.world.colliders[pair.collider2]
                impulse = vectors.add_scaled(impulse, push, (1 if pair.collider1 == collider else -1) / ratio)
                uncertain += (0.1 + 1.5 * math.sqrt(first.friction * second.friction)) * vectors.length(push) / ratio
        return math.hypot(*vectors.times(impulse, solid.freedom.moves)) / self._dt, uncertain / self._dt

    def _last_force(self, spec: JointDef, substep: float) -> float:
        joint, impulse = self._joints[spec], ZERO
        for native in (self._native[handle] for handle in joint.handles):
            parts = ((native.data.limits(axis), native.data.motor(axis)) for _, axis in _LINEAR)
            own = [sum(part.impulse for part in pair if part) for pair in parts]
            impulse = vectors.add(impulse, vectors.add(own, native.impulses))
        return vectors.length(impulse) / (substep * joint.ratio)

    def effort(self, spec: JointDef) -> float:
        joint = self._joints[spec]
        motor = self._native[joint.handles[0]].data.motor(_free_axis(spec))
        return abs(motor.impulse) / (self._substep(spec) * joint.drive) if motor else 0.0

    def _substep(self, spec: JointDef) -> float:
        """That of its island. The gauge is a faint motor that always pushes its hardest, so its impulse tells."""
        gauge = self._native[self._joints[spec].handles[-1]].data.motor(_AXIS.ANG_X)
        return abs(gauge.impulse) / _FAINT if gauge and gauge.impulse else self._dt / SUBSTEPS

    def _offset_motor(self, spec: JointDef, offset: float) -> None:
        assert spec.motor is not None
        native = self._native[self._joints[spec].handles[0]].data
        native.set_motor_velocity(_AXIS.ANG_X, spec.motor.velocity + offset, _RIGID)

    def _steer(self, spec: JointDef) -> None:
        """Slows a motor as it nears a limit, which it would otherwise overrun and then fight."""
        assert spec.motor is not None
        rate = spec.motor.velocity
        if spec.limits and spec.type != "slider":
            a, b = self._engine.joint_frames(spec)
            position = math.dist(a[:3], b[:3])
            if spec.type == "hinge":
                x, _, _, w = vectors.multiply(vectors.inverse(b[3:]), a[3:])
                position = math.remainder(2 * math.atan2(x, w) - _middle(spec), math.tau) + _middle(spec)
            low, high = ((limit - position) / self._dt for limit in spec.limits)
            rate = min(max(rate, low), high) * self._joints[spec].unit
            self._native[self._joints[spec].handles[0]].data.set_motor_velocity(_free_axis(spec), rate, _RIGID)
        # However slowly a motor runs, it must not be put to sleep.
        if not spec.limits:
            for end in spec.dynamic_ends:
                self._engine.wake(end)

    def _switch_strut(self, spec: JointDef, joint: _Joint, strut: rp.ImpulseJointHandle) -> None:
        assert spec.limits is not None
        a, b = (frame[:3] for frame in self._engine.joint_frames(spec))
        for_a, for_b = (end.velocity_at(point) if end else ZERO for end, point in ((spec.a, a), (spec.b, b)))
        ahead = vectors.add_scaled(vectors.sub(a, b), vectors.sub(for_a, for_b), self._dt)
        native = self._native[strut].data
        motor = native.motor(_AXIS.LIN_X)
        pulling = joint.strut_on and motor is not None and motor.impulse > 0
        needed = not pulling and vectors.length(ahead) < spec.limits[0] * (1.001 if joint.strut_on else 1)
        if needed != joint.strut_on:
            joint.strut_on = needed
            native.set_motor_max_force(_AXIS.LIN_X, _LARGEST * needed)

    def _describe(self, spec: JointDef, locked: rp.JointAxesMask) -> rp.GenericJoint:
        joint, middle = rp.GenericJoint(locked), _middle(spec)
        turned = vectors.multiply(spec.frame_b[3:], vectors.quat_from_turn((middle, 0.0, 0.0)))
        joint.local_frame1 = isometry((*spec.frame_b[:3], *turned), self._zoom)
        joint.local_frame2 = isometry(spec.frame_a, self._zoom)
        joint.contacts_enabled = spec.collide
        if spec.type == "distance":
            joint.coupled_axes = _AXES.LIN_AXES
        return joint

    def _body(self, solid: Solid | None) -> rp.RigidBodyHandle:
        if solid is not None:
            return self._engine.bodies[solid][0]
        if self._ground is None:
            self._ground = self._engine.world.add_body(rp.RigidBody.fixed(), [])
        return self._ground


def _mobility(solid: Solid | None, frame: Pose) -> float:
    """The most speed that a unit of impulse gives a body at its pivot."""
    if solid is None or not solid.dynamic:
        return 0.0
    return 1 / solid.mass.mass + math.dist(frame[:3], solid.mass.centre) ** 2 / min(solid.mass.inertia)


def _free_axis(spec: JointDef) -> rp.JointAxis:
    return _AXIS.ANG_X if spec.type == "hinge" else _AXIS.LIN_X


def _middle(spec: JointDef) -> float:
    """Rapier's angles end at half a turn each way, so a hinge counts them from the middle of its range."""
    return sum(spec.limits) / 2 if spec.limits and spec.type == "hinge" else 0.0

"""Every joint is one of Rapier's generic ones, with a second where two things act on one axis."""

import math
from dataclasses import dataclass

import rapier3d as rp

from jostle.components.spatial import ZERO, Pose, Vec
from jostle.systems.base import vectors
from jostle.systems.physics.backend import JointBackend, JointDef
from jostle.systems.physics.backends.rapier.engine import RapierEngine
from jostle.systems.physics.backends.rapier.natives import isometry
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
_RIGID = 1e7
"""A motor with this much damping for each kilogram gives nothing."""
_EXTRA_ITERATIONS = 15
"""Without them a motor creeps under load, and a chain stretches."""
_LARGEST = 1e30


@dataclass(slots=True)
class _Joint:
    handles: list[rp.ImpulseJointHandle]
    """The joint itself, which has the limits and the motor, comes first."""
    ratio: float
    """Native mass over the game's."""
    strut: rp.ImpulseJointHandle | None = None
    """Rapier limits only the longest distance. This stiff motor, switched on when needed, keeps the shortest."""
    propped: bool = False


class RapierJoints(JointBackend):
    def __init__(self, engine: RapierEngine) -> None:
        self._engine, self._native = engine, engine.world.impulse_joints
        self._joints: dict[JointDef, _Joint] = {}
        self._strutted: dict[JointDef, _Joint] = {}
        self._driven: dict[JointDef, None] = {}
        self._breakable: dict[JointDef, None] = {}
        self._on: dict[Solid, list[JointDef]] = {}
        self._unjointed: dict[Solid, Vec] = {}
        """The velocity that a body would have after the step, if nothing held or touched it."""
        self._ground: rp.RigidBodyHandle | None = None
        self._dt = 1 / engine.settings.rate
        engine.world.integration_parameters.warmstart_joints = True

    def add(self, link: JointDef) -> None:
        ends = _moving_ends(link)
        joint = self._joints[link] = _Joint([], float(min(self._engine.table["mass_ratio"][end.slot] for end in ends)))
        for end in ends:
            self._on.setdefault(end, []).append(link)
            self._engine.bodies[end][1].additional_pgs_iterations = _EXTRA_ITERATIONS
        axis, middle = _free_axis(link), _middle(link)
        main = self._describe(link, (_LOCKED_IN_PLANE if link.planar else _LOCKED)[link.type])
        if link.limits and link.type == "cone":
            main.coupled_axes = _AXES.ANG_Y | _AXES.ANG_Z
            main.set_limits(_AXIS.ANG_Y, -link.limits[1], link.limits[1])
        elif link.limits:
            main.set_limits(axis, link.limits[0] - middle, link.limits[1] - middle)
        described = [main]
        if link.spring:
            spring = self._describe(link, _AXES.empty()) if link.motor else main
            stiffness, damping, rest = link.spring
            spring.set_motor(axis, rest - middle, 0.0, stiffness * joint.ratio, damping * joint.ratio)
            spring.set_motor_model(axis, rp.MotorModel.FORCE_BASED)
            described += [spring] if link.motor else []
            if not (stiffness or damping):
                spring.set_motor_max_force(axis, 0.0)
        if link.type == "distance" and link.limits and link.limits[0] > 0:
            strut = self._describe(link, _AXES.empty())
            strut.set_motor(axis, link.limits[0], 0.0, _RIGID / self._dt, _RIGID)
            described.append(strut)
        joint.handles = [self._native.insert(self._body(link.b), self._body(link.a), each) for each in described]
        if link.type == "distance" and link.limits and 0 < link.limits[0] < link.limits[1]:
            joint.strut, joint.propped, self._strutted[link] = joint.handles[-1], True, joint
        if link.breakable:
            self._breakable[link] = None
        if link.motor:
            self.drive(link)

    def remove(self, link: JointDef) -> None:
        for handle in self._joints.pop(link).handles:
            self._native.remove(handle)
        for members in (self._strutted, self._driven, self._breakable):
            members.pop(link, None)
        for end in _moving_ends(link):
            self._on[end].remove(link)
            if not self._on[end]:
                del self._on[end]
                self._engine.bodies[end][1].additional_pgs_iterations = 0

    def drive(self, link: JointDef) -> None:
        assert link.motor is not None
        joint, axis = self._joints[link], _free_axis(link)
        native = self._native[joint.handles[0]].data
        native.set_motor_velocity(axis, link.motor.velocity, _RIGID)
        native.set_motor_max_force(axis, min(link.motor.max_force * joint.ratio, _LARGEST))
        self._driven.pop(link, None)
        if link.motor.velocity:
            self._driven[link] = None

    def prepare(self, dt: float) -> None:
        state, self._dt = self._engine.state, dt
        for link in self._driven:
            self._steer(link)
        for link, joint in self._strutted.items():
            if joint.strut is not None and any(state.awake[end.slot] for end in _moving_ends(link)):
                self._prop(link, joint, joint.strut)
        self._unjointed = {}
        for end in (end for link in self._breakable for end in _moving_ends(link)):
            velocity = vectors.add_scaled(
                state.velocity[end.slot].tolist(), self._engine.settings.gravity, end.gravity_factor * dt
            )
            self._unjointed[end] = vectors.add_scaled(velocity, state.force[end.slot].tolist(), dt / end.mass.mass)

    def force(self, link: JointDef) -> float:
        """Rapier tells only of the last substep, and a blow is over by then. The bodies' momentum tells the rest."""
        ends = _moving_ends(link)
        if not any(self._engine.state.awake[end.slot] for end in ends):
            return 0.0
        estimates = []
        for end in ends:
            total, doubt = self._pull_on(end)
            links = self._on[end]
            if len(links) == 1 and not doubt:
                return total
            unexplained = total - doubt - sum(map(self._last_force, links))
            estimates.append(max(unexplained, 0.0) / len(links))
        return self._last_force(link) + min(estimates)

    def _pull_on(self, solid: Solid) -> tuple[float, float]:
        """The newtons that all of its joints put on a body, and how much of that may really be friction."""
        engine, doubt = self._engine, 0.0
        velocity = vectors.scaled(
            engine.state.velocity[solid.slot].tolist(), 1 / max(1 - solid.linear_damping * self._dt, 1e-3)
        )
        impulse = vectors.scaled(vectors.sub(velocity, self._unjointed[solid]), solid.mass.mass)
        ratio = float(engine.table["mass_ratio"][solid.slot])
        reach = engine.world.integration_parameters.prediction_distance()
        for collider in engine.bodies[solid][1].colliders:
            for pair in engine.world.narrow_phase.contact_pairs_with(collider):
                push = tuple(pair.total_impulse())
                # A point that has parted may still show its last impulse.
                points = (point for manifold in pair.manifolds for point in manifold.points)
                doubt += sum(point.impulse for point in points if point.dist > reach) / ratio
                first, second = engine.world.colliders[pair.collider1], engine.world.colliders[pair.collider2]
                impulse = vectors.add_scaled(impulse, push, (1 if pair.collider1 == collider else -1) / ratio)
                doubt += (0.1 + 1.5 * math.sqrt(first.friction * second.friction)) * vectors.length(push) / ratio
        return math.hypot(*impulse[: 2 if solid.lock_2d else 3]) / self._dt, doubt / self._dt

    def _last_force(self, link: JointDef) -> float:
        joint, along, across = self._joints[link], 0.0, 0.0
        for native in (self._native[handle] for handle in joint.handles):
            across += math.hypot(*native.impulses[:3])
            if link.type in ("slider", "distance"):
                along += sum(
                    part.impulse for part in (native.data.limits(_AXIS.LIN_X), native.data.motor(_AXIS.LIN_X)) if part
                )
        substeps = self._engine.world.integration_parameters.num_solver_iterations
        return math.hypot(along, across) * substeps / (self._dt * joint.ratio)

    def _steer(self, link: JointDef) -> None:
        """Slows a motor as it nears a limit, which it would otherwise overrun and then fight."""
        assert link.motor is not None
        rate = link.motor.velocity
        if link.limits and link.type != "slider":
            a, b = self._frames(link)
            position = math.dist(a[:3], b[:3])
            if link.type == "hinge":
                x, _, _, w = vectors.multiply(vectors.inverse(b[3:]), a[3:])
                position = math.remainder(2 * math.atan2(x, w) - _middle(link), math.tau) + _middle(link)
            low, high = ((limit - position) / self._dt for limit in link.limits)
            rate = min(max(rate, low), high)
            self._native[self._joints[link].handles[0]].data.set_motor_velocity(_free_axis(link), rate, _RIGID)
        # However slowly a motor runs, it must not be put to sleep.
        if not link.limits:
            for end in _moving_ends(link):
                self._engine.wake(end)

    def _prop(self, link: JointDef, joint: _Joint, strut: rp.ImpulseJointHandle) -> None:
        assert link.limits is not None
        a, b = (frame[:3] for frame in self._frames(link))
        for_a, for_b = (end.velocity_at(point) if end else ZERO for end, point in ((link.a, a), (link.b, b)))
        ahead = vectors.add_scaled(vectors.sub(a, b), vectors.sub(for_a, for_b), self._dt)
        native = self._native[strut].data
        motor = native.motor(_AXIS.LIN_X)
        pulling = joint.propped and motor is not None and motor.impulse > 0
        needed = not pulling and vectors.length(ahead) < link.limits[0] * (1.001 if joint.propped else 1)
        if needed != joint.propped:
            joint.propped = needed
            native.set_motor_max_force(_AXIS.LIN_X, _LARGEST * needed)

    def _frames(self, link: JointDef) -> tuple[Pose, Pose]:
        a, b = (
            vectors.compose(self._engine.start_pose(end), frame) if end else frame
            for end, frame in ((link.a, link.frame_a), (link.b, link.frame_b))
        )
        return a, b

    def _describe(self, link: JointDef, locked: rp.JointAxesMask) -> rp.GenericJoint:
        joint, middle = rp.GenericJoint(locked), _middle(link)
        turned = vectors.multiply(link.frame_b[3:], vectors.quat_from_turn((middle, 0.0, 0.0)))
        joint.local_frame1, joint.local_frame2 = isometry((*link.frame_b[:3], *turned)), isometry(link.frame_a)
        joint.contacts_enabled = link.collide
        if link.type == "distance":
            joint.coupled_axes = _AXES.LIN_AXES
        return joint

    def _body(self, solid: Solid | None) -> rp.RigidBodyHandle:
        if solid is not None:
            return self._engine.bodies[solid][0]
        if self._ground is None:
            self._ground = self._engine.world.add_body(rp.RigidBody.fixed(), [])
        return self._ground


def _moving_ends(link: JointDef) -> list[Solid]:
    return [end for end in (link.a, link.b) if end is not None and end.dynamic]


def _free_axis(link: JointDef) -> rp.JointAxis:
    return _AXIS.ANG_X if link.type == "hinge" else _AXIS.LIN_X


def _middle(link: JointDef) -> float:
    """Rapier's angles end at half a turn each way, so a hinge counts them from the middle of its range."""
    return sum(link.limits) / 2 if link.limits and link.type == "hinge" else 0.0

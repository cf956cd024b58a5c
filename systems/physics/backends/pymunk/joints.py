"""Joints in the plane, each built of a few pymunk constraints."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import pymunk

from jostle.components.spatial import Pose, Vec
from jostle.systems.base import vectors
from jostle.systems.physics.backend import JointBackend, JointDef
from jostle.systems.physics.backends.pymunk.engine import PymunkEngine
from jostle.systems.physics.backends.pymunk.outlines import Point
from jostle.systems.physics.backends.pymunk.solver import substeps_in
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.tolerances import JOINT_RECOVERY_SPEED

_FAR = 1e7
"""A slider is two rods this long, along its axis and across it. pymunk's groove drifts under an off-centre load."""
_SETTLED = 1e-4
_AT_LIMIT = 0.05
"""A joint that this speed would take to its limit within a substep rests there."""
_KEPT_ERROR = 0.8
"""The share of a joint's error that a substep leaves."""


class _End(NamedTuple):
    body: pymunk.Body
    anchor: Point
    axis: Vec
    """In the body's frame."""
    z: float
    frame: Pose
    """In the body's frame; only its rotation counts."""

    def inverse_mass(self) -> tuple[float, float]:
        """The inverse of its mass, and of its moment about the anchor."""
        if self.body.body_type != pymunk.Body.DYNAMIC:
            return 0.0, 0.0
        mass = self.body.mass
        return 1 / mass, 1 / (self.body.moment + mass * (self.anchor[0] ** 2 + self.anchor[1] ** 2))


class _Coordinate(ABC):
    """The one way in which a joint moves, as a coordinate that limits, a motor and a spring act on."""

    motor_constraint: pymunk.Constraint
    """Holds the coordinate's rate, within its `max_force`."""

    @abstractmethod
    def measure(self) -> tuple[float, float]:
        """The coordinate and its rate."""

    @abstractmethod
    def aim(self, rate: float) -> None: ...


class _Angle(_Coordinate):
    """The angle of a less that of b."""

    def __init__(self, a: _End, b: _End) -> None:
        self._a, self._b = a.body, b.body
        self.motor_constraint = self._motor = pymunk.SimpleMotor(a.body, b.body, 0.0)

    def measure(self) -> tuple[float, float]:
        return self._a.angle - self._b.angle, self._a.angular_velocity - self._b.angular_velocity

    def aim(self, rate: float) -> None:
        self._motor.rate = rate


class _Distance(_Coordinate):
    """The distance between two anchors. pymunk has no linear motor, but a rod corrects its length at a set speed."""

    def __init__(self, a: _End, b: _End) -> None:
        self._a, self._b = a, b
        self.motor_constraint = self._rod = pymunk.PinJoint(a.body, b.body, a.anchor, b.anchor)
        self._rod.max_bias = self._rod.error_bias = 0.0

    def measure(self) -> tuple[float, float]:
        a, b = self._a, self._b
        way, length = (a.body.local_to_world(a.anchor) - b.body.local_to_world(b.anchor)).normalized_and_length()
        return length, way.dot(a.body.velocity_at_local_point(a.anchor) - b.body.velocity_at_local_point(b.anchor))

    def aim(self, rate: float) -> None:
        self._rod.distance, self._rod.max_bias = math.copysign(1e30, rate), abs(rate)


class _Joint:
    def __init__(self, spec: JointDef, a: _End, b: _End, engine: PymunkEngine) -> None:
        self.spec, self._engine = spec, engine
        self.holding: list[pymunk.Constraint] = []
        """Those that carry a force and not a torque."""
        self.others: list[pymunk.Constraint] = []
        self.impulse = 0.0
        self.coordinate: _Coordinate | None = None
        self._limits: tuple[float, float] | None = None
        self._spring = 0.0, 0.0
        """The acceleration that it gives for each unit from its rest, and that rest."""
        self._sign = 1.0
        self._aimed: tuple[float, float] | None = None
        if spec.type == "distance":
            rise = a.z - b.z
            self._along(a, b, lambda length: math.sqrt(max(max(length, 0.0) ** 2 - rise * rise, 0.0)))
            return
        _, _, z, w = vectors.multiply(a.frame[3:], vectors.inverse(b.frame[3:]))
        # The angle between the bodies as authored, counted from the turn that they are on now.
        middle = sum(spec.limits) / 2 * a.axis[2] if spec.limits else 0.0
        now = a.body.angle - b.body.angle
        authored = now - middle - math.remainder(now - middle + 2 * math.atan2(z, w), math.tau)
        if spec.type in ("fixed", "slider"):
            self._guide(a, b)
        else:
            self.holding.append(pymunk.PivotJoint(a.body, b.body, a.anchor, b.anchor))
        if a.inverse_mass()[1] + b.inverse_mass()[1] > 0:
            self._about(a, b, authored)

    def steer(self, *_: object) -> None:
        """pymunk's limits act only once they are passed, so the motor stops a fast joint right at them."""
        assert self.coordinate is not None
        motor = self.spec.motor
        rate, force = (motor.velocity * self._sign, min(motor.max_force, self.spec.stall)) if motor else (0.0, 0.0)
        if self._limits:
            position, speed = self.coordinate.measure()
            low, high = ((limit - position) / self._engine.substep for limit in self._limits)
            sprung = speed + self._spring[0] * self._engine.substep * (self._spring[1] - position)
            room = high if sprung > 0 else -low
            if 0 <= room < _AT_LIMIT and abs(speed) < _AT_LIMIT < abs(sprung):
                # The spring acts after this, and would throw the joint through a limit that is not yet holding.
                speed, low, high = sprung, low - 10 * _SETTLED, high + 10 * _SETTLED
            low, high = min(low, 0.0), max(high, 0.0)
            rate = min(max(rate, low), high)
            # A motor that pulls away from the limit keeps its say, or a spring could pin the joint there.
            if not low - _SETTLED < speed < high + _SETTLED and not (force and rate * speed < 0):
                rate, force = (low if speed < 0 else high), math.inf
            rate = rate if abs(rate) > _SETTLED else 0.0
        force = min(force, self.spec.strength) if isinstance(self.coordinate, _Distance) else force
        # Setting either one wakes the bodies.
        if self._aimed != (rate, force):
            self._aimed, self.coordinate.motor_constraint.max_force = (rate, force), force
            self.coordinate.aim(rate)

    def _guide(self, a: _End, b: _End) -> None:
        """Neither body turns on the other, so any anchor would do. The nimbler body's centre converges best."""
        rider, track, way = (b, a, -1) if b.body.moment < a.body.moment or not a.inverse_mass()[0] else (a, b, 1)
        shift = vectors.rotate(track.frame[3:], vectors.unrotate(rider.frame[3:], (*rider.anchor, 0.0)))
        x, y = track.anchor[0] - shift[0], track.anchor[1] - shift[1]
        if self.spec.type == "fixed":
            self.holding.append(pymunk.PivotJoint(rider.body, track.body, (0, 0), (x, y)))
            return
        along_x, along_y, _ = vectors.scaled(track.axis, way * _FAR)
        rail = pymunk.PinJoint(rider.body, track.body, (0, 0), (x - along_y, y + along_x))
        rail.distance = math.hypot(along_x, along_y)
        self.holding.append(rail)
        behind = track._replace(anchor=(x - along_x, y - along_y))
        self._along(rider._replace(anchor=(0.0, 0.0)), behind, lambda travel: rail.distance + travel)

    def _about(self, a: _End, b: _End, authored: float) -> None:
        spec = self.spec
        if spec.type in ("fixed", "slider"):
            self.others.append(pymunk.GearJoint(b.body, a.body, authored, 1.0))
            return
        self._sign = math.copysign(1, b.axis[2])
        if spec.limits:
            low, high = sorted(authored + self._sign * limit for limit in spec.limits)
            self._limits = low, high
            self.others.append(pymunk.RotaryLimitJoint(b.body, a.body, low, high))
        if spec.spring:
            rest = authored + self._sign * spec.spring.rest
            stiffness = self._fit_spring(spec.spring.stiffness, rest, a.inverse_mass()[1] + b.inverse_mass()[1])
            self.others.append(pymunk.DampedRotarySpring(a.body, b.body, rest, stiffness, spec.spring.damping))
        self._add_motor(_Angle, a, b, self.others)

    def _along(self, a: _End, b: _End, length_at: Callable[[float], float]) -> None:
        spec, ends = self.spec, (a.body, b.body, a.anchor, b.anchor)
        if spec.limits:
            low, high = map(length_at, spec.limits)
            if low == high:
                rod = pymunk.PinJoint(*ends)
                rod.distance = low
                self.holding.append(rod)
                return
            self._limits = low, high
            self.holding.append(pymunk.SlideJoint(*ends, low, high))
        if spec.spring:
            inverse_mass = a.inverse_mass()[0] + b.inverse_mass()[0]
            for end in (a, b) if spec.type == "distance" else ():
                inverse_mass += math.hypot(*end.anchor) ** 2 / end.body.moment
            rest = length_at(spec.spring.rest)
            stiffness = self._fit_spring(spec.spring.stiffness, rest, inverse_mass)
            self.holding.append(pymunk.DampedSpring(*ends, rest, stiffness, spec.spring.damping))
        self._add_motor(_Distance, a, b, self.holding)

    def _add_motor(
        self, coordinate: Callable[[_End, _End], _Coordinate], a: _End, b: _End, among: list[pymunk.Constraint]
    ) -> None:
        if self.spec.motor or self._limits:
            self.coordinate = coordinate(a, b)
            self.coordinate.motor_constraint.pre_solve = self.steer
            # The limit comes after it, and so has the last word.
            among.insert(0, self.coordinate.motor_constraint)

    def _fit_spring(self, stiffness: float, rest: float, inverse_mass: float) -> float:
        """pymunk's springs are explicit, so one that is faster than a substep would explode."""
        stiffness = min(stiffness, 1 / (inverse_mass * _longest_substep(self._engine) ** 2))
        self._spring = stiffness * inverse_mass, rest
        return stiffness


def _longest_substep(engine: PymunkEngine) -> float:
    return 1 / engine.settings.rate / substeps_in(1 / engine.settings.rate)


class PymunkJoints(JointBackend):
    lacks = frozenset({"joints out of the plane"})

    def __init__(self, engine: PymunkEngine) -> None:
        self._engine = engine
        self._joints: dict[JointDef, _Joint] = {}
        self._breakable: dict[JointDef, _Joint] = {}
        self._driven: dict[JointDef, None] = {}
        engine.after_substep = self._sum_impulses

    def add(self, spec: JointDef) -> None:
        a, b = self._end(spec.a, spec.frame_a), self._end(spec.b, spec.frame_b)
        joint = self._joints[spec] = _Joint(spec, a, b, self._engine)
        for constraint in (*joint.others, *joint.holding):
            constraint.collide_bodies = spec.collide
            constraint.max_force = spec.strength if constraint in joint.holding else math.inf
            if constraint.error_bias:
                constraint.max_bias = JOINT_RECOVERY_SPEED / self._engine.settings.scale
                constraint.error_bias = max(_KEPT_ERROR ** (1 / _longest_substep(self._engine)), 1e-300)
            self._engine.space.add(constraint)
        if spec.strength < math.inf:
            self._breakable[spec] = joint
        self.drive(spec)

    def remove(self, spec: JointDef) -> None:
        joint = self._joints.pop(spec)
        self._breakable.pop(spec, None)
        self._driven.pop(spec, None)
        for constraint in (*joint.others, *joint.holding):
            self._engine.space.remove(constraint)
            constraint.pre_solve = None

    def drive(self, spec: JointDef) -> None:
        self._driven.pop(spec, None)
        if spec.motor and spec.motor.velocity and not spec.limits:
            self._driven[spec] = None

    def prepare(self, dt: float) -> None:
        for joint in self._breakable.values():
            joint.impulse = 0.0
        # However slowly a motor runs, it must not be put to sleep.
        for spec in self._driven:
            for end in spec.ends:
                self._engine.wake(end)

    def force(self, spec: JointDef) -> float:
        return self._breakable[spec].impulse / (self._engine.substep * self._engine.substeps)

    def effort(self, spec: JointDef) -> float:
        coordinate = self._joints[spec].coordinate
        return coordinate.motor_constraint.impulse / self._engine.substep if coordinate else 0.0

    def _sum_impulses(self) -> None:
        for joint in self._breakable.values():
            joint.impulse += math.hypot(*(constraint.impulse for constraint in joint.holding))

    def _end(self, solid: Solid | None, frame: Pose) -> _End:
        if solid is None:
            body, anchor, z = self._engine.space.static_body, frame[:2], frame[2]
        else:
            body2d = self._engine.ready_for_joint(solid)
            body, anchor = body2d.body, body2d.local(frame)
            frame = vectors.compose((0.0, 0.0, body2d.z, *body2d.tilt), frame)
            z = frame[2]
        return _End(body, anchor, vectors.rotate(frame[3:], (1.0, 0.0, 0.0)), z, frame)

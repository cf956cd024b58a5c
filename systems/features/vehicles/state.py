"""One vehicle: its driver's input, its wheels, and its step."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from jostle.components import Vehicle
from jostle.components.limits import MAX_MAGNITUDE
from jostle.components.spatial import ZERO, Pose, Vec
from jostle.systems.base import vectors
from jostle.systems.features.vehicles.ground import Ground, Road
from jostle.systems.features.vehicles.layout import Layout, WheelMount
from jostle.systems.features.vehicles.solver import Chassis, ContactPatch, Disturbance, Row, solve
from jostle.systems.geometry.placed import Bounds
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.surfaces import mobility
from jostle.systems.physics.system import Physics

_REVERSE = 0.4
_FADE = 0.25
"""The engine's force fades over this last share of the top speed."""
_COASTING = 0.04
"""With no throttle, the share of its weight that slows a vehicle."""
_SETTLED = 0.05
_STEERED_SLIP, _FIXED_SLIP = 0.08, 0.04
_STEERED_GRIP = 0.85
"""Steered tires slip at a wider angle, in radians, and let go first. So a turn too fast runs wide and does not spin."""


class DriverInput(NamedTuple):
    forward: float = 0.0
    right: float = 0.0
    brake: float = 0.0
    handbrake: float = 0.0


@dataclass(slots=True)
class _WheelState:
    rise: float = 0.0
    """Above its position at rest."""
    steer: float = 0.0
    """Radians to the right."""
    angle: float = 0.0
    spin: float = 0.0
    impulses: Vec = ZERO


class _Tire(NamedTuple):
    """A wheel that is on the ground."""

    mount: WheelMount
    wheel: _WheelState
    road: Road
    patch: ContactPatch


@dataclass
class VehicleState:
    input: DriverInput = field(default_factory=DriverInput)
    steering: float = 0.0
    disturbance: Disturbance = field(default_factory=Disturbance)
    wheels: list[_WheelState] = field(default_factory=list)
    running: bool = field(default=False, compare=False)
    """Whether it is enabled and has a chassis."""
    parked_on: object = field(default=None, compare=False)
    """The input and the ground as they were when its wheels were last worked out."""

    def fit(self, solid: Solid, vehicle: Vehicle, layout: Layout) -> None:
        self.solid, self._vehicle, self._layout, self.running = solid, vehicle, layout, True
        self.parked_on = None
        if len(self.wheels) != len(layout.mounts):
            self.wheels = [_WheelState() for _ in layout.mounts]

    def stop(self) -> None:
        self.input, self.steering, self.disturbance = DriverInput(), 0.0, Disturbance()
        self.wheels = [_WheelState() for _ in self.wheels]

    def wheel_poses(self) -> list[tuple[Pose, float, float]]:
        """Each one's pose in the chassis's frame, its radius and its width."""
        found = []
        for mount, wheel in zip(self._layout.mounts, self.wheels, strict=True):
            steered, rolled = vectors.quat_from_turn((0, -wheel.steer, 0)), vectors.quat_from_turn((-wheel.angle, 0, 0))
            place = vectors.add(mount.position, (0.0, max(wheel.rise, -mount.travel / 2), 0.0))
            found.append(((*place, *vectors.multiply(steered, rolled)), mount.radius, mount.width))
        return found

    def step(self, physics: Physics, dt: float) -> None:
        solid, layout, state = self.solid, self._layout, physics.world.state
        supports = physics.dynamics.supports
        ground = Ground(physics, solid, self._reach(dt))
        seen = self.input, [(other, other.node.pose) for other in ground.solids]
        parked, self.parked_on = seen == self.parked_on, seen
        if supports.resting[solid.slot]:
            if parked:
                return
            supports.release(np.array([solid.slot]))
        chassis = Chassis(solid, vectors.scaled(physics.world.physics.gravity, solid.gravity_factor), dt)
        self.disturbance.add_to(chassis)
        fall = max(0.0, -chassis.frame.direction_in(vectors.scaled(chassis.velocity, dt))[1])
        roads: list[Road | None] = []
        for mount, wheel in zip(layout.mounts, self.wheels, strict=True):
            wheel.rise, road = -mount.travel, None
            if ground.solids:
                grip = self._vehicle.tire_friction
                wheel.rise, road = ground.lower(chassis.frame, mount, wheel.steer, fall, grip)
            roads.append(road)
        self._steer(chassis, [road for road in roads if road])
        rolling = []
        for mount, wheel, road in zip(layout.mounts, self.wheels, roads, strict=True):
            if road:
                sharing = road.solid.dynamic and sum(other is not None and other.solid is road.solid for other in roads)
                rolling.append(_Tire(mount, wheel, road, self._patch(chassis, mount, wheel, road, sharing)))
            else:
                wheel.impulses, wheel.spin = ZERO, 0.0 if self.input.brake else wheel.spin
            wheel.angle = (wheel.angle + wheel.spin * dt) % math.tau
        _warm_start(rolling)
        solve([tire.patch for tire in rolling])
        self.disturbance.note(chassis)
        if rolling:
            parked &= not self.input.forward and self.steering == self.input.right
            self._apply(physics, rolling, dt, parked=parked)
        elif self._vehicle.air_damping and state.awake[solid.slot]:
            self._damp_in_air(physics, chassis)

    def _damp_in_air(self, physics: Physics, chassis: Chassis) -> None:
        frame = chassis.frame
        pitch, yaw, roll = frame.direction_in((chassis.start[3], chassis.start[4], chassis.start[5]))
        # Setting a velocity wakes a body, and one that lies on its roof should sleep.
        if math.hypot(pitch, roll) > _SETTLED:
            kept = math.exp(-self._vehicle.air_damping * chassis.dt)
            physics.motions.set_velocity(self.solid.node, angular=frame.direction_out((pitch * kept, yaw, roll * kept)))

    def _apply(self, physics: Physics, rolling: list[_Tire], dt: float, *, parked: bool) -> None:
        # A force cancels gravity all through a step, however an engine divides it. A bump stop must act at once.
        instant = any(tire.patch.bottomed for tire in rolling)
        rate = 1.0 if instant else 1 / dt
        rows = [row for *_, patch in rolling for row in (patch.up, patch.ahead, patch.across)]
        pushes = np.array([row.axis for row in rows]) * [[row.impulse * rate] for row in rows]
        for index, (mount, wheel, road, patch) in enumerate(rolling):
            wheel.impulses = (patch.up.impulse, patch.ahead.impulse, patch.across.impulse)
            wheel.spin = patch.ahead.speed() / mount.radius * (1 - patch.lock)
            parked &= not road.solid.dynamic and not any(road.velocity)
            if road.solid.dynamic:
                push = pushes[3 * index : 3 * index + 3].sum(axis=0).tolist()
                physics.motions.push(
                    road.solid.node, _bounded(vectors.negated(push)), ZERO, road.point, instant=instant
                )
        x, y, z, about_x, about_y, about_z = pushes.sum(axis=0).tolist()
        force, torque = _bounded((x, y, z)), _bounded((about_x, about_y, about_z))
        if parked and not instant and vectors.length(self.solid.velocity_at(road.point)) * dt < _SETTLED * mount.radius:
            physics.dynamics.supports.bear(np.array([self.solid.slot]), np.array([force + torque]))
        else:
            physics.motions.push(self.solid.node, force, torque, instant=instant)

    def _reach(self, dt: float) -> Bounds:
        """A box around all that its wheels can touch in this step."""
        solid, layout = self.solid, self._layout
        speed = vectors.length(solid.node.world.state.velocity[solid.slot].tolist())
        (x, y, z), room = solid.node.pose[:3], layout.reach + 2 * speed * dt
        return (x - room, y - room, z - room), (x + room, y + room, z + room)

    def _steer(self, chassis: Chassis, roads: list[Road]) -> None:
        """Full lock is the tightest turn that the tires can hold at this speed."""
        vehicle, layout, frame = self._vehicle, self._layout, chassis.frame
        most = chassis.dt / vehicle.steer_time if vehicle.steer_time else 2.0
        self.steering += min(most, max(-most, self.input.right - self.steering))
        lock = math.radians(vehicle.max_steer)
        if roads and self.steering and not self.input.handbrake:
            over_road = vectors.sub(chassis.velocity_at(frame.position), roads[0].velocity)
            speed = frame.direction_in(over_road)[2]
            grip = _STEERED_GRIP * chassis.gravity * sum(road.friction for road in roads) / len(roads)
            lock = min(lock, math.atan2(layout.wheelbase * grip, speed * speed) + (_STEERED_SLIP - _FIXED_SLIP) / 2)
        curvature = math.tan(lock * self.steering) / layout.wheelbase
        for mount, wheel in zip(layout.mounts, self.wheels, strict=True):
            # Every axle points at one centre, or the tires would fight each other.
            x, z = mount.position[0] - layout.pivot[0], layout.pivot[1] - mount.position[2]
            wheel.steer = math.atan2(z * curvature, 1 - x * curvature) if mount.steers else 0.0

    def _patch(self, chassis: Chassis, mount: WheelMount, wheel: _WheelState, road: Road, count: int) -> ContactPatch:
        """`count` is how many wheels stand on the same solid, if that is dynamic."""
        vehicle, layout, (forward, _, brake, handbrake) = self._vehicle, self._layout, self.input
        normal, velocity, dt = road.normal, road.velocity, chassis.dt
        axle = chassis.frame.direction_out((math.cos(wheel.steer), 0.0, math.sin(wheel.steer)))
        ahead = vectors.unit(vectors.cross(normal, axle))
        across = vectors.cross(ahead, normal)
        height = vectors.dot(vectors.sub(chassis.centre, road.point), normal)

        def row(direction: Vec, lift: float) -> Row:
            # Pushing nearer to the height of the centre of mass is what keeps a tall chassis on its wheels.
            point = vectors.add_scaled(road.point, normal, lift) if lift > 0 else road.point
            compliance = count * mobility(road.solid, road.point, direction) if count else 0.0
            return Row(chassis, point, direction, velocity, compliance)

        lean = vehicle.lean / max(road.friction, 1.0)
        speed = vectors.dot(vectors.sub(chassis.velocity_at(road.point), velocity), ahead)
        top = vehicle.max_speed if forward > 0 else -_REVERSE * vehicle.max_speed
        throttle = forward * min(1.0, max(0.0, (1 - speed / top) / _FADE))
        load = mount.load_share * self.solid.mass.mass
        coasting = 0.0 if forward else _COASTING * load * chassis.gravity
        stiffness, damping = load * mount.frequency**2, 2 * vehicle.suspension_damping * load * mount.frequency
        spring = load * chassis.gravity + stiffness * wheel.rise
        reaches = wheel.rise > -mount.travel
        return ContactPatch(
            up=row(normal, 0.0),
            ahead=row(ahead, height - lean * layout.half_base / 2),
            across=row(across, height - lean * layout.half_track),
            spring=spring * dt if reaches else 0.0,
            resistance=(damping + stiffness * dt / 2) * dt if reaches else 0.0,
            fastest_closing=max(0.0, mount.travel - wheel.rise) / dt,
            friction=road.friction,
            cornering=_STEERED_GRIP if mount.steers and abs(speed) > mount.radius else 1.0,
            slip=abs(speed) * (_STEERED_SLIP if mount.steers else _FIXED_SLIP),
            drive=throttle * layout.engine_force * mount.drive_share * dt,
            brake=(brake * layout.brake_force * mount.load_share + coasting) * dt,
            lock=handbrake * mount.handbrake,
        )


def _warm_start(rolling: list[_Tire]) -> None:
    """Shares each axle's last sideways impulse by load, so that opposed impulses cannot build up and use the grip."""
    axles: dict[float, Vec] = {}
    for mount, wheel, _, _ in rolling:
        axles[mount.position[2]] = vectors.add(axles.get(mount.position[2], ZERO), wheel.impulses)
    for mount, wheel, _, patch in rolling:
        (up, ahead, _), (load, _, across) = wheel.impulses, axles[mount.position[2]]
        patch.up.start_from(up)
        patch.ahead.start_from(ahead)
        patch.across.start_from(across * up / load if load else 0.0)


def _bounded(force: Vec) -> Vec:
    size = vectors.length(force)
    return force if size <= MAX_MAGNITUDE else vectors.scaled(force, MAX_MAGNITUDE / size)

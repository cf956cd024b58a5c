"""Finds the impulses at a vehicle's wheels together, so that they hold it exactly and never overshoot."""

import math
from dataclasses import dataclass

from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import Ball
from jostle.systems.geometry.placed import Placed
from jostle.systems.physics.solid import Solid

_PASSES, _CONVERGED = 5, 1e-3
"""It stops sooner once a pass changes the impulses by less than this share of the load."""
_DRIVE_RESERVE = 0.4
"""Grip goes to cornering first, but this share of it is kept for the engine and the brakes."""


class Chassis:
    """A body's velocity at the end of the coming step, as impulses are tried on it."""

    def __init__(self, solid: Solid, gravity: Vec, dt: float) -> None:
        state = solid.node.world.state
        velocity, force = state.velocity[solid.slot].tolist(), state.force[solid.slot].tolist()
        self.start: list[float] = velocity
        self.frame, self.centre = Placed(Ball(0.0), solid.node.pose), solid.centre_of_mass()
        self.gravity, self.dt = vectors.length(gravity), dt
        self.inverse_mass = 1 / solid.mass.mass
        self.free = solid.freedom.moves
        self.spins = [solid.spin_from(axis) for axis in ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))]
        acceleration = vectors.times(vectors.add_scaled(gravity, force, self.inverse_mass), self.free)
        self.velocity: tuple[float, ...] = (
            *vectors.add_scaled(velocity, acceleration, dt),
            *vectors.add_scaled(velocity[3:], self.spin_from(force[3:]), dt),
        )

    def velocity_at(self, point: Vec) -> Vec:
        """As the step begins."""
        return vectors.add(self.start, vectors.cross(self.start[3:], vectors.sub(point, self.centre)))

    def spin_from(self, turn: vectors.Floats) -> Vec:
        x, y, z = self.spins
        return (vectors.dot(x, turn), vectors.dot(y, turn), vectors.dot(z, turn))


@dataclass
class Disturbance:
    """Estimates the steady force of contacts and joints, such as a cargo's weight, from the velocity error."""

    expected: tuple[float, ...] | None = None
    """The velocity that the last step should have left, by the forces that are known."""
    error: vectors.Floats = (0.0,) * 6
    steady: vectors.Floats = (0.0,) * 6

    def add_to(self, chassis: Chassis) -> None:
        now = chassis.start
        error = [a - b for a, b in zip(now, self.expected or now, strict=True)]
        # Only an error that lasts two steps counts, which filters out impacts.
        self.steady = [min(a, b, key=abs) if a * b > 0 else 0.0 for a, b in zip(error, self.error, strict=True)]
        self.error = error
        chassis.velocity = tuple(a + b for a, b in zip(chassis.velocity, self.steady, strict=True))

    def note(self, chassis: Chassis) -> None:
        self.expected = tuple(a - b for a, b in zip(chassis.velocity, self.steady, strict=True))


class Row:
    """One direction in which a wheel pushes on the chassis."""

    __slots__ = ("_chassis", "_compliance", "_ground_speed", "_response", "_start", "axis", "impulse", "mobility")

    def __init__(self, chassis: Chassis, point: Vec, direction: Vec, ground_velocity: Vec, compliance: float) -> None:
        """`compliance` is the speed that the ground takes from a unit impulse."""
        # A vehicle makes twelve of these a step, so the vector arithmetic is written out.
        (a, b, c), (x, y, z), centre, light = direction, point, chassis.centre, chassis.inverse_mass
        x, y, z = x - centre[0], y - centre[1], z - centre[2]
        d, e, f = y * c - z * b, z * a - x * c, x * b - y * a
        (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = chassis.spins
        u, v, w = a * light, b * light, c * light * chassis.free[2]
        x, y, z = xx * d + xy * e + xz * f, yx * d + yy * e + yz * f, zx * d + zy * e + zz * f
        self.axis, self._response = (a, b, c, d, e, f), (u, v, w, x, y, z)
        self.mobility = max(a * u + b * v + c * w + d * x + e * y + f * z, light) + compliance
        self._chassis, self._compliance = chassis, compliance
        self._ground_speed = a * ground_velocity[0] + b * ground_velocity[1] + c * ground_velocity[2]
        self.impulse = self._start = 0.0

    def start_from(self, impulse: float) -> None:
        """The last step's impulse. Ground that can move is taken to bear that much, and to yield only to a change."""
        self._start = impulse
        self.set(impulse)

    def speed(self) -> float:
        """Of the chassis over the ground."""
        (a, b, c, d, e, f), (u, v, w, x, y, z) = self.axis, self._chassis.velocity
        own = a * u + b * v + c * w + d * x + e * y + f * z
        return own - self._ground_speed + self._compliance * (self.impulse - self._start)

    def set(self, impulse: float) -> float:
        """Returns the size of the change."""
        if k := impulse - self.impulse:
            (a, b, c, d, e, f), (u, v, w, x, y, z) = self._response, self._chassis.velocity
            self._chassis.velocity = (u + a * k, v + b * k, w + c * k, x + d * k, y + e * k, z + f * k)
            self.impulse = impulse
        return k if k > 0 else -k


@dataclass(slots=True)
class ContactPatch:
    """Where a tire meets the ground. Pushes are impulses over one step."""

    up: Row
    ahead: Row
    across: Row
    spring: float
    """The push of the spring as it is now."""
    resistance: float
    """What the spring and the damper add for each unit of closing speed."""
    fastest_closing: float
    """Any faster would pass the end of the travel."""
    friction: float
    cornering: float
    """The share of the grip that it has sideways."""
    slip: float
    """The sideways speed at which it has all of that grip."""
    drive: float
    brake: float
    lock: float
    """From 0 to 1: how far the handbrake has turned it into a block that skids."""
    bottomed: bool = False


def solve(patches: list[ContactPatch]) -> None:
    for _ in range(_PASSES):
        change = load = 0.0
        for patch in patches:
            row = patch.up
            unaided = row.speed() - row.mobility * row.impulse
            sprung = (patch.spring - patch.resistance * unaided) / (1 + patch.resistance * row.mobility)
            stopped = -(unaided + patch.fastest_closing) / row.mobility
            sprung = sprung if sprung > 0 else 0.0
            patch.bottomed = stopped > sprung
            change += row.set(stopped if patch.bottomed else sprung)
            load += row.impulse
        for patch in patches:
            change += _grip(patch)
        if change <= _CONVERGED * load:
            break
        # Left to right and then back, so that neither side is favoured.
        patches = patches[::-1]


def _grip(patch: ContactPatch) -> float:
    ahead, across = patch.ahead, patch.across
    grip = patch.friction * patch.up.impulse
    if grip <= 0:
        return ahead.set(0.0) + across.set(0.0)
    stopping = ahead.impulse - ahead.speed() / ahead.mobility
    holding = across.impulse * across.mobility - across.speed()
    # Comparisons, because min and max would take half of the solver's time.
    least, most = patch.drive - patch.brake, patch.drive + patch.brake
    along = least if stopping < least else most if stopping > most else stopping
    sideways = holding / (across.mobility + patch.slip / grip)
    if along * along + sideways * sideways > (patch.cornering * grip) ** 2:
        kept = min(abs(along), _DRIVE_RESERVE * grip)
        most = min(patch.cornering * grip, math.sqrt(grip * grip - kept * kept))
        sideways = min(max(sideways, -most), most)
        most = math.sqrt(max(0.0, grip * grip - sideways * sideways))
        along = min(max(along, -most), most)
    if patch.lock:
        # A locked wheel resists its whole slide alike, and so has little left to hold the tail in a turn.
        mobility = max(ahead.mobility, across.mobility)
        stopping, holding = ahead.impulse - ahead.speed() / mobility, across.impulse - across.speed() / mobility
        share = grip / max(grip, math.hypot(stopping, holding))
        along += (stopping * share - along) * patch.lock
        sideways += (holding * share - sideways) * patch.lock
    return ahead.set(along) + across.set(sideways)

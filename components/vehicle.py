from typing import Literal

from jostle.components.body import DAMPING, MASS
from jostle.components.limits import MAX_MAGNITUDE
from jostle.components.schema.field_types import FLAG, FRACTION, VECTOR, Choice, ListOf, Maybe, Number
from jostle.components.schema.fields import Component, Nested, Record, setting
from jostle.components.spatial import Vec

_LENGTH = Maybe(Number(1e-3, 1e4), "auto")
_FORCE = Maybe(Number(0, MAX_MAGNITUDE), "auto")
_SWITCH = Maybe(FLAG, "auto")


class Wheel(Record):
    """One wheel of a vehicle."""

    position: Vec = setting(VECTOR, "Its centre in the chassis's local space, when the vehicle stands still.")
    radius: float | None = setting(_LENGTH, "Auto is the vehicle's wheel_radius.", default=None)
    width: float | None = setting(_LENGTH, "As drawn. Auto follows the radius.", default=None)
    steers: bool | None = setting(_SWITCH, "Auto steers the front wheels.", default=None)
    driven: bool | None = setting(_SWITCH, "Auto follows the vehicle's drive.", default=None)
    handbrake: bool | None = setting(_SWITCH, "Auto locks the rear wheels.", default=None)


class Vehicle(Component):
    """A dynamic chassis on sprung wheels. Forward is -Z."""

    key = "vehicle"
    needs_shape = True
    excludes = ("water", "soft_body", "cloth")
    chassis_mass: float = setting(MASS, "Kilograms, in place of the body's mass.", default=1500.0)
    wheels: tuple[Wheel, ...] | None = setting(
        Maybe(ListOf(Nested(Wheel), least=1, most=32), "auto"), "Auto fits four to the collider.", default=None
    )
    wheel_radius: float | None = setting(_LENGTH, "Auto is a fifth of the chassis's width.", default=None)
    drive: Literal["all", "front", "rear"] = setting(
        Choice("all", "front", "rear"), "The wheels that the engine turns.", default="all"
    )
    engine_force: float | None = setting(_FORCE, "Newtons at full throttle. Auto is 0.7 of the weight.", default=None)
    max_speed: float = setting(Number(0.01, 1e4), "Metres a second. In reverse it is 0.4 of this.", default=30.0)
    brake_force: float | None = setting(_FORCE, "Newtons at full brake. Auto is 1.5 times the weight.", default=None)
    max_steer: float = setting(Number(0, 80), "Degrees at full lock. Less is used at speed.", default=35.0)
    steer_time: float = setting(Number(0, 100), "Seconds from straight ahead to full lock.", default=0.2)
    tire_friction: float = setting(
        Number(0, 1000), "Combines with the surface's friction as the square root of the product.", default=5.0
    )
    suspension_travel: float | None = setting(
        _LENGTH, "How far a wheel can rise from its position. Auto is 0.6 of its radius.", default=None
    )
    suspension_frequency: float | None = setting(
        Maybe(Number(0.1, 100), "auto"), "Bounces a second; more is stiffer. Auto suits the travel.", default=None
    )
    suspension_damping: float = setting(Number(0, 10), "0 keeps bouncing, 1 just does not overshoot.", default=0.5)
    air_damping: float = setting(DAMPING, "Slows pitch and roll in the air, so that jumps land flatter.", default=3.0)
    lean: float = setting(
        FRACTION, "How near a turn at the limit of grip comes to tipping it. 1 lifts the inner wheels.", default=0.35
    )

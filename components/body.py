from collections.abc import Sequence
from typing import Literal

from jostle.components.limits import MAX_MAGNITUDE, MAX_SPEED
from jostle.components.schema.field_types import FLAG, VECTOR, Axes, Choice, Maybe, Number, Spin, Vector
from jostle.components.schema.fields import Component, setting
from jostle.components.spatial import ZERO, Vec

Motion = Literal["dynamic", "kinematic", "static"]
JointType = Literal["fixed", "point", "hinge", "slider", "distance", "cone"]
"""Engines need it with or without the joint component."""
MASS = Number(1e-6, MAX_MAGNITUDE)
VELOCITY = Vector(Number(-MAX_SPEED, MAX_SPEED))
SPIN = Spin(VELOCITY.part)
DAMPING = Number(0, 1000)


class Body(Component):
    """How an object moves."""

    key = "body"
    moves_object = True
    needs_shape = True
    numbers = ("mass", "gravity_factor", "linear_damping", "angular_damping")
    on_in_2d = ("lock_2d",)
    motion: Motion = setting(
        Choice("dynamic", "kinematic", "static"), "Moved by physics, by you, or not at all.", default="dynamic"
    )
    mass: float | None = setting(
        Maybe(MASS, "auto"), "Kilograms. Auto weighs the collider at 1000 kg/m³.", default=None
    )
    gravity_factor: float = setting(Number(-1000, 1000), "Multiplies gravity: 0 floats, below 0 rises.", default=1.0)
    center_of_mass: Vec = setting(VECTOR, "Moves the balance point, in local space. Scales too.", default=ZERO)
    lock_2d: bool = setting(FLAG, "Moves only in X and Y, and turns only about Z. On in 2D.", default=False)
    lock_rotation: bool | Sequence[str] = setting(Axes(), "Never turns, or not about these world axes.", default=False)
    linear_damping: float = setting(DAMPING, "Each step multiplies velocity by 1 - damping * dt.", default=0.0)
    angular_damping: float = setting(DAMPING, "The same, for spin.", default=0.05)
    velocity: Vec = setting(VELOCITY, "Metres a second, in world space.", default=ZERO, live=True)
    angular_velocity: Vec = setting(SPIN, "Radians a second, in world space.", default=ZERO, live=True)
    allow_sleep: bool = setting(FLAG, "Lets the engine skip the body while it rests.", default=True)
    lock_position: bool | Sequence[str] = setting(
        Axes(), "Its balance point never moves, or not along these world axes.", default=False
    )

    def lint(self) -> str | None:
        idle = self.motion == "kinematic" and self.lock_position
        return (
            "is kinematic, so body.lock_position does not hold it. Make it dynamic, or drop the lock." if idle else None
        )

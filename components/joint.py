from jostle.components.body import JointType
from jostle.components.limits import MAX_MAGNITUDE, MAX_SPEED
from jostle.components.schema.field_types import (
    FLAG,
    VECTOR,
    Choice,
    Direction,
    FieldError,
    Maybe,
    Number,
    Range,
    Reference,
)
from jostle.components.schema.fields import Component, Nested, Record, setting
from jostle.components.spatial import UP, ZERO, Vec

_FORCE = Number(0, MAX_MAGNITUDE)
_ONE_WAY = ("hinge", "slider", "distance")
_TAKEN_BY = {"limits": (*_ONE_WAY, "cone"), "motor": _ONE_WAY, "spring": _ONE_WAY}


class Motor(Record):
    """Drives a joint."""

    velocity: float = setting(
        Number(-MAX_SPEED, MAX_SPEED), "Of a relative to b: radians or metres a second.", default=0.0
    )
    max_force: float | None = setting(Maybe(_FORCE, "none"), "Newtons; a torque on a hinge.", default=None)


class Spring(Record):
    """Pulls a joint towards a rest position."""

    stiffness: float = setting(_FORCE, "Newtons a metre; on a hinge, newton-metres a radian.", default=0.0)
    damping: float = setting(_FORCE, "The same, for velocity.", default=0.0)
    rest: float = setting(Number(), "Degrees or metres from the authored pose.", default=0.0)


class Joint(Component):
    """Holds two bodies together, or one to the world."""

    key = "joint"
    type: JointType = setting(
        Choice("fixed", "point", "hinge", "slider", "distance", "cone"), "What it lets move.", default="fixed"
    )
    a: str = setting(Reference(), "The first body.")
    b: str | None = setting(Maybe(Reference()), "The second body. Absent means the world.", default=None)
    anchor: Vec = setting(VECTOR, "The pivot, in the joint object's frame.", default=ZERO)
    axis: Vec = setting(Direction(), "The axis, in the joint object's frame. In 2D a hinge has Z.", default=UP)
    limits: tuple[float, float] | None = setting(
        Maybe(Range(), "none"), "Degrees or metres from the authored pose. A cone has 45° without.", default=None
    )
    motor: Motor | None = setting(Maybe(Nested(Motor), "none"), "Drives it.", default=None)
    spring: Spring | None = setting(Maybe(Nested(Spring), "none"), "Pulls it to a rest position.", default=None)
    break_force: float | None = setting(Maybe(_FORCE, "none"), "It breaks under more newtons than this.", default=None)
    collide_connected: bool = setting(FLAG, "Whether the two bodies still collide.", default=False)

    def fit_dimensions(self, dimensions: int) -> None:
        if dimensions == 2 and self.type == "hinge":
            self.__dict__.setdefault("axis", (0.0, 0.0, 1.0))

    def validate(self) -> None:
        if self.a == self.b:
            raise FieldError(f'is "{self.a}", and so is a. Name another body, or leave b out for the world.', "b")
        for name, types in _TAKEN_BY.items():
            if getattr(self, name) is not None and self.type not in types:
                raise FieldError(
                    f"does nothing on a {self.type} joint. Remove it, or use one of: {', '.join(types)}.", name
                )
        if self.limits is None:
            return
        low, high = self.limits
        if self.type == "hinge" and high - low > 360:
            raise FieldError("span more than a whole turn. Keep them within 360 degrees, or remove them.", "limits")
        if self.type == "cone" and not (low in (0, -high) and 0 <= high <= 180):
            raise FieldError(
                "must be the same to every side on a cone, up to 180 degrees, such as [-30, 30] or [0, 30].", "limits"
            )

from jostle.components.body import MASS
from jostle.components.schema.field_types import FLAG, FieldError, Number
from jostle.components.schema.fields import Component, setting

_LENGTH = Number(0.001, 1e4)


class Character(Component):
    """An upright capsule that walks, climbs, slides and swims. Drive it with its character velocity."""

    key = "character"
    moves_object = True
    replaces_shape = "is a character, which is always a capsule"
    gives_shape = True
    on_in_2d = ("lock_2d",)
    excludes = ("vehicle", "water", "soft_body", "cloth")
    radius: float = setting(_LENGTH, "Of the capsule.", default=0.3)
    height: float = setting(_LENGTH, "Overall. The object's position is the capsule's centre.", default=1.8)
    mass: float = setting(MASS, "Kilograms. Decides what it can push.", default=70.0)
    max_slope: float = setting(Number(0, 89), "The steepest ground that it can stand on, in degrees.", default=50.0)
    step_height: float = setting(Number(0, 1e4), "The highest step that it climbs.", default=0.4)
    lock_2d: bool = setting(FLAG, "Keeps it on its XY plane. On in 2D.", default=False)

    def validate(self) -> None:
        if self.height < 2 * self.radius:
            raise FieldError(
                f"got {self.height:g}, but needs at least twice the radius, {2 * self.radius:g}.", "height"
            )

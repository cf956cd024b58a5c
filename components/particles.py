from collections.abc import Mapping
from typing import Any

from jostle.components.limits import MAX_PARTICLES, MAX_SIZE, MAX_SPEED
from jostle.components.notation import PLANAR
from jostle.components.schema.field_types import (
    COLOR,
    FLAG,
    FRACTION,
    Direction,
    FilePath,
    Integer,
    Kind,
    ListOf,
    Maybe,
    Number,
    Range,
    Schema,
    Vector,
    is_list,
)
from jostle.components.schema.fields import Component, setting
from jostle.components.spatial import ONE, Vec

MOST_KEYS = 16
"""In a list of values over a particle's life."""
Varying = float | tuple[float, float]


class _OneOrMany(Kind):
    """A single value, or a list in its place."""

    def __init__(self, one: Kind, many: Kind, description: str) -> None:
        self.one, self.many, self.description = one, many, description

    def form_of(self, value: Any) -> Kind:
        parts = is_list(value) or isinstance(value, Mapping)
        if self.one is COLOR and parts:
            # A colour may itself be a list of numbers.
            parts = is_list(value) and not (len(value) and isinstance(value[0], int | float))
        return self.many if parts else self.one.form_of(value)

    def widened(self, value: Any) -> Any:
        return (value, value) if isinstance(self.many, Range) and self.form_of(value) is self.one else value

    def read(self, value: Any) -> Any:
        if (form := self.form_of(value)) is self.many or form is COLOR:
            return form.read(value)
        try:
            return form.read(value)
        except ValueError:
            raise self.refuse(value) from None

    def write(self, value: Any) -> Any:
        return self.form_of(value).write(value)

    def schema(self) -> Schema:
        return {"anyOf": [self.one.schema(), self.many.schema()]}


class _Gravity(_OneOrMany):
    """Two numbers are a range of multiples, except in 2D, where they are a vector."""

    _range = Range(Number(-1000, 1000))

    def form_of(self, value: Any) -> Kind:
        return self._range if is_list(value) and len(value) == 2 and not PLANAR.get() else super().form_of(value)

    def read(self, value: Any) -> Any:
        return self._range.read(value) if self.form_of(value) is self._range else super().read(value)


def _varying(number: Number) -> Kind:
    return _OneOrMany(number, Range(number), f"{number.description}, or [min, max]")


def _over_life(key: Kind, words: str) -> Kind:
    return _OneOrMany(key, ListOf(key, 1, MOST_KEYS), f"{words}, or a list of them")


def _number_or_vector(number: Number, part: Number, kind: type[_OneOrMany] = _OneOrMany) -> Kind:
    return kind(number, Vector(part), f"{number.description}, or [x, y, z]")


_SIZE, _SPEED = Number(0, MAX_SIZE), Number(-MAX_SPEED, MAX_SPEED)


class Particles(Component):
    """Gives off small pictures that face the camera. They are not objects, and collide with nothing."""

    key = "particles"
    emitting: bool = setting(FLAG, "Switches `rate` and `burst` on.", default=True)
    rate: Varying | None = setting(
        Maybe(_varying(Number(0, 1e6)), "auto"), "How many a second. Auto is 20, or 0 with a `burst`.", default=None
    )
    burst: Varying = setting(
        _varying(Integer(0, MAX_PARTICLES)), "How many at once, each time that it starts emitting.", default=0
    )
    life: Varying = setting(_varying(Number(0, 1e6)), "Seconds.", default=1.0)
    speed: Varying = setting(_varying(_SPEED), "At birth.", default=(1.0, 2.0))
    direction: Vec = setting(Direction(), "In the object's own axes.", default=(0.0, 1.0, 0.0))
    spread: Varying = setting(
        _varying(Number(0, 360)), "Degrees from `direction`. From 180 on, they go every way.", default=30.0
    )
    area: float | Vec = setting(
        _number_or_vector(_SIZE, _SIZE), "Where they are born: a ball's radius, or a box's size.", default=0.0
    )
    gravity: Varying | Vec = setting(
        _number_or_vector(Number(-1000, 1000), _SPEED, _Gravity),
        "A multiple of the scene's gravity, which in 3D may be `[min, max]`; or an acceleration in world space.",
        default=0.0,
    )
    drag: Varying = setting(_varying(Number(0, 1000)), "Speed falls by a factor of e^drag each second.", default=0.0)
    spin: Varying = setting(
        _varying(_SPEED), "Degrees a second, anticlockwise. With any, each starts at a random angle.", default=0.0
    )
    size: Any = setting(
        _over_life(_varying(_SIZE), _SIZE.description), "The picture's longer side, over its life.", default=0.25
    )
    color: Any = setting(_over_life(COLOR, COLOR.description), "Over its life. Tints the texture.", default=ONE)
    opacity: Any = setting(
        _over_life(_varying(FRACTION), FRACTION.description), "Over its life.", default=(1.0, 1.0, 0.0)
    )
    texture: str | None = setting(
        Maybe(FilePath(".png", ".jpg", ".jpeg", optional=True), "none"),
        "An image, in place of a soft round dot.",
        default=None,
    )
    additive: bool = setting(FLAG, "Adds light to what is behind, as fire does.", default=False)
    stretch: float = setting(
        Number(0, 100), "Turns each along its path, and lengthens it by this many seconds of travel.", default=0.0
    )
    order: float | None = setting(
        Maybe(Number(), "auto"), "Its place among sprites and tile maps. Auto is after them all.", default=None
    )
    local: bool = setting(FLAG, "They move and turn with the object.", default=False)
    destroy_when_done: bool = setting(
        FLAG, "Destroys the object once it has stopped emitting, and the longest `life` has passed.", default=False
    )

    def lint(self) -> str | None:
        if isinstance(self.gravity, float) and 9 < abs(self.gravity) < 10:
            return (
                f"has particles with gravity = {self.gravity:g}, which multiplies the scene's gravity. "
                f"Write 1, or [0, {-abs(self.gravity):g}, 0]."
            )
        if self.destroy_when_done and self.emitting and (self.rate or (self.rate is None and not self.burst)):
            return "has particles with destroy_when_done, but they never stop. Use a burst with no rate."
        return None

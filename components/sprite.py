from collections.abc import Mapping
from typing import Any

from jostle.components.limits import MAX_SPRITE_FRAMES, MAX_SPRITE_IMAGES
from jostle.components.schema.field_types import (
    FLAG,
    NAME,
    Axes,
    Choice,
    FieldError,
    FilePath,
    Integer,
    Kind,
    ListOf,
    MapOf,
    Maybe,
    Number,
    OneOrList,
    Schema,
    Square,
    Vector,
    is_list,
)
from jostle.components.schema.fields import Component, Nested, Record, setting


class _Frame(Integer):
    def refuse(self, value: object, hint: str = "") -> FieldError:
        return super().refuse(value, "Frames count from 1, so add 1 to each." if repr(value) in ("0", "0.0") else hint)


_FRAME, _PIXELS = _Frame(1, MAX_SPRITE_FRAMES), Integer(0, 1e5)


class _OneOrTwo(Kind):
    """Held as it was given."""

    def __init__(self, part: Number) -> None:
        self._one, self._two = part, Vector(part, "xy")
        self.description = f"{part.description}, or [x, y]"

    def form_of(self, value: Any) -> Kind:
        return self._two if is_list(value) or isinstance(value, Mapping) else self._one

    def widened(self, value: Any) -> Any:
        return value if self.form_of(value) is self._two else (value, value)

    def read(self, value: Any) -> Any:
        return self.form_of(value).read(value)

    def write(self, value: Any) -> Any:
        return list(value) if isinstance(value, tuple) else value

    def schema(self) -> Schema:
        return {"anyOf": [self._one.schema(), *self._two.schema()["anyOf"]]}


class _PlaneAxes(Axes):
    description = 'true or false, or a list of axes such as ["x"]'
    axes = ("x", "y")
    _names = OneOrList(Choice(*axes))


class SpriteAnimation(Record):
    """One animation of a sprite."""

    frames: tuple[int, ...] | None = setting(
        Maybe(ListOf(_FRAME, 1, MAX_SPRITE_FRAMES), "all"), "The frames that it shows, in order.", default=None
    )
    images: tuple[str, ...] = setting(
        ListOf(FilePath(".png", ".jpg", ".jpeg"), most=MAX_SPRITE_IMAGES),
        "Takes its frames from these, cut by `frame_size`. Their paths start at the folder of the sprite's `image`.",
        default=(),
    )
    fps: float | None = setting(
        Maybe(Number(1e-3, 1000), "auto"), "Frames a second. Auto is 10, or Aseprite's durations.", default=None
    )
    loop: bool = setting(FLAG, "Otherwise it holds its last frame, and calls `onAnimationEnd`.", default=True)


class Sprite(Component):
    """A flat, unlit picture, drawn in place of the object's shape or capsule. It never collides."""

    key = "sprite"
    replaces_look = reads_own_files = True
    excludes = ("model",)
    looks = ("flip_x", "flip_y", "order")
    image: str | None = setting(
        Maybe(FilePath(".png", ".jpg", ".jpeg", ".json"), "none"),
        "An image, or the JSON of an Aseprite sheet.",
        default=None,
    )
    frame_size: tuple[int, int] | None = setting(
        Maybe(Square(Integer(1, 1e5)), "auto"), "In pixels. Auto is the whole image.", default=None
    )
    margin: int = setting(_PIXELS, "Pixels between the image's edge and its frames.", default=0)
    spacing: int = setting(_PIXELS, "Pixels between frames.", default=0)
    frame: int = setting(
        _FRAME, "From 1, along rows from the top left. Setting it stops the animation.", default=1, live=True
    )
    animations: dict[str, SpriteAnimation] | None = setting(
        Maybe(MapOf(Nested(SpriteAnimation))), "By name. They add to an Aseprite file's tags.", default=None
    )
    animation: str | None = setting(Maybe(NAME, "none"), "The one that plays.", default=None)
    size: tuple[float, float] | None = setting(
        Maybe(Square(Number(1e-6, 1e6)), "auto"),
        "Of a frame, in world units. Auto follows `window.pixels_per_unit`.",
        default=None,
    )
    pivot: tuple[float, float] = setting(
        Vector(Number(-1e3, 1e3), "xy"),
        "The point of the frame at the object's position: [0, 0] is its bottom left, and [1, 1] its top right.",
        default=(0.5, 0.5),
    )
    flip_x: bool = setting(FLAG, "Mirrors it left to right, about the pivot.", default=False)
    flip_y: bool = setting(FLAG, "Mirrors it top to bottom.", default=False)
    order: float = setting(Number(), "A higher one is drawn over a lower.", default=0.0)
    billboard: bool = setting(FLAG, "Faces the camera, whatever the object's rotation.", default=False)
    upright: bool = setting(FLAG, "A billboard that turns only about Y, as a tree should.", default=False)
    parallax: float | tuple[float, float] = setting(
        _OneOrTwo(Number(-1e3, 1e3)), "How fast it scrolls: 0 stays with the camera, 1 with the world.", default=1.0
    )
    repeat: bool | tuple[str, ...] = setting(_PlaneAxes(), "Repeats without end along these axes.", default=False)

    def validate(self) -> None:
        if self.frame_size and str(self.image).lower().endswith(".json"):
            raise FieldError("does not go with an Aseprite file, which lists its own frames. Remove it.", "frame_size")

    def lint(self) -> str | None:
        if self.image is None:
            return "has a sprite with no image, so it shows nothing. Add one."
        if (self.margin or self.spacing) and not self.frame_size:
            return "has a sprite with a margin or spacing, which does nothing without a frame_size. Add one."
        return None

import numbers
from typing import Any

from jostle.components.notation import nested_key
from jostle.components.schema.field_types import (
    COLOR,
    FLAG,
    FRACTION,
    Choice,
    FieldError,
    FilePath,
    Integer,
    Maybe,
    Number,
    Schema,
    Vector,
    fold,
    is_list,
)
from jostle.components.schema.fields import Component, setting
from jostle.components.spatial import ONE, Vec
from jostle.components.text import ANCHOR, MOST_CHARACTERS, PIXELS, Caption

_COLOR = Maybe(COLOR, "auto")
_PLACES = ("start", "center", "end")
_SIDE_NAMES = {"left": "start", "top": "start", "right": "end", "bottom": "end", "middle": "center"}


class Sides(Vector):
    """A thickness for each side of a rectangle."""

    def __init__(self) -> None:
        super().__init__(PIXELS, ("left", "top", "right", "bottom"))
        self.description = "a number of pixels, [x, y] or [left, top, right, bottom]"

    def read(self, value: Any) -> tuple[float, ...]:
        if isinstance(value, numbers.Real):
            return (self.part.read(value),) * 4
        return super().read([*value, *value] if is_list(value) and len(value) == 2 else value)

    def schema(self) -> Schema:
        return {"anyOf": [self.part.schema(), Vector(PIXELS, "xy").schema()["anyOf"][0], *super().schema()["anyOf"]]}


class _WidgetPart(Component):
    looks_only = placeless = True

    @classmethod
    def remedy(cls, key: str) -> str:
        if fold(key) in ("text", "label"):
            return f"It is a component of its own: write {nested_key('text', 'value')}."
        if fold(key) in Widget.names_by_fold:
            return f"It belongs to another component: write {nested_key('widget', key)}."
        return super().remedy(key)


class Widget(_WidgetPart):
    """A rectangle of the screen. Child widgets are placed inside it, and its `text` is drawn in it."""

    key = "widget"
    anchor: str = setting(ANCHOR, "Its place in its parent, or on the screen.", default="top_left")
    offset: tuple[float, float] = setting(Vector(axes="xy"), "Pixels from its place, Y up.", default=(0.0, 0.0))
    size: tuple[float, float] = setting(Vector(PIXELS, "xy"), "Pixels. 0 fits its content.", default=(0.0, 0.0))
    stretch: str = setting(
        Choice("none", "x", "y", "both"), "Along which axes it takes the room that is left.", default="none"
    )
    layout: str = setting(Choice("none", "row", "column"), "With none, children go by their anchors.", default="none")
    gap: float = setting(PIXELS, "Pixels between the children of a row or a column.", default=10.0)
    padding: tuple[float, ...] | float | None = setting(
        Maybe(Sides(), "auto"), "Room around its content. Auto gives some to what has a background.", default=None
    )
    align: str | None = setting(
        Maybe(Choice(*_PLACES, "stretch", **_SIDE_NAMES), "auto"),
        "Its children's place across the layout. Auto stretches in a column, and centres in a row.",
        default=None,
    )
    justify: str = setting(Choice(*_PLACES, **_SIDE_NAMES), "Their place along the layout.", default="start")
    color: Vec | str | None = setting(
        _COLOR, "Of its background. Auto is none for a panel, and the usual one for a control.", default=None
    )
    background_opacity: float = setting(FRACTION, "Of its background alone.", default=1.0)
    opacity: float = setting(FRACTION, "Of it and all that is in it. At 0 it takes no input.", default=1.0)
    corner_radius: float | None = setting(Maybe(PIXELS, "auto"), "Of its background, in pixels.", default=None)
    order: int = setting(Integer(), "Among its siblings, a higher one comes later and on top.", default=0)
    modal: bool = setting(FLAG, "While it shows, it has the focus and takes every click.", default=False)
    focusable: bool = setting(FLAG, "If false, only the mouse works it and what is in it, as in a HUD.", default=True)
    blocks_mouse: bool | None = setting(
        Maybe(FLAG, "auto"), "Whether it takes clicks. Auto: if it is a control, or has a background.", default=None
    )
    world: bool = setting(FLAG, "Whether it hovers at its object, where it takes no input.", default=False)


class Image(_WidgetPart):
    """A picture or a bar, as a widget. On a button, a slider or a text input it is the background."""

    key = "image"
    file: str | None = setting(
        Maybe(FilePath(".png", ".jpg", ".jpeg", optional=True), "none"), "With none, it is a plain bar.", default=None
    )
    slice: tuple[float, ...] | float = setting(
        Sides(), "A border, in the file's pixels, that does not stretch.", default=(0.0, 0.0, 0.0, 0.0)
    )
    slice_scale: float = setting(Number(0.01, 100), "How much larger the border is drawn.", default=1.0)
    fill: float = setting(FRACTION, "How much of it is drawn.", default=1.0)
    fill_from: str = setting(Choice("left", "right", "bottom", "top"), "The side that stays.", default="left")
    color: Vec | str = setting(COLOR, "Tints it.", default=ONE)


class Button(_WidgetPart):
    """A widget that calls `onClick()`. A toggle calls `onChange(pressed)` first."""

    key = "button"
    excludes = ("slider", "text_input")
    disabled: bool = setting(FLAG, "Whether it is dimmed, and cannot be used.", default=False)
    toggle: bool = setting(FLAG, "Whether a click switches `pressed`.", default=False)
    pressed: bool = setting(FLAG, "Whether a toggle is on.", default=False)
    hover_color: Vec | str | None = setting(_COLOR, "Under the pointer.", default=None)
    focus_color: Vec | str | None = setting(_COLOR, "While it has the focus.", default=None)
    press_color: Vec | str | None = setting(_COLOR, "While it is held down.", default=None)

    def callbacks(self) -> tuple[str, ...]:
        return ("onChange", "onClick") if self.toggle else ("onClick",)


class Slider(_WidgetPart):
    """A widget that picks a number, and calls `onChange(value)`. Its `text` is its label."""

    key = "slider"
    excludes = ("text_input",)
    value: float = setting(Number(), "Where it stands.", default=0.0)
    min: float = setting(Number(), "The value at the left.", default=0.0)
    max: float = setting(Number(), "The value at the right.", default=1.0)
    step: float = setting(Number(0), "The player's values are this far apart. 0 allows any.", default=0.0)
    disabled: bool = setting(FLAG, "Whether it is dimmed, and cannot be used.", default=False)
    color: Vec | str | None = setting(_COLOR, "Of the filled part of its track.", default=None)

    def callbacks(self) -> tuple[str, ...]:
        return ("onChange",)

    def validate(self) -> None:
        if self.min > self.max:
            raise FieldError(f"is {self.min:g}, which is above max, {self.max:g}. Raise max first.", "min")

    def lint(self) -> str | None:
        outside = "value" in vars(self) and not self.min <= self.value <= self.max
        return f"has a slider at {self.value:g}, outside its range. Set its min and max." if outside else None


class TextInput(_WidgetPart):
    """A line to type in. It calls `onChange(value)`, and `onSubmit(value)` on Enter. Its `text` is its label."""

    key = "text_input"
    value: str = setting(Caption(), "What has been typed.", default="")
    placeholder: str = setting(Caption(), "Shown while it is empty.", default="")
    max_length: int = setting(Integer(1, MOST_CHARACTERS), "The most characters that can be typed.", default=256)
    disabled: bool = setting(FLAG, "Whether it is dimmed, and cannot be used.", default=False)

    def callbacks(self) -> tuple[str, ...]:
        return ("onChange", "onSubmit")

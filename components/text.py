from typing import Any

from jostle.components.schema.field_types import COLOR, FLAG, Choice, FilePath, Maybe, Number, Schema, String, Vector
from jostle.components.schema.fields import Component, setting
from jostle.components.spatial import ONE, Vec

ANCHOR = Choice(
    *("top_left", "top", "top_right", "left", "center", "right", "bottom_left", "bottom", "bottom_right"),
    topcenter="top",
    bottomcenter="bottom",
    centerleft="left",
    centerright="right",
)
TEXT_SIZE, PIXELS = Number(1, 500), Number(0, 1e5)
MOST_CHARACTERS = 10_000


class Caption(String):
    description = f"a number, or text of at most {MOST_CHARACTERS} characters"

    def read(self, value: Any) -> str:
        if type(value) is float or (type(value) is int and abs(value) < 2**63):
            return f"{value:.14g}"
        if len(text := super().read(value)) > MOST_CHARACTERS:
            raise self.refuse(value)
        return text

    def schema(self) -> Schema:
        return {"anyOf": [super().schema(), {"type": "number"}]}


class Outline(Number):
    def read(self, value: Any) -> Any:
        if isinstance(value, str) and value.startswith("#"):
            raise self.refuse(value, "That is its width. Give its colour as outline_color.")
        return 2.0 * value if isinstance(value, bool) else super().read(value)

    def schema(self) -> Schema:
        return {"anyOf": [super().schema(), {"type": "boolean"}]}


class Text(Component):
    """Words on the screen, in a widget, or over an object."""

    key = "text"
    placeless = True
    looks_only = True
    value: str = setting(Caption(), "What it says. May have several lines.", default="")
    anchor: str = setting(ANCHOR, "The place on the screen.", default="top_left")
    offset: tuple[float, float] = setting(Vector(axes="xy"), "Pixels from the anchor, Y up.", default=(0.0, 0.0))
    size: float = setting(TEXT_SIZE, "Height in pixels.", default=24.0)
    color: Vec | str = setting(COLOR, "The letters' colour.", default=ONE)
    font: str | None = setting(
        Maybe(FilePath(".ttf", ".otf", ".ttc", optional=True), "none"), "With none, the system's.", default=None
    )
    outline: float | None = setting(
        Maybe(Outline(0, 100), "auto"),
        "Pixels; true is 2. Auto is a soft shadow, where there is no background.",
        default=None,
    )
    outline_color: Vec | str | None = setting(Maybe(COLOR, "auto"), "Auto is black or white.", default=None)
    align: str | None = setting(
        Maybe(Choice("left", "center", "right", start="left", end="right"), "auto"),
        "Of its lines. Auto follows the anchor.",
        default=None,
    )
    width: float | None = setting(
        Maybe(Number(1, 1e5), "auto"), "Pixels at which it wraps. Auto is the room that it has.", default=None
    )
    world: bool = setting(FLAG, "Whether it hovers at its object, in place of the anchor.", default=False)


def fractions_of(anchor: str) -> tuple[float, float]:
    """How far across and up a rectangle an anchor lies."""
    return (
        0.0 if "left" in anchor else 1.0 if "right" in anchor else 0.5,
        0.0 if "bottom" in anchor else 1.0 if "top" in anchor else 0.5,
    )

from typing import Any

from jostle.components.schema.field_types import COLOR, Choice, Number, Schema, String, Vector
from jostle.components.schema.fields import Component, setting
from jostle.components.spatial import ONE, Vec

ANCHOR = Choice(
    *("top_left", "top", "top_right", "left", "center", "right", "bottom_left", "bottom", "bottom_right"),
    topcenter="top",
    bottomcenter="bottom",
    centerleft="left",
    centerright="right",
)
TEXT_SIZE = Number(1, 500)


class Caption(String):
    description = "a number, or text of at most 10000 characters"

    def read(self, value: Any) -> str:
        if type(value) is float or (type(value) is int and abs(value) < 2**63):
            return f"{value:.14g}"
        if len(text := super().read(value)) > 10_000:
            raise self.refuse(value)
        return text

    def schema(self) -> Schema:
        return {"anyOf": [super().schema(), {"type": "number"}]}


class Text(Component):
    """Words on the screen."""

    key = "text"
    value: str = setting(Caption(), "What it says. May have several lines.", default="")
    anchor: str = setting(ANCHOR, "The place on the screen.", default="top_left")
    offset: tuple[float, float] = setting(Vector(axes="xy"), "Pixels from the anchor, Y up.", default=(0.0, 0.0))
    size: float = setting(TEXT_SIZE, "Height in pixels.", default=24.0)
    color: Vec | str = setting(COLOR, "The letters' colour.", default=ONE)

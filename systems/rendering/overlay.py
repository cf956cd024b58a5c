"""The things that are drawn flat on the screen. Places are in points from the bottom left."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from jostle.systems.rendering.fonts import Font
from jostle.systems.rendering.textures import TextureImage

Color = tuple[float, ...]
"""Red, green and blue, and opacity if it is not 1."""
Rect = tuple[float, float, float, float]
"""X, y, width and height."""
EVERYWHERE: Rect = (-1e6, -1e6, 2e6, 2e6)


class TextLine(NamedTuple):
    line: str
    font: Font
    size: float
    corner: tuple[float, float]
    """Its bottom left."""
    color: Color
    outline: float | None = None
    """Its width. None is a soft shadow."""
    outline_color: Color | None = None
    """None is black or white, whichever stands out from the letters."""
    clip: Rect = EVERYWHERE


class RoundedRect(NamedTuple):
    rect: Rect
    color: Color
    radius: float = 0.0
    border: float = 0.0
    """If not 0, only a line of this width is drawn, inside the edge."""
    blur: float = 0.0
    clip: Rect = EVERYWHERE


class Picture(NamedTuple):
    rect: Rect
    color: Color
    image: TextureImage
    part: Rect
    """Of the image, in its pixels from the bottom left."""
    crisp: bool = False
    """Whether it is pixel art."""
    clip: Rect = EVERYWHERE


Mark = TextLine | RoundedRect | Picture
Run = tuple[TextureImage | None, bytes]
"""Quads, and the picture that they need."""


@dataclass(eq=False)
class Group:
    """Marks that are drawn together. For as long as the same group is given, it costs as little as one mark."""

    marks: "Sequence[Mark | Group]"
    runs: list[Run] = field(default_factory=list)
    made_for: object = None
    """The renderer keeps its quads here, with the atlas and the scale that they hold for."""


class Moved(NamedTuple):
    group: Group
    x: float = 0.0
    y: float = 0.0


class Paragraph(NamedTuple):
    """A text component, laid out."""

    moved: Moved
    reach: Rect
    """All that its letters may cover."""
    slot: int | None
    """Of the object at which it hovers. Its places then count from there."""
    shown: bool
    made_for: object


def rgba(color: Color) -> Color:
    return (*color, 1.0)[:4]


def is_light(color: Color, threshold: float) -> bool:
    return 0.3 * color[0] + 0.6 * color[1] + 0.1 * color[2] > threshold

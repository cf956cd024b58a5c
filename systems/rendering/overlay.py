"""The things that are drawn flat on the screen. Places are in points from the bottom left."""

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


def moved(mark: Mark, x: float, y: float) -> Mark:
    clip = mark.clip if mark.clip is EVERYWHERE else (mark.clip[0] + x, mark.clip[1] + y, *mark.clip[2:])
    if isinstance(mark, TextLine):
        return mark._replace(corner=(mark.corner[0] + x, mark.corner[1] + y), clip=clip)
    return mark._replace(rect=(mark.rect[0] + x, mark.rect[1] + y, *mark.rect[2:]), clip=clip)


def rgba(color: Color) -> Color:
    return (*color, 1.0)[:4]


def is_light(color: Color, threshold: float) -> bool:
    return 0.3 * color[0] + 0.6 * color[1] + 0.1 * color[2] > threshold

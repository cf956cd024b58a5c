"""What is drawn over the shapes: lines in the world, and text and panels on the screen."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from jostle.components.spatial import Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array
from jostle.systems.base.viewpoint import View
from jostle.systems.rendering import fonts
from jostle.systems.rendering.overlay import Color as Color
from jostle.systems.rendering.overlay import Mark, Moved, TextLine, rgba

WHITE: Color = (1.0, 1.0, 1.0)
PANEL: Color = (0.05, 0.07, 0.11, 0.84)
MARGIN = 16
_MOST_LINES_OF_TEXT = 1000


class DrawList:
    """Screen positions are in points from the bottom left, as the mouse's are."""

    def __init__(self, view: View, screen: tuple[float, float]) -> None:
        self.view, self.screen = view, screen
        self.depth_tested: list[Array] = []
        """Rows of start, end, colour and width, hidden by whatever is in front."""
        self.xray: list[Array] = []
        """The same, but showing faintly through it."""
        self.on_top: list[Array] = []
        """The same, over everything."""
        self.overlay: list[Array | Mark | Moved] = []
        """In drawing order. An array holds rows of x, y, width, height and colour."""
        self._lines_of_text = 0

    def lines(
        self, ends: ArrayLike, color: Color, width: float = 2.0, *, xray: bool = True, on_top: bool = False
    ) -> None:
        """`ends` holds two points for each line."""
        pairs = np.reshape(ends, (-1, 6))
        rows = np.empty((len(pairs), 11))
        rows[:, :6], rows[:, 6:10], rows[:, 10] = pairs, rgba(color), width
        (self.on_top if on_top else self.xray if xray else self.depth_tested).append(rows)

    def dots(self, points: ArrayLike, color: Color, width: float = 7.0) -> None:
        self.lines(np.tile(np.reshape(points, (-1, 3)), 2), color, width, on_top=True)

    def arrows(
        self, starts: ArrayLike, spans: ArrayLike, color: Color, width: float = 2.2, *, on_top: bool = False
    ) -> None:
        tails, shafts = np.reshape(starts, (-1, 3)), np.reshape(spans, (-1, 3)).astype(float)
        tips = tails + shafts
        sight = np.array([self.view.forward]) if self.view.half_height else tips - self.view.position
        lengths = np.linalg.norm(shafts, axis=1, keepdims=True) + 1e-30
        heads = np.minimum(0.35 * lengths, 10 * self.point_size(tips)[:, None])
        across = arrays.cross(shafts, sight)
        across *= 0.5 * heads / (np.linalg.norm(across, axis=1, keepdims=True) + 1e-30)
        necks = tips - shafts * heads / lengths
        self.lines(np.hstack([tails, tips, tips, necks + across, tips, necks - across]), color, width, on_top=on_top)

    def point_size(self, places: Array) -> Array:
        """How long a point of the screen is in the world, at each place."""
        view = self.view
        depths = np.ones(len(places)) if view.half_height else (places - view.position) @ np.array(view.forward)
        return np.abs(depths) * (2 * view.half_height_at(1.0) / self.screen[1])

    def boxes(self, boxes: ArrayLike, color: Color) -> None:
        """Rows of x, y, width and height."""
        places = np.reshape(boxes, (-1, 4))
        self.overlay.append(np.hstack([places, np.tile(rgba(color), (len(places), 1))]))

    def text(
        self,
        text: str,
        at: tuple[float, float],
        size: float = 14,
        color: Color = WHITE,
        align: tuple[float, float] = (0.0, 0.0),
        width: float | None = None,
    ) -> float:
        """`align` is the point of the text that lies at `at`, from (0, 0) at its bottom left. Returns its height."""
        whole = max(round(size), 1)
        pitch = round(whole * fonts.LINE_HEIGHT)
        lines = self.wrap(text, whole, width)
        top = at[1] + (1 - align[1]) * pitch * len(lines)
        for number, line in enumerate(lines, 1):
            length = fonts.width_of(line, whole)
            x, y = at[0] - align[0] * length, top - number * pitch
            if line.strip() and -length < x < self.screen[0] and -pitch < y < self.screen[1]:
                self.add_text(TextLine(line, fonts.usual_font(), whole, (x, y), tuple(color)), 1)
        return pitch * len(lines)

    def add_text(self, text: TextLine | Moved, lines: int) -> None:
        if not self.full:
            self._lines_of_text += lines
            self.overlay.append(text)

    def wrap(
        self, text: str, size: float, width: float | None = None, font: fonts.Font | None = None
    ) -> tuple[str, ...]:
        most = min(int(2 * self.screen[1] / size) + 1, _MOST_LINES_OF_TEXT)
        return fonts.wrap(text, font or fonts.usual_font(), size, int(width or self.screen[0] - 2 * MARGIN), most)

    def label(self, text: str, place: vectors.Floats, size: float = 13, color: Color = WHITE, lift: float = 0) -> None:
        """Centred on a place in the world, or `lift` points above it."""
        if not self.full and (pixel := self.view.pixel_of(place, self.screen)):
            self.text(text, (pixel[0], pixel[1] + lift), size, color, (0.5, 0.5))

    def hovering(self, places: Array, rects: Array) -> Iterator[tuple[int, float, float]]:
        """For rectangles round places in the world: the index and pixel of each in view, from far to near."""
        view, screen = self.view, np.array(self.screen)
        seen = (places - view.position) @ np.reshape(vectors.matrix_of(view.rotation), (3, 3))
        depths = 1.0 if view.half_height else np.maximum(-seen[:, 2:], 1e-9)
        pixels = screen / 2 + seen[:, :2] * (screen[1] / 2 / view.half_height_at(1.0) / depths)
        corners = pixels + rects[:, :2]
        shown = (((corners > -rects[:, 2:]) & (corners < screen)).all(axis=1) & (seen[:, 2] <= -1e-9)).nonzero()[0]
        shown = shown[np.argsort(-arrays.lengths(places[shown] - view.position), kind="stable")]
        return zip(shown.tolist(), *pixels[shown].T.tolist(), strict=True)

    def legend(self, entries: list[tuple[str, Color]]) -> None:
        """A key to colours, at the bottom left: games put their instructions in the middle."""
        widths = [fonts.width_of(name, 12) + 26 for name, _ in entries]
        left: float = MARGIN
        for (name, color), width in zip(entries, widths, strict=True):
            self.boxes((left, MARGIN, width, 22), (0.93, 0.94, 0.96, 0.85))
            self.boxes((left + 6, MARGIN + 6, 10, 10), color)
            self.text(name, (left + 20, MARGIN + 3), 12, PANEL[:3])
            left += width

    @property
    def full(self) -> bool:
        return self._lines_of_text >= _MOST_LINES_OF_TEXT


@lru_cache(maxsize=8)
def circle(axis: int, start: float = 0.0, turns: float = 1.0) -> Array:
    """The (N, 2, 3) segments of a unit circle, or a part of one, about an axis."""
    angles = 2 * np.pi * np.linspace(start, start + turns, round(24 * turns) + 1)
    points = np.zeros((len(angles), 3))
    points[:, 2 if axis == 0 else 0], points[:, 2 if axis == 1 else 1] = np.cos(angles), np.sin(angles)
    return np.stack([points[:-1], points[1:]], axis=1)


def wire_sphere(centre: Vec, radius: float) -> Array:
    return np.concatenate([circle(axis) for axis in range(3)]) * radius + centre

"""The glyph atlas. Each letter is drawn once for each size in pixels, so text that changes needs no new image."""

import math
import struct
from collections.abc import Callable, Iterator
from typing import NamedTuple

from PIL import Image, ImageChops, ImageDraw, ImageFilter

from jostle.systems.rendering import fonts
from jostle.systems.rendering.fonts import Font

SIDE = 2048
LARGEST = 320
"""Pixels. Larger letters are these, magnified."""
HALO = -1
"""In place of an outline's width: a soft shadow, which keeps letters legible on any background."""
_TILE = 1024
_WIDEST = 16384


Tile = bytes
"""Eight floats: its rectangle as seen from the pen, then its rectangle in the atlas."""


class AtlasFull(Exception):
    pass


class Glyph(NamedTuple):
    advance: float
    tiles: list[Tile]
    behind: list[Tile]
    """Its outline."""


class Atlas:
    """Packs rows of images from the bottom up. When it is full, its owner clears it."""

    def __init__(self, upload: Callable[[Image.Image, int, int], None]) -> None:
        self._upload = upload
        self.clear()

    def clear(self) -> None:
        self._glyphs: dict[tuple[Font, int, int], dict[str, Glyph]] = {}
        self._x = self._y = self._row_height = 0

    def glyphs(self, line: str, font: Font, size: int, outline: int) -> list[Glyph]:
        """One for each letter, or one for the whole line if its letters join."""
        shaped, known, found = fonts.is_shaped(line), self._glyphs.setdefault((font, size, outline), {}), []
        for letters in (line,) if shaped else line:
            if letters not in known:
                source = fonts.shaping_font(font, line) if shaped else font.font_for(letters)
                try:
                    images = list(self._draw(letters, source, size, outline, shaped))
                except (OSError, ValueError):  # A damaged glyph.
                    images = []
                known[letters] = Glyph(source.length(letters, size, shaped), *(*images, [], [])[:2])
            found.append(known[letters])
        return found

    def _draw(self, letters: str, font: Font, size: int, outline: int, shaped: bool) -> Iterator[list[Tile]]:
        face = font.sized(size, shaped)
        left, top, right, bottom = map(math.floor, face.getbbox(letters, anchor="ls"))
        if right <= left or not 0 < bottom - top <= 4 * size + 4:
            return
        margin = 3 + size // 5 if outline == HALO else outline + 1
        pen, extent = (margin - left, margin - top), (min(right - left, _WIDEST), bottom - top)
        image = Image.new("L", (extent[0] + 2 * margin, extent[1] + 2 * margin))
        ImageDraw.Draw(image).text(pen, letters, 255, face, anchor="ls")
        corner = (left - margin, -bottom - margin)
        yield self._place(image, corner)
        if outline == HALO:
            blurred = image.filter(ImageFilter.GaussianBlur(0.6 + size / 28))
            halo = ImageChops.add(blurred, ImageChops.offset(blurred, 0, 1 + size // 40), scale=0.7)
            yield self._place(halo, corner)
        elif outline:
            ImageDraw.Draw(image).text(pen, letters, 255, face, anchor="ls", stroke_width=outline)
            yield self._place(image, corner)

    def _place(self, image: Image.Image, corner: tuple[int, int]) -> list[Tile]:
        tiles = []
        for start in range(0, image.width, _TILE):
            part = image.crop((start, 0, min(start + _TILE, image.width), image.height))
            if self._x + part.width > SIDE:
                self._x, self._y, self._row_height = 0, self._y + self._row_height, 0
            if self._y + part.height > SIDE:
                raise AtlasFull
            self._upload(part, self._x, self._y)
            tiles.append(struct.pack("8f", corner[0] + start, corner[1], *part.size, self._x, self._y, *part.size))
            self._x, self._row_height = self._x + part.width, max(self._row_height, part.height)
        return tiles

"""Renders text, panels and pictures as instanced quads, at the frame buffer's own pixels."""

import math
import re
from array import array
from collections.abc import Iterable, Iterator

import numpy as np
from PIL import Image
from pyglet import gl

from jostle.systems.base.arrays import Array
from jostle.systems.rendering import fonts, glyphs
from jostle.systems.rendering.draw_list import DrawList
from jostle.systems.rendering.glyphs import Atlas, AtlasFull
from jostle.systems.rendering.gpu import Buffer, Program, Texture, VertexArray
from jostle.systems.rendering.overlay import (
    EVERYWHERE,
    Group,
    Mark,
    Moved,
    Picture,
    Rect,
    RoundedRect,
    TextLine,
    is_light,
    rgba,
)
from jostle.systems.rendering.passes import Resources
from jostle.systems.rendering.textures import TextureImage

_LAYOUT = (4, 4, 4, 4, 4)
"""A quad's rectangle, colour, part of a texture, clip, and then its kind, radius, border and blur."""
_WIDTH, _CLIP = sum(_LAYOUT), 12
_MOST_KEPT = 8192
_Run = tuple[TextureImage | None, bytes]
"""Quads, and the picture that they need."""
_SHAPE, _GLYPH, _PICTURE, _PIXEL_ART = range(4)
_WORD = re.compile(" |[^ ]{1,14}")
_DARK, _LIGHT = (0.04, 0.06, 0.1), (1.0, 1.0, 1.0)


class OverlayRenderer:
    def __init__(self) -> None:
        self._program, self._array, self._buffer = Program("overlay"), VertexArray(), Buffer()
        self._buffer.bind_attributes(_LAYOUT, instanced=True)
        self._letters = Texture(gl.GL_CLAMP_TO_EDGE, gl.GL_LINEAR)
        side = glyphs.SIDE
        gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_R8, side, side, 0, gl.GL_RED, gl.GL_UNSIGNED_BYTE, bytes(side**2))
        self._atlas = Atlas(self._upload)
        self._ratio = 1.0
        self._quads: dict[Mark, bytes] = {}
        self._groups: dict[Group, list[_Run]] = {}
        """Those that the last frame drew."""
        self._batch: list[tuple[bytes, int, int]] = []
        """Quads, and the pixels by which they are moved."""

    def draw(self, resources: Resources, draw: DrawList, size: tuple[int, int]) -> None:
        if not draw.overlay:
            return
        ratio, groups, self._groups = size[1] / draw.screen[1], self._groups, {}
        if ratio != self._ratio:
            self._ratio, self._quads, groups = ratio, {}, {}
        self._array.bind()
        self._program.use(screen=size, letters=0, picture=1)
        self._letters.bind(1)
        self._letters.bind(0)
        bound = None
        runs: Iterable[_Run]
        for entry in draw.overlay:
            if isinstance(entry, np.ndarray):
                self._batch.append((self._boxes(entry), 0, 0))
                continue
            group, x, y = entry if isinstance(entry, Moved) else (Group([entry]), 0.0, 0.0)
            try:
                runs = self._groups[group] = groups.get(group) or self._runs(group.marks)
            except AtlasFull:
                groups, runs = {}, self._runs_in_turn(group.marks)
            for image, quads in runs:
                if image is not None and image is not bound:
                    self._flush()
                    (texture := resources.texture(bound := image)).bind(1)
                    texture.sample_with("linear", (True, True))
                    self._letters.bind(0)
                self._batch.append((quads, _nearest(x * ratio), _nearest(y * ratio)))
        self._flush()

    def _runs(self, marks: list[Mark]) -> list[_Run]:
        if len(self._quads) > _MOST_KEPT + len(marks):
            self._quads.clear()
        known, image = self._quads, None
        runs: list[tuple[TextureImage | None, list[bytes]]] = [(None, [])]
        for mark in marks:
            if isinstance(mark, Picture) and mark.image is not image:
                runs.append((image := mark.image, []))
            runs[-1][1].append(known.get(mark) or known.setdefault(mark, self._quads_of(mark)))
        return [(image, b"".join(parts)) for image, parts in runs]

    def _runs_in_turn(self, marks: list[Mark]) -> Iterator[_Run]:
        """Empties the atlas whenever it is full, after drawing what needs it. A line that overfills it is left out."""
        for mark in marks:
            for _ in range(2):
                try:
                    yield from self._runs([mark])
                    break
                except AtlasFull:
                    self._flush()
                    self._atlas.clear()
                    self._quads, self._groups = {}, {}

    def _flush(self) -> None:
        batch, self._batch = self._batch, []
        rows = np.frombuffer(bytearray().join([quads for quads, _, _ in batch]), np.float32).reshape(-1, _WIDTH)
        if len(rows):
            moves = np.array([(x, y, len(quads) // (4 * _WIDTH)) for quads, x, y in batch])
            shifts = np.repeat(moves[:, :2], moves[:, 2], axis=0)
            rows[:, :2] += shifts
            rows[:, _CLIP : _CLIP + 2] += shifts
            self._buffer.fill(rows)
            gl.glDrawArraysInstanced(gl.GL_TRIANGLE_STRIP, 0, 4, len(rows))

    def _upload(self, image: Image.Image, x: int, y: int) -> None:
        pixels = image.tobytes("raw", "L", (image.width + 3) // 4 * 4, -1)
        gl.glTexSubImage2D(gl.GL_TEXTURE_2D, 0, x, y, *image.size, gl.GL_RED, gl.GL_UNSIGNED_BYTE, pixels)

    def _boxes(self, boxes: Array) -> bytes:
        rows = np.zeros((len(boxes), _WIDTH), np.float32)
        rows[:, :4], rows[:, 4:8], rows[:, _CLIP : _CLIP + 4] = boxes[:, :4] * self._ratio, boxes[:, 4:], EVERYWHERE
        return rows.tobytes()

    def _snapped(self, rect: Rect) -> Rect:
        """Edges fall between pixels, so they are sharp, and neighbours meet."""
        x, y, width, height = (part * self._ratio for part in rect)
        left, bottom = _nearest(x), _nearest(y)
        return (left, bottom, _nearest(x + width) - left, _nearest(y + height) - bottom)

    def _quads_of(self, mark: Mark) -> bytes:
        ratio, clip = self._ratio, self._snapped(mark.clip)
        if isinstance(mark, RoundedRect):
            border = max(_nearest(mark.border * ratio), 1) if mark.border else 0
            shape = (_SHAPE, mark.radius * ratio, border, mark.blur * ratio)
            return array("f", (*self._snapped(mark.rect), *rgba(mark.color), 0, 0, 0, 0, *clip, *shape)).tobytes()
        if isinstance(mark, Picture):
            part = [length / whole for length, whole in zip(mark.part, mark.image.image.size * 2, strict=True)]
            style = (_PIXEL_ART if mark.crisp else _PICTURE, 0, 0, 0)
            return array("f", (*self._snapped(mark.rect), *rgba(mark.color), *part, *clip, *style)).tobytes()
        return self._text(mark, clip)

    def _text(self, text: TextLine, clip: Rect) -> bytes:
        ratio, line, color = self._ratio, text.line, rgba(text.color)
        wanted = max(text.size * ratio, 1.0)
        size = min(_nearest(wanted), glyphs.LARGEST)
        zoom = max(wanted / glyphs.LARGEST, 1.0)
        outline = glyphs.HALO if text.outline is None else min(math.ceil(text.outline * ratio / zoom - 0.25), size)
        found = self._atlas.glyphs(line, text.font, size, outline)
        pens = _pens(text, wanted, [glyph.advance * zoom for glyph in found], text.corner[0] * ratio)
        y = _nearest((text.corner[1] + (fonts.LINE_HEIGHT - 1) * text.size) * ratio)
        shade = text.outline_color or (_DARK if is_light(color, 0.25) else _LIGHT)
        shade = (*shade[:3], color[3] * (0.8 if text.outline is None else 1.0))
        back, front, tail = array("f"), array("f"), (*clip, _GLYPH, 0, 0, 0)
        for pen, (_, tiles, behind) in zip(pens, found, strict=True):
            for rows, paint, parts in ((back, shade, behind), (front, color, tiles)):
                for left, bottom, width, height, u, v in parts:
                    place = (pen + left * zoom, y + bottom * zoom, width * zoom, height * zoom)
                    rows.extend((*place, *paint, u, v, width, height, *tail))
        return (back + front).tobytes()


def _pens(text: TextLine, size: float, advances: list[float], x: float) -> Iterator[int]:
    """Where each glyph starts.

    Hinted letters are a little wider or narrower than the layout's. They keep their own spacing, and each word is
    centred on the place that the layout gives it. A word that would eat into the spaces round it is set tighter.
    """
    if len(advances) == 1:
        yield _nearest(x)
        return
    spare = text.font.width_of(" ", size) / 3
    for word in _WORD.finditer(text.line):
        width, own = text.font.width_of(word[0], size), advances[word.start() : word.end()]
        excess = max(sum(own) - width - spare, 0.0) if len(own) > 1 else 0.0
        pen, x = x + (width - sum(own) + excess) / 2, x + width
        for advance in own:
            yield _nearest(pen)
            pen += advance - excess / max(len(own) - 1, 1)


def _nearest(value: float) -> int:
    """`round` takes halves to the even side, which would make equal steps unequal."""
    return math.floor(value + 0.5)

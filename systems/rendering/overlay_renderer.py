"""Renders text, panels and pictures as instanced quads, at the frame buffer's own pixels."""

import re
import struct
from collections.abc import Iterable, Iterator
from math import ceil, floor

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
    Run,
    TextLine,
    is_light,
    rgba,
)
from jostle.systems.rendering.passes import Resources
from jostle.systems.rendering.textures import TextureImage

_LAYOUT = (4, 4, 4, 4, 4)
"""A quad's rectangle, part of a texture, colour, clip, and then its style."""
_WIDTH, _CLIP = sum(_LAYOUT), 12
_MOST_KEPT = 8192
_QUAD, _PAINT, _STYLE = (struct.Struct(f"{count}f").pack for count in (_WIDTH, 8, 4))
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
        self._forget()
        self._batch: list[tuple[bytes, float, float]] = []
        """Quads, and the points by which they are moved."""

    def draw(self, resources: Resources, draw: DrawList, size: tuple[int, int]) -> None:
        if not draw.overlay:
            return
        if (ratio := size[1] / draw.screen[1]) != self._ratio:
            self._ratio = ratio
            self._forget()
        self._array.bind()
        self._program.use(screen=size, letters=0, picture=1)
        self._letters.bind(1)
        self._letters.bind(0)
        bound = None
        runs: Iterable[Run]
        for entry in draw.overlay:
            if isinstance(entry, np.ndarray):
                self._batch.append((self._boxes(entry), 0, 0))
                continue
            group, x, y = entry if isinstance(entry, Moved) else (self._group_of(entry), 0.0, 0.0)
            try:
                runs = group.runs if group.made_for is self._epoch else self._runs(group)
            except AtlasFull:
                runs = self._runs_in_turn(group)
            for image, quads in runs:
                if image is not None and image is not bound:
                    self._flush()
                    (texture := resources.texture(bound := image)).bind(1)
                    texture.sample_with("linear", (True, True))
                    self._letters.bind(0)
                self._batch.append((quads, x, y))
        self._flush()

    def _forget(self) -> None:
        self._epoch = object()
        """Stands for this atlas and this scale."""
        self._loose: dict[Mark, Group] = {}

    def _group_of(self, mark: Mark) -> Group:
        if len(self._loose) > _MOST_KEPT:
            self._loose.clear()
        return self._loose.get(mark) or self._loose.setdefault(mark, Group([mark]))

    def _runs(self, group: Group) -> list[Run]:
        last, parts = None, list[bytes]()
        runs: list[tuple[TextureImage | None, list[bytes]]] = [(None, parts)]
        for mark in group.marks:
            if isinstance(mark, Group):
                found = mark.runs if mark.made_for is self._epoch else self._runs(mark)
            else:
                found = [(mark.image if isinstance(mark, Picture) else None, self._quads_of(mark))]
            for image, quads in found:
                if image is not None and image is not last:
                    runs.append((last := image, parts := []))
                parts.append(quads)
        group.runs, group.made_for = [(image, b"".join(parts)) for image, parts in runs], self._epoch
        return group.runs

    def _runs_in_turn(self, group: Group) -> Iterator[Run]:
        """Empties the atlas whenever it is full, after drawing what needs it. A line that overfills it is left out."""
        for mark in group.marks:
            if isinstance(mark, Group):
                yield from self._runs_in_turn(mark)
                continue
            for _ in range(2):
                try:
                    yield from self._runs(Group([mark]))
                    break
                except AtlasFull:
                    self._flush()
                    self._atlas.clear()
                    self._forget()

    def _flush(self) -> None:
        if not self._batch:
            return
        (parts, *moves), self._batch = zip(*self._batch, strict=True), []
        if len(rows := np.frombuffer(bytearray().join(parts), np.float32).reshape(-1, _WIDTH)):
            counts = np.array(list(map(len, parts))) // (4 * _WIDTH)
            shifts = np.floor(np.multiply(moves, self._ratio) + 0.5).astype(np.float32).repeat(counts, axis=1)
            for axis in (0, 1):
                rows[:, axis] += shifts[axis]
                rows[:, _CLIP + axis] += shifts[axis]
            self._buffer.fill(rows)
            gl.glDrawArraysInstanced(gl.GL_TRIANGLE_STRIP, 0, 4, len(rows))

    def _upload(self, image: Image.Image, x: int, y: int) -> None:
        pixels = image.tobytes("raw", "L", (image.width + 3) // 4 * 4, -1)
        gl.glTexSubImage2D(gl.GL_TEXTURE_2D, 0, x, y, *image.size, gl.GL_RED, gl.GL_UNSIGNED_BYTE, pixels)

    def _boxes(self, boxes: Array) -> bytes:
        rows = np.zeros((len(boxes), _WIDTH), np.float32)
        rows[:, :4], rows[:, 8:12], rows[:, _CLIP : _CLIP + 4] = boxes[:, :4] * self._ratio, boxes[:, 4:], EVERYWHERE
        return rows.tobytes()

    def _snapped(self, rect: Rect) -> Rect:
        """Edges fall between pixels, so they are sharp, and neighbours meet."""
        ratio = self._ratio
        x, y = rect[0] * ratio, rect[1] * ratio
        left, bottom = floor(x + 0.5), floor(y + 0.5)
        return (left, bottom, floor(x + rect[2] * ratio + 0.5) - left, floor(y + rect[3] * ratio + 0.5) - bottom)

    def _quads_of(self, mark: Mark) -> bytes:
        ratio, clip = self._ratio, mark.clip if mark.clip is EVERYWHERE else self._snapped(mark.clip)
        if isinstance(mark, RoundedRect):
            border = max(_nearest(mark.border * ratio), 1) if mark.border else 0
            shape = (_SHAPE, mark.radius * ratio, border, mark.blur * ratio)
            return _QUAD(*self._snapped(mark.rect), 0, 0, 0, 0, *rgba(mark.color), *clip, *shape)
        if isinstance(mark, Picture):
            part = [length / whole for length, whole in zip(mark.part, mark.image.image.size * 2, strict=True)]
            style = (_PIXEL_ART if mark.crisp else _PICTURE, 0, 0, 0)
            return _QUAD(*self._snapped(mark.rect), *part, *rgba(mark.color), *clip, *style)
        return self._text(mark, clip)

    def _text(self, text: TextLine, clip: Rect) -> bytes:
        ratio, line, color = self._ratio, text.line, rgba(text.color)
        wanted = max(text.size * ratio, 1.0)
        size = min(_nearest(wanted), glyphs.LARGEST)
        zoom = max(wanted / glyphs.LARGEST, 1.0)
        outline = glyphs.HALO if text.outline is None else min(ceil(text.outline * ratio / zoom - 0.25), size)
        found = self._atlas.glyphs(line, text.font, size, outline)
        pens = _pens(text, wanted, [glyph.advance * zoom for glyph in found], text.corner[0] * ratio)
        y = _nearest((text.corner[1] + (fonts.LINE_HEIGHT - 1) * text.size) * ratio)
        shade = text.outline_color or (_DARK if is_light(color, 0.25) else _LIGHT)
        shade = (*shade[:3], color[3] * (0.8 if text.outline is None else 1.0))
        under, over = _PAINT(*shade, *clip), _PAINT(*color, *clip)
        back: list[bytes] = []
        front: list[bytes] = []
        for pen, (_, tiles, behind) in zip(pens, found, strict=True):
            style = _STYLE(_GLYPH, pen, y, 0)
            for tile in behind:
                back += tile, under, style
            for tile in tiles:
                front += tile, over, style
        quads = b"".join(back + front)
        if zoom == 1:
            return quads
        rows = np.frombuffer(quads, np.float32).reshape(-1, _WIDTH).copy()
        rows[:, :4] *= zoom
        return rows.tobytes()


def _pens(text: TextLine, size: float, advances: list[float], x: float) -> list[int]:
    """Where each glyph starts.

    Hinted letters are a little wider or narrower than the layout's. They keep their own spacing, and each word is
    centred on the place that the layout gives it. A word that would eat into the spaces round it is set tighter.
    """
    if len(advances) == 1:
        return [_nearest(x)]
    width_of, pens = text.font.width_of, list[int]()
    spare = width_of(" ", size) / 3
    for word in _WORD.findall(text.line):
        width, own = width_of(word, size), advances[len(pens) : len(pens) + len(word)]
        excess = sum(own) - width
        squeeze = (excess - spare) / (len(own) - 1) if excess > spare and len(own) > 1 else 0.0
        pen, x = x - (spare if squeeze else excess) / 2 + 0.5, x + width
        for advance in own:
            pens.append(floor(pen))
            pen += advance - squeeze
    return pens


def _nearest(value: float) -> int:
    """`round` takes halves to the even side, which would make equal steps unequal."""
    return floor(value + 0.5)

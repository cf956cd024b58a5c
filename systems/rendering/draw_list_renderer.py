"""Renders a draw list."""

import itertools
from typing import Any

import numpy as np
from pyglet import gl

from jostle.components.spatial import Vec
from jostle.systems.base.arrays import Array
from jostle.systems.rendering import fonts
from jostle.systems.rendering.draw_list import DrawList, TextLine, rgba
from jostle.systems.rendering.gpu import Buffer, Cache, Program, Texture, VertexArray
from jostle.systems.rendering.passes import Resources

_HIDDEN_STRENGTH = 0.38


class LineRenderer:
    def __init__(self) -> None:
        self._array, self._buffer = VertexArray(), Buffer()
        self._buffer.bind_attributes((3, 3, 4, 1), instanced=True)

    def draw(self, resources: Resources, draw: DrawList, size: tuple[int, int], uniforms: dict[str, Any]) -> None:
        self._array.bind()
        program = resources.program("lines")
        program.use(screen=size, pixel=size[1] / draw.screen[1], **uniforms)
        visible, hidden = (gl.GL_LEQUAL, 1.0), (gl.GL_GREATER, _HIDDEN_STRENGTH)
        layers = ((draw.depth_tested, [visible]), (draw.xray, [hidden, visible]), (draw.on_top, [(gl.GL_ALWAYS, 1.0)]))
        for parts, passes in layers:
            if parts:
                count = self._fill(parts, draw.view.position)
                for test, strength in passes:
                    gl.glDepthFunc(test)
                    program.use(strength=strength)
                    gl.glDrawArraysInstanced(gl.GL_TRIANGLE_STRIP, 0, 4, count)

    def _fill(self, parts: list[Array], eye: Vec) -> int:
        rows = np.concatenate(parts)
        rows[:, :6] -= eye * 2
        self._buffer.fill(rows.astype(np.float32))
        return len(rows)


class OverlayRenderer:
    def __init__(self) -> None:
        self._plain, self._text = Program("overlay"), Program("overlay", ["TEXT"])
        self._array, self._buffer = VertexArray(), Buffer()
        self._lines: Cache[Texture] = Cache(frames=3)

    def draw(self, draw: DrawList, size: tuple[int, int]) -> None:
        ratio = size[1] / draw.screen[1]
        self._array.bind()
        for is_text, group in itertools.groupby(draw.overlay, lambda entry: isinstance(entry, TextLine)):
            (self._text if is_text else self._plain).use(screen=size)
            entries: list[Any] = list(group)
            if is_text:
                self._write(entries, ratio)
            else:
                rows = np.concatenate(entries) * np.repeat((ratio, 1.0), 4)
                self._buffer.fill(rows.astype(np.float32))
                self._buffer.bind_attributes((4, 4), instanced=True)
                gl.glDrawArraysInstanced(gl.GL_TRIANGLE_STRIP, 0, 4, len(rows))
        self._lines.end_frame()

    def _write(self, lines: list[TextLine], ratio: float) -> None:
        textures, rows = [], []
        for line, points, (x, y), color in lines:
            size = max(round(points * ratio), 1)
            textures.append(texture := self._texture(line, size))
            margin = fonts.margin_of(size)
            rows.append((round(x * ratio) - margin, round(y * ratio) - margin, *texture.size, *rgba(color)))
        self._buffer.fill(np.array(rows, np.float32))
        for index, texture in enumerate(textures):
            texture.bind()
            self._buffer.bind_attributes((4, 4), start=index, instanced=True)
            gl.glDrawArraysInstanced(gl.GL_TRIANGLE_STRIP, 0, 4, 1)

    def _texture(self, line: str, size: int) -> Texture:
        return self._lines.get((line, size), lambda: Texture.of(fonts.image_of(line, size), tiled=False))

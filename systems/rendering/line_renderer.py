"""Renders a draw list's lines."""

from typing import Any

import numpy as np
from pyglet import gl

from jostle.components.spatial import Vec
from jostle.systems.base.arrays import Array
from jostle.systems.rendering.draw_list import DrawList
from jostle.systems.rendering.gpu import Buffer, VertexArray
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

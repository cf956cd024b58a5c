"""Draws quads, sorted, from one atlas."""

from collections.abc import Sequence

import numpy as np
from pyglet import gl

from jostle.systems.base.arrays import Array
from jostle.systems.rendering.atlas import Atlas, Page
from jostle.systems.rendering.gpu import Buffer, Program, VertexArray
from jostle.systems.rendering.passes import PassContext
from jostle.systems.rendering.quads import FILTERS, IMAGE, QUAD_LAYOUT, REGION, TILING, Quads, sort_quads

_Call = tuple[Array, Page, int, int]
"""A batch's matrix, a page, and the first row and the number of rows."""


class QuadRenderer:
    def __init__(self) -> None:
        self._array, self._buffer, self._atlas = VertexArray(), Buffer(), Atlas()

    def draw(self, batches: Sequence[Quads], context: PassContext, filter: str, *, write_depth: bool) -> None:
        """Shapes hide quads, but quads never hide each other by depth. `write_depth` lets them hide what follows."""
        if batches := [batch for batch in batches if len(batch.rows)]:
            calls = self._upload(batches, context)
            self._array.bind()
            # Multisampling would blend the edges of tiles with what is behind them.
            gl.glDisable(gl.GL_MULTISAMPLE)
            # The near and far planes are fitted to the shapes alone.
            gl.glEnable(gl.GL_DEPTH_CLAMP)
            gl.glEnable(gl.GL_POLYGON_OFFSET_FILL)
            gl.glPolygonOffset(-1, -2)
            gl.glBlendFuncSeparate(gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA, gl.GL_ZERO, gl.GL_ONE)
            self._submit(context.resources.program("quads"), calls, context, filter)
            gl.glEnable(gl.GL_MULTISAMPLE)
            if write_depth:
                gl.glPolygonOffset(2, 4)
                gl.glDepthMask(True)
                gl.glBlendFunc(gl.GL_ZERO, gl.GL_ONE)
                self._submit(context.resources.program("quads", "CUTOUT"), calls, context, filter)
            gl.glDisable(gl.GL_POLYGON_OFFSET_FILL)
            gl.glDisable(gl.GL_DEPTH_CLAMP)

    def end_frame(self) -> None:
        self._atlas.end_frame()

    def _upload(self, batches: Sequence[Quads], context: PassContext) -> list[_Call]:
        indices, batch_of = sort_quads(batches, context.view)
        rows = np.concatenate([batch.rows for batch in batches]) if batches[1:] else batches[0].rows
        rows = rows.take(indices, axis=0) if (np.diff(indices) < 0).any() else rows.copy()
        places = [self._atlas.place(image) for batch in batches for image in batch.images]
        pages = list(dict.fromkeys(place.page for place in places))
        table = np.array([(pages.index(place.page), *place[1:]) for place in places], np.float32)
        firsts = np.cumsum([0, *(len(batch.images) for batch in batches)])
        placed = table.take(firsts[batch_of] + rows[:, IMAGE].astype(np.intp), axis=0)
        if table[:, 3].min() < 1:
            rows[:, REGION] *= placed[:, 3:]
            rows[:, TILING] *= placed[:, 3:]
        rows[:, REGION.start] += placed[:, 1]
        rows[:, REGION.start + 1] += placed[:, 2]
        self._buffer.fill(rows)
        matrices = np.tile(np.eye(4), (len(batches), 1, 1))
        matrices[:, :3, :3] = [batch.axes for batch in batches]
        matrices[:, :3, 3] = np.array([batch.origin for batch in batches]) - context.view.position
        starts = [0, *(((np.diff(batch_of) != 0) | (np.diff(placed[:, 0]) != 0)).nonzero()[0] + 1).tolist()]
        return [
            (matrices[batch_of[start]], pages[int(placed[start, 0])], start, stop - start)
            for start, stop in zip(starts, [*starts[1:], len(rows)], strict=True)
        ]

    def _submit(self, program: Program, calls: list[_Call], context: PassContext, filter: str) -> None:
        program.use(**context.uniforms, screen=context.size, window_filter=FILTERS.index(filter))
        for matrix, page, start, count in calls:
            page.bind()
            program.use(batch_matrix=matrix)
            self._buffer.bind_attributes(QUAD_LAYOUT, start=start, instanced=True)
            gl.glDrawArraysInstanced(gl.GL_TRIANGLE_STRIP, 0, 4, count)

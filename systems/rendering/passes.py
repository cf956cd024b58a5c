"""The stages of a frame, and what a draw pass is given."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

from pyglet import gl

from jostle.systems.base.viewpoint import View
from jostle.systems.rendering.gpu import Cache, Program, Texture, switch
from jostle.systems.rendering.textures import TextureImage

Stage = Literal["opaque", "sky", "translucent", "overlay"]
"""A plugin's pass follows the renderer's own at each stage, except that the overlay's text comes last."""


def begin_stage(stage: Stage) -> None:
    gl.glDepthMask(stage == "opaque")
    gl.glDepthFunc(gl.GL_LEQUAL)
    gl.glBlendFuncSeparate(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA, gl.GL_ZERO, gl.GL_ONE)
    switch(gl.GL_DEPTH_TEST, stage != "overlay")
    switch(gl.GL_BLEND, stage in ("translucent", "overlay"))
    gl.glDisable(gl.GL_CULL_FACE)


class Resources(Cache[Any]):
    """The OpenGL objects of one context. Programs are kept, and the rest are freed once they go unused."""

    def __init__(self) -> None:
        super().__init__(frames=30)
        self._programs: dict[object, Program] = {}

    def program(self, shader: str | Path, *defines: str, snippets: tuple[Path, ...] = ()) -> Program:
        if (key := (shader, defines, snippets)) not in self._programs:
            self._programs[key] = Program(shader, defines, snippets)
        return self._programs[key]

    def texture(self, image: TextureImage) -> Texture:
        texture: Texture = self.get(image, lambda: Texture.of(image.image, tiled=True))
        return texture


class PassContext(NamedTuple):
    resources: Resources
    view: View
    size: tuple[int, int]
    """Of the frame buffer, in pixels."""
    uniforms: dict[str, Any]
    """The frame's camera, lights and time. `view_matrix` takes positions relative to the eye."""

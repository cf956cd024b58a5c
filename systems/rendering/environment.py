"""The scene's environment as the uniforms of common.glsl."""

import math
from typing import Any

from pyglet import gl

from jostle.components import Environment
from jostle.systems.base.viewpoint import View
from jostle.systems.rendering.gpu import Texture
from jostle.systems.rendering.optional_files import load_as
from jostle.systems.rendering.passes import Resources
from jostle.systems.rendering.textures import TextureImage
from jostle.systems.world.app import App

_PANORAMA_UNIT = 7
_DEFAULT = Environment()


def bind_environment(app: App, resources: Resources, view: View, height: int) -> dict[str, Any]:
    """Binds the panorama, and gives the uniforms. `height` is the frame's, in pixels."""
    environment = next(iter(app.all(Environment)), _DEFAULT)
    ambient, fog = environment.ambient, environment.fog
    uniforms: dict[str, Any] = {
        "ambient_light": (*ambient, 1.0) if ambient else (0.0, 0.0, 0.0, 0.0),
        "fog_color": fog.color if fog else (0.0, 0.0, 0.0),
        "fog_range": (fog.start, 1 / max(fog.end - fog.start, 1e-9)) if fog else (0.0, 0.0),
        "panorama": _PANORAMA_UNIT,
        "has_panorama": 0,
    }
    if picture := environment.sky and load_as(app.world, environment.sky, None, "environment.sky"):
        texture = resources.get((picture, "panorama"), lambda: _wrapped(picture))
        texture.bind(_PANORAMA_UNIT)
        radians_a_pixel = 0.0 if view.half_height else 2 * math.atan(view.half_height_at(1.0)) / height
        level = math.log2(max(radians_a_pixel * texture.size[0] / math.tau, 1.0))
        uniforms |= {"has_panorama": 1, "panorama_level": level}
    return uniforms


def _wrapped(picture: TextureImage) -> Texture:
    """Its left and right edges meet, and its top and bottom do not."""
    texture = Texture.of(picture.image, tiled=True)
    gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_WRAP_T, gl.GL_CLAMP_TO_EDGE)
    gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MAG_FILTER, gl.GL_LINEAR)
    return texture

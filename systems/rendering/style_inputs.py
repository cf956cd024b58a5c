"""Binds what a style gives its shader: its texture, further textures, and uniforms."""

from typing import Any

from jostle.systems.rendering.gpu import FloatTexture, SamplerState, unbind_sampler
from jostle.systems.rendering.instances import Style
from jostle.systems.rendering.passes import Resources
from jostle.systems.rendering.textures import DataTexture, TextureImage

_FIRST_UNIT = 8
"""Of the further textures. Those below are the renderer's."""


def bind_inputs(resources: Resources, style: Style, filter: str) -> dict[str, Any]:
    """Gives the uniforms. Call `unbind_sampler(0)` after drawing. `filter` is the window's."""
    filter = filter if style.filter == "auto" else style.filter
    uniforms, unit = dict(style.inputs), _FIRST_UNIT
    for name, value in style.inputs:
        if isinstance(value, TextureImage):
            _bind(resources, value, unit, filter, (False, False))
        elif isinstance(value, DataTexture):
            unbind_sampler(unit)
            resources.get(value, FloatTexture).hold(value, unit)
        else:
            continue
        uniforms[name], unit = unit, unit + 1
    # Making a texture binds it to unit 0, so that unit's own comes last.
    if style.texture:
        _bind(resources, style.texture, 0, filter, style.clamp)
    return uniforms


def _bind(resources: Resources, image: TextureImage, unit: int, filter: str, clamp: tuple[bool, bool]) -> None:
    texture = resources.texture(image)
    texture.bind(unit)
    if image.sampler is None:
        unbind_sampler(unit)
        texture.sample_with(filter, clamp)
        return
    sampler = image.sampler.resolved(filter, texture.size)
    resources.get(sampler, lambda: SamplerState(sampler)).bind(unit)

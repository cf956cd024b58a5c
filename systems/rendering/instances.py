"""One mesh to draw, with its material."""

from pathlib import Path
from typing import Any, NamedTuple

from jostle.components import Material
from jostle.components.schema.field_types import COLOR
from jostle.components.spatial import ONE, Pose, Vec
from jostle.systems.base import vectors
from jostle.systems.rendering.meshes import MeshData
from jostle.systems.rendering.optional_files import load_for
from jostle.systems.rendering.textures import TextureImage
from jostle.systems.world.node import Node

Floats = tuple[float, ...]
Inputs = tuple[tuple[str, Any], ...]
DEFAULT_MATERIAL = Material()


def rgb(code: str) -> Vec:
    red, green, blue = COLOR.read(code)
    return (red, green, blue)


_PALETTE = [rgb(code) for code in ("#f2705b", "#f6b73c", "#3fb8a5", "#4d94e8", "#a47be0", "#86c556", "#f08bb0")]


class Style(NamedTuple):
    """What the instances of one draw call share."""

    lods: tuple[MeshData, ...]
    """Up to three levels of detail, from coarse to fine."""
    defines: tuple[str, ...] = ()
    snippets: tuple[Path, ...] = ()
    """GLSL files that surface.glsl includes at its hooks."""
    texture: TextureImage | None = None
    translucent: bool = False
    filter: str = "auto"
    clamp: tuple[bool, bool] = (False, False)
    """Whether the texture ends at its edges, across and up, and does not repeat."""
    volume: bool = False
    """Things can be inside it, so it has both sides drawn and casts no shadow."""
    in_front: bool = False
    """It is held by the camera, so it is drawn over the world, which would otherwise cut into it."""
    one_sided: bool = False
    """Hides the back faces of a two-sided mesh, which still cast shadows."""
    inputs: Inputs = ()
    """Its own uniforms, by name: numbers, or a `TextureImage` or a `DataTexture`."""

    def with_snippet(self, path: Path) -> "Style":
        return self._replace(snippets=(*self.snippets, path))


class Instance(NamedTuple):
    style: Style
    scale: Floats
    """Along X, Y and Z, then the half height of a capsule."""
    radius: float
    color: Floats
    params: Floats = (0.0, 0.0, 0.0, 0.0)
    """For the style's snippets."""
    repeat: Floats = (1.0, 1.0)
    glow: float = 0.0
    flash: float = 0.0
    shadow: bool = True
    offset: Pose | None = None
    """From its object's pose."""
    slot: int = 0
    """By which a posed model's shader finds its pose."""

    @property
    def values(self) -> Floats:
        effects = (self.flash, self.shadow, self.slot)
        return (*self.scale, *self.color, *self.params, *self.repeat, self.glow, self.radius, *effects)


def dynamic_color(node: Node) -> Vec:
    return _PALETTE[node.entity % len(_PALETTE)]


def is_visible(node: Node) -> bool:
    material = node.get(Material) or DEFAULT_MATERIAL
    return node.active and material.visible and material.opacity > 0


def with_material(node: Node, instance: Instance, tint: Floats | None = None) -> Instance:
    """The material's colour or a texture replaces the instance's colour. `tint`, a model's own colour, multiplies."""
    material, texture = node.get(Material) or DEFAULT_MATERIAL, instance.style.texture
    if material.texture:
        texture = load_for(node, material, "texture") or texture
    color = material.color if isinstance(material.color, tuple) else ONE if texture or tint else instance.color
    tint = tint or (1.0, 1.0, 1.0, 1.0)
    opacity = (material.opacity if material.opacity < 1 else instance.color[3]) * tint[3]
    style = instance.style._replace(texture=texture, translucent=opacity < 1 or bool(texture and texture.translucent))
    if material.filter != "auto":
        style = style._replace(filter=material.filter)
    color = (*vectors.times(color, tint), opacity)
    instance = instance._replace(glow=material.glow, flash=material.flash, shadow=instance.shadow and material.shadow)
    return instance._replace(style=style, color=color, repeat=material.texture_repeat)

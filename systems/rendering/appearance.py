"""From an object's components to how it is drawn."""

from functools import cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

from jostle.components import Body, Character, Collider, Conveyor, Hull, JostleError, Material, Mesh, Shape, Water
from jostle.components.schema.field_types import COLOR
from jostle.components.spatial import ONE, ZERO, Vec
from jostle.systems.assets.models import Patch, load_model
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import Ball, Box, Capsule, Convex, Cylinder
from jostle.systems.geometry.forms import capsule_form, convex_form
from jostle.systems.rendering import meshes
from jostle.systems.rendering.meshes import MeshData
from jostle.systems.rendering.textures import TextureImage, load_texture, texture_of
from jostle.systems.world.node import Node


def _rgb(code: str) -> Vec:
    red, green, blue = COLOR.read(code)
    return (red, green, blue)


LOOK_KEYS = ("shape", "material", "collider", "body", "conveyor", "water", "character", "vehicle", "soft_body", "cloth")
_PLAIN = Material()
_MOVING = [_rgb(code) for code in ("#f2705b", "#f6b73c", "#3fb8a5", "#4d94e8", "#a47be0", "#86c556", "#f08bb0")]
_STATIC, _FLOOR, _KINEMATIC = map(_rgb, ("#9aa7b8", "#dcd8cc", "#6f7fc4"))
_BELT, _WATER, _HERO, _TYRE = map(_rgb, ("#454b55", "#1488c4", "#ff8a3d", "#2a2c31"))
_WATER_OPACITY = 0.62
_SMALLEST_FLOOR = 4.0
"""Half of the width from which a slab gets a grid."""


class Style(NamedTuple):
    """What the objects of one draw call share."""

    lods: tuple[MeshData, ...]
    """From coarse to fine."""
    defines: tuple[str, ...]
    """Switches in the surface shader."""
    picture: TextureImage | None
    translucent: bool


class Instance(NamedTuple):
    style: Style
    values: tuple[float, ...]
    """Four each of: stretch and a capsule's half height; colour; belt velocity and phase; repeat, glow and reach."""


_patches: WeakKeyDictionary[Patch, tuple[MeshData, float, TextureImage | None]] = WeakKeyDictionary()


def is_drawn(node: Node) -> bool:
    material, collider = node.get(Material), node.get(Collider)
    if material is not None:
        return node.active and material.visible and material.opacity > 0
    return node.active and not (collider and collider.trigger and "water" not in node.components)


def rigid_pieces(node: Node) -> list[Instance]:
    shape, scale = node.get(Shape), node.scale
    if character := node.get(Character):
        form = capsule_form(character.radius * max(scale[0], scale[2]), character.height * scale[1])
        return [_convex_piece(node, form, _HERO, ("FACE",))]
    if water := node.get(Water):
        half = vectors.scaled(vectors.times(water.size, scale), 0.5)
        piece = paint(node, (meshes.cube(),), (*half, 0.0), vectors.length(half), (*_WATER, _WATER_OPACITY), ("WATER",))
        current = vectors.unrotate(node.pose[3:], water.current)
        return [piece._replace(values=(*piece.values[:8], *current, *piece.values[11:]))]
    if shape is None:
        return []
    color = automatic_color(node)
    if isinstance(shape, Mesh):
        return _model_pieces(node, shape, color)
    if isinstance(shape, Hull):
        mesh = meshes.hull(shape.vertices)
        return [paint(node, (mesh,), (*scale, 0.0), mesh.radius * max(scale), (*color, 1.0))]
    return [_convex_piece(node, convex_form(shape, scale), color, ())]


def wheel_style() -> tuple[Style, Vec]:
    return Style(_lods("cylinder")[-1:], ("WHEEL",), None, False), _TYRE


def automatic_color(node: Node) -> Vec:
    if "conveyor" in node.components:
        return _BELT
    owner: Node | None = node
    while owner is not None:
        body = owner.get(Body)
        if (body and body.motion == "dynamic") or owner.components.keys() & {"vehicle", "soft_body", "cloth"}:
            return _MOVING[owner.entity % len(_MOVING)]
        if body:
            return _KINEMATIC if body.motion == "kinematic" else _STATIC
        owner = owner.parent
    return _STATIC


def paint(
    node: Node,
    lods: tuple[MeshData, ...],
    stretch: tuple[float, ...],
    reach: float,
    base: tuple[float, ...],
    defines: tuple[str, ...] = (),
    own: tuple[tuple[float, ...], TextureImage | None] | None = None,
) -> Instance:
    """Applies the object's material. `base` stands in for a colour; `own` is a model's, which the material tints."""
    material, conveyor = node.get(Material) or _PLAIN, node.get(Conveyor)
    tint, picture = own or ((1.0, 1.0, 1.0, 1.0), None)
    if material.texture:
        try:
            picture = load_texture(node.world.folder, material.texture)
        except JostleError as error:
            node.world.journal.warn(f'"{node.id}" is drawn without its texture. {error}')
    chosen = material.color if isinstance(material.color, tuple) else ONE if picture or own else base
    opacity = (material.opacity if material.opacity < 1 else base[3]) * tint[3]
    defines += ("TEXTURED",) * (picture is not None) + ("BELT",) * (conveyor is not None)
    style = Style(lods, defines, picture, opacity < 1 or (picture is not None and picture.translucent))
    belt = conveyor.velocity if conveyor else ZERO
    color = (*vectors.times(chosen, tint), opacity)
    return Instance(style, (*stretch, *color, *belt, 0.0, *material.texture_repeat, material.glow, reach))


def _convex_piece(node: Node, form: Convex, color: Vec, defines: tuple[str, ...]) -> Instance:
    material = node.get(Material) or _PLAIN
    if isinstance(form, Box):
        x, y, z = form.half
        is_floor = color is _STATIC and min(x, z) * node.world.physics.scale >= _SMALLEST_FLOOR and y < min(x, z) / 2
        defines = ("GRID",) if is_floor and not material.texture else ("BEVEL",)
        return paint(
            node, (meshes.cube(),), (x, y, z, 0.0), form.reach, (*(_FLOOR if is_floor else color), 1.0), defines
        )
    if isinstance(form, Cylinder):
        kind, stretch = "cylinder", (*form.half, 0.0)
    else:
        kind = "capsule" if isinstance(form, Capsule) else "ball"
        stretch = (form.radius, form.radius, form.radius, form.half[1])
    if isinstance(form, Ball) and color is not _STATIC and material.color is None and not material.texture:
        defines = ("QUARTERS",)
    return paint(node, _lods(kind), stretch, form.reach, (*color, 1.0), defines)


def _model_pieces(node: Node, shape: Mesh, color: Vec) -> list[Instance]:
    try:
        model = load_model(node.world.folder, shape.file)
    except JostleError as error:
        node.world.journal.warn(f'"{node.id}" is not drawn. {error}')
        return []
    pieces = []
    for patch in model.patches:
        if patch not in _patches:
            mesh = meshes.from_patch(patch)
            _patches[patch] = mesh, mesh.radius, _embedded_picture(node, patch)
        mesh, reach, picture = _patches[patch]
        coloured = patch.color or picture or patch.vertex_colors is not None
        own = (patch.color or (1.0, 1.0, 1.0, 1.0), picture) if coloured else None
        pieces.append(
            paint(node, (mesh,), (*node.scale, 0.0), reach * max(node.scale), (*color, 1.0), ("VERTEX_COLORS",), own)
        )
    return pieces


def _embedded_picture(node: Node, patch: Patch) -> TextureImage | None:
    try:
        return None if patch.texture is None else texture_of(patch.texture)
    except (OSError, ValueError, SyntaxError):
        node.world.journal.warn(f'"{node.id}" is drawn without the texture of "{patch.material}", which is unreadable.')
        return None


@cache
def _lods(kind: str) -> tuple[MeshData, ...]:
    make = {"ball": meshes.ball, "capsule": meshes.capsule, "cylinder": meshes.cylinder}[kind]
    return tuple(map(make, meshes.SIDES))

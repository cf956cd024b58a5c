"""From an object's components to the instances that draw it."""

from collections.abc import Sequence

from jostle.components import Body, Circle, Collider, Hull, JostleError, Material, Mesh, Polygon, Shape
from jostle.components.spatial import Vec
from jostle.systems.assets.models import load_model
from jostle.systems.geometry.convex import Box, Capsule, Convex, Cylinder
from jostle.systems.geometry.forms import convex_form
from jostle.systems.rendering import meshes
from jostle.systems.rendering.instances import (
    DEFAULT_MATERIAL,
    Floats,
    Instance,
    Style,
    dynamic_color,
    is_visible,
    rgb,
    with_material,
)
from jostle.systems.rendering.patches import model_instances
from jostle.systems.rendering.plugin import RenderPlugin
from jostle.systems.world.node import Node

KEYS = ("shape", "material", "collider", "body", "scale", "parent")
_STATIC, _FLOOR, _KINEMATIC = map(rgb, ("#9aa7b8", "#dcd8cc", "#6f7fc4"))
_SMALLEST_FLOOR = 4.0
"""Half of the width from which a slab gets a grid."""


def is_drawn(node: Node) -> bool:
    """A trigger's shape is drawn only if it has a material."""
    collider = node.get(Collider)
    return is_visible(node) and ("material" in node.components or not (collider and collider.trigger))


def instances_of(node: Node, plugins: Sequence[RenderPlugin], previous: Floats | None) -> list[Instance]:
    if not is_visible(node):
        return []
    own = [plugin for plugin in plugins if node.components.keys() & plugin.keys]
    ranked = sorted(own, key=lambda plugin: not plugin.overrides)
    found = next((custom for plugin in ranked if (custom := plugin.instances(node)) is not None), None)
    if found is None:
        color = next((plugin.color for plugin in own if plugin.color), None) or default_color(node, plugins)
        found = _shape_instances(node, color) if is_drawn(node) else []
    for plugin in own:
        found = [plugin.adjust(node, instance, previous) for instance in found]
    return found


def default_color(node: Node, plugins: Sequence[RenderPlugin]) -> Vec:
    dynamic_keys = {key for plugin in plugins if plugin.dynamic for key in plugin.keys}
    owner: Node | None = node
    while owner is not None:
        body = owner.get(Body)
        if (body and body.motion == "dynamic") or owner.components.keys() & dynamic_keys:
            return dynamic_color(owner)
        if body:
            return _KINEMATIC if body.motion == "kinematic" else _STATIC
        owner = owner.parent
    return _STATIC


def _shape_instances(node: Node, color: Vec) -> list[Instance]:
    shape, scale = node.get(Shape), node.scale
    if isinstance(shape, Mesh):
        return _model_instances(node, shape, color)
    if isinstance(shape, Circle):
        radius, depth = shape.radius * max(scale[:2]), scale[2] / 2
        style = Style(meshes.lods(meshes.disc), ("QUARTERS", "DISC") * _shows_spin(node, color))
        return [with_material(node, Instance(style, (radius, radius, depth, 0.0), radius + depth, (*color, 1.0)))]
    if isinstance(shape, Hull | Polygon):
        mesh = meshes.hull(shape.vertices) if isinstance(shape, Hull) else meshes.prism(shape.vertices)
        return [with_material(node, Instance(Style((mesh,)), (*scale, 0.0), mesh.radius * max(scale), (*color, 1.0)))]
    return [primitive(node, convex_form(shape, scale), color)] if shape else []


def primitive(node: Node, form: Convex, color: Vec) -> Instance:
    material, scale = node.get(Material) or DEFAULT_MATERIAL, (*form.half, 0.0)
    if isinstance(form, Box):
        x, y, z = form.half
        is_floor = color is _STATIC and min(x, z) * node.world.physics.scale >= _SMALLEST_FLOOR and y < min(x, z) / 2
        style = Style((meshes.cube(),), ("GRID",) if is_floor and not material.texture else ("BEVEL",))
        across, up = material.texture_repeat
        style = style._replace(clamp=(0 <= across <= 1, 0 <= up <= 1))
        color = _FLOOR if is_floor else color
    elif isinstance(form, Cylinder):
        style = Style(meshes.lods(meshes.cylinder))
    else:
        scale = (form.radius, form.radius, form.radius, form.half[1])
        ball = Style(meshes.lods(meshes.ball), ("QUARTERS",) * _shows_spin(node, color))
        style = Style(meshes.lods(meshes.capsule)) if isinstance(form, Capsule) else ball
    return with_material(node, Instance(style, scale, form.reach, (*color, 1.0)))


def _shows_spin(node: Node, color: Vec) -> bool:
    """Lighter quarters show a plain ball's spin."""
    material = node.get(Material) or DEFAULT_MATERIAL
    return color is not _STATIC and material.color is None and not material.texture


def _model_instances(node: Node, shape: Mesh, color: Vec) -> list[Instance]:
    try:
        model = load_model(node.world.folder, shape.file)
    except JostleError as error:
        node.world.journal.warn(f'"{node.id}" is not drawn. {error}')
        return []
    return list(model_instances(node, model, node.scale, color))

"""The parts that an object's own shape collides as, and what they weigh."""

from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any

from jostle.components import (
    Body,
    Collider,
    JostleError,
    Mesh,
    Shape,
)
from jostle.components.body import Motion
from jostle.components.spatial import ORIGIN, ZERO, Vec
from jostle.systems.assets.models import load_model
from jostle.systems.base import vectors
from jostle.systems.geometry.forms import convex_forms
from jostle.systems.geometry.triangles import TriangleMesh
from jostle.systems.physics.solid import MassProperties, Part, Role, mass_properties
from jostle.systems.world.node import Node

_MOST_SHARED = 1024
_shared_parts: dict[object, tuple[Part, ...]] = {}


def mass_of(node: Node, parts: tuple[Part, ...], body: Body, kilograms: float | None) -> MassProperties:
    forms = tuple([(form, offset) for form, offset, _, _, _ in parts if not isinstance(form, TriangleMesh)])
    return mass_properties(
        forms, kilograms, ZERO if body.center_of_mass is ZERO else vectors.times(body.center_of_mass, node.scale)
    )


def convex_parts(shape: Shape, scale: Vec, friction: float, restitution: float) -> tuple[Part, ...]:
    """Solids that are alike share one tuple, by which work on many of them is done once."""
    kind: Any = type(shape)
    key = kind, _sizes_of(kind)(shape), scale, friction, restitution
    if (parts := _shared_parts.get(key)) is None:
        if len(_shared_parts) >= _MOST_SHARED:
            _shared_parts.clear()
        forms = convex_forms(shape, scale)
        parts = _shared_parts[key] = tuple([Part(form, offset, friction, restitution) for form, offset in forms])
    return parts


@cache
def _sizes_of(kind: Any) -> Callable[[Shape], object]:
    return attrgetter("key", *kind.immutable_fields)


def mesh_parts(node: Node, shape: Mesh, collider: Collider, motion: Motion, role: Role) -> tuple[Part, ...]:
    try:
        model = load_model(node.world.folder, shape.file)
    except JostleError as error:
        node.world.journal.warn(f'"{node.id}" has no collider. {error}')
        return ()
    if shape.collision == "triangles" and motion == "dynamic":
        node.world.journal.warn(
            f'"{node.id}" is dynamic, so it collides as its hull and not as triangles. '
            "For a hollow moving body, build a compound."
        )
    if shape.collision == "hull" or motion == "dynamic" or (role == "trigger" and shape.collision is None):
        if shape.surfaces:
            node.world.journal.warn(
                f'"{node.id}" collides as its hull, which has one surface, so shape.surfaces does nothing. '
                "Set collider.friction and collider.restitution."
            )
        return (Part(model.hull(node.scale), ORIGIN, collider.friction, collider.restitution),)
    by_surface: dict[tuple[float, float], list[str]] = {}
    for name in model.materials:
        surface = shape.surfaces.get(name)
        friction = collider.friction if surface is None or surface.friction is None else surface.friction
        bounce = collider.restitution if surface is None or surface.restitution is None else surface.restitution
        by_surface.setdefault((friction, bounce), []).append(name)
    return tuple(Part(model.surface(node.scale, tuple(names)), ORIGIN, *feel) for feel, names in by_surface.items())

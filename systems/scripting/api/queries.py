"""Rays and overlaps around an object. Python has `game.queries` for these."""

import math
from typing import Annotated, Any

from jostle.components import JostleError
from jostle.components.schema.field_types import NOT_NEGATIVE, Number
from jostle.components.spatial import NO_ROTATION, Vec
from jostle.systems.geometry.convex import Ball, Box, Convex
from jostle.systems.geometry.placed import Placed
from jostle.systems.physics.queries.results import Filter
from jostle.systems.physics.system import Physics
from jostle.systems.scripting.functions import Library
from jostle.systems.scripting.marshalling import InLua
from jostle.systems.world.node import Node

queries = Library(section="Queries", query=True)
_IGNORED = InLua(annotation="Target|Target[]")
_HITS = InLua(annotation="RayHit[]", width=6, encode="*{0}", make="game_object.hits($value)")
_HALF_EXTENTS = InLua(check="game_object.half_extents($label, $value)")
Ids = Annotated[list[Node], InLua(annotation="string[]", make="game_object.each($value, game_object.id_of)")]


@queries.using(python=None, labels=("direction",), options="RayOptions", in_lua="runaways.count_cast() $call")
def raycast(
    physics: Physics,
    node: Node,
    /,
    direction: Vec,
    max_distance: Annotated[float, Number(1e-9)],
    *,
    ignore: Annotated[list[Node] | None, _IGNORED, "Objects or ids to pass through."] = None,
    ignore_sensors: Annotated[bool, "Passes through triggers. False by default."] = False,
    ignore_self: Annotated[bool, "Passes through the object that casts. True by default."] = True,
) -> Annotated[Any, _HITS]:
    """From its position, along a world direction. The list holds the nearest hit, or nothing."""
    x, y, z = direction
    size = math.sqrt(x * x + y * y + z * z)
    if size < 1e-12:
        raise JostleError("raycast needs a direction that is not zero.")
    travel = x * max_distance / size, y * max_distance / size, z * max_distance / size
    ignored = frozenset([*(ignore or ()), *[node] * ignore_self])
    filter = Filter(include_triggers=not ignore_sensors, ignore=ignored, report_initial_overlaps=True)
    for hit in physics.queries.cast_ray(node.pose[:3], travel, filter, 1):
        return hit.solid.node.entity, hit.fraction, hit.fraction * max_distance, *hit.point
    return ()


@queries.using(python=None)
def sphere_query(physics: Physics, node: Node, /, radius: Annotated[float, NOT_NEGATIVE]) -> Ids:
    """The ids of all that touch a ball around it, itself and triggers too."""
    return _around(physics, node, Ball(radius))


@queries.using(python=None, signature="halfExtents: Vector")
def box_query(physics: Physics, node: Node, /, half_extents: Annotated[Vec, _HALF_EXTENTS]) -> Ids:
    """The same for a box along the world's axes."""
    return _around(physics, node, Box(half_extents))


def _around(physics: Physics, node: Node, form: Convex) -> list[Node]:
    return [solid.node for solid in physics.queries.overlap_shape(Placed(form, (*node.pose[:3], *NO_ROTATION)))]

"""Rays, sweeps and overlaps for scripts. Python has its own, on `Game` and in `game.queries`."""

import math
from array import array
from typing import Annotated, Any

from jostle.components import JostleError
from jostle.components.schema.field_types import NOT_NEGATIVE, Number
from jostle.components.spatial import NO_ROTATION, Vec
from jostle.systems.geometry.convex import Box
from jostle.systems.geometry.placed import Placed
from jostle.systems.physics.queries.results import SOLIDS, Filter
from jostle.systems.physics.solid import ALL_LAYERS, Solid
from jostle.systems.physics.system import Physics
from jostle.systems.scripting.functions import PRIVATE, Library
from jostle.systems.scripting.marshalling import InLua
from jostle.systems.world.node import Node

queries, casts = Library(section="Queries", query=True), Library("game", query=True)
private = Library(PRIVATE)
Ignored = Annotated[list[Node] | None, InLua(annotation="Target|Target[]"), "Objects or ids to pass through."]
_LENIENT = InLua(check="game_object.entities($label, $value, true)")
"""`raycast` only warns of an unknown id, because games exist that give it one."""
_NAMES = InLua(
    annotation="string|string[]", check="game_object.names($label, $value)", decode="text({0}).split(chr(0))[1:]"
)
Layers = Annotated[list[str] | None, _NAMES, "The only layers that it hits."]
Cast = Annotated[Any, InLua(annotation="Hit?", width=8, encode="*{0}", make="game_object.cast_hit($value)")]
_HITS = InLua(annotation="RayHit[]", width=6, encode="*{0}", make="game_object.hits($value)")
_HALF_EXTENTS = InLua(check="game_object.half_extents($label, $value)")
_IDS = InLua(annotation="string[]", make="game_object.ids($value)")
Ids = Annotated[bytes, _IDS]
_ANY = Filter(report_initial_overlaps=True)


def _in_lua(fast_path: str, *, counted: bool = True) -> str:
    """The debug view sees only Python's queries, so while it is on both run. Lua's answer counts, as when it is off."""
    return f"""{"runaways.count_cast()" * counted}
    local answered, answer = queries.{fast_path}
    if answered and not proxies.traced then return answer end
    $call
    if answered then return answer end"""


@queries.using(
    python=None,
    labels=("direction",),
    options="RayOptions",
    in_lua=_in_lua("raycast(self, $direction, $max_distance, $ignore, $ignore_sensors, $ignore_self)"),
)
def raycast(
    physics: Physics,
    node: Node,
    /,
    direction: Vec,
    max_distance: Annotated[float, Number(1e-9)],
    *,
    ignore: Annotated[Ignored, _LENIENT] = None,
    ignore_sensors: Annotated[bool, "Passes through triggers. False by default."] = False,
    ignore_self: Annotated[bool, "Passes through the object that casts. True by default."] = True,
) -> Annotated[Any, _HITS]:
    """From its position, along a world direction. The list holds the nearest hit, or nothing."""
    x, y, z = direction
    size = math.sqrt(x * x + y * y + z * z)
    if size < 1e-12:
        raise JostleError("raycast needs a direction that is not zero.")
    travel = x * max_distance / size, y * max_distance / size, z * max_distance / size
    filter = (
        Filter(ALL_LAYERS, ALL_LAYERS, not ignore_sensors, ignore or (), True) if ignore or ignore_sensors else _ANY
    )
    hit = physics.queries.closest(node.pose[:3], travel, 0.0, filter, node if ignore_self else None)
    return (hit.solid.node.entity, hit.fraction, hit.fraction * max_distance, *hit.point) if hit else ()


@queries.using(python=None, in_lua=_in_lua("sphere(self, $radius)", counted=False))
def sphere_query(physics: Physics, node: Node, /, radius: Annotated[float, NOT_NEGATIVE]) -> Ids:
    """The ids of all that touch a ball around it, itself and triggers too."""
    return _packed(physics.queries.overlap_ball(node.pose[:3], radius))


@queries.using(python=None, signature="halfExtents: Vector", in_lua=_in_lua("box(self, $half_extents)", counted=False))
def box_query(physics: Physics, node: Node, /, half_extents: Annotated[Vec, _HALF_EXTENTS]) -> Ids:
    """The same for a box along the world's axes."""
    box = Placed(Box(half_extents), (*node.pose[:3], *NO_ROTATION))
    return _packed(physics.queries.overlap_shape(box))


@casts.using(
    python=None, labels=("start",), options="CastOptions", in_lua=_in_lua("cast($start, $to, 0, $layers, $ignore)")
)
def cast_ray(physics: Physics, /, start: Vec, to: Vec, *, layers: Layers = None, ignore: Ignored = None) -> Cast:
    """The first solid between two points, or nil. It passes through triggers, and whatever it starts in."""
    return _cast(physics, start, to, 0.0, layers, ignore)


@casts.using(
    python=None,
    labels=("start",),
    options="CastOptions",
    in_lua=_in_lua("cast($start, $to, $radius, $layers, $ignore)"),
)
def cast_sphere(
    physics: Physics,
    /,
    start: Vec,
    to: Vec,
    radius: Annotated[float, NOT_NEGATIVE],
    *,
    layers: Layers = None,
    ignore: Ignored = None,
) -> Cast:
    """The same for a ball. `point` is where it touches, and `distance` is how far its centre has gone."""
    return _cast(physics, start, to, radius, layers, ignore)


@private
def layer_mask(physics: Physics, /, layers: Layers) -> int:
    return physics.filters.named(layers)


@private
def bears_solids(physics: Physics, node: Node, /) -> bool:
    """Whether moving it does more to the solids than move its own."""
    solids = physics.solids
    solids.refresh()
    whole = solids.of.get(node.parent) if node.parent else None
    return bool(whole and node in whole.members) or any(each in solids.of and each.parent for each in node.family())


def _packed(solids: list[Solid]) -> bytes:
    return array("q", [solid.node.entity for solid in solids]).tobytes()


def _cast(physics: Physics, start: Vec, end: Vec, radius: float, layers: Any, ignore: list[Node] | None) -> Any:
    filter = (
        SOLIDS
        if layers is None and not ignore
        else Filter(ALL_LAYERS, physics.filters.named(layers), False, ignore or ())
    )
    hit = physics.queries.closest(start, (end[0] - start[0], end[1] - start[1], end[2] - start[2]), radius, filter)
    return (hit.solid.node.entity, hit.fraction * math.dist(start, end), *hit.point, *hit.normal) if hit else ()

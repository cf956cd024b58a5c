from typing import Annotated, NamedTuple

from jostle.components.schema.field_types import NOT_NEGATIVE
from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.features.cameras.system import Cameras
from jostle.systems.physics.queries.results import Filter
from jostle.systems.physics.system import Physics
from jostle.systems.scripting.functions import Library
from jostle.systems.scripting.marshalling import InLua
from jostle.systems.world.node import Node

table, game = Library("input"), Library("game")
_PICK_RANGE = 1e5
_PIXELS = InLua(
    check="""(function(x, y, z)
      if type(x) == "table" then x, y, z = x.x or x[1], x.y or x[2], x.z or x[3] end
      return args.vector($label, x, y, z or 0)
    end)($value)"""
)


class Pick(NamedTuple):
    object: Node
    point: Vec
    normal: Vec


@table
def get_mouse_ray(cameras: Cameras, /) -> tuple[Vec, Vec]:
    """The origin and direction of the camera's ray through the pointer."""
    return cameras.mouse_ray()


@table.using(in_lua="runaways.count_cast() $call")
def pick(cameras: Cameras, physics: Physics, /) -> Pick | None:
    """The solid under the pointer, as `object`, `point` and `normal`; or nil."""
    origin, direction = cameras.mouse_ray()
    hits = physics.queries.cast_ray(origin, vectors.scaled(direction, _PICK_RANGE), Filter(include_triggers=False), 1)
    return Pick(hits[0].solid.node, hits[0].point, hits[0].normal) if hits else None


@game
def to_screen(cameras: Cameras, /, point: Vec) -> Vec | None:
    """Where a point is drawn, in the mouse's pixels, with its depth as `z`. Nil behind the camera."""
    return cameras.to_screen(point)


@game
def to_world(cameras: Cameras, /, pixels: Annotated[Vec, _PIXELS]) -> Vec | None:
    """What a pixel shows at the depth `z`. With none: on the XY plane in 2D, else on the plane y = 0, or nil."""
    return cameras.to_world(pixels)


@game
def shake_camera(
    cameras: Cameras, /, strength: Annotated[float, NOT_NEGATIVE], seconds: Annotated[float, NOT_NEGATIVE] = 0.3
) -> None:
    """Shakes the view by up to `strength` world units each way, dying away over `seconds`."""
    cameras.shake.add(strength, seconds)

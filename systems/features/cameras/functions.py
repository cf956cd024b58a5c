from typing import NamedTuple

from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.features.cameras.system import Cameras
from jostle.systems.physics.queries.results import Filter
from jostle.systems.physics.system import Physics
from jostle.systems.scripting.functions import Library
from jostle.systems.world.node import Node

table = Library("input")
_PICK_RANGE = 1e5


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

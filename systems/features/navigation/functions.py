from array import array
from itertools import chain
from typing import Annotated, Any

from jostle.components.spatial import Vec
from jostle.systems.features.navigation.agents import Agents
from jostle.systems.features.navigation.meshes import Meshes
from jostle.systems.scripting.functions import Library
from jostle.systems.scripting.marshalling import InLua, Place
from jostle.systems.world.node import Node

game, agent = Library("game", query=True), Library(section="Navigation", query=True)
_POINTS = InLua(
    annotation="Vector3[]",
    stub="list[Vec3]",
    encode="pack_points({0})",
    make="game_object.points($value)",
    give="[Vec3(*point) for point in {0}]",
)
Points = Annotated[Any, _POINTS]


def pack_points(points: list[Vec]) -> bytes:
    return array("d", chain.from_iterable(points)).tobytes()


@game.using(labels=("start",), options="PathOptions", in_lua="runaways.count_cast() $call")
def find_path(
    meshes: Meshes,
    /,
    start: Place,
    to: Place,
    *,
    character: Annotated[Node | None, "Whose size the path must fit."] = None,
) -> Points | None:
    """Points on the ground that lead from one place or object to another, both ends included; nil with no way."""
    return meshes.find_path(start, to, character)


@agent.property
def get_agent_status(agents: Agents, node: Node, /) -> str:
    """One of "idle", "moving", "arrived", "blocked" (by other characters) and "unreachable"."""
    return agents.status(node)


@agent.property
def get_agent_path(agents: Agents, node: Node, /) -> Points:
    """The corners that an agent has yet to pass, ending with where it will stop."""
    return agents.path(node)

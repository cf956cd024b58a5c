"""What Jostle's own Lua modules call as `host.NAME`. They check the arguments themselves."""

from typing import Any

from jostle.components.schema import field_types
from jostle.components.schema.field_types import COLOR, ROTATION, SCALE, Maybe, read_within
from jostle.components.spatial import Vec
from jostle.systems.scripting.functions import PRIVATE, Library
from jostle.systems.scripting.marshalling import Caller
from jostle.systems.world.node import Node
from jostle.systems.world.spawning import Spawner
from jostle.systems.world.world import World

host = Library(PRIVATE)


@host
def find(world: World, /, id: str) -> Node | None:
    return world.nodes.get(id)


@host
def world_scale(node: Node, /) -> Vec:
    return node.scale


@host
def tags(node: Node, /) -> Any:
    return dict.fromkeys(node.identity.tags, True)


@host
def require(world: World, /, id: str) -> None:
    world.require(id)


@host
def explain_unknown(world: World, /, id: str) -> str | None:
    """Nothing for the id of an object that has been destroyed."""
    if world.was_used(id) or world.was_used(id.removeprefix("/")):
        return None
    return f'no object has had the id "{id[:100]}". {field_types.suggest(id, world.nodes)}'


@host
def spawn(
    world: World, spawner: Spawner, /, prefab: str, position: Any, rotation: Any, properties: Any, scale: Any
) -> tuple[Node, int, int]:
    """The new object, how many it is with its children, and how many the game holds."""
    turn, size = read_within(Maybe(ROTATION), rotation, "rotation"), read_within(Maybe(SCALE), scale, "scale")
    nodes = spawner.spawn(prefab, position and tuple(position), turn, properties, size)
    return nodes[0], len(nodes), len(world.nodes)


@host
def discard(world: World, node: Node, /) -> None:
    """Destroys it, and keeps it out of the rest of the step, in which an engine would first have to build it."""
    node.identity.enabled = False
    world.destroy(node)


@host
def print(world: World, /, line: str) -> None:
    world.journal.print(line)


@host
def suggest(word: str, known: str) -> str:
    return field_types.suggest(word.strip('"'), known.split())


@host
def module_path(caller: Caller, /, name: str) -> str:
    return caller.folder.module(name, caller.script, caller.scene)


@host
def read_source(world: World, /, path: str) -> str:
    return world.folder.read_text(path)


@host
def read_color(value: Any) -> Vec:
    color: Vec = read_within(COLOR, value, "colour")
    return color

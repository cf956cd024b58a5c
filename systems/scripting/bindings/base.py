import struct
from collections.abc import Iterable
from typing import TYPE_CHECKING

from jostle.systems.world.node import Node

if TYPE_CHECKING:
    from jostle.systems.scripting.host import Host


class Bindings:
    def __init__(self, host: "Host") -> None:
        self.host, self.stage, self.physics, self.world = host, host.stage, host.stage.physics, host.world
        self.nodes = host.world.by_entity


def entity_of(node: Node | None) -> int | None:
    return None if node is None else node.entity


def packed(nodes: Iterable[Node]) -> bytes:
    entities = [node.entity for node in nodes]
    return struct.pack(f"{len(entities)}q", *entities)

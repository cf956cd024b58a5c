"""Identity, life, pose and data."""

from typing import Any

from jostle.systems.scripting.bindings.base import Bindings
from jostle.systems.scripting.runtime import data, from_lua


class ObjectBindings(Bindings):
    def describe(self, entity: int) -> tuple[int, bytes]:
        node = self.nodes[entity]
        self.host.record(node)
        return node.slot, data(node.id)

    def local_pose(self, entity: int) -> tuple[Any, ...]:
        node = self.nodes[entity]
        pose = self.world.hierarchy.local_pose(node)
        return self.host.mirror.subscribe(node), *pose

    def set_world_pose(self, entity: int, position: Any, rotation: Any = None) -> None:
        node = self.nodes[entity]
        self.world.hierarchy.set_world(
            node, (*(from_lua(position) or node.pose[:3]), *(from_lua(rotation) or node.pose[3:]))
        )

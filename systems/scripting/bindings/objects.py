"""Identity, life, pose and data."""

from typing import Any

from jostle.components import Vec3
from jostle.components.schema.field_types import ROTATION, SCALE, ListOf, Maybe, Vector, read_within
from jostle.components.spatial import Pose, Vec, euler_from_quat
from jostle.systems.base.values import Quaternion
from jostle.systems.scripting.bindings.base import Bindings, entity_of, packed
from jostle.systems.scripting.runtime import data, from_lua, text
from jostle.systems.world import access


class ObjectBindings(Bindings):
    def describe(self, entity: int) -> tuple[int, bytes]:
        node = self.nodes[entity]
        self.host.record(node)
        return node.slot, data(node.id)

    def find(self, id: bytes) -> int | None:
        return entity_of(self.world.nodes.get(text(id)))

    def require(self, id: bytes) -> None:
        self.world.require(text(id))

    def named(self, name: bytes) -> int | None:
        return entity_of(self.world.named(text(name)))

    def tagged(self, tag: bytes) -> bytes:
        return packed(self.world.tagged(text(tag)))

    def get_name(self, entity: int) -> bytes:
        return data(self.nodes[entity].name)

    def has_tag(self, entity: int, tag: bytes) -> bool:
        return text(tag) in self.nodes[entity].identity.tags

    def get_parent(self, entity: int) -> int | None:
        return entity_of(self.nodes[entity].parent)

    def get_children(self, entity: int) -> bytes:
        return packed(self.nodes[entity].children)

    def set_parent(self, entity: int, parent: int | None, keep_world: bool) -> None:
        self.world.hierarchy.set_parent(self.nodes[entity], self.nodes.get(parent or 0), keep_world=keep_world)

    def spawn(self, prefab: bytes, position: Any, rotation: Any, properties: Any, scale: Any) -> tuple[int, int, int]:
        """The new object, how many it is with its children, and how many the game holds."""
        turn = read_within(Maybe(ROTATION), from_lua(rotation), "rotation")
        size = read_within(Maybe(SCALE), from_lua(scale), "scale")
        place = from_lua(position)
        nodes = self.stage.spawner.spawn(text(prefab), place and tuple(place), turn, from_lua(properties), size)
        return nodes[0].entity, len(nodes), len(self.world.nodes)

    def destroy(self, entity: int) -> None:
        self.world.destroy(self.nodes[entity])

    def local_pose(self, entity: int) -> tuple[Any, ...]:
        node = self.nodes[entity]
        pose = self.world.hierarchy.local_pose(node)
        return self.host.mirror.subscribe(node), *pose

    def world_pose(self, entity: int) -> Pose:
        return self.nodes[entity].pose

    def set_world_pose(self, entity: int, position: Any, rotation: Any = None) -> None:
        node = self.nodes[entity]
        self.world.hierarchy.set_world(
            node, (*(from_lua(position) or node.pose[:3]), *(from_lua(rotation) or node.pose[3:]))
        )

    def get_euler(self, entity: int) -> Vec:
        return euler_from_quat(self.world.hierarchy.local_pose(self.nodes[entity])[3:])

    def look_at(self, entity: int, *numbers: float) -> None:
        self.world.hierarchy.look_at(self.nodes[entity], numbers[:3], numbers[3:])

    def get_bounds(self, entity: int) -> tuple[float, ...]:
        lower, upper = self.core.bounds_of(self.nodes[entity])
        return *lower, *upper

    def get_field(self, entity: int, component: bytes, field: bytes) -> Any:
        value, kind = access.get_field(self.nodes[entity], text(component), text(field))
        if value is not None and isinstance(kind, ListOf) and _is_vector(kind.kind):
            value = [Vec3(*entry) for entry in value]
        elif value is not None and (_is_vector(kind) or kind is ROTATION):
            value = (Quaternion if kind is ROTATION else Vec3)(*value)
        return self.host.lua.to_lua(value)

    def set_field(self, entity: int, component: bytes, field: bytes, value: Any) -> None:
        access.set_field(self.nodes[entity], text(component), text(field), from_lua(value))

    def add_component(self, entity: int, component: bytes, fields: Any) -> None:
        access.add_component(self.nodes[entity], text(component), from_lua(fields))

    def remove_component(self, entity: int, component: bytes) -> None:
        access.remove_component(self.nodes[entity], text(component))


def _is_vector(kind: object) -> bool:
    return isinstance(kind, Vector) and len(kind.axes) == 3

"""Layers and collision groups: which pairs may touch."""

from collections.abc import Iterable

from jostle.components import Collider, CollisionGroup, FieldError, PhysicsSettings
from jostle.components.limits import MAX_LAYERS
from jostle.components.schema.field_types import suggest
from jostle.systems.physics.solid import ALL_LAYERS, Solid
from jostle.systems.world.app import Stateful
from jostle.systems.world.node import Node

_DEFAULT_SUB_GROUPS = 16


class Filters(Stateful):
    def __init__(self, settings: PhysicsSettings, groups: Iterable[CollisionGroup] = ()) -> None:
        self._declared = settings.layers is not None
        self.layers: list[str] = list(settings.layers or ("default",))
        """In order of their bits."""
        self.regroup(groups)

    def regroup(self, groups: Iterable[CollisionGroup]) -> None:
        self.groups = {group.group_id: group for group in groups}
        self._disabled = {(id, *sorted(pair)) for id, group in self.groups.items() for pair in group.disabled_pairs}

    def hashed_state(self) -> object:
        return sorted(self._disabled)

    def admit(self, collider: Collider, _: Node | None = None) -> None:
        """Refuses a collider that does not fit the scene, and otherwise gives its new layers their bits."""
        named = [("layer", collider.layer), *(("collides_with", name) for name in collider.collides_with or ())]
        new: list[str] = []
        for field, name in named:
            if name in self.layers or name in new or (field, name) == ("layer", "default"):
                continue
            if self._declared:
                raise FieldError(f'"{name}" is not in physics.layers. {suggest(name, self.layers)}', field)
            if len(self.layers) + len(new) == MAX_LAYERS:
                raise FieldError(f'"{name}" would be one more than {MAX_LAYERS} layers. Share a layer.', field)
            new.append(name)
        if collider.group_id is not None:
            group = self.groups.get(collider.group_id)
            count = group.sub_group_count if group else _DEFAULT_SUB_GROUPS
            if collider.sub_group_id >= count:
                raise FieldError(
                    f"got {collider.sub_group_id}, but group {collider.group_id} has subgroups 0 to {count - 1}. "
                    "Raise its sub_group_count in collision_groups.",
                    "sub_group_id",
                )
        self.layers += new

    def bit(self, layer: str) -> int:
        """Where the scene lists its layers without "default", that name means the first."""
        return 1 << self.layers.index(layer) if layer in self.layers else int(layer == "default")

    def mask(self, layers: Iterable[str] | None) -> int:
        return ALL_LAYERS if layers is None else sum({self.bit(layer) for layer in layers})

    def named(self, layers: Iterable[str] | None) -> int:
        """The mask of a query, which refuses a name that is no layer."""
        for name in layers or ():
            if not self.bit(name):
                raise FieldError(f'"{name}" is not a layer. {suggest(name, self.layers)}', "layers")
        return self.mask(layers)

    def name(self, category: int) -> str:
        return self.layers[category.bit_length() - 1]

    def collide(self, a: Solid, b: Solid) -> bool:
        if a.group is not None and a.group == b.group:
            return (a.group, min(a.sub_group, b.sub_group), max(a.sub_group, b.sub_group)) not in self._disabled
        return bool(a.category & b.mask and b.category & a.mask)

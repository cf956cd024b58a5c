from collections.abc import Callable, Iterable
from struct import Struct
from typing import Any, Protocol, TypeVar

from jostle.components import Component, FieldError, Identity, JostleError, PhysicsSettings
from jostle.components.schema.catalog import Catalog
from jostle.components.schema.fields import SCENE_KEYS, Record
from jostle.components.spatial import ONE, Pose, Vec
from jostle.systems.base.files import GameFolder
from jostle.systems.base.journal import Journal
from jostle.systems.base.slots import State
from jostle.systems.world.ecs import EsperWorld

C = TypeVar("C", bound=Component)
S = TypeVar("S")
_POSE = Struct("7d")
_SCALE = Struct("3d")
"""These read a row without making an array of it."""


class LiveFields(Protocol):
    """Keeps the fields of one component that are declared `live`, for as long as an object holds it."""

    def take(self, node: "Node", values: dict[str, Any]) -> None: ...
    def read(self, node: "Node", name: str) -> Any: ...
    def write(self, node: "Node", name: str, value: Any) -> None: ...
    def give_back(self, node: "Node") -> dict[str, Any]: ...


class NodeStore(Protocol):
    """The world, as far as a node and the hierarchy know it."""

    physics: PhysicsSettings
    folder: GameFolder
    journal: Journal
    catalog: Catalog
    state: State
    step: int
    paused: bool
    ecs: EsperWorld
    live_fields: dict[str, LiveFields]
    by_slot: list["Node | None"]
    note_edit: Callable[[str, "Node | None"], None]
    offset_of: Callable[["Node"], Pose | None]

    def require(self, id: str) -> "Node": ...
    def node_at(self, slot: int) -> "Node": ...
    def notify(self, node: "Node", key: str) -> None: ...
    def notify_all(self, nodes: Iterable["Node"], key: str) -> None: ...
    def settle(self) -> None: ...
    def refresh_activity(self, top: "Node") -> None: ...
    def check_change(self, node: "Node", component: Component, name: str, value: Any) -> None: ...
    def field_changed(self, node: "Node", component: Component, name: str) -> None: ...
    def add_component(self, node: "Node", component: Any) -> None: ...
    def remove_component(self, node: "Node", component_type: type) -> None: ...
    def destroy(self, top: "Node") -> None: ...


class Node:
    """One object: an esper entity, its row in the state arrays, and its place in the hierarchy."""

    __slots__ = (
        *("active", "alive", "children", "doomed", "entity", "held", "id", "last_pose"),
        *("local_scale", "parent", "slot", "world"),
    )

    def __init__(self, world: NodeStore, entity: int, slot: int) -> None:
        self.world = world
        self.entity = entity
        """Grows with each new object, so it also gives the order of creation."""
        self.id = ""
        self.slot = slot
        self.held: dict[type, Any] = world.ecs.entities[entity]
        """esper's own table of this entity's components, by type."""
        self.parent: Node | None = None
        self.children: dict[Node, None] = {}
        self.local_scale: Vec = ONE
        self.alive = True
        self.active = True
        """Alive and enabled, and so are its ancestors."""
        self.doomed = False
        """Destroyed, but still here until the end of the step."""
        self.last_pose: Pose | None = None

    def __repr__(self) -> str:
        return f'<object "{self.id}">'

    def get(self, component_type: type[C]) -> C | None:
        for variant in component_type.variants:
            if variant in self.held:
                return self.held[variant]  # type: ignore[no-any-return]
        return None

    @property
    def components(self) -> dict[str, Component]:
        """The scene components by key. It is worked out on each call, so prefer `get`."""
        held, by_key = self.held, {}
        for kind in held:
            if kind in SCENE_KEYS:
                by_key[SCENE_KEYS[kind]] = held[kind]
        return by_key

    # A state component is a dataclass in which a system keeps what changes in play. It lives in esper and dies with
    # the entity. Scenes do not see it. The state hash covers its fields, except those with `compare=False`.

    def state(self, state_type: type[S]) -> S:
        """Adds it, with its defaults, if the object has none."""
        return self.held[state_type] if state_type in self.held else self.set_state(state_type())

    def get_state(self, state_type: type[S]) -> S | None:
        return self.held.get(state_type)

    def set_state(self, state: S) -> S:
        if self.entity in self.world.ecs.entities:
            self.world.ecs.put(self.entity, type(state), state)
        return state

    def drop_state(self, state_type: type) -> None:
        if state_type in self.held and self.entity in self.world.ecs.entities:
            self.world.ecs.put(self.entity, state_type, None)

    @property
    def identity(self) -> Identity:
        return self.held[Identity]  # type: ignore[no-any-return]

    @property
    def base_id(self) -> str:
        """Without the number of a spawn, so that all the instances of a prefab share one warning."""
        return self.id.partition("#")[0]

    @property
    def name(self) -> str:
        return self.identity.name or self.id

    @property
    def pose(self) -> Pose:
        """In world space. A destroyed object keeps its last one, for the exits that name it."""
        rows: Any = self.world.state.pose
        return self.last_pose or _POSE.unpack_from(rows, self.slot * _POSE.size)

    @property
    def scale(self) -> Vec:
        rows: Any = self.world.state.scale
        return _SCALE.unpack_from(rows, self.slot * _SCALE.size)

    def require_alive(self) -> None:
        if not self.alive:
            raise JostleError(f'The object "{self.id}" was destroyed. Check that it is valid before you use it.')

    def family(self) -> list["Node"]:
        """This object and everything under it, parents first."""
        nodes = [self]
        for node in nodes:
            nodes.extend(node.children)
        return nodes

    # What a component asks of the object that holds it.

    def check_field(self, record: Record, name: str, value: Any) -> None:
        if isinstance(record, Identity) and name == "id":
            raise FieldError("cannot change. Set the name instead.", name)
        if isinstance(record, Component):
            self.world.check_change(self, record, name, value)

    def field_changed(self, record: Record, name: str) -> None:
        if isinstance(record, Component):
            self.world.field_changed(self, record, name)
            self.world.note_edit("a field", self)

    def read_live(self, name: str) -> Any:
        return self.world.live_fields[name].read(self, name)

    def write_live(self, name: str, value: Any) -> None:
        self.world.live_fields[name].write(self, name, value)
        self.world.note_edit(name, self)

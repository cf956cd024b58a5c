from typing import TYPE_CHECKING, Any, TypeVar

from jostle.components import Component, FieldError, Identity, JostleError, Vec3
from jostle.components.schema.combinations import COMBINING_KEYS
from jostle.components.schema.fields import Record
from jostle.components.spatial import ONE, Pose, Vec

if TYPE_CHECKING:
    from jostle.systems.world.world import World

C = TypeVar("C", bound=Component)
S = TypeVar("S")


class Node:
    """One object: an esper entity, its row in the state arrays, and its place in the hierarchy."""

    __slots__ = (
        *("active", "alive", "children", "components", "doomed", "entity", "held", "id", "last_pose"),
        *("local_scale", "parent", "slot", "world"),
    )

    def __init__(self, world: "World", entity: int, id: str, slot: int) -> None:
        self.world = world
        self.entity = entity
        """Grows with each new object, so it also gives the order of creation."""
        self.id = id
        self.slot = slot
        self.components: dict[str, Component] = {}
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
        component = self.components.get(component_type.key)
        return component if isinstance(component, component_type) else None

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
        return self.components["identity"]  # type: ignore[return-value]

    @property
    def name(self) -> str:
        return self.identity.name or self.id

    @property
    def pose(self) -> Pose:
        """In world space. A destroyed object keeps its last one, for the exits that name it."""
        return self.last_pose or tuple(self.world.state.pose[self.slot].tolist())

    @property
    def scale(self) -> Vec:
        x, y, z = self.world.state.scale[self.slot].tolist()
        return (x, y, z)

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
        if isinstance(record, Component) and (
            record.key in self.world.checks or record.key in COMBINING_KEYS or name in record.file_fields
        ):
            trial = record.copy()
            trial.__dict__[name] = value
            self.world.check(trial, self)

    def field_changed(self, record: Record, name: str) -> None:
        if isinstance(record, Component):
            self.world.component_changed(self, record.key)

    def read_live(self, name: str) -> Any:
        if name == "parent":
            return self.parent.id if self.parent else None
        if name == "scale":
            return Vec3(*self.local_scale)
        if name in ("position", "rotation"):
            pose = self.world.hierarchy.local_pose(self)
            return Vec3(*pose[:3]) if name == "position" else pose[3:]
        velocity = self.world.mover.velocity(self)
        return Vec3(*(velocity[:3] if name == "velocity" else velocity[3:]))

    def write_live(self, name: str, value: Any) -> None:
        hierarchy = self.world.hierarchy
        if name == "parent":
            hierarchy.set_parent(self, value and self.world.require(value), keep_world=False)
        elif name == "scale":
            hierarchy.set_scale(self, value)
        elif name == "position":
            hierarchy.set_local(self, position=value)
        elif name == "rotation":
            hierarchy.set_local(self, rotation=value)
        elif name == "velocity":
            self.world.mover.set_velocity(self, linear=value)
        else:
            self.world.mover.set_velocity(self, angular=value)

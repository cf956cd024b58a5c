"""An object of a game, as Python sees it."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from jostle.components import Component, Identity, JostleError, Transform, Vec3
from jostle.components.body import VELOCITY
from jostle.components.limits import MAX_MAGNITUDE
from jostle.components.schema.field_types import DATA, NAME, ROTATION, VECTOR, Number, Vector, read_within, show
from jostle.components.spatial import ZERO, Quat, Vec
from jostle.systems.base import vectors
from jostle.systems.base.game_lock import members_take_turns
from jostle.systems.features.characters.system import Characters
from jostle.systems.features.tweens.system import Tweens
from jostle.systems.features.vehicles.system import Vehicles
from jostle.systems.physics.contacts import Event, Pair
from jostle.systems.world import access
from jostle.systems.world.node import Node

if TYPE_CHECKING:
    from jostle.runtime.scenes.simulation import Simulation

Numbers = Sequence[float]
T = TypeVar("T")
_FORCE = Vector(Number(-MAX_MAGNITUDE, MAX_MAGNITUDE))


@members_take_turns(but=("id", "entity", "is_valid"))
class GameObject:
    """Two of these are equal when they stand for the same object. Once it is destroyed, using it raises."""

    __slots__ = ("_node", "_simulation")

    def __init__(self, simulation: "Simulation", node: Node) -> None:
        self._simulation, self._node = simulation, node

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GameObject) and other._node is self._node

    def __hash__(self) -> int:
        return hash(self._node)

    def __repr__(self) -> str:
        return f"GameObject({self.id!r})"

    @property
    def node(self) -> Node:
        self._node.require_alive()
        self._simulation.world.sync()
        self._simulation.world.settle()
        return self._node

    # Identity and life

    @property
    def id(self) -> str:
        return self._node.id

    @property
    def entity(self) -> int:
        return self._node.entity

    @property
    def is_valid(self) -> bool:
        return self._node.alive

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def enabled(self) -> bool:
        return self[Identity].enabled

    @enabled.setter
    def enabled(self, value: bool) -> None:
        self[Identity].enabled = value

    @property
    def parent(self) -> "GameObject | None":
        parent = self.node.parent
        return GameObject(self._simulation, parent) if parent else None

    @parent.setter
    def parent(self, parent: "GameObject | None") -> None:
        """The object stays where it is in the world."""
        node = self.node
        self._simulation.world.hierarchy.set_parent(
            node, None if parent is None else node_in(self._simulation, parent), keep_world=True
        )

    @property
    def children(self) -> list["GameObject"]:
        return [GameObject(self._simulation, child) for child in self.node.children]

    def destroy(self) -> None:
        """Takes effect at the end of the step, and takes the children along. Safe to call twice."""
        self._node.world.destroy(self._node)

    def send(self, name: str, data: Any = None) -> None:
        """Its scripts' `onMessage` hears this in the next step."""
        self._simulation.scripts.send(self.node, read_within(NAME, name, "name"), read_within(DATA, data, "data"))

    def on_contact(self, callback: Callable[["ContactEvent"], Any]) -> None:
        """Calls `callback` after each step in which the object begins or ceases to touch another."""
        node, simulation = self.node, self._simulation
        if not callable(callback):
            raise JostleError(f"on_contact needs a function, but got {show(callback)}.")
        heard: set[Pair] = set()

        def listen(event: Event) -> None:
            entering, pair = event
            if entering != (pair in heard):
                (heard.add if entering else heard.discard)(pair)
                other, normal = (pair.b, pair.normal) if pair.a is node else (pair.a, vectors.negated(pair.normal))
                facts = (pair.trigger, Vec3(*pair.point), Vec3(*normal), pair.depth, pair.speed)
                callback(ContactEvent(entering, GameObject(simulation, other), *facts))

        simulation.contact_listeners.setdefault(node, []).append(listen)
        simulation.core.contacts.listen(node, 1)

    def tween(
        self,
        path: str,
        target: Numbers | float | str,
        seconds: float,
        *,
        easing: str = "linear",
        delay: float = 0.0,
        playback: str = "once_forward",
    ) -> None:
        """Changes "position", "material.color" or the like smoothly."""
        path = read_within(NAME, path, "path")
        self._simulation.app[Tweens].start(
            self.node, path, target, seconds, easing=easing, delay=delay, playback=playback
        )

    # Components

    def __getitem__(self, component_type: type[T]) -> T:
        component = self.component(component_type)
        if component is None:
            raise JostleError(f'"{self.id}" has no {component_type.__name__}. Add one with add().')
        return component

    def component(self, component_type: type[T]) -> T | None:
        node = self.node
        _check_class(component_type)
        held = node.held.values()
        return next((component for component in held if isinstance(component, component_type)), None)

    def add(self, component: object) -> None:
        """Replaces any component of the same kind."""
        check_component(component)
        self.node.world.add_component(self.node, component)

    def remove(self, component_type: type) -> None:
        _check_class(component_type)
        self.node.world.remove_component(self.node, component_type)

    def get(self, component: str, field: str) -> Any:
        """A scene field by name, as Lua's `get` finds it."""
        return access.get_field(self.node, NAME.read(component), NAME.read(field))[0]

    def set(self, component: str, field: str, value: Any) -> None:
        access.set_field(self.node, NAME.read(component), NAME.read(field), value)

    # Pose

    @property
    def position(self) -> Vec3:
        """Relative to the parent, as are `rotation` and `scale`."""
        return Vec3(*self[Transform].position)

    @position.setter
    def position(self, value: Numbers) -> None:
        self.set("transform", "position", value)

    @property
    def rotation(self) -> Quat:
        return self._simulation.world.hierarchy.local_pose(self.node)[3:]

    @rotation.setter
    def rotation(self, value: Numbers) -> None:
        self.set("transform", "rotation", value)

    @property
    def scale(self) -> Vec3:
        return Vec3(*self.node.local_scale)

    @scale.setter
    def scale(self, value: Numbers | float) -> None:
        self.set("transform", "scale", value)

    @property
    def world_position(self) -> Vec3:
        return Vec3(*self.node.pose[:3])

    @property
    def world_rotation(self) -> Quat:
        return self.node.pose[3:]

    @property
    def forward(self) -> Vec3:
        return Vec3(*vectors.rotate(self.world_rotation, (0, 0, -1)))

    @property
    def right(self) -> Vec3:
        return Vec3(*vectors.rotate(self.world_rotation, (1, 0, 0)))

    @property
    def up(self) -> Vec3:
        return Vec3(*vectors.rotate(self.world_rotation, (0, 1, 0)))

    def look_at(self, point: Numbers, up: Numbers = (0, 1, 0)) -> None:
        target, above = read_within(VECTOR, point, "point"), read_within(VECTOR, up, "up")
        self._simulation.world.hierarchy.look_at(self.node, target, above)

    # Body

    @property
    def velocity(self) -> Vec3:
        return Vec3(*self.node.read_live("velocity"))

    @velocity.setter
    def velocity(self, value: Numbers) -> None:
        self.node.write_live("velocity", read_within(VELOCITY, value, "velocity"))

    @property
    def angular_velocity(self) -> Vec3:
        return Vec3(*self.node.read_live("angular_velocity"))

    @angular_velocity.setter
    def angular_velocity(self, value: Numbers) -> None:
        self.node.write_live("angular_velocity", read_within(VELOCITY, value, "angular_velocity"))

    @property
    def mass(self) -> float:
        """0 for an object that forces do not move."""
        return self._simulation.core.mass_of(self.node)

    @property
    def is_awake(self) -> bool:
        self._simulation.core.solids.refresh()
        return bool(self.node.world.state.awake[self._node.slot])

    @property
    def bounds(self) -> tuple[Vec, Vec]:
        """The lower and upper corner, in world space."""
        return self._simulation.core.bounds_of(self.node)

    def add_force(self, force: Numbers, point: Numbers | None = None) -> None:
        """For the next step only. `point` is in world space."""
        self._push(read_within(_FORCE, force, "force"), ZERO, point, instant=False)

    def add_impulse(self, impulse: Numbers, point: Numbers | None = None) -> None:
        self._push(read_within(_FORCE, impulse, "impulse"), ZERO, point, instant=True)

    def add_torque(self, torque: Numbers) -> None:
        self._push(ZERO, read_within(_FORCE, torque, "torque"), None, instant=False)

    def reset_physics_state(self, position: Numbers, rotation: Numbers | None = None) -> None:
        """Teleports it to a place in the world, stops it and wakes it."""
        turn = None if rotation is None else read_within(ROTATION, rotation, "rotation")
        self._simulation.core.motions.reset(self.node, read_within(VECTOR, position, "position"), turn)

    def _push(self, linear: Vec, angular: Vec, point: Numbers | None, *, instant: bool) -> None:
        at = None if point is None else read_within(VECTOR, point, "point")
        self._simulation.core.motions.push(self.node, linear, angular, at, instant=instant)

    # Character and vehicle

    @property
    def character_velocity(self) -> Vec3:
        return Vec3(*self._simulation.app[Characters].velocity(self.node))

    @character_velocity.setter
    def character_velocity(self, value: Numbers) -> None:
        self._simulation.app[Characters].set_velocity(self.node, read_within(VELOCITY, value, "character_velocity"))

    @property
    def is_grounded(self) -> bool:
        return self._simulation.app[Characters].is_grounded(self.node)

    @property
    def ground_normal(self) -> Vec3 | None:
        normal = self._simulation.app[Characters].ground_normal(self.node)
        return normal and Vec3(*normal)

    @property
    def is_swimming(self) -> bool:
        return self._simulation.app[Characters].is_swimming(self.node)

    @property
    def vehicle_input(self) -> tuple[float, float, float, float]:
        """Forward, right, brake and handbrake."""
        return self._simulation.app[Vehicles].input(self.node)

    def set_vehicle_input(self, forward: float = 0, right: float = 0, brake: float = 0, handbrake: float = 0) -> None:
        values = {"forward": forward, "right": right, "brake": brake, "handbrake": handbrake}
        numbers = (read_within(Number(), int(v) if isinstance(v, bool) else v, name) for name, v in values.items())
        self._simulation.app[Vehicles].set_input(self.node, *numbers)


class ContactEvent(NamedTuple):
    """An exit repeats the facts of its enter."""

    entered: bool
    other: GameObject
    is_trigger: bool
    point: Vec3
    normal: Vec3
    """Away from the other object."""
    depth: float
    speed: float


def check_component(component: object) -> None:
    """Any instance of a class of the user's will do."""
    ours = type(component).__module__.partition(".")[0] in ("builtins", "numpy", "jostle")
    if isinstance(component, type) or (ours and not isinstance(component, Component)):
        hint = "for a prefab's name use spawn_prefab" if isinstance(component, str) else "make one as in Sphere()"
        raise JostleError(f"A component is needed, but got {show(component)}; {hint}.")


def _check_class(component_type: object) -> None:
    if not isinstance(component_type, type):
        raise JostleError(f"A component's class, such as Body, is needed, but got {show(component_type)}.")


def node_in(simulation: "Simulation", target: object) -> Node:
    """The live object that a GameObject, an id or an entity stands for."""
    world = simulation.world
    world.sync()
    if isinstance(target, GameObject):
        if target.node.world is not world:
            raise JostleError(f'"{target.id}" belongs to another game. Use an object of this one.')
        return target.node
    if isinstance(target, str):
        return world.require(target)
    if type(target) is int and target in world.by_entity:
        return world.by_entity[target]
    raise JostleError(f"{show(target)} is not an object of this game. Give an object, its id or its entity.")

"""An object of a game, as Python sees it."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from types import MethodType, SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

from jostle.components import Component, JostleError, Vec3
from jostle.components.schema.field_types import show, suggest
from jostle.runtime.api import callbacks
from jostle.runtime.api.members import add_members, member_named
from jostle.runtime.replay.unrecorded import UnrecordedChanges
from jostle.runtime.scenes.simulation import FUNCTION_INDEX, Simulation
from jostle.systems.base import vectors
from jostle.systems.base.game_lock import members_take_turns, takes_turns
from jostle.systems.physics.contacts import Event, Pair
from jostle.systems.scripting.functions import MEMBER, METHODS, Functions
from jostle.systems.scripting.marshalling import ObjectHandle
from jostle.systems.scripting.wrappers import python_method
from jostle.systems.world.app import App
from jostle.systems.world.node import Node

if TYPE_CHECKING:
    from jostle.runtime.api.declared import DeclaredMembers
else:
    DeclaredMembers = ObjectHandle

Numbers = Sequence[float]
T = TypeVar("T")


class _InGame:
    """What the generated methods need of their `self`."""

    __slots__ = ("_simulation",)
    _simulation: Simulation

    def __init__(self, simulation: Simulation) -> None:
        object.__setattr__(self, "_simulation", simulation)

    def _at(self, node: Node) -> "GameObject":
        return GameObject(self._simulation, node)

    def _node_of(self, target: object) -> Node:
        return node_in(self._simulation, target)


def game_function(simulation: Simulation, name: str) -> Callable[..., Any]:
    """A function that a built-in feature adds to Lua's `game`, as Python has it."""
    function: Any = simulation.app[Functions].find(f"game.{name}")
    return MethodType(python_method(function), _InGame(simulation))


def table_named(simulation: Simulation, name: str) -> Any:
    """A Lua table of a user's feature as Python has it, or a function that the feature adds to `game`."""
    added, tables = simulation.app[Functions].added(), defaultdict[str, SimpleNamespace](SimpleNamespace)
    for function in (each for each in added if each.python and each.table != METHODS):
        method = takes_turns(python_method(function))
        setattr(tables[function.table], str(function.python), MethodType(method, _InGame(simulation)))
    if name not in tables and not hasattr(tables["game"], name):
        raise AttributeError(f"'Game' object has no attribute '{name}'")
    return getattr(tables["game"], name, tables[name])


@members_take_turns(but=("entity",))
class GameObject(_InGame, DeclaredMembers):
    """Two of these are equal when they stand for the same object. Once it is destroyed, using it raises.

    Most of its members come from the functions that are declared for scripts.
    """

    __slots__ = ("_node",)
    _node: Node

    def __init__(self, simulation: Simulation, node: Node) -> None:
        object.__setattr__(self, "_simulation", simulation)
        object.__setattr__(self, "_node", node)
        # This must end with its scene, so a restart makes the object anew.
        simulation.world.untouched.pop(node, None)

    @classmethod
    def _of(cls, app: App, node: Node) -> Self:
        return cls(app[Simulation], node)

    # The members that a user's feature declares belong to its game, and not to the class.
    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name.startswith("_") or hasattr(GameObject, name):
                return object.__getattribute__(self, name)
            return member_named(name, self._simulation.app[Functions].find).__get__(self)

        def __setattr__(self, name, value):
            if name.startswith("_"):
                return object.__setattr__(self, name, value)
            find = self._simulation.app[Functions].find
            member = getattr(type(self), name, None) or (find(MEMBER + name) and member_named(name, find))
            if getattr(member, "fset", None):
                return member.fset(self, value)
            if member is None:
                settable = (each for each in dir(GameObject) if getattr(getattr(GameObject, each), "fset", None))
                raise AttributeError(f"'GameObject' object has no attribute '{name}'. {suggest(name, settable)}")
            remedy = f"It is a method: call {name}(...)." if callable(member) else "It can only be read."
            raise AttributeError(f"A GameObject's '{name}' cannot be assigned. {remedy}")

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

    @property
    def entity(self) -> int:
        return self._node.entity

    def on_contact(self, callback: Callable[["ContactEvent"], Any]) -> None:
        """Calls `callback(contact)` after each step in which the object begins or ceases to touch another."""
        node, simulation = self.node, self._simulation
        if problem := callbacks.signature_problem("on_contact", callback, ("contact",)):
            # The first release took any function.
            warnings.warn(problem, stacklevel=3)
        heard: set[Pair] = set()
        callback = simulation.app[UnrecordedChanges].watched(callback)

        def listen(event: Event) -> None:
            entering, pair = event
            if entering != (pair in heard):
                (heard.add if entering else heard.discard)(pair)
                callback(contact_event(simulation, event, node))

        simulation.contact_listeners.setdefault(node, []).append(listen)
        simulation.physics.contacts.listen(node, 1)

    def on_click(self, callback: Callable[[], Any]) -> None:
        """Calls `callback()` when the player presses this button."""
        self._listen("onClick", callback)

    def on_change(self, callback: Callable[[Any], Any]) -> None:
        """Calls `callback(value)` when the player changes this toggle, slider or text input."""
        self._listen("onChange", callback, "value")

    def on_submit(self, callback: Callable[[str], Any]) -> None:
        """Calls `callback(text)` when the player presses Enter in this text input."""
        self._listen("onSubmit", callback, "text")

    def on_animation_end(self, callback: Callable[[str], Any]) -> None:
        """Calls `callback(name)` when a clip that does not loop reaches its end."""
        self._listen("onAnimationEnd", callback, "name")

    def on_arrive(self, callback: Callable[[], Any]) -> None:
        """Calls `callback()` when its agent reaches its goal."""
        self._listen("onArrive", callback)

    def _listen(self, event: str, callback: Callable[..., Any], *parameters: str) -> None:
        if problem := callbacks.signature_problem(callbacks.METHODS[event], callback, parameters):
            raise JostleError(problem)
        listeners = self._simulation.scripts.listeners.setdefault(self.node, {}).setdefault(event, [])
        listeners.append(self._simulation.app[UnrecordedChanges].watched(lambda values: callback(*values)))
        self._simulation.new_listeners.append((self._node, event))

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
        found = next((component for component in held if isinstance(component, component_type)), None)
        if found is not None and not isinstance(found, Component):
            self._simulation.app[UnrecordedChanges].lend(node, found)
        return found

    def add(self, component: object) -> None:
        """Replaces any component of the same kind."""
        check_component(component)
        self.node.world.add_component(self.node, component)
        self.node.world.note_edit("the components", self._node)

    def remove(self, component_type: type) -> None:
        _check_class(component_type)
        self.node.world.remove_component(self.node, component_type)
        self.node.world.note_edit("the components", self._node)


add_members(GameObject, FUNCTION_INDEX)


class _ContactFields(NamedTuple):
    entered: bool
    other: GameObject
    is_trigger: bool
    point: Vec3
    normal: Vec3
    """Away from the other object."""
    depth: float
    speed: float


class ContactEvent(_ContactFields):
    """An exit repeats the facts of its enter."""

    object: GameObject
    """Whose contact it is. It stands outside the tuple, which programs unpack into seven names."""
    part: GameObject
    """For a tile map, the child that was touched. Otherwise `object`."""


def contact_event(simulation: Simulation, event: Event, node: Node) -> ContactEvent:
    """As one of the two objects sees it."""
    entering, pair = event
    other, normal = (pair.b, pair.normal) if pair.a is node else (pair.a, vectors.negated(pair.normal))
    facts = (pair.trigger, Vec3(*pair.point), Vec3(*normal), pair.depth, pair.speed)
    contact = ContactEvent(entering, GameObject(simulation, other), *facts)
    contact.object, contact.part = GameObject(simulation, node), GameObject(simulation, pair.part or node)
    return contact


def check_component(component: object) -> None:
    """Any instance of a class of the user's will do."""
    ours = type(component).__module__.partition(".")[0] in ("builtins", "numpy", "jostle")
    if isinstance(component, type) or (ours and not isinstance(component, Component)):
        hint = "for a prefab's name use spawn_prefab" if isinstance(component, str) else "make one as in Sphere()"
        raise JostleError(f"A component is needed, but got {show(component)}; {hint}.")


def _check_class(component_type: object) -> None:
    if not isinstance(component_type, type):
        raise JostleError(f"A component's class, such as Body, is needed, but got {show(component_type)}.")


def node_in(simulation: Simulation, target: object) -> Node:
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

"""The objects of one scene, kept in step with esper."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, TypeVar

import esper
import numpy as np

from jostle.components import Body, Component, FieldError, Identity, JostleError, PhysicsSettings, Transform
from jostle.components.blueprint import Blueprint
from jostle.components.limits import MAX_OBJECTS
from jostle.components.schema.catalog import Catalog
from jostle.components.schema.combinations import COMBINING_KEYS, check_together
from jostle.components.schema.field_types import RunawayError, suggest
from jostle.components.schema.fields import Record
from jostle.components.spatial import NO_ROTATION, ONE, ZERO, Vec
from jostle.systems.base.arrays import Slots
from jostle.systems.base.files import GameFolder
from jostle.systems.base.game_lock import takes_turns
from jostle.systems.base.journal import Journal
from jostle.systems.base.slots import State
from jostle.systems.world.ecs import EsperWorld
from jostle.systems.world.hierarchy import Hierarchy
from jostle.systems.world.node import Node

T = TypeVar("T")


class Mover(Protocol):
    """What velocity means for an object, which only physics knows."""

    def velocity(self, node: Node) -> list[float]: ...
    def set_velocity(self, node: Node, linear: Vec | None = None, angular: Vec | None = None) -> None: ...


class Watch(dict[Node, None]):
    """The objects that changed since a system last looked, in order. Some may be disabled or destroyed."""

    def drain(self) -> list[Node]:
        nodes = list(self)
        self.clear()
        return nodes


class _RunningSettings:
    """Of the physics settings, an engine can take only a new gravity while it runs."""

    def check_field(self, record: Record, name: str, value: Any) -> None:
        if name != "gravity" and value != getattr(record, name):
            raise FieldError("cannot change while the scene runs. Set it in the scene, and restart.", name)

    def field_changed(self, record: Record, name: str) -> None:
        """Physics compares gravity each step."""


class World:
    mover: Mover
    settle: Callable[[], None]
    """Brings what derives from components, such as which children follow their parent, up to date."""

    def __init__(self, physics: PhysicsSettings, folder: GameFolder, journal: Journal, catalog: Catalog) -> None:
        self.physics, self.folder, self.journal, self.catalog = physics, folder, journal, catalog
        self.ecs = EsperWorld()
        self.state = State()
        self.hierarchy = Hierarchy(self)
        physics.__dict__["_owner"] = _RunningSettings()
        self.nodes: dict[str, Node] = {}
        """By id, in order of creation."""
        self.by_entity: dict[int, Node] = {}
        self.by_slot: list[Node | None] = []
        self.step = 0
        self.time = 0.0
        self.paused = False
        self.checks: dict[str, list[Callable[[Any, Node | None], None]]] = {}
        """By component key: functions that may refuse a component before it is added or changed."""
        self.vetoes: list[Callable[[Sequence[Blueprint]], None]] = []
        """Functions that may refuse whole objects, parents first, before any of them is made."""
        self.after_batch: list[Callable[[], None]] = []
        """Called once a batch of objects has been made or removed, before anything can move them."""
        self.doomed: dict[Node, None] = {}
        self._watches: dict[str, list[Watch]] = {}
        self._labels: dict[tuple[str, str], dict[Node, None]] = {}
        self._labels_of: dict[Node, list[tuple[str, str]]] = {}
        self._retired_ids: set[str] = set()
        self._serial = 0
        self._listing: tuple[tuple[str, ...], Slots] | None = None

    @property
    def dt(self) -> float:
        return 1 / self.physics.rate

    # Finding objects

    def require(self, id: str) -> Node:
        if id not in self.nodes:
            raise JostleError(f'There is no object with the id "{id}". {suggest(id, self.nodes)}')
        return self.nodes[id]

    def node_at(self, slot: int) -> Node:
        return self.by_slot[slot]  # type: ignore[return-value]

    def named(self, name: str) -> Node | None:
        return next(iter(self._labels.get(("name", name), ())), None) or self._unnamed(name)

    def tagged(self, tag: str) -> list[Node]:
        return sorted(self._labels.get(("tag", tag), ()), key=lambda node: node.entity)

    def each(self, held_type: type[T]) -> list[tuple[Node, T]]:
        """The objects that hold exactly this type, disabled ones too, in order of creation. Do not change the list."""
        holders = self.ecs.holders.get(held_type)
        if holders is None:
            return []
        if holders.listing is None:
            nodes = filter(None, map(self.by_entity.get, sorted(holders)))
            holders.listing = [(node, node.held[held_type]) for node in nodes]
        return holders.listing

    def listing(self) -> tuple[tuple[str, ...], Slots]:
        """Every object's id and slot, in slot order."""
        if self._listing is None:
            self._listing = tuple([node.id for node in self.by_slot if node]), np.flatnonzero(self.state.used)
        return self._listing

    # Hearing of changes

    def watch(self, *keys: str, into: Watch | None = None) -> Watch:
        """Collects each object whose component with one of these keys is added, changed or removed.

        Creating, enabling, disabling or destroying an object counts as a change to all of its components.
        The other keys are "scale", "parent", "children", "offset" (a child's local pose) and "destroyed".
        """
        watch = Watch() if into is None else into
        watch.update((node, None) for node in self.nodes.values() if any(key in node.components for key in keys))
        for key in keys:
            self._watches.setdefault(key, []).append(watch)
        return watch

    def unwatch(self, watch: Watch) -> None:
        for watches in self._watches.values():
            watches[:] = [other for other in watches if other is not watch]

    def notify(self, node: Node, key: str) -> None:
        for watch in self._watches.get(key, ()):
            watch[node] = None

    def component_changed(self, node: Node, key: str) -> None:
        self.notify(node, key)
        if key == "identity":
            self._relabel(node)
            self.refresh_activity(node)

    def refresh_activity(self, top: Node) -> None:
        for node in top.family():
            active = node.identity.enabled and (node.parent is None or node.parent.active)
            if active != node.active:
                node.active = active
                for key in node.components:
                    self.notify(node, key)

    def check(self, component: Any, node: Node | None = None) -> None:
        if isinstance(component, Component):
            self.folder.find_all(component)
            for check in self.checks.get(getattr(component, "key", ""), ()):
                check(component, node)
            if node is not None and getattr(component, "key", "") in COMBINING_KEYS:
                check_together([*node.components.values(), component])

    # Life

    @takes_turns
    def create(self, components: Iterable[Any]) -> Node:
        """Makes an object of components that `check` has passed."""
        self.ecs.select()
        entity = esper.create_entity(*components)
        self.ecs.touched.pop(entity, None)
        return self._admit(entity)

    @takes_turns
    def add_component(self, node: Node, component: Any) -> None:
        self.check(component, node)
        self.ecs.select()
        esper.add_component(node.entity, component)
        self.sync()

    @takes_turns
    def remove_component(self, node: Node, component_type: type) -> None:
        if issubclass(Identity, component_type) or issubclass(Transform, component_type):
            raise JostleError("Every object has an identity and a transform; they cannot be removed.")
        self.ecs.select()
        for held in list(self.ecs.entities[node.entity]):
            if issubclass(held, component_type):
                esper.remove_component(node.entity, held)
        self.sync()

    def destroy(self, top: Node) -> None:
        """Takes effect when `remove` is called, at the end of the step."""
        if top.alive:
            for node in top.family():
                node.doomed = True
                self.doomed[node] = None

    @takes_turns
    def remove(self, node: Node) -> None:
        node.last_pose = node.pose
        for component in node.components.values():
            self._release(node, component)
        node.alive = node.active = False
        for child in list(node.children):
            self.hierarchy.detach(child)
        self.hierarchy.detach(node)
        self._relabel(node)
        self.notify(node, "destroyed")
        del self.nodes[node.id], self.by_entity[node.entity]
        self.doomed.pop(node, None)
        self.by_slot[node.slot] = self._listing = None
        self.state.release(node.slot)
        if not self._is_generated(node.id):
            self._retired_ids.add(node.id)
        if node.entity in self.ecs.entities:
            self.ecs.select()
            esper.delete_entity(node.entity, immediate=True)
        self.ecs.touched.pop(node.entity, None)
        self.ecs.deleted.discard(node.entity)

    @takes_turns
    def close(self) -> None:
        for node in self.nodes.values():
            node.last_pose, node.alive, node.active = node.pose, False, False
        self.ecs.close()

    def sync(self) -> None:
        """Takes in what was done straight to esper."""
        if self.ecs.touched or self.ecs.deleted:
            self._take_in()

    @takes_turns
    def _take_in(self) -> None:
        ecs = self.ecs
        while ecs.touched:
            ecs.select()
            entity = next(iter(ecs.touched))
            node, held = self.by_entity.get(entity), ecs.entities.get(entity)
            try:
                if held is None:
                    if node:
                        self.destroy(node)
                elif node:
                    self._refit(node)
                elif any(isinstance(component, Component) for component in held.values()):
                    self._admit_checked(entity)
            finally:
                ecs.touched.pop(entity, None)
        for entity in sorted(ecs.deleted) if ecs.deleted else ():
            ecs.deleted.discard(entity)
            if entity in self.by_entity:
                self.destroy(self.by_entity[entity])
            elif entity in ecs.entities:
                ecs.select()
                esper.delete_entity(entity, immediate=True)

    def unused_id(self, name: str) -> str:
        """An id made from a name. Numbered ids count upwards, so they need no record of the past."""
        while self.id_taken(id := f"{name}#{self._serial + 1}"):
            self._serial += 1
        self._serial += 1
        return id

    def id_taken(self, id: str) -> bool:
        return id in self.nodes or id in self._retired_ids

    def release_id(self, id: str) -> None:
        """Lets an authored object that a reload removed come back under its own id."""
        self._retired_ids.discard(id)

    def check_room(self, count: int, ids: Iterable[str] = ()) -> None:
        if len(self.nodes) + count > MAX_OBJECTS:
            raise RunawayError(f"A game holds at most {MAX_OBJECTS:,} objects. Destroy some before you spawn more.")
        for id in ids:
            if self.id_taken(id) or self._is_generated(id):
                raise JostleError(f'The id "{id}" has been used, and ids are never reused. Pick another, or give none.')

    def _is_generated(self, id: str) -> bool:
        number = re.search(r"#(\d{1,18})(/|$)", id) if "#" in id else None
        return number is not None and 0 < int(number[1]) <= self._serial

    def _unnamed(self, id: str) -> Node | None:
        node = self.nodes.get(id)
        return node if node and node.name == id else None

    def _admit_checked(self, entity: int) -> None:
        held = self.ecs.entities[entity]
        identity, transform = held.get(Identity), held.get(Transform)
        try:
            self.check_room(1, [identity.id] if identity and identity.id else [])
            if transform and transform.parent:
                self.require(transform.parent)
            check_together(held.values())
            for component in held.values():
                self.check(component)
        except JostleError:
            esper.delete_entity(entity, immediate=True)
            raise
        self._admit(entity)

    def _admit(self, entity: int) -> Node:
        held = self.ecs.entities[entity]
        for needed in (Identity, Transform):
            if needed not in held:
                esper.add_component(entity, needed())
        for held_type, component in held.items():
            if isinstance(component, Component) and component._owner is not None:
                held[held_type] = component.copy()
        identity: Identity = held[Identity]
        name = identity.name
        id = identity.id or (name if name and "#" not in name and not self.id_taken(name) else None)
        id = identity.__dict__["id"] = id or self.unused_id(name or "object")
        node = Node(self, entity, id, self.state.allocate())
        self.nodes[id] = self.by_entity[entity] = node
        self.by_slot[node.slot : node.slot + 1] = [node]
        self._listing = None
        values = held[Transform].__dict__
        parent = self.nodes[values["parent"]] if values.get("parent") else None
        pose = (*values.get("position", ZERO), *values.get("rotation", NO_ROTATION))
        self.hierarchy.start(node, parent, pose, values.get("scale", ONE))
        values.clear()
        node.active = identity.enabled and (parent is None or parent.active)
        for component in list(held.values()):
            if isinstance(component, Component) and hasattr(component, "key"):
                self._hold(node, component)
        for held_type in held:
            self.ecs.holders[held_type].listing = None
        self._relabel(node)
        self.ecs.touched.pop(entity, None)
        if parent is not None and parent.doomed:
            self.destroy(node)
        return node

    def _refit(self, node: Node) -> None:
        held = self.ecs.entities[node.entity]
        for key, component in list(node.components.items()):
            if key in ("identity", "transform"):
                replacement = held.get(type(component))
                esper.add_component(node.entity, component)
                if replacement is not None and replacement is not component:
                    for name in component.fields.keys() - {"id", "parent"}:
                        setattr(component, name, getattr(replacement, name))
            elif held.get(type(component)) is not component:
                self._release(node, node.components.pop(key))
        for component in list(held.values()):
            key = getattr(component, "key", "") if isinstance(component, Component) else ""
            if key and node.components.get(key) is not component and component is held.get(type(component)):
                try:
                    self.check(component, node)
                except JostleError:
                    esper.remove_component(node.entity, type(component))
                    raise
                # A check may have looked at the solids, and so have taken the component in already.
                if node.components.get(key) is component:
                    continue
                if component._owner is not None:
                    component = held[type(component)] = component.copy()
                self._hold(node, component)

    def _hold(self, node: Node, component: Component) -> None:
        rival = node.components.get(component.key)
        if rival is not None:
            self._release(node, rival)
            esper.try_remove_component(node.entity, type(rival))
        node.components[component.key] = component
        values = component.__dict__
        values["_owner"] = node
        if isinstance(component, Body) and ("velocity" in values or "angular_velocity" in values):
            self.state.velocity[node.slot] = (*values.pop("velocity", ZERO), *values.pop("angular_velocity", ZERO))
        self.notify(node, component.key)

    def _release(self, node: Node, component: Component) -> None:
        """Hands a component its live values back, so that it stays readable."""
        values = component.__dict__
        if isinstance(component, Body):
            velocity = self.state.velocity[node.slot].tolist()
            values.update(velocity=tuple(velocity[:3]), angular_velocity=tuple(velocity[3:]))
        elif isinstance(component, Transform):
            pose = node.pose
            values.update(position=pose[:3], rotation=pose[3:], scale=node.local_scale)
        values.pop("_owner", None)
        self.notify(node, component.key)

    def _relabel(self, node: Node) -> None:
        for label in self._labels_of.pop(node, ()):
            del self._labels[label][node]
            if not self._labels[label]:
                del self._labels[label]
        identity = node.identity
        if node.alive and (identity.name or identity.tags):
            labels = self._labels_of[node] = [("tag", tag) for tag in dict.fromkeys(identity.tags)]
            if identity.name:
                labels.append(("name", identity.name))
            for label in labels:
                self._labels.setdefault(label, {})[node] = None

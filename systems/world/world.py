"""The objects of one scene, kept in step with esper."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from typing import Any, TypeVar

import esper
import numpy as np

from jostle.components import Component, FieldError, Identity, JostleError, PhysicsSettings, Transform
from jostle.components.blueprint import Blueprint
from jostle.components.limits import MAX_OBJECTS
from jostle.components.schema.catalog import Catalog
from jostle.components.schema.combinations import check_together
from jostle.components.schema.field_types import RunawayError, suggest
from jostle.components.schema.fields import SCENE_KEYS, Record
from jostle.components.spatial import Pose
from jostle.systems.base.arrays import Slots
from jostle.systems.base.files import GameFolder
from jostle.systems.base.game_lock import takes_turns
from jostle.systems.base.journal import Journal
from jostle.systems.base.slots import State
from jostle.systems.world.ecs import EsperWorld
from jostle.systems.world.hierarchy import Hierarchy
from jostle.systems.world.layouts import Layouts
from jostle.systems.world.node import LiveFields, Node

T = TypeVar("T")
_NUMBERED = re.compile(r"#(\d{1,18})(/|$)")


class Watch(dict[Node, None]):
    """The objects that changed since a system last looked, in order. Some may be disabled or destroyed."""

    def drain(self) -> list[Node]:
        nodes = list(self)
        self.clear()
        return nodes


class _RunningSettings:
    """Of the physics settings, an engine can take only a new gravity while it runs."""

    def __init__(self, world: "World") -> None:
        self._world = world

    def check_field(self, record: Record, name: str, value: Any) -> None:
        if name != "gravity" and value != getattr(record, name):
            raise FieldError("cannot change while the scene runs. Set it in the scene, and restart.", name)

    def field_changed(self, record: Record, name: str) -> None:
        """Physics compares gravity each step."""
        self._world.note_edit("gravity", None)


class World:
    def __init__(self, physics: PhysicsSettings, folder: GameFolder, journal: Journal, catalog: Catalog) -> None:
        self.physics, self.folder, self.journal, self.catalog = physics, folder, journal, catalog
        self.ecs = EsperWorld(planar=physics.dimensions == 2)
        self.state = State()
        self.hierarchy = Hierarchy(self)
        self.live_fields: dict[str, LiveFields] = dict.fromkeys(Transform.live_fields, self.hierarchy)
        """By the name of the field."""
        self.derivations: list[Callable[[], None]] = []
        """What `settle` runs. They read components and write columns, and never change a component."""
        physics.__dict__["_owner"] = _RunningSettings(self)
        self.reloads = 0
        """How often saved files have been taken in. One that is refused does not count."""
        self.note_edit: Callable[[str, Node | None], None] = lambda what, node: None
        """Hears of each change that a Python program may have made between steps."""
        self.offset_of: Callable[[Node], Pose | None] = lambda node: None
        """An attached child's pose from what it follows. Setting its position or its rotation sets a part of that."""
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
        self.untouched: dict[Node, None] = {}
        """The scene's own objects that nothing has changed, though they may have moved."""
        self._watches: dict[str, list[Watch]] = {}
        self._layouts = Layouts(self._watches, self.live_fields)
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

    def warn_if_unknown(self, node: Node, field: str, id: str) -> None:
        """For an id that a field was given in play. It is not refused, since that object may yet be made."""
        if not self.was_used(id):
            hint = remedy if (remedy := suggest(id, self.nodes)).endswith("?") else "Check the id."
            self.journal.warn(f'"{node.base_id}": {field}: no object has the id "{id[:100]}". {hint}')

    def node_at(self, slot: int) -> Node:
        return self.by_slot[slot]  # type: ignore[return-value]

    def named(self, name: str) -> Node | None:
        """An object without a name goes by its id."""
        node = next(iter(self._labels.get(("name", name), ())), None) or self.nodes.get(name)
        return node if node and node.name == name else None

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

    def watch(self, *keys: str, into: Watch | None = None, numbers: bool = True) -> Watch:
        """Collects each object whose component with one of these keys is added, changed or removed.

        Creating, enabling, disabling or destroying an object counts as a change to all of its components.
        The other keys are "scale", "parent", "children", "offset" (a child's local pose), "tags" and "destroyed".
        "cache" is for a change to other state that Lua may have cached an answer about.
        A key such as "body.numbers" is only for a component's `numbers`, which its own key covers unless that is off.
        """
        watch = Watch() if into is None else into
        self._layouts.clear()
        holders = (entities for kind, entities in self.ecs.holders.items() if SCENE_KEYS.get(kind) in keys)
        watch.update(dict.fromkeys(filter(None, map(self.by_entity.get, sorted(set().union(*holders))))))
        for key in keys:
            for heard in (key, f"{key}.numbers") if numbers else (key,):
                self._watches.setdefault(heard, []).append(watch)
        return watch

    def unwatch(self, watch: Watch) -> None:
        self._layouts.clear()
        for watches in self._watches.values():
            watches[:] = [other for other in watches if other is not watch]

    def notify(self, node: Node, key: str) -> None:
        self.untouched.pop(node, None)
        for watch in self._watches.get(key, ()):
            watch[node] = None

    def notify_all(self, nodes: Iterable[Node], key: str) -> None:
        changed = dict.fromkeys(nodes)
        for node in self.untouched.keys() & changed.keys():
            del self.untouched[node]
        for watch in self._watches.get(key, ()):
            watch.update(changed)

    def settle(self) -> None:
        """Brings what derives from components, such as which children follow their parent, up to date."""
        for derive in self.derivations:
            derive()

    def field_changed(self, node: Node, component: Component, name: str) -> None:
        key = component.key
        self.notify(node, f"{key}.numbers" if name in component.numbers else key)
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
            key = getattr(component, "key", "")
            component.fit_dimensions(self.physics.dimensions)
            self.folder.find_all(component)
            for check in self.checks.get(key, ()) if key not in self.catalog.taken_over else ():
                check(component, node)
            if node is not None and (component.excludes or key in component.combining):
                check_together([*node.held.values(), component])

    def check_change(self, node: Node, component: Component, name: str, value: Any) -> None:
        key = component.key
        if name in component.numbers:
            return
        if key in self.checks or key in component.combining or component.excludes or name in component.file_fields:
            trial = component.copy()
            trial.__dict__[name] = value
            self.check(trial, node)

    # Life

    @takes_turns
    def create(self, entries: Sequence[Blueprint], kept: Sequence[Node] | None = None) -> list[Node]:
        """Makes objects, each of components that `check` has passed.

        With `kept`, they are a scene's, and so copies. Those nodes were made of the same entries by an earlier run.
        """
        self.ecs.select()
        slots, tables, transforms = self.state.allocate_many(len(entries)), [], []
        old = {node.slot: node for node in kept} if kept else {}
        for entry, slot in zip(entries, slots, strict=True):
            transforms.append(entry.transform)
            if slot in old:
                tables.append(old[slot].held)
                continue
            tables.append(held := {Identity: entry.identity, Transform: entry.transform})
            for component in entry.components:
                held[type(component)] = component
        nodes = self._admit(self.ecs.create(tables), slots, transforms, old, kept is not None) if tables else []
        if kept is not None:
            self.untouched = dict.fromkeys(nodes)
        return nodes

    @takes_turns
    def add_component(self, node: Node, component: Any) -> None:
        self.sync()
        self._add(node, component)

    @takes_turns
    def remove_component(self, node: Node, component_type: type) -> None:
        if issubclass(Identity, component_type) or issubclass(Transform, component_type):
            raise JostleError("Every object has an identity and a transform; they cannot be removed.")
        self.sync()
        for held_type in [held_type for held_type in node.held if issubclass(held_type, component_type)]:
            self._drop(node, held_type)

    def destroy(self, top: Node) -> None:
        """Takes effect when `remove` is called, at the end of the step."""
        if top.alive:
            for node in top.family():
                node.doomed = True
                self.doomed[node] = None
                self.untouched.pop(node, None)

    @takes_turns
    def remove(self, node: Node) -> None:
        node.last_pose = node.pose
        for component in node.held.values():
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
        # The state stays as it is from here on, so each object's last pose is still in it.
        for node in self.nodes.values():
            if node.world is self:
                node.alive = node.active = False
        self.ecs.close()

    def sync(self) -> None:
        """Takes in what was done straight to esper. Call it after a user's code has run, never from a refresh."""
        self.ecs.select_notation()
        if self.ecs.touched or self.ecs.deleted:
            self._take_in()

    @takes_turns
    def _take_in(self) -> None:
        ecs = self.ecs
        self.note_edit("entities, through esper", None)
        while ecs.touched:
            entity = next(iter(ecs.touched))
            before, node, held = ecs.touched.pop(entity), self.by_entity.get(entity), ecs.entities.get(entity)
            if node and held is None:
                self.destroy(node)
            elif node:
                self.untouched.pop(node, None)
                self._redo(node, before)
            elif held and any(isinstance(component, Component) for component in held.values()):
                self._admit_checked(entity)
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

    def was_used(self, id: str) -> bool:
        return self.id_taken(id) or self._is_generated(id)

    def release_id(self, id: str) -> None:
        """Lets an authored object that a reload removed come back under its own id."""
        self._retired_ids.discard(id)

    def check_room(self, count: int, ids: Iterable[str] = ()) -> None:
        if len(self.nodes) + count > MAX_OBJECTS:
            raise RunawayError(f"A game holds at most {MAX_OBJECTS:,} objects. Destroy some before you spawn more.")
        for id in ids:
            if self.was_used(id):
                raise JostleError(f'The id "{id}" has been used, and ids are never reused. Pick another, or give none.')

    def _is_generated(self, id: str) -> bool:
        number = _NUMBERED.search(id) if "#" in id else None
        return number is not None and 0 < int(number[1]) <= self._serial

    def _admit_checked(self, entity: int) -> None:
        self.ecs.select()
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
        for needed in (Identity, Transform):
            if needed not in held:
                esper.add_component(entity, needed())
        self._admit([entity], [self.state.allocate()], [held[Transform]], {}, False)
        self.ecs.touched.pop(entity, None)

    def _admit(
        self, entities: list[int], slots: list[int], transforms: list[Transform], kept: dict[int, Node], copies: bool
    ) -> list[Node]:
        """Objects that hold the same types share a layout, so little is left to do for each."""
        self.by_slot += [None] * (self.state.count - len(self.by_slot))
        self._listing, tables = None, self.ecs.entities
        layouts = self._layouts
        members: dict[tuple[type, ...], list[int]] = defaultdict(list)
        layouts.refresh()
        nodes, places, with_live_fields = [], [], []
        for entity, slot, transform in zip(entities, slots, transforms, strict=True):
            held = tables[entity]
            plain, live, others, shadowed, watches = layouts[types := tuple(held)]
            members[types].append(entity)
            place = (
                vars(transform) if copies else vars(transform.copy()) if transform._owner else vars(transform).copy()
            )
            if (node := kept.get(slot)) is not None:
                node.world = self
            else:
                node = Node(self, entity, slot)
                if copies or transform._owner is not None:
                    transform = held[Transform] = object.__new__(Transform)
                else:
                    vars(transform).clear()
                # Unlike a write to __dict__, this makes no dict.
                object.__setattr__(transform, "_owner", node)
                for kind in shadowed:
                    self.ecs.file([entity], [kind])
                    self.ecs.put(entity, kind, None)
                for kind in plain:
                    if (component := held[kind])._owner is not None or copies:
                        component = held[kind] = component.copy()
                    component.__dict__["_owner"] = node
                for kind in others if copies else ():
                    held[kind] = held[kind].copy() if issubclass(kind, Component) else deepcopy(held[kind])
                if live:
                    with_live_fields.append((node, live))
            self.by_entity[entity] = self.by_slot[slot] = node
            nodes.append(node)
            places.append(place)
            identity = held[Identity].__dict__
            id = node.id = identity["id"] = identity.get("id") or self._id_from(identity.get("name"))
            self.nodes[id], node.active = node, identity.get("enabled", True)
            if place.get("parent"):
                self.hierarchy.attach(node, parent := self.require(place["parent"]))
                node.active &= parent.active
                if parent.doomed:
                    self.destroy(node)
            for watch in watches:
                watch[node] = None
            if "name" in identity or "tags" in identity:
                self._relabel(node)
        for holders in members.values():
            self.ecs.file(holders, tables[holders[0]])
        self.hierarchy.place_new(nodes, places)
        for node, live in with_live_fields:
            for kind, keeper in live:
                if (component := node.held[kind])._owner is not None or copies:
                    component = node.held[kind] = component.copy()
                keeper.take(node, component.__dict__)
                component.__dict__["_owner"] = node
        return nodes

    def _id_from(self, name: str | None) -> str:
        return name if name and "#" not in name and not self.id_taken(name) else self.unused_id(name or "object")

    def _redo(self, node: Node, before: dict[type, Any]) -> None:
        """Undoes edits made straight to esper, then makes them again through the checks, which so see a sound world."""
        wanted = {
            kind: node.held.get(kind)
            for kind in before
            if kind in SCENE_KEYS and node.held.get(kind) is not before[kind]
        }
        for kind in wanted:
            self.ecs.put(node.entity, kind, before[kind])
        refusals = []
        for kind, new in sorted(wanted.items(), key=lambda edit: edit[1] is not None):
            try:
                if new is not None:
                    self._add(node, new)
                elif kind not in (Identity, Transform):
                    self._drop(node, kind)
            except JostleError as error:
                refusals.append(error)
        if refusals:
            raise refusals[0]

    def _add(self, node: Node, component: Any) -> None:
        if type(component) not in SCENE_KEYS:
            self.check(component)
            self.ecs.put(node.entity, type(component), component)
            return
        old = node.components.get(component.key)
        if old is component:
            return
        self.check(component, node)
        if isinstance(old, Identity | Transform):
            for name in old.fields:
                if name not in ("id", "parent"):
                    setattr(old, name, getattr(component, name))
            return
        if old is not None:
            self._drop(node, type(old))
        component = component if component._owner is None else component.copy()
        self.ecs.put(node.entity, type(component), component)
        self._own(node, component)

    def _drop(self, node: Node, held_type: type) -> None:
        self._release(node, node.held[held_type])
        self.ecs.put(node.entity, held_type, None)

    def _own(self, node: Node, component: Component) -> None:
        if live := self._layouts.keeper_of(component):
            live.take(node, component.__dict__)
        component.__dict__["_owner"] = node
        self.notify(node, component.key)

    def _release(self, node: Node, component: Any) -> None:
        """Hands a component its live values back, so that it stays readable."""
        if type(component) in SCENE_KEYS and component._owner is node:
            if live := self._layouts.keeper_of(component):
                component.__dict__.update(live.give_back(node))
            del component.__dict__["_owner"]
            self.notify(node, component.key)

    def _relabel(self, node: Node) -> None:
        identity, old = node.identity, self._labels_of.pop(node, ())
        if identity.tags or (old and old[0][0] == "tag"):
            self.notify(node, "tags")
        for label in old:
            del self._labels[label][node]
            if not self._labels[label]:
                del self._labels[label]
        if node.alive and (identity.name or identity.tags):
            labels = self._labels_of[node] = (
                [("tag", tag) for tag in dict.fromkeys(identity.tags)] if identity.tags else []
            )
            if identity.name:
                labels.append(("name", identity.name))
            for label in labels:
                self._labels.setdefault(label, {})[node] = None

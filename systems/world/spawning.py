"""Turns blueprints into objects."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from jostle.components import Component, FieldError, JostleError
from jostle.components.blueprint import Blueprint
from jostle.components.limits import MAX_NESTING
from jostle.components.schema.combinations import check_together
from jostle.components.schema.field_types import suggest
from jostle.components.script import scripts_in
from jostle.components.spatial import Quat, Vec
from jostle.systems.base.tables import merged as merged
from jostle.systems.world.node import Node
from jostle.systems.world.world import World


def expand(blueprint: Blueprint, id: str, parent: str | None, *, sharing: bool = False) -> Iterator[Blueprint]:
    """Copies a tree into a flat list, parents first, with final ids and with references resolved.

    "." is the top of the nearest prefab instance, or outside one the object itself.
    With `sharing`, only the components that name an object are copied.
    """
    flat: list[tuple[Blueprint, tuple[str, ...]]] = []
    _flatten(blueprint, id, parent, (), flat)
    ids = {entry.identity.id for entry, _ in flat}
    for entry, scopes in flat:
        for index, component in enumerate(entry.components):
            names = reference_fields(component)
            if names or not sharing:
                component = entry.components[index] = _clone(component)
            for name in names:
                target = getattr(component, name)
                inner = next((f"{s}/{target}" for s in reversed(scopes) if f"{s}/{target}" in ids), None)
                if target == ".":
                    inner = scopes[-1] if scopes else entry.identity.id
                if inner:
                    component.__dict__[name] = inner
        yield entry


def reference_fields(component: Any) -> list[str]:
    """The fields of a component that name another object now."""
    if not (isinstance(component, Component) and component.reference_fields):
        return []
    return [name for name in component.reference_fields if isinstance(vars(component).get(name), str)]


def _flatten(
    blueprint: Blueprint,
    id: str,
    parent: str | None,
    scopes: tuple[str, ...],
    flat: list[tuple[Blueprint, tuple[str, ...]]],
) -> None:
    entry = Blueprint(blueprint.identity.copy(), blueprint.transform.copy(), blueprint.components.copy())
    entry.identity.__dict__["id"], entry.origins = id, blueprint.origins
    if parent is not None:
        entry.transform.__dict__["parent"] = parent
    if blueprint.instance:
        scopes = (*scopes, id)
    flat.append((entry, scopes))
    for child in blueprint.children:
        child_id = f"{scopes[-1]}/{child.identity.id}" if child.scoped else str(child.identity.id)
        _flatten(child, child_id, id, scopes, flat)


def duplicate(entry: Blueprint) -> Blueprint:
    """Without its children."""
    return Blueprint(entry.identity.copy(), entry.transform.copy(), list(map(_clone, entry.components)))


def _clone(component: Any) -> Any:
    return component.copy() if isinstance(component, Component) else copy.deepcopy(component)


class Spawner:
    def __init__(self, world: World, prefabs: Mapping[str, Blueprint]) -> None:
        self._world = world
        self.prefabs = dict(prefabs)

    def create(self, entries: Sequence[Blueprint], kept: Sequence[Node] | None = None) -> list[Node]:
        """Makes all of the objects, or none. Parents come before their children.

        With `kept` they are a scene's, which stay as they are; see `World.create`.
        """
        world = self._world
        checked: set[int] = set()
        for entry in entries:
            if len(entry.components) > 1:
                check_together(entry.components)
            for component in entry.components:
                if id(component) not in checked:
                    checked.add(id(component))
                    try:
                        world.check(component)
                    except FieldError as error:
                        raise error.within(component.key) from None
        for veto in world.vetoes:
            veto(entries)
        nodes = world.create(entries, kept)
        for hook in world.after_batch:
            hook()
        return nodes

    def spawn(
        self,
        name: str,
        position: Vec | None = None,
        rotation: Quat | None = None,
        properties: Mapping[str, Any] | None = None,
        scale: Vec | None = None,
    ) -> list[Node]:
        """An instance of a prefab, then its children. `properties` go to its own scripts."""
        return self.create(self.instance(name, position, rotation, properties, scale))

    def instance(
        self,
        name: str,
        position: Vec | None = None,
        rotation: Quat | None = None,
        properties: Mapping[str, Any] | None = None,
        scale: Vec | None = None,
    ) -> list[Blueprint]:
        """What `spawn` would create."""
        if name not in self.prefabs:
            raise JostleError(f'There is no prefab "{name}". {suggest(name, self.prefabs)}')
        prefab = self.prefabs[name]
        entries = list(expand(prefab, self._world.unused_id(name), None))
        top = entries[0]
        self._world.check_room(len(entries))
        self.check_parent(top.transform.parent)
        top.identity.__dict__["name"] = top.identity.name or name
        for field, value in (("position", position), ("rotation", rotation), ("scale", scale)):
            if value is not None:
                top.transform.__dict__[field] = value
        for component in top.components if properties else ():
            for script in scripts_in(component):
                script.properties = merged(script.properties, properties)
        return entries

    def check_parent(self, id: str | None) -> None:
        depth, ancestor = 1, self._world.require(id) if id else None
        while ancestor is not None:
            depth, ancestor = depth + 1, ancestor.parent
        if depth > MAX_NESTING:
            raise JostleError(f'A child of "{id}" would be more than {MAX_NESTING} levels deep. Flatten the hierarchy.')

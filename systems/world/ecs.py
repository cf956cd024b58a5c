"""One esper world, observed.

esper announces no changes, and comparing its tables would cost in proportion to what exists. Each structural
change passes through one of its per-type sets, so this module swaps in sets that note the entity.
Nothing else in Jostle touches esper's private names.
"""

import itertools
from typing import Any

import esper

_world_numbers = itertools.count(1)


class _ObservedSet(set[int]):
    touched: dict[int, None]

    def add(self, entity: int) -> None:
        self.touched[entity] = None
        super().add(entity)

    def discard(self, entity: object) -> None:
        if isinstance(entity, int):
            self.touched[entity] = None
        super().discard(entity)


class _ObservedTypes(dict[type, set[int]]):
    def __init__(self, touched: dict[int, None]) -> None:
        self.touched = touched

    def __setitem__(self, component_type: type, entities: set[int]) -> None:
        observed = _ObservedSet(entities)
        observed.touched = self.touched
        super().__setitem__(component_type, observed)


class EsperWorld:
    def __init__(self) -> None:
        self.name = f"jostle-{next(_world_numbers)}"
        self.touched: dict[int, None] = {}
        """Entities that gained or lost a component, in order."""
        esper.switch_world(self.name)
        esper._components = _ObservedTypes(self.touched)
        self.entities: dict[int, dict[type, Any]] = esper._entities
        self.deleted: set[int] = esper._dead_entities
        """Entities passed to `esper.delete_entity`, which leave at the end of the step."""

    def select(self) -> None:
        if esper.current_world != self.name:
            esper.switch_world(self.name)

    def close(self) -> None:
        if esper.current_world == self.name:
            esper.switch_world("default")
        if self.name in esper.list_worlds():
            esper.delete_world(self.name)

"""One esper world, observed.

esper announces no changes, and comparing its tables would cost in proportion to what exists. Each structural
change passes through one of its per-type sets, so this module swaps in sets that note the entity.
Nothing else in Jostle touches esper's private names.
"""

import itertools
import threading
from typing import Any

import esper

from jostle.components import JostleError
from jostle.systems.base.game_lock import takes_turns

_world_numbers = itertools.count(1)


class _ThreadState(threading.local):
    touched: dict[int, None] | None = None
    """That of the world which this thread last selected."""


_thread = _ThreadState()
_selector = 0
"""The thread that selected the current world."""


def _check_thread(touched: dict[int, None]) -> None:
    """A direct call to esper takes no turn, so another thread may have switched the world under it."""
    if _selector != threading.get_ident() and _thread.touched is not None and _thread.touched is not touched:
        raise JostleError(
            "esper's current world belongs to a game that another thread is using. Call esper from a system "
            "(add_system), or use the methods of Game and GameObject."
        )


class _ObservedSet(set[int]):
    touched: dict[int, None]
    listing: list[Any] | None = None
    """What `World.each` last made of this set."""

    def add(self, entity: int) -> None:
        _check_thread(self.touched)
        self.touched[entity] = None
        self.listing = None
        super().add(entity)

    def discard(self, entity: object) -> None:
        _check_thread(self.touched)
        if isinstance(entity, int):
            self.touched[entity] = None
        self.listing = None
        super().discard(entity)


class _ObservedTypes(dict[type, _ObservedSet]):
    def __init__(self, touched: dict[int, None]) -> None:
        self.touched = touched

    def __setitem__(self, component_type: type, entities: set[int]) -> None:
        observed = _ObservedSet(entities)
        observed.touched = self.touched
        super().__setitem__(component_type, observed)


class EsperWorld:
    @takes_turns
    def __init__(self) -> None:
        self.name = f"jostle-{next(_world_numbers)}"
        self.touched: dict[int, None] = {}
        """Entities that gained or lost a component, in order."""
        self.select()
        self.holders = _ObservedTypes(self.touched)
        esper._components = self.holders  # type: ignore[assignment]
        self.entities: dict[int, dict[type, Any]] = esper._entities
        self.deleted: set[int] = esper._dead_entities
        """Entities passed to `esper.delete_entity`, which leave at the end of the step."""

    def select(self) -> None:
        """The caller holds the turn."""
        global _selector
        _selector, _thread.touched = threading.get_ident(), self.touched
        if esper.current_world != self.name:
            esper.switch_world(self.name)

    @takes_turns
    def put(self, entity: int, component_type: type, component: object | None) -> None:
        """Adds, replaces or removes a component that the world need not check."""
        self.select()
        pending = entity in self.touched
        if component is None:
            esper.remove_component(entity, component_type)
        else:
            esper.add_component(entity, component, component_type)
        if not pending:
            del self.touched[entity]

    def close(self) -> None:
        if _thread.touched is self.touched:
            _thread.touched = None
        if esper.current_world == self.name:
            esper.switch_world("default")
        if self.name in esper.list_worlds():
            esper.delete_world(self.name)

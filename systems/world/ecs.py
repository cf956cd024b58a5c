"""One esper world, observed.

esper announces no changes, and comparing its tables would cost in proportion to what exists. Each structural
change passes through one of its per-type sets, so this module swaps in sets that note the entity.
Nothing else in Jostle touches esper's private names.
"""

import itertools
import threading
from collections.abc import Iterable
from typing import Any

import esper

from jostle.components import JostleError
from jostle.components.notation import PLANAR
from jostle.systems.base.game_lock import takes_turns

Edits = dict[int, dict[type, Any]]
"""By entity and type: what was there before it was first changed, or None."""
_world_numbers = itertools.count(1)


class _ThreadState(threading.local):
    touched: Edits | None = None
    """That of the world which this thread last selected."""


_thread = _ThreadState()
_selector = 0
"""The thread that selected the current world."""


def _check_thread(touched: Edits) -> None:
    """A direct call to esper takes no turn, so another thread may have switched the world under it."""
    if _selector != threading.get_ident() and _thread.touched is not None and _thread.touched is not touched:
        raise JostleError(
            "esper's current world belongs to a game that another thread is using. Call esper from a system "
            "(add_system), or use the methods of Game and GameObject."
        )


class _ObservedSet(set[int]):
    """The holders of one type. esper changes this before it changes the entity's own table."""

    def __init__(self, held_type: type, touched: Edits) -> None:
        self._type, self._touched = held_type, touched
        self.listing: list[Any] | None = None
        """What `World.each` last made of this set."""

    def add(self, entity: int) -> None:
        self._note(entity)
        super().add(entity)

    def discard(self, entity: Any) -> None:
        self._note(entity)
        super().discard(entity)

    def _note(self, entity: int) -> None:
        _check_thread(self._touched)
        self.listing = None
        self._touched.setdefault(entity, {}).setdefault(self._type, esper._entities.get(entity, {}).get(self._type))


class _ObservedTypes(dict[type, _ObservedSet]):
    def __init__(self, touched: Edits) -> None:
        self.touched = touched

    def __setitem__(self, held_type: type, _: set[int]) -> None:
        super().__setitem__(held_type, _ObservedSet(held_type, self.touched))


class _Processors(list[esper.Processor]):
    """One that came from the last scene gives way to a new one of its class, so that neither runs twice."""

    def __init__(self) -> None:
        self.inherited: set[type] = set()

    def append(self, processor: esper.Processor) -> None:
        if type(processor) in self.inherited:
            self.inherited.remove(type(processor))
            self[:] = [other for other in self if type(other) is not type(processor)]
        super().append(processor)


class EsperWorld:
    @takes_turns
    def __init__(self, planar: bool) -> None:
        self.planar = planar
        self.name = f"jostle-{next(_world_numbers)}"
        self.touched: Edits = {}
        """What was done straight to esper, and the world has yet to take in."""
        self.select()
        self.holders = _ObservedTypes(self.touched)
        esper._components = self.holders  # type: ignore[assignment]
        self.entities: dict[int, dict[type, Any]] = esper._entities
        self.deleted: set[int] = esper._dead_entities
        """Entities passed to `esper.delete_entity`, which leave at the end of the step."""
        self.processors = esper._processors = _Processors()

    @takes_turns
    def inherit_processors(self, earlier: "EsperWorld") -> None:
        self.select()
        own = set(map(type, self.processors))
        for processor in earlier.processors:
            if type(processor) not in own:
                esper.add_processor(processor, processor.priority)
        self.processors.inherited = set(map(type, self.processors)) - own

    def select(self) -> None:
        """The caller holds the turn."""
        global _selector
        _selector, _thread.touched = threading.get_ident(), self.touched
        if PLANAR.get() is not self.planar:
            PLANAR.set(self.planar)
        if esper.current_world != self.name:
            esper.switch_world(self.name)

    def select_notation(self) -> None:
        """Has this thread's vectors and rotations read as this world's scene reads them."""
        if PLANAR.get() is not self.planar:
            PLANAR.set(self.planar)

    def create(self, tables: list[dict[type, Any]]) -> list[int]:
        """Makes an entity of each table. The caller has selected this world, and goes on to `file` them."""
        entities = []
        for table in tables:
            entities.append(entity := next(esper._entity_count))
            self.entities[entity] = table
        esper.clear_cache()
        return entities

    def file(self, entities: list[int], held_types: Iterable[type]) -> None:
        """Lists them as holders of these types, without noting it in `touched`."""
        for held_type in held_types:
            if held_type not in self.holders:
                self.holders[held_type] = _ObservedSet(held_type, self.touched)
            holders = self.holders[held_type]
            holders.update(entities)
            holders.listing = None

    @takes_turns
    def put(self, entity: int, component_type: type, component: object | None) -> None:
        """Adds, replaces or removes a component, without noting it in `touched`."""
        self.select()
        if component is None:
            esper.remove_component(entity, component_type)
        else:
            esper.add_component(entity, component, component_type)
        del self.touched[entity][component_type]
        if not self.touched[entity]:
            del self.touched[entity]

    def drop_caches(self) -> None:
        """Lets go of the lists of components that queries have made."""
        self.select()
        esper._clear_cache_now()
        for holders in self.holders.values():
            holders.listing = None

    def close(self) -> None:
        if _thread.touched is self.touched:
            _thread.touched = None
            PLANAR.set(False)
        if esper.current_world == self.name:
            esper.switch_world("default")
        if self.name in esper.list_worlds():
            esper.delete_world(self.name)

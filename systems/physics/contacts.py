"""Pairs of touching objects, and the enter and exit events between them."""

from collections.abc import Iterable

import esper

from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.geometry.pairs import overlaps
from jostle.systems.physics.backend import Contact
from jostle.systems.physics.dynamics import Dynamics
from jostle.systems.physics.merged_contacts import TileContacts
from jostle.systems.physics.owner_contacts import OwnerContacts
from jostle.systems.physics.pair import Pair as Pair
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.tolerances import CONTACT_MARGIN
from jostle.systems.world.node import Node

Key = tuple[int, int, bool]
"""The older entity, the newer one, and whether one of them is a trigger."""
_ENGINE, _UNCONFIRMED = "engine", "unconfirmed"


Event = tuple[bool, Pair]
"""Whether it is an enter, and the pair.

An enter comes again when a side gains a listener, so each listener keeps track of the pairs that it has heard of.
"""


def key_of(a: Solid, b: Solid) -> Key:
    first, second = a.node.entity, b.node.entity
    trigger = a.role == "trigger" or b.role == "trigger"
    return (first, second, trigger) if first < second else (second, first, trigger)


class Contacts(esper.Processor):
    """Gives every enter exactly one exit, whichever engine or system found the contact."""

    def __init__(self, dynamics: Dynamics, *, watch_all: bool) -> None:
        self._dynamics, self._solids, self._world = dynamics, dynamics.solids, dynamics.world
        self.watch_all = watch_all
        self.in_use = {True} if watch_all else set()
        """Empty until something has been listened to. Until then no engine reports a contact."""
        self.listeners: dict[Node, int] = {}
        """How many scripts and Python callbacks listen to each object."""
        self.pairs: dict[Key, Pair] = {}
        self.pairs_of: dict[Node, dict[Key, None]] = {}
        self.events: list[Event] = []
        """Waiting to be delivered, in order."""
        self.latest: list[Event] = []
        """Those since physics last ran, each only once."""
        self._on_tiles = TileContacts(self._world.state)
        self._owners = OwnerContacts()
        self._began: dict[Key, Pair] = {}
        self._ending: dict[Key, None] = {}
        self._unconfirmed: dict[Key, None] = {}
        self._reported: dict[str, set[Key]] = {}
        self._newly_listening: dict[Node, None] = {}
        self._solids.listeners.append(self._solid_changed)

    def listen(self, node: Node, change: int) -> None:
        """Adds a listener with +1 and removes one with -1."""
        count = self.listeners.pop(node, 0) + change
        self.in_use.add(True)
        if count > 0:
            self.listeners[node] = count
        for each in (node, *(child for child in node.children if self._owner_of(child) is node)):
            if change > 0:
                self._newly_listening[each] = None
            if count > 0:
                self._watch(each)

    def listen_to_all(self) -> None:
        self._solids.refresh()
        self.watch_all = True
        self.in_use.add(True)
        for node in list(self._solids.of):
            self._newly_listening[node] = None
            self._watch(node)

    def _owner_of(self, node: Node) -> Node | None:
        return solid.owner if (solid := self._solids.of.get(node)) else None

    def _watch(self, node: Node) -> None:
        solid = self._solids.of.get(node)
        if solid is not None and not solid.watched:
            solid.watched = True
            self._world.notify(node, "watched")
            if solid.in_engine:
                self._dynamics.rebuild(node)

    def begin(self, source: str, contact: Contact) -> Key:
        a, b, point, normal, depth = contact
        key = key_of(a, b)
        pair = self.pairs.get(key)
        if pair is None:
            if a.node.entity > b.node.entity:
                a, b, normal = b, a, vectors.negated(normal)
            closing = vectors.dot(normal, vectors.sub(self._approach(b, point), self._approach(a, point)))
            pair = Pair(a.node, b.node, key[2], point, normal, depth, max(closing, 0.0))
            self.pairs[key] = self._began[key] = pair
            self.pairs_of.setdefault(a.node, {})[key] = self.pairs_of.setdefault(b.node, {})[key] = None
        pair.sources.add(source)
        return key

    def hold(self, source: str, key: Key) -> None:
        """Keeps a pair that has already begun."""
        self.pairs[key].sources.add(source)

    def end(self, source: str, key: Key) -> None:
        if key in self.pairs:
            self.pairs[key].sources.discard(source)
            self._ending[key] = None

    def report(self, source: str, contacts: Iterable[Contact]) -> None:
        """For a system that knows all of its contacts each step: those that it leaves out have ended."""
        keys = {self.begin(source, contact) for contact in contacts if contact.a.watched or contact.b.watched}
        for key in self._reported.get(source, set()) - keys:
            self.end(source, key)
        self._reported[source] = keys

    def process(self, dt: float) -> None:
        """Turns the step's changes into events."""
        dynamics = self._dynamics
        self.latest.clear()
        if dynamics.rebuilt or dynamics.tiles.merged:
            self._doubt_forgotten()
        began, ended = self._on_tiles.changes(dynamics.spaces, dynamics.tiles)
        for contact in began:
            self.begin(_ENGINE, contact)
        for a, b in ended:
            self.end(_ENGINE, key_of(a, b))
        for key in list(self._unconfirmed) if self._unconfirmed else ():
            pair = self.pairs.get(key)
            if pair is None or _ENGINE in pair.sources or not self._still_touching(pair):
                del self._unconfirmed[key]
                self.end(_UNCONFIRMED, key)
        if self._ending or self._began or self._newly_listening:
            self._emit()

    def _doubt_forgotten(self) -> None:
        """The engine has lost the contacts of what it built anew. They last for as long as geometry bears them out."""
        dynamics = self._dynamics
        forgotten = [key for node in dynamics.rebuilt for key in self.pairs_of.get(node, ())]
        forgotten += (key_of(*pair) for pair in self._on_tiles.forgotten(dynamics.tiles, set(dynamics.rebuilt)))
        for key in forgotten:
            if key in self.pairs and _ENGINE in (sources := self.pairs[key].sources):
                sources.discard(_ENGINE)
                sources.add(_UNCONFIRMED)
                self._unconfirmed[key] = None

    def forget(self, node: Node) -> None:
        """Ends the pairs of an object that is leaving."""
        for key in sorted(self.pairs_of.get(node, ())):
            self._exit(key)
        self.events += [(False, pair) for pair in self._owners.ended()]

    def drop_listeners(self, node: Node) -> None:
        self.listeners.pop(node, None)
        self._newly_listening.pop(node, None)

    def _emit(self) -> None:
        """Exits of older pairs come first, then enters, then exits of the pairs that lasted only this step."""
        over = sorted(key for key in self._ending if key in self.pairs and not self.pairs[key].sources)
        began, self._began, self._ending = self._began, {}, {}
        for key in over:
            if key not in began:
                self._exit(key)
        for node in self._newly_listening:
            began.update((key, self.pairs[key]) for key in self.pairs_of.get(node, ()))
        self._newly_listening.clear()
        for key in sorted(began):
            self._enter(began[key])
        for key in over:
            if key in self.pairs:
                self._exit(key)
        self.events += [(False, pair) for pair in self._owners.ended()]

    def _enter(self, pair: Pair) -> None:
        sides = (pair.a, self._owner_of(pair.a)), (pair.b, self._owner_of(pair.b))
        owned = [side for side in sides if side[1] in self.listeners and sides[0][1] is not sides[1][1]]
        if owned or self.watch_all or pair.a in self.listeners or pair.b in self.listeners:
            if not pair.entered:
                self._world.journal.contacts.append((self._world.step, "enter", pair.a.id, pair.b.id, pair.trigger))
                self.latest.append((True, pair))
            pair.entered = True
            self.events.append((True, pair))
            self.events += [(True, self._owners.enter(pair, node, owner)) for node, owner in owned if owner]

    def _exit(self, key: Key) -> None:
        pair = self.pairs.pop(key)
        self._began.pop(key, None)
        for node in (pair.a, pair.b):
            del self.pairs_of[node][key]
            if not self.pairs_of[node]:
                del self.pairs_of[node]
        if pair.entered:
            self._world.journal.contacts.append((self._world.step, "exit", pair.a.id, pair.b.id, pair.trigger))
            self.events.append((False, pair))
            self.latest.append((False, pair))
            self._owners.exit(pair)

    def _approach(self, solid: Solid, point: Vec) -> Vec:
        before = self._dynamics.velocity_before
        if solid.motion == "static" or solid.slot >= len(before):
            return (0.0, 0.0, 0.0)
        velocity = before[solid.slot].tolist()
        return vectors.add(velocity, vectors.cross(velocity[3:], vectors.sub(point, solid.centre_of_mass())))

    def _still_touching(self, pair: Pair) -> bool:
        a, b = self._solids.of.get(pair.a), self._solids.of.get(pair.b)
        if not (a and b and a.in_engine and b.in_engine and self._solids.filters.collide(a, b)):
            return False
        margin = CONTACT_MARGIN / self._world.physics.scale
        return any(overlaps(one, other, margin) for one in a.placed() for other in b.placed())

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        if new is not None:
            new.watched = self.watch_all or new.node in self.listeners or new.owner in self.listeners

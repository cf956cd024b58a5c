"""Passes the contacts of colliders on to the object that they collide for, such as a tile map."""

from dataclasses import dataclass, replace

from jostle.systems.base import vectors
from jostle.systems.physics.pair import Pair
from jostle.systems.world.node import Node

_Key = tuple[Node, Node, Node | None]
"""The owner, what touches it, and for a trigger the collider."""


@dataclass
class _Relay:
    pair: Pair
    count: int = 0


class OwnerContacts:
    """An owner's solid colliders count as one, so sliding from one to the next is no event. Triggers count apart."""

    def __init__(self) -> None:
        self._open: dict[_Key, _Relay] = {}
        self._key_of: dict[tuple[Pair, Node], _Key] = {}

    def enter(self, pair: Pair, collider: Node, owner: Node) -> Pair:
        """The pair as the owner has it. Its listeners skip one that they have heard of."""
        other, normal = (pair.b, pair.normal) if pair.a is collider else (pair.a, vectors.negated(pair.normal))
        key = owner, other, collider if pair.trigger else None
        if key not in self._open:
            self._open[key] = _Relay(replace(pair, a=owner, b=other, normal=normal, part=collider))
        if (pair, collider) not in self._key_of:
            self._key_of[pair, collider] = key
            self._open[key].count += 1
        return self._open[key].pair

    def exit(self, pair: Pair) -> None:
        for collider in (pair.a, pair.b) if self._key_of else ():
            if key := self._key_of.pop((pair, collider), None):
                self._open[key].count -= 1

    def ended(self) -> list[Pair]:
        """Ask after a step's enters, which may take over from its exits."""
        return [self._open.pop(key).pair for key, relay in list(self._open.items()) if not relay.count]

"""Objects whose shape, collider, body and scale are equal have equal solids, so only the first of them is built."""

from collections.abc import Callable, Container
from dataclasses import fields
from operator import attrgetter
from typing import Any

from jostle.components import Mesh
from jostle.components.schema.fields import SCENE_KEYS
from jostle.systems.physics.solid import Solid
from jostle.systems.world.node import Node

_MOST = 256
_KEYS = ("shape", "collider", "body")
_arguments_of = attrgetter(*[field.name for field in fields(Solid) if field.compare][2:])
"""All that follow the node and its slot."""


class Twins:
    """For objects with no parent and no children. Make it anew when `ruled`, the keys that have rules, grows."""

    def __init__(self, build: Callable[[Node], Solid | None], ruled: Container[str]) -> None:
        self._build, self._ruled = build, ruled
        self._readers: dict[tuple[type, ...], list[tuple[type, Callable[[Any], object]]]] = {}
        self._known: dict[tuple[object, ...], tuple[Any, ...]] = {}

    def solid_for(self, node: Node) -> Solid | None:
        held = node.held
        if (readers := self._readers.get(types := tuple(held))) is None:
            readers = self._readers[types] = self._readers_of(types)
        if not readers:
            return self._build(node)
        key: tuple[object, ...] = (types, node.local_scale)
        for kind, read in readers:
            key += (read(held[kind]),)
        if arguments := self._known.get(key):
            return Solid(node, node.slot, *arguments)
        if solid := self._build(node):
            if len(self._known) >= _MOST:
                self._known.clear()
            self._known[key] = _arguments_of(solid)
        return solid

    def _readers_of(self, types: tuple[Any, ...]) -> list[tuple[type, Callable[[Any], object]]]:
        """Empty where a file or a feature has a say."""
        if any(issubclass(kind, Mesh) or SCENE_KEYS.get(kind, "") in self._ruled for kind in types):
            return []
        return [
            (kind, attrgetter("key", *kind.immutable_fields.difference(kind.live_fields)))
            for kind in types
            if SCENE_KEYS.get(kind) in _KEYS
        ]

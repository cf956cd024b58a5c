"""How to admit an object, which is worked out once for all that hold the same types."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from jostle.components import Transform
from jostle.components.schema.fields import SCENE_KEYS
from jostle.systems.world.node import LiveFields, Node


class Layout(NamedTuple):
    plain: list[type]
    live: list[tuple[type, LiveFields]]
    """Scene components without live fields, and with them. The transform is in neither."""
    others: list[type]
    shadowed: list[type]
    """By a later component with the same key."""
    watches: list[dict[Node, None]]


class Layouts(dict[tuple[type, ...], Layout]):
    """Clear it when the watches change."""

    def __init__(self, watches: Mapping[str, Sequence[dict[Node, None]]], keepers: Mapping[str, LiveFields]) -> None:
        self._watches, self._keepers, self._keeper_count = watches, keepers, 0

    def refresh(self) -> None:
        """A feature may have begun to keep a live field."""
        if self._keeper_count != len(self._keepers):
            self._keeper_count = len(self._keepers)
            self.clear()

    def keeper_of(self, component: Any) -> LiveFields | None:
        return self._keepers.get(component.live_fields[0]) if component.live_fields else None

    def __missing__(self, types: tuple[type, ...]) -> Layout:
        by_key = {SCENE_KEYS[kind]: kind for kind in types if kind in SCENE_KEYS}
        layout = self[types] = Layout([], [], [], [], [watch for key in by_key for watch in self._watches.get(key, ())])
        for kind in types:
            if kind not in SCENE_KEYS:
                layout.others.append(kind)
            elif by_key[SCENE_KEYS[kind]] is not kind:
                layout.shadowed.append(kind)
            elif not (keeper := self.keeper_of(kind)):
                layout.plain.append(kind)
            elif kind is not Transform:
                layout.live.append((kind, keeper))
        return layout

"""Warns of a write into a copy of `game.state` that was never assigned back."""

import warnings
from typing import Any

from jostle.systems.base.journal import Journal

_MOST_KEPT = 8
_LOST = "game.state gives a copy, so writing into it changed nothing. Assign it: game.state = game.state | {key: value}"


def _copied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _copied(entry) for key, entry in value.items()}
    return [_copied(entry) for entry in value] if isinstance(value, list) else value


class StateCopies:
    """They are compared later, and not at the write, since changing a copy and then assigning it is right."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.given: list[tuple[dict[Any, Any], dict[Any, Any]]] = []

    def give(self, state: dict[Any, Any]) -> dict[Any, Any]:
        self.check(keep=_MOST_KEPT)
        self.given.append((_copied(state), state))
        return self.given[-1][0]

    def forget(self) -> None:
        self.given.clear()

    def check(self, keep: int = 0) -> None:
        while len(self.given) > keep:
            copy, state = self.given.pop(0)
            if copy != state:
                self._journal.warn(_LOST)
                if self._journal.listener is None:
                    warnings.warn(_LOST, stacklevel=1)

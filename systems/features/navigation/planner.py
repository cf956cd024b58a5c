"""Finds agents' routes a little in each step."""

from collections.abc import Callable, Hashable

from jostle.systems.features.navigation.work import Work

_SHARES, _URGENT_SHARES = 6, 32
"""Of searching, in one step; and while an agent has no route at all."""


class Planner:
    """A queue of searches. One that is long, or waits for a tile, takes turns with the others."""

    def __init__(self) -> None:
        self._urgent: dict[Hashable, Work[None]] = {}
        self._others: dict[Hashable, Work[None]] = {}

    def ask(self, key: Hashable, work: Callable[[], Work[None]], urgent: bool) -> None:
        if key not in self._urgent and (urgent or key not in self._others):
            self._others.pop(key, None)
            (self._urgent if urgent else self._others)[key] = work()

    def cancel(self, key: Hashable) -> None:
        self._urgent.pop(key, None)
        self._others.pop(key, None)

    def run(self) -> None:
        for queue, shares in ((self._urgent, _URGENT_SHARES), (self._others, _SHARES)):
            key = None
            for _ in range(shares):
                if not queue:
                    break
                key = next(iter(queue))
                try:
                    if next(queue[key]):
                        queue[key] = queue.pop(key)
                except StopIteration:
                    del queue[key]
            if key in queue:
                queue[key] = queue.pop(key)

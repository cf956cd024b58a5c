"""Finds agents' routes a little in each step."""

from collections.abc import Callable, Hashable

from jostle.systems.features.navigation.work import Baker, Work

LOST, CUT_OFF, OUTDATED = range(3)
"""Why an agent asks, most pressing first: it has no route, a change lies on its route, or there may be a better one."""
_BUDGETS = (5600, 2400, 1200)
"""For each reason, how much of a step's searching and baking together may go by before its searches wait."""
_SHARE = 200
"""The cost of a search between two pauses, in the unit of baking."""
_LEAST_SHARES = 3


class Planner:
    """Queues of searches. One that is long, or waits for a tile, takes turns with the others."""

    def __init__(self, baker: Baker) -> None:
        self._baker = baker
        self._queues: list[dict[Hashable, Work[None]]] = [{} for _ in _BUDGETS]

    def ask(self, key: Hashable, work: Callable[[], Work[None]], reason: int) -> None:
        if not any(key in queue for queue in self._queues[: reason + 1]):
            self.cancel(key)
            self._queues[reason][key] = work()

    def cancel(self, key: Hashable) -> None:
        for queue in self._queues:
            queue.pop(key, None)

    def run(self) -> None:
        spent = 0
        for queue, budget in zip(self._queues, _BUDGETS, strict=True):
            key, least = None, spent + _LEAST_SHARES * _SHARE
            while queue and (spent < least or spent + self._baker.spent < budget):
                key, spent = next(iter(queue)), spent + _SHARE
                try:
                    if next(queue[key]):
                        queue[key] = queue.pop(key)
                except StopIteration:
                    del queue[key]
            if key in queue:
                queue[key] = queue.pop(key)

"""Long work as generators, so that it can be spread over steps. It is counted and never timed, so replays hold."""

from collections.abc import Generator, Hashable
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from jostle.systems.base.arrays import Array

T = TypeVar("T")
Work = Generator[bool | None, None, T]
"""A search. It pauses after each share of work, and yields True while it waits for a tile."""
Baking = Generator[float, None, T]
"""It yields the cost of each stage, worked out from the sizes of its arrays. The unit is about a microsecond."""
BUDGET = 2500
"""Of baking, in one step."""
_BATCH = 800


def finish(work: Generator[Any, None, T]) -> T:
    try:
        while True:
            next(work)
    except StopIteration as stop:
        return stop.value  # type: ignore[no-any-return]


def batches(costs: Array) -> list[slice]:
    """Cuts a list of items into runs that each cost a small part of the budget. There is at least one."""
    cuts = np.flatnonzero(np.diff(np.cumsum(costs) // _BATCH)) + 1
    return [slice(*ends) for ends in pairwise([0, *cuts.tolist(), len(costs)])]


class Baker:
    """Bakes in the order of asking, as far as each step's budget goes."""

    def __init__(self) -> None:
        self._jobs: dict[Hashable, Baking[None]] = {}
        self.spent = 0.0
        """In this step."""

    def begin_step(self) -> None:
        self.spent = 0.0
        self._run()

    def ask(self, key: Hashable, job: Baking[None]) -> bool:
        """Whether it is done. A job that waits under the same key goes on in its place."""
        self._jobs.setdefault(key, job)
        self._run()
        return key not in self._jobs

    def _run(self) -> None:
        while self._jobs and self.spent < BUDGET:
            key = next(iter(self._jobs))
            if (cost := next(self._jobs[key], None)) is None:
                del self._jobs[key]
            else:
                self.spent += cost

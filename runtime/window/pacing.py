"""Fixed steps at any frame rate, and how much detail a frame can afford."""

import time
from collections.abc import Callable, Iterator

from jostle.systems.rendering.quality import QUALITY_LEVELS, Quality

_LONGEST_FRAME = 0.25
_STEPPING_BUDGET = 0.05
_SLOW_FRAME = 1 / 24
_PATIENCE = 1.0
"""Seconds of slow frames, after which the quality drops."""


class FixedTimestep:
    def __init__(self, clock: Callable[[], float] = time.perf_counter) -> None:
        self.speed = 1.0
        self.fraction = 1.0
        """How far the frame lies between the last two steps."""
        self._clock = clock
        self._accumulator = 0.0

    def steps(self, elapsed: float, dt: float) -> Iterator[None]:
        """Yields once for each step that is due. Time that cannot be made up is dropped: the game slows instead."""
        self._accumulator += min(elapsed, _LONGEST_FRAME) * self.speed
        deadline = self._clock() + _STEPPING_BUDGET
        while self._accumulator >= dt * (1 - 1e-6):
            self._accumulator -= dt
            yield
            if self._clock() > deadline:
                self._accumulator = max(self._accumulator, 0.0) % dt
        self.fraction = min(max(self._accumulator / dt, 0.0), 1.0)


class AdaptiveQuality:
    """Lowers the rendering quality while drawing is too slow."""

    def __init__(self, *, software: bool) -> None:
        self._level = 1 if software else 0
        self._slow: list[float] = []

    @property
    def quality(self) -> Quality:
        return QUALITY_LEVELS[self._level]

    def note(self, drawing: float) -> None:
        """One slow frame is a shader being compiled or a hiccup, so it takes several in a row."""
        self._slow = [*self._slow, drawing] if drawing > _SLOW_FRAME else []
        if len(self._slow) >= 4 and sum(self._slow) > _PATIENCE:
            self._level, self._slow = min(self._level + 1, len(QUALITY_LEVELS) - 1), []

"""Shakes the view, but not the camera's object. It uses no random numbers, so it changes none of the game's."""

import math

from jostle.systems.base import vectors
from jostle.systems.base.viewpoint import View

_ACROSS, _UP = (71.0, 113.0), (89.0, 47.0)
"""Radians a second of two waves for each axis, which have no common beat."""


class Shake:
    def __init__(self) -> None:
        self.tremors: list[tuple[float, float, float]] = []
        """The strength, length and age of each. The strongest at the moment is felt, so that many do not add up."""
        self._time = 0.0

    def add(self, strength: float, seconds: float) -> None:
        if strength and seconds:
            outlasting = [(s, span, age) for s, span, age in self.tremors if s > strength or span - age > seconds]
            self.tremors = [*outlasting[-15:], (strength, seconds, 0.0)]

    def advance(self, dt: float) -> None:
        if self.tremors:
            self.tremors = [(strength, span, age + dt) for strength, span, age in self.tremors if age + dt < span]
            self._time = self._time + dt if self.tremors else 0.0

    def applied_to(self, view: View, seconds_ago: float) -> View:
        if not self.tremors:
            return view
        strength = max(strength * (1 - age / span) for strength, span, age in self.tremors)
        time = max(self._time - seconds_ago, 0.0)
        x, y = (sum(math.sin(speed * time) for speed in waves) * strength / 2 for waves in (_ACROSS, _UP))
        return view._replace(position=vectors.to_world((*view.position, *view.rotation), (x, y, 0.0)))

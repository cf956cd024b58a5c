"""What a `particles` component said when particles were born. Emitters that say the same share one style."""

import math
from operator import attrgetter
from typing import Any

import numpy as np

from jostle.components import Particles
from jostle.components.particles import MOST_KEYS
from jostle.components.spatial import ZERO
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.base.slots import SlotTable
from jostle.systems.world.node import Node

RANGES = ("life", "speed", "spread", "drag", "spin", "gravity")
"""The fields that each particle draws from."""
CURVES = ("size", "opacity", "color")
_TIMING = ("emitting", "rate", "burst", "destroy_when_done")
_KEY = attrgetter(*(name for name in Particles.fields if name not in _TIMING))
STYLE = np.dtype(
    [
        ("low", float, len(RANGES)),
        ("high", float, len(RANGES)),
        ("axes", float, (3, 3)),
        ("box", float, 3),
        ("radius", float),
        ("gravity", float, 3),
        ("local", bool),
        ("additive", bool),
        ("stretch", float),
        ("order", float),
        ("keys", np.intp, len(CURVES)),
    ]
)
"""The rows of `axes` are the direction, and two at right angles to it. `order` is NaN for auto."""


def span(value: Any) -> tuple[float, float]:
    return value if isinstance(value, tuple) else (value, value)


class Styles:
    def __init__(self, planar: bool) -> None:
        self._planar = planar
        self._table = table = SlotTable()
        self.rows: Any = table.column(self, "rows", dtype=STYLE, reset=False)
        self.curves: Array = table.column(self, "curves", len(CURVES), MOST_KEYS, 8, dtype=np.float32, reset=False)
        """A key is a colour or a range, and from its fifth number on, the change to the next key."""
        self.textures: dict[int, tuple[str, str]] = {}
        """The path, and the id of an object that names it."""
        self._numbers: dict[object, int] = {}
        self._sweep_at = 64

    @property
    def crowded(self) -> bool:
        return len(self._numbers) > self._sweep_at

    def number_of(self, node: Node, particles: Particles) -> int:
        if (key := _KEY(particles)) not in self._numbers:
            self._numbers[key] = number = self._table.allocate()
            self._fill(number, particles)
            if particles.texture:
                self.textures[number] = (particles.texture, node.id)
        return self._numbers[key]

    def keep_only(self, used: Slots) -> None:
        """A tween makes a new style in each step."""
        kept = set(used.tolist())
        for key, number in list(self._numbers.items()):
            if number not in kept:
                self._table.release(self._numbers.pop(key))
                self.textures.pop(number, None)
        self._sweep_at = 2 * len(self._numbers) + 64

    def _fill(self, number: int, given: Particles) -> None:
        spread = given.spread if isinstance(given.spread, tuple) else (0.0, given.spread)
        angles = [math.radians(min(angle, 180)) for angle in spread]
        # Even cosines cover a sphere evenly.
        spreads = angles if self._planar else [math.cos(angle) for angle in angles]
        spins = [math.radians(spin) for spin in span(given.spin)]
        pulled = isinstance(given.gravity, tuple) and len(given.gravity) == 3
        factors = span(0.0 if pulled else given.gravity)
        low, high = zip(span(given.life), span(given.speed), spreads, span(given.drag), spins, factors, strict=True)
        ahead = vectors.unit(given.direction)
        side = vectors.unit(vectors.cross((0.0, 0.0, 1.0) if abs(ahead[2]) < 0.99 else (1.0, 0.0, 0.0), ahead))
        colors = given.color if isinstance(given.color[0], tuple) else (given.color,)
        sizes, opacities = (keys if isinstance(keys, tuple) else (keys,) for keys in (given.size, given.opacity))
        curves = [[(*span(key), 0.0) for key in sizes], [(*span(key), 0.0) for key in opacities], colors]
        for index, curve in enumerate(curves):
            pairs = zip(curve, (*curve[1:], curve[-1]), strict=True)
            self.curves[number, index, : len(curve)] = [(*a, 0.0, *vectors.sub(b, a), 0.0) for a, b in pairs]
        self.rows[number] = (
            *(low, high, (ahead, side, vectors.cross(ahead, side))),
            *_vector_and_number(given.area),
            given.gravity if pulled else ZERO,
            *(given.local, given.additive, given.stretch, math.nan if given.order is None else given.order),
            [len(curve) for curve in curves],
        )


def _vector_and_number(value: Any) -> tuple[Any, float]:
    return (value, 0.0) if isinstance(value, tuple) else (ZERO, value)

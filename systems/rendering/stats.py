"""The `stats` view: where each step's time goes."""

from collections import deque
from collections.abc import Mapping

import numpy as np

from jostle.components.schema.field_types import COLOR
from jostle.systems.rendering.draw_list import MARGIN, PANEL, WHITE, Color, DrawList

SERIES: list[Color] = [COLOR.read(code) for code in ("#4d94e8", "#f6b73c", "#f2705b", "#3fb8a5", "#a47be0", "#86c556")]
_REST: Color = (0.6, 0.63, 0.68)
_SAMPLES, _BAR, _ROW, _PAD, _TEXT = 120, 2, 15, 10, 12
_WIDTH = _SAMPLES * _BAR
_SCRIPTS_SHOWN = 4
_RELABEL_EVERY = 15
"""Steps between updates of the numbers, which would be unreadable if they changed every frame."""

Seconds = Mapping[str, float]


class _Graph:
    def __init__(self, title: str, shown: int, height: int) -> None:
        self._title, self._shown, self._height = title, shown, height
        self.samples: deque[Seconds] = deque(maxlen=_SAMPLES)
        self._means: list[tuple[str, float]] = []

    def summarise(self) -> None:
        totals: dict[str, float] = {}
        for sample in self.samples:
            for name, seconds in sample.items():
                totals[name] = totals.get(name, 0.0) + seconds / len(self.samples)
        self._means = sorted(totals.items(), key=lambda entry: -entry[1])

    @property
    def height(self) -> int:
        return _ROW * (1 + min(len(self._means), self._shown)) + self._height + 8 if self._means else 0

    def draw(self, draw: DrawList, left: float, top: float) -> None:
        if not self._means:
            return
        leading = self._means[: self._shown]
        rows = np.array([[*(s.get(name, 0.0) for name, _ in leading), sum(s.values())] for s in self.samples])
        rows[:, -1] -= rows[:, :-1].sum(axis=1)
        # One slow step, such as the first, should not flatten all the others.
        ceiling = 1.5 * float(np.percentile(rows.sum(axis=1), 90)) + 1e-9
        tops = np.minimum(rows.cumsum(axis=1) / ceiling, 1.0) * self._height
        heights, base = np.diff(tops, axis=1, prepend=0), top - _ROW - self._height - 2
        xs = left + _WIDTH - _BAR * np.arange(len(rows), 0, -1)
        draw.boxes((left, base, _WIDTH, self._height), (*WHITE, 0.08))
        for column, color in enumerate([*SERIES[: len(leading)], _REST]):
            bottoms = base + tops[:, column] - heights[:, column]
            draw.boxes(np.stack([xs, bottoms, np.full(len(xs), _BAR), heights[:, column]], axis=1), color)
        _row(draw, self._title, sum(seconds for _, seconds in self._means), left, top - _ROW, WHITE)
        for index, (name, seconds) in enumerate(leading):
            _row(draw, name, seconds, left, base - 2 - _ROW * (index + 1), SERIES[index])


class Stats:
    def __init__(self) -> None:
        self._graphs = (_Graph("Systems, a step", len(SERIES), 48), _Graph("Scripts, a step", _SCRIPTS_SHOWN, 28))
        self._unlabelled = self._count = 0

    def add(self, systems: Seconds, scripts: Seconds, steps: int) -> None:
        """The seconds that some steps took together."""
        for graph, seconds in zip(self._graphs, (systems, scripts), strict=True):
            graph.samples.append({name: value / steps for name, value in seconds.items()})
        self._unlabelled += steps
        self._count += 1

    def draw(self, draw: DrawList, heading: list[str], right: float) -> None:
        if self._unlabelled >= _RELABEL_EVERY or self._count < _RELABEL_EVERY:
            self._unlabelled = 0
            for graph in self._graphs:
                graph.summarise()
        height = _ROW * len(heading) + 4 + sum(graph.height for graph in self._graphs)
        left, top = right - MARGIN - _PAD - _WIDTH, draw.screen[1] - MARGIN - _PAD
        draw.boxes((left - _PAD, top - height - _PAD / 2, _WIDTH + 2 * _PAD, height + 1.5 * _PAD), PANEL)
        for line in heading:
            top -= _ROW
            draw.text(line, (left, top), _TEXT)
        top -= 4
        for graph in self._graphs:
            graph.draw(draw, left, top)
            top -= graph.height


def _row(draw: DrawList, name: str, seconds: float, left: float, bottom: float, color: Color) -> None:
    draw.text(name if len(name) <= 26 else f"...{name[-23:]}", (left, bottom), _TEXT, color)
    draw.text(f"{seconds * 1000:.2f} ms", (left + _WIDTH, bottom), _TEXT, color, (1.0, 0.0))

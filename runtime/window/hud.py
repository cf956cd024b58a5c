"""What the window itself tells the player: the keys, errors, and passing messages."""

import time
from collections.abc import Iterable

from jostle.systems.rendering import fonts
from jostle.systems.rendering.draw_list import MARGIN, PANEL, WHITE, Color, DrawList
from jostle.systems.rendering.extensions import DebugView

KEYS = (
    ("F1", "this help"),
    ("F2", "the inspector"),
    ("F3", "colliders; hold it for the other views"),
    ("F4", "stats"),
    ("F5", "restart"),
    ("F6", "pause, or carry on"),
    ("F7", "step back; with Shift, a second"),
    ("F8", "step; with Shift, a second"),
    ("F9", "slow motion"),
    ("F10", "dismiss errors"),
    ("F11", "full screen"),
    ("F12", "screenshot"),
    ("Ctrl + drag", "drag a body"),
    ("Right drag", "orbit (any camera, while paused)"),
    ("Middle drag", "pan"),
    ("Wheel", "zoom"),
    ("Esc", "free a captured mouse"),
)
ERROR_PANEL: Color = (0.45, 0.04, 0.06, 0.92)
_ACCENT: Color = (1.0, 0.8, 0.3)
_ON: Color = (0.45, 1.0, 0.55)
_PAD = 12
_SHOWN_PROBLEMS, _LINES_A_PROBLEM = 3, 6


class Hud:
    def __init__(self) -> None:
        self._message, self._until = "", 0.0

    @property
    def message(self) -> str:
        return self._message if time.monotonic() < self._until else ""

    def say(self, message: str, seconds: float = 3.0) -> None:
        self._message, self._until = message, time.monotonic() + seconds

    def draw(self, draw: DrawList, status: str, problems: list[str], right: float) -> None:
        bottom = float(MARGIN)
        if problems:
            lines = [line for text in problems[:_SHOWN_PROBLEMS] for line in _cut(draw, text, right)]
            if len(problems) > _SHOWN_PROBLEMS:
                lines.append(f"...and {len(problems) - _SHOWN_PROBLEMS} more.")
            bottom += _panel(draw, lines, ERROR_PANEL, MARGIN, bottom, 0.0) + 6
        for text in filter(None, (status, self.message)):
            bottom += _panel(draw, list(_cut(draw, text, right)), PANEL, right - MARGIN, bottom, 1.0) + 6


def draw_help(draw: DrawList, views: Iterable[DebugView], on: set[str], *, with_keys: bool) -> None:
    rows = [(f"F3 + {e.key.upper()}", f"{e.name}: {e.shows}", _ON if e.name in on else WHITE) for e in views]
    columns = [[(keys, does, WHITE) for keys, does in KEYS], rows] if with_keys else [rows]
    count, (width, height) = max(map(len, columns)), draw.screen
    size = max(min(14, int(width / (32 * len(columns))), int(height / (1.5 * count + 4))), 6)
    pitch, key_width = round(size * 1.5), size * 7
    widths = [key_width + 2 * _PAD + max(fonts.width_of(row[1], size) for row in column) for column in columns]
    left, top = (width - sum(widths)) / 2, (height + count * pitch) / 2
    draw.boxes((left, top - count * pitch - _PAD, sum(widths), count * pitch + 2 * _PAD), PANEL)
    for column, column_width in zip(columns, widths, strict=True):
        for number, (keys, does, color) in enumerate(column, 1):
            draw.text(keys, (left + _PAD, top - number * pitch), size, _ACCENT)
            draw.text(does, (left + _PAD + key_width, top - number * pitch), size, color)
        left += column_width


def _cut(draw: DrawList, text: str, right: float) -> tuple[str, ...]:
    return draw.wrap(text[:2000], 14, max(right - 2 * (MARGIN + _PAD), 50))[:_LINES_A_PROBLEM]


def _panel(draw: DrawList, lines: list[str], color: Color, x: float, bottom: float, align: float) -> float:
    width = max(fonts.width_of(line, 14) for line in lines) + 2 * _PAD
    height, left = len(lines) * round(14 * fonts.LINE_HEIGHT) + _PAD, x - align * width
    draw.boxes((left, bottom, width, height), color)
    draw.text("\n".join(lines), (left + _PAD, bottom + _PAD / 2), 14)
    return height

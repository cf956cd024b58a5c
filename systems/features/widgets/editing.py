"""The caret and the selection of the text input that has the focus."""

import re
import unicodedata
from dataclasses import dataclass, replace

from jostle.systems.rendering.fonts import Font

_WORD_BEFORE, _WORD_AFTER = re.compile(r"(\S+\s*|\s+)$"), re.compile(r"\s*\S*")
_JOINERS = "\u200d\ufe0f"
KEYS = ("left", "right", "home", "end", "backspace", "delete")


@dataclass
class Caret:
    value: str = ""
    """The text that it last saw."""
    at: int = 0
    anchor: int = 0
    """The other end of the selection."""
    scroll: float = 0.0
    """In ems."""

    @classmethod
    def at_end(cls, value: str) -> "Caret":
        return cls(value, len(value), len(value))

    def copy(self) -> "Caret":
        return replace(self)

    @property
    def selection(self) -> tuple[int, int]:
        return min(self.at, self.anchor), max(self.at, self.anchor)

    def move(self, to: int, *, selecting: bool = False) -> None:
        self.at, self.anchor = to, self.anchor if selecting else to

    def insert(self, text: str, max_length: int) -> None:
        """In place of the selection. What does not fit is left out."""
        start, end = self.selection
        text = text[: max(max_length - len(self.value) + end - start, 0)]
        self.value = self.value[:start] + text + self.value[end:]
        self.move(start + len(text))

    def press(self, key: str, *, shift: bool, by_word: bool) -> None:
        start, end = self.selection
        forward = key in ("right", "end", "delete")
        if key in ("backspace", "delete"):
            if start == end:
                self.move(self._next(forward, by_word), selecting=True)
            self.insert("", 0)
        elif key in ("home", "end"):
            self.move(len(self.value) * forward, selecting=shift)
        elif start != end and not shift:
            self.move(end if forward else start)
        else:
            self.move(self._next(forward, by_word), selecting=shift)

    def scroll_for(self, font: Font, room: float) -> float:
        """The least change to `scroll` that keeps the caret in a field so many ems wide."""
        x = font.width_of(self.value[: self.at], 1)
        return max(min(max(self.scroll, x - room), x, font.width_of(self.value, 1) - room), 0.0)

    def index_at(self, font: Font, ems: float) -> int:
        count = font.fitting(self.value, 1, ems)
        before, after = (font.width_of(self.value[:end], 1) for end in (count, count + 1))
        return min(count + (ems > (before + after) / 2), len(self.value))

    def _next(self, forward: bool, by_word: bool) -> int:
        value, at = self.value, self.at
        if by_word:
            word = _WORD_AFTER.match(value, at) if forward else _WORD_BEFORE.search(value, max(at - 200, 0), at)
            return (word.end() if forward else word.start()) if word else at
        step = 1 if forward else -1
        at = min(max(at + step, 0), len(value))
        # An accent goes with its letter.
        while 0 < at < len(value) and (unicodedata.combining(value[at]) or value[at] in _JOINERS):
            at += step
        return at


def typed(text: str) -> str:
    """As one line, without control characters."""
    return "".join(c for c in " ".join(text.splitlines()).replace("\t", " ") if unicodedata.category(c) != "Cc")

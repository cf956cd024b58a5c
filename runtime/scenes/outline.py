"""Where each key, value and table header stands in a valid TOML or JSON text."""

import json
import re
import tomllib
from dataclasses import dataclass

KeyPath = tuple[str | int, ...]

_STRING = r'''"""(?:[^\\]|\\[\s\S])*?"{3,5}|\'\'\'[\s\S]*?'{3,5}|"(?:[^"\\]|\\.)*"|'[^']*\''''
_KEY_PART = re.compile(r"""[ \t]*("(?:[^"\\]|\\.)*"|'[^']*'|[\w-]+)\s*(\.?)""")
_SCALAR = re.compile(rf"{_STRING}|[^,\]}}\n#]*[^,\]}}\s#]")
_GAP = re.compile(r"(?:\s|#[^\n]*)*")


@dataclass(slots=True)
class Entry:
    """A key with its value, or one item of a list."""

    owner: KeyPath
    """The table or list that it is written in. A dotted key reaches further down than that."""
    inline: bool
    """Whether it stands between brackets, and not on a line of its own."""
    start: int
    value: int
    end: int


@dataclass(slots=True)
class Section:
    """A header and the lines under it."""

    path: KeyPath
    start: int
    end: int


class Outline:
    def __init__(self, text: str, is_json: bool) -> None:
        self._text, self._is_json = text, is_json
        self.entries: dict[KeyPath, Entry] = {}
        self.sections: list[Section] = []
        if is_json:
            self._value((), (), True, self.skip(0), self.skip(0))
        else:
            self._statements()

    def skip(self, at: int) -> int:
        """Past spaces and comments."""
        return _match(_GAP, self._text, at).end()

    def _statements(self) -> None:
        text, at = self._text, self.skip(0)
        counts: dict[KeyPath, int] = {}
        self.sections.append(section := Section((), 0, 0))
        while at < len(text):
            if text[at] == "[":
                brackets = 2 if text.startswith("[[", at) else 1
                keys, end = self._key(at + brackets)
                path: KeyPath = ()
                for key in keys[:-1]:
                    path = (*path, key, counts[(*path, key)] - 1) if (*path, key) in counts else (*path, key)
                path = (*path, keys[-1])
                if brackets == 2:
                    counts[path] = counts.get(path, 0) + 1
                    path = (*path, counts[path] - 1)
                self.sections.append(section := Section(path, at, end + brackets))
            else:
                section.end = self._pair(section.path, False, at)
            at = self.skip(section.end)

    def _key(self, at: int) -> tuple[list[str], int]:
        keys = []
        while True:
            part = _match(_KEY_PART, self._text, at)
            word, at = part[1], part.end()
            if "\\" in word:
                keys.append(json.loads(word) if self._is_json else tomllib.loads(f"k = {word}")["k"])
            else:
                keys.append(word[1:-1] if word[0] in "\"'" else word)
            if not part[2]:
                return keys, at

    def _pair(self, owner: KeyPath, inline: bool, start: int) -> int:
        keys, at = self._key(start)
        return self._value((*owner, *keys), owner, inline, start, self.skip(at + 1))

    def _value(self, path: KeyPath, owner: KeyPath, inline: bool, start: int, at: int) -> int:
        text = self._text
        entry = self.entries[path] = Entry(owner, inline, start, at, at)
        if text[at] not in "[{":
            entry.end = _match(_SCALAR, text, at).end()
            return entry.end
        is_list, index, at = text[at] == "[", 0, self.skip(at + 1)
        while text[at] not in "]}":
            at = self.skip(self._value((*path, index), path, True, at, at) if is_list else self._pair(path, True, at))
            index, at = index + 1, self.skip(at + 1) if text[at] == "," else at
        entry.end = at + 1
        return entry.end


def _match(pattern: re.Pattern[str], text: str, at: int) -> re.Match[str]:
    found = pattern.match(text, at)
    assert found, "the text has been parsed before"
    return found

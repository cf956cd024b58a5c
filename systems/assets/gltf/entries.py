"""Typed access to a glTF's JSON, whose errors name their place."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from jostle.components.limits import MAX_MAGNITUDE
from jostle.systems.base.arrays import Array


class MalformedError(Exception):
    """What is wrong, to be put in a sentence about the file."""


class Entry:
    """A JSON object. A null counts as absent."""

    def __init__(self, data: Any, place: str = "") -> None:
        if not isinstance(data, dict):
            raise MalformedError(f"{place or 'its JSON'} must be an object")
        self.data: dict[str, Any] = data
        self.place = place

    def __contains__(self, key: str) -> bool:
        return self.data.get(key) is not None

    def problem(self, key: str, text: str) -> MalformedError:
        return MalformedError(f"{self._at(key)} {text}")

    def entry(self, key: str) -> "Entry":
        return Entry(self._get(key, {}), self._at(key))

    def extension(self, name: str) -> "Entry | None":
        extensions = self.entry("extensions")
        return extensions.entry(name) if name in extensions else None

    def entries(self, key: str) -> list["Entry"]:
        return [Entry(item, f"{self._at(key)}[{index}]") for index, item in enumerate(self.items(key))]

    def items(self, key: str) -> list[Any]:
        if not isinstance(items := self._get(key, []), list):
            raise self.problem(key, "must be a list")
        return items

    def text(self, key: str, default: str = "") -> str:
        if not isinstance(text := self._get(key, default), str):
            raise self.problem(key, "must be text")
        return text

    @property
    def name(self) -> str:
        """JSON can spell half of a surrogate pair, which could not be printed."""
        return str(self._get("name", "")).encode(errors="replace").decode()

    def whole(self, key: str, default: int | None = None) -> int:
        return self._whole(key, self._get(key, default))

    def index(self, key: str, count: int, default: int | None = None) -> int:
        return self._index(key, self._get(key, default), count)

    def indices(self, key: str, count: int) -> list[int]:
        return [self._index(key, value, count) for value in self.items(key)]

    def choice(self, key: str, choices: Collection[Any], default: Any = None) -> Any:
        value = self._get(key, default)
        for choice in choices:
            if choice == value:
                return choice
        raise self.problem(key, f"must be one of {', '.join(str(each) for each in choices if each is not None)}")

    def number(self, key: str, default: float) -> float:
        if not _is_number(value := self._get(key, default)):
            raise self.problem(key, "must be a finite number")
        return float(value)

    def numbers(self, key: str, default: Sequence[float] | Array) -> Array:
        """As many as the default has."""
        if key not in self:
            return np.array(default, float)
        if len(values := self.items(key)) != len(default) or not all(map(_is_number, values)):
            raise self.problem(key, f"must be {len(default)} finite numbers")
        return np.array(values, float)

    def _get(self, key: str, default: Any) -> Any:
        return self.data[key] if key in self else default

    def _at(self, key: str) -> str:
        return f"{self.place}.{key}" if self.place else key

    def _whole(self, key: str, value: Any) -> int:
        if not _is_number(value) or value < 0 or value % 1:
            raise self.problem(key, "must be a whole number, 0 or more")
        return int(value)

    def _index(self, key: str, value: Any, count: int) -> int:
        if (index := self._whole(key, value)) >= count:
            raise self.problem(key, f"names number {index}, and there are only {count}")
        return index


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= MAX_MAGNITUDE

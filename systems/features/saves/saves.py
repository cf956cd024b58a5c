"""What a game keeps between runs."""

import json
import math
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jostle.components import JostleError
from jostle.components.schema.field_types import Kind, show
from jostle.systems.base.journal import Journal
from jostle.systems.base.values import TAGGED, tag_of

if TYPE_CHECKING:
    from jostle.systems.features.saves.save_file import SaveFile

_MOST_BYTES = 16 * 2**20


class StoredValue(Kind):
    description = "a value as a save file holds it"

    def read(self, value: Any) -> Any:
        try:
            _decoded(value)
        except (ValueError, KeyError, TypeError, RecursionError):
            raise self.refuse(value) from None
        return value


class Saves:
    """A run reads the file once and then sees only its own changes, which is what lets a recording repeat it."""

    def __init__(
        self, game: Path | None, journal: Journal, values: dict[str, Any] | None = None, *, id: str | None = None
    ) -> None:
        """With no game folder nothing touches the disk, as a replay needs."""
        self._game, self._id, self._journal = game, id, journal
        self._texts: dict[str, str] | None = None
        self._bytes = 0
        self.at_start: dict[str, Any] = dict(values or {})
        """What was stored when the game first looked, in its stored form."""
        self.on_save: Callable[[str], None] = lambda key: None
        if id and self._file:
            # Now, because the folder may move before the game first looks. That look reports any failure.
            with suppress(JostleError):
                self._file.migrate()

    def load(self, key: str) -> Any:
        return _decoded(json.loads(self._stored().get(str(key), "null")))

    def save(self, key: str, value: Any) -> None:
        """None removes the key."""
        key, texts = str(key), self._stored()
        try:
            text = None if value is None else json.dumps(_encoded(value))
        except (TypeError, ValueError, RecursionError):
            raise JostleError(f"{show(value)} cannot be saved. Save numbers, text, vectors, lists and dicts.") from None
        growth = _size(key, text) - _size(key, texts.get(key))
        if growth > 0 and self._bytes + growth > _MOST_BYTES:
            raise JostleError(f"A game's saves are limited to {_MOST_BYTES >> 20} MB. Save less.")
        if self._file:
            self._file.write(key, text)
        self._bytes += growth
        if text is None:
            texts.pop(key, None)
        else:
            texts[key] = text
        self.on_save(key)

    def take_over(self, other: "Saves") -> None:
        """From now on, writes go where the other's did."""
        if other._texts is None:
            self._texts = None
        self._game, self._id, self._journal = other._game, other._id, other._journal
        vars(self).pop("_file", None)

    @cached_property
    def _file(self) -> "SaveFile | None":
        """SQLite is imported only for a game that keeps saves."""
        if self._game is None:
            return None
        from jostle.systems.features.saves.save_file import SaveFile

        return SaveFile(self._game, self._id, self._journal, _decoded)

    def _stored(self) -> dict[str, str]:
        if self._texts is None:
            if self._file:
                self.at_start = self._file.read()
            self._texts = {key: json.dumps(value) for key, value in self.at_start.items()}
            self._bytes = sum(_size(key, text) for key, text in self._texts.items())
        return self._texts


def _size(key: str, text: str | None) -> int:
    return 0 if text is None else len(json.dumps(key)) + len(text)


def _encoded(value: Any) -> Any:
    """What JSON cannot say, such as a vector or a table with number keys, becomes {"$kind": [...]}."""
    if tag := tag_of(value):
        return {f"${tag}": [_encoded(part) for part in value] if isinstance(value, tuple) else [str(value)]}
    if isinstance(value, dict):
        if all(type(key) is str and not key.startswith("$") for key in value):
            return {key: _encoded(entry) for key, entry in sorted(value.items())}
        return {"$pairs": sorted(([key, _encoded(entry)] for key, entry in value.items()), key=repr)}
    if isinstance(value, list | tuple):
        return [_encoded(entry) for entry in value]
    if isinstance(value, float) and not math.isfinite(value):
        return {"$number": [repr(value)]}
    return value


def _decoded(value: Any) -> Any:
    if isinstance(value, list):
        return [_decoded(entry) for entry in value]
    if not isinstance(value, dict):
        return value
    kind = next(iter(value), "")
    if kind == "$pairs":
        return {key: _decoded(entry) for key, entry in value[kind]}
    if kind.startswith("$"):
        parts = _decoded(value[kind])
        if not all(isinstance(part, str if kind in ("$hash", "$number") else int | float) for part in parts):
            raise TypeError(kind)
        return (TAGGED | {"number": float})[kind[1:]](*parts)
    return {key: _decoded(entry) for key, entry in value.items()}

"""What a game keeps between runs, in the user's data folder."""

import hashlib
import json
import math
import os
import re
from pathlib import Path
from typing import Any

from jostle.components import JostleError
from jostle.components.kinds import Kind
from jostle.systems.files import write_atomically
from jostle.systems.journal import Journal
from jostle.systems.plain import TAGGED, tag_of

FORMAT = 1
_MOST_BYTES = 16 * 2**20


def save_file_for(game: Path) -> Path:
    """Each game's folder has its own, so no game can read another's."""
    import platformdirs

    root = Path(os.environ.get("JOSTLE_DATA") or platformdirs.user_data_dir("jostle", appauthor=False))
    name = re.sub(r"[^A-Za-z0-9_-]", "_", game.stem)[:40]
    return root / "saves" / f"{name}-{hashlib.sha256(os.fsencode(game)).hexdigest()[:12]}.json"


class StoredValue(Kind):
    description = "a value as a save file holds it"

    def read(self, value: Any) -> Any:
        try:
            _decoded(value)
        except (ValueError, KeyError, TypeError, RecursionError):
            raise self.refuse(value) from None
        return value


class Saves:
    def __init__(self, game: Path | None, journal: Journal, values: dict[str, Any] | None = None) -> None:
        """With no game folder nothing touches the disk, as a replay needs."""
        self._game, self._journal = game, journal
        self._values = dict(values or {}) if game is None else None
        self.at_start: dict[str, Any] = dict(values or {})
        """What was stored when the game first looked, in its stored form."""

    def load(self, key: str) -> Any:
        return _decoded(self._stored().get(key))

    def save(self, key: str, value: Any) -> None:
        """None removes the key."""
        values = {**self._stored(), key: _encoded(value)}
        if value is None:
            del values[key]
        data = json.dumps({"format": FORMAT, "values": values}, sort_keys=True).encode()
        if len(data) > _MOST_BYTES:
            raise JostleError(f"A game's saves are limited to {_MOST_BYTES >> 20} MB. Save less.")
        if self._game is not None and json.dumps(values.get(key)) != json.dumps(self._stored().get(key)):
            write_atomically(save_file_for(self._game), data)
        self._values = values

    def take_over(self, other: "Saves") -> None:
        """From now on, writes go where the other's did."""
        if other._values is None:
            self._values = None
        self._game = other._game

    def _stored(self) -> dict[str, Any]:
        if self._values is None:
            self._values = self._read(save_file_for(self._game)) if self._game else {}
            self.at_start = dict(self._values)
        return self._values

    def _read(self, file: Path) -> dict[str, Any]:
        try:
            document = json.loads(file.read_bytes())
            version, values = int(document["format"]), dict(document["values"])
            if version <= FORMAT:
                return {key: StoredValue().read(value) for key, value in values.items()}
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise JostleError(f'The save file "{file}" cannot be read: {error.strerror}.') from None
        except (ValueError, KeyError, TypeError, RecursionError):
            aside = file.with_suffix(f".broken-{hashlib.sha256(file.read_bytes()).hexdigest()[:8]}")
            file.replace(aside)
            self._journal.warn(f'The save file was damaged, so the game starts without it. It is kept as "{aside}".')
            return {}
        raise JostleError(f'The save file "{file}" has format {version}, from a newer Jostle. Upgrade Jostle.')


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

"""Where a game's saves lie in the user's data folder, and how they are stored: one SQLite row for each key."""

import hashlib
import json
import os
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import platformdirs

from jostle.components import JostleError
from jostle.systems.base.files import replace_file
from jostle.systems.base.journal import Journal

FORMAT = 2
_BUSY_SECONDS = 10
"""How long to wait for another running copy to finish its write."""
_DAMAGED = (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR)


def save_path(game: Path | str) -> Path:
    """For a game's folder or its id. The hash keeps apart names that a file system would confuse, or reserves."""
    root = Path(os.environ.get("JOSTLE_DATA") or platformdirs.user_data_dir("jostle", appauthor=False))
    name, whole = (game.stem, os.fsencode(game)) if isinstance(game, Path) else (game, f"id {game}".encode())
    name = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:40]
    return root / "saves" / f"{name}-{hashlib.sha256(whole).hexdigest()[:12]}.sqlite"


class SaveFile:
    """Open only during a read or a write, so that other copies of the game, and sync clients, can get at it."""

    def __init__(self, folder: Path, id: str | None, journal: Journal, check: Callable[[Any], object]) -> None:
        """`check` raises for a value that no save can hold."""
        self._folder, self._id, self._journal, self._check = folder, id, journal, check

    @cached_property
    def path(self) -> Path:
        return save_path(self._id or self._folder)

    def read(self) -> dict[str, Any]:
        return self.migrate() | self._read(self.path)

    def write(self, key: str, text: str | None) -> None:
        """`text` is JSON, and None removes the key."""
        with self._transaction() as database:
            if text is None:
                database.execute("DELETE FROM saves WHERE key = ?", (json.dumps(key),))
            else:
                database.execute(
                    "INSERT INTO saves VALUES (?, ?) "
                    "ON CONFLICT (key) DO UPDATE SET value = excluded.value WHERE value != excluded.value",
                    (json.dumps(key), text),
                )

    def migrate(self) -> dict[str, Any]:
        """Takes the keys that it lacks from its folder's saves and from format 1, and sets those files aside.

        Gives their values, so that they can be read even where nothing can be written.
        """
        by_folder, inherited = save_path(self._folder), dict[str, Any]()
        # A folder with no main.toml may hold other games, which go on using its saves. Those are copied, once.
        shared = self._id and os.path.isdir(self._folder) and not os.path.isfile(self._folder / "main.toml")
        if shared and os.path.exists(self.path):
            return {}
        for older in (by_folder, by_folder.with_suffix(".json")):
            if older != self.path and (values := self._read(older)):
                inherited = values | inherited
                self._read(self.path)  # Sets a damaged file aside, so that the write can succeed.
                with suppress(JostleError, OSError):
                    with self._transaction() as database:
                        rows = [(json.dumps(key), json.dumps(inherited[key])) for key in inherited]
                        database.executemany("INSERT OR IGNORE INTO saves VALUES (?, ?)", rows)
                    if not shared:
                        _set_aside(older, "old")
        return inherited

    def _read(self, file: Path) -> dict[str, Any]:
        try:
            try:
                version, values = (_read_json if file.suffix == ".json" else _read_database)(file)
                for value in values.values():
                    self._check(value)
            except (ValueError, KeyError, TypeError, OverflowError, RecursionError, sqlite3.Error) as error:
                if isinstance(error, sqlite3.Error) and getattr(error, "sqlite_errorcode", 1) & 255 not in _DAMAGED:
                    raise
                aside = _set_aside(file, "broken")
                self._journal.warn(
                    f'The save file was damaged, so the game starts without it. It is kept as "{aside}".'
                )
                return {}
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (OSError, sqlite3.Error) as error:
            raise JostleError(
                f'Your saved game could not be read ({_reason(error)}). It is in "{file}": check that you may open '
                "that file and that no other program has it open, then start the game again."
            ) from None
        _refuse_newer(file, version)
        return values

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with _connect(self.path) as database:
                database.execute("BEGIN IMMEDIATE")
                _refuse_newer(self.path, version := _version(database))
                if not version:
                    database.execute("CREATE TABLE saves (key TEXT PRIMARY KEY, value TEXT NOT NULL)")
                    database.execute(f"PRAGMA user_version = {FORMAT}")
                yield database
                database.execute("COMMIT")
        except (OSError, sqlite3.Error) as error:
            raise JostleError(
                f'Your progress could not be saved ({_reason(error)}). It goes in "{self.path}": check that the disk '
                "has room, that you may write there, and that no other program has that file open."
            ) from None


def _read_json(file: Path) -> tuple[int, dict[str, Any]]:
    _require_file(file)
    document = json.loads(file.read_bytes())
    version = int(document["format"])
    # Only format 1 is JSON, so any higher number comes from a later release.
    return (version, dict(document["values"])) if version <= 1 else (max(version, FORMAT + 1), {})


def _read_database(file: Path) -> tuple[int, dict[str, Any]]:
    _require_file(file)
    with _connect(file) as database:
        version = _version(database)
        rows = database.execute("SELECT key, value FROM saves").fetchall() if 0 < version <= FORMAT else ()
    return version, {json.loads(key): json.loads(value) for key, value in rows}


def _require_file(file: Path) -> None:
    # Opening a pipe would hang.
    if file.stat() and not file.is_file():
        raise OSError("it is not an ordinary file")


def _connect(file: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(file, timeout=_BUSY_SECONDS, isolation_level=None))


def _version(database: sqlite3.Connection) -> int:
    """0 until the first write is committed."""
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _refuse_newer(file: Path, version: int) -> None:
    if version > FORMAT:
        raise JostleError(f'The saved game in "{file}" is from a newer Jostle. Upgrade Jostle, or the game, to use it.')


def _set_aside(file: Path, why: str) -> Path:
    aside = file.with_suffix(f".{why}-{hashlib.sha256(file.read_bytes()).hexdigest()[:8]}")
    replace_file(file, aside)
    return aside


def _reason(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error)

"""Reading a game's files without leaving its folder, and writing files whole or not at all."""

import codecs
import errno
import os
import posixpath
import re
import shutil
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from jostle.components import FieldError, JostleError
from jostle.components.limits import MAX_SCENE_BYTES
from jostle.components.schema.field_types import suggest
from jostle.components.schema.fields import Record

_REPLACE_WAITS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.6)
_MOST_FOLDERS_SEARCHED = 200
_KINDS = ((".png", ".jpg", ".jpeg"), (".wav", ".ogg", ".mp3", ".flac"), (".tmx", ".tmj"), (".ttf", ".otf"))


class GameFolder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.used: set[Path] = set()
        """Every file that was asked for, which is what hot reload watches."""
        self.names: dict[str, Path] = {}
        """The real file of each path as it was written. Letter case and links give one file several names."""
        self.loaded: dict[str, object] = {}
        """What readers have made of files, by path, until `forget`."""
        self.parts: dict[str, set[str]] = {}
        """The further files that a file names. Saving one of those reloads whatever uses that file."""
        self.version = 0
        """Counts the calls of `forget`."""
        self._known: set[str] = set()
        self._by_stem: dict[str, list[str]] | None = None
        self._nearby: dict[tuple[str, str, str, bool], str] = {}

    def locate(self, path: str) -> Path:
        """Where a path relative to the game's folder leads. The file need not exist."""
        try:
            found = (self.root / path.replace("\\", "/")).resolve()
        except (OSError, RuntimeError, ValueError) as error:
            raise JostleError(f'"{path[:200]}" is not a usable path ({error}). Check it.') from None
        if not found.is_relative_to(self.root):
            raise JostleError(
                f'"{path}" is outside the game\'s folder. Move the file into it; the folder is the nearest one '
                "above the scene that holds a main.toml, else the scene's own."
            )
        return found

    def forget(self) -> None:
        """Files are looked for afresh from here on."""
        self.version += 1
        self.loaded.clear()
        self._known.clear()
        self._by_stem = None
        self._nearby.clear()

    def exists(self, path: str) -> bool:
        return os.path.isfile(self.locate(path))

    def find(self, path: str, limit: int = MAX_SCENE_BYTES) -> Path:
        """An existing, ordinary file of at most `limit` bytes."""
        found = self.use(path)
        if not os.path.exists(found) and (problem := self.case_problem(path) or self._misplaced(path)):
            raise JostleError(f'The file "{path[:200]}" does not exist. {problem}')
        check_file(found, path, limit)
        return found

    def use(self, path: str) -> Path:
        """Locates a file, and notes that the game wants it."""
        found = self.locate(path)
        if len(self.names) < 10_000:
            self.used.add(found)
            self.names[path] = found
        return found

    def case_problem(self, path: str) -> str | None:
        """The remedy for a path that leads to a file only where letter case is ignored, as on Windows and macOS."""
        written, stored = beside("", path).split("/"), list[str]()
        for part in written:
            try:
                entries = os.listdir(self.locate("/".join(stored)))
            except (OSError, JostleError):
                return None
            alike = [part] if part in entries else sorted(name for name in entries if name.lower() == part.lower())
            if not alike:
                return None
            stored.append(alike[0])
        return None if stored == written else f'Did you mean "{"/".join(stored)}"? Letter case matters on Linux.'

    def _misplaced(self, path: str) -> str | None:
        """The remedy for a path from Windows, or for one whose file is in another folder or of another type."""
        if re.search("[\b\t\n\f\r]", path):
            return "A backslash in it was read as an escape. Write the path with /."
        if re.search("(^|/)[A-Za-z]:/", path):
            return "It names a drive. Move the file into the game's folder, and give its path from there."
        if self._by_stem is None:
            self._by_stem = {}
            for above, folders, files in islice(os.walk(self.root), _MOST_FOLDERS_SEARCHED):
                folders[:] = sorted(name for name in folders if not name.startswith("."))
                start = Path(above).relative_to(self.root)
                for name in sorted(files):
                    self._by_stem.setdefault(_stem(name), []).append((start / name).as_posix())
        name = posixpath.basename(path)
        alike = [other for other in self._by_stem.get(_stem(name), ()) if other != path]
        moved = [other for other in alike if posixpath.basename(other).lower() == name.lower()]
        # Windows hides the endings of names, so a file is easily saved as "hero.png.png".
        endings = next((kind for kind in _KINDS if path.lower().endswith(kind)), ())
        renamed = [other for other in alike if other.startswith(f"{path}.") or other.lower().endswith(endings)]
        return next((f'The game\'s folder has "{other}".' for other in (*moved, *renamed)), None)

    def find_all(self, component: Record) -> None:
        """Refuses a component that names a file which is not there."""
        for part in getattr(component, "scripts", (component,)):
            for name in part.file_fields if not part.reads_own_files else ():
                path = getattr(part, name)
                try:
                    if path is not None and name in part.optional_file_fields:
                        self.names.get(path) or self.use(path)
                    elif path is not None and path not in self._known:
                        self.find(path)
                        self._known.add(path)
                except JostleError as error:
                    raise FieldError(str(error), name) from None

    def nearby(self, path: str, script: str, scene: str, *, optional: bool = False) -> str:
        """A path that a script names is relative to the script, else to the scene, else to the game's folder.

        An `optional` one need only stay inside that folder.
        """
        key = (path, script, scene, optional)
        if key not in self._nearby:
            tries = [beside(base, path.lstrip("/")) for base in ([""] if path.startswith("/") else [script, scene, ""])]
            inside = [each for each in tries if not each.startswith("../")]
            # A missing file is named in a folder that is there.
            likely = (each for each in inside if os.path.isdir(self.locate(each).parent))
            found = next(filter(self.exists, inside), None) or next(likely, (inside or tries)[0])
            if not optional:
                self.find(found)
            elif not os.path.isfile(self.use(found)):
                return found
            if len(self._nearby) > 1000:
                self._nearby.clear()
            self._nearby[key] = found
        return self._nearby[key]

    def module(self, name: str, script: str, scene: str) -> str:
        """The file that `require` means by "lib.util" or "lib/util": lib/util.lua, or else lib/util/init.lua."""
        name = name.removesuffix(".lua")
        stem = name if "/" in name else name.replace(".", "/")
        try:
            return self.nearby(f"{stem}.lua", script, scene)
        except JostleError:
            with suppress(JostleError):
                return self.nearby(f"{stem}/init.lua", script, scene)
            raise

    def read_text(self, path: str) -> str:
        return read_text(self.find(path), path)


def beside(file: str, path: str) -> str:
    """A path written in `file`, made relative to the game's folder as `file` is."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(file), path.replace("\\", "/")))


def _stem(name: str) -> str:
    return name.partition(".")[0].lower()


def is_script(path: str) -> bool:
    return path.lower().endswith((".lua", ".script"))


def check_file(found: Path, shown: str, limit: int = MAX_SCENE_BYTES) -> None:
    try:
        status = found.stat()
    except OSError:
        try:
            hint = suggest(found.name, (other.name for other in found.parent.iterdir()))
        except OSError:
            hint = ""
        remedy = hint if hint.endswith("?") else "Check the path, or create the file."
        raise JostleError(f'The file "{shown[:200]}" does not exist. {remedy}') from None
    # Opening a pipe or a device would hang.
    if not stat.S_ISREG(status.st_mode):
        raise JostleError(f'"{shown}" is not an ordinary file. Name a file.')
    if status.st_size > limit:
        raise JostleError(f'"{shown}" is {status.st_size / 2**20:.0f} MB; the limit is {limit >> 20} MB. Split it.')


def read_text(found: Path, shown: str) -> str:
    """Text in UTF-8 or UTF-16, with or without a byte-order mark, with any line ends."""
    check_file(found, shown)
    try:
        data = found.read_bytes()
    except OSError as error:
        raise JostleError(f'"{shown}" cannot be read: {error.strerror}. Check its permissions.') from None
    encoding = "utf-8-sig"
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encoding = "utf-32"
    elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif b"\0" in data[:2] and len(data) > 1:
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise JostleError(f'"{shown}", line {line}, is not UTF-8 text. Save the file as UTF-8.') from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_atomically(path: Path, data: bytes) -> None:
    """A kill at any moment leaves the old file or the new one."""
    with _draft_for(path) as (draft, target):
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        replace_file(draft, target)


def check_writable(path: Path) -> None:
    """Refuses now what `write_atomically` would refuse after a long run. Only missing folders are made."""
    with _draft_for(path) as (draft, target):
        draft.write_bytes(b"\0")
        if not target.exists():
            replace_file(draft, target)
            target.unlink()
        elif not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, "it is read-only")


def replace_file(source: Path, target: Path) -> None:
    """Tries for two seconds, because Windows refuses while a virus scanner or a sync client has either file open."""
    for wait in _REPLACE_WAITS:
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(wait)
    os.replace(source, target)


@contextmanager
def _draft_for(path: Path) -> Iterator[tuple[Path, Path]]:
    """An unused name beside the file, and the file with its links followed."""
    try:
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists() and not target.is_file():
            raise JostleError(f'"{path}" is not an ordinary file, so it cannot be written. Name a file.')
        # Not tempfile, which on Windows tries names almost for ever in a folder that it may not write to.
        draft = target.with_name(f".{target.name[:50]}.{os.urandom(6).hex()}.tmp")
        try:
            yield draft, target
        finally:
            with suppress(OSError):
                draft.unlink()
    except OSError as error:
        reason = "one of its folders is a file" if isinstance(error, FileExistsError) else error.strerror
        raise JostleError(f'"{path}" cannot be written: {reason}. Pick another place.') from None

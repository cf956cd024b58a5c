"""The game that is being exported, and which of its files are shipped."""

import os
import re
import shutil
import stat
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from jostle.components import JostleError
from jostle.components.limits import MAX_EXPORTED_FILES
from jostle.components.schema.catalog import Catalog
from jostle.components.schema.field_types import fold
from jostle.runtime.export.output import is_build
from jostle.runtime.scenes.documents import parse
from jostle.runtime.scenes.scene import DEMOS, PACKAGE, Header, load_scene, locate_scene
from jostle.systems.base.files import GameFolder, check_file, read_text

_LITTER = ("__pycache__/", "*.pyc", "__MACOSX/", "Thumbs.db", "desktop.ini", "*~")
_NAMING = (".toml", ".lua", ".obj", ".mtl", ".tmx", ".tsx")
"""The kinds of file, among the demos', that name others."""
_COMMENT = re.compile("^(?:#|--).*", re.MULTILINE)
_NOT_ON_WINDOWS = re.compile(r'[<>:"\\|?*\x00-\x1f]|[. ]$|^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)', re.IGNORECASE)


@dataclass
class Project:
    root: Path
    entry: str
    """The scene or the Python script that starts it."""
    exclude: tuple[str, ...]
    files: list[str]
    notes: list[str]

    @property
    def is_python(self) -> bool:
        return self.entry.lower().endswith(".py")

    def copy_to(self, folder: Path) -> None:
        for file in self.files:
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self.root / file, folder / file)
        if self.root == PACKAGE:
            # It marks the top of the game's folder, as well as naming the game.
            (folder / "main.toml").write_text(f'id = "jostle.{Path(self.entry).stem}"\n', "utf-8")

    def check_portable(self, system: str) -> None:
        """Refuses names that would not unpack on Windows or macOS."""
        seen: dict[str, str] = {}
        for file in self.files if system != "linux" else ():
            if system == "windows" and any(map(_NOT_ON_WINDOWS.search, file.split("/"))):
                raise JostleError(f'Windows does not allow the name "{file}". Rename it, or list it in exclude.')
            if (other := seen.setdefault(unicodedata.normalize("NFC", file).lower(), file)) != file:
                raise JostleError(f'"{other}" and "{file}" would be one file in the {system} build. Rename one.')


def find_project(path: Path) -> Project:
    root, entry = _locate(path)
    check_file(root / entry, str(path))
    notes: list[str] = []
    if root == PACKAGE:
        return Project(root, entry, (), _demo_files(entry), notes)
    exclude = _read_exclude(root, entry)
    try:
        spec = GitIgnoreSpec.from_lines([*(pattern.replace("\\", "/") for pattern in exclude), *_LITTER])
    except ValueError as error:
        raise JostleError(f'exclude: {error}. Write a pattern such as "*.psd" or "drafts/".') from None
    files = []
    for file in _walk(root, root, spec, notes, ()):
        files.append(file)
        if len(files) > MAX_EXPORTED_FILES:
            raise JostleError(
                f'"{root}" has over {MAX_EXPORTED_FILES:,} files. Give the game a folder of its own, or list what it '
                "does not need in exclude."
            )
    if entry not in files:
        raise JostleError(f'"{entry}" starts the game, but is hidden or in exclude. Rename it, or change the pattern.')
    return Project(root, entry, exclude, files, notes)


def _locate(path: Path) -> tuple[Path, str]:
    given = Path(os.path.expanduser(path))
    if not os.path.exists(given) and os.path.isfile(demo := DEMOS / f"{given}.toml"):
        given = demo
    elif os.path.isfile(given / "main.py") and not os.path.exists(given / "main.toml"):
        given /= "main.py"
    if given.suffix.lower() != ".py" or given.is_dir():
        folder, file = locate_scene(given)
        return folder.root, file
    script = given.resolve()
    root = next((above for above in script.parents if (above / "main.toml").is_file()), script.parent)
    return root, script.relative_to(root).as_posix()


def _read_exclude(root: Path, entry: str) -> tuple[str, ...]:
    """main.toml's, or a lone scene's own."""
    file = "main.toml" if (root / "main.toml").is_file() else entry
    document = {} if file.lower().endswith(".py") else parse(read_text(root / file, file), file)
    keys = {key: document[key] for key in document if fold(key) == "exclude"} if isinstance(document, dict) else {}
    try:
        return Header.from_table(keys).exclude
    except JostleError as error:
        raise JostleError(f"{file}: {error}") from None


def _demo_files(entry: str) -> list[str]:
    """The demos share a folder. One takes what is named after it, what it loads, and what those files name."""
    folder, name = GameFolder(PACKAGE), Path(*Path(entry).parts[:3]).stem
    load_scene(folder, entry, Catalog())
    left = {path for top in ("assets", "scripts") for path in (PACKAGE / top).rglob("*") if path.is_file()}
    left = {path for path in left if path.suffix != ".py" and "templates" not in path.relative_to(PACKAGE).parts}
    new = {path for path in left if name in path.relative_to(PACKAGE).parts[1:-1]} | folder.used
    taken, text = set[Path](), ""
    while new:
        taken |= new
        text += "".join(_COMMENT.sub("", path.read_text("utf-8")) for path in new if path.suffix in _NAMING)
        names = set(re.findall(r"[\w-]+\.\w+", text))
        # A script may put a name together: "assets/sounds/" .. "win" .. ".wav".
        new = {
            path
            for path in left - taken
            if (path.name in names and path.suffix not in (".lua", ".toml"))
            or f'"{path.relative_to(PACKAGE).as_posix()}"' in text
            or (f'"{path.parent.relative_to(PACKAGE).as_posix()}/"' in text and f'"{path.stem}"' in text)
        }
    return sorted(path.relative_to(PACKAGE).as_posix() for path in taken)


def _walk(root: Path, folder: Path, spec: GitIgnoreSpec, notes: list[str], above: tuple[Path, ...]) -> Iterator[str]:
    """A link is followed, unless it leads out of the game, round in a circle, or to something hidden."""
    for path in sorted(folder.iterdir()):
        name, real = path.relative_to(root).as_posix(), Path(os.path.realpath(path))
        is_folder = os.path.isdir(path)
        if _is_hidden(path) or spec.match_file(name + "/" * is_folder) or is_build(path):
            continue
        if not real.is_relative_to(root) or any(part.startswith(".") for part in real.relative_to(root).parts):
            notes.append(f'"{name}" is a link to something hidden or outside the game\'s folder, so it is left out.')
        elif is_folder:
            is_environment = (path / "pyvenv.cfg").exists() or (path / "conda-meta").exists()
            if not is_environment and real not in (root, *above):
                yield from _walk(root, path, spec, notes, (*above, real))
        elif os.path.isfile(path) and not _is_recording(path):
            yield name


def _is_hidden(path: Path) -> bool:
    status: Any = path.lstat()
    by_windows = getattr(status, "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN
    return bool(path.name.startswith(".") or by_windows or getattr(status, "st_flags", 0) & stat.UF_HIDDEN)


def _is_recording(path: Path) -> bool:
    """By what it holds, because `--record` takes any name."""
    with path.open("rb") as file:
        start = file.read(200)
    if b'"format"' in start:
        with suppress(JostleError):
            document = parse(read_text(path, path.name), path.name, language="JSON")
            return isinstance(document, dict) and {"seed", "engine", "hashes"} <= document.keys()
    return False


def file_name(name: str) -> str:
    """A game's name as every system allows a file's to be."""
    words = re.sub(r'[<>:"/\\|?*]', " ", unicodedata.normalize("NFC", name)).split()
    short = "".join(filter(str.isprintable, " ".join(words))).encode()[:100].decode(errors="ignore").strip(". -")
    taken = short.lower() in ("", "data", "licenses") or _NOT_ON_WINDOWS.search(short)
    return f"Game {short}".strip() if taken else short

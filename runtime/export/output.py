"""Writes builds whole or not at all, and over nothing but the same game's earlier ones."""

import json
import os
import shutil
import tarfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from jostle.components import JostleError
from jostle.runtime.export.targets import TARGETS, Target
from jostle.runtime.replay.release import VERSION
from jostle.systems.base.files import replace_file

_MANIFEST = "build.json"
"""In a build's data, and first in its archive."""
_MADE_BY_SYSTEMS = (".DS_Store", "Thumbs.db", "desktop.ini", ".pyc")
_STALE_SECONDS = 3600
_ARCHIVES = tuple({target.archive for target in TARGETS.values()})


def is_build(path: Path) -> bool:
    """Of any game: its folder, its app or its archive."""
    return bool(_manifest_of(path))


def check_replaceable(path: Path, id: str) -> None:
    if not os.path.lexists(path):
        return
    manifest, remedy = {} if path.is_symlink() else _manifest_of(path), "Move it away, or name another --out."
    if not manifest:
        raise JostleError(f'"{path}" exists and is not a build that Jostle made, so nothing was written. {remedy}')
    if manifest["id"] != id:
        raise JostleError(f'"{path}" is a build of "{manifest["id"]}" and not "{id}", so nothing was written. {remedy}')
    known = {*manifest["files"]}
    for file in _files_in(path) if path.is_dir() else ():
        if file not in known and not file.endswith(_MADE_BY_SYSTEMS):
            raise JostleError(f'"{path / file}" was added to the earlier build, so nothing was written. {remedy}')


def seal(folder: Path, target: Target, name: str, about: dict[str, str]) -> Path:
    """Lists the build's files in its manifest, and gives its archive."""
    data = target.data(name)
    files = [f"{data}/{_MANIFEST}", *_files_in(folder)]
    (folder / files[0]).write_text(json.dumps({"jostle": VERSION, **about, "files": files}, indent=0), "utf-8")
    # Windows keeps no permissions, so an archive cannot take them from the files.
    programs = {target.launcher(name), f"{data}/{target.interpreter}"}
    for program in programs:
        (folder / program).chmod(0o755)
    modes = {file: 0o755 if file in programs else 0o644 for file in files}
    path = folder.with_name(folder.name + target.archive)
    if target.archive == ".zip":
        with zipfile.ZipFile(path, "w") as zipped:
            for file, mode in modes.items():
                entry = zipfile.ZipInfo.from_file(folder / file, f"{folder.name}/{file}", strict_timestamps=False)
                entry.create_system, entry.external_attr = 3, (0o100000 | mode) << 16
                entry.compress_type = zipfile.ZIP_DEFLATED
                with (folder / file).open("rb") as source, zipped.open(entry, "w") as sink:
                    shutil.copyfileobj(source, sink)
    else:
        with tarfile.open(path, "w:gz", compresslevel=6) as tar:
            for file, mode in modes.items():
                member, status = tarfile.TarInfo(f"{folder.name}/{file}"), (folder / file).stat()
                member.mode, member.size, member.mtime = mode, status.st_size, int(status.st_mtime)
                with (folder / file).open("rb") as source:
                    tar.addfile(member, source)
    return path


@contextmanager
def drafting(out: Path) -> Iterator[Path]:
    """A hidden folder in `out`, which goes at the end. So do the folders that were made for it, if they are empty."""
    missing = [folder for folder in (out, *out.parents) if not os.path.lexists(folder)]
    draft = out / f".jostle-export-{os.urandom(4).hex()}"
    try:
        try:
            # An export that was killed could not remove its own.
            for stale in out.glob(f".jostle-export-{'[0-9a-f]' * 8}"):
                if time.time() - stale.stat().st_mtime > _STALE_SECONDS:
                    shutil.rmtree(stale, ignore_errors=True)
            draft.mkdir(parents=True)
        except OSError as error:
            raise JostleError(f'"{out}" cannot be written to: {error.strerror}. Name another --out.') from None
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        for folder in missing:
            with suppress(OSError):
                folder.rmdir()


def publish(drafts: list[Path], out: Path, id: str) -> None:
    """Moves them all into place, or puts back what was there."""
    with ExitStack() as undo:
        for draft in drafts:
            path, aside = out / draft.name, draft.with_name(f"{draft.name}.old")
            check_replaceable(path, id)
            try:
                for source, goal in ((path, aside), (draft, path))[not path.exists() :]:
                    replace_file(source, goal)
                    undo.callback(replace_file, goal, source)
            except OSError as error:
                raise JostleError(
                    f'"{path}" cannot be replaced: {error.strerror}. Close the game if it is running, and export again.'
                ) from None
        undo.pop_all()


def _files_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir())


def _manifest_of(path: Path) -> dict[str, Any]:
    """Empty for anything but a build."""
    text = b""
    with suppress(OSError, ValueError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile, tarfile.TarError):
        if path.is_dir():
            places = [path / "data", *(app / "Contents/Resources" for app in (path, *path.glob("*.app")))]
            text = next(((place / _MANIFEST).read_bytes() for place in places if (place / _MANIFEST).is_file()), b"")
        elif not (path.name.endswith(_ARCHIVES) and path.is_file()):
            return {}
        elif path.suffix == ".zip":
            with zipfile.ZipFile(path) as zipped:
                text = b"".join(zipped.read(name) for name in zipped.namelist()[:1] if name.endswith(_MANIFEST))
        else:
            with tarfile.open(path) as tar:
                if (first := tar.next()) and first.name.endswith(_MANIFEST) and (file := tar.extractfile(first)):
                    text = file.read()
        manifest = json.loads(text)
        if isinstance(manifest, dict) and {"jostle", "id", "files"} <= manifest.keys():
            return manifest
    return {}

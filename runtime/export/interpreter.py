"""A stand-alone CPython for a target: conda-forge's, downloaded once and trimmed.

The packages are unpacked and not installed. That leaves their binaries, and on macOS their signatures, as they were
built, and works from any system.
"""

import asyncio
import hashlib
import os
import posixpath
import re
import shutil
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import rattler
from rattler.package_streaming import download_to_writer
from rich.console import Console
from rich.progress import DownloadColumn, Progress

from jostle.components import JostleError
from jostle.runtime.export.binaries import without_debug_data
from jostle.runtime.export.licenses import add_license
from jostle.runtime.export.packages import compile_modules
from jostle.runtime.export.targets import PYTHON, Target, cache_folder

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_LAYOUT = 1
"""Raise it when what is kept changes, so that older caches are passed over."""
_UNUSED_PACKAGES = re.compile(
    "_openmp_mutex|ca-certificates|ld_impl.*|libgcc.*|libgomp|libnsl|libxcrypt|ncurses|readline|tk|tzdata|ucrt|xorg-.*"
)
_UNUSED_MODULES = re.compile(
    r"(?:^|/)(?:__pycache__|test|site-packages|config-[^/]*|ensurepip|venv|distutils|lib2to3|pydoc_data|idlelib)/"
    r"|^(?:lib-dynload/)?(?:_?tkinter|turtle|_?curses|readline\.|nis\.|_crypt\.|_test|_ctypes_test|_?xx|_g?dbm\.)"
    r"|\.(?:orig|ico|pdb)$"
)
_LIBRARY = re.compile(r"(?:lib/|Library/bin/|)([^/]+\.(?:dll|dylib|so[.\d]*))")
_FOR_WHEELS = re.compile(r"(?:python3|msvcp140.*|vcruntime140.*|vcomp140)\.dll")
"""Wheels expect these of a Python for Windows, though it does not use them all itself."""
_Files = dict[str, bytes]


def fetch_python(target: Target) -> Path:
    """A folder that holds `python` and `licenses`."""
    home = cache_folder() / f"python-{PYTHON}-{target.conda}-{_LAYOUT}"
    if home.is_dir():
        return home
    home.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home.parent, ignore_cleanup_errors=True) as scratch:
        config = rattler.Config.load_from_default_locations("jostle")
        try:
            packages = asyncio.run(_download(target, config, Path(scratch)))
        except Exception as error:
            # Each of rattler's errors is a class of its own.
            raise JostleError(
                f"Python {PYTHON} for {target.name} could not be downloaded from conda-forge: {str(error).strip()}\n"
                "Check your connection, and export again. Behind a proxy, set HTTPS_PROXY; for a mirror, see "
                "docs/export.md."
            ) from None
        draft = Path(scratch, "draft")
        _unpack(target, packages, draft)
        compile_modules(draft / "python")
        # Another export may have got there first.
        if not home.is_dir():
            draft.rename(home)
    return home


async def _download(target: Target, config: rattler.Config, folder: Path) -> list[tuple[rattler.RepoDataRecord, Path]]:
    client = rattler.Client.from_config(config, timeout=300)
    system = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in target.oldest.items()
    ]
    with Progress(*Progress.get_default_columns(), DownloadColumn(), console=Console(stderr=True)) as progress:
        task = progress.add_task(f"Downloading Python {PYTHON} for {target.name}", total=None)
        records = await rattler.solve(
            [rattler.Channel("conda-forge")],
            [f"python {PYTHON}.*"],
            gateway=rattler.Gateway.from_config(config, cache_folder() / "index", client),
            platforms=[rattler.Subdir(target.conda), rattler.Subdir("noarch")],
            virtual_packages=system,
            package_format_selection=rattler.PackageFormatSelection.ONLY_CONDA,
        )
        records = [record for record in records if not _UNUSED_PACKAGES.fullmatch(record.name.normalized)]
        progress.update(task, total=sum(record.size or 0 for record in records))

        class Download(bytearray):
            def write(self, chunk: bytes) -> None:
                self.extend(chunk)
                progress.advance(task, len(chunk))

        for record in records:
            await download_to_writer(client, record.url, data := Download())
            if hashlib.sha256(data).digest() != record.sha256:
                raise ValueError(f"{record.file_name} arrived damaged.")
            (folder / os.path.basename(record.file_name)).write_bytes(data)
    return [(record, folder / os.path.basename(record.file_name)) for record in records]


def _unpack(target: Target, packages: list[tuple[rattler.RepoDataRecord, Path]], draft: Path) -> None:
    kept: _Files = {}
    libraries: _Files = {}
    owners: dict[str, str] = {}
    terms: dict[str, _Files] = {}
    for record, file in packages:
        name, links = record.name.normalized, {}
        terms[name] = {}
        for path, link, data in _members(file):
            library = _LIBRARY.fullmatch(path)
            if library and link:
                links[library[1]] = posixpath.basename(link)
            elif library:
                libraries[library[1]], owners[library[1]] = data, name
            elif path.startswith("info/licenses/"):
                terms[name][path.removeprefix("info/licenses/")] = data
            elif not link and _is_kept(path):
                kept[path], owners[path] = data, name
        # An archive made on Windows can hold no links, so a library is stored under the name that it is asked for by.
        for link, real in links.items():
            if (real := links.get(real, real)) in libraries:
                libraries[link], owners[link] = libraries[real], name
    used = _linked([data for path, data in kept.items() if not path.endswith(".py")], libraries)
    shipped = {owners[path] for path in (*kept, *used)}
    if target.name == "windows":
        kept |= used
        kept[f"python{PYTHON.replace('.', '')}._pth"] = b"Lib\nDLLs\n.\n../packages\nimport site\n"
    else:
        kept |= {f"lib/{name}": data for name, data in used.items()}
        stdlib = f"../lib/python{PYTHON}"
        kept[f"bin/python{PYTHON}._pth"] = f"{stdlib}\n{stdlib}/lib-dynload\n../../packages\nimport site\n".encode()
    for path, data in kept.items():
        (draft / "python" / path).parent.mkdir(parents=True, exist_ok=True)
        (draft / "python" / path).write_bytes(without_debug_data(data))
    for record, _ in packages:
        if (name := record.name.normalized) in shipped:
            add_license(draft / "licenses", name, str(record.version), record.license or "", terms[name])


def _members(package: Path) -> Iterator[tuple[str, str, bytes]]:
    """Each file's path, where it leads if it is a link, and its contents. Windows could not extract the links."""
    with zipfile.ZipFile(package) as outer:
        for part in (name for name in outer.namelist() if name.endswith(".tar.zst")):
            with zstd.ZstdFile(outer.open(part)) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
                for member in tar:
                    if member.isfile() and (file := tar.extractfile(member)):
                        yield member.name, "", file.read()
                    elif member.linkname:
                        yield member.name, member.linkname, b""


def _is_kept(path: str) -> bool:
    for folder in (f"lib/python{PYTHON}/", "Lib/", "DLLs/"):
        if path.startswith(folder):
            return ".." not in path.split("/") and not _UNUSED_MODULES.search(path.removeprefix(folder))
    return path in (f"bin/python{PYTHON}", "pythonw.exe")


def _linked(binaries: list[bytes], libraries: _Files) -> _Files:
    """The shared libraries that these name, and those that they name in turn."""
    used = {name: data for name, data in libraries.items() if _FOR_WHEELS.fullmatch(name)}
    for data in binaries:
        text = data.lower()
        for name in [name for name in libraries if name not in used and f"{name.lower()}\0".encode() in text]:
            used[name] = libraries[name]
            binaries.append(used[name])
    return used


def copy_python(home: Path, data: Path, licenses: Path) -> None:
    shutil.copytree(home / "python", data / "python")
    shutil.copytree(home / "licenses", licenses, dirs_exist_ok=True)

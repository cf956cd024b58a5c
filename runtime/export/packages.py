"""The Python packages of a build: the running Jostle, and its libraries' wheels for the target."""

import os
import py_compile
import shutil
import subprocess
import sys
import tempfile
import warnings
from importlib import metadata
from pathlib import Path

import uv
from pathspec import GitIgnoreSpec

import jostle
from jostle.components import JostleError
from jostle.runtime.export.binaries import without_debug_data
from jostle.runtime.export.licenses import add_library_license
from jostle.runtime.export.targets import MACOS, PYTHON, Target, cache_folder
from jostle.runtime.scenes.scene import PACKAGE

_UNUSED = GitIgnoreSpec.from_lines(
    [
        *("/bin/", "/.lock", "/pybullet_*/", "/lupa/lua*", "!/lupa/lua54.*"),
        *("/numpy/**/tests/", "/numpy/**/*.pyi", "/numpy/_core/include/", "/numpy/**/*.a", "/numpy/**/*.lib"),
        *("/numba/**/tests/", "/pymunk/examples/", "/pymunk/tests/", "/*.dist-info/licenses/", "/*.dist-info/sboms/"),
    ]
)
_FOR_AUTHORS = ("export", "mcp")


def install_wheels(target: Target, requirements: list[str], versions: list[str], folder: Path, licenses: Path) -> None:
    """`versions` pins whichever of them comes to be installed."""
    cache_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache_folder(), ignore_cleanup_errors=True) as scratch:
        whole = Path(scratch, "wheels")
        Path(scratch, "versions.txt").write_text("\n".join(versions), "utf-8")
        # pip would read each requirement's markers for this system, and not for the target.
        command = [uv.find_uv_bin(), "pip", "install", "--python", sys.executable, "--target", str(whole)]
        command += ["--python-platform", target.wheels, "--python-version", PYTHON, "--only-binary", ":all:"]
        command += ["--constraint", "versions.txt", *requirements]
        environment = {**os.environ, "MACOSX_DEPLOYMENT_TARGET": MACOS}
        cached = subprocess.run([*command, "--offline"], cwd=scratch, env=environment, capture_output=True)
        # Here uv shows its own progress, and says what went wrong.
        if cached.returncode and subprocess.run(command, cwd=scratch, env=environment, stdout=2).returncode:
            raise JostleError(
                f"The libraries for {target.name} could not be fetched; uv says why above. If it could not connect, "
                "check your connection and export again: what has arrived is kept. If a library has no wheel for "
                f"{target.name}, install a version that has one, or copy its code into the game's folder."
            )
        for path in whole.rglob("*"):
            name = path.relative_to(whole).as_posix()
            if path.is_file() and not _UNUSED.match_file(name):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(without_debug_data(path.read_bytes()))
        for dist in metadata.distributions(path=[str(whole)]):
            add_library_license(licenses, dist)


def copy_jostle(folder: Path, *, demos: bool) -> None:
    """From wherever it was imported: a wheel's folder, or a clone with or without its links."""
    for part in ("components", "runtime", "systems", *(("assets", "scripts") if demos else ())):
        unused = shutil.ignore_patterns("__pycache__", ".*", "*.pyi", *(_FOR_AUTHORS if part == "runtime" else ()))
        for source, folders, files in os.walk(PACKAGE / part):
            dropped, place = unused(source, [*folders, *files]), folder / "jostle" / Path(source).relative_to(PACKAGE)
            folders[:] = set(folders) - dropped
            place.mkdir(parents=True, exist_ok=True)
            for name in set(files) - dropped:
                shutil.copyfile(Path(source, name), place / name)
    for module in Path(jostle.__file__).parent.glob("*.py"):
        shutil.copyfile(module, folder / "jostle" / module.name)
    shutil.copyfile(Path(__file__).with_name("start.py"), folder / "jostle_start.py")


def compile_modules(folder: Path) -> None:
    """A build may not be able to write its bytecode, and compiling would add seconds to each start."""
    with warnings.catch_warnings(action="ignore"):
        for module in list(folder.rglob("*.py")):
            py_compile.compile(
                str(module),
                str(module.parent / "__pycache__" / f"{module.stem}.{sys.implementation.cache_tag}.pyc"),
                module.relative_to(folder).as_posix(),
                optimize=0,
                # Unpacking an archive changes the files' times.
                invalidation_mode=py_compile.PycInvalidationMode.CHECKED_HASH,
                quiet=2,
            )

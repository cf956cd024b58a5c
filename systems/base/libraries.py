"""Imports ahead of need, and what to tell the user about a library that does not import."""

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from importlib.util import find_spec

from jostle.components import JostleError
from jostle.systems.base import build

REQUIREMENTS = {
    "pymunk": {"pymunk": "pymunk>=7.4,<8"},
    "bullet": {"pybullet": "pybullet>=3.2.7"},
    "rapier": {"rapier3d": "rapier3d>=0.36.1,<0.37"},
    "inspector": {"imgui_bundle": "imgui-bundle>=1.93", "OpenGL": "PyOpenGL>=3.1"},
    "gym": {"gymnasium": "gymnasium>=1.1"},
    "cluster": {"distributed": "distributed>=2025.1", "pathspec": "pathspec>=0.12"},
    "mcp": {"anyio": "anyio", "mcp": "mcp>=2.4,<3"},
    "export": {
        "distlib": "distlib>=0.3.9",
        "lief": "lief>=1,<2",
        "packaging": "packaging>=24",
        "pathspec": "pathspec>=0.12",
        "rattler": "py-rattler>=0.30,<0.31",
        "uv": "uv>=0.9",
    },
}
"""Of each engine and extra: its modules, and their lines in pyproject.toml."""


def install_command(feature: str) -> str:
    """It names this Python, because the pip on the PATH may belong to another."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f"{python} -m pip install " + " ".join(f'"{line}"' for line in REQUIREMENTS[feature].values())


def is_absent(feature: str, error: ImportError) -> bool:
    """False for a library that is there but broken, as when it lacks a DLL."""
    return isinstance(error, ModuleNotFoundError) and error.name in REQUIREMENTS[feature]


def import_problem(subject: str, feature: str, error: ImportError) -> str:
    if build.current:
        return f"{subject} is not part of this build." if is_absent(feature, error) else f"{subject} failed ({error})."
    if is_absent(feature, error):
        compiler = " (it needs a C++ compiler where pybullet has no wheel)" if feature == "bullet" else ""
        return f"{subject} is not installed. Install it{compiler} with: {install_command(feature)}"
    runtime = "Install Microsoft's Visual C++ Redistributable (x64). Failing that, reinstall"
    remedy = runtime if "DLL load failed" in str(error) else "Reinstall"
    return f"{subject} failed to load ({error}). {remedy} it with: {install_command(feature)} --force-reinstall"


def check_shipped(libraries: tuple[str, ...], keys: tuple[str, ...]) -> None:
    """For a feature whose libraries are exported only with a game that has one of its components."""
    if build.current and not all(map(find_spec, libraries)):
        raise JostleError(
            f"This build was made without support for {' and '.join(keys)}, because the game's files had no such "
            "component. Put one in a scene or a prefab, and export again."
        )


@contextmanager
def importing(modules: Sequence[str]) -> Iterator[None]:
    """Imports on a second thread, which gains the time that the block spends in native code."""

    def run() -> None:
        # The import that needs the module then meets the same error, and reports it.
        with suppress(Exception):
            for module in modules:
                import_module(module)

    thread = threading.Thread(target=run, name="imports", daemon=True)
    thread.start()
    try:
        yield
    finally:
        thread.join()

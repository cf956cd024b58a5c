"""The systems that a game can be exported for."""

import sys
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from jostle.components.schema.field_types import Choice, read_within

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
"""A build has the author's Python, so that the author's versions of the libraries fit it."""
MACOS = "13.0"


@dataclass(frozen=True)
class Target:
    name: str
    conda: str
    """Its name among conda packages."""
    oldest: dict[str, str]
    """The least that the player's system has, as conda's virtual packages."""
    wheels: str
    """Its name to uv."""
    markers: dict[str, str]
    archive: str

    @property
    def interpreter(self) -> str:
        return "python/pythonw.exe" if self.name == "windows" else f"python/bin/python{PYTHON}"

    def launcher(self, game: str) -> str:
        """Within the build's folder, as `data` is."""
        return {"linux": game, "windows": f"{game}.exe", "macos": f"{game}.app/Contents/MacOS/{game}"}[self.name]

    def data(self, game: str) -> str:
        return f"{game}.app/Contents/Resources" if self.name == "macos" else "data"


def _markers(platform: str, system: str, machine: str) -> dict[str, str]:
    family = "nt" if platform == "win32" else "posix"
    return {"sys_platform": platform, "platform_system": system, "platform_machine": machine, "os_name": family}


TARGETS = {
    "linux": Target(
        "linux",
        "linux-64",
        {"__unix": "0", "__linux": "4.18", "__glibc": "2.28"},
        "x86_64-manylinux_2_28",
        _markers("linux", "Linux", "x86_64"),
        ".tar.gz",
    ),
    "windows": Target(
        "windows", "win-64", {"__win": "10"}, "x86_64-pc-windows-msvc", _markers("win32", "Windows", "AMD64"), ".zip"
    ),
    "macos": Target(
        "macos",
        "osx-arm64",
        {"__unix": "0", "__osx": MACOS},
        "aarch64-apple-darwin",
        _markers("darwin", "Darwin", "arm64"),
        ".zip",
    ),
}


def read_targets(words: str | None) -> list[Target]:
    """The running system, if none is named."""
    if words is None:
        words = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")
    names = [read_within(Choice(*TARGETS), word.strip(), "--for") for word in words.split(",")]
    return [TARGETS[name] for name in dict.fromkeys(names)]


def cache_folder() -> Path:
    return platformdirs.user_cache_path("jostle", appauthor=False) / "export"

"""Which libraries a game can need, from Jostle's own metadata and the game's text."""

import ast
import json
import re
import sys
import tomllib
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from jostle.components import JostleError
from jostle.runtime.export.project import Project
from jostle.runtime.export.targets import Target
from jostle.runtime.scenes.scene import PACKAGE
from jostle.systems.base.files import beside
from jostle.systems.features import FEATURES

BULLET = "pybullet"
_FOR_AUTHORS = {"rich", "watchfiles"}
"""Progress bars and hot reload."""
_NOT_IN_BUILDS = {"curses", "ensurepip", "idlelib", "readline", "tkinter", "turtle", "venv"}
_TEXT = (".toml", ".json", ".lua", ".script")


class Needs:
    def __init__(self, project: Project) -> None:
        # Where a library is installed twice, the first on the path is the one that is imported.
        found = reversed(list(metadata.distributions()))
        self._installed = {canonicalize_name(name): dist for dist in found if (name := dist.name)}
        self._providers = {
            module: {canonicalize_name(name) for name in names if name}
            for module, names in metadata.packages_distributions().items()
        }
        self._own = _jostle_requirements()
        self._local = {part.removesuffix(".py") for file in project.files for part in file.split("/")}
        self.reasons: list[str] = []
        """Why the build holds more than most do."""
        self._imported: set[str] = set()
        scripts = self._follow_imports(project) if project.is_python else []
        files = [*(file for file in project.files if file.lower().endswith(_TEXT)), *scripts]
        texts = {file: (project.root / file).read_bytes().replace(b"\0", b"") for file in files}
        self.demos = any(b"DEMOS" in texts[script] for script in scripts)
        self._left_out = {BULLET, *_FOR_AUTHORS}
        for feature in (feature for feature in FEATURES if feature.libraries):
            libraries = [canonicalize_name(library) for library in feature.libraries]
            if user := _first_user(feature.keys, texts):
                self.reasons.append(f"{user} uses {feature.name.replace('_', ' ')}, which adds {libraries[0]}.")
            else:
                self._left_out.update(libraries)

    def has(self, library: str) -> bool:
        """Whether the author has it."""
        return library in self._installed

    def has_bullet(self, target: Target) -> bool:
        return self.has(BULLET) and any(line.name == BULLET for line in _for(self._own, target.markers))

    def requirements(self, target: Target, *, bullet: bool) -> list[str]:
        lines = [line for line in _for(self._own, target.markers) if canonicalize_name(line.name) not in self._left_out]
        return [*(f"{line.name}{line.specifier}" for line in lines), *sorted(self._imported), *[BULLET] * bullet]

    def versions(self) -> list[str]:
        """Of all that the author has."""
        return [f"{name}=={dist.version}" for name, dist in self._installed.items() if name != "jostle"]

    def absent_modules(self, *, bullet: bool) -> list[str]:
        """What the author can import and a build cannot."""
        names = {canonicalize_name(line.name) for line in self._own} - self._left_out
        shipped = self._closure([*names, *self._imported, *[BULLET] * bullet]) | {"jostle"}
        absent = {module for module, providers in self._providers.items() if not providers & shipped}
        return sorted((absent - sys.stdlib_module_names | _NOT_IN_BUILDS) - self._local)

    def _closure(self, names: Iterable[str]) -> set[str]:
        found, waiting = set[tuple[str, str]](), [(name, "") for name in names]
        for name, extra in waiting:
            if (dist := self._installed.get(canonicalize_name(name))) and (name, extra) not in found:
                found.add((name, extra))
                for line in _for(map(Requirement, dist.requires or ()), {"extra": extra}):
                    waiting += [(line.name, wanted) for wanted in ("", *line.extras)]
        return {canonicalize_name(name) for name, _ in found}

    def _follow_imports(self, project: Project) -> list[str]:
        """Notes the libraries that the entry script imports, through the game's own modules, and lists those."""
        scripts, files = [project.entry], set(project.files)
        for script in scripts:
            for level, module, line, optional in _imports(project.root / script, script):
                parts = module.split(".")
                start = beside(script, "../" * (level - 1) + "_") if level else project.entry
                stems = [beside(start, "/".join(parts[:end])) for end in range(1, len(parts) + 1)]
                own = [file for stem in stems for file in (f"{stem}.py", f"{stem}/__init__.py") if file in files]
                scripts += [file for file in own if file not in scripts]
                if not (
                    own or level or any(file.startswith(f"{stems[0]}/") and file.endswith(".py") for file in files)
                ):
                    self._note_import(parts[0], f"{script}, line {line}", optional)
        return scripts

    def _note_import(self, module: str, place: str, optional: bool) -> None:
        if module in _NOT_IN_BUILDS and not optional:
            raise JostleError(
                f"{place}: {module} is left out of the Python that games are shipped with. Do without it."
            )
        if module == "jostle" or module in sys.stdlib_module_names:
            return
        if module not in self._providers and not optional:
            raise JostleError(
                f'{place}: "{module}" is neither among the files that are shipped nor an installed library. '
                "Install it, or move it into the game's folder."
            )
        for name in sorted(self._providers.get(module, set()) - self._imported):
            dist = self._installed[name]
            origin = json.loads(dist.read_text("direct_url.json") or "{}")
            # The package index may know the name as someone else's library. Conda gives every package an origin.
            if origin.keys() & {"dir_info", "vcs_info"} and (dist.read_text("INSTALLER") or "").strip() != "conda":
                raise JostleError(
                    f"{place}: {name} was installed from a folder or a repository, so it cannot be fetched for the "
                    "build. Copy its code into the game's folder."
                )
            self._imported.add(name)
            if name not in (canonicalize_name(line.name) for line in self._own):
                self.reasons.append(f"{place}, adds {name} {dist.version}.")


def _jostle_requirements() -> list[Requirement]:
    """A clone's file comes first, because an editable install keeps the metadata of the day that it was made."""
    if (file := PACKAGE / "pyproject.toml").is_file():
        lines = tomllib.loads(file.read_text("utf-8"))["project"]["dependencies"]
    else:
        lines = [line for line in metadata.requires("jostle") or () if "extra ==" not in line]
    return [Requirement(line) for line in lines]


def _for(lines: Iterable[Requirement], markers: dict[str, str]) -> list[Requirement]:
    return [line for line in lines if line.marker is None or line.marker.evaluate({"extra": "", **markers})]


def _first_user(keys: Iterable[str], texts: dict[str, bytes]) -> str | None:
    """The first file with one of these components as a key, an argument or a class, and not in prose or in a path."""
    names = "|".join(key.replace("_", "[_ -]?") for key in keys)
    use = re.compile(rf"""(?i)(?<![\w/-])(?:{names})(?:["']?[ \t]*[=(\]]|["'][ \t]*[:,)]|\.\w+[ \t]*=)""".encode())
    return next((file for file, text in texts.items() if use.search(text)), None)


def _imports(path: Path, shown: str) -> Iterator[tuple[int, str, int, bool]]:
    """Each one's leading dots, its name, its line, and whether a `try` or an `if` lets the game do without it."""
    try:
        tree = ast.parse(path.read_bytes(), shown)
    except (SyntaxError, ValueError) as error:
        raise JostleError(f"{shown}, line {getattr(error, 'lineno', 1)}: {getattr(error, 'msg', error)}") from None
    guarded = {inner for node in ast.walk(tree) if isinstance(node, ast.Try | ast.If) for inner in ast.walk(node)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((0, alias.name, node.lineno, node in guarded) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield node.level, f"{node.module or ''}.{alias.name}".lstrip("."), node.lineno, node in guarded

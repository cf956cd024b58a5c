"""What `jostle check` does. No script is run."""

import glob
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from jostle.components import FieldError, JostleError
from jostle.components.blueprint import Blueprint
from jostle.components.schema.catalog import Catalog
from jostle.components.script import scripts_in
from jostle.runtime.scenes.data_files import read_data
from jostle.runtime.scenes.documents import SceneError
from jostle.runtime.scenes.includes import includers_of
from jostle.runtime.scenes.lines import extended, placed, pointed, with_lines
from jostle.runtime.scenes.manager import dry_run
from jostle.runtime.scenes.scene import PACKAGE, Scene, game_id, load_scene, locate_scene
from jostle.systems.base.files import GameFolder, beside, is_script
from jostle.systems.features import FEATURES
from jostle.systems.features.audio.state import SOUND_FILE
from jostle.systems.rendering.optional_files import problems_by_field
from jostle.systems.scripting.runtime import syntax_problem
from jostle.systems.world.app import check_files

_REQUIRE = re.compile(r"""^(?:(?!--).)*?\brequire\s*\(?\s*["']([^"'\n]{1,200})["']""", re.MULTILINE)
_CALL = r"""(?m)^(?:(?!--).)*?\b%s\s*\(\s*["']([^"'\n]{1,200})["']\s*\)"""
_READ_DATA, _LOAD_SCENE = (re.compile(_CALL % name) for name in ("readData", "loadScene"))
_SET_BUS = re.compile(r"""audio\.setVolume\s*\(\s*["']([\w -]{1,200})["']\s*,""")
FILE_NAME = re.compile(r"""["']([^"'\n]{1,200}\.[A-Za-z]\w{1,5})["']""")
_COMMENT_OR_TEXT = re.compile(
    r"""--\[\[(?s:.*?)(?:\]\]|\Z)|--.*|(audio\.play\s*\(?\s*)?["']([^"'\n]{1,200})["'](\s*\.\.)?"""
)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def new_id(folder: Path) -> str:
    """The folder's name, and random digits so that two games called "game" do not share their saves."""
    name = "-".join(re.findall(r"[a-z0-9]+", os.path.basename(os.path.abspath(folder)).lower()))[:40]
    return f"{name or 'game'}.{os.urandom(4).hex()}"


def check(path: Path) -> tuple[list[str], str]:
    """Every problem, and a closing line."""
    folder, file = locate_scene(path)
    problems, summary = _check(folder, file)
    # A file may lean on the prefabs, objects and dimensions of the scenes that include it.
    if problems and (scenes := includers_of(file, folder)):
        results = [_check(GameFolder(folder.root), scene) for scene in scenes]
        problems = list(dict.fromkeys(problem for found, _ in results for problem in found))
        summary = "\n".join(
            [f"{file} was checked as a part of each scene that includes it.", *(line for _, line in results)]
        )
    return problems, summary


def _check(folder: GameFolder, file: str) -> tuple[list[str], str]:
    try:
        scene, problems = load_scene(folder, file, Catalog()), []
    except SceneError as error:
        scene, problems = error.scene, list(error.problems)
    engine, reason, warnings = "", "", list[str]()
    if not problems:
        try:
            engine, reason, warnings = dry_run(scene)
        except JostleError as error:
            problems.append(str(error))
    problems += broken_files(scene) + script_problems(scene) + _sound_problems(scene) + _data_problems(scene)
    if problems := with_lines(problems, folder):
        return problems, "\nwarning: ".join([f"{counted(len(problems), 'problem')} in {file}.", *_case_warnings(scene)])
    warnings += _case_warnings(scene) + _bus_warnings(scene) + missing_scenes(scene)
    note = ""
    if game_id(scene, warnings.append) is None and folder.root != PACKAGE:
        home = "main.toml" if folder.exists("main.toml") else file
        note = (
            f'\nnote: The game has no id, so saves stay behind if its folder moves. Add id = "{new_id(folder.root)}" '
            f"at the top of {home}."
        )
    summary = f"{file} is fine: {counted(len(scene.objects), 'object')}, on {engine}. {reason}"
    return [], "\nwarning: ".join([summary, *warnings]) + note


def broken_files(scene: Scene) -> list[str]:
    """In play these are only warnings. Each is named with the first object that needs it."""
    tables = (scene.window, *scene.settings.values())
    files = tuple((file,) for file in (*scene.includes, scene.file))
    found = {
        problem: pointed(placed(scene.file, files, "", problem), *field)
        for field, problem in problems_by_field(scene.folder, (), tables)
    }
    for entry in scene.blueprints():
        for field, problem in problems_by_field(scene.folder, (entry,), ()):
            found.setdefault(problem, pointed(scene.about(entry, "", problem), *field))
        for component in entry.components:
            with suppress(FieldError):
                if broken := check_files(FEATURES, component, scene.folder):
                    label = f'object "{entry.identity.id}"'
                    found.setdefault(broken, scene.about(entry, label, FieldError(broken, component.key)))
    return list(found.values())


def _case_warnings(scene: Scene) -> list[str]:
    """Covers the files that were read, and each text in a script that is the name of a file, such as a sound."""
    folder = scene.folder
    # One that does not exist is among the problems already.
    named = {path: [path] for path in folder.names if path != scene.file and folder.exists(path)}
    for source, file in _scripts(scene).items():
        for path in FILE_NAME.findall(source):
            named.setdefault(path, [beside(base, path.lstrip("/")) for base in (file, scene.file, "")])
    found = {path: next(filter(None, map(folder.case_problem, tries)), None) for path, tries in named.items()}
    return [f'"{path}" differs from its file\'s name. {remedy}' for path, remedy in found.items() if remedy]


def _bus_warnings(scene: Scene) -> list[str]:
    """Covers each bus whose volume a script sets, and whose name stands in no other text."""
    code = "\n".join(re.sub(r"--.*", "", source) for source in _scripts(scene))
    names = dict.fromkeys(_SET_BUS.findall(code))
    elsewhere = _SET_BUS.sub("", code) + repr([entry.components for entry in scene.blueprints()] if names else "")
    return [
        f'A script sets the volume of the bus "{name}", on which no script plays. Sounds are on "sfx" unless '
        'audio.play gives a bus, and "master" scales them all.'
        for name in names
        if name not in ("master", "music", "sfx") and not re.search(rf"""(?<!setVolume\()["']{name}["']""", elsewhere)
    ]


def _sound_problems(scene: Scene) -> list[str]:
    """Covers each sound that a script or its properties name, and each that "sounds/" .. name could mean."""
    folder, inline, missing = scene.folder, _inline_sources(scene), dict[tuple[str, str], str]()
    places: dict[str, str] = {}
    for source, file in _scripts(scene).items():
        for (played, text, joined), place in _matches(_COMMENT_OR_TEXT, source, file or inline[source]):
            try:
                if text.lower().endswith(SOUND_FILE.suffixes):
                    places.setdefault(folder.nearby(text, file, scene.file), place)
                elif joined and (played or "/" in text):
                    for base in (file, scene.file, ""):
                        start = folder.locate(beside(base, text.lstrip("/") + "_"))
                        for found in sorted(start.parent.glob(glob.escape(start.name[:-1]) + "*")):
                            if found.suffix.lower() in SOUND_FILE.suffixes:
                                places.setdefault(found.relative_to(folder.root).as_posix(), place)
            except JostleError as error:
                # Any other text may be only a part of a path.
                if played and not joined:
                    missing.setdefault((source, text), extended(place, f": {error}"))
    problems = list(missing.values())
    for entry in scene.blueprints():
        for script in (script for component in entry.components for script in scripts_in(component)):
            for text in _texts_in(script.properties):
                if text.lower().endswith(SOUND_FILE.suffixes):
                    with suppress(JostleError):
                        place = _place_of(scene, entry, "properties")
                        places.setdefault(folder.nearby(text, script.file or "", scene.file), place)
    for path, place in places.items():
        from jostle.systems.features.audio.decoding import verify

        try:
            verify(folder.find(path))
        except JostleError as error:
            problems.append(extended(place, f': "{path}" will not play: {error}'))
    return list(dict.fromkeys(problems))


def _data_problems(scene: Scene) -> list[str]:
    return _file_problems(scene, _READ_DATA, partial(read_data, scene.folder))


def missing_scenes(scene: Scene) -> list[str]:
    """Only warnings, since a level may be yet to be made."""
    return with_lines(_file_problems(scene, _LOAD_SCENE, scene.folder.find), scene.folder)


def _file_problems(scene: Scene, call: re.Pattern[str], use: Callable[[str], object]) -> list[str]:
    """Covers each file that a script names in that call."""
    inline, problems = _inline_sources(scene), []
    for source, file in _scripts(scene).items():
        for (path,), place in _matches(call, source, file or inline[source]):
            try:
                use(scene.folder.nearby(path, file, scene.file))
            except JostleError as error:
                problems.append(extended(place, f": {error}"))
    return problems


def _matches(pattern: re.Pattern[str], source: str, place: str) -> Iterator[tuple[tuple[str, ...], str]]:
    """The groups of each match in a script, and its place with the script's own line."""
    line, at = 1, 0
    for found in pattern.finditer(source):
        line, at = line + source.count("\n", at, found.start()), found.start()
        yield found.groups(""), extended(place, f", line {line}")


def _place_of(scene: Scene, entry: Blueprint, field: str) -> str:
    return pointed(scene.about(entry, f'object "{entry.identity.id}"', f"script.{field}"), "script", field)


def _texts_in(value: object) -> list[str]:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    return [value] if isinstance(value, str) else [text for part in parts for text in _texts_in(part)]


def _scripts(scene: Scene) -> dict[str, str]:
    """The source of each script that has been read, with its file if it has one."""
    scripts = dict.fromkeys(_inline_sources(scene), "")
    for file in [path for path in scene.folder.names if is_script(path)]:
        with suppress(JostleError):
            scripts[scene.folder.read_text(file)] = file
    return scripts


def _inline_sources(scene: Scene) -> dict[str, str]:
    """Each with its place."""
    sources: dict[str, str] = {}
    for entry in scene.blueprints():
        for script in (script for component in entry.components for script in scripts_in(component)):
            if script.source is not None and script.source not in sources:
                sources[script.source] = _place_of(scene, entry, "source")
    return sources


def script_problems(scene: Scene) -> list[str]:
    """Syntax errors in the scene's scripts, and in the modules that they name."""
    folder, problems, sources = scene.folder, [], _inline_sources(scene)
    files = sorted(found.relative_to(folder.root).as_posix() for found in folder.used)
    pending = [(file, None) for file in files if is_script(file) and folder.exists(file)]
    checks: list[tuple[str, str | None]] = [*((place, source) for source, place in sources.items()), *pending]
    for place, inline in checks:
        try:
            source = folder.read_text(place) if inline is None else inline
            if problem := syntax_problem(source):
                problems.append(extended(place, f", line {problem[0]}: {problem[1]}"))
            for name in _REQUIRE.findall(source):
                module = folder.module(name, place if inline is None else "", scene.file)
                if module not in files:
                    files.append(module)
                    checks.append((module, None))
        except JostleError as error:
            problems.append(extended(place, f": {error}"))
    return problems

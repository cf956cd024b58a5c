"""What `jostle check` finds in the files that are shipped, and in the game's other scenes."""

import os
import re
from pathlib import Path

from jostle.components import JostleError
from jostle.components.schema.catalog import Catalog
from jostle.runtime.export.project import Project
from jostle.runtime.scenes.checking import FILE_NAME, broken_files, check, missing_scenes, script_problems
from jostle.runtime.scenes.scene import load_scene
from jostle.systems.base.files import GameFolder, beside, is_script

_SCENE = re.compile(rb"(?m)^[ \t]*(?:\[\[[ \t]*objects[ \t]*\]\]|(?:objects|include)[ \t]*=)")
_NOT_IN_PLAY = re.compile(
    r"""(?m)^[ \t]*(?:#.*|exclude\s*=\s*\[(?:"[^"]*"|'[^']*'|[^]"'])*)|\btarget(?:=|": *)"[^"]*\""""
)
"""A scene's comments and its `exclude`, and the file to which Tiled exports a map."""
_IMPORTS_JOSTLE = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*(?:from[ \t]+|import[ \t][\w., \t]*?)\bjostle\b")
_RUNS = re.compile(rb"\.run\(\s*(?:\)|debug\b)")
"""A call of `game.run`, which tells a game from its tests and bots."""


def check_entry(project: Project, copy: Path) -> list[str]:
    """Gives the warnings, and raises JostleError for the problems."""
    problems, summary = check(copy / project.entry)
    if not problems:
        return [line.removeprefix("warning: ") for line in summary.splitlines() if line.startswith("warning: ")]
    at_home, home_summary = check(project.root / project.entry)
    if at_home:
        raise JostleError("\n".join([*at_home, home_summary]))
    remedy = "The game needs a file that is not shipped. Take it out of exclude, or give it a name that is not hidden."
    raise JostleError("\n".join([*problems, remedy]))


def check_levels(project: Project, copy: Path) -> tuple[dict[str, str], list[str]]:
    """The engine that each scene names, and warnings. A draft that is never loaded must not stop an export."""
    engines, problems, parts = {}, {}, set[Path]()
    for file in project.files:
        if file.lower().endswith(".toml") and _SCENE.search((copy / file).read_bytes().replace(b"\0", b"")):
            folder = GameFolder(copy)
            try:
                scene = load_scene(folder, file, Catalog())
                engines[file], problems[file] = scene.physics.engine, script_problems(scene) + broken_files(scene)
            except JostleError as error:
                problems[file], scene = [str(error)], None
            parts |= folder.used - {folder.locate(file)}
            # Last, because a scene that is only loaded from this one is no part of it.
            problems[file] += missing_scenes(scene) if scene and file != project.entry else []
    whole = [file for file in problems if (copy / file).resolve() not in parts]
    warnings = [f"{file} has a problem: {problem}" for file in whole for problem in problems[file]]
    return {file: engines[file] for file in whole if file in engines}, warnings


def unshipped_names(project: Project) -> list[str]:
    """Warnings of files that a script, a scene or a map names, and that stay behind."""
    shipped, warnings = set(project.files), []
    for file in (file for file in project.files if is_script(file) or file.lower().endswith((".toml", ".tmx", ".tmj"))):
        text = _NOT_IN_PLAY.sub("", (project.root / file).read_text("utf-8", "ignore"))
        for name in dict.fromkeys(FILE_NAME.findall(text)):
            tries = [beside(base, name.lstrip("/")) for base in (file, project.entry, "")]
            if shipped.isdisjoint(tries) and any(os.path.isfile(project.root / path) for path in tries):
                warnings.append(f'{file} names "{name}", which is not shipped.')
    return warnings


def unrun_scripts(project: Project) -> list[str]:
    """Warnings of Python scripts that play the game, when the build starts from a scene."""
    warnings = []
    for file in (file for file in project.files if file.lower().endswith(".py")):
        text = (project.root / file).read_bytes()
        if _IMPORTS_JOSTLE.search(text) and (file == "main.py" or _RUNS.search(text)):
            warnings.append(
                f"The build plays {project.entry}, and never runs {file}. If that is the game, use "
                f"`jostle export {project.root / file}`. Otherwise list it in exclude."
            )
    return warnings

"""The served scene. Every call reads it from disk, so an editor can work on it at the same time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jostle.components import JostleError
from jostle.components.schema.catalog import Catalog
from jostle.runtime.scenes.checking import script_problems
from jostle.runtime.scenes.editing import SceneFile
from jostle.runtime.scenes.manager import dry_run
from jostle.runtime.scenes.scene import PACKAGE, Scene, locate_scene
from jostle.runtime.scenes.tables import Table
from jostle.systems.base.files import GameFolder


class Project:
    def __init__(self, path: Path) -> None:
        folder, self.file = locate_scene(path)
        self.path, self._root = folder.find(self.file), folder.root

    @property
    def folder(self) -> GameFolder:
        """A new one each time, since one remembers the files that it has found."""
        return GameFolder(self._root)

    def open(self) -> SceneFile:
        return SceneFile(Scene(self.folder, Catalog(), self.file))

    @contextmanager
    def edit(self) -> Iterator[tuple[SceneFile, Table]]:
        """Checks and saves on the way out. The table is the tool's answer, and gains what is left to mend."""
        file, answer = self.open(), Table()
        before, earlier = file.scene, file.problems
        with file.together():
            yield file, answer
        problems, warnings = (file.problems, []) if file.problems else _build_problems(file.scene)
        if problems and not earlier and problems != _build_problems(before)[0]:
            raise JostleError("\n".join(problems))
        if in_lua := script_problems(file.scene):
            known = script_problems(before)
            if added := [problem for problem in in_lua if problem not in known]:
                raise JostleError("\n".join(added))
        file.save()
        problems = [*problems, *in_lua]
        answer |= {key: lines for key, lines in (("problems", problems), ("warnings", warnings)) if lines}

    def writable(self, path: str) -> Path:
        """Where a file that a tool writes may go."""
        found = self.folder.locate(path)
        parts = found.relative_to(self._root).parts
        if not found.name.lower().endswith(Path(path).suffix.lower()):
            raise JostleError(f'"{path}" is a link to another kind of file. Pick another name.')
        if any(part.startswith(".") for part in parts):
            raise JostleError(f'"{path}" is hidden, or in a hidden folder. Pick another name.')
        if self._root == PACKAGE and parts[0] not in ("assets", "scripts"):
            raise JostleError(f'"{path}" would be among Jostle\'s own code. Put it under scripts/ or assets/.')
        return found


def _build_problems(scene: Scene) -> tuple[list[str], list[str]]:
    """What only building the scene's physics can refuse, and what it warns of."""
    try:
        return [], dry_run(scene)[2]
    except JostleError as error:
        return [str(error)], []

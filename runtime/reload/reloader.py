"""Hot reload: a saved script, scene, prefab, mesh or texture updates the running game."""

import math
import time
from contextlib import suppress

from jostle.components import JostleError
from jostle.runtime.reload.patching import Patch, fingerprint, needs_restart
from jostle.runtime.reload.truncation import scene_shrinks, script_shrinks
from jostle.runtime.reload.watching import Watcher
from jostle.runtime.replay.runner import Runner
from jostle.runtime.scenes.manager import dry_run
from jostle.runtime.scenes.scene import load_scene
from jostle.systems.base.files import is_script

_SCENE = ""
_IMAGES = (".png", ".jpg", ".jpeg")
"""A new image changes only the picture, so the run can still be rewound."""
GRACE = 2.0
"""Seconds to wait before taking in a save that removes something, in case the file is only half written."""


class _MaybeTruncated(Exception):
    """The editor may still be writing the file."""


class Reloader:
    def __init__(self, game: Runner) -> None:
        self._game = game
        self._watcher = Watcher(game.simulation.scene.folder)
        self._problems: dict[str, str] = {}
        """By script or data file, and one for the scene."""
        self._scene_file = game.simulation.scene.file
        self._held: dict[str, float] = {}
        """Files that wait out the grace, each with its end."""
        self._emptied: set[str] = set()
        self._untaken: set[str] = set()
        """Files that were saved since the scene last loaded."""
        self._sources: dict[str, str] = {}
        """Of the scripts and modules, as they run."""
        self._names_seen = 0
        self._note_sources()

    @property
    def problem(self) -> str | None:
        """Why the files as saved are not what is running."""
        return "\n".join(self._problems.values()) or None

    def poll(self) -> list[str]:
        """Call it between steps. Takes in the files that were saved since the last call, and gives their paths."""
        if self._scene_file != self._game.simulation.scene.file:
            self._scene_file = self._game.simulation.scene.file
            self._problems.pop(_SCENE, None)
        self._note_sources()
        saved, now = self._watcher.changed(), time.monotonic()
        due = [file for file, end in self._held.items() if end <= now and file not in saved]
        if saved:
            self.reload(*saved, may_wait=True)
        if due := [file for file in due if self._held.get(file, math.inf) <= now]:
            self.reload(*due)
        return [file for file in (*saved, *due) if file not in self._held]

    def reload(self, *files: str, may_wait: bool = False) -> None:
        """Paths are relative to the game's folder. If `may_wait`, a save that takes something away is held back."""
        scripts = [file for file in files if is_script(file)]
        others = [file for file in files if file not in scripts]
        folder = self._game.simulation.scene.folder
        data = [file for file in others if folder.locate(file) in self._game.data_files]
        keys = {file: [file] for file in (*scripts, *data)}
        # A script's arrival may be what mends the scene.
        if others or _SCENE in self._problems:
            keys[_SCENE] = [*others, *(file for file in self._held if not is_script(file))] or [self._scene_file]
        for key, saved in keys.items():
            for file in saved:
                self._held.pop(file, None)
            try:
                if key in data:
                    self._reload_data(key)
                elif key:
                    self._reload_script(key, may_wait)
                else:
                    self._reload_scene(saved, may_wait)
            except _MaybeTruncated:
                self._problems.pop(key, None)
                self._held |= dict.fromkeys(saved, time.monotonic() + GRACE)
            except JostleError as error:
                self._problems[key] = str(error)
                self._report(str(error))
            else:
                self._problems.pop(key, None)
        self._watcher.follow()

    def close(self) -> None:
        self._watcher.close()

    def _report(self, problem: str) -> None:
        if listener := self._game.journal.listener:
            listener("error", problem)

    def _note_sources(self) -> None:
        folder = self._game.simulation.scene.folder
        if self._names_seen != len(folder.names):
            self._names_seen = len(folder.names)
            for name in [name for name in folder.names if is_script(name) and name not in self._sources]:
                with suppress(JostleError):
                    self._sources[name] = folder.read_text(name)

    def _names_of(self, file: str) -> list[str]:
        """Each way in which the game has written a file's path."""
        folder = self._game.simulation.scene.folder
        real = folder.locate(file)
        return [name for name, found in folder.names.items() if found == real]

    def _reload_script(self, file: str, may_wait: bool) -> None:
        game = self._game
        folder = game.simulation.scene.folder
        # A script that was renamed or deleted runs on. If the scene still needs it, the scene says so.
        if not folder.exists(file):
            return
        # Some editors empty a file before they fill it, and running that would lose the script's variables.
        if not (source := folder.read_text(file)).strip():
            return
        from jostle.systems.scripting.runtime import syntax_problem

        if problem := syntax_problem(source):
            raise JostleError(f"{file}:{problem[0]}: {problem[1]}")
        names = self._names_of(file)
        if may_wait and any(script_shrinks(self._sources.get(name, ""), source) for name in names):
            raise _MaybeTruncated
        game.rewindable = False
        with game.holding_scene():
            for name in names:
                game.simulation.scripts.reload(name)
                self._sources[name] = source

    def _reload_data(self, file: str) -> None:
        """Reloads the code that reads data, so that a variable which starts as the data follows it."""
        game = self._game
        folder = game.simulation.scene.folder
        if not (folder.exists(file) and folder.read_text(file).strip()):
            return
        game.read_data(file)
        self._note_sources()
        game.rewindable = False
        with game.holding_scene():
            for name, source in self._sources.items():
                if "readData" in source and name not in self._held and name not in self._problems:
                    game.simulation.scripts.reload(name)

    def _reload_scene(self, files: list[str], may_wait: bool) -> None:
        game = self._game
        simulation, old = game.simulation, game.simulation.scene
        if old.folder.locate(old.file) not in old.folder.used:
            return  # The scene came from Python.
        self._untaken.update(files)
        new = load_scene(old.folder, old.file, old.catalog)
        self._refresh_assets([name for file in self._untaken for name in self._names_of(file)])
        self._untaken.clear()
        documents = {file for file in (*files, *self._emptied) if file.lower().endswith(".toml")}
        self._emptied = {file for file in documents if old.folder.exists(file) and not old.folder.read_text(file)}
        if fingerprint(new) == fingerprint(old):
            simulation.adopt(new)
            return
        if (may_wait or self._emptied) and scene_shrinks(old, new):
            if may_wait:
                raise _MaybeTruncated
            raise JostleError(f"{min(self._emptied)} is empty, so the game runs on as it was. Save it again.")
        dry_run(new, game)
        game.rewindable = False
        if needs_restart(old, new):
            game.change_scene(new)
            return
        with game.holding_scene():
            refusals = Patch(simulation, new).apply()
        if refusals:
            raise JostleError("\n".join([*refusals, "Restart the game to get all of the saved scene."]))

    def _refresh_assets(self, files: list[str]) -> None:
        """Marks as changed each component that names one of the files."""
        world = self._game.simulation.world
        world.reloads += 1
        for node in world.nodes.values():
            for key, component in node.components.items():
                for path in (getattr(component, name) for name in getattr(component, "file_fields", ())):
                    if saved := [file for file in (path, *world.folder.parts.get(path, ())) if file in files]:
                        world.notify(node, key)
                        self._game.rewindable &= all(file.lower().endswith(_IMAGES) for file in saved)

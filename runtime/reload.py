"""Hot reload: a saved script, scene, prefab, mesh or texture updates the running game."""

from typing import TYPE_CHECKING

from jostle.components import JostleError, Material, Mesh
from jostle.runtime.checking import rehearse
from jostle.runtime.patching import Patch, fingerprint, needs_restart
from jostle.runtime.scenes.scene import load_scene
from jostle.runtime.watching import Watcher
from jostle.systems.scripting.runtime import syntax_problem

if TYPE_CHECKING:
    from jostle.runtime.game import Game

_SCENE = ""


class Reloader:
    def __init__(self, game: "Game") -> None:
        self._game = game
        self._watcher = Watcher(game.simulation.scene.folder)
        self._problems: dict[str, str] = {}
        """By script file, and one for the scene."""
        self._scene_file = game.simulation.scene.file

    @property
    def problem(self) -> str | None:
        """Why the files as saved are not what is running."""
        return "\n".join(self._problems.values()) or None

    def poll(self) -> list[str]:
        """Call it between steps. Takes in the files that were saved since the last call, and gives their paths."""
        if self._scene_file != self._game.simulation.scene.file:
            self._scene_file = self._game.simulation.scene.file
            self._problems.pop(_SCENE, None)
        files = self._watcher.changed()
        if files:
            self.reload(*files)
        return files

    def reload(self, *files: str) -> None:
        """Paths are relative to the game's folder."""
        scripts = [file for file in files if file.lower().endswith((".lua", ".script"))]
        others = [file for file in files if file not in scripts]
        # A script's arrival may be what mends the scene.
        for key in [*scripts, _SCENE] if others or _SCENE in self._problems else scripts:
            try:
                self._reload_script(key) if key else self._reload_scene(others)
            except JostleError as error:
                self._problems[key] = str(error)
                self._tell(str(error))
            else:
                self._problems.pop(key, None)
        self._watcher.follow()

    def close(self) -> None:
        self._watcher.close()

    def _tell(self, problem: str) -> None:
        if listener := self._game.journal.listener:
            listener("error", problem)

    def _reload_script(self, file: str) -> None:
        game = self._game
        folder = game.simulation.scene.folder
        # A script that was renamed or deleted runs on. If the scene still needs it, the scene says so.
        if not folder.exists(file):
            return
        # Some editors empty a file before they fill it, and running that would lose the script's variables.
        if not (source := folder.read_text(file)).strip():
            return
        if problem := syntax_problem(source):
            raise JostleError(f"{file}:{problem[0]}: {problem[1]}")
        game.rewindable = False
        with game.holding_scene():
            game.simulation.scripts.reload(file)

    def _reload_scene(self, files: list[str]) -> None:
        game = self._game
        simulation, old = game.simulation, game.simulation.scene
        if old.folder.locate(old.file) not in old.folder.used:
            return  # The scene came from Python.
        new = load_scene(old.folder, old.file, old.catalog)
        self._refresh_assets(files)
        if fingerprint(new) == fingerprint(old):
            simulation.scene = new
            return
        rehearse(new)
        game.rewindable = False
        if needs_restart(old, new):
            game.change_scene(new)
            return
        with game.holding_scene():
            refusals = Patch(simulation, new).apply()
        if refusals:
            raise JostleError("\n".join([*refusals, "Restart the game to get all of the saved scene."]))

    def _refresh_assets(self, files: list[str]) -> None:
        world = self._game.simulation.world
        for node in world.nodes.values():
            if (mesh := node.get(Mesh)) and mesh.file in files:
                self._game.rewindable = False
                world.notify(node, "shape")
            if (material := node.get(Material)) and material.texture in files:
                world.notify(node, "material")

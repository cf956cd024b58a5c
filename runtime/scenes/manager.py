"""Runs one scene at a time, and changes from one to the next between steps."""

import copy
import gc
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from jostle.components import JostleError, PhysicsSettings
from jostle.components.schema.field_types import NAME, FilePath, Integer, read_within, show
from jostle.runtime.scenes.data_files import read_data
from jostle.runtime.scenes.scene import Scene, load_scene
from jostle.runtime.scenes.simulation import RunContext, Simulation
from jostle.runtime.scenes.warming import warm_colliders, warm_features, warm_scripts
from jostle.systems.base.game_lock import members_take_turns, note_step, takes_turns, turn
from jostle.systems.base.journal import Journal
from jostle.systems.base.output import Output
from jostle.systems.features.audio.state import Audio, AudioOutput
from jostle.systems.features.cameras.system import Cameras
from jostle.systems.features.input.state import Input
from jostle.systems.features.input.user_interface import UserInterface
from jostle.systems.features.saves.saves import Saves
from jostle.systems.scripting.run_state import GameState, SceneControl

_COUNT = Integer(0, 1e15)
_SCENE_WEIGHT = 1000
"""A scene's systems take about as much memory as this many objects."""


# These take no turn, so that another thread may watch or stop a long `step`.
@members_take_turns(but=("quit", "holding_scene", "sounding_on", "physics", "steps"))
class SceneManager(SceneControl):
    simulation: Simulation
    _installing = False
    _garbage = 0
    """What closed scenes still hold, in objects' worth."""

    def __init__(self, run: RunContext) -> None:
        self._run, self.journal = run, run.journal
        self._systems: list[Callable[[float], object]] = []
        self._starters: list[Callable[[], object]] = []
        self._closed = self._in_step = False
        self.data_files: set[Path] = set()
        """Those that `read_data` was asked for, which hot reload takes in."""
        self._warmed: Scene | None = None
        self._audio_outputs: list[AudioOutput] = []

    @property
    def physics(self) -> PhysicsSettings:
        """Assign to its `gravity` to change it."""
        return self.simulation.world.physics

    @property
    def engine(self) -> str:
        return self.simulation.physics.dynamics.engine.name

    @property
    def steps(self) -> int:
        return self.simulation.world.step

    def step(self, count: int = 1) -> None:
        """Stops early if the game quits."""
        self._live_in_turn()
        if self._in_step:
            raise JostleError("step() was called from inside a step. Let the current one finish.")
        self._in_step = True
        try:
            for _ in range(count if count == 1 and type(count) is int else read_within(_COUNT, count, "count")):
                if self.finished:
                    break
                self._step_once()
        finally:
            self._in_step = False

    def load_scene(self, path: str) -> None:
        """`path` is relative to the game's folder. A bad scene raises now; a good one starts when the step ends."""
        scene, path = self._live().scene, read_within(FilePath(".toml", ".json"), path, "path")
        self.change_scene(load_scene(scene.folder, path, scene.catalog))

    def read_data(self, path: str) -> Any:
        """A JSON or TOML file as plain values, and any other as text. `path` is relative to the game's folder."""
        path = read_within(NAME, path, "path")
        folder = self.simulation.scene.folder
        if folder.exists(path):
            self.data_files.add(folder.locate(path))
        return read_data(folder, path)

    def restart(self) -> None:
        self.change_scene(self._live().scene)

    def change_scene(self, scene: Scene) -> None:
        if not isinstance(scene, Scene):
            raise JostleError(f"change_scene needs a Scene, but got {show(scene)}. For a file, use load_scene.")
        self._next_scene: Scene | None = scene
        if not self._in_step:
            self._switch_to(scene)

    @contextmanager
    def holding_scene(self) -> Iterator[None]:
        """For running scripts between steps: a scene change that they ask for waits for the next step."""
        with turn():
            outer, self._in_step = self._in_step, True
            try:
                self.simulation.world.ecs.select()
                yield
            finally:
                self._in_step = outer

    @contextmanager
    def sounding_on(self, output: AudioOutput) -> Iterator[None]:
        """Tells a speaker or a recorder what each step sounds like."""
        self._audio_outputs.append(output)
        try:
            yield
        finally:
            self._audio_outputs.remove(output)

    def quit(self) -> None:
        self.finished = True

    def close(self) -> None:
        if self._in_step:
            raise JostleError("A game cannot be closed from inside its own step. Call quit().")
        if not self._closed:
            self._closed = True
            self._leave_scene()

    def _live_in_turn(self) -> Simulation:
        if self._closed:
            raise JostleError("This game has been closed. Make a new one.")
        if self._installing:
            raise JostleError(
                "A feature's install runs before its scene has begun, so it cannot use the game yet. "
                "Use the game in a processor, which app.add_processor adds."
            )
        ecs = self.simulation.world.ecs
        ecs.select()
        if ecs.touched or ecs.deleted:
            self.simulation.world.sync()
        return self.simulation

    _live = takes_turns(_live_in_turn)

    def _reset(self, saves: Saves, seed: int) -> None:
        """Starts a run, with new resources of the kind that outlive a scene. Features add theirs with `App.keep`."""
        self.time, self.finished, self._next_scene = 0.0, False, None
        self.saves, self.input, self.output, self._audio = saves, Input(), Output(), Audio(self.journal)
        self.input.warn = self.journal.warn
        self._state = GameState(seed)
        self._run.persistent = [self, self._state, saves, self.input, self.output, self._audio]

    def _enter_scene(self, simulation: Simulation) -> None:
        if self._warmed is not None:
            simulation.world.ecs.inherit_processors(self.simulation.world.ecs)
        self.simulation, simulation.user_systems = simulation, self._systems
        self.input.actions, self.input.captured = simulation.scene.actions, False
        self.input.interfaces = simulation.app.all(UserInterface)
        if simulation.scene is not self._warmed:
            self._warmed = simulation.scene
            warm_colliders(simulation, scratch_run())
        with self.holding_scene():
            warm_scripts(simulation)
        self._start_scripts()
        warm_features(simulation)
        for starter in tuple(self._starters):
            self._call_starter(starter)

    def _call_starter(self, starter: Callable[[], object]) -> None:
        with self.holding_scene():
            starter()
            self._live().scripts.start_new()

    def _start_scripts(self) -> None:
        with self.holding_scene():
            self.simulation.scripts.start_new()

    def _leave_scene(self, lent: AbstractContextManager[None] | None = None) -> None:
        simulation = self.simulation
        try:
            with lent or nullcontext():
                with self.holding_scene():
                    simulation.scripts.finalize(list(simulation.world.nodes.values()), destroyed=False)
                self._state.values = simulation.scripts.shared_state(leaving=not self._closed)
        finally:
            self._next_scene = None
            simulation.close()

    def _switch_to(self, scene: Scene) -> None:
        self._next_scene = None
        # There is no telling what an author's own feature holds on to.
        kept = None if self._run.features else self.simulation.keep_for(scene)
        try:
            simulation = Simulation(scene, self._run, self.steps, kept)
        except BaseException as error:
            if kept:
                kept.give_back()
            if not isinstance(error, JostleError):
                raise
            self.simulation.world.ecs.select()
            self.journal.warn(f"The scene was not changed. {error}")
            return
        self._leave_scene(kept.lent_back(simulation.world) if kept else None)
        if kept and kept.spoilt:
            simulation.close()
            simulation = Simulation(scene, self._run, self.steps)
        self.output.marks.clear()
        self._audio.stop()
        if scene.window.resolution or self.simulation.scene.window.resolution:
            self.input.screen = scene.window.resolution or scene.window.size
        self._enter_scene(simulation)
        self._collect(len(kept.nodes) if kept and not kept.spoilt else 0)

    def _collect(self, kept: int) -> None:
        """A scene is full of cycles, and Python cannot see how much its Lua and its engine hold.

        The collector walks the kept objects too, so it waits until there is about as much to free.
        """
        count = len(self.simulation.world.nodes)
        self._garbage += _SCENE_WEIGHT + count - kept + kept // 4
        if self._garbage >= count:
            self._garbage = 0
            gc.collect()

    def _step_once(self) -> None:
        note_step()
        world = self.simulation.world
        started = world.time
        self.simulation.step()
        self.time += world.time - started
        # Sound runs on while the game is paused, as a menu needs.
        if self._audio_outputs or self._audio.busy:
            self._audio.advance(world.dt, self.simulation.app[Cameras].view, self._audio_outputs)
        if self._next_scene is not None:
            self._switch_to(self._next_scene)


def scratch_run() -> RunContext:
    run = RunContext(Journal())
    SceneManager(run)._reset(Saves(None, run.journal), 0)
    return run


def dry_run(scene: Scene, game: SceneManager | None = None, engine: str | None = None) -> tuple[str, str, list[str]]:
    """Builds a scene and runs no script, which finds what only an engine can refuse.

    Gives the engine, the reason for it, and the warnings. With a `game`, its author's features are installed too.
    """
    run = scratch_run()
    run.engine = engine
    if game is not None:
        run.features = [copy.copy(feature) for feature in game._run.features]
        run.persistent.insert(0, game)
    simulation = Simulation(scene, run)
    engine = simulation.physics.dynamics.engine.name
    simulation.close()
    return engine, simulation.physics.dynamics.chooser.reason, list(run.journal.warnings)

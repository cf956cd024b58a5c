"""A game, from Python."""

import gc
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import esper

from jostle.components import (
    Identity,
    JostleError,
    PhysicsSettings,
    Script,
    Scripts,
    Transform,
    Vec3,
)
from jostle.components.blueprint import Blueprint
from jostle.components.schema.catalog import Catalog
from jostle.components.schema.field_types import (
    DATA,
    FLAG,
    NAME,
    ROTATION,
    VECTOR,
    FilePath,
    Integer,
    MapOf,
    Maybe,
    Number,
    read_within,
    show,
)
from jostle.components.settings import ENGINE
from jostle.runtime.api.game_object import GameObject, Numbers, check_component, node_in
from jostle.runtime.api.queries import WorldQueries
from jostle.runtime.api.report import build_report, state_hash
from jostle.runtime.replay.recording import SEED, Edit, Recording
from jostle.runtime.replay.release import VERSION
from jostle.runtime.scenes.scene import PACKAGE, Scene, game_id, load_scene, locate_scene, read_scene
from jostle.runtime.scenes.simulation import Simulation
from jostle.systems.base.arrays import Array
from jostle.systems.base.files import GameFolder
from jostle.systems.base.game_lock import members_take_turns, note_step, takes_turns, turn
from jostle.systems.base.journal import Journal
from jostle.systems.base.output import Output
from jostle.systems.features.cameras.system import Cameras
from jostle.systems.features.input.state import Input
from jostle.systems.features.saves.saves import Saves
from jostle.systems.scripting.stage import Session

System = esper.Processor | Callable[["Game", float], Any]
_COUNT = Integer(0, 1e15)
_MOST_KEPT_EVENTS = 100_000
"""Input is kept for stepping back. This is half an hour of a moving mouse, and some tens of megabytes."""
_WITHOUT_A_TURN = ("run", "quit", "holding_scene", "paused", "physics", "steps", "input", "output", "replaying")
"""A window takes a turn for each step, and another thread may watch or stop a long `step`."""


@members_take_turns(but=_WITHOUT_A_TURN)
class Game:
    """A scene and the systems that run it. Several games can share a process, and threads take turns with them."""

    @takes_turns
    def __init__(
        self,
        scene: Mapping[str, Any] | Scene | None = None,
        *,
        engine: str | None = None,
        seed: int = 0,
        components: Iterable[type] = (),
        all_contacts: bool = False,
        folder: str | Path = ".",
        journal: Journal | None = None,
        keep_saves: bool = True,
        record: bool = False,
        replay: Recording | None = None,
    ) -> None:
        """`scene` holds what a scene file would, with its paths relative to `folder`. Scripts' `init` runs here.

        Without `keep_saves`, what scripts save lasts only for this run.
        """
        if isinstance(scene, str | Path):
            raise JostleError(f'Game() takes a scene as a dict. For a file, use Game.load("{scene}").')
        if not isinstance(scene, Scene):
            scene = read_scene(
                DATA.read({} if scene is None else scene), GameFolder(Path(folder)), "scene", Catalog(components)
            )
        self._first_scene = scene
        self._engine = read_within(Maybe(ENGINE), engine, "engine")
        self.journal = journal or Journal()
        self.recording = replay or Recording(
            scene.file, read_within(SEED, seed, "seed"), all_contacts=bool(all_contacts)
        )
        """The input so far. It has the hashes that a replay checks only if `record` was given."""
        self.diverged_at: int | None = None
        """The first step at which a replay differed from a recording made by this release."""
        self.rewindable = True
        """False once something that the recording does not hold, such as a reload, has changed the run."""
        self._hashing, self._replay_length = record, len(replay.hashes) if replay else 0
        self._systems: list[System] = []
        self._closed = self._stepping = False
        if replay is not None:
            self._engine = self._engine or ("auto" if replay.automatic else replay.engine)
        if replay or not keep_saves:
            self._begin(Saves(None, self.journal, replay.saves if replay else None))
        else:
            own_folder = scene.folder.root / scene.file if scene.folder.root == PACKAGE else scene.folder.root
            self._begin(Saves(own_folder, self.journal, id=game_id(scene, self.journal.warn)))
        if replay is None:
            self.recording.engine, self.recording.automatic = self.engine, self.physics.engine == "auto"
        elif engine is None and self.engine != replay.engine:
            self.simulation.close()
            self._engine = replay.engine
            self.journal.clear()
            self._begin(Saves(None, self.journal, replay.saves))

    @classmethod
    @takes_turns
    def load(cls, path: str | Path, *, components: Iterable[type] = (), **options: Any) -> Self:
        """Opens a scene file, or a folder's main.toml. Takes the options of `Game()`."""
        return cls(load_scene(*locate_scene(path), Catalog(components)), **options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._stepping:
            raise JostleError("A game cannot be closed from inside its own step. Call quit().")
        if not self._closed:
            self._closed = True
            self._leave_scene()

    # Running

    def step(self, count: int = 1) -> None:
        """Stops early if the game quits."""
        self._live()
        if self._stepping:
            raise JostleError("step() was called from inside a step. Let the current one finish.")
        self._stepping = True
        try:
            for _ in range(count if count == 1 and type(count) is int else read_within(_COUNT, count, "count")):
                if self.finished:
                    break
                self._step_once()
        finally:
            self._stepping = False

    def run(self, *, debug: Iterable[str] = ()) -> None:
        """Plays the game in a window, until that is closed."""
        from jostle.runtime.window.loop import run_window

        self._live()
        run_window(self, debug=tuple(debug))

    def screenshot(self, path: str | Path, *, debug: Iterable[str] = ()) -> None:
        """Needs OpenGL, but no display."""
        from jostle.runtime.window.pictures import Photographer, save_png

        self._live()
        photographer = Photographer(self, tuple(debug))
        try:
            save_png(photographer.image(), Path(path))
        finally:
            photographer.close()

    def add_system(self, system: System) -> None:
        """An esper processor's `process(dt)`, or `fn(game, dt)`. Runs each step after `update`, in every scene."""
        if isinstance(system, type):
            raise JostleError(f"add_system needs an instance, not a class. Make one, as in {system.__name__}().")
        run: Any = getattr(system, "process", system)
        try:
            inspect.signature(run).bind(*((0.0,) if run is not system else (self, 0.0)))
        except (TypeError, ValueError):
            raise JostleError(
                f"A system is a processor with process(self, dt) or a fn(game, dt), not {show(system)}."
            ) from None
        self._systems.append(system)
        self._install(system)

    def load_scene(self, path: str) -> None:
        """`path` is relative to the game's folder. A bad scene raises now; a good one starts when the step ends."""
        scene = self._live().scene
        self.change_scene(
            load_scene(scene.folder, read_within(FilePath(".toml", ".json"), path, "path"), scene.catalog)
        )

    def restart(self) -> None:
        self.change_scene(self._live().scene)

    def change_scene(self, scene: Scene) -> None:
        if not isinstance(scene, Scene):
            raise JostleError(f"change_scene needs a Scene, but got {show(scene)}. For a file, use load_scene.")
        self._next_scene: Scene | None = scene
        if not self._stepping:
            self._switch_scene()

    @contextmanager
    def holding_scene(self) -> Iterator[None]:
        """For running scripts between steps: a scene change that they ask for waits for the next step."""
        with turn():
            stepping, self._stepping = self._stepping, True
            try:
                self.simulation.world.ecs.select()
                yield
            finally:
                self._stepping = stepping

    def quit(self) -> None:
        self.finished = True

    @property
    def paused(self) -> bool:
        return self.simulation.world.paused

    @paused.setter
    def paused(self, value: bool) -> None:
        self.simulation.world.paused = read_within(FLAG, value, "paused")

    # Objects

    def spawn(self, *components: Any) -> GameObject:
        """Makes an object of components, your own among them. Its scripts have run `init` when this returns."""
        simulation = self._live()
        for part in components:
            check_component(part)
        keys = [
            getattr(part, "key", None) or type(part).__name__ for part in components if not isinstance(part, Script)
        ]
        if twice := next((key for key in keys if keys.count(key) > 1), None):
            raise JostleError(f"An object has only one {twice}, but was given more. Put the others on its children.")
        scripts = [part for part in components if isinstance(part, Script)]
        parts = [part for part in components if not isinstance(part, Script | Identity | Transform)]
        parts += [Scripts(scripts=tuple(scripts))] if len(scripts) > 1 else scripts
        identity = next((part for part in components if isinstance(part, Identity)), Identity())
        transform = next((part for part in components if isinstance(part, Transform)), Transform())
        simulation.world.check_room(1, [identity.id] if identity.id else [])
        simulation.spawner.check_parent(transform.parent)
        node = simulation.spawner.create([Blueprint(identity, transform, parts)])[0]
        with self.holding_scene():
            simulation.scripts.start_new()
        return GameObject(simulation, node)

    def spawn_prefab(
        self,
        name: str,
        position: Numbers | None = None,
        rotation: Numbers | None = None,
        properties: Mapping[str, Any] | None = None,
    ) -> GameObject:
        simulation = self._live()
        node = simulation.spawner.spawn(
            read_within(NAME, name, "name"),
            read_within(Maybe(VECTOR), position, "position"),
            read_within(Maybe(ROTATION), rotation, "rotation"),
            read_within(Maybe(MapOf(DATA)), properties, "properties"),
        )[0]
        with self.holding_scene():
            simulation.scripts.start_new()
        return GameObject(simulation, node)

    def object(self, target: int | str) -> GameObject:
        """By esper entity, or by id."""
        return GameObject(self._live(), node_in(self.simulation, target))

    def object_named(self, name: str) -> GameObject | None:
        node = self._live().world.named(read_within(NAME, name, "name"))
        return GameObject(self.simulation, node) if node else None

    def objects(self, tag: str | None = None) -> list[GameObject]:
        """All of them, or those with a tag, oldest first."""
        world = self._live().world
        nodes = world.nodes.values() if tag is None else world.tagged(read_within(NAME, tag, "tag"))
        return [GameObject(self.simulation, node) for node in nodes]

    def poses(self) -> tuple[Sequence[str], Array]:
        """Every object's id, and an (N, 7) array of world poses in the same order."""
        world = self._live().world
        ids, slots = world.listing()
        return ids, world.state.pose.take(slots, axis=0)

    # The world and its services

    @property
    def queries(self) -> WorldQueries:
        return WorldQueries(self._live())

    @property
    def physics(self) -> PhysicsSettings:
        """Assign to its `gravity` to change it."""
        return self.simulation.world.physics

    @property
    def engine(self) -> str:
        return self.simulation.core.dynamics.engine.name

    @property
    def steps(self) -> int:
        return self.simulation.world.step

    @property
    def input(self) -> Input:
        return self._session.input

    @property
    def output(self) -> Output:
        return self._session.output

    @property
    def saves(self) -> Saves:
        return self._session.saves

    @property
    def state(self) -> dict[Any, Any]:
        """A copy of the scripts' `game.state`. Assign a whole dict to change it."""
        return self._live().scripts.shared_state()

    @state.setter
    def state(self, value: Mapping[str, Any]) -> None:
        self._live().scripts.set_shared_state(read_within(MapOf(DATA), value, "state"))

    def mouse_ray(self) -> tuple[Vec3, Vec3]:
        origin, direction = self._live().app[Cameras].mouse_ray()
        return Vec3(*origin), Vec3(*direction)

    def play_sound(self, path: str, *, volume: float = 1.0, pitch: float = 1.0, loop: bool = False) -> int:
        path = read_within(FilePath(".wav"), path, "path")
        self._live().world.folder.find(path)
        loudness, speed = read_within(Number(0, 100), volume, "volume"), read_within(Number(0.01, 100), pitch, "pitch")
        return self.output.play(path, loudness, speed, read_within(FLAG, loop, "loop"))

    def state_hash(self) -> str:
        return state_hash(self._live())

    def report(self) -> dict[str, Any]:
        """What `--json` prints."""
        report = build_report(self._live(), self.time)
        return report if self.diverged_at is None else {**report, "diverged_at": self.diverged_at}

    # Record and replay

    @property
    def replaying(self) -> bool:
        return self.steps < self._replay_length

    def save_recording(self, path: str | Path) -> None:
        if not self._hashing:
            raise JostleError("This game was not recorded. Make it with record=True.")
        self.recording.saves = self.saves.at_start
        self.recording.save(path)

    def perform(self, id: str | None, action: str, *arguments: Any) -> None:
        """Makes a change by hand in such a way that the recording holds it."""
        edit = Edit(step=self.steps, id=id, action=action, arguments=arguments)
        edit.apply(self._live(), self.restart)
        self.recording.edits.setdefault(self.steps, []).append(edit)

    def rewind(self, step: int) -> None:
        """Goes back, by running the game again from its start with the same input."""
        step = read_within(Integer(0, self._live().world.step), step, "step")
        if not self.rewindable:
            raise JostleError(
                "The game has been reloaded, or has run too long, to go over its past. Restart Jostle to step back."
            )
        listener, self.journal.listener = self.journal.listener, None
        saves, length, waiting = self.saves, self._replay_length, self.input.waiting()
        if not length:
            self.recording.cut(step)
        self.simulation.close()
        self.journal.clear()
        self._replay_length = max(length, step)
        self._begin(Saves(None, self.journal, saves.at_start))
        self.step(step)
        self.saves.take_over(saves)
        for event in () if length else waiting:
            self.input.feed(event)
        self._replay_length, self.journal.listener = length, listener
        self.output.sounds.clear()

    # Inside

    @takes_turns
    def _live(self) -> Simulation:
        if self._closed:
            raise JostleError("This game has been closed. Make a new one.")
        self.simulation.world.ecs.select()
        self.simulation.world.sync()
        return self.simulation

    def _begin(self, saves: Saves) -> None:
        self.time, self.finished, self._next_scene = 0.0, False, None
        self._matching = True
        self._session = Session(self, self.recording.seed, saves)
        self._session.input.warn = self.journal.warn
        self.input.screen = self._first_scene.window.size
        for event in self.recording.input if self._replay_length else ():
            self.input.feed(event)
        self._enter_scene(self._build(self._first_scene, 0))

    def _build(self, scene: Scene, step: int) -> Simulation:
        options = {"engine": self._engine, "all_contacts": self.recording.all_contacts, "step": step}
        return Simulation(scene, self._session, self.journal, **options)

    def _enter_scene(self, simulation: Simulation) -> None:
        self.simulation = simulation
        self.input.actions, self.input.captured = simulation.scene.actions, False
        for system in self._systems:
            self._install(system)
        with self.holding_scene():
            simulation.scripts.start_new()

    def _leave_scene(self) -> None:
        simulation = self.simulation
        try:
            with self.holding_scene():
                simulation.scripts.farewell(list(simulation.world.nodes.values()), destroyed=False)
            self._session.state = simulation.scripts.shared_state(leaving=not self._closed)
        finally:
            self._next_scene = None
            simulation.close()

    def _switch_scene(self) -> None:
        scene, self._next_scene = self._next_scene, None
        if scene is None:
            return
        try:
            simulation = self._build(scene, self.steps)
        except JostleError as error:
            self.simulation.world.ecs.select()
            self.journal.warn(f"The scene was not changed. {error}")
            return
        self._leave_scene()
        self.output.marks.clear()
        self.output.sounds.append(None)
        self._enter_scene(simulation)
        # A scene is full of cycles, and Python cannot see how much its Lua and its engine hold.
        gc.collect()

    def _restart_now(self) -> None:
        self._next_scene = self.simulation.scene
        self._switch_scene()

    def _install(self, system: Any) -> None:
        self.simulation.user_systems.append(getattr(system, "process", None) or (lambda dt: system(self, dt)))

    def _step_once(self) -> None:
        note_step()
        recording, replaying = self.recording, self.replaying
        for edit in recording.edits.get(self.steps, ()) if replaying else ():
            try:
                edit.apply(self._live(), self._restart_now)
            except JostleError as error:
                self.journal.warn(f"A recorded edit could not be made. {error}")
        simulation = self.simulation
        started = simulation.world.time
        simulation.step()
        self.time += simulation.world.time - started
        if self._next_scene is not None:
            self._switch_scene()
        if not replaying:
            recording.note(self.steps, self.input.applied, self.state_hash() if self._hashing else None)
            if not self._hashing and len(recording.input) > _MOST_KEPT_EVENTS:
                recording.cut(0)
                self.rewindable = False
        elif self._matching and recording.differs(self.steps, self.state_hash):
            self._matching = False
            if recording.release == VERSION:
                self.diverged_at = self.diverged_at or self.steps
            else:
                maker = f"Jostle {recording.release}" if recording.release else "an earlier Jostle"
                self.journal.warn(
                    f"This recording was made by {maker}, and this is {VERSION}, so the run may differ from step "
                    f"{self.steps} on. Its input still plays to the end."
                )

"""A game, from Python."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

import esper
import numpy as np
from numpy.typing import NDArray

from jostle.components import Environment, Identity, JostleError, Script, Scripts, Transform, Vec3, WindowSettings
from jostle.components.blueprint import Blueprint
from jostle.components.schema.field_types import (
    DATA,
    FLAG,
    NAME,
    NOT_NEGATIVE,
    ROTATION,
    VECTOR,
    MapOf,
    Maybe,
    is_list,
    read_within,
    show,
)
from jostle.components.settings import ENGINE
from jostle.runtime.api.assignments import likely_slip
from jostle.runtime.api.audio import GameAudio
from jostle.runtime.api.callbacks import warn_if_never_called
from jostle.runtime.api.echo import echo
from jostle.runtime.api.features import accepts, catalog_of, check_takes_game, read_features
from jostle.runtime.api.game_object import (
    ContactEvent,
    GameObject,
    Numbers,
    check_component,
    contact_event,
    game_function,
    node_in,
    table_named,
)
from jostle.runtime.api.queries import CastHit, Ignored, WorldQueries
from jostle.runtime.api.state_copies import StateCopies
from jostle.runtime.replay.recording import SEED, Recording
from jostle.runtime.replay.runner import Runner
from jostle.runtime.scenes.report import build_report
from jostle.runtime.scenes.scene import Scene, load_scene, locate_scene, read_scene
from jostle.runtime.scenes.simulation import RunContext
from jostle.systems.base.arrays import Array
from jostle.systems.base.files import GameFolder
from jostle.systems.base.game_lock import members_take_turns, takes_turns
from jostle.systems.base.journal import Journal
from jostle.systems.features.audio.state import SOUND_FILE
from jostle.systems.features.cameras.system import Cameras

if TYPE_CHECKING:
    from jostle.runtime.window.capture import OffscreenRenderer

System = esper.Processor | Callable[["Game", float], Any]
Starter = TypeVar("Starter", bound=Callable[["Game"], Any])


class UsableControl(NamedTuple):
    object: GameObject
    kind: str
    """Its component's key."""
    rect: tuple[float, float, float, float]
    """X, y, width and height, in the mouse's pixels."""
    center: tuple[float, float]


# A window takes a turn for each step, so `run` must hold none.
@members_take_turns(but=("run", "paused"))
class Game(Runner):
    """A scene and the systems that run it. Several games can share a process, and threads take turns with them."""

    @takes_turns
    def __init__(
        self,
        scene: Mapping[str, Any] | Scene | None = None,
        *,
        engine: str | None = None,
        seed: int = 0,
        components: Iterable[type] = (),
        features: Iterable[Any] = (),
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
        if replay and not isinstance(replay, Recording):
            raise JostleError(f"replay needs a Recording, but got {show(replay)}. Use jostle.Recording.load(path).")
        own = read_features(features)
        if not isinstance(scene, Scene):
            document = DATA.read({} if scene is None else scene)
            scene = read_scene(document, GameFolder(Path(folder)), "scene", catalog_of(components, own))
        engine = read_within(Maybe(ENGINE), engine, "engine")
        recording = replay or Recording(scene.file, read_within(SEED, seed, "seed"), all_contacts=bool(all_contacts))
        run = RunContext(journal or Journal(), engine, recording.all_contacts, own)
        self._copies = StateCopies(run.journal)
        self._offscreen: OffscreenRenderer | None = None
        self.audio = GameAudio(self._live)
        super().__init__(scene, run, recording, keep_saves=keep_saves, record=record, replay=replay is not None)

    @classmethod
    @takes_turns
    def load(
        cls, path: str | Path, *, components: Iterable[type] = (), features: Iterable[Any] = (), **options: Any
    ) -> Self:
        """Opens a scene file, or a folder's main.toml. Takes the options of `Game()`."""
        own = read_features(features)
        return cls(load_scene(*locate_scene(path), catalog_of(components, own)), features=own, **options)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name.startswith("_") or hasattr(Game, name):
                return object.__getattribute__(self, name)
            return table_named(self._live(), name)

        def __setattr__(self, name, value):
            if name[0] != "_" and name not in self.__dict__ and (slip := likely_slip(type(self), name, value)):
                warnings.warn(f"Assigning game.{name} {slip}", stacklevel=2)
            object.__setattr__(self, name, value)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Running

    def close(self) -> None:
        super().close()
        if self._offscreen is not None:
            self._offscreen.close()
        self._copies.check()

    def _step_once(self) -> None:
        if self._copies.given:
            self._copies.check()
        while self.simulation.new_listeners:
            node, event = self.simulation.new_listeners.pop(0)
            if node.alive:
                warn_if_never_called(node, event)
        super()._step_once()

    def run(self, *, debug: Iterable[str] = ()) -> None:
        """Plays the game in a window, until that is closed. The journal goes to the terminal, if it has no listener."""
        from jostle.runtime.window.loop import run_window

        self._live()
        echo(self.journal)
        run_window(self, debug=tuple(debug))

    def screenshot(self, path: str | Path, *, debug: Iterable[str] = ()) -> None:
        """Needs OpenGL, but no display."""
        from jostle.runtime.window.capture import OffscreenRenderer, save_png

        self._live()
        with OffscreenRenderer(self, tuple(debug)) as offscreen:
            save_png(offscreen.image(), Path(path))

    def pixels(self, size: tuple[int, int] | None = None) -> NDArray[np.uint8]:
        """The frame at a width and a height, as rows of RGB from the top. Needs OpenGL, but no display."""
        from jostle.runtime.window.capture import OffscreenRenderer

        self._live()
        size = read_within(Maybe(WindowSettings.fields["size"].kind), size, "size")
        self._offscreen = self._offscreen or OffscreenRenderer(self)
        return np.array(self._offscreen.image(size).convert("RGB"))

    def on_start(self, function: Starter) -> Starter:
        """Calls `function(game)` now, and after the scripts' `init` at each restart, change of scene and rewind."""
        self._live()
        check_takes_game("on_start", function)
        self._call_starter(starter := partial(function, self))
        self._starters.append(starter)
        return function

    def add_system(self, system: System) -> None:
        """An esper processor's `process(dt)`, or `fn(game, dt)`. Runs each step after `update`, in every scene."""
        self._live()
        if isinstance(system, type):
            raise JostleError(f"add_system needs an instance, not a class. Make one, as in {system.__name__}().")
        given: Any = system
        run = getattr(given, "process", given)
        if not accepts(run, 2 if run is given else 1):
            raise JostleError(f"A system is a processor with process(self, dt) or a fn(game, dt), not {show(system)}.")
        self._systems.append(partial(run, self) if run is given else run)

    @property
    def paused(self) -> bool:
        return self.simulation.world.paused

    @paused.setter
    def paused(self, value: bool) -> None:
        self.simulation.world.paused = read_within(FLAG, value, "paused")
        self.simulation.world.note_edit("game.paused", None)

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
        simulation.world.note_edit("the objects, by a spawn", None)
        self._start_scripts()
        return GameObject(simulation, node)

    def spawn_prefab(
        self,
        name: str,
        position: Numbers | None = None,
        rotation: Numbers | float | None = None,
        properties: Mapping[str, Any] | None = None,
    ) -> GameObject:
        simulation = self._live()
        node = simulation.spawner.spawn(
            read_within(NAME, name, "name"),
            read_within(Maybe(VECTOR), position, "position"),
            read_within(Maybe(ROTATION), rotation, "rotation"),
            read_within(Maybe(MapOf(DATA)), properties, "properties"),
        )[0]
        simulation.world.note_edit("the objects, by a spawn", None)
        self._start_scripts()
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

    def controls(self) -> list[UsableControl]:
        """The buttons, sliders and text inputs that a player could use now, in Tab's order."""
        simulation = self._live()
        return [
            UsableControl(GameObject(simulation, node), kind, rect, (rect[0] + rect[2] / 2, rect[1] + rect[3] / 2))
            for node, kind, rect in self.input.interface.controls()
        ]

    def poses(self) -> tuple[Sequence[str], Array]:
        """Every object's id, and an (N, 7) array of world poses in the same order."""
        world = self._live_in_turn().world
        ids, slots = world.listing()
        return ids, world.state.pose.take(slots, axis=0)

    # The world and its services

    @property
    def environment(self) -> Environment:
        """The running scene's sky, ambient light and fog. Assign to its fields."""
        return self._live().app[Environment]

    @property
    def queries(self) -> WorldQueries:
        return WorldQueries(self._live())

    def contacts(self) -> list[ContactEvent]:
        """What began or ceased to touch when physics last ran. From the first call on, every pair is watched."""
        simulation = self._live()
        contacts = simulation.physics.contacts
        if not contacts.watch_all:
            contacts.listen_to_all()
            simulation.world.note_edit("which contacts are watched (all_contacts=True avoids that)", None)
        return [contact_event(simulation, event, event[1].a) for event in contacts.latest]

    def cast_ray(
        self, start: Sequence[float], to: Sequence[float], *, layers: Sequence[str] | None = None, ignore: Ignored = ()
    ) -> CastHit | None:
        """The first solid between two points. It passes through triggers, and whatever it starts in."""
        return self.cast_sphere(start, to, 0, layers=layers, ignore=ignore)

    def cast_sphere(
        self,
        start: Sequence[float],
        to: Sequence[float],
        radius: float,
        *,
        layers: Sequence[str] | None = None,
        ignore: Ignored = (),
    ) -> CastHit | None:
        """The same for a ball. `point` is where it touches, and `distance` is how far its centre has gone."""
        return self.queries._between(start, to, radius, layers, ignore)

    def find_path(
        self,
        start: Sequence[float] | GameObject,
        to: Sequence[float] | GameObject,
        *,
        character: GameObject | str | None = None,
    ) -> list[Vec3] | None:
        """Points on the ground that lead between two places or objects, or None. `character` gives the size to fit."""
        path: list[Vec3] | None = game_function(self._live(), "findPath")(start, to, character=character)
        return path

    @property
    def state(self) -> dict[Any, Any]:
        """A copy of the scripts' `game.state`. Assign a whole dict to change it."""
        return self._copies.give(self._live().scripts.shared_state())

    @state.setter
    def state(self, value: Mapping[str, Any]) -> None:
        self._live().scripts.set_shared_state(read_within(MapOf(DATA), value, "state"))
        self._copies.forget()
        self.simulation.world.note_edit("game.state", None)

    def mouse_ray(self) -> tuple[Vec3, Vec3]:
        origin, direction = self._live().app[Cameras].mouse_ray()
        return Vec3(*origin), Vec3(*direction)

    def to_screen(self, point: Sequence[float]) -> Vec3 | None:
        """Where a point is drawn, in the mouse's pixels, with its depth as `z`. None behind the camera."""
        pixels = self._live().app[Cameras].to_screen(read_within(VECTOR, point, "point"))
        return pixels and Vec3(*pixels)

    def to_world(self, pixels: Sequence[float]) -> Vec3 | None:
        """What a pixel shows at the depth `z`. With none: on the XY plane in 2D, else on the plane y = 0, or None."""
        padded = (*pixels, 0.0) if is_list(pixels) and len(pixels) == 2 else pixels
        point = self._live().app[Cameras].to_world(read_within(VECTOR, padded, "pixels"))
        return point and Vec3(*point)

    def shake_camera(self, strength: float, seconds: float = 0.3) -> None:
        """Shakes the view by up to `strength` world units each way, dying away over `seconds`."""
        given = read_within(NOT_NEGATIVE, strength, "strength"), read_within(NOT_NEGATIVE, seconds, "seconds")
        self._live().app[Cameras].shake.add(*given)
        self.simulation.world.note_edit("game.shake_camera", None)

    def play_sound(self, path: str, *, volume: float = 1.0, pitch: float = 1.0, loop: bool = False) -> int:
        self._live().world.folder.find(read_within(SOUND_FILE, path, "path"))
        return GameAudio(self._live).play(path, volume=volume, pitch=pitch, loop=loop)

    def report(self) -> dict[str, Any]:
        """What `--json` prints."""
        self._copies.check()
        report = build_report(self._live(), self.time)
        return report if self.diverged_at is None else {**report, "diverged_at": self.diverged_at}

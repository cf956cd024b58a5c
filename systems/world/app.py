"""What a feature is installed into, and the registry that installs each one when a scene first uses it."""

import inspect
from collections.abc import Callable, Iterable, Sized
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

import esper

from jostle.components import FieldError, JostleError
from jostle.components.blueprint import Blueprint
from jostle.components.schema.catalog import BUILT_IN
from jostle.components.schema.field_types import show
from jostle.systems.base.files import GameFolder
from jostle.systems.base.libraries import check_shipped
from jostle.systems.world.schedule import Phase, Schedule
from jostle.systems.world.world import World

T = TypeVar("T")


@dataclass(eq=False)
class Feature:
    """An entry in the list of features."""

    package: str
    """Its `feature` module has `install(app)`."""
    keys: tuple[str, ...] = ()
    """The components that bring it in. "collider.trigger" means only once that field is set."""
    always: bool = False
    lua_names: tuple[str, ...] = ()
    """The Lua globals and callbacks that bring it in. Its `feature.lua` is then loaded, and defines them."""
    declarations: tuple[object, ...] = ()
    """Added to every app, even one that never installs the feature, as the name of a debug view must be."""
    checks_files: bool = False
    """Its `checks` module has `check(component, folder)`, which is given its components as a scene is read."""
    libraries: tuple[str, ...] = ()
    """Large libraries that it alone imports. An export has them only if the game's files use one of the `keys`."""

    @property
    def name(self) -> str:
        return self.package.rpartition(".")[2]

    def install(self, app: "App") -> None:
        import_module(f"{self.package}.feature").install(app)


def check_files(features: Iterable[Feature], component: Any, folder: GameFolder) -> str | None:
    """Raises FieldError if a component does not fit its file. Gives the problem with a file that is broken."""
    for feature in features:
        if feature.checks_files and type(component) in BUILT_IN and component.key in feature.keys:
            try:
                import_module(f"{feature.package}.checks").check(component, folder)
            except FieldError:
                raise
            except JostleError as error:
                return str(error)
    return None


class Stateful:
    """A resource that holds state which belongs to no object, and so must be in the state hash."""

    def hashed_state(self) -> object:
        """Plain data, which is empty until the resource has been used."""
        raise NotImplementedError


class PureCache:
    """A resource for `App.keep` that changes no result, so that a new run or a rewind may keep it too."""


class Warming(NamedTuple):
    """Slow work to do once a scene has started, and before its first step. It fills caches, and changes nothing."""

    run: Callable[[list[Blueprint]], None]
    """Is given every object of the prefabs."""


class App:
    """One scene's world, its schedule, and whatever the layers and features have added, found by type."""

    def __init__(self, world: World, features: Iterable[Feature], persistent: list[Any]) -> None:
        """`persistent` holds the resources that outlive the scene. Each scene of a run is given the same list."""
        self.world, self.schedule = world, Schedule(world)
        self.features = tuple(features)
        self._added: dict[type, list[Any]] = {}
        self._installed: set[Feature] = set()
        self._installing: Feature | None = None
        self._notices: dict[Feature, list[tuple[str, object]]] = {}
        """The checks that wait to install each feature, with their keys."""
        self._persistent = persistent
        for resource in persistent:
            self.add(resource)
        for feature in self.features:
            for declaration in feature.declarations:
                self.add(declaration)
            for key, _, field in (entry.partition(".") for entry in feature.keys):
                world.checks.setdefault(key, []).append(notice := partial(self._notice, feature, field))
                self._notices.setdefault(feature, []).append((key, notice))

    def add(self, thing: T) -> T:
        """Adds a resource, or an extension of a layer, such as a source of colliders or a debug view."""
        for kind in type(thing).__mro__[:-1]:
            self._added.setdefault(kind, []).append(thing)
        return thing

    def keep(self, kind: type[T]) -> T:
        """The resource of a type that lasts through restarts and changes of scene. It is made on first use."""
        if not self.all(kind):
            self._persistent.append(self.add(kind()))
        return self[kind]

    def all(self, kind: type[T]) -> list[T]:
        """Everything of a type that has been added. The list is live: it grows as features are installed."""
        return self._added.setdefault(kind, [])

    def __getitem__(self, kind: type[T]) -> T:
        """The resource of a type. If a feature's package defines the type, that feature is installed first."""
        if not self._added.get(kind):
            for feature in self.features:
                if kind.__module__.startswith(f"{feature.package}."):
                    self.install(feature)
            if not self._added.get(kind):
                raise JostleError(f"The app has no {kind.__name__}. Add one, or list the feature that does earlier.")
        return self.all(kind)[0]

    def add_processor(
        self,
        phase: Phase,
        processor: esper.Processor | Callable[[float], object],
        *,
        name: str | None = None,
        while_paused: bool = False,
        when: tuple[Sized, ...] = (),
    ) -> None:
        """The core's processors run first in a phase, then the features' in the order of their list.

        `name` is what timings call it. With `when`, it is called only while one of those collections holds something.
        """
        feature = self._installing
        run = processor.process if isinstance(processor, esper.Processor) else processor
        if not callable(run):
            raise JostleError(f"A processor is an esper.Processor or a fn(dt), not {show(processor)}.")
        try:
            # Some built-in functions have no signature.
            with suppress(ValueError):
                inspect.signature(run).bind(0.0)
        except TypeError:
            raise JostleError(
                f"add_processor calls {getattr(run, '__qualname__', 'a processor')} with dt alone. Make it a fn(dt), "
                "and take the game from app[Game]; a fn(game, dt) is for game.add_system."
            ) from None
        name = name or (feature.name if feature else phase).replace("_", " ")
        self.schedule.add(phase, run, name, self.features.index(feature) if feature else -1, while_paused, when)

    def install(self, feature: Feature) -> None:
        if feature not in self._installed:
            check_shipped(feature.libraries, feature.keys)
            self._installed.add(feature)
            outer, self._installing = self._installing, feature
            try:
                feature.install(self)
            finally:
                self._installing = outer
            # A component with no checks is quicker to change. The list is replaced, and only now, since it may
            # be being run, and must still reach the checks that the feature has just added to it.
            for key, notice in self._notices.pop(feature, ()):
                if others := [check for check in self.world.checks.pop(key) if check is not notice]:
                    self.world.checks[key] = others

    def install_for(self, components: Iterable[Any]) -> None:
        """Installs what every scene needs, and what these components will, so that play does not wait for imports."""
        held: dict[str, list[Any]] = {}
        for component in components:
            held.setdefault(getattr(component, "key", ""), []).append(component)
        for feature in self.features:
            if feature.always:
                self.install(feature)
            for key, _, field in (entry.partition(".") for entry in feature.keys):
                for component in held.get(key, ()) if key not in self.world.catalog.taken_over else ():
                    self._notice(feature, field, component)

    def _notice(self, feature: Feature, field: str, component: Any, _: object = None) -> None:
        if not field or getattr(component, field, None):
            self.install(feature)

"""A game author's own features."""

import copy
import inspect
from collections.abc import Iterable
from typing import Any

from jostle.components import JostleError
from jostle.components.schema.catalog import Catalog
from jostle.components.schema.field_types import show
from jostle.runtime.scenes.manager import SceneManager
from jostle.systems.world.app import App, Feature


def accepts(function: Any, count: int) -> bool:
    """Whether it can be called with that many arguments."""
    try:
        # A decorator may supply arguments of its own.
        inspect.signature(function, follow_wrapped=False).bind(*range(count))
    except TypeError:
        return False
    except ValueError:
        pass  # Some built-ins, such as a deque's append, declare no signature.
    return True


def check_takes_game(name: str, function: Any) -> None:
    if isinstance(function, type) or not accepts(function, 1):
        raise JostleError(f"{name} needs a function that takes the game, but got {show(function)}.")


class UserFeature(Feature):
    """A module, a class or an object with `install(app)`. A class is instantiated anew for each scene."""

    def __init__(self, source: Any) -> None:
        is_class = isinstance(source, type)
        name = getattr(source, "__name__", type(source).__name__)
        if not hasattr(source, "install"):
            hint = " Import the module, and give that." if isinstance(source, str) else ""
            raise JostleError(f"A feature is a module, class or object with install(app), not {show(source)}.{hint}")
        if is_class and not accepts(source, 0):
            raise JostleError(f"The feature {name} needs arguments. Give an instance, as in {name}(...).")
        needs_self = is_class and inspect.isfunction(inspect.getattr_static(source, "install"))
        if not accepts(source.install, 1 + needs_self):
            raise JostleError(f"The feature {name}: install must take one argument, as in install(app).")
        self.source, self.components = source, getattr(source, "components", ())
        if not isinstance(self.components, list | tuple):
            raise JostleError(f"The feature {name}: components must be a list of classes, not {show(self.components)}.")
        super().__init__(name, always=True)

    def __copy__(self) -> "UserFeature":
        """For a dry run, so that an object which keeps its `app` still has the running one."""
        return UserFeature(self.source if inspect.ismodule(self.source) else copy.copy(self.source))

    def install(self, app: App) -> None:
        game = app[SceneManager]
        game._installing = True
        try:
            (self.source() if isinstance(self.source, type) else self.source).install(app)
        finally:
            game._installing = False


def read_features(sources: Iterable[Any]) -> list[UserFeature]:
    if isinstance(sources, str) or not isinstance(sources, Iterable):
        raise JostleError(f"features must be a list, such as [magnets], but got {show(sources)}.")
    features = [source if isinstance(source, UserFeature) else UserFeature(source) for source in sources]
    for place, feature in enumerate(features):
        if any(earlier.source is feature.source for earlier in features[:place]):
            raise JostleError(f"The feature {feature.name} is listed twice. Remove one.")
    return features


def catalog_of(components: Iterable[type], features: list[UserFeature]) -> Catalog:
    classes = list(components)
    for feature in features:
        classes += [cls for cls in feature.components if cls not in classes]
    return Catalog(classes)

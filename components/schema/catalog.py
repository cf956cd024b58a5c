"""The components that scenes and Lua can name, the user's own among them."""

import dataclasses
import inspect
import re
import typing
from collections.abc import Iterable
from typing import Any

from jostle.components.identity import Identity
from jostle.components.schema.field_types import FieldError, JostleError, fold, suggest
from jostle.components.schema.fields import REQUIRED, SCENE_KEYS, Component, Field, Settings
from jostle.components.schema.type_hints import kind_for
from jostle.components.transform import Transform

_RESERVED = (
    *("identity", "transform", "shape", "collider", "body", "conveyor", "water", "character", "vehicle", "joint"),
    *("soft_body", "cloth", "material", "camera", "light", "text", "script"),
)
"""The keys of the first release. A user's component takes over any later one, so that new keys break no game."""


def _built_in(base: Any) -> tuple[Any, ...]:
    """The most general class under each key. Importing this package has imported every module in it."""
    found, classes = {}, base.__subclasses__()
    for cls in classes:
        classes += cls.__subclasses__()
        if cls.is_built_in() and hasattr(cls, "key") and cls.key not in found:
            found[cls.key] = cls
    return tuple(found[key] for key in dict.fromkeys((*_RESERVED, *sorted(found))) if key in found)


BUILT_IN: tuple[type[Component], ...] = _built_in(Component)
SETTINGS: tuple[type[Settings], ...] = _built_in(Settings)
"""The built-in features' tables at the top of a scene."""
_OBJECT_KEYS = (*Identity.fields, *Transform.fields, "children", "prefab")


class Catalog:
    def __init__(self, custom: Iterable[type] = ()) -> None:
        self.declared: dict[str, type[Component]] = {component.key: component for component in BUILT_IN}
        self.plain: dict[str, type] = {}
        """The user's ordinary classes. `declared` holds a stand-in for each, which checks its fields."""
        self.taken_over: set[str] = set()
        """The keys of built-in components that now mean one of the user's."""
        self.settings: dict[str, type[Settings]] = {}
        for cls in (*SETTINGS, *custom):
            self._add(cls)
        self._by_fold = {fold(key): key for key in self.declared}

    def key_for(self, name: str) -> str:
        if fold(name) not in self._by_fold:
            raise FieldError(f"is not a known component. {suggest(name, self.declared)}", name)
        return self._by_fold[fold(name)]

    def realise(self, component: Component) -> Any:
        """Turns a checked stand-in into an instance of the user's class."""
        cls = self.plain.get(component.key)
        if cls is None:
            return component
        values = {name: value for name, value in vars(component).items() if name in component.fields}
        accepted = inspect.signature(cls).parameters
        instance = cls(**{name: values.pop(name) for name in accepted if name in values})
        for name, value in values.items():
            setattr(instance, name, value)
        return instance

    def _add(self, cls: type) -> None:
        if not isinstance(cls, type):
            raise JostleError(f"components must be classes, such as [Magnet], but one is {cls!r}.")
        own_key = getattr(cls, "key", None) if issubclass(cls, Component | Settings) else None
        key = own_key or re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()
        if issubclass(cls, Settings):
            if key in self.settings and not self.settings[key].is_built_in():
                raise JostleError(f'The component {cls.__name__} would be called "{key}", which is taken. Rename it.')
            cls.key, self.settings[key] = key, cls
            return
        for newer in BUILT_IN:
            if fold(newer.key) == fold(key) and newer.key not in (*_RESERVED, *self.taken_over):
                self.taken_over.add(self.declared.pop(newer.key).key)
        if key in self.declared or key in _OBJECT_KEYS:
            raise JostleError(f'The component {cls.__name__} would be called "{key}", which is taken. Rename it.')
        if issubclass(cls, Component):
            cls.key = SCENE_KEYS[cls] = key
            self.declared[key] = cls
        else:
            self.plain[key] = cls
            self.declared[key] = type(cls.__name__, (Component,), _fields_of(cls))
            self.declared[key].key = key


def _fields_of(cls: type) -> dict[str, Field]:
    hints = {**typing.get_type_hints(cls.__init__), **typing.get_type_hints(cls)}  # type: ignore[misc]
    defaults = {name: getattr(cls, name, REQUIRED) for name in hints if name != "return"}
    for name, parameter in inspect.signature(cls).parameters.items():
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            defaults[name] = REQUIRED if parameter.default is parameter.empty else parameter.default
    for field in dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ():
        if field.default_factory is not dataclasses.MISSING:
            defaults[field.name] = field.default_factory()
    return {
        name: Field(kind_for(hints.get(name, float if type(default) is int else type(default))), default, "")
        for name, default in defaults.items()
        if not name.startswith("_") and typing.get_origin(hints.get(name)) is not typing.ClassVar
    }

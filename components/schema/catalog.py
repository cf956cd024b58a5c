"""The components that scenes and Lua can name, the user's own among them."""

import dataclasses
import inspect
import re
import typing
from collections.abc import Iterable
from typing import Any

from jostle.components.body import Body
from jostle.components.camera import Camera
from jostle.components.character import Character
from jostle.components.collider import Collider
from jostle.components.conveyor import Conveyor
from jostle.components.identity import Identity
from jostle.components.joint import Joint
from jostle.components.light import Light
from jostle.components.material import Material
from jostle.components.schema.field_types import (
    FieldError,
    JostleError,
    fold,
    suggest,
)
from jostle.components.schema.fields import REQUIRED, Component, Field, Settings
from jostle.components.schema.type_hints import kind_for
from jostle.components.script import Script
from jostle.components.shapes import Shape
from jostle.components.soft_body import Cloth, SoftBody
from jostle.components.text import Text
from jostle.components.transform import Transform
from jostle.components.vehicle import Vehicle
from jostle.components.water import Water

BUILT_IN: tuple[type[Component], ...] = (
    *(Identity, Transform, Shape, Collider, Body, Conveyor, Water, Character, Vehicle, Joint),
    *(SoftBody, Cloth, Material, Camera, Light, Text, Script),
)
SETTINGS: tuple[type[Settings], ...] = ()
"""The built-in features' tables at the top of a scene."""
_OBJECT_KEYS = (*Identity.fields, *Transform.fields, "children", "prefab")


class Catalog:
    def __init__(self, custom: Iterable[type] = ()) -> None:
        self.declared: dict[str, type[Component]] = {component.key: component for component in BUILT_IN}
        self.plain: dict[str, type] = {}
        """The user's ordinary classes. `declared` holds a stand-in for each, which checks its fields."""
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
        if key in (self.settings if issubclass(cls, Settings) else (*self.declared, *_OBJECT_KEYS)):
            raise JostleError(f'The component {cls.__name__} would be called "{key}", which is taken. Rename it.')
        if issubclass(cls, Settings):
            cls.key, self.settings[key] = key, cls
        elif issubclass(cls, Component):
            cls.key = key
            self.declared[key] = cls
        else:
            self.plain[key] = cls
            self.declared[key] = type(cls.__name__, (Component,), {**_fields_of(cls), "key": key})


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

"""The checks that follow from the type hints of a user's own component."""

import types
import typing
from enum import Enum
from typing import Any

from jostle.components.limits import MAX_MAGNITUDE
from jostle.components.schema.field_types import (
    DATA,
    FLAG,
    TEXT,
    VECTOR,
    Choice,
    Integer,
    Kind,
    ListOf,
    MapOf,
    Maybe,
    Number,
)
from jostle.components.spatial import Vec

_KINDS: dict[Any, Kind] = {
    float: Number(-MAX_MAGNITUDE, MAX_MAGNITUDE),
    int: Integer(-MAX_MAGNITUDE, MAX_MAGNITUDE),
    bool: FLAG,
    str: TEXT,
    Vec: VECTOR,
}


def word_for(member: Enum) -> str:
    """How scenes and Lua spell it."""
    return member.value if isinstance(member.value, str) else str(member.name)


class _Member(Choice):
    def __init__(self, members: type[Enum]) -> None:
        self._members = {word_for(member): member for member in members}
        super().__init__(*self._members)

    def read(self, value: Any) -> Any:
        return self._members[super().read(self.write(value))]

    def write(self, value: Any) -> Any:
        return word_for(value) if isinstance(value, Enum) else value


class _List(ListOf):
    def __init__(self, kind: Kind) -> None:
        super().__init__(kind)
        self.immutable = False

    def read(self, value: Any) -> Any:
        return list(super().read(value))


def kind_for(hint: Any) -> Kind:
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union) and len(parts) == 2 and type(None) in parts:
        return Maybe(kind_for(parts[parts[0] is type(None)]))
    if origin is typing.Literal and all(isinstance(part, str) for part in parts):
        return Choice(*parts)
    if isinstance(hint, type) and issubclass(hint, Enum):
        return _Member(hint)
    if (origin or hint) is list:
        return _List(kind_for(parts[0]) if parts else DATA)
    if origin is tuple and parts[1:] == (...,):
        return ListOf(kind_for(parts[0]))
    if origin is dict and parts[:1] == (str,):
        return MapOf(kind_for(parts[1]))
    return _KINDS.get(hint, DATA)

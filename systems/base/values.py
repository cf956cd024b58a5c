"""The values that keep their Lua type when they pass through Python: in saves, messages and `game.state`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from jostle.components import Vec3


class Vector4(NamedTuple):
    x: float
    y: float
    z: float
    w: float


class Quaternion(Vector4):
    pass


class Hash(str):
    """The text of a Defold hash."""


TAGGED: dict[str, Callable[..., Any]] = {"vector3": Vec3, "vector4": Vector4, "quat": Quaternion, "hash": Hash}
_TAGS = {kind: tag for tag, kind in TAGGED.items()}


def tag_of(value: Any) -> str | None:
    return _TAGS.get(type(value))

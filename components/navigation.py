from typing import Any

from jostle.components.limits import MAX_LAYERS, MAX_SIZE, MAX_SPEED
from jostle.components.schema.field_types import (
    NAME,
    VECTOR,
    FieldError,
    Maybe,
    Number,
    OneOrList,
    Reference,
    fold,
    is_list,
)
from jostle.components.schema.fields import Component, Settings, setting
from jostle.components.spatial import Vec

_LENGTH = Maybe(Number(0.001, 1e4), "auto")


class Navigation(Settings):
    """Whom paths are found for. Auto is an agent's own value, and for `findPath` a default character's."""

    key = "navigation"
    radius: float | None = setting(_LENGTH, "How far paths keep from walls.", default=None)
    height: float | None = setting(_LENGTH, "The headroom that they need.", default=None)
    max_slope: float | None = setting(Maybe(Number(0, 89), "auto"), "The steepest ground, in degrees.", default=None)
    step_height: float | None = setting(Maybe(Number(0, 1e4), "auto"), "The highest step.", default=None)
    layers: tuple[str, ...] | None = setting(
        Maybe(OneOrList(NAME, 1, MAX_LAYERS), "all"), "The layers whose static colliders count.", default=None
    )


class Agent(Component):
    """Walks its character to an object or a place, round walls and other characters."""

    key = "agent"
    requires = "character"
    target: str | None = setting(
        Maybe(Reference(), "none"), "The object to chase. It comes before `destination`.", default=None
    )
    destination: Vec | None = setting(
        Maybe(VECTOR, "none"), "The place to go to. Setting it clears `target`.", default=None
    )
    speed: float = setting(Number(0, MAX_SPEED), "World units a second.", default=3.0)
    stop_distance: float = setting(
        Number(0, MAX_SIZE), "It has arrived when this much of its way is left.", default=0.5
    )
    turn_speed: float = setting(
        Number(0, 1e6),
        "Degrees a second at which it turns to face its way, in 3D. 0 leaves that to you.",
        default=720.0,
    )

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name == "destination" and self.destination is not None:
            self.target = None

    @classmethod
    def _read(cls, name: str, value: Any) -> Any:
        if name == "target" and is_list(value):
            raise FieldError("takes an object or its id. For a place, set destination.", name)
        if name == "destination" and isinstance(value, str) and fold(value) != "none":
            raise FieldError("takes a place, as [x, y, z]. For an object, set target.", name)
        return super()._read(name, value)

    @classmethod
    def remedy(cls, key: str) -> str:
        if fold(key) in ("enabled", "active", "stopped"):
            return 'To stop it, set target and destination to "none".'
        if "character" in cls.homes.get(fold(key), ()):
            return f"An agent has its character's size: set character.{key}."
        return super().remedy(key)

from jostle.components.limits import MAX_LAYERS, MAX_SIZE, MAX_SPEED
from jostle.components.schema.field_types import NAME, VECTOR, Maybe, Number, OneOrList, Reference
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
    target: str | None = setting(Maybe(Reference(), "none"), "The object to chase.", default=None)
    destination: Vec | None = setting(
        Maybe(VECTOR, "none"), "The place to go to. Of the two, the one set last counts.", default=None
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

"""What on_input and go.animate ask of the input and tween features."""

from typing import Any

from jostle.components import JostleError, Vec3
from jostle.components.schema.field_types import ROTATION, VECTOR, Kind, Number, Vector, read_within
from jostle.systems.base.values import Quaternion, Vector4
from jostle.systems.features.defold import damping
from jostle.systems.features.input.state import KEYS, Input
from jostle.systems.features.tweens.easing import CURVES
from jostle.systems.features.tweens.system import Channel, Tweens
from jostle.systems.scripting.functions import PRIVATE, Library
from jostle.systems.scripting.host import Host
from jostle.systems.scripting.marshalling import Callback
from jostle.systems.world.node import Node

private = Library(PRIVATE)
_PROPERTY_KINDS: dict[type, Kind] = {
    **dict.fromkeys((int, float), Number()),
    Vec3: VECTOR,
    Vector4: Vector(axes="xyzw"),
    Quaternion: ROTATION,
}


@private
def actions(input: Input, /) -> Any:
    """What `on_input` hears this step: each action that is held or changed, each such key, and mouse motion."""
    active = {*input.strengths, *input.pressed, *input.released}
    (x, y), (dx, dy) = input.mouse, input.mouse_delta
    pointer = {"x": x, "y": y, "screen_x": x, "screen_y": y, "dx": dx, "dy": dy, "screen_dx": dx, "screen_dy": dy}
    actions: list[dict[str, Any]] = []
    for name in dict.fromkeys((*input.actions, *KEYS)) if active else ():
        if not active.isdisjoint(input.keys_of(name)):
            pressed = input.was_pressed(name)
            changes = {"pressed": pressed, "repeated": pressed, "released": input.was_released(name)}
            actions.append({"name": name, "value": input.strength(name), **changes, **pointer})
    return [*actions, pointer] if dx or dy else actions


@private
def easings() -> str:
    return " ".join(CURVES)


@private
def animate(
    tweens: Tweens, host: Host, /, finish: Callback | None, node: Node, path: str, target: Any, timing: Any, start: Any
) -> None:
    """`start` is the value of a script's own property, which Lua holds. It is None for any other."""

    def write(now: Any) -> None:
        typed = type(start)(*now) if isinstance(start, tuple) else now
        host.run(b"animate", host.record(node), host.lua.to_lua(path), host.lua.to_lua(typed))

    channel = None
    if start is not None:
        if (kind := _PROPERTY_KINDS.get(type(start))) is None:
            raise JostleError(f'"{path}" is not a number, a vector or a quaternion, so it cannot be animated.')
        begin = read_within(kind, start, path)
        channel = Channel(kind, lambda: begin, write)
    elif path in ("body.linear_damping", "body.angular_damping"):
        channel = damping.channel(node, path.removeprefix("body."), target)
    tweens.start(node, path, target, **timing, finish=finish, channel=channel)

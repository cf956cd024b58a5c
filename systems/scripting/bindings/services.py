"""Input, the game, tweens, sound, drawing and modules."""

from typing import Any

from jostle.components import JostleError, Vec3
from jostle.components.schema.field_types import (
    ROTATION,
    VECTOR,
    Kind,
    Number,
    Vector,
    read_within,
)
from jostle.systems.base.values import Quaternion, Vector4
from jostle.systems.features.input.state import KEYS, Input
from jostle.systems.features.tweens.system import Channel, Tweens
from jostle.systems.scripting.bindings.base import Bindings
from jostle.systems.scripting.runtime import from_lua, text

_PROPERTY_KINDS: dict[type, Kind] = {
    **dict.fromkeys((int, float), Number()),
    Vec3: VECTOR,
    Vector4: Vector(axes="xyzw"),
    Quaternion: ROTATION,
}


class ServiceBindings(Bindings):
    def actions(self) -> Any:
        """What `on_input` hears this step: each action that is held or changed, each such key, and mouse motion."""
        input = self.stage.app[Input]
        stirred = {*input.strengths, *input.pressed, *input.released}
        (x, y), (dx, dy) = input.mouse, input.mouse_delta
        pointer = {"x": x, "y": y, "screen_x": x, "screen_y": y, "dx": dx, "dy": dy, "screen_dx": dx, "screen_dy": dy}
        actions: list[dict[str, Any]] = []
        for name in dict.fromkeys((*input.actions, *KEYS)) if stirred else ():
            if not stirred.isdisjoint(input.keys_of(name)):
                pressed = input.was_pressed(name)
                changes = {"pressed": pressed, "repeated": pressed, "released": input.was_released(name)}
                actions.append({"name": name, "value": input.strength(name), **changes, **pointer})
        return self.host.lua.to_lua([*actions, pointer] if dx or dy else actions)

    def tween(self, ticket: int | None, entity: int, path: bytes, *arguments: Any) -> None:
        target, seconds, easing, delay, playback, *start = map(from_lua, arguments)
        node, host, channel = self.nodes[entity], self.host, None
        if start and start[0] is not None:
            value = start[0]
            if type(value) not in _PROPERTY_KINDS:
                raise JostleError(
                    f'"{text(path)}" is not a number, a vector or a quaternion, so it cannot be animated.'
                )

            def write(now: Any) -> None:
                typed = type(value)(*now) if isinstance(value, tuple) else now
                host.run(b"animate", host.record(node), path, host.lua.to_lua(typed))

            kind = _PROPERTY_KINDS[type(value)]
            begin = read_within(kind, value, text(path))
            channel = Channel(kind, lambda: begin, write)
        self.stage.app[Tweens].start(
            *(node, text(path), target, seconds),
            easing=easing,
            delay=delay,
            playback=playback,
            finish=None
            if ticket is None
            else lambda completed: host.run(b"run_callback" if completed else b"drop", ticket),
            channel=channel,
        )

    def cancel_tweens(self, entity: int, path: bytes | None) -> None:
        self.stage.app[Tweens].cancel(self.nodes[entity], None if path is None else text(path))

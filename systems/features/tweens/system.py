"""Fields that change smoothly over time."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import esper

from jostle.components import FieldError, JostleError
from jostle.components.schema.field_types import (
    ROTATION,
    SCALE,
    VECTOR,
    Choice,
    Integer,
    Kind,
    Number,
    Vector,
    fold,
    read_within,
)
from jostle.components.schema.fields import REQUIRED
from jostle.components.spatial import euler_from_quat, quat_from_euler
from jostle.systems.base import vectors
from jostle.systems.features.tweens.easing import CURVES, EASING
from jostle.systems.world import access
from jostle.systems.world.node import Node
from jostle.systems.world.world import World

PLAYBACK = Choice(*(f"{times}_{way}" for times in ("once", "loop") for way in ("forward", "backward", "pingpong")))
_SECONDS = Number(0)
_POSE_KINDS: dict[str, Kind] = {"position": VECTOR, "rotation": ROTATION, "scale": SCALE}
_EARLY = 1e-9


class Channel(NamedTuple):
    """Reads and writes the value that is tweened."""

    kind: Kind
    read: Callable[[], Any]
    write: Callable[[Any], None]


@dataclass(slots=True)
class _Tween:
    channel: Channel = field(compare=False)
    end: Any
    seconds: float
    easing: str
    playback: str
    elapsed: float
    finish: Callable[[bool], None] | None = field(compare=False)
    start: Any = None


@dataclass(slots=True)
class TweenState:
    order: int
    """Objects advance, and their callbacks come, in the order in which they began to tween."""
    by_path: dict[str, _Tween]


class Tweens(esper.Processor):
    def __init__(self, world: World) -> None:
        self._world, self._destroyed, self._order = world, world.watch("destroyed"), itertools.count()

    def start(
        self,
        node: Node,
        path: str,
        target: Any,
        seconds: float,
        *,
        easing: str = "linear",
        delay: float = 0.0,
        playback: str = "once_forward",
        finish: Callable[[bool], None] | None = None,
        channel: Channel | None = None,
    ) -> None:
        """Replaces any tween of the same path. `finish` is told whether it reached its end."""
        channel = channel or channel_for(node, path)
        if path.startswith("scale"):
            target = _not_zero(target)
        tween = _Tween(
            channel,
            read_within(channel.kind, target, path),
            read_within(_SECONDS, seconds, "seconds"),
            read_within(EASING, easing, "easing"),
            read_within(PLAYBACK, playback, "playback"),
            -read_within(_SECONDS, delay, "delay"),
            finish,
        )
        self.cancel(node, path)
        state = node.get_state(TweenState) or node.set_state(TweenState(next(self._order), {}))
        state.by_path[fold(path)] = tween

    def cancel(self, node: Node, path: str | None = None) -> None:
        """Cancelling "position" also cancels "position.x"."""
        for key in list(_tweens_of(node)):
            if path is None or f"{key}.".startswith(f"{fold(path)}."):
                self._end(node, key, completed=False)

    def process(self, dt: float) -> None:
        for node in self._destroyed.drain():
            self.cancel(node)
        for node, state in sorted(self._world.each(TweenState), key=lambda entry: entry[1].order):
            for key, tween in list(state.by_path.items()) if node.active else ():
                if state.by_path.get(key) is tween:
                    self._advance(node, key, tween, dt)

    def _advance(self, node: Node, key: str, tween: _Tween, dt: float) -> None:
        tween.elapsed += dt
        if tween.elapsed < _EARLY:
            return
        progress = tween.elapsed / tween.seconds if tween.seconds > _EARLY else 1.0
        looping, done = tween.playback.startswith("loop"), progress >= 1 - _EARLY
        progress = progress % 1 if looping else 1.0 if done else progress
        if tween.playback.endswith("pingpong"):
            progress = 1 - abs(2 * progress - 1)
        elif tween.playback.endswith("backward"):
            progress = 1 - progress
        try:
            if tween.start is None:
                tween.start = tween.channel.read()
            start = tween.end if tween.start is None else tween.start
            tween.channel.write(_blend(tween.channel.kind, start, tween.end, CURVES[tween.easing](progress)))
        except JostleError as error:
            self._world.journal.warn(f'A tween of "{node.id}" was stopped. {error}')
            self._end(node, key, completed=False)
        else:
            if done and not looping:
                self._end(node, key, completed=True)

    def _end(self, node: Node, key: str, *, completed: bool) -> None:
        tweens = _tweens_of(node)
        tween = tweens.pop(key, None)
        if not tweens:
            node.drop_state(TweenState)
        if tween and tween.finish:
            tween.finish(completed)


def _tweens_of(node: Node) -> dict[str, _Tween]:
    return state.by_path if (state := node.get_state(TweenState)) else {}


def channel_for(node: Node, path: str) -> Channel:
    """For "position", "rotation", "euler", "scale" or "component.field", with ".x" and the like for one part."""
    whole_path, _, last = path.rpartition(".")
    if len(last) == 1 and (whole_path in (*_POSE_KINDS, "euler") or "." in whole_path):
        whole = channel_for(node, whole_path)
        if not isinstance(whole.kind, Vector) or last not in whole.kind.axes:
            raise FieldError(f'has no part "{last}" to tween.', whole_path)
        index = whole.kind.axes.index(last)

        def write_part(part: float) -> None:
            value = list(whole.read() or (1.0, 1.0, 1.0))
            value[index] = part
            whole.write(tuple(value))

        return Channel(whole.kind.part, lambda: (whole.read() or (1.0, 1.0, 1.0))[index], write_part)
    if path in _POSE_KINDS:
        return Channel(_POSE_KINDS[path], lambda: node.read_live(path), lambda value: node.write_live(path, value))
    if path == "euler":
        return Channel(
            VECTOR,
            lambda: euler_from_quat(node.read_live("rotation")),
            lambda value: node.write_live("rotation", quat_from_euler(value)),
        )
    component, _, name = path.partition(".")
    if not name:
        raise FieldError('cannot be tweened. Use position, rotation, euler, scale or "component.field".', path)
    kind = access.get_field(node, component, name)[1]
    if not (isinstance(kind, Number | Vector) or kind is ROTATION):
        raise FieldError("is not a number, a vector or a colour, so it cannot be tweened.", path)
    declared = node.world.catalog.declared[node.world.catalog.key_for(component)].fields.get(name)
    default = declared.default if declared and declared.default is not REQUIRED else None

    def read() -> Any:
        value = access.get_field(node, component, name)[0]
        return default if value is None else value

    return Channel(kind, read, lambda value: access.set_field(node, component, name, value))


def _not_zero(scale: Any) -> Any:
    """Shrinking to nothing is a common wish, and the least scale looks the same."""
    if isinstance(scale, list | tuple):
        return [_not_zero(part) for part in scale]
    return SCALE.part.low if type(scale) in (int, float) and scale == 0 else scale


def _blend(kind: Kind, start: Any, end: Any, amount: float) -> Any:
    if kind is ROTATION:
        return vectors.slerp(start, end, amount)
    if isinstance(kind, Vector):
        return tuple(_blend(kind.part, first, last, amount) for first, last in zip(start, end, strict=True))
    value = start * (1 - amount) + end * amount
    if isinstance(kind, Number):
        # Some curves overshoot.
        value = min(max(value, kind.low), kind.high)
    return round(value) if isinstance(kind, Integer) else value

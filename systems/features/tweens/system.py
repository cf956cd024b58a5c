"""Fields that change smoothly over time."""

import itertools
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import esper
import numpy as np

from jostle.components import FieldError, JostleError
from jostle.components.schema.field_types import (
    ROTATION,
    SCALE,
    VECTOR,
    Choice,
    Integer,
    Kind,
    ListOf,
    Number,
    Spin,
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
_WAYS = {word: (word.startswith("loop"), word.partition("_")[2]) for word in PLAYBACK.words}
_SECONDS = Number(0)
_EULER = Spin()
_POSE_KINDS: dict[str, Kind] = {"position": VECTOR, "rotation": ROTATION, "scale": SCALE}
_PARTS_OF = {**{name: name for name in (*_POSE_KINDS, "transform")}, "euler": "rotation"}
"""What a path writes, by its first word."""
_EARLY = 1e-9
_WHOLE = -1


class Channel(NamedTuple):
    """Reads and writes the value that is tweened."""

    kind: Kind
    read: Callable[[], Any]
    write: Callable[[Any], None]
    in_bulk: tuple[str, int] | None = None
    """For a part of the transform, which is written for all objects at once: its name, and the axis or _WHOLE."""
    widened: Callable[[Any], Any] = Kind().widened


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
    while_paused: bool = False


@dataclass(slots=True)
class TweenState:
    order: int
    """Objects advance, and their callbacks come, in the order in which they began to tween."""
    by_path: dict[str, _Tween]


class Tweens(esper.Processor):
    def __init__(self, world: World) -> None:
        self._world, self._destroyed, self._order = world, world.watch("destroyed"), itertools.count()
        self._batches: dict[tuple[str, int], dict[int, Any]] = defaultdict(dict)
        """By `Channel.in_bulk` and slot: the values that wait to be written."""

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
        while_paused: bool = False,
    ) -> None:
        """Replaces any tween of the same path. `finish` is told whether it reached its end."""
        channel = channel or channel_for(node, path, wide=not isinstance(target, int | float))
        if path.startswith("scale"):
            target = _not_zero(target)
        tween = _Tween(
            channel,
            read_within(channel.kind, channel.widened(target), path),
            read_within(_SECONDS, seconds, "seconds"),
            read_within(EASING, easing, "easing"),
            read_within(PLAYBACK, playback, "playback"),
            -read_within(_SECONDS, delay, "delay"),
            finish,
            while_paused=while_paused,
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
        self._world.settle()
        for node, state in sorted(self._world.each(TweenState), key=lambda entry: entry[1].order):
            for key, tween in list(state.by_path.items()) if node.active else ():
                if state.by_path.get(key) is tween and (dt or tween.while_paused):
                    self._advance(node, key, tween, dt or self._world.dt)
        self._write_batches()

    def _advance(self, node: Node, key: str, tween: _Tween, dt: float) -> None:
        elapsed = tween.elapsed = tween.elapsed + dt
        if elapsed < _EARLY:
            return
        progress = elapsed / tween.seconds if tween.seconds > _EARLY else 1.0
        looping, way = _WAYS[tween.playback]
        done = not looping and progress >= 1 - _EARLY
        progress = progress % 1 if looping else 1.0 if done else progress
        if way != "forward":
            progress = 1 - abs(2 * progress - 1) if way == "pingpong" else 1 - progress
        kind, read, write, in_bulk, _ = tween.channel
        # A child that moves freely is placed by where its parent is at that moment.
        if node.parent is not None and self._world.state.free_moving[node.slot]:
            in_bulk = None
            self._write_batches()
        elif tween.start is None or in_bulk is None:
            name = _PARTS_OF.get(key.partition(".")[0], "")
            if name == "transform" or node.slot in self._batches.get((name, _WHOLE), ()):
                self._write_batches()
        try:
            if tween.start is None:
                tween.start = read()
            start = tween.end if tween.start is None else tween.start
            value = _blend(kind, start, tween.end, CURVES[tween.easing](progress))
            if in_bulk is None:
                write(value)
            else:
                self._batches[in_bulk][node.slot] = quat_from_euler(value) if key == "euler" else value
        except JostleError as error:
            self._world.journal.warn(f'A tween of "{node.id}" was stopped. {error}')
            self._end(node, key, completed=False)
        else:
            if done:
                self._end(node, key, completed=True)

    def _write_batches(self) -> None:
        """Whole vectors go first, because starting a tween of one cancels those of its axes."""
        hierarchy = self._world.hierarchy
        for (name, axis), batch in sorted(self._batches.items()):
            slots, values = np.fromiter(batch, np.intp, len(batch)), np.array(list(batch.values()), float)
            if axis != _WHOLE:
                parts, values = values, hierarchy.read_many(name, slots)
                values[:, axis] = parts
            hierarchy.set_many({name: (slots, values)})
        self._batches.clear()

    def _end(self, node: Node, key: str, *, completed: bool) -> None:
        tweens = _tweens_of(node)
        tween = tweens.pop(key, None)
        if not tweens:
            node.drop_state(TweenState)
        if tween and tween.finish:
            self._write_batches()
            tween.finish(completed)
            self._world.settle()


def _tweens_of(node: Node) -> dict[str, _Tween]:
    return state.by_path if (state := node.get_state(TweenState)) else {}


def channel_for(node: Node, path: str, *, wide: bool = True) -> Channel:
    """For "position", "rotation", "euler", "scale" or "component.field", with ".x" and the like for one part.

    A field that takes a number or a pair is tweened as a pair, if it holds one or `wide` is set.
    """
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

        in_bulk = (whole_path, index) if whole_path in _POSE_KINDS and whole.in_bulk else None
        return Channel(whole.kind.part, lambda: (whole.read() or (1.0, 1.0, 1.0))[index], write_part, in_bulk)
    # An attachment's offset is in no column, so it is written by itself.
    in_column = node.world.offset_of(node) is None
    if path in _POSE_KINDS:
        return Channel(
            _POSE_KINDS[path],
            lambda: _as_written(node, path),
            lambda value: node.write_live(path, value),
            (path, _WHOLE) if in_column else None,
        )
    if path == "euler":
        return Channel(
            _EULER,
            lambda: euler_from_quat(_as_written(node, "rotation")),
            lambda value: node.write_live("rotation", quat_from_euler(value)),
            ("rotation", _WHOLE) if in_column else None,
        )
    component, _, name = path.partition(".")
    if not name:
        raise FieldError('cannot be tweened. Use position, rotation, euler, scale or "component.field".', path)
    now, forms = access.get_field(node, component, name)
    widened = (forms if forms and (wide or isinstance(now, tuple)) and now is not None else Kind()).widened
    kind = forms and forms.form_of(widened(now))
    if isinstance(kind, ListOf) and kind is not forms:
        raise FieldError("now holds a list, which cannot be tweened. Set it to one value first.", path)
    if not (isinstance(kind, Number | Vector) or kind is ROTATION):
        raise FieldError("is not a number, a vector or a colour, so it cannot be tweened.", path)
    declared = node.world.catalog.declared[node.world.catalog.key_for(component)].fields.get(name)
    default = declared.default if declared and declared.default is not REQUIRED else None

    def read() -> Any:
        value = access.get_field(node, component, name)[0]
        value = widened(default if value is None else value)
        # During a delay, a number may have become a range.
        return value if forms and forms.form_of(value) is kind else None

    return Channel(kind, read, lambda value: access.set_field(node, component, name, value), widened=widened)


def _as_written(node: Node, name: str) -> Any:
    """An attachment's pose is set from the node that it follows, but reads from its parent."""
    if name != "scale" and (offset := node.world.offset_of(node)):
        return offset[:3] if name == "position" else offset[3:]
    return node.read_live(name)


def _not_zero(scale: Any) -> Any:
    """Shrinking to nothing is a common wish, and the least scale looks the same."""
    if isinstance(scale, list | tuple):
        return [_not_zero(part) for part in scale]
    return SCALE.part.low if type(scale) in (int, float) and scale == 0 else scale


def _blend(kind: Kind, start: Any, end: Any, amount: float) -> Any:
    if kind is ROTATION:
        return vectors.slerp(start, end, amount)
    rest = 1 - amount
    # Some curves overshoot.
    if isinstance(kind, Vector):
        low, high = kind.part.low, kind.part.high
        parts = tuple([first * rest + last * amount for first, last in zip(start, end, strict=True)])
        return parts if low <= min(parts) and max(parts) <= high else tuple(min(max(part, low), high) for part in parts)
    value = start * rest + end * amount
    if isinstance(kind, Number) and not kind.low <= value <= kind.high:
        value = min(max(value, kind.low), kind.high)
    return round(value) if isinstance(kind, Integer) else value

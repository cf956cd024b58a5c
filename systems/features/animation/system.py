"""Which clip each object plays, and how far it has got. What a clip shows is up to the feature that supplies it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import esper
import numpy as np

from jostle.components import FieldError, JostleError
from jostle.components.schema.field_types import suggest
from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.scripting.system import Scripting
from jostle.systems.world.app import App, Stateful
from jostle.systems.world.node import Node
from jostle.systems.world.report import ReportFields

ROUNDING = 1e-9
"""Seconds that a sum of steps may fall short by."""
_MOST_LISTED = 40
_SERIAL = r"#\d+"
"""Without it, all the instances of a prefab share one warning."""


class Clip(NamedTuple):
    duration: float
    loop: bool = True


class ClipSource(NamedTuple):
    """A component that has clips. Its `animation` field names the one that plays, and follows `playAnimation`.

    Its `speed` and `loop` fields, if it has them, are the defaults of those options.
    """

    component: Any
    """The class."""
    clips: Callable[[Any], Mapping[str, Clip]]
    """Of one such component, by name. It is called often, so cache it. It may raise for a broken file."""
    blend: float = 0.0
    """The default of that option."""


@dataclass
class Playback:
    """The names. The numbers are in columns."""

    clip: str | None = None
    """It stays after a stop, since its frame is held."""
    previous: str | None = None
    """The clip that is fading out."""
    fields: tuple[Any, ...] = (None, None, None)
    """The component's `animation`, `loop` and `speed` when they were last taken in."""


class Sample(NamedTuple):
    time: Array
    """Seconds into the clip, from 0 to its duration."""
    previous_time: Array
    weight: Array
    """Of the clip. The previous one has the rest."""


class Animations(esper.Processor, Stateful):
    def __init__(self, app: App) -> None:
        self._app, self._world = app, app.world
        self._sources: list[ClipSource] = []
        self._changed = app.world.watch()
        self._doubtful: dict[Node, None] = {}
        """Their animation is not among their clips, which the rest of the step may yet put right."""
        column = partial(app.world.state.column, self)
        # Each pair is for the clip, then the previous clip. A loop's time keeps growing, and is wrapped when read.
        self._clip_time: Array = column("_clip_time", 2, state=True)
        self._clip_speed: Array = column("_clip_speed", 2, state=True)
        self._clip_duration: Array = column("_clip_duration", 2, state=True)
        self._clip_loops: Mask = column("_clip_loops", 2, dtype=bool, state=True)
        self._clip_fade: Array = column("_clip_fade", 2, state=True)
        """The previous clip's weight, and how much of it goes in a second."""
        self._clip_playing: Mask = column("_clip_playing", dtype=bool, state=True)
        self._active: Mask = column("_active", dtype=bool)
        self._before: Array = column("_before", 3)
        """Both times and the previous clip's weight, one step ago."""
        app.world.after_batch.append(self.refresh)

    def add_source(self, source: ClipSource) -> None:
        key = source.component.key
        self._sources.append(source)
        self._world.watch(key, into=self._changed)
        self._world.checks.setdefault(key, []).append(partial(self._check, source))
        self._app.add(ReportFields(key, partial(self._describe, source)))

    def process(self, dt: float) -> None:
        self.refresh()
        if not self._world.ecs.holders.get(Playback):
            return
        count = self._world.state.count
        times, speeds, fades = self._clip_time[:count], self._clip_speed[:count], self._clip_fade[:count]
        self._before[:count, :2], self._before[:count, 2] = times, fades[:, 0]
        steps = self._active[:count] * dt
        times += speeds * steps[:, None]
        fades[:, 0] = np.maximum(fades[:, 0] - fades[:, 1] * steps, 0.0)
        slots = (self._clip_playing[:count] & self._active[:count] & ~self._clip_loops[:count, 0]).nonzero()[0]
        if len(slots):
            time, speed = times[slots, 0], speeds[slots, 0]
            ended = np.where(speed < 0, time <= ROUNDING, time >= self._clip_duration[slots, 0] - ROUNDING)
            self._end(slots[ended & (speed != 0)])

    def play(
        self,
        node: Node,
        name: str,
        *,
        loop: bool | None = None,
        speed: float | None = None,
        blend: float | None = None,
        restart: bool | None = None,
    ) -> None:
        self.refresh()
        source, component = self._required(node)
        if (clips := self._clips(node, source, component)) is None:
            return
        if name not in clips:
            raise JostleError(f'"{node.id}" has no animation "{name[:60]}". {_remedy(name, clips)}')
        restart = name != component.animation or (not self._clip_playing[node.slot] if restart is None else restart)
        component.animation = name
        playback = node.state(Playback)
        playback.fields = _fields_of(component)
        if restart:
            self._switch(node, playback, name, source.blend if blend is None else blend)
        self._configure(node, component, clips[name], loop, speed, rewind=restart)

    def stop(self, node: Node) -> None:
        self._required(node)[1].animation = None
        self.refresh()

    def clear(self, node: Node) -> None:
        """Stops, and lets go of the held frame too."""
        self.stop(node)
        self._forget(node)

    def names(self, node: Node) -> list[str]:
        found = self._source_of(node)
        return list((found and self._clips(node, *found)) or ())

    def playback(self, node: Node) -> Playback | None:
        """None if no clip has played. A change of its names always comes with a change to the component."""
        self.refresh()
        return node.get_state(Playback)

    def sample(self, slots: Slots, time: float | None = None) -> Sample:
        """As things were at a `time` within the last step, such as the interpolator's; by default, now."""
        self.refresh()
        times, fade, durations = self._clip_time[slots], self._clip_fade[slots, 0], self._clip_duration[slots]
        if time is not None and (back := min((self._world.time - time) / self._world.dt, 1.0)) > 0:
            before = self._before[slots]
            times, fade = times + (before[:, :2] - times) * back, fade + (before[:, 2] - fade) * back
        times = _within(times, durations, self._clip_loops[slots])
        return Sample(times[:, 0], times[:, 1], 1 - fade)

    def times(self, slots: Slots) -> Array:
        """The `time` of a sample, at less cost."""
        self.refresh()
        return _within(self._clip_time[slots, 0], self._clip_duration[slots, 0], self._clip_loops[slots, 0])

    def time_of(self, node: Node) -> float:
        time, duration = self._clip_time.item(node.slot, 0), self._clip_duration.item(node.slot, 0)
        if self._clip_loops.item(node.slot, 0):
            time = (time + ROUNDING) % max(duration, ROUNDING) - ROUNDING
        return float(min(max(time, 0.0), duration))

    def hashed_state(self) -> object:
        self.refresh()
        return None

    def refresh(self) -> None:
        for node in self._changed.drain() if self._changed else ():
            if node.alive:
                self._take_in(node)

    def end_step(self, dt: float) -> None:
        """No edit may wait past its step, where drawing would take it in sooner than a headless run."""
        self.refresh()
        while self._doubtful:
            node = self._doubtful.popitem()[0]
            if node.alive and (found := self._source_of(node)) and (name := found[1].animation):
                clips = self._clips(node, *found)
                if clips is not None and name not in clips:
                    self._world.journal.warn(f'"{node.id}" has no animation "{name}". {_remedy(name, clips)}')

    def _take_in(self, node: Node) -> None:
        self._active[node.slot] = node.active
        found, playback = self._source_of(node), node.get_state(Playback)
        if found is None or (playback is None and found[1].animation is None):
            self._forget(node)
            return
        source, component = found
        clips, playback = _clips_or_none(source, component), node.state(Playback)
        name, fields = component.animation or playback.clip, _fields_of(component)
        if clips is None or name is None or name not in clips:
            self._doubtful[node] = None
            self._forget(node)
            return
        slot, before, playback.fields = node.slot, playback.fields, fields
        if component.animation is None:
            self._clip_playing[slot], self._clip_speed[slot], self._clip_fade[slot, 1] = False, 0.0, 0.0
        elif name != before[0]:
            self._switch(node, playback, name, source.blend)
            self._configure(node, component, clips[name], None, None, rewind=True)
        elif fields != before:
            loop = bool(self._clip_loops[slot, 0]) if fields[1] == before[1] else None
            speed = float(self._clip_speed[slot, 0]) if fields[2] == before[2] else None
            self._configure(node, component, clips[name], loop, speed, rewind=False)
        # Its file may have been saved.
        self._clip_duration[slot, 0] = clips[name].duration
        if playback.previous not in clips:
            playback.previous, self._clip_fade[slot], self._before[slot, 2] = None, 0.0, 0.0

    def _switch(self, node: Node, playback: Playback, name: str, blend: float) -> None:
        slot, fade = node.slot, float(self._clip_fade[node.slot, 0])
        returning = name == playback.previous and fade > 0
        # Only two clips mix. When a fade is cut short, the one that shows more goes on to fade out.
        if returning or fade <= 0.5:
            playback.previous = playback.clip
            for column in (self._clip_time, self._clip_speed, self._clip_duration, self._clip_loops):
                column[slot, 1] = column[slot, 0]
        if blend and playback.previous is not None:
            self._clip_fade[slot] = (1 - fade if returning else 1.0, 1 / blend)
        else:
            playback.previous, self._clip_fade[slot] = None, 0.0
        playback.clip = name
        self._world.notify(node, self._required(node)[0].component.key)

    def _configure(
        self, node: Node, component: Any, clip: Clip, loop: bool | None, speed: float | None, *, rewind: bool
    ) -> None:
        slot = node.slot
        loop = getattr(component, "loop", clip.loop) if loop is None else loop
        speed = getattr(component, "speed", 1.0) if speed is None else speed
        if not rewind and (loop, speed) == (self._clip_loops[slot, 0], self._clip_speed[slot, 0]):
            return
        if rewind or loop != self._clip_loops[slot, 0] or not self._clip_playing[slot]:
            start = clip.duration if speed < 0 and not loop else 0.0
            self._clip_time[slot, 0] = start if rewind else self.time_of(node)
            self._before[slot] = (*self._clip_time[slot], self._clip_fade[slot, 0])
        time = self._clip_time[slot, 0]
        self._clip_playing[slot] |= rewind or loop or (time if speed < 0 else clip.duration - time) > ROUNDING
        self._clip_loops[slot, 0], self._clip_duration[slot, 0] = loop, clip.duration
        self._clip_speed[slot, 0] = speed
        self._world.notify(node, "cache")

    def _end(self, slots: Slots) -> None:
        self._clip_playing[slots] = False
        nodes = sorted(map(self._world.node_at, slots.tolist()), key=lambda node: node.entity)
        self._world.notify_all(nodes, "cache")
        for node, name in [(node, node.state(Playback).clip) for node in nodes]:
            self._app[Scripting].call(node, "onAnimationEnd", name)

    def _forget(self, node: Node) -> None:
        if node.get_state(Playback):
            node.drop_state(Playback)
            for column in (self._clip_time, self._clip_speed, self._clip_duration, self._clip_loops, self._clip_fade):
                column[node.slot] = 0
            self._clip_playing[node.slot], self._before[node.slot] = False, 0.0

    def _source_of(self, node: Node) -> tuple[ClipSource, Any] | None:
        for source in self._sources:
            if (component := node.get(source.component)) is not None:
                return source, component
        return None

    def _required(self, node: Node) -> tuple[ClipSource, Any]:
        if found := self._source_of(node):
            return found
        child = next(filter(self._source_of, node.children), None)
        remedy = f'Call this on its child "{child.id}".' if child else "Give it a sprite or a model."
        raise JostleError(f'"{node.id}" has nothing to animate. {remedy}')

    def _clips(self, node: Node, source: ClipSource, component: Any) -> Mapping[str, Clip] | None:
        try:
            return source.clips(component)
        except JostleError as error:
            self._world.journal.warn(f'"{re.sub(_SERIAL, "", node.id)}" is not animated. {error}')
            return None

    def _check(self, source: ClipSource, component: Any, node: Node | None) -> None:
        """A name that was right before its file changed only gets a warning, so that the two can change in turn."""
        name = component.animation
        if name is None or (node and name == getattr(node.get(source.component), "animation", None)):
            return
        if (clips := _clips_or_none(source, component)) is not None:
            check_clip(name, clips)

    def _describe(self, source: ClipSource, node: Node) -> dict[str, str]:
        name = getattr(node.get(source.component), "animation", None)
        return {"animation": name} if name else {}


def check_clip(name: str | None, clips: Mapping[str, Clip]) -> None:
    if name is not None and name not in clips:
        raise FieldError(f'there is no animation "{name[:60]}". {_remedy(name, clips)}', "animation")


def _clips_or_none(source: ClipSource, component: Any) -> Mapping[str, Clip] | None:
    try:
        return source.clips(component)
    except JostleError:
        return None


def _fields_of(component: Any) -> tuple[Any, ...]:
    return component.animation, getattr(component, "loop", None), getattr(component, "speed", None)


def _within(times: Array, durations: Array, loops: Mask) -> Array:
    wrapped = np.mod(times + ROUNDING, np.maximum(durations, ROUNDING)) - ROUNDING
    within: Array = np.clip(np.where(loops, wrapped, times), 0.0, durations)
    return within


def _remedy(name: str, clips: Mapping[str, Clip]) -> str:
    if not clips:
        return "It has none."
    hint, names = suggest(name, clips), list(clips)
    listed = ", ".join(names[:_MOST_LISTED]) + ", ..." * (len(names) > _MOST_LISTED)
    return f"{hint + ' ' if hint.endswith('?') else ''}Its animations are: {listed}."

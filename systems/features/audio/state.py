"""What is playing. It advances with the steps and never asks a device, so it is the same in every kind of run."""

import math
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from jostle.components import FieldError, JostleError
from jostle.components.limits import MAX_BUSES, MAX_VOICES
from jostle.components.schema.field_types import FilePath, Integer, Number
from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.base.files import GameFolder, check_file
from jostle.systems.base.journal import Journal
from jostle.systems.base.viewpoint import View
from jostle.systems.rendering.optional_files import load_or_error
from jostle.systems.world.app import Stateful
from jostle.systems.world.node import Node

SOUND_FILE = FilePath(".wav", ".ogg", ".mp3", ".flac")
VOLUME, PITCH, FADE, RANGE = Number(0, 100), Number(0.01, 100), Number(0, 1e6), Number(1e-3, 1e9)
_USUAL_RANGE, _RANGE_IN_VIEWS = 50, 5
"""In metres, and in half heights of an orthographic view. The greater counts."""
_SAME_AT_ONCE = 3
"""More copies of one sound, started together, are only louder."""
_RELOAD_EVERY = 30
"""Steps between looks at the files of loops."""
_ROUNDING = 1e-9
"""Seconds that a sum of steps may fall short by."""


class _Handle(Integer):
    def read(self, value: object) -> int:
        if isinstance(value, str):
            raise FieldError(f'got "{value[:40]}", but needs the handle that play gave. Keep what play returns.')
        return super().read(value)


HANDLE = _Handle(0, 2**63 - 1)


class Cue(NamedTuple):
    """What a mixer is told of one voice, for one step."""

    handle: int
    file: Path
    version: object
    loop: bool
    position: float
    """Seconds into the file."""
    pitch: float
    gains: tuple[float, float]
    mono: bool
    last: bool
    """It reaches its end in this step. A voice whose cues cease without this has been stopped."""


AudioOutput = Callable[[list[Cue], float], None]
"""Takes each step's cues, and its length in seconds."""


@dataclass
class Ramp:
    value: float
    target: float = 0.0
    seconds: float = 0.0

    def move(self, target: float, seconds: float) -> None:
        self.target, self.seconds = target, seconds
        if not seconds:
            self.value = target

    def advance(self, dt: float) -> None:
        if self.seconds > dt + _ROUNDING:
            self.value += (self.target - self.value) * dt / self.seconds
            self.seconds -= dt
        elif self.seconds:
            self.move(self.target, 0.0)


@dataclass
class Voice:
    file: Path
    version: object
    duration: float
    loop: bool
    bus: str
    volume: Ramp
    pitch: Ramp
    point: Vec | None
    follows: Node | None
    range: float
    fits_view: bool
    position: float = 0.0
    fade_out: Ramp | None = None


class Audio(Stateful):
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.voices: dict[int, Voice] = {}
        """By handle, oldest first."""
        self._buses: dict[str, Ramp] = {name: Ramp(1.0) for name in ("master", "music", "sfx")}
        self._handles = self._steps = 0
        self.busy = False
        """Until a sound is played or a volume is set, there is nothing to advance."""
        self._started: list[Path] = []
        """In this step."""

    def play(
        self,
        folder: GameFolder,
        path: str,
        caller: str | None,
        *,
        volume: float,
        pitch: float,
        loop: bool,
        at: Node | Vec | None,
        range: float | None,
        bus: str,
        fade: float,
        scale: float,
    ) -> int:
        """`caller` is the id of the object that asks, and `scale` the metres in a unit."""
        from jostle.systems.features.audio.decoding import load

        file = folder.names.get(path) or folder.use(path)
        self._bus(bus)
        if at is None and range is not None:
            self._journal.warn(f'"{path}" is played with a range but no at, so it is heard everywhere. Add at.')
        self._handles += 1
        if not loop and self._started.count(file) >= _SAME_AT_ONCE:
            return self._handles
        try:
            version = _version_of(file)
            clip = load(file, version)
        except JostleError as error:
            cause = error if os.path.exists(file) else load_or_error(folder, path)
            self._journal.warn(f'{_name_of(caller)} cannot play "{path}": {cause}')
            return self._handles
        if len(self.voices) >= MAX_VOICES:
            # Music and loops outlast effects.
            del self.voices[min(self.voices, key=lambda key: (self.voices[key].bus == "music", self.voices[key].loop))]
        if not loop:
            self._started.append(file)
        point, follows = (at.pose[:3], at) if isinstance(at, Node) else (at, None)
        reach = (_USUAL_RANGE / scale, True) if range is None else (range, False)
        voice = Voice(file, version, clip.frames / clip.rate, loop, bus, Ramp(0.0), Ramp(pitch), point, follows, *reach)
        voice.volume.move(volume, fade)
        self.voices[self._handles] = voice
        return self._handles

    def set(self, handle: int, volume: float | None, pitch: float | None, fade: float) -> None:
        if volume is None and pitch is None:
            self._journal.warn("audio.set got no volume or pitch, so it does nothing. Give one, or use audio.stop.")
        if voice := self.voices.get(handle):
            for ramp, target in ((voice.volume, volume), (voice.pitch, pitch)):
                if target is not None:
                    ramp.move(target, fade)

    def set_volume(self, bus: str, volume: float, fade: float) -> None:
        self._bus(bus).move(volume, fade)

    def stop(self, handle: int | None = None, fade: float = 0.0) -> None:
        for key in list(self.voices) if handle is None else self.voices.keys() & {handle}:
            if not fade:
                del self.voices[key]
            elif self.voices[key].fade_out is None:
                self.voices[key].fade_out = Ramp(1.0, 0.0, fade)
        if handle is None:
            self._started.clear()

    def advance(self, dt: float, view: Callable[[], View], outputs: list[AudioOutput]) -> None:
        """Ends a step. The camera is asked for its view only if something listens."""
        cues = []
        self._steps += 1
        if outputs and self._steps % _RELOAD_EVERY == 0:
            self._reload_loops()
        self._started.clear()
        for handle, voice in list(self.voices.items()):
            if voice.follows is not None and voice.follows.alive:
                voice.point = voice.follows.pose[:3]
            elif voice.follows is not None and voice.loop:
                del self.voices[handle]
                continue
            pitch, start = voice.pitch.value, voice.position
            voice.position += dt * pitch
            last = not voice.loop and voice.position >= voice.duration - _ROUNDING
            if outputs:
                gains, mono = self._gains(voice, view), voice.point is not None
                start %= voice.duration
                cues.append(Cue(handle, voice.file, voice.version, voice.loop, start, pitch, gains, mono, last))
            for ramp in filter(None, (voice.volume, voice.pitch, voice.fade_out)):
                ramp.advance(dt)
            if last or (voice.fade_out and not voice.fade_out.seconds):
                del self.voices[handle]
        for bus in self._buses.values():
            bus.advance(dt)
        for output in outputs:
            output(cues, dt)

    def hashed_state(self) -> object:
        """What decides when each voice ends."""
        return [
            (key, each.follows if each.loop else each.duration, each.bus, each.position, each.pitch, each.fade_out)
            for key, each in self.voices.items()
        ]

    def _reload_loops(self) -> None:
        """No script can tell how long a loop is, so this changes only what is heard."""
        for voice in (voice for voice in self.voices.values() if voice.loop):
            from jostle.systems.features.audio.decoding import load

            try:
                if (version := _version_of(voice.file)) != voice.version:
                    clip = load(voice.file, version)
                    voice.version, voice.duration = version, clip.frames / clip.rate
            except JostleError as error:
                self._journal.warn(f'"{voice.file.name}" plays on as it was, because {error}')

    def _bus(self, name: str) -> Ramp:
        self.busy = True
        if name not in self._buses and len(self._buses) >= MAX_BUSES:
            raise JostleError(f'A game has at most {MAX_BUSES} buses, and "{name}" would be one more. Share one.')
        if name not in self._buses and (meant := next((bus for bus in self._buses if _is_slip(name, bus)), None)):
            self._journal.warn(f'"{name}" is a new bus, with a volume of its own. Did you mean "{meant}"?')
        return self._buses.setdefault(name, Ramp(1.0))

    def _gains(self, voice: Voice, view: Callable[[], View]) -> tuple[float, float]:
        gain = voice.volume.value * (voice.fade_out.value if voice.fade_out else 1.0)
        gain *= math.prod(self._buses[name].value for name in {voice.bus, "master"})
        left, right = (1.0, 1.0) if voice.point is None else _heard_from(view(), voice.point, voice)
        return gain * left, gain * right


def _is_slip(name: str, known: str) -> bool:
    """Whether it differs in case, or by about one letter. Buses that differ in a number are meant to."""
    if len(name) > 40 or (name != known and re.sub(r"\d", "", name) == re.sub(r"\d", "", known)):
        return False
    name, known = name.lower(), known.lower()
    shared = sum(block.size for block in SequenceMatcher(None, name, known).get_matching_blocks())
    return shared >= max(len(name) - 1, len(known) - 1, 2)


def _heard_from(view: View, point: Vec, voice: Voice) -> tuple[float, float]:
    """The gain in each ear. An orthographic camera's depth means nothing, so there it is left out."""
    x, y, z = vectors.unrotate(view.rotation, vectors.sub(point, view.position))
    distance = math.hypot(x, y) if view.half_height else math.hypot(x, y, z)
    # Close by, a small move must not throw the sound from one ear to the other.
    pan = x / (math.hypot(distance, view.half_height) if view.half_height else max(distance, 1.0))
    range = max(voice.range, _RANGE_IN_VIEWS * (view.half_height or 0.0) * voice.fits_view)
    gain = max(1 - distance / range, 0.0)
    return gain * min(max(1 - pan, 0.0), 1.0), gain * min(max(1 + pan, 0.0), 1.0)


def _name_of(caller: str | None) -> str:
    """All the instances of a prefab share one name, and so one warning."""
    return "The game" if caller is None else 'Object "{}"'.format(re.sub(r"#\d+", "", caller))


def _version_of(file: Path) -> object:
    try:
        status = file.stat()
    except OSError:
        raise JostleError("the file is gone. Put it back.") from None
    check_file(file, file.name)
    return status.st_mtime_ns, status.st_size

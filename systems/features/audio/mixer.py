"""Turns cues into samples. The speaker and `--audio` use this one mixer."""

import io
import wave
from contextlib import suppress
from pathlib import Path

import numpy as np

from jostle.components import JostleError
from jostle.components.limits import MAX_RECORDED_SECONDS
from jostle.systems.base.files import write_atomically
from jostle.systems.base.journal import Journal
from jostle.systems.features.audio.decoding import Samples, load
from jostle.systems.features.audio.state import Cue

RATE = 44_100
_RAMP = RATE // 60
"""A change of gain is spread over at most this many frames, because a jump would click."""


class _Channel:
    def __init__(self, cue: Cue) -> None:
        self.cue, self.stopped, self.done = cue, False, False
        self._clip = load(cue.file, cue.version)
        self._chunks = self._clip.chunks(cue.loop)
        self._buffer: Samples = np.zeros((0, 2), np.float32)
        self._passed = 0
        """How many of the clip's frames came before the buffer."""
        self._cursor = cue.position * self._clip.rate
        """In frames, from the start of the buffer."""
        self._gains = cue.gains
        self._fill(self._cursor)

    def render(self, count: int) -> Samples:
        cue, stopped = self.cue, self.stopped
        speed = cue.pitch * self._clip.rate / RATE
        self._fill(self._cursor + count * speed)
        places = self._cursor + np.arange(count) * speed
        whole = places.astype(np.intp)
        samples = self._buffer.take(whole, axis=0)
        samples += (self._buffer.take(whole + 1, axis=0) - samples) * (places - whole).astype(np.float32)[:, None]
        if cue.mono:
            samples[:] = (samples[:, :1] + samples[:, 1:]) / 2
        before, self._gains = self._gains, (0.0, 0.0) if stopped else cue.gains
        gains = np.array(self._gains, np.float32)
        if before != self._gains:
            gains = before + (gains - before) * np.minimum(np.arange(count) / min(count, _RAMP), 1)[:, None]
        samples *= gains
        self._cursor += count * speed
        self.done = stopped or (not cue.loop and self._passed + self._cursor >= self._clip.frames)
        return samples

    def _fill(self, end: float) -> None:
        """Decodes up to a place and the frame after it, and drops what is behind the cursor."""
        parts, lacking = [self._buffer], int(end) + 2 - len(self._buffer)
        while lacking > 0:
            if len(parts) == 1 and len(parts[0]) <= self._cursor:
                gone = len(parts.pop())
                self._passed, self._cursor = self._passed + gone, self._cursor - gone
            parts.append(next(self._chunks))
            lacking -= len(parts[-1])
        gone = int(self._cursor)
        self._buffer = (parts[0] if len(parts) == 1 else np.concatenate(parts))[gone:]
        self._passed, self._cursor = self._passed + gone, self._cursor - gone


class Mixer:
    """Voices run on between cues, at the pace of `render`. One thread may cue while another renders."""

    def __init__(self) -> None:
        self._channels: dict[int, _Channel] = {}
        self._ending: list[_Channel] = []

    def cue(self, cues: list[Cue]) -> None:
        left, channels = dict(self._channels), {}
        for cue in cues:
            # If the file has changed since the game read it, and is now broken, the next `play` says so.
            with suppress(JostleError):
                known = cue.handle in left and left[cue.handle].cue.version == cue.version
                channels[cue.handle] = left.pop(cue.handle) if known else _Channel(cue)
                channels[cue.handle].cue = cue
        for channel in left.values():
            channel.stopped = not channel.cue.last
        self._ending = [channel for channel in (*self._ending, *left.values()) if not channel.done]
        self._channels = channels

    def render(self, count: int) -> bytes:
        """Frames of 16-bit stereo."""
        mix = np.zeros((count, 2), np.float32)
        for channel in dict.fromkeys((*self._channels.values(), *self._ending)):
            if count and not channel.done:
                mix += channel.render(count)
        return np.rint(mix * 32768).clip(-32768, 32767).astype(np.int16).tobytes()


class WavRecorder:
    """An output that mixes in the game's time, so that a run sounds the same however fast it goes."""

    def __init__(self, path: Path, journal: Journal) -> None:
        self._path, self._journal, self._mixer = path, journal, Mixer()
        self._data, self._seconds = bytearray(), 0.0

    def __call__(self, cues: list[Cue], dt: float) -> None:
        if self._seconds >= MAX_RECORDED_SECONDS:
            self._journal.warn(f'"{self._path}" holds only the first {MAX_RECORDED_SECONDS // 60} minutes of the run.')
            return
        self._seconds += dt
        self._mixer.cue(cues)
        self._data += self._mixer.render(round(self._seconds * RATE) - len(self._data) // 4)

    def save(self) -> None:
        file = io.BytesIO()
        with wave.open(file, "wb") as writer:
            writer.setparams((2, 2, RATE, 0, "NONE", ""))
            writer.writeframes(self._data)
        write_atomically(self._path, file.getvalue())

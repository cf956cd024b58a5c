"""Plays a game's cues on the sound device.

The mixer has a process of its own, because a step can hold the game's GIL for longer than a device waits.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Generator
from contextlib import suppress
from typing import IO

from jostle.systems.features.audio.state import Cue

_PERIOD_MS = 15
_MOST_WAITING = 600
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class Speaker:
    """An output that never makes the game wait. Without a device the process ends, and the cues are dropped."""

    def __init__(self) -> None:
        self._waiting: queue.SimpleQueue[list[Cue] | None] = queue.SimpleQueue()
        self._process: subprocess.Popen[bytes] | None = None
        self._silent = True
        if os.environ.get("JOSTLE_AUDIO") == "off":
            return
        with suppress(OSError):
            self._process = subprocess.Popen(
                [sys.executable, "-c", _PROGRAM, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                # ALSA and JACK print about each device that they fail to open.
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
            threading.Thread(target=self._send, args=(self._process.stdin,), name="sound", daemon=True).start()

    def __call__(self, cues: list[Cue], dt: float) -> None:
        if self._process and (cues or not self._silent) and self._waiting.qsize() < _MOST_WAITING:
            self._silent = not cues
            self._waiting.put(cues)

    def close(self) -> None:
        self._waiting.put(None)
        if self._process:
            self._process.kill()
            self._process.wait()

    def _send(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while (cues := self._waiting.get()) is not None:
                pickle.dump(cues, pipe)
                pipe.flush()


def serve() -> None:
    """The mixer's process. It ends when its input does, so it cannot outlive the game."""
    import miniaudio

    from jostle.systems.features.audio.mixer import RATE, Mixer

    mixer = Mixer()

    def blocks() -> Generator[bytes, int, None]:
        count = yield b""
        while True:
            count = yield mixer.render(count)

    backends = [backend for backend in miniaudio.Backend if backend is not miniaudio.Backend.NULL]
    with (
        suppress(miniaudio.MiniaudioError, EOFError),
        miniaudio.PlaybackDevice(
            sample_rate=RATE, buffersize_msec=_PERIOD_MS, backends=backends, app_name="Jostle"
        ) as device,
    ):
        next(source := blocks())
        device.start(source)
        while True:
            mixer.cue(pickle.load(sys.stdin.buffer))

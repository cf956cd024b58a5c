"""Plays what a game has asked to hear. Without a sound device it is silent, and says nothing of it."""

import warnings
from pathlib import Path
from typing import Any

from jostle.components import JostleError
from jostle.systems.base.files import GameFolder
from jostle.systems.base.journal import Journal
from jostle.systems.features.audio.queue import Sound, SoundQueue
from jostle.systems.world.app import App

_MOST_VOICES = 32
_MOST_CACHED = 64
_SAME_AT_ONCE = 3
"""More copies of one sound, started together, are only louder."""


class Audio:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.voices: dict[int, Any] = {}
        """The pyglet player of each sound that is playing, by handle, oldest first."""
        self._sources: dict[tuple[Path, int], Any] = {}

    def update(self, app: App) -> None:
        requests = app[SoundQueue]
        for handle in [handle for handle, player in self.voices.items() if player.source is None]:
            self._stop(handle)
        started: list[str] = []
        while requests:
            request = requests.popleft()
            if request is None:
                self.stop_all()
            elif not isinstance(request, Sound):
                self._stop(request)
            elif request.loop or started.count(request.path) < _SAME_AT_ONCE:
                started.append(request.path)
                self._start(request, app.world.folder)

    def stop_all(self) -> None:
        for handle in list(self.voices):
            self._stop(handle)

    def _stop(self, handle: int) -> None:
        if player := self.voices.pop(handle, None):
            player.pause()
            player.delete()

    def _start(self, sound: Sound, folder: GameFolder) -> None:
        try:
            source = self._source(folder, sound.path)
        except JostleError as error:
            self._journal.warn(str(error))
            return
        if len(self.voices) >= _MOST_VOICES:
            # Music outlasts effects.
            self._stop(min(self.voices, key=lambda handle: self.voices[handle].loop))
        from pyglet import media

        player = media.Player()
        try:
            player.volume, player.pitch, player.loop = sound.volume, sound.pitch, sound.loop
            player.queue(source)
            player.play()
        except Exception as error:
            # Each system's driver has its own exceptions, for a lost device or a format that it lacks.
            self._journal.warn(f'The sound "{sound.path}" could not be played ({error}). Save it as 16-bit WAV.')
            player.delete()
        else:
            self.voices[sound.handle] = player

    def _source(self, folder: GameFolder, path: str) -> Any:
        found = folder.find(path)
        key = (found, found.stat().st_mtime_ns)
        if key not in self._sources:
            if len(self._sources) >= _MOST_CACHED:
                del self._sources[next(iter(self._sources))]
            self._sources[key] = _decode(found)
        if self._sources[key] is None:
            raise JostleError(f'The sound "{path}" cannot be decoded. Save it as 16-bit WAV, which plays everywhere.')
        return self._sources[key]


def _decode(path: Path) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from pyglet import media

        try:
            with path.open("rb") as file:
                source = media.load(str(path), file, streaming=False)
            return source if source.audio_format and source.duration else None
        except Exception:
            # What a decoder raises depends on the decoder, and on how the file is broken.
            return None

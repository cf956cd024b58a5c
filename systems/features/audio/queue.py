"""What a game asks to hear. The window's player empties the queue; without one, old requests drop out."""

from collections import deque
from typing import NamedTuple

from jostle.components.schema.field_types import FLAG, FilePath, Number, read_within
from jostle.systems.base.files import GameFolder


class Sound(NamedTuple):
    path: str
    """Relative to the game's folder."""
    volume: float
    pitch: float
    loop: bool
    handle: int


class SoundQueue(deque[Sound | int | None]):
    """Each entry is a sound to start, the handle of one to stop, or None to stop them all."""

    def __init__(self) -> None:
        super().__init__(maxlen=256)
        self._handles = 0

    def play(self, path: str, volume: float, pitch: float, loop: bool) -> int:
        self._handles += 1
        self.append(Sound(path, volume, pitch, loop, self._handles))
        return self._handles

    def play_file(self, folder: GameFolder, path: str, volume: float, pitch: float, loop: bool) -> int:
        """Like `play`, with its arguments checked."""
        path = read_within(FilePath(".wav"), path, "path")
        folder.find(path)
        volume, pitch = read_within(Number(0, 100), volume, "volume"), read_within(Number(0.01, 100), pitch, "pitch")
        return self.play(path, volume, pitch, read_within(FLAG, loop, "loop"))

    def stop(self, handle: int | None = None) -> None:
        self.append(handle)

"""What a game asks to have drawn or played. The window takes it from here; without one it is dropped."""

from collections import deque
from typing import NamedTuple

from jostle.components.schema.field_types import RunawayError
from jostle.components.spatial import Vec

_MOST_MARKS = 100_000


class Line(NamedTuple):
    start: Vec
    end: Vec
    color: Vec


class Marker(NamedTuple):
    centre: Vec
    radius: float
    color: Vec


class Label(NamedTuple):
    text: str
    position: tuple[float, ...]
    """Three numbers are a place in the world; two are pixels from the bottom left."""
    size: float
    color: Vec


class Sound(NamedTuple):
    path: str
    """Relative to the game's folder."""
    volume: float
    pitch: float
    loop: bool
    handle: int


class Output:
    def __init__(self) -> None:
        self.marks: list[Line | Marker | Label] = []
        """Cleared as each step begins."""
        self.sounds: deque[Sound | int | None] = deque(maxlen=256)
        """A sound to start, the handle of one to stop, or None to stop them all."""
        self._handles = 0

    def draw(self, mark: Line | Marker | Label) -> None:
        if len(self.marks) >= _MOST_MARKS:
            raise RunawayError(f"More than {_MOST_MARKS:,} things were drawn in one step. Draw fewer.")
        self.marks.append(mark)

    def play(self, path: str, volume: float, pitch: float, loop: bool) -> int:
        self._handles += 1
        self.sounds.append(Sound(path, volume, pitch, loop, self._handles))
        return self._handles

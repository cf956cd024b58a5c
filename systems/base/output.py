"""What a game asks to have drawn. The window takes it from here; without one it is dropped."""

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


class Output:
    def __init__(self) -> None:
        self.marks: list[Line | Marker | Label] = []
        """Cleared as each step begins."""

    def draw(self, mark: Line | Marker | Label) -> None:
        if len(self.marks) >= _MOST_MARKS:
            raise RunawayError(f"More than {_MOST_MARKS:,} things were drawn in one step. Draw fewer.")
        self.marks.append(mark)

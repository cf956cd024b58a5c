"""What a feature adds to the app in order to be drawn. This imports no drawing code, so headless runs load none."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from jostle.components import JostleError
from jostle.components.schema.field_types import COLOR, VECTOR, Number, read_within, show, suggest
from jostle.systems.base.output import Label, Line, Marker

Color = str | Sequence[float]


class Drawing(NamedTuple):
    plugin: type | str
    """A `RenderPlugin` subclass. One given as "module:Class" is imported when the scene is first drawn."""


class DebugDraw:
    """Draws in the world, for one frame."""

    def __init__(self) -> None:
        self.marks: list[Line | Marker | Label] = []

    def line(self, start: Sequence[float], end: Sequence[float], color: Color = "#ffffff") -> None:
        ends = read_within(VECTOR, start, "start"), read_within(VECTOR, end, "end")
        self.marks.append(Line(*ends, read_within(COLOR, color, "color")))

    def sphere(self, centre: Sequence[float], radius: float, color: Color = "#ffffff") -> None:
        place, size = read_within(VECTOR, centre, "centre"), read_within(Number(0), radius, "radius")
        self.marks.append(Marker(place, size, read_within(COLOR, color, "color")))

    def label(self, text: str, position: Sequence[float], color: Color = "#ffffff") -> None:
        place = read_within(VECTOR, position, "position")
        self.marks.append(Label(str(text), place, 13, read_within(COLOR, color, "color")))


@dataclass(frozen=True)
class DebugView:
    name: str
    key: str
    """The letter or digit that toggles it while F3 is held."""
    shows: str
    draw: Callable[[DebugDraw], object] | None = None
    """Called each frame while the view is on. A `RenderPlugin` can draw the view instead."""
    installs: bool = False
    """It has something to show in any scene, so turning it on brings its feature in."""

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.isidentifier() and self.name.islower()):
            raise JostleError(f'The name of a debug view is one lowercase word such as "wind", not {show(self.name)}.')
        if self.key not in list("abcdefghijklmnopqrstuvwxyz0123456789"):
            raise JostleError(f'The debug view "{self.name}" needs a lowercase letter or a digit as its key.')


_PHYSICS_VIEWS = (
    DebugView("colliders", "c", "what collides, by kind and by sleep"),
    DebugView("bounds", "b", "bounding boxes"),
    DebugView("contacts", "x", "contact points and normals"),
    DebugView("queries", "q", "recent rays, sweeps and overlaps"),
    DebugView("velocities", "v", "velocity and spin"),
    DebugView("mass", "m", "centres of mass"),
)
_GENERAL_VIEWS = (DebugView("names", "n", "object names"), DebugView("stats", "s", "time per system and per script"))


def list_views(added: Iterable[DebugView]) -> dict[str, DebugView]:
    """The built-in views and the features', by name."""
    views: dict[str, DebugView] = {}
    for view in (*_PHYSICS_VIEWS, *added, *_GENERAL_VIEWS):
        if twin := next((v for v in views.values() if v.name == view.name or v.key == view.key), None):
            shared = "name" if twin.name == view.name else f'key, "{view.key}"'
            raise JostleError(f'The debug views "{twin.name}" and "{view.name}" have the same {shared}. Change yours.')
        views[view.name] = view
    return views


def read_views(names: str | Iterable[str], views: Mapping[str, DebugView]) -> set[str]:
    """From a list, or from text such as "colliders,names"."""
    words = [word.strip().lower() for word in (names.split(",") if isinstance(names, str) else map(str, names))]
    for word in words:
        if word and word not in views:
            raise JostleError(f'"{word[:60]}" is not a debug view. {suggest(word, views)}')
    return set(words) - {""}

"""The names of the debug views."""

from collections.abc import Iterable
from typing import NamedTuple

from jostle.components import JostleError
from jostle.components.schema.field_types import suggest


class ViewEntry(NamedTuple):
    key: str
    shows: str


VIEWS = {
    "colliders": ViewEntry("c", "what collides, by kind and by sleep"),
    "bounds": ViewEntry("b", "bounding boxes"),
    "contacts": ViewEntry("x", "contact points and normals"),
    "triggers": ViewEntry("t", "trigger volumes, lit when occupied"),
    "queries": ViewEntry("q", "recent rays, sweeps and overlaps"),
    "velocities": ViewEntry("v", "velocity and spin"),
    "mass": ViewEntry("m", "centres of mass"),
    "joints": ViewEntry("j", "anchors and axes"),
    "water": ViewEntry("w", "volumes and currents"),
    "conveyors": ViewEntry("o", "belt velocities"),
    "characters": ViewEntry("h", "capsules and ground normals"),
    "soft": ViewEntry("f", "soft edges and pins"),
    "names": ViewEntry("n", "object names"),
    "stats": ViewEntry("s", "time per system and per script"),
}
DEBUG_VIEWS = tuple(VIEWS)


def read_views(names: str | Iterable[str]) -> set[str]:
    """From a list, or from text such as "colliders,names"."""
    words = [word.strip().lower() for word in (names.split(",") if isinstance(names, str) else map(str, names))]
    for word in words:
        if word and word not in VIEWS:
            raise JostleError(f'"{word[:60]}" is not a debug view. {suggest(word, VIEWS)}')
    return set(words) - {""}

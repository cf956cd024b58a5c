"""Fonts and images that a game can do without: a missing or broken one is a warning, and the game goes on."""

import re
from collections.abc import Iterable, Iterator
from pkgutil import resolve_name
from typing import Any

from jostle.components import Component, Environment, JostleError
from jostle.components.blueprint import Blueprint
from jostle.systems.base.files import GameFolder
from jostle.systems.world.node import Node, NodeStore

_READERS = {
    **dict.fromkeys(("ttf", "otf", "ttc"), f"{__package__}.fonts:load_font"),
    **dict.fromkeys(("png", "jpg", "jpeg"), f"{__package__}.textures:load_texture"),
}
"""By suffix. Each is imported on first use."""
_SKY = "environment.sky"


def load_for(node: Node, component: Component | None, field: str) -> Any:
    """What the file in a field holds, or None. It is cheap enough to call on each change of the component."""
    if component is None or getattr(component, field) is None:
        return None
    return load_as(node.world, getattr(component, field), node.id, f"{component.key}.{field}")


def load_as(world: NodeStore, path: str, id: str | None, field: str) -> Any:
    """The same, where the object may be gone. An `id` of None means the scene's own field."""
    found = load_or_error(world.folder, path)
    if isinstance(found, JostleError):
        world.journal.warn(_problem(id, field, found))
        return None
    if field == _SKY and (advice := _stretched(path, found)):
        world.journal.warn(advice)
    return found


def file_problems(folder: GameFolder, entries: Iterable[Blueprint], settings: Iterable[Any]) -> Iterator[str]:
    """The files that cannot be used, and a sky that will look wrong."""
    tables = list(settings)
    yield from (problem for _, problem in problems_by_field(folder, entries, tables))
    for path in (table.sky for table in tables if isinstance(table, Environment) and table.sky):
        if not isinstance(found := load_or_error(folder, path), JostleError) and (advice := _stretched(path, found)):
            yield advice


def problems_by_field(
    folder: GameFolder, entries: Iterable[Blueprint], settings: Iterable[Any]
) -> Iterator[tuple[tuple[str, str], str]]:
    held: list[tuple[str | None, Any]] = [(entry.identity.id, part) for entry in entries for part in entry.components]
    for id, record in (*held, *((None, table) for table in settings)):
        for field in getattr(record, "optional_file_fields", ()):
            path = getattr(record, field)
            if path and isinstance(found := load_or_error(folder, path), JostleError):
                yield (record.key, field), _problem(id, f"{record.key}.{field}", found)


def load_or_error(folder: GameFolder, path: str) -> Any:
    """An error is kept too, because looking for the file that was meant is slow."""
    if path not in folder.loaded:
        if len(folder.loaded) >= 256:
            folder.loaded.clear()
        reader = _READERS.get(path.rpartition(".")[2].lower())
        try:
            folder.loaded[path] = resolve_name(reader)(folder, path) if reader else folder.find(path)
        except JostleError as error:
            folder.loaded[path] = error
    return folder.loaded[path]


def _stretched(path: str, sky: Any) -> str | None:
    width, height = sky.image.size
    if abs(width / height - 2) <= 0.05:
        return None
    return (
        f'{_SKY}: "{path}" is {width} by {height}, so it is drawn stretched. '
        "Use an equirectangular panorama, twice as wide as high."
    )


def _problem(id: str | None, field: str, error: JostleError) -> str:
    """All the instances of a prefab share one message."""
    owner = "The scene" if id is None else '"{}"'.format(re.sub(r"#\d+", "", id))
    return f"{owner} is drawn without its {field}. {error}"

"""Fonts and images that a game can do without: a missing or broken one is a warning, and the game goes on."""

import re
from collections.abc import Iterable, Iterator
from pkgutil import resolve_name
from typing import Any

from jostle.components import Component, JostleError
from jostle.components.blueprint import Blueprint
from jostle.systems.base.files import GameFolder
from jostle.systems.world.node import Node

_READERS = {
    **dict.fromkeys(("ttf", "otf", "ttc"), f"{__package__}.fonts:load_font"),
    **dict.fromkeys(("png", "jpg", "jpeg"), f"{__package__}.textures:load_texture"),
}
"""By suffix. Each is imported on first use."""


def load_for(node: Node, component: Component | None, field: str) -> Any:
    """What the file in a field holds, or None. It is cheap enough to call on each change of the component."""
    if component is None or getattr(component, field) is None:
        return None
    found = _load(node.world.folder, getattr(component, field))
    if isinstance(found, JostleError):
        node.world.journal.warn(_problem(node.id, component, field, found))
        return None
    return found


def file_problems(folder: GameFolder, entries: Iterable[Blueprint]) -> Iterator[str]:
    for entry in entries:
        for component in entry.components:
            for field in getattr(component, "optional_file_fields", ()):
                path = getattr(component, field)
                if path and isinstance(found := _load(folder, path), JostleError):
                    yield _problem(str(entry.identity.id), component, field, found)


def _load(folder: GameFolder, path: str) -> Any:
    if path not in folder.loaded:
        if len(folder.loaded) >= 256:
            folder.loaded.clear()
        reader = _READERS.get(path.rpartition(".")[2].lower())
        try:
            folder.loaded[path] = resolve_name(reader)(folder, path) if reader else folder.find(path)
        except JostleError as error:
            folder.loaded[path] = error
    return folder.loaded[path]


def _problem(id: str, component: Component, field: str, error: JostleError) -> str:
    """All the instances of a prefab share one message."""
    owner = re.sub(r"#\d+", "", id)
    return f'"{owner}" is drawn without its {component.key}.{field}. {error}'

"""How a feature adds tools that edit a scene's file. The MCP server offers those of each feature's `tools.py`."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

from jostle.components.schema.field_types import NAME, Schema
from jostle.components.schema.fields import Record, setting

Keys = dict[str, Any]
"""An object's keys, as a scene file holds them."""


class Existing(Record):
    id: str = setting(NAME, "The object's id, as scene_objects_list gives it.")


class Editor(Protocol):
    """An open scene file. It is checked and saved once the tool has returned."""

    def add(self, keys: Keys) -> str:
        """Gives the new object's id."""

    def change(self, id: str, keys: Keys) -> None: ...

    def components(self, id: str) -> dict[str, Any]:
        """By their keys."""


class EditTool(NamedTuple):
    run: Callable[[Editor, Any, Keys], str]
    """Gives the id of the object to answer with. Its name and its docstring are the tool's."""
    arguments: type[Record]
    object_keys: tuple[str, ...]
    """The keys of any object that it takes too."""
    fields: Mapping[str, Schema]
    """Further arguments, which `run` puts into components."""


EditRule = Callable[[Editor, str, Keys], Keys]
"""Is told what any tool asked of an object. It refuses, or gives the further changes that follow."""

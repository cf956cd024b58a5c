from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from jostle.components.schema.field_types import DATA, TEXT, FieldError, FilePath, ListOf, MapOf, Maybe
from jostle.components.schema.fields import Component, Nested, setting


class Script(Component):
    """Lua that runs on an object. In a scene: a path, a table, or a list of those."""

    key = "script"
    placeless = True
    file: str | None = setting(Maybe(FilePath(".lua", ".script")), "The script's file.", default=None)
    source: str | None = setting(Maybe(TEXT), "The script's code, in place of a file.", default=None)
    properties: Mapping[str, Any] = setting(
        MapOf(DATA), "This instance's `properties` table.", default=MappingProxyType({})
    )

    def validate(self) -> None:
        if (self.file is None) == (self.source is None):
            raise FieldError('needs either "file" or "source", and not both.')


class Scripts(Component):
    """Several scripts on one object."""

    key = "script"
    placeless = True
    scripts: tuple[Script, ...] = setting(ListOf(Nested(Script), most=64), "They run in this order.")


def scripts_in(component: Component | None) -> tuple[Script, ...]:
    if isinstance(component, Scripts):
        return component.scripts
    return (component,) if isinstance(component, Script) else ()

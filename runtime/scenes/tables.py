"""Blueprints and components back into the tables that a scene file holds."""

from collections.abc import Callable, Mapping
from typing import Any

from jostle.components import Component, Script, Scripts, Shape
from jostle.components.blueprint import Blueprint
from jostle.components.schema.catalog import Catalog
from jostle.components.schema.field_types import NAME, FilePath, bare, fold
from jostle.components.schema.fields import Field
from jostle.components.shapes import SHAPES

Table = dict[str, Any]
_SHAPE_FIELDS = {name: field for shape in SHAPES.values() for name, field in shape.fields.items()}
_SHAPE_FIELDS["type"] = Field(NAME, None, "")


def components_of(blueprint: Blueprint, catalog: Catalog) -> dict[str, Any]:
    """By their keys."""
    keys = {cls: key for key, cls in catalog.plain.items()}
    return {keys.get(type(component)) or component.key: component for component in blueprint.components}


def component_table(key: str, component: Any, catalog: Catalog) -> Any:
    """Without the fields that have their defaults. Paths are relative to the game's folder."""
    if isinstance(component, Scripts):
        return [script.to_table() for script in component.scripts]
    if not isinstance(component, Component):
        fields = catalog.declared[key].fields.items()
        return {name: field.kind.write(getattr(component, name)) for name, field in fields if hasattr(component, name)}
    table = component.to_table()
    if "color" in table:
        table["color"] = _in_hex(table["color"])
    if isinstance(component, Script) and list(table) == ["file"]:
        return component.file
    return {"type": component.type, **table} if isinstance(component, Shape) else table


def _in_hex(color: Any) -> Any:
    """A colour, or each of a list of them, as "#rrggbb" if that says it exactly."""
    if not isinstance(color, list):
        return color
    if not all(isinstance(part, float) for part in color):
        return [_in_hex(entry) for entry in color]
    exact = len(color) == 3 and all(0 <= part <= 1 and round(part * 255) / 255 == part for part in color)
    return "#" + bytes(round(part * 255) for part in color).hex() if exact else color


def object_table(blueprint: Blueprint, catalog: Catalog) -> Table:
    parts = {key: component_table(key, part, catalog) for key, part in components_of(blueprint, catalog).items()}
    table = {**blueprint.identity.to_table(), **blueprint.transform.to_table(), **parts}
    if blueprint.children:
        table["children"] = [object_table(child, catalog) for child in blueprint.children]
    return table


def fields_of(key: str, catalog: Catalog) -> Mapping[str, Field]:
    """A shape's are those of every type of shape."""
    return _SHAPE_FIELDS if key == Shape.key else catalog.declared[key].fields


def with_paths(table: Any, catalog: Catalog, change: Callable[[str], str]) -> Any:
    """An object's table, which need not be valid, with each file's path changed. A prefab may be a path itself."""

    def path(value: Any) -> Any:
        return change(value) if isinstance(value, str) and "." in value else value

    def component(key: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            files = {fold(name) for name, f in fields_of(key, catalog).items() if isinstance(bare(f.kind), FilePath)}
            return {name: path(entry) if fold(name) in files else entry for name, entry in value.items()}
        if key != "script":
            return value
        return [component(key, entry) for entry in value] if isinstance(value, list) else path(value)

    if not isinstance(table, Mapping):
        return path(table)
    keys, changed = {fold(key): key for key in catalog.declared}, dict(table)
    for written, value in table.items():
        if fold(written) == "children" and isinstance(value, list):
            changed[written] = [with_paths(child, catalog, change) for child in value]
        elif fold(written) in keys:
            changed[written] = component(keys[fold(written)], value)
    return changed

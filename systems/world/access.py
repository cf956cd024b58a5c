"""Reads and writes any scene field of an object by name, for Lua, tweens and tools."""

from collections.abc import Mapping
from typing import Any

from jostle.components import Component, FieldError, Script, Scripts, Shape
from jostle.components.notation import spelt, with_tables
from jostle.components.schema.field_types import Kind, bare, fold, read_within
from jostle.components.schema.fields import Nested, Record
from jostle.components.shapes import SHAPE_TYPE, SHAPES
from jostle.systems.world.node import Node


def find_component(node: Node, name: str) -> Any:
    catalog = node.world.catalog
    key = catalog.key_for(name)
    if key in catalog.plain:
        return node.held.get(catalog.plain[key])
    component = node.components.get(key)
    return next(iter(component.scripts), None) if isinstance(component, Scripts) else component


def get_field(node: Node, name: str, path: str) -> tuple[Any, Kind | None]:
    """The value at a path such as "motor.velocity", with its kind. None where the component is absent."""
    key, value = node.world.catalog.key_for(name), find_component(node, name)
    if key == "shape" and fold(path) == "type":
        return (value.type if value else None), SHAPE_TYPE
    if key == "shape" and value is None:
        return None, None
    if key == "identity" and fold(path) == "name":
        return node.name, None
    declared: type[Record] | None = type(value) if isinstance(value, Record) else node.world.catalog.declared[key]
    kind = None
    try:
        for part in path.split("."):
            if declared is not None:
                part = declared.field_name(part)
                kind = declared.fields[part].kind
                kind = bare(kind)
                value = getattr(value, part, None)
            elif value is None or isinstance(value, Mapping):
                kind, value = None, (value or {}).get(part)
            else:
                raise FieldError(f'has no part "{part}". Get the whole field.', path)
            declared = kind.record if isinstance(kind, Nested) else type(value) if isinstance(value, Record) else None
    except FieldError as error:
        raise error.within(key) from None
    return value, kind


def set_field(node: Node, name: str, path: str, value: Any) -> None:
    """Adds the component first, with its defaults, if the object lacks it."""
    catalog = node.world.catalog
    key, component = catalog.key_for(name), find_component(node, name)
    first, *rest = path.split(".")
    if component is None or (key == "shape" and fold(path) == "type"):
        if component is None or SHAPE_TYPE.read(value) != component.type:
            add_component(node, key, {first: _replaced(None, rest, value)})
        return
    declared = type(component) if isinstance(component, Record) else catalog.declared[key]
    try:
        field = declared.field_name(first)
    except FieldError as error:
        raise error.within(key) from None
    value = _replaced(getattr(component, field), rest, value)
    if isinstance(component, Script) and field in ("file", "source") and component._owner is node:
        add_component(node, key, {field: value, "properties": component.properties})
    elif isinstance(component, Record):
        setattr(component, field, value)
    else:
        setattr(component, field, read_within(declared.fields[field].kind, value, key, field))


def get_path(record: Record, path: str) -> tuple[Any, Kind]:
    """The value at a path such as "fog.end", with its kind. None where a table on the way is absent."""
    value: Any = record
    kind: Kind = Nested(type(record))
    for part in path.split("."):
        if not isinstance(kind, Nested):
            raise FieldError(f'has no part "{part}". Get the whole field.', path)
        name = kind.record.field_name(part)
        value, kind = getattr(value, name, None), bare(kind.record.fields[name].kind)
    return value, kind


def set_path(record: Record, path: str, value: Any) -> None:
    first, *rest = path.split(".")
    name = record.field_name(first)
    setattr(record, name, _replaced(getattr(record, name), rest, value))


def add_component(node: Node, name: str, table: Any) -> None:
    world = node.world
    key = world.catalog.key_for(name)
    try:
        world.add_component(node, world.catalog.realise(read_component(world.catalog.declared[key], table)))
    except FieldError as error:
        raise error.within(key) from None


def remove_component(node: Node, name: str) -> None:
    key = node.world.catalog.key_for(name)
    component = node.components.get(key) or find_component(node, key)
    if component is not None:
        node.world.remove_component(node, type(component))


def read_component(declared: type[Component], table: Any, problems: list[FieldError] | None = None) -> Component:
    """A component from its form in a scene."""
    if declared is Script:
        if isinstance(table, list | tuple):
            scripts = [{"file": entry} if isinstance(entry, str) else entry for entry in table]
            return Scripts.from_table({"scripts": scripts})
        table = {"file": table} if isinstance(table, str) else table
    elif declared is Shape:
        fields = dict(table) if isinstance(table, Mapping) else {}
        type_key = next((key for key in fields if fold(str(key)) == "type"), None)
        if type_key is None:
            example = spelt(toml='{ type = "cube" }', json='{"type": "cube"}')
            raise FieldError(with_tables(f'needs a table with a "type", {SHAPE_TYPE.description}: {example}.'))
        declared, table = SHAPES[read_within(SHAPE_TYPE, fields.pop(type_key), "type")], fields
    return declared.from_table(table, problems)


def _replaced(whole: Any, path: list[str], value: Any) -> Any:
    if not path:
        return value
    first = whole.field_name(path[0]) if isinstance(whole, Record) else path[0]
    table = whole.to_table() if isinstance(whole, Record) else dict(whole) if isinstance(whole, Mapping) else {}
    return {**table, first: _replaced(table.get(first), path[1:], value)}

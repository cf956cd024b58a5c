"""A tool's arguments are declared once, as fields, which gives both their checks and their schema."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from jostle.components import FieldError
from jostle.components.limits import MAX_NESTING
from jostle.components.notation import json_notation
from jostle.components.schema.field_types import TEXT, Schema, fold, show, suggest
from jostle.components.schema.fields import Record
from jostle.runtime.mcp.project import Project
from jostle.runtime.scenes.schema import properties_of
from jostle.runtime.scenes.tables import Table

_MOST_VALUES = 200_000
_NO_PRACTICAL_LIMIT = 1e5
_NULL = {"enum": [None]}


@dataclass(frozen=True)
class Tool:
    run: Callable[..., Any]
    """Takes the project, the arguments, and the scene keys if the tool has any. Its docstring describes the tool."""
    arguments: type[Record] = Record
    scene_keys: Mapping[str, Schema] = field(default_factory=dict)
    """Further arguments, which go into the scene file as they are given. Reading the scene checks them."""
    writes: bool = False
    general: bool = False
    """Whether it is the tool for every key of its table. Its schema is complete, and it can remove a misspelt key."""

    @property
    def name(self) -> str:
        return self.run.__name__

    @property
    def description(self) -> str:
        return " ".join((self.run.__doc__ or "").split())

    def schema(self) -> Schema:
        required = self.arguments.required
        own = {
            name: _compact(schema, nullable=name not in required)
            for name, schema in properties_of(self.arguments).items()
        }
        keys = {name: schema if self.general else _outline(schema) for name, schema in self.scene_keys.items()}
        further = {name: _compact(schema, nullable=True) for name, schema in keys.items() if name not in own}
        return {"type": "object", "properties": own | further, "required": list(required)}

    async def call(self, project: Project, given: Mapping[str, Any]) -> Table:
        result = self._start(project, given)
        # A run is awaited outside JSON's notation, because its messages are about Lua.
        table: Table = await result if inspect.isawaitable(result) else result
        return table

    @json_notation()
    def _start(self, project: Project, given: Mapping[str, Any]) -> Any:
        known = {fold(name): name for name in (*self.scene_keys, *self.arguments.fields)}
        values: Table = {}
        for written, value in _checked(given, (), [_MOST_VALUES]).items():
            name = known.get(fold(written))
            if name is None and value is None and self.general:
                name = next((written for problem in project.open().problems if f": {written}: " in problem), None)
            if name is None:
                raise FieldError(f"is not an argument of {self.name}. {self._hint(written)}", written[:100])
            if name in values:
                raise FieldError("is given twice, in different spellings. Remove one.", name)
            values[name] = value
        own = {name: values.pop(name) for name in self.arguments.fields if name in values}
        arguments = self.arguments.from_table({name: value for name, value in own.items() if value is not None})
        return self.run(project, arguments, *([values] if self.scene_keys else []))

    def _hint(self, written: str) -> str:
        for key, schema in self.scene_keys.items():
            for option in schema.get("anyOf", [schema]):
                for name in option.get("properties", ()):
                    if len(name) > 1 and fold(name) == fold(written):
                        return f'It is a field of {key}: give "{key}": {{"{name}": ...}}.'
        return suggest(written, (*self.arguments.fields, *self.scene_keys))


def _checked(value: Any, path: tuple[str, ...], room: list[int]) -> Any:
    """A copy that a scene file can hold."""
    room[0] -= 1
    if len(path) > MAX_NESTING or room[0] < 0:
        raise FieldError(f"has more than {MAX_NESTING} levels or {_MOST_VALUES:,} values. Send less.", *path[:1])
    if isinstance(value, Mapping):
        return {TEXT.read(key): _checked(entry, (*path, key[:100]), room) for key, entry in value.items()}
    if isinstance(value, list):
        return [_checked(entry, (*path, str(number)), room) for number, entry in enumerate(value, 1)]
    if (isinstance(value, float) and not math.isfinite(value)) or (isinstance(value, int) and abs(value) >= 2**63):
        raise FieldError(f"got {show(value)}, but needs a finite number of an ordinary size.", *path)
    return TEXT.read(value) if isinstance(value, str) else value


def _outline(schema: Schema) -> Schema:
    if "properties" not in schema:
        return schema
    fields = ", ".join(schema["properties"])
    return {"type": "object", "description": f"{schema['description']} As in scene_objects_update: {fields}."}


def _compact(schema: Schema, *, nullable: bool) -> Schema:
    """A model reads every schema on every turn, so it names only plain spellings, and no limit that nobody meets.

    A client may check a call against it, so it forbids no other spelling: keys are open, and words are examples.
    """
    short = {
        key: value
        for key, value in schema.items()
        if not (key in ("minimum", "maximum", "maxItems") and abs(value) >= _NO_PRACTICAL_LIMIT)
        and (key, value) not in (("minItems", 0), ("additionalProperties", False))
    }
    if "properties" in short:
        short["properties"] = {name: _compact(part, nullable=nullable) for name, part in short["properties"].items()}
    for key in ("items", "additionalProperties"):
        if key in short:
            short[key] = _compact(short[key], nullable=nullable and key != "items")
    if "anyOf" in short:
        nullable |= _NULL in short["anyOf"]
        options = [_compact(option, nullable=nullable) for option in short.pop("anyOf") if not _is_redundant(option)]
        options = [leaf for option in options for leaf in option.get("anyOf", [option])]
        return {**(options[0] if len(options) == 1 else {"anyOf": options}), **short}
    if "enum" in short:
        words = short.pop("enum")
        short |= {"type": "string", "examples": [word for word in words if word is not None]}
        nullable |= None in words
    if "type" in short:
        is_vector = short["type"] == "array" and 2 <= short.get("minItems", 0) <= short.get("maxItems", 5) <= 4
        types = [short["type"], *["object"] * is_vector, *["null"] * nullable]
        short["type"] = types if types[1:] else types[0]
    return short


def _is_redundant(option: Schema) -> bool:
    """A vector written as a table, or a bare null. The first option's types cover both."""
    return "required" in option or option == _NULL

"""Fills in the tables of the reference pages, and writes what make_declarations.py generates.

Run `python docs/make_references.py` after a change to a field or a function. A page asks for a table with a pair of
comments: `<!-- fields physics -->` or `<!-- lua input -->`, and `<!-- end -->`.
"""

import json
import re
import runpy
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from jostle.components import CollisionGroup, Identity, PhysicsSettings, Shape, Transform, WindowSettings
from jostle.components.schema.catalog import BUILT_IN, SETTINGS
from jostle.components.schema.field_types import (
    Choice,
    Flag,
    Integer,
    Kind,
    ListOf,
    MapOf,
    Maybe,
    Number,
    Square,
    String,
    Vector,
)
from jostle.components.schema.fields import REQUIRED, Field, Nested, Record
from jostle.components.shapes import SHAPES
from jostle.runtime.mcp.server import TOOLS
from jostle.runtime.scenes.schema import CHILDREN_DOC, LUA_ANNOTATIONS, PREFAB_DOC
from jostle.systems.base.files import write_atomically
from jostle.systems.features.input.state import KEYS

DOCS = Path(__file__).parent
_BLOCK = re.compile(r"(<!-- (fields|lua|keys|tools) ?([\w. ]*?) -->\n).*?(<!-- end -->)", re.DOTALL)
_FIELD_HEADINGS = ("Field", "Takes", "Default", "Meaning")
_SETTINGS = {"physics": PhysicsSettings, "window": WindowSettings, "collision_groups": CollisionGroup}
_SETTINGS |= {table.key: table for table in SETTINGS}
_NO_PRACTICAL_LIMIT = 1e6


def filled(page: str) -> str:
    makers = {"fields": _fields, "lua": _lua, "keys": _keys, "tools": _tools}
    return _BLOCK.sub(lambda block: f"{block[1]}{makers[block[2]](block[3])}\n{block[4]}", page)


def _table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in (headings, *rows)]
    rule = "|" + "---|" * (lines[0].count(" | ") + 1)
    return "\n".join([f"| {lines[0]} |", rule, *(f"| {line} |" for line in lines[1:])])


# Scenes


def _fields(name: str) -> str:
    if name in _SETTINGS:
        return _table(_FIELD_HEADINGS, _rows(_SETTINGS[name].fields))
    if name == "object":
        further = [("`prefab`", "text", "", PREFAB_DOC), ("`children`", "list of objects", "", CHILDREN_DOC)]
        return _table(_FIELD_HEADINGS, [*_rows(Identity.fields), *_rows(Transform.fields), *further])
    sections = []
    for component in BUILT_IN:
        if component is Shape:
            rows = [
                (f"`{word}`" * (number == 0), *row[:3], f"{shape.__doc__} " * (number == 0) + row[3])
                for word, shape in SHAPES.items()
                for number, row in enumerate(_rows(shape.fields))
            ]
            table = _table(("`type`", *_FIELD_HEADINGS), rows)
        elif component in (Identity, Transform):
            continue
        else:
            table = _table(_FIELD_HEADINGS, _rows(component.fields))
        sections.append(f"### `{component.key}`\n\n{component.__doc__}\n\n{table}")
    return "\n\n".join(sections)


def _rows(fields: Mapping[str, Field], prefix: str = "") -> Iterator[tuple[str, str, str, str]]:
    for name, field in fields.items():
        yield f"`{prefix}{name}`", _takes(field.kind), _default(field), field.doc
        kind: Any = field.kind
        path = prefix + name
        while isinstance(kind, Maybe | ListOf | MapOf):
            path, kind = path + {ListOf: "[]", MapOf: ".NAME"}.get(type(kind), ""), kind.kind
        if isinstance(kind, Nested):
            yield from _rows(kind.record.fields, f"{path}.")


def _takes(kind: Kind) -> str:
    if isinstance(kind, Maybe):
        return _takes(kind.kind) + (f', or `"{kind.word}"`' if kind.word else "")
    if isinstance(kind, Number):
        noun = "whole number" if isinstance(kind, Integer) else "number"
        if kind.high < _NO_PRACTICAL_LIMIT:
            return f"{noun}, {kind.low:g} to {kind.high:g}"
        return f"{noun} from {kind.low:g}" if kind.low > -_NO_PRACTICAL_LIMIT else noun
    if isinstance(kind, Choice):
        return ", ".join(f"`{word}`" for word in kind.words)
    if isinstance(kind, Square):
        return "a number, or `[x, y]`"
    if isinstance(kind, ListOf):
        return f"list: {_takes(kind.kind)}"
    if isinstance(kind, Vector) and kind.description.startswith(f"[{', '.join(kind.axes)}], each"):
        return f"`[{', '.join(kind.axes)}]`"
    plain = {Nested: "table", MapOf: "table", Flag: "true or false"}.get(type(kind))
    if isinstance(kind, String) and "in quotes" in kind.description:
        return "text"
    return plain or re.sub(r'(\[\[.*?\]\]|\[.*?\]|".*?")', r"`\1`", kind.description.replace("1e+06", "1e6"))


def _default(field: Field) -> str:
    if field.default is REQUIRED:
        return "required"
    if field.default is None:
        return f'`"{field.kind.word}"`' if isinstance(field.kind, Maybe) and field.kind.word else ""
    return "`" + re.sub(r"\.0\b", "", json.dumps(field.kind.write(field.default))) + "`"


def _keys(_: str) -> str:
    listed = [key for key in KEYS if len(key) > 1 and not re.fullmatch(r"f\d+", key)]
    groups = {
        device: [key for key in listed if key.startswith(prefix)]
        for device, prefix in (("Mouse", "mouse_"), ("Game pad", "pad_"))
    }
    keyboard = [key for key in listed if not key.startswith(("mouse_", "pad_"))]
    rows = [("Keyboard", "`a` to `z`, `0` to `9`, `f1` to `f12`, " + _in_code(keyboard))]
    return _table(("Device", "Names"), [*rows, *((device, _in_code(keys)) for device, keys in groups.items())])


def _in_code(words: Iterable[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)


# Lua


def _lua(wanted: str) -> str:
    """A class of the annotations, or one group of it, as in "GameObject Pose"."""
    name, _, group = wanted.partition(" ")
    body = LUA_ANNOTATIONS.read_text("utf-8").split(f"---@class {name}\n")[1].split("\n\n")[0]
    if group:
        body = body.split(f"-- {group}\n")[1].split("\n-- ")[0]
    fields = re.findall(r"^---@field (\S+) (.*?) # (.*)$", body, re.MULTILINE)
    if not any(kind.startswith("fun(") for _, kind, _ in fields):
        return _table(("Field", "Type", "Meaning"), ((f"`{f}`", f"`{kind}`", doc) for f, kind, doc in fields))
    return _table(("Name", "Gives", "Notes"), ((*_signature(field, kind), doc) for field, kind, doc in fields))


def _signature(name: str, kind: str) -> tuple[str, str]:
    if not kind.startswith("fun("):
        return f"`{name}`", f"`{kind}`"
    inside, count = kind[len("fun(") :], 1
    while count:
        inside, count = re.subn(r"\([^()]*\)|\{[^{}]*\}", "table", inside)
    parameters, _, result = inside.partition(")")
    names = ", ".join(part.split(":")[0] for part in parameters.split(", ") if part)
    return f"`{name}({names})`", f"`{result[2:]}`" if result else ""


# MCP


def _tools(_: str) -> str:
    def arguments(record: type[Record], further: Mapping[str, Any]) -> str:
        return _in_code([*record.fields, *(name for name in further if name not in record.fields)])

    rows = ((f"`{name}`", tool.description, arguments(tool.arguments, tool.scene_keys)) for name, tool in TOOLS.items())
    return _table(("Tool", "Does", "Arguments"), rows)


def generated() -> dict[Path, str]:
    files: dict[Path, str] = runpy.run_path(str(DOCS / "make_declarations.py"))["generated"]()
    return files


if __name__ == "__main__":
    for path, text in generated().items():
        write_atomically(path, text.encode())
    for path in sorted(DOCS.glob("*.md")):
        text = path.read_text("utf-8")
        if (new := filled(text)) != text:
            write_atomically(path, new.encode())
            print(f"Updated {path.name}")

"""How a value of each declared type crosses between Lua and Python, as pieces of source for the generated wrappers."""

import types
import typing
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple, Self

from jostle.components.schema import field_types as kinds
from jostle.components.schema.field_types import Kind
from jostle.components.schema.type_hints import kind_for
from jostle.components.spatial import Quat, Vec, Vec3
from jostle.systems.base.files import GameFolder
from jostle.systems.world.app import App
from jostle.systems.world.node import Node


@dataclass(frozen=True)
class LuaType:
    """In Lua source, $value, $label and $function are filled in. In Python source, {0}, {1} and so on."""

    annotation: str
    """For the Lua language server."""
    stub: str = "Any"
    """For the Python stub."""
    width: int = 1
    """How many plain values it crosses as. Numbers cross much faster than a table of them."""
    check: str = "data.export($function, $value)"
    """Lua that checks a script's argument, and gives the plain values."""
    decode: str = "from_lua({0})"
    """Python that makes the argument from them."""
    encode: str = "to_lua({0})"
    """Python that makes plain values from a result."""
    make: str = "$value"
    """Lua that makes the script's result from them."""
    kind: Kind | None = None
    """Checks an argument that comes from Python."""
    accept: str = "{0}"
    give: str = "{0}"
    """These two convert an argument from Python, and a result for Python."""
    optional: bool = False
    doc: str = ""


class InLua:
    """In `Annotated`, replaces fields of the `LuaType` that the type would have."""

    def __init__(self, **changes: Any) -> None:
        self.changes = changes


class _Place(kinds.Vector):
    def read(self, value: Any) -> tuple[float, ...]:
        return super().read(getattr(value, "world_position", value))


Place = Annotated[
    Vec,
    InLua(
        annotation="Vector|GameObject",
        stub="Sequence[float] | Self",
        check="game_object.point($label, $value)",
        kind=_Place(),
    ),
]
"""A point in the world, or an object for its position there."""


class ObjectHandle:
    """The base of the runtime's GameObject, which a declaration may take in place of a Node."""

    __slots__ = ()

    @classmethod
    def _of(cls, app: App, node: Node) -> Self:
        raise NotImplementedError


class Caller(NamedTuple):
    """The script that made the call."""

    folder: GameFolder
    script: str
    scene: str
    id: str
    """Of its object."""

    def nearby(self, path: str) -> str:
        return self.folder.nearby(path, self.script, self.scene)


Callback = Callable[[bool], None]
"""A script's function. Call it once: with True to run it, or with False to let it go."""

_NUMBERS = "Sequence[float]"
_FLOATS = "(float({0}), float({1}), float({2}))"
_VECTOR = LuaType("Vector", _NUMBERS, 3, "args.vector($label, $value)", _FLOATS, "*{0}", "types.vector3($value)")
_ROTATION = LuaType(
    "Rotation", f"{_NUMBERS} | float", 4, "args.rotation($label, $value)", "({0}, {1}, {2}, {3})", "*{0}"
)
_OBJECT = LuaType("Target", "Self", 1, "game_object.target($label, $value).entity", make="game_object.proxy_of($value)")
_OBJECTS = LuaType(
    *("GameObject[]", "list[Self]", 1, "game_object.entities($label, $value)", "unpacked({0})", "packed({0})"),
    make="game_object.each($value, game_object.proxy)",
)
_TYPES: dict[Any, LuaType] = {
    bool: LuaType("boolean", "bool", 1, "args.flag($label, $value)", "{0}", "bool({0})", kind=kinds.FLAG),
    int: LuaType("integer", "int", 1, decode="{0}", encode="int({0})"),
    float: LuaType("number", "float", 1, decode="float({0})", encode="float({0})"),
    str: LuaType("string", "str", 1, "args.text($label, $value)", "text({0})", "data({0})", kind=kinds.TEXT),
    bytes: LuaType("string", "bytes", 1, "args.text($label, $value)", "{0}", "{0}"),
    **dict.fromkeys((Vec, Vec3), replace(_VECTOR, kind=kinds.VECTOR, accept="Vec3(*{0})", give="Vec3(*{0})")),
    Quat: replace(_ROTATION, kind=kinds.ROTATION, make="types.quat($value)"),
    Node: replace(_OBJECT, decode="nodes[{0}]", encode="{0}.entity", accept="self._node_of({0})", give="self._at({0})"),
    ObjectHandle: replace(
        _OBJECT, decode="{hint}._of(app, nodes[{0}])", encode="{0}.node.entity", accept="self._at(self._node_of({0}))"
    ),
    list[Node]: replace(_OBJECTS, accept="[*map(self._node_of, {0})]", give="[*map(self._at, {0})]"),
    list[ObjectHandle]: replace(
        _OBJECTS,
        decode="[{hint}.__args__[0]._of(app, node) for node in unpacked({0})]",
        encode="packed(each.node for each in {0})",
        accept="[self._at(self._node_of(each)) for each in {0}]",
    ),
    Caller: LuaType(
        "",
        width=2,
        check="context.script.program.file, context.script.object.id",
        decode="Caller(app.world.folder, text({0}), scene, text({1}))",
    ),
    Callback: LuaType("function", check="timers.ticket($table, args.callback($label, $value))", decode="callback({0})"),
    Any: LuaType("any"),
    type(None): LuaType("", "None", 0),
}
_TYPES[Vec] = replace(_TYPES[Vec], accept="{0}")
_TYPES[Vec3] = replace(_TYPES[Vec3], decode="Vec3" + _FLOATS)
_CHECKED_IN_LUA = (Kind, kinds.Number, kinds.Integer, kinds.Vector, kinds.Rotation, kinds.Flag, kinds.Name, kinds.Data)


def lua_type(hint: Any) -> LuaType:
    hint, *notes = typing.get_args(hint) if typing.get_origin(hint) is Annotated else (hint,)
    parts = typing.get_args(hint)
    if typing.get_origin(hint) in (types.UnionType, typing.Union) and parts[1:] == (type(None),):
        return replace(lua_type(Annotated[parts[0], *notes] if notes else parts[0]), optional=True)
    if _is_handle(hint):
        hint = ObjectHandle
    elif typing.get_origin(hint) is list and _is_handle(parts[0]):
        hint = list[ObjectHandle]
    elif hint in (int, float):
        notes.insert(0, kinds.Integer() if hint is int else kinds.Number())
    found = _TYPES.get(hint) or _of_fields(hint) or _restricted(_TYPES[Any], kind_for(hint))
    for note in notes:
        found = _restricted(found, note) if isinstance(note, Kind) else found
        found = replace(found, **({"doc": note} if isinstance(note, str) else getattr(note, "changes", {})))
    return found


def _is_handle(hint: Any) -> bool:
    return isinstance(hint, type) and issubclass(hint, ObjectHandle)


def _restricted(base: LuaType, kind: Kind) -> LuaType:
    """Lua checks the ranges of numbers and vectors. Any other kind is read in Python, as a scene's field is."""
    check, decode = base.check, base.decode
    if isinstance(kind, kinds.Number) and base.annotation in ("integer", "number"):
        whole = base.annotation == "integer"
        low, high = (int(kind.low), int(kind.high)) if whole else (kind.low, kind.high)
        check = f"args.{'whole' if whole else 'number'}($label, $value, {low}, {high})"
    elif type(kind) is kinds.Spin and base.width == 3:
        check = f"args.spin($label, $value, {kind.part.high})"
        base = replace(base, annotation=f"{base.annotation}|number", stub=f"{base.stub} | float")
    elif type(kind) is kinds.Vector and base.width == 3:
        check = f"args.vector($label, $value, {max(-kind.part.low, kind.part.high)})"
        decode = decode if kind.part.low == -kind.part.high else f"{{read}}({decode})"
    elif type(kind) not in _CHECKED_IN_LUA:
        base = base if base.width == 1 else replace(_TYPES[Any], annotation=base.annotation)
        check, decode = base.check, f"{{read}}({base.decode})"
    return replace(base, kind=kind, check=check, decode=decode)


def result_names(lua: LuaType) -> tuple[str, str]:
    """What a result is called in Lua and in Python. It has one exact type, where an argument may have several."""
    exact = {"Vector": ("Vector3", "Vec3"), "Rotation": ("Quat", "Quat"), "Target": ("GameObject", "Self")}
    name, stub = exact.get(lua.annotation, (lua.annotation, lua.stub))
    return (f"{name}?", f"{stub} | None") if lua.optional else (name, stub)


def _of_fields(hint: Any) -> LuaType | None:
    """A result. A NamedTuple reaches Lua as a table, and a plain tuple as several results."""
    fields = typing.get_type_hints(hint, include_extras=True) if hasattr(hint, "_fields") else {}
    hints = list(fields.values()) or list(typing.get_args(hint) if typing.get_origin(hint) is tuple else ())
    if not hints or ... in hints:
        return None
    parts, made, width = [lua_type(part) for part in hints], [], 0
    for part in parts:
        made.append(part.make.replace("$value", ", ".join(f"r{width + index}" for index in range(part.width))))
        width += part.width
    names, stubs = zip(*map(result_names, parts), strict=True)
    annotation, make = ", ".join(names), ", ".join(made)
    if fields:
        annotation = "{" + ", ".join(map("{}: {}".format, fields, names)) + "}"
        make = "{" + ", ".join(map("{} = {}".format, fields, made)) + "}"
    encode = ", ".join(part.encode.format(f"{{0}}[{index}]") for index, part in enumerate(parts))
    return LuaType(annotation, f"tuple[{', '.join(stubs)}]", width, encode=encode, make=make)

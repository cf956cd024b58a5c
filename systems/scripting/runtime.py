"""A Lua state with the library loaded, and the conversion of values across the boundary."""

import re
from collections.abc import Mapping, Sequence
from enum import Enum
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from jostle.components import limits
from jostle.components.schema.field_types import SCALE
from jostle.components.schema.fields import Record
from jostle.components.schema.type_hints import word_for
from jostle.systems.base.values import TAGGED, tag_of
from jostle.systems.scripting.metering import MOST_PLACES, metered
from jostle.systems.world.app import Feature

_LIBRARY = Path(__file__).parent / "lua"
_INTERRUPTIBLE = ("patterns", "ordering")
"""These run for as long as a script's data makes them, and hold no state that a stop could damage."""
# Running out while Python passes data in would kill the process, so the guards enforce a lower limit first.
_HARD_MEMORY_LIMIT = 3 * limits.MAX_LUA_BYTES


def text(data: bytes) -> str:
    return data.decode("utf-8", "replace")


def data(words: str) -> bytes:
    try:
        return words.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return words.encode("utf-8", "replace")


def _deny(*_: object) -> None:
    raise AttributeError("scripts cannot reach Python")


def _new_state() -> Any:
    from lupa import lua54

    return lua54.LuaRuntime(
        encoding=None,
        register_eval=False,
        register_builtins=False,
        unpack_returned_tuples=True,
        attribute_filter=_deny,
        max_memory=_HARD_MEMORY_LIMIT,
    )


@cache
def _compiler() -> Any:
    """A module that does not compile stays text, so that loading it gives the error."""
    return _new_state().eval(b"function(code, name) local f = load(code, name) return f and string.dump(f) or code end")


@cache
def _bytecode(path: Path, name: str) -> bytes:
    """The guards tell the library's frames from a script's by the chunk's name, where ~ allows a stop."""
    source, mark = path.read_bytes(), ""
    if name in _INTERRUPTIBLE:
        source, mark = metered(source, note_keys=False) or source, "~"
    return bytes(_compiler()(source, f"={mark}jostle/{name}".encode()))


def syntax_problem(source: str) -> tuple[int, str] | None:
    """The line and the message."""
    check = _new_state().eval(b"function(code) return (select(2, load((code:gsub('^#[^\\n]*', '')), '=', 't'))) end")
    problem = check(data(source))
    return problem and split_problem(text(problem))


def split_problem(problem: str) -> tuple[int, str]:
    found = re.match(r":(\d+): (.*)", problem, re.DOTALL)
    line, message = (int(found[1]), found[2]) if found else (0, problem)
    if "near '!'" in message:
        message += '. Lua writes "not equal" as ~= and "not" as not'
    elif re.search(r"syntax error near '[-+*/]'", message):
        message += ". Lua has no +=; write x = x + 1"
    elif re.search(r"near '<\\(194|226)>'", message):
        message += ". The line holds a curly quote or an invisible character; type it again"
    return line, message


class Lua:
    def __init__(
        self,
        functions: Mapping[str, Any],
        declared: Sequence[str],
        seed: int,
        step: int,
        features: Sequence[Feature],
        dimensions: int = 3,
    ) -> None:
        self._features = {feature.name: feature for feature in features}
        self.files: dict[str, Path] = {}
        """The modules that declared functions use, from their own folders."""
        self._state = _new_state()
        settings = {
            "seed": seed,
            "step": step,
            "planar": dimensions == 2,
            "functions": " ".join(declared),
            "feature_of_name": {name: f"{each.name}.feature" for each in features for name in each.lua_names},
            "max_kilobytes": limits.MAX_LUA_BYTES // 1024,
            "max_objects": limits.MAX_OBJECTS,
            "max_spawns": limits.MAX_SPAWNS_A_STEP,
            "max_seconds": limits.MAX_CALLBACK_SECONDS,
            "max_coordinate": limits.MAX_COORDINATE,
            "max_magnitude": limits.MAX_MAGNITUDE,
            "max_speed": limits.MAX_SPEED,
            "least_scale": SCALE.part.low,
            "most_scale": SCALE.part.high,
            "max_places": MOST_PLACES,
        }
        host = self._state.table_from({name.encode(): function for name, function in functions.items()})
        host[b"metered"] = metered
        loader = self._state.globals()[b"load"](_bytecode(_LIBRARY / "loader.lua", "loader"))
        self._entries = loader(self._fetch, host, self.to_lua(settings))
        self._enter, self.call, self.record, self._from_tagged = (
            self._entries[name] for name in (b"enter", b"call", b"record", b"from_tagged")
        )
        self._depth = 0

    def _fetch(self, module: bytes) -> tuple[bytes, bool]:
        """The code of a module of the library, or of a feature ("folder.file"), and whether it is metered."""
        name = text(module)
        if name in self.files:
            return _bytecode(self.files[name], name), False
        feature, _, file = name.rpartition(".")
        folder = Path(import_module(self._features[feature].package).__path__[0]) if feature else _LIBRARY
        return _bytecode(folder / f"{file}.lua", name), name in _INTERRUPTIBLE

    def enter(self, name: bytes, *arguments: Any) -> Any:
        """Calls one of the library's entries, which may run scripts."""
        self._depth += 1
        try:
            result = self._enter(name, *arguments)
            if result is True:
                raise KeyboardInterrupt
        except BaseException:
            if self._depth == 1:
                self._entries[b"recover"]()
            raise
        finally:
            self._depth -= 1
        return None if result is False else result[1] if len(result) == 2 else result[1:]

    def table(self, entries: list[Any]) -> Any:
        """A list of values that are already Lua's."""
        return self._state.table_from(entries)

    def to_lua(self, value: Any) -> Any:
        """Never hands over a Python object: what is not plain data becomes nil."""
        if tag := tag_of(value):
            return self._from_tagged(tag.encode(), *(value if isinstance(value, tuple) else [data(value)]))
        if isinstance(value, Enum):
            return data(word_for(value))
        if isinstance(value, str):
            return data(value)
        if isinstance(value, Record):
            value = {name: getattr(value, name) for name in value.fields}
        if isinstance(value, Mapping):
            pairs = ((self.to_lua(key), self.to_lua(entry)) for key, entry in value.items())
            return self._state.table_from({key: entry for key, entry in pairs if key is not None and key == key})
        if isinstance(value, list | tuple):
            return self._state.table_from([self.to_lua(entry) for entry in value])
        if isinstance(value, int) and not -(2**63) <= value < 2**63:
            return None
        return value if isinstance(value, int | float) else None


def from_lua(value: Any) -> Any:
    """Takes what the library's `export` made: finite, acyclic, and with no metatables."""
    if isinstance(value, bytes):
        return value.decode("utf-8", "surrogateescape")
    if value is None or isinstance(value, int | float):
        return value
    if (tag := value[True]) is not None:
        return TAGGED[text(tag)](*(from_lua(value[index]) for index in range(1, len(value) + 1)))
    entries = {from_lua(key): from_lua(entry) for key, entry in value.items()}
    if entries and all(index in entries for index in range(1, len(entries) + 1)):
        return [entries[index] for index in range(1, len(entries) + 1)]
    return dict(sorted(entries.items(), key=lambda entry: (isinstance(entry[0], str), entry[0])))

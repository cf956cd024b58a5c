"""A Lua state with the library loaded, and the conversion of values across the boundary."""

import re
from collections.abc import Mapping
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any

from jostle.components import limits
from jostle.components.schema.fields import Record
from jostle.components.schema.type_hints import word_for
from jostle.systems.base.values import TAGGED, tag_of
from jostle.systems.features.tweens.easing import CURVES
from jostle.systems.scripting.metering import MOST_PLACES, metered

_LIBRARY = (
    *("guards", "patterns", "frames", "identity", "ordering", "traversal", "sandbox", "dates"),
    *("vmath", "data", "arguments", "objects", "game_object", "scripts", "weighing", "runaways"),
    *("memory", "reload", "contacts", "messages", "timers", "services", "bullet3d_objects", "bullet3d_world", "defold"),
)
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
def _source(name: str) -> bytes:
    return (Path(__file__).parent / "lua" / f"{name}.lua").read_bytes()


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
    def __init__(self, functions: Mapping[str, Any], seed: int, step: int) -> None:
        self._state = _new_state()
        settings = {
            "seed": seed,
            "step": step,
            "entry": {},
            "easings": " ".join(CURVES),
            "max_kilobytes": limits.MAX_LUA_BYTES // 1024,
            "max_objects": limits.MAX_OBJECTS,
            "max_spawns": limits.MAX_SPAWNS_A_STEP,
            "max_seconds": limits.MAX_CALLBACK_SECONDS,
            "max_coordinate": limits.MAX_COORDINATE,
            "max_magnitude": limits.MAX_MAGNITUDE,
            "max_speed": limits.MAX_SPEED,
            "max_places": MOST_PLACES,
        }
        library = self.to_lua(settings)
        host = self._state.table_from({name.encode(): function for name, function in functions.items()})
        host[b"metered"] = metered
        for name in _LIBRARY:
            if name in _INTERRUPTIBLE:
                library[b"load"](_source(name), f"=~jostle/{name}".encode(), self._state.globals())(library, host)
            else:
                self._state.execute(_source(name), library, host, name=f"=jostle/{name}".encode())
        self._enter, self._entries = library[b"enter"], library[b"entry"]
        self.meet, self.mirror, self._revive = (self._entries[name] for name in (b"meet", b"mirror", b"revive"))
        self._depth = 0
        library[b"arm"]()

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
            return self._revive(tag.encode(), *(value if isinstance(value, tuple) else [data(value)]))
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

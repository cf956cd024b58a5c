"""Messages spell values and examples as the reader's file does: as JSON where that is being read, else as TOML."""

import json
import reprlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_JSON = ContextVar("json", default=False)
PLANAR = ContextVar("planar", default=False)
"""Whether the short spellings of 2D are read. It follows the scene that is being read, or else the game last used."""


@contextmanager
def planar_notation(wanted: bool) -> Iterator[None]:
    token = PLANAR.set(wanted)
    try:
        yield
    finally:
        PLANAR.reset(token)


@contextmanager
def json_notation(wanted: bool = True) -> Iterator[None]:
    token = _JSON.set(wanted or _JSON.get())
    try:
        yield
    finally:
        _JSON.reset(token)


def is_json_file(file: str) -> bool:
    return file.lower().endswith(".json")


def spelt(*, toml: str, json: str) -> str:
    return json if _JSON.get() else toml


def with_tables(words: str) -> str:
    """Jostle's own words about tables, which JSON calls objects. They must not hold the user's text."""
    return spelt(toml=words, json=words.replace("a table", "a JSON object").replace("or table", "or object"))


def nested_key(outer: str, inner: str, value: str = "...") -> str:
    return spelt(toml=f"{outer} = {{ {inner} = {value} }}", json=f'"{outer}": {{"{inner}": {value}}}')


class _JsonRepr(reprlib.Repr):
    def repr1(self, x: object, level: int) -> str:
        if isinstance(x, str):
            return json.dumps(x[:30] + "..." * (len(x) > 30), ensure_ascii=False)
        if x is None or isinstance(x, bool):
            return json.dumps(x)
        return super().repr1(list(x) if isinstance(x, tuple) else x, level)


def show(value: object) -> str:
    """A bad value as a scene would spell it, cut short."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return f'"{value[:60]}{"..." if len(value) > 60 else ""}"'
    if isinstance(value, int) and value.bit_length() > 256:
        return "a huge number"
    if _JSON.get():
        return _JsonRepr().repr(value)
    return "nothing" if value is None else reprlib.repr(value)

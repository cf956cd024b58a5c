"""Rewrites Lua so that it checks in with the guards, at the start of every loop body and function and before a goto.

A count hook would do the same, but while one is set Lua runs every instruction at half speed.
It also makes assignments note their keys, because Lua keeps nothing but an address to tell equal tables apart.
"""

import hashlib
import re
from collections.abc import Iterator
from itertools import islice, pairwise

MOST_PLACES = 200_000
_TEXT = rb"""(?:--)?\[(=*)\[.*?\]\1\] | --[^\r\n]* | "(?:[^"\\]++|\\.)*+" | '(?:[^'\\]++|\\.)*+' """
_TOKEN = re.compile(_TEXT + rb"| \b(?P<word>do|repeat|goto|function)\b | (?P<close>\))", re.DOTALL | re.VERBOSE)
_NESTING = re.compile(
    _TEXT
    + rb"""| \bfor\s+(?P<counter>\w+)\s*(?:=|,\s*\w+\s+in\s+ipairs\b)
    | (?P<open>[\[({]|\b(?:do|if|repeat|function)\b)
    | (?P<close>[\])}]|\b(?:end|until)\b) (?=\s*+(?P<then>=(?!=)|,)?)""",
    re.DOTALL | re.VERBOSE,
)
_PLAIN_KEY = re.compile(rb"""(?!.*\b(?:and|or)\b)\s*(?:[\d"'#[]|[\w\s.]*(?:[+*/%]|-(?!-)|\.\.\s*[\w"']))""", re.DOTALL)
"""A literal, or the result of an operator. Noting these would only slow loops over arrays."""
_LONGEST_PLAIN_KEY = 200
_NAME = re.compile(rb"\w{1,40}")
_COMPUTED_KEY = re.compile(rb"""\[\s*+[^\d"']""")
_BYTES_A_UNIT = 16
"""Code is charged by its length, so that long bodies check in after fewer rounds."""


def metered(source: bytes, note_keys: bool = True) -> bytes | None:
    """From valid Lua, a chunk that takes the check and the helpers of identity.lua, and gives the source's function.

    None if the source is too large. Lines keep their numbers. The check returns how many units may run before the next.
    The counter starts empty, or a chain of `load`s would never check in. It is named by a hash of the source, so that
    the source cannot name it.
    """
    left = b"_" + hashlib.sha256(source).hexdigest()[:24].encode()
    places = list(islice(_places(source), MOST_PLACES + 1))
    if len(places) > MOST_PLACES:
        return None
    inserts = [
        (start, b" N = N - %d if N < 0 then N = N_() end ".replace(b"N", left) % (2 + (end - start) // _BYTES_A_UNIT))
        for start, end in pairwise([0, *places, len(source)])
    ]
    for start, end in islice(_assigned_keys(source), MOST_PLACES if note_keys else 0):
        key = source[start:end].strip()
        if _NAME.fullmatch(key):
            # A name can be read again, so a key that is known to be plain needs no call.
            inserts += (start, b"(%s_p[%s] or %s_n(" % (left, key, left)), (end, b")) and " + key)
        else:
            inserts += (start, left + b"__("), (end, b")")
    pieces = [b"local N, N_, N__, N_p, N_n = 0, ... return function(...)".replace(b"N", left)]
    for (start, code), (end, _) in pairwise([*sorted(inserts), (len(source), b"")]):
        pieces += code, source[start:end]
    return b"".join([*pieces, b"\nend"])


def _places(source: bytes) -> Iterator[int]:
    in_heading = False
    for token in _TOKEN.finditer(source):
        if token["word"] == b"function":
            in_heading = True
        elif token["word"] == b"goto":
            yield token.start()
        elif token["word"] or (token["close"] and in_heading):
            yield token.end()
            in_heading = False


def _assigned_keys(source: bytes) -> Iterator[tuple[int, int]]:
    """The span of each `key` in `t[key] = v`, `t[key], u = v, w` and `{ [key] = v }` that may have an address."""
    if not _COMPUTED_KEY.search(source):
        return  # a file of plain data may be megabytes long
    opened: list[tuple[bytes, int, bytes | None]] = [(b"do", 0, None)]
    counter = None
    for token in _NESTING.finditer(source):
        if token["counter"]:
            counter = token["counter"]
        elif token["open"]:
            opened.append((token["open"], token.end(), counter if token["open"] == b"do" else None))
            counter = None if token["open"] == b"do" else counter
        elif token["close"]:
            start, end = opened.pop()[1], token.start()
            if token["close"] == b"]" and (token["then"] == b"=" or (token["then"] and opened[-1][0].isalpha())):
                key = source[start:end].strip() if end - start < _LONGEST_PLAIN_KEY else b""
                if not _PLAIN_KEY.match(key) and all(key != name for _, _, name in opened):
                    yield start, end

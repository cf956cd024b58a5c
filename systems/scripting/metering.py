"""Rewrites Lua so that it checks in with the guards, at the start of every loop body and function and before a goto.

A count hook would do the same, but while one is set Lua runs every instruction at half speed.
"""

import hashlib
import re
from collections.abc import Iterator
from itertools import islice, pairwise

MOST_PLACES = 200_000
_TOKEN = re.compile(
    rb"""(?:--)?\[(=*)\[.*?\]\1\] | --[^\r\n]* | "(?:[^"\\]++|\\.)*+" | '(?:[^'\\]++|\\.)*+'
    | \b(?P<word>do|repeat|goto|function)\b | (?P<close>\))""",
    re.DOTALL | re.VERBOSE,
)
_BYTES_A_UNIT = 16
"""Code is charged by its length, so that long bodies check in after fewer rounds."""


def metered(source: bytes) -> bytes | None:
    """From valid Lua, a chunk that takes the check and returns the source as a function; None if that is too large.

    Lines keep their numbers. The check returns how many units may run before the next. The counter starts empty, or
    a chain of `load`s would never check in. It is named by a hash of the source, so that the source cannot name it.
    """
    left = b"_" + hashlib.sha256(source).hexdigest()[:24].encode()
    pieces = [b"local N, N_ = 0, ... return function(...)".replace(b"N", left)]
    places = list(islice(_places(source), MOST_PLACES + 1))
    if len(places) > MOST_PLACES:
        return None
    for start, end in pairwise([0, *places, len(source)]):
        units = 2 + (end - start) // _BYTES_A_UNIT
        pieces += (b" N = N - %d if N < 0 then N = N_() end " % units).replace(b"N", left), source[start:end]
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

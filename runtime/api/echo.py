"""Shows a journal in the terminal."""

import sys
from contextlib import suppress
from typing import TextIO

from jostle.systems.base.journal import Journal

# A script's text must not be able to move the cursor or retitle the terminal.
_CONTROL = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"}


def say(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    encoding = getattr(stream, "encoding", None) or "utf-8"
    print(text.translate(_CONTROL).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def echo(journal: Journal) -> None:
    """Shows what it holds, and from then on what it hears, unless it has a listener already."""
    if journal.listener is None:
        journal.listener = _show
        for kind, said in (("log", journal.log), ("warning", journal.warnings), ("error", journal.errors.values())):
            for text in said:
                _show(kind, str(text))


def _show(kind: str, text: str) -> None:
    # A closed pipe must not end the game.
    with suppress(OSError):
        if kind == "log":
            say(text)
        else:
            say(f"{kind}: {text}", sys.stderr)

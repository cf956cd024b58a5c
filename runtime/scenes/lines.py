"""Messages that know where in a scene's files they belong, so that they can be given line numbers."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from jostle.components import FieldError, JostleError
from jostle.components.blueprint import Origin
from jostle.components.schema.field_types import fold
from jostle.runtime.scenes.documents import holds_json, parse
from jostle.runtime.scenes.outline import Outline
from jostle.systems.base.files import GameFolder

_Key = tuple[int, dict[str | int, Any]]
"""The line where a key first stands, and the keys under it."""


class Placed(str):
    """It compares as its text, which has no line, so an edit above a mistake does not make it a new one."""

    __slots__ = ("origins", "path", "problem")
    origins: tuple[Origin, ...]
    path: tuple[str, ...]
    problem: str

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def placed(file: str, origins: tuple[Origin, ...], label: str, problem: str | FieldError) -> Placed:
    """`label` names the object, and is left out if it is empty."""
    text = f"{label}: {problem}" if label else str(problem)
    message = Placed(f"{file}: {text}")
    message.origins, message.problem = origins, text
    message.path = problem.path if isinstance(problem, FieldError) else ()
    return message


def placed_at_top(file: str, problem: FieldError) -> Placed:
    """For a key of the file itself."""
    return placed(file, ((file,),), "", problem)


def pointed(message: Placed, *path: str) -> Placed:
    """Gives it the line of a field that its text does not start with."""
    message.path = path
    return message


def extended(place: str, more: str) -> str:
    """A longer message, for the same line."""
    if not isinstance(place, Placed):
        return place + more
    message = Placed(place + more)
    message.origins, message.path, message.problem = place.origins, place.path, place.problem + more
    return message


def with_lines(messages: Iterable[str], folder: GameFolder) -> list[str]:
    """Each names the line of its field, or of the nearest table around it. Among files, the last that has it wins."""
    files: dict[str, _Key] = {}

    def numbered(message: Placed) -> str:
        found = []
        for file, *keys in reversed(message.origins):
            if file not in files:
                files[str(file)] = _keys_in(str(file), folder)
            if own := _follow(files[str(file)], keys)[len(keys) :]:
                steps = _follow(own[0], message.path)
                found.append((len(steps), file, steps[-1][0]))
        _, file, line = max(found, key=lambda each: each[0], default=(0, "", 0))
        return f"{file}, line {line}: {message.problem}" if line else str(message)

    return [numbered(message) if isinstance(message, Placed) else message for message in messages]


def _keys_in(file: str, folder: GameFolder) -> _Key:
    """Empty for a scene that came from Python."""
    top: _Key = (0, {})
    with suppress(JostleError, RecursionError):
        if not folder.exists(file):
            return top
        # It may have been saved again since it was read, and only a valid text has an outline.
        parse(text := folder.read_text(file), file)
        outline, top, line, at = Outline(text, holds_json(text, file)), (1, {}), 1, 0
        starts = [(each.start, path) for path, each in outline.entries.items()]
        for start, path in sorted([*starts, *((each.start, each.path) for each in outline.sections)]):
            line, at, key = line + text.count("\n", at, start), start, top
            for name in path:
                key = key[1].setdefault(name, (line, {}))
    return top


def _follow(key: _Key, path: Iterable[str | int]) -> list[_Key]:
    """The keys along as much of a path as is written, from `key` itself. A field's path counts entries from 1."""
    steps = [key]
    for name in path:
        inner = steps[-1][1]
        spellings = (
            key
            for known, key in inner.items()
            if fold(str(name)) == fold(known if isinstance(known, str) else str(known + 1))
        )
        if (found := inner.get(name) or next(spellings, None)) is None:
            break
        steps.append(found)
    return steps

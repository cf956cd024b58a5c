"""What a run has to say: prints, warnings, script errors and contacts."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

_MOST_PROBLEMS = 1000


@dataclass(slots=True)
class ScriptError:
    object: str
    file: str
    line: int
    callback: str
    step: int
    count: int
    message: str

    def __str__(self) -> str:
        return f'{self.file}:{self.line}: in {self.callback} of "{self.object}": {self.message}'


class Journal:
    """Keeps the newest `history` prints and contacts, so that a long game's memory stays flat."""

    def __init__(self, history: int | None = 10_000) -> None:
        self.log: deque[str] = deque(maxlen=history)
        self.contacts: deque[tuple[int, str, str, str, bool]] = deque(maxlen=history)
        """Step, "enter" or "exit", two ids, and whether one is a trigger."""
        self.warnings: dict[str, None] = {}
        self.errors: dict[tuple[str, str, int, str], ScriptError] = {}
        self.listener: Callable[[str, str], None] | None = None
        """Hears "log", "warning" or "error", and the text, as each happens."""

    def print(self, text: str) -> None:
        self.log.append(text)
        self._tell("log", text)

    def warn(self, text: str) -> None:
        """Says each text once."""
        if text not in self.warnings and len(self.warnings) < _MOST_PROBLEMS:
            self.warnings[text] = None
            self._tell("warning", text)

    def script_error(self, error: ScriptError) -> None:
        """A repeat, at the same line of the same object's callback, is counted."""
        key = (error.object, error.file, error.line, error.callback)
        if key not in self.errors and len(self.errors) >= _MOST_PROBLEMS:
            key = ("", *key[1:]) if len(self.errors) < 2 * _MOST_PROBLEMS else next(reversed(self.errors))
        if key in self.errors:
            self.errors[key].count += 1
        else:
            self.errors[key] = error
            self._tell("error", str(error))

    def clear(self) -> None:
        for entries in (self.log, self.contacts, self.warnings, self.errors):
            entries.clear()

    def _tell(self, kind: str, text: str) -> None:
        if self.listener is not None:
            self.listener(kind, text)

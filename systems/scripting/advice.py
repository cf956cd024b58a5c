"""Turns the commonest scripting mistakes into messages that mend them."""

import difflib
import re
from collections.abc import Iterable

from jostle.components.kinds import fold
from jostle.systems.journal import Journal

CALLBACKS = (
    *("init", "update", "lateUpdate", "onMessage", "onDestroy"),
    *("onCollisionEnter", "onCollisionExit", "onTriggerEnter", "onTriggerExit"),
    *("fixed_update", "late_update", "on_message", "on_input", "on_reload", "final"),
)
_FENCED = ("io", "package", "dofile", "loadfile", "execute", "getenv", "remove", "rename", "exit", "python")
_GRACE_STEPS = 120


def explain(message: str, known: Iterable[str], methods: Iterable[str]) -> str:
    """Adds a remedy to Lua's complaint about a name that is not there."""
    found = re.search(r"attempt to (?:call|index) a nil value \((?:field|method|global) '(\w+)'\)", message)
    if found is None:
        return message
    name = found[1]
    if name in methods:
        return (
            f"{message}. {name} is a method of game objects. A callback's `other` is plain data: "
            f"use gameObject.getObject(other.id).{name}."
        )
    if name in _FENCED:
        return f"{message}. Scripts cannot reach files or the system: use require, game.save and game.load."
    nearest = difflib.get_close_matches(name.replace("apply", "add", 1), sorted({*known, *methods}), n=1, cutoff=0.75)
    return f"{message}. Did you mean {nearest[0]}?" if nearest and nearest[0] != name else message


class Advice:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._unregistered: dict[str, tuple[int, str]] = {}
        self._warned: dict[str, str] = {}

    def check_callback_names(self, file: str, functions: list[str]) -> None:
        by_fold = {fold(name): name for name in reversed(CALLBACKS)}
        for name in functions:
            if name in CALLBACKS:
                continue
            nearest = difflib.get_close_matches(fold(name), by_fold, n=1, cutoff=0.93)
            if nearest and by_fold[nearest[0]] not in functions:
                self._journal.warn(f"{file} defines {name}, which is never called. Did you mean {by_fold[nearest[0]]}?")

    def note_registration(self, file: str, id: str, registered: bool, step: int) -> None:
        if registered:
            self._unregistered.pop(file, None)
            self._journal.warnings.pop(self._warned.pop(file, ""), None)
        else:
            self._unregistered[file] = (step, id)

    def warn_of_unregistered(self, step: int | None = None) -> None:
        """A script may register late, so it is given some steps, or until the report."""
        for file, (since, id) in list(self._unregistered.items()):
            if step is None or step - since >= _GRACE_STEPS:
                del self._unregistered[file]
                self._warned[file] = (
                    f'{file} on "{id}" has contact handlers, but never registers, so they are not called. '
                    "Call gameObject.registerForCollisions() in init()."
                )
                self._journal.warn(self._warned[file])

"""Makes threads take turns with games: esper has one current world, and the engines and caches are shared."""

import functools
import inspect
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ParamSpec, TypeVar

from jostle.components import JostleError

P = ParamSpec("P")
T = TypeVar("T")
PATIENCE = 30.0
"""Seconds that a thread waits while no game steps. The holder may be waiting for that very thread."""
_lock = threading.RLock()
_steps = 0


def note_step() -> None:
    global _steps
    _steps += 1


def _wait() -> None:
    seen = _steps
    while not _lock.acquire(timeout=PATIENCE):
        if seen == _steps:
            raise JostleError(
                f"Threads take turns with games, and another has held the turn for {PATIENCE:g} s without a step. "
                "A system or a callback must not wait for a thread that uses a game. Use processes for parallel runs."
            )
        seen = _steps


@contextmanager
def turn() -> Iterator[None]:
    _wait()
    try:
        yield
    finally:
        _lock.release()


def takes_turns(function: Callable[P, T]) -> Callable[P, T]:
    """Like running it inside `turn()`, at a fifth of the cost."""

    @functools.wraps(function)
    def locked(*arguments: P.args, **keywords: P.kwargs) -> T:
        if not _lock.acquire(False):
            _wait()
        try:
            return function(*arguments, **keywords)
        finally:
            _lock.release()

    return locked


def members_take_turns(*, but: tuple[str, ...] = ()) -> Callable[[type[T]], type[T]]:
    """Applies `takes_turns` to each public method and property of a class."""

    def decorate(cls: type[T]) -> type[T]:
        for name, member in list(vars(cls).items()):
            if name.startswith("_") or name in but:
                continue
            if inspect.isfunction(member):
                setattr(cls, name, takes_turns(member))
            elif isinstance(member, property) and member.fget:
                setattr(cls, name, property(takes_turns(member.fget), member.fset and takes_turns(member.fset)))
        return cls

    return decorate

"""A cache that lasts for one step. Making a `functools.cache` costs more than such a one usually saves."""

from collections.abc import Callable
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


def memo(work: Callable[[K], V]) -> Callable[[K], V]:
    known: dict[K, V] = {}
    return lambda key: known[key] if key in known else known.setdefault(key, work(key))

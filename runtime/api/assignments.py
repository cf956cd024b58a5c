"""Tells a slip in an assignment from an attribute that a program keeps for itself."""

import inspect
from difflib import SequenceMatcher
from functools import cache

from jostle.components.schema.field_types import fold


def likely_slip(cls: type, name: str, value: object) -> str | None:
    """What is wrong with giving an instance a new attribute. A callable that replaces a method is meant to."""
    if hasattr(cls, name):
        hides = inspect.isfunction(getattr(cls, name)) and not callable(value)
        return f"hides the method of that name. Call {name}(...), or use another name." if hides else None
    word = fold(name).removeprefix("is")
    for known in _settable(cls):
        if sorted(word) == sorted(known) or SequenceMatcher(None, word, known).ratio() > 0.9:
            return f'only stores an attribute of your own. Did you mean "{known}"?'
    return None


@cache
def _settable(cls: type) -> list[str]:
    return [name for name, member in inspect.getmembers(cls) if isinstance(member, property) and member.fset]

"""Makes the declared functions into GameObject's methods and properties, each on its first use."""

from collections.abc import Callable
from functools import cache
from typing import Any

from jostle.systems.base.game_lock import takes_turns
from jostle.systems.scripting.functions import MEMBER, Function, declared_in, find_in
from jostle.systems.scripting.wrappers import python_method


@cache
def _member(main: Function, setter: Function | None) -> Any:
    method = python_method(main)
    if not main.property:
        return takes_turns(method)
    # Whether an object exists, and its id, may be read while another thread steps.
    return property(
        method if main.when_destroyed else takes_turns(method), takes_turns(python_method(setter)) if setter else None
    )


def member_named(name: str, find: Callable[[str], Function | None]) -> Any:
    main = find(MEMBER + name)
    if main is None:
        raise AttributeError(f"'GameObject' object has no attribute '{name}'")
    return _member(main, find(f"{MEMBER}{name}="))


class _Unloaded:
    """Replaces itself in the class with the real member, whose module is imported only then."""

    def __init__(self, name: str, module: str) -> None:
        self._name, self._module = name, module

    def __get__(self, instance: object, owner: type) -> Any:
        member = member_named(self._name, lambda name: find_in(declared_in(self._module), name))
        setattr(owner, self._name, member)
        return member.__get__(instance, owner)


def add_members(cls: type, index: dict[str, str]) -> None:
    for name, module in index.items():
        if name.startswith(MEMBER) and not name.endswith("="):
            setattr(cls, name.removeprefix(MEMBER), _Unloaded(name.removeprefix(MEMBER), module))

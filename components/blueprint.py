from dataclasses import dataclass, field
from typing import Any

from jostle.components.identity import Identity
from jostle.components.transform import Transform

Origin = tuple[str | int, ...]
"""A file, and then the keys that lead to a table in it."""


@dataclass(slots=True)
class Blueprint:
    """An object that is described and checked, but not yet in a game: a scene's entry, or a prefab."""

    identity: Identity
    transform: Transform
    components: list[Any] = field(default_factory=list)
    children: list["Blueprint"] = field(default_factory=list)
    instance: bool = False
    """Whether it is the top of a prefab, so that the ids under it are prefixed with its own."""
    scoped: bool = False
    """Whether it came from inside a prefab, so that its id takes that prefix."""
    origins: tuple[Origin, ...] = field(default=(), compare=False, repr=False)
    """Where it is written, and then where it is overridden."""

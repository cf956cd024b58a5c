"""What a feature tells cameras about the objects that have its component."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from jostle.components.spatial import Vec
from jostle.systems.world.node import Node


class ViewHint(NamedTuple):
    key: str
    half_size: Callable[[Any, Vec], Vec] | None = None
    """From the component and the object's scale, for an object that is seen as something other than its shape."""
    eye_level: float = 0.0
    """Above the centre, as a share of the half height."""
    chase: bool = False
    """Whether a follow camera turns with it by default."""
    extent: Callable[[Node], tuple[Vec, Vec] | None] | None = None
    """The lowest and highest corners of what is drawn, in the object's frame and scaled. It wins over `half_size`."""


def hints_for(node: Node, hints: Iterable[ViewHint]) -> list[ViewHint]:
    held = node.components
    return [hint for hint in hints if hint.key in held]

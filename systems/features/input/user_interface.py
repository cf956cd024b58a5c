"""What a scene's widgets are to the input. They see each press before the game does, and may take it."""

from typing import NamedTuple

from jostle.systems.world.node import Node


class Control(NamedTuple):
    node: Node
    kind: str
    rect: tuple[float, float, float, float]


class UserInterface:
    """As it stands, that of a scene with no widgets."""

    @property
    def needs_pointer(self) -> bool:
        """Whether a captured mouse must be let go."""
        return False

    @property
    def needs_text(self) -> bool:
        """Whether anything could be typed into."""
        return False

    @property
    def is_under_pointer(self) -> bool:
        return False

    @property
    def selection(self) -> str | None:
        """For the clipboard. None unless something is being typed into."""
        return None

    def controls(self) -> list[Control]:
        """Those that can be used now."""
        return []

    def press(self, key: str) -> bool:
        """Whether it takes the key. If so it hears of the release, and the game hears of neither."""
        return False

    def release(self, key: str) -> None: ...

    def pointer_moved(self) -> None: ...

    def type(self, text: str) -> None: ...

"""Notices what a Python program changes between steps, which no recording holds and so no rewind can repeat."""

from collections.abc import Callable
from typing import Any, TypeVar

from jostle.systems.world.hashing import encode
from jostle.systems.world.node import Node
from jostle.systems.world.world import World

T = TypeVar("T")


class UnrecordedChanges:
    def __init__(self, in_step: Callable[[], bool]) -> None:
        self._in_step, self._in_callback = in_step, False
        self.first: tuple[int, str] | None = None
        """The step after which it was made, and what it was."""
        self.lent: dict[int, tuple[Node, object, bytes]] = {}

    @property
    def _outside(self) -> bool:
        return self._in_callback or not self._in_step()

    def note(self, world: World, what: str, node: Node | None = None) -> None:
        if self.first is None and self._outside:
            self.first = world.step - self._in_callback, f'{what} of "{node.id}"' if node else what

    def lend(self, node: Node, component: object) -> None:
        """An author's own component announces no change, so `check_lent` compares it with what it is now."""
        if self.first is None and self._outside and id(component) not in self.lent:
            self.lent[id(component)] = node, component, encode(component)

    def check_lent(self) -> None:
        while self.lent:
            node, component, before = self.lent.popitem()[1]
            if self.first is None and encode(component) != before:
                self.first = node.world.step - self._in_callback, f'the {type(component).__name__} of "{node.id}"'

    def watched(self, callback: Callable[[T], Any]) -> Callable[[T], Any]:
        """A rewind loses a callback that was given between steps, and with it whatever that changes."""

        def call(argument: T) -> None:
            self._in_callback = True
            try:
                callback(argument)
                self.check_lent()
            finally:
                self._in_callback = False

        return call if self._outside else callback

"""The base of features that keep a state component on each object that has their component."""

from typing import Generic, Protocol, TypeVar

import esper

from jostle.components import Component, JostleError
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.system import Physics
from jostle.systems.world.app import Stateful
from jostle.systems.world.node import Node


class Stoppable(Protocol):
    def stop(self) -> None:
        """Called when the object is reset."""


C = TypeVar("C", bound=Component)
S = TypeVar("S", bound=Stoppable)


class StatefulProcessor(esper.Processor, Stateful, Generic[C, S]):
    """The state comes and goes with the component. A disabled object keeps it."""

    def __init__(self, physics: Physics, component_type: type[C], state_type: type[S]) -> None:
        self._physics, self._world, self._component_type, self._state_type = (
            physics,
            physics.world,
            component_type,
            state_type,
        )
        self._changed, self._reset = physics.world.watch(component_type.key), physics.world.watch("reset")
        physics.solids.listeners.append(self._solid_changed)

    def configure(self, node: Node, state: S, component: C, solid: Solid | None) -> None:
        """Called after a change to the component or to the object's solid."""
        raise NotImplementedError

    def stop(self, node: Node, state: S) -> None:
        state.stop()

    def state_of(self, node: Node) -> S:
        self.refresh()
        if not node.alive or (state := node.get_state(self._state_type)) is None:
            key = self._component_type.key
            one = f"{'an' if key[0] in 'aeiou' else 'a'} {key}"
            raise JostleError(f'"{node.id}" is not {one}. Give it {one} component: {key} = {{}}.')
        return state

    def hashed_state(self) -> object:
        """All is in components, which must not depend on whether a getter has been called."""
        self.refresh()
        return None

    def refresh(self) -> None:
        self._physics.solids.refresh()
        for node in self._changed.drain() if self._changed else ():
            if node.alive and (component := node.get(self._component_type)):
                self.configure(node, node.state(self._state_type), component, self._physics.solids.of.get(node))
            else:
                node.drop_state(self._state_type)
        for node in self._reset.drain() if self._reset else ():
            if state := node.get_state(self._state_type):
                self.stop(node, state)

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        if (solid := new or old) and solid.node.get_state(self._state_type):
            self._changed[solid.node] = None

"""What a restart takes over from the running scene: the objects that play has not touched, and their solids.

Every system is still made anew, and hears of a kept object as of any other. So a restart runs as a fresh load does.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from jostle.components import Transform
from jostle.components.schema.fields import SCENE_KEYS, Component
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.solids import Solids
from jostle.systems.world.node import Node
from jostle.systems.world.world import World


class Kept:
    """Until the old scene has ended, these objects are in two worlds, and are turned to face the one that runs."""

    def __init__(self, solids: Solids, first_solids: dict[Node, Solid]) -> None:
        """`first_solids` are those that the scene started with."""
        self._world = solids.world
        self.nodes = _unchanged(self._world)
        self.solids = solids.reusable({node: first_solids[node] for node in self.nodes if node in first_solids})
        self._related = [node for node in self.nodes if node.parent or node.children]
        self._links = [(node.parent, node.children) for node in self._related]
        self._untouched = len(self._world.untouched)
        self._face(self._world)
        for node in self._related:
            node.parent, node.children = None, {}

    @contextmanager
    def lent_back(self, world: World) -> Iterator[None]:
        """For the old scene's last callbacks. They then go on to the new world, unless those have spoilt one."""
        links = [(node.parent, node.children) for node in self._related]
        self.give_back()
        yield
        if not self.spoilt:
            self._face(world)
            for node, link in zip(self._related, links, strict=True):
                node.parent, node.children = link

    @property
    def spoilt(self) -> bool:
        """Whether the old scene has touched one since."""
        return len(self._world.untouched) < self._untouched

    def give_back(self) -> None:
        self._face(self._world)
        for node, link in zip(self._related, self._links, strict=True):
            node.parent, node.children = link

    def _face(self, world: World) -> None:
        for node in self.nodes:
            node.world, node.alive, node.active = world, True, True
        for solid in self.solids.values():
            solid.forget_place()


def _unchanged(world: World) -> list[Node]:
    world.sync()
    world.ecs.drop_caches()
    unfit = {kind for kind in world.ecs.holders if not _is_plain(kind)}
    # A table within a component can be edited without a word.
    doubtful: set[Any] = world.ecs.holders.keys() - unfit
    doubtful = {kind for kind in doubtful if len(kind.immutable_fields) < len(kind.fields)}
    # A program that still holds a component of the old scene must not find that it steers the new one.
    unshared = max(map(sys.getrefcount, {None: Transform()}.values()))
    return [
        node
        for node in world.untouched
        if node.active
        and unfit.isdisjoint(node.held)
        and max(map(sys.getrefcount, node.held.values())) == unshared
        and (doubtful.isdisjoint(node.held) or all(map(_is_immutable, node.held.values())))
    ]


def _is_plain(kind: type) -> bool:
    """Whether it announces its changes, and no system keeps its values. A transform's are simply set again."""
    if kind not in SCENE_KEYS or not issubclass(kind, Component) or not kind.is_built_in():
        return False
    return kind is Transform or not kind.live_fields


def _is_immutable(component: Component) -> bool:
    return vars(component).keys() - component.immutable_fields == {"_owner"}

"""Keeps an engine's joints in step with those that the game wants."""

from collections.abc import Mapping
from typing import TypeVar

from jostle.systems.physics.backend import Engine, JointBackend, JointDef, MotorDef
from jostle.systems.physics.engine_choice import Backend
from jostle.systems.physics.solid import Solid
from jostle.systems.world.node import Node

K = TypeVar("K")


class JointSync:
    """Each link goes by the object that holds its joint component."""

    _engine: Engine
    _linker: JointBackend

    def __init__(self) -> None:
        self.wanted: dict[Node, JointDef] = {}
        self._sent: dict[Node, JointDef] = {}
        self._unsent: dict[Node, None] = {}
        self._on: dict[Solid, dict[Node, None]] = {}

    def put(self, node: Node, link: JointDef | None) -> None:
        self._withdraw(node)
        if link is None:
            self.wanted.pop(node, None)
            self._unsent.pop(node, None)
        else:
            self.wanted[node], self._unsent[node] = link, None

    def drive(self, node: Node, motor: MotorDef) -> None:
        link = self.wanted[node]
        if motor != link.motor:
            link.motor = motor
            if node in self._sent:
                self._linker.drive(link)
                self._wake(link)

    def force(self, node: Node) -> float:
        return self._linker.force(self._sent[node]) if node in self._sent else 0.0

    def move_to(self, engine: Engine, backend: Backend) -> None:
        self._engine, self._linker = engine, backend.linker(engine)
        self._sent, self._on, self._unsent = {}, {}, dict.fromkeys(self.wanted)

    def release(self, solid: Solid) -> None:
        """Takes a solid's links out of the engine until the next `send`."""
        for node in list(self._on.get(solid, ())):
            self._withdraw(node)
            self._unsent[node] = None

    def send(self, held: Mapping[Node, Solid], dt: float) -> None:
        unsent, self._unsent = self._unsent, {}
        for node in unsent:
            link = self.wanted[node]
            if not link.needs & self._linker.lacks and all(held.get(end.node) is end for end in _ends(link)):
                self._sent[node] = link
                for end in _ends(link):
                    self._on.setdefault(end, {})[node] = None
                self._count(link, 1)
                self._linker.add(link)
                self._wake(link)
        if self._sent:
            self._linker.prepare(dt)

    def _withdraw(self, node: Node) -> None:
        if link := self._sent.pop(node, None):
            for end in _ends(link):
                del self._on[end][node]
                if not self._on[end]:
                    del self._on[end]
            self._count(link, -1)
            self._linker.remove(link)
            self._wake(link)

    def _count(self, link: JointDef, change: int) -> None:
        engine = self._engine
        for end, other in ((link.a, link.b), (link.b, link.a)):
            if end is not None:
                _tally(engine.jointed, end, change)
            if end is not None and other is not None:
                _tally(engine.partners.setdefault(end, {}), other, change)
                if not engine.partners[end]:
                    del engine.partners[end]
                if not link.collide:
                    _tally(engine.apart, (end, other), change)

    def _wake(self, link: JointDef) -> None:
        for end in _ends(link):
            if end.dynamic:
                self._engine.wake(end)


def _ends(link: JointDef) -> list[Solid]:
    return [end for end in (link.a, link.b) if end is not None]


def _tally(counts: dict[K, int], key: K, change: int) -> None:
    counts[key] = counts.get(key, 0) + change
    if not counts[key]:
        del counts[key]

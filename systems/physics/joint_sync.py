"""Keeps an engine's joints in step with those that the game wants."""

from collections.abc import Mapping
from typing import TypeVar

from jostle.systems.physics.backend import Capability, JointDef, MotorDef
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.spaces import Space, Spaces
from jostle.systems.world.node import Node

K = TypeVar("K")


class JointSync:
    """Joints are keyed by the object that holds their component."""

    _spaces: Spaces
    _lacks: frozenset[Capability]

    def __init__(self) -> None:
        self.wanted: dict[Node, JointDef] = {}
        self.on: dict[Solid, dict[JointDef, None]] = {}
        """The wanted joints of each dynamic body."""
        self.rejoined: dict[Solid, None] = {}
        """Dynamic bodies that have gained or lost one, until `Loads` has seen them."""
        self.motors: dict[JointDef, float] = {}
        """The joints in the engine that have one. `Pinches` notes the effort below which it need not watch each."""
        self._sent: dict[Node, JointDef] = {}
        self._homes: dict[JointDef, Space] = {}
        self._unsent: dict[Node, None] = {}

    def put(self, node: Node, spec: JointDef | None) -> None:
        self._withdraw(node)
        old = self.wanted.get(node)
        before, after = (joint.dynamic_ends if joint else [] for joint in (old, spec))
        if old is not None:
            for end in before:
                del self.on[end][old]
                if not self.on[end]:
                    del self.on[end]
        if spec is not None:
            for end in after:
                self.on.setdefault(end, {})[spec] = None
        if before != after or (old and spec and old.limits != spec.limits):
            self.rejoined.update(dict.fromkeys((*before, *after)))
        if spec is None:
            self.wanted.pop(node, None)
            self._unsent.pop(node, None)
        else:
            self.wanted[node], self._unsent[node] = spec, None

    def drive(self, node: Node, motor: MotorDef) -> None:
        spec = self.wanted[node]
        if motor != spec.motor:
            spec.motor = motor
            if node in self._sent:
                self._homes[spec].joints.drive(spec)
                self._wake(spec)

    def stall(self, spec: JointDef, force: float) -> None:
        if force != spec.stall:
            spec.stall = force
            self._homes[spec].joints.drive(spec)

    def effort(self, spec: JointDef) -> float:
        return self._homes[spec].joints.effort(spec)

    def force(self, node: Node) -> float:
        return self._homes[spec].joints.force(spec) if (spec := self._sent.get(node)) else 0.0

    def move_to(self, spaces: Spaces) -> None:
        self._spaces, self._lacks = spaces, spaces.main.joints.lacks
        self.motors, self._sent, self._homes, self._unsent = {}, {}, {}, dict.fromkeys(self.wanted)

    def release(self, solid: Solid) -> None:
        """Takes a solid's joints out of the engine until the next `send`."""
        for node in [node for space in self._spaces.all for node in space.engine.jointed.get(solid, ())]:
            self._withdraw(node)
            self._unsent[node] = None

    def unsent_ends(self) -> list[Node]:
        return [end.node for node in self._unsent for end in self.wanted[node].ends]

    def send(self, held: Mapping[Node, Solid], dt: float) -> None:
        unsent, self._unsent = self._unsent, {}
        for node in unsent:
            spec = self.wanted[node]
            if not spec.needs & self._lacks and all(held.get(end.node) is end for end in spec.ends):
                self._sent[node] = spec
                space = self._homes[spec] = self._spaces.of(spec.dynamic_ends[0])
                space.catch_up()
                self.motors.update({spec: 0.0} if spec.motor else {})
                for end in spec.ends:
                    space.engine.jointed.setdefault(end, {})[node] = None
                self._count(spec, 1)
                space.joints.add(spec)
                self._wake(spec)
        for space in self._spaces.all:
            if space.engine.jointed:
                space.joints.prepare(dt)

    def _withdraw(self, node: Node) -> None:
        if spec := self._sent.pop(node, None):
            self.motors.pop(spec, None)
            space = self._homes[spec]
            for end in spec.ends:
                del space.engine.jointed[end][node]
                if not space.engine.jointed[end]:
                    del space.engine.jointed[end]
            self._count(spec, -1)
            space.joints.remove(spec)
            self._wake(spec)
            del self._homes[spec]

    def _count(self, spec: JointDef, change: int) -> None:
        engine = self._homes[spec].engine
        for end, other in ((spec.a, spec.b), (spec.b, spec.a)):
            if end is not None and other is not None:
                _tally(engine.partners.setdefault(end, {}), other, change)
                if not engine.partners[end]:
                    del engine.partners[end]
                if not spec.collide:
                    _tally(engine.apart, (end, other), change)

    def _wake(self, spec: JointDef) -> None:
        for end in spec.dynamic_ends:
            self._spaces.wake(end)


def _tally(counts: dict[K, int], key: K, change: int) -> None:
    counts[key] = counts.get(key, 0) + change
    if not counts[key]:
        del counts[key]

"""The scripts' part in a step. Lua starts with the first script, so a game without any pays nothing."""

import struct
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import esper
import numpy as np

from jostle.components.spatial import Pose, Vec
from jostle.systems.base import vectors
from jostle.systems.physics.contacts import Event, Pair
from jostle.systems.physics.queries.results import ContactPoint
from jostle.systems.physics.solid import Solid
from jostle.systems.scripting.stage import GameState, Stage
from jostle.systems.world.node import Node

if TYPE_CHECKING:
    from jostle.systems.scripting.host import Host


class Scripting(esper.Processor):
    def __init__(self, stage: Stage) -> None:
        self._stage, self._physics, self._world = stage, stage.physics, stage.physics.world
        self._first_script = self._world.watch("script")
        self._host: Host | None = None
        self.profile = False
        """Whether to time each file, from the next `take_timings` on."""
        self._points: dict[Pair, tuple[tuple[Pose, Pose], list[ContactPoint]]] = {}

    def start_new(self) -> None:
        """Loads the scripts that have appeared, and runs their `init`."""
        if self._host is None and self._first_script:
            from jostle.systems.scripting.host import Host

            self._world.unwatch(self._first_script)
            self._host = Host(self._stage)
            self._host.lua.enter(b"set_clock", self._world.step, self._world.time)
        if self._host is not None:
            self._host.sync()

    def begin(self, dt: float) -> None:
        """Input actions, timers and messages."""
        self.start_new()
        if self._host:
            self._host.advice.warn_of_missing_setup(patient=True)
            self._host.run(b"begin_step", self._world.step, self._world.time, dt)

    def process(self, dt: float) -> None:
        if self._host:
            self._host.run(b"update", dt)

    def late_update(self, dt: float) -> None:
        self.start_new()
        if self._host:
            self._host.run(b"late_update", dt)

    def deliver_contacts(self, events: Sequence[Event]) -> None:
        host = self._host
        if host is None or not events:
            return
        records = host.records
        heard = [event for event in events if event[1].a in records or event[1].b in records]
        if not heard:
            return
        for _, pair in heard:
            if pair.a not in records or pair.b not in records:
                host.record(pair.a), host.record(pair.b)
        facts = np.array(
            [
                (entering, p.trigger, p.a.entity, p.b.entity, *p.point, *p.normal, p.depth, p.speed, p.a.slot, p.b.slot)
                for entering, p in heard
            ]
        )
        poses = self._world.state.pose[facts[:, 12:].astype(np.intp)].reshape(-1, 14)
        host.run(b"contacts", np.concatenate([facts[:, :4], poses, facts[:, 4:12]], axis=1).tobytes())

    def deliver_touches(self, events: Sequence[Event]) -> None:
        """Defold's messages for each step of a contact, one that lasted only part of the step included."""
        host, contacts = self._host, self._physics.contacts
        if host is None or not host.messaged:
            return
        pairs = dict.fromkeys(pair for entering, pair in events if entering)
        pairs.update((contacts.pairs[key], None) for node in host.messaged for key in contacts.pairs_of.get(node, ()))
        known, self._points = self._points, {}
        due = []
        for pair in sorted((p for p in pairs if not p.trigger), key=lambda p: (p.a.entity, p.b.entity)):
            a, b = self._physics.solids.get(pair.a), self._physics.solids.get(pair.b)
            if not (a and b and (pair.a in host.messaged or pair.b in host.messaged)):
                continue
            poses, points = known.get(pair, (None, []))
            if poses != (pair.a.pose, pair.b.pose):
                points = self._physics.queries.contact_points(a, b, 4)
                points = points or [ContactPoint(a, b, pair.point, pair.point, pair.normal, -pair.depth)]
            self._points[pair] = (pair.a.pose, pair.b.pose), points
            impulse = self._impulse(a if a.dynamic else b, points[0].normal_on_b) / len(points)
            for own, other, sign in ((a, b, 1), (b, a, -1)):
                if own.node in host.messaged:
                    rows = b"".join(
                        struct.pack(
                            "10d",
                            *(point.on_a if sign > 0 else point.on_b),
                            *vectors.scaled(point.normal_on_b, sign),
                            max(0.0, -point.distance),
                            *vectors.sub(other.velocity_at(point.on_a), own.velocity_at(point.on_a)),
                        )
                        for point in points
                    )
                    sides = host.record(own.node), host.record(other.node)
                    due.append((*sides, rows, *other.node.pose[:3], own.mass.mass, other.mass.mass, impulse))
        for message in due:
            host.run(b"touching", *message)

    def _impulse(self, body: Solid, normal: Vec) -> float:
        """An estimate, from what the step did to the body's momentum along the normal, gravity apart."""
        before, world = self._physics.dynamics.velocity_before, self._world
        if not body.dynamic or body.slot >= len(before):
            return 0.0
        change = (world.state.velocity[body.slot, :3] - before[body.slot, :3]).tolist()
        change = vectors.add_scaled(change, world.physics.gravity, -body.gravity_factor * world.dt)
        return body.mass.mass * abs(vectors.dot(change, normal))

    def send(self, node: Node, name: str, value: Any, *, sender: str | None = None, now: bool = False) -> None:
        self.start_new()
        if host := self._host:
            convert = host.lua.to_lua
            host.run(b"tell" if now else b"post", host.record(node), convert(name), convert(value), convert(sender))

    def note_crowded(self, nodes: Sequence[Node]) -> None:
        """These bodies were disabled for want of room, which may show that a script has run away."""
        if host := self._host:
            host.run(b"crowded", host.lua.table([node.entity for node in nodes]))

    def finalize(self, nodes: Sequence[Node], *, destroyed: bool) -> None:
        if self._host:
            self._host.sync()
            for node in nodes:
                if "script" in node.components and node in self._host.records:
                    self._host.run(b"finalize", self._host.records[node], destroyed)

    def shared_state(self, *, leaving: bool = False) -> dict[Any, Any]:
        """A copy of `game.state`."""
        if self._host is None:
            return dict(self._stage.app[GameState].values)
        from jostle.systems.scripting.runtime import from_lua

        state = from_lua(self._host.run(b"get_state", leaving))
        return dict(enumerate(state, 1)) if isinstance(state, list) else state

    def set_shared_state(self, state: dict[Any, Any]) -> None:
        self._stage.app[GameState].values = state
        if self._host:
            self._host.run(b"set_state", self._host.lua.to_lua(state))

    def reload(self, file: str) -> None:
        if self._host:
            self._host.reload(file)

    def finish_advice(self) -> None:
        if self._host:
            self._host.advice.warn_of_missing_setup(patient=False)

    def take_timings(self) -> dict[str, float]:
        """Seconds by file since the last call."""
        timings = self._host and self._host.run(b"take_timings", self.profile)
        return {file.decode(errors="replace"): seconds for file, seconds in timings.items()} if timings else {}

"""The physics messages that on_message gets in each step of a contact."""

import struct

from jostle.components.spatial import Pose, Vec
from jostle.systems.base import vectors
from jostle.systems.physics.contacts import Event, Pair
from jostle.systems.physics.queries.results import ContactPoint
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.system import Physics
from jostle.systems.scripting.host import Host


class ContactMessages:
    def __init__(self, physics: Physics, hosts: list[Host]) -> None:
        """`hosts` is empty until the first script starts."""
        self._physics, self._hosts = physics, hosts
        self._events: list[Event] = []
        self._points: dict[Pair, tuple[tuple[Pose, Pose], list[ContactPoint]]] = {}
        """A cache, for pairs that have not moved."""

    def note_events(self, dt: float) -> None:
        """A contact that lasted only part of the step is known by its event alone."""
        self._events = self._physics.contacts.events

    def deliver(self, dt: float) -> None:
        if not (self._hosts and (listening := self._hosts[0].listeners[b"messaged"])):
            return
        host, contacts, events = self._hosts[0], self._physics.contacts, self._events
        pairs = dict.fromkeys(pair for entering, pair in events if entering and not pair.part)
        pairs.update((contacts.pairs[key], None) for node in listening for key in contacts.pairs_of.get(node, ()))
        known, self._points = self._points, {}
        due = []
        for pair in sorted((p for p in pairs if not p.trigger), key=lambda p: (p.a.entity, p.b.entity)):
            a, b = self._physics.solids.get(pair.a), self._physics.solids.get(pair.b)
            if not (a and b and (pair.a in listening or pair.b in listening)):
                continue
            poses, points = known.get(pair, (None, []))
            if poses != (pair.a.pose, pair.b.pose):
                points = self._physics.queries.contact_points(a, b, 4)
                points = points or [ContactPoint(a, b, pair.point, pair.point, pair.normal, -pair.depth)]
            self._points[pair] = (pair.a.pose, pair.b.pose), points
            impulse = self._impulse(a if a.dynamic else b, points[0].normal_on_b) / len(points)
            for own, other, sign in ((a, b, 1), (b, a, -1)):
                if own.node in listening:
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
        before, world = self._physics.dynamics.velocity_before, self._physics.world
        if not body.dynamic or body.slot >= len(before):
            return 0.0
        change = (world.state.velocity[body.slot, :3] - before[body.slot, :3]).tolist()
        change = vectors.add_scaled(change, world.physics.gravity, -body.gravity_factor * world.dt)
        return body.mass.mass * abs(vectors.dot(change, normal))

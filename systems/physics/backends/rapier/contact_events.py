"""From Rapier's events between colliders to changes between solids."""

import rapier3d as rp

from jostle.systems.base import vectors
from jostle.systems.physics.backend import Contact
from jostle.systems.physics.solid import Solid

_Pair = tuple[Solid, Solid]
_LEVEL = 2e-3
"""Points this close to the deepest make up a flat contact, whose middle is reported."""


class ContactEvents:
    def __init__(self, world: rp.PhysicsWorld, solids: dict[int, Solid], zoom: float) -> None:
        self._world, self._solids, self._zoom = world, solids, zoom
        self._events = rp.ChannelEventCollector()
        world.event_handler = self._events  # type: ignore[assignment]
        self._touching: dict[tuple[int, int], _Pair] = {}
        self._counts: dict[_Pair, int] = {}
        """How many pairs of colliders touch, for each pair of solids."""

    def changes(self) -> tuple[list[Contact], list[_Pair]]:
        began, stopped = [], []
        solids, touching, counts = self._solids, self._touching, self._counts
        for event in self._events.drain_collision_events():
            one, other = event.collider1, event.collider2
            first, second = one.index, other.index
            key = (first, second) if first < second else (second, first)
            if not event.started:
                if pair := touching.pop(key, None):
                    stopped.append((pair, event.removed))
            elif key not in touching:
                pair = touching[key] = _in_order(solids[first], solids[second])
                counts[pair] = count = counts.get(pair, 0) + 1
                if count == 1:
                    began.append(self._contact(one, other))
        # After the beginnings, so that a body that passes from one part to the next stays in touch.
        ended = []
        for pair, removed in stopped:
            if count := counts.pop(pair) - 1:
                counts[pair] = count
            elif not removed:
                ended.append(pair)
        return began, ended

    def _contact(self, one: rp.ColliderHandle, other: rp.ColliderHandle) -> Contact:
        pair = self._world.narrow_phase.contact_pair(one, other)
        assert pair is not None
        one, other = pair.collider1, pair.collider2
        pose = self._world.colliders[one].position
        point, normal, gap = pose.translation.to_tuple(), (0.0, 1.0, 0.0), float("inf")
        for manifold in pair.manifolds:
            points = manifold.points
            if points and (nearest := min(gaps := [contact.dist for contact in points])) < gap:
                gap, normal = nearest, manifold.data.normal.to_tuple()
                level = [c.local_p1.to_tuple() for c, dist in zip(points, gaps, strict=True) if dist < gap + _LEVEL]
                point = pose.transform_point(level[0] if len(level) == 1 else vectors.mean(level)).to_tuple()
        point, depth = vectors.scaled(point, 1 / self._zoom), max(0.0, -gap / self._zoom)
        return Contact(self._solids[other.index], self._solids[one.index], point, normal, depth)


def _in_order(a: Solid, b: Solid) -> _Pair:
    return (a, b) if a.slot < b.slot else (b, a)

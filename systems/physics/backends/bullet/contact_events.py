"""Bullet has no contact events, so they come from comparing each step's points with the last."""

from collections.abc import Iterable

from jostle.systems.physics.backend import Contact
from jostle.systems.physics.backends.bullet.bodies import Body
from jostle.systems.physics.backends.bullet.client import DISTANCE, FORCE, NORMAL, ON_B, A, B, Point, pb
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.tolerances import CONTACT_BEGIN, CONTACT_END

_Ids = tuple[int, int]
_Pair = tuple[Solid, Solid]


class ContactEvents:
    def __init__(self, client: int, by_id: dict[int, Body]) -> None:
        self._client, self._by_id = client, by_id
        self._touching: dict[_Ids, _Pair] = {}
        self._of: dict[Solid, set[_Ids]] = {}
        self._counts: dict[_Pair, int] = {}
        """How many pairs of native bodies touch, for each pair of solids."""

    def forget(self, solid: Solid) -> None:
        for ids in list(self._of.get(solid, ())):
            self._drop(ids)
        self._of.pop(solid, None)

    def renumber(self, new_ids: dict[int, int]) -> None:
        """For bodies that were built anew, and whose contacts go on."""
        touching = [((new_ids.get(a, a), new_ids.get(b, b)), pair) for (a, b), pair in self._touching.items()]
        self._touching, self._of, self._counts = {}, {}, {}
        for ids, pair in touching:
            self._keep((min(ids), max(ids)), pair)

    def changes(
        self, points: Iterable[Point], moved: set[int], length_unit: float
    ) -> tuple[list[Contact], list[_Pair]]:
        """`moved` holds the slots that are not at rest."""
        by_id, touching = self._by_id, self._touching
        begin, end = CONTACT_BEGIN * length_unit, CONTACT_END * length_unit
        close = {(p[A], p[B]): p for p in points if p[DISTANCE] <= begin or p[FORCE] > 0}
        seen, began = set(), []
        for (first, second), point in close.items():
            ids = (first, second) if first < second else (second, first)
            seen.add(ids)
            if ids not in touching:
                a, b = by_id[first].solid, by_id[second].solid
                if (a.watched or b.watched) and self._keep(ids, (a, b) if a.slot < b.slot else (b, a)):
                    began.append(Contact(a, b, point[ON_B], point[NORMAL], max(0.0, -point[DISTANCE])))
        ended = []
        for ids in sorted(touching.keys() - seen):
            a, b = pair = touching[ids]
            # Bullet drops the points of a sliding body now and then, so their absence proves nothing.
            if (a.slot in moved or b.slot in moved) and not self._within(ids, end) and self._drop(ids):
                ended.append(pair)
        return began, ended

    def _within(self, ids: _Ids, distance: float) -> bool:
        a, b = ids
        links = self._by_id[a].link, self._by_id[b].link
        return bool(pb.getClosestPoints(a, b, distance, *links, physicsClientId=self._client))

    def _keep(self, ids: _Ids, pair: _Pair) -> bool:
        """Whether the solids did not touch until now."""
        self._touching[ids] = pair
        for solid in pair:
            self._of.setdefault(solid, set()).add(ids)
        count = self._counts[pair] = self._counts.get(pair, 0) + 1
        return count == 1

    def _drop(self, ids: _Ids) -> bool:
        """Whether the solids touch no more."""
        pair = self._touching.pop(ids)
        for solid in pair:
            self._of[solid].remove(ids)
        count = self._counts.pop(pair) - 1
        if count:
            self._counts[pair] = count
        return not count

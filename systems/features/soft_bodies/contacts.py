"""Tells the contact system what soft bodies touch."""

import numpy as np

from jostle.components.spatial import UP
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Slots
from jostle.systems.features.soft_bodies.coupling import Proxies
from jostle.systems.features.soft_bodies.pool import Pool
from jostle.systems.features.soft_bodies.records import NONE, Table
from jostle.systems.physics.backend import Contact
from jostle.systems.physics.contacts import key_of
from jostle.systems.physics.system import Physics
from jostle.systems.world.node import Node

SOURCE = "soft bodies"


class ContactReporter:
    def __init__(self, core: Physics) -> None:
        self._core = core
        self._of: dict[Node, list[Contact]] = {}
        """As of each body's last step, so that a sleeping body keeps its contacts."""

    def note(self, pool: Pool, chosen: Slots, pairs: Table, proxies: Proxies) -> None:
        of, members, known = self._core.solids.of, pool.members, self._core.contacts.pairs
        for index in chosen.tolist():
            self._of.pop(members[index].node, None)
        # Any body may fall asleep now and gain a listener later, so those that are still keep their contacts too.
        wanted = (pool.bodies["sleep_time"] > 0).tolist()
        pairs = pairs[pairs["weight"] > 0]
        pairs = pairs[np.argsort(-pairs["load"], kind="stable")]
        owners = proxies.pieces["rigid"].tolist()
        for soft, other, piece, gap, load, weight, normal, point in pairs.tolist():
            a = of[members[soft].node]
            b = proxies.solids[owners[piece]] if other == NONE else of[members[other].node]
            if (a.watched or b.watched or wanted[soft]) and (load > 0 or gap <= 0 or key_of(a, b) in known):
                place = vectors.scaled(point.tolist(), 1 / weight)
                contact = Contact(a, b, place, vectors.unit(normal.tolist(), UP), max(-gap, 0.0))
                self._of.setdefault(a.node, []).append(contact)

    def report(self) -> None:
        of = self._core.solids.of
        self._of = {node: found for node, found in self._of.items() if of.get(node) is found[0].a}
        self._core.contacts.report(SOURCE, (c for found in self._of.values() for c in found if c.b.node in of))

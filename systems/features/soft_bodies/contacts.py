"""Turns the solver's pairs into the contacts that scripts hear of."""

from jostle.components.spatial import UP
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Slots
from jostle.systems.features.soft_bodies.coupling import Proxies
from jostle.systems.features.soft_bodies.pool import Pool
from jostle.systems.features.soft_bodies.records import NONE, PAIR, Table
from jostle.systems.physics.backend import Contact
from jostle.systems.physics.contacts import key_of
from jostle.systems.physics.system import Physics

_LOAD, _WEIGHT = map(list(PAIR.names or ()).index, ("load", "weight"))


def note_contacts(physics: Physics, pool: Pool, chosen: Slots, pairs: Table, proxies: Proxies) -> None:
    of, members, known = physics.solids.of, pool.members, physics.contacts.pairs
    for index in chosen.tolist():
        members[index].contacts = []
    # Any body may fall asleep now and gain a listener later, so those that are still keep their contacts too.
    wanted = (pool.bodies["sleep_time"] > 0).tolist()
    touching = sorted((pair for pair in pairs.tolist() if pair[_WEIGHT] > 0), key=lambda pair: -pair[_LOAD])
    owners = proxies.pieces["rigid"].tolist()
    for soft, other, piece, gap, load, weight, normal, point in touching:
        a = of[members[soft].node]
        b = proxies.solids[owners[piece]] if other == NONE else of[members[other].node]
        if (a.watched or b.watched or wanted[soft]) and (load > 0 or gap <= 0 or key_of(a, b) in known):
            place = vectors.scaled(point.tolist(), 1 / weight)
            members[soft].contacts.append(Contact(a, b, place, vectors.unit(normal.tolist(), UP), max(-gap, 0.0)))

"""Finds the chains that are too taut for some engine: a light link under a heavy load whips about and flies apart."""

import math
from collections.abc import Callable, Iterable, Iterator

from jostle.systems.physics.backend import Capability, JointDef
from jostle.systems.physics.solid import Solid

_LOADED, _HEAVILY_LOADED = 0.5, 4.0
"""Beyond the first a swinging chain stretches by about a tenth on Bullet, and beyond the second on pymunk."""


def chain_needs(
    starts: Iterable[Solid], links_on: Callable[[Solid], list[JointDef]], gravity: float, dt: float
) -> Iterator[tuple[Capability, Solid]]:
    """What the dynamic bodies that hang together with these ask of an engine."""
    seen: set[Solid] = set()
    for start in starts:
        if start in seen:
            continue
        group = [start]
        seen.add(start)
        for body in group:
            for end in (end for link in links_on(body) for end in (link.a, link.b)):
                if end and end.dynamic and end not in seen:
                    seen.add(end)
                    group.append(end)
        weight = gravity * sum(body.mass.mass for body in group)
        for body in group:
            strain = _strain(body, links_on(body), weight) * dt * dt
            if strain > _LOADED:
                yield "heavily loaded chains" if strain > _HEAVILY_LOADED else "loaded chains", body


def _strain(body: Solid, links: list[JointDef], tension: float) -> float:
    """The square of the rate at which tension between its joints would make the body oscillate."""
    pivots = [(link.frame_a if link.a is body else link.frame_b)[:3] for link in links]
    if len(pivots) < 2 or body.lock_rotation or all(link.type == "fixed" for link in links):
        return 0.0
    return tension * max(math.dist(pivots[0], pivot) for pivot in pivots) / sorted(body.mass.inertia)[1]

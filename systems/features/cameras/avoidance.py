"""Keeps a camera in front of what would hide its subject."""

import math
from collections.abc import Iterable

from jostle.components.schema.field_types import suggest
from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.physics.queries.results import Filter
from jostle.systems.physics.solid import ALL_LAYERS
from jostle.systems.physics.system import Physics
from jostle.systems.world.node import Node

_CLEARANCE = 0.04
"""Of the camera's full distance. The near plane is a quarter of this away, so no wall cuts it."""
_LEAST = 0.01
_RISE_WITHIN = 0.5
"""Of the camera's full distance."""


def risen(way: Vec, reach: float) -> Vec | None:
    """A way up the wall that has pushed a camera close, which keeps it out of its subject. None if there is no need."""
    if reach >= _RISE_WITHIN or way[1] <= 0:
        return None
    x, _, z = vectors.scaled(way, reach)
    return x, math.sqrt((_RISE_WITHIN * vectors.length(way)) ** 2 - x * x - z * z), z


def free_share(physics: Physics, camera: Node, subject: Node, way: Vec, layers: Iterable[str] | str) -> float:
    """How much of the way from the subject is clear. It passes through triggers, and the subject's own parts."""
    mask = ALL_LAYERS if layers == "all" else physics.filters.mask(layers)
    for name in () if layers == "all" else layers:
        if not physics.filters.bit(name):
            hint = suggest(name, physics.filters.layers)
            physics.world.journal.warn(f'object "{camera.id}": camera.avoid: "{name}" is not a layer. {hint}')
    own, above = {*subject.family(), *camera.family()}, subject.parent
    # A target may be a point on the player, such as a head. A parent that is level geometry is still in the way.
    while above is not None:
        if (solid := physics.solids.of.get(above)) and solid.motion != "static":
            own.add(above)
        above = above.parent
    filter, start = Filter(ALL_LAYERS, mask, False, own), subject.pose[:3]
    # The ball passes through what it starts in, such as the wall that a small subject leans on. The ray does not.
    ball = physics.queries.closest(start, way, _CLEARANCE * vectors.length(way), filter)
    ray = physics.queries.closest(start, way, 0.0, filter)
    shares = [ball.fraction] if ball else []
    if ray and not (ball and ball.fraction <= ray.fraction):
        shares.append(max(ray.fraction - _CLEARANCE, ray.fraction / 2))
    return max(min(shares, default=1.0), _LEAST)

"""A wheel that is a hull is a polygon. Each corner throws it up, at its rim's speed times sin(pi / corners)."""

import math

import numpy as np

from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import Polytope
from jostle.systems.physics.backend import JointDef
from jostle.systems.physics.solid import Solid

_FEWEST_CORNERS = 8
"""With fewer, nobody takes it for round."""
_VISIBLE_HOP = 0.075
"""In radii."""


def hopping_wheel(link: JointDef, gravity: Vec) -> tuple[Solid, int, float] | None:
    """A wheel that this joint drives, how many corners it has, and the spin above which it visibly hops."""
    if link.type != "hinge" or not link.motor or len(link.dynamic_ends) < 2 or not any(gravity):
        return None
    for wheel, frame in zip(link.ends, (link.frame_a, link.frame_b), strict=True):
        part, axis = wheel.parts[0], vectors.rotate(vectors.compose(wheel.node.pose, frame)[3:], (1.0, 0.0, 0.0))
        if (
            len(wheel.parts) > 1
            or type(part.form) is not Polytope
            or abs(vectors.dot(axis, vectors.unit(gravity))) > 0.5
        ):
            continue
        pose = vectors.relative(frame, part.offset)
        _, y, z = np.reshape(vectors.matrix_of(pose[3:]), (3, 3)) @ part.form.vertices.T + np.array(pose[:3])[:, None]
        radius = float((radii := np.hypot(y, z)).max())
        angles = np.sort(np.arctan2(y, z)[radii > 0.97 * radius])
        widest = float(np.diff(angles, append=angles[0] + math.tau).max())
        if (corners := round(math.tau / widest)) >= _FEWEST_CORNERS:
            rise = math.sqrt(2 * vectors.length(gravity) * _VISIBLE_HOP * radius)
            return wheel, corners, rise / (radius * math.sin(widest / 2))
    return None

"""Bodies that joints hold together, and how taut they are. Tension makes a light link flutter faster than a step."""

import math
from collections.abc import Collection, Mapping

from jostle.systems.base import vectors
from jostle.systems.physics.backend import JointDef
from jostle.systems.physics.solid import Solid

_ROD = 12
"""A thin rod's mass times its length squared, over its inertia."""


class Chain:
    """All the dynamic bodies that joints connect to one."""

    def __init__(self, start: Solid, joints_on: Mapping[Solid, Collection[JointDef]]) -> None:
        self.links, seen = [start], {start}
        self.anchors = 0
        """How many of its joints hold it to something that it cannot move."""
        for link in self.links:
            for joint in joints_on[link]:
                self.anchors += len(joint.dynamic_ends) == 1
                fresh = [end for end in joint.dynamic_ends if end not in seen]
                self.links += fresh
                seen.update(fresh)
        spans = {link: _span(link, joints_on[link]) for link in self.links}
        flutters = {link: _flutter(link, joints_on[link], spans[link]) for link in self.links}
        self.weakest = max(flutters, key=flutters.__getitem__)
        self.flutter = flutters[self.weakest]
        """The square of the rate at which a newton of tension makes the weakest link oscillate."""
        self.heaviest = sorted(self.links, key=lambda link: -link.mass.mass)[:2]
        self.mass = sum(link.mass.mass for link in self.links)
        self.length = sum(map(vectors.length, spans.values()))
        self.length += sum({joint: _rope(joint) for link in self.links for joint in joints_on[link]}.values())
        self.acceleration = 0.0
        """The most that has stretched it so far."""


def _span(link: Solid, joints: Collection[JointDef]) -> vectors.Floats:
    """From its first pivot to the farthest, in its own frame."""
    pivots = [(joint.frame_a if joint.a is link else joint.frame_b)[:3] for joint in joints]
    return max((vectors.sub(pivot, pivots[0]) for pivot in pivots), key=vectors.length)


def _rope(joint: JointDef) -> float:
    """The length at which a distance joint is taut."""
    return joint.limits[1] if joint.type == "distance" and joint.limits else 0.0


def _flutter(link: Solid, joints: Collection[JointDef], span: vectors.Floats) -> float:
    if len(joints) < 2:
        return 0.0
    sideways = max((_ROD / (link.mass.mass * length) for length in map(_rope, joints) if length), default=0.0)
    if link.lock_rotation:
        return sideways
    # Tension does not turn a link about the line that it pulls along.
    along = [abs(part) for part in vectors.unrotate(link.mass.axes, span)]
    inertia = min(moment for axis, moment in enumerate(link.mass.inertia) if axis != along.index(max(along)))
    return max(sideways, math.hypot(*span) / inertia)

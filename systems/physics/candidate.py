"""What a spatial index hands to a query."""

from typing import Any

from jostle.components.spatial import NO_ROTATION, ORIGIN, Vec
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import Ball, Box, Capsule
from jostle.systems.physics.solid import Solid


class Candidate:
    """A solid in plain floats that the index keeps current, so testing a ball, box or capsule reads no array."""

    __slots__ = ("form", "position", "solid", "turned")

    def __init__(self, solid: Solid, pose: vectors.Floats) -> None:
        part = solid.parts[0]
        plain = len(solid.parts) == 1 and part.offset is ORIGIN and type(part.form) in (Ball, Box, Capsule)
        self.solid = solid
        self.form: Any = part.form if plain else None
        """The one part, if it is centred and its core is a box, which may be as thin as a line or a point."""
        self.position: Vec = pose[0], pose[1], pose[2]
        self.turned = type(self.form) is not Ball and tuple(pose[3:]) != NO_ROTATION
        """False only if the form's axes can be taken for the world's."""

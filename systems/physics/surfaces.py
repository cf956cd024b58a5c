"""How a solid responds at a point of contact."""

from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.physics.solid import Solid


def mobility(solid: Solid, point: Vec, direction: Vec) -> float:
    """The speed that a unit impulse gives a point of a body."""
    lever = vectors.cross(vectors.sub(point, solid.centre_of_mass()), direction)
    return 1 / solid.mass_along(direction) + vectors.dot(lever, solid.spin_from(lever))


def surface_velocity_along(solid: Solid, normal: Vec) -> Vec:
    """Its surface velocity in the world, along the face with this normal."""
    belt = vectors.rotate(solid.node.pose[3:], solid.surface_velocity)
    return vectors.add_scaled(belt, normal, -vectors.dot(belt, normal))

from jostle.components.body import MASS
from jostle.components.fields import Component, setting


class Vehicle(Component):
    """A dynamic chassis on ray-cast wheels. Forward is -Z."""

    key = "vehicle"
    chassis_mass: float = setting(MASS, "Kilograms, in place of the body's mass.", default=1500.0)

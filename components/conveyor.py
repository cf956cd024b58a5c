from jostle.components.body import VELOCITY
from jostle.components.schema.fields import Component, setting
from jostle.components.spatial import ZERO, Vec


class Conveyor(Component):
    """A surface that carries things by friction while the body stays where it is."""

    key = "conveyor"
    needs_shape = True
    velocity: Vec = setting(VELOCITY, "Metres a second, in the object's local space.", default=ZERO)

from jostle.components.body import VELOCITY
from jostle.components.schema.field_types import Maybe, Number, Vector
from jostle.components.schema.fields import Component, setting
from jostle.components.shapes import LENGTH
from jostle.components.spatial import ZERO, Vec


class Water(Component):
    """A box of fluid whose top face is the surface. It blocks nothing, and queries do not see it."""

    key = "water"
    gives_shape = True
    excludes = ("soft_body", "cloth")
    size: Vec = setting(Vector(LENGTH), "The box, centred on the object.", default=(10.0, 2.0, 10.0))
    buoyancy: float = setting(Number(0, 1000), "A body floats with 1 / buoyancy of its volume under.", default=1.1)
    linear_drag: float = setting(Number(0, 1000), "Slows movement relative to the current.", default=0.3)
    angular_drag: float = setting(Number(0, 1000), "Slows spin.", default=0.05)
    current: Vec = setting(VELOCITY, "The water's velocity, in world space.", default=ZERO)
    density: float | None = setting(
        Maybe(Number(0, 1e6), "none"), "kg/m³, in place of buoyancy: cork floats and lead sinks.", default=None
    )

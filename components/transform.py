from jostle.components.schema.field_types import ROTATION, SCALE, VECTOR, Maybe, Reference
from jostle.components.schema.fields import Component, setting
from jostle.components.spatial import NO_ROTATION, ONE, ZERO, Quat, Vec


class Transform(Component):
    """Where an object is, relative to its parent."""

    key = "transform"
    position: Vec = setting(VECTOR, "Metres from the parent, or from the origin.", default=ZERO, live=True)
    rotation: Quat | Vec = setting(
        ROTATION, "Degrees about X, then Y, then Z (fixed axes), or a quaternion.", default=NO_ROTATION, live=True
    )
    scale: Vec | float = setting(SCALE, "Resizes the collider, the auto mass and the children.", default=ONE, live=True)
    parent: str | None = setting(Maybe(Reference()), "The object that this one is a child of.", default=None, live=True)

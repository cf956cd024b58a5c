from typing import Literal

from jostle.components.schema.field_types import COLOR, Choice, Number
from jostle.components.schema.fields import Component, setting
from jostle.components.spatial import ONE, Vec


class Light(Component):
    """A directional light shines along its object's forward axis; a point light from its position."""

    key = "light"
    faces_forward = True
    looks_only = True
    type: Literal["directional", "point"] = setting(Choice("directional", "point"), "Its kind.", default="directional")
    color: Vec | str = setting(COLOR, "The light's colour.", default=ONE)
    intensity: float = setting(Number(0, 1e6), "Multiplies the colour.", default=1.0)

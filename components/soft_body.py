from jostle.components.fields import Component, setting
from jostle.components.kinds import FLAG, Integer, Vector
from jostle.components.shapes import LENGTH


class SoftBody(Component):
    """Makes the object's shape deform. Each vertex weighs one kilogram."""

    key = "soft_body"
    enabled: bool = setting(FLAG, "The switch. Off leaves the same rigid shape.", default=True)


class Cloth(Component):
    """An open sheet in local XZ, hung from pinned vertices."""

    key = "cloth"
    size: tuple[float, float] = setting(Vector(LENGTH, "xz"), "Along local X and Z.", default=(2.0, 2.0))
    segments: tuple[int, int] = setting(Vector(Integer(1, 1000), "xz"), "Along local X and Z.", default=(10, 10))

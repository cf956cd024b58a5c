from jostle.components.schema.field_types import COLOR, FLAG, FRACTION, Choice, FilePath, Maybe, Number, Vector
from jostle.components.schema.fields import Component, setting
from jostle.components.spatial import Vec

FILTER = Choice("auto", "nearest", "linear")


class Material(Component):
    """How an object is drawn."""

    key = "material"
    looks_only = True
    color: Vec | str | None = setting(
        Maybe(COLOR, "auto"), "Auto picks one by the kind of object. Tints a texture or a mesh.", default=None
    )
    texture: str | None = setting(
        Maybe(FilePath(".png", ".jpg", ".jpeg", optional=True), "none"), "An image.", default=None
    )
    texture_repeat: tuple[float, float] = setting(
        Vector(Number(-1e4, 1e4), "xy"), "How many times the image fits across and up.", default=(1.0, 1.0)
    )
    filter: str = setting(FILTER, "How its images are scaled. Auto follows the window's.", default="auto")
    glow: float = setting(FRACTION, "At 1 it shows its full colour in any light.", default=0.0)
    flash: float = setting(FRACTION, "Towards white, as when something is hit.", default=0.0)
    shadow: bool = setting(FLAG, "Whether it casts one.", default=True)
    opacity: float = setting(FRACTION, "0 is clear, 1 is solid.", default=1.0)
    visible: bool = setting(FLAG, "An invisible object still collides.", default=True)

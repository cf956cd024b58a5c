from typing import Literal

from jostle.components.schema.field_types import FLAG, VECTOR, Choice, Maybe, Number, Reference
from jostle.components.schema.fields import Component, setting
from jostle.components.shapes import LENGTH
from jostle.components.spatial import Vec


class Camera(Component):
    """A point of view. The newest active one is used."""

    key = "camera"
    mode: Literal["fixed", "orbit", "follow", "first_person"] = setting(
        Choice("fixed", "orbit", "follow", "first_person"), "What moves it.", default="fixed"
    )
    target: str | None = setting(Maybe(Reference()), "The object to look at, orbit, follow or look from.", default=None)
    offset: Vec | None = setting(Maybe(VECTOR, "auto"), "The camera's place relative to the target.", default=None)
    smoothing: float = setting(Number(0, 100), "Seconds that it takes to catch up.", default=0.15)
    chase: bool | None = setting(
        Maybe(FLAG, "auto"), "Whether a follow camera turns as its target does. Auto: behind a vehicle.", default=None
    )
    sensitivity: float = setting(Number(0, 10), "Degrees that it turns for a pixel of mouse motion.", default=0.2)
    fov: float = setting(Number(1, 170), "Vertical field of view, in degrees.", default=55.0)
    orthographic_size: float | None = setting(
        Maybe(LENGTH, "none"), "Half of the view's height. Turns perspective off.", default=None
    )
    active: bool = setting(FLAG, "Whether it can be used.", default=True)

    def lint(self) -> str | None:
        aimless = self.mode == "follow" and self.target is None
        return "has a follow camera with nothing to follow. Give it a target." if aimless else None

from typing import Any, Literal

from jostle.components.limits import MAX_LAYERS
from jostle.components.schema.field_types import (
    FLAG,
    NAME,
    NOT_NEGATIVE,
    VECTOR,
    Choice,
    FieldError,
    Kind,
    Maybe,
    Number,
    OneOrList,
    Reference,
    Schema,
    Square,
    Vector,
    is_list,
)
from jostle.components.schema.fields import Component, setting
from jostle.components.shapes import LENGTH
from jostle.components.spatial import Vec

Corners = tuple[tuple[float, float], tuple[float, float]]


class _Bounds(Reference):
    description = "two corners [[x, y], [x, y]], or the id of a tile map or a shape"
    _flat, _deep = Vector(axes="xy"), Vector()

    def read(self, value: Any) -> Any:
        if isinstance(value, str) or hasattr(value, "id"):
            return super().read(value)
        try:
            a, b = ((self._deep if len(corner) == 3 else self._flat).read(corner) for corner in value)
        except (TypeError, ValueError):
            raise self.refuse(value) from None
        return (min(a[0], b[0]), min(a[1], b[1])), (max(a[0], b[0]), max(a[1], b[1]))

    def write(self, value: Any) -> Any:
        return value if isinstance(value, str) else [list(corner) for corner in value]

    def schema(self) -> Schema:
        corner = {"anyOf": [*self._flat.schema()["anyOf"], *self._deep.schema()["anyOf"]]}
        return {"anyOf": [super().schema(), {"type": "array", "items": corner, "minItems": 2, "maxItems": 2}]}


class _Avoided(Kind):
    description = 'a list of layers, "all" or "none"'
    _layers = OneOrList(NAME, most=MAX_LAYERS)

    def read(self, value: Any) -> Any:
        if not is_list(value) and value in (True, False, "all", "none"):
            return "all" if value in (True, "all") else ()
        try:
            return self._layers.read(value)
        except FieldError:
            raise self.refuse(value) from None

    def write(self, value: Any) -> Any:
        return value if value == "all" else list(value)

    def schema(self) -> Schema:
        return {"anyOf": [{"enum": ["all", "none", True, False]}, self._layers.schema()]}


class Camera(Component):
    """A point of view. The newest active one is used."""

    key = "camera"
    faces_forward = placeless = True
    mode: Literal["fixed", "orbit", "follow", "first_person", "third_person", "follow_2d"] = setting(
        Choice("fixed", "orbit", "follow", "first_person", "third_person", "follow_2d"),
        "What moves it.",
        default="fixed",
    )
    target: str | None = setting(Maybe(Reference()), "The object to look at, orbit, follow or look from.", default=None)
    offset: Vec | None = setting(
        Maybe(VECTOR, "auto"),
        "The camera's place relative to the target. In `third_person`, the point that it looks at.",
        default=None,
    )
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
    distance: float = setting(LENGTH, "How far behind its target a `third_person` camera is.", default=6.0)
    avoid: tuple[str, ...] | str | None = setting(
        Maybe(_Avoided(), "auto"),
        "The layers that it stays in front of. Auto: all in `third_person`, else none.",
        default=None,
    )
    bounds: Corners | str | None = setting(
        Maybe(_Bounds(), "none"), "What a `follow_2d` camera never looks past.", default=None
    )
    dead_zone: tuple[float, float] = setting(
        Square(NOT_NEGATIVE),
        "The size of the box in which its target moves without moving a `follow_2d` camera.",
        default=(0.0, 0.0),
    )

    def lint(self) -> str | None:
        for name, used, modes in (
            ("distance", self.distance != Camera.fields["distance"].default, ("third_person",)),
            ("avoid", self.avoid, ("third_person", "follow", "orbit")),
            ("chase", self.chase, ("follow",)),
            ("bounds", self.bounds, ("follow_2d",)),
            ("dead_zone", any(self.dead_zone), ("follow_2d",)),
        ):
            if used and self.mode not in modes:
                return f'has camera.{name}, which a "{self.mode}" camera does not use. Set mode = "{modes[0]}".'
        return None

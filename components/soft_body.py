from typing import Any, Literal

from jostle.components.limits import MAX_MAGNITUDE, MAX_SOFT_VERTICES
from jostle.components.schema.field_types import (
    FLAG,
    Choice,
    FieldError,
    Integer,
    Kind,
    ListOf,
    Maybe,
    Number,
    Schema,
    Vector,
    is_list,
)
from jostle.components.schema.fields import Component, setting
from jostle.components.shapes import LENGTH

USUAL_COMPLIANCE = 1e-4
_COMPLIANCE = Number(0, 1000)
_ITERATIONS = Integer(1, 100)
_RADIUS = Maybe(Number(0, 1000), "auto")
_SEGMENTS = Integer(3, 1000)
_ITERATIONS_DOC = "More are stiffer. A step costs vertices times iterations."
_EDGE_DOC = "How easily edges stretch. Smaller is stiffer."
_RADIUS_DOC = "A collision margin around each vertex. Auto is 2% of the size, and at most 2 cm."


class Pins(Kind):
    _words, _indices = Choice("corners", "edge", "none"), ListOf(Integer(0, MAX_SOFT_VERTICES))
    description = f"{_words.description}, or a list of vertex indices"

    def read(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._words.read(value)
        if is_list(value) or value == {}:
            return self._indices.read(value)
        raise self.refuse(value)

    def write(self, value: Any) -> Any:
        return value if isinstance(value, str) else list(value)

    def schema(self) -> Schema:
        return {"anyOf": [self._words.schema(), self._indices.schema()]}


class SoftBody(Component):
    """Makes the object's shape deform. Each vertex weighs one kilogram."""

    key = "soft_body"
    needs_shape = True
    excludes = ("cloth", "collider.visual_only")
    enabled: bool = setting(FLAG, "The switch. Off leaves the same rigid shape.", default=True)
    pressure: float | None = setting(
        Maybe(Number(0, MAX_MAGNITUDE), "auto"),
        "Holds a shell up: less sags, more inflates. Auto is enough to hold the shape, and none for a cube.",
        default=None,
    )
    solver_iterations: int = setting(_ITERATIONS, _ITERATIONS_DOC, default=5)
    edge_compliance: float = setting(_COMPLIANCE, _EDGE_DOC, default=USUAL_COMPLIANCE)
    volume_compliance: float = setting(
        _COMPLIANCE, "How easily a cube is squashed. Smaller is stiffer.", default=USUAL_COMPLIANCE
    )
    vertex_radius: float | None = setting(_RADIUS, _RADIUS_DOC, default=None)
    vertical_segments: int = setting(_SEGMENTS, "Rows of vertices on a round shape, with both poles.", default=10)
    radial_segments: int = setting(_SEGMENTS, "Vertices in each row of a round shape.", default=20)
    resolution: int = setting(Integer(2, 1000), "A cube's vertices along each edge.", default=5)
    vertex_budget: int = setting(
        Integer(4, MAX_SOFT_VERTICES), "The most vertices that a mesh or a hull keeps.", default=256
    )

    def validate(self) -> None:
        _check_count(self.resolution**3, "resolution")
        _check_count(2 + (self.vertical_segments - 2) * self.radial_segments, "vertical_segments")


class Cloth(Component):
    """An open sheet in local XZ, hung from pinned vertices. Each vertex weighs one kilogram."""

    key = "cloth"
    gives_shape = True
    excludes = ("collider.visual_only",)
    size: tuple[float, float] = setting(Vector(LENGTH, "xz"), "Along local X and Z.", default=(2.0, 2.0))
    segments: tuple[int, int] = setting(Vector(Integer(1, 1000), "xz"), "Along local X and Z.", default=(10, 10))
    pinned: Literal["corners", "edge", "none"] | tuple[int, ...] = setting(
        Pins(), "The edge is the -Z one. Indices start at 0 in the -X, -Z corner and run along X.", default="corners"
    )
    solver_iterations: int = setting(_ITERATIONS, _ITERATIONS_DOC, default=5)
    edge_compliance: float = setting(_COMPLIANCE, _EDGE_DOC, default=USUAL_COMPLIANCE)
    vertex_radius: float | None = setting(_RADIUS, _RADIUS_DOC, default=None)

    def validate(self) -> None:
        count = (self.segments[0] + 1) * (self.segments[1] + 1)
        _check_count(count, "segments")
        if not isinstance(self.pinned, str) and max(self.pinned, default=0) >= count:
            raise FieldError(
                f"has {max(self.pinned)}, but this cloth's vertices run from 0 to {count - 1}. "
                "Pin one of those, or raise segments.",
                "pinned",
            )


def _check_count(count: int, field: str) -> None:
    if count > MAX_SOFT_VERTICES:
        raise FieldError(f"makes {count:,} soft vertices; the limit is {MAX_SOFT_VERTICES:,}. Lower it.", field)

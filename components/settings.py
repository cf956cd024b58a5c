"""What belongs to a whole scene and not to one object."""

from jostle.components.collider import GROUP_ID, SUB_GROUP_ID
from jostle.components.limits import MAX_LAYERS, MAX_SPEED
from jostle.components.material import FILTER
from jostle.components.schema.field_types import (
    COLOR,
    FLAG,
    NAME,
    NOT_NEGATIVE,
    TEXT,
    Choice,
    FieldError,
    FilePath,
    Integer,
    ListOf,
    Maybe,
    Number,
    Vector,
)
from jostle.components.schema.fields import Record, setting
from jostle.components.spatial import Vec

ENGINE = Choice("auto", "bullet", "rapier", "pymunk")
GRAVITY = Vector(Number(-MAX_SPEED, MAX_SPEED))


class PhysicsSettings(Record):
    """The `physics` table."""

    key = "physics"
    engine: str = setting(ENGINE, "Which engine steps the scene.", default="auto")
    gravity: Vec = setting(GRAVITY, "World units a second squared.", default=(0.0, -9.81, 0.0))
    rate: float = setting(Number(1, 2000), "Steps a second.", default=60.0)
    scale: float = setting(
        Number(0.01, 1), "Metres in a world unit. Sets the margins of characters and contact tests.", default=1.0
    )
    bounce_threshold: float = setting(
        NOT_NEGATIVE,
        "Nothing bounces below this closing speed. If absent, it follows the size of the bodies, and a fast one still "
        "glances off a wall.",
        default=1.0,
    )
    threads: int = setting(Integer(1, 64), "How many cores Rapier may use. The result is the same.", default=1)
    layers: tuple[str, ...] | None = setting(
        Maybe(ListOf(NAME, 1, MAX_LAYERS)),
        'Layer names; the first is bit 0. If absent: "default", then names as first seen.',
        default=None,
    )
    dimensions: int = setting(Integer(2, 3), "With 2, bodies keep to XY, and vectors may be two numbers.", default=3)

    def validate(self) -> None:
        if self.layers and len(set(self.layers)) < len(self.layers):
            raise FieldError("names a layer twice. List each once.", "layers")


class CollisionGroup(Record):
    """One entry of `collision_groups`."""

    group_id: int = setting(GROUP_ID, "The number that colliders refer to.")
    sub_group_count: int = setting(Integer(1, 256), "How many subgroups it has.", default=16)
    disabled_pairs: tuple[tuple[int, int], ...] = setting(
        ListOf(Vector(SUB_GROUP_ID, "ab")), "The pairs of subgroups that pass through each other.", default=()
    )

    def validate(self) -> None:
        for pair in self.disabled_pairs:
            if max(pair) >= self.sub_group_count:
                raise FieldError(
                    f"has {list(pair)}, but subgroups run from 0 to {self.sub_group_count - 1}. Raise sub_group_count.",
                    "disabled_pairs",
                )


class WindowSettings(Record):
    """The `window` table."""

    key = "window"
    title: str | None = setting(Maybe(TEXT), "The scene's name if absent.", default=None)
    size: tuple[int, int] = setting(
        Vector(Integer(16, 8192), "xy"),
        "Points: pixels, before the display's scaling. A window too big for the screen opens smaller.",
        default=(1280, 720),
    )
    resolution: tuple[int, int] | None = setting(
        Maybe(Vector(Integer(16, 8192), "xy"), "auto"),
        "The game is drawn at this many pixels, and scaled to fit the window. Auto is the window's own.",
        default=None,
    )
    filter: str = setting(FILTER, "How images are scaled: `nearest` for pixel art, `linear` to smooth.", default="auto")
    fullscreen: bool = setting(FLAG, "Whether it opens full screen. F11 switches.", default=False)
    icon: str | None = setting(
        Maybe(FilePath(".png", ".jpg", ".jpeg", optional=True), "none"), "An image.", default=None
    )
    pixels_per_unit: float = setting(
        Number(1e-3, 1e5), "How many pixels of a sprite or a tile map make one world unit.", default=32.0
    )
    background: Vec | str | None = setting(Maybe(COLOR, "sky"), "A plain colour, in place of the sky.", default=None)

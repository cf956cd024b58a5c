from jostle.components.schema.field_types import COLOR, NOT_NEGATIVE, FieldError, FilePath, Maybe
from jostle.components.schema.fields import Nested, Record, Settings, setting
from jostle.components.spatial import Vec


class Fog(Record):
    """It thickens evenly between two distances from the camera."""

    color: Vec | str = setting(COLOR, "What far things fade to.", default=(0.85, 0.9, 0.95))
    start: float = setting(NOT_NEGATIVE, "The distance from the camera at which it begins.", default=0.0)
    end: float = setting(NOT_NEGATIVE, "The distance at which it hides everything.", default=100.0)

    def validate(self) -> None:
        if self.end <= self.start:
            raise FieldError(f"is {self.end:g}, but must be more than start, which is {self.start:g}.", "end")


class Environment(Settings):
    """The sky, ambient light and fog."""

    key = "environment"
    sky: str | None = setting(
        Maybe(FilePath(".png", ".jpg", ".jpeg", optional=True), "none"), "An equirectangular panorama.", default=None
    )
    ambient: Vec | str | None = setting(
        Maybe(COLOR, "auto"), "The light that reaches every surface. Auto is the daylight's.", default=None
    )
    fog: Fog | None = setting(Maybe(Nested(Fog), "none"), "Fades what is far from the camera.", default=None)

from jostle.components.schema.field_types import FLAG, NAME, ListOf, Maybe
from jostle.components.schema.fields import Component, setting


class Identity(Component):
    """How an object is found, and whether it takes part in the game."""

    key = "identity"
    id: str | None = setting(Maybe(NAME), "Unique, and never reused. Made from the name if absent.", default=None)
    name: str | None = setting(Maybe(NAME), "Need not be unique. The id if absent.", default=None)
    tags: tuple[str, ...] = setting(ListOf(NAME), "Words to find the object by.", default=())
    enabled: bool = setting(
        FLAG, "A disabled object and its children are out of physics, queries, drawing and update.", default=True
    )

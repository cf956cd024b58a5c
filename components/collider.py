from jostle.components.limits import MAX_LAYERS
from jostle.components.schema.field_types import FLAG, FRACTION, NAME, Integer, ListOf, Maybe
from jostle.components.schema.fields import Component, setting
from jostle.components.shapes import FRICTION

GROUP_ID = Integer(0, 2**31 - 1)
SUB_GROUP_ID = Integer(0, 255)


class Collider(Component):
    """How an object's shape meets others."""

    key = "collider"
    needs_shape = True
    numbers = ("friction", "restitution")
    friction: float = setting(FRICTION, "Two surfaces combine as the square root of the product.", default=0.2)
    restitution: float = setting(FRACTION, "Bounciness. Two surfaces combine as the larger.", default=0.0)
    trigger: bool = setting(FLAG, "Reports what enters and leaves it, and blocks nothing.", default=False)
    visual_only: bool = setting(FLAG, "Drawn, with no collider at all.", default=False)
    compound: bool = setting(FLAG, "Joins the direct primitive children into one rigid body.", default=False)
    group_id: int | None = setting(
        Maybe(GROUP_ID, "none"), "Objects of one group use its table, and not the layers.", default=None
    )
    sub_group_id: int = setting(SUB_GROUP_ID, "This object's place in its group's table.", default=0)
    layer: str = setting(NAME, "The layer that this object is on.", default="default")
    collides_with: tuple[str, ...] | None = setting(
        Maybe(ListOf(NAME, most=MAX_LAYERS), "all"), "The layers that it meets. Both sides must agree.", default=None
    )
    one_way: bool = setting(FLAG, "Solid only to what comes from its local +Y.", default=False)

    def lint(self) -> str | None:
        idle = self.one_way and (self.trigger or self.visual_only)
        return "blocks nothing, so collider.one_way does nothing. Remove it." if idle else None

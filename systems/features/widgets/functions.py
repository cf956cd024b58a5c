from typing import NamedTuple

from jostle.systems.features.widgets.system import Widgets
from jostle.systems.scripting.functions import Library
from jostle.systems.world.node import Node

method = Library(section="Widgets")


class Rectangle(NamedTuple):
    x: float
    y: float
    width: float
    height: float


@method
def focus(widgets: Widgets, node: Node, /, focused: bool = True) -> None:
    """Gives the keys and the pad to this control, or to the first one in this panel.

    A hidden one takes them when it shows. False takes them away.
    """
    widgets.focus(node) if focused else widgets.unfocus(node)


@method.property
def has_focus(widgets: Widgets, node: Node, /) -> bool:
    """Whether the keys and the pad work this control."""
    return widgets.has_focus(node)


@method.property
def get_rect(widgets: Widgets, node: Node, /) -> Rectangle | None:
    """A widget's bottom left corner and size, in the mouse's pixels. Nil if it is disabled, or hovers in the world."""
    rect = widgets.rect_of(node)
    return rect and Rectangle(*rect)

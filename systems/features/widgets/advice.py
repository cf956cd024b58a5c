"""Mistakes in a widget that show only once its scripts have started."""

from jostle.components import Button, Image, Slider, TextInput, Widget
from jostle.systems.scripting.system import Scripting
from jostle.systems.world.node import Node

_SOURCES = {
    "onClick": ("button", "Add button = {}."),
    "onChange": ("toggle, slider or text_input", "Add one."),
    "onSubmit": ("text_input", "Add one."),
}


def script_problem(node: Node, scripts: Scripting) -> str | None:
    """One script may serve several kinds of control, so it is enough that one of its callbacks is called."""
    control = node.get(Button) or node.get(Slider) or node.get(TextInput)
    if not (control or node.get(Widget) or node.get(Image)):
        return None
    defined = [name for name in _SOURCES if scripts.defines(node, name)]
    called = control.callbacks() if control else ()
    if defined and {*defined}.isdisjoint(called):
        source, remedy = _SOURCES[defined[0]]
        remedy = f"Its {control.key} calls {' and '.join(called)}." if control else remedy
        return f"has no {source}, so its {defined[0]} is never called. {remedy}"
    return control.lint() if control else None

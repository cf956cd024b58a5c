"""Mistakes in the callbacks that Python gives to an object."""

from collections.abc import Mapping
from typing import Any

from jostle.components import JostleError
from jostle.components.schema.field_types import show
from jostle.runtime.api.features import accepts
from jostle.systems.world.node import Node

METHODS = {
    "onClick": "on_click",
    "onChange": "on_change",
    "onSubmit": "on_submit",
    "onAnimationEnd": "on_animation_end",
    "onArrive": "on_arrive",
}
_SOURCES = {
    "onClick": "Button",
    "onChange": "Button(toggle=True), Slider or TextInput",
    "onSubmit": "TextInput",
    "onAnimationEnd": "Sprite or Model",
    "onArrive": "Agent",
}


def signature_problem(method: str, callback: Any, parameters: tuple[str, ...]) -> str | None:
    """Raises for what is no function at all."""
    if not callable(callback):
        raise JostleError(f"{method} needs a function, but got {show(callback)}.")
    if accepts(callback, len(parameters)):
        return None
    name = getattr(callback, "__name__", None) or show(callback)
    remedy = f"one parameter, for the {parameters[0]}" if parameters else "no parameters"
    return f"{method} calls callback({', '.join(parameters)}), which {name} does not fit. Give it {remedy}."


def warn_if_never_called(node: Node, event: str) -> None:
    held: Mapping[str, Any] = node.components
    control = held.get("button") or held.get("slider") or held.get("text_input")
    remedy = "Add one."
    if event == "onArrive":
        called = "agent" in held
    elif event == "onAnimationEnd":
        called = "sprite" in held or "model" in held
    elif control:
        called = event in control.callbacks()
        remedy = f"For its {type(control).__name__}, use {' or '.join(METHODS[each] for each in control.callbacks())}."
    else:
        called = False
    if not called:
        node.world.journal.warn(f'"{node.id}" has no {_SOURCES[event]}, so {METHODS[event]} does nothing. {remedy}')

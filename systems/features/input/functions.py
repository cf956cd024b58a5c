from jostle.components.spatial import Vec
from jostle.systems.features.input.state import Input
from jostle.systems.scripting.functions import PRIVATE, Library

table, host = Library("input"), Library(PRIVATE)
_CACHED = "return step_cache.get(binding, $name)"


@table.using(in_lua=_CACHED)
def is_down(input: Input, /, name: str) -> bool:
    """Whether an action or a key is held."""
    input.asked.add(name)
    return input.is_down(name)


@table.using(in_lua=_CACHED)
def was_pressed(input: Input, /, name: str) -> bool:
    """Whether it went down in this step."""
    input.asked.add(name)
    return input.was_pressed(name)


@table.using(in_lua=_CACHED)
def was_released(input: Input, /, name: str) -> bool:
    """Whether it came up in this step."""
    input.asked.add(name)
    return input.was_released(name)


@host
def key_strength(input: Input, /, name: str) -> float:
    input.asked.add(name)
    return input.strength(name)


@table.using(
    labels=("", ""),
    in_lua="return step_cache.get(host.key_strength, $positive) - step_cache.get(host.key_strength, $negative)",
)
def get_axis(input: Input, /, negative: str, positive: str) -> float:
    """From -1 to 1. A stick gives the values between."""
    return input.axis(negative, positive)


@table
def get_mouse_position(input: Input, /) -> Vec:
    """Pixels from the bottom left."""
    return (*input.mouse, 0)


@table
def get_mouse_delta(input: Input, /) -> Vec:
    """Pixels moved in this step, Y up."""
    return (*input.mouse_delta, 0)


@table
def get_scroll(input: Input, /) -> float:
    """Notches of the wheel in this step."""
    return input.scroll


@table
def get_screen_size(input: Input, /) -> Vec:
    """Pixels."""
    return (*input.screen, 0)


@table
def capture_mouse(input: Input, /, captured: bool = True) -> None:
    """Hides and holds the pointer. False lets it go, and so does a menu while it shows."""
    input.captured = captured


@table.using(lua="isOverUI")
def is_over_ui(input: Input, /) -> bool:
    """Whether a click would go to a widget, or a drag that began on one is going on."""
    return input.is_over_ui()

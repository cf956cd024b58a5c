"""A Dear ImGui widget for each kind of field. Values go in and come out in the form that a scene file holds."""

import json
from collections.abc import Sequence
from typing import Any

from imgui_bundle import imgui

from jostle.components import JostleError
from jostle.components.schema.field_types import (
    Axes,
    Choice,
    Color,
    Flag,
    Integer,
    Kind,
    Maybe,
    Number,
    Rotation,
    String,
    Vector,
)
from jostle.components.text import Caption

UNCHANGED: Any = object()
_ID = "##value"
_LONGEST_LIST = 20_000
_LARGEST_INT = 2**30
_YES_NO = {"Yes": True, "No": False}
_DRAG_FLAGS = imgui.SliderFlags_.no_round_to_format


class Widgets:
    def __init__(self) -> None:
        self._typed: tuple[int, str] = (0, "")
        """The box that is being typed in, and its text."""
        self._dragged: tuple[int, float] = (0, 0.0)
        """The number under the pointer. The game may be changing it too, and must not pull it away."""

    def edit(self, kind: Kind, value: Any, blank: str | None = None) -> Any:
        """The new value, or UNCHANGED. `blank` is what an empty box reads. Raises JostleError for bad typing."""
        imgui.set_next_item_width(-1)
        if isinstance(kind, Maybe):
            return self._optional(kind.kind, value, blank or (kind.word or "none").capitalize())
        if isinstance(kind, Flag):
            return _result(*imgui.checkbox(_ID, bool(value)))
        if isinstance(kind, Axes):
            return _axes(kind.axes, value)
        if isinstance(kind, Choice):
            return choose(kind.words, value)
        if isinstance(kind, Color):
            changed, color = imgui.color_edit3(_ID, list(value))
            return _result(changed, [round(part, 3) for part in color])
        if isinstance(kind, Number):
            parts = self._drag(kind, [value])
            return parts if parts is UNCHANGED else parts[0]
        if isinstance(kind, Rotation):
            return self._drag(Number(), value, speed=0.5)
        if isinstance(kind, Vector):
            return self._drag(kind.part, value)
        if isinstance(kind, String):
            return self._type(value, "", several_lines=isinstance(kind, Caption) or "\n" in value)
        return self._structured(value, "")

    def _optional(self, kind: Kind, value: Any, blank: str) -> Any:
        if isinstance(kind, Choice | Flag):
            options = {blank: None, **({w: w for w in kind.words} if isinstance(kind, Choice) else _YES_NO)}
            chosen = choose(list(options), next(word for word, option in options.items() if option == value))
            return chosen if chosen is UNCHANGED else options[chosen]
        if isinstance(kind, Color):
            switched, on = imgui.checkbox("##set", value is not None)
            imgui.same_line()
            if switched:
                return [0.8, 0.8, 0.8] if on else None
            if value is not None:
                return self.edit(kind, value)
            imgui.text_disabled(blank)
            return UNCHANGED
        if not (isinstance(kind, String) and isinstance(value, str | None)):
            return self._structured(value, blank)
        text = self._type(value or "", blank, several_lines="\n" in (value or ""))
        return text or None

    def _structured(self, value: Any, blank: str) -> Any:
        """Typed as JSON: a number, a list or a table. An empty box means none."""
        shown = "" if value is None else f"{value:g}" if isinstance(value, float) else json.dumps(value, default=repr)
        if len(shown) > _LONGEST_LIST:
            imgui.text_disabled("Too long to edit here.")
            return UNCHANGED
        text = self._type(shown, blank)
        if text is UNCHANGED:
            return text
        try:
            return json.loads(text) if text.strip() else None
        except (ValueError, RecursionError):
            try:
                return float(text)
            except ValueError:
                raise JostleError(f'"{text[:60]}" is not a value. Write one such as 2.5, [1, 2] or ["a"].') from None

    def _type(self, text: str, blank: str, *, several_lines: bool = False) -> Any:
        """Takes effect on Enter, or on leaving the box."""
        box = imgui.get_id(_ID)
        shown = self._typed[1] if self._typed[0] == box else text
        if several_lines:
            _, shown = imgui.input_text_multiline(_ID, shown, (-1, 60))
        else:
            _, shown = imgui.input_text_with_hint(_ID, blank, shown, imgui.InputTextFlags_.auto_select_all)
        if imgui.is_item_active():
            self._typed = (box, shown)
        elif self._typed[0] == box:
            self._typed = (0, "")
        return _result(imgui.is_item_deactivated_after_edit() and shown != text, shown)

    def _drag(self, kind: Number, values: Sequence[float], speed: float | None = None) -> Any:
        """Only the part that was dragged changes; ImGui's single precision never touches the others."""
        result, gap = list(values), 4.0
        width = (imgui.get_content_region_avail().x - gap * (len(result) - 1)) / len(result)
        changed = False
        for index, value in enumerate(values):
            label = f"##{index}"
            if index:
                imgui.same_line(0, gap)
            imgui.set_next_item_width(width)
            box = imgui.get_id(label)
            shown = self._dragged[1] if self._dragged[0] == box else value
            if isinstance(kind, Integer):
                edited, shown = imgui.drag_int(label, int(min(max(shown, -_LARGEST_INT), _LARGEST_INT)), 0.1)
            else:
                pace = speed or (0.005 if kind.high <= 1 else max(abs(shown) * 0.005, 0.01))
                # A narrow box would cut the exponent off, and a rounding error would read as a real value.
                pattern = "%.4f" if 0 < abs(shown) < 1e-4 else "%.4g"
                edited, shown = imgui.drag_float(label, shown, pace, format=pattern, flags=_DRAG_FLAGS)
            if edited:
                shown = min(max(float(f"{shown:.6g}"), kind.low), kind.high)
                changed, result[index] = True, int(shown) if isinstance(kind, Integer) else shown
            if imgui.is_item_active():
                self._dragged = (box, shown)
            elif self._dragged[0] == box:
                self._dragged = (0, 0.0)
        return _result(changed, result)


def choose(words: Sequence[str], current: str) -> Any:
    chosen = UNCHANGED
    if imgui.begin_combo(_ID, current):
        for word in words:
            if imgui.selectable(word, word == current)[0] and word != current:
                chosen = word
        imgui.end_combo()
    return chosen


def _axes(axes: tuple[str, ...], value: Any) -> Any:
    """A tick for each axis. All and none are written as true and false."""
    before = list(axes * value if isinstance(value, bool) else value)
    after = []
    for axis in axes:
        if axis != "x":
            imgui.same_line()
        if imgui.checkbox(f"##{axis}", axis in before)[1]:
            after.append(axis)
        imgui.same_line()
        imgui.text(axis.upper())
    return _result(after != before, after if 0 < len(after) < len(axes) else bool(after))


def _result(changed: bool, value: Any) -> Any:
    return value if changed else UNCHANGED

"""How widgets look."""

from itertools import pairwise
from typing import NamedTuple, cast

from jostle.components import Button, Slider, TextInput, WindowSettings
from jostle.components.text import fractions_of
from jostle.systems.features.widgets.editing import Caret
from jostle.systems.features.widgets.layout import FIELD_PADDING, Placed, borders_of
from jostle.systems.features.widgets.system import clamped, field_room, handle_width
from jostle.systems.features.widgets.tree import Box
from jostle.systems.rendering import fonts
from jostle.systems.rendering.instances import rgb
from jostle.systems.rendering.overlay import EVERYWHERE, Color, Mark, Picture, Rect, RoundedRect, TextLine, is_light

_WHITE, _BLACK, _INK = (1.0, 1.0, 1.0), (0.0, 0.0, 0.0), rgb("#1a2030")
_BUTTON, _TOGGLE, _ACCENT, _FOCUS = map(rgb, ("#2f6fde", "#39445c", "#4d9bff", "#ffd54a"))
_FIELD, _TRACK, _ON = map(rgb, ("#11161f", "#66728c", "#35c47c"))
_LARGEST_PIXEL_ART = 64
_LIGHT = 0.62
"""A background brighter than this gets dark letters."""


class State(NamedTuple):
    hovered: bool = False
    focused: bool = False
    down: bool = False
    caret: Caret | None = None
    caret_lit: bool = False


def backdrop_of(box: Box, outer: Color | None) -> Color | None:
    """The plain colour that lies behind its content, if one does."""
    if box.picture and box.image and isinstance(tint := box.image.color, tuple):
        image = box.picture.image
        *middle, alpha = cast(tuple[int, ...], image.getpixel((image.width // 2, image.height // 2)))
        solid = alpha * box.widget.background_opacity >= 0.6 * 255 and box.image.fill == 1
        return tuple(part / 255 * share for part, share in zip(middle, tint, strict=True)) if solid else None
    if box.is_bar:
        return None
    color = _color_of(box)
    return color if color and box.widget.background_opacity >= 0.6 else outer


def _color_of(box: Box) -> Color | None:
    if isinstance(box.widget.color, tuple):
        return box.widget.color
    if box.picture or not box.control or isinstance(box.control, Slider):
        return None
    return _FIELD if isinstance(box.control, TextInput) else _TOGGLE if box.control.toggle else _BUTTON


def _mix(one: Color, other: Color, share: float) -> Color:
    return tuple(first + (second - first) * share for first, second in zip(one, other, strict=True))


def _grown(rect: Rect, by: float, up: float = 0.0) -> Rect:
    return (rect[0] - by, rect[1] - by + up, max(rect[2] + 2 * by, 0), max(rect[3] + 2 * by, 0))


class Painter:
    """Paints one widget, without its children."""

    def __init__(
        self, box: Box, placed: Placed, state: State, opacity: float, backdrop: Color | None, window: WindowSettings
    ) -> None:
        self._window = window
        self._box, self._placed, self._state, self._opacity, self._backdrop = box, placed, state, opacity, backdrop
        self._marks: list[Mark] = []
        self._face = placed.part if isinstance(box.control, TextInput) else placed.rect
        self._em = box.text.size * placed.zoom
        self._line = min(self._em, self._face[3] if box.control else self._em) / 24
        """The width of a thin line."""
        radius, flush = box.widget.corner_radius, box.widget.stretch != "none" and box.parent is None
        usual = 0.0 if flush else min(0.35 * self._em if box.control else 14 * placed.zoom, 0.25 * min(self._face[2:]))
        self._radius = usual if radius is None else radius * placed.zoom

    def paint(self) -> list[Mark]:
        box, control, backdrop = self._box, self._box.control, self._backdrop
        if not (control or box.has_background):
            self._label(backdrop)
            return self._marks
        color = self._background()
        inside = color if color and not box.picture and backdrop_of(box, None) else backdrop_of(box, backdrop)
        if isinstance(control, TextInput):
            self._field(control, inside)
        elif isinstance(control, Slider):
            self._slider(control)
        elif isinstance(control, Button) and control.toggle and self._placed.part[2]:
            self._switch(control.pressed)
        self._label(backdrop if isinstance(control, TextInput) else inside)
        if self._state.focused:
            self._ring()
        return self._marks

    def _shape(
        self, rect: Rect, color: Color, radius: float, opacity: float = 1.0, border: float = 0.0, blur: float = 0.0
    ) -> None:
        if min(rect[2:]) > 0:
            self._marks.append(RoundedRect(rect, (*color, opacity * self._opacity), radius, border, blur))

    def _in_state(self, color: Color, lift: float = 0.16) -> Color:
        """A button's colour as it is hovered, focused or held."""
        button, state = self._box.control, self._state
        if not isinstance(button, Button):
            return color
        if state.down or (button.toggle and button.pressed and not self._placed.part[2]):
            own, usual = button.press_color, _mix(color, _BLACK, 0.25)
        elif state.hovered or state.focused:
            own = (button.hover_color if state.hovered else None) or (button.focus_color if state.focused else None)
            usual = _mix(color, _BLACK, 0.1) if is_light(color, 0.85) else _mix(color, _WHITE, lift)
        else:
            return color
        return own if isinstance(own, tuple) else usual

    def _background(self) -> Color | None:
        box, face, radius, line = self._box, self._face, self._radius, self._line
        color, opacity = _color_of(box), box.widget.background_opacity
        if color is _FIELD and self._backdrop and is_light(self._backdrop, _LIGHT):
            color = _WHITE
        if color:
            color = self._in_state(color)
            raised = isinstance(box.control, Button) or (box.children and box.widget.stretch == "none")
            if raised and opacity == 1 and radius and not self._state.down:
                depth = line * (2 if box.control else 5)
                self._shape(_grown(face, 0, -depth), _BLACK, radius, 0.3, blur=2 * depth)
            self._shape(face, color, radius, opacity)
            if (raised or box.control) and radius:
                edge = _BLACK if is_light(color, _LIGHT) else _WHITE
                strength = (0.5 if self._state.hovered else 0.3) if isinstance(box.control, TextInput) else 0.14
                self._shape(face, edge, radius, strength * opacity, border=line)
        if (image := box.image) and isinstance(image.color, tuple):
            clip = _filled(face, image.fill, image.fill_from)
            if box.picture:
                self._nine_slices((*self._in_state(image.color), opacity * self._opacity), clip)
            elif box.is_bar:
                if not color and image.fill < 1:
                    self._shape(face, _FIELD, radius, 0.6 * opacity)
                self._marks.append(RoundedRect(face, (*image.color, self._opacity), radius, clip=clip))
        return color

    def _nine_slices(self, color: Color, clip: Rect) -> None:
        box, face = self._box, self._face
        assert box.picture and box.image
        left, top, right, bottom = borders_of(box)
        filter = self._window.filter if box.filter == "auto" else box.filter
        small = max(box.picture.image.size) <= _LARGEST_PIXEL_ART or self._window.resolution is not None
        crisp, spans = filter == "nearest" or (filter == "auto" and small), []
        for axis, (first, last) in enumerate(((left, right), (bottom, top))):
            whole, start, length = box.picture.image.size[axis], face[axis], face[2 + axis]
            # Borders that do not fit shrink together. One of the file's pixels is always left to stretch.
            shown = min(self._placed.zoom, length / (first + last or 1))
            taken = min(1 / box.image.slice_scale, (whole - 1) / (first + last or 1))
            edges = (start, start + first * shown, start + length - last * shown, start + length)
            cuts = (0, first * taken, whole - last * taken, whole)
            spans.append([(a, b - a, u, v - u) for (a, b), (u, v) in zip(pairwise(edges), pairwise(cuts), strict=True)])
        for x, width, u, across in spans[0]:
            for y, height, v, up in spans[1]:
                if min(width, height, across, up) > 0:
                    self._marks.append(
                        Picture((x, y, width, height), color, box.picture, (u, v, across, up), crisp, clip)
                    )

    def _ring(self) -> None:
        line, control = self._line, self._box.control
        room = line * (8 if isinstance(control, Slider) and not self._box.has_background else 5)
        ring = _grown(self._face, room)
        if isinstance(control, Slider) and not self._box.has_background:
            ring = (ring[0], ring[1] + 3 * line, ring[2], ring[3] - 6 * line)
        radius = self._radius + 5 * line if self._radius else 0.0
        color = _BUTTON if self._backdrop and is_light(self._backdrop, _LIGHT) else _FOCUS
        if self._backdrop is None:
            self._shape(_grown(ring, line), _INK, radius and radius + line, 0.55, border=5 * line)
        self._shape(ring, color, radius, border=3 * line)

    def _switch(self, on: bool) -> None:
        x, y, width, height = part = self._placed.part
        self._shape(part, _ON if on else _TRACK, height / 2)
        self._shape(_grown((x + (width - height) * on, y, height, height), -height / 8), _WHITE, height / 2)

    def _slider(self, slider: Slider) -> None:
        x, y, width, height = self._placed.part
        handle, line = handle_width(self._box, self._placed), self._line
        left = x + (width - handle) * (clamped(slider) - slider.min) / (slider.max - slider.min or 1)
        thickness, tall = 0.7 * handle, min(height, 2.2 * handle)
        bottom = y + (height - thickness) / 2
        self._shape((x, bottom, width, thickness), _TRACK if self._backdrop else _TOGGLE, thickness / 2)
        color = slider.color if isinstance(slider.color, tuple) else _ACCENT
        self._shape((x, bottom, left + handle / 2 - x, thickness), color, thickness / 2)
        knob = _grown((left, y + (height - tall) / 2, handle, tall), 1.5 * line * (self._state.hovered))
        self._shape(_grown(knob, line / 2, -line), _BLACK, handle / 2, 0.45, blur=2 * line)
        self._shape(knob, _WHITE, handle / 2)

    def _field(self, field: TextInput, backdrop: Color | None) -> None:
        box, em, caret = self._box, self._em, self._state.caret
        x, y, width, height = self._face
        room, pitch = field_room(box, self._placed), em * fonts.LINE_HEIGHT
        scroll = caret.scroll_for(box.font, room) if caret else 0.0
        left, bottom = x + (FIELD_PADDING - scroll) * em, y + (height - pitch) / 2
        clip = (x + 0.6 * FIELD_PADDING * em, y, max(width - 1.2 * FIELD_PADDING * em, 0), height)
        ink, shown = self._ink(backdrop), field.value or field.placeholder
        start, end = (box.font.width_of(shown[:at], em) for at in (caret.selection if caret else (0, 0)))
        if end > start:
            selected = (left + start, bottom, end - start, pitch)
            self._marks.append(RoundedRect(selected, (*_ACCENT, 0.55 * self._opacity), clip=clip))
        # Only what is in view is drawn, of a text that may be thousands of letters long.
        first = 0 if fonts.is_shaped(shown) else box.font.fitting(shown, 1, max(scroll - 1, 0))
        seen = shown[first : box.font.fitting(shown, 1, scroll + room + 1) + 1]
        corner = (left + box.font.width_of(shown[:first], em), bottom)
        self._write(fonts.one_line(seen), corner, (*ink, 1.0 if field.value else 0.5), backdrop, clip)
        if caret and self._state.caret_lit:
            at = left + box.font.width_of(field.value[: caret.at], em)
            self._shape((at, bottom + 0.1 * em, max(2 * self._line, 1), 1.1 * em), ink, 0)

    def _label(self, backdrop: Color | None) -> None:
        box, placed, em = self._box, self._placed, self._em
        if not placed.lines:
            return
        x, y, width, height = placed.text_rect
        usual = 0.0 if placed.part[2] else 0.5 if box.control or box.has_background else placed.side
        across, up = fractions_of(box.text_anchor) if box.text_anchor else (usual, 0.5)
        align = fractions_of(box.text.align)[0] if box.text.align else across
        block = placed.text_size[0] * placed.zoom
        left = x + (across if box.text_anchor else align) * (width - block) + box.text_offset[0] * placed.zoom
        top = y + up * height + (1 - up) * placed.text_size[1] * placed.zoom + box.text_offset[1] * placed.zoom
        top -= self._line * (self._state.down and isinstance(box.control, Button))
        for number, line in enumerate(placed.lines, 1):
            corner = (left + align * (block - box.font.width_of(line, em)), top - number * em * fonts.LINE_HEIGHT)
            self._write(line, corner, (*self._ink(backdrop), 1.0), backdrop, EVERYWHERE)

    def _ink(self, backdrop: Color | None) -> Color:
        text = self._box.text
        if "color" in vars(text) and isinstance(text.color, tuple):
            return text.color
        return _INK if backdrop and is_light(backdrop, _LIGHT) else _WHITE

    def _write(self, line: str, corner: tuple[float, float], color: Color, backdrop: Color | None, clip: Rect) -> None:
        text = self._box.text
        outline = text.outline * self._placed.zoom if text.outline is not None else 0.0 if backdrop else None
        shade = text.outline_color if isinstance(text.outline_color, tuple) else None
        color = (*color[:3], color[3] * self._opacity)
        if line.strip():
            self._marks.append(TextLine(line, self._box.font, self._em, corner, color, outline, shade, clip))


def _filled(rect: Rect, fill: float, side: str) -> Rect:
    x, y, width, height = rect
    if fill == 1:
        return EVERYWHERE
    if side in ("left", "right"):
        return (x + width * (1 - fill) * (side == "right"), y, width * fill, height)
    return (x, y + height * (1 - fill) * (side == "top"), width, height * fill)

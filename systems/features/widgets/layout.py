"""Sizes go up the tree, and places come down it. Only what has changed is worked out again.

Lengths that no field gives are in ems: multiples of the size of the widget's text.
"""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from jostle.components import Button, Slider, TextInput
from jostle.components.text import fractions_of
from jostle.systems.features.widgets.tree import Box, Tree
from jostle.systems.rendering import fonts
from jostle.systems.rendering.draw_list import MARGIN
from jostle.systems.rendering.overlay import Rect

Size = tuple[float, float]
FIELD_PADDING, HANDLE_WIDTH = 0.45, 0.5
_SWITCH, _TRACK, _FIELD = (1.7, 0.95), (8.0, 1.3), (10.0, 1.9)
_LABEL_GAP = 0.7
_BAR, _LOST_IMAGE, _PANEL_PADDING = (200.0, 20.0), (32.0, 32.0), 20.0
_ALONG = {"start": 0.0, "center": 0.5, "end": 1.0}
_LARGEST_ZOOM, _LEAST_FIT = 1e3, 0.25
_WORD = re.compile("[^ \t\n\u3000-\u9fff\uff00-\uffef]+")
"""A line may break after any ideograph."""


@dataclass(eq=False)
class Placed:
    """What a layout knows of one box."""

    version: int = -1
    """The box's `geometry_version` when it was last measured."""
    limit: float = -1.0
    slack: float = 0.0
    """These two are what it was last measured with."""
    measured: object = None
    geometry: object = None
    """The box's, with the limit, if it had no children."""
    size: Size = (0.0, 0.0)
    is_menu: bool = False
    """It is a control, or holds one."""
    padding: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)
    lines: tuple[str, ...] = ()
    text_size: Size = (0.0, 0.0)
    own_size: Size = (0.0, 0.0)
    """Of its text, with its switch, track or field. The lengths so far are before any scale."""
    placed: tuple[Any, ...] = ()
    """How often it had been measured anew, then what it was last placed with."""
    measures: int = 0
    stale: bool = False
    """Something in it has been measured anew, and must be placed."""
    rect: Rect = (0.0, 0.0, 0.0, 0.0)
    zoom: float = 1.0
    """Its scale times its ancestors'."""
    text_rect: Rect = (0.0, 0.0, 0.0, 0.0)
    part: Rect = (0.0, 0.0, 0.0, 0.0)
    """Its switch, track or field."""
    label_room: float = 0.0
    """The width of the longest label in its column, by which the tracks and fields there line up."""
    side: float = 0.5
    """Where a label's lines go, from 0 at the left."""


class _Item(NamedTuple):
    """An entry of a row or a column: a child, or with no box the parent's own content."""

    box: Box | None
    size: Size
    grows: bool


class Layout:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.of: dict[Box, Placed] = {}
        self._done: object = None
        self._structure = -1

    def refresh(self, screen: Size) -> None:
        """What hovers in the world is centred on (0, 0)."""
        tree = self._tree
        tree.refresh()
        if self._done == (tree.geometry_version, screen):
            return
        self._done = (tree.geometry_version, screen)
        if self._structure != tree.structure_version:
            self._structure, self.of = (
                tree.structure_version,
                {b: self.of.get(b) or Placed() for b in tree.boxes.values()},
            )
        for root in tree.roots:
            margin = MARGIN if root.widget.stretch == "none" else 0
            area = (margin, margin, max(screen[0] - 2 * margin, 0), max(screen[1] - 2 * margin, 0))
            width, height = self._measure(root, area[2])
            if root.in_world:
                self._place(root, (-width / 2, -height / 2, width, height), 1.0, 0.5)
            else:
                self._anchor(root, area, 1.0, fractions_of(root.anchor)[0])

    # Sizes

    def _measure(self, box: Box, limit: float, slack: float = 0.0) -> Size:
        """`limit` is the width at which its text wraps. A word may pass that by `slack` before it is cut."""
        placed, given = self.of[box], box.widget.size
        limit, slack = (given[0], 0.0) if given[0] else (limit, slack)
        if placed.version == box.geometry_version and placed.limit == limit and placed.slack == slack:
            return placed.size
        placed.version, placed.limit, placed.slack, placed.stale = box.geometry_version, limit, slack, True
        if placed.measured == (box.layout_version, limit, slack) and all(map(self._keeps_size, box.children)):
            return placed.size
        placed.measured = (box.layout_version, limit, slack)
        if not box.children and placed.geometry == (box.geometry, limit, slack):
            # Only its words are new, and a counter's often take the same room.
            before, (left, _, right, _) = (placed.text_size, placed.own_size), placed.padding
            self._measure_own(box, max(limit - left - right, 0.0), limit + slack - left - right)
            if (placed.text_size, placed.own_size) == before and box.layout == "none":
                return placed.size
        placed.geometry = None if box.children else (box.geometry, limit, slack)
        placed.measures += 1
        left, top, right, bottom = placed.padding = _padding(box)
        inner, widest = max(limit - left - right, 0.0), limit + slack - left - right
        if box.layout == "none":
            sizes = [
                self._measure_own(box, inner, widest),
                *(self._reach(child, inner, widest) for child in box.children),
            ]
            content = (max(size[0] for size in sizes), max(size[1] for size in sizes))
        else:
            content = self._measure_line(box, inner, widest)
        placed.is_menu = box.control is not None or any(self.of[child].is_menu for child in box.children)
        least = _least_size(box, bool(any(content)))
        placed.size = (
            given[0] or max(content[0] + left + right, least[0]),
            given[1] or max(content[1] + top + bottom, least[1]),
        )
        return placed.size

    def _keeps_size(self, box: Box) -> bool:
        """A new text often takes the room of the old, and then nothing around it moves."""
        placed = self.of[box]
        if placed.version == box.geometry_version:
            return True
        before = placed.size, placed.text_size, placed.is_menu
        return (self._measure(box, placed.limit, placed.slack), placed.text_size, placed.is_menu) == before

    def _measure_own(self, box: Box, limit: float, widest: float) -> Size:
        placed, text, em = self.of[box], box.text, box.text.size
        part = _part_size(box)
        beside = part[0] + _LABEL_GAP * em * bool(text.value and part[0])
        if not text.value:
            placed.lines, placed.text_size = (), (0.0, 0.0)
        else:
            # A track or a field gives up some of its width before its label wraps.
            room = limit - (beside if isinstance(box.control, Button) else min(beside, 0.4 * limit))
            placed.lines = fonts.wrap(text.value, box.font, em, text.width or max(room, em))
            if len(placed.lines) > 1 and widest > limit and not text.width:
                taken = limit - room
                words = (box.font.width_of(word, em) for word in _WORD.findall(text.value))
                if (longest := min(max(words, default=0.0), widest - taken)) > room:
                    placed.lines, limit = fonts.wrap(text.value, box.font, em, max(longest, em)), longest + taken
            width = text.width or max(box.font.width_of(line, em) for line in placed.lines)
            placed.text_size = (width, len(placed.lines) * em * fonts.LINE_HEIGHT)
        width, height = placed.text_size
        # A label keeps its line while it is empty, so that nothing jumps when a script fills it.
        is_label = "text" in box.node.components and not (box.children or box.image or box.has_background)
        height = max(height, part[1], em * fonts.LINE_HEIGHT * is_label)
        placed.own_size = (max(min(width + beside, limit), width), height)
        return placed.own_size

    def _reach(self, child: Box, limit: float, widest: float) -> Size:
        """The room that an anchored child needs, with its offset."""
        size, anchor = self._measure_within(child, limit, widest), fractions_of(child.anchor)
        x, y = (
            2 * abs(shift) if fraction == 0.5 else max(shift * (1 - 2 * fraction), 0.0)
            for shift, fraction in zip(child.offset, anchor, strict=True)
        )
        return (size[0] + x, size[1] + y)

    def _measure_within(self, child: Box, limit: float, widest: float) -> Size:
        return self._measure(child, limit, max(widest - limit, 0.0))

    def _measure_line(self, box: Box, limit: float, widest: float) -> Size:
        axis, children = int(box.layout == "column"), box.children
        if axis:
            self._measure_own(box, limit, widest)
            for child in children:
                self._measure_within(child, limit, widest)
        else:
            # Text wraps in the room that the rigid children leave, and what stretches shares the rest.
            room, fair = limit - box.widget.gap * (len(children) - 1), limit / (len(children) or 1)
            growing = [child for child in children if _grows(child, 0)]
            for child in sorted((c for c in children if not _grows(c, 0)), key=lambda c: bool(c.text.value)):
                room -= self._measure_within(child, max(room, fair), widest)[0]
            room -= self._measure_own(box, max(room - box.widget.gap, 0.0), widest)[0]
            for child in growing:
                self._measure_within(child, max(room / len(growing), 0.0), widest)
        items = self._items(box, axis)
        share = max((item.size[axis] for item in items if item.grows), default=0.0)
        along = sum(share if item.grows else item.size[axis] for item in items)
        along += box.widget.gap * max(len(items) - 1, 0)
        across = max((item.size[1 - axis] for item in items), default=0.0)
        return (across, along) if axis else (along, across)

    def _items(self, box: Box, axis: int) -> list[_Item]:
        """A widget's own text heads a column, and ends a row."""
        items = [_Item(child, self.of[child].size, _grows(child, axis)) for child in box.children]
        if any(own := self.of[box].own_size):
            items.insert(0 if axis else len(items), _Item(None, own, not (axis and box.children)))
        return items

    # Places

    def _anchor(self, box: Box, area: Rect, zoom: float, side: float) -> None:
        size, (across, up) = self.of[box].size, fractions_of(box.anchor)
        if self.of[box].is_menu and (box.parent is None or box.parent.widget.stretch == "both"):
            # A control that is off the screen cannot be used. The screen's margins give way first.
            margin, rooms = MARGIN * (box.parent is None and box.widget.stretch == "none"), [1.0]
            for axis, fraction in enumerate((across, up)):
                if size[axis] and not (box.widget.size[axis] or box.widget.stretch == "both"):
                    rooms.append((area[2 + axis] + margin * (1 + (fraction == 0.5))) / (size[axis] * zoom))
            zoom *= max(min(rooms), _LEAST_FIT)
        width, height = (area[2 + axis] if _grows(box, axis) else size[axis] * zoom for axis in (0, 1))
        corner = (area[0] + across * (area[2] - width), area[1] + up * (area[3] - height))
        self._place(box, (*corner, width, height), zoom, side)

    def _place(self, box: Box, slot: Rect, zoom: float, side: float, label_room: float = 0.0) -> None:
        placed = self.of[box]
        stale, placed.stale = placed.stale, False
        if placed.placed == (key := (placed.measures, slot, zoom, side, label_room)):
            for child in box.children if stale else ():
                if (inner_one := self.of[child]).stale:
                    self._place(child, *inner_one.placed[1:])
            return
        placed.placed, scale = key, min(box.node.local_scale[0], _LARGEST_ZOOM / zoom)
        width, height = slot[2] * scale, slot[3] * scale
        x = slot[0] + box.offset[0] * zoom + (slot[2] - width) / 2
        y = slot[1] + box.offset[1] * zoom + (slot[3] - height) / 2
        placed.rect, placed.zoom, placed.side = (x, y, width, height), (zoom := max(zoom * scale, 1e-9)), side
        placed.label_room = label_room
        left, top, right, bottom = (length * zoom for length in placed.padding)
        inner_width, inner_height = max(width - left - right, 0.0), max(height - top - bottom, 0.0)
        # Padding that does not fit gives way evenly.
        x += left * min(width / (left + right or 1), 1)
        y += bottom * min(height / (top + bottom or 1), 1)
        inner = (x, y, inner_width, inner_height)
        if box.layout == "none":
            self._place_own(box, inner)
            for child in box.children:
                self._anchor(child, inner, zoom, fractions_of(child.anchor)[0])
        else:
            self._place_line(box, inner)

    def _place_line(self, box: Box, inner: Rect) -> None:
        widget, zoom, side = box.widget, self.of[box].zoom, self.of[box].side
        axis = int(box.layout == "column")
        items, gap = self._items(box, axis), widget.gap * zoom
        spare = inner[2 + axis] - gap * (len(items) - 1) - zoom * sum(i.size[axis] for i in items if not i.grows)
        growing = sum(item.grows for item in items)
        at = 0.0 if growing else _ALONG[widget.justify if widget.layout == box.layout else "center"] * spare
        align, room = widget.align or ("stretch" if axis else "center"), inner[3 - axis]
        across = _ALONG.get(align, side if axis else 0.5)
        labelled = (child for child in box.children if axis and isinstance(child.control, Slider | TextInput))
        label_room = max((self.of[child].text_size[0] for child in labelled), default=0.0)
        self._place_own(box, inner)
        for child, size, grows in items:
            length = max(spare / growing, 0.0) if grows else size[axis] * zoom
            if child and not axis and size[0] > self.of[child].limit and child.text.value:
                length = max(length, size[0] * zoom)
            fills = child is None or _grows(child, 1 - axis) or (align == "stretch" and _is_elastic(child, 1 - axis))
            breadth = room if fills else size[1 - axis] * zoom
            if axis:
                slot = (inner[0] + across * (room - breadth), inner[1] + inner[3] - at - length, breadth, length)
            else:
                slot = (inner[0] + at, inner[1] + (1 - across) * (room - breadth), length, breadth)
            if child is None:
                self._place_own(box, slot)
            else:
                self._place(child, slot, zoom, across if axis else 0.0, label_room if fills else 0.0)
            at += length + gap

    def _place_own(self, box: Box, area: Rect) -> None:
        placed, (x, y, width, height) = self.of[box], area
        placed.text_rect, zoom = area, placed.zoom
        part_width, part_height = (length * zoom for length in _part_size(box))
        if not part_width:
            return
        label = (placed.text_size[0] + _LABEL_GAP * box.text.size) * zoom if placed.lines else 0.0
        if isinstance(box.control, Button):
            left = x + (width - part_width) / (1 if label else 2)
        else:
            shared = min((placed.label_room + _LABEL_GAP * box.text.size) * zoom, 0.6 * width)
            part_width = max(width - max(label, shared) if label else width, 0.0)
            part_height = height if len(placed.lines) < 2 else min(part_height, height)
            left = x + width - part_width
        placed.part = (left, y + (height - part_height) / 2, part_width, part_height)
        placed.text_rect = (x, y, left - x, height)


def _grows(box: Box, axis: int) -> bool:
    return box.widget.stretch in ("both", "xy"[axis])


def _is_elastic(box: Box, axis: int) -> bool:
    return not box.widget.size[axis] and not (box.picture and not any(borders_of(box)))


def borders_of(box: Box) -> tuple[float, ...]:
    """Of its nine-slice picture, as they are drawn."""
    if box.image is None or box.picture is None or not isinstance(box.image.slice, tuple):
        return (0.0, 0.0, 0.0, 0.0)
    return tuple(side * box.image.slice_scale for side in box.image.slice)


def _part_size(box: Box) -> Size:
    control, em = box.control, box.text.size
    if isinstance(control, Button):
        width, height = _SWITCH if control.toggle and not (box.picture or box.children) else (0.0, 0.0)
    else:
        width, height = _TRACK if isinstance(control, Slider) else _FIELD if control else (0.0, 0.0)
    return (width * em, height * em)


def _padding(box: Box) -> tuple[float, ...]:
    em, control = box.text.size, box.control
    if isinstance(box.widget.padding, tuple):
        return box.widget.padding
    if isinstance(control, TextInput) or (box.picture and not (box.text.value or box.children or control)):
        return (0.0, 0.0, 0.0, 0.0)
    if any(borders := borders_of(box)):
        return tuple(map(max, borders, (0.6 * em, 0.3 * em) * 2))
    if box.image and (box.picture or not control):
        return (0.0, 0.0, 0.0, 0.0)
    if isinstance(control, Button) or (box.has_background and (control or (box.text.value and not box.children))):
        width, height = box.widget.size
        # A small button keeps its room for its text.
        return (min(0.8 * em, 0.06 * width or em), min(0.35 * em, 0.06 * height or em)) * 2
    if box.has_background and box.children:
        return (min(_PANEL_PADDING, *(0.1 * side or _PANEL_PADDING for side in box.widget.size)),) * 4
    return (0.0, 0.0, 0.0, 0.0)


def _least_size(box: Box, has_content: bool) -> Size:
    if box.picture:
        left, top, right, bottom = borders = borders_of(box)
        if any(borders) and has_content:
            return (left + right, top + bottom)
        (width, height), given = box.picture.image.size, box.widget.size
        scale = 1.0 if any(borders) else given[0] / width or given[1] / height or 1.0
        return (width * scale, height * scale)
    if isinstance(box.control, Button):
        return (0.0, 0.0) if has_content else (4 * box.text.size, 2 * box.text.size)
    return _BAR if box.is_bar else _LOST_IMAGE if box.image else (0.0, 0.0)


def contains(rect: Rect, point: tuple[float, float]) -> bool:
    return rect[0] <= point[0] < rect[0] + rect[2] and rect[1] <= point[1] < rect[1] + rect[3]

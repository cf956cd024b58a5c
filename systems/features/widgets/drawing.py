"""Walks the widgets each frame, and paints again only those that have changed."""

import numpy as np

from jostle.components import TextInput, WindowSettings
from jostle.systems.base.arrays import NO_SLOTS
from jostle.systems.features.input.state import Input
from jostle.systems.features.widgets.layout import Layout
from jostle.systems.features.widgets.painting import Painter, State, backdrop_of
from jostle.systems.features.widgets.system import Widgets
from jostle.systems.features.widgets.tree import Box
from jostle.systems.rendering.draw_list import DrawList
from jostle.systems.rendering.interpolation import Interpolator
from jostle.systems.rendering.overlay import Color, Group, Mark, Moved
from jostle.systems.rendering.plugin import RenderPlugin
from jostle.systems.world.app import App
from jostle.systems.world.node import Node

_BLINK = 0.5
_AT_REST = State()
_DISABLED_OPACITY = 0.45


class WidgetDrawing(RenderPlugin):
    def __init__(self, app: App, interpolator: Interpolator) -> None:
        super().__init__(app, interpolator)
        self._widgets = app[Widgets]
        self._layout = self._other_layout = Layout(self._widgets.tree)
        self._window = app[WindowSettings]
        self._groups: dict[Box, tuple[object, Group]] = {}
        """For each widget, with all that is in it."""
        self._painted: dict[Box, tuple[object, Group, Color | None]] = {}
        """For each that has children: its own marks, and the colour behind them."""
        self._hovering: list[Box] = []
        self._slots, self._rects = NO_SLOTS, np.zeros((0, 4))
        self._rects_for: object = None
        self._filter: object = None
        self._states: dict[Box, State] = {}
        self._structure = -1

    def unclaimed_texts(self, nodes: list[Node]) -> list[Node]:
        self._widgets.tree.refresh()
        return [node for node in nodes if node not in self._widgets.tree.boxes]

    def draw_interface(self, draw: DrawList) -> None:
        tree = self._widgets.tree
        # A replay's window, or a screenshot, may not have the size that the game knows.
        self._layout = self._widgets.layout if draw.screen == self.app[Input].screen else self._other_layout
        self._layout.refresh(draw.screen)
        if self._filter != (filter := (self._window.filter, self._window.resolution)):
            self._filter, self._groups, self._painted = filter, {}, {}
        if self._structure != tree.structure_version:
            self._structure = tree.structure_version
            self._groups = {box: entry for box, entry in self._groups.items() if box in self._layout.of}
            self._painted = {box: entry for box, entry in self._painted.items() if box in self._layout.of}
            self._hovering = [root for root in tree.roots if root.in_world]
            self._slots, self._rects_for = np.array([root.node.slot for root in self._hovering], np.intp), None
        self._take_states(self._active_states())
        if self._rects_for != (key := (tree.geometry_version, draw.screen)):
            self._rects_for = key
            self._rects = np.reshape([self._layout.of[root].rect for root in self._hovering], (-1, 4))
        if self._hovering:
            for index, x, y in draw.hovering(self.interpolator.poses[self._slots, :3], self._rects):
                draw.overlay.append(Moved(self._group(self._hovering[index], 1.0, None), x, y))
        draw.overlay += [Moved(self._group(root, 1.0, None)) for root in tree.roots if not root.in_world]

    def _take_states(self, states: dict[Box, State]) -> None:
        for box in {*states, *self._states}:
            above: Box | None = box if states.get(box) != self._states.get(box) else None
            while above is not None:
                self._groups.pop(above, None)
                above = above.parent
        self._states = states

    def _active_states(self) -> dict[Box, State]:
        widgets, world = self._widgets, self.app.world
        tree, held = widgets.tree, widgets.held
        hovered, states = widgets.under_pointer(), {}
        for box in (hovered, *(node and tree.boxes.get(node) for node in (widgets.focused, held and held[1]))):
            if box and box in tree.controls:
                focused = box.node is widgets.focused
                down = held is not None and held[1] is box.node and (held[0] != "mouse_left" or box is hovered)
                states[box] = State(box is hovered, focused, down)
                if focused and isinstance(box.control, TextInput):
                    caret = widgets.caret_in(box.control)
                    lit = (world.step - widgets.edited_at) * world.dt % (2 * _BLINK) < _BLINK
                    states[box] = states[box]._replace(caret=caret.copy(), caret_lit=lit)
        return states

    def _group(self, box: Box, opacity: float, backdrop: Color | None) -> Group:
        placed = self._layout.of[box]
        whole = (box.version, placed, placed.placed, opacity, backdrop)
        if (known := self._groups.get(box)) and known[0] == whole:
            return known[1]
        opacity *= box.opacity * (_DISABLED_OPACITY if box.control and not box.usable else 1.0)
        state = self._states.get(box)
        if opacity <= 0:
            marks: list[Mark] | list[Group] = []
        elif not box.children:
            marks = Painter(box, placed, state or _AT_REST, opacity, backdrop, self._window).paint()
        else:
            places = (placed.rect, placed.text_rect, placed.part, placed.lines, placed.zoom, placed.side)
            key = (box.reads, places, box.parent is None, opacity, backdrop, state)
            if (own := self._painted.get(box)) is None or own[0] != key:
                painter = Painter(box, placed, state or _AT_REST, opacity, backdrop, self._window)
                own = self._painted[box] = key, Group(painter.paint()), backdrop_of(box, backdrop)
            marks = [own[1], *[self._group(child, opacity, own[2]) for child in box.children]]
        self._groups[box] = whole, (group := Group(marks))
        return group

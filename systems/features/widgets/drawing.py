"""Walks the widgets each frame, and paints again only those that have changed."""

import math
from collections.abc import Iterator

from jostle.components import TextInput, WindowSettings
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
_DISABLED_OPACITY = 0.45


class WidgetDrawing(RenderPlugin):
    def __init__(self, app: App, interpolator: Interpolator) -> None:
        super().__init__(app, interpolator)
        self._widgets = app[Widgets]
        self._layout = self._other_layout = Layout(self._widgets.tree)
        self._painted: dict[Box, tuple[object, list[Mark]]] = {}
        self._wholes: dict[Box, tuple[object, Group]] = {}
        """For each root, with all that is in it."""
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
        if self._structure != tree.structure_version:
            self._structure = tree.structure_version
            self._wholes = {box: entry for box, entry in self._wholes.items() if box in self._layout.of}
            self._painted = {box: entry for box, entry in self._painted.items() if box in self._layout.of}
        self._states = self._active_states()
        hovering = []
        for root in (root for root in tree.roots if root.in_world):
            place = self.interpolator.pose_of(root.node)[:3]
            if (pixel := draw.view.pixel_of(place, draw.screen)) and _is_on_screen(self._layout, root, pixel, draw):
                hovering.append((math.dist(place, draw.view.position), pixel, root))
        for _, (x, y), root in sorted(hovering, key=lambda entry: -entry[0]):
            draw.overlay.append(Moved(self._whole(root, draw), x, y))
        for root in (root for root in tree.roots if not root.in_world):
            draw.overlay.append(Moved(self._whole(root, draw)))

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

    def _whole(self, root: Box, draw: DrawList) -> Group:
        key = (root.version, draw.screen, None if root.in_world else self._states)
        if self._wholes.get(root, (None,))[0] != key:
            self._wholes[root] = key, Group([mark for marks in self._walk(root, 1.0, None) for mark in marks])
        return self._wholes[root][1]

    def _walk(self, box: Box, opacity: float, backdrop: Color | None) -> Iterator[list[Mark]]:
        opacity *= box.opacity * (_DISABLED_OPACITY if box.control and not box.usable else 1.0)
        if opacity <= 0:
            return
        placed, state = self._layout.of[box], self._states.get(box)
        places = (placed.rect, placed.text_rect, placed.part, placed.lines, placed.zoom, placed.side)
        key = (box.reads, places, bool(box.children), box.parent is None, opacity, backdrop, state)
        if self._painted.get(box, (None,))[0] != key:
            self._painted[box] = (
                key,
                Painter(box, placed, state or State(), opacity, backdrop, self.app[WindowSettings]).paint(),
            )
        yield self._painted[box][1]
        backdrop = backdrop_of(box, backdrop) if box.children else None
        for child in box.children:
            yield from self._walk(child, opacity, backdrop)


def _is_on_screen(layout: Layout, root: Box, pixel: tuple[float, float], draw: DrawList) -> bool:
    rect = layout.of[root].rect
    return all(-rect[2 + axis] < pixel[axis] + rect[axis] < draw.screen[axis] for axis in (0, 1))

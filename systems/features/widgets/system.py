"""The pointer, the focus and the keys. Layout is worked out only when input, a script or a frame needs it."""

from dataclasses import astuple
from typing import Any

import esper
import numpy as np

from jostle.components import Button, JostleError, Slider, TextInput
from jostle.systems.features.input.state import Input
from jostle.systems.features.input.user_interface import Control, UserInterface
from jostle.systems.features.widgets import editing
from jostle.systems.features.widgets.advice import script_problem
from jostle.systems.features.widgets.editing import Caret
from jostle.systems.features.widgets.layout import FIELD_PADDING, HANDLE_WIDTH, Layout, Placed, contains
from jostle.systems.features.widgets.navigation import ARROWS, neighbour
from jostle.systems.features.widgets.tree import Box, Tree
from jostle.systems.rendering.overlay import Rect
from jostle.systems.scripting.system import Scripting
from jostle.systems.world.app import App, Stateful
from jostle.systems.world.node import Node

_ACCEPT = ("enter", "space", "pad_a")
_REPEATING = {*ARROWS, "tab", "backspace", "delete"}
_REPEAT_AFTER, _REPEAT_EVERY = 0.4, 0.08
_CHECK_EVERY = 30
"""Steps between looks for widgets that a script has given a position."""
_KEY_STEPS = 20
"""Across a slider that has no step of its own."""


class Widgets(esper.Processor, UserInterface, Stateful):
    def __init__(self, app: App) -> None:
        self._world, self._input, self._scripts = app.world, app[Input], app[Scripting]
        self.tree = Tree(app.world)
        self.layout = Layout(self.tree)
        self.focused: Node | None = None
        self.held: tuple[str, Node] | None = None
        """The key or mouse button that holds a control down."""
        self._caret = Caret()
        self.edited_at = 0
        """The step from which the caret blinks."""
        self._repeat: tuple[str, float] | None = None
        """A held key, and the seconds until it acts again."""
        self._modals: list[tuple[Node, Node | None]] = []
        """Each that has opened over another, and what had the focus until then."""
        self._waiting: list[Node] = []
        """Those that have asked for the focus, and cannot take it yet."""
        self._waited_for = -1
        self._calls: list[tuple[Node, str, tuple[Any, ...]]] = []
        self._scripted = app.world.watch("script")

    def hashed_state(self) -> object:
        state = (self.focused, self.held, self._repeat, self._modals, self._waiting)
        return (*state, astuple(self._caret)) if any(state) else ()

    def process(self, dt: float) -> None:
        for node in self._scripted.drain() if self._scripted else ():
            if node.alive and (problem := script_problem(node, self._scripts)):
                self._world.journal.warn(f'"{node.id}" {problem}')
        if self._world.step % _CHECK_EVERY == 0:
            self.tree.check_positions()
        if self._repeat:
            key, wait = self._repeat
            self._repeat = (key, wait - self._world.dt if wait > 0 else _REPEAT_EVERY)
            if wait <= 0 and self._focused_box():
                self._press_key(key)
        if self._calls:
            calls, self._calls = self._calls, []
            for node, name, arguments in calls:
                if not node.doomed:
                    self._scripts.call(node, name, *arguments)

    # Where things are

    def placed(self, box: Box) -> Placed:
        self.layout.refresh(self._input.screen)
        return self.layout.of[box]

    def rect_of(self, node: Node) -> Rect | None:
        self.tree.refresh()
        box = root = self.tree.boxes.get(node)
        while root and root.parent:
            root = root.parent
        if box is None or root is None or root.in_world:
            return None
        x, y, width, height = (round(part, 6) for part in self.placed(box).rect)
        return (x, y, width, height)

    def under_pointer(self) -> Box | None:
        """What takes a click. Outside a modal, that is the modal."""
        self.tree.refresh()
        point, modal = self._input.pointer, self.tree.modal
        if point is None or not (self.tree.blockers or modal):
            return None
        self.layout.refresh(self._input.screen)
        for box in reversed(self.tree.blockers):
            if contains(self.layout.of[box].rect, point) and (modal is None or box.is_within(modal)):
                return box
        return modal

    def _reachable(self) -> dict[Box, Rect]:
        """The controls whose middle is on the screen, and is not covered by another widget."""
        self.layout.refresh(screen := self._input.screen)
        tree, modal = self.tree, self.tree.modal
        blockers = [box for box in tree.blockers if modal is None or box.is_within(modal)]
        rank = {box: index for index, box in enumerate(blockers)}
        x, y, width, height = np.array([self.layout.of[box].rect for box in blockers]).reshape(-1, 4).T
        found = {}
        for box in tree.controls:
            rect = self.layout.of[box].rect
            across, up = middle = (rect[0] + rect[2] / 2, rect[1] + rect[3] / 2)
            if not contains((0, 0, *screen), middle):
                continue
            covers = (x <= across) & (across < x + width) & (y <= up) & (up < y + height)
            if not covers[rank.get(box, len(rank)) + 1 :].any():
                found[box] = rect
        return found

    # Focus

    def focus(self, node: Node) -> None:
        """A control that cannot be used yet takes it as soon as it can, as when its menu fades in."""
        if not any(member.get(kind) for member in node.family() for kind in (Button, Slider, TextInput)):
            raise JostleError(
                f'"{node.id}" cannot take the focus. Give it, or a child, a button, a slider or a text_input.'
            )
        self._waiting = [*(other for other in self._waiting if other is not node), node]
        self._waited_for = -1
        self.settle_focus()

    def unfocus(self, node: Node) -> None:
        family = node.family()
        self._waiting = [other for other in self._waiting if other not in family]
        if self.focused in family:
            self._set_focus(None)

    def has_focus(self, node: Node) -> bool:
        return self.focused is node and self._focused_box() is not None

    def settle_focus(self) -> None:
        """A control that can no longer be used loses it. A modal takes it, and gives it back on closing."""
        tree = self.tree
        tree.refresh()
        modal = tree.modal.node if tree.modal else None
        if modal is not (self._modals[-1][0] if self._modals else None):
            opened = [node for node, _ in self._modals]
            if modal is None or modal in opened:
                depth = opened.index(modal) + 1 if modal else 0
                before, self._modals = self._modals[depth][1], self._modals[:depth]
                self._set_focus(tree.boxes.get(before) if before else None)
            else:
                still = [entry for entry in self._modals[1:] if entry[0] in tree.boxes]
                self._modals = [*self._modals[:1], *still, (modal, self.focused)]
        if self._waiting and self._waited_for != tree.structure_version:
            self._waited_for = tree.structure_version
            self._waiting = [node for node in self._waiting if node.alive and not self._focus_within(node)]
        if self.focused and self._focused_box() is None:
            self._set_focus(None)
        if modal and not self.focused:
            self._set_focus(next((box for box, focusable in tree.controls.items() if focusable), None))

    def _focus_within(self, node: Node) -> bool:
        top = self.tree.boxes.get(node)
        family = set(node.family())
        box = top if top in self.tree.controls else next((b for b in self.tree.controls if b.node in family), None)
        if box:
            self._set_focus(box)
        return box is not None

    def _focused_box(self) -> Box | None:
        self.tree.refresh()
        box = self.focused and self.tree.boxes.get(self.focused)
        return box if box in self.tree.controls else None

    def _set_focus(self, box: Box | None) -> None:
        if self.focused is not (node := box.node if box else None):
            self.focused, self.edited_at = node, self._world.step
            self._caret = Caret.at_end(box.control.value if box and isinstance(box.control, TextInput) else "")

    def caret_in(self, field: TextInput) -> Caret:
        """A script's new value puts the caret at its end."""
        return self._caret if self._caret.value == field.value else Caret.at_end(field.value)

    # What the input asks

    @property
    def needs_pointer(self) -> bool:
        self.tree.refresh()
        return self.tree.modal is not None or any(self.tree.controls.values())

    @property
    def needs_text(self) -> bool:
        self.tree.refresh()
        return any(isinstance(box.control, TextInput) for box in self.tree.controls)

    @property
    def is_under_pointer(self) -> bool:
        return self.under_pointer() is not None or (self.held is not None and self.held[0] == "mouse_left")

    @property
    def selection(self) -> str | None:
        box = self._focused_box()
        if box is None or not isinstance(box.control, TextInput):
            return None
        start, end = self.caret_in(box.control).selection
        return box.control.value[start:end]

    def controls(self) -> list[Control]:
        return [
            Control(box.node, box.control.key, self.rect_of(box.node) or rect)
            for box, rect in self._reachable().items()
            if box.control
        ]

    def press(self, key: str) -> bool:
        self.settle_focus()
        if key.startswith("mouse_"):
            return self._press_mouse(key)
        taken = self._press_key(key)
        if taken and key in _REPEATING:
            self._repeat = (key, _REPEAT_AFTER)
        return taken

    def release(self, key: str) -> None:
        if self._repeat and self._repeat[0] == key:
            self._repeat = None
        if self.held and self.held[0] == key:
            node, self.held = self.held[1], None
            box = self.under_pointer() if key == "mouse_left" else None
            if box and box.node is node and box in self.tree.controls:
                self._click(box)

    def pointer_moved(self) -> None:
        if self.held and self.held[0] == "mouse_left":
            self.tree.refresh()
            if (box := self.tree.boxes.get(self.held[1])) in self.tree.controls:
                self._drag(box, selecting=True)

    def type(self, text: str) -> None:
        self.settle_focus()
        box = self._focused_box()
        if box and isinstance(field := box.control, TextInput) and (text := editing.typed(text)):
            self._caret = self.caret_in(field)
            self._caret.insert(text, field.max_length)
            self._edited(box, field)

    # The mouse

    def _press_mouse(self, key: str) -> bool:
        box, focused = self.under_pointer(), self._focused_box()
        if key != "mouse_left":
            return box is not None
        # A button takes the focus only from another control, or Space would stop working the game after a click.
        keeps_keys = focused is not None and (isinstance(focused.control, Button) or self.tree.modal is not None)
        if box is not None and box in self.tree.controls:
            self.held = (key, box.node)
            if isinstance(box.control, Button):
                self._set_focus(box if keeps_keys and self.tree.controls[box] else focused if keeps_keys else None)
            elif self.tree.controls[box] or isinstance(box.control, TextInput):
                self._set_focus(box)
            if contains(self.placed(box).part, (self._input.mouse[0], self.placed(box).part[1])):
                self._drag(box, selecting=self._input.is_held("shift"))
            elif not isinstance(box.control, Button):
                self.held = None
        elif not keeps_keys:
            self._set_focus(None)
        return box is not None

    def _drag(self, box: Box, *, selecting: bool) -> None:
        placed, control = self.placed(box), box.control
        em, x = box.text.size * placed.zoom, self._input.mouse[0] - placed.part[0]
        if isinstance(control, Slider):
            handle = handle_width(box, placed)
            fraction = (x - handle / 2) / max(placed.part[2] - handle, 1e-9)
            self._slide(box, control, control.min + fraction * (control.max - control.min))
        elif isinstance(control, TextInput) and box.node is self.focused:
            self._caret = caret = self.caret_in(control)
            caret.scroll = caret.scroll_for(box.font, field_room(box, placed))
            caret.move(caret.index_at(box.font, x / em - FIELD_PADDING + caret.scroll), selecting=selecting)

    # Keys and pads

    def _press_key(self, key: str) -> bool:
        box, way = self._focused_box(), ARROWS.get(key)
        control = box and box.control
        if box and isinstance(control, TextInput) and not key.startswith("pad_") and key not in ("tab", "up", "down"):
            return self._edit(box, control, key)
        if key == "tab" or way:
            if box and isinstance(control, Slider) and way in ("left", "right"):
                step = control.step or (control.max - control.min) / _KEY_STEPS
                self._slide(box, control, clamped(control) + (step if way == "right" else -step))
                return True
            # With no focus, a key that the game itself reads stays the game's.
            return (box is not None or self._world.paused or not self._input.is_read(key)) and self._move(box, way)
        if box and key in _ACCEPT and (box in self._reachable() or self.tree.modal):
            self.held = (key, box.node)
            self._click(box)
            if isinstance(control, TextInput):
                self._calls.append((box.node, "onSubmit", (control.value,)))
            return True
        return False

    def _move(self, start: Box | None, way: str | None) -> bool:
        """With no `way`, it goes by the order of the widgets."""
        if not any(self.tree.controls.values()):
            return False
        rects = {box: rect for box, rect in self._reachable().items() if self.tree.controls[box]}
        order = list(rects)[:: -1 if self._input.is_held("shift") and not way else 1]
        if start is None or start not in rects:
            target = next(iter(order), None)
        elif way:
            target = neighbour(rects.pop(start), way, rects)
        else:
            target = order[(order.index(start) + 1) % len(order)]
        self._set_focus(target or start)
        return bool(order)

    def _edit(self, box: Box, field: TextInput, key: str) -> bool:
        self._caret = caret = self.caret_in(field)
        ctrl, alt = self._input.is_held("ctrl"), self._input.is_held("alt")
        if key == "enter":
            self._calls.append((box.node, "onSubmit", (field.value,)))
        elif key == "escape":
            # A modal always has a focus, so there the key is left for the script that closes it.
            if self.tree.modal:
                return False
            self._set_focus(None)
            return True
        elif key == "a" and ctrl and not alt:
            caret.anchor, caret.at = 0, len(field.value)
        elif key in editing.KEYS:
            caret.press(key, shift=self._input.is_held("shift"), by_word=ctrl or alt)
        self._edited(box, field)
        return not (key[0] == "f" and key[1:].isdigit())

    # What controls do

    def _click(self, box: Box) -> None:
        if isinstance(button := box.control, Button):
            if button.toggle:
                button.pressed = not button.pressed
                self._calls.append((box.node, "onChange", (button.pressed,)))
            self._calls.append((box.node, "onClick", ()))

    def _slide(self, box: Box, slider: Slider, value: float) -> None:
        if slider.step > 1e-12 and value < slider.max:
            value = slider.min + round((value - slider.min) / slider.step) * slider.step
        # Sums of tenths are not tenths.
        value = min(max(float(f"{round(value, 12):.12g}"), slider.min), slider.max)
        if value != slider.value:
            slider.value = value
            whole = slider.step > 0 and slider.step.is_integer() and value.is_integer()
            self._calls.append((box.node, "onChange", (int(value) if whole else value,)))

    def _edited(self, box: Box, field: TextInput) -> None:
        caret, self.edited_at = self._caret, self._world.step
        caret.scroll = caret.scroll_for(box.font, field_room(box, self.placed(box)))
        if caret.value != field.value:
            field.value = caret.value
            self._calls.append((box.node, "onChange", (field.value,)))


def clamped(slider: Slider) -> float:
    return min(max(slider.value, slider.min), slider.max)


def handle_width(box: Box, placed: Placed) -> float:
    return min(HANDLE_WIDTH * box.text.size * placed.zoom, 0.4 * placed.part[3])


def field_room(box: Box, placed: Placed) -> float:
    """In ems."""
    return max(placed.part[2] / (box.text.size * placed.zoom) - 2 * FIELD_PADDING, 0.0)

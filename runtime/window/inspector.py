"""The Dear ImGui panel: the object tree, the selected object's fields, and the scene's settings."""

import copy
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from imgui_bundle import imgui
from imgui_bundle.python_backends.pyglet_backend import create_renderer  # type: ignore[attr-defined]

from jostle.components import CollisionGroup, JostleError, PhysicsSettings, Shape
from jostle.components.collider import SUB_GROUP_ID
from jostle.components.schema.field_types import FLAG, Choice, Maybe, Vector
from jostle.components.schema.fields import REQUIRED, Field, Nested, Record
from jostle.components.shapes import PRIMITIVES, Circle, Rectangle
from jostle.runtime.replay.runner import Runner
from jostle.runtime.window.editor import Editor, sections_of, state_of
from jostle.runtime.window.widgets import UNCHANGED, Widgets
from jostle.systems.rendering import wireframes
from jostle.systems.rendering.draw_list import DrawList
from jostle.systems.world.node import Node
from jostle.systems.world.running_settings import RunningSettings

_WIDTH, _LABEL_WIDTH, _INDENT = 380.0, 150.0, 16.0
_SELECTION = (1.0, 0.6, 0.1)
_PROBLEM = (1.0, 0.5, 0.45, 1.0)
_SHAPE_TYPE = Field(Choice(*(shape.type for shape in PRIMITIVES)), "cube", "The kind of shape.")
_SHAPE_TYPE_2D = Field(
    Choice(*(shape.type for shape in (Rectangle, Circle, *PRIMITIVES))), "rectangle", "The kind of shape."
)
_SWITCH = Field(FLAG, False, "")
_PAIR = Field(Vector(SUB_GROUP_ID, "ab"), REQUIRED, "Two subgroups that pass through each other.")
_FIXED = {
    "identity.id",
    "window.pixels_per_unit",
    *(f"physics.{name}" for name in PhysicsSettings.fields if name != "gravity"),
}
"""These cannot change while a game runs."""
_EVENTS = (
    "key_press",
    "key_release",
    "text",
    *(f"mouse_{e}" for e in ("motion", "drag", "press", "release", "scroll")),
)
"""Not the resize, whose handler fails unless the backend attached itself. `draw` gives ImGui the size."""
_PANEL_FLAGS = imgui.WindowFlags_.no_move | imgui.WindowFlags_.no_resize | imgui.WindowFlags_.no_title_bar


class Inspector:
    def __init__(self, game: Runner, window: Any) -> None:
        self._game, self._window = game, window
        self._context = imgui.create_context()
        imgui.get_io().set_ini_filename("")
        imgui.get_io().config_drag_click_to_input_text = True
        imgui.get_style().frame_rounding = 3.0
        self._backend = create_renderer(window, attach_callbacks=False)
        imgui.get_io().config_flags |= imgui.ConfigFlags_.no_mouse_cursor_change
        self._editor, self._widgets = Editor(game), Widgets()
        self.selected: str | None = None
        self._reveal = False
        self._expanded: set[str] = set()
        self._search = ""
        self._rows: list[tuple[int, Node]] = []
        self._rows_for: object = None
        self._message = ("", False)
        self._drawn_at = time.perf_counter()

    @property
    def width(self) -> float:
        return min(_WIDTH, 0.6 * float(self._window.get_size()[0]))

    @property
    def typing(self) -> bool:
        return imgui.get_io().want_text_input

    def covers(self, x: float, y: float) -> bool:
        popup_open = imgui.is_popup_open("", imgui.PopupFlags_.any_popup)
        return bool(x >= self._window.get_size()[0] - self.width or popup_open)

    def listen(self, on: bool) -> None:
        """ImGui gets the window's events first, and lets them pass on."""
        handlers = [getattr(self._backend, f"on_{event}") for event in _EVENTS]
        (self._window.push_handlers if on else self._window.remove_handlers)(*handlers)
        imgui.get_io().add_focus_event(on)

    def select(self, id: str | None) -> None:
        self.selected, self._reveal, self._rows_for = id, id is not None, None
        node = self._node()
        while node and (node := node.parent):
            self._expanded.add(node.id)

    def mark_selection(self, draw: DrawList) -> None:
        if node := self._node():
            lower, upper = np.array(self._game.simulation.physics.bounds_of(node))[:, None]
            draw.lines(wireframes.boxes(lower, upper), _SELECTION, 2.4)

    def draw(self) -> None:
        self._editor.reapply()
        io, now, (width, height) = imgui.get_io(), time.perf_counter(), self._window.get_size()
        io.delta_time, self._drawn_at = max(now - self._drawn_at, 1e-4), now
        io.display_size = imgui.ImVec2(width, height)
        io.display_framebuffer_scale = imgui.ImVec2(*[self._window.get_framebuffer_size()[1] / max(height, 1)] * 2)
        imgui.new_frame()
        imgui.set_next_window_pos((width - self.width, 0))
        imgui.set_next_window_size((self.width, height))
        imgui.begin("Inspector", flags=_PANEL_FLAGS)
        self._save_bar()
        if imgui.begin_tab_bar("tabs"):
            flags = imgui.TabItemFlags_.set_selected if self._reveal else 0
            if imgui.begin_tab_item("Objects", flags=flags)[0]:
                self._tree(0.24 * height)
                with _scrolling("fields"):
                    self._object()
                imgui.end_tab_item()
            if imgui.begin_tab_item("Scene Settings")[0]:
                with _scrolling("settings"):
                    self._scene()
                imgui.end_tab_item()
            imgui.end_tab_bar()
        imgui.end()
        imgui.render()
        self._backend.render(imgui.get_draw_data())

    def close(self) -> None:
        self._window.switch_to()
        self._backend.shutdown()
        imgui.destroy_context(self._context)

    def _node(self) -> Node | None:
        return self._game.simulation.world.nodes.get(self.selected or "")

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except JostleError as error:
            self._message = (str(error), True)

    def _save_bar(self) -> None:
        unsaved = self._editor.unsaved
        imgui.begin_disabled(not unsaved)
        if imgui.button("Save"):
            with self._reporting():
                self._message = (self._editor.save(), False)
        imgui.end_disabled()
        imgui.same_line()
        text, is_problem = self._message
        imgui.push_text_wrap_pos(0)
        if is_problem:
            imgui.push_style_color(imgui.Col_.text, _PROBLEM)
        imgui.text_unformatted(text or (f"{unsaved} unsaved" if unsaved else "Click an object to select it."))
        imgui.pop_style_color(int(is_problem))
        imgui.pop_text_wrap_pos()

    def _tree(self, height: float) -> None:
        imgui.set_next_item_width(-1)
        _, self._search = imgui.input_text_with_hint("##search", "Search", self._search)
        rows = self._listed()
        with _scrolling("tree", height):
            if self._reveal:
                index = next((index for index, (_, node) in enumerate(rows) if node.id == self.selected), 0)
                imgui.set_scroll_y(max(index * imgui.get_text_line_height_with_spacing() - height / 2, 0))
                self._reveal = False
            clipper = imgui.ListClipper()
            clipper.begin(len(rows))
            while clipper.step():
                for depth, node in rows[clipper.display_start : clipper.display_end]:
                    self._tree_row(depth, node)

    def _listed(self) -> list[tuple[int, Node]]:
        """The rows of the tree. Reparenting shows within a second."""
        world = self._game.simulation.world
        key = (world, world.listing()[0], self._search, int(time.monotonic()))
        if key != self._rows_for:
            self._rows_for, self._rows, word = key, [], self._search.lower()
            if word:
                self._rows = [(0, node) for node in world.nodes.values() if word in f"{node.id} {node.name}".lower()]
            waiting = [] if word else [(0, node) for node in reversed(world.nodes.values()) if node.parent is None]
            while waiting:
                self._rows.append(row := waiting.pop())
                if row[1].id in self._expanded:
                    waiting += [(row[0] + 1, child) for child in reversed(row[1].children)]
        return self._rows

    def _tree_row(self, depth: int, node: Node) -> None:
        imgui.push_id(node.entity)
        left = imgui.get_cursor_pos_x() + depth * _INDENT
        if imgui.selectable("##row", node.id == self.selected, imgui.SelectableFlags_.allow_overlap)[0]:
            self.selected = node.id
        if node.children and not self._search:
            imgui.same_line(left + 1)
            if imgui.small_button("-" if node.id in self._expanded else "+"):
                self._expanded ^= {node.id}
                self._rows_for = None
        imgui.same_line(left + _INDENT + 4)
        imgui.begin_disabled(not node.active)
        # Unformatted, because in a label "##" would hide the rest of the name.
        imgui.text_unformatted(node.name[:80].replace("\n", " "))
        imgui.end_disabled()
        imgui.pop_id()

    def _object(self) -> None:
        node, physics = self._node(), self._game.simulation.physics
        if node is None:
            return
        imgui.push_id(node.id)
        sections = sections_of(node, self._game.simulation.app)
        for key, (component, fields) in sections.items():
            if imgui.collapsing_header(_title(key), imgui.TreeNodeFlags_.default_open):
                write = partial(self._editor.set_field, node, key)
                if isinstance(component, Shape):
                    self._row(f"{key}.type", _shape_type(node), component.type, partial(write, "type"))
                blanks = {"mass": f"Auto ({physics.mass_of(node):.5g} kg)"} if key == "body" else {"name": node.id}
                self._record(key, component, fields, write, blanks)
        for title, values in state_of(node).items():
            if imgui.collapsing_header(f"{title} (read-only)", imgui.TreeNodeFlags_.default_open):
                for name, text in values.items():
                    imgui.text_unformatted(f"{_title(name)}: {text}")
        self._add_component_menu(
            node, [key for key in node.world.catalog.declared if key not in sections and key != "script"]
        )
        imgui.pop_id()

    def _add_component_menu(self, node: Node, keys: list[str]) -> None:
        imgui.set_next_item_width(-1)
        if imgui.begin_combo("##add", "Add a component"):
            for key in keys:
                fields = {"type": _shape_type(node)} if key == "shape" else node.world.catalog.declared[key].fields
                starters = [(name, field) for name, field in fields.items() if field.default not in (None, REQUIRED)]
                starters = starters or [
                    (name, field) for name, field in fields.items() if isinstance(field.kind, Maybe)
                ]
                if starters and imgui.selectable(_title(key), False)[0]:
                    name, field = starters[0]
                    with self._reporting():
                        self._editor.set_field(node, key, name, field.kind.write(field.default))
            imgui.end_combo()

    def _record(
        self, key: str, record: Any, fields: dict[str, Field], write: Callable[[str, Any], None], blanks: dict[str, str]
    ) -> None:
        for name, field in fields.items():
            value = getattr(record, name, None)
            if isinstance(value, Record):
                self._row(f"{key}.{name}", _SWITCH, True, partial(_switch, partial(write, name)))
                imgui.indent()
                self._record(f"{key}.{name}", value, value.fields, partial(_write_part, write, name), {})
                imgui.unindent()
            elif isinstance(field.kind, Maybe) and isinstance(field.kind.kind, Nested):
                self._row(f"{key}.{name}", _SWITCH, False, partial(_switch, partial(write, name)))
            else:
                self._row(f"{key}.{name}", field, field.kind.write(value), partial(write, name), blanks.get(name))

    def _row(self, path: str, field: Field, value: Any, write: Callable[[Any], None], blank: str | None = None) -> None:
        imgui.push_id(path)
        imgui.align_text_to_frame_padding()
        imgui.text_unformatted(_title(path.rsplit(".", 1)[-1]))
        if field.doc and imgui.begin_item_tooltip():
            imgui.text_unformatted(field.doc)
            imgui.end_tooltip()
        imgui.same_line(min(_LABEL_WIDTH, self.width / 2))
        imgui.begin_disabled(path in _FIXED or self._game.replaying)
        with self._reporting():
            if (edited := self._widgets.edit(field.kind, value, blank)) is not UNCHANGED:
                write(edited)
                self._message = ("", False)
        imgui.end_disabled()
        imgui.pop_id()

    def _scene(self) -> None:
        simulation = self._game.simulation
        self._tables({"physics": self._game.physics, "window": simulation.scene.window})
        if imgui.collapsing_header("Collision Groups", imgui.TreeNodeFlags_.default_open):
            groups = copy.deepcopy(self._editor.groups())
            for index, group in enumerate(list(groups)):
                imgui.push_id(index)
                self._group(group, groups)
                imgui.pop_id()
            if imgui.button("+ Group"):
                number = max((group["group_id"] for group in groups), default=0) + 1
                groups.append({"group_id": number, "sub_group_count": 16, "disabled_pairs": []})
            if groups != self._editor.groups():
                with self._reporting():
                    self._editor.set_groups(groups)

        self._tables(simulation.app[RunningSettings].tables)

    def _tables(self, records: Mapping[str, Record]) -> None:
        for table, record in records.items():
            if imgui.collapsing_header(_title(table), imgui.TreeNodeFlags_.default_open):
                self._record(table, record, record.fields, partial(self._editor.set_setting, table), {})

    def _group(self, group: dict[str, Any], groups: list[dict[str, Any]]) -> None:
        for name in ("group_id", "sub_group_count"):
            self._row(name, CollisionGroup.fields[name], group[name], partial(group.__setitem__, name))
        pairs = group["disabled_pairs"]
        for index, pair in enumerate(pairs):
            self._row(f"{index}.disabled_pair", _PAIR, pair, partial(pairs.__setitem__, index))
        if imgui.button("+ Pair"):
            count = group["sub_group_count"]
            unused = ([a, b] for b in range(count) for a in range(b) if [a, b] not in pairs)
            pairs.append(next(unused, [0, 0]))
        imgui.same_line()
        if pairs and imgui.button("- Pair"):
            pairs.pop()
        imgui.same_line()
        if imgui.button("- Group"):
            groups.remove(group)
        imgui.separator()


@contextmanager
def _scrolling(name: str, height: float = 0.0) -> Iterator[None]:
    imgui.begin_child(name, (0, height), imgui.ChildFlags_.borders if height else 0)
    try:
        yield
    finally:
        imgui.end_child()


def _title(name: str) -> str:
    return name.replace("_", " ").title().replace(" Id", " ID")


def _switch(write: Callable[[Any], None], on: bool) -> None:
    write({} if on else None)


def _write_part(write: Callable[[str, Any], None], whole: str, part: str, value: Any) -> None:
    write(f"{whole}.{part}", value)


def _shape_type(node: Node) -> Field:
    return _SHAPE_TYPE_2D if node.world.physics.dimensions == 2 else _SHAPE_TYPE

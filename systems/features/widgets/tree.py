"""Which objects are widgets, and how they nest. All of it derives from components, and is read again as they change."""

from operator import attrgetter
from typing import TYPE_CHECKING

from jostle.components import Button, Image, Material, Slider, Text, TextInput, Widget
from jostle.systems.rendering import fonts
from jostle.systems.rendering.optional_files import load_for
from jostle.systems.world.node import Node
from jostle.systems.world.world import World

if TYPE_CHECKING:
    from jostle.systems.rendering.textures import TextureImage

_TYPES = (Widget, Image, Button, Slider, TextInput)
KEYS = tuple(kind.key for kind in _TYPES)
_GEOMETRY = attrgetter("size", "stretch", "layout", "gap", "padding", "align", "justify")
_WIDGET, _TEXT, _MATERIAL = Widget(), Text(), Material()


class Box:
    """One enabled widget, with defaults in place of the components that it lacks."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self.parent: Box | None = None
        self.children: list[Box] = []
        self.reads = self.version = self.geometry_version = 0
        """They grow when it changes; when it or anything in it does; and when such a change bears on layout."""
        self.layout_version = 0
        """It grows when it must be laid out again, whatever sizes its children come to."""
        self.read()

    def read(self) -> None:
        node = self.node
        self.reads += 1
        self.widget = widget = node.get(Widget) or _WIDGET
        self.text = text = node.get(Text) or _TEXT
        self.image, self.control = node.get(Image), node.get(Button) or node.get(Slider) or node.get(TextInput)
        self.font: fonts.Font = load_for(node, text, "font") or fonts.usual_font()
        self.picture: TextureImage | None = load_for(node, self.image, "file")
        # An object with no `widget` is placed as its text would be.
        placing = text if widget is _WIDGET else widget
        self.anchor, self.offset = placing.anchor, placing.offset
        self.is_placed = widget.stretch != "none" or not vars(placing).keys().isdisjoint(("anchor", "offset"))
        self.text_anchor = text.anchor if placing is widget and "anchor" in vars(text) else None
        self.text_offset = text.offset if placing is widget else (0.0, 0.0)
        material = node.get(Material) or _MATERIAL
        self.opacity = widget.opacity * material.opacity * material.visible
        self.filter = material.filter
        self.in_world = widget.world or text.world
        self.is_bar = self.image is not None and self.image.file is None
        self.has_background = widget.color is not None or self.picture is not None or self.is_bar
        self.usable = self.control is not None and not self.control.disabled
        solid = self.has_background or self.control is not None
        self.blocks = solid if widget.blocks_mouse is None else widget.blocks_mouse
        image = self.image and (self.image.slice, self.image.slice_scale, self.is_bar, self.picture)
        words = (text is _TEXT, bool(text.value), text.size, text.width, self.font)
        kind = (type(self.control), getattr(self.control, "toggle", False), self.has_background)
        self.geometry = (
            _GEOMETRY(widget),
            self.anchor,
            self.offset,
            self.is_placed,
            node.local_scale,
            image,
            words,
            kind,
        )
        """All that layout reads of it, but its words."""
        self.words = text.value

    @property
    def layout(self) -> str:
        """A button's icon goes beside its text, unless it is given a place."""
        has_icon = self.children and isinstance(self.control, Button) and self.widget.layout == "none"
        return "row" if has_icon and not any(child.is_placed for child in self.children) else self.widget.layout

    def structure(self) -> object:
        """What the tree's lists depend on."""
        widget = self.widget
        shown = (self.opacity > 0, self.in_world, self.blocks, self.usable, type(self.control))
        return self.node.parent, widget.order, widget.modal, widget.focusable, shown

    def invalidate(self, *, geometry: bool) -> None:
        self.layout_version += geometry
        box: Box | None = self
        while box is not None:
            box.version += 1
            box.geometry_version += geometry
            box = box.parent

    def is_within(self, other: "Box") -> bool:
        return self is other or (self.parent is not None and self.parent.is_within(other))


class Tree:
    def __init__(self, world: World) -> None:
        self._world = world
        self._changed = world.watch(*KEYS, "text", "parent", "children", "material", "scale")
        self._structures: dict[Box, object] = {}
        self.boxes: dict[Node, Box] = {}
        self.roots: list[Box] = []
        """In drawing order, as the following lists are."""
        self.blockers: list[Box] = []
        """What takes the mouse."""
        self.controls: dict[Box, bool] = {}
        """Those that are shown and not disabled, and within the modal if there is one: whether each is focusable."""
        self.modal: Box | None = None
        self.geometry_version = self.structure_version = self._checked_at = 0

    def refresh(self) -> None:
        if not self._changed:
            return
        rebuild = False
        for node in self._changed.drain():
            box = self.boxes.get(node)
            if box is None:
                rebuild = rebuild or self._is_widget(node)
            elif not self._is_widget(node):
                rebuild = True
            else:
                geometry, words = box.geometry, box.words
                box.read()
                if (reshaped := box.geometry != geometry) and box.parent:
                    box.parent.layout_version += 1
                box.invalidate(geometry=(moved := reshaped or box.words != words))
                self.geometry_version += moved
                rebuild = rebuild or self._structures[box] != self._structure_of(box)
        if rebuild:
            self._rebuild()

    def _is_widget(self, node: Node) -> bool:
        """Text alone counts as a label when it is the child of a widget."""
        if not node.active:
            return False
        if not node.held.keys().isdisjoint(_TYPES):
            return True
        text = node.get(Text)
        return text is not None and not text.world and node.parent is not None and self._is_widget(node.parent)

    @staticmethod
    def _structure_of(box: Box) -> object:
        return box.structure(), tuple(box.node.children)

    def _rebuild(self) -> None:
        nodes = list(dict.fromkeys(node for kind in _TYPES for node, _ in self._world.each(kind) if node.active))
        found = set(nodes)
        for node in nodes:
            nodes += [child for child in node.children if child not in found and self._is_widget(child)]
        self.boxes = boxes = {node: self.boxes.get(node) or self._new_box(node) for node in nodes}
        for box in boxes.values():
            parent = None if box.in_world or box.node.parent is None else boxes.get(box.node.parent)
            if parent is not box.parent:
                box.parent = None
                box.invalidate(geometry=True)
                box.parent = parent
        for box in boxes.values():
            children = [child for child in map(boxes.get, box.node.children) if child and child.parent is box]
            children.sort(key=lambda child: child.widget.order)
            if children != box.children:
                box.children = children
                box.invalidate(geometry=True)
        self.roots = [box for box in boxes.values() if box.parent is None]
        self.roots.sort(key=lambda box: (box.widget.order, box.widget.modal, box.node.entity))
        self._structures = {box: self._structure_of(box) for box in boxes.values()}
        self.blockers, self.controls, self.modal = [], {}, None
        for root in self.roots:
            if not root.in_world:
                self._list(root, focusable=True)
        if modal := self.modal:
            self.controls = {box: focusable for box, focusable in self.controls.items() if box.is_within(modal)}
        self.geometry_version += 1
        self.structure_version += 1

    def check_positions(self) -> None:
        """Of the widgets that have been moved since it last did."""
        self.refresh()
        state = self._world.state
        if state.clock != self._checked_at:
            boxes = list(self.boxes.values())
            for index in (state.placed_at[[box.node.slot for box in boxes]] > self._checked_at).nonzero()[0]:
                self._check_position(boxes[index])
            self._checked_at = state.clock

    def _check_position(self, box: Box) -> None:
        node = box.node
        only_widget = node.components.keys() <= {*KEYS, "text", "material", "script", "identity", "transform"}
        if only_widget and not box.in_world and any(self._world.hierarchy.local_pose(node)[:3]):
            self._world.journal.warn(
                f'"{node.name}" is a widget, so its position does nothing. Use widget.offset, or widget.world = true.'
            )

    def _new_box(self, node: Node) -> Box:
        box, held, warn = Box(node), node.components.keys(), self._world.journal.warn
        self._check_position(box)
        if "sprite" in held and not box.in_world:
            warn(f'"{node.name}" is a widget, but its sprite is drawn in the world. For the screen, use an image.')
        elif box.picture and not (box.in_world or "widget" in held or held.isdisjoint(("shape", "body", "character"))):
            warn(f'"{node.name}" has an image, which is drawn on the screen. For its look in the world, use a sprite.')
        if min(box.widget.size) > 0 and max(box.widget.size) <= 1:
            warn(f'"{node.name}" is at most a pixel in size. Give widget.size in pixels, or use widget.stretch.')
        return box

    def _list(self, box: Box, *, focusable: bool, in_control: bool = False) -> None:
        """An icon or a label in a control leaves the mouse to that control."""
        if box.opacity <= 0:
            return
        focusable = focusable and box.widget.focusable
        if box.widget.modal:
            self.modal = box
        if box.blocks and (box.control or not in_control):
            self.blockers.append(box)
        if box.usable:
            self.controls[box] = focusable
        for child in box.children:
            self._list(child, focusable=focusable, in_control=in_control or box.control is not None)

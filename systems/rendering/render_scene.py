"""Everything of one world that is drawn, kept in arrays so that a frame needs no loop over objects."""

from pkgutil import resolve_name
from typing import NamedTuple

import numpy as np

from jostle.components import Light, Text
from jostle.systems.base import arrays
from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.base.slots import SlotTable
from jostle.systems.base.viewpoint import View
from jostle.systems.rendering import appearance
from jostle.systems.rendering.extensions import Drawing
from jostle.systems.rendering.instances import Style
from jostle.systems.rendering.interpolation import Interpolator
from jostle.systems.rendering.meshes import Floats32, MeshData
from jostle.systems.rendering.overlay import Paragraph
from jostle.systems.rendering.plugin import RenderPlugin
from jostle.systems.rendering.quads import sorting_axis
from jostle.systems.world.app import App
from jostle.systems.world.node import Node

INSTANCE_LAYOUT = (3, 4, 4, 4, 4, 4, 3)
"""Position relative to the eye, rotation, then an instance's values."""
POSITION, ROTATION, SCALE, RADIUS, SHADOW = slice(0, 3), slice(3, 7), slice(7, 11), 22, 24
_PARAMS = slice(8, 12)
_DETAIL_PIXELS = (7.0, 28.0)
"""The radii on screen from which the finer meshes are used."""
_MOST_SORTED_CALLS = 300
_CARD_THICKNESS = 0.05
"""Of its width and height. A thinner shape is sorted as a plane."""


class DrawCall(NamedTuple):
    """Consecutive instances that one call draws."""

    style: Style
    mesh: MeshData
    start: int
    stop: int


class RenderScene:
    def __init__(self, app: App) -> None:
        self.app = app
        self.world = world = app.world
        self.lights: dict[Node, Light] = {}
        self.texts: dict[Node, Text] = {}
        self.paragraphs: dict[Node, Paragraph] = {}
        """Of the texts that have not changed since they were last drawn."""
        self.interpolator = Interpolator(world)
        self.plugins: list[RenderPlugin] = []
        self.ground = 0.0
        """The height of the ground grid: under everything that the scene began with."""
        self._watches = [world.watch(*appearance.KEYS)]
        self._lights_and_texts = world.watch("light", "text")
        self._rows: dict[Node, list[int]] = {}
        self._table = SlotTable()
        """A row for each instance that is drawn."""
        self._slots: Slots = self._table.column(self, "_slots", dtype=np.intp, reset=False)
        self._style_of: Slots = self._table.column(self, "_style_of", dtype=np.intp, fill=-1)
        """For each row, the number of its style, or -1."""
        self._ages: Slots = self._table.column(self, "_ages", dtype=np.intp, reset=False)
        self._values: Floats32 = self._table.column(self, "_values", 19, dtype=np.float32, reset=False)
        self._offsets: Array = self._table.column(self, "_offsets", 7, reset=False)
        self._has_offset: Mask = self._table.column(self, "_has_offset", dtype=bool)
        self._styles: dict[Style, int] = {}
        self._refresh()
        self.ground = self._lowest()

    def close(self) -> None:
        for watch in (*self._watches, self._lights_and_texts):
            self.world.unwatch(watch)
        for plugin in self.plugins:
            plugin.close()

    def update(self, fraction: float) -> None:
        """Rebuilds changed objects, and interpolates poses `fraction` of the way through the last step."""
        self._refresh()
        self.interpolator.update(fraction)
        for plugin in self.plugins:
            plugin.begin_frame()

    def instances(self, view: View, height: int) -> tuple[Floats32, list[DrawCall]]:
        """Every instance and the calls that draw them: the opaque ones, then the translucent ones from far to near."""
        rows = (self._style_of >= 0).nonzero()[0]
        numbers, poses, values = self._style_of[rows], self.interpolator.poses[self._slots[rows]], self._values[rows]
        if len(apart := self._has_offset[rows].nonzero()[0]):
            turns, offsets = poses[apart, 3:], self._offsets[rows[apart]]
            poses[apart, :3] += arrays.rotate(turns, offsets[:, :3])
            poses[apart, 3:] = arrays.multiply(turns, offsets[:, 3:])
        styles = dict(self._styles)
        for index in np.isin(self._slots[rows], held).nonzero()[0] if (held := self.interpolator.held) else ():
            in_front = list(styles)[numbers[index]]._replace(in_front=True)
            numbers[index] = styles.setdefault(in_front, len(styles))
        if extras := [entry for plugin in self.plugins for entry in plugin.extra_instances()]:
            numbers = np.concatenate(
                [numbers, [styles.setdefault(instance.style, len(styles)) for _, instance in extras]]
            )
            poses = np.concatenate([poses, [pose for pose, _ in extras]])
            values = np.concatenate([values, [instance.values for _, instance in extras]])
        data = np.empty((len(numbers), sum(INSTANCE_LAYOUT)), np.float32)
        # Positions are made relative to the eye in double precision, or far from the origin they would jitter.
        data[:, POSITION], data[:, 3:7], data[:, 7:] = poses[:, :3] - view.position, poses[:, 3:], values
        ages = np.pad(self._ages[rows], (0, len(extras)), constant_values=np.iinfo(np.intp).max)
        return _sorted_calls(data, numbers, ages, list(styles), view, height)

    def _refresh(self) -> None:
        self.world.sync()
        # A feature may be installed in the middle of a game.
        for drawing in self.app.all(Drawing)[len(self.plugins) :]:
            make = resolve_name(drawing.plugin) if isinstance(drawing.plugin, str) else drawing.plugin
            self.plugins.append(plugin := make(self.app, self.interpolator))
            self._watches.append(self.world.watch(*plugin.keys))
        nodes = [node for watch in self._watches for node in watch.drain()]
        # A child's automatic colour comes from the body above it.
        for node in dict.fromkeys([*nodes, *(child for top in nodes if top.children for child in top.family())]):
            self._rebuild(node)
            self.paragraphs.pop(node, None)
        if nodes and len(self._styles) > 64:
            self._drop_unused_styles()
        for node in self._lights_and_texts.drain():
            self.lights.pop(node, None)
            self.texts.pop(node, None)
            self.paragraphs.pop(node, None)
            if node.active and (light := node.get(Light)):
                self.lights[node] = light
            if node.active and (text := node.get(Text)):
                self.texts[node] = text

    def _rebuild(self, node: Node) -> None:
        old = self._rows.pop(node, [])
        previous = tuple(self._values[old[0], _PARAMS].tolist()) if old else None
        for row in old:
            self._table.release(row)
        for instance in appearance.instances_of(node, self.plugins, previous):
            row = self._table.allocate()
            self._rows.setdefault(node, []).append(row)
            self._slots[row], self._ages[row], self._values[row] = node.slot, node.entity, instance.values
            if instance.offset:
                self._offsets[row], self._has_offset[row] = instance.offset, True
            self._style_of[row] = self._styles.setdefault(instance.style, len(self._styles))

    def _drop_unused_styles(self) -> None:
        rows = self._style_of >= 0
        used, self._style_of[rows] = np.unique(self._style_of[rows], return_inverse=True)
        styles = list(self._styles)
        self._styles = {styles[old]: new for new, old in enumerate(used.tolist())}

    def _lowest(self) -> float:
        state, rows = self.world.state, (self._style_of >= 0).nonzero()[0]
        rows = rows[~state.free_moving[self._slots[rows]]]
        if not len(rows):
            return 0.0
        poses, values = state.pose[self._slots[rows]], self._values[rows]
        depths = arrays.dot(np.abs(arrays.matrices(poses[:, 3:])[:, 1]), values[:, :3].astype(float)) + values[:, 3]
        return min(0.0, float((poses[:, 1] - depths).min()))


def _far_to_near(data: Floats32, ages: Slots, view: View) -> Slots:
    """Of two at one depth, the newer is in front."""
    if not len(data):
        return ages
    scales = data[:, SCALE]
    cards = (scales[:, 2] < _CARD_THICKNESS * scales[:, :2].min(axis=1)).all()
    axis = sorting_axis(arrays.matrices(data[:, ROTATION].astype(float))[:, :, 2] if cards else None, view)
    return np.lexsort((ages, -(data[:, POSITION] @ axis).astype(np.float32)))


def _sorted_calls(
    data: Floats32, numbers: Slots, ages: Slots, styles: list[Style], view: View, height: int
) -> tuple[Floats32, list[DrawCall]]:
    if not len(data):
        return data, []
    distances = np.sqrt(np.einsum("ij,ij->i", data[:, POSITION], data[:, POSITION]))
    pixels = data[:, RADIUS] * (height / 2) / (view.half_height or view.half_height_at(1.0) * (distances + 1e-9))
    finest = np.array([len(style.lods) - 1 for style in styles])[numbers]
    calls = numbers * 3 + np.minimum(np.searchsorted(_DETAIL_PIXELS, pixels), finest)
    translucent = np.array([style.translucent for style in styles])[numbers]
    solid, clear = (~translucent).nonzero()[0], translucent.nonzero()[0]
    # Near things first and floors last, so that fewer hidden pixels are shaded.
    late = np.array(["GRID" in style.defines for style in styles])[numbers[solid]]
    solid = solid[np.argsort((calls[solid] + late * 3 * len(styles)) * (2.0 * distances.max() + 1) + distances[solid])]
    clear = clear[_far_to_near(data[clear], ages[clear], view)]
    if np.count_nonzero(np.diff(calls[clear])) > _MOST_SORTED_CALLS:
        clear = clear[np.argsort(calls[clear], kind="stable")]
    order = np.concatenate([solid, clear])
    calls = calls[order]
    starts = [0, *(np.diff(calls).nonzero()[0] + 1).tolist()]
    runs = [
        DrawCall(styles[call // 3], styles[call // 3].lods[call % 3], start, stop)
        for call, start, stop in zip(calls[starts].tolist(), starts, [*starts[1:], len(calls)], strict=True)
    ]
    return data[order], runs

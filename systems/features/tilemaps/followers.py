"""The tiles that show the objects which a map made, wherever those have gone."""

import numpy as np

from jostle.components import MapObject, Material
from jostle.components.spatial import ONE, Pose
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array
from jostle.systems.features.tilemaps.layer_quads import Stamp, Stamps
from jostle.systems.features.tilemaps.level import Level, Origin
from jostle.systems.features.tilemaps.pictures import Pictures
from jostle.systems.rendering.instances import DEFAULT_MATERIAL, is_visible
from jostle.systems.rendering.meshes import Floats32
from jostle.systems.rendering.quads import ACROSS, COLOR, CORNER, FLASH, UP
from jostle.systems.world.node import Node


class Followers:
    """Those of one layer."""

    def __init__(self, level: Level, nodes: list[Node], pictures: Pictures) -> None:
        self._level, stamps, paints, slots = level, [], [], []
        self.ranks: list[tuple[float, ...]] = []
        for node in filter(is_visible, nodes):
            origin: Origin = node.held[Origin]
            gid, material = node.held[MapObject].gid, node.get(Material) or DEFAULT_MATERIAL
            if (tile := level.tiled.tile(gid)) is None:
                node.world.journal.warn(
                    f'"{node.id}" is not drawn: its map has no tile with the gid {gid}. Set another.'
                )
                continue
            box = origin.box if all(origin.box[2:]) else _centred(tile.picture.width, tile.picture.height)
            stamps.append(Stamp(tile, tile.fitted(*box, gid)))
            color = material.color if isinstance(material.color, tuple) else ONE
            paints.append((*color, material.opacity * origin.opacity, material.flash))
            slots.append(node.slot)
            self.ranks.append(origin.rank)
        self._stamps, self._slots = Stamps(stamps, pictures), np.array(slots, np.intp)
        self._paints = np.reshape(paints, (-1, 5))

    def rows(self, poses: Array, frame: Pose, corner: Array, time: float) -> Floats32:
        """In pixels from the layer's top left, which is at `corner` in the map's units. `frame` is the map's pose."""
        self._stamps.animate(time)
        node, rows, poses = self._level.node, self._stamps.rows.copy(), poses[self._slots]
        to_units = np.array([1, -1, 1]) / self._level.space.pixels_per_unit
        into_map = np.reshape(vectors.matrix_of(frame[3:]), (3, 3)).T / np.array(node.scale)[:, None]
        axes = into_map @ (arrays.matrices(poses[:, 3:]) * node.world.state.scale[self._slots, None])
        axes *= to_units / to_units[:, None]
        for part in (CORNER, ACROSS, UP):
            rows[:, part] = arrays.transform(axes, rows[:, part].astype(float))
        rows[:, CORNER] += ((poses[:, :3] - frame[:3]) @ into_map.T - corner) / to_units
        rows[:, COLOR], rows[:, FLASH] = self._paints[:, :4], self._paints[:, 4]
        return rows


def _centred(width: float, height: float) -> tuple[float, float, float, float]:
    return -width / 2, -height / 2, width, height

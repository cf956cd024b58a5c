"""Merges static boxes that share a whole face into one box, so that an engine sees no seam between them.

Only boxes of the same material and filters merge. Each merged box remembers how it was put together, which finds
the tiles at a place, and splits it around one that leaves, without visiting the others.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from itertools import compress
from operator import attrgetter

from jostle.components.spatial import NO_ROTATION, ORIGIN, Quat, Vec
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import Box
from jostle.systems.physics.box_arrays import GRID, OFF_GRID, LoneBoxes, poses_and_halves, rows_along_x
from jostle.systems.physics.solid import Solid
from jostle.systems.world.node import Node

_MANY = 500
"""From this many boxes at once, arrays beat listing the faces of each."""
_PLACEMENT = ("node", "slot", "parts", "mass")
_RULES = attrgetter(*(one.name for one in fields(Solid) if one.compare and one.name not in _PLACEMENT))
_AXES = (0, 2, 1)
"""Floors come first."""


@dataclass(slots=True, eq=False)
class Block:
    """One tile, or a row of blocks along an axis. Its corners are along the axes of `frame`."""

    first: Solid
    kind: int
    frame: Quat
    lower: Vec
    upper: Vec
    watched: bool
    axis: int = -1
    row: list["Block"] = field(default_factory=list)
    parent: "Block | None" = None
    solid: Solid | None = None
    """What the engine holds, if no larger block contains this one."""
    faces: list[tuple[int, ...]] = field(default_factory=list)
    """The lower and the upper one on each axis, while no larger block contains this one."""

    def tiles_in(self, lower: Vec, upper: Vec) -> Iterator["Block"]:
        waiting = [self]
        for block in waiting:
            axis, row = block.axis, block.row
            if not row:
                yield block
                continue
            index = min(bisect_left(row, lower[axis], key=lambda piece: piece.upper[axis]), len(row) - 1)
            waiting.append(row[index])
            while (index := index + 1) < len(row) and row[index].lower[axis] <= upper[axis]:
                waiting.append(row[index])

    def tile_at(self, point: Vec) -> Solid:
        """The nearest to a point of the world."""
        local = vectors.unrotate(self.frame, point)
        return next(self.tiles_in(local, local)).first


class Tiles:
    def __init__(self, *, planar: bool = False) -> None:
        self._planar = planar
        """Whether the engine is flat, and so meets each leaning box at that box's own depth."""
        self.of: dict[Node, Block | None] = {}
        """None for a lone box."""
        self._lone: dict[int, Solid] = {}
        """By slot."""
        self._corners: LoneBoxes | None = None
        self.merged: dict[Solid, Block] = {}
        """By the solid that the engine holds for several tiles. It has the object and the slot of the first."""
        self.loose: set[Node] = set()
        """Boxes that have moved or have a joint, and so stay by themselves."""
        self._kinds: dict[object, int] = {}
        self._by_face: dict[tuple[int, ...], Block] = {}
        self._fresh: dict[Block, None] = {}
        self._removed: list[Solid] = []

    def exchange(self, leaving: Iterable[Solid], joining: list[Solid]) -> tuple[list[Solid], list[Solid]]:
        """What an engine must remove and add, for these solids to leave and join."""
        for solid in leaving:
            if tile := self.of.pop(solid.node, None):
                self._split_around(tile)
            else:
                self._removed.append(solid)
                self._lone.pop(solid.slot, None)
            if not solid.node.active:
                self.loose.discard(solid.node)
        fits = list(map(self._is_tile, joining))
        boxes, added = list(compress(joining, fits)), [one for one, fit in zip(joining, fits, strict=True) if not fit]
        if len(boxes) >= _MANY and not self.of:
            added += self._admit_many(boxes)
        elif boxes:
            self._list_lone_beside(boxes)
            for solid in boxes:
                self._admit(solid)
        count = 0
        while count != (count := len(self._by_face)):
            for axis in _AXES:
                for block in list(self._fresh):
                    if block in self._fresh:
                        self._merge_along(block, axis)
        added += [self._solid_of(block) for block in self._fresh if block.solid is None]
        removed, self._removed, self._fresh = self._removed, [], {}
        return removed, added

    def _is_tile(self, solid: Solid) -> bool:
        if solid.motion != "static" or len(solid.parts) > 1 or solid.one_way or solid.node in self.loose:
            return False
        part = solid.parts[0]
        if type(part.form) is not Box or part.offset is not ORIGIN or any(solid.surface_velocity):
            return False
        return not (self._planar and any(_squared_up(solid.node.pose[3:], part.form.half)[0][:2]))

    def _kind_of(self, solid: Solid, frame: Quat) -> int:
        return self._kinds.setdefault((_RULES(solid), solid.parts[0][2:], frame), len(self._kinds))

    def _admit(self, solid: Solid) -> Block:
        pose = solid.node.pose
        frame, half = _squared_up(pose[3:], solid.parts[0].form.half)
        centre = pose[:3] if frame is NO_ROTATION else vectors.unrotate(frame, pose[:3])
        lower, upper = vectors.sub(centre, half), vectors.add(centre, half)
        tile = self.of[solid.node] = Block(solid, self._kind_of(solid, frame), frame, lower, upper, solid.watched)
        self._list(tile)
        return tile

    def _admit_many(self, boxes: list[Solid]) -> list[Solid]:
        """Gives the lone ones. Those that are not turned are put in rows before any face is listed."""
        self._corners = LoneBoxes(boxes)
        lone, boxes = (list(compress(boxes, mask.tolist())) for mask in (self._corners.alone, ~self._corners.alone))
        self._lone = {solid.slot: solid for solid in lone}
        self.of = dict.fromkeys([solid.node for solid in lone])
        if not boxes:
            return lone
        poses, halves = poses_and_halves(boxes)
        turned = (poses[:, 3:6] != 0).sum(axis=1) > 0
        for solid in compress(boxes, turned.tolist()):
            self._admit(solid)
        if boxes := list(compress(boxes, (~turned).tolist())):
            lower, upper = (poses[~turned, :3] + side * halves[~turned] for side in (-1, 1))
            kinds = [self._kind_of(solid, NO_ROTATION) for solid in boxes]
            corners = (zip(*side.T.tolist(), strict=True) for side in (lower, upper))
            tiles = [
                Block(solid, kind, NO_ROTATION, low, high, solid.watched)
                for solid, kind, low, high in zip(boxes, kinds, *corners, strict=True)
            ]
            self.of.update({tile.first.node: tile for tile in tiles})
            for row in rows_along_x(kinds, lower, upper):
                self._list_row([tiles[index] for index in row], 0)
        return lone

    def _list_lone_beside(self, boxes: list[Solid]) -> None:
        """The engine has these already, and keeps each unless it merges."""
        for slot in self._corners.beside(boxes) if self._corners and self._lone else ():
            if solid := self._lone.pop(slot, None):
                self._admit(solid).solid = solid

    def _list(self, block: Block) -> None:
        x0, y0, z0, x1, y1, z1 = [round(at * GRID + OFF_GRID) for at in block.lower + block.upper]
        kind = block.kind
        block.faces = [
            (0, kind, 0, x0, y0, y1, z0, z1), (1, kind, 0, x1, y0, y1, z0, z1),
            (0, kind, 1, y0, x0, x1, z0, z1), (1, kind, 1, y1, x0, x1, z0, z1),
            (0, kind, 2, z0, x0, x1, y0, y1), (1, kind, 2, z1, x0, x1, y0, y1),
        ]  # fmt: skip
        self._by_face.update(dict.fromkeys(block.faces, block))
        block.parent, self._fresh[block] = None, None

    def _unlist(self, block: Block) -> None:
        for face in block.faces:
            if self._by_face.get(face) is block:
                del self._by_face[face]
        self._fresh.pop(block, None)
        if block.solid is not None:
            self._removed.append(block.solid)
            self.merged.pop(block.solid, None)
        block.faces, block.solid = [], None

    def _merge_along(self, block: Block, axis: int) -> None:
        before, after = self._run_from(block, axis, 0), self._run_from(block, axis, 1)
        if before or after:
            run = [*reversed(before), block, *after]
            for piece in run:
                self._unlist(piece)
            self._list_row([part for piece in run for part in (piece.row if piece.axis == axis else [piece])], axis)

    def _run_from(self, block: Block, axis: int, side: int) -> list[Block]:
        run = []
        # A box that is thinner than the grid would find itself.
        while (face := block.faces[2 * axis + side])[1:] != block.faces[2 * axis + 1 - side][1:]:
            beside = self._by_face.get((1 - side, *face[1:]))
            if beside is None or beside.faces[2 * axis][1:] == beside.faces[2 * axis + 1][1:]:
                break
            run.append(block := beside)
        return run

    def _list_row(self, row: list[Block], axis: int) -> None:
        whole = row[0]
        if len(row) > 1:
            watched = any(piece.watched for piece in row)
            whole = Block(whole.first, whole.kind, whole.frame, whole.lower, row[-1].upper, watched, axis, row)
            for piece in row:
                piece.parent = whole
        self._list(whole)

    def _split_around(self, block: Block) -> None:
        while (whole := block.parent) is not None:
            index = whole.row.index(block)
            for row in filter(None, (whole.row[:index], whole.row[index + 1 :])):
                self._list_row(row, whole.axis)
            block = whole
        self._unlist(block)

    def _solid_of(self, block: Block) -> Solid:
        solid = block.first
        if block.row:
            half = vectors.scaled(vectors.sub(block.upper, block.lower), 0.5)
            centre = vectors.rotate(block.frame, vectors.add(block.lower, half))
            part = solid.parts[0]._replace(
                form=Box(half), offset=vectors.relative(solid.node.pose, (*centre, *block.frame))
            )
            solid = replace(solid, parts=(part,), watched=block.watched, _placed=[], _placed_at=-1)
            self.merged[solid] = block
        block.solid = solid
        return solid


@lru_cache(maxsize=256)
def _squared_up(rotation: Quat, half: Vec) -> tuple[Quat, Vec]:
    """A box's frame and its half size in that. One that is turned by right angles has the world's."""
    matrix = [abs(entry) for entry in vectors.matrix_of(rotation)]
    if any(1e-9 < entry < 1 - 1e-9 for entry in matrix):
        return rotation, half
    x, y, z = (half[max(range(3), key=lambda column: matrix[row + column])] for row in (0, 3, 6))
    return NO_ROTATION, (x, y, z)

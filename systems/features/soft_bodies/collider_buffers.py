"""The forms of the solids that soft bodies meet, laid out for the kernels."""

import math
from typing import Any

import numpy as np

from jostle.systems.base.arrays import CORNERS, Array
from jostle.systems.features.soft_bodies.kernels.nearest import fit_tree
from jostle.systems.features.soft_bodies.records import BOX, CAPSULE, CYLINDER, HULL, MESH, PIECE, Table
from jostle.systems.features.soft_bodies.shells import spatial_order, tree_size
from jostle.systems.geometry.convex import Box, Cylinder, Polytope
from jostle.systems.geometry.placed import Form
from jostle.systems.geometry.triangles import TriangleMesh

_RIMS = np.array([(math.cos(k * math.pi / 8), y, math.sin(k * math.pi / 8)) for k in range(16) for y in (-1, 1)])
_MAX_CORNERS = 128
_SPARE_ROWS = 20_000


class _Rows:
    def __init__(self, width: int, kind: type) -> None:
        self.rows: Any = np.zeros((16, width), kind)
        self.count = 0

    def append(self, rows: Any) -> tuple[int, int]:
        first, self.count = self.count, self.count + len(rows)
        if self.count > len(self.rows):
            spare = np.zeros((self.count * 3 // 2 - first, self.rows.shape[1]), self.rows.dtype)
            self.rows = np.concatenate([self.rows[:first], spare])
        self.rows[first : self.count] = rows
        return first, self.count


class ColliderBuffers:
    """It only grows, so its owner replaces it once it is `mostly_unused`."""

    def __init__(self) -> None:
        self._points, self._triangles = _Rows(3, float), _Rows(3, np.intp)
        self._boxes, self._planes = _Rows(6, float), _Rows(4, float)
        self._pieces: dict[Form, Table] = {}
        self._largest = 0

    @property
    def arrays(self) -> tuple[Any, ...]:
        """What the kernels call the buffers."""
        return (self._points.rows, self._triangles.rows, self._boxes.rows, self._planes.rows)

    @property
    def mostly_unused(self) -> bool:
        return self._size() > 4 * self._largest + _SPARE_ROWS

    def record_use(self, pieces: Table) -> None:
        """Says what one step used, which tells how much is worth keeping."""
        used = 2 * (pieces["end_triangle"] - pieces["first_triangle"] + pieces["end_plane"] - pieces["first_plane"])
        self._largest = max(self._largest, int(used.sum()) + _MAX_CORNERS * len(pieces))

    def piece_of(self, form: Form) -> Table:
        """A table of one row, with all that depends on the form alone."""
        if form not in self._pieces:
            self._pieces[form] = self._lay_out(form)
        return self._pieces[form]

    def _size(self) -> int:
        return self._points.count + self._triangles.count + self._planes.count + 16 * len(self._pieces)

    def _lay_out(self, form: Form) -> Table:
        piece = np.zeros(1, PIECE)
        piece["half"], piece["radius"], piece["reach"] = form.half, form.radius, form.reach
        corners: Array = np.zeros((0, 3))
        if isinstance(form, TriangleMesh):
            kind, triangles = MESH, form.triangles[spatial_order(form.vertices, form.triangles)]
            triangles = np.ascontiguousarray(triangles + self._points.append(form.vertices)[0], np.intp)
            boxes = np.zeros((tree_size(len(triangles)), 6))
            fit_tree(self._points.rows, triangles, boxes)
            piece["first_triangle"], piece["end_triangle"] = self._triangles.append(triangles)
            piece["first_box"], piece["end_box"] = self._boxes.append(boxes)
        elif isinstance(form, Polytope):
            kind, corners = HULL, form.vertices[:: -(-len(form.vertices) // _MAX_CORNERS)]
            planes = np.unique(np.column_stack([form.normals, form.offsets]), axis=0)
            piece["first_plane"], piece["end_plane"] = self._planes.append(planes)
        elif isinstance(form, Box):
            kind, corners = BOX, CORNERS * form.half
        elif isinstance(form, Cylinder):
            kind, corners = CYLINDER, _RIMS * form.half
        else:
            kind, corners = CAPSULE, np.unique(CORNERS * form.half + 0.0, axis=0)
        piece["kind"] = kind
        piece["first_point"], piece["end_point"] = self._points.append(corners)
        return piece

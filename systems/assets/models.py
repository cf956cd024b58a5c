"""Models from OBJ, glTF, GLB and STL files, and the forms that they collide as."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from jostle.components import JostleError
from jostle.components.limits import MAX_COORDINATE, MAX_TRIANGLES
from jostle.components.spatial import Vec
from jostle.systems.assets.model_files import ModelFiles, Stamp, stamp_of
from jostle.systems.assets.patches import Patch
from jostle.systems.assets.rig import Rig
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.base.files import GameFolder
from jostle.systems.geometry.convex import Polytope
from jostle.systems.geometry.triangles import TriangleMesh

__all__ = ["Model", "Patch", "load_model", "read_model"]

_CACHED_TRIANGLES = 3 * MAX_TRIANGLES
_LEAST_WEIGHT = 4000
"""What a small model counts for in a cache, in triangles."""
_WELD = 1e-7
"""Vertices this close, as a share of the model's size, are one."""


@dataclass(eq=False)
class Model:
    drawn: list[Patch]
    rig: Rig
    warnings: tuple[str, ...] = ()
    """About what could not be read, or is not shown."""
    _forms: dict[tuple[Vec, tuple[str, ...] | None], Any] = field(default_factory=dict)

    @cached_property
    def patches(self) -> list[Patch]:
        """What collides: the triangles that have an area."""
        found = []
        for patch in self.drawn:
            a, b, c = (patch.vertices[patch.triangles[:, corner]] for corner in range(3))
            if len(triangles := patch.triangles[np.cross(b - a, c - a).any(axis=1)]):
                found.append(replace(patch, indices=triangles))
        return found

    @cached_property
    def bounds(self) -> Array:
        """The lower and upper corners, at rest."""
        ends = np.array([end(patch.vertices, axis=0) for patch in self.drawn for end in (np.min, np.max)])
        return np.array([ends.min(axis=0), ends.max(axis=0)])

    @cached_property
    def materials(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(patch.material for patch in self.patches))

    @cached_property
    def weight(self) -> int:
        return max(sum(len(patch.indices) for patch in self.drawn), _LEAST_WEIGHT)

    def hull(self, scale: Vec) -> Polytope:
        hull: Polytope = self._form(scale, None, lambda: self._hull.scaled(scale))
        return hull

    def surface(self, scale: Vec, materials: tuple[str, ...]) -> TriangleMesh:
        """The triangles of some materials, welded so that neighbours share their edges."""

        def make() -> TriangleMesh:
            vertices, faces = self._welded
            chosen = [own for patch, own in zip(self.patches, faces, strict=True) if patch.material in materials]
            used, triangles = np.unique(np.concatenate(chosen), return_inverse=True)
            return TriangleMesh(_scaled(vertices[used], scale), triangles.reshape(-1, 3))

        mesh: TriangleMesh = self._form(scale, materials, make)
        return mesh

    @cached_property
    def _hull(self) -> Polytope:
        vertices, faces = self._welded
        return Polytope(vertices[np.unique(np.concatenate(faces))])

    @cached_property
    def _welded(self) -> tuple[Array, list[Slots]]:
        """The vertices, and each patch's triangles."""
        points = np.concatenate([patch.vertices for patch in self.patches])
        cells = np.round(points / (np.ptp(points, axis=0).max() * _WELD))
        order = np.lexsort(cells.T)
        first = np.concatenate([[True], np.diff(cells[order], axis=0).any(axis=1)])
        numbers = np.empty(len(points), np.intp)
        numbers[order] = np.cumsum(first) - 1
        faces, start = [], 0
        for patch in self.patches:
            welded = numbers[patch.triangles + start]
            whole = (welded != np.roll(welded, 1, axis=1)).all(axis=1)
            faces.append(welded[whole] if whole.any() else welded[:1])
            start += len(patch.vertices)
        return points[order[first]], faces

    def _form(self, scale: Vec, materials: tuple[str, ...] | None, make: Callable[[], Any]) -> Any:
        form = self._forms[scale, materials] = self._forms.pop((scale, materials), None) or make()
        if len(self._forms) > len(self.materials) + 1 + MAX_TRIANGLES // self.weight:
            del self._forms[next(iter(self._forms))]
        return form


_models: dict[tuple[Path, str], tuple[Model, dict[str, Stamp]]] = {}


def load_model(folder: GameFolder, path: str) -> Model:
    """One that can be a shape."""
    model = read_model(folder, path)
    if not model.patches:
        remedy = ", or show its lines and points with `model`" * any(each.indices.shape[1] < 3 for each in model.drawn)
        raise JostleError(f'The mesh "{path}" holds no triangles. Export it again, with its faces{remedy}.')
    return model


def read_model(folder: GameFolder, path: str) -> Model:
    """Read once, and again when the file or one that it names changes."""
    key = (folder.root, path)
    known = _models.pop(key, None)
    if known is None or any(stamp_of(folder, name) != stamp for name, stamp in known[1].items()):
        files = ModelFiles(folder, path)
        known = _read(files), files.stamps
        while _models and known[0].weight + sum(model.weight for model, _ in _models.values()) > _CACHED_TRIANGLES:
            del _models[next(iter(_models))]
    _models[key], folder.parts[path] = known, set(known[1])
    return known[0]


def _read(files: ModelFiles) -> Model:
    # A game without models launches sooner for not importing these.
    from jostle.systems.assets.gltf.primitives import read_gltf
    from jostle.systems.assets.stl import read_stl
    from jostle.systems.assets.wavefront import read_obj

    kind = files.path.rsplit(".", 1)[-1].lower()
    if kind in ("obj", "stl"):
        patches, rig = (read_obj if kind == "obj" else read_stl)(files), Rig()
    else:
        patches, rig = read_gltf(files)
    if not (patches := [patch for patch in patches if len(patch.indices)]):
        raise JostleError(f'The mesh "{files.path}" holds no triangles. Export it again, with its faces.')
    return Model(patches, rig, files.all_warnings())


def _scaled(vertices: Array, scale: Vec) -> Array:
    scaled: Array = np.clip(vertices * scale, -MAX_COORDINATE, MAX_COORDINATE)
    return scaled

"""Reads OBJ, glTF, GLB and STL files."""

import io
import json
import logging
import struct
import warnings
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import unquote

import numpy as np

from jostle.components import JostleError
from jostle.components.limits import MAX_COORDINATE, MAX_TRIANGLES
from jostle.components.spatial import Vec
from jostle.systems.arrays import Array, Slots
from jostle.systems.files import GameFolder, beside, read_text
from jostle.systems.geometry.convex import Polytope
from jostle.systems.geometry.triangles import TriangleMesh

_MAX_BYTES = 512 * 2**20
_CACHED_MODELS = 64


@dataclass(eq=False)
class Patch:
    """The triangles of one material."""

    material: str
    vertices: Array
    triangles: Slots
    color: tuple[float, float, float, float] | None = None
    normals: Array | None = None
    uvs: Array | None = None
    vertex_colors: Array | None = None
    texture: Any = None
    """A Pillow image."""


@dataclass(eq=False)
class Model:
    patches: list[Patch]
    _forms: dict[tuple[Vec, tuple[str, ...] | None], Any] = field(default_factory=dict)

    @cached_property
    def materials(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(patch.material for patch in self.patches))

    def hull(self, scale: Vec) -> Polytope:
        if (scale, None) not in self._forms:
            self._keep((scale, None), Polytope(np.concatenate([patch.vertices for patch in self.patches]) * scale))
        hull: Polytope = self._forms[scale, None]
        return hull

    def surface(self, scale: Vec, materials: tuple[str, ...]) -> TriangleMesh:
        """The triangles of some materials, welded so that neighbours share their edges."""
        if (scale, materials) not in self._forms:
            corners = np.concatenate([p.vertices[p.triangles] for p in self.patches if p.material in materials])
            vertices, indices = np.unique(corners.reshape(-1, 3) + 0.0, axis=0, return_inverse=True)
            self._keep((scale, materials), TriangleMesh(vertices * scale, indices.reshape(-1, 3)))
        mesh: TriangleMesh = self._forms[scale, materials]
        return mesh

    def _keep(self, key: tuple[Vec, tuple[str, ...] | None], form: Any) -> None:
        if len(self._forms) >= 64:
            del self._forms[next(iter(self._forms))]
        self._forms[key] = form


_models: dict[tuple[Any, ...], tuple[Model, list[tuple[str, int]]]] = {}


def load_model(folder: GameFolder, path: str) -> Model:
    """Read once, and again when the file or one that it names changes."""
    key = (folder.root, path)
    if key in _models and all(_age(folder, name) == age for name, age in _models[key][1]):
        return _models[key][0]
    files = _Files(folder, path)
    model = _read(files)
    if len(_models) >= _CACHED_MODELS:
        del _models[next(iter(_models))]
    _models[key] = model, [(name, _age(folder, name)) for name in files.opened]
    return model


def _age(folder: GameFolder, path: str) -> int:
    return folder.find(path, _MAX_BYTES).stat().st_mtime_ns


class _Files:
    """What trimesh opens on a model's behalf. It swallows errors, so they are also kept here."""

    def __init__(self, folder: GameFolder, path: str) -> None:
        self.folder, self.path = folder, path
        self.opened = [path]
        self.problems: list[JostleError] = []

    def get(self, name: str) -> bytes:
        path = beside(self.path, unquote(name.strip()))
        try:
            found = self.folder.find(path, _MAX_BYTES)
            self.opened.append(path)
            return read_text(found, path).encode() if path.lower().endswith(".mtl") else found.read_bytes()
        except JostleError as error:
            self.problems.append(JostleError(f'The mesh "{self.path}" needs another file. {error}'))
            raise

    __getitem__ = get


def _read(files: _Files) -> Model:
    path, kind = files.path, files.path.rsplit(".", 1)[-1].lower()
    found = files.folder.find(path, _MAX_BYTES)
    import trimesh

    logging.getLogger("trimesh").setLevel(logging.CRITICAL)
    try:
        data = read_text(found, path).encode() if kind == "obj" else found.read_bytes()
        data = data.removeprefix(b"\xef\xbb\xbf")
        _check_count(path, _promised_triangles(kind, data))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            resolver: Any = files
            scene = trimesh.load_scene(io.BytesIO(data), file_type=kind, resolver=resolver, process=False)
            placed = [scene.graph[name] for name in sorted(scene.graph.nodes_geometry, key=str)]
            meshes = [(scene.geometry[name], matrix) for matrix, name in placed]
            meshes = [(mesh, matrix) for mesh, matrix in meshes if isinstance(mesh, trimesh.Trimesh)]
            _check_count(path, sum(len(mesh.faces) for mesh, _ in meshes))
            patches = [patch for entry in meshes if len((patch := _patch(*entry)).triangles)]
    except JostleError as error:
        raise (files.problems[0] if files.problems else error) from None
    except Exception as error:
        cause = f"{type(error).__name__}: {str(error)[:100]}"
        raise JostleError(f'The mesh "{path}" is not a readable {kind.upper()} ({cause}). Export it again.') from None
    if files.problems:
        raise files.problems[0]
    if not patches:
        raise JostleError(f'The mesh "{path}" holds no triangles. Export it again, with its faces.')
    return Model(patches)


def _promised_triangles(kind: str, data: bytes) -> int:
    """A count from the file's headers, so that a huge one is refused before it is parsed."""
    if kind == "obj":
        return data.count(b"\nf ")
    if kind == "stl":
        return data.count(b"endfacet") or (len(data) - 84) // 50
    document = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]] if kind == "glb" else data)
    return max((int(accessor["count"]) for accessor in document.get("accessors", ())), default=0) // 3


def _check_count(path: str, triangles: int) -> None:
    if triangles > MAX_TRIANGLES:
        raise JostleError(
            f'The mesh "{path}" has {triangles:,} triangles; the limit is {MAX_TRIANGLES:,}. Simplify it.'
        )


def _patch(mesh: Any, matrix: Array) -> Patch:
    vertices = np.asarray(mesh.vertices, float) @ matrix[:3, :3].T + matrix[:3, 3]
    triangles = np.asarray(mesh.faces, np.intp).reshape(-1, 3)
    if not (np.abs(vertices) <= MAX_COORDINATE).all():
        raise ValueError("a vertex is not finite, or is too far away")
    if len(triangles) and not 0 <= triangles.min() <= triangles.max() < len(vertices):
        raise ValueError("a face names a vertex that is not there")
    if np.linalg.det(matrix[:3, :3]) < 0:
        triangles = triangles[:, ::-1]
    a, b, c = (vertices[triangles[:, corner]] for corner in range(3))
    patch = Patch("default", vertices, triangles[np.cross(b - a, c - a).any(axis=1)])
    if "vertex_normals" in mesh._cache:
        patch.normals = np.asarray(mesh.vertex_normals) @ np.linalg.pinv(matrix[:3, :3])
    visual = mesh.visual
    material = getattr(visual, "material", None)
    if material is not None:
        patch.material = material.name or "default"
        patch.texture = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
        color = getattr(material, "baseColorFactor", None)
        # Only a material that the file gave has a name; trimesh makes up grey ones for the rest.
        color = getattr(material, "diffuse", None) if color is None and material.name != "material_0" else color
        if color is not None:
            red, green, blue, alpha = (np.asarray(color) / 255).tolist()
            patch.color = (red, green, blue, alpha)
        if visual.uv is not None and len(visual.uv) == len(vertices):
            patch.uvs = np.nan_to_num(np.asarray(visual.uv, float))
    elif visual.kind is not None:
        patch.vertex_colors = np.asarray(visual.vertex_colors) / 255
    return patch

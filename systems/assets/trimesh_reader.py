"""Reads glTF, GLB and STL files, through trimesh."""

import io
import json
import logging
import struct
import warnings
from typing import Any
from urllib.parse import unquote

import numpy as np
import trimesh

from jostle.components import JostleError
from jostle.components.limits import MAX_COORDINATE
from jostle.systems.assets.model_files import ModelFiles, Patch, as_text
from jostle.systems.base.arrays import Array
from jostle.systems.base.files import beside

_COMPRESSIONS = ("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression")
_NUMBERS_A_TRIANGLE = 24
"""Generous for indices, positions, normals and the like together, and still a bound on memory."""


def read_exchanged(files: ModelFiles, kind: str) -> list[Patch]:
    data = files.read(files.path)
    logging.getLogger("trimesh").setLevel(logging.CRITICAL)
    try:
        named: Any = {}
        if kind == "stl":
            data = as_text(data).encode() if data.startswith((b"\xef\xbb\xbfs", b"\xff\xfes\0")) else data
            files.check_count(data.count(b"endfacet") or (len(data) - 84) // 50)
        else:
            data = data if kind == "glb" else as_text(data).encode()
            text = data[20 : 20 + struct.unpack_from("<I", data, 12)[0]] if kind == "glb" else data
            named = _vetted(json.loads(text), files)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            scene = trimesh.load_scene(io.BytesIO(data), file_type=kind, resolver=named, process=False)
            placed = [scene.graph[name] for name in sorted(scene.graph.nodes_geometry, key=str)]
            meshes = [(scene.geometry[name], matrix) for matrix, name in placed]
            meshes = [(mesh, matrix) for mesh, matrix in meshes if isinstance(mesh, trimesh.Trimesh)]
            files.check_count(sum(len(mesh.faces) for mesh, _ in meshes))
            return [_patch(mesh, matrix, files) for mesh, matrix in meshes]
    except JostleError:
        raise
    except ImportError as error:
        # trimesh puts off its libraries' import errors until they are used.
        raise JostleError(
            f'The mesh "{files.path}" needs a library that failed to load ({error}). Reinstall it.'
        ) from None
    except Exception as error:
        cause = f"{type(error).__name__}: {str(error)[:100]}"
        raise JostleError(
            f'The mesh "{files.path}" is not a readable {kind.upper()} ({cause}). Export it again.'
        ) from None


def _vetted(document: Any, files: ModelFiles) -> dict[str, bytes]:
    """Refuses what trimesh would choke on, and opens the files that it will ask for, so that it opens none."""
    for extension in _COMPRESSIONS:
        if extension in document.get("extensionsRequired", ()):
            raise JostleError(f'The mesh "{files.path}" is compressed ({extension}). Export it without compression.')
    counts = [max(int(accessor["count"]), 0) for accessor in document.get("accessors", ())]
    files.check_count(max(max(counts, default=0) // 3, sum(counts) // _NUMBERS_A_TRIANGLE))
    nodes = document.get("nodes", ())
    children = [child for node in nodes for child in node.get("children", ())]
    reached = sorted(set(range(len(nodes))) - set(children))
    if len(set(children)) == len(children):
        for index in reached:
            reached.extend(nodes[index].get("children", ()))
    if len(reached) != len(nodes):
        raise ValueError("its nodes do not form a tree")
    named = {}
    for key in ("buffers", "images"):
        for uri in (
            entry["uri"] for entry in document.get(key, ()) if not entry.get("uri", "data:").startswith("data:")
        ):
            path = beside(files.path, unquote(uri))
            if key == "buffers" or files.open_image(path):
                named[uri] = files.read(path)
    return named


def _patch(mesh: Any, matrix: Array, files: ModelFiles) -> Patch:
    vertices = np.asarray(mesh.vertices, float) @ matrix[:3, :3].T + matrix[:3, 3]
    triangles = np.asarray(mesh.faces, np.intp).reshape(-1, 3)
    if not (np.abs(vertices) <= MAX_COORDINATE).all():
        raise ValueError("a vertex is not finite, or is too far away")
    if len(triangles) and not 0 <= triangles.min() <= triangles.max() < len(vertices):
        raise ValueError("a face names a vertex that is not there")
    patch = Patch("default", vertices, triangles[:, ::-1] if np.linalg.det(matrix[:3, :3]) < 0 else triangles)
    # Asking for normals that the file lacks would make smooth ones up.
    if "vertex_normals" in mesh._cache:
        normals = np.asarray(mesh.vertex_normals) @ np.linalg.pinv(matrix[:3, :3])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        patch.normals = normals if np.isfinite(normals).all() else None
    visual = mesh.visual
    material = getattr(visual, "material", None)
    if material is None:
        colors = visual.vertex_colors if visual.kind == "vertex" else None
    else:
        colors = visual.vertex_attributes.get("color")
        patch.material = str(material.name or "default")
        if (texture := getattr(material, "baseColorTexture", None)) is not None:
            patch.texture = files.decoded(lambda: texture, f'for "{patch.material}"')
        if (color := getattr(material, "baseColorFactor", None)) is not None:
            red, green, blue, alpha = _from_linear(color)[0].tolist()
            patch.color = (red, green, blue, alpha if material.alphaMode == "BLEND" else 1.0)
        if visual.uv is not None and len(visual.uv) == len(vertices):
            patch.uvs = np.nan_to_num(np.asarray(visual.uv, float))
    if colors is not None and len(colors) == len(vertices):
        patch.vertex_colors = _from_linear(colors)
    return patch


def _from_linear(colors: Any) -> Array:
    """glTF's colours are amounts of light. Scenes and textures hold sRGB."""
    given = np.atleast_2d(colors)
    rows = np.ones((len(given), 4))
    rows[:, : given.shape[1]] = given / (np.iinfo(given.dtype).max if given.dtype.kind in "iu" else 1)
    light = np.clip(np.nan_to_num(rows), 0, 1, out=rows)[:, :3]
    rows[:, :3] = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return rows

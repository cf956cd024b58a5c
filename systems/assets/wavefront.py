"""Reads OBJ files."""

import math
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from jostle.components import JostleError
from jostle.components.limits import MAX_COORDINATE
from jostle.components.spatial import ZERO, Vec
from jostle.systems.assets.model_files import ModelFiles, statements
from jostle.systems.assets.mtl import MtlMaterial, read_mtl, shading_of
from jostle.systems.assets.patches import Patch
from jostle.systems.base import vectors
from jostle.systems.base.files import beside

_Corner = tuple[int, int, int]
"""Its position, texture coordinate and normal. Each counts from 1, and 0 is none."""
_MOST_CONCAVE_CORNERS = 256


@dataclass
class _Reading:
    # The first row of each stands for "none".
    positions: list[Vec] = field(default_factory=lambda: [ZERO])
    uvs: list[tuple[float, float]] = field(default_factory=lambda: [(0.0, 0.0)])
    normals: list[Vec] = field(default_factory=lambda: [ZERO])
    colors: dict[int, Vec] = field(default_factory=dict)
    corners: "dict[str, array[int]]" = field(default_factory=dict)
    """By material: nine numbers a triangle."""
    known: dict[str, _Corner] = field(default_factory=dict)
    """The corners read so far, as most are shared by several faces."""


def read_obj(files: ModelFiles) -> list[Patch]:
    data = files.read(files.path)
    files.check_count(data.count(b"\nf "))
    reading, materials, material, triangles = _Reading(), dict[str, MtlMaterial](), "default", 0
    for number, word, rest in statements(data):
        try:
            if word == "f":
                tokens = rest.split()
                files.check_count(triangles := triangles + len(tokens) - 2)
                listed = reading.corners.setdefault(material, array("q"))
                loop = [reading.known.get(token) or _corner(token, reading) for token in tokens]
                listed.extend(chain.from_iterable(_triangulated(loop, reading.positions)))
            elif word == "v":
                if len(values := rest.split()) >= 6:
                    reading.colors[len(reading.positions)] = _vector(values[3:])
                reading.positions.append(_vector(values))
            elif word == "vt":
                reading.uvs.append(_vector([*rest.split(), "0", "0"], finite=False)[:2])
            elif word == "vn":
                reading.normals.append(_vector(rest.split(), finite=False))
            elif word in ("l", "p", "curv", "surf"):
                files.drop("lines, points and curves")
            elif word == "usemtl":
                material = rest or "default"
            elif word == "mtllib":
                names = rest.split() if rest.lower().count(".mtl") > 1 else [rest.strip('"')]
                for name in filter(None, names):
                    materials |= read_mtl(files, beside(files.path, name))
        except JostleError:
            raise
        except ValueError as error:
            line = f"{word} {rest}"[:60]
            raise JostleError(f'The mesh "{files.path}", line {number}, "{line}": {error}. Export it again.') from None
    return list(_patches(reading, materials, files))


def _vector(words: list[str], *, finite: bool = True) -> Vec:
    try:
        x, y, z = map(float, words[:3])
    except ValueError:
        raise ValueError("it needs three numbers") from None
    if abs(x) <= MAX_COORDINATE and abs(y) <= MAX_COORDINATE and abs(z) <= MAX_COORDINATE:
        return x, y, z
    if finite:
        raise ValueError("a number is not finite, or is too large")
    return ZERO


def _corner(token: str, reading: _Reading) -> _Corner:
    position, uv, normal, *_ = f"{token}//".split("/")
    if not position:
        raise ValueError("a corner names no vertex")
    corner = _index(position, reading.positions), _index(uv, reading.uvs), _index(normal, reading.normals)
    if "-" not in token:
        reading.known[token] = corner
    return corner


def _index(word: str, rows: list[Any]) -> int:
    if not word:
        return 0
    try:
        index = int(word)
    except ValueError:
        raise ValueError("a face needs whole numbers") from None
    if not 0 < abs(index) < len(rows):
        raise ValueError(f"{index} is not among the {len(rows) - 1} listed before it")
    return index % len(rows)


def _triangulated(loop: list[_Corner], positions: list[Vec]) -> list[_Corner]:
    """Cuts ears off the polygon, so that a concave one is not filled in."""
    if len(loop) < 3:
        raise ValueError("a face needs three corners")
    if len(loop) == 3:
        return loop
    if len(loop) == 4:
        a, b, c, d = loop
        start = positions[a[0]]
        across = vectors.sub(positions[c[0]], start)
        left = vectors.cross(vectors.sub(positions[b[0]], start), across)
        right = vectors.cross(across, vectors.sub(positions[d[0]], start))
        return [a, b, c, a, c, d] if vectors.dot(left, right) >= 0 else [b, c, d, b, d, a]
    found: list[_Corner] = []
    if len(loop) <= _MOST_CONCAVE_CORNERS:
        points = [vectors.sub(positions[corner[0]], positions[loop[0][0]]) for corner in loop]
        normal = ZERO
        for index in range(2, len(points)):
            normal = vectors.add(normal, vectors.cross(points[index - 1], points[index]))
        axis = max(range(3), key=lambda index: abs(normal[index]))
        flat = [(point[axis - 2] * math.copysign(1, normal[axis]), point[axis - 1]) for point in points]
        while (ear := _ear(flat)) is not None:
            found += loop[ear - 2], loop[ear - 1], loop[ear]
            del loop[ear - 1], flat[ear - 1]
    for index in range(2, len(loop)):
        found += loop[0], loop[index - 1], loop[index]
    return found


def _ear(flat: list[tuple[float, float]]) -> int | None:
    """The last corner of a triangle that can go, or None once the rest is convex."""

    def turn(a: tuple[float, float], b: tuple[float, float], c: tuple[float, float]) -> float:
        return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])

    triples = [(flat[index - 2], flat[index - 1], flat[index]) for index in range(len(flat))]
    dents = [b for a, b, c in triples if turn(a, b, c) < 0]
    for index, (a, b, c) in enumerate(triples if dents else ()):
        others = (p for p in dents if p not in (a, b, c))
        if turn(a, b, c) > 0 and not any(min(turn(a, b, p), turn(b, c, p), turn(c, a, p)) >= 0 for p in others):
            return index
    return None


def _patches(reading: _Reading, materials: dict[str, MtlMaterial], files: ModelFiles) -> Iterator[Patch]:
    positions, uvs, normals = np.array(reading.positions), np.array(reading.uvs), np.array(reading.normals)
    colors = np.ones((len(positions), 4))
    if reading.colors:
        given = np.array(list(reading.colors.values()))
        colors[list(reading.colors), :3] = np.clip(given / (255 if given.max() > 2 else 1), 0, 1)
    for name, listed in reading.corners.items():
        corners = np.array(listed).reshape(-1, 3)
        looks = np.unique(corners[:, 1] * len(normals) + corners[:, 2], return_inverse=True)[1]
        _, firsts, triangles = np.unique(looks * len(positions) + corners[:, 0], return_index=True, return_inverse=True)
        at, uv, normal = corners[firsts].T
        shading = shading_of(name, materials.get(name, MtlMaterial()), files)
        patch = Patch(shading, positions[at], triangles.reshape(-1, 3))
        if uv.any():
            patch.map_uvs = {use: texture.place(uvs[uv]) for use, texture in shading.maps.items()}
            patch.uvs = patch.map_uvs.get("color", uvs[uv])
        patch.normals = normals[normal] if normals[normal].any(axis=1).all() else None
        patch.vertex_colors = colors[at] if reading.colors else None
        yield patch

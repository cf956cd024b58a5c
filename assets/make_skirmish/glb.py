"""Builds flat-shaded meshes with vertex colours, and writes them as binary glTF with a skin and clips."""

import json
import math
import struct
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ImageColor

from jostle.systems.base import vectors

Point = Sequence[float] | np.ndarray
Skeleton = dict[str, tuple[str, Point]]
"""Each bone's parent, and its place in the model at rest. The first is the root."""
Pose = dict[str, Point]
"""Each bone's degrees about X, then Z, then Y. The key "shift" moves the root."""
Clip = dict[float, Pose]
"""By seconds."""

_COMPONENT_TYPES = {"uint8": 5121, "uint16": 5123, "float32": 5126}
_MATERIALS: dict[str, dict[str, Any]] = {
    "matt": {"pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0.9}},
    "steel": {"pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0.35}},
    "unlit": {"extensions": {"KHR_materials_unlit": {}}, "doubleSided": True},
}


class Mesh:
    """A colour is "#rrggbb", and may be followed by a material's name. Bones that share a vertex are joined by "+"."""

    def __init__(self) -> None:
        self.triangles: dict[str, list[tuple[tuple[float, ...], tuple[float, ...], str]]] = {}

    def face(self, color: str, corners: Sequence[Point], bones: Sequence[str] = (), shade: float = 1) -> None:
        """Seen from outside, its corners run anticlockwise."""
        code, material = [*color.split(), "matt"][:2]
        linear = tuple(min(shade * part / 255, 1) ** 2.2 for part in ImageColor.getrgb(code))
        places = [tuple(round(float(part), 3) for part in corner) for corner in corners]
        for second in range(1, len(places) - 1):
            fan = (0, second, second + 1)
            if len({places[index] for index in fan}) == 3:
                triangle = [(places[index], linear, bones[index] if bones else "") for index in fan]
                self.triangles.setdefault(material, []).extend(triangle)

    def tube(self, color: str, *joints: tuple[Point, float, str], sides: int = 6, depth: float = 1) -> None:
        """Joins rings, each a centre, a radius and its bones. `depth` flattens them, along Z if the tube is upright."""
        along = np.subtract(joints[-1][0], joints[0][0])
        along = along / np.linalg.norm(along)
        across = np.cross(along, (0, 1, 0) if abs(along[2]) > 0.9 else (0, 0, 1))
        across /= np.linalg.norm(across)
        turns = (np.arange(sides) + 0.5) * math.tau / sides
        circle = np.outer(np.cos(turns), across) + depth * np.outer(np.sin(turns), np.cross(along, across))
        rings = [(list(np.add(centre, radius * circle)), bones) for centre, radius, bones in joints]
        for (low, below), (high, above) in pairwise(rings):
            for i in range(sides):
                self.face(color, [low[i - 1], low[i], high[i], high[i - 1]], [below, below, above, above])
        self.face(color, rings[0][0][::-1], [rings[0][1]] * sides)
        self.face(color, rings[-1][0], [rings[-1][1]] * sides)

    def lathe(self, color: str, at: Point, *profile: tuple[float, float], bone: str = "", sides: int = 8) -> None:
        """Turns radii and heights about Y."""
        self.tube(color, *((np.add(at, (0, y, 0)), radius, bone) for radius, y in profile), sides=sides)

    def ball(self, color: str, at: Point, radius: float, bone: str = "", sides: int = 6) -> None:
        turns = np.linspace(0, math.pi, sides // 2 + 2)
        self.lathe(color, at, *((radius * math.sin(t), -radius * math.cos(t)) for t in turns), bone=bone, sides=sides)

    def box(self, color: str, at: Point, size: Point, bone: str = "") -> None:
        ends = [(np.add(at, (0, side * size[1] / 2, 0)), size[0] / math.sqrt(2), bone) for side in (-1, 1)]
        self.tube(color, *ends, sides=4, depth=size[2] / size[0])


def _quaternion(degrees: Point) -> Sequence[float]:
    x, y, z = (math.radians(angle) / 2 for angle in degrees)
    about_x, about_y = (math.sin(x), 0, 0, math.cos(x)), (0, math.sin(y), 0, math.cos(y))
    return vectors.multiply(about_y, vectors.multiply((0, 0, math.sin(z), math.cos(z)), about_x))


class _Document:
    def __init__(self) -> None:
        self.json: dict[str, Any] = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}]}
        self.buffer = b""
        self._known: dict[tuple[str, tuple[int, ...], bytes], int] = {}

    def add(self, table: str, **entry: Any) -> int:
        self.json.setdefault(table, []).append(entry)
        return len(self.json[table]) - 1

    def accessor(self, values: Any, dtype: str = "float32", *, bounded: bool = False, **more: Any) -> int:
        rows = np.asarray(values).astype(dtype).reshape(len(values), -1)
        key = (dtype, rows.shape, data := rows.tobytes())
        if key not in self._known:
            view = self.add("bufferViews", buffer=0, byteOffset=len(self.buffer), byteLength=len(data))
            self.buffer += data + bytes(-len(data) % 4)
            if bounded:
                more |= {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
            more |= {"type": {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[rows.shape[1]], "count": len(rows)}
            self._known[key] = self.add("accessors", bufferView=view, componentType=_COMPONENT_TYPES[dtype], **more)
        return self._known[key]

    def add_mesh(self, mesh: Mesh, bones: list[str]) -> None:
        primitives = []
        for material, corners in mesh.triangles.items():
            numbers = {corner: number for number, corner in enumerate(dict.fromkeys(corners))}
            places, colors, owners = zip(*numbers, strict=True)
            attributes = {
                "POSITION": self.accessor(places, bounded=True),
                "COLOR_0": self.accessor(np.array([(*rgb, 1) for rgb in colors]) * 65535, "uint16", normalized=True),
            }
            if bones:
                joints = [[bones.index(name) for name in owner.split("+")] for owner in owners]
                weights = [(255, 0, 0, 0) if len(each) == 1 else (128, 127, 0, 0) for each in joints]
                attributes["JOINTS_0"] = self.accessor([[*each, 0, 0, 0][:4] for each in joints], "uint8")
                attributes["WEIGHTS_0"] = self.accessor(weights, "uint8", normalized=True)
            if material == "unlit":
                self.json["extensionsUsed"] = ["KHR_materials_unlit"]
            indices = self.accessor([numbers[corner] for corner in corners], "uint16")
            used = self.add("materials", name=material, **_MATERIALS[material])
            primitives.append({"attributes": attributes, "indices": indices, "material": used})
        self.add("nodes", mesh=self.add("meshes", primitives=primitives))

    def add_skin(self, skeleton: Skeleton) -> None:
        """The bones are the nodes from 1 on."""
        nodes, bones = self.json["nodes"], list(skeleton)
        for name, (parent, place) in skeleton.items():
            offset = np.subtract(place, skeleton[parent][1] if parent else 0).round(4).tolist()
            number = self.add("nodes", name=name, translation=offset)
            siblings = nodes[1 + bones.index(parent)].setdefault("children", []) if parent else None
            (self.json["scenes"][0]["nodes"] if siblings is None else siblings).append(number)
        binds = [[*np.eye(4)[:3].flat, *np.negative(place), 1] for _, place in skeleton.values()]
        nodes[0]["skin"] = self.add("skins", joints=[*range(1, len(nodes))], inverseBindMatrices=self.accessor(binds))

    def add_clip(self, name: str, clip: Clip, skeleton: Skeleton) -> None:
        bones, poses = list(skeleton), list(clip.values())
        tracks: dict[tuple[int, str], list[Any]] = {
            (1, "translation"): [np.add(skeleton[bones[0]][1], pose.get("shift", 0)) for pose in poses]
        }
        for number, bone in enumerate(bones, 1):
            if any(bone in pose for pose in poses):
                tracks[number, "rotation"] = [_quaternion(pose.get(bone, (0, 0, 0))) for pose in poses]
        times = self.accessor(list(clip), bounded=True)
        samplers = [{"input": times, "output": self.accessor(keys)} for keys in tracks.values()]
        channels = [{"sampler": i, "target": {"node": node, "path": path}} for i, (node, path) in enumerate(tracks)]
        self.add("animations", name=name, samplers=samplers, channels=channels)


def write_glb(path: Path, mesh: Mesh, skeleton: Skeleton | None = None, clips: dict[str, Clip] | None = None) -> None:
    document = _Document()
    document.add_mesh(mesh, list(skeleton or ()))
    if skeleton:
        document.add_skin(skeleton)
        for name, clip in (clips or {}).items():
            document.add_clip(name, clip, skeleton)
    document.add("buffers", byteLength=len(document.buffer))
    text = json.dumps(document.json, separators=(",", ":")).encode()
    chunks = {b"JSON": text + b" " * (-len(text) % 4), b"BIN\0": document.buffer}
    body = b"".join(struct.pack("<I", len(data)) + kind + data for kind, data in chunks.items())
    path.write_bytes(b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body)

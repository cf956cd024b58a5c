"""Writes glTF files for tests."""

import io
import json
import math
import struct

import numpy as np
from PIL import Image

_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
_COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}
SQUARE = [(-0.5, -0.5, 0), (0.5, -0.5, 0), (0.5, 0.5, 0), (-0.5, 0.5, 0)]
SQUARE_UVS = [(0, 1), (1, 1), (1, 0), (0, 0)]
SQUARE_INDICES = [0, 1, 2, 0, 2, 3]


def about_z(degrees):
    return [0, 0, math.sin(math.radians(degrees) / 2), math.cos(math.radians(degrees) / 2)]


class Gltf:
    def __init__(self, **document):
        self.document, self.data = {"asset": {"version": "2.0"}, **document}, b""

    def add(self, kind, **entry):
        self.document.setdefault(kind, []).append(entry)
        return len(self.document[kind]) - 1

    def view(self, data, **keys):
        start, self.data = len(self.data), self.data + data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **keys)

    def accessor(self, values, dtype="float32", **keys):
        """A number is an accessor already."""
        if isinstance(values, int):
            return values
        rows = np.array(values, dtype).reshape(len(values), -1)
        view, type = self.view(rows.tobytes()), _TYPES[rows.shape[1]]
        return self.add(
            "accessors", bufferView=view, componentType=_COMPONENTS[dtype], count=len(rows), type=type, **keys
        )

    def texture(self, pixels, **sampler):
        """From rows of RGB or RGBA, top first."""
        Image.fromarray(np.array(pixels, np.uint8)).save(file := io.BytesIO(), "PNG")
        image = self.add("images", bufferView=self.view(file.getvalue()), mimeType="image/png")
        return {"index": self.add("textures", source=image, sampler=self.add("samplers", **sampler))}

    def material(self, color=(1, 1, 1, 1), texture=None, unlit=True, pbr=None, **keys):
        pbr = {"baseColorFactor": list(color), "baseColorTexture": texture, "metallicFactor": 0, **(pbr or {})}
        extensions = {"KHR_materials_unlit": {}} if unlit else {}
        return self.add("materials", **{"pbrMetallicRoughness": pbr, "extensions": extensions, **keys})

    def mesh(self, points=SQUARE, indices=SQUARE_INDICES, *, targets=(), weights=None, **keys):
        """Keys in capitals are attributes, and the others the primitive's own."""
        given = {"POSITION": points, **{name: keys.pop(name) for name in list(keys) if name.isupper()}}
        attributes = {
            name: self.accessor(rows, "uint8" if "JOINTS" in name else "float32") for name, rows in given.items()
        }
        targets = [{name: self.accessor(rows) for name, rows in target.items()} for target in targets]
        primitive = {"attributes": attributes, "targets": targets, **keys}
        primitive |= {} if indices is None else {"indices": self.accessor(indices, "uint16")}
        return self.add("meshes", primitives=[primitive], weights=weights)

    def node(self, name=None, **keys):
        return self.add("nodes", name=name, **keys)

    def skin(self, joints, places):
        """`places` are where the joints were when the mesh was bound."""
        binds = [[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, -x, -y, -z, 1] for x, y, z in places]
        return self.add("skins", joints=joints, inverseBindMatrices=self.accessor(binds))

    def clip(self, name, *tracks):
        """A track is a node, a path, times, values, and perhaps an interpolation."""
        samplers = [
            {"input": self.accessor(times), "output": self.accessor(values), "interpolation": (*how, "LINEAR")[0]}
            for _, _, times, values, *how in tracks
        ]
        channels = [
            {"sampler": index, "target": {"node": each[0], "path": each[1]}} for index, each in enumerate(tracks)
        ]
        return self.add("animations", name=name, samplers=samplers, channels=channels)

    def save(self, path):
        text = json.dumps({**self.document, "buffers": [{"byteLength": len(self.data)}]}).encode()
        text += b" " * (-len(text) % 4)
        chunks = (
            struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.data), b"BIN\0") + self.data
        )
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
        return path.name


def arm():
    """A green strip along X, with the joints "shoulder" at 0, "elbow" at 1 and "hand" at 2.

    In a second, "bend" turns the forearm a quarter turn up, and "lift" raises the shoulder by 2. "rest" moves nothing.
    """
    file = Gltf()
    hand = file.node("hand", translation=[1, 0, 0])
    elbow = file.node("elbow", translation=[1, 0, 0], children=[hand])
    shoulder = file.node("shoulder", children=[elbow])
    points = [(x + start, y, 0) for start in (0, 1) for x, y in ((0, -0.2), (1, -0.2), (1, 0.2), (0, 0.2))]
    joints, indices = [(0, 0, 0, 0)] * 4 + [(1, 0, 0, 0)] * 4, [*SQUARE_INDICES, *np.add(SQUARE_INDICES, 4)]
    mesh = file.mesh(
        points, indices, JOINTS_0=joints, WEIGHTS_0=[(1, 0, 0, 0)] * 8, material=file.material((0, 1, 0, 1))
    )
    # A skinned mesh takes no notice of its own node's transform.
    file.node("skin", mesh=mesh, skin=file.skin([shoulder, elbow], [(0, 0, 0), (1, 0, 0)]), translation=[50, 0, 0])
    file.clip("bend", (elbow, "rotation", [0, 1], [about_z(0), about_z(90)]))
    file.clip("lift", (shoulder, "translation", [0, 1], [(0, 0, 0), (0, 2, 0)]))
    file.clip("rest", (shoulder, "scale", [0, 1], [(1, 1, 1)] * 2))
    return file

"""A glTF's container, buffers and accessors."""

import base64
import json
import re
import struct
from typing import Any
from urllib.parse import unquote, unquote_to_bytes

import numpy as np
from numpy.typing import NDArray

from jostle.components import JostleError
from jostle.components.limits import MAX_MODEL_NUMBERS, MAX_TRIANGLES
from jostle.systems.assets.gltf.entries import Entry, MalformedError
from jostle.systems.assets.model_files import MAX_BYTES, ModelFiles, as_text
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.base.files import beside

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5124: "<i4", 5125: "<u4", 5126: "<f4"}
_SHAPES = {
    "SCALAR": (1, 1),
    **{f"VEC{size}": (1, size) for size in (2, 3, 4)},
    **{f"MAT{size}": (size, size) for size in (2, 3, 4)},
}
"""Columns and rows."""
_EXTENSIONS = (
    *("KHR_texture_transform", "KHR_materials_unlit", "KHR_materials_emissive_strength"),
    *("KHR_materials_pbrSpecularGlossiness", "KHR_mesh_quantization", "EXT_texture_webp"),
)
_COMPRESSIONS = ("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression")
_LIGHTS = "KHR_lights_punctual"
"""Blender marks it as required, though a model is whole without its lamps."""


class Document:
    def __init__(self, files: ModelFiles) -> None:
        self.files = files
        text, self._chunk = _chunks(files.read(files.path), files.path.lower().endswith(".glb"))
        try:
            self.root = Entry(json.loads(text))
        except (ValueError, RecursionError) as error:
            raise MalformedError(f"its JSON is broken: {error!s:.100}") from None
        self._lists: dict[str, list[Entry]] = {}
        self._buffers: dict[Entry, memoryview] = {}
        self._accessors: dict[Entry, NDArray[Any]] = {}
        self._numbers = 0
        self._check_version()
        self._check_extensions()

    def all(self, kind: str) -> list[Entry]:
        if kind not in self._lists:
            self._lists[kind] = self.root.entries(kind)
        return self._lists[kind]

    def follow(self, entry: Entry, key: str, kind: str) -> Entry:
        """The member of a top-level list that a key names by its index."""
        return self.all(kind)[entry.index(key, len(self.all(kind)))]

    def spend(self, numbers: int) -> None:
        """Call this before making an array. A small file can name the same data, or zeros, without end."""
        self._numbers += numbers
        if self._numbers > MAX_MODEL_NUMBERS:
            raise JostleError(
                f'The mesh "{self.files.path}" holds more than {MAX_MODEL_NUMBERS:,} numbers in its vertices, morph '
                f"targets and clips, which is more than {MAX_TRIANGLES:,} triangles need. Simplify it."
            )

    def path_of(self, entry: Entry) -> str | None:
        """The file that its URI names, unless the data is embedded."""
        uri = entry.text("uri", "data:").strip()
        if uri[:5].lower() == "data:":
            return None
        if re.match(r"[a-z][a-z0-9+.-]+://", uri, re.IGNORECASE):
            raise JostleError(
                f'The mesh "{self.files.path}" needs "{uri[:100]}", which is outside the game\'s folder. '
                "Export it again as one .glb file."
            )
        return beside(self.files.path, unquote(uri.encode(errors="replace")))

    def embedded(self, entry: Entry) -> bytes:
        header, _, data = entry.text("uri").partition(",")
        try:
            raw = unquote_to_bytes(data)
            return base64.b64decode(raw + b"==") if header.lower().endswith(";base64") else raw
        except ValueError:
            raise entry.problem("uri", "is not base64") from None

    def view_of(self, entry: Entry) -> memoryview:
        """The bytes of an entry's buffer view."""
        view = self.follow(entry, "bufferView", "bufferViews")
        data, start = self._buffer(self.follow(view, "buffer", "buffers")), view.whole("byteOffset", 0)
        if (stop := start + view.whole("byteLength")) > len(data):
            raise view.problem("byteLength", f"ends at byte {stop}, and its buffer has only {len(data)}")
        return data[start:stop]

    def count(self, entry: Entry, key: str) -> int:
        return self.follow(entry, key, "accessors").whole("count")

    def floats(self, entry: Entry, key: str, *types: str, rows: Slots | None = None) -> Array:
        """A row for each element of the accessor that a key names, or for some. A matrix runs column by column."""
        accessor, stored = self._stored(entry, key, types)
        self.spend((len(stored) if rows is None else len(rows)) * stored.shape[1])
        values = (stored if rows is None else stored[rows]).astype(float)
        if accessor.data.get("normalized") and stored.dtype.kind != "f":
            values = np.maximum(values / np.iinfo(stored.dtype).max, -1.0)
        return values

    def wholes(self, entry: Entry, key: str, type: str, limit: int, rows: Slots | None = None) -> Slots:
        """Indices below `limit`."""
        values = self.floats(entry, key, type, rows=rows)
        if not ((values >= 0) & (values < limit)).all():
            raise entry.problem(key, f"holds an index that is not among the {limit} that it may name")
        return values.astype(np.intp)

    def _stored(self, entry: Entry, key: str, types: tuple[str, ...]) -> tuple[Entry, NDArray[Any]]:
        accessor = self.follow(entry, key, "accessors")
        shape = _SHAPES[accessor.choice("type", types)]
        if accessor not in self._accessors:
            count, component = accessor.whole("count"), accessor.choice("componentType", _COMPONENTS)
            if "sparse" in accessor or "bufferView" not in accessor or shape[0] > 1:
                self.spend(count * shape[0] * shape[1])
            if "bufferView" in accessor:
                stored = self._elements(accessor, count, component, shape)
            else:
                stored = np.zeros((count, shape[0] * shape[1]), _COMPONENTS[component])
            if "sparse" in accessor:
                sparse, stored = accessor.entry("sparse"), stored.copy()
                where, changed = sparse.entry("indices"), sparse.index("count", count + 1)
                indices = self._elements(where, changed, where.choice("componentType", (5121, 5123, 5125)), (1, 1))
                if (indices >= count).any():
                    raise sparse.problem("indices", f"holds an index that is not among the accessor's {count}")
                stored[indices[:, 0]] = self._elements(sparse.entry("values"), changed, component, shape)
            self._accessors[accessor] = stored
        return accessor, self._accessors[accessor]

    def _elements(self, entry: Entry, count: int, component: int, shape: tuple[int, int]) -> NDArray[Any]:
        data, start, dtype = self.view_of(entry), entry.whole("byteOffset", 0), np.dtype(_COMPONENTS[component])
        columns, rows = shape
        # Each column of a matrix starts on a multiple of four bytes.
        column = rows * dtype.itemsize + (-rows * dtype.itemsize % 4 if columns > 1 else 0)
        view, size = self.follow(entry, "bufferView", "bufferViews"), columns * column
        stride = view.whole("byteStride", 0) or size
        if stride < size:
            raise view.problem("byteStride", f"is less than the {size} bytes of an element")
        if start + max((count - 1) * stride + size, 0) > len(data):
            raise MalformedError(f"the {count:,} elements of {entry.place} do not fit in {view.place}")
        stored: NDArray[Any] = np.ndarray((count, columns, rows), dtype, data, start, (stride, column, dtype.itemsize))
        return stored.reshape(count, columns * rows)

    def _buffer(self, buffer: Entry) -> memoryview:
        if buffer not in self._buffers:
            if "uri" in buffer:
                path = self.path_of(buffer)
                data = memoryview(self.embedded(buffer) if path is None else self.files.read(path))
            elif self._chunk is not None and buffer is self.all("buffers")[0]:
                data = self._chunk
            else:
                raise buffer.problem("uri", "is missing")
            self._buffers[buffer] = data
            if sum(map(len, self._buffers.values())) > 4 * MAX_BYTES:
                raise JostleError(f'The buffers of "{self.files.path}" hold over {MAX_BYTES >> 18} MB. Split it.')
        return self._buffers[buffer]

    def _check_version(self) -> None:
        asset = self.root.entry("asset")
        version, least = str(asset.data.get("version", "2.0")), str(asset.data.get("minVersion", "2.0"))
        if version.partition(".")[0] != "2" or least != "2.0":
            needed = version if least == "2.0" else least
            raise JostleError(f'The mesh "{self.files.path}" is glTF {needed!a:.20}. Export it as glTF 2.0.')

    def _check_extensions(self) -> None:
        path, required = self.files.path, self.root.items("extensionsRequired")
        for name in required:
            if name in _COMPRESSIONS:
                raise JostleError(f'The mesh "{path}" is compressed ({name}). Export it without compression.')
            if name not in (*_EXTENSIONS, _LIGHTS):
                raise JostleError(
                    f'The mesh "{path}" requires the extension {name!a:.80}, which Jostle does not read. '
                    "Export it without."
                )
        for name in (*required, *self.root.items("extensionsUsed")):
            if name not in _EXTENSIONS:
                self.files.drop(f"the extension {name!a:.80}")


def _chunks(data: bytes, binary: bool) -> tuple[str, memoryview | None]:
    """The JSON, and a GLB's own buffer."""
    if not data.startswith(b"glTF"):
        if data.startswith(b"version https://git-lfs"):
            raise MalformedError("it is a Git LFS pointer, which `git lfs pull` replaces with the model")
        if binary and not data.lstrip().startswith(b"{"):
            raise MalformedError('it does not start with "glTF"')
        return as_text(data), None
    if len(data) < 20:
        raise MalformedError("it is cut short")
    version, length = struct.unpack_from("<II", data, 4)
    if version != 2:
        raise MalformedError(f"it is GLB {version}, and only 2 is read")
    chunks, start = dict[bytes, memoryview](), 12
    # The JSON comes first, then any buffer. Later chunks belong to extensions.
    for _ in range(2):
        if start + 8 <= min(length, len(data)):
            size, kind = struct.unpack_from("<I4s", data, start)
            if start + 8 + size > len(data):
                raise MalformedError("it is cut short")
            chunks[kind] = memoryview(data)[start + 8 : (start := start + 8 + size)]
    if b"JSON" not in chunks:
        raise MalformedError("it has no JSON chunk")
    return as_text(bytes(chunks[b"JSON"]).rstrip(b"\0")), chunks.get(b"BIN\0")

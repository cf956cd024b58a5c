"""Edits to programs and libraries for another system, made without that system's tools."""

import io
import struct

import lief
from PIL import Image

_ELF_64 = b"\x7fELF\x02\x01"
_ICON, _ICON_GROUP, _VERSION = 3, 14, 16
"""Types of Windows resource."""
_ICON_SIZES = (16, 24, 32, 48, 64, 256)
_ENGLISH = 0x409


def without_debug_data(data: bytes) -> bytes:
    """Cuts an ELF file after the last segment that is loaded. That takes pybullet from 140 MB to 8."""
    if not data.startswith(_ELF_64):
        return data
    (table,), (size, count) = struct.unpack_from("<Q", data, 32), struct.unpack_from("<HH", data, 54)
    if not count:
        return data
    ends = [sum(struct.unpack_from("<8xQ16xQ", data, table + size * index)) for index in range(count)]
    cut = bytearray(data[: max(table + size * count, *ends)])
    # The table of sections went with the rest.
    cut[40:48], cut[60:64] = bytes(8), bytes(4)
    return bytes(cut)


def with_icon(program: bytes, icon: Image.Image) -> bytes:
    """A Windows program with this icon, and without the name and the maker that it had."""
    lief.disable_leak_warning()
    binary = lief.PE.parse(io.BytesIO(program))
    assert binary is not None and binary.resources is not None
    images, group = [], struct.pack("<3H", 0, 1, len(_ICON_SIZES))
    for number, size in enumerate(_ICON_SIZES, 1):
        icon.resize((size, size), Image.Resampling.LANCZOS).save(png := io.BytesIO(), "PNG")
        images.append(png.getvalue())
        group += struct.pack("<4B2HIH", size % 256, size % 256, 0, 0, 1, 32, len(images[-1]), number)
    for kind in (_ICON, _ICON_GROUP, _VERSION):
        binary.resources.delete_child(kind)
    for kind, contents in ((_ICON, images), (_ICON_GROUP, [group])):
        folder = binary.resources.add_child(lief.PE.ResourceDirectory(kind))
        for number, content in enumerate(contents, 1):
            leaf = lief.PE.ResourceData(list(content))
            leaf.id = _ENGLISH
            folder.add_child(lief.PE.ResourceDirectory(number)).add_child(leaf)
    return bytes(binary.write_to_bytes())

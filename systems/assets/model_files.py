"""What the readers of models share: the files that they may open, and the patches that they make."""

import codecs
import io
import warnings
from dataclasses import dataclass
from typing import Any

from jostle.components import JostleError
from jostle.components.limits import MAX_TRIANGLES
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.base.files import GameFolder

MAX_BYTES = 256 * 2**20
_MAX_PIXELS = 8192 * 8192
Stamp = tuple[int, int] | None
"""A file's time of change and its size, or None if it is not there."""


@dataclass(eq=False)
class Patch:
    """The triangles of one material. Colours are sRGB with opacity, from 0 to 1."""

    material: str
    vertices: Array
    triangles: Slots
    color: tuple[float, float, float, float] | None = None
    normals: Array | None = None
    uvs: Array | None = None
    """V runs up from the bottom of the texture."""
    vertex_colors: Array | None = None
    texture: Any = None
    """A Pillow image."""


class ModelFiles:
    """A model's own file and those that it names. Paths are relative to the game's folder."""

    def __init__(self, folder: GameFolder, path: str) -> None:
        self.folder, self.path = folder, path
        self.stamps: dict[str, Stamp] = {}
        self.warnings: dict[str, None] = {}

    def read(self, path: str) -> bytes:
        try:
            self.stamps[path] = stamp_of(self.folder, path)
            return self.folder.find(path, MAX_BYTES).read_bytes()
        except OSError as error:
            problem = JostleError(f'"{path}" cannot be read: {error.strerror}. Check its permissions.')
        except JostleError as error:
            problem = error
        raise problem if path == self.path else JostleError(f'The mesh "{self.path}" needs another file. {problem}')

    def read_if_there(self, path: str) -> bytes | None:
        """For colours and textures, without which a model is still of use."""
        try:
            return self.read(path)
        except JostleError as error:
            if self.stamps.get(path, "outside the folder") is not None:
                raise
            self.warnings[f"{error} Until then it is drawn without."] = None
            return None

    def open_image(self, path: str) -> Any:
        from PIL import Image

        data = self.read_if_there(path)
        return data and self.decoded(lambda: Image.open(io.BytesIO(data)), f'"{path}"')

    def decoded(self, open_image: Any, name: str) -> Any:
        """The image that a function opens, or None with a warning."""
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                image = open_image()
                if image.width * image.height <= _MAX_PIXELS:
                    image.load()
                    return image
            problem = "is larger than 8192 by 8192. Shrink it"
        except Exception:
            problem = "is not a readable image. Save it as a PNG or a JPEG"
        self.warnings[f'The mesh "{self.path}" is drawn without its texture {name}, which {problem}.'] = None
        return None

    def check_count(self, triangles: int) -> None:
        if triangles > MAX_TRIANGLES:
            raise JostleError(f'The mesh "{self.path}" has more than {MAX_TRIANGLES:,} triangles. Simplify it.')


def stamp_of(folder: GameFolder, path: str) -> Stamp:
    found = folder.use(path)
    try:
        status = found.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def as_text(data: bytes) -> str:
    """Exporters write comments in any encoding, so a stray byte is no reason to refuse a file."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if wide else "utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")

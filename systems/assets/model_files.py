"""What the readers of models share: the files that they may open, and their warnings."""

import codecs
import io
import re
import warnings
from collections.abc import Iterator
from typing import Any

from jostle.components import JostleError
from jostle.components.limits import MAX_TRIANGLES
from jostle.systems.base.files import GameFolder

MAX_BYTES = 256 * 2**20
_MAX_PIXELS = 8192 * 8192
_MAX_TOTAL_PIXELS = 16 * _MAX_PIXELS
_MOST_NAMED = 12
Stamp = tuple[int, int] | None
"""A file's time of change and its size, or None if it is not there."""


class ModelFiles:
    """A model's own file and those that it names. Paths are relative to the game's folder."""

    def __init__(self, folder: GameFolder, path: str) -> None:
        self.folder, self.path = folder, path
        self.stamps: dict[str, Stamp] = {}
        self.warnings: dict[str, None] = {}
        self._dropped: dict[str, None] = {}
        self._images: dict[str, Any] = {}
        self._pixels = 0

    def drop(self, what: str) -> None:
        """Notes something in the file that is not shown."""
        self._dropped[what] = None

    def all_warnings(self) -> tuple[str, ...]:
        if not self._dropped:
            return tuple(self.warnings)
        named = [*self._dropped][:_MOST_NAMED] + ["and more"] * (len(self._dropped) > _MOST_NAMED)
        return (
            *self.warnings,
            f'"{self.path}" is read without: {"; ".join(named)}. Export it without them to be rid of this warning.',
        )

    def check_inside(self, path: str) -> None:
        try:
            self.folder.locate(path)
        except JostleError as error:
            raise JostleError(f'The mesh "{self.path}" needs another file. {error}') from None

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
        if path not in self._images:
            data = self.read_if_there(path)
            self._images[path] = None if data is None else self.decoded(data, f'"{path}"')
        return self._images[path]

    def decoded(self, data: bytes, name: str) -> Any:
        """A Pillow image, or None with a warning."""
        from PIL import Image

        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                image = Image.open(io.BytesIO(data))
                if (pixels := image.width * image.height) > _MAX_PIXELS:
                    problem = "is larger than 8192 by 8192. Shrink it"
                elif self._pixels + pixels > _MAX_TOTAL_PIXELS:
                    problem = "takes its textures past a billion pixels. Shrink them"
                else:
                    self._pixels += pixels
                    image.load()
                    return image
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


def statements(data: bytes) -> Iterator[tuple[int, str, str]]:
    """The number, first word and rest of each line of an OBJ or an MTL."""
    carried = ""
    for number, line in enumerate(io.StringIO(as_text(data)), 1):
        line = (re.split(r"(?:^|\s)#", line, maxsplit=1)[0] if "#" in line else line).rstrip()
        if line.endswith("\\"):
            carried += line[:-1] + " "
            continue
        words, carried = (carried + line).split(None, 1), ""
        if words:
            yield number, words[0], words[1] if len(words) > 1 else ""


def as_text(data: bytes) -> str:
    """Exporters write comments in any encoding, so a stray byte is no reason to refuse a file."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if wide else "utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")

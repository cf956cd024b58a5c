"""Images for materials."""

import warnings
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from PIL import Image, ImageOps

from jostle.components import JostleError
from jostle.systems.base.files import GameFolder

_LARGEST = 4096


@dataclass(eq=False)
class TextureImage:
    image: Image.Image
    """RGBA."""
    translucent: bool


def texture_of(image: Image.Image) -> TextureImage:
    if image.mode.startswith("I;16"):
        image = image.point(lambda value: value * (1 / 257))
    image = image.convert("RGBA")
    image.thumbnail((_LARGEST, _LARGEST))
    return TextureImage(image, image.getchannel("A").getextrema()[0] != 255)


def load_texture(folder: GameFolder, path: str) -> TextureImage:
    """Read once, and again when the file changes."""
    found = folder.find(path)
    picture = _read(found, found.stat().st_mtime_ns)
    if picture is None:
        raise JostleError(f'The texture "{path}" is not a readable PNG or JPEG, or is too large. Export it again.')
    return picture


@lru_cache(maxsize=64)
def _read(path: Path, age: int) -> TextureImage | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", Image.DecompressionBombWarning)
            with Image.open(path, formats=("PNG", "JPEG")) as image:
                return texture_of(ImageOps.exif_transpose(image))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError, Image.DecompressionBombWarning):
        return None

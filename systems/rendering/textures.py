"""Images for materials, sprites and tiles."""

import warnings
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from jostle.components import JostleError
from jostle.systems.assets.patches import Sampler
from jostle.systems.base.files import GameFolder


@dataclass(eq=False)
class TextureImage:
    image: Image.Image
    """RGBA, at the size of its file."""
    translucent: bool
    sampler: Sampler | None = None
    """What a model's file asks for."""


@dataclass(eq=False)
class DataTexture:
    """Numbers that a shader looks up. To change them, give it a new array."""

    texels: NDArray[np.float32]
    """Rows of four."""


def texture_of(image: Image.Image) -> TextureImage:
    if image.mode.startswith("I;16"):
        image = image.point(lambda value: value * (1 / 257))
    image = image.convert("RGBA")
    return TextureImage(image, image.getchannel("A").getextrema()[0] != 255)


def shrunk(image: Image.Image, largest: int) -> Image.Image:
    if max(image.size) <= largest:
        return image
    return image.resize([max(side * largest // max(image.size), 1) for side in image.size], Image.Resampling.BICUBIC)


def with_edges_extended(image: Image.Image) -> Image.Image:
    """Gives each clear pixel the colour of the nearest visible ones, because filtering mixes its colour in."""
    alpha = image.getchannel("A")
    if alpha.getextrema()[0] or max(image.size) == 1:
        return image
    # Pillow weighs each pixel by its opacity when it shrinks an image.
    coarse = with_edges_extended(image.resize([-(-side // 2) for side in image.size], Image.Resampling.BILINEAR))
    filled = coarse.resize(image.size, Image.Resampling.NEAREST)
    filled.paste(image, mask=alpha.point([0] + [255] * 255))
    filled.putalpha(alpha)
    return filled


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

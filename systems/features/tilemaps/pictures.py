"""The images of one map, and the quads that show its tiles."""

import numpy as np
from PIL import Image, ImageDraw

from jostle.components import JostleError
from jostle.systems.assets.tiled.model import Affine, Picture, Point, Text, Tile
from jostle.systems.rendering import fonts
from jostle.systems.rendering.meshes import Floats32
from jostle.systems.rendering.quads import ACROSS, CORNER, IMAGE, REGION, UP, quad_rows
from jostle.systems.rendering.textures import TextureImage, load_texture, texture_of
from jostle.systems.world.node import Node

_LARGEST_TEXT = 2048


class Pictures:
    def __init__(self, node: Node) -> None:
        self._node = node
        self.images: list[TextureImage] = []
        self._numbers: dict[object, int] = {}

    def quad(self, picture: Picture, place: Affine) -> Floats32:
        """One row, in Tiled's pixels. `place` maps the picture's unit square."""
        key = picture.file, picture.transparent
        if key not in self._numbers:
            self._add(key, self._read(picture))
        return _row(self._numbers[key], picture[2:], place)

    def text_quad(self, text: Text, size: Point, place: Affine) -> Floats32:
        width, height = (min(max(round(side), 1), _LARGEST_TEXT) for side in size)
        if (key := (text, width, height)) not in self._numbers:
            self._add(key, texture_of(_lettered(text, width, height)))
        return _row(self._numbers[key], (0, 0, width, height), place)

    def _add(self, key: object, image: TextureImage) -> None:
        self._numbers[key] = len(self.images)
        self.images.append(image)

    def _read(self, picture: Picture) -> TextureImage:
        world = self._node.world
        try:
            texture = load_texture(world.folder, picture.file)
        except JostleError as error:
            world.journal.warn(f'"{self._node.id}" is drawn without some of its tiles. {error}')
            return texture_of(Image.new("RGBA", (1, 1)))
        if picture.transparent is None:
            return texture
        pixels = np.array(texture.image)
        pixels[(pixels[..., :3] == list(bytes.fromhex(picture.transparent[1:]))).all(axis=2)] = 0
        return texture_of(Image.fromarray(pixels))


def frame_of(tile: Tile, time: float) -> Picture:
    if not tile.animation:
        return tile.picture
    # Steps add up to a time that falls just short of a frame's end.
    time = (time + 1e-6) % sum(seconds for _, seconds in tile.animation)
    for picture, seconds in tile.animation:
        if (time := time - seconds) < 0:
            return picture
    return tile.picture


def _row(image: int, region: tuple[int, ...], place: Affine) -> Floats32:
    row: Floats32 = quad_rows(1)[0]
    row[CORNER], row[ACROSS], row[UP] = (*place.point(0, 1), 0), (*place.across, 0), (*place.direction(0, -1), 0)
    row[REGION], row[IMAGE] = region, image
    return row


def _lettered(text: Text, width: int, height: int) -> Image.Image:
    font, image = fonts.usual_font(), Image.new("RGBA", (width, height))
    lines = fonts.wrap(text.words, font, text.pixels, width if text.wraps else 1e9)
    step, color = text.pixels * 1.2, tuple(round(255 * part) for part in text.color)
    top = (height - step * len(lines)) * text.alignment[1]
    for number, line in enumerate(lines):
        corner = (width - font.width_of(line, text.pixels)) * text.alignment[0], top + number * step
        if -step < corner[1] < height:
            ImageDraw.Draw(image).text(corner, line, color, font.sized(text.pixels, False))
    return image

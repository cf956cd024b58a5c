"""Packs images into a few large textures, so that quads of many images take one draw call."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from pyglet import gl

from jostle.systems.rendering import gpu
from jostle.systems.rendering.gpu import Cache, Texture
from jostle.systems.rendering.textures import TextureImage, shrunk

_SIDES = (512, 2048)
"""Of the first shared page, which is quick to make, and of the later ones."""
_LEVELS = 7
"""Of mipmaps. A page's sides are multiples of the coarsest texel, so that each level halves exactly."""
_KEPT_FRAMES = 600


class Page:
    """Holds premultiplied colours, top row first, so that filtering gives a clear pixel's colour no weight."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.texture = Texture(gl.GL_CLAMP_TO_EDGE, gl.GL_LINEAR_MIPMAP_NEAREST)
        self.size = size
        self.freed = self._changed = False
        self._shelves: list[list[int]] = []
        """The top, the height and the used width of each."""
        gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MAX_LEVEL, _LEVELS)
        gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA8, *size, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, None)

    def reserve(self, width: int, height: int) -> tuple[int, int] | None:
        fitting = [shelf for shelf in self._shelves if height <= shelf[1] and shelf[2] + width <= self.size[0]]
        top, shelf = sum(shelf[1] for shelf in self._shelves), min(fitting, key=lambda each: each[1], default=None)
        if (shelf is None or shelf[1] > 2 * height) and top + height <= self.size[1] and width <= self.size[0]:
            self._shelves.append(shelf := [top, height, 0])
        if shelf is None:
            return None
        shelf[2] += width
        return shelf[2] - width, shelf[0]

    def write(self, corner: tuple[int, int], size: tuple[int, int], pixels: bytes) -> None:
        self.texture.bind()
        gl.glTexSubImage2D(gl.GL_TEXTURE_2D, 0, *corner, *size, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels)
        self._changed = True

    def bind(self) -> None:
        self.texture.bind()
        if self._changed:
            gl.glGenerateMipmap(gl.GL_TEXTURE_2D)
            self._changed = False

    def delete(self) -> None:
        self.texture.delete()
        self.freed = True


class Place(NamedTuple):
    page: Page
    left: int
    top: int
    scale: float
    """Below 1 for an image that is too large for the graphics card."""


class Atlas:
    def __init__(self) -> None:
        self._places: WeakKeyDictionary[TextureImage, Place] = WeakKeyDictionary()
        self._pages: Cache[Page] = Cache(_KEPT_FRAMES)
        self._shared: list[Page] = []
        self._largest = gpu.integer(gl.GL_MAX_TEXTURE_SIZE)

    def place(self, image: TextureImage) -> Place:
        place = self._places.get(image)
        if place is None or place.page.freed:
            place = self._places[image] = self._add(image)
        self._pages.get(place.page, lambda: place.page)
        return place

    def end_frame(self) -> None:
        self._pages.end_frame()

    def _add(self, picture: TextureImage) -> Place:
        image = shrunk(picture.image, self._largest)
        # Starting at multiples of 16 lines most frames up with their mipmaps' texels.
        room = _rounded_up(image.size, 16)
        self._shared = [page for page in self._shared if not page.freed]
        for page in self._shared:
            if corner := page.reserve(*room):
                break
        else:
            if max(room) > _SIDES[1] // 2:
                page = Page(_rounded_up(room, 2**_LEVELS))
            else:
                side = _SIDES[bool(self._shared) or max(room) > _SIDES[0] // 2]
                self._shared.append(page := Page((side, side)))
            corner = page.reserve(*room) or (0, 0)
        page.write(corner, image.size, image.convert("RGBa").tobytes())
        return Place(page, *corner, image.width / picture.image.width)


def _rounded_up(size: tuple[int, int], step: int) -> tuple[int, int]:
    return (-(-size[0] // step) * step, -(-size[1] // step) * step)

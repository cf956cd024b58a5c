"""Where the picture of a game with a `window.resolution` lies in its window."""

from typing import NamedTuple

from jostle.components import WindowSettings


class Box(NamedTuple):
    left: int
    bottom: int
    width: int
    height: int

    @property
    def size(self) -> tuple[int, int]:
        return (self.width, self.height)


def picture_box(window: WindowSettings, size: tuple[float, float]) -> Box:
    """As large as fits, in the middle. With the `nearest` filter it is enlarged only by whole numbers."""
    resolution = window.resolution or size
    scale = min(size[0] / resolution[0], size[1] / resolution[1])
    if window.filter == "nearest" and scale > 1:
        scale //= 1
    width, height = (max(round(side * scale), 1) for side in resolution)
    return Box(int(size[0] - width) // 2, int(size[1] - height) // 2, width, height)

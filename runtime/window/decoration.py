"""Keeps the window's title, icon and full-screen state as the scene asks."""

from typing import Any

from PIL import Image

from jostle.components import JostleError
from jostle.runtime.scenes.scene import Scene
from jostle.systems.base import build
from jostle.systems.base.journal import Journal
from jostle.systems.rendering.textures import load_texture, shrunk

_LARGEST_ICON = 256


class Decoration:
    """Only a change is applied, so that F11 holds through restarts and changes of scene."""

    def __init__(self, window: Any) -> None:
        self._window = window
        self._title = ""
        self._icon: str | None = None
        self._fullscreen = False
        if build.current and build.current.icon:
            with Image.open(build.current.icon) as image:
                self._show_icon(image)

    def update(self, scene: Scene, journal: Journal, *, reloaded: bool) -> None:
        settings = scene.window
        # A scene that does not say leaves it as the scene before had it.
        if "fullscreen" in vars(settings) and settings.fullscreen != self._fullscreen:
            self._fullscreen = settings.fullscreen
            self._window.set_fullscreen(settings.fullscreen)
        if (title := settings.title or (build.current or scene).name) != self._title:
            self._title = title
            self._window.set_caption("".join(filter(str.isprintable, title[:200])))
        if settings.icon and (reloaded or settings.icon != self._icon):
            self._icon = settings.icon
            try:
                image = shrunk(load_texture(scene.folder, settings.icon).image, _LARGEST_ICON)
            except JostleError as error:
                journal.warn(f"window.icon is not shown. {error}")
            else:
                self._show_icon(image)

    def _show_icon(self, image: Image.Image) -> None:
        # On Linux this import looks for image libraries, by running the compiler if need be.
        from pyglet.image import ImageData

        self._window.set_icon(ImageData(*image.size, "RGBA", image.tobytes("raw", "RGBA", 0, -1)))

"""Starts OpenGL, on a display or without one. Import the modules that use `pyglet.gl` only after this."""

import ctypes
import os
import sys
import warnings
from typing import Any

from jostle.components import JostleError

_REMEDY = (
    "On Debian or Ubuntu, install libegl1, libgl1 and libgl1-mesa-dri; elsewhere, update the graphics driver. "
    "A run with --headless and no picture needs no OpenGL."
)


def display_available() -> bool:
    if not sys.platform.startswith("linux"):
        return True
    if not os.environ.get("DISPLAY"):
        return False
    try:
        x11 = ctypes.CDLL("libX11.so.6")
    except OSError:
        return False
    x11.XOpenDisplay.restype = ctypes.c_void_p
    connection = x11.XOpenDisplay(None)
    if connection:
        x11.XCloseDisplay(ctypes.c_void_p(connection))
    return bool(connection)


def open_window(size: tuple[int, int], title: str | None = None) -> Any:
    """A pyglet window with an OpenGL 3.3 context of its own, made current. Without a title it stays hidden."""
    import pyglet

    if "pyglet.gl" not in sys.modules:
        pyglet.options.headless = not display_available()
        pyglet.options.debug_gl = pyglet.options.shadow_window = False
        # Window sizes and pointer positions are then in points, and the frame buffer in pixels, on every system.
        pyglet.options.dpi_scaling = "stretch"
    if title is not None and pyglet.options.headless:
        raise JostleError("There is no display to open a window on. Set DISPLAY before the start, or run headless.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            import pyglet.gl
            import pyglet.window

            template: Any = pyglet.gl.Config
            wanted = template(major_version=3, minor_version=3, depth_size=24, double_buffer=True)
            config = pyglet.display.get_display().get_default_screen().get_best_config(wanted)
            options = {"caption": title, "visible": title is not None, "resizable": True}
            return pyglet.window.Window(*size, config=config, context=config.create_context(None), **options)
    except Exception as error:
        # What pyglet raises depends on which library or driver is missing.
        cause = str(error) or type(error).__name__
        raise JostleError(f"Drawing needs OpenGL 3.3, which did not start ({cause}). {_REMEDY}") from None

"""Starts OpenGL, on a display or without one. Import the modules that use `pyglet.gl` only after this."""

import ctypes
import gc
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from jostle.components import JostleError
from jostle.systems.base.libraries import importing

_REMEDY = (
    "On Debian or Ubuntu, install libegl1, libgl1 and libgl1-mesa-dri; elsewhere, update the graphics driver. "
    "A run with --headless and no picture needs no OpenGL."
)
_MARGINS = (8, 56)
"""Points kept free beside a window, and above and below it, for its border, its title and a task bar."""
_inherited = False
_connected: set[str] = set()


def is_inherited() -> bool:
    """Whether this process is a fork of one that drew. It lacks the driver's threads, and would wait for them."""
    return _inherited


def refuse_if_inherited() -> None:
    if _inherited:
        raise JostleError(
            "This process was forked from one that had drawn, and OpenGL does not survive a fork. Start it with "
            'multiprocessing.get_context("spawn"), or give AsyncVectorEnv context="spawn".'
        )


def _after_fork() -> None:
    global _inherited
    if "pyglet.gl" in sys.modules:
        _inherited = True
        # pyglet's finalizers call the driver too, so what the parent left as garbage must stay uncollected.
        gc.freeze()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def display_available() -> bool:
    if not sys.platform.startswith("linux"):
        return True
    display = os.environ.get("DISPLAY")
    if not display:
        return False
    if display in _connected:
        return True
    try:
        x11 = ctypes.CDLL("libX11.so.6")
    except OSError:
        return False
    x11.XOpenDisplay.restype = ctypes.c_void_p
    # The connection stays open, because an X server that loses its last client restarts, and keeps the next waiting.
    if x11.XOpenDisplay(None):
        _connected.add(display)
    return display in _connected


def open_window(size: tuple[int, int], title: str | None = None, *, imports: Sequence[str] = ()) -> Any:
    """A pyglet window with an OpenGL 3.3 context of its own, made current. Without a title it stays hidden.

    The modules of `imports` are imported while the driver starts.
    """
    refuse_if_inherited()
    import pyglet

    if "pyglet.gl" not in sys.modules:
        pyglet.options.headless = not display_available()
        pyglet.options.debug_gl = pyglet.options.shadow_window = False
        # Window sizes and pointer positions are then in points, and the frame buffer in pixels, on every system.
        pyglet.options.dpi_scaling = "stretch"
        # Cocoa's own loop. The other one takes a single event each frame, so input would lag.
        pyglet.options.osx_alt_loop = True
        if sys.platform.startswith("linux"):
            _name_libraries()
    if title is not None and pyglet.options.headless:
        raise JostleError("There is no display to open a window on. Set DISPLAY before the start, or run headless.")
    try:
        with warnings.catch_warnings(), _signal_handlers_kept(), ExitStack() as stack:
            warnings.simplefilter("ignore")
            import pyglet.gl
            import pyglet.window

            template: Any = pyglet.gl.Config
            # Nothing uses the stencil, but every driver has this format, and pyglet reads through all that match.
            wanted = template(major_version=3, minor_version=3, depth_size=24, stencil_size=8, double_buffer=True)
            screen = pyglet.display.get_display().get_default_screen()
            stack.enter_context(importing(imports))
            config = screen.get_best_config(wanted)
            size = size if title is None else _fitted(size, screen)
            options = {"caption": title, "visible": title is not None, "resizable": True}
            window = pyglet.window.Window(*size, config=config, context=config.create_context(None), **options)
            if title is not None and sys.platform == "win32":
                # Windows staggers new windows from the top left, even if they then overhang the screen.
                width, height = window.get_framebuffer_size()
                window.set_location(screen.x + (screen.width - width) // 2, screen.y + (screen.height - height) // 2)
            return window
    except Exception as error:
        # What pyglet raises depends on which library or driver is missing.
        cause = str(error) or type(error).__name__
        raise JostleError(f"Drawing needs OpenGL 3.3, which did not start ({cause}). {_REMEDY}") from None


def _name_libraries() -> None:
    """pyglet would run ldconfig to learn each of these names, which have not changed in twenty years."""
    from pyglet.lib import loader

    versions = {"GL": 1, "X11": 6, "Xext": 6, "Xi": 6, "Xinerama": 1, "Xrandr": 2, "Xrender": 1, "Xxf86vm": 1}
    search = loader.find_library
    vars(loader)["find_library"] = lambda name: f"lib{name}.so.{versions[name]}" if name in versions else search(name)


def _fitted(size: tuple[int, int], screen: Any) -> tuple[int, int]:
    """Shrinks a size in points to fit the screen, and keeps its shape. Only macOS measures screens in points."""
    scale = 1.0 if sys.platform == "darwin" else screen.get_scale()
    room = (screen.width / scale - 2 * _MARGINS[0], screen.height / scale - 2 * _MARGINS[1])
    factor = min(1.0, room[0] / size[0], room[1] / size[1])
    return (max(round(size[0] * factor), 1), max(round(size[1] * factor), 1))


@contextmanager
def _signal_handlers_kept() -> Iterator[None]:
    """On macOS, pyglet starts by handing these signals to Cocoa, which ends the process without running `finally`."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            if signal.getsignal(number) != handler:
                signal.signal(number, handler)

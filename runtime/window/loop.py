"""Runs a game in a window until it ends."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jostle.runtime.replay.runner import Runner
from jostle.systems.base import build
from jostle.systems.base.garbage import collector_paused
from jostle.systems.rendering.context import open_window
from jostle.systems.rendering.extensions import DebugView, list_views, read_views

if TYPE_CHECKING:
    from jostle.runtime.window.player import Player

_SHORTEST_FRAME = 1 / 250
"""Where nothing waits for the display, as in a hidden window, the loop must not spin."""


def run_window(
    game: Runner,
    *,
    steps: int | None = None,
    debug: str | Iterable[str] = (),
    screenshot: str | Path | None = None,
    video: str | Path | None = None,
) -> None:
    """Returns when the window is closed, the game quits or `steps` have run. Ctrl-C still writes the pictures."""
    views = read_views(debug, list_views(game.simulation.app.all(DebugView)))
    writer = None
    if video:
        from jostle.runtime.window.capture import VideoWriter

        writer = VideoWriter(video, game.physics.rate)
    with ExitStack() as stack:
        with collector_paused():
            window = _open(game.simulation.scene.window.size)
            stack.callback(window.close)
            from jostle.runtime.window.capture import save_png
            from jostle.runtime.window.player import Player

            player = Player(game, window, views, steps, writer)
        stack.callback(player.close)
        interrupt = None
        try:
            _Loop(player).run()
        except KeyboardInterrupt as error:
            interrupt = error
        if screenshot:
            save_png(player.capture(), screenshot)
    if writer:
        writer.finish()
    if interrupt:
        raise interrupt


def _open(size: tuple[int, int]) -> Any:
    """Imports what the first frame needs while the graphics driver starts."""
    # A process loads one native library at a time, so these would hold the other imports up behind the driver's.
    for library in ("PIL._imaging", "PIL._imagingft"):
        with suppress(ImportError):
            import_module(library)
    reloading = [] if build.current else ["jostle.runtime.reload"]
    return open_window(size, "Jostle", imports=["jostle.runtime.window.player", *reloading, "PIL.ImageFile"])


class _Loop:
    """Plays frames from pyglet's event loop.

    On Windows and macOS the system calls into Python, and drops any exception that comes back.
    So an exception from a frame or a signal's handler is kept, and raised once the loop has ended.
    """

    def __init__(self, player: "Player") -> None:
        self._player = player
        self._error: BaseException | None = None
        self._in_frame = False
        self._last_frame: float | None = None

    def run(self) -> None:
        import pyglet

        with ExitStack() as stack:
            for number in signal.valid_signals() if threading.current_thread() is threading.main_thread() else ():
                if callable(handler := signal.getsignal(number)):
                    signal.signal(number, wrapper := partial(self._on_signal, handler))
                    stack.callback(_unwrap, number, wrapper, handler)
            if sys.platform == "darwin":
                from jostle.runtime.window.macos import quit_handled_by

                stack.enter_context(quit_handled_by(self._player.controls.on_close))
            pyglet.clock.schedule_interval(self._tick, _SHORTEST_FRAME)
            stack.callback(pyglet.clock.unschedule, self._tick)
            pyglet.app.run(None)
        if self._error:
            raise self._error

    def _on_signal(self, handler: Callable[..., Any], *arguments: Any) -> None:
        try:
            handler(*arguments)
        except BaseException as error:
            self._error = error
            if self._in_frame:
                raise

    def _tick(self, _: float) -> None:
        import pyglet

        now, before = time.perf_counter(), self._last_frame
        self._last_frame = now
        try:
            self._in_frame = True
            if self._error is None:
                self._player.frame(now - before if before else 0.0)
            self._in_frame = False
        except BaseException as error:
            self._in_frame, self._error = False, error
        if self._error or self._player.done:
            pyglet.app.exit()


def _unwrap(number: int, wrapper: object, handler: Callable[..., Any]) -> None:
    """A handler that has replaced itself, so as to ignore a second signal, stays replaced."""
    if signal.getsignal(number) is wrapper:
        signal.signal(number, handler)

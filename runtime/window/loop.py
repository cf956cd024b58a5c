"""Runs a game in a window until it ends."""

import time
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from jostle.runtime.window.pictures import VideoWriter, save_png
from jostle.systems.garbage import collector_paused
from jostle.systems.rendering.context import display_available, open_window
from jostle.systems.rendering.views import read_views

if TYPE_CHECKING:
    from jostle.runtime.game import Game

__all__ = ["display_available", "run_window"]

_SHORTEST_FRAME = 1 / 250
"""Where nothing waits for the display, as in a hidden window, the loop must not spin."""


def run_window(
    game: "Game",
    *,
    steps: int | None = None,
    debug: str | Iterable[str] = (),
    screenshot: str | Path | None = None,
    video: str | Path | None = None,
) -> None:
    """Returns when the window is closed, the game quits or `steps` have run. Ctrl-C still writes the pictures."""
    views, writer = read_views(debug), VideoWriter(video, game.physics.rate) if video else None
    with ExitStack() as stack:
        with collector_paused():
            window = open_window(game.simulation.scene.window.size, "Jostle")
            stack.callback(window.close)
            import pyglet

            from jostle.runtime.window.player import Player

            player = Player(game, window, views, steps, writer)
        stack.callback(player.close)
        pyglet.app.platform_event_loop.start()
        stack.callback(pyglet.app.platform_event_loop.stop)
        interrupt = None
        try:
            player.frame(0.0)
            before = time.perf_counter()
            while not player.done:
                time.sleep(max(before + _SHORTEST_FRAME - time.perf_counter(), 0.0))
                elapsed, before = (now := time.perf_counter()) - before, now
                player.frame(elapsed)
        except KeyboardInterrupt as error:
            interrupt = error
        if screenshot:
            save_png(player.photograph(), screenshot)
    if writer:
        writer.finish()
    if interrupt:
        raise interrupt

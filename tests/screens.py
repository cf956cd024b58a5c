"""Helpers for tests that look at frames, and for those that drive a real window under Xvfb."""

import json
import os
import select
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageGrab

from jostle.components import JostleError
from jostle.runtime.window.capture import OffscreenRenderer
from jostle.systems.rendering.context import open_window

PATIENCE = 90
"""Seconds, after which a window is taken to have hung."""


def missing(reason):
    """Skips, except under CI, which installs all that these tests need."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@cache
def _opengl_problem():
    try:
        open_window((16, 16)).close()
    except JostleError as error:
        return str(error)
    return None


def require_opengl():
    if problem := _opengl_problem():
        missing(problem)


def photograph(game, *debug, size=None):
    """The game's frame, as rows of RGB from the top."""
    require_opengl()
    with OffscreenRenderer(game, debug, size) as offscreen:
        return pixels(offscreen.image())


def pixels(image):
    return np.asarray(image.convert("RGB")).astype(int)


def coloured(frame, color, tolerance=40):
    """Which pixels are near a colour whose parts run from 0 to 1."""
    return np.abs(frame - np.array(color[:3]) * 255).max(axis=2) <= tolerance


def differing(one, other, by=24):
    return np.abs(one - other).max(axis=2) > by


@contextmanager
def xvfb(size=(1000, 700)):
    """A display of the test's own. Yields the environment for programs that should use it."""
    for program in ("Xvfb", "xdotool"):
        if not shutil.which(program):
            missing(f"{program} is not installed")
    reader, writer = os.pipe()
    command = [
        "Xvfb",
        "-displayfd",
        str(writer),
        "-screen",
        "0",
        f"{size[0]}x{size[1]}x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    server = subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL)
    os.close(writer)
    try:
        with os.fdopen(reader) as pipe:
            number = _line_from(pipe).strip()
        if not number:
            missing("Xvfb did not start")
        yield {**os.environ, "DISPLAY": f":{number}", "JOSTLE_AUDIO": "off"}
    finally:
        server.terminate()
        server.wait()


def xdotool(environment, *words):
    command = ["xdotool", *map(str, words)]
    return subprocess.run(command, env=environment, check=True, capture_output=True, text=True, timeout=PATIENCE).stdout


def _line_from(pipe):
    if not select.select([pipe], [], [], PATIENCE)[0]:
        pytest.fail(f"Nothing was heard for {PATIENCE} seconds.")
    return pipe.readline()


class Desk:
    """A window in a process of its own, which draws a frame only when told to. Keys and clicks are real ones.

    Positions are pixels from the window's bottom left.
    """

    def __init__(self, environment):
        self._environment = environment
        script = Path(__file__).parent / "runtime" / "window" / "puppet.py"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen([sys.executable, script], env=environment, text=True, **pipes)

    def __call__(self, expression):
        """Its value in that process, where `game`, `player` and `window` are defined."""
        print(json.dumps(expression), file=self._process.stdin, flush=True)
        reply = json.loads(_line_from(self._process.stdout) or '{"error": "The window\'s process has ended."}')
        assert "error" not in reply, reply["error"]
        return reply["value"]

    def open(self, path, **options):
        self._origin, self._size = self(f"start({str(path)!r}, **{options!r})")
        self.move(1, 1)

    def close(self):
        self._process.stdin.close()
        try:
            self._process.wait(PATIENCE)
        finally:
            self._process.kill()
            self._process.stdout.close()

    def frames(self, count=1, seconds=1 / 60):
        self(f"frames({count}, {seconds})")

    def do(self, *words, frames=1):
        """Runs xdotool, then lets the window hear of it while no time passes in the game."""
        xdotool(self._environment, *words)
        self.frames(frames, 0)

    def key(self, *keys):
        self.do("key", *keys)

    def move(self, x, y, frames=1):
        self.do("mousemove", self._origin[0] + round(x), self._origin[1] + self._size[1] - 1 - round(y), frames=frames)

    def click(self, x, y):
        self.move(x, y, frames=2)
        self.do("mousedown", 1)
        self.do("mouseup", 1, frames=2)

    def pixel_of(self, point):
        return self(f"player.view.pixel_of({tuple(point)}, window.get_size())")

    def wait_until(self, expression):
        deadline = time.monotonic() + PATIENCE
        while not self(expression):
            assert time.monotonic() < deadline, f"Never true: {expression}"
            time.sleep(0.05)
            self.frames(1, 0)

    def screen(self):
        """What the display shows of the window."""
        (left, top), (width, height) = self._origin, self._size
        return pixels(ImageGrab.grab((left, top, left + width, top + height), xdisplay=self._environment["DISPLAY"]))

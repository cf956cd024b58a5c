"""These tests run on Linux, and drive the Windows build under Wine. `make test-windows` installs it and runs them."""

import ctypes
import queue
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from PIL import Image

from screens import PATIENCE, xdotool, xvfb

ROOT = Path(__file__).parents[2]


class Wine:
    def __init__(self, environment):
        self.environment = environment

    def run(self, *words):
        """Returns the exit status and the output of a Windows program."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "errors": "replace"}
        done = subprocess.run(self._command(words), env=self.environment, cwd=ROOT, timeout=6 * PATIENCE, **pipes)
        return done.returncode, done.stdout

    def restart(self, dpi=96):
        """Wine reads the display's scale as it starts."""
        key = r"HKCU\Control Panel\Desktop"
        assert self.run("reg", "add", key, "/v", "LogPixels", "/t", "REG_DWORD", "/d", dpi, "/f")[0] == 0
        self.run("--stop")

    def play(self, folder, *options):
        return self.start(folder, "python", "-m", "jostle", "run", *options)

    @contextmanager
    def start(self, folder, *words):
        """Starts a program in a folder, which also holds the saves."""
        command = self._command(words)
        environment = {**self.environment, "JOSTLE_DATA": f"Z:{folder}/data"}
        with subprocess.Popen(
            command, env=environment, cwd=folder, stdout=subprocess.PIPE, text=True, errors="replace"
        ) as process:
            try:
                yield Run(process, self.environment)
            finally:
                if process.poll() is None:
                    self.run("--stop")

    @staticmethod
    def _command(words):
        return [ROOT / ".ci/wine.sh", *map(str, words)]


class Run:
    def __init__(self, process, environment):
        self._process, self._environment = process, environment
        self._lines, self.said = queue.Queue(), []
        threading.Thread(target=self._listen, daemon=True).start()

    def hear(self, start):
        """Waits for a line that starts so, and returns the rest of it."""
        while (line := self._lines.get(timeout=PATIENCE)) is not None:
            if line.startswith(start):
                return line.removeprefix(start).strip()
        pytest.fail(f"The game ended without saying {start!r}: {self.said}")

    def do(self, *words):
        return xdotool(self._environment, *words)

    def focus(self, title):
        """Returns the window's left, top, width and height, in pixels."""
        window = self.do("search", "--onlyvisible", "--name", title).split()[0]
        self.do("windowfocus", "--sync", window)
        return self._geometry(window)

    def picture(self, size):
        """The last frame shown. Wine 8 has OpenGL draw in an X window off the screen, and Xvfb shows it as black."""
        from pyglet.libs.x11 import xlib

        windows = self.do("search", "--onlyvisible", "--name", "").split()
        window = next(int(w) for w in windows if (box := self._geometry(w))[0] < 0 and tuple(box[2:]) == size)
        display = xlib.XOpenDisplay(self._environment["DISPLAY"].encode())
        image = xlib.XGetImage(display, window, 0, 0, *size, 0xFFFFFF, 2).contents
        address = ctypes.c_void_p.from_buffer(image, type(image).data.offset)
        data = ctypes.string_at(address, 4 * size[0] * size[1])
        xlib.XCloseDisplay(display)
        return Image.frombytes("RGB", size, data, "raw", "BGRX")

    def close(self):
        self.do("key", "alt+F4")
        assert self._process.wait(PATIENCE) == 0, self.said
        assert not any("Traceback" in line for line in self.said), self.said

    def _geometry(self, window):
        geometry = dict(line.split("=") for line in self.do("getwindowgeometry", "--shell", window).split())
        return [int(geometry[name]) for name in ("X", "Y", "WIDTH", "HEIGHT")]

    def _listen(self):
        for line in self._process.stdout:
            print(line, end="")
            self.said.append(line)
            self._lines.put(line)
        self._lines.put(None)


@pytest.fixture(scope="session")
def wine():
    with xvfb((1200, 750)) as environment:
        # CI asks for all three engines, and pybullet has no wheel for Windows.
        environment = {name: value for name, value in environment.items() if name not in ("CI", "JOSTLE_AUDIO")}
        # Wine reads file names by the locale.
        wine = Wine({**environment, "LC_ALL": "C.UTF-8"})
        wine.restart()
        yield wine
        wine.run("--stop")

"""Short ways to write the objects of a test scene."""

import io
import os
import re
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout, suppress
from importlib.util import find_spec
from pathlib import Path

import pytest

from jostle.runtime.cli.commands import main
from jostle.systems.features.saves.save_file import save_path

G = 9.81
DT = 1 / 60
NO_GRAVITY = {"gravity": [0, 0, 0]}
_MODULES = {"bullet": "pybullet", "rapier": "rapier3d", "pymunk": "pymunk"}
ENGINES = [name for name, module in _MODULES.items() if find_spec(module)]
ENGINES_3D = [name for name in ENGINES if name != "pymunk"]


def symlink(link, target):
    """Skips the test where links cannot be made, as on Windows without Developer Mode."""
    with suppress(OSError):
        link.symlink_to(target, target.is_dir())
    if not link.is_symlink():
        pytest.skip("this account cannot make symlinks")


needs_3d = pytest.mark.parametrize("engine", ENGINES_3D)
"""For what cannot happen in a plane. Every other test that uses `play` runs on every engine."""


def floor(size=200, **keys):
    """Its top is at y = 0."""
    return {"id": "floor", "position": [0, -0.5, 0], "shape": {"type": "cube", "size": [size, 1, size]}, **keys}


def block(id, position=(0, 0, 0), size=(1, 1, 1), **keys):
    """Static, unless it is given a body."""
    return {"id": id, "position": list(position), "shape": {"type": "cube", "size": list(size)}, **keys}


def cube(id="cube", position=(0, 0.5, 0), size=(1, 1, 1), **keys):
    return block(id, position, size, **{"body": {}, **keys})


def ball(id="ball", position=(0, 0.5, 0), radius=0.5, **keys):
    return {"id": id, "position": list(position), "shape": {"type": "sphere", "radius": radius}, "body": {}, **keys}


def trigger(id="zone", position=(0, 0, 0), size=(2, 2, 2), **keys):
    return block(id, position, size, **{"collider": {"trigger": True}, **keys})


def lua(source, **properties):
    return {"source": source, "properties": properties}


def events(game, *ids):
    """The types of the reported contacts that involve all of these objects, in order."""
    return [c["type"] for c in game.report()["contacts"] if set(ids) <= {c["a"], c["b"]}]


def near(expected, tolerance=2e-3):
    return pytest.approx(expected, abs=tolerance)


_LUA_CHECKS = re.sub(r"(--.*)?\n", " ", (Path(__file__).parent / "checks.lua").read_text())


def checked(source, **properties):
    """A script with assertions to hand. They take one line, so the source's line numbers hold."""
    return lua(_LUA_CHECKS + source, **properties)


def jostle_command(*arguments):
    return [sys.executable, "-m", "jostle", *map(str, arguments)]


def run_jostle(*arguments):
    """In a new process, with no display."""
    env = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "WAYLAND_DISPLAY")}
    return subprocess.run(jostle_command(*arguments), capture_output=True, text=True, env=env, timeout=300)


def call_jostle(*arguments):
    """Like `run_jostle`, but in this process, which saves half a second. It may open a window unless told not to."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
    return subprocess.CompletedProcess(arguments, status, out.getvalue(), err.getvalue())


def save_file_for(folder):
    """Where format 1 kept a folder's saves."""
    return save_path(folder).with_suffix(".json")

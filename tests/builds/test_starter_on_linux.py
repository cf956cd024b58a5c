"""A real build, run as a friend would: moved, read-only, and with an empty environment. It needs the network."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from PIL import Image, ImageGrab

from friends import NAME, make_game, send
from screens import PATIENCE, coloured, pixels, xdotool, xvfb
from support import call_jostle

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="it runs a build for Linux"),
    pytest.mark.xdist_group("starter"),
]
ERROR_PANEL = (0.45, 0.04, 0.06)


def stamps(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def build(home):
    build, size = send(make_game(home / "game"), "linux", home)
    assert size <= 60e6
    subprocess.run(["chmod", "-R", "a-w", build], check=True)
    before = stamps(build)
    yield build
    # Root may write even there.
    assert stamps(build) == before
    subprocess.run(["chmod", "-R", "u+w", build], check=True)


@contextmanager
def window(build, data, **more):
    with xvfb() as screen:
        environment = {"DISPLAY": screen["DISPLAY"], "HOME": str(data), **more}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen([build / NAME], env=environment, cwd=data, **pipes) as process:
            try:
                hear(process, "ready")
                yield process, screen
            finally:
                process.kill()


def hear(process, start):
    said = []
    for line in process.stdout:
        if line.startswith(start):
            return line.removeprefix(start).strip()
        said.append(line)
    pytest.fail(f"The game ended without saying {start!r}: {said}")


def test_it_runs_as_it_does_for_its_author_and_keeps_its_saves_through_an_update(build, home, tmp_path):
    def run(launcher, *more, **environment):
        # The one variable keeps the test's saves out of the real home folder.
        options = {"env": {"JOSTLE_DATA": str(tmp_path / "saves"), **environment}, "cwd": tmp_path}
        done = subprocess.run(
            [launcher, "--headless", "--steps", "60", "--json", *more], capture_output=True, **options
        )
        assert (done.returncode, done.stderr) == (0, b"")
        return json.loads(done.stdout)

    mine = json.loads(call_jostle("run", home / "game", "--headless", "--steps", 60, "--json").stdout)
    assert run(build / NAME, "--screenshot", "à voir.png") == mine and mine["log"] == ["run 1", "ready"]
    with Image.open(tmp_path / "à voir.png") as shot:
        assert shot.size == (480, 270) and len(shot.getcolors(10**6)) > 100
    assert not list((tmp_path / "saves/logs").iterdir())

    shutil.copytree(build, tmp_path / "version 2", copy_function=os.link)
    (tmp_path / "shortcut").symlink_to(tmp_path / "version 2" / NAME)
    (tmp_path / "json.py").write_text("raise SystemExit('the friend\\'s own Python was used')")
    assert run("./shortcut", PYTHONPATH=str(tmp_path), PYTHONHOME="/nowhere")["log"] == ["run 2", "ready"]


def test_it_holds_only_what_the_game_needs_and_a_licence_for_each(build):
    packages = {path.name for path in (build / "data/packages").iterdir()}
    assert not packages & {"numba", "llvmlite", "scipy", "trimesh", "watchfiles", "rich", "pybullet_data"}
    libraries = {name.split("-")[0].lower() for name in packages if name.endswith(".dist-info")}
    licensed = {re.sub("[-.]", "_", path.name.lower()): path for path in (build / "licenses").iterdir()}
    assert {"numpy", "rapier3d", "lupa"} <= libraries
    for name in (*libraries, "python", "openssl", "libffi"):
        texts = [path for path in licensed[name].rglob("*") if path.is_file() and "sboms" not in path.parts]
        assert max(path.stat().st_size for path in texts) > 500, name
    for binary in (path for path in build.rglob("*.so*") if "lib-dynload" in path.parts):
        found = subprocess.run(["ldd", binary], capture_output=True, text=True, env={}).stdout
        outside = [line.split()[0] for line in found.splitlines() if "=>" in line and "/data/python/" not in line]
        assert all(
            name.startswith(("libc.", "libm.", "libdl.", "libpthread.", "librt.", "libutil.")) for name in outside
        )


def test_the_player_gets_the_game_and_none_of_the_debugger(build, tmp_path):
    with window(build, tmp_path) as (process, screen):
        (id,) = xdotool(screen, "search", "--onlyvisible", "--name", "Caf").split()
        assert xdotool({**screen, "LC_ALL": "C.UTF-8"}, "getwindowname", id).strip() == NAME
        # Pause, then help: with the debugger, the ball would never move.
        xdotool(screen, "windowfocus", "--sync", id, "key", "F6", "F1", "F12", "e", "keydown", "d")
        assert "on purpose" in hear(process, "error:")
        hear(process, "moved")
        xdotool(screen, "keyup", "d", "key", "F5", "sleep", 0.3, "key", "l")
        assert float(hear(process, "at")) > 1
        shown = pixels(ImageGrab.grab(xdisplay=screen["DISPLAY"]))
        assert coloured(shown, (0.5, 0.7, 0.48)).sum() > 20_000 and coloured(shown, ERROR_PANEL, 25).sum() < 300
        process.terminate()
        assert process.wait(PATIENCE) == 130
    assert not list(tmp_path.glob("*.png"))
    (log,) = tmp_path.rglob("*.log")
    assert "scripts/player.lua" in log.read_text() and "on purpose" in log.read_text()


def test_a_native_crash_leaves_a_log_and_a_dialog_says_where(build, tmp_path):
    (tmp_path / "zenity").write_text('#!/bin/sh\necho "$@" >"$HOME/dialog"\n')
    (tmp_path / "zenity").chmod(0o755)
    with window(build, tmp_path, PATH=str(tmp_path)) as (process, _):
        process.send_signal(signal.SIGSEGV)
        said = process.stdout.read()
    (log,) = tmp_path.rglob("*.log")
    assert "Segmentation fault" in log.read_text() and "loop.py" in log.read_text()
    assert str(log) in said and str(log) in (tmp_path / "dialog").read_text()


def test_the_mixer_starts_on_the_builds_own_python(build):
    (python,) = (path for path in (build / "data/python/bin").iterdir() if path.suffix != "._pth")
    # With a device or without, it ends in peace when its input does.
    program = "from jostle.systems.features.audio.speaker import Speaker; s = Speaker(); s._waiting.put(None); exit(s._process.wait())"
    assert subprocess.run([python, "-B", "-c", program], env={}, timeout=PATIENCE).returncode == 0

"""A game exported for Windows, played from a moved folder with spaces and accents, on a system with no Python."""

import io
import json
from contextlib import suppress
from pathlib import Path

import lief
import pytest
from PIL import Image

from friends import GREEN, NAME, make_game, send
from screens import coloured, pixels


@pytest.fixture(scope="module")
def launcher(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    build, size = send(make_game(home / "game"), "windows", home)
    assert size <= 60e6
    # Wine 8 lacks a call that this optional module of Python 3.12 makes.
    (build / "data/python/DLLs/_wmi.pyd").unlink(missing_ok=True)
    return build / f"{NAME}.exe"


def command_lines():
    """Wine's processes are also Linux's."""
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            yield file.read_text(errors="replace")


def test_the_launcher_has_the_games_icon_and_no_console(launcher):
    for program in (launcher, launcher.parent / "data/python/pythonw.exe"):
        assert lief.PE.parse(program).optional_header.subsystem == lief.PE.OptionalHeader.SUBSYSTEM.WINDOWS_GUI
    binary = lief.PE.parse(launcher)
    icons = [Image.open(io.BytesIO(bytes(icon.pixels))) for icon in binary.resources_manager.icons]
    assert {(16, 16), (32, 32), (256, 256)} <= {icon.size for icon in icons}
    assert {icon.getpixel((8, 8))[:3] for icon in icons} == {GREEN}


def test_it_plays_in_a_window_with_sound_and_saves(wine, launcher, tmp_path):
    with wine.start(tmp_path, "--bare", launcher) as game:
        game.hear("ready")
        size = tuple(game.focus("Caf")[2:])
        game.do("key", "F6", "m", "keydown", "d")
        game.hear("moved")
        game.do("keyup", "d")
        (shown := game.picture(size)).save(tmp_path / "screen.png")
        assert coloured(pixels(shown), (0.5, 0.7, 0.48)).mean() > 0.3
        assert [line for line in command_lines() if f"{NAME}-windows" in line and "speaker" in line]
        game.close()
    assert not [line for line in game.said if line.startswith(("warning", "error"))]

    flags = ("--headless", "--steps", 5, "--json", "--screenshot", "à voir.png")
    with wine.start(tmp_path, "--bare", launcher, *flags) as game:
        report = json.loads("{" + game.hear("{"))
    assert (report["steps"], report["log"], report["engine"]) == (5, ["run 2"], "rapier")
    assert Image.open(tmp_path / "à voir.png").size == (480, 270)


def test_a_crash_opens_a_dialog_and_leaves_a_log(wine, launcher, tmp_path):
    lost = launcher.parent / "data/packages/numpy"
    aside = lost.rename(lost.with_name("quarantined"))
    try:
        with wine.start(tmp_path, "--bare", launcher) as game:
            said = game.hear("Z:")
            game.do("search", "--sync", "--onlyvisible", "--name", "Caf")
    finally:
        aside.rename(lost)
    (log,) = (tmp_path / "data/logs").iterdir()
    assert said.endswith(log.name) and "No module named 'numpy'" in log.read_text("utf-8")

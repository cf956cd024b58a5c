import os
import subprocess
import sys

import pytest
from PIL import Image, ImageSequence

from jostle.components import JostleError
from jostle.runtime.window.capture import VideoWriter, save_png
from screens import coloured, pixels
from support import cube, near


def test_a_video_plays_each_frame_at_the_speed_of_the_game(studio, tmp_path):
    shot = studio(cube(position=(-3, 0, 0), body={"velocity": [6, 0, 0]}, material={"color": "#ff0000", "glow": 1}))
    writer = VideoWriter(tmp_path / "run.gif", 60)
    for step in range(1, 61):
        shot.game.step()
        if writer.wants(step):
            writer.add(shot.offscreen.image())
    writer.finish()
    seconds = 0
    with Image.open(tmp_path / "run.gif") as video:
        assert video.info["loop"] == 0
        for frame in ImageSequence.Iterator(video):
            seconds += frame.info["duration"] / 1000
            x = -3 + 6 * seconds
            assert shot.extent(coloured(pixels(frame), (1, 0, 0), 90))[::2] == near([x - 0.5, x + 0.5], 0.06)
    assert seconds == near(1)


def test_a_video_needs_a_gif_name_and_a_frame(tmp_path):
    with pytest.raises(JostleError, match=r"End the name with \.gif"):
        VideoWriter(tmp_path / "run.mp4", 60)
    with pytest.raises(JostleError, match="Run 3 steps or more"):
        VideoWriter(tmp_path / "run.gif", 60).finish()
    assert not list(tmp_path.iterdir())


def test_a_screenshot_can_have_another_size_and_shows_the_same(studio, tmp_path):
    shot = studio(cube(position=(2, 1, 0)), {"text": {"value": "HH"}})
    save_png(shot.offscreen.image((480, 320)), tmp_path / "big.png")
    with Image.open(tmp_path / "big.png") as big:
        assert shot.extent(pixels(big.reduce(2)).max(axis=2) > 90) == near(
            shot.extent(shot.frame().max(axis=2) > 90), 0.11
        )


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can be told to find no graphics driver.")
def test_without_opengl_the_message_says_what_to_install(tmp_path):
    environment = {**os.environ, "DISPLAY": "", "__EGL_VENDOR_LIBRARY_DIRS": str(tmp_path)}
    (tmp_path / "main.toml").touch()
    command = [
        sys.executable,
        "-m",
        "jostle",
        "run",
        tmp_path,
        "--headless",
        "--steps",
        "1",
        "--screenshot",
        tmp_path / "a.png",
    ]
    run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert run.returncode == 2
    assert "libegl1" in run.stderr and "Traceback" not in run.stderr


def test_a_headless_run_imports_no_graphics():
    code = (
        "import sys, jostle; jostle.Game().step(); print(sorted({'pyglet', 'PIL', 'imgui_bundle'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "[]"

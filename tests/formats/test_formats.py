"""Files as each released format wrote them. These files never change, and must always open."""

import shutil
from pathlib import Path

import pytest

import jostle
from jostle.systems.features.saves.save_file import save_path
from support import save_file_for

HERE = Path(__file__).parent.resolve()


def test_format_1_scene_and_save():
    save_file_for(HERE).parent.mkdir(parents=True)
    shutil.copy(HERE / "save-1.json", save_file_for(HERE))
    with jostle.Game.load(HERE / "scene-1.toml") as game:
        assert game.object("mover/tip").world_position == (1, 3, 3)
        assert game.saves.load("seen") == {"count": 3, "at": (1, 2, 3), 5: True}


def test_format_2_save():
    save_path(HERE).parent.mkdir(parents=True)
    shutil.copy(HERE / "save-2.sqlite", save_path(HERE))
    with jostle.Game.load(HERE / "scene-1.toml") as game:
        assert game.saves.load("seen") == {"count": 4, "at": (1, 2, 3), 5: True}


@pytest.mark.parametrize(("name", "release"), [("recording-1.json", None), ("recording-2.json", "0.2.0")])
def test_recordings(name, release):
    recording = jostle.Recording.load(HERE / name)
    with jostle.Game.load(HERE / "scene-1.toml", replay=recording) as game:
        game.step(4)
        assert (recording.release, len(recording.hashes)) == (release, 4)
        assert (game.object("mover/tip").world_position, game.saves.load("seen")["count"]) == ((2, 1, 0), 2)

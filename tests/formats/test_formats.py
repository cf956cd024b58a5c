"""Files as each released format wrote them. These files never change, and must always open."""

import shutil
from pathlib import Path

import jostle
from jostle.systems.saves import save_file_for

HERE = Path(__file__).parent.resolve()


def test_format_1_scene_and_save():
    save_file_for(HERE).parent.mkdir(parents=True)
    shutil.copy(HERE / "save-1.json", save_file_for(HERE))
    with jostle.Game.load(HERE / "scene-1.toml") as game:
        assert game.object("mover/tip").world_position == (1, 3, 3)
        assert game.saves.load("seen") == {"count": 3, "at": (1, 2, 3), 5: True}


def test_format_1_recording():
    with jostle.Game.load(HERE / "scene-1.toml", replay=jostle.Recording.load(HERE / "recording-1.json")) as game:
        game.step(4)
        assert (game.diverged_at, game.object("mover/tip").world_position) == (None, (2, 1, 0))

"""The tutorial's game, as its reader would have typed it, played to both of its ends."""

import math
import re
import runpy
from pathlib import Path

import pytest

import jostle

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"
FILES = re.compile(r"```\w+\n(?:#|--) (\w+\.\w+)(, continued)?\n(.*?)```", re.DOTALL)


@pytest.fixture
def sumo(tmp_path):
    for name, continued, code in FILES.findall(TUTORIAL.read_text("utf-8")):
        with open(tmp_path / name, "a" if continued else "w", encoding="utf-8") as file:
            file.write(code)
    return tmp_path


def words(game):
    return game.object("referee").get("text", "value")


def chase(game):
    """Holds the arrows that lead to the nearest crate."""
    ball = game.object("player")
    crate = min((crate.position for crate in game.objects("crate")), key=lambda at: math.dist(at, ball.position))
    x, _, z = (to - at - 0.3 * speed for to, at, speed in zip(crate, ball.position, ball.velocity, strict=True))
    wanted = {"left": x < -0.2, "right": x > 0.2, "up": z < -0.2, "down": z > 0.2}
    game.input.feed_tables([{"press" if held else "release": key} for key, held in wanted.items()])


def win_restart_and_lose(game):
    game.step()
    assert words(game) == "6 crates, 45 seconds"
    while game.objects("crate") and not game.paused:
        chase(game)
        game.step(5)
    game.step()
    assert (words(game), game.paused) == ("You win! R plays again.", True)

    game.input.feed_tables([*({"release": key} for key in ("left", "right", "up", "down")), {"press": "r"}])
    game.step(2)
    assert (words(game), game.paused) == ("6 crates, 45 seconds", False)
    game.step(45 * 60)
    assert (words(game), game.paused) == ("Time is up. R plays again.", True)
    assert (game.report()["script_errors"], game.report()["warnings"]) == ([], [])


def test_the_lua_game_is_won_restarted_and_lost(sumo):
    with jostle.Game.load(sumo) as game:
        win_restart_and_lose(game)


def test_the_python_game_is_won_restarted_and_lost(sumo, monkeypatch):
    monkeypatch.setattr(jostle.Game, "run", win_restart_and_lose)
    assert runpy.run_path(str(sumo / "sumo.py"))["game"].steps > 45 * 60

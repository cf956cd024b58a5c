"""The tutorial's game, as its reader would have typed it, played to both of its ends."""

import math
import re
import runpy
from contextlib import closing
from pathlib import Path

import jostle
from jostle.runtime.reload.reloader import Reloader

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"
FILES = re.compile(r"```\w+\n(?:#|--) (\w+\.\w+)(, continued)?\n(.*?)```", re.DOTALL)


def type_out(folder):
    """Saves one block after another, and yields each one's file."""
    for name, continued, code in FILES.findall(TUTORIAL.read_text("utf-8")):
        with open(folder / name, "a" if continued else "w", encoding="utf-8") as file:
            file.write(code)
        yield name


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


def test_the_lua_game_is_typed_while_it_runs_then_won_restarted_and_lost(tmp_path):
    saves = type_out(tmp_path)
    with jostle.Game.load(tmp_path / next(saves)) as game, closing(Reloader(game)) as reloader:
        for name in saves:
            game.step(20)
            reloader.reload(name)
        assert (reloader.problem, len(game.objects("crate"))) == (None, 6)
        game.restart()
        win_restart_and_lose(game)


def test_the_python_game_is_won_restarted_and_lost(tmp_path, monkeypatch):
    assert "sumo.py" in list(type_out(tmp_path))
    monkeypatch.setattr(jostle.Game, "run", win_restart_and_lose)
    assert runpy.run_path(str(tmp_path / "sumo.py"))["game"].steps > 45 * 60

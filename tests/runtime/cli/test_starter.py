import json
import math
import tomllib

import jsonschema
import pytest

import jostle
from jostle.runtime.cli.commands import main
from jostle.systems.features.input.state import InputEvent


def hold(game, *keys):
    """Exactly these keys are down in the next step."""
    for key in ("a", "d", "w", "s", "space", "r"):
        game.input.feed(InputEvent(**{"press" if key in keys else "release": key}))
    game.step()


def collect(game, id):
    """Steers at a coin as a player would, and jumps when it is near and above."""
    player = game.object("player")
    for step in range(600):
        if id not in game.poses()[0]:
            return
        x, y, z = (far - here for far, here in zip(game.object(id).position, player.position, strict=True))
        keys = ["space"] if y > 0.6 and math.hypot(x, z) < 6 and step % 25 else []
        x, z = x - 0.2 * player.velocity[0], z - 0.2 * player.velocity[2]
        hold(game, *keys, *"d" * (x > 0.2), *"a" * (x < -0.2), *"s" * (z > 0.2), *"w" * (z < -0.2))
    pytest.fail(f"{id} is out of reach; the player is at {player.position}")


@pytest.mark.parametrize(("template", "engines"), [("3d", {"bullet", "rapier"}), ("2d", {"pymunk"})])
def test_a_new_game_can_be_won_and_restarted(tmp_path, template, engines):
    folder = tmp_path / "games" / "mine"
    assert main(["new", str(folder), "--template", template]) == main(["check", str(folder)]) == 0
    with jostle.Game.load(folder) as game:
        for coin in [coin.id for coin in game.objects("coin")]:
            collect(game, coin)
        hold(game)
        assert game.object("score").get("text", "value").startswith("You win")
        hold(game, "r")
        hold(game)
        assert game.object("score").get("text", "value") == "Coins: 0 of 4"
        assert game.engine in engines and not game.journal.errors and not game.journal.warnings


@pytest.mark.parametrize("template", ["3d", "2d"])
def test_a_new_game_has_a_title_and_a_pause_menu_that_keeps_its_volume(tmp_path, template):
    def controls():
        return {control.object.id: control.center for control in game.controls()}

    def click(id):
        game.input.click(*controls()[id])
        game.step(3)

    main(["new", str(tmp_path), "--template", template])
    with jostle.Game.load(tmp_path) as game:
        game.step(30)
        click("play")
        assert controls() == {}
        game.input.press("pause")
        hold(game)
        click("volume")
        volume = game.object("volume").get("slider", "value")
        hold(game, "w")
        hold(game)
        assert game.paused and 0 < volume < 1
        click("resume")
        assert (game.paused, controls()) == (False, {})
        assert math.hypot(*game.object("player").velocity) < 0.01
    with jostle.Game.load(tmp_path) as game:
        start = game.object("player").position.x
        game.input.press("right")
        game.step(20)
        assert (controls(), game.object("player").position.x > start + 0.2) == ({}, True)
        assert game.object("volume").get("slider", "value") == volume


@pytest.mark.parametrize("template", ["3d", "2d"])
def test_an_editor_finds_the_schema_and_the_annotations(tmp_path, template):
    main(["new", str(tmp_path), "--template", template])
    text = (tmp_path / "main.toml").read_text()
    directive, schema = text.splitlines()[0].split()
    assert directive == "#:schema"
    jsonschema.validate(tomllib.loads(text), json.loads((tmp_path / schema).read_text("utf-8")))
    (library,) = json.loads((tmp_path / ".luarc.json").read_text())["workspace.library"]
    assert (tmp_path / library / "jostle.lua").read_text("utf-8").startswith("---@meta")


def test_nothing_is_overwritten_or_half_written(tmp_path, capsys):
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts" / "score.lua").write_text("mine")
    assert main(["new", str(tmp_path)]) == 2
    assert "scripts/score.lua" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_a_failure_part_way_leaves_nothing_behind(tmp_path, capsys):
    (tmp_path / ".jostle").write_text("a file")
    assert main(["new", str(tmp_path)]) == 2
    assert "cannot be made" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == [".jostle"]


def test_an_unknown_template_gets_the_choices(tmp_path, capsys):
    assert main(["new", str(tmp_path / "game"), "--template", "../scenes"]) == 2
    assert '"2d", "3d"' in capsys.readouterr().err and not (tmp_path / "game").exists()

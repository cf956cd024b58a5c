"""The title, the pause menu and the music that the games share."""

import numpy as np
import pytest
import soundfile

import jostle
from jostle.runtime.cli.commands import DEMOS
from support import call_jostle

GAMES = ["pinball", "platformer", "minigolf"]


def load(name):
    return jostle.Game.load(DEMOS / f"{name}.toml")


def controls(game):
    return {control.object.id: control.center for control in game.controls()}


def click(game, id):
    game.input.click(*controls(game)[id])
    game.step(3)


def tap(game, *keys):
    for key in keys:
        game.input.press(key)
        game.step()
        game.input.release(key)
        game.step(2)


@pytest.mark.parametrize("name", GAMES)
def test_play_closes_the_title_for_good_and_the_pause_menu_keeps_its_volumes(name):
    with load(name) as game:
        game.step()
        click(game, "title-play")
        assert (controls(game), game.state.get("card", [0])) == ({}, [0])
        tap(game, "escape", "down", "left", "left", "pad_down", "pad_left")
        assert game.paused
        click(game, "pause-restart")
        assert (controls(game), game.paused) == ({}, False)
        assert (game.report()["script_errors"], game.report()["warnings"]) == ([], [])
    with load(name) as game:
        game.step()
        assert [game.object(id).get("slider", "value") for id in ("pause-music", "pause-sounds")] == [0.5, 0.9]
        assert list(controls(game)) == ["title-play"]


@pytest.mark.parametrize("wait", [0, 200])
def test_the_first_key_closes_the_title_and_acts_and_the_clock_starts_then(wait):
    with load("platformer") as game:
        game.step(wait)
        game.input.press("right")
        game.step()
        assert game.object("hero").character_velocity.x == pytest.approx(7 * 12 / 60)
        assert (controls(game), game.object("clock").get("text", "value")) == ({}, "0 s")


def test_a_pause_calls_off_a_swing_and_its_keys_do_not_reach_the_game():
    with load("minigolf") as game:
        game.input.press("mouse_left")
        game.step(30)
        tap(game, "escape")
        game.input.release("mouse_left")
        tap(game, "enter")
        assert (game.paused, game.state["card"]) == (False, [0])
    with load("platformer") as game:
        game.step(10)
        tap(game, "escape", "w", "space")
        assert (game.paused, game.object("hero").is_grounded) == (False, True)


def test_closing_the_menu_leaves_a_finished_game_paused():
    with load("platformer") as game:
        for _ in range(5):
            game.object("hero").reset_physics_state((0, -20, 0))
            game.step(2)
        tap(game, "escape")
        click(game, "pause-resume")
        assert (game.paused, game.object("pause").enabled) == (True, False)


def test_the_music_is_heard_at_the_remembered_volume(tmp_path):
    def heard():
        assert (
            call_jostle("demo", "pinball", "--headless", "--steps", 90, "--audio", tmp_path / "a.wav").returncode == 0
        )
        return soundfile.read(tmp_path / "a.wav")[0].std()

    usual = heard()
    with load("pinball") as game:
        tap(game, "escape", "down", *["left"] * 5)
    assert usual > 0.01 and heard() / usual == pytest.approx(0.2 / 0.7, rel=0.01)


@pytest.mark.parametrize("file", sorted((DEMOS.parent / "music").glob("*.ogg")), ids=lambda file: file.stem)
def test_a_tune_has_no_silence_or_click_where_it_loops(file):
    samples, rate = soundfile.read(file)
    end = samples[-rate // 100 :]
    assert end.std() > 0.002 and abs(samples[0] - samples[-1]) < np.quantile(np.abs(np.diff(samples)), 0.99)

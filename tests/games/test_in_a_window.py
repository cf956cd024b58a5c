"""The games in a real window, with real keys and a real pointer."""

import pytest

from jostle.runtime.cli.commands import DEMOS
from screens import Desk, differing, require_opengl, xvfb


@pytest.fixture(scope="module")
def desk():
    require_opengl()
    with xvfb((1300, 760)) as environment:
        desk = Desk(environment)
        yield desk
        desk.close()


def wait(desk, seconds):
    """Steps without drawing, which is slow with no GPU."""
    desk(f"game.step(round({seconds} * game.physics.rate))")


def press(desk, key, seconds):
    desk.do("keydown", key)
    desk.wait_until("bool(game.input.waiting())")
    wait(desk, seconds)
    desk.do("keyup", key)
    desk.wait_until("bool(game.input.waiting())")


def words(desk, id):
    return desk(f"game.object({id!r}).get('text', 'value')")


def test_pinball_launches_flips_and_restarts(desk):
    desk.open(DEMOS / "pinball.toml", keep_saves=False)
    press(desk, "space", 0.7)
    wait(desk, 0.5)
    assert desk("game.objects('ball')[0].position.y") > 10
    press(desk, "Left", 0.2)
    assert desk("game.object('left-flipper').right.y") == pytest.approx(0.47, abs=0.03)
    press(desk, "r", 0.3)
    assert desk("game.objects('ball')[0].position")[:2] == pytest.approx([5, 1.77], abs=0.05)


def test_the_menus_take_real_clicks_and_keys(desk):
    def click(id):
        desk.click(*desk(f"next(control.center for control in game.controls() if control.object.id == {id!r})"))
        desk.wait_until("any(event.release for event in game.input.waiting())")
        wait(desk, 0.05)

    def tap(*keys):
        for key in keys:
            press(desk, key, 0.05)
            wait(desk, 0.05)

    desk.open(DEMOS / "minigolf.toml", keep_saves=False)
    click("title-play")
    tap("Escape")
    assert desk("game.state['started'] and game.paused")
    click("pause-sounds")
    tap("Up", "Left", "Up", "Return")
    assert desk("[game.paused, game.state['card'], game.saves.load('music_volume')]") == [False, [0], 0.6]
    assert 0 < desk("game.saves.load('sfx_volume')") < 0.5


def test_platformer_runs_to_a_score_jumps_and_restarts(desk):
    desk.open(DEMOS / "platformer.toml", keep_saves=False)
    before = desk.screen()
    press(desk, "Right", 1.1)
    wait(desk, 0.3)
    press(desk, "space", 0.3)
    assert (words(desk, "score").split("\n")[0], desk("game.object('hero').position.y") > 2) == ("Score 300", True)
    assert differing(before, desk.screen()).mean() > 0.1
    press(desk, "r", 0.1)
    assert (words(desk, "score").split("\n")[0], desk("game.object('hero').position.x")) == ("Score 0", 0)


def test_minigolf_sinks_a_putt_with_the_mouse(desk):
    desk.open(DEMOS / "minigolf.toml", keep_saves=False)
    desk("game.object('ball').reset_physics_state((4, 0.16, -1.5))")
    wait(desk, 0.2)
    desk.move(*desk.pixel_of((1.5, 0, -2.5)))
    desk.do("mousedown", 1)
    desk.wait_until("any(event.press for event in game.input.waiting())")
    wait(desk, 0.47)
    desk.do("mouseup", 1)
    desk.wait_until("bool(game.input.waiting())")
    wait(desk, 2.5)
    assert words(desk, "round/banner").startswith("Hole in one!")
    press(desk, "space", 0.1)
    assert words(desk, "round/hole").startswith("Hole 2")

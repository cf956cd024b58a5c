"""The rules of `caverns`. test_games.py plays it from the title to the ending."""

import pytest

import jostle

JUMP_HEIGHT = 18.6**2 / (2 * 50)


def start(scene="caverns.toml", keep_saves=False):
    game = jostle.Game.load(jostle.DEMOS / scene, keep_saves=keep_saves)
    game.step()
    hold(game, "pad_a")
    game.step(2)
    return game


def hold(game, key, steps=1):
    game.input.press(key)
    game.step(steps)
    game.input.release(key)
    game.step()


def put(game, x, y):
    hero = game.object("hero")
    hero.reset_physics_state((x, y + 0.05, 0))
    game.step(8)
    return hero


def step_until(game, done):
    assert any(game.step() is None and done() for _ in range(90))


@pytest.fixture(scope="module")
def mine():
    with start() as game:
        yield game
        assert not game.journal.errors and not game.journal.warnings


@pytest.mark.parametrize(("steps", "lowest", "highest"), [(1, 1, 1.6), (21, JUMP_HEIGHT - 0.2, JUMP_HEIGHT + 0.2)])
def test_a_longer_press_jumps_higher(mine, steps, lowest, highest):
    hero = put(mine, 5, 3.45)
    hold(mine, "pad_a", steps)
    step_until(mine, lambda: hero.character_velocity.y <= 0)
    assert lowest < hero.position.y - 3.45 < highest


@pytest.mark.parametrize(("late", "jumps"), [(3, True), (9, False)])
def test_a_jump_just_after_an_edge_counts(mine, late, jumps):
    hero = put(mine, 39, 8.45)
    mine.input.press("right")
    step_until(mine, lambda: not hero.is_grounded)
    mine.input.release("right")
    mine.step(late)
    hold(mine, "space")
    assert (hero.character_velocity.y > 0) == jumps


@pytest.mark.parametrize(("height", "jumps"), [(0.8, True), (3, False)])
def test_a_press_just_before_landing_counts(mine, height, jumps):
    hero = put(mine, 5, 3.45 + height)
    mine.input.press("space")
    mine.step(22)
    mine.input.release("space")
    assert (hero.position.y > 5) == jumps
    mine.step()


def test_spikes_send_the_hero_back_to_the_last_lantern(mine):
    put(mine, 58.5, 13.45)
    hero = put(mine, 70, 10.5)
    mine.step(50)
    assert hero.position[:2] == pytest.approx((58.5, 13.45), abs=0.1)
    assert mine.object("falls").get("text", "value") == "1"


def test_the_flood_burns_and_then_gives_a_head_start():
    with start("caverns/forge.toml") as game:
        put(game, 91.5, 4.45)
        hero = put(game, 94.5, 4.45)
        game.object("flood").position = (0, 4, 0)
        game.step(60)
        assert (game.state["run"]["falls"], round(hero.position.x, 1)) == (1, 91.5)
        assert -1 < game.object("flood").position.y < 1


def test_the_pause_menu_remembers_the_volume(tmp_path, monkeypatch):
    monkeypatch.setenv("JOSTLE_DATA", str(tmp_path))
    with start(keep_saves=True) as game:
        for key in ("pad_start", "pad_down", "pad_left", "pad_left"):
            hold(game, key)
        assert game.paused
        hold(game, "pad_b")
        assert not game.paused
    with start(keep_saves=True) as game:
        assert game.object("music").get("slider", "value") == pytest.approx(0.5)

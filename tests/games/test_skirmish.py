"""`skirmish`, played with input alone."""

import math

import pytest

import jostle


@pytest.fixture
def game():
    with jostle.Game.load(jostle.DEMOS / "skirmish.toml", keep_saves=False) as game:
        yield game
        assert (game.report()["script_errors"], game.report()["warnings"]) == ([], [])


def lean(game, x, z):
    """Pushes the stick so that the hero runs along a direction of the world."""
    right, length = game.object("camera").right, math.hypot(x, z) or 1
    across, ahead = (x * right.x + z * right.z) / length, (x * right.z - z * right.x) / length
    for way, amount in {"right": across, "left": -across, "up": ahead, "down": -ahead}.items():
        if amount > 0.05:
            game.input.press(f"pad_left_stick_{way}", min(amount, 1))
        else:
            game.input.release(f"pad_left_stick_{way}")


def tap(game, button):
    game.input.press(button)
    game.step()
    game.input.release(button)


def fight(game):
    """Plays a tenth of a second: it leaves red rings, and otherwise goes for the nearest enemy."""
    hero = game.object("hero").position
    living = [enemy for enemy in game.objects("enemy") if enemy.get("model", "animation") != "death"]
    nearest = min((enemy.position for enemy in living), key=lambda place: math.dist(place, hero), default=None)
    rings = [ring for ring in game.objects("warning") if math.dist(ring.position, hero) < ring.scale.x + 0.6]
    if wide := [ring for ring in rings if ring.scale.x > 2.6]:
        lean(game, hero.x - wide[0].position.x, hero.z - wide[0].position.z)
        tap(game, "pad_b")
    elif nearest and math.dist(nearest, hero) < 3:
        lean(game, nearest.x - hero.x, nearest.z - hero.z)
        tap(game, "pad_x")
    else:
        path = game.find_path(hero, nearest) if nearest and math.dist(nearest, hero) < 7 else None
        lean(game, *((path[1][0] - hero.x, path[1][2] - hero.z) if path else (0, 0)))
        game.step()
    game.step(5)


def words(game, id):
    return str(game.object(id).get("text", "value"))


def test_a_bot_clears_the_first_wave(game):
    game.step(5)
    assert (game.objects("enemy"), game.input.captured) == ([], False)
    tap(game, "pad_a")
    while words(game, "banner-heading") != "Wave cleared":
        fight(game)
        assert game.time < 20
    # Five goblins, at 100 points or more.
    assert (int(words(game, "score")) >= 500, game.input.captured) == (True, True)


def test_goblins_climb_to_an_idle_knight_and_slay_him_and_he_may_try_again(game):
    tap(game, "enter")
    sides = set()
    while not game.object("ending").enabled:
        game.step(6)
        climbing = [enemy.position for enemy in game.objects("enemy") if 1.4 < enemy.position.y < 2.3]
        sides |= {"stairs" if z > 0 else "ramp" for x, _, z in climbing if abs(x) < 2 and 4.5 < abs(z) < 9}
        assert game.time < 25
    assert (sides, words(game, "ending-heading")) == ({"stairs", "ramp"}, "You fell")
    assert (game.object("hero").get("model", "animation"), game.input.captured) == ("death", False)
    tap(game, "pad_a")
    game.step(5)
    assert (game.object("health-left").get("image", "fill"), game.object("ending").enabled) == (1, False)
    assert game.state == {"started": True, "wave": 1}

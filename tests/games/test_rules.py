"""Each game's rules, with the ball or the hero put where a rule applies."""

import wave

import pytest

import jostle
from jostle.runtime.cli.commands import DEMOS
from jostle.systems.features.cameras.system import Cameras
from support import near


class Player:
    def __init__(self, game):
        self.game, self._heard = game, {}
        self._listening = game.sounding_on(self._listen)
        self._listening.__enter__()

    def _listen(self, cues, dt):
        self._heard |= {cue.handle: cue.file.stem for cue in cues if not cue.position}

    def hold(self, key, steps=1, then=1):
        self.game.input.feed_tables([{"press": key}, {"step": self.game.steps + steps + 1, "release": key}])
        self.game.step(steps + then)

    def put(self, thing, position, velocity=None, steps=5):
        thing.reset_physics_state(position)
        if velocity:
            thing.velocity = velocity
        self.game.step(steps)

    def reads(self, id):
        return self.game.object(id).get("text", "value")

    def heard(self):
        """The names of the sounds since it was last asked."""
        names, self._heard = list(self._heard.values()), {}
        return names


@pytest.fixture
def start():
    games = []

    def load(name):
        games.append(game := jostle.Game.load(DEMOS / f"{name}.toml"))
        game.step(5)
        return game, Player(game)

    yield load
    for game in games:
        with game:
            assert (game.report()["script_errors"], game.report()["warnings"]) == ([], [])


@pytest.mark.parametrize(("key", "side"), [("left", -1), ("right", 1)])
def test_a_flipper_sends_a_ball_up_the_table(start, key, side):
    game, player = start("pinball")
    (ball,) = game.objects("ball")
    player.put(ball, (0.9 * side, 2.15, 0))
    player.hold(key, 12, then=0)
    assert (ball.velocity.y > 13, player.heard()) == (True, ["flipper"])


def test_a_longer_pull_launches_faster_as_the_spring_says(start):
    game, player = start("pinball")
    game.step(20)
    (ball,) = game.objects("ball")
    for steps, pull in ((38, 0.5), (100, 1.0)):
        player.put(ball, (5, 1.77, 0), steps=20)
        player.hold("space", steps, then=14)
        energy = 30 / 2 * ((4.5 + pull) ** 2 - 4.5**2)
        ideal = (2 * energy / 0.4) ** 0.5 - 11 * 14 / 120
        # The step in which the plunger meets its stop adds no speed.
        assert ideal - 30 * 4.5 / 0.4 / 120 < ball.velocity.y < ideal


def test_lanes_multiply_bumpers_kick_and_targets_bring_a_second_ball(start):
    game, player = start("pinball")
    (ball,) = game.objects("ball")
    for lane in game.objects("lane"):
        player.put(ball, (*lane.position[:2], 0))
    assert (player.reads("score"), player.reads("banner")) == (str(3 * 50 + 2 * 500), "Points x2")
    player.put(ball, (0.2, 9.2, 0), (0, 3, 0), steps=10)
    assert (player.reads("score"), ball.velocity.y < -9) == (str(1150 + 2 * 100), True)
    targets = game.objects("target")
    for target in targets:
        x, y, _ = target.position
        player.put(ball, (x * 0.8, y - 0.3, 0), (x * 3, 4, 0), steps=10)
    assert (len(game.objects("ball")), [target.enabled for target in targets]) == (2, [False] * 4)
    assert {"coin", "bumper", "knock", "bonus"} <= set(player.heard())


def test_pinball_saves_each_ball_once_ends_and_restarts_with_the_best_score(start):
    game, player = start("pinball")
    player.put(game.objects("ball")[0], (0.2, 14.6, 0))
    banners = []
    while balls := game.objects("ball"):
        player.put(balls[0], (0, -0.9, 0))
        banners.append(player.reads("banner").split("\n")[0])
    assert banners == ["Ball saved", "Ball 2", "Ball saved", "Ball 3", "Ball saved", "A new best!"]
    player.hold("r")
    assert (player.reads("score"), player.reads("status")) == ("0", "Ball 1 of 3\nPoints x1\nBest 50")
    assert len(game.objects("ball")) == 1


def test_the_hero_returns_to_a_checkpoint_until_the_lives_are_gone_and_then_restarts(start):
    game, player = start("platformer")
    hero = game.object("hero")
    player.put(hero, game.object("coin").position)
    player.put(hero, game.object("checkpoint").position)
    player.put(hero, game.object("slime-2").position)
    assert (hero.position.x, player.reads("score")) == (near(42.5), "Score 150\nCoins 1 of 19\nLives 4")
    assert player.heard() == ["coin", "bonus", "lose"]
    for _ in range(4):
        player.put(hero, (50, -20, 0))
    assert (player.reads("banner"), game.paused) == ("Game over! 150 points\nBest 150. R plays again.", True)
    player.hold("r")
    assert (game.object("hero").position.x, game.paused) == (0, False)
    assert player.reads("score") == "Score 0\nCoins 0 of 19\nLives 5"


def test_a_held_jump_is_higher_than_a_tap(start):
    game, player = start("platformer")
    hero = game.object("hero")
    player.hold("space", 24, then=0)
    assert hero.position.y - 0.6 == near(12**2 / (2 * 30), 0.12)
    game.step(40)
    player.hold("space", 2, then=11)
    assert 0.5 < hero.position.y - 0.6 < 1.2


def test_the_putt_goes_towards_the_pointer_even_off_the_course(start):
    game, player = start("minigolf")
    ball = game.object("ball")
    for point in ((-3, 0.15, 2.5), (-6, 0, -4)):
        player.put(ball, (-6, 0.16, 2.5))
        game.input.feed_tables([{"mouse": game.simulation.app[Cameras].view().pixel_of(point, game.input.screen)}])
        player.hold("mouse_left", 45)
        assert ball.velocity == near((5.5, 0, 0) if point[0] > -6 else (0, 0, -5.5), 0.1)


@pytest.mark.parametrize(("speed", "drops"), [(1.5, True), (2.5, True), (8, False)])
def test_a_firm_putt_drops_and_a_wild_one_runs_over_the_cup(start, speed, drops):
    game, player = start("minigolf")
    player.put(game.object("ball"), (2.2, 0.16, -2.5), (-speed, 0, 0), steps=60 if drops else 15)
    assert (game.state["holed"], game.object("ball").position.y < 0) == (drops, drops)


def test_sand_stops_the_ball_sooner_than_the_green(start):
    game, player = start("minigolf")
    ball = game.object("ball")
    player.put(ball, (2.8, 0.16, 0.4), (2, 0, 0), steps=40)
    in_sand = ball.position.x - 2.8
    player.put(ball, (2.8, 0.16, 2), (2, 0, 0), steps=100)
    assert in_sand < 0.35 < 1.1 < ball.position.x - 2.8


def test_lost_balls_cost_strokes_up_to_the_limit_and_a_restart_clears_the_card(start):
    game, player = start("minigolf")
    ball = game.object("ball")
    player.put(ball, (-3, -0.5, -3), steps=40)
    assert (ball.position, game.state["card"], player.heard()) == (near((-6, 0.16, 2.5), 0.01), [1], ["splash"])
    for _ in range(8):
        player.put(ball, (-3, -1, -3))
    assert (player.reads("round/banner"), game.state["card"]) == ("Out of strokes\nSpace: next hole", [8])
    player.hold("space")
    assert (player.reads("round/hole"), player.reads("round/strokes")) == ("Hole 2 of 3\nPar 3", "Strokes 0\nTotal 8")
    player.hold("r")
    assert (player.reads("round/hole"), player.reads("round/strokes")) == ("Hole 1 of 3\nPar 3", "Strokes 0\nTotal 0")


def test_every_sound_is_a_wav_that_can_be_heard():
    files = sorted((DEMOS.parent / "sounds").glob("*.wav"))
    assert files
    for file in files:
        with wave.open(str(file)) as sound:
            samples = memoryview(sound.readframes(sound.getnframes())).cast("h")
        assert 3000 < max(samples) < 32767, file.name

"""Plays each game with a simple bot, and writes what it pressed: python tests/games/make_inputs.py [NAME ...]"""

import json
import math
import sys
from pathlib import Path

import jostle
from jostle.runtime.cli.commands import DEMOS
from jostle.systems.features.cameras.system import Cameras

INPUTS = Path(__file__).with_name("inputs")


class Hands:
    """Presses keys in a game, and remembers them."""

    def __init__(self, game):
        self.game, self.events, self._held = game, [], set()

    def send(self, **event):
        self.events.append({"step": self.game.steps + 1, **event})
        self.game.input.feed_tables(self.events[-1:])

    def hold(self, *keys, steps=1, until=None):
        """Holds just these keys, for some steps or until something is true."""
        for key in sorted(self._held ^ set(keys)):
            self.send(**{"press" if key in keys else "release": key})
        self._held = set(keys)
        if until is None:
            return self.game.step(steps)
        for _ in range(600):
            self.game.step()
            if until():
                return None
        raise RuntimeError(f"The bot is stuck, at step {self.game.steps}, holding {keys}.")


def pinball(hands):
    """Flaps blindly, then only launches. That ends the game wherever the ball goes."""
    for turn in range(26):
        hands.hold("space", steps=80 - 10 * (turn % 4))
        for _ in range(4):
            hands.hold(*("left", "right") if turn < 4 else (), steps=20)
            hands.hold(steps=40)


def platformer(hands):
    game, hero = hands.game, hands.game.object("hero")

    def run_to(x, *keys):
        hands.hold("right", *keys, until=lambda: hero.position.x >= x)

    def leap(start, end):
        """Takes off at one X, and stops steering at another."""
        run_to(start)
        run_to(end, "space")
        hands.hold("space", until=lambda: hero.is_grounded)
        hands.hold(steps=12)

    def wait_for(id, axis, low=-math.inf, high=math.inf):
        hands.hold(until=lambda: low < game.object(id).position[axis] < high)

    def stomp(id, reach):
        """Hops on the spot as the slime comes under."""
        slime = game.object(id)
        wait_for(id, 0, low=hero.position.x + reach + 0.5)
        wait_for(id, 0, high=hero.position.x + reach)
        hands.hold("space", until=lambda: not slime.is_valid)
        hands.hold(until=lambda: hero.is_grounded)

    leap(9.2, 12.8)
    wait_for("slime", 0, low=18.3)
    run_to(14.8)
    stomp("slime", 1.8)
    leap(19.6, 24)
    leap(27.6, 31.2)
    leap(35.8, 40.2)
    run_to(43.8)
    wait_for("ferry", 0, low=50)
    wait_for("ferry", 0, high=47.7)
    leap(44.2, 47.2)
    wait_for("ferry", 0, low=53.6)
    leap(54, 57.5)
    run_to(59.3)
    wait_for("elevator", 1, low=5)
    wait_for("elevator", 1, high=2.7)
    leap(59.8, 62.3)
    wait_for("elevator", 1, low=7.8)
    leap(63, 66)
    run_to(73)
    run_to(80, "down")
    run_to(82.5)
    hands.hold(steps=90)
    leap(82.8, 85.5)
    wait_for("slime-2", 0, low=92.3)
    run_to(88.8)
    stomp("slime-2", 1.8)
    run_to(99)
    hands.hold(until=lambda: hero.is_grounded)
    leap(101.6, 106)
    swing = game.object("swing")
    while not (swing.position.x < 113.3 and swing.velocity.x < 0 and hero.position.x > 108):
        hands.hold(*("right",) if hero.position.x < 108.8 else (), steps=4)
    leap(109.4, 112.8)
    wait_for("swing", 0, low=116.7)
    leap(117.6, 121.5)
    wait_for("slime-3", 0, low=127.3)
    run_to(123.6)
    stomp("slime-3", 2.2)
    run_to(130.5)
    hands.hold(steps=30)


def minigolf(hands):
    """Each putt aims at a place on the green, which makes up for small changes in where the ball lies."""
    game = hands.game

    def putt(place, beyond=0.0):
        """Just hard enough to go `beyond` metres past the place, on the level."""
        ball, view = game.object("ball"), game.simulation.app[Cameras].view()
        wanted = math.dist(ball.position, place) + beyond
        steps = next(steps for steps in range(1, 91) if run_of(11 * steps / 90) >= wanted)
        hands.send(mouse=[round(part) for part in view.pixel_of(place, game.input.screen)])
        hands.hold("mouse_left", steps=steps)
        hands.hold(steps=60)
        hands.hold(until=lambda: math.hypot(*ball.velocity) < 0.01)
        hands.hold(steps=30)

    def run_of(speed, friction=0.12 * 9.81, damping=0.3):
        return (speed - friction / damping * math.log1p(speed * damping / friction)) / damping

    holes = [
        (0, [((5.1, 0, 2.3), 6)], (1.5, 0, -2.5)),
        (45, [((0, 0.5, 0), 8.5)], (6.5, 0.5, -1.5)),
        (0, [((-4.5, 0, 1.75), 0), ((3, 0, 1.75), 3)], (5.5, -0.3, -1.5)),
    ]
    for steps_to_wait, approach, cup in holes:
        hands.hold(steps=steps_to_wait)
        for place, beyond in approach:
            putt(place, beyond)
        while not game.state["holed"]:
            putt(cup, 0.5)
        # Spare putts, for a run in which the ball stops beside the cup.
        for steps in (24, 18):
            hands.hold("mouse_left", steps=steps)
            hands.hold(steps=150)
        hands.hold("space")
        hands.hold()


def caverns(hands):
    game = hands.game

    def hero():
        return game.object("hero")

    def toward(x):
        gap = x - hero().position.x - 0.06 * hero().character_velocity[0]
        return ["right"] * (gap > 0.15) + ["left"] * (gap < -0.15)

    def steer(x, *keys, until):
        for _ in range(600):
            hands.hold(*toward(x() if callable(x) else x), *keys)
            if game.state["run"]["falls"]:
                break
            if until():
                return
        raise RuntimeError(f"The bot fell or is stuck at {hero().position}, at step {game.steps}.")

    def walk(x):
        steer(x, until=lambda: abs(hero().position.x - x) < 0.2 and hero().is_grounded)

    def leap(*places):
        for x in places:
            hands.hold(*toward(x() if callable(x) else x))
            steer(x, "space", until=lambda: hero().is_grounded)

    def nearest(tag):
        return min(game.objects(tag), key=lambda thing: math.dist(thing.position, hero().position))

    def stomp(creature, land):
        steer(lambda: creature.position.x, "space", until=lambda: creature.get("collider", "visual_only"))
        if land:
            steer(land, "space", until=lambda: hero().is_grounded)

    def hunt(tag, land):
        creature = nearest(tag)
        steer(lambda: creature.position.x, until=lambda: abs(creature.position.x - hero().position.x) < 3)
        stomp(creature, land)

    def jump_beetle(land):
        beetle = nearest("beetle")
        steer(land, until=lambda: beetle.position.x - hero().position.x < 2.2)
        leap(land)

    def board():
        walk(63.5)
        return nearest("lift")

    def climb(height):
        hands.hold("up", until=lambda: hero().position.y > height)

    def leave():
        hands.hold("right", until=lambda: hero().position.x > nearest("door").position.x - 0.5)
        hands.hold(steps=70)

    hands.hold(steps=30)
    hands.hold("enter")
    walk(19)
    leap(23)
    walk(32)
    hunt("slime", 41)
    walk(42.5)
    leap(46.5)
    hunt("slime", 53)
    walk(54.5)
    climb(13.4)
    board()
    hands.hold(until=lambda: hero().position.x > 74)
    leap(78.5)
    walk(83.5)
    hands.hold("down", until=lambda: hero().position.y < 4)
    walk(96.5)
    steer(99.5, until=lambda: hero().character_velocity[1] > 20)
    steer(105, until=lambda: hero().is_grounded)
    steer(113, until=lambda: hero().position.x > 112)
    walk(119.7)
    stomp(nearest("bat"), 128)
    steer(134.5, until=lambda: hero().character_velocity[1] > 20)
    steer(136.3, until=lambda: hero().is_grounded)
    hunt("slime", 142)
    leave()

    jump_beetle(17)
    walk(18.5)
    leap(22, 26, 30.5)
    walk(34.7)
    first, second = sorted(game.objects("bat"), key=lambda bat: bat.position.x)
    stomp(first, None)
    stomp(second, 48.5)
    jump_beetle(59)
    lift = board()
    hands.hold(until=lambda: hero().position.x > 66)
    leap(69, lambda: lift.position.x)
    hands.hold(until=lambda: hero().position.x > 74)
    leap(76.5)
    walk(77.7)
    for ladder in (81.5, 85.5):
        steer(ladder, "space", until=lambda x=ladder: hero().position.x > x - 0.3)
        climb(7.5)
    leap(90)
    walk(99.5)
    leap(102.5)
    walk(103.6)
    leap(107.5)
    climb(14.4)
    hunt("slime", 102)
    steer(100.5, until=lambda: hero().character_velocity[1] > 20)
    steer(97.5, until=lambda: hero().is_grounded)
    walk(98.6)
    leap(102)
    walk(103.6)
    leap(106.6, 103)
    hands.hold()
    steer(99.5, "space", until=lambda: hero().position.x < 99.8)
    climb(35.4)
    leave()
    hands.hold(steps=60)
    hands.hold("right")
    hands.hold()


if __name__ == "__main__":
    for bot in (pinball, platformer, minigolf, caverns):
        if bot.__name__ in (sys.argv[1:] or [bot.__name__]):
            with jostle.Game.load(DEMOS / f"{bot.__name__}.toml", keep_saves=False) as game:
                bot(hands := Hands(game))
                print(bot.__name__, game.steps, "steps:", *game.journal.log)
            lines = ",\n".join(map(json.dumps, hands.events))
            (INPUTS / f"{bot.__name__}.json").write_text(f"[\n{lines}\n]\n")

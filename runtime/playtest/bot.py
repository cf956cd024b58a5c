"""Plays as a restless person might: it holds and combines keys, moves the mouse, and works the menus."""

import random
from collections.abc import Iterator
from typing import Any

from jostle.runtime.api.game import Game, UsableControl
from jostle.systems.features.input.state import KEYS

Entry = dict[str, Any]
_MENU_KEYS = ("up", "down", "left", "right", "tab", "enter")
_TEXTS = ("Ada", "0", "-1", "3.5", " ", "%s %", "\"'\\", "Zoë 山", "x" * 40)
_DISRUPTIVE = 0.15
"""How much less often it presses a key, each time that this has paused the game or changed its scene."""


class Bot:
    """Its seed gives it habits, so that some runs go far in one direction and others mash every key."""

    def __init__(self, seed: int) -> None:
        self._random = chance = random.Random(seed)
        self._pace, self._hold = chance.choice((0.1, 0.2, 0.4)), chance.choice((0.15, 0.5, 1.5))
        """Mean seconds between presses, and of one."""
        self._weights: dict[str, float] = {}
        self._avoided: set[str] = set()
        self._asked: set[str] = set()
        """The keys that scripts have asked about, since a game need not declare actions."""
        self._last_name = self._last_control = ""

    def begin(self, game: Game) -> None:
        self._game, self._held = game, dict[str, int]()
        self._mouse_input, self._mouse = self._use_mouse(), (game.input.screen[0] / 2, game.input.screen[1] / 2)
        self._scene, self._paused = game.simulation, game.paused

    def avoid_last_action(self) -> None:
        """The game has quit, so it will not do the same again."""
        self._avoided.add(self._last_control or self._last_name)

    def act(self) -> list[Entry]:
        """Its input for the next step."""
        game = self._game
        if (game.simulation is not self._scene or game.paused > self._paused) and self._last_name in self._weights:
            self._weights[self._last_name] *= _DISRUPTIVE
        self._scene, self._paused = game.simulation, game.paused
        self._asked |= game.input.asked.intersection(KEYS)
        entries = [{"release": key} for key, until in self._held.items() if until <= game.steps]
        entries += self._press()
        for entry in entries:
            self._held.pop(entry.get("release", ""), None)
        return [{"step": game.steps + 1, **entry} for entry in (*entries, *next(self._mouse_input))]

    def _steps(self, mean_seconds: float) -> int:
        return 1 + int(self._random.expovariate(1 / mean_seconds) * self._game.physics.rate)

    def _press(self) -> list[Entry]:
        game, chance = self._game, self._random
        if chance.random() * self._pace * game.physics.rate > 1:
            return []
        in_menu = bool(self._controls())
        names = sorted({*game.input.actions, *self._asked, *_MENU_KEYS * in_menu} - self._avoided)
        names = [name for name in names if game.input.keys_of(name)]
        if not names:
            return []
        for name in names:
            self._weights.setdefault(name, chance.expovariate(1) ** 2 + 0.05)
        # While paused, the key that it has learnt to leave alone is the way out.
        name = chance.choices(names, None if game.paused else [self._weights[name] + 1e-3 for name in names])[0]
        key = chance.choice(game.input.keys_of(name))
        if key in self._held:
            return []
        self._last_name, self._last_control = name, ""
        self._held[key] = game.steps + self._steps(0.05 if chance.random() < 0.3 else self._hold)
        half_way = "_stick_" in key and chance.random() < 0.3
        return [{"press": key, "strength": round(chance.random(), 2)} if half_way else {"press": key}]

    def _controls(self) -> list[UsableControl]:
        return [control for control in self._game.controls() if control.object.id not in self._avoided]

    def _use_mouse(self) -> Iterator[list[Entry]]:
        game, chance = self._game, self._random
        while True:
            yield from ([] for _ in range(self._steps(2 * self._pace)))
            if (controls := self._controls()) and chance.random() < 0.8:
                yield from self._work(chance.choice(controls))
            elif game.input.captured:
                look = [round(chance.gauss(0, 12), 1), round(chance.gauss(0, 2), 1)]
                yield from ([{"look": look}] for _ in range(self._steps(0.3)))
            else:
                yield from self._move_within((0, 0, *game.input.screen))
                if chance.random() < 0.1:
                    yield [{"scroll": chance.choice((-1, 1))}]

    def _move_within(self, rect: tuple[float, float, float, float]) -> Iterator[list[Entry]]:
        (x, y), steps = self._mouse, min(self._steps(0.1), 20)
        self._mouse = to_x, to_y = (
            rect[0] + rect[2] * self._random.uniform(0.02, 0.98),
            rect[1] + rect[3] * self._random.uniform(0.02, 0.98),
        )
        for share in (step / steps for step in range(1, steps + 1)):
            yield [{"mouse": [round(x + (to_x - x) * share, 1), round(y + (to_y - y) * share, 1)]}]

    def _work(self, control: UsableControl) -> Iterator[list[Entry]]:
        yield from self._move_within(control.rect)
        yield [{"press": "mouse_left"}]
        yield from self._move_within(control.rect) if control.kind == "slider" else ([],)
        self._last_name, self._last_control = "", control.object.id
        yield [{"release": "mouse_left"}]
        if control.kind == "text_input":
            yield [{"text": self._random.choice(_TEXTS)}]
            key = self._random.choice(("enter", "backspace"))
            yield from ([{"press": key}], [{"release": key}])

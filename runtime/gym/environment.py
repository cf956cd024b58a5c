"""A game behind Gymnasium's interface."""

import inspect
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from jostle.components import JostleError, WindowSettings
from jostle.components.schema.field_types import NAME, Choice, Integer, ListOf, Maybe, read_within, show, suggest
from jostle.runtime.api.features import check_takes_game
from jostle.runtime.api.game import Game
from jostle.runtime.window.capture import video_size
from jostle.systems.base.journal import Journal

Observation = NDArray[Any]
_COUNT = Integer(1, 1e15)
_SEEDS = 10**15
_LARGEST = float(np.finfo(np.float32).max)


def _tell(kind: str, text: str) -> None:
    if kind != "log":
        warnings.warn(text, stacklevel=1)


class JostleEnv(gymnasium.Env[Observation, ArrayLike]):
    """Each bit of an action holds one of `actions` down. `observe`, `reward` and `done` take the `Game`."""

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 60}  # noqa: RUF012

    def __init__(
        self,
        path: str | Path,
        actions: Sequence[str],
        observe: Callable[[Game], ArrayLike] | Literal["pixels"] = "pixels",
        reward: Callable[[Game], float] = lambda game: 0.0,
        done: Callable[[Game], bool] = lambda game: False,
        frame_skip: int = 1,
        *,
        max_steps: int | None = None,
        size: tuple[int, int] = (84, 84),
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        """`size` is that of a "pixels" observation. The other options are those of `Game.load`."""
        size = read_within(WindowSettings.fields["size"].kind, size, "size")
        self._observer = (lambda game: game.pixels(size)) if observe == "pixels" else observe
        for name, function in (('observe, unless it is "pixels",', self._observer), ("reward", reward), ("done", done)):
            check_takes_game(name, function)
        names = read_within(ListOf(NAME, 1), actions, "actions")
        self._reward, self._done = reward, done
        self._frame_skip = read_within(_COUNT, frame_skip, "frame_skip")
        self._max_steps = read_within(Maybe(_COUNT), max_steps, "max_steps")
        self.render_mode = read_within(Maybe(Choice("rgb_array")), render_mode, "render_mode")
        if fixed := sorted(options.keys() & {"keep_saves", "replay", "seed"}):
            raise JostleError(f"JostleEnv takes no {fixed[0]}: reset(seed=) starts each run, with no saves. Remove it.")
        known = [name for each in (JostleEnv, Game) for name in inspect.signature(each).parameters]
        if unknown := sorted(options.keys() - known):
            raise JostleError(f'JostleEnv has no option "{unknown[0]}". {suggest(unknown[0], known)}')
        if "journal" not in options:
            options["journal"] = Journal()
            options["journal"].listener = _tell
        self.game = Game.load(path, keep_saves=False, **options)
        self._scene, self._held, self._steps = self.game.simulation.scene, set[str](), 0
        try:
            self._keys = [self.game.input.key_for(name) for name in names]
            self._box = (
                spaces.Box(0, 255, (size[1], size[0], 3), np.uint8)
                if observe == "pixels"
                else spaces.Box(-_LARGEST, _LARGEST, self._numbers(np.float32).shape, np.float32)
            )
        except BaseException:
            self.game.close()
            raise
        self.observation_space, self.action_space = self._box, spaces.MultiBinary(len(names))
        self.metadata = {**self.metadata, "render_fps": self.game.physics.rate / self._frame_skip}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        if self.game.simulation.scene is not self._scene:
            self.game.change_scene(self._scene)
        self.game.restart(seed=int(self.np_random.integers(_SEEDS)) if seed is None else seed % _SEEDS)
        self._held, self._steps = set(), 0
        return self._observation(), {}

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        game, bits = self.game, np.asarray(action, object)
        if bits.shape != (len(self._keys),) or any(bit not in (0, 1) for bit in bits):
            raise JostleError(f"An action is a list of {len(self._keys)}, each 0 or 1, but got {show(action)}.")
        held = {key for key, bit in zip(self._keys, bits, strict=True) if bit}
        for key in sorted(held ^ self._held):
            (game.input.press if key in held else game.input.release)(key)
        self._held, self._steps, total = held, self._steps + 1, 0.0
        for _ in range(self._frame_skip):
            game.step()
            reward = self._reward(game)
            try:
                total += float(reward)
            except (TypeError, ValueError):
                raise JostleError(f"reward must return a number, but gave {show(reward)}.") from None
            if ended := game.finished or bool(self._done(game)):
                break
        return self._observation(), total, ended, self._max_steps is not None and self._steps >= self._max_steps, {}

    def render(self) -> Any:
        return self.game.pixels(video_size(self.game.input.screen)) if self.render_mode else None

    def close(self) -> None:
        self.game.close()

    def _numbers(self, dtype: Any) -> Observation:
        seen = self._observer(self.game)
        try:
            numbers: Observation = np.array(seen, dtype, ndmin=1)
            if np.isfinite(numbers).all():
                return numbers
        except (TypeError, ValueError):
            pass
        raise JostleError(f"observe must return finite numbers, as a list or an array, but gave {show(seen)}.")

    def _observation(self) -> Observation:
        numbers = self._numbers(self._box.dtype)
        if numbers.shape != self._box.shape:
            raise JostleError(f"observe gave the shape {self._box.shape}, and now {numbers.shape}. Pad it to one size.")
        return numbers

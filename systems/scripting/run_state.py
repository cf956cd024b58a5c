"""What scripts reach of the run, which outlives a scene."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple


class SceneControl:
    """What scripts may ask of the game above the scene. A change happens when the step ends."""

    def load_scene(self, path: str) -> None: ...
    def restart(self) -> None: ...
    def quit(self) -> None: ...
    def read_data(self, path: str) -> Any: ...


@dataclass
class GameState:
    """What each scene's Lua starts from."""

    seed: int
    values: dict[Any, Any] = field(default_factory=dict)
    """`game.state`, between one scene and the next."""


class Callbacks(NamedTuple):
    """Those that a feature calls in scripts, so that a misspelt one is warned of."""

    names: tuple[str, ...]

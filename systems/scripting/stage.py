"""Everything that a script can reach."""

from dataclasses import dataclass, field
from typing import Any

from jostle.systems.physics.system import Physics
from jostle.systems.world.app import App
from jostle.systems.world.spawning import Spawner


class SceneControl:
    """What scripts may ask of the game above the scene. It happens when the step ends."""

    def load_scene(self, path: str) -> None: ...
    def restart(self) -> None: ...
    def quit(self) -> None: ...


@dataclass
class GameState:
    """What each scene's Lua starts from."""

    seed: int
    values: dict[Any, Any] = field(default_factory=dict)
    """`game.state`, between one scene and the next."""


@dataclass
class Stage:
    scene_file: str
    physics: Physics
    spawner: Spawner
    app: App

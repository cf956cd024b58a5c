"""Everything that a script can reach."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from jostle.systems.base.output import Output
from jostle.systems.features.input.state import Input
from jostle.systems.features.saves.saves import Saves
from jostle.systems.physics.own_gravity import OwnGravity
from jostle.systems.physics.system import Physics
from jostle.systems.world.app import App
from jostle.systems.world.spawning import Spawner


class Director(Protocol):
    """The game above the scene. What is asked of it happens when the step ends."""

    def load_scene(self, path: str) -> None: ...
    def restart(self) -> None: ...
    def quit(self) -> None: ...


@dataclass
class Session:
    """What outlives a scene."""

    director: Director
    seed: int
    saves: Saves
    input: Input = field(default_factory=Input)
    output: Output = field(default_factory=Output)
    state: dict[Any, Any] = field(default_factory=dict)
    """`game.state`, between one scene's Lua and the next."""


@dataclass
class Stage:
    session: Session
    scene_file: str
    core: Physics
    spawner: Spawner
    own_gravity: OwnGravity
    app: App

"""The extension point of rendering: a feature subclasses `RenderPlugin`, and names the class in a `Drawing`."""

from collections.abc import Iterable
from typing import ClassVar

from jostle.components.spatial import Pose
from jostle.systems.rendering.instances import Instance
from jostle.systems.rendering.interpolation import Interpolator
from jostle.systems.world.app import App


class RenderPlugin:
    """One is made for each scene that is drawn. It only reads the game. The defaults draw nothing."""

    keys: ClassVar[tuple[str, ...]] = ()
    """Its components. The hooks that take a node are called for objects with one, whenever they change."""
    dynamic: ClassVar[bool] = False
    """Whether those objects and their children are coloured as dynamic bodies are."""

    def __init__(self, app: App, interpolator: Interpolator) -> None:
        self.app, self.interpolator = app, interpolator

    def extra_instances(self) -> Iterable[tuple[Pose, Instance]]:
        """For this frame only, with their poses in the world."""
        return ()

"""The extension point of rendering: a feature subclasses `RenderPlugin`, and names the class in a `Drawing`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, ClassVar

from jostle.components.spatial import Pose, Vec
from jostle.systems.base.viewpoint import View
from jostle.systems.rendering.debug_context import ViewFunctions
from jostle.systems.rendering.draw_list import DrawList
from jostle.systems.rendering.instances import Floats, Instance
from jostle.systems.rendering.interpolation import Interpolator
from jostle.systems.rendering.quads import Quads
from jostle.systems.world.app import App
from jostle.systems.world.node import Node

if TYPE_CHECKING:
    from jostle.systems.rendering.passes import PassContext, Stage


class RenderPlugin:
    """One is made for each scene that is drawn. It only reads the game. The defaults draw nothing."""

    keys: ClassVar[tuple[str, ...]] = ()
    """Its components. The hooks that take a node are called for objects with one, whenever they change."""
    dynamic: ClassVar[bool] = False
    """Whether those objects and their children are coloured as dynamic bodies are."""
    color: ClassVar[Vec | None] = None
    """Of their shapes, where they have no material."""
    overrides: ClassVar[bool] = False
    """Whether its `instances` are drawn in place of another plugin's too, such as a character's capsule."""

    def __init__(self, app: App, interpolator: Interpolator) -> None:
        self.app, self.interpolator = app, interpolator

    def instances(self, node: Node) -> list[Instance] | None:
        """Drawn in place of the object's shape, unless this is None."""
        return None

    def adjust(self, node: Node, instance: Instance, previous: Floats | None) -> Instance:
        """`previous` is the `params` that the object was drawn with until now."""
        return instance

    def begin_frame(self) -> None:
        """Called once a frame, after changed objects are rebuilt and poses are interpolated."""

    def extra_instances(self) -> Iterable[tuple[Pose, Instance]]:
        """For this frame only, with their poses in the world."""
        return ()

    def quads(self, view: View, size: tuple[int, int]) -> Iterable[Quads]:
        """Sprites or tiles, for this frame only. `size` is the picture's, in pixels."""
        return ()

    def draw_pass(self, stage: "Stage", context: "PassContext") -> None:
        """Makes its own OpenGL calls. It is called at each stage, in order."""

    def draw_overlay(self, draw: DrawList) -> None:
        """Adds lines, boxes and text to the frame."""

    def unclaimed_texts(self, nodes: list[Node]) -> list[Node]:
        """Of these objects with `text`, the ones whose text it does not draw itself."""
        return nodes

    def draw_interface(self, draw: DrawList) -> None:
        """Adds to the frame, over the debug views and the game's text."""

    def close(self) -> None:
        """Called when the scene is no longer drawn."""

    def debug_views(self) -> ViewFunctions:
        """What it draws in each view, by name: its feature's own, or a built-in one."""
        return {}

"""Follows a game from one simulation to the next, and composes its frames."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from jostle.systems.rendering.annotations import sketch_marks, sketch_texts
from jostle.systems.rendering.renderer import Frame
from jostle.systems.rendering.sketch import Sketch
from jostle.systems.rendering.stage import Stage
from jostle.systems.viewpoint import View

if TYPE_CHECKING:
    from jostle.runtime.game import Game


class Viewer:
    def __init__(self, game: "Game", views: Iterable[str]) -> None:
        self.game, self.views = game, set(views)
        self.simulation = game.simulation
        self.stage = Stage(self.simulation.world)

    def observe(self) -> None:
        if self.game.simulation is not self.simulation:
            self.stage.close()
            self.simulation = self.game.simulation
            self.stage = Stage(self.simulation.world)

    def frame(self, screen: tuple[float, float], fraction: float = 1.0, view: View | None = None) -> Frame:
        self.observe()
        simulation, stage = self.simulation, self.stage
        stage.advance(fraction)
        sketch = Sketch(view or simulation.cameras.view(fraction), screen)
        sketch_marks(sketch, simulation.output.marks)
        sketch_texts(sketch, stage)
        background = simulation.scene.window.background
        wheels = getattr(simulation.vehicles, "wheels", list)()
        skins = getattr(simulation.soft_bodies, "surfaces", list)()
        return Frame(stage, sketch, wheels, skins, background)

    def close(self) -> None:
        self.stage.close()

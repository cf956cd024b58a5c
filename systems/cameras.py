import esper

from jostle.components.spatial import Vec
from jostle.systems.core import Core
from jostle.systems.input import Input


class Cameras(esper.Processor):
    def __init__(self, core: Core, input: Input) -> None:
        self._core, self._input = core, input

    def process(self, dt: float) -> None:
        pass

    def mouse_ray(self) -> tuple[Vec, Vec]:
        return (0.0, 0.0, 0.0), (0.0, 0.0, -1.0)

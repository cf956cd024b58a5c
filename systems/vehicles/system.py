import esper

from jostle.systems.core import Core


class Vehicles(esper.Processor):
    def __init__(self, core: Core) -> None:
        self._core = core

    def process(self, dt: float) -> None:
        pass

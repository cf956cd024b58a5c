import esper

from jostle.systems.core import Core


class SoftBodies(esper.Processor):
    def __init__(self, core: Core) -> None:
        self._core = core

    def process(self, dt: float) -> None:
        pass

import esper

from jostle.systems.core import Core


class Joints(esper.Processor):
    def __init__(self, core: Core) -> None:
        self._core = core

    def process(self, dt: float) -> None:
        pass

    def find_broken(self, dt: float) -> list:
        return []

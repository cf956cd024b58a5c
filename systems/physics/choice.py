"""Which engine steps a game."""

from importlib import import_module
from importlib.util import find_spec

from jostle.systems.physics.seam import Engine


def engine_class(name: str) -> type[Engine]:
    module = f"jostle.systems.physics.{name}.engine"
    if name == "auto" or not find_spec(module.rpartition(".")[0]) or not find_spec(module):
        name, module = "rapier", "jostle.systems.physics.rapier.engine"
    found: type[Engine] = getattr(import_module(module), f"{name.title()}Engine")
    return found

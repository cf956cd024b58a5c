"""Which engine steps a game."""

from jostle.systems.physics.seam import Engine


def engine_class(name: str) -> type[Engine]:
    from jostle.systems.physics.rapier.engine import RapierEngine

    return RapierEngine

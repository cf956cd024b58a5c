from typing import Annotated

from jostle.components.limits import MAX_PARTICLES
from jostle.components.schema.field_types import Integer
from jostle.systems.features.particles.system import Emitters
from jostle.systems.scripting.functions import Library
from jostle.systems.world.node import Node

particles = Library(section="Particles")


@particles
def emit(emitters: Emitters, node: Node, /, count: Annotated[int, Integer(0, MAX_PARTICLES)] | None = None) -> None:
    """Gives off particles from where it now is, even if it is not `emitting`. By default, its `burst` or 1."""
    emitters.emit(node, count)

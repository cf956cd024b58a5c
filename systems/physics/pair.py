from dataclasses import dataclass, field

from jostle.components.spatial import Vec
from jostle.systems.world.node import Node


@dataclass(slots=True, eq=False)
class Pair:
    a: Node
    b: Node
    trigger: bool
    point: Vec
    normal: Vec
    """From b towards a."""
    depth: float
    speed: float
    """How fast they closed along the normal."""
    sources: set[str] = field(default_factory=set)
    """Whatever says that they touch. The pair ends when the last one stops."""
    entered: bool = False
    """Whether its enter has been announced."""
    part: Node | None = None
    """Set where the pair is for `a` alone: the collider of its own that `b` met."""

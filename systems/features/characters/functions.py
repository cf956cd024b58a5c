from typing import Annotated

from jostle.components.body import VELOCITY
from jostle.components.spatial import Vec
from jostle.systems.features.characters.system import Characters
from jostle.systems.scripting.functions import Library
from jostle.systems.world.node import Node

character = Library(section="Characters and vehicles", query=True)


@character.using(property=True, query=True)
def get_character_velocity(characters: Characters, node: Node, /) -> Vec:
    """Relative to what it stands on."""
    return characters.velocity(node)


@character.using(property=True, query=False)
def set_character_velocity(characters: Characters, node: Node, /, velocity: Annotated[Vec, VELOCITY]) -> None:
    """Lasts until it is set again. Gravity is added to its Y."""
    characters.state_of(node).set_velocity(velocity)


@character.using(property=True, query=True)
def is_grounded(characters: Characters, node: Node, /) -> bool:
    """Whether it stands on ground that is not too steep."""
    return characters.state_of(node).ground is not None


@character.using(property=True, query=True)
def get_ground_normal(characters: Characters, node: Node, /) -> Vec | None:
    """Nil in the air."""
    ground = characters.state_of(node).ground
    return ground and ground.normal


@character.using(property=True, query=True)
def is_swimming(characters: Characters, node: Node, /) -> bool:
    """Whether water is carrying it."""
    return characters.state_of(node).swimming

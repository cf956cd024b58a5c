from typing import Annotated

from jostle.components.body import VELOCITY
from jostle.components.spatial import Vec
from jostle.systems.features.characters.system import Characters
from jostle.systems.scripting.functions import PRIVATE, Library
from jostle.systems.world.node import Node

character = Library(section="Characters and vehicles", query=True)
host = Library(PRIVATE, query=True)


@host
def character_rows(characters: Characters, /) -> tuple[bytes, bytes] | None:
    return characters.packed_rows()


@character.using(property=True, in_lua="local known = motions.velocity(self) if known then return known end $call")
def get_character_velocity(characters: Characters, node: Node, /) -> Vec:
    """Relative to what it stands on."""
    return characters.velocity(node)


@character.using(property=True, in_lua="if motions.set_velocity(self, $velocity) then return end $call")
def set_character_velocity(characters: Characters, node: Node, /, velocity: Annotated[Vec, VELOCITY]) -> None:
    """Lasts until it is set again. Gravity is added to its Y."""
    characters.state_of(node).set_velocity(velocity)


@character.using(property=True, in_lua="local on = motions.is_grounded(self) if on ~= nil then return on end $call")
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

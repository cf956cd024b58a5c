from typing import Annotated

from jostle.components import Vec3
from jostle.components.schema.field_types import NAME
from jostle.systems.features.models.system import Models
from jostle.systems.scripting.functions import Library
from jostle.systems.world.node import Node

method = Library(section="Animation")


@method
def get_node_position(models: Models, node: Node, /, name: Annotated[str, NAME]) -> Vec3:
    """Where a bone or other node of its model is now, in the world."""
    return Vec3(*models.node_position(node, name))

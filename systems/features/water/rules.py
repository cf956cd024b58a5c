from jostle.components import Cube, Water
from jostle.systems.geometry.forms import convex_form
from jostle.systems.geometry.placed import Bounds, Placed
from jostle.systems.physics.rules import PhysicsRules
from jostle.systems.world.node import Node


class WaterRules(PhysicsRules):
    key, replaces_collider = Water.key, True

    def bounds(self, node: Node) -> Bounds | None:
        water = node.get(Water)
        return Placed(convex_form(Cube(size=water.size), node.scale), node.pose).bounds() if water else None

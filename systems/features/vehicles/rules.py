from jostle.components import Vehicle
from jostle.systems.physics.rules import PhysicsRules
from jostle.systems.world.node import Node


class VehicleRules(PhysicsRules):
    key, motion, needs_3d = Vehicle.key, "dynamic", "vehicles"

    def mass(self, node: Node) -> float | None:
        return vehicle.chassis_mass if (vehicle := node.get(Vehicle)) else None

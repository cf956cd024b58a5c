from typing import Any

from jostle.components import Vehicle
from jostle.components.spatial import Quat
from jostle.systems.physics.backend import Capability
from jostle.systems.physics.rules import PhysicsRules
from jostle.systems.world.node import Node


class VehicleRules(PhysicsRules):
    key, motion, label = Vehicle.key, "dynamic", "vehicles"

    def mass(self, node: Node) -> float | None:
        return vehicle.chassis_mass if (vehicle := node.get(Vehicle)) else None

    def needs(self, component: Any, rotation: Quat | None) -> list[Capability]:
        return ["three dimensions"]

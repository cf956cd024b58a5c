"""What soft bodies and cloth are to physics."""

from collections.abc import Iterable

from jostle.components import Cloth, Collider, SoftBody
from jostle.components.spatial import Quat, Vec
from jostle.systems.features.soft_bodies.system import SoftBodies
from jostle.systems.physics.backend import Capability
from jostle.systems.physics.rules import Components, PhysicsRules
from jostle.systems.physics.solid import Part, Solid
from jostle.systems.world.node import Node


class ClothRules(PhysicsRules):
    key, replaces_collider, role, needs_3d = Cloth.key, True, "soft", "soft bodies"

    def __init__(self, bodies: SoftBodies) -> None:
        self._bodies = bodies

    def parts(self, node: Node, collider: Collider) -> tuple[Part, ...]:
        return self._bodies.parts_of(node, collider)

    def adjust(self, solid: Solid) -> None:
        solid.mass = self._bodies.mass_of(solid.node)

    def push(self, solid: Solid, linear: Vec, angular: Vec, *, instant: bool) -> None:
        if instant or (solid.node.active and not solid.node.world.paused):
            self._bodies.current(solid.node).push(linear, angular, instant=instant)

    def set_velocity(self, solid: Solid, linear: Vec | None, angular: Vec | None) -> None:
        self._bodies.current(solid.node).set_velocity(linear, angular)


class SoftBodyRules(ClothRules):
    key = SoftBody.key

    def applies(self, components: Components) -> bool:
        return components[self.key].enabled and "shape" in components

    def needs(self, component: SoftBody, rotation: Quat | None) -> Iterable[Capability]:
        return super().needs(component, rotation) if component.enabled else ()

"""Bodies, characters and vehicles."""

from jostle.components import Collider
from jostle.components.schema.field_types import suggest
from jostle.components.spatial import ZERO, Vec
from jostle.systems.scripting.bindings.base import Bindings
from jostle.systems.scripting.runtime import data, text


class BodyBindings(Bindings):
    def twist(self, entity: int, x: float, y: float, z: float) -> None:
        self.physics.motions.push(self.nodes[entity], ZERO, (x, y, z), instant=True)

    def is_awake(self, entity: int) -> bool:
        self.physics.solids.refresh()
        return bool(self.world.state.awake[self.nodes[entity].slot])

    def wake(self, entity: int) -> None:
        self.physics.motions.wake(self.nodes[entity])

    def stop_body(self, entity: int) -> None:
        if self.is_awake(entity):
            self.physics.motions.set_velocity(self.nodes[entity], ZERO, ZERO)

    def get_forces(self, entity: int) -> tuple[float, ...]:
        return tuple(self.world.state.force[self.nodes[entity].slot].tolist())

    def clear_forces(self, entity: int) -> None:
        self.physics.motions.clear_forces(self.nodes[entity])

    def mass_properties(self, entity: int) -> tuple[float, ...]:
        node = self.nodes[entity]
        solid = self.physics.solid_of(node)
        return (*solid.centre_of_mass(), *solid.mass.inertia) if solid else (*node.pose[:3], *ZERO)

    def solid_summary(self, entity: int) -> tuple[bytes, bytes, int, int, int] | None:
        solid = self.physics.solid_of(self.nodes[entity])
        if solid is None:
            return None
        return solid.role.encode(), solid.motion.encode(), solid.category, solid.mask, solid.parts[-1].shape_number

    def settle(self) -> None:
        self.physics.solids.refresh()

    def layers_of(self, *entities: int) -> tuple[bytes, ...]:
        return tuple(data((self.nodes[entity].get(Collider) or Collider).layer) for entity in entities)

    def layer_bit(self, layer: bytes) -> int:
        filters, name = self.physics.filters, text(layer)
        if not filters.bit(name):
            self.world.journal.warn(
                f'A ray asks for the group "{name}", but no collider has that layer. {suggest(name, filters.layers)}'
            )
        return filters.bit(name)

    def engine_name(self) -> bytes:
        return self.physics.dynamics.engine.name.encode()

    def get_gravity(self) -> Vec:
        return self.world.physics.gravity

    def set_gravity(self, x: float, y: float, z: float) -> None:
        self.world.physics.gravity = (x, y, z)

    def get_body_gravity(self, entity: int) -> Vec:
        return self.stage.own_gravity.of(self.nodes[entity])

    def set_body_gravity(self, entity: int, x: float, y: float, z: float) -> None:
        self.stage.own_gravity.set(self.nodes[entity], (x, y, z))

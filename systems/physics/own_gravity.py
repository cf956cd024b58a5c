"""Bodies that fall in a direction of their own, as `bullet3d.rigid_body.set_gravity` asks."""

from dataclasses import dataclass

import esper

from jostle.components import Body, JostleError
from jostle.components.spatial import ZERO, Vec
from jostle.systems.base import vectors
from jostle.systems.physics.system import Physics
from jostle.systems.world import access
from jostle.systems.world.node import Node


@dataclass(slots=True)
class _Pull:
    acceleration: Vec = ZERO


class OwnGravity(esper.Processor):
    """A multiple of the world's gravity becomes a gravity factor. Any other becomes a force each step."""

    def __init__(self, physics: Physics) -> None:
        self._physics = physics

    def of(self, node: Node) -> Vec:
        solid = self._physics.solid_of(node)
        if solid is None or solid.motion != "dynamic":
            return ZERO
        pull = node.get_state(_Pull) or _Pull()
        return vectors.add_scaled(pull.acceleration, self._physics.world.physics.gravity, solid.gravity_factor)

    def set(self, node: Node, gravity: Vec) -> None:
        if not self._physics.mass_of(node) or self._physics.solids.is_capsule(node):
            raise JostleError(f'"{node.id}" is not a dynamic body, so gravity does not act on it. Give it a body.')
        common = self._physics.world.physics.gravity
        factor = vectors.dot(gravity, common) / (vectors.dot(common, common) or 1)
        parallel = abs(factor) <= 1000 and vectors.length(vectors.add_scaled(gravity, common, -factor)) < 1e-9
        access.set_field(node, Body.key, "gravity_factor", factor if parallel else 0)
        node.drop_state(_Pull)
        if not parallel:
            node.set_state(_Pull(gravity))

    def process(self, dt: float) -> None:
        for node, pull in self._physics.world.each(_Pull):
            if (solid := self._physics.solids.get(node)) and solid.motion == "dynamic":
                self._physics.motions.push(node, vectors.scaled(pull.acceleration, solid.mass.mass), instant=False)

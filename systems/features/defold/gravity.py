"""The world's gravity, and a body's own."""

from dataclasses import dataclass

import numpy as np

from jostle.components import Body, JostleError
from jostle.components.spatial import ZERO, Vec
from jostle.systems.base import vectors
from jostle.systems.features.defold.settings import DISABLE_WORLD_GRAVITY, BulletSettings, simulated_mass
from jostle.systems.physics.system import Physics
from jostle.systems.scripting.functions import PRIVATE, Library
from jostle.systems.world import access
from jostle.systems.world.node import Node

private = Library(PRIVATE)


@dataclass(slots=True)
class OwnGravity:
    """A multiple of the world's gravity becomes the body's `gravity_factor`. Any other is a force."""

    acceleration: Vec = ZERO
    """What is applied as a force."""
    replaced_factor: float = 1.0


def apply_gravity(physics: Physics) -> None:
    supports, forces = physics.dynamics.supports, {}
    for node, own in physics.world.each(OwnGravity):
        if any(own.acceleration) and (solid := physics.solids.get(node)) and solid.motion == "dynamic":
            weight = vectors.scaled(own.acceleration, solid.mass.mass)
            if not solid.dynamic:
                physics.motions.push(node, weight, instant=False)
            elif not supports.resting[node.slot]:
                forces[node.slot] = (*vectors.times(weight, solid.freedom.moves), *ZERO)
    if forces:
        supports.bear(np.array(list(forces)), np.array(list(forces.values())))


@private
def get_body_gravity(physics: Physics, /, node: Node) -> Vec:
    solid = physics.solid_of(node)
    if solid is None or simulated_mass(physics, node) is None:
        return ZERO
    own = node.get_state(OwnGravity) or OwnGravity()
    return vectors.add_scaled(own.acceleration, physics.world.physics.gravity, solid.gravity_factor)


@private
def set_body_gravity(physics: Physics, /, node: Node, gravity: Vec) -> None:
    solid = physics.solid_of(node)
    if solid is None or simulated_mass(physics, node) is None:
        raise JostleError(f'"{node.id}" is not a dynamic body, so gravity does not act on it. Give it a body.')
    common = physics.world.physics.gravity
    factor = vectors.dot(gravity, common) / (vectors.dot(common, common) or 1)
    parallel = abs(factor) <= 1000 and vectors.length(vectors.add_scaled(gravity, common, -factor)) < 1e-9
    own = node.get_state(OwnGravity) or node.set_state(OwnGravity(ZERO, solid.gravity_factor))
    _give(physics, node, factor if parallel else 0)
    own.acceleration = ZERO if parallel else gravity


def _give(physics: Physics, node: Node, factor: float) -> None:
    access.set_field(node, Body.key, "gravity_factor", factor)
    physics.dynamics.supports.release(np.array([node.slot]))
    physics.motions.wake(node)


@private
def get_gravity(physics: Physics, /) -> Vec:
    return physics.world.physics.gravity


@private
def set_gravity(physics: Physics, /, gravity: Vec) -> None:
    shielded = {
        node: get_body_gravity(physics, node)
        for node, settings in physics.world.each(BulletSettings)
        if settings.flags & DISABLE_WORLD_GRAVITY and simulated_mass(physics, node)
    }
    changed, physics.world.physics.gravity = physics.world.physics.gravity != gravity, gravity
    for node, own in list(physics.world.each(OwnGravity)):
        if node not in shielded:
            node.drop_state(OwnGravity)
            if node.get(Body):
                _give(physics, node, own.replaced_factor)
    for node, kept in shielded.items() if changed else ():
        set_body_gravity(physics, node, kept)

"""What bullet3d_objects.lua and go.lua ask of bodies."""

from dataclasses import dataclass

from jostle.components import Body, Collider, JostleError
from jostle.components.schema.field_types import suggest
from jostle.components.spatial import ZERO, Quat, Vec
from jostle.systems.base import vectors
from jostle.systems.physics.system import Physics
from jostle.systems.scripting.api.bodies import is_awake
from jostle.systems.scripting.functions import PRIVATE, Library
from jostle.systems.world import access
from jostle.systems.world.node import Node

private = Library(PRIVATE)


@dataclass(slots=True)
class OwnGravity:
    """A body's gravity that is no multiple of the world's, and so cannot be a gravity factor."""

    acceleration: Vec = ZERO


def apply_gravity(physics: Physics) -> None:
    for node, own in physics.world.each(OwnGravity):
        if (solid := physics.solids.get(node)) and solid.motion == "dynamic":
            physics.motions.push(node, vectors.scaled(own.acceleration, solid.mass.mass), instant=False)


@private
def get_body_gravity(physics: Physics, /, node: Node) -> Vec:
    solid = physics.solid_of(node)
    if solid is None or solid.motion != "dynamic":
        return ZERO
    own = node.get_state(OwnGravity) or OwnGravity()
    return vectors.add_scaled(own.acceleration, physics.world.physics.gravity, solid.gravity_factor)


@private
def set_body_gravity(physics: Physics, /, node: Node, gravity: Vec) -> None:
    if not physics.mass_of(node) or physics.solids.is_capsule(node):
        raise JostleError(f'"{node.id}" is not a dynamic body, so gravity does not act on it. Give it a body.')
    common = physics.world.physics.gravity
    factor = vectors.dot(gravity, common) / (vectors.dot(common, common) or 1)
    parallel = abs(factor) <= 1000 and vectors.length(vectors.add_scaled(gravity, common, -factor)) < 1e-9
    access.set_field(node, Body.key, "gravity_factor", factor if parallel else 0)
    node.drop_state(OwnGravity)
    if not parallel:
        node.set_state(OwnGravity(gravity))


@private
def get_gravity(physics: Physics, /) -> Vec:
    return physics.world.physics.gravity


@private
def set_gravity(physics: Physics, /, gravity: Vec) -> None:
    physics.world.physics.gravity = gravity


@private
def set_world_pose(physics: Physics, /, node: Node, position: Vec | None, rotation: Quat | None) -> None:
    physics.world.hierarchy.set_world(node, (*(position or node.pose[:3]), *(rotation or node.pose[3:])))


@private
def add_angular_impulse(physics: Physics, /, node: Node, impulse: Vec) -> None:
    physics.motions.push(node, ZERO, impulse, instant=True)


@private
def set_awake(physics: Physics, /, node: Node, awake: bool) -> None:
    """Only the engine puts a body to sleep, so asking for that stops it. It then sleeps if nothing moves it."""
    if awake:
        physics.motions.wake(node)
    elif is_awake(physics, node):
        physics.motions.set_velocity(node, ZERO, ZERO)


@private
def get_forces(node: Node) -> tuple[Vec, Vec]:
    force = node.world.state.force[node.slot].tolist()
    return force[:3], force[3:]


@private
def clear_forces(physics: Physics, /, node: Node) -> None:
    physics.motions.clear_forces(node)


@private
def mass_properties(physics: Physics, /, node: Node) -> tuple[Vec, Vec]:
    solid = physics.solid_of(node)
    return (solid.centre_of_mass(), solid.mass.inertia) if solid else (node.pose[:3], ZERO)


@private
def solid_summary(physics: Physics, /, node: Node) -> tuple[str, str, int, int, int] | None:
    solid = physics.solid_of(node)
    if solid is None:
        return None
    return (solid.role, solid.motion, solid.category, solid.mask, solid.parts[-1].shape_number)


@private
def count_solids(physics: Physics, /) -> int:
    physics.solids.refresh()
    return len(physics.solids.of)


@private
def layer_of(node: Node) -> str:
    return (node.get(Collider) or Collider).layer


@private
def layer_bit(physics: Physics, /, layer: str) -> int:
    if not (bit := physics.filters.bit(layer)):
        remedy = suggest(layer, physics.filters.layers)
        physics.world.journal.warn(f'A ray asks for the group "{layer}", but no collider has that layer. {remedy}')
    return bit


@private
def engine_name(physics: Physics, /) -> str:
    return physics.dynamics.engine.name

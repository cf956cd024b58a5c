"""What the Lua modules ask of bodies."""

import math
from typing import Annotated

from jostle.components import Collider
from jostle.components.schema.field_types import Number, suggest
from jostle.components.spatial import ZERO, Quat, Vec
from jostle.systems.base import vectors
from jostle.systems.features.defold.settings import BulletSettings, rebuild, settings_of, simulated_mass
from jostle.systems.physics.system import Physics
from jostle.systems.physics.tolerances import SLEEP_SPEED
from jostle.systems.scripting.functions import PRIVATE, Library
from jostle.systems.world.node import Node

private = Library(PRIVATE)


@private
def set_world_pose(physics: Physics, /, node: Node, position: Vec | None, rotation: Quat | None) -> None:
    physics.world.hierarchy.set_world(node, (*(position or node.pose[:3]), *(rotation or node.pose[3:])))


@private
def add_angular_impulse(physics: Physics, /, node: Node, impulse: Vec) -> None:
    physics.motions.push(node, ZERO, impulse, instant=True)


@private
def get_forces(node: Node) -> tuple[Vec, Vec]:
    force, factors = node.world.state.force[node.slot].tolist(), settings_of(node).factors
    return vectors.times(force[:3], factors[:3]), vectors.times(force[3:], factors[3:])


@private
def get_factor(node: Node, angular: bool) -> Vec:
    x, y, z = settings_of(node).factors[3 * angular :][:3]
    return x, y, z


@private
def set_factor(physics: Physics, /, node: Node, angular: bool, factor: Vec) -> tuple[int, int]:
    if (solid := physics.solid_of(node)) and solid.role == "soft":
        node.world.journal.warn(f'"{node.id}" is soft, so its factors do nothing. Pin some of its vertices instead.')
    velocity, settings = physics.motions.velocity(node), node.state(BulletSettings)
    settings.factors = (*settings.factors[:3], *factor) if angular else (*factor, *settings.factors[3:])
    axes = _unlock_moving_axes(node, velocity, SLEEP_SPEED)
    physics.motions.wake(node)
    return axes


@private
def set_inertia(physics: Physics, /, node: Node, inertia: Vec | None) -> tuple[int, int]:
    velocity, node.state(BulletSettings).inertia = physics.motions.velocity(node), inertia
    axes = _unlock_moving_axes(node, velocity, SLEEP_SPEED)
    physics.motions.wake(node)
    return axes


@private
def allow_velocity(physics: Physics, /, node: Node, angular: bool, part: Vec) -> tuple[int, int]:
    """Call this before setting a velocity, which a factor of 0 does not stop."""
    old = physics.motions.velocity(node)
    return _unlock_moving_axes(node, [*old[:3], *part] if angular else [*part, *old[3:]], 0.0)


def _unlock_moving_axes(node: Node, velocity: list[float], least: float) -> tuple[int, int]:
    """Returns a bit for each axis whose factor is 0, and for each of those that is left unlocked."""
    settings = node.state(BulletSettings)
    settings.coasting = tuple(
        not factor and abs(speed) > least for factor, speed in zip(settings.response, velocity, strict=True)
    )
    rebuild(node)
    held = sum(1 << axis for axis, factor in enumerate(settings.response) if not factor)
    return held, sum(coasts << axis for axis, coasts in enumerate(settings.coasting))


@private
def get_flags(node: Node) -> int:
    return settings_of(node).flags


@private
def set_flags(node: Node, flags: int) -> None:
    node.state(BulletSettings).flags = flags


@private
def get_unused(node: Node, name: str) -> float | None:
    return settings_of(node).unused.get(name)


@private
def set_unused(node: Node, name: str, value: Annotated[float, Number(-math.inf, math.inf)]) -> None:
    node.state(BulletSettings).unused[name] = value


@private
def clear_forces(physics: Physics, /, node: Node) -> None:
    physics.motions.clear_forces(node)


@private
def mass_properties(physics: Physics, /, node: Node) -> tuple[Vec, Vec, float]:
    """The balance point in the world, the inertia and the mass."""
    if (mass := simulated_mass(physics, node)) is None:
        return node.pose[:3], ZERO, 0.0
    return vectors.to_world(node.pose, mass.centre), settings_of(node).inertia or mass.inertia, mass.mass


@private
def solid_summary(physics: Physics, /, node: Node) -> tuple[str, str, int, int, int] | None:
    solid = physics.solid_of(node)
    if solid is None:
        return None
    motion = "dynamic" if settings_of(node).simulated_mass else solid.motion
    return (solid.role, motion, solid.category, solid.mask, solid.parts[-1].shape_number)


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

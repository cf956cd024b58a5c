"""Pushing a body, and reading its motion."""

from typing import Annotated

from jostle.components.body import SPIN, VELOCITY
from jostle.components.limits import MAX_MAGNITUDE
from jostle.components.schema.field_types import Number, Spin, Vector
from jostle.components.spatial import ZERO, Quat, Vec
from jostle.systems.physics.system import Physics
from jostle.systems.scripting.functions import Library
from jostle.systems.world.node import Node

body = Library(section="Body")
Force = Annotated[Vec, Vector(Number(-MAX_MAGNITUDE, MAX_MAGNITUDE))]
Torque = Annotated[Vec, Spin(Number(-MAX_MAGNITUDE, MAX_MAGNITUDE))]
Velocity = Annotated[Vec, VELOCITY]


@body.using(python_only=("point",), in_lua="motion.add_force(self, 2, $force)")
def add_force(physics: Physics, node: Node, /, force: Force, point: Vec | None = None) -> None:
    """Newtons, for the next physics step only."""
    physics.motions.push(node, force, ZERO, point, instant=False)


@body.using(python_only=("point",), in_lua="if motion.add_impulse(self, $impulse) then return end $call")
def add_impulse(physics: Physics, node: Node, /, impulse: Force, point: Vec | None = None) -> None:
    """Newton-seconds, at once."""
    physics.motions.push(node, impulse, ZERO, point, instant=True)


@body.using(in_lua="motion.add_force(self, 5, $torque)")
def add_torque(physics: Physics, node: Node, /, torque: Torque) -> None:
    """Newton-metres, for the next physics step only."""
    physics.motions.push(node, ZERO, torque, instant=False)


@body.using(python=None)
def add_force_at_point(physics: Physics, node: Node, /, force: Force, point: Vec) -> None:
    """At a world point, so it also turns the body."""
    add_force(physics, node, force, point)


@body.using(python=None)
def add_impulse_at_point(physics: Physics, node: Node, /, impulse: Force, point: Vec) -> None:
    """At a world point, so it also turns the body."""
    add_impulse(physics, node, impulse, point)


@body.using(
    property=True,
    python="velocity",
    in_lua="local known = motion.velocity(self, 1) if known then return known end $call",
)
def get_linear_velocity(physics: Physics, node: Node, /) -> Vec:
    """Metres a second, in world space."""
    x, y, z = physics.motions.velocity(node)[:3]
    return x, y, z


@body.using(property=True, python="velocity", in_lua="if motion.set_linear(self, $velocity) then return end $call")
def set_linear_velocity(node: Node, /, velocity: Velocity) -> None:
    """Metres a second, in world space."""
    node.write_live("velocity", velocity)


@body.using(property=True, in_lua="local known = motion.velocity(self, 4) if known then return known end $call")
def get_angular_velocity(physics: Physics, node: Node, /) -> Vec:
    """Radians a second, in world space."""
    x, y, z = physics.motions.velocity(node)[3:]
    return x, y, z


@body.using(property=True, in_lua="if motion.set_angular(self, $velocity) then return end $call")
def set_angular_velocity(node: Node, /, velocity: Annotated[Vec, SPIN]) -> None:
    """Radians a second, in world space."""
    node.write_live("angular_velocity", velocity)


@body.using(
    labels=("", ""),
    signature="x: number|Vector, y?: number|Rotation, z?: number, qx?: number, qy?: number, qz?: number, qw?: number",
)
def reset_physics_state(physics: Physics, node: Node, /, position: Vec, rotation: Quat | None = None) -> None:
    """Teleports it in world space, stops it, wakes it and clears a vehicle's input. Use it to respawn."""
    physics.motions.reset(node, position, rotation)


@body
def drop_through(physics: Physics, node: Node, /) -> bool:
    """Lets a body or a character fall through the one-way collider that it rests on. False if it is on none."""
    solid = physics.solids.get(node)
    if solid is None or not (solid.dynamic or solid.role == "capsule"):
        if node.active:
            node.world.journal.warn(f'"{node.id}" is not a dynamic body or a character, so it cannot drop.')
        return False
    node.world.note_edit("the state (by drop_through)", node)
    return physics.dynamics.one_way.drop(solid)


@body.using(property=True, in_lua="return (motion.mass(self))")
def get_mass(physics: Physics, node: Node, /) -> float:
    """Kilograms. With no mass set, a cubic metre weighs 1000."""
    return physics.mass_of(node)


@body.using(property=True, in_lua="local known = motion.is_awake(self) if known ~= nil then return known end $call")
def is_awake(physics: Physics, node: Node, /) -> bool:
    """False while the engine skips it because it rests."""
    physics.solids.refresh()
    return bool(node.world.state.awake[node.slot])

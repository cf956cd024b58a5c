"""Finds what is under the pointer, and drags bodies with it."""

from typing import Any

import numpy as np

from jostle.components import JostleError, Mesh, Shape
from jostle.components.limits import MIN_SIZE
from jostle.components.spatial import NO_ROTATION, Vec
from jostle.runtime.replay.runner import Runner
from jostle.runtime.scenes.simulation import Simulation
from jostle.systems.assets.models import load_model
from jostle.systems.base import vectors
from jostle.systems.base.viewpoint import View
from jostle.systems.geometry.convex import Box
from jostle.systems.geometry.forms import placed_forms
from jostle.systems.geometry.placed import Placed
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.system import Physics
from jostle.systems.rendering.appearance import is_drawn
from jostle.systems.rendering.draw_list import DrawList
from jostle.systems.rendering.instances import is_visible
from jostle.systems.world.node import Node
from jostle.systems.world.view_hints import ViewHint, hints_for

Ray = tuple[Vec, Vec]
_REACH = 1e5
_PULL = 12.0
"""The held point closes this many times its distance from the pointer in a second."""
_FASTEST = 40.0
_SPIN_LOSS = 8.0
_LINE_COLOR = (1.0, 0.85, 0.1)


def pick(simulation: Simulation, ray: Ray) -> tuple[Node, Vec] | None:
    """The nearest drawn object along a ray, and the point on it. A volume is picked only when nothing else is."""
    physics, origin, travel = simulation.physics, ray[0], vectors.scaled(ray[1], _REACH)
    hits = []
    for node in filter(is_visible, physics.world.nodes.values()):
        volumes = [] if physics.solids.get(node) else _volumes(node, simulation.app.all(ViewHint))
        for part in volumes or (_drawn_parts(physics, node) if is_drawn(node) else ()):
            if (hit := part.ray(origin, travel)) and hit[0] > 0:
                hits.append((bool(volumes), hit[0], node.entity, node))
    if not hits:
        return None
    _, fraction, _, node = min(hits)
    return node, vectors.add_scaled(origin, travel, fraction)


def _volumes(node: Node, hints: list[ViewHint]) -> list[Placed[Any]]:
    """The boxes that features draw in place of the object's shape."""
    for lower, upper in filter(None, (hint.extent and hint.extent(node) for hint in hints_for(node, hints))):
        x, y, z = (max((high - low) / 2, MIN_SIZE) for low, high in zip(lower, upper, strict=True))
        return [Placed(Box((x, y, z)), vectors.compose(node.pose, (*vectors.mean((lower, upper)), *NO_ROTATION)))]
    sizes = (hint.half_size(node.components[hint.key], node.scale) for hint in hints_for(node, hints) if hint.half_size)
    return [Placed(Box(half), node.pose) for half in sizes]


def _drawn_parts(physics: Physics, node: Node) -> list[Placed[Any]]:
    solid, shape = physics.solids.get(node), node.get(Shape)
    if solid and not solid.members:
        return solid.placed()
    if not isinstance(shape, Mesh):
        return placed_forms(shape, node.scale, node.pose) if shape else []
    try:
        model = load_model(node.world.folder, shape.file)
    except JostleError:
        return []
    return [Placed(model.surface(node.scale, model.materials), node.pose)]


class Grab:
    """A body held by one point. It is moved by velocity, so it still collides, and flies on when let go."""

    def __init__(self, game: Runner, node: Node, point: Vec, view: View) -> None:
        self._game, self._simulation, self._node = game, game.simulation, node
        self._local = vectors.to_local(node.pose, point)
        self._depth = vectors.dot(vectors.sub(point, view.position), view.forward)
        self._goal = point

    @classmethod
    def at(cls, game: Runner, view: View, ray: Ray) -> "Grab | None":
        physics = game.simulation.physics
        node, point = pick(game.simulation, ray) or (None, ray[0])
        # What was clicked may be a part of a compound, or a body's decoration.
        while node is not None and physics.solids.get(node) is None:
            node = node.parent
        solid = physics.solids.get(node) if node else None
        return cls(game, solid.node, point, view) if solid and solid.motion == "dynamic" else None

    def aim(self, view: View, ray: Ray) -> None:
        origin, direction = ray
        solid, distance = self._solid(), self._depth / vectors.dot(direction, view.forward)
        if solid and solid.lock_2d and abs(direction[2]) > 0.05:
            distance = max((self._held()[2] - origin[2]) / direction[2], 0.0)
        self._goal = vectors.add_scaled(origin, direction, distance)

    def pull(self) -> None:
        """Call this before each step."""
        solid = self._solid()
        if solid is None:
            return
        world, point = self._simulation.world, self._held()
        wanted = np.array(vectors.sub(self._goal, point)) * min(_PULL, 0.5 / world.dt)
        wanted *= min(1.0, _FASTEST / world.physics.scale / (float(np.linalg.norm(wanted)) + 1e-12))
        wanted -= np.array(world.physics.gravity) * solid.gravity_factor * world.dt
        velocity, arm = world.state.velocity[solid.slot], vectors.sub(point, solid.centre_of_mass())
        spin = velocity[3:] * max(1 - _SPIN_LOSS * world.dt, 0.0)
        # The change in the held point's velocity for a unit impulse along each axis.
        turns = np.array([solid.spin_from(vectors.cross(arm, axis)) for axis in np.eye(3).tolist()])
        response = np.eye(3) / solid.mass.mass + np.cross(turns, arm).T
        impulse = np.linalg.lstsq(response, wanted - velocity[:3] - np.cross(spin, arm))[0]
        linear, angular = velocity[:3] + impulse / solid.mass.mass, spin + impulse @ turns
        limit = 10 * _FASTEST / world.physics.scale
        self._game.perform(self._node.id, "velocity", *(np.clip(v, -limit, limit).tolist() for v in (linear, angular)))

    def draw(self, draw: DrawList) -> None:
        if self._solid():
            draw.lines((self._held(), self._goal), _LINE_COLOR, 2.0, on_top=True)
            draw.dots((self._held(), self._goal), _LINE_COLOR)

    def _held(self) -> Vec:
        return vectors.to_world(self._node.pose, self._local)

    def _solid(self) -> Solid | None:
        solid = self._simulation.physics.solids.get(self._node) if self._game.simulation is self._simulation else None
        return solid if solid and solid.motion == "dynamic" else None

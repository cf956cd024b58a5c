"""The characters that take part in a step, in arrays. A place on the ground is a complex number, with X real."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from jostle.components import Character
from jostle.components.spatial import Vec
from jostle.systems.base.arrays import Array
from jostle.systems.features.characters.state import CharacterState
from jostle.systems.features.navigation.lagging import LaggingMesh
from jostle.systems.features.navigation.mesh import NavMesh
from jostle.systems.features.navigation.meshes import Meshes
from jostle.systems.features.navigation.profile import Profile
from jostle.systems.features.navigation.tiles import Polygon
from jostle.systems.physics.system import Physics

Plane = NDArray[np.complex128]
_AXES = {"3d": (0.0, 1.0), "top": (1.0, 0.0), "side": (0.0, 0.0)}
"""How much of Y and of Z the ground's second axis is."""


@dataclass
class AgentState:
    goal: str | Vec | None = None
    """An object's id, or a place. A new one is announced anew."""
    corners: list[Vec] = field(default_factory=list)
    """Those ahead, on the grid, with the next one last."""
    slot: int = field(default=-1, compare=False)
    size: Profile | None = field(default=None, compare=False)
    ground: LaggingMesh | None = field(default=None, compare=False)
    """None while it has no goal."""
    polygon: Polygon | None = field(default=None, compare=False)

    def stop(self) -> None:
        """A reset moves the agent, which is noticed as any teleport is."""

    @property
    def mesh(self) -> NavMesh:
        assert self.ground
        return self.ground.mesh


class Roster:
    """All characters, with the agents that have a goal first. It lasts until one of them comes, goes or changes."""

    def __init__(self, physics: Physics, meshes: Meshes) -> None:
        world, solids = physics.world, physics.solids.of
        busy = {node: agent for node, agent in world.each(AgentState) if agent.ground}
        nodes = [*busy, *(node for node, _ in world.each(Character) if busy and node in solids and node not in busy)]
        self.agents, self.count = list(busy.values()), len(busy)
        self.movers = [node.state(CharacterState) for node in nodes]
        self.all_slots = np.array([node.slot for node in nodes], np.intp)
        views = [meshes.view_of(solids[node]) for node in nodes]
        self.all_axes: Array = np.reshape([_AXES[view] for view in views], (-1, 2))
        forms = [solids[node].parts[0].form for node in nodes]
        self.all_radii, straights = (
            np.array([form.radius for form in forms]),
            np.array([form.half[1] for form in forms]),
        )
        self.upright: Array = 1 - self.all_axes[:, 0]
        """1 where Y is height."""
        self.halves = (self.all_radii + straights) * self.upright
        self.lengths = straights * self.all_axes[:, 0]
        """Half of each one's height; and in the top view, half of the straight part of its capsule."""
        self.layers = np.array([solids[node].category for node in nodes], np.intp)
        self.masks = np.array([solids[node].mask for node in nodes], np.intp)
        self.slots, self.axes = self.all_slots[: self.count], self.all_axes[: self.count]
        self.radii = self.all_radii[: self.count]


def on_ground(profile: Profile, point: Vec) -> complex:
    y, z = _AXES[profile.view]
    return complex(point[0], point[1] * y + point[2] * z)


def flattened(points: Array, axes: Array) -> Plane:
    """`on_ground` for many."""
    places = np.empty(len(points), complex)
    places.real, places.imag = points[:, 0], points[:, 1] * axes[:, 0] + points[:, 2] * axes[:, 1]
    return places


def unit(vectors: Plane) -> Plane:
    units: Plane = vectors / (np.abs(vectors) + 1e-30)
    return units

"""Finds the part of the world that a camera with no subject should show."""

import itertools
import math

import numpy as np

from jostle.components import Body, Character, Cloth, JostleError, Material, Mesh, Shape, Water
from jostle.components.spatial import ZERO, Quat, Vec
from jostle.systems import arrays, vectors
from jostle.systems.arrays import Array, Slots
from jostle.systems.geometry.forms import convex_form
from jostle.systems.geometry.models import load_model
from jostle.systems.world.node import Node
from jostle.systems.world.world import World

_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
_MARGIN = 1.08
_WIDEST_FLOOR = 24.0
"""A floor wider than this, and far wider than what is on it, is scenery: showing all of it would hide the rest."""


class Framing:
    """The box around a scene as it starts, which then widens for what is spawned in it or travels across it."""

    def __init__(self, world: World) -> None:
        self._world = world
        nodes, lower, upper = _boxes(world)
        self.empty = not nodes
        if self.empty:
            lower, upper = np.full((1, 3), -2.0), np.full((1, 3), 2.0)
        bodies = [body for node in nodes if (body := node.get(Body)) and body.motion == "dynamic"]
        self.flat = bool(bodies) and all(body.lock_2d for body in bodies)
        self._limits = np.array([lower.min(axis=0), upper.max(axis=0)])
        self._limits[1, 1] += max(10.0, float(np.ptp(self._limits[:, 1])))
        self.box: Array = _without_wide_floors(lower, upper, _WIDEST_FLOOR / world.physics.scale)
        """The lower corner, then the upper one."""

    @property
    def centre(self) -> Vec:
        x, y, z = self.box.mean(axis=0).tolist()
        return (x, y, z)

    def widen(self) -> None:
        """What has fallen off the level is let go."""
        state = self._world.state
        points = state.pose[: state.count, :3][state.free_moving[: state.count]]
        points = points[((points >= self._limits[0]) & (points <= self._limits[1])).all(axis=1)]
        if len(points):
            lower, upper, pad = points.min(axis=0), points.max(axis=0), 0.1 * np.ptp(self.box, axis=0).max()
            self.box[0] = np.where(lower < self.box[0], lower - pad, self.box[0])
            self.box[1] = np.where(upper > self.box[1], upper + pad, self.box[1])

    def distance(self, rotation: Quat, fov: float, aspect: float) -> float:
        """From the centre, at which the whole box is in view."""
        corners = self.box[_CORNERS, np.arange(3)] - self.centre
        x, y, z = (corners @ np.reshape(vectors.matrix_of(rotation), (3, 3))).T
        slope = math.tan(math.radians(fov) / 2) / _MARGIN
        return max(float((z + np.maximum(np.abs(x) / aspect, np.abs(y)) / slope).max()), 1e-3)


def _boxes(world: World) -> tuple[list[Node], Array, Array]:
    found = [(node, box) for node in world.nodes.values() if node.active and (box := _local_box(node))]
    slots: Slots = np.array([node.slot for node, _ in found], np.intp)
    local, poses = np.array([box for _, box in found]).reshape(-1, 7), world.state.pose[slots]
    turns = arrays.matrices(poses[:, 3:])
    centres = poses[:, :3] + np.einsum("nij,nj->ni", turns, local[:, :3])
    halves = np.einsum("nij,nj->ni", np.abs(turns), local[:, 3:6]) + local[:, 6:]
    return [node for node, _ in found], centres - halves, centres + halves


def _local_box(node: Node) -> tuple[float, ...] | None:
    """The centre, half size and rounding of what is seen of an object."""
    components = node.components
    if (material := node.get(Material)) and not material.visible:
        return None
    if "collider" in components and getattr(components["collider"], "trigger", False) and not material:
        return None
    if character := node.get(Character):
        return (*ZERO, *vectors.times((character.radius, character.height / 2, character.radius), node.scale), 0.0)
    if water := node.get(Water):
        return (*ZERO, *vectors.scaled(vectors.times(water.size, node.scale), 0.5), 0.0)
    if cloth := node.get(Cloth):
        x, _, z = vectors.times((cloth.size[0] / 2, 0.0, cloth.size[1] / 2), node.scale)
        return (*ZERO, x, max(x, z), z, 0.0)
    shape = node.get(Shape)
    if isinstance(shape, Mesh):
        try:
            patches = load_model(node.world.folder, shape.file).patches
        except JostleError:
            return None
        ends = np.array([end(patch.vertices, axis=0) for patch in patches for end in (np.min, np.max)]) * node.scale
        return (*(ends.min(axis=0) + ends.max(axis=0)) / 2, *np.ptp(ends, axis=0) / 2, 0.0)
    if shape is None:
        return None
    form = convex_form(shape, node.scale)
    return (*form.centre, *form.half, form.radius)


def _without_wide_floors(lower: Array, upper: Array, widest: float) -> Array:
    sizes = upper - lower
    widths = sizes[:, [0, 2]].max(axis=1)
    floors = (widths > widest) & (sizes[:, 1] < widths / 10)
    if floors.any() and not floors.all():
        low, high = lower[~floors].min(axis=0), upper[~floors].max(axis=0)
        size = float((high - low).max())
        floors &= widths > 2.5 * size
        pad = np.array((1.0, np.inf, 1.0)) * max(0.15 * size, widest / 12)
        lower, upper = lower.copy(), upper.copy()
        lower[floors, 1] = upper[floors, 1]
        lower[floors], upper[floors] = (np.clip(side[floors], low - pad, high + pad) for side in (lower, upper))
    return np.array([lower.min(axis=0), upper.max(axis=0)])

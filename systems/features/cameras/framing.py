"""Finds the part of the world that a camera with no subject should show."""

import math
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from jostle.components import Body, Circle, Collider, Cube, JostleError, Material, Mesh, Polygon
from jostle.components.limits import MAX_COORDINATE, MIN_SIZE
from jostle.components.schema.fields import SCENE_KEYS
from jostle.components.spatial import ORIGIN, ZERO, Quat, Vec
from jostle.systems.assets.models import load_model
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.geometry.forms import convex_form, placed_forms
from jostle.systems.physics.broadphase import placed_boxes
from jostle.systems.physics.solid import union
from jostle.systems.world.node import Node
from jostle.systems.world.view_hints import ViewHint, hints_for
from jostle.systems.world.world import World

_MARGIN = 1.1
_MAX_BOXES = 500
_WIDEST_FLOOR = 24.0
"""A floor wider than this, and far wider than what is on it, is scenery: showing all of it would hide the rest."""


class Framing:
    """The box around a scene as it starts, which then widens for what is spawned in it or travels across it."""

    def __init__(self, world: World, hints: list[ViewHint]) -> None:
        self._world = world
        nodes, lower, upper = _boxes(world, filter(_is_seen, world.nodes.values()), hints)
        self.empty = not nodes
        if self.empty:
            lower, upper = np.full((1, 3), -2.0), np.full((1, 3), 2.0)
        seen = set(nodes)
        bodies = [body for node, body in world.each(Body) if body.motion == "dynamic" and node in seen]
        self.flat = bool(bodies) and all(body.lock_2d for body in bodies)
        self._limits = np.array([lower.min(axis=0), upper.max(axis=0)])
        self._limits[1, 1] += max(10.0, float(np.ptp(self._limits[:, 1])))
        lower, upper = _without_wide_floors(lower, upper, _WIDEST_FLOOR / world.physics.scale)
        self._box = np.array([lower.min(axis=0), upper.max(axis=0)])
        if len(lower) > _MAX_BOXES:
            lower, upper = self._box[:, None]
        self._points: Array = _corners(lower, upper)
        self._at_start = len(self._points)
        x, y, z = self._box.mean(axis=0).tolist()
        self.centre = (x, y, z)

    def widen(self) -> bool:
        """Takes in the bodies that have left the box, and returns whether any has. Fallen ones are ignored."""
        state = self._world.state
        points = state.pose[:, :3].compress(state.free_moving, axis=0)
        if not np.count_nonzero(outside := (points < self._box[0]) | (points > self._box[1])):
            return False
        points = points.compress(outside.any(axis=1) & _within(points, self._limits), axis=0)
        if not len(points):
            return False
        pad = 0.08 * max((self._box[1] - self._box[0]).tolist())
        outliers = np.concatenate([points - pad, points + pad, self._points[self._at_start :]])
        lower, upper = outliers.min(axis=0), outliers.max(axis=0)
        self._box = np.array([np.minimum(self._box[0], lower), np.maximum(self._box[1], upper)])
        self._points = np.concatenate([self._points[: self._at_start], _corners(lower[None], upper[None])])
        return True

    def fit(self, rotation: Quat, fov: float, aspect: float) -> tuple[Vec, float]:
        """The point to look at, and the distance from it, that fill the view with the scene."""
        axes = np.reshape(vectors.matrix_of(rotation), (3, 3))
        points = (self._points - self.centre) @ axes
        slopes = np.array((aspect, 1.0)) * math.tan(math.radians(fov) / 2) / _MARGIN
        # Each side of the view is pushed in until it touches a point.
        highs, lows = ((side * points[:, :2] + points[:, 2:] * slopes).max(axis=0) for side in (1, -1))
        x, y = ((highs - lows) / 2).tolist()
        aim = vectors.add(self.centre, vectors.rotate(rotation, (x, y, 0.0)))
        return aim, max(float(((highs + lows) / (2 * slopes)).max()), 1e-3)


def box_of(world: World, node: Node, hints: list[ViewHint]) -> Array | None:
    """The lowest and highest corners of an object in the world, whether or not it is drawn."""
    nodes, lower, upper = _boxes(world, [node], hints)
    return np.concatenate([lower, upper]) if nodes else None


def _is_seen(node: Node) -> bool:
    if material := node.get(Material):
        return node.active and material.visible
    return node.active and not ((collider := node.get(Collider)) and collider.trigger)


def _boxes(world: World, nodes: Iterable[Node], hints: list[ViewHint]) -> tuple[list[Node], Array, Array]:
    """Most of a large scene is cubes, whose boxes are worked out together."""
    hinted = {kind for kind in world.ecs.holders if SCENE_KEYS.get(kind) in {hint.key for hint in hints}}
    cubes, others = [], []
    for node in nodes:
        if Cube in node.held and hinted.isdisjoint(node.held):
            cubes.append(node)
        elif box := _local_box(node, hints):
            others.append((node, box))
    found = [*cubes, *(node for node, _ in others)]
    slots: Slots = np.array([node.slot for node in found], np.intp)
    local, poses = np.zeros((len(found), 7)), world.state.pose[slots]
    sizes = np.fromiter(chain.from_iterable([node.held[Cube].size for node in cubes]), float).reshape(-1, 3)
    local[: len(cubes), 3:6] = (sizes * world.state.scale[slots[: len(cubes)]] / 2).clip(MIN_SIZE / 2, MAX_COORDINATE)
    local[len(cubes) :] = np.reshape([box for _, box in others], (-1, 7))
    boxes = placed_boxes(local, poses)
    return found, boxes[:3].T, -boxes[3:].T


def _local_box(node: Node, hints: list[ViewHint]) -> tuple[float, ...] | None:
    """The centre, half size and rounding of what is seen of an object."""
    components: dict[str, Any] = node.components
    shape, found = components.get("shape"), hints_for(node, hints) if hints else ()
    for hint in found:
        if hint.extent and (corners := hint.extent(node)):
            return (*vectors.mean(corners), *vectors.scaled(vectors.sub(corners[1], corners[0]), 0.5), 0.0)
    for hint in found:
        if hint.half_size:
            return (*ZERO, *hint.half_size(components[hint.key], node.scale), 0.0)
    if isinstance(shape, Mesh):
        try:
            patches = load_model(node.world.folder, shape.file).patches
        except JostleError:
            return None
        ends = np.array([end(patch.vertices, axis=0) for patch in patches for end in (np.min, np.max)]) * node.scale
        return (*(ends.min(axis=0) + ends.max(axis=0)) / 2, *np.ptp(ends, axis=0) / 2, 0.0)
    if shape is None:
        return None
    if isinstance(shape, Circle | Polygon):
        lower, upper = np.array(union([part.bounds() for part in placed_forms(shape, node.scale, ORIGIN)]))
        return (*(lower + upper) / 2, *(upper - lower) / 2, 0.0)
    form = convex_form(shape, node.scale)
    return (*form.centre, *form.half, form.radius)


def _without_wide_floors(lower: Array, upper: Array, widest: float) -> tuple[Array, Array]:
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
    return lower, upper


def _corners(lower: Array, upper: Array) -> Array:
    return np.where(arrays.CORNERS > 0, upper[:, None], lower[:, None]).reshape(-1, 3)


def _within(points: Array, box: Array) -> Mask:
    inside: Mask = np.logical_and.reduce((points >= box[0]) & (points <= box[1]), axis=1)
    return inside

"""Poses as they are drawn: part of the way through the last step."""

import math
from typing import NamedTuple

import numpy as np

from jostle.components.spatial import Pose
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.base.cuts import are_cuts
from jostle.systems.base.viewpoint import View
from jostle.systems.world.node import Node
from jostle.systems.world.world import World

_ARMS_LENGTH = 3.0
"""Metres. A camera's child that is nearer than this is held; one that is farther is scenery, such as a backdrop."""


class _Snapshot(NamedTuple):
    clock: int
    time: float
    poses: Array
    local: Array


class Interpolator:
    def __init__(self, world: World) -> None:
        self._world = world
        self.poses: Array = np.zeros((0, 7))
        """By slot."""
        self.held: list[int] = []
        """The slots of what the camera holds, which is drawn in front of the world."""
        self.time = 0.0
        self._previous: _Snapshot | None = None
        self._earlier: _Snapshot | None = None
        self._fraction = 1.0

    def save_previous(self) -> None:
        """Call this before a step, to draw frames that lie between it and the one before."""
        state = self._world.state
        poses, local = state.pose[: state.count].copy(), state.local[: state.count].copy()
        self._earlier, self._previous = self._previous, _Snapshot(state.clock, self._world.time, poses, local)

    def update(self, fraction: float) -> None:
        state = self._world.state
        self.poses, self.time, self._fraction = state.pose[: state.count].copy(), self._world.time, 1.0
        self.held = []
        if self._previous is None or fraction >= 1:
            return
        clock, time, before, _ = self._previous
        self._fraction = fraction if time < self.time else 1.0
        self.time = time + (self.time - time) * fraction
        slots = self._glided(self._previous, (state.moved_at[: len(before)] > clock).nonzero()[0])
        between = _between(before.take(slots, axis=0), self.poses.take(slots, axis=0), fraction)
        arrays.put_rows(self.poses, slots, between)

    def fix_to_view(self, camera: Node, view: View, *, looking: bool) -> None:
        """Draws a camera's children where they are in its frame, however the view moves or shakes."""
        state, eye = self._world.state, (*view.position, *view.rotation)
        self.poses[camera.slot] = eye
        family = [node for node in camera.children if not state.free_moving[node.slot]]
        for node in family:
            assert node.parent is not None
            family += (child for child in node.children if not state.free_moving[child.slot])
            local, last = state.local[[node.slot]], self._previous
            if last and self._fraction < 1 and node.slot < len(last.local) and state.jumped_at[node.slot] <= last.clock:
                local = _between(last.local[[node.slot]], local, self._fraction)
            pose = local[0].tolist()
            offset = (*vectors.times(pose, node.parent.scale), *pose[3:])
            self.poses[node.slot] = placed = vectors.compose(self.pose_of(node.parent), offset)
            near = math.dist(placed[:3], view.position) < _ARMS_LENGTH / self._world.physics.scale
            if looking and near and not view.half_height:
                self.held.append(node.slot)

    def pose_of(self, node: Node) -> Pose:
        return tuple(self.poses[node.slot].tolist())

    def blend(self, node: Node, previous: Array, current: Array) -> Array:
        """Interpolates an object's own data, unless it was teleported."""
        last = self._previous
        if self._fraction >= 1 or (last and self._world.state.jumped_at[node.slot] > last.clock):
            return current
        return previous + (current - previous) * self._fraction

    def _glided(self, last: _Snapshot, moved: Slots) -> Slots:
        """Of the objects that moved, those that passed through the space between."""
        state, earlier = self._world.state, self._earlier or last
        cut = state.jumped_at[: state.count] > last.clock
        placed = moved[(state.placed_at[moved] > last.clock) & ~cut[moved]]
        follows = (state.parent[placed] >= 0) & ~state.free_moving[placed]
        children = placed[follows]
        for slots, first, before, after in (
            (placed[~follows], earlier.poses, last.poses, state.pose),
            (children, earlier.local, last.local, state.local),
        ):
            if len(slots):
                first = first if len(first) == len(before) else np.concatenate([first, before[len(first) :]])
                rows = (poses.take(slots, axis=0) for poses in (first, before, after))
                cut[slots] = are_cuts(next(rows), next(rows), next(rows), 1 / self._world.physics.scale)
        while len(carried := children[cut[state.parent[children]] & ~cut[children]]):
            cut[carried] = True
        return moved[~cut[moved]]


def _between(start: Array, end: Array, fraction: float) -> Array:
    change = end - start
    between: Array = start + change * fraction
    if len(turned := arrays.dot(change[:, 3:], change[:, 3:]).nonzero()[0]):
        first, last = start.take(turned, axis=0)[:, 3:], end.take(turned, axis=0)[:, 3:]
        mixed = first * np.copysign(1 - fraction, arrays.dot(first, last))[:, None] + last * fraction
        between[turned, 3:] = mixed / arrays.lengths(mixed)[:, None]
    return between

"""Poses as they are drawn: part of the way through the last step."""

import numpy as np

from jostle.components.spatial import Pose
from jostle.systems.base import arrays
from jostle.systems.base.arrays import Array
from jostle.systems.world.node import Node
from jostle.systems.world.world import World


class Interpolator:
    def __init__(self, world: World) -> None:
        self._world = world
        self.poses: Array = np.zeros((0, 7))
        """By slot."""
        self.time = 0.0
        self._previous: tuple[int, Array, float] | None = None
        self._fraction = 1.0

    def save_previous(self) -> None:
        """Call this before a step, to draw frames that lie between it and the one before."""
        state = self._world.state
        self._previous = (state.clock, state.pose[: state.count].copy(), self._world.time)

    def update(self, fraction: float) -> None:
        state = self._world.state
        self.poses, self.time, self._fraction = state.pose[: state.count].copy(), self._world.time, 1.0
        if self._previous is None or fraction >= 1:
            return
        clock, before, time = self._previous
        self._fraction = fraction if time < self.time else 1.0
        self.time = time + (self.time - time) * fraction
        slots = ((state.moved_at[: len(before)] > clock) & (state.jumped_at[: len(before)] <= clock)).nonzero()[0]
        start, end = before[slots], self.poses[slots]
        start[:, 3:] *= np.where(arrays.dot(start[:, 3:], end[:, 3:]) < 0, -1.0, 1.0)[:, None]
        between = start + (end - start) * fraction
        between[:, 3:] /= np.sqrt(arrays.dot(between[:, 3:], between[:, 3:]))[:, None]
        self.poses[slots] = between

    def pose_of(self, node: Node) -> Pose:
        return tuple(self.poses[node.slot].tolist())

    def blend(self, node: Node, previous: Array, current: Array) -> Array:
        """Interpolates an object's own data, unless it was teleported."""
        if self._fraction >= 1 or (self._previous and self._world.state.jumped_at[node.slot] > self._previous[0]):
            return current
        return previous + (current - previous) * self._fraction

"""One soft body, and what scripts do to it between steps. Nothing here needs the kernels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from jostle.components.limits import MAX_COORDINATE, MAX_SPEED
from jostle.components.spatial import NO_ROTATION, ZERO, Pose, Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array
from jostle.systems.features.soft_bodies.meshes import RestMesh
from jostle.systems.features.soft_bodies.records import EDGE, SOFT, TET, VERTEX, Table
from jostle.systems.geometry.triangles import TriangleMesh
from jostle.systems.physics.backend import Contact
from jostle.systems.physics.solid import MassProperties
from jostle.systems.world.node import Node

_PENETRATED_ROUNDS = 3


class LiveMesh(TriangleMesh):
    """A body's surface in its object's frame, worked out only when something looks at it."""

    __slots__ = ("_body",)

    def __init__(self, body: "SoftBodyState") -> None:
        self._body = body

    def forget(self) -> None:
        self.__dict__.clear()

    def __getattr__(self, name: str) -> Any:
        if "vertices" in self.__dict__:
            raise AttributeError(name)
        body = self._body
        super().__init__(body.local_vertices(), body.mesh.triangles, filled=body.mesh.closed)
        return getattr(self, name)


@dataclass(init=False)
class SoftBodyState:
    """Its arrays are views into the pool's, once that has taken it in."""

    x: Array
    """Its vertices in world space. `previous` has them a step ago."""
    vertices: Table
    record: Table
    anchor: Pose
    """The frame that the pins are fixed in."""
    _pinned_at: Pose
    """That frame, as the pins last went to it."""

    def __init__(self, node: Node, mesh: RestMesh) -> None:
        self.node, self._state = node, node.world.state
        self.record = np.zeros(1, SOFT)
        self.record["slot"] = node.slot
        self.edges, self.tets = np.zeros(0, EDGE), np.zeros(0, TET)
        self.tuned_for: object = None
        self.contacts: list[Contact] = []
        """As of its last step, so they last while it sleeps."""
        self._parent_was: tuple[Pose, Vec] | None = None
        self.pose = node.pose
        self._set_anchor(self.pose)
        self._take(mesh, mesh.rest + mesh.centre)
        self._start_moving()

    @property
    def pose(self) -> Pose:
        return tuple(self.record["pose"][0].tolist())

    @pose.setter
    def pose(self, pose: Pose) -> None:
        self.record["pose"], self.record["rotation"] = pose, pose[3:]

    def local_vertices(self) -> Array:
        return _seen_from(self.pose, self.x)

    def wake(self) -> None:
        self.record["asleep"] = self.record["sleep_time"] = 0
        self._state.awake[self.node.slot] = self.node.active

    def sleep(self) -> None:
        self.record["asleep"] = 1
        self.vertices["velocity"] = self.record["velocity"] = self._state.velocity[self.node.slot] = 0
        self.previous[:] = self.x
        self._state.awake[self.node.slot] = False

    def refit(self, mesh: RestMesh) -> None:
        """Takes a new size or new vertices. A body that only changes size stays dented and keeps wobbling."""
        old, frame = self.mesh, self.frame()
        local, velocity = _seen_from(frame, self.x), self.vertices["velocity"].copy()
        if old.rest.shape == mesh.rest.shape and (old.closed, len(old.folds)) == (mesh.closed, len(mesh.folds)):
            growth = min(float(np.ptp(mesh.rest, axis=0).max() / np.ptp(old.rest, axis=0).max()), 1.0)
            local = mesh.rest + (local - old.rest) * growth
            self._take(mesh, local, frame)
            self.vertices["velocity"] = velocity * self.vertices["free"][:, None]
        else:
            self._take(mesh, mesh.rest, frame)
            self._start_moving()

    def reset(self) -> None:
        self.pose = self.node.pose
        self._set_anchor(self.pose)
        self.x[:] = self.previous[:] = _placed(self.pose, self.mesh.rest)
        self.vertices["velocity"] = self.vertices["external"] = 0
        self.record["velocity"] = self.record["spin"] = self.record["wobble"] = 0
        self._invalidate()

    def follow_object(self) -> None:
        """Takes in a pose that was set from outside."""
        old, new = self.pose, self.node.pose
        if new == old:
            return
        if len(self.mesh.pinned):
            self._set_anchor((*self._anchor_for(old[:3], new[:3]), *new[3:]))
        else:
            self._teleport(old, new)
        self.pose = new
        self._invalidate()

    def follow_parent(self) -> None:
        parent = self.node.parent
        if parent is not self._parent:
            self._set_anchor(self.anchor)
        elif parent is not None and (parent.pose, parent.scale) != self._parent_was:
            self._parent_was = (parent.pose, parent.scale)
            self.anchor = vectors.compose(
                parent.pose, (*vectors.times(self._in_parent, parent.scale), *self._in_parent[3:])
            )
            self.wake()

    def move_pins(self, dt: float) -> None:
        """Sends the pins to their anchors within the step. After a leap, the whole sheet goes along."""
        pinned = self.mesh.pinned
        targets = _placed(self.anchor, self.mesh.rest[pinned])
        if np.abs(targets - self.x[pinned]).max() > self.record["size"][0] / 4:
            self._teleport(self._pinned_at, self.anchor)
        self.vertices["velocity"][pinned] = velocity = (targets - self.x[pinned]) / dt
        self.record["drift"], self.record["rotation"] = velocity.mean(axis=0), self.anchor[3:]
        self._pinned_at = self.anchor

    def push(self, linear: Vec, angular: Vec, *, instant: bool) -> None:
        free = self.vertices["free"] > 0
        if not free.any():
            return
        change: Any = np.array(linear) / free.sum()
        if any(angular):
            arms = _arms(self.x[free])
            change = change + arrays.cross(_spin_from(arms, np.array(angular)), arms)
        if instant:
            self._speed_up(change)
        else:
            self.vertices["external"][free] += change
            self.wake()

    def set_velocity(self, linear: Vec | None, angular: Vec | None) -> None:
        """Changes the motion of the whole, and leaves its wobble."""
        free, velocity = self.vertices["free"] > 0, self.vertices["velocity"]
        if not free.any():
            return
        change: Any = np.zeros(3)
        if linear is not None:
            change = (np.array(linear) * len(free) - velocity.sum(axis=0)) / free.sum()
        if angular is not None:
            arms = _arms(self.x[free])
            change = change + arrays.cross(angular - _spin_of(arms, velocity[free]), arms)
        self._speed_up(change)
        if angular is not None:
            self._state.velocity[self.node.slot, 3:] = angular

    def _speed_up(self, change: Array) -> None:
        free, velocity = self.vertices["free"] > 0, self.vertices["velocity"]
        velocity[free] = np.clip(velocity[free] + change, -MAX_SPEED, MAX_SPEED)
        motion = self._state.velocity[self.node.slot]
        motion[:3] = self.record["velocity"] = velocity.mean(axis=0)
        if change.ndim > 1:
            motion[3:] = _spin_of(_arms(self.x), velocity)
        self._state.touch(self.node.slot)
        self.wake()

    def frame(self) -> Pose:
        """Where the shape at rest would be."""
        x, y, z = self.x.mean(axis=0).tolist()
        return self.anchor if len(self.mesh.pinned) else (x, y, z, *self.pose[3:])

    def _take(self, mesh: RestMesh, local: Array, frame: Pose | None = None) -> None:
        frame = frame or self.pose
        self.mesh, self.x = mesh, _placed(frame, local)
        self.previous = self.x.copy()
        self.vertices = np.zeros(len(local), VERTEX)
        self.vertices["rest"], self.vertices["free"] = mesh.rest, 1
        self.vertices["free"][mesh.pinned] = 0
        self._set_anchor(frame)
        self._pinned_at = frame
        self.form = LiveMesh(self)
        squares = (mesh.rest**2).sum(axis=0)
        x, y, z = (squares.sum() - squares + 1e-30).tolist()
        self.mass = MassProperties(float(len(local)), ZERO, (x, y, z), NO_ROTATION)
        self._invalidate()

    def _start_moving(self) -> None:
        motion = self._state.velocity[self.node.slot]
        velocity = motion[:3] + arrays.cross(motion[3:], _arms(self.x))
        self.vertices["velocity"] = velocity * self.vertices["free"][:, None]
        self.record["velocity"] = motion[:3]

    def _invalidate(self) -> None:
        self.form.forget()
        self.record["penetrated"] = _PENETRATED_ROUNDS
        self.wake()

    def _teleport(self, old: Pose, new: Pose) -> None:
        self.x[:] = self.previous[:] = _placed(new, _seen_from(old, self.x))

    def _set_anchor(self, anchor: Pose) -> None:
        """Sets the anchor, which then rides on the parent."""
        self.anchor = anchor
        self._parent: Node | None = self.node.parent
        if self._parent is not None:
            self._parent_was = (self._parent.pose, self._parent.scale)
            local = vectors.relative(self._parent.pose, anchor)
            self._in_parent: Pose = (*vectors.over(local, self._parent.scale), *local[3:])

    def _anchor_for(self, mean: Vec, given: Vec) -> Vec:
        """A script may have derived a sheet's new position from its mean or from its anchor, which is above the mean.

        The one that differs in fewer axes is taken. The wrong one would shift the pins by the sag on every call.
        """
        anchor = self.anchor[:3]

        def difference(start: Vec) -> tuple[int, float]:
            change = vectors.sub(given, start)
            return sum(abs(part) > 1e-9 for part in change), vectors.length(change)

        return vectors.add(anchor, vectors.sub(given, mean)) if difference(mean) < difference(anchor) else given


def _placed(pose: Pose, local: Array) -> Array:
    turn = np.reshape(vectors.matrix_of(pose[3:]), (3, 3))
    placed: Array = np.clip(local @ turn.T + pose[:3], -MAX_COORDINATE, MAX_COORDINATE)
    return placed


def _seen_from(pose: Pose, points: Array) -> Array:
    local: Array = (points - pose[:3]) @ np.reshape(vectors.matrix_of(pose[3:]), (3, 3))
    return local


def _arms(points: Array) -> Array:
    arms: Array = points - points.mean(axis=0)
    return arms


def _spin_from(arms: Array, momentum: Array) -> Array:
    spread = arms.T @ arms
    spin: Array = np.linalg.lstsq(np.eye(3) * np.trace(spread) - spread, momentum, rcond=1e-9)[0].astype(float)
    return spin


def _spin_of(arms: Array, velocity: Array) -> Array:
    return _spin_from(arms, arrays.cross(arms, velocity).sum(axis=0))

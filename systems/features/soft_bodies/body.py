"""One soft body, and what scripts do to it between steps. Nothing here needs the kernels."""

from typing import Any, NamedTuple

import numpy as np

from jostle.components.limits import MAX_COORDINATE, MAX_SPEED
from jostle.components.spatial import NO_ROTATION, ZERO, Pose, Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.features.soft_bodies.cages import Cage
from jostle.systems.features.soft_bodies.records import EDGE, SOFT, TET, VERTEX
from jostle.systems.geometry.triangles import TriangleMesh
from jostle.systems.physics.solid import MassProperties
from jostle.systems.world.node import Node

_TANGLED = 3


class SoftSurface(NamedTuple):
    """What is drawn, in world space. The arrays are the solver's own, and change with the next step."""

    node: Node
    vertices: Array
    previous: Array
    triangles: Slots
    edges: Slots
    pinned: Slots
    uvs: Array | None


class LiveMesh(TriangleMesh):
    """A body's surface in its object's frame, worked out only when something looks at it."""

    __slots__ = ("_body",)

    def __init__(self, body: "Jelly") -> None:
        self._body = body

    def forget(self) -> None:
        self.__dict__.clear()

    def __getattr__(self, name: str) -> Any:
        if "vertices" in self.__dict__:
            raise AttributeError(name)
        body = self._body
        super().__init__(body.local_vertices(), body.cage.triangles, filled=body.cage.closed)
        return getattr(self, name)


class Jelly:
    """Its arrays are views into the pool's, once that has taken it in."""

    anchor: Pose
    """The frame that the pins are fixed in."""
    _pinned_at: Pose
    """That frame, as the pins last went to it."""
    _parent: Node | None
    _parent_was: tuple[Pose, Vec]
    _mount: Pose
    """The anchor in the parent's frame."""

    def __init__(self, node: Node, cage: Cage) -> None:
        self.node, self._state = node, node.world.state
        self.record = np.zeros(1, SOFT)
        self.record["slot"] = node.slot
        self.edges, self.tets = np.zeros(0, EDGE), np.zeros(0, TET)
        self.tuned_for: object = None
        self.pose = node.pose
        self._hang(self.pose)
        self._take(cage, cage.rest + cage.centre)
        self._start_moving()

    @property
    def pose(self) -> Pose:
        return tuple(self.record["pose"][0].tolist())

    @pose.setter
    def pose(self, pose: Pose) -> None:
        self.record["pose"], self.record["rotation"] = pose, pose[3:]

    def local_vertices(self) -> Array:
        return _seen_from(self.pose, self.x)

    def surface(self) -> SoftSurface:
        cage = self.cage
        return SoftSurface(
            self.node, self.x, self.previous, cage.triangles, cage.edges[: cage.skin_edges], cage.pinned, cage.uvs
        )

    def wake(self) -> None:
        self.record["asleep"] = self.record["calm"] = 0
        self._state.awake[self.node.slot] = self.node.active

    def sleep(self) -> None:
        self.record["asleep"] = 1
        self.vertices["velocity"] = self.record["velocity"] = self._state.velocity[self.node.slot] = 0
        self.previous[:] = self.x
        self._state.awake[self.node.slot] = False

    def refit(self, cage: Cage) -> None:
        """Takes a new size or new vertices. A body that only changes size stays dented and keeps wobbling."""
        old, frame = self.cage, self.frame()
        local, velocity = _seen_from(frame, self.x), self.vertices["velocity"].copy()
        if old.rest.shape == cage.rest.shape and (old.closed, old.folds) == (cage.closed, cage.folds):
            growth = min(float(np.ptp(cage.rest, axis=0).max() / np.ptp(old.rest, axis=0).max()), 1.0)
            local = cage.rest + (local - old.rest) * growth
            self._take(cage, local, frame)
            self.vertices["velocity"] = velocity * self.vertices["free"][:, None]
        else:
            self._take(cage, cage.rest, frame)
            self._start_moving()

    def reset(self) -> None:
        self.pose = self.node.pose
        self._hang(self.pose)
        self.x[:] = self.previous[:] = _placed(self.pose, self.cage.rest)
        self.vertices["velocity"] = self.vertices["outer"] = 0
        self.record["velocity"] = self.record["spin"] = self.record["stir"] = 0
        self._disturb()

    def follow_object(self) -> None:
        """Takes in a pose that was set from outside."""
        old, new = self.pose, self.node.pose
        if new == old:
            return
        if len(self.cage.pinned):
            self._hang((*self._anchor_for(old[:3], new[:3]), *new[3:]))
        else:
            self._carry(old, new)
        self.pose = new
        self._disturb()

    def follow_parent(self) -> None:
        parent = self.node.parent
        if parent is not self._parent:
            self._hang(self.anchor)
        elif parent is not None and (parent.pose, parent.scale) != self._parent_was:
            self._parent_was = (parent.pose, parent.scale)
            self.anchor = vectors.compose(parent.pose, (*vectors.times(self._mount, parent.scale), *self._mount[3:]))
            self.wake()

    def lead_pins(self, dt: float) -> None:
        """Sends the pins to their anchors within the step. After a leap, the whole sheet goes along."""
        pinned = self.cage.pinned
        targets = _placed(self.anchor, self.cage.rest[pinned])
        if np.abs(targets - self.x[pinned]).max() > self.record["size"][0] / 4:
            self._carry(self._pinned_at, self.anchor)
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
            self.vertices["outer"][free] += change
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
        return self.anchor if len(self.cage.pinned) else (x, y, z, *self.pose[3:])

    def _take(self, cage: Cage, local: Array, frame: Pose | None = None) -> None:
        frame = frame or self.pose
        self.cage, self.x = cage, _placed(frame, local)
        self.previous = self.x.copy()
        self.vertices = np.zeros(len(local), VERTEX)
        self.vertices["rest"], self.vertices["free"] = cage.rest, 1
        self.vertices["free"][cage.pinned] = 0
        self._hang(frame)
        self._pinned_at = frame
        self.form = LiveMesh(self)
        squares = (cage.rest**2).sum(axis=0)
        x, y, z = (squares.sum() - squares + 1e-30).tolist()
        self.mass = MassProperties(float(len(local)), ZERO, (x, y, z), NO_ROTATION)
        self._disturb()

    def _start_moving(self) -> None:
        motion = self._state.velocity[self.node.slot]
        self.vertices["velocity"] = (motion[:3] + arrays.cross(motion[3:], _arms(self.x))) * self.vertices["free"][
            :, None
        ]
        self.record["velocity"] = motion[:3]

    def _disturb(self) -> None:
        self.form.forget()
        self.record["tangled"] = _TANGLED
        self.wake()

    def _carry(self, old: Pose, new: Pose) -> None:
        self.x[:] = self.previous[:] = _placed(new, _seen_from(old, self.x))

    def _hang(self, anchor: Pose) -> None:
        """Sets the anchor, which then rides on the parent."""
        self.anchor, self._parent = anchor, self.node.parent
        if self._parent is not None:
            self._parent_was = (self._parent.pose, self._parent.scale)
            local = vectors.relative(self._parent.pose, anchor)
            self._mount = (*vectors.over(local, self._parent.scale), *local[3:])

    def _anchor_for(self, mean: Vec, given: Vec) -> Vec:
        """A sheet's position is its mean, which hangs below its anchor, and a script may have started from either.

        Taking one for the other would shift the pins by the sag on every call, so this goes by which it resembles.
        """
        anchor = self.anchor[:3]

        def unlikeness(start: Vec) -> tuple[int, float]:
            change = vectors.sub(given, start)
            return sum(abs(part) > 1e-9 for part in change), vectors.length(change)

        return vectors.add(anchor, vectors.sub(given, mean)) if unlikeness(mean) < unlikeness(anchor) else given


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

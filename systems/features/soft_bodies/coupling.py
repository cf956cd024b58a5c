"""Lets soft bodies and the engine's bodies push each other.

The engine steps first, and knows nothing of soft bodies. Each solid near one then gets a proxy, with its real mass,
that retraces the step among the vertices; what that changes is handed back. A steady load is also given to the engine
in advance, as a force, which the proxy takes out again. So a crate on a soft body is at rest for both solvers.
"""

import operator
from typing import NamedTuple

import numpy as np

from jostle.components.limits import MAX_COORDINATE, MAX_SPEED
from jostle.components.spatial import ZERO
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.features.soft_bodies.collider_buffers import ColliderBuffers
from jostle.systems.features.soft_bodies.pool import joined
from jostle.systems.features.soft_bodies.records import PIECE, RIGID, Table
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.system import Physics

_FEEDBACK = 0.5
"""How much of each step's correction goes into the next one's force."""
_DECAY = 0.9
"""What is left each step of the force on a body that something else holds, where it may no longer be needed."""
_MAX_WEIGHTS = 4.0
_WAKE_SPEED = 0.004
"""A body that something else holds is not woken for a change of speed below this, in metres a second."""
_BRACED = 0.1
"""A character is not moved more slowly than this, in metres a second."""


class _ProxyShape(NamedTuple):
    pieces: Table
    numbers: tuple[float, ...]
    """The centre of mass, the inverse masses along each axis, the principal axes, their inverse moments, the reach."""


class Proxies(NamedTuple):
    solids: list[Solid]
    rigids: Table
    pieces: Table
    first_piece: Slots
    """For each solid, and then the end."""
    numbers: Array
    path: Array
    """The velocity and spin that take each from its pose before the engine's step to its pose after it."""


class Coupling:
    def __init__(self, physics: Physics) -> None:
        self._physics, self._state = physics, physics.world.state
        self.buffers = ColliderBuffers()
        self._shapes: dict[Solid, _ProxyShape] = {}
        self._older_shapes: dict[Solid, _ProxyShape] = {}
        self._tables: tuple[list[_ProxyShape], tuple[Table, Slots, Array] | None] = [], None
        self._last_push: Array = self._state.column(self, "_last_push", 6)
        """The linear and angular acceleration that each body was given for the step that the engine just made."""
        self.next_push: Array = self._state.column(self, "next_push", 6, state=True)

    def begin_step(self) -> None:
        self._older_shapes, self._shapes = self._shapes, {}
        self._last_push[:], self.next_push[:] = self.next_push, 0
        if self.buffers.mostly_unused:
            self.buffers, self._older_shapes = ColliderBuffers(), {}

    def proxies(self, solids: list[Solid], dt: float) -> Proxies:
        shapes = [self._shape_of(solid) for solid in solids]
        pieces, first_piece, numbers = self._tables_of(shapes)
        ends = self._state.pose.take([solid.slot for solid in solids], axis=0)
        rigids, path = np.zeros(len(solids), RIGID), np.zeros((len(solids), 6))
        rigids["centre"], rigids["rotation"] = ends[:, :3], ends[:, 3:]
        if any(solid.motion != "static" for solid in solids):
            starts = self._starts(solids, ends)
            rigids["centre"], rigids["rotation"] = _centres(starts, numbers), starts[:, 3:]
            path[:, :3] = (_centres(ends, numbers) - rigids["centre"]) / dt
            path[:, 3:] = arrays.turns_between(starts[:, 3:], ends[:, 3:]) / dt
            rigids["velocity"], rigids["spin"], rigids["inverse_mass"] = path[:, :3], path[:, 3:], numbers[:, 3:6]
            frames = arrays.matrices(arrays.multiply(starts[:, 3:], numbers[:, 6:10]))
            rigids["inverse_inertia"] = (frames * numbers[:, None, 10:13]) @ frames.transpose(0, 2, 1)
            rigids["movable"] = numbers[:, 3:6].any(axis=1) | numbers[:, 10:13].any(axis=1)
            rigids["moving"] = rigids["movable"] | path.any(axis=1)
            for index, solid in enumerate(solids):
                if solid.dynamic and 0 < sum(solid.freedom.turns) < 3:
                    rigids["inverse_inertia"][index] = [solid.spin_from((x, y, z)) for x, y, z in np.eye(3).tolist()]
                if solid.dynamic and (given := self._last_push[solid.slot]).any():
                    rigids["acceleration"][index], rigids["twist"][index] = -given[:3], -given[3:]
                    given[:] = 0
        return Proxies(solids, rigids, pieces, first_piece, numbers, path)

    def _tables_of(self, shapes: list[_ProxyShape]) -> tuple[Table, Slots, Array]:
        """The same solids are usually near as a step ago. The kernels write to the pieces, so those are a copy."""
        known, tables = self._tables
        if tables is None or len(known) != len(shapes) or not all(map(operator.is_, known, shapes)):
            counts = [len(entry.pieces) for entry in shapes]
            pieces = joined([entry.pieces for entry in shapes]) if shapes else np.zeros(0, PIECE)
            pieces["rigid"] = np.repeat(np.arange(len(shapes)), counts)
            self.buffers.record_use(pieces)
            tables = pieces, np.cumsum([0, *counts]), np.array([entry.numbers for entry in shapes]).reshape(-1, 14)
            self._tables = shapes, tables
        return tables[0].view(np.uint8).copy().view(PIECE), tables[1], tables[2]

    def write_back(self, proxies: Proxies, dt: float) -> None:
        solids, rigids, _, _, numbers, path = proxies
        if not np.count_nonzero(rigids["movable"]):
            return
        world = self._physics.world
        metre = 1 / world.physics.scale
        given = -np.concatenate([rigids["acceleration"], rigids["twist"]], axis=1)
        change = np.concatenate([rigids["velocity"], rigids["spin"]], axis=1) - path
        coming = (given + change * (_FEEDBACK / dt)) * np.where(rigids["supported"], _DECAY, 1.0)[:, None]
        coming[_speeds(change + given * dt, numbers) < 1e-9 * metre] = 0
        most = _MAX_WEIGHTS * max(vectors.length(world.physics.gravity), 9.81 * metre)
        coming *= (most / np.maximum(_speeds(coming, numbers), most))[:, None]
        felt = np.maximum(_speeds(change, numbers), _speeds(coming, numbers) * dt)
        felt = felt > np.where(rigids["supported"], _WAKE_SPEED * metre, 1e-9 * metre)
        positions = rigids["centre"] - arrays.rotate(rigids["rotation"], numbers[:, :3])
        poses = np.clip(np.concatenate([positions, rigids["rotation"]], axis=1), -MAX_COORDINATE, MAX_COORDINATE)
        for index in (felt & (rigids["movable"] > 0)).nonzero()[0].tolist():
            solid, (x, y, z) = solids[index], poses[index, :3].tolist()
            if solid.role == "capsule":
                if vectors.length(vectors.sub((x, y, z), solid.node.pose)) > _BRACED * metre * dt:
                    world.hierarchy.set_world(solid.node, (x, y, z, *solid.node.pose[3:]))
                continue
            self._shift(solid, poses[index])
            velocity = np.clip(self._state.velocity[solid.slot] + change[index], -MAX_SPEED, MAX_SPEED).tolist()
            self._physics.motions.set_velocity(solid.node, tuple(velocity[:3]), tuple(velocity[3:]))
            if coming[index].any():
                self._give(solid, coming[index])

    def _shift(self, solid: Solid, pose: Array) -> None:
        state, engine = self._state, self._physics.dynamics.spaces.of(solid).engine
        # A joint would be pulled apart; such a body makes up the distance by its velocity.
        if solid not in engine.jointed and np.abs(pose - state.pose[solid.slot]).max() > 1e-6:
            state.pose[solid.slot] = state.previous[solid.slot] = pose
            self._physics.world.hierarchy.simulated(np.array([solid.slot]))
            engine.teleport(solid)

    def _give(self, solid: Solid, acceleration: Array) -> None:
        linear, angular = acceleration[:3].tolist(), acceleration[3:].tolist()
        frame = vectors.multiply(solid.node.pose[3:], solid.mass.axes)
        torque = vectors.rotate(frame, vectors.times(vectors.unrotate(frame, angular), solid.mass.inertia))
        self._physics.motions.push(solid.node, vectors.scaled(linear, solid.mass.mass), torque, instant=False)
        self.next_push[solid.slot] += acceleration

    def _starts(self, solids: list[Solid], ends: Array) -> Array:
        """A character has done its own pushing, so its proxy starts at rest where it now is."""
        slots, poses = self._physics.dynamics.paths
        rows = np.full(self._state.count + 1, -1)
        rows[slots] = np.arange(len(slots))
        rows = rows[[solid.slot if solid.role == "rigid" and solid.motion != "static" else -1 for solid in solids]]
        starts = ends.copy()
        starts[rows >= 0] = poses[rows[rows >= 0]]
        return starts

    def _shape_of(self, solid: Solid) -> _ProxyShape:
        shapes = self._shapes[solid] = self._shapes.get(solid) or self._older_shapes.get(solid) or self._describe(solid)
        return shapes

    def _describe(self, solid: Solid) -> _ProxyShape:
        parts, mass = solid.parts, solid.mass
        pieces = joined([self.buffers.piece_of(part.form) for part in parts])
        offsets = np.array([part.offset for part in parts])
        pieces["offset"], pieces["tilt"], pieces["belt"] = (
            offsets[:, :3] - mass.centre,
            offsets[:, 3:],
            solid.surface_velocity,
        )
        pieces["friction"], pieces["restitution"] = [p.friction for p in parts], [p.restitution for p in parts]
        moves = turns = ZERO
        # A character stands on the surface itself, and would follow it down if the vertices kept their distance.
        pieces["padding"] = solid.role != "capsule"
        if solid.role == "capsule":
            inverse_mass = 1 / self._physics.mass_of(solid.node)
            moves = (inverse_mass, 0.0, 0.0 if solid.lock_2d else inverse_mass)
        elif solid.dynamic:
            moves = solid.shift_from((1.0, 1.0, 1.0))
            turns = ZERO if solid.lock_rotation else vectors.over((1.0, 1.0, 1.0), mass.inertia)
        reach = float((np.linalg.norm(pieces["offset"], axis=1) + pieces["reach"]).max())
        return _ProxyShape(pieces, (*mass.centre, *moves, *mass.axes, *turns, reach))


def _centres(poses: Array, numbers: Array) -> Array:
    return poses[:, :3] + arrays.rotate(poses[:, 3:], numbers[:, :3])


def _speeds(motions: Array, numbers: Array) -> Array:
    """About how fast the farthest point of each solid goes."""
    return arrays.lengths(motions[:, :3]) + arrays.lengths(motions[:, 3:]) * numbers[:, 13] / 2

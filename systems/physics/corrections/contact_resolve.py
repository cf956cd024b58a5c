"""Solves one body's step again with other contacts, since pybullet cannot change a contact before it is solved."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from jostle.components.spatial import ZERO, Vec
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array
from jostle.systems.geometry.separation import Gap
from jostle.systems.physics.engine3d import Engine3D
from jostle.systems.physics.solid import Part, Solid
from jostle.systems.physics.tolerances import MESH_MARGIN, REST_OVERLAP, SLEEP_SPEED

CONTACT_ERP = 0.12
"""The share of an overlap that the solver undoes in one step. With more, tall stacks sway."""
Point = tuple[Any, ...]
"""A solved contact point, laid out as a row of pybullet's `getContactPoints`."""
A, B, ON_A, ON_B, NORMAL, DISTANCE, FORCE = 1, 2, 5, 6, 7, 8, 9
_FRICTIONS = ((10, 11), (12, 13))
"""Where a point has each force of friction, and its direction."""
_ITERATIONS = 8
GroundContact = tuple[Solid, Vec, Vec, float]
"""The ground, a point on it, the normal out of it, and the force."""


class NativeBody(Protocol):
    solid: Solid
    id: int
    ids: list[int]
    parts: dict[int, Part]

    def contact_points(self) -> list[Point]: ...
    def forget_contacts(self) -> None: ...


@dataclass(slots=True)
class Row:
    """A true contact, and the impulses that it has given so far."""

    id: int
    gap: Gap
    push: float = 0.0
    drag: Vec = ZERO


@dataclass(slots=True)
class SolvedStep:
    """What the solver just did. Corrections amend its points along with the bodies."""

    engine: Engine3D
    by_id: Mapping[int, NativeBody]
    points: list[Point]
    before: Array
    """The velocities that the step began with, by slot."""
    dt: float

    def ground_contacts(self, is_ground: Callable[[Solid], bool]) -> dict[NativeBody, list[GroundContact]]:
        contacts: dict[NativeBody, list[GroundContact]] = {}
        for point in self.points:
            a, b = self.by_id[point[A]], self.by_id[point[B]]
            if is_ground(b.solid):
                contacts.setdefault(a, []).append((b.solid, point[ON_B], point[NORMAL], point[FORCE]))
            elif is_ground(a.solid):
                contacts.setdefault(b, []).append((a.solid, point[ON_A], vectors.negated(point[NORMAL]), point[FORCE]))
        return contacts

    def velocity_without(self, solid: Solid, points: list[Point]) -> list[float]:
        """The body's velocity without some contacts with meshes. With other shapes, the sign of friction is unknown."""
        motion = _Motion(self.engine, solid, self.engine.state.velocity[solid.slot].tolist())
        seconds = self.dt / float(self.engine.table["mass_ratio"][solid.slot])
        for point in points:
            for size, direction in ((FORCE, NORMAL), *_FRICTIONS):
                motion.push(point[ON_A], vectors.scaled(point[direction], -point[size] * seconds))
        return [*motion.linear, *motion.spin]

    def velocity_without_contacts(self, solid: Solid) -> list[float]:
        """The body's velocity had it touched nothing in this step."""
        velocity = self.before[solid.slot].tolist()
        x, y, z = self.engine.free_velocity(solid, velocity, self.dt)
        return [x, y, 0.0 if solid.lock_2d else z, *velocity[3:]]

    def solve_again(self, body: NativeBody, velocity: list[float], points: list[Point], rows: list[Row]) -> bool:
        """Solves `rows` in place of `points`. False if the body is at rest either way, so that it can fall asleep."""
        engine, dt, solid = self.engine, self.dt, body.solid
        state, motion = engine.state, _Motion(engine, solid, velocity)
        start, solved = state.previous[solid.slot].tolist(), state.velocity[solid.slot].tolist()
        # It is to rest at the depth that Bullet would give it.
        skin = min(point[DISTANCE] for point in points) - rows[0].gap.distance if rows else 0.0
        slack = min(max(skin, -MESH_MARGIN * engine.length_unit), 0.0) + REST_OVERLAP * engine.length_unit
        for row in rows * _ITERATIONS:
            ground, (distance, on, _, normal) = self.by_id[row.id], row.gap
            carried = ground.solid.surface_velocity_at(on)
            wanted = -(distance + slack) / dt * (CONTACT_ERP if distance + slack < 0 else 1)
            lacking = wanted - vectors.dot(vectors.sub(motion.at(on), carried), normal)
            push = max(0.0, row.push + lacking * motion.mass_along(on, normal))
            motion.push(on, vectors.scaled(normal, push - row.push))
            slip = vectors.sub(motion.at(on), carried)
            slip = vectors.add_scaled(slip, normal, -vectors.dot(slip, normal))
            drag = vectors.add_scaled(row.drag, slip, -motion.mass_along(on, vectors.unit(slip)))
            most = push * math.sqrt(solid.parts[0].friction * ground.parts[row.id].friction)
            if vectors.length(drag) > most:
                drag = vectors.scaled(vectors.unit(drag), most)
            motion.push(on, vectors.sub(drag, row.drag))
            row.push, row.drag = push, drag
        still = SLEEP_SPEED * engine.length_unit
        if vectors.length(motion.linear) < still / 10 and vectors.length(solved) < still:
            return False
        rotation = vectors.multiply(vectors.quat_from_turn(vectors.scaled(motion.spin, dt)), start[3:])
        centre = vectors.add_scaled(motion.centre, motion.linear, dt)
        state.pose[solid.slot] = (*vectors.sub(centre, vectors.rotate(rotation, solid.mass.centre)), *rotation)
        state.velocity[solid.slot] = (*motion.linear, *motion.spin)
        engine.restore(solid)
        pairs = {pair for point in points for pair in ((body.id, point[B]), (point[B], body.id))}
        self.points = [point for point in self.points if (point[A], point[B]) not in pairs]
        for row in rows:
            distance, on_a, on_b, normal = row.gap
            self.points.append((0, body.id, row.id, -1, -1, on_a, on_b, normal, distance, row.push / dt))
        return True


class _Motion:
    """A body's velocity, as impulses change it."""

    def __init__(self, engine: Engine3D, solid: Solid, velocity: list[float]) -> None:
        self._solid = solid
        self.centre = vectors.to_world(engine.state.previous[solid.slot].tolist(), solid.mass.centre)
        self.linear: Vec = (velocity[0], velocity[1], velocity[2])
        self.spin: Vec = (velocity[3], velocity[4], velocity[5])

    def at(self, point: Vec) -> Vec:
        return vectors.add(self.linear, vectors.cross(self.spin, vectors.sub(point, self.centre)))

    def push(self, point: Vec, impulse: Vec) -> None:
        self.linear = vectors.add(self.linear, self._solid.shift_from(impulse))
        turn = self._solid.spin_from(vectors.cross(vectors.sub(point, self.centre), impulse))
        self.spin = vectors.add(self.spin, turn)

    def mass_along(self, point: Vec, direction: Vec) -> float:
        """Zero where its locks let nothing move it."""
        lever = vectors.cross(vectors.sub(point, self.centre), direction)
        inverse_mass = vectors.dot(self._solid.shift_from(direction), direction) + vectors.dot(
            self._solid.spin_from(lever), lever
        )
        return 1 / inverse_mass if inverse_mass * self._solid.mass.mass > 1e-6 else 0.0

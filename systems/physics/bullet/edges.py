"""Lets balls and capsules fall off the sharp edges of a mesh.

Bullet smooths a mesh by giving the face's normal to every contact near a flat edge, even one that lies on a rim or
a corner, which then holds a body up as a floor would. Such contacts are undone, and solved with their true normals.
"""

import math
from dataclasses import dataclass

from jostle.components.spatial import ZERO, Vec
from jostle.systems import vectors
from jostle.systems.geometry.convex import Ball, Pill
from jostle.systems.geometry.pairs import contact_points
from jostle.systems.geometry.placed import Form, Placed
from jostle.systems.geometry.separation import Gap
from jostle.systems.geometry.triangles import TriangleMesh
from jostle.systems.physics.bullet.bodies import Body
from jostle.systems.physics.bullet.client import CONTACT_ERP, SLOP, pb
from jostle.systems.physics.bullet.touches import DISTANCE, FORCE, NORMAL, ON_A, ON_B, A, B, Point
from jostle.systems.physics.engine3d import SLEEP_SPEED, Engine3D
from jostle.systems.physics.solid import Solid

_FRICTIONS = ((10, 11), (12, 13))
"""Where a point has each force of friction, and its direction."""
_TRUE = math.cos(math.radians(2))
_MARGIN = 0.002
"""In length units: the skin of a mesh, and a little more."""
_ITERATIONS = 8


@dataclass(slots=True)
class _Row:
    """A true contact, and the impulses that it has given so far."""

    id: int
    gap: Gap
    push: float = 0.0
    drag: Vec = ZERO


def round_edges(engine: Engine3D, by_id: dict[int, Body], points: list[Point], dt: float) -> list[Point]:
    """Returns the step's points, with true ones in place of those that were undone."""
    on_meshes: dict[Body, list[tuple[Vec, Vec, float]]] = {}
    for point in points:
        a, b = by_id[point[A]], by_id[point[B]]
        if _is_mesh(b):
            on_meshes.setdefault(a, []).append((point[ON_A], point[NORMAL], point[FORCE]))
        elif _is_mesh(a):
            on_meshes.setdefault(b, []).append((point[ON_B], vectors.negated(point[NORMAL]), point[FORCE]))
    for body, touches in on_meshes.items():
        solid = body.solid
        if (
            len(solid.parts) > 1
            or not isinstance(solid.parts[0].form, Ball | Pill)
            or not engine.state.awake[solid.slot]
        ):
            continue
        shape = solid.placed_at(tuple(engine.state.previous[solid.slot].tolist()))[0]
        if not (suspects := _suspect_normals(shape, touches)):
            continue
        found = [p for p in pb.getContactPoints(body.id, physicsClientId=body.client) if _is_mesh(by_id[p[B]])]
        rows = _true_contacts(engine, by_id, shape, found)
        if all(any(vectors.dot(normal, row.gap.normal) > _TRUE for row in rows) for normal in suspects):
            continue
        if _solve_again(engine, by_id, body, found, rows, dt):
            undone = {pair for point in found for pair in ((body.id, point[B]), (point[B], body.id))}
            points = [point for point in points if (point[A], point[B]) not in undone]
            for row in rows:
                gap = row.gap
                points.append((0, body.id, row.id, -1, -1, gap.on_a, gap.on_b, gap.normal, gap.distance, row.push / dt))
    return points


def _is_mesh(body: Body) -> bool:
    return isinstance(body.solid.parts[0].form, TriangleMesh)


def _suspect_normals(shape: Placed[Form], touches: list[tuple[Vec, Vec, float]]) -> list[Vec]:
    """Those that push, though no point lies where the shape reaches farthest against them."""
    suspects = []
    for normal in dict.fromkeys(normal for _, normal, force in touches if force > 0):
        lowest = vectors.dot(shape.support(*vectors.negated(normal)), normal) - shape.form.radius * _TRUE
        if all(vectors.dot(point, normal) > lowest for point, _, _ in touches):
            suspects.append(normal)
    return suspects


def _true_contacts(engine: Engine3D, by_id: dict[int, Body], shape: Placed[Form], points: list[Point]) -> list[_Row]:
    """As the step began. A point that lies behind a nearer contact is only the edge of the next triangle."""
    margin = _MARGIN * engine.length_unit
    within = max(0.0, *(point[DISTANCE] for point in points)) + margin
    found = []
    for ground in dict.fromkeys(by_id[point[B]] for point in points):
        parts = ground.solid.placed_at(engine.start_pose(ground.solid))
        for id, part in ground.parts.items():
            if any(point[B] == id for point in points):
                found += [_Row(id, gap) for gap in contact_points(shape, parts[ground.solid.parts.index(part)], within)]
    rows: list[_Row] = []
    for row in sorted(found, key=lambda row: row.gap.distance):
        if not any(_hides(kept.gap, row.gap, shape.form.radius) for kept in rows):
            rows.append(row)
    return rows


def _hides(nearer: Gap, gap: Gap, radius: float) -> bool:
    offset = vectors.sub(gap.on_b, nearer.on_b)
    return vectors.dot(offset, nearer.normal) < 1e-4 * radius and vectors.length(offset) < radius


def _solve_again(
    engine: Engine3D, by_id: dict[int, Body], body: Body, points: list[Point], rows: list[_Row], dt: float
) -> bool:
    """False if the body is at rest either way, so that it can fall asleep."""
    state, solid = engine.state, body.solid
    start, solved = state.previous[solid.slot].tolist(), state.velocity[solid.slot].tolist()
    motion = _Motion(solid, vectors.to_world(start, solid.mass.centre), solved)
    seconds = dt / float(engine.table["mass_ratio"][solid.slot])
    for point in points:
        for size, direction in ((FORCE, NORMAL), *_FRICTIONS):
            motion.push(point[ON_A], vectors.scaled(point[direction], -point[size] * seconds))
    # It is to rest at the depth that Bullet would give it.
    skin = min(point[DISTANCE] for point in points) - rows[0].gap.distance if rows else 0.0
    slack = min(max(skin, -_MARGIN * engine.length_unit), 0.0) + SLOP * engine.length_unit
    for row in rows * _ITERATIONS:
        ground, (distance, on, _, normal) = by_id[row.id], row.gap
        carried = vectors.add(
            ground.solid.velocity_at(on), vectors.rotate(ground.solid.node.pose[3:], ground.solid.belt)
        )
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
    return True


class _Motion:
    """A body's velocity, as impulses change it."""

    def __init__(self, solid: Solid, centre: Vec, velocity: list[float]) -> None:
        self._solid, self.centre = solid, centre
        self.linear: Vec = (velocity[0], velocity[1], velocity[2])
        self.spin: Vec = (velocity[3], velocity[4], velocity[5])

    def at(self, point: Vec) -> Vec:
        return vectors.add(self.linear, vectors.cross(self.spin, vectors.sub(point, self.centre)))

    def push(self, point: Vec, impulse: Vec) -> None:
        self.linear = vectors.add(self.linear, self._shift_from(impulse))
        turn = self._solid.spin_from(vectors.cross(vectors.sub(point, self.centre), impulse))
        self.spin = vectors.add(self.spin, turn)

    def mass_along(self, point: Vec, direction: Vec) -> float:
        """Zero where its locks let nothing move it."""
        lever = vectors.cross(vectors.sub(point, self.centre), direction)
        give = vectors.dot(self._shift_from(direction), direction) + vectors.dot(self._solid.spin_from(lever), lever)
        return 1 / give if give * self._solid.mass.mass > 1e-6 else 0.0

    def _shift_from(self, impulse: Vec) -> Vec:
        return vectors.scaled((*impulse[:2], 0.0) if self._solid.lock_2d else impulse, 1 / self._solid.mass.mass)

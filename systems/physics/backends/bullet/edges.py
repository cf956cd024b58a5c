"""Lets balls and capsules fall off the sharp edges of a mesh.

Bullet smooths a mesh by giving the face's normal to every contact near a flat edge, even one that lies on a rim or
a corner, which then holds a body up as a floor would. Such contacts are undone, and solved with their true normals.
"""

import math

from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import Ball, Capsule
from jostle.systems.geometry.pairs import contact_points
from jostle.systems.geometry.placed import Form, Placed
from jostle.systems.geometry.separation import Gap
from jostle.systems.geometry.triangles import TriangleMesh
from jostle.systems.physics.backends.bullet.bodies import Body
from jostle.systems.physics.backends.bullet.client import pb
from jostle.systems.physics.backends.bullet.contact_events import DISTANCE, FORCE, NORMAL, ON_A, ON_B, A, B, Point
from jostle.systems.physics.backends.bullet.contact_resolve import MARGIN, Row, replaced, solve_again, undone
from jostle.systems.physics.backends.engine3d import Engine3D

_TRUE = math.cos(math.radians(2))
_KICK = 0.03
"""Length units a second."""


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
            or not isinstance(solid.parts[0].form, Ball | Capsule)
            or not engine.state.awake[solid.slot]
        ):
            continue
        shape = solid.placed_at(tuple(engine.state.previous[solid.slot].tolist()))[0]
        kicked = _is_kicked(shape, touches, engine.state.velocity[solid.slot, 3:].tolist(), engine.length_unit)
        if not ((suspects := _suspect_normals(shape, touches)) or kicked):
            continue
        found = [p for p in pb.getContactPoints(body.id, physicsClientId=body.client) if _is_mesh(by_id[p[B]])]
        rows = _true_contacts(engine, by_id, shape, found)
        if not kicked and all(any(vectors.dot(normal, row.gap.normal) > _TRUE for row in rows) for normal in suspects):
            continue
        if solve_again(engine, by_id, solid, undone(engine, solid, found, dt), found, rows, dt):
            points = replaced(points, body, found, rows, dt)
    return points


def _is_mesh(body: Body) -> bool:
    return isinstance(body.solid.parts[0].form, TriangleMesh)


def _is_kicked(shape: Placed[Form], touches: list[tuple[Vec, Vec, float]], spin: list[float], unit: float) -> bool:
    """A smoothed point keeps its place on the edge, ahead of a ball's foot, where the spin drives it into the face."""
    return isinstance(shape.form, Ball) and any(
        force > 0 and abs(vectors.dot(vectors.cross(vectors.sub(point, shape.position), normal), spin)) > _KICK * unit
        for point, normal, force in touches
    )


def _suspect_normals(shape: Placed[Form], touches: list[tuple[Vec, Vec, float]]) -> list[Vec]:
    """Those that push, though no point lies where the shape reaches farthest against them."""
    suspects = []
    for normal in dict.fromkeys(normal for _, normal, force in touches if force > 0):
        lowest = vectors.dot(shape.support(*vectors.negated(normal)), normal) - shape.form.radius * _TRUE
        if all(vectors.dot(point, normal) > lowest for point, _, _ in touches):
            suspects.append(normal)
    return suspects


def _true_contacts(engine: Engine3D, by_id: dict[int, Body], shape: Placed[Form], points: list[Point]) -> list[Row]:
    """As the step began. A point that lies behind a nearer contact is only the edge of the next triangle."""
    margin = MARGIN * engine.length_unit
    within = max(0.0, *(point[DISTANCE] for point in points)) + margin
    found = []
    for ground in dict.fromkeys(by_id[point[B]] for point in points):
        parts = ground.solid.placed_at(engine.start_pose(ground.solid))
        for id, part in ground.parts.items():
            if any(point[B] == id for point in points):
                found += [Row(id, gap) for gap in contact_points(shape, parts[ground.solid.parts.index(part)], within)]
    rows: list[Row] = []
    for row in sorted(found, key=lambda row: row.gap.distance):
        if not any(_hides(kept.gap, row.gap, shape.form.radius) for kept in rows):
            rows.append(row)
    return rows


def _hides(nearer: Gap, gap: Gap, radius: float) -> bool:
    offset = vectors.sub(gap.on_b, nearer.on_b)
    return vectors.dot(offset, nearer.normal) < 1e-4 * radius and vectors.length(offset) < radius

"""Lets balls and capsules fall off the sharp edges of a mesh.

Bullet smooths a mesh by giving the face's normal to every contact near a flat edge, even one that lies on a rim or
a corner, which then holds a body up as a floor would. Such contacts are solved again with their true normals.
"""

import math

from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import Ball, Capsule, Cylinder
from jostle.systems.geometry.pairs import contact_points
from jostle.systems.geometry.placed import Form, Placed
from jostle.systems.geometry.separation import Gap
from jostle.systems.geometry.triangles import TriangleMesh
from jostle.systems.physics.corrections.contact_resolve import (
    DISTANCE,
    B,
    GroundContact,
    Point,
    Row,
    SolvedStep,
)
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.tolerances import EDGE_KICK_SPEED, MESH_MARGIN, SLEEP_SPEED

_TRUE = math.cos(math.radians(2))


def correct_edge_normals(step: SolvedStep) -> None:
    engine = step.engine
    for body, contacts in step.ground_contacts(_is_mesh).items():
        solid = body.solid
        if (
            len(solid.parts) > 1
            or not isinstance(solid.parts[0].form, Ball | Capsule)
            or not engine.state.awake[solid.slot]
        ):
            continue
        shape = solid.placed_at(tuple(engine.state.previous[solid.slot].tolist()))[0]
        kicked = _is_kicked(shape, contacts, engine.state.velocity[solid.slot, 3:].tolist(), engine.length_unit)
        if not ((suspects := _suspect_normals(shape, contacts)) or kicked):
            continue
        found = [p for p in body.contact_points() if _is_mesh(step.by_id[p[B]].solid)]
        rows = _true_contacts(step, shape, found)
        if not kicked and all(any(vectors.dot(normal, row.gap.normal) > _TRUE for row in rows) for normal in suspects):
            continue
        step.solve_again(body, step.velocity_without(solid, found), found, rows)


def correct_cylinder_ends(step: SolvedStep) -> None:
    """Bullet finds one new point a step under a cylinder's end, so it would land on its rim and totter away."""
    state = step.engine.state
    for body, contacts in step.ground_contacts(_is_mesh).items():
        solid = body.solid
        if len(solid.parts) > 1 or not isinstance(solid.parts[0].form, Cylinder) or not state.awake[solid.slot]:
            continue
        shape = solid.placed_at(tuple(state.previous[solid.slot].tolist()))[0]
        speed = max(math.hypot(*velocity[solid.slot].tolist()) for velocity in (step.before, state.velocity))
        # At rest it is left alone, or it would be woken in every step.
        if speed > SLEEP_SPEED * step.engine.length_unit and abs(shape.direction_in(contacts[0][2])[1]) > _TRUE:
            found = [p for p in body.contact_points() if _is_mesh(step.by_id[p[B]].solid)]
            if len(rows := _true_contacts(step, shape, found)) > 2:
                step.solve_again(body, step.velocity_without(solid, found), found, rows)


def _is_mesh(solid: Solid) -> bool:
    return isinstance(solid.parts[0].form, TriangleMesh)


def _is_kicked(shape: Placed[Form], contacts: list[GroundContact], spin: list[float], unit: float) -> bool:
    """A smoothed point keeps its place on the edge, ahead of a ball's foot, where the spin drives it into the face."""
    return isinstance(shape.form, Ball) and any(
        force > 0
        and abs(vectors.dot(vectors.cross(vectors.sub(point, shape.position), normal), spin)) > EDGE_KICK_SPEED * unit
        for _, point, normal, force in contacts
    )


def _suspect_normals(shape: Placed[Form], contacts: list[GroundContact]) -> list[Vec]:
    """Those that push, though no point lies where the shape reaches farthest against them."""
    suspects = []
    for normal in dict.fromkeys(normal for _, _, normal, force in contacts if force > 0):
        lowest = vectors.dot(shape.support(*vectors.negated(normal)), normal) - shape.form.radius * _TRUE
        if all(vectors.dot(point, normal) > lowest for _, point, _, _ in contacts):
            suspects.append(normal)
    return suspects


def _true_contacts(step: SolvedStep, shape: Placed[Form], points: list[Point]) -> list[Row]:
    """As the step began. A point that lies behind a nearer contact is only the edge of the next triangle."""
    margin = MESH_MARGIN * step.engine.length_unit
    within = max(0.0, *(point[DISTANCE] for point in points)) + margin
    found = []
    for ground in dict.fromkeys(step.by_id[point[B]] for point in points):
        parts = ground.solid.placed_at(step.engine.start_pose(ground.solid))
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

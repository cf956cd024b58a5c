"""Undoes ghost contacts: those with the inner edges between coplanar boxes or triangles, which trip a body.

pybullet cannot drop a contact before it is solved, so the body's step is taken again without it.
"""

import math
from collections.abc import Container, Iterable
from itertools import combinations
from operator import itemgetter

from jostle.components.spatial import NO_ROTATION, Vec
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import Ball, Box, Cylinder, Polytope, Triangle
from jostle.systems.geometry.pairs import overlaps, pieces_near
from jostle.systems.geometry.placed import Placed
from jostle.systems.geometry.separation import Gap
from jostle.systems.physics.corrections.contact_resolve import (
    DISTANCE,
    FORCE,
    NORMAL,
    ON_A,
    ON_B,
    A,
    B,
    GroundContact,
    NativeBody,
    Point,
    Row,
    SolvedStep,
)
from jostle.systems.physics.corrections.coplanar_boxes import CoplanarBox
from jostle.systems.physics.corrections.inner_edges import Piece
from jostle.systems.physics.engine3d import Engine3D
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.tolerances import BULLET_MARGIN, FLUSH, GHOST_JOLT_SPEED, LANDING_SPEED, LEVEL

_SQUARE = 1 - 1e-5


def correct_landings(step: SolvedStep, seamed: Container[Solid]) -> None:
    """A body that lands beside a seam sinks in far enough to hit the next tile's side."""
    engine, by_id, before = step.engine, step.by_id, step.before
    tolerance, velocity = LEVEL * engine.length_unit, engine.state.velocity
    for body, contacts in step.ground_contacts(seamed.__contains__).items():
        solid = body.solid
        if _agree(contacts) or not engine.state.awake[solid.slot] or len(body.ids) > 1 or solid in engine.jointed:
            continue
        every = body.contact_points()
        found = [point for point in every if by_id[point[B]].solid in seamed]
        if not found or any(point[FORCE] > 0 for point in every if point not in found):
            continue
        closing = max(
            vectors.dot((velocity[ground.slot, :3] - before[solid.slot, :3]).tolist(), normal)
            for ground, _, normal, _ in contacts
        )
        if closing < LANDING_SPEED * engine.length_unit and min(point[DISTANCE] for point in found) > -2 * tolerance:
            continue
        tiles = _boxes_at(engine, {by_id[p[B]].solid: None for p in found}, [p[ON_B] for p in found], tolerance)
        ghosts = [point for point in found if _is_buried(point, tiles, tolerance)]
        true = sorted((point for point in found if point not in ghosts), key=itemgetter(DISTANCE))
        rows = [Row(p[B], Gap(p[DISTANCE], p[ON_A], p[ON_B], p[NORMAL])) for p in true]
        if not (rows and any(point[FORCE] > 0 for point in ghosts)):
            continue
        if step.solve_again(body, step.velocity_without_contacts(solid), found, rows):
            step.points += [(*point[:FORCE], 0.0) for point in ghosts]
            body.forget_contacts()


def _boxes_at(engine: Engine3D, grounds: Iterable[Solid], places: list[Vec], tolerance: float) -> list[CoplanarBox]:
    """The boxes that reach any of some places, joined where they lie flush."""
    tiles = [
        CoplanarBox(ground, part, engine.settings.gravity)
        for ground in grounds
        for part in (ground.placed() if ground.motion == "static" else ground.placed_at(engine.start_pose(ground)))
        if isinstance(part.form, Box)
        and any(math.dist(part.position, place) <= part.form.reach + tolerance for place in places)
    ]
    for one, other in combinations(tiles, 2):
        one.join(other, FLUSH * engine.length_unit)
    return tiles


def _is_buried(point: Point, tiles: list[CoplanarBox], tolerance: float) -> bool:
    on, normal = point[ON_B], point[NORMAL]
    owners = [tile for tile in tiles if tile.holds(on, tolerance)]
    return not any(tile.squarely(normal) for tile in owners) and any(t.covering(on, normal, tolerance) for t in owners)


def _agree(contacts: list[GroundContact]) -> bool:
    return all(vectors.dot(touch[2], contacts[0][2]) >= _SQUARE for touch in contacts)


def correct_sliding(step: SolvedStep, seamed: Container[Solid]) -> None:
    engine, before = step.engine, step.before
    for body, found in step.ground_contacts(seamed.__contains__).items():
        first = found[0][2]
        if not engine.state.awake[body.solid.slot] or _agree(found):
            continue
        slot = body.solid.slot
        if math.dist(engine.state.velocity[slot, :3], before[slot, :3]) < GHOST_JOLT_SPEED * engine.length_unit:
            # Unless it is stuck against a side, it felt nothing.
            found = found if any(abs(vectors.dot(touch[2], first)) < 0.1 for touch in found) else []
        if ghost := _find_ghost(found, LEVEL * engine.length_unit):
            _slide_over(step, body, *ghost)


def _find_ghost(contacts: list[GroundContact], tolerance: float) -> tuple[Solid, Vec, float, Vec] | None:
    """What pushes the body without rising above its face; its normal and level; the push's normal."""
    faces = {tuple(round(part, 3) for part in normal): (on, normal) for _, on, normal, _ in contacts}
    for ground, point, normal, force in contacts:
        for on_face, face in faces.values() if force > 0 else ():
            level = vectors.dot(on_face, face)
            if not -0.1 < vectors.dot(normal, face) < _SQUARE or abs(vectors.dot(point, face) - level) > 2 * tolerance:
                continue
            probe = Placed(Ball(3 * tolerance), (*point, *NO_ROTATION))
            pieces = [
                piece
                for part in ground.placed()
                if vectors.length(vectors.sub(part.position, point)) <= part.form.reach + 3 * tolerance
                for piece in pieces_near(part, probe, 0.0)
                # A level's parts are long, so being within their reach says little.
                if not ground.tiled or overlaps(piece, probe, 0.0)
            ]
            if ground.tiled:
                # A contact's normal is slightly off, which would lift the far end of a long part over the face.
                planes = (plane for piece in pieces for plane, _ in Piece(ground, piece).planes)
                face = next((plane for plane in planes if vectors.dot(plane, face) > 0.999), face)
                level = vectors.dot(on_face, face)
            slopes = (piece.direction_out(piece.form.normal()) for piece in pieces if isinstance(piece.form, Triangle))
            if any(abs(vectors.dot(slope, normal)) > _SQUARE for slope in slopes):
                continue
            tops = [vectors.dot(piece.support(*face), face) + piece.form.radius for piece in pieces]
            if abs(max(tops, default=level) - level) <= tolerance:
                # Bullet swells a hull by its margin.
                swell = 2 * BULLET_MARGIN * (ground.tiled and any(isinstance(piece.form, Polytope) for piece in pieces))
                return ground, face, max(tops, default=level) + swell, normal
    return None


def _slide_over(step: SolvedStep, body: NativeBody, ground: Solid, face: Vec, level: float, edge: Vec) -> None:
    engine, state, dt, solid = step.engine, step.engine.state, step.dt, body.solid
    slot, velocity = solid.slot, step.before[solid.slot].tolist()
    carried = state.velocity[ground.slot].tolist()
    if abs(vectors.dot(vectors.sub(velocity, carried), face)) > LANDING_SPEED * engine.length_unit:
        return
    free = step.velocity_without_contacts(solid)
    linear = vectors.add_scaled(free, face, -vectors.dot(vectors.sub(free, carried), face))
    travel = vectors.scaled(linear, dt)
    if vectors.dot(edge, face) < 0.5:
        # A box is taken for hitting the side until it is farther over the edge than it is sunk into the face.
        travel = vectors.add_scaled(travel, edge, min(0.0, -vectors.dot(travel, edge) - LEVEL * engine.length_unit))
    if solid.lock_2d:
        linear, travel = (*linear[:2], 0.0), (*travel[:2], 0.0)
    start = state.previous[slot].tolist()
    spin: Vec = (velocity[3], velocity[4], velocity[5])
    rolls = any(part.form.radius or isinstance(part.form, Cylinder) for part in solid.parts)
    if not rolls and vectors.length(spin) < 1:
        # It is rocking, not rolling, and the face would have stopped that.
        spin = vectors.scaled(face, vectors.dot(spin, face))
    rotation = vectors.multiply(vectors.quat_from_turn(vectors.scaled(spin, dt)), start[3:])
    centre = vectors.add(vectors.to_world(start, solid.mass.centre), travel)
    position = vectors.sub(centre, vectors.rotate(rotation, solid.mass.centre))
    down, parts = vectors.negated(face), solid.placed_at((*position, *rotation))
    sunk = level - min(vectors.dot(part.support(*down), face) - part.form.radius for part in parts)
    if sunk < 3 * LEVEL * engine.length_unit and not (solid.lock_2d and abs(face[2]) > 1e-6):
        position = vectors.add_scaled(position, face, max(0.0, sunk - LEVEL * engine.length_unit / 3))
    state.pose[slot], state.velocity[slot] = (*position, *rotation), (*linear, *spin)
    engine.restore(solid)
    if ground.tiled:
        # Later corrections would otherwise solve the ghosts again.
        by_id, pair = step.by_id, {solid, ground}
        ghosts = [p for p in step.points if abs(vectors.dot(p[NORMAL], face)) < 0.999]
        ghosts = [p for p in ghosts if {by_id[p[A]].solid, by_id[p[B]].solid} == pair]
        step.points = [point for point in step.points if point not in ghosts]
    if vectors.dot(edge, face) < 0.5:
        body.forget_contacts()

"""The edges between flush boxes, a level's parts and a mesh's triangles. They lie inside a surface, and trip a body."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import compress, product

import numpy as np

from jostle.components.spatial import NO_ROTATION, Vec
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array
from jostle.systems.geometry.convex import Ball, Box, Convex, Polytope, Triangle
from jostle.systems.geometry.pairs import contact_points, overlaps, pieces_near
from jostle.systems.geometry.placed import Bounds, Form, Placed
from jostle.systems.geometry.triangles import boxes_met
from jostle.systems.physics.backend import SolvedContact
from jostle.systems.physics.corrections.solver import ALL_KEPT, NONE_KEPT, Substep, retake
from jostle.systems.physics.engine3d import Engine3D
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.tolerances import FLUSH, GHOST_JOLT_SPEED, LEVEL, MESH_MARGIN, REST_OVERLAP, SLEEP_SPEED

PARALLEL, _SQUARE, _ASKEW = 1 - 1e-6, 1 - 1e-5, math.radians(2)
_AXES = np.vstack([np.eye(3), -np.eye(3)]).tolist()


class Piece:
    """A part of the scenery, or one of its triangles, in the world."""

    def __init__(self, solid: Solid, number: int, placed: Placed[Form]) -> None:
        self.solid, self.number, self.placed = solid, number, placed

    @cached_property
    def planes(self) -> list[tuple[Vec, float]]:
        """The normal and the level of each face. A round part has those of its box."""
        if isinstance(form := self.placed.form, Polytope):
            normals = list(dict.fromkeys(map(tuple, form.normals.round(9).tolist())))
        else:
            normals = [form.normal(), vectors.negated(form.normal())] if isinstance(form, Triangle) else _AXES
        return [(normal, self.level(normal)) for normal in map(self.placed.direction_out, normals)]

    def level(self, direction: Vec) -> float:
        return vectors.dot(self.placed.support(*direction), direction) + self.placed.form.radius

    def ways(self, down: Vec) -> list[tuple[Vec, float]]:
        """A box's planes that things slide on: the top, and the broadest. A floor's rim is often flush with a wall."""
        planes = zip(self.planes, form.half * 2, strict=True) if isinstance(form := self.placed.form, Box) else ()
        return [plane for plane, half in planes if half == form.inner or vectors.dot(plane[0], down) < -0.5]


def covers(
    pieces: Iterable[Piece], point: Vec, normal: Vec, body: Vec, tolerance: float, lean: float = 0.002
) -> list[Piece]:
    """The pieces that make a contact with the scenery impossible, by going on where its normal says that it ends.

    `body` is where the body is. `lean` is the sine by which the normal may be off.
    """
    probe, rising, others = Placed(Ball(tolerance), (*point, *NO_ROTATION)), list[Piece](), list[Piece]()
    for piece in pieces:
        for placed in pieces_near(piece.placed, probe, 0.0):
            reach = vectors.sub(placed.support(*normal), point)
            rises = vectors.dot(reach, normal) + placed.form.radius > tolerance / 10 + lean * vectors.length(reach)
            here = piece if placed is piece.placed else Piece(piece.solid, piece.number, placed)
            (rising if rises and overlaps(placed, probe) else others).append(here)
    for owner in (owner for owner in others if rising and overlaps(owner.placed, probe)):
        # In a corner each side needs its own contact. What is not flush buries only an edge, and only from below.
        on_edge = all(vectors.dot(face, normal) < PARALLEL for face, _ in owner.planes)
        buried = {
            each: None
            for each in rising
            for face, level in each.planes
            if vectors.dot(body, face) > level - tolerance
            if abs(owner.level(face) - level) <= tolerance or (on_edge and vectors.dot(face, normal) > -0.01)
        }
        rising = list(buried)
    return rising


class Seams:
    """The parts of the scenery. They are listed when first needed, so a large level costs little to load."""

    def __init__(self, engine: Engine3D) -> None:
        self._engine = engine
        self._known: dict[Solid, tuple[list[Piece], Array | None]] = {}

    def forget(self, solid: Solid) -> None:
        """Call this when it moves or goes."""
        self._known.pop(solid, None)

    def pieces(self, solids: Iterable[Solid], bounds: Bounds | None = None) -> Iterator[Piece]:
        """Their parts as the step began: at least those that a box meets."""
        for solid in solids:
            if solid not in self._known:
                parts = solid.placed_at(self._engine.start_pose(solid))
                boxes = np.array([part.bounds() for part in parts]).reshape(-1, 6) if len(parts) > 1 else None
                self._known[solid] = [Piece(solid, *each) for each in enumerate(parts)], boxes
            pieces, boxes = self._known[solid]
            yield from compress(pieces, boxes_met(boxes, *bounds).tolist()) if bounds and boxes is not None else pieces

    def flush(self, solid: Solid) -> Iterator[tuple[Piece, Piece, Vec]]:
        """Each of its boxes that lies flush with another, the other, and the normal of a face that the two share."""
        tolerance, down = FLUSH * self._engine.length_unit, vectors.unit(self._engine.settings.gravity)
        for piece in (piece for piece in self.pieces([solid]) if isinstance(piece.placed.form, Box)):
            bounds = piece.placed.bounds(tolerance)
            for other in self.pieces((near for near in self._engine.near(*bounds) if not near.dynamic), bounds):
                pairs = product(piece.ways(down), other.ways(down)) if other is not piece else ()
                for (face, level), (theirs, their_level) in pairs:
                    if abs(level - their_level) <= tolerance and vectors.dot(face, theirs) > PARALLEL:
                        yield piece, other, face


def correct_ghosts(
    step: Substep, seams: Seams, pushing: dict[Solid, list[SolvedContact]], idle: dict[Solid, list[SolvedContact]]
) -> list[int]:
    """Takes again the step of each body that Bullet gave an impossible contact, since it has no hook to drop one.

    `pushing` and `idle` have the contacts with seamed scenery; true ones go into the first. Returns who changed.
    """
    kept = {}
    for solid in (solid for solid in pushing if step.engine.state.awake[solid.slot]):
        every = (contacts := pushing[solid]) + idle.get(solid, [])
        if (trips := _is_tripped(step, seams, contacts, every)) or _is_misplaced(step, contacts, every):
            # A jointed body cannot start afresh. A contact that is endlessly far takes back what it gave.
            undone = [contact._replace(gap=math.inf) for contact in contacts if contact.given]
            pushing[solid] = true + undone if (true := _true_contacts(step, seams, solid, every)) else contacts
            kept[solid] = NONE_KEPT if trips and not undone else ALL_KEPT
    return step.restore(retake(step, list(kept), kept.__getitem__))


def _is_tripped(step: Substep, seams: Seams, pushing: list[SolvedContact], every: list[SolvedContact]) -> bool:
    grounds, solid, tolerance = {contact.b: None for contact in every}, every[0].a, LEVEL * step.engine.length_unit
    jolt = math.dist(step.engine.state.velocity[solid.slot, :3].tolist(), step.before[solid.slot, :3].tolist())
    # A body that felt nothing may still be stuck against a side.
    least = _SQUARE if jolt > GHOST_JOLT_SPEED * step.engine.length_unit else 0.1
    if all(vectors.dot(contact.normal, every[0].normal) > least and contact.gap > -tolerance for contact in every):
        return False
    for contact in {contact.normal: contact for contact in pushing}.values():
        point = vectors.add_scaled(contact.point, contact.normal, -contact.gap)
        pieces = seams.pieces(grounds, (vectors.sub(point, [tolerance] * 3), vectors.add(point, [tolerance] * 3)))
        if covers(pieces, point, contact.normal, step.centre(solid), tolerance):
            return True
    return False


def _is_misplaced(step: Substep, pushing: list[SolvedContact], every: list[SolvedContact]) -> bool:
    """Whether the points are wrong for the body's shape, though their normals are possible."""
    solid, form, speed = every[0].a, every[0].a.parts[0].form, step.engine.units.item(every[0].a.slot, 1)
    if len(solid.parts) > 1 or not isinstance(form, Convex) or (len(every) > 3 and isinstance(form, Box | Polytope)):
        return False
    (shape,), old = solid.placed_at(tuple(step.start[solid.slot].tolist())), step.before[solid.slot].tolist()
    spin = step.engine.state.velocity[solid.slot, 3:].tolist()
    if not form.radius:
        # Bullet finds one new point a step under a flat face, which would rock on that and totter away.
        rocks = min(math.hypot(*old) / GHOST_JOLT_SPEED, math.dist(old[3:], spin) * form.reach / SLEEP_SPEED) > speed
        return rocks and shape.has_face_towards(vectors.negated(pushing[0].normal), _ASKEW)
    # Bullet gives a point near any edge the face's normal. A rim then bears a ball, and a ball's spin kicks it up.
    most = min(_ASKEW * form.radius, GHOST_JOLT_SPEED * speed / (math.hypot(*spin) or 1e-9))
    cores = (shape.point_in(vectors.add_scaled(each.point, each.normal, form.radius)) for each in pushing)
    return any(math.dist(core, form.nearest(core) or core) > most for core in cores)


def _true_contacts(step: Substep, seams: Seams, solid: Solid, solved: list[SolvedContact]) -> list[SolvedContact]:
    margin, tolerance = MESH_MARGIN * step.engine.length_unit, LEVEL * step.engine.length_unit
    within, found, buried = max(0.0, *(contact.gap for contact in solved)) + margin, list[SolvedContact](), {}
    for own, shape in zip(solid.parts, solid.placed_at(tuple(step.start[solid.slot].tolist())), strict=True):
        pieces = list(seams.pieces({contact.b: None for contact in solved}, shape.bounds(within + tolerance)))
        for piece in pieces:
            part = piece.solid.parts[piece.number]
            feel = max(own.restitution, part.restitution), math.sqrt(own.friction * part.friction)
            for gap, on_body, point, normal in contact_points(shape, piece.placed, within):
                plane = tuple(round(part / tolerance) for part in (*normal, vectors.dot(point, normal)))
                if plane not in buried:
                    buried[plane] = covers(pieces, point, normal, step.centre(solid), tolerance)
                found += [] if buried[plane] else [SolvedContact(solid, piece.solid, on_body, normal, gap, *feel)]
    # It is to rest where Bullet would rest it, on a skin.
    skin = min(contact.gap for contact in solved) - min((contact.gap for contact in found), default=0.0)
    skin = min(max(skin, -margin), 0.0) + REST_OVERLAP * step.engine.length_unit
    return [contact._replace(gap=max(contact.gap + skin, min(contact.gap, 0.0))) for contact in found]

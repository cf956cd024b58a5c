"""What pymunk asks while it steps: whether two shapes meet, and who wants to hear of it."""

import math
from itertools import combinations_with_replacement
from typing import Any

import pymunk

from jostle.systems.geometry.pairs import overlaps
from jostle.systems.physics.backend import Contact, Engine, SolvedContact
from jostle.systems.physics.backends.pymunk.body2d import Body2D, Piece
from jostle.systems.physics.depth import Z_TOLERANCE
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.tolerances import CONTACT_BEGIN, CONTACT_END

# A shape's collision type is a sum of these, so that plain pairs never call into Python.
_WATCHED, _FILTERED, _SCENERY, _SEAMED, _ONE_WAY = 1, 2, 4, 8, 16
_EACH_STEP = _SEAMED | _ONE_WAY

Pair = tuple[Solid, Solid]


class ContactEvents:
    def __init__(self, engine: Engine, space: pymunk.Space) -> None:
        self._engine, self._space = engine, space
        self._pieces: dict[pymunk.Shape, Piece] = {}
        self._types: list[int] = []
        self._plane: float | None = None
        """Shapes that all cross this Z need no check of their depths."""
        self._touching: dict[Pair, set[tuple[pymunk.Shape, pymunk.Shape]]] = {}
        self._pairs_of: dict[Solid, dict[Pair, None]] = {}
        self._parting: dict[Pair, int] = {}
        """The state's clock when each was last found still near."""
        self._began: list[Contact] = []
        self._passing: set[Pair] = set()
        """Through a one-way part in this step, which is no touch however near they are."""

    def add(self, body2d: Body2D) -> None:
        solid = body2d.solid
        for piece in body2d.pieces:
            near, far, centre, _ = piece.depth
            if self._plane is None:
                self._plane = 0.0 if near < 0 < far else centre
            margin = min(Z_TOLERANCE, (far - near) / 4)
            filtered = solid.group is not None or not near + margin < self._plane < far - margin
            kind = _WATCHED * solid.watched + _FILTERED * filtered + _ONE_WAY * solid.one_way
            self._set_type(piece.shape, kind + _SCENERY * (not solid.dynamic or len(body2d.pieces) > 1))
            self._pieces[piece.shape] = piece

    def remove(self, body2d: Body2D) -> None:
        for piece in body2d.pieces:
            del self._pieces[piece.shape]

    def forget(self, solid: Solid) -> None:
        for pair in list(self._pairs_of.get(solid, ())):
            self._drop(pair)

    def solved(self, body2d: Body2D) -> list[SolvedContact]:
        found = []

        def gather(arbiter: pymunk.Arbiter) -> None:
            a, b = (self._pieces[shape] for shape in arbiter.shapes)
            points, feel = arbiter.contact_point_set, (max(a.restitution, b.restitution), arbiter.friction)
            normal = (-points.normal.x, -points.normal.y, 0.0)
            for point in points.points:
                on = (point.point_a.x, point.point_a.y, body2d.z)
                found.append(SolvedContact(body2d.solid, b.body2d.solid, on, normal, point.distance, *feel))

        body2d.body.each_arbiter(gather)
        return found

    def meet(self, a: Piece, b: Piece) -> bool:
        one, other = a.body2d.solid, b.body2d.solid
        if not ((one.dynamic or other.dynamic) and a.depth.meets(b.depth) and self._engine.filters.collide(one, other)):
            return False
        return not (one.one_way or other.one_way) or self._engine.one_way.meet(one, a.part, other, b.part)

    def changes(self) -> tuple[list[Contact], list[Pair]]:
        state, margin = self._engine.state, CONTACT_END * self._engine.length_unit
        ended = []
        for pair, checked in list(self._parting.items()):
            a, b = pair
            if max(state.moved_at[a.slot], state.moved_at[b.slot]) <= checked:
                continue
            self._parting[pair] = state.clock
            near = (overlaps(one, other, margin) for one in a.placed() for other in b.placed())
            if pair in self._passing or not any(near):
                self._drop(pair)
                ended.append(pair)
        self._passing.clear()
        began, self._began = self._began, []
        return began, ended

    def close(self) -> None:
        nothing = pymunk.empty_callback
        for other, kind in combinations_with_replacement(self._types, 2):
            self._space.on_collision(kind, other, nothing, nothing, nothing, nothing)

    def _drop(self, pair: Pair) -> None:
        del self._touching[pair]
        self._parting.pop(pair, None)
        for solid in pair:
            del self._pairs_of[solid][pair]
            if not self._pairs_of[solid]:
                del self._pairs_of[solid]

    def _set_type(self, shape: pymunk.Shape, kind: int) -> None:
        shape.collision_type = kind
        if kind not in self._types:
            # A tile turns out to be seamed during a step, when handlers cannot be added.
            for new in (kind, kind | _SEAMED) if kind & _SCENERY else (kind,):
                self._types.append(new)
                for other in self._types:
                    self._register(new, other)

    def _register(self, a: int, b: int) -> None:
        kinds, nothing = a | b, pymunk.empty_callback
        if kinds:
            separate = self._separate if kinds & _WATCHED else nothing
            self._space.on_collision(
                a, b, self._begin, self._persist if kinds & _EACH_STEP else nothing, None, separate, kinds
            )

    def _begin(self, arbiter: pymunk.Arbiter, _: pymunk.Space, kinds: int) -> None:
        if kinds & _EACH_STEP:
            return
        first, second = arbiter.shapes
        a, b = self._pieces[first], self._pieces[second]
        if kinds & (_FILTERED | _SCENERY) and not self.meet(a, b):
            arbiter.process_collision = False
        elif not (kinds & _SCENERY and self._reject_buried(arbiter, a, b)) and kinds & _WATCHED:
            self._touch(arbiter, a, b)

    def _persist(self, arbiter: pymunk.Arbiter, space: pymunk.Space, kinds: int) -> None:
        first, second = arbiter.shapes
        a, b = self._pieces[first], self._pieces[second]
        arbiter.process_collision = met = self.meet(a, b)
        if met and not self._reject_buried(arbiter, a, b) and kinds & _WATCHED:
            self._touch(arbiter, a, b)
        elif not met and kinds & _ONE_WAY and kinds & _WATCHED:
            self._separate(arbiter, space, kinds)
            self._passing.update(((a.body2d.solid, b.body2d.solid), (b.body2d.solid, a.body2d.solid)))

    def _separate(self, arbiter: pymunk.Arbiter, _: pymunk.Space, __: Any) -> None:
        first, second = arbiter.shapes
        a, b = self._pieces[first].body2d.solid, self._pieces[second].body2d.solid
        pair, shapes = ((a, b), (first, second)) if a.slot < b.slot else ((b, a), (second, first))
        if shapes in (held := self._touching.get(pair, set())):
            held.remove(shapes)
            if not held:
                self._parting[pair] = -1

    def _touch(self, arbiter: pymunk.Arbiter, a: Piece, b: Piece) -> None:
        one, other = a.body2d.solid, b.body2d.solid
        pair, shapes = (
            ((one, other), (a.shape, b.shape)) if one.slot < other.slot else ((other, one), (b.shape, a.shape))
        )
        if pair not in self._touching:
            self._touching[pair] = set()
            self._pairs_of.setdefault(one, {})[pair] = self._pairs_of.setdefault(other, {})[pair] = None
            found = arbiter.contact_point_set
            first, last = found.points[0], found.points[-1]
            x, y = (first.point_a + first.point_b + last.point_a + last.point_b) / 4
            if a.depth.prism == b.depth.prism:
                z = (max(a.depth.near, b.depth.near) + min(a.depth.far, b.depth.far)) / 2
            else:
                z = b.depth.centre if a.depth.prism else a.depth.centre
            depth = max(0.0, -first.distance, -last.distance)
            self._began.append(Contact(other, one, (x, y, z), (found.normal.x, found.normal.y, 0.0), depth))
        self._touching[pair].add(shapes)
        self._parting.pop(pair, None)

    def _reject_buried(self, arbiter: pymunk.Arbiter, a: Piece, b: Piece) -> bool:
        """Drops a contact with an edge or a corner that a flush neighbour covers. Things would catch on it."""
        found = arbiter.contact_point_set
        first, last = found.points[0], found.points[-1]
        for tile, visitor, doubled, normal in (
            (a, b, first.point_a + last.point_a, found.normal),
            (b, a, first.point_b + last.point_b, -found.normal),
        ):
            # Something that is deep inside the scenery needs every contact to get out.
            shallow = -min(first.distance, last.distance) < visitor.outline.inner * (1 + 1e-9)
            if tile.shape.collision_type & _SCENERY and shallow and self._covered(tile, visitor, doubled / 2, normal):
                arbiter.process_collision = False
                tile.shape.collision_type |= _SEAMED
                return True
        return False

    def _covered(self, tile: Piece, visitor: Piece, point: pymunk.Vec2d, normal: pymunk.Vec2d) -> bool:
        within = min(CONTACT_BEGIN * self._engine.length_unit, visitor.outline.inner / 4)
        for hit in self._space.point_query(point, within, pymunk.ShapeFilter()):
            other = self._pieces[hit.shape]
            if other is tile or other.body2d is visitor.body2d or not self.meet(other, visitor):
                continue
            if other.body2d is not tile.body2d and (other.body2d.solid.dynamic or tile.body2d.solid.dynamic):
                continue
            # At a face, only a neighbour that walls it off counts. In a shallow valley both sides must hold.
            least = 0.7 if _is_face(tile, normal) else 0.002
            if _rise(other, point, normal, within) > least and not _is_corner(tile, other, visitor, normal, within):
                return True
        return False


def _is_face(piece: Piece, normal: pymunk.Vec2d) -> bool:
    points = piece.outline.points
    nx, ny = normal.rotated(-piece.body2d.body.angle)
    edges = ((bx - ax, by - ay) for (ax, ay), (bx, by) in zip(points, (*points[1:], points[0]), strict=True))
    return len(points) == 1 or any(abs(x * nx + y * ny) < 1e-6 * math.hypot(x, y) for x, y in edges)


def _is_corner(tile: Piece, other: Piece, visitor: Piece, normal: pymunk.Vec2d, within: float) -> bool:
    """Whether the tile stands on its neighbour and presses the visitor onto that, which then needs both contacts."""
    own, theirs = (list(map(piece.body2d.body.local_to_world, piece.outline.points)) for piece in (tile, other))
    centre, facing = visitor.body2d.body.position, []
    for start, end in zip(theirs, (*theirs[1:], theirs[0]), strict=True) if len(theirs) > 2 else ():
        face = (start - end).perpendicular_normal()
        if face.dot(centre - start) > 0:
            facing.append(face.dot(normal) < -0.01 and max(map(face.dot, own)) > face.dot(start) + within)
    return bool(facing) and all(facing)


def _rise(piece: Piece, point: pymunk.Vec2d, normal: pymunk.Vec2d, within: float) -> float:
    """The sine of the steepest angle at which a convex piece climbs along a normal, from a point that it touches."""
    body, radius = piece.body2d.body, piece.outline.radius
    (px, py), (nx, ny) = body.world_to_local(point), normal.rotated(-body.angle)
    spokes = ((x + nx * radius - px, y + ny * radius - py) for x, y in piece.outline.points)
    return max(((x * nx + y * ny) / far for x, y in spokes if (far := math.hypot(x, y)) > 4 * within), default=0.0)

"""What Rapier asks during a step: groups, one-way colliders, belts, seams and open edges."""

from collections.abc import Callable, Iterator, Sequence

import rapier3d as rp

from jostle.components.spatial import ZERO, Vec
from jostle.systems.base import vectors
from jostle.systems.geometry.placed import Bounds
from jostle.systems.physics.backends.rapier.wheels import level_tread
from jostle.systems.physics.corrections.inner_edges import PARALLEL, Piece, Seams, covers
from jostle.systems.physics.depth import depth_of
from jostle.systems.physics.engine3d import Engine3D
from jostle.systems.physics.solid import Part, Solid
from jostle.systems.physics.tolerances import FLUSH

_STUCK = 10
"""A buried contact is stale once it is this many times deeper than faces may be apart."""
_SLIVER_LEAN = 0.02
"""The sine by which a normal on an open edge may be off."""


class Hooks:
    def __init__(
        self, engine: Engine3D, solids: dict[int, Solid], parts: dict[int, Part], spins: dict[Solid, tuple[Vec, Vec]]
    ) -> None:
        self._engine, self._spins = engine, spins
        self._solids, self._parts = solids, parts
        """By the index of a collider, as the next two are."""
        self._seamed: dict[int, tuple[Piece, Vec]] = {}
        """With the normal of a face that is known to be open, or zero."""
        self._around: dict[int, list[tuple[Piece, Bounds]]] = {}
        self._seams = Seams(engine)
        self._beside: dict[Solid, dict[Solid, None]] = {}
        """With itself. Rapier's own tree cannot be asked during a step."""
        self._indices: dict[Solid, list[int]] = {}
        self.stuck: dict[int, tuple[rp.ColliderHandle, Solid, Vec]] = {}
        """Tiles whose contact with a body is still the one with their buried side, and the direction of that seam."""
        self.open_edges: set[int] = set()
        self.one_way_parts: dict[int, int] = {}
        """The index into its solid's parts."""

    def join(
        self, solid: Solid, colliders_of: Callable[[Solid], Sequence[rp.ColliderHandle]]
    ) -> Iterator[rp.ColliderHandle]:
        """Finds a solid's seams. Gives the colliders that need the hook from now on."""
        self._around.clear()
        if solid.tiled:
            room, (lower, upper) = [FLUSH * self._engine.length_unit] * 3, solid.bounds()
            near = self._engine.near(vectors.sub(lower, room), vectors.add(upper, room))
            beside, seamed = [other for other in near if other.tiled], dict.fromkeys(self._seams.pieces([solid]), ZERO)
        else:
            seamed = {piece: face for *pair, face in self._seams.flush(solid) for piece in pair}
            beside = [piece.solid for piece in seamed]
        for other in beside:
            self._beside.setdefault(solid, {solid: None})[other] = None
            self._beside.setdefault(other, {other: None})[solid] = None
        handles = {other: colliders_of(other) for other in {piece.solid for piece in seamed}}
        for piece, face in seamed.items():
            if (handle := handles[piece.solid][piece.number]).index not in self._seamed:
                self._seamed[handle.index] = piece, face
                self._indices.setdefault(piece.solid, []).append(handle.index)
                yield handle

    def separate(self, solid: Solid) -> None:
        """Call this when it moves or goes."""
        self._seams.forget(solid)
        for index in self._indices.pop(solid, ()):
            del self._seamed[index]
        for other in self._beside.pop(solid, ()):
            self._beside.get(other, {}).pop(solid, None)
            self._around.clear()

    def filter_contact_pair(self, context: rp.PairFilterContext) -> rp.SolverFlags | None:
        first, second = context.collider1.index, context.collider2.index
        a, b, parts = self._solids[first], self._solids[second], self.one_way_parts
        if not ((a.dynamic or b.dynamic) and self._engine.may_touch(a, b)):
            return None
        if (a.one_way or b.one_way) and not self._engine.one_way.meet(a, parts.get(first), b, parts.get(second)):
            return None
        if self._engine.settings.dimensions == 2:
            # Rapier's own shapes can be deeper.
            own, theirs = (depth_of(self._parts[each], self._solids[each].node.pose) for each in (first, second))
            if not own.meets(theirs):
                return None
        return rp.SolverFlags.COMPUTE_IMPULSES

    def filter_intersection_pair(self, context: rp.PairFilterContext) -> bool:
        return False

    def modify_solver_contacts(self, context: rp.ContactModificationContext) -> None:
        first, second = context.collider1.index, context.collider2.index
        a, b = self._solids[first], self._solids[second]
        if a in self._spins or b in self._spins:
            level_tread(context, a if a in self._spins else b, self._engine.zoom, is_first=a in self._spins)
        if first in self._seamed or second in self._seamed:
            self._drop_buried(context, *((b, True) if first in self._seamed else (a, False)))
        if first in self.open_edges or second in self.open_edges:
            self._drop_unexposed(context, *((a, b, True) if first in self.open_edges else (b, a, False)))
        if any(a.surface_velocity) or any(b.surface_velocity) or a in self._spins or b in self._spins:
            sliding = vectors.sub(self._surface(context, a), self._surface(context, b))
            context.set_tangent_velocity(vectors.scaled(sliding, self._engine.zoom))

    def _point(self, contact: rp.SolverContact, is_first: bool) -> Vec:
        return vectors.scaled((contact.point if is_first else contact.point2).to_tuple(), 1 / self._engine.zoom)

    def _surface(self, context: rp.ContactModificationContext, solid: Solid) -> Vec:
        """How fast a belt's or a wheel's surface moves at the contact, beyond what its native body does."""
        velocity = solid.surface_velocity
        if any(velocity):
            velocity = vectors.rotate(self._engine.state.previous[solid.slot, 3:].tolist(), velocity)
        if solid in self._spins and (contacts := context.solver_contacts):
            spin, centre = self._spins[solid]
            first = self._solids[context.collider1.index] is solid
            point = vectors.mean([self._point(contact, first) for contact in contacts])
            velocity = vectors.add(velocity, vectors.cross(spin, vectors.sub(point, centre)))
        return velocity

    def _drop_buried(self, context: rp.ContactModificationContext, body: Solid, is_first: bool) -> None:
        handle = context.collider1 if is_first else context.collider2
        normal = (context.normal if is_first else -context.normal).to_tuple()
        piece, open_face = self._seamed[handle.index]
        if vectors.dot(normal, open_face) > PARALLEL:
            return
        tolerance, centre = FLUSH * self._engine.length_unit, body.centre_of_mass()
        if handle.index not in self._around:
            around = self._seams.pieces(self._beside.get(piece.solid, [piece.solid]), piece.placed.bounds(tolerance))
            self._around[handle.index] = [(each, each.placed.bounds(tolerance)) for each in around]
        for index, contact in reversed(list(enumerate(context.solver_contacts))):
            x, y, z = point = self._point(contact, is_first)
            here = [
                each
                for each, (lower, upper) in self._around[handle.index]
                if lower[0] <= x <= upper[0] and lower[1] <= y <= upper[1] and lower[2] <= z <= upper[2]
            ]
            found = covers(here, point, normal, centre, tolerance) if len(here) > 1 else ()
            if cover := next((each for each in found if each is not piece and self._blocks(each.solid, body)), None):
                context.remove_solver_contact(index)
                # A body that met the side squarely keeps that contact as it goes on, and so the tile does not bear it.
                if contact.dist < -_STUCK * tolerance * self._engine.zoom:
                    top, _ = max(cover.planes, key=lambda plane: vectors.dot(centre, plane[0]) - plane[1])
                    self.stuck[handle.index] = handle, piece.solid, vectors.unit(vectors.cross(normal, top))

    def _blocks(self, solid: Solid, body: Solid) -> bool:
        return self._engine.filters.collide(solid, body) and (
            not solid.one_way or self._engine.one_way.bears(body, solid)
        )

    def _drop_unexposed(self, context: rp.ContactModificationContext, mesh: Solid, body: Solid, is_first: bool) -> None:
        if not (contacts := context.solver_contacts):
            return
        point = self._point(contacts[0], is_first)
        normal = (context.normal if is_first else -context.normal).to_tuple()
        tolerance = FLUSH * self._engine.length_unit
        if covers(self._seams.pieces([mesh]), point, normal, body.centre_of_mass(), tolerance, _SLIVER_LEAN):
            context.clear_solver_contacts()

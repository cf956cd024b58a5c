"""What Rapier asks during a step: groups, one-way colliders, belts, seams and open edges."""

import rapier3d as rp

from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.physics.backends.rapier.wheels import level_tread
from jostle.systems.physics.corrections.coplanar_boxes import CoplanarBox
from jostle.systems.physics.corrections.inner_edges import InnerEdges
from jostle.systems.physics.corrections.open_edges import is_exposed
from jostle.systems.physics.engine3d import Engine3D
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.tolerances import FLUSH

_STUCK = 10
"""A buried contact is stale once it is this many times deeper than faces may be apart."""


class Hooks:
    def __init__(self, engine: Engine3D, solids: dict[int, Solid], spins: dict[Solid, tuple[Vec, Vec]]) -> None:
        self._engine, self._spins = engine, spins
        self._solids = solids
        """By the index of a collider, as the tiles are."""
        self.tiles: dict[int, CoplanarBox] = {}
        self.inner_edges = InnerEdges()
        self.tiled_parts: dict[int, int] = {}
        """The index into its solid's parts."""
        self.stuck: dict[int, tuple[rp.ColliderHandle, Solid, Vec]] = {}
        """Tiles whose contact with a body is still the one with their buried side, and the direction of that seam."""
        self.open_edges: set[int] = set()
        self.one_way_parts: dict[int, int] = {}
        """The index into its solid's parts."""

    def filter_contact_pair(self, context: rp.PairFilterContext) -> rp.SolverFlags | None:
        first, second = context.collider1.index, context.collider2.index
        a, b, parts = self._solids[first], self._solids[second], self.one_way_parts
        if not ((a.dynamic or b.dynamic) and self._engine.may_touch(a, b)):
            return None
        if (a.one_way or b.one_way) and not self._engine.one_way.meet(a, parts.get(first), b, parts.get(second)):
            return None
        return rp.SolverFlags.COMPUTE_IMPULSES

    def filter_intersection_pair(self, context: rp.PairFilterContext) -> bool:
        return False

    def modify_solver_contacts(self, context: rp.ContactModificationContext) -> None:
        first, second = context.collider1.index, context.collider2.index
        a, b = self._solids[first], self._solids[second]
        if a in self._spins or b in self._spins:
            level_tread(context, a if a in self._spins else b, is_first=a in self._spins)
        tile = self.tiles.get(first) or self.tiles.get(second)
        if tile and tile.neighbours:
            self._drop_buried(context, tile, *((b, True) if first in self.tiles else (a, False)))
        if first in self.tiled_parts or second in self.tiled_parts:
            self._drop_inner(context, *((a, b, True) if first in self.tiled_parts else (b, a, False)))
        if first in self.open_edges or second in self.open_edges:
            self._drop_unexposed(context, *((a, True) if first in self.open_edges else (b, False)))
        if any(a.surface_velocity) or any(b.surface_velocity) or a in self._spins or b in self._spins:
            context.set_tangent_velocity(vectors.sub(self._surface(context, a), self._surface(context, b)))

    def _surface(self, context: rp.ContactModificationContext, solid: Solid) -> Vec:
        """How fast a belt's or a wheel's surface moves at the contact, beyond what its native body does."""
        velocity = solid.surface_velocity
        if any(velocity):
            velocity = vectors.rotate(self._engine.state.previous[solid.slot, 3:].tolist(), velocity)
        if solid in self._spins and (contacts := context.solver_contacts):
            spin, centre = self._spins[solid]
            first = self._solids[context.collider1.index] is solid
            point = vectors.mean([(contact.point if first else contact.point2).to_tuple() for contact in contacts])
            velocity = vectors.add(velocity, vectors.cross(spin, vectors.sub(point, centre)))
        return velocity

    def _drop_buried(
        self, context: rp.ContactModificationContext, tile: CoplanarBox, body: Solid, is_first: bool
    ) -> None:
        normal = (context.normal if is_first else -context.normal).to_tuple()
        if tile.squarely(normal):
            return
        tolerance = FLUSH * self._engine.length_unit
        for index, contact in reversed(list(enumerate(context.solver_contacts))):
            point = (contact.point if is_first else contact.point2).to_tuple()
            covers = tile.covering(point, normal, tolerance)
            if any(self._blocks(cover.solid, body) for cover in covers):
                context.remove_solver_contact(index)
                # A body that met the side squarely keeps that contact as it goes on, and so the tile does not bear it.
                if contact.dist < -_STUCK * tolerance:
                    handle = context.collider1 if is_first else context.collider2
                    along = vectors.unit(vectors.cross(normal, tile.neighbours[covers[0]][0]))
                    self.stuck[handle.index] = handle, tile.solid, along

    def _drop_inner(self, context: rp.ContactModificationContext, level: Solid, body: Solid, is_first: bool) -> None:
        if not (contacts := context.solver_contacts):
            return
        handle, tolerance = context.collider1 if is_first else context.collider2, FLUSH * self._engine.length_unit
        normal = (context.normal if is_first else -context.normal).to_tuple()
        points = [(contact.point if is_first else contact.point2).to_tuple() for contact in contacts]
        found = self.inner_edges.covers(level, self.tiled_parts[handle.index], points, normal, tolerance)
        for index, covers in reversed(list(enumerate(found))):
            if any(self._blocks(cover, body) for cover in covers):
                context.remove_solver_contact(index)
                if contacts[index].dist < -_STUCK * tolerance:
                    self.stuck[handle.index] = handle, level, vectors.rotate(level.node.pose[3:], (0.0, 0.0, 1.0))

    def _blocks(self, solid: Solid, body: Solid) -> bool:
        return self._engine.filters.collide(solid, body) and (
            not solid.one_way or self._engine.one_way.bears(body, solid)
        )

    def _drop_unexposed(self, context: rp.ContactModificationContext, mesh: Solid, is_first: bool) -> None:
        if not (contacts := context.solver_contacts):
            return
        point = (contacts[0].point if is_first else contacts[0].point2).to_tuple()
        normal = (context.normal if is_first else -context.normal).to_tuple()
        parts = mesh.placed() if mesh.motion == "static" else mesh.placed_at(self._engine.start_pose(mesh))
        if not is_exposed(parts, point, normal, FLUSH * self._engine.length_unit):
            context.clear_solver_contacts()

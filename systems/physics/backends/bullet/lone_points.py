"""Except between two boxes, Bullet finds one contact point a step. This reports the bodies on which that shows."""

from collections import Counter
from collections.abc import Container

from jostle.components.spatial import UP, Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.geometry.convex import Box, Cylinder
from jostle.systems.physics.capabilities import has_cylinder, has_unboxed_face
from jostle.systems.physics.engine3d import Engine3D
from jostle.systems.physics.solid import Solid

_RIDER_FALLS = 100
"""A rider counts as large if it is this many times as thick as gravity sinks it in a step."""
_ALONG_AXIS = 0.9
_SPUN = 0.5
"""In its own units, the speed of turning that a landing gives to the outline of a body that had under a tenth of it."""
_LEVEL = 0.01
"""The slope up to which a face lies flat."""


class LonePoints:
    def __init__(self, engine: Engine3D, seamed: Container[Solid]) -> None:
        self._engine, self._seamed = engine, seamed
        self._unboxed: set[Solid] = set()
        self._cylinders: set[Solid] = set()
        self._riders_reported = self._landings_reported = False

    def add(self, solid: Solid) -> None:
        if has_unboxed_face(solid):
            self._unboxed.add(solid)
        if has_cylinder(solid):
            self._cylinders.add(solid)

    def remove(self, solid: Solid) -> None:
        self._unboxed.discard(solid)
        self._cylinders.discard(solid)

    def look(self, slots: Slots, carriers: Slots, before: Array, dt: float) -> None:
        """`slots` moved in a step that began with the velocities `before`, and `carriers` turned steadily."""
        if len(carriers) and not self._riders_reported:
            self._look_for_small_riders(slots, carriers, dt)
        if (self._unboxed or len(self._cylinders) > 1) and not self._landings_reported:
            self._look_for_flat_landings(slots, before)

    def _look_for_small_riders(self, slots: Slots, carriers: Slots, dt: float) -> None:
        """Such a rider totters, and slides."""
        engine = self._engine
        least = vectors.length(engine.settings.gravity) * dt * dt * _RIDER_FALLS / 2
        if not (engine.table["inner"].take(slots) < least).any():
            return
        for carrier in (solid for solid in engine.solids_at(carriers) if not solid.dynamic):
            spin, ground = vectors.unit(engine.state.velocity[carrier.slot, 3:].tolist()), carrier.parts[0].form
            for _, rider, _, normal, *_ in engine.solved_contacts(carrier):
                form, rides = rider.parts[0].form, abs(vectors.dot(normal, spin)) > _ALONG_AXIS
                boxed = isinstance(ground, Box) and isinstance(form, Box | Cylinder)
                if rides and rider.inner < least and not (boxed or form.radius or carrier in self._seamed):
                    self._riders_reported = True
                    engine.report("small riders on a turning body", rider, carrier)

    def _look_for_flat_landings(self, slots: Slots, before: Array) -> None:
        """Such a body is thrown aside, as if it had landed on a corner. So are cylinders that meet along a line."""
        engine = self._engine
        least = _SPUN * engine.units[slots, 1] / engine.table["reach"].take(slots)
        old, new = (arrays.lengths(rows.take(slots, axis=0)[:, 3:]) for rows in (before, engine.state.velocity))
        for body in engine.solids_at(slots[(new > least) & (old < least / 10)]):
            contacts = engine.solved_contacts(body)
            points = Counter(contact.b for contact in contacts)
            for _, other, _, normal, *_ in contacts:
                if self._cylinders >= {body, other} and self._is_tipped(body, other, normal):
                    self._landings_reported = True
                    engine.report("cylinders that meet side-on", body, other)
                if points[other] > 2 or self._unboxed.isdisjoint((body, other)):
                    continue
                if self._lies_flat(body, vectors.negated(normal)) and self._lies_flat(other, normal):
                    self._landings_reported = True
                    engine.report("flat landings on a hull or a cylinder", body, other)

    def _is_tipped(self, body: Solid, other: Solid, normal: Vec) -> bool:
        """Whether their axes lay side by side as the step began, and the body now turns across its own."""
        state = self._engine.state
        own, theirs = (
            solid.placed_at(tuple(state.previous[solid.slot].tolist()))[0].direction_out(UP) for solid in (body, other)
        )
        tipping = vectors.length(vectors.cross(own, vectors.unit(state.velocity[body.slot, 3:].tolist())))
        side_by_side = vectors.length(vectors.cross(own, theirs)) < _LEVEL
        return side_by_side and abs(vectors.dot(own, normal)) < _ALONG_AXIS and tipping > 10 * _LEVEL

    def _lies_flat(self, solid: Solid, direction: Vec) -> bool:
        """Whether a face looked that way as the step began."""
        parts = solid.placed_at(tuple(self._engine.state.previous[solid.slot].tolist()))
        return any(part.has_face_towards(direction, _LEVEL) for part in parts)

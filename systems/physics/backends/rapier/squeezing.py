"""Keeps a light body from being crushed between a heavy one and whatever holds it.

Rapier's contacts are springs, as stiff as their lighter body is heavy. Stiffer ones everywhere would make towers sway.
So while a great force passes through a light body, the solver is told that it has more inertia, and the same weight.
"""

import math
from collections.abc import Callable, Mapping

import rapier3d as rp

from jostle.systems.base.arrays import Array
from jostle.systems.physics.engine3d import Engine3D
from jostle.systems.physics.solid import Solid

_BEARABLE = 100.0
"""In lengths a second squared: the force for each kilogram under which a contact gives by a few thousandths."""
_SLACK, _HEADROOM = 1.5, 8
_SHARE_IF_JOINTED = 0.1
"""Of its load's mass, at most. It swings with the load, so more would add momentum that shows."""


class Squeezing:
    def __init__(
        self,
        engine: Engine3D,
        world: rp.PhysicsWorld,
        solids: Mapping[int, Solid],
        body_of: Callable[[Solid], rp.RigidBody],
    ) -> None:
        self._engine, self._world, self._solids, self._body_of = engine, world, solids, body_of
        self.loads: Mapping[Solid, float] = {}
        """The mass of the heaviest body that presses on each light one."""
        self.factors: dict[Solid, float] = {}
        """What the inertia of each squeezed body is multiplied by."""

    def update(self, before: Array, dt: float) -> list[Solid]:
        """Reads the step's contacts, and gives the bodies whose factor has changed."""
        state, old = self._engine.state, self.factors
        self.factors = {solid: factor for solid, factor in old.items() if not state.awake[solid.slot]}
        queue, seen = [entry for entry in self.loads.items() if state.awake[entry[0].slot]], set(self.loads)
        for solid, load in queue:
            impulses, factor, mass = self._impulses_on(solid), old.get(solid, 1.0), solid.mass.mass
            spent = mass * factor * math.dist(state.velocity[solid.slot, :3].tolist(), before[solid.slot, :3].tolist())
            passed_on = min(max(impulses.values(), default=0.0), sum(impulses.values()) - spent)
            units = solid.units(self._engine.settings.gravity)
            wanted = passed_on / (dt * mass * _BEARABLE * units.speed / units.time)
            # A contact that gives way shows only a part of the force that it has to stop.
            most = load / mass * (_SHARE_IF_JOINTED if solid in self._engine.jointed else 1)
            wanted = min(wanted * _HEADROOM if wanted > 2 * factor else wanted, most)
            if wanted > 1:
                steady = factor / _SLACK < wanted < factor * _SLACK
                self.factors[solid] = factor if steady else max(wanted, factor / 2)
                behind = [other for other in impulses if other.dynamic and other.mass.mass < load / 2]
                queue += [(other, load) for other in behind if other not in seen]
                seen.update(behind)
        return [solid for solid in old | self.factors if old.get(solid) != self.factors.get(solid)]

    def _impulses_on(self, solid: Solid) -> dict[Solid, float]:
        found: dict[Solid, float] = {}
        ratio = float(self._engine.table["mass_ratio"][solid.slot]) * self._engine.zoom
        for own in self._body_of(solid).colliders:
            for pair in self._world.narrow_phase.contact_pairs_with(own):
                other = self._solids.get((pair.collider2 if pair.collider1 == own else pair.collider1).index)
                if other is not None and pair.has_any_active_contact:
                    found[other] = found.get(other, 0.0) + math.hypot(*pair.total_impulse()) / ratio
        return found

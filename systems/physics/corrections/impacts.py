"""Picks out, in bulk, the few bodies whose substep needs a correction, whichever engine took it."""

import math

import numpy as np

from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import NO_SLOTS, Array, Slots
from jostle.systems.physics.backend import Engine, union
from jostle.systems.physics.corrections.restitution import Bounces
from jostle.systems.physics.corrections.solver import Substep, apply_factors, retake
from jostle.systems.physics.corrections.time_of_impact import DYNAMIC, STATIC, TimeOfImpact
from jostle.systems.physics.solid import Solid

_FAINT = 1 / 32
"""Of the bounce threshold, the least jolt that is looked into. An engine may begin to brake a body a step early."""


class Impacts:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._state, self.paths = engine, engine.state, TimeOfImpact(engine.state)
        self._bouncy: dict[int, None] = {}
        """The slots off which something may bounce, by its restitution or by the engine's mistake."""
        self._scaled: dict[Solid, None] = {}
        self._stopped: list[Solid] = []
        """Held back in the last substep, so they hit in this one. A far lighter body does not jolt them."""

    def add_all(self, solids: list[Solid]) -> None:
        self.paths.add_all(solids)
        self._scaled.update((solid, None) for solid in solids if solid.factors)
        for solid in solids:
            thrown = self._engine.overlap_recovery and (solid.lock_2d if solid.dynamic else solid.motion == "kinematic")
            if thrown or any(part.restitution for part in solid.parts):
                self._bouncy[solid.slot] = None

    def remove(self, solid: Solid) -> None:
        self.paths.remove(solid)
        self._bouncy.pop(solid.slot, None)
        self._scaled.pop(solid, None)
        self._stopped = [other for other in self._stopped if other is not solid]

    def correct(self, moved: Slots, start: Array, before: Array, dt: float) -> Slots:
        """Amends a substep from the poses `start` and the velocities `before`. Returns the slots that it changed.

        `moved` has the dynamic and the kinematic solids that moved.
        """
        if len(moved) < arrays.FEW and not (self._stopped or self._scaled) and self._calm(moved, before, dt):
            return NO_SLOTS
        engine, step, changed = self._engine, Substep(self._engine, start, before, dt), []
        hit, looked_at = self._stopped, moved if self._bouncy or engine.rebound_speed < np.inf else NO_SLOTS
        change = self._state.velocity.take(looked_at, axis=0) - before.take(looked_at, axis=0)
        if engine.rebound_speed < np.inf:
            hit += [solid for solid in self._landed(step, moved, change) if solid not in hit]
            if not engine.overlap_recovery:
                changed = retake(step, [solid for solid in hit if _is_thrown(step, solid)], None)
        if self._scaled:
            changed += apply_factors(step, [solid for solid in self._scaled if solid.slot in moved])
        if self._bouncy or (hit and engine.overlap_recovery):
            jolted = sorted({*self._jolted(step, looked_at, change), *(solid.slot for solid in hit)})
            changed += Bounces(step).apply([self.paths.solids[slot] for slot in jolted]) if jolted else []
        stopped = self.paths.stop(step, union(moved, [solid.slot for solid in changed]) if changed else moved)
        self._stopped = [solid for solid in stopped if solid.slot not in self.paths.in_file]
        return np.array(step.restore(changed + stopped), np.intp)

    def _calm(self, moved: Slots, before: Array, dt: float) -> bool:
        """Surely none is jolted or fast. For a few bodies this is quicker than asking numpy."""
        engine, gravity = self._engine, self._engine.settings.gravity
        least = engine.bounce_threshold() * _FAINT if self._bouncy else engine.rebound_speed * engine.speed_unit
        for slot in moved.tolist():
            old, new = before[slot].tolist(), self._state.velocity[slot].tolist()
            jolted = math.dist(old, new) > least
            jolted = jolted and math.dist((*vectors.add_scaled(old, gravity, dt), *old[3:]), new) > least
            speed = math.hypot(*new[:3]) + math.hypot(*new[3:]) * self.paths.sizes.item(2, slot)
            if jolted or speed * dt > self.paths.least_stride:
                return False
        return True

    def _jolted(self, step: Substep, moved: Slots, change: Array) -> list[int]:
        """The bodies on or beside something bouncy that neither kept their velocity nor fell freely."""
        least, fall = self._engine.bounce_threshold() * _FAINT, np.array(self._engine.settings.gravity) * step.dt
        jolts = np.minimum(arrays.lengths(change[:, :3]), arrays.lengths(change[:, :3] - fall))
        slots = moved[jolts + arrays.lengths(change[:, 3:]) * self.paths.sizes[2].take(moved) > least]
        if not self._bouncy or not len(slots := slots[self.paths.motion[slots] == DYNAMIC]):
            return []
        own = np.array([slot in self._bouncy for slot in slots.tolist()])
        beside, _ = self.paths.meeting(step, slots[~own], np.fromiter(self._bouncy, np.intp))
        return [*slots[own].tolist(), *slots[~own][beside].tolist()]

    def _landed(self, step: Substep, moved: Slots, change: Array) -> list[Solid]:
        """The bodies that a wall stopped so hard that the engine may have thrown them."""
        engine, paths, jolts = self._engine, self.paths, arrays.dot(change[:, :3], change[:, :3])
        if not len(hard := (jolts > (engine.units[:, 1].take(moved) * engine.rebound_speed) ** 2).nonzero()[0]):
            return []
        # A hit that mostly spins a body was at a corner, and a solver gets one point right.
        hard = hard[(2 * arrays.lengths(change[hard, 3:]) * paths.sizes[2, moved[hard]]) ** 2 < jolts[hard]]
        rows, columns = paths.meeting(step, moved[hard], walls := (paths.motion == STATIC).nonzero()[0])
        bodies, walls = moved[hard[rows]], walls[columns]
        if not len(bodies):
            return []
        travels, depths = step.before[bodies, :3] * step.dt, engine.units[bodies, 1] * engine.rebound_speed * step.dt
        bodies = bodies[paths.entering(bodies, walls, step.start[bodies, :3] + travels, travels, depths)]
        # The bottom of a pile is held down by what is right behind it, and may land by the hundred.
        rows, columns = paths.meeting(step, bodies, moved[: len(moved) * (not engine.overlap_recovery)])
        landing, others = bodies[rows], moved[columns]
        ahead, heading = step.start[landing, :3] - step.start[others, :3], step.before[landing, :3]
        buried = landing[arrays.dot(ahead, heading) > 0.5 * arrays.lengths(ahead) * arrays.lengths(heading)]
        return [paths.solids[slot] for slot in sorted(set(bodies.tolist()) - set(buried.tolist()))]


def _is_thrown(step: Substep, solid: Solid) -> bool:
    """Whether it hit hard at several points, of which one now leaves. The hit was then left half solved."""
    least, rebounds = step.engine.rebound_speed * step.engine.units[solid.slot, 1], []
    for _, other, point, normal, gap, *_ in step.contacts(solid):
        closing = vectors.dot((step.before[other.slot] - step.before[solid.slot]).tolist(), normal)
        if closing > max(least, 10 * gap / step.dt):
            rebounds += [vectors.dot(vectors.sub(solid.velocity_at(point), other.velocity_at(point)), normal) / closing]
    return len(rebounds) > 1 and max(rebounds) > 0.01

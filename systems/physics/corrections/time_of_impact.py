"""Holds back a body that passed through another during a step, or sank deep into it.

The body is left just inside what it hit, still moving, so the next step's solver makes the collision.
"""

import heapq
import math
from collections.abc import Container
from functools import lru_cache
from itertools import product

from jostle.components.spatial import NO_ROTATION, Vec
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array
from jostle.systems.geometry.convex import Ball, Convex
from jostle.systems.geometry.pairs import sweep
from jostle.systems.geometry.placed import Form, Placed
from jostle.systems.physics.backend import Engine
from jostle.systems.physics.solid import Part, Solid

INSET = 0.1
"""In inner radii, how deep a body may get unchecked."""
_MOST_PARTS = 8
_SHRINKING = (0.98, 0.5, 0.1)
"""A ball that starts in touch with a floor sees no wall of the same mesh, so smaller ones are tried."""


def stop_at_impacts(
    engine: Engine, pairs: list[tuple[Solid, Solid]], start: Array, stopped: Container[Solid]
) -> list[Solid]:
    """Moves bodies back to the first impact of each, and returns them. The first of each pair is dynamic.

    Those `stopped` already stay if they can. Moved back again, they would never reach what they hit.
    """
    pose = engine.state.pose
    stops: dict[Solid, tuple[float, Vec]] = {}
    for body, other in pairs:
        fraction, back = _first_touch(engine, body, other, start)
        if _reach(other) < _reach(body):
            # The smaller one can slip between the probes of the larger.
            theirs, their_back = _first_touch(engine, other, body, start)
            fraction, back = min((fraction, back), (theirs, vectors.negated(their_back)))
        shifts = [(body, back)]
        if other.dynamic and fraction < 1:
            # Each goes back along its own path, unless a joint holds it.
            held = [solid in engine.jointed or solid in stopped for solid in (body, other)]
            theirs_back = vectors.scaled((pose[other.slot, :3] - start[other.slot, :3]).tolist(), fraction - 1)
            theirs_back = theirs_back if held[0] == held[1] else vectors.scaled(back, -held[0])
            shifts = [(body, vectors.add(back, theirs_back)), (other, theirs_back)]
        for solid, shift in shifts:
            if fraction < stops.get(solid, (1.0,))[0] and vectors.length(shift) > 1e-6 * solid.inner:
                stops[solid] = fraction, shift
    for solid, (_, shift) in stops.items():
        shift = vectors.scaled(solid.shift_from(shift), solid.mass.mass)
        pose[solid.slot, :3] += shift
        # It gives back the speed of the fall that it has not made, or each stop would add energy.
        gravity, velocity = vectors.scaled(engine.settings.gravity, solid.gravity_factor), engine.state.velocity
        down = vectors.unit(solid.shift_from(gravity))
        falling = vectors.dot(velocity[solid.slot].tolist(), down)
        speed = math.sqrt(max(falling * falling + 2 * min(vectors.dot(gravity, shift), 0.0), 0.0))
        velocity[solid.slot, :3] += vectors.scaled(down, math.copysign(speed, falling) - falling)
    return list(stops)


def _reach(solid: Solid) -> float:
    return max(part.form.reach + vectors.length(part.offset) for part in solid.parts)


def _first_touch(engine: Engine, mover: Solid, target: Solid, start: Array) -> tuple[float, Vec]:
    """The fraction, which is 1 for a miss, and the shift that takes the mover back there, as the target sees it."""
    pose, one_way = engine.state.pose, mover.one_way or target.one_way
    begin, end, target_begin, target_end = (rows[s.slot].tolist() for s in (mover, target) for rows in (start, pose))
    if target.motion != "static":
        turns = any(type(part.form) is not Ball or any(part.offset[:3]) for part in target.parts)
        target_begin[3:] = target_begin[3:] if turns else target_end[3:]
        begin = vectors.compose(target_end, vectors.relative(target_begin, begin))
    parts = target.placed_at(tuple(target_end))
    first: tuple[float, Vec] = 1.0, (0.0, 0.0, 0.0)
    for centre, radius in _probes(mover.parts):
        origin = vectors.to_world(begin, centre)
        travel = vectors.sub(vectors.to_world(end, centre), origin)
        halfway, room = vectors.add_scaled(origin, travel, 0.5), vectors.length(travel) / 2 + radius
        for number, part in enumerate(parts):
            if math.dist(halfway, part.position) > room + part.form.reach:
                continue
            if one_way and not engine.one_way.meet(mover, None, target, number):
                continue
            if (fraction := _entry(origin, travel, radius, part)) < first[0]:
                first = fraction, vectors.scaled(travel, fraction - 1)
    return first


def _entry(origin: Vec, travel: Vec, radius: float, part: Placed[Form]) -> float:
    if not radius:
        ray = part.ray(origin, travel)
        return ray[0] if ray and ray[0] > 0 else 1.0
    for share in _SHRINKING:
        hit = sweep(Placed(Ball(radius * share), (*origin, *NO_ROTATION)), travel, part)
        if hit is None:
            break
        if hit.fraction > 0:
            # Only as far as the largest ball would have come, or each step would sink the body deeper.
            return max(
                0.0, hit.fraction - radius * (_SHRINKING[0] - share) / max(-vectors.dot(travel, hit.normal), 1e-9)
            )
    return 1.0


@lru_cache(maxsize=256)
def _probes(parts: tuple[Part, ...]) -> list[tuple[Vec, float]]:
    """Balls that stand in for the thickest parts in a sweep: the largest that fits, and one in each corner."""
    probes = {}
    for part in heapq.nlargest(_MOST_PARTS, parts, key=lambda part: part.form.inner):
        if isinstance(form := part.form, Convex):
            for corner in (form.support(*signs) for signs in product((-1.0, 1.0), repeat=3)):
                inset = vectors.add_scaled(corner, vectors.unit(vectors.sub(form.centroid, corner)), INSET * form.inner)
                probes[vectors.to_world(part.offset, corner if form.radius else inset)] = form.radius
            probes[vectors.to_world(part.offset, form.centroid)] = form.inner
    return list(probes.items())

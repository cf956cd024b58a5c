"""Holds back a body that passed through another during a step, where the engine's own sweeps do not look.

It runs between the engine's step and the next, while `state.previous` still has the poses that the step began with.
The body is left just inside what it hit, at its full speed, so the next step's solver makes the collision.
"""

import heapq
import math
from collections.abc import Iterable

from jostle.components.spatial import NO_ROTATION, Vec
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import Ball, Convex
from jostle.systems.geometry.pairs import sweep
from jostle.systems.geometry.placed import Bounds, Placed
from jostle.systems.physics.engine3d import Engine3D
from jostle.systems.physics.solid import Solid

FAST = 0.8
"""A body that travels more than this many inner radii in a step can get through a thin wall."""
_MOST_PARTS = 8
_SHRINKING = (0.95, 0.5, 0.1)
"""A ball that starts in touch with a floor sees no wall of the same mesh, so smaller ones are tried."""


def swept_box(engine: Engine3D, solid: Solid) -> Bounds:
    state, slot = engine.state, solid.slot
    reach = float(engine.table["reach"][slot]) + vectors.length(solid.mass.centre)
    (x0, y0, z0), (x1, y1, z1) = state.previous[slot, :3].tolist(), state.pose[slot, :3].tolist()
    return (
        (min(x0, x1) - reach, min(y0, y1) - reach, min(z0, z1) - reach),
        (max(x0, x1) + reach, max(y0, y1) + reach, max(z0, z1) + reach),
    )


def stop_kinematic_hits(engine: Engine3D, moving: Iterable[Solid], dt: float) -> None:
    """Keeps dynamic bodies in front of the kinematic ones that swept over them."""
    table = engine.table
    for kinematic in moving:
        velocity = engine.state.velocity[kinematic.slot].tolist()
        speed = vectors.length(velocity) + vectors.length(velocity[3:]) * table["reach"][kinematic.slot]
        if speed * dt > FAST * table["inner"][kinematic.slot]:
            for body in engine.near(*swept_box(engine, kinematic)):
                if body.dynamic and engine.state.awake[body.slot]:
                    clamp_motion(engine, body, [kinematic])


def clamp_motion(engine: Engine3D, body: Solid, others: Iterable[Solid] | None = None) -> None:
    """Stops a dynamic body at the first solid that it ran into, or that ran into it. `others` limits the search."""
    state, inners = engine.state, engine.table["inner"]
    start, end = state.previous[body.slot].tolist(), state.pose[body.slot].tolist()
    inner = float(inners[body.slot])
    first: tuple[float, Solid, Vec] | None = None
    for other in engine.near(*swept_box(engine, body)) if others is None else others:
        if other is body:
            continue
        seen_from = start
        if other.motion != "static":
            before, after = state.previous[other.slot].tolist(), state.pose[other.slot].tolist()
            if other.dynamic:
                seen_from = vectors.add(start, vectors.sub(after, before))
            else:
                seen_from = vectors.to_world(after, vectors.to_local(before, start))
        if math.dist(seen_from[:3], end[:3]) <= FAST * inner + min(inner, inners[other.slot]) / 2:
            continue
        travel = vectors.sub(end, seen_from)
        if engine.may_touch(body, other):
            fraction = _first_touch(body, (*seen_from[:3], *end[3:]), travel, other, state.pose[other.slot].tolist())
            if fraction < (first[0] if first else 1):
                first = fraction, other, travel
    if first is None:
        return
    fraction, other, travel = first
    other_travel = state.pose[other.slot, :3] - state.previous[other.slot, :3]
    if other.dynamic and vectors.length(other_travel.tolist()) > FAST * inners[other.slot]:
        state.pose[other.slot, :3] -= other_travel * (1 - fraction)
        engine.restore(other)
        travel = vectors.sub(end, start)
    state.pose[body.slot, :3] = vectors.add_scaled(end, travel, fraction - 1)
    engine.restore(body)


def _first_touch(body: Solid, start: vectors.Floats, travel: Vec, other: Solid, pose: vectors.Floats) -> float:
    """ContinuousCollision a ball from within each of the body's thickest parts. 1 means a miss."""
    targets = other.placed_at(tuple(pose))  # type: ignore[arg-type]
    fraction, distance = 1.0, vectors.length(travel)
    for part in heapq.nlargest(_MOST_PARTS, body.parts, key=lambda part: part.form.inner):
        assert isinstance(part.form, Convex)
        centre = vectors.to_world(start, vectors.to_world(part.offset, part.form.centroid))
        halfway = vectors.add_scaled(centre, travel, 0.5)
        for target in targets:
            if math.dist(halfway, target.position) > distance / 2 + part.form.inner + target.form.reach:
                continue
            for share in _SHRINKING:
                hit = sweep(Placed(Ball(part.form.inner * share), (*centre, *NO_ROTATION)), travel, target)
                if hit is None:
                    break
                if hit.fraction > 0:
                    # Only as far as the largest ball would have come, or each step would sink the body deeper.
                    spare = part.form.inner * (_SHRINKING[0] - share) / max(-vectors.dot(travel, hit.normal), 1e-9)
                    fraction = min(fraction, max(0.0, hit.fraction - spare))
                    break
    return fraction

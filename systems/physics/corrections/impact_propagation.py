"""Propagates an impact through bouncy balls that touch, as in a Newton's cradle or a rack on a pool table.

The 3D engines solve all of those contacts at once, so the balls leave as one lump and a third of the energy is lost.
"""

import math

import numpy as np

from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.physics.engine3d import Engine3D
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.tolerances import PREDICTION

_MOST_BALLS = 64
_MOST_FROM_OUTSIDE = 0.25
"""Of all the impulse that a cluster felt. With more, it also hit something else, and the engine's answer stands."""
_MOST_COLLISIONS = 120
_Pair = tuple[Solid, Solid]


def bouncy_balls(engine: Engine3D) -> tuple[Slots, Array]:
    """Their slots and velocities. Call it before a step, and pass both to `propagate_impacts` after."""
    slots = np.fromiter(engine.bouncy_balls, np.intp)
    return slots, engine.state.velocity[slots]


def propagate_impacts(engine: Engine3D, slots: Slots, before: Array, dt: float) -> None:
    if len(slots) < 3:
        return
    state = engine.state
    jolted = np.abs(state.velocity[slots, :3] - before[:, :3]).sum(axis=1) > engine.bounce_threshold() / 16
    if not 3 <= np.count_nonzero(jolted) <= _MOST_BALLS:
        return
    slots, before = slots[jolted], before[jolted]
    places, radii, balls = state.previous[slots, :3], engine.table["inner"][slots], engine.solids_at(slots)
    gaps = np.linalg.norm(places[:, None] - places, axis=2) - radii[:, None] - radii
    near = np.argwhere(np.triu(gaps < PREDICTION * engine.length_unit, 1)).tolist()
    earlier = dict(zip(balls, before.tolist(), strict=True))
    for pairs in _clusters([(balls[a], balls[b]) for a, b in near if engine.may_touch(balls[a], balls[b])]):
        velocities = {ball: list(earlier[ball]) for pair in pairs for ball in pair}
        felt = np.array([(state.velocity[b.slot, :3] - earlier[b][:3]) * b.mass.mass for b in velocities])
        alone = np.linalg.norm(felt.sum(axis=0)) <= _MOST_FROM_OUTSIDE * np.linalg.norm(felt, axis=1).sum()
        if len(pairs) == 1 or not alone or (late := _collide_in_turn(engine, pairs, velocities)) is None:
            continue
        late = min(late, dt)
        for ball, velocity in velocities.items():
            at_impact = vectors.add_scaled(state.previous[ball.slot].tolist(), earlier[ball], -late)
            # Going straight on would stretch a joint, and the engine's mending of that adds energy.
            onward = 0.0 if ball in engine.jointed else late + dt
            state.pose[ball.slot] = (*vectors.add_scaled(at_impact, velocity, onward), *state.previous[ball.slot, 3:])
            state.velocity[ball.slot] = velocity
            engine.restore(ball)


def _clusters(pairs: list[_Pair]) -> list[list[_Pair]]:
    clusters: list[list[_Pair]] = []
    for pair in pairs:
        joined = [cluster for cluster in clusters if any(ball in other for other in cluster for ball in pair)]
        clusters = [cluster for cluster in clusters if cluster not in joined]
        clusters.append([*(other for cluster in joined for other in cluster), pair])
    return clusters


def _collide_in_turn(engine: Engine3D, pairs: list[_Pair], velocities: dict[Solid, list[float]]) -> float | None:
    """Takes the hardest collision first, until none is left.

    Returns how long before the step the first one began, or None if nothing was fast enough to bounce.
    """
    places, threshold = engine.state.previous, engine.bounce_threshold()
    normals = {(a, b): vectors.unit((places[b.slot, :3] - places[a.slot, :3]).tolist()) for a, b in pairs}

    def closing(pair: _Pair) -> float:
        return vectors.dot(vectors.sub(velocities[pair[0]], velocities[pair[1]]), normals[pair])

    first = max(pairs, key=closing)
    if closing(first) <= threshold:
        return None
    overlap = sum(ball.parts[0].form.inner for ball in first) - math.dist(*(places[b.slot, :3] for b in first))
    late = max(overlap, 0.0) / closing(first)
    for _ in range(_MOST_COLLISIONS):
        pair = max(pairs, key=closing)
        speed, normal = closing(pair), normals[pair]
        shifts = [ball.shift_from(normal) for ball in pair]
        inverse_mass = sum(vectors.dot(shift, normal) for shift in shifts)
        if speed <= threshold / 100 or inverse_mass <= 0:
            break
        restitution = max(ball.parts[0].restitution for ball in pair) * (speed > threshold)
        for ball, shift, sign in zip(pair, shifts, (-1, 1), strict=True):
            velocities[ball][:3] = vectors.add_scaled(
                velocities[ball], shift, sign * (1 + restitution) * speed / inverse_mass
            )
    return late

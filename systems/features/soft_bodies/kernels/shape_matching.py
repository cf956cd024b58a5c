"""Shape matching: fits a rigid motion to a body's vertices, and pulls them towards its rest shape."""

import math
from typing import Any

from jostle.components.limits import MAX_COORDINATE, MAX_SPEED
from jostle.components.spatial import Vec
from jostle.systems.features.soft_bodies.kernels.fields import highest, lowest, move, read, row, write
from jostle.systems.features.soft_bodies.kernels.jit import TINY, inner, kernel
from jostle.systems.features.soft_bodies.kernels.nearest import FAR
from jostle.systems.features.soft_bodies.kernels.quat import inverse, read_quat, rotate, turn_by
from jostle.systems.features.soft_bodies.kernels.vec import add, add_scaled, cross, dot, length, scaled, sub
from jostle.systems.features.soft_bodies.records import SUBSTEPS

_MAX_TURN = 0.5


@inner
def _within(value: Vec, limit: float) -> Vec:
    return lowest(highest(value, (-limit, -limit, -limit)), (limit, limit, limit))


@inner
def _measure(body: Any, x: Any, vertices: Any) -> Vec:
    """Finds the rigid motion that fits the vertices best, and takes one Newton step towards the best rotation.

    Returns the spin that the body's own constraints gave it.
    """
    centre = velocity = (0.0, 0.0, 0.0)
    lower, upper = (FAR, FAR, FAR), (-FAR, -FAR, -FAR)
    for index in range(body.first_vertex, body.end_vertex):
        point, rate = _within(row(x, index), MAX_COORDINATE), _within(read(vertices[index].velocity), MAX_SPEED)
        move(x, index, sub(point, row(x, index)), 1.0)
        write(vertices[index].velocity, rate)
        centre, velocity = add(centre, point), add(velocity, rate)
        lower, upper = lowest(lower, point), highest(upper, point)
    share = 1 / (body.end_vertex - body.first_vertex)
    centre, velocity, rotation = scaled(centre, share), scaled(velocity, share), read_quat(body.rotation)
    first = second = third = momentum = twist = (0.0, 0.0, 0.0)
    wobble = 0.0
    for index in range(body.first_vertex, body.end_vertex):
        arm, rate = sub(row(x, index), centre), sub(read(vertices[index].velocity), velocity)
        first, second = add_scaled(first, arm, -arm[0]), add_scaled(second, arm, -arm[1])
        third = add_scaled(third, arm, -arm[2])
        momentum = add(momentum, cross(arm, rate))
        twist = add(twist, cross(rotate(rotation, read(vertices[index].rest)), arm))
        wobble = max(wobble, dot(rate, rate))
    trace = -(first[0] + second[1] + third[2]) * (1 + 1e-9) + 1e-30
    first, second, third = add(first, (trace, 0.0, 0.0)), add(second, (0.0, trace, 0.0)), add(third, (0.0, 0.0, trace))
    first, second, third, factor = cross(second, third), cross(third, first), cross(first, second), first
    scale = 1 / (dot(factor, first) + TINY)
    write(body.spin, scaled((dot(first, momentum), dot(second, momentum), dot(third, momentum)), scale))
    ghost_spin = read(body.ghost_spin)
    ghost_spin = scaled((dot(first, ghost_spin), dot(second, ghost_spin), dot(third, ghost_spin)), scale)
    if not body.pinned:
        turn = scaled((dot(first, twist), dot(second, twist), dot(third, twist)), scale)
        turn_by(body.rotation, scaled(turn, _MAX_TURN / max(length(turn), _MAX_TURN)))
    write(body.centre, centre)
    write(body.velocity, velocity)
    write(body.lower, lower)
    write(body.upper, upper)
    body.wobble = math.sqrt(wobble)
    return ghost_spin


@kernel
def begin_round(bodies: Any, chosen: Any, x: Any, vertices: Any, gravity: Vec, span: float, dt: float) -> None:
    """Works out each vertex's acceleration for a round of `span` seconds."""
    for number in range(len(chosen)):
        body = bodies[chosen[number]]
        ghost_spin = _measure(body, x, vertices)
        write(body.ghost_spin, (0.0, 0.0, 0.0))
        centre, velocity, spin = read(body.centre), read(body.velocity), read(body.spin)
        rotation = read_quat(body.rotation)
        slowing = (1 - max(1 - body.linear_damping * dt, 0.0) ** (span / dt)) / span
        braking = (1 - max(1 - body.angular_damping * dt, 0.0) ** (span / dt)) / span
        braking = max(braking, min(body.rolling * body.load / (length(spin) + TINY), 0.5 / span))
        common = add_scaled(scaled(gravity, body.gravity_factor), velocity, -slowing)
        # These act explicitly, so they are kept to what a round can bear, and the spring looks half a round ahead.
        stiffness = min(body.stiffness, 0.5 / (span * span))
        weight = (body.end_vertex - body.first_vertex) * length(gravity) * abs(body.gravity_factor)
        damping = body.damping + body.load_damping * max(body.load - weight, 0.0)
        damping = min(damping * (1 - body.bounce) ** 2 + stiffness * span / 2, 0.8 / span)
        # Gauss-Seidel order adds a little angular momentum, which is subtracted here.
        twist = add_scaled(scaled(spin, -braking), ghost_spin, -max(1 / span - length(spin), 0.0))
        if body.pinned:
            velocity, spin, twist = read(body.drift), (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
            damping = max(min(damping, 1 / span - slowing), 0.0)
        # A pull that did not turn along with the body would spin it up.
        lead = scaled(spin, min(span * (SUBSTEPS - 1) / (2 * SUBSTEPS), 0.3 / (length(spin) + TINY)))
        strongest = 0.0
        for index in range(body.first_vertex, body.end_vertex):
            vertex, arm = vertices[index], sub(row(x, index), centre)
            whirl = cross(spin, arm)
            pull = scaled(sub(rotate(rotation, read(vertex.rest)), arm), stiffness)
            pull = add_scaled(pull, sub(read(vertex.velocity), add(velocity, whirl)), -damping)
            pull = add(add(pull, cross(lead, pull)), add(common, read(vertex.external)))
            pull = scaled(_within(add(pull, cross(twist, arm)), MAX_SPEED / span), vertex.free)
            write(vertex.pull, pull)
            strongest = max(strongest, dot(pull, pull))
        body.speed_gain = body.wobble + math.sqrt(strongest) * span
        body.fitted, body.penetrated, body.bounce, body.load = 0, max(body.penetrated - 1, 0), body.restitution, 0.0


@kernel
def end_step(bodies: Any, chosen: Any, x: Any, previous: Any, vertices: Any, dt: float) -> None:
    for number in range(len(chosen)):
        body = bodies[chosen[number]]
        _measure(body, x, vertices)
        centre, back = read(body.centre), inverse(read_quat(body.rotation))
        lower, upper, farthest = (FAR, FAR, FAR), (-FAR, -FAR, -FAR), 0.0
        for index in range(body.first_vertex, body.end_vertex):
            local, travel = rotate(back, sub(row(x, index), centre)), sub(row(x, index), row(previous, index))
            lower, upper, farthest = lowest(lower, local), highest(upper, local), max(farthest, dot(travel, travel))
            write(vertices[index].external, (0.0, 0.0, 0.0))
        write(body.local_lower, lower)
        write(body.local_upper, upper)
        body.fastest = math.sqrt(farthest) / dt


@kernel
def begin_step(bodies: Any, chosen: Any, x: Any, previous: Any, vertices: Any, gravity: Vec, dt: float) -> None:
    """Keeps the vertices' places, and finds how far each body may reach in the step."""
    for number in range(len(chosen)):
        body = bodies[chosen[number]]
        lower, upper, fall = (FAR, FAR, FAR), (-FAR, -FAR, -FAR), scaled(gravity, body.gravity_factor)
        for index in range(body.first_vertex, body.end_vertex):
            point, vertex = row(x, index), vertices[index]
            previous[index, 0], previous[index, 1], previous[index, 2] = point
            ahead = add_scaled(point, add_scaled(read(vertex.velocity), add(fall, read(vertex.external)), dt), dt)
            lower, upper = lowest(lowest(lower, point), ahead), highest(highest(upper, point), ahead)
        # A blow to one side can send the other anywhere at about the same speed.
        room = body.margin + body.exit_gap + (length(read(body.velocity)) + body.wobble) * dt / 2 + 0.05 * body.size
        for axis in range(3):
            body.reach[axis], body.reach[axis + 3] = lower[axis] - room, -upper[axis] - room

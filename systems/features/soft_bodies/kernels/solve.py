"""Advances a round in small substeps, each with one pass over the constraints (XPBD)."""

import math
from typing import Any

from jostle.components.spatial import Vec
from jostle.systems.features.soft_bodies.kernels.fields import move, read, row, write
from jostle.systems.features.soft_bodies.kernels.jit import TINY, inner, kernel
from jostle.systems.features.soft_bodies.kernels.quat import turn_by
from jostle.systems.features.soft_bodies.kernels.vec import add, add_scaled, cross, dot, length, scaled, sub, times
from jostle.systems.features.soft_bodies.records import NONE, SUBSTEPS

_LONGEST = 2.0
"""Past this many times its length an edge does not give, whatever its compliance."""
_SUPPORT_PASSES = 3
_SMALLEST = 0.05
"""The share of its volume below which a shell's pressure stops rising."""


@inner
def _solve_edges(body: Any, x: Any, vertices: Any, edges: Any, h: float) -> None:
    softness, lag = 1 / (h * h), body.lag * (1 - body.bounce) / h
    for index in range(body.first_edge, body.end_edge):
        edge = edges[index]
        a, b = edge.a, edge.b
        first, second = vertices[a].free, vertices[b].free
        start, end = row(x, a), row(x, b)
        along = sub(end, start)
        size = length(along)
        compliance = (edge.stretch if size > edge.length else edge.squeeze) * softness
        was = sub(read(vertices[b].before), read(vertices[a].before))
        # In a single pass, more damping than this would only make the edge softer.
        damping = min(lag, compliance / 4)
        excess = (size - edge.length) * size + damping * (size * size - dot(was, was)) / 2
        amount = excess / (((first + second) * (1 + damping) + compliance) * size * size + TINY)
        amount = min(max(amount, -1.0), 0.5)
        if size > _LONGEST * edge.length:
            amount = max(amount, (size - _LONGEST * edge.length) / (2 * size))
        x[a, 0], x[a, 1], x[a, 2] = add_scaled(start, along, amount * first)
        x[b, 0], x[b, 1], x[b, 2] = add_scaled(end, along, -amount * second)


@inner
def _solve_tets(body: Any, x: Any, tets: Any, softness: float) -> None:
    for index in range(body.first_tet, body.end_tet):
        tet = tets[index]
        origin = row(x, tet.a)
        b, c, d = sub(row(x, tet.b), origin), sub(row(x, tet.c), origin), sub(row(x, tet.d), origin)
        to_b, to_c, to_d = cross(c, d), cross(d, b), cross(b, c)
        to_a = add(to_b, add(to_c, to_d))
        gradient2 = dot(to_a, to_a) + dot(to_b, to_b) + dot(to_c, to_c) + dot(to_d, to_d)
        amount = (tet.volume - dot(b, to_b)) / (gradient2 + tet.compliance * softness + TINY)
        # A crushed cell has almost no gradient, so an unclamped correction would be huge.
        most = 0.1 * body.spacing
        if amount * amount * gradient2 > most * most:
            amount = math.copysign(most / math.sqrt(gradient2), amount)
        move(x, tet.a, to_a, -amount)
        move(x, tet.b, to_b, amount)
        move(x, tet.c, to_c, amount)
        move(x, tet.d, to_d, amount)


@inner
def enclosed(body: Any, x: Any, vertices: Any, triangles: Any) -> float:
    """The volume. Leaves six times its gradient in each vertex's `normal`."""
    for index in range(body.first_vertex, body.end_vertex):
        write(vertices[index].normal, (0.0, 0.0, 0.0))
    centre, volume = row(x, body.first_vertex), 0.0
    for index in range(body.first_triangle, body.end_triangle):
        origin = row(x, triangles[index, 0])
        face = cross(sub(row(x, triangles[index, 1]), origin), sub(row(x, triangles[index, 2]), origin))
        volume += dot(face, sub(origin, centre))
        for corner in range(3):
            normal = vertices[triangles[index, corner]].normal
            write(normal, add(read(normal), face))
    return volume / 6


@inner
def _inflate(body: Any, x: Any, vertices: Any, softness: float) -> None:
    """The volume is taken as linear within a round, which saves a pass over the triangles in each substep."""
    origin, volume = row(x, body.first_vertex), 0.0
    for index in range(body.first_vertex, body.end_vertex):
        volume += dot(read(vertices[index].normal), sub(row(x, index), origin))
    volume = max(volume / 6 - 2 * body.start_volume, _SMALLEST * body.volume)
    gas = body.bulk * body.volume
    pressure = (max(gas - body.bulk * volume, 0.0) + body.inflation) / volume
    amount = pressure / (softness + body.gradient2 * (gas + body.inflation) / (volume * volume))
    amount = min(amount, 0.05 * body.spacing * math.sqrt((body.end_vertex - body.first_vertex) / body.gradient2))
    for index in range(body.first_vertex, body.end_vertex if amount > 0 else 0):
        move(x, index, read(vertices[index].normal), amount / 6)


@inner
def _spin_from(rigid: Any, moment: Vec) -> Vec:
    inverse = rigid.inverse_inertia
    return (dot(row(inverse, 0), moment), dot(row(inverse, 1), moment), dot(row(inverse, 2), moment))


@inner
def _mobility(contact: Any, rigids: Any, direction: Vec) -> float:
    mobility: float = contact.share
    for side, arm in ((contact.a, read(contact.arm_a)), (contact.b, read(contact.arm_b))):
        if side != NONE and rigids[side].movable:
            moment = cross(arm, direction)
            own = dot(direction, times(direction, read(rigids[side].inverse_mass)))
            mobility += contact.give * (own + dot(moment, _spin_from(rigids[side], moment)))
    return mobility


@inner
def _push(contact: Any, x: Any, vertices: Any, rigids: Any, push: Vec, h: float) -> None:
    for index in range(contact.count):
        move(x, contact.ids[index], push, contact.weights[index] * vertices[contact.ids[index]].free)
    push = scaled(push, contact.give)
    for side, arm, rate in ((contact.a, read(contact.arm_a), 1 / h), (contact.b, read(contact.arm_b), -1 / h)):
        if side != NONE and rigids[side].movable:
            rigid = rigids[side]
            write(rigid.velocity, add_scaled(read(rigid.velocity), times(push, read(rigid.inverse_mass)), rate))
            write(rigid.spin, add_scaled(read(rigid.spin), _spin_from(rigid, cross(arm, push)), rate))


@inner
def _solve_contact(contact: Any, x: Any, vertices: Any, rigids: Any, recovery: float, h: float) -> None:
    was = now = (0.0, 0.0, 0.0)
    for index in range(contact.count):
        was = add_scaled(was, read(vertices[contact.ids[index]].before), contact.weights[index])
        now = add_scaled(now, row(x, contact.ids[index]), contact.weights[index])
    travel = sub(now, was)
    for side, arm, sign in ((contact.a, read(contact.arm_a), 1.0), (contact.b, read(contact.arm_b), -1.0)):
        if side != NONE:
            rigid = rigids[side]
            was = add_scaled(was, add(read(rigid.shift), cross(read(rigid.turn), arm)), sign)
            travel = add_scaled(travel, add(read(rigid.velocity), cross(read(rigid.spin), arm)), sign * h)
    normal = read(contact.normal)
    # An overlap that is already there parts at a gentle speed, and not all at once.
    depth = -max(contact.base + dot(normal, was), -recovery * h) - dot(normal, travel)
    if depth <= 0:
        return
    mobility = _mobility(contact, rigids, normal)
    if mobility < TINY:
        return
    load = depth / mobility
    push = scaled(normal, load)
    slip = add_scaled(travel, read(contact.belt), -h)
    slip = add_scaled(slip, normal, -dot(slip, normal))
    slid = length(slip)
    if slid > TINY:
        slip = scaled(slip, 1 / slid)
        push = add_scaled(push, slip, -min(contact.friction * load, slid / (_mobility(contact, rigids, slip) + TINY)))
    contact.load += load
    _push(contact, x, vertices, rigids, push, h)


@inner
def _prepare(contact: Any, x: Any, vertices: Any, rigids: Any, mass: int) -> None:
    """`mass` is the soft body's."""
    contact.base, contact.share, contact.give, contact.load = contact.gap, 0.0, 1.0, 0.0
    for index in range(contact.count):
        weight = contact.weights[index]
        contact.base -= weight * dot(read(contact.normal), row(x, contact.ids[index]))
        contact.share += weight * weight * vertices[contact.ids[index]].free
    if contact.share > 0:
        # A point right beside a pin would have to fling its free neighbour.
        contact.share = max(contact.share, 0.25)
    if contact.a != NONE:
        write(contact.arm_a, sub(read(contact.point), read(rigids[contact.a].centre)))
    if contact.b != NONE:
        rigid = rigids[contact.b]
        write(contact.arm_b, sub(read(contact.point), read(rigid.centre)))
        if contact.count and dot(read(contact.normal), read(rigid.ground)) > 0.7 * length(read(rigid.ground)):
            # One pass cannot carry a heavy load through a light body, so the ground beneath takes it directly.
            contact.give = min(1 / (rigid.inverse_mass[0] * mass + TINY), 1.0)


@inner
def _solve_shapes(bodies: Any, chosen: Any, pool: Any, tets: Any, h: float) -> None:
    """The first half of a substep: predicts the vertices, then solves each body's internal constraints."""
    x, vertices, edges = pool[0], pool[1], pool[2]
    softness = 1 / (h * h)
    for number in range(len(chosen)):
        body = bodies[chosen[number]]
        for index in range(body.first_vertex, body.end_vertex):
            vertex = vertices[index]
            write(vertex.before, row(x, index))
            move(x, index, add_scaled(read(vertex.velocity), read(vertex.pull), h), h)
        if body.bulk > 0 or body.inflation > 0:
            _inflate(body, x, vertices, softness)
        _solve_tets(body, x, tets, softness)
        _solve_edges(body, x, vertices, edges, h)
        centre, ghost_spin = read(body.centre), read(body.ghost_spin)
        for index in range(body.first_vertex, body.end_vertex):
            vertex = vertices[index]
            before, free = read(vertex.before), add_scaled(read(vertex.velocity), read(vertex.pull), h)
            ghost_spin = add(
                ghost_spin, cross(sub(before, centre), sub(scaled(sub(row(x, index), before), 1 / h), free))
            )
        write(body.ghost_spin, ghost_spin)


@kernel
def advance(
    bodies: Any, chosen: Any, pool: Any, tets: Any, rigids: Any, pairs: Any, contacts: Any, span: float
) -> None:
    """Contacts are solved in order, so the last ones, with what cannot move, always win."""
    x, vertices, h, recovery = pool[0], pool[1], span / SUBSTEPS, bodies[chosen[0]].recovery
    supports = len(contacts)
    for index in range(len(contacts)):
        if contacts[index].pair == NONE:
            supports = min(supports, index)
        body = bodies[pairs[max(contacts[index].pair, 0)].soft]
        _prepare(contacts[index], x, vertices, rigids, body.end_vertex - body.first_vertex)
    for number in range(len(chosen)):
        body = bodies[chosen[number]]
        if body.bulk > 0 or body.inflation > 0:
            body.start_volume, gradient2 = enclosed(body, x, vertices, pool[3]), TINY
            for index in range(body.first_vertex, body.end_vertex):
                gradient2 += dot(read(vertices[index].normal), read(vertices[index].normal))
            body.gradient2 = gradient2 / 36
    for _ in range(SUBSTEPS):
        _solve_shapes(bodies, chosen, pool, tets, h)
        for index in range(len(rigids)):
            rigid = rigids[index]
            write(rigid.velocity, add_scaled(read(rigid.velocity), read(rigid.acceleration), h))
            write(rigid.spin, add_scaled(read(rigid.spin), read(rigid.twist), h))
        for turn in range(_SUPPORT_PASSES):
            for index in range(supports if turn else 0, len(contacts)):
                _solve_contact(contacts[index], x, vertices, rigids, recovery, h)
        for index in range(len(rigids)):
            rigid = rigids[index]
            write(rigid.shift, add_scaled(read(rigid.shift), read(rigid.velocity), h))
            write(rigid.turn, add_scaled(read(rigid.turn), read(rigid.spin), h))
        for number in range(len(chosen)):
            for index in range(bodies[chosen[number]].first_vertex, bodies[chosen[number]].end_vertex):
                write(vertices[index].velocity, scaled(sub(row(x, index), read(vertices[index].before)), 1 / h))
    for number in range(len(chosen)):
        body = bodies[chosen[number]]
        if not body.pinned:
            turn_by(body.rotation, scaled(read(body.spin), span))
    for index in range(len(rigids)):
        rigid = rigids[index]
        write(rigid.centre, add(read(rigid.centre), read(rigid.shift)))
        turn_by(rigid.rotation, read(rigid.turn))
        write(rigid.shift, (0.0, 0.0, 0.0))
        write(rigid.turn, (0.0, 0.0, 0.0))
        write(rigid.ground, (0.0, 0.0, 0.0))
    for index in range(len(contacts)):
        contact = contacts[index]
        if contact.pair != NONE:
            pair = pairs[contact.pair]
            weight = contact.load + (1e-12 if contact.gap < bodies[pair.soft].exit_gap else 0.0)
            pair.gap = min(pair.gap, contact.gap)
            pair.load += contact.load
            pair.weight += weight
            bodies[pair.soft].load += contact.load / (h * span)
            write(pair.normal, add_scaled(read(pair.normal), read(contact.normal), weight))
            write(pair.point, add_scaled(read(pair.point), read(contact.point), weight))
        elif contact.load > 0:
            rigids[contact.a].supported = rigids[contact.b].supported = 1

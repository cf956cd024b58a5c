"""Finds the contacts of one round: a plane for everything that could touch before the next search.

Vertices meet pieces, edges meet their rims, and faces meet their corners, so nothing slips between the vertices.
Each function takes the number of contacts so far and returns the new one, which may be more than there is room for.
`search` is a scratch array of triangles, the round's time, and the array of contacts to fill.
"""

import math
from typing import Any

from jostle.components.spatial import Vec
from jostle.systems.features.soft_bodies.kernels.fields import highest, read, row, write
from jostle.systems.features.soft_bodies.kernels.jit import TINY, inner, kernel
from jostle.systems.features.soft_bodies.kernels.nearest import FAR, convex_distance, fit_tree, gather, nearest_triangle
from jostle.systems.features.soft_bodies.kernels.quat import inverse, multiply, read_quat, rotate
from jostle.systems.features.soft_bodies.kernels.vec import add, add_scaled, cross, dot, length, scaled, sub
from jostle.systems.features.soft_bodies.records import MESH, NONE

_SLOPE = 0.02
"""An edge that is this nearly level with a surface is held well enough by its ends."""
_DEEP_OVERLAP = 0.1
"""Soft bodies overlap by more than this share of their size only if they were put so."""
_SQUARE_ON = 0.99
_HALVINGS = 10
_PLANES = 3
"""As many as meet in the corner of a room."""


@inner
def _emit(contacts: Any, count: int, sides: Any, ids: Any, weights: Any, point: Vec, normal: Vec, gap: float) -> int:
    if count < len(contacts):
        contact = contacts[count]
        contact.pair, contact.a, contact.b, contact.friction, belt = sides
        contact.count = 0
        for index in range(4):
            if weights[index] != 0:
                contact.ids[contact.count], contact.weights[contact.count] = ids[index], weights[index]
                contact.count += 1
        contact.gap = gap
        write(contact.point, point)
        write(contact.normal, normal)
        write(contact.belt, belt)
    return count + 1


@inner
def _velocity_at(rigid: Any, point: Vec) -> Vec:
    return add(read(rigid.velocity), cross(read(rigid.spin), sub(point, read(rigid.centre))))


@inner
def _distance(piece: Any, buffers: Any, found: Any, near: int, point: Vec) -> tuple[float, Vec]:
    """To a convex piece, or to the `near` triangles of a mesh that were last gathered."""
    if piece.kind == MESH:
        _, distance, normal, _, _ = nearest_triangle(buffers[0], buffers[1], found, near, point)
        return distance, normal
    return convex_distance(piece, buffers[3], point)


@inner
def _keep_in_front(buffers: Any, found: Any, near: int, normal: Vec, level: float) -> int:
    """Drops the gathered triangles that a plane already shields."""
    points, triangles, kept = buffers[0], buffers[1], 0
    for index in range(near):
        top = -FAR
        for corner in range(3):
            top = max(top, dot(normal, row(points, triangles[found[index], corner])))
        if top > level:
            found[kept] = found[index]
            kept += 1
    return kept


@inner
def _vertex_hits(
    body: Any, piece: Any, rigid: Any, pool: Any, buffers: Any, found: Any, ahead: Any, sides: Any, out: Any, count: int
) -> tuple[int, bool]:
    """`ahead` is how far to look, and the round's time. Also says whether the piece is one plane to this body."""
    x, vertices, (reach, span), flat = pool[0], pool[1], ahead, piece.kind != MESH
    position, rotation = read(piece.position), read_quat(piece.rotation)
    back, margin = inverse(rotation), body.margin * piece.padding
    for index in range(body.first_vertex, body.end_vertex):
        vertex, point = vertices[index], row(x, index)
        local = rotate(back, sub(point, position))
        near = gather(piece, buffers[2], local, reach, found) if piece.kind == MESH else 0
        distance, normal = _distance(piece, buffers, found, near, local)
        vertex.gap = distance
        write(vertex.local, local)
        write(vertex.normal, normal)
        flat = flat and dot(normal, read(vertices[body.first_vertex].normal)) > 1 - 1e-9
        for _ in range(_PLANES):
            if distance > reach:
                break
            if piece.kind != MESH:
                # Prefer the plane at the predicted position, so that a seam between tiles does not catch the vertex.
                travel = rotate(back, scaled(sub(read(vertex.velocity), _velocity_at(rigid, point)), span))
                then, later = convex_distance(piece, buffers[3], add(local, travel))
                if then - dot(later, travel) > min(distance, margin) - 0.05 * body.margin:
                    distance, normal = then - dot(later, travel), later
            ids, weights = (index, index, index, index), (1.0, 0.0, 0.0, 0.0)
            count = _emit(out, count, sides, ids, weights, point, rotate(rotation, normal), distance - margin)
            if piece.kind != MESH:
                break
            near = _keep_in_front(buffers, found, near, normal, dot(normal, local) - distance + 0.05 * body.margin)
            distance, normal = _distance(piece, buffers, found, near, local)
    return count, flat


@inner
def _edge_hits(
    body: Any, piece: Any, reach: float, pool: Any, buffers: Any, found: Any, sides: Any, out: Any, count: int
) -> int:
    """Halves each edge towards its nearest point, if that lies between its ends."""
    vertices, edges, near = pool[1], pool[2], 0
    position, rotation = read(piece.position), read_quat(piece.rotation)
    for index in range(body.first_edge, body.end_skin_edge):
        a, b = edges[index].a, edges[index].b
        start, first, last = read(vertices[a].local), read(vertices[a].normal), read(vertices[b].normal)
        along = sub(read(vertices[b].local), start)
        if piece.kind == MESH:
            near = gather(piece, buffers[2], add_scaled(start, along, 0.5), length(along) / 2 + reach, found)
            if near == 0:
                continue
            if vertices[a].gap > reach:
                first = _distance(piece, buffers, found, near, start)[1]
            if vertices[b].gap > reach:
                last = _distance(piece, buffers, found, near, add(start, along))[1]
        if dot(first, along) >= 0 or dot(last, along) <= 0:
            continue
        size = length(along)
        if min(-dot(first, along), dot(last, along)) < _SLOPE * size:
            continue
        if piece.kind != MESH and vertices[a].gap + vertices[b].gap - size > 2 * reach:
            continue
        share, stride, distance, normal = 0.5, 0.5, FAR, first
        for _ in range(_HALVINGS):
            distance, normal = _distance(piece, buffers, found, near, add_scaled(start, along, share))
            stride /= 2
            share -= math.copysign(stride, dot(normal, along))
            if distance - 2 * stride * size > reach:
                break
        normal = add_scaled(normal, along, -dot(normal, along) / (size * size))
        # An edge that has gone through a mesh cannot tell which side it came from.
        pierced = piece.kind == MESH and distance < 4 * stride * size
        if distance < reach and length(normal) > 0.1 and not pierced:
            point = add(position, rotate(rotation, add_scaled(start, along, share)))
            normal = rotate(rotation, scaled(normal, 1 / length(normal)))
            gap = distance - body.margin * piece.padding / 2
            count = _emit(out, count, sides, (a, b, a, a), (1 - share, share, 0.0, 0.0), point, normal, gap)
    return count


@inner
def _faces_near(body: Any, pool: Any, found: Any, point: Vec, reach: float) -> tuple[int, float]:
    """Gathers a soft body's faces, and says how far it looked: farther, if the point may be deep inside."""
    away = highest(sub(read(body.lower), point), sub(point, read(body.upper)))
    outside = max(away[0], max(away[1], away[2]))
    if outside > reach:
        return 0, reach
    if not body.fitted:
        fit_tree(pool[0], pool[3][body.first_triangle : body.end_triangle], pool[4][body.first_box : body.end_box])
        body.fitted = 1
    if outside < 0 and body.penetrated and body.firm:
        reach -= outside
    return gather(body, pool[4], point, reach, found), reach


@inner
def _corner_hits(
    body: Any, piece: Any, reach: float, pool: Any, buffers: Any, found: Any, sides: Any, out: Any, count: int
) -> int:
    x, triangles, clear = pool[0], pool[3], piece.radius + body.margin * piece.padding / 2
    for index in range(piece.first_point, piece.end_point):
        point = add(read(piece.position), rotate(read_quat(piece.rotation), row(buffers[0], index)))
        near, looked = _faces_near(body, pool, found, point, piece.radius + reach)
        face, distance, _, _, facing = nearest_triangle(x, triangles, found, near, point)
        inside = body.firm and facing < 0 and distance < looked
        if inside:
            found[0], near, body.penetrated = face, 1, 2
        for number in range(near):
            face, distance, normal, (u, v, w), facing = nearest_triangle(x, triangles, found[number:], 1, point)
            if inside:
                distance, normal, facing = -distance, scaled(normal, -1.0), -facing
            if (facing if body.firm else abs(facing)) > _SQUARE_ON and distance < piece.radius + reach:
                ids = (triangles[face, 0], triangles[face, 1], triangles[face, 2], face)
                on_face, normal = add_scaled(point, normal, -distance), scaled(normal, -1.0)
                count = _emit(out, count, sides, ids, (u, v, w, 0.0), on_face, normal, distance - clear)
    return count


@inner
def _soft_hits(body: Any, other: Any, pool: Any, found: Any, span: float, sides: Any, out: Any, count: int) -> int:
    x, vertices, triangles, margin = pool[0], pool[1], pool[3], body.margin + other.margin
    first, deepest, buried = count, 0.0, 0
    for index in range(body.first_vertex, body.end_vertex):
        point = row(x, index)
        speed = length(sub(read(vertices[index].velocity), read(other.velocity))) + other.wobble
        reach = margin + body.exit_gap + speed * span
        near, looked = _faces_near(other, pool, found, point, reach)
        if near == 0:
            continue
        face, distance, normal, (u, v, w), facing = nearest_triangle(x, triangles, found, near, point)
        if other.firm and facing < 0 and distance < looked:
            distance, normal, other.penetrated = -distance, scaled(normal, -1.0), 2
        if distance < reach:
            ids = (index, triangles[face, 0], triangles[face, 1], triangles[face, 2])
            count = _emit(out, count, sides, ids, (1.0, -u, -v, -w), point, normal, distance - margin)
            deepest, buried = max(deepest, -distance), buried + (distance < margin / 4)
    crowded = body.firm and other.firm and buried > 0.3 * (body.end_vertex - body.first_vertex)
    if crowded or deepest > _DEEP_OVERLAP * min(body.size, other.size):
        # Pushing each vertex to its nearest face would interlock the bodies, so all are pushed one way.
        apart = add(sub(read(body.centre), read(other.centre)), (0.0, 1e-6 * (body.slot - other.slot), 0.0))
        for index in range(first, min(count, len(out))):
            write(out[index].normal, scaled(apart, 1 / (length(apart) + TINY)))
            out[index].friction = 0.0
    return count


@kernel
def collide_soft_bodies(bodies: Any, pool: Any, pairs: Any, end: int, search: Any) -> int:
    """For the pairs before `end`, which are of two soft bodies."""
    (found, span, out), count = search, 0
    for index in range(end):
        body, other = bodies[pairs[index].soft], bodies[pairs[index].other]
        apart = highest(sub(read(body.lower), read(other.upper)), sub(read(other.lower), read(body.upper)))
        speed = length(sub(read(body.velocity), read(other.velocity))) + body.wobble + other.wobble
        if max(apart[0], max(apart[1], apart[2])) < body.margin + other.margin + body.exit_gap + speed * span:
            sides = (index, NONE, NONE, math.sqrt(body.friction * other.friction), (0.0, 0.0, 0.0))
            count = _soft_hits(body, other, pool, found, span, sides, out, count)
    return count


@kernel
def collide_pieces(bodies: Any, pool: Any, pairs: Any, first: int, solids: Any, search: Any, count: int) -> int:
    """For the pairs from `first` on."""
    (rigids, pieces, buffers), (found, span, out) = solids, search
    for index in range(len(pieces)):
        piece, rigid = pieces[index], rigids[pieces[index].rigid]
        write(piece.position, add(read(rigid.centre), rotate(read_quat(rigid.rotation), read(piece.offset))))
        turned = multiply(read_quat(rigid.rotation), read_quat(piece.tilt))
        piece.rotation[0], piece.rotation[1], piece.rotation[2], piece.rotation[3] = turned
    for index in range(first, len(pairs)):
        body, piece = bodies[pairs[index].soft], pieces[pairs[index].piece]
        rigid, middle = rigids[piece.rigid], scaled(add(read(body.lower), read(body.upper)), 0.5)
        speed = length(sub(_velocity_at(rigid, middle), read(body.velocity)))
        extent = length(sub(read(body.upper), middle))
        speed += length(read(rigid.spin)) * min(extent, piece.reach)
        reach = body.margin + body.exit_gap + (speed + body.speed_gain) * span
        local = rotate(inverse(read_quat(piece.rotation)), sub(middle, read(piece.position)))
        if piece.kind != MESH and convex_distance(piece, buffers[3], local)[0] > extent + reach:
            continue
        belt = rotate(read_quat(rigid.rotation), read(piece.belt))
        sides = (index, NONE, piece.rigid if rigid.moving else NONE, math.sqrt(body.friction * piece.friction), belt)
        before = count
        count, flat = _vertex_hits(body, piece, rigid, pool, buffers, found, (reach, span), sides, out, count)
        if not flat:
            count = _edge_hits(body, piece, reach, pool, buffers, found, sides, out, count)
            count = _corner_hits(body, piece, reach, pool, buffers, found, sides, out, count)
        if count > before:
            rigid.touched = rigid.movable
            body.bounce = max(body.bounce, piece.restitution)
            # It may knock vertices into the pieces that follow.
            body.speed_gain = max(body.speed_gain, speed if rigid.moving else 0.0)
    return count


@kernel
def collide_supports(solids: Any, supports: Any, search: Any, count: int) -> int:
    """Keeps a soft body from pressing a rigid one into whatever that rests on."""
    (rigids, pieces, buffers), (found, span, out) = solids, search
    for index in range(len(supports)):
        piece, other = pieces[supports[index, 0]], pieces[supports[index, 1]]
        if not (rigids[piece.rigid].touched or rigids[other.rigid].touched):
            continue
        if length(sub(read(piece.position), read(other.position))) > 1.5 * (piece.reach + other.reach):
            continue
        rotation = read_quat(other.rotation)
        belt = rotate(read_quat(rigids[other.rigid].rotation), read(other.belt))
        belt = sub(belt, rotate(read_quat(rigids[piece.rigid].rotation), read(piece.belt)))
        sides = (NONE, piece.rigid, other.rigid, math.sqrt(piece.friction * other.friction), belt)
        for corner in range(piece.first_point, piece.end_point):
            point = add(read(piece.position), rotate(read_quat(piece.rotation), row(buffers[0], corner)))
            speed = length(sub(_velocity_at(rigids[piece.rigid], point), _velocity_at(rigids[other.rigid], point)))
            reach = piece.radius + min(piece.reach, other.reach) / 4 + speed * span
            local = rotate(inverse(rotation), sub(point, read(other.position)))
            near = gather(other, buffers[2], local, reach, found) if other.kind == MESH else 0
            distance, normal = _distance(other, buffers, found, near, local)
            if distance < reach:
                # The engine parts rigid bodies; here they only must not get any closer.
                normal, ids = rotate(rotation, normal), (corner, corner, corner, corner)
                point, gap = add_scaled(point, normal, -piece.radius), max(distance - piece.radius, 0.0)
                count = _emit(out, count, sides, ids, (0.0, 0.0, 0.0, 0.0), point, normal, gap)
                if gap < 0.01 * piece.reach and not rigids[other.rigid].movable:
                    write(rigids[piece.rigid].ground, add(read(rigids[piece.rigid].ground), normal))
    return count
